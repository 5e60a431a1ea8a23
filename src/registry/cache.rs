//! Keeps what registries sent. A file that cannot be read or written is only asked for again.

use std::fs;
use std::path::{Path, PathBuf};

use crate::image::Repository;
use crate::limits::{self, MIB};
use crate::plugin::Digest;
use crate::user::file;
use crate::user::folder::{REGISTRIES_FOLDER, bytes_in, files_in, overflow};

pub const MOST_CACHED_BYTES: u64 = 512 * MIB;

/// Files are named by repository as well as digest, so that one repository never answers for another.
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn new(cache_folder: &Path) -> Self {
        Self { folder: cache_folder.join(REGISTRIES_FOLDER) }
    }

    /// Only if it still has its digest.
    pub(super) fn content(&self, repository: &Repository, digest: Digest) -> Option<Vec<u8>> {
        let bytes = file::read(&self.path(repository, &digest.hex()), limits::IMAGE_STATEMENT).ok()?;
        (Digest::of(&bytes) == digest).then_some(bytes)
    }

    pub(super) fn keep_content(&self, repository: &Repository, digest: Digest, bytes: &[u8]) {
        file::keep_in_cache(&self.folder, &file_name(repository, &digest.hex()), bytes);
        // Measuring takes a walk over every file, so it is done after a large one, and one small one in 256.
        if bytes.len() as u64 > MIB || digest.hex().starts_with("00") {
            self.trim(MOST_CACHED_BYTES);
        }
    }

    pub(super) fn forget_content(&self, repository: &Repository, digest: Digest) {
        let _ = fs::remove_file(self.path(repository, &digest.hex()));
    }

    /// The digests that the registry last gave for a tag, or as referrers.
    pub(super) fn answer(&self, repository: &Repository, question: &str) -> Option<Vec<Digest>> {
        serde_json::from_slice(&file::read(&self.path(repository, question), limits::IMAGE_DOCUMENT).ok()?).ok()
    }

    pub(super) fn keep_answer(&self, repository: &Repository, question: &str, answer: &[Digest]) {
        let json = serde_json::json!(answer).to_string();
        file::keep_in_cache(&self.folder, &file_name(repository, question), json.as_bytes());
    }

    fn path(&self, repository: &Repository, name: &str) -> PathBuf {
        self.folder.join(file_name(repository, name))
    }

    fn trim(&self, most_bytes: u64) {
        for oldest in overflow(files_in(&self.folder), most_bytes) {
            let _ = fs::remove_file(oldest.path);
        }
    }
}

fn file_name(repository: &Repository, name: &str) -> String {
    Digest::of(format!("{repository} {name}").as_bytes()).hex()
}

/// How much of the cache is what registries sent.
pub fn cached_bytes(cache_folder: &Path) -> u64 {
    bytes_in(&Cache::new(cache_folder).folder)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_oldest_files_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, repository) = (Cache::new(folder.path()), "pear".parse().unwrap());
        let digests = [1, 3, 2].map(|age| {
            let digest = Digest::of(&[age; 100]);
            cache.keep_content(&repository, digest, &[age; 100]);
            let file = fs::File::open(cache.path(&repository, &digest.hex())).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(age.into())).unwrap();
            digest
        });
        cache.trim(250);
        assert_eq!(digests.map(|digest| cache.content(&repository, digest).is_some()), [true, false, true]);
    }
}
