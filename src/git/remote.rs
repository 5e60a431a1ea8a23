//! Talks to the catalogue's own remote. The `git` program does it, with the user's credentials.

use std::process::Command;

use super::Repository;
use super::program::{git_trusted, run};
use crate::error::{Error, Result};
use crate::user::Trusted;

impl Repository {
    fn git_for_remote(&self) -> Result<(Command, String)> {
        let remote = self.remote_name().ok_or_else(|| {
            Error::undecided("this checkout has no remote").hint("Add one with `git remote add origin URL`.")
        })?;
        let mut git = git_trusted(Trusted::WithTokens);
        git.arg("-C").arg(&self.root);
        Ok((git, remote))
    }

    /// Only ever creates: a branch that the remote has at another commit is left as it is, even one that is behind.
    pub fn push(&self, branch: &str) -> Result<()> {
        let (mut git, remote) = self.git_for_remote()?;
        git.args([
            "push",
            "--quiet",
            "--no-follow-tags",
            // With nothing after the colon, the lease is that the branch does not exist.
            &format!("--force-with-lease=refs/heads/{branch}:"),
            "--",
            &remote,
            &format!("refs/heads/{branch}:refs/heads/{branch}"),
        ]);
        let pushed = run(&mut git, b"", &format!("push {branch} to {remote}"));
        pushed.map(drop).map_err(|error| match error.message.contains("stale info") {
            true => Error::refused(format!("{remote} has another branch named {branch}, so this one was not pushed"))
                .hint("Choose another name with --branch."),
            false => error.hint("The branch is safe here. Mend the cause, and run the same command again."),
        })
    }

    /// Updates the remote's copy of the default branch, and fetches the heads of these pull requests.
    pub fn fetch_pulls(&self, default_branch: &str, pulls: &[u64]) -> Result<()> {
        self.fetch_quietly(|remote| {
            let heads = pulls.iter().map(pull_refspec);
            heads.chain([format!("+refs/heads/{default_branch}:refs/remotes/{remote}/{default_branch}\n")]).collect()
        })
    }

    /// Closed ones too, so this is for when naming them fails.
    pub fn fetch_every_pull(&self) -> Result<()> {
        self.fetch_quietly(|_| pull_refspec("*"))
    }

    /// It runs in the background, so it never prompts and gives up on a stalled connection.
    fn fetch_quietly(&self, refspecs: impl FnOnce(&str) -> String) -> Result<()> {
        let (mut git, remote) = self.git_for_remote()?;
        git.args([
            "-c",
            "http.lowSpeedLimit=1",
            "-c",
            "http.lowSpeedTime=30",
            "fetch",
            "--quiet",
            "--stdin",
            "--no-tags",
        ]);
        git.args(["--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", &remote]);
        git.env("GIT_TERMINAL_PROMPT", "0").env("SSH_ASKPASS_REQUIRE", "force");
        let fetched = run(&mut git, refspecs(&remote).as_bytes(), &format!("fetch from {remote}"));
        fetched.map(drop).map_err(|error| error.hint(format!("See that `git fetch {remote}` works without a prompt.")))
    }
}

fn pull_refspec(number: impl std::fmt::Display) -> String {
    format!("+refs/pull/{number}/head:refs/lfreview/pull/{number}\n")
}
