//! Reads commits, trees and blobs from an object database.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use gix::ObjectId;
use gix::objs::tree::EntryKind;
use gix::objs::{CommitRef, Exists, FindExt, FindHeader, TreeRefIter};

use super::partial::Promisor;
use crate::catalogue::Commit;
use crate::catalogue::layout::Part;
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::plugin::source::{Child, File, Kind, Source, spelled};

pub(super) const HASH: gix::hash::Kind = gix::hash::Kind::Sha1;

/// Names read in one comparison, changed or not. A few objects can spell out billions.
const MOST_COMPARED: usize = 1_000_000;
/// Folders count, and a long path counts once for each 256 bytes.
const MOST_CHANGED: usize = 10 * limits::TREE_FILES;

pub(super) fn object_id(commit: Commit) -> ObjectId {
    ObjectId::from_bytes_or_panic(&commit.0)
}

/// Only SHA-1 is compiled in, so every id has twenty bytes.
pub(super) fn commit_id(id: &gix::oid) -> Commit {
    let mut bytes = [0; 20];
    bytes.copy_from_slice(id.as_bytes());
    Commit(bytes)
}

/// Whether this content is what git stores under `id`.
pub(super) fn is_blob(content: &[u8], id: ObjectId) -> bool {
    gix::objs::compute_hash(HASH, gix::objs::Kind::Blob, content).is_ok_and(|computed| computed == id)
}

/// One thread's view of a repository's objects.
pub struct Objects {
    store: gix::odb::Handle,
    parents: RefCell<Parents>,
    promisor: Option<Arc<Promisor>>,
}

/// Of the commits walked so far. One review walks a history several times.
type Parents = HashMap<Commit, Vec<Commit>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitInfo {
    pub id: Commit,
    pub author: String,
    /// As the committer claims it, so it proves nothing about order.
    pub time: jiff::Timestamp,
    pub message: String,
    /// Whether it carries a signature, which is not verified here.
    pub signed: bool,
    pub parents: Vec<Commit>,
}

impl CommitInfo {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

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
        kind_of(self.mode)
    }

    /// Whether this is the stored form of `file`.
    pub fn holds(&self, file: &File) -> bool {
        match file {
            File::Regular(bytes) => kind_of(self.mode) == Kind::File && is_blob(bytes, self.id),
            File::Irregular(_) | File::TooLarge => false,
        }
    }
}

/// Its kind and id, which tell it from any other without reading it.
impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, stored as {}", kind_of(self.mode), self.id)
    }
}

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
    pub(super) fn new(handle: gix::odb::Handle) -> Self {
        Self { store: handle, parents: RefCell::default(), promisor: None }
    }

    pub(super) fn completed_by(self, promisor: Option<Arc<Promisor>>) -> Self {
        Self { promisor, ..self }
    }

    /// In a partial clone, fetches both sides of these files in one request, where reading them would make one each.
    pub fn prefetch<'a>(&self, changes: impl IntoIterator<Item = &'a Difference>) -> Result<()> {
        let blobs = changes.into_iter().flat_map(|change| [change.old, change.new]).flatten();
        self.require(blobs.filter(|blob| blob.kind() != Kind::Submodule).map(|blob| blob.id))
    }

    fn require(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        match &self.promisor {
            Some(promisor) => promisor.supply(&self.store, ids.into_iter().collect()),
            None => Ok(()),
        }
    }

    pub fn is_commit(&self, commit: Commit) -> bool {
        matches!(self.store.try_header(&object_id(commit)), Ok(Some(header)) if header.kind == gix::objs::Kind::Commit)
    }

    pub fn commit(&self, id: Commit) -> Result<CommitInfo> {
        let mut buffer = Vec::new();
        let commit: CommitRef<'_> = self
            .store
            .find_commit(&object_id(id), &mut buffer)
            .could_not(format_args!("read commit {}", id.short()))?;
        let seconds = commit.committer().map_or(0, |committer| committer.seconds());
        let message = &commit.message[..commit.message.len().min(64 << 10)];
        Ok(CommitInfo {
            id,
            author: commit.author().map(|author| author.name.to_string()).unwrap_or_default(),
            time: jiff::Timestamp::from_second(seconds).unwrap_or_default(),
            message: String::from_utf8_lossy(message).into_owned(),
            signed: commit.extra_headers().pgp_signature().is_some(),
            parents: commit.parents().map(|parent| commit_id(&parent)).collect(),
        })
    }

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

    pub fn tree(&self, commit: Commit) -> Result<Tree<'_>> {
        let mut buffer = Vec::new();
        let root = self.store.find_commit_iter(&object_id(commit), &mut buffer).and_then(|mut commit| commit.tree_id());
        Ok(Tree { objects: self, root: root.could_not(format_args!("read commit {}", commit.short()))? })
    }

    pub fn file(&self, blob: Blob, limit: u64) -> Result<File> {
        Ok(match kind_of(blob.mode) {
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
                        return Err(Error::refused(format!("the folder `{prefix}` lists one name twice"))
                            .hint("Make the commit again with git itself."));
                    }
                }
            }
            compared += sides.len();
            for ((name, is_folder), [old, new]) in sides.into_iter().filter(|(_, [old, new])| old != new) {
                let path = format!("{prefix}{}", spelled(&name));
                visited += 1 + path.len() / 256;
                if name.contains(&b'/') {
                    return Err(Error::refused(format!(
                        "a name in the folder `{prefix}` is malformed: it holds a `/`"
                    ))
                    .hint("Make the commit again with git itself."));
                }
                for (count, most, what) in
                    [(visited, MOST_CHANGED, "changed paths"), (compared, MOST_COMPARED, "names compared")]
                {
                    if count > most {
                        let message =
                            format!("the change is too large: at `{prefix}` it is over the limit of {most} {what}");
                        return Err(Error::refused(message).hint("Split it into smaller changes."));
                    }
                }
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
        let entries = self.store.find_tree_iter(&tree, &mut buffer).and_then(|entries: TreeRefIter<'_>| {
            let own = |entry: gix::objs::tree::EntryRef<'_>| {
                (entry.filename.to_vec(), Blob { id: entry.oid.into(), mode: entry.mode.kind() })
            };
            entries.map(|entry| entry.map(own)).collect()
        });
        entries.could_not(format_args!("read tree {tree}"))
    }

    /// Answered without inflating the object.
    fn is_over(&self, id: ObjectId, limit: u64) -> Result<bool> {
        self.require([id])?;
        let header = self.store.try_header(&id).could_not(format_args!("read object {id}"))?;
        Ok(header.is_some_and(|header| header.size > limit))
    }

    fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Bytes>> {
        if self.is_over(id, limit)? {
            return Ok(None);
        }
        let mut buffer = Vec::new();
        let size = self.store.find_blob(&id, &mut buffer).could_not(format_args!("read blob {id}"))?.data.len();
        buffer.truncate(size);
        Ok(Some(buffer.into()))
    }
}

fn kind_of(mode: EntryKind) -> Kind {
    match mode {
        EntryKind::Tree => Kind::Folder,
        EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
        EntryKind::Link => Kind::Symlink,
        EntryKind::Commit => Kind::Submodule,
    }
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
        Ok(entries.map(|(name, blob)| Child { name, kind: kind_of(blob.mode), handle: blob.id }).collect())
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
