//! The files of a commit, and how those of two commits differ.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;
use gix::ObjectId;
use gix::objs::tree::{EntryKind, EntryRef};
use gix::objs::{Exists, FindExt};

use super::objects::{HASH, Objects, is_blob, object_id};
use crate::catalogue::Commit;
use crate::catalogue::layout::Part;
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::plugin::source::{Child, File, Kind, Source, spelled};

/// Names read in one comparison, changed or not. A few objects can spell out billions.
const MOST_COMPARED: usize = 1_000_000;
/// Folders count, and a long path counts once for each 256 bytes.
const MOST_CHANGED: usize = 10 * limits::TREE_FILES;

/// What a tree holds at a path that is not a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    id: ObjectId,
    mode: EntryKind,
}

impl Blob {
    /// How git would store a file of the work tree that stands in place of `before`. One that was not read has no id.
    pub fn of(file: &File, before: Option<Self>) -> Self {
        let id = file.bytes().and_then(|bytes| gix::objs::compute_hash(HASH, gix::objs::Kind::Blob, bytes).ok());
        let mode = before.map(|before| before.mode).filter(|mode| *mode == EntryKind::BlobExecutable);
        Self { id: id.unwrap_or(HASH.null()), mode: mode.unwrap_or(EntryKind::Blob) }
    }

    /// From git's listings, in which an absent file has the mode 000000.
    pub(super) fn listed_as(mode: &str, id: &str) -> Option<Self> {
        let mode = match mode {
            "000000" => return None,
            "100755" => EntryKind::BlobExecutable,
            "120000" => EntryKind::Link,
            "160000" => EntryKind::Commit,
            _ => EntryKind::Blob,
        };
        Some(Self { id: id.parse().ok()?, mode })
    }

    pub fn kind(&self) -> Kind {
        match self.mode {
            EntryKind::Tree => Kind::Folder,
            EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
            EntryKind::Link => Kind::Symlink,
            EntryKind::Commit => Kind::Submodule,
        }
    }

    /// Whether this is the stored form of `file`.
    pub fn holds(&self, file: &File) -> bool {
        self.kind() == Kind::File && file.bytes().is_some_and(|bytes| is_blob(bytes, self.id))
    }
}

/// Its kind and id, which tell it from any other without reading it.
impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, stored as {}", self.kind(), self.id)
    }
}

/// A path that two commits hold differently. A side that lacks it is `None`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub path: String,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

impl Difference {
    /// Whether it concerns none of the catalogue's files.
    pub fn is_outside(&self) -> bool {
        Part::of(&self.path) == Part::Outside
    }
}

