//! Merges with `git merge-tree`, in a scratch repository that borrows the checkout's objects.
//!
//! No setting, attribute or merge driver of the user's or the contributor's applies there, as none does
//! on a forge. So the result is the same in every checkout, and merging writes nothing to any.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix::ObjectId;
use gix::objs::Write;
use tempfile::TempDir;

use super::branch::edited_tree;
use super::checkout::open_objects;
use super::objects::commit_id;
use super::program::{git, output, succeeded};
use super::{Difference, Edit, Objects, Repository};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};
use crate::plugin::source::spelled;

/// What git made of a contribution and the base's tip.
pub struct Merge {
    /// The paths that git could not merge. They hold conflict markers, or one side's content.
    pub conflicts: Vec<String>,
    /// How the result differs from the base's tip.
    pub differences: Vec<Difference>,
    pub(super) tree: ObjectId,
    scratch: gix::Repository,
    _folder: TempDir,
}

impl Merge {
    /// The checkout's objects, and those that the merge made.
    pub fn objects(&self) -> Objects {
        Objects::new(self.scratch.objects.clone().into_inner())
    }

    /// Copies the objects that the merge made into the checkout's repository.
    pub fn keep_in(&self, repository: &Repository) -> Result<()> {
        repository.require_trust()?;
        let copied = self.copy_objects(&repository.local()).could_not("write the merge");
        copied.map_err(|error| error.hint("Check that the disk has room."))
    }

    fn copy_objects(&self, local: &gix::Repository) -> gix::Result<()> {
        let (mut pending, mut made) = (vec![self.tree], Vec::new());
        while let Some(id) = pending.pop() {
            // A submodule's commit is in neither, nor is a file that a partial clone left out.
            if local.has_object(id) || !self.scratch.has_object(id) {
                continue;
            }
            let object = self.scratch.find_object(id)?;
            if object.kind == gix::objs::Kind::Tree {
                pending.extend(object.clone().into_tree().decode()?.entries.iter().map(|entry| entry.oid.to_owned()));
            }
            made.push(object);
        }
        // A folder is written after what it holds, so a crash leaves none that lacks its files.
        for object in made.iter().rev() {
            local.objects.write_buf(object.kind, &object.data)?;
        }
        Ok(())
    }
}

impl Repository {
    /// Merges `head`, with `edits` made on top of it, into `tip`. `fork` is their merge base.
    pub fn merge(&self, fork: Commit, tip: Commit, head: Commit, edits: &BTreeMap<String, Edit>) -> Result<Merge> {
        let objects = self.objects();
        // This also refuses a tree that is too large or malformed to hand to git.
        let changed = [objects.differences(Some(fork), tip)?, objects.differences(Some(fork), head)?].concat();
        objects.prefetch(&changed)?;

        let folder = self.scratch_repository().could_not("make a scratch folder to merge in");
        let folder = folder.map_err(|error| error.hint("Check that TMPDIR can be written, and has room."))?;
        let scratch = open_objects(folder.path())?.to_thread_local();
        // With a history of three commits, git has none to walk, and a shallow clone is like any other.
        let base = commit_of(&scratch, objects.tree(fork)?.root, None)?;
        let ours = commit_of(&scratch, objects.tree(tip)?.root, Some(base))?;
        let theirs = commit_of(&scratch, edited_tree(&scratch, objects.tree(head)?.root, edits)?, Some(base))?;

        let (tree, mut conflicts) = merge_tree(folder.path(), ours, theirs)?;
        let merged = commit_id(&commit_of(&scratch, tree, None)?);
        let mut differences = Objects::new(scratch.objects.clone().into_inner()).differences(Some(tip), merged)?;
        // Where a file meets a folder, git sets the file aside, under a name that ends in its side's commit.
        for ending in [format!("~{ours}"), format!("~{theirs}")] {
            differences.retain(|change| !change.path.ends_with(&ending));
            for path in &mut conflicts {
                *path = path.trim_end_matches(&ending).to_owned();
            }
        }
        conflicts.dedup();
        Ok(Merge { conflicts, differences, tree, scratch, _folder: folder })
    }

