//! Runs the `git` program, for what needs the user's own credentials or signing key.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::error::{Context, Error, Result};
use crate::text::clip;
use crate::user::{Trusted, command};

/// Set inside git's hooks, where they would point a command at the wrong repository.
const LOCATIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PROTOCOL"];

/// `git`, without secrets or hooks. A hook may live in the work tree, and so in a contribution.
pub(super) fn git() -> Command {
    git_trusted(Trusted::WithNothing)
}

pub(super) fn git_trusted(trusted: Trusted) -> Command {
    let mut git = command("git", trusted);
    git.args(["--no-replace-objects", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    for name in LOCATIONS {
        git.env_remove(name);
    }
    git
}

/// Its standard output, trimmed. On failure the error reads "could not `action`: git's own words".
pub(super) fn run(git: &mut Command, input: &[u8], action: &str) -> Result<String> {
    let child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.could_not("run git").map_err(|error| error.hint("Install git, and put it on PATH."))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    });
    let output = output.could_not(action)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said: Vec<&str> =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:")).collect();
    Err(Error::undecided(format!("could not {action}: {}", clip(&said.join(" "), 400))))
}
