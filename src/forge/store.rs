//! What the client remembers between runs. Any of it may be deleted or damaged at any time.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

/// A folder of small files. Each is a checksum, a line break and JSON.
#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn within(cache_dir: &Path) -> Self {
        Self { folder: cache_dir.join("forge") }
    }

    /// Damage that leaves valid JSON would otherwise be confirmed by every 304, hence the checksum.
    pub fn load<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let text = fs::read_to_string(self.folder.join(checksum(key))).ok()?;
        let (_, json) = text.split_once('\n').filter(|(sum, json)| *sum == checksum(json))?;
        serde_json::from_str(json).ok()
    }

    /// A cache that cannot be written only costs requests, so a failure is not reported.
    pub fn save(&self, key: &str, value: &impl Serialize) {
        let _ = self.write(key, value);
    }

    fn write(&self, key: &str, value: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_string(value)?;
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        write!(file, "{}\n{json}", checksum(&json))?;
        file.persist(self.folder.join(checksum(key)))?;
        Ok(())
    }
}

pub fn checksum(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
