//! Branches, tags and revisions, as git itself reads them.

use super::Repository;
use super::program::{output, run, succeeded};
use crate::catalogue::Commit;
use crate::error::{Error, Result};

/// A local branch, or the checkout's copy of a remote's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// Without the remote's name.
    pub name: String,
    /// `None` for a local branch.
    pub remote: Option<String>,
    pub tip: Commit,
}

impl Branch {
    /// As git lists it: `main` or `origin/main`.
    pub fn label(&self) -> String {
        self.remote.as_ref().map_or_else(|| self.name.clone(), |remote| format!("{remote}/{}", self.name))
    }
}

/// The branches at one moment.
#[derive(Default)]
struct Branches {
    all: Vec<Branch>,
    /// The branch that each remote's `HEAD` names, where that branch exists.
    remote_defaults: Vec<Branch>,
}

pub(super) fn tip_among(branches: &[Branch], remote: Option<&str>, name: &str) -> Option<Commit> {
    let found = branches.iter().find(|branch| branch.remote.as_deref() == remote && branch.name == name);
    found.map(|branch| branch.tip)
}

impl Repository {
    /// A commit, by anything that `git rev-parse` accepts.
    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        let mut git = self.reading_git();
        git.args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let ended = output(&mut git, b"")?;
        let is_unknown = ended.status.code() == Some(1);
        let printed = if is_unknown { Vec::new() } else { succeeded(ended, &format!("look up `{revision}`"))? };
        String::from_utf8_lossy(&printed).trim().parse().map_err(|_| {
            Error::undecided(format!("`{revision}` is not a commit in this checkout"))
                .hint("Check its spelling, or fetch it; in Actions, check out with `fetch-depth: 0`.")
        })
    }

    pub(super) fn current_branch(&self) -> Option<String> {
        let name = run(self.reading_git().args(["symbolic-ref", "--quiet", "HEAD"]), b"", "read HEAD").ok()?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// Local branches, then remote ones.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        Ok(self.read_branches(&["refs/heads", "refs/remotes"])?.all)
    }

    pub fn local_tip(&self, branch: &str) -> Option<Commit> {
        tip_among(&self.read_branches(&[&format!("refs/heads/{branch}")]).ok()?.all, None, branch)
    }

    /// Where the catalogue's remote had this branch when it was last fetched.
    pub fn remote_tip(&self, branch: &str) -> Option<Commit> {
        let remote = self.catalogue_remote()?.name;
        tip_among(&self.branches().ok()?, Some(remote), branch)
    }

    /// The branch that contributions are merged into: the remote's copy when the local one is behind it.
    pub fn default_branch(&self) -> Result<Branch> {
        self.default_and_all_branches().map(|(default, _)| default)
    }

    /// Both from one listing, since each listing is a process that the first frame waits for.
    pub fn default_and_all_branches(&self) -> Result<(Branch, Vec<Branch>)> {
        let branches = self.read_branches(&["refs/heads", "refs/remotes"])?;
        Ok((self.default_among(&branches)?, branches.all))
    }

    fn default_among(&self, branches: &Branches) -> Result<Branch> {
        let remote = self.catalogue_remote().map(|remote| remote.name);
        let on_remote = |name: &str| tip_among(&branches.all, Some(remote?), name);

        let (own, others): (Vec<_>, Vec<_>) =
            branches.remote_defaults.iter().partition(|branch| branch.remote.as_deref() == remote);
        let mut names: Vec<&str> = own.iter().map(|branch| branch.name.as_str()).collect();
        names.extend(self.usual_default_names());
        // `git remote add` records no HEAD, but a fork's names the same branch.
        names.extend(others.iter().map(|branch| branch.name.as_str()));
        // The remote's word counts first: after it renames the branch, the local one keeps the old name.
        let known = names.iter().find(|name| on_remote(name).is_some());
        let known = known.or_else(|| names.iter().find(|name| tip_among(&branches.all, None, name).is_some()));
        let name = known.map(|name| (*name).to_owned()).or_else(|| self.current_branch()).unwrap_or_default();

        let (ours, theirs) = (tip_among(&branches.all, None, &name), on_remote(&name));
        let remote = remote.map(str::to_owned);
        match (ours, theirs) {
            (Some(ours), Some(tip)) if ours != tip && self.merge_base(ours, tip)? == Some(ours) => {
                Ok(Branch { name, remote, tip })
            }
            (Some(tip), _) => Ok(Branch { name, remote: None, tip }),
            (None, Some(tip)) => Ok(Branch { name, remote, tip }),
            (None, None) => {
                Err(Error::undecided("this checkout has no default branch")
                    .hint("Commit the catalogue on `main` first."))
            }
        }
    }

    pub(super) fn usual_default_names(&self) -> impl Iterator<Item = &str> {
        ["main", "master"].into_iter().chain(self.config.get("init.defaultbranch"))
    }

    /// How many commits a branch has that its copy on the catalogue's remote lacks.
    pub fn unpushed(&self, branch: &Branch) -> usize {
        self.unpushed_among(branch, &self.branches().unwrap_or_default())
    }

    /// The same, for a caller that has listed the branches already.
    pub fn unpushed_among(&self, branch: &Branch, all: &[Branch]) -> usize {
        let theirs = self.catalogue_remote().and_then(|remote| tip_among(all, Some(remote.name), &branch.name));
        theirs.and_then(|theirs| self.commits_ahead(branch.tip, theirs).ok()).unwrap_or(0)
    }

    /// Tags by name, with their commits.
    pub fn tags(&self) -> Result<Vec<(String, Commit)>> {
        let mut git = self.reading_git();
        git.args(["for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/tags"]);
        let listed = run(&mut git, b"", "list tags")?;
        let local = self.local();
        let peeled = |id: &str| local.find_object(id.parse::<gix::ObjectId>().ok()?).ok()?.peel_to_commit().ok();
        let mut tags = Vec::new();
        for (id, name) in listed.lines().filter_map(|line| line.split_once(' ')) {
            if let Some(commit) = peeled(id) {
                tags.push((name.to_owned(), super::objects::commit_id(&commit.id)));
            }
        }
        Ok(tags)
    }

    fn read_branches(&self, patterns: &[&str]) -> Result<Branches> {
        let mut git = self.reading_git();
        git.args(["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]).args(patterns);
        let remotes = self.remote_names();
        let mut branches = Branches::default();
        for line in run(&mut git, b"", "list branches")?.lines() {
            let mut fields = line.split(' ').filter(|field| !field.is_empty());
            let (Some(Ok(tip)), Some(name)) = (fields.next().map(str::parse), fields.next()) else { continue };
            match fields.next() {
                None => branches.all.extend(branch_named(name, tip, &remotes)),
                Some(target) if name.ends_with("/HEAD") => {
                    branches.remote_defaults.extend(branch_named(target, tip, &remotes));
                }
                Some(_) => {}
            }
        }
        Ok(branches)
    }
}

fn branch_named(full_name: &str, tip: Commit, remotes: &[&str]) -> Option<Branch> {
    if let Some(name) = full_name.strip_prefix("refs/heads/") {
        return Some(Branch { name: name.to_owned(), remote: None, tip });
    }
    let label = full_name.strip_prefix("refs/remotes/")?;
    // A remote's name may hold a slash too.
    let configured = remotes.iter().find_map(|remote| Some((*remote, label.strip_prefix(remote)?.strip_prefix('/')?)));
    let (remote, name) = configured.or_else(|| label.split_once('/'))?;
    Some(Branch { name: name.to_owned(), remote: Some(remote.to_owned()), tip })
}
