//! Pushes and fetches. The `git` program does it, with the user's credentials.

use super::Repository;
use super::program::run;
use super::remotes::{no_remote, shown};
use crate::error::{Error, Result};
use crate::user::Trusted;

/// A fetch that changes nothing but what it is asked for on its standard input.
pub(super) const FETCH: [&str; 8] = [
    "fetch",
    "--quiet",
    "--stdin",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
];

impl Repository {
    /// Pushes a branch where `git push` would, and returns the name of that remote.
    ///
    /// It only ever creates: a branch that the remote has at another commit is left as it is, even one that is behind.
    pub fn push(&self, branch: &str) -> Result<String> {
        let remote = self.push_remote(branch).ok_or_else(no_remote)?;
        let name = shown(remote);
        let mut git = self.folder.git(Trusted::WithTokens);
        git.args(["push", "--quiet", "--no-follow-tags"]);
        // With nothing after the colon, the lease is that the branch does not exist.
        git.arg(format!("--force-with-lease=refs/heads/{branch}:"));
        git.args(["--", remote, &format!("refs/heads/{branch}:refs/heads/{branch}")]);
        match run(&mut git, b"", &format!("push {branch} to {name}")) {
            Ok(_) => Ok(name),
            Err(error) if error.message.contains("stale info") => {
                Err(Error::refused(format!("{name} has another branch named {branch}, so this one was not pushed"))
                    .hint("Choose another name with --branch."))
            }
            Err(error) => Err(error.hint("The branch is safe here. Mend the cause, and run the same command again.")),
        }
    }

    /// Updates the copy of the catalogue's default branch, and fetches the heads of these pull requests.
    pub fn fetch_pulls(&self, default_branch: &str, pulls: &[u64]) -> Result<()> {
        let remote = self.catalogue_remote().ok_or_else(no_remote)?.name;
        let mut refspecs: String = pulls.iter().map(pull_refspec).collect();
        refspecs += &format!("+refs/heads/{default_branch}:refs/remotes/{remote}/{default_branch}\n");
        self.fetch(&refspecs).map_err(|error| {
            if !error.message.contains(&format!("remote ref refs/heads/{default_branch}")) {
                return error;
            }
            let gone = format!("{remote} has no branch {default_branch}, which this checkout takes for its default");
            let commands = format!("git fetch --prune {remote} && git remote set-head {remote} --auto");
            Error::undecided(gone).hint(format!("If it was renamed, run `{commands}`."))
        })
    }

    /// Updates the copy of the catalogue's default branch.
    pub fn fetch_default_branch(&self) -> Result<()> {
        self.fetch_pulls(&self.default_branch()?.name, &[])
    }

    /// Closed ones too, so this is for when naming them fails.
    pub fn fetch_every_pull(&self) -> Result<()> {
        self.fetch(&pull_refspec("*"))
    }

    /// Updates the copy of the catalogue's default branch, and fetches the release tags that this clone lacks.
    pub fn fetch_releases(&self, default_branch: &str) -> Result<()> {
        self.fetch_pulls(default_branch, &[])?;
        self.fetch("refs/tags/v*:refs/tags/v*\n")
    }

    fn fetch(&self, refspecs: &str) -> Result<()> {
        let remote = self.catalogue_remote().ok_or_else(no_remote)?.name;
        let mut git = self.folder.unattended_git();
        git.args(FETCH);
        if self.promisor.is_some() {
            // The new files are about to be read, and would otherwise be fetched one contribution at a time.
            git.arg("--no-filter");
        }
        let fetched = run(git.args(["--", remote]), refspecs.as_bytes(), &format!("fetch from {remote}"));
        fetched.map(drop).map_err(|error| error.hint(format!("See that `git fetch {remote}` works without a prompt.")))
    }
}

fn pull_refspec(number: impl std::fmt::Display) -> String {
    format!("+refs/pull/{number}/head:refs/lfreview/pull/{number}\n")
}
