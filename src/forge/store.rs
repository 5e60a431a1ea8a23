//! What the client remembers between runs. Any of it may be deleted or damaged at any time.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::plugin::Digest;
use crate::user::file;
use crate::user::folder::FORGE_FOLDER;

/// A folder of small files. Each is a checksum, a line break and JSON.
#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn within(cache_dir: &Path) -> Self {
        Self { folder: cache_dir.join(FORGE_FOLDER) }
    }

    /// Damage that leaves valid JSON would otherwise be confirmed by every 304, hence the checksum.
    pub fn load<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let text = fs::read_to_string(self.folder.join(checksum(key))).ok()?;
        let (_, json) = text.split_once('\n').filter(|(sum, json)| *sum == checksum(json))?;
        serde_json::from_str(json).ok()
    }

    pub fn save(&self, key: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            file::keep_in_cache(&self.folder, &checksum(key), format!("{}\n{json}", checksum(&json)).as_bytes());
        }
    }
}

pub fn checksum(text: &str) -> String {
    Digest::of(text.as_bytes()).hex()
}
