//! Keeps the user's secrets from the programs that lfreview runs.

use std::ffi::OsStr;
use std::process::Command;

/// No child process needs these.
const SIGNING_SECRETS: [&str; 3] = ["CATALOGUE_SIGNING_KEY", "CATALOGUE_SIGNING_PASSWORD", "COSIGN_PASSWORD"];
/// `gh` gives one of the last two as the token for an enterprise server.
const TOKENS: [&str; 4] = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// Which secrets a program is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trusted {
    WithNothing,
    /// For `gh`, and for git's credential helper when it talks to the checkout's own remote.
    WithTokens,
}

/// One of the user's own programs, in the user's environment less its secrets.
pub fn command(program: impl AsRef<OsStr>, trusted: Trusted) -> Command {
    let mut command = Command::new(program);
    let tokens = TOKENS.into_iter().filter(|_| trusted == Trusted::WithNothing);
    for name in SIGNING_SECRETS.into_iter().chain(tokens) {
        command.env_remove(name);
    }
    command
}
