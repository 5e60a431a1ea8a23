//! Text that the reviewer has written and not sent. Each draft is a Markdown file, so that it outlives a crash.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use super::{Dirs, file, programs};
use crate::error::{Context, Result};
use crate::limits::MIB;
use crate::plugin::Digest;

/// Far more than a forge takes.
const MOST_BYTES: u64 = 4 * MIB;

/// A contribution has at most one draft of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum DraftKind {
    Reply,
    /// The note that is being typed.
    Note,
    /// The finished notes that are not yet part of `Review`.
    Notes,
    /// A review, once it has been edited.
    Review,
    Approval,
    Closing,
    Dismissal,
}

/// Names one draft, and its file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DraftKey(String);

impl DraftKey {
    /// `about` tells one contribution from every other, in any catalogue.
    pub fn new(about: &str, kind: DraftKind) -> Self {
        Self(format!("{}-{kind}.md", &Digest::of(about.as_bytes()).hex()[..16]))
    }

    fn path(&self, dirs: &Dirs) -> PathBuf {
        folder(dirs).join(&self.0)
    }

    /// An empty text deletes the file.
    pub fn save(&self, dirs: &Dirs, text: &str) -> Result<()> {
        let path = self.path(dirs);
        if !text.trim().is_empty() {
            return file::rewrite(&path, MOST_BYTES, |_| Ok(text.into()));
        }
        if path.exists() { fs::remove_file(&path).could_not(format_args!("delete {}", path.display())) } else { Ok(()) }
    }

    /// The editor works on the draft's own file, so what it saves is kept even if lfreview is killed meanwhile.
    ///
    /// `text` includes the draft that it `absorbs`. If the editor fails, both are left as they were.
    pub fn edit(&self, dirs: &Dirs, text: &str, absorbs: Option<&Self>) -> Result<String> {
        let mut before = Vec::new();
        for key in [self].into_iter().chain(absorbs) {
            before.push((key, file::read(&key.path(dirs), MOST_BYTES)?));
        }
        let path = self.path(dirs);
        file::rewrite(&path, MOST_BYTES, |_| Ok(text.into()))?;
        if let Some(absorbed) = absorbs {
            absorbed.save(dirs, "")?;
        }
        if let Err(error) = programs::edit(&path) {
            for (key, bytes) in before.into_iter().rev() {
                key.save(dirs, &String::from_utf8_lossy(&bytes))?;
            }
            return Err(error);
        }
        Ok(String::from_utf8_lossy(&file::read(&path, MOST_BYTES)?).into_owned())
    }
}

/// Every draft, as this run knows them.
#[derive(Debug, Default)]
pub struct Drafts(HashMap<DraftKey, String>);

impl Drafts {
    pub fn load(dirs: &Dirs) -> Self {
        let mut drafts = Self::default();
        for entry in fs::read_dir(folder(dirs)).into_iter().flatten().flatten() {
            if let (Ok(name), Ok(bytes)) = (entry.file_name().into_string(), file::read(&entry.path(), MOST_BYTES)) {
                drafts.set(DraftKey(name), String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        drafts
    }

    /// Never blank.
    pub fn get(&self, key: &DraftKey) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Changes this run's copy only.
    pub fn set(&mut self, key: DraftKey, text: String) {
        if text.trim().is_empty() {
            self.0.remove(&key);
        } else {
            self.0.insert(key, text);
        }
    }
}

fn folder(dirs: &Dirs) -> PathBuf {
    dirs.state.join("drafts")
}
