//! Questions about an origin, answered from what was fetched of it.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::SystemTime;

use super::refs::Refs;
use super::store::Store;
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::git::Objects;
use crate::plugin::Plugin;

/// An origin's refs, and the store that holds their commits.
#[derive(Clone)]
pub(super) struct Fetched {
    pub refs: Arc<Refs>,
    pub store: Store,
}

/// What a caller made of a mirror.
pub(super) struct Reading<T> {
    pub result: Result<T>,
    /// Branches that were not fetched could change the result.
    pub needs_other_branches: bool,
}

impl Fetched {
    pub fn read<T>(&self, read: impl Fn(&Mirror) -> Result<T>) -> Reading<T> {
        let mirror = match self.store.objects() {
            Ok(objects) => Mirror { objects, refs: Arc::clone(&self.refs), needs_other_branches: Cell::new(false) },
            Err(error) => return Reading { result: Err(error), needs_other_branches: false },
        };
        let result = match catch_unwind(AssertUnwindSafe(|| read(&mirror))) {
            Ok(result) => result,
            // gix trusts the offsets in a pack's index, and panics on some damaged ones.
            Err(_) if self.store.is_damaged() => Err(Error::undecided("the cached objects are damaged")),
            Err(panic) => resume_unwind(panic),
        };
        Reading { result, needs_other_branches: mirror.needs_other_branches.get() }
    }
}

/// An origin as it was when it last answered.
///
/// At first only its default branch is fetched. When a question depends on the others, they are
/// fetched too, and the function that was given the mirror is called again.
pub struct Mirror {
    /// Holds every commit that [`holding`](Self::holding) has found.
    pub objects: Objects,
    refs: Arc<Refs>,
    needs_other_branches: Cell<bool>,
}

/// Which of an origin's branches hold a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    DefaultBranch,
    OtherBranch,
    NoBranch,
}

impl Mirror {
    /// The tip of the default branch.
    pub fn head(&self) -> Option<Commit> {
        self.refs.head()
    }

    pub fn fetched(&self) -> SystemTime {
        self.refs.fetched
    }

    /// Found by walking the branches, since an object that is merely in the cache proves nothing.
    pub fn holding(&self, commit: Commit) -> Result<Holding> {
        if self.objects.reaches(self.head(), commit)? {
            return Ok(Holding::DefaultBranch);
        }
        if self.objects.reaches(self.refs.tips(), commit)? {
            return Ok(Holding::OtherBranch);
        }
        self.require_other_branches()?;
        Ok(Holding::NoBranch)
    }

    /// For a commit that a review can do without: branches that are too large to fetch count as not holding it.
    pub fn is_known_to_hold(&self, commit: Commit) -> Result<bool> {
        let held = self.objects.reaches(self.refs.tips(), commit)?;
        if !held {
            self.ask_for_other_branches();
        }
        Ok(held)
    }

    /// The commit that a person means by a full id, a branch, a tag, `HEAD` or an id's first digits.
    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        let digits = revision.trim().to_ascii_lowercase();
        if let Ok(commit) = digits.parse() {
            return Ok(commit);
        }
        if revision == "HEAD" {
            let hint = "Push the plugin to it first, or name a branch with --to.";
            return self.head().ok_or_else(|| Error::refused("it has no default branch").hint(hint));
        }
        if self.refs.is_unfetched(revision) {
            self.require_other_branches()?;
        }
        let mut meant = self.refs.named(revision);
        // Digits compete with names, so that a branch named like an id cannot stand in for it.
        if digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            self.ask_for_other_branches();
            let held: Vec<Commit> = self.objects.ancestry(self.refs.tips()).collect::<Result<_>>()?;
            meant.extend(held.into_iter().filter(|commit| commit.to_string().starts_with(&digits)));
        }
        meant.dedup();
        match meant[..] {
            [only] => Ok(only),
            [] => Err(Error::refused(format!("no branch holds a commit or tag `{revision}`"))),
            _ => {
                Err(Error::refused(format!("`{revision}` could mean more than one commit")).hint("Give all 40 digits."))
            }
        }
    }

    pub fn plugin(&self, commit: Commit) -> Result<Plugin> {
        if self.refs.has_unfetched_branches() {
            self.holding(commit)?;
        }
        Plugin::read(&self.objects.tree(commit)?)
    }

    fn ask_for_other_branches(&self) {
        self.needs_other_branches.set(self.refs.has_unfetched_branches());
    }

    fn require_other_branches(&self) -> Result<()> {
        self.ask_for_other_branches();
        if self.needs_other_branches.get() {
            return Err(Error::undecided("not all of its branches were fetched"));
        }
        Ok(())
    }
}
