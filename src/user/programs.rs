//! Runs the user's own programs, such as their editor and browser, and keeps their secrets from them.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use url::Url;

use crate::error::{Context, Error, Result};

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
    let tokens = if trusted == Trusted::WithTokens { &[][..] } else { &TOKENS };
    for name in SIGNING_SECRETS.iter().chain(tokens) {
        command.env_remove(name);
    }
    command
}

/// The program that the first of these variables names, and a command that runs it on one argument.
///
/// A variable may hold arguments too, as it may for git.
fn chosen_program(variables: &[&str], default: &str, argument: impl AsRef<OsStr>) -> (String, Command) {
    let named = variables.iter().filter_map(|name| std::env::var(name).ok()).find(|program| !program.is_empty());
    let program = named.unwrap_or(default.to_owned());
    let mut shell = command("sh", Trusted::WithNothing);
    shell.args(["-c", &format!("{program} \"$1\""), "sh"]).arg(argument);
    (program, shell)
}

pub fn edit(file: &Path) -> Result<()> {
    let (editor, mut shell) = chosen_program(&["VISUAL", "EDITOR"], "vi", file);
    if shell.status().could_not("run the editor")?.success() {
        return Ok(());
    }
    Err(Error::undecided(format!("`{editor}` failed, so the text is as it was"))
        .hint("Set EDITOR to an editor that is installed."))
}

/// The address of a web page. A stranger's link may name any scheme, and the desktop would run a program for it.
pub fn web_page(link: &str) -> Option<Url> {
    Url::parse(link).ok().filter(|url| matches!(url.scheme(), "https" | "http"))
}

pub fn browse(page: &Url) -> Result<()> {
    let desktop = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let (browser, mut shell) = chosen_program(&["BROWSER"], desktop, page.as_str());
    let status = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    if status.could_not("run the browser")?.success() {
        return Ok(());
    }
    Err(Error::undecided(format!("`{browser}` could not open the link")).hint("Copy the link instead, or set BROWSER."))
}
