//! Runs the `git` program.

use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::error::{Context, Error, Result};
use crate::text::clip;
use crate::user::{Trusted, command};

/// These would point a command at another repository, as they do inside git's hooks, or at other settings.
const LOCATIONS: [&str; 7] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PROTOCOL",
    "GIT_CONFIG",
];

/// `git`, without secrets or hooks. A hook may live in the work tree, and so in a contribution.
pub(super) fn git() -> Command {
    git_trusted(Trusted::WithNothing)
}

fn git_trusted(trusted: Trusted) -> Command {
    let mut git = command("git", trusted);
    git.args(["--no-replace-objects", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    // Some of git's answers are told apart by their words.
    git.env("LANGUAGE", "en");
    for name in LOCATIONS {
        git.env_remove(name);
    }
    git
}

/// A folder in which git runs as it would if the user had gone there and typed the command.
#[derive(Clone, Debug)]
pub(super) struct WorkFolder {
    pub path: PathBuf,
    /// The same folder by the symbolic links that the user took. `includeIf "gitdir:…"` matches this name too.
    entered_as: PathBuf,
}

impl WorkFolder {
    /// `path` has no links in it. `typed` is how the user named it, or a folder inside it.
    pub fn new(path: PathBuf, typed: &Path) -> Self {
        let mut named = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
        for component in typed.components() {
            match component {
                Component::ParentDir => _ = named.pop(),
                Component::CurDir => {}
                _ => named.push(component),
            }
        }
        let same = named.ancestors().find(|folder| folder.canonicalize().is_ok_and(|real| real == path));
        Self { entered_as: same.unwrap_or(&path).to_owned(), path }
    }

    pub fn git(&self, trusted: Trusted) -> Command {
        let mut git = git_trusted(trusted);
        git.arg("-C").arg(&self.path).env("PWD", &self.entered_as);
        git
    }

    /// For talking to a remote in the background: it never prompts, and gives up on a stalled connection.
    pub fn unattended_git(&self) -> Command {
        let mut git = self.git(Trusted::WithTokens);
        git.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30"]);
        git.env("GIT_TERMINAL_PROMPT", "0").env("SSH_ASKPASS_REQUIRE", "force");
        git
    }
}

/// Its standard output, trimmed. On failure the error reads "could not `action`: git's own words".
pub(super) fn run(git: &mut Command, input: &[u8], action: &str) -> Result<String> {
    let printed = succeeded(output(git, input)?, action)?;
    Ok(String::from_utf8_lossy(&printed).trim().to_owned())
}

/// How it ended, whether it succeeded or not.
pub(super) fn output(git: &mut Command, input: &[u8]) -> Result<Output> {
    let child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.could_not("run git").map_err(|error| error.hint("Install git, and put it on PATH."))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        if let Some(mut stdin) = stdin
            && !input.is_empty()
        {
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    });
    output.could_not("run git")
}

/// Its standard output, or git's own words for why it could not do `action`.
pub(super) fn succeeded(output: Output, action: &str) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said: Vec<&str> =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:")).collect();
    let why = if said.is_empty() { format!("git ended with {}", output.status) } else { said.join(" ") };
    Err(Error::undecided(format!("could not {action}: {}", clip(&why, 400))))
}
