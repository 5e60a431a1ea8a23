//! Measures and clears out lfreview's own folders.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

// The folders of the cache.
pub const ORIGINS_FOLDER: &str = "origins";
pub const REGISTRIES_FOLDER: &str = "registries";
pub const FORGE_FOLDER: &str = "forge";
pub const CONTRACT_FOLDER: &str = "contract";
pub const CACHE_FOLDERS: [&str; 4] = [ORIGINS_FOLDER, REGISTRIES_FOLDER, FORGE_FOLDER, CONTRACT_FOLDER];

/// A file, or a folder that is kept or removed as a whole.
pub struct Kept {
    pub path: PathBuf,
    pub bytes: u64,
    pub written: Option<SystemTime>,
}

/// A folder's children; none where it cannot be listed.
pub fn files_in(folder: &Path) -> Vec<Kept> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Ok(found) = entry.metadata() {
            files.push(Kept { path: entry.path(), bytes: found.len(), written: found.modified().ok() });
        }
    }
    files
}

pub fn bytes_in(folder: &Path) -> u64 {
    files_in(folder).iter().map(|file| file.bytes).sum()
}

/// The oldest, which must go for the rest to fit.
pub fn overflow(mut all: Vec<Kept>, most_bytes: u64) -> Vec<Kept> {
    all.sort_by_key(|kept| Reverse(kept.written));
    let mut total = 0;
    all.retain(|kept| {
        total += kept.bytes;
        total > most_bytes
    });
    all
}

/// Removes whatever stands at a path, and nothing behind a link.
pub fn remove(path: &Path) -> io::Result<()> {
    let is_folder = fs::symlink_metadata(path).is_ok_and(|found| found.is_dir());
    unless_missing(if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) })
}

pub fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
