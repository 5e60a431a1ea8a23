//! What merging a commit, or the work tree, would do to the base's files.

use std::collections::{BTreeMap, HashMap};

use similar::TextMerge;

use crate::catalogue::layout::{MOST_BYTES, Part};
use crate::catalogue::{Commit, FileChanges};
use crate::error::{Error, Result};
use crate::git::{Blob, Checkout, Difference, Objects, Repository};
use crate::plugin::source::File;

#[derive(Clone, Debug, Default)]
pub struct Changeset {
    /// The catalogue's files as the merge would leave them, where that differs from the base's tip.
    pub files: FileChanges,
    /// Changes to anything else, which are never read to be judged.
    pub outside: Vec<Difference>,
    pub conflicts: Vec<String>,
}

/// One path of the catalogue as the contributor found it, and as they left it.
struct Touched {
    path: String,
    found: Option<Blob>,
    left: Option<File>,
}

impl Changeset {
    pub fn of_commit(repository: &Repository, tip: Commit, head: Commit) -> Result<Self> {
        let objects = repository.objects();
        let fork = repository.fork_point(tip, head)?;
        let (outside, inside): (Vec<_>, Vec<_>) =
            objects.differences(Some(fork), head)?.into_iter().partition(is_outside);
        let mut bytes = 0;
        let touched = inside.into_iter().map(|Difference { path, old, new }| {
            let left = new.map(|blob| objects.file(blob, Part::of(&path).limit())).transpose()?;
            bytes += left.as_ref().and_then(File::bytes).map_or(0, |content| content.len() as u64);
            if bytes > MOST_BYTES {
                return Err(Error::refused("the change is too large to read").hint("Split it into smaller changes."));
            }
            Ok(Touched { path, found: old, left })
        });
        Self::merged(&objects, fork, tip, touched.collect::<Result<_>>()?, outside)
    }

    /// What the checked-out branch holds, and whatever is not committed yet.
    pub fn of_work_tree(checkout: &Checkout, tip: Commit) -> Result<Self> {
        let repository = checkout.repository()?;
        let objects = repository.objects();
        let head = repository.resolve("HEAD")?;
        let fork = repository.fork_point(tip, head)?;
        let outside = objects.differences(Some(fork), head)?.into_iter().filter(is_outside).collect();
        Self::merged(&objects, fork, tip, touched_in_work_tree(checkout, &objects, fork)?, outside)
    }

    /// The catalogue's paths that differ between `HEAD` and the work tree.
    pub fn uncommitted_paths(checkout: &Checkout) -> Result<Vec<String>> {
        let repository = checkout.repository()?;
        let touched = touched_in_work_tree(checkout, &repository.objects(), repository.resolve("HEAD")?)?;
        Ok(touched.into_iter().map(|touched| touched.path).collect())
    }

    fn merged(
        objects: &Objects,
        fork: Commit,
        tip: Commit,
        touched: Vec<Touched>,
        outside: Vec<Difference>,
    ) -> Result<Self> {
        let since =
            if touched.is_empty() && outside.is_empty() { Vec::new() } else { objects.differences(Some(fork), tip)? };
        let at_tip: HashMap<&str, Option<Blob>> =
            since.iter().map(|change| (change.path.as_str(), change.new)).collect();
        let mut changeset = Self::default();
        for Touched { path, found, left } in touched {
            let Some(now) = at_tip.get(path.as_str()) else {
                changeset.files.insert(path, left);
                continue;
            };
            let now = read(objects, &path, *now)?;
            match merge(read(objects, &path, found)?.as_ref(), now.as_ref(), left.as_ref()) {
                Some(merged) if merged == now => {}
                Some(merged) => drop(changeset.files.insert(path, merged)),
                None => {
                    changeset.conflicts.push(path.clone());
                    changeset.files.insert(path, left);
                }
            }
        }
        for change in outside {
            match at_tip.get(change.path.as_str()) {
                Some(now) if *now == change.new => continue,
                Some(now) => {
                    let [found, now, left] =
                        [change.old, *now, change.new].map(|blob| read(objects, &change.path, blob));
                    if merge(found?.as_ref(), now?.as_ref(), left?.as_ref()).is_none() {
                        changeset.conflicts.push(change.path.clone());
                    }
                }
                None => {}
            }
            changeset.outside.push(change);
        }
        Ok(changeset)
    }
}

fn is_outside(difference: &Difference) -> bool {
    Part::of(&difference.path) == Part::Outside
}

fn read(objects: &Objects, path: &str, blob: Option<Blob>) -> Result<Option<File>> {
    blob.map(|blob| objects.file(blob, Part::of(path).limit())).transpose()
}

fn touched_in_work_tree(checkout: &Checkout, objects: &Objects, since: Commit) -> Result<Vec<Touched>> {
    let committed = objects.listing(since, |path| Part::of(path) != Part::Outside)?;
    let mut committed: BTreeMap<String, Option<Blob>> =
        committed.into_iter().map(|file| (file.path, file.new)).collect();
    let mut touched = Vec::new();
    for (path, file) in checkout.work_tree()?.0 {
        let found = committed.remove(&path).flatten();
        if !found.is_some_and(|blob| blob.holds(&file)) {
            touched.push(Touched { path, found, left: Some(file) });
        }
    }
    touched.extend(committed.into_iter().map(|(path, found)| Touched { path, found, left: None }));
    Ok(touched)
}

/// The file after a line-by-line merge, itself `None` when deleted; or `None` for a conflict.
fn merge(found: Option<&File>, now: Option<&File>, left: Option<&File>) -> Option<Option<File>> {
    // Files that were not read cannot be known to be equal.
    if now == left && now.is_none_or(|file| file.bytes().is_some()) {
        return Some(now.cloned());
    }
    let [found, now, left] = [found, now, left].map(|file| str::from_utf8(file?.bytes()?).ok());
    let merge = TextMerge::from_lines(found?, now?, left?);
    let mut merged = Vec::new();
    (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then(|| Some(File::Regular(merged.into())))
}
