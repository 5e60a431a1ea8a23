//! What the commits and tags behind a release say about it.

use std::collections::HashMap;

use crate::catalogue::{Commit, Release as Version};
use crate::error::Result;
use crate::git::Repository;

pub struct History {
    /// The number of commits.
    pub serial: u64,
    /// The `v*` tag nearest to the tip.
    pub last_tag: Option<(String, Commit)>,
}

/// How a commit comes to be released.
#[derive(Debug)]
pub enum Tagging {
    Command(String),
    Done,
    /// The release workflow takes only a tag on this branch, which lacks the commit.
    NotOn(String),
}

impl History {
    pub fn of(repository: &Repository, tip: Commit) -> Result<Self> {
        // A shallow clone lacks commits by design. In any other, a missing one would give a wrong serial.
        let (objects, shallow) = (repository.objects(), repository.is_shallow());
        let commits: Vec<Commit> =
            objects.ancestry([tip]).filter(|commit| commit.is_ok() || !shallow).collect::<Result<_>>()?;
        let releases = repository.tags()?.into_iter().filter(|(name, _)| name.starts_with('v'));
        let mut tags: HashMap<Commit, String> = releases.map(|(name, commit)| (commit, name)).collect();
        let last_tag = commits.iter().find_map(|commit| Some((tags.remove(commit)?, *commit)));
        Ok(Self { serial: commits.len() as u64, last_tag })
    }

    pub fn tagging(&self, repository: &Repository, commit: Commit) -> Result<Tagging> {
        if self.last_tag.as_ref().is_some_and(|(_, tagged)| *tagged == commit) {
            return Ok(Tagging::Done);
        }
        let (tag, remote) = (self.next_tag(), repository.catalogue_remote().map_or("origin", |remote| remote.name));
        let push_first = match repository.default_branch() {
            Ok(base) if repository.merge_base(base.tip, commit)? != Some(commit) => {
                return Ok(Tagging::NotOn(base.name));
            }
            Ok(base) if repository.unpushed(&base) > 0 => format!("git push {remote} {} && ", base.name),
            _ => String::new(),
        };
        Ok(Tagging::Command(format!(
            "{push_first}git tag -s {tag} -m {tag} {} && git push {remote} {tag}",
            commit.short()
        )))
    }

    fn next_tag(&self) -> String {
        match self.last_tag.as_ref().map(|(tag, _)| tag[1..].parse::<Version>()) {
            None => "v0.1.0".to_owned(),
            Some(Ok(version)) => format!("v{}", version.next_minor()),
            Some(Err(_)) => format!("v{}", self.serial),
        }
    }
}