    /// Whether merging could give anything but the base's `tip` with `theirs` laid over it.
    /// Both lists are measured from the merge base. Most contributions need no merge, and so no process.
    pub fn changes_interact(&self, tip: Commit, ours: &[Difference], theirs: &[Difference]) -> Result<bool> {
        let by_path: HashMap<&str, &Difference> = ours.iter().map(|change| (change.path.as_str(), change)).collect();
        for change in theirs {
            // A file that both sides deleted may have been renamed by one of them.
            if by_path.get(change.path.as_str()).is_some_and(|our| our.new != change.new || change.new.is_none()) {
                return Ok(true);
            }
        }
        let (ours, theirs) = (Outline::of(ours), Outline::of(theirs));
        if !ours.paths.is_disjoint(&theirs.folders) || !theirs.paths.is_disjoint(&ours.folders) {
            return Ok(true);
        }
        // git follows a folder that one side renamed, when the other side adds a file to it.
        if !theirs.added_to.is_empty() && !theirs.deleted_from.is_disjoint(&ours.added_to) {
            return Ok(true);
        }
        let local = self.local();
        for folder in ours.deleted_from.intersection(&theirs.added_to) {
            let root = self.objects().tree(tip)?.root;
            let found = local.find_tree(root).and_then(|tree| tree.lookup_entry_by_path(folder));
            if !found.is_ok_and(|entry| entry.is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn scratch_repository(&self) -> std::io::Result<TempDir> {
        let folder = tempfile::Builder::new().prefix("lfreview-merge-").tempdir()?;
        let root = folder.path();
        fs::create_dir(root.join("refs"))?;
        fs::create_dir_all(root.join("objects/info"))?;
        fs::write(root.join("HEAD"), "ref: refs/heads/main\n")?;
        fs::write(root.join("config"), "[core]\nbare = true\nattributesFile = /dev/null\nfsync = none\n")?;
        let borrowed = self.local().common_dir().join("objects");
        fs::write(root.join("objects/info/alternates"), borrowed.as_os_str().as_bytes())?;
        Ok(folder)
    }
}

/// Where one side's changes lie. The top folder is "".
#[derive(Default)]
struct Outline<'a> {
    paths: HashSet<&'a str>,
    folders: HashSet<&'a str>,
    added_to: HashSet<&'a str>,
    deleted_from: HashSet<&'a str>,
}

impl<'a> Outline<'a> {
    fn of(changes: &'a [Difference]) -> Self {
        let mut outline = Self::default();
        for Difference { path, old, new } in changes {
            outline.paths.insert(path);
            for folder in path.match_indices('/').map(|(at, _)| &path[..at]).chain([""]) {
                outline.folders.insert(folder);
                if old.is_none() {
                    outline.added_to.insert(folder);
                } else if new.is_none() && !folder.is_empty() {
                    outline.deleted_from.insert(folder);
                }
            }
        }
        outline
    }
}

fn commit_of(scratch: &gix::Repository, tree: ObjectId, parent: Option<ObjectId>) -> Result<ObjectId> {
    let nobody = gix::actor::SignatureRef { time: "0 +0000", ..Default::default() };
    Ok(scratch.new_commit_as(nobody, nobody, "\n", tree, parent).could_not("prepare the merge")?.id)
}

/// The merged tree, and the paths in conflict.
fn merge_tree(scratch: &Path, ours: ObjectId, theirs: ObjectId) -> Result<(ObjectId, Vec<String>)> {
    let mut git = git();
    for name in ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_ATTR_SOURCE"] {
        git.env_remove(name);
    }
    git.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1")]);
    git.env("GIT_DIR", scratch).args(["merge-tree", "--write-tree", "-z", "--name-only"]);
    let ended = output(git.args([ours.to_string(), theirs.to_string()]), b"")?;
    let conflicted = ended.status.code() == Some(1) && !ended.stdout.is_empty();
    let printed = if conflicted {
        ended.stdout
    } else {
        succeeded(ended, "merge").map_err(|error| error.hint("Merging needs git 2.38 or later."))?
    };

    let mut fields = printed.split(|byte| *byte == 0);
    let tree = ObjectId::from_hex(fields.next().unwrap_or_default()).could_not("read git's merge")?;
    let mut conflicts: Vec<String> =
        fields.by_ref().take_while(|path| !path.is_empty()).map(|path| spelled(path).into_owned()).collect();
    if conflicted && conflicts.is_empty() {
        // A folder that was split up conflicts as a whole. Only git's messages name it: each has a count, then its paths.
        let folder = fields.nth(1).ok_or_else(|| Error::undecided("git found a conflict, and did not say where"))?;
        conflicts.push(spelled(folder).into_owned());
    }
    Ok((tree, conflicts))
}
