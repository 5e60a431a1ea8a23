//! What the commits and tags behind a release say about it.

use std::collections::HashSet;

use crate::catalogue::{Commit, Release as Version};
use crate::error::Result;
use crate::git::Repository;
use crate::report::Tagging;
use crate::text::counted;

pub struct History {
    /// The number of commits.
    pub serial: u64,
    /// The highest release tag that the commit comes after, or has.
    pub last_tag: Option<(String, Commit)>,
    is_tagged: bool,
    /// Every tag's name, reachable or not.
    taken: HashSet<String>,
}

impl History {
    pub fn of(repository: &Repository, tip: Commit) -> Result<Self> {
        // A shallow clone lacks commits by design. In any other, a missing one would give a wrong serial.
        let (objects, shallow) = (repository.objects(), repository.is_shallow());
        let commits: HashSet<Commit> =
            objects.ancestry([tip]).filter(|commit| commit.is_ok() || !shallow).collect::<Result<_>>()?;
        let mut tags = repository.tags()?;
        let taken = tags.iter().map(|(name, _)| name.clone()).collect();
        tags.retain(|(name, commit)| commits.contains(commit) && numbers_in(name).is_some());
        Ok(Self {
            serial: commits.len() as u64,
            is_tagged: tags.iter().any(|(_, commit)| *commit == tip),
            last_tag: tags.into_iter().max_by_key(|(name, _)| numbers_in(name)),
            taken,
        })
    }

    pub fn tagging(&self, repository: &Repository, commit: Commit) -> Result<Tagging> {
        if self.is_tagged {
            return Ok(Tagging::Done);
        }
        let remote = repository.catalogue_remote().map_or("origin", |remote| remote.name).to_owned();
        let push_first = match repository.default_branch() {
            Ok(base) if repository.merge_base(base.tip, commit)? != Some(commit) => {
                return Ok(Tagging::NotOn(base.name));
            }
            Ok(base) if repository.unpushed(&base) > 0 => Some(base.name),
            _ => None,
        };
        Ok(Tagging::Ready { tag: self.next_tag(), remote, push_first })
    }

    /// The next minor version that is free. A catalogue whose tags are no versions is given its serial.
    fn next_tag(&self) -> String {
        let last = self.last_tag.as_ref().map_or("v0.0.0", |(tag, _)| tag);
        let Ok(version) = last[1..].parse::<Version>() else {
            let serials = (self.serial..).map(|serial| format!("v{serial}"));
            return self.first_free(serials);
        };
        let minors = std::iter::successors(Some(version), |version| Some(version.next_minor())).skip(1);
        self.first_free(minors.map(|version| format!("v{version}")))
    }

    fn first_free(&self, names: impl Iterator<Item = String>) -> String {
        names.take(self.taken.len() + 1).find(|name| !self.taken.contains(name)).unwrap_or_default()
    }
}

/// The numbers of a release's tag, such as `v0.4.0` or `v12`. `v1.0.0-rc1` and `vendored` are no releases.
fn numbers_in(tag: &str) -> Option<Vec<u64>> {
    tag.strip_prefix('v')?.split('.').map(|number| number.parse().ok()).collect()
}

/// A sentence, if the local default branch lacks commits that the remote's has.
pub fn behind_the_remote(repository: &Repository, released: Commit) -> Option<String> {
    let (remote, branch) = (repository.catalogue_remote()?.name, repository.default_branch().ok()?.name);
    let theirs = repository.remote_tip(&branch)?;
    let behind = repository.commits_ahead(theirs, repository.local_tip(&branch)?).ok().filter(|behind| *behind > 0)?;
    let consequence = match repository.commits_ahead(theirs, released) {
        Ok(0) => "and this release includes what it lacks",
        _ => "and this release leaves out what it lacks",
    };
    Some(format!("Your {branch} is {} behind {remote}/{branch}, {consequence}", counted(behind, "commit")))
}
