//! The reviewer's token, and where it comes from.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, io, thread};

use super::variable;
use crate::user::{Trusted, command};

pub const GET_A_TOKEN: &str = "Set GH_TOKEN, or run `gh auth login`.";

/// `gh` can wait for ever on a locked keyring.
const GH_TIME: Duration = Duration::from_secs(10);

/// A secret that no formatter shows.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn new(secret: &str) -> Self {
        Self(secret.trim().to_owned())
    }

    pub(super) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(…)")
    }
}

/// Where the token is to come from.
#[derive(Clone, Debug)]
pub enum Credentials {
    Anonymous,
    Token(Token),
    /// Ask this `gh` executable before the first request. Anonymous if it has no login.
    Gh(PathBuf),
}

impl Credentials {
    pub fn from_env() -> Self {
        let secret = variable("GH_TOKEN").or_else(|| variable("GITHUB_TOKEN"));
        secret.map_or_else(|| Self::Gh("gh".into()), |secret| Self::Token(Token::new(&secret)))
    }

    pub(super) fn token_for(&self, host: &str) -> Option<Token> {
        let token = match self {
            Self::Anonymous => None,
            Self::Token(token) => Some(token.clone()),
            Self::Gh(program) => ask_gh(program, host),
        };
        token.filter(|token| !token.0.is_empty())
    }
}

fn ask_gh(program: &Path, host: &str) -> Option<Token> {
    let mut gh = command(program, Trusted::WithTokens)
        .args(["auth", "token", "--hostname", host])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let stdout = gh.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::read_to_string(stdout)));
    let printed = receiver.recv_timeout(GH_TIME).ok();
    if printed.is_none() {
        let _ = gh.kill();
    }
    gh.wait().ok().filter(|status| status.success())?;
    Some(Token::new(&printed?.ok()?))
}
