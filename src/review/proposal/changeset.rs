//! What merging a commit, or the work tree, would do to the base's files.

use std::collections::{BTreeMap, HashMap};

use crate::catalogue::layout::{MOST_BYTES, Part};
use crate::catalogue::{Commit, FileChanges};
use crate::error::{Error, Result};
use crate::git::{Blob, Checkout, Difference, Edit, Objects, Repository};
use crate::limits::MIB;
use crate::plugin::source::File;

/// The result of merging a contribution into the base's tip, as git would merge it.
#[derive(Clone, Debug, Default)]
pub struct Changeset {
    /// The catalogue's files as the merge would leave them, where that differs from the base's tip.
    /// A file that conflicts is as the contributor left it.
    pub files: FileChanges,
    /// Changes to anything else, which are never read to be judged.
    pub outside: Vec<Difference>,
    pub conflicts: Vec<String>,
}

/// A path of the catalogue at which the work tree differs from `HEAD`.
struct Uncommitted {
    committed: Option<Blob>,
    now: Option<File>,
}

impl From<FileChanges> for Changeset {
    fn from(files: FileChanges) -> Self {
        Self { files, ..Self::default() }
    }
}

impl Changeset {
    pub fn of_commit(repository: &Repository, tip: Commit, head: Commit) -> Result<Self> {
        Self::merging(repository, tip, head, &BTreeMap::new())
    }

    /// What the checked-out branch holds, and whatever is not committed yet.
    pub fn of_work_tree(checkout: &Checkout, tip: Commit) -> Result<Self> {
        let repository = checkout.repository()?;
        let head = repository.resolve("HEAD")?;
        Self::merging(repository, tip, head, &uncommitted(checkout, head)?)
    }

    /// The catalogue's paths that differ between `HEAD` and the work tree.
    pub fn uncommitted_paths(checkout: &Checkout) -> Result<Vec<String>> {
        Ok(uncommitted(checkout, checkout.repository()?.resolve("HEAD")?)?.into_keys().collect())
    }

    fn merging(
        repository: &Repository,
        tip: Commit,
        head: Commit,
        on_disk: &BTreeMap<String, Uncommitted>,
    ) -> Result<Self> {
        let objects = repository.objects();
        let fork = repository.fork_point(tip, head)?;
        let mut theirs = with_uncommitted(objects.differences(Some(fork), head)?, on_disk);
        if theirs.is_empty() {
            return Ok(Self::default());
        }
        let ours = objects.differences(Some(fork), tip)?;
        if !repository.changes_interact(tip, &ours, &theirs)? {
            // A path that both sides changed, they changed alike.
            theirs.retain(|change| ours.binary_search_by(|our| our.path.cmp(&change.path)).is_err());
            return Self::read(&objects, theirs, on_disk);
        }

        let mut edits: BTreeMap<String, Edit> = BTreeMap::new();
        for (path, Uncommitted { now, .. }) in on_disk {
            if now.as_ref().is_none_or(|file| file.bytes().is_some()) {
                edits.insert(path.clone(), now.as_ref().and_then(File::bytes).cloned());
            }
        }
        let merge = repository.merge(fork, tip, head, &edits)?;
        // A link or an oversized file on disk cannot be merged, and must still be seen to be refused.
        let is_unmerged =
            |path: &String| merge.conflicts.contains(path) || (on_disk.contains_key(path) && !edits.contains_key(path));
        let mut merged = merge.differences.clone();
        merged.retain(|change| !is_unmerged(&change.path));
        // A conflict after a rename lies at a path that the contributor never touched.
        if !merged.is_empty() || merge.conflicts.is_empty() || theirs.iter().any(|change| is_unmerged(&change.path)) {
            theirs.retain(|change| is_unmerged(&change.path));
        }

        let mut changeset = Self::read(&merge.objects(), merged, &BTreeMap::new())?;
        if !changeset.outside.is_empty() {
            // These are read later, only to be shown, so a checkout that cannot be written is still judged.
            let _ = merge.keep_in(repository);
        }
        let unmerged = Self::read(&objects, theirs, on_disk)?;
        changeset.files.extend(unmerged.files);
        changeset.outside.extend(unmerged.outside);
        Ok(Self { conflicts: merge.conflicts, ..changeset })
    }

    fn read(objects: &Objects, changes: Vec<Difference>, on_disk: &BTreeMap<String, Uncommitted>) -> Result<Self> {
        let (outside, inside): (Vec<_>, Vec<_>) = changes.into_iter().partition(Difference::is_outside);
        objects.prefetch(inside.iter().filter(|change| !on_disk.contains_key(&change.path)))?;
        let (mut files, mut bytes) = (FileChanges::new(), 0);
        for Difference { path, new, .. } in inside {
            let file = match on_disk.get(&path) {
                Some(uncommitted) => uncommitted.now.clone(),
                None => new.map(|blob| objects.file(blob, Part::of(&path).limit())).transpose()?,
            };
            bytes += file.as_ref().and_then(File::bytes).map_or(0, |content| content.len() as u64);
            if bytes > MOST_BYTES {
                return Err(Error::refused(format!("the change is over the limit of {} MiB", MOST_BYTES / MIB))
                    .hint("Split it into smaller changes."));
            }
            files.insert(path, file);
        }
        Ok(Self { files, outside, conflicts: Vec::new() })
    }
}

fn uncommitted(checkout: &Checkout, head: Commit) -> Result<BTreeMap<String, Uncommitted>> {
    let listing = checkout.repository()?.objects().listing(head, |path| Part::of(path) != Part::Outside)?;
    let mut committed: HashMap<String, Option<Blob>> = listing.into_iter().map(|file| (file.path, file.new)).collect();
    let mut changed = BTreeMap::new();
    for (path, file) in checkout.work_tree()?.0 {
        let committed = committed.remove(&path).flatten();
        if !committed.is_some_and(|blob| blob.holds(&file)) {
            changed.insert(path, Uncommitted { committed, now: Some(file) });
        }
    }
    changed.extend(committed.into_iter().map(|(path, committed)| (path, Uncommitted { committed, now: None })));
    Ok(changed)
}

/// A branch's changes, as they would be once the work tree is committed.
fn with_uncommitted(committed: Vec<Difference>, on_disk: &BTreeMap<String, Uncommitted>) -> Vec<Difference> {
    let mut changes: BTreeMap<String, Difference> =
        committed.into_iter().map(|change| (change.path.clone(), change)).collect();
    for (path, Uncommitted { committed, now }) in on_disk {
        let old = changes.remove(path).map_or(*committed, |change| change.old);
        let new = now.as_ref().map(|file| Blob::of(file, *committed));
        if old != new {
            changes.insert(path.clone(), Difference { path: path.clone(), old, new });
        }
    }
    changes.into_values().collect()
}
