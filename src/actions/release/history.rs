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

    pub fn next_tag(&self) -> String {
        match self.last_tag.as_ref().map(|(tag, _)| tag[1..].parse::<Version>()) {
            None => "v0.1.0".to_owned(),
            Some(Ok(version)) => format!("v{}", version.next_minor()),
            Some(Err(_)) => format!("v{}", self.serial),
        }
    }
}
