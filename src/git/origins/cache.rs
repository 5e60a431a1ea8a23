//! Keeps the cache of origins within its bound.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::store::Store;
use crate::error::{Context, Result};
use crate::limits::MIB;
use crate::user::folder::{CACHE_FOLDERS, Kept, ORIGINS_FOLDER, files_in, overflow, remove};

pub(super) const MOST_BYTES: u64 = 2048 * MIB;

/// Measuring takes a walk over every origin, so it waits until this much more was downloaded.
const MEASURE_EVERY: u64 = 64 * MIB;

/// Begins the name of what is about to be removed.
const DISCARDED: &str = ".lfreview-discarded-";

/// How much the cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct CacheUse {
    pub origins: usize,
    pub bytes: u64,
    pub most_bytes: u64,
}

/// Each origin's folder, with the size of its packs and when it was last fetched.
fn origins_in(cache: &Path) -> Vec<Kept> {
    let folders = files_in(&cache.join(ORIGINS_FOLDER)).into_iter().filter(|child| child.path.is_dir());
    let stores = folders.map(|child| Store::at(child.path));
    stores.map(|store| Kept { bytes: store.size(), written: store.last_fetched(), path: store.folder }).collect()
}

pub fn measure_cache(cache: &Path) -> CacheUse {
    let origins = origins_in(cache);
    CacheUse { origins: origins.len(), bytes: origins.iter().map(|origin| origin.bytes).sum(), most_bytes: MOST_BYTES }
}

/// Safe beside a run, which sees each part of the cache whole or not at all.
pub fn clear_cache(cache: &Path) -> Result<()> {
    let parts = match fs::read_dir(cache) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        parts => parts.could_not(format_args!("read {}", cache.display()))?,
    };
    for path in parts.flatten().map(|part| part.path()).collect::<Vec<_>>() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A link may lead to a folder that holds other things too.
        if !cache.is_symlink() || CACHE_FOLDERS.contains(&&*name) || name.starts_with(DISCARDED) {
            discard(&path, cache).could_not(format_args!("remove {}", path.display()))?;
        }
    }
    // It stays if a run has begun to fill it again.
    let _ = fs::remove_dir(cache);
    Ok(())
}

/// Renames it out of any writer's way, and then removes it.
fn discard(path: &Path, cache: &Path) -> io::Result<()> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let aside = cache.join(format!("{DISCARDED}{}-{}", std::process::id(), now.as_nanos()));
    // A full disk may have no room even for a new name.
    let path = if fs::rename(path, &aside).is_ok() { &aside } else { path };
    // A write that began before the rename can still land inside.
    remove(path).or_else(|_| remove(path))
}

/// Removes the origins that were fetched longest ago, until the rest fit. A failure only leaves more.
pub(super) fn trim(cache: &Path, downloaded: u64, most_bytes: u64) {
    if downloaded == 0 {
        return;
    }
    let tally = cache.join(ORIGINS_FOLDER).join("unmeasured-bytes");
    let unmeasured =
        fs::read_to_string(&tally).ok().and_then(|text| text.parse().ok()).unwrap_or(0u64).saturating_add(downloaded);
    let due = unmeasured >= MEASURE_EVERY;
    let _ = fs::write(&tally, if due { 0 } else { unmeasured }.to_string());
    if !due {
        return;
    }
    for oldest in overflow(origins_in(cache), most_bytes) {
        if let Ok(_lock) = Store::at(oldest.path.clone()).lock(Duration::ZERO) {
            let _ = discard(&oldest.path, cache);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::store::REFS_FILE;
    use super::*;

    #[test]
    fn behind_a_link_all_of_the_cache_is_cleared_and_nothing_else() {
        let (home, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let cache = home.path().join("lfreview");
        std::os::unix::fs::symlink(elsewhere.path(), &cache).unwrap();
        for name in ["origins", "registries", "forge", "contract", "photos"] {
            fs::create_dir(cache.join(name)).unwrap();
        }
        clear_cache(&cache).unwrap();
        let left: Vec<_> = files_in(&cache).into_iter().map(|kept| kept.path).collect();
        assert_eq!(left, [cache.join("photos")]);
    }

    #[test]
    fn the_origins_fetched_longest_ago_go_first() {
        let cache = tempfile::tempdir().unwrap();
        let stores = [1, 3, 2].map(|age| {
            let store = Store::at(cache.path().join(ORIGINS_FOLDER).join(format!("{age}.git")));
            fs::create_dir_all(store.packs()).unwrap();
            fs::write(store.packs().join("a.pack"), [0; 100]).unwrap();
            let refs = fs::File::create(store.folder.join(REFS_FILE)).unwrap();
            refs.set_modified(SystemTime::now() - Duration::from_hours(age)).unwrap();
            store
        });
        trim(cache.path(), MEASURE_EVERY - 1, 250);
        assert_eq!(measure_cache(cache.path()).bytes, 300);
        trim(cache.path(), 1, 250);
        assert_eq!(stores.map(|store| store.folder.exists()), [true, false, true]);
    }
}
