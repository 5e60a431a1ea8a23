//! Pushes and fetches. The `git` program does it, with the user's credentials.

use super::Repository;
use super::program::run;
use super::remotes::{no_remote, shown};
use crate::error::{Error, Result};
use crate::user::Trusted;

/// A fetch that changes nothing but what it is asked for on its standard input.
pub(super) const FETCH: [&str; 7] =
    ["fetch", "--quiet", "--stdin", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];

impl Repository {
    /// Pushes a branch where `git push` would, and returns the name of that remote.
    ///
    /// It only ever creates: a branch that the remote has at another commit is left as it is, even one that is behind.
    pub fn push(&self, branch: &str) -> Result<String> {
        let remote = self.push_remote(branch).ok_or_else(no_remote)?;
        let name = shown(remote);
        match self.push_new_ref(remote, &format!("refs/heads/{branch}")) {
            Ok(()) => Ok(name),
            Err(error) if error.message.contains("stale info") => {
                Err(Error::refused(format!("{name} has another branch named {branch}, so this one was not pushed"))
                    .hint("Choose another name with --branch."))
            }
            Err(error) => Err(error.hint("The branch is safe here. Mend the cause, and run the same command again.")),
        }
    }

    fn push_new_ref(&self, remote: &str, full_name: &str) -> Result<()> {
        let mut git = self.folder.git(Trusted::WithTokens);
        git.args(["push", "--quiet", "--no-follow-tags"]);
        // With nothing after the colon, the lease is that the ref does not exist.
        git.args([&format!("--force-with-lease={full_name}:"), "--", remote, &format!("{full_name}:{full_name}")]);
        let name = full_name.splitn(3, '/').last().unwrap_or_default();
        run(&mut git, b"", &format!("push {name} to {}", shown(remote))).map(drop)
    }

    /// Updates the copy of the catalogue's default branch, and fetches the heads of these pull requests.
    pub fn fetch_pulls(&self, default_branch: &str, pulls: &[u64]) -> Result<()> {
        let remote = self.catalogue_remote().ok_or_else(no_remote)?.name;
        let mut refspecs: String = pulls.iter().map(pull_refspec).collect();
        refspecs += &format!("+refs/heads/{default_branch}:refs/remotes/{remote}/{default_branch}\n");
        self.fetch(remote, &refspecs).map_err(|error| {
            if !error.message.contains(&format!("remote ref refs/heads/{default_branch}")) {
                return error;
            }
            Error::undecided(format!(
                "{remote} has no branch {default_branch}, which this checkout takes for its default"
            ))
            .hint(format!(
                "If it was renamed, run `git fetch --prune {remote} && git remote set-head {remote} --auto`."
            ))
        })
    }

    /// Closed ones too, so this is for when naming them fails.
    pub fn fetch_every_pull(&self) -> Result<()> {
        self.fetch(self.catalogue_remote().ok_or_else(no_remote)?.name, &pull_refspec("*"))
    }

    /// The names of the tags that the catalogue's remote has now.
    pub fn remote_tags(&self) -> Result<Vec<String>> {
        let remote = self.catalogue_remote().ok_or_else(no_remote)?.name;
        let mut git = self.folder.unattended_git();
        let listed =
            run(git.args(["ls-remote", "--tags", "--refs", "--", remote]), b"", &format!("list the tags of {remote}"))?;
        Ok(listed.lines().filter_map(|line| line.split_once("\trefs/tags/")).map(|(_, name)| name.to_owned()).collect())
    }

    fn fetch(&self, remote: &str, refspecs: &str) -> Result<()> {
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
