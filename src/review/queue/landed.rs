//! Finds the branches that were squashed or rebased into the default branch, and then kept.
//!
//! Such a branch shares no commit with what landed. Once the plugin moves on, it would look like a new contribution.

use std::collections::{HashMap, HashSet};

use crate::catalogue::Commit;
use crate::catalogue::layout::Part;
use crate::error::Result;
use crate::git::{Branch, Difference, Objects, Repository, Step};
use crate::review::proposal::Changeset;

/// A branch, and what it did to the catalogue's files since it left the default branch.
pub(super) struct Unmerged {
    pub branch: Branch,
    fork: Commit,
    pub changes: Vec<Difference>,
}

impl Unmerged {
    /// `None` for a branch that has changed no file at all, as one that was merged.
    pub fn of(repository: &Repository, tip: Commit, branch: &Branch) -> Result<Option<Self>> {
        let fork = repository.fork_point(tip, branch.tip)?;
        let mut changes = repository.objects().differences(Some(fork), branch.tip)?;
        if changes.is_empty() {
            return Ok(None);
        }
        changes.retain(|change| !change.is_outside());
        Ok(Some(Self { branch: branch.clone(), fork, changes }))
    }
}

/// The heads whose whole change the default branch held at some commit after they left it.
pub(super) fn landed(repository: &Repository, tip: Commit, branches: &[Unmerged]) -> Result<HashSet<Commit>> {
    let forks = branches.iter().filter(|unmerged| !unmerged.changes.is_empty()).map(|unmerged| unmerged.fork);
    let steps = repository.steps(tip, forks.collect())?;
    let mut by_path: HashMap<&str, Vec<(&Step, &Difference)>> = HashMap::new();
    for step in &steps {
        for change in &step.changes {
            by_path.entry(&change.path).or_default().push((step, change));
        }
    }

    let objects = repository.objects();
    let mut landed = HashSet::new();
    for unmerged in branches {
        let mut tried = HashSet::new();
        'search: for change in &unmerged.changes {
            for (step, its_change) in by_path.get(change.path.as_str()).into_iter().flatten() {
                let is_likely = its_change.new == change.new
                    || (touch_the_same(&step.changes, &unmerged.changes) && edit_alike(&objects, its_change, change));
                if is_likely && tried.insert(step.commit) && holds(repository, step.commit, unmerged) {
                    landed.insert(unmerged.branch.tip);
                    break 'search;
                }
            }
        }
    }
    Ok(landed)
}

/// Whether merging the branch into this commit would change nothing. A commit from before the branch does not
/// count: the branch then goes back to older content, which is a change.
fn holds(repository: &Repository, commit: Commit, unmerged: &Unmerged) -> bool {
    repository.fork_point(commit, unmerged.branch.tip) == Ok(unmerged.fork)
        && Changeset::of_commit(repository, commit, unmerged.branch.tip)
            .is_ok_and(|merged| merged.files.is_empty() && merged.conflicts.is_empty())
}

fn touch_the_same(ours: &[Difference], theirs: &[Difference]) -> bool {
    ours.iter().map(|change| &change.path).eq(theirs.iter().map(|change| &change.path))
}

/// Whether both add the same lines to a file, of which something else had changed in between.
fn edit_alike(objects: &Objects, ours: &Difference, theirs: &Difference) -> bool {
    let added_lines = |change: &Difference| {
        objects.prefetch([change]).ok()?;
        let [old, new] = [change.old, change.new].map(|blob| objects.file(blob?, Part::of(&change.path).limit()).ok());
        let (old, new) = (old?, new?);
        let old: HashSet<&[u8]> = old.bytes()?.split(|byte| *byte == b'\n').collect();
        let new = new.bytes()?.split(|byte| *byte == b'\n');
        Some(new.filter(|line| !old.contains(line)).map(<[u8]>::to_vec).collect::<Vec<_>>())
    };
    ours.old != theirs.old && added_lines(ours).is_some_and(|lines| Some(lines) == added_lines(theirs))
}
