//! Reads single objects from a repository's database.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use gix::ObjectId;
use gix::objs::{FindExt, FindHeader};

use super::partial::Promisor;
use crate::catalogue::Commit;
use crate::error::{Context, Result};

pub(super) const HASH: gix::hash::Kind = gix::hash::Kind::Sha1;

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
    pub(super) store: gix::odb::Handle,
    /// Of the commits walked so far. One review walks a history several times.
    pub(super) parents: RefCell<HashMap<Commit, Vec<Commit>>>,
    pub(super) promisor: Option<Arc<Promisor>>,
}

/// What a commit says of itself.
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

impl Objects {
    pub(super) fn new(handle: gix::odb::Handle) -> Self {
        Self { store: handle, parents: RefCell::default(), promisor: None }
    }

    pub(super) fn completed_by(self, promisor: Option<Arc<Promisor>>) -> Self {
        Self { promisor, ..self }
    }

    pub(super) fn require(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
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
        let commit = self.store.find_commit(&object_id(id), &mut buffer);
        let commit = commit.could_not(format_args!("read commit {}", id.short()))?;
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

    /// Answered without inflating the object.
    pub(super) fn is_over(&self, id: ObjectId, limit: u64) -> Result<bool> {
        self.require([id])?;
        let header = self.store.try_header(&id).could_not(format_args!("read object {id}"))?;
        Ok(header.is_some_and(|header| header.size > limit))
    }

    pub(super) fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Bytes>> {
        if self.is_over(id, limit)? {
            return Ok(None);
        }
        let mut buffer = Vec::new();
        let size = self.store.find_blob(&id, &mut buffer).could_not(format_args!("read blob {id}"))?.data.len();
        buffer.truncate(size);
        Ok(Some(buffer.into()))
    }
}
