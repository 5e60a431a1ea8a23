//! An origin's branches and tags.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use gix::protocol::handshake::Ref;

use crate::catalogue::Commit;
use crate::git::objects::commit_id;

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
/// The origin's `HEAD`, kept among the refs so that one rename replaces them all.
const DEFAULT_BRANCH: &str = "refs/remotes/origin/HEAD";
/// Goes before the name of a ref whose commit was not fetched. Only the name counts; it points at
/// the default branch so that the cache stays a repository that git can read.
const UNFETCHED: &str = "refs/unfetched/";

/// Which of an origin's branches a fetch is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Or all of them, where the origin has no default.
    DefaultBranch,
    AllBranches,
}

/// What an origin's branches and tags pointed at, and when.
#[derive(Clone, Debug)]
pub(super) struct Refs {
    by_name: BTreeMap<String, Commit>,
    pub fetched: SystemTime,
}

impl Refs {
    pub fn advertised(refs: &[Ref]) -> Self {
        let mut by_name = BTreeMap::new();
        for (name, target, peeled) in refs.iter().map(Ref::unpack) {
            let Some(commit) = peeled.or(target).map(commit_id) else { continue };
            if name == "HEAD" {
                by_name.insert(DEFAULT_BRANCH.to_owned(), commit);
            } else if [BRANCHES, TAGS].iter().any(|prefix| name.starts_with(prefix.as_bytes()))
                && gix::validate::reference::name(name).is_ok()
            {
                by_name.insert(name.to_string(), commit);
            }
        }
        let mut refs = Self { by_name, fetched: SystemTime::now() };
        // A detached `HEAD` is no branch, and so vouches for nothing.
        if refs.head().is_some_and(|head| refs.tips().all(|tip| tip != head)) {
            refs.by_name.remove(DEFAULT_BRANCH);
        }
        refs
    }

    /// From the text of a `packed-refs` file. `None` if it is damaged.
    pub fn parse(text: &str, fetched: SystemTime) -> Option<Self> {
        let mut by_name = BTreeMap::new();
        for line in text.strip_suffix('\n')?.lines() {
            let (commit, name) = line.split_once(' ')?;
            by_name.insert(name.to_owned(), commit.parse().ok()?);
        }
        Some(Self { by_name, fetched })
    }

    pub fn text(&self) -> String {
        self.by_name.iter().map(|(name, commit)| format!("{commit} {name}\n")).collect()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.by_name == other.by_name
    }

    /// The tip of the default branch.
    pub fn head(&self) -> Option<Commit> {
        self.by_name.get(DEFAULT_BRANCH).copied()
    }

    pub fn tips(&self) -> impl Iterator<Item = Commit> {
        self.by_name.iter().filter(|(name, _)| name.starts_with(BRANCHES)).map(|(_, tip)| *tip)
    }

    pub fn tips_in(&self, scope: Scope) -> BTreeSet<Commit> {
        match (scope, self.head()) {
            (Scope::DefaultBranch, Some(head)) => BTreeSet::from([head]),
            _ => self.tips().collect(),
        }
    }

    /// What the branch and the tag of this name point at.
    pub fn named(&self, name: &str) -> Vec<Commit> {
        [BRANCHES, TAGS].iter().filter_map(|kind| self.by_name.get(&format!("{kind}{name}")).copied()).collect()
    }

    pub fn is_unfetched(&self, name: &str) -> bool {
        [BRANCHES, TAGS].iter().any(|kind| self.by_name.contains_key(&format!("{UNFETCHED}{kind}{name}")))
    }

    pub fn has_unfetched_branches(&self) -> bool {
        self.by_name.keys().any(|name| name.starts_with(UNFETCHED))
    }

    /// Sets aside the refs whose commits are not here. Once every branch is, such a tag is on none, and is dropped.
    pub fn set_aside(&mut self, is_here: impl Fn(Commit) -> bool) {
        let absent: Vec<String> =
            self.by_name.extract_if(.., |_, commit| !is_here(*commit)).map(|(name, _)| name).collect();
        if let Some(head) = self.head()
            && absent.iter().any(|name| name.starts_with(BRANCHES))
        {
            self.by_name.extend(absent.iter().map(|name| (format!("{UNFETCHED}{name}"), head)));
        }
    }
}
