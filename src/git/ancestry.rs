//! How commits are related.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BinaryHeap, HashSet, VecDeque};
use std::sync::Arc;

use gix::objs::FindExt;

use super::Repository;
use super::objects::{CommitInfo, Objects, commit_id, object_id};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};
use crate::parallel::lock;

/// A commit, and every commit before it.
pub(super) struct Ancestors {
    tip: Commit,
    all: HashSet<Commit>,
}

impl Objects {
    /// The tips and everything before them, nearest first, each once.
    pub fn ancestry(&self, tips: impl IntoIterator<Item = Commit>) -> impl Iterator<Item = Result<Commit>> {
        let mut seen = HashSet::new();
        let mut pending: VecDeque<Commit> = tips.into_iter().filter(|tip| seen.insert(*tip)).collect();
        let mut buffer = Vec::new();
        std::iter::from_fn(move || {
            let id = pending.pop_front()?;
            let mut known = self.parents.borrow_mut();
            let parents = match known.entry(id) {
                Entry::Occupied(parents) => parents.into_mut(),
                Entry::Vacant(unknown) => {
                    let commit = self.store.find_commit_iter(&object_id(id), &mut buffer);
                    match commit.could_not(format_args!("read commit {}", id.short())) {
                        Ok(commit) => unknown.insert(commit.parent_ids().map(|parent| commit_id(&parent)).collect()),
                        Err(error) => return Some(Err(error)),
                    }
                }
            };
            pending.extend(parents.iter().filter(|parent| seen.insert(**parent)));
            Some(Ok(id))
        })
    }

    /// Whether `commit` is one of the tips, or comes before one.
    pub fn reaches(&self, tips: impl IntoIterator<Item = Commit>, commit: Commit) -> Result<bool> {
        let found = self.ancestry(tips).find(|next| next.as_ref().map_or(true, |id| *id == commit));
        Ok(found.transpose()?.is_some())
    }

    /// Newest first, leaving out `hidden` and what only it leads to.
    pub fn log(&self, tips: &[Commit], hidden: &HashSet<Commit>, most: usize) -> Result<Vec<CommitInfo>> {
        let (mut log, mut read, mut newest) = (Vec::new(), BTreeMap::new(), BinaryHeap::new());
        let mut seen = HashSet::new();
        let mut next = tips.to_vec();
        while log.len() < most {
            for id in next.into_iter().filter(|id| !hidden.contains(id) && seen.insert(*id)).take(most) {
                let info = self.commit(id)?;
                newest.push((info.time, id));
                read.insert(id, info);
            }
            let Some(info) = newest.pop().and_then(|(_, id)| read.remove(&id)) else { break };
            next = info.parents.clone();
            log.push(info);
        }
        Ok(log)
    }
}

impl Repository {
    pub fn is_shallow(&self) -> bool {
        self.local().is_shallow().unwrap_or(true)
    }

    pub fn merge_base(&self, one: Commit, other: Commit) -> Result<Option<Commit>> {
        let local = self.local();
        let base = local.merge_base(object_id(one), object_id(other)).could_not("find the merge base")?;
        Ok(base.map(|id| commit_id(&id)))
    }

    /// How many commits `tip` has that `other` lacks.
    pub fn commits_ahead(&self, tip: Commit, other: Commit) -> Result<usize> {
        Ok(self.local().ahead_behind_counts(object_id(tip), object_id(other)).could_not("count commits")?.ahead)
    }

    /// Walks the history of `tip` once, so that finding where many branches left it does not walk it for each.
    pub fn remember_history(&self, tip: Commit) {
        if self.ancestors_of(tip).is_none()
            && !self.is_shallow()
            && let Ok(all) = self.objects().ancestry([tip]).collect()
        {
            *lock(&self.remembered) = Some(Arc::new(Ancestors { tip, all }));
        }
    }

    fn ancestors_of(&self, tip: Commit) -> Option<Arc<Ancestors>> {
        lock(&self.remembered).clone().filter(|known| known.tip == tip)
    }

    /// Where every path back from `head` enters the remembered history at one commit, that is the merge base.
    fn remembered_fork_point(&self, tip: Commit, head: Commit) -> Option<Commit> {
        let (ancestors, objects) = (self.ancestors_of(tip)?, self.objects());
        let (mut pending, mut seen, mut entries) = (vec![head], HashSet::new(), Vec::new());
        while let Some(commit) = pending.pop() {
            if !seen.insert(commit) {
                continue;
            }
            if ancestors.all.contains(&commit) {
                entries.push(commit);
            } else {
                pending.extend(objects.commit(commit).ok()?.parents);
            }
        }
        if let [only] = entries[..] { Some(only) } else { None }
    }

    /// The one commit from which git would merge `head` into `tip`.
    ///
    /// Measured from any other, a change that puts back older content would look like no change.
    pub fn fork_point(&self, tip: Commit, head: Commit) -> Result<Commit> {
        if let Some(fork) = self.remembered_fork_point(tip, head) {
            return Ok(fork);
        }
        let local = self.local();
        let bases = local.merge_bases_many(object_id(tip), &[object_id(head)]).could_not("find the merge base")?;
        let both = format!("{} and {}", tip.short(), head.short());
        let unknown = |why: &str| {
            Error::undecided(format!("{both} {why}"))
                .hint("Fetch the whole history; in Actions, check out with `fetch-depth: 0`.")
        };
        match bases.iter().map(|base| commit_id(base)).collect::<Vec<_>>()[..] {
            [] => Err(unknown("share no history here")),
            [only] if only == tip || only == head || !self.is_shallow() => Ok(only),
            [_] => Err(unknown("may share more history than this shallow clone holds")),
            _ => {
                Err(Error::refused(format!("{both} have several merge bases, so what a merge would change is unclear"))
                    .hint("Rebase the change on the default branch."))
            }
        }
    }
}
