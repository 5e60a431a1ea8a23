//! What each pull request changes, kept so that the first frame of a long queue compares no trees.
//!
//! Whatever asks the forge compares them afresh, and so does accepting, so no decision rests on this.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalogue::{Commit, FileChanges};
use crate::forge::Store;
use crate::plugin::source::File;
use crate::review::proposal::Changeset;
use crate::review::{Proposal, Workspace};

/// An entry is far smaller. A pull request with more is compared each time.
const MOST_BYTES: usize = 8 << 10;

/// The new text of each changed file, or `None` for one that is removed.
type Texts = BTreeMap<String, Option<String>>;

/// By the head of each pull request that merges cleanly into one base, and changes only a little of the catalogue.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Remembered {
    base: Commit,
    changes: BTreeMap<Commit, Texts>,
}

impl Remembered {
    pub fn new(base: Commit) -> Self {
        Self { base, changes: BTreeMap::new() }
    }

    pub fn load(workspace: &Workspace, base: Commit) -> Self {
        let (store, key) = place(workspace);
        store.load::<Self>(&key).filter(|stored| stored.base == base).unwrap_or(Self::new(base))
    }

    pub fn save(&self, workspace: &Workspace) {
        let (store, key) = place(workspace);
        store.save(&key, self);
    }

    pub fn changeset(&self, head: Commit) -> Option<Changeset> {
        let texts = self.changes.get(&head)?.clone();
        let files = texts.into_iter().map(|(path, text)| (path, text.map(|text| File::Regular(text.into()))));
        Some(Changeset::from(files.collect::<FileChanges>()))
    }

    pub fn add(&mut self, head: Commit, proposal: &Proposal) {
        if proposal.outside.is_empty()
            && proposal.conflicts.is_empty()
            && let Some(texts) = texts_of(proposal)
        {
            self.changes.insert(head, texts);
        }
    }
}

fn texts_of(proposal: &Proposal) -> Option<Texts> {
    let (mut texts, mut room) = (Texts::new(), MOST_BYTES);
    for (path, file) in &proposal.files {
        let text = match file {
            Some(file) => Some(str::from_utf8(file.bytes()?).ok()?),
            None => None,
        };
        room = room.checked_sub(path.len() + text.map_or(0, str::len))?;
        texts.insert(path.clone(), text.map(str::to_owned));
    }
    Some(texts)
}

fn place(workspace: &Workspace) -> (Store, String) {
    (Store::within(&workspace.dirs.cache), format!("changes {}", workspace.checkout.root.display()))
}
