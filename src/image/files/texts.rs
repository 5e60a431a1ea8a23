//! The text files that are kept in memory while layers stream past.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use bytes::Bytes;

use super::file::File;
use super::paths::Interest;
use crate::parallel::lock;
use crate::plugin::Digest;

/// What keeping a text costs beyond its bytes.
const OVERHEAD: u64 = 128;

/// One side of a file that is known to have changed.
pub(super) struct WantedText {
    pub digest: Digest,
    pub size: u64,
    /// Its layer is read again if it was not kept.
    pub worth_a_download: bool,
}

/// Texts by their digest, so that a file that both images have is kept once.
pub(super) struct Texts {
    budget: u64,
    held: Mutex<Held>,
}

/// What ranking needs and what is kept on a guess each have the budget, so that neither crowds out the other.
#[derive(Default)]
struct Held {
    texts: HashMap<Digest, Bytes>,
    needed_bytes: u64,
    guessed_bytes: u64,
}

impl Texts {
    pub fn new(budget: u64) -> Self {
        Self { budget, held: Mutex::default() }
    }

    /// Keeps a text if there is room for one of such interest.
    pub fn offer(&self, digest: Digest, text: &[u8], interest: Interest) {
        let held = &mut *lock(&self.held);
        let (spent, budget) = match interest {
            Interest::Needed => (&mut held.needed_bytes, self.budget),
            Interest::Likely => (&mut held.guessed_bytes, self.budget),
            Interest::Unlikely => (&mut held.guessed_bytes, self.budget / 4),
        };
        let cost = text.len() as u64 + OVERHEAD;
        if *spent + cost <= budget && !held.texts.contains_key(&digest) {
            *spent += cost;
            held.texts.insert(digest, Bytes::copy_from_slice(text));
        }
    }

    /// For a text that [`Self::keep_only`] has made room for.
    pub fn keep(&self, digest: Digest, text: &[u8]) {
        lock(&self.held).texts.entry(digest).or_insert_with(|| Bytes::copy_from_slice(text));
    }

    /// Keeps as many of `wanted` as the budget allows, from the first on. Gives those that are still to be read.
    pub fn keep_only(&self, wanted: impl Iterator<Item = WantedText>) -> HashSet<Digest> {
        let (mut chosen, mut spent, texts) = (HashSet::new(), 0, &mut lock(&self.held).texts);
        for WantedText { digest, size, worth_a_download } in wanted {
            let can_be_had = worth_a_download || texts.contains_key(&digest);
            if can_be_had && spent + size + OVERHEAD <= self.budget && chosen.insert(digest) {
                spent += size + OVERHEAD;
            }
        }
        texts.retain(|digest, _| chosen.remove(digest));
        chosen
    }

    pub fn of(&self, file: &File) -> Option<Bytes> {
        lock(&self.held).texts.get(&file.digest()?).cloned()
    }
}