impl Objects {
    /// In a partial clone, fetches both sides of these files in one request, where reading them would make one each.
    pub fn prefetch<'a>(&self, changes: impl IntoIterator<Item = &'a Difference>) -> Result<()> {
        let blobs = changes.into_iter().flat_map(|change| [change.old, change.new]).flatten();
        self.require(blobs.filter(|blob| blob.kind() != Kind::Submodule).map(|blob| blob.id))
    }

    pub fn tree(&self, commit: Commit) -> Result<Tree<'_>> {
        let mut buffer = Vec::new();
        let root = self.store.find_commit_iter(&object_id(commit), &mut buffer).and_then(|mut commit| commit.tree_id());
        Ok(Tree { objects: self, root: root.could_not(format_args!("read commit {}", commit.short()))? })
    }

    pub fn file(&self, blob: Blob, limit: u64) -> Result<File> {
        Ok(match blob.kind() {
            Kind::File => self.blob(blob.id, limit)?.map_or(File::TooLarge, File::Regular),
            kind => File::Irregular(kind),
        })
    }

    /// Every path at which two commits differ, in content or mode. `None` stands for an empty commit.
    pub fn differences(&self, old: Option<Commit>, new: Commit) -> Result<Vec<Difference>> {
        let old = old.map(|old| self.tree(old)).transpose()?.map(|tree| tree.root);
        self.compare(old, self.tree(new)?.root, |_| true)
    }

    /// A commit's files as additions, going only where `wanted` accepts the path.
    pub fn listing(&self, commit: Commit, wanted: impl Fn(&str) -> bool) -> Result<Vec<Difference>> {
        self.compare(None, self.tree(commit)?.root, wanted)
    }

    fn compare(&self, old: Option<ObjectId>, new: ObjectId, wanted: impl Fn(&str) -> bool) -> Result<Vec<Difference>> {
        let mut pending = vec![(String::new(), old, Some(new))];
        let mut differences = Vec::new();
        let (mut visited, mut compared) = (0, 0);
        while let Some((prefix, old, new)) = pending.pop().filter(|(_, old, new)| old != new) {
            let mut sides: BTreeMap<(Vec<u8>, bool), [Option<Blob>; 2]> = BTreeMap::new();
            for (side, tree) in [old, new].into_iter().enumerate() {
                for (name, blob) in tree.map(|tree| self.entries(tree)).transpose()?.unwrap_or_default() {
                    if sides.entry((name, blob.mode == EntryKind::Tree)).or_default()[side].replace(blob).is_some() {
                        return Err(malformed(format!("the folder `{prefix}` lists one name twice")));
                    }
                }
            }
            compared += sides.len();
            for ((name, is_folder), [old, new]) in sides.into_iter().filter(|(_, [old, new])| old != new) {
                let path = format!("{prefix}{}", spelled(&name));
                visited += 1 + path.len() / 256;
                if name.contains(&b'/') {
                    return Err(malformed(format!("a name in the folder `{prefix}` is malformed: it holds a `/`")));
                }
                require_at_most(MOST_CHANGED, "changed paths", visited, &prefix)?;
                require_at_most(MOST_COMPARED, "names compared", compared, &prefix)?;
                if !wanted(&path) {
                    continue;
                }
                if is_folder {
                    pending.push((path + "/", old.map(|tree| tree.id), new.map(|tree| tree.id)));
                } else {
                    differences.push(Difference { path, old, new });
                }
            }
        }
        differences.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(differences)
    }

    fn entries(&self, tree: ObjectId) -> Result<Vec<(Vec<u8>, Blob)>> {
        if self.is_over(tree, limits::GIT_FOLDER)? {
            let most = limits::GIT_FOLDER / limits::MIB;
            return Err(Error::refused(format!("the list of one folder's names is over the limit of {most} MiB"))
                .hint("Keep fewer files in one folder."));
        }
        let mut buffer = Vec::new();
        let own =
            |entry: EntryRef<'_>| (entry.filename.to_vec(), Blob { id: entry.oid.into(), mode: entry.mode.kind() });
        let entries = self.store.find_tree_iter(&tree, &mut buffer);
        let entries = entries.and_then(|entries| entries.map(|entry| entry.map(own)).collect());
        entries.could_not(format_args!("read tree {tree}"))
    }
}

fn malformed(message: String) -> Error {
    Error::refused(message).hint("Make the commit again with git itself.")
}

fn require_at_most(most: usize, what: &str, count: usize, folder: &str) -> Result<()> {
    if count > most {
        let message = format!("the change is too large: at `{folder}` it is over the limit of {most} {what}");
        return Err(Error::refused(message).hint("Split it into smaller changes."));
    }
    Ok(())
}

/// The files of one commit.
pub struct Tree<'a> {
    objects: &'a Objects,
    pub(super) root: ObjectId,
}

impl Source for Tree<'_> {
    type Handle = ObjectId;

    fn root(&self) -> ObjectId {
        self.root
    }

    fn children(&self, folder: &ObjectId) -> Result<Vec<Child<ObjectId>>> {
        let entries = self.objects.entries(*folder)?.into_iter();
        Ok(entries.map(|(name, blob)| Child { name, kind: blob.kind(), handle: blob.id }).collect())
    }

    fn read(&self, file: &ObjectId, limit: u64) -> Result<Option<Bytes>> {
        let objects = self.objects;
        if objects.promisor.is_some() && !objects.store.exists(file) {
            // The catalogue's other files are about to be read too.
            objects.prefetch(&objects.compare(None, self.root, |path| Part::of(path) != Part::Outside)?)?;
        }
        objects.blob(*file, limit)
    }
}
