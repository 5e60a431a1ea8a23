//! Keeps the cache of origins within its bound.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::mirror::{REFS_FILE, Store};
use crate::error::{Context, Result};
use crate::limits::MIB;

pub(super) const MOST_BYTES: u64 = 2048 * MIB;

/// Measuring takes a walk over every origin, so it waits until this much more was downloaded.
const MEASURE_EVERY: u64 = 64 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct CacheUse {
    pub origins: usize,
    pub bytes: u64,
    pub most_bytes: u64,
}

pub(super) fn folder(cache: &Path) -> PathBuf {
    cache.join("origins")
}

/// A folder's children with their sizes; none where it cannot be listed.
pub(super) fn files_in(folder: &Path) -> Vec<(PathBuf, u64)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.metadata().map_or(0, |metadata| metadata.len()))).collect()
}

/// Each origin's folder, with when it was last fetched and its size.
fn stores(cache: &Path) -> Vec<(SystemTime, u64, Store)> {
    let folders = files_in(&folder(cache)).into_iter().filter(|(path, _)| path.is_dir());
    let describe = |store: Store| {
        let fetched =
            fs::metadata(store.0.join(REFS_FILE)).and_then(|refs| refs.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
        (fetched, store.size(), store)
    };
    folders.map(|(path, _)| describe(Store(path))).collect()
}

pub fn measure_cache(cache: &Path) -> CacheUse {
    let stores = stores(cache);
    CacheUse { origins: stores.len(), bytes: stores.iter().map(|(_, size, _)| size).sum(), most_bytes: MOST_BYTES }
}

pub fn clear_cache(cache: &Path) -> Result<()> {
    // A link may lead to a folder that holds other things too.
    let ours = if cache.is_symlink() { &folder(cache) } else { cache };
    match fs::remove_dir_all(ours) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.could_not(format_args!("remove {}", ours.display())),
    }
}

/// Removes the origins that were fetched longest ago, until the rest fit. A failure only leaves more.
pub(super) fn trim(cache: &Path, downloaded: u64, most_bytes: u64) {
    if downloaded == 0 {
        return;
    }
    let tally = folder(cache).join("unmeasured-bytes");
    let unmeasured =
        fs::read_to_string(&tally).ok().and_then(|text| text.parse().ok()).unwrap_or(0u64).saturating_add(downloaded);
    let due = unmeasured >= MEASURE_EVERY;
    let _ = fs::write(&tally, if due { 0 } else { unmeasured }.to_string());
    if !due {
        return;
    }
    let mut stores = stores(cache);
    stores.sort_by_key(|(fetched, ..)| std::cmp::Reverse(*fetched));
    let mut kept = 0;
    for (_, size, store) in stores {
        kept += size;
        if kept > most_bytes
            && let Ok(_lock) = store.lock()
        {
            let _ = fs::remove_file(store.0.join(REFS_FILE));
            let _ = fs::remove_dir_all(&store.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_origins_fetched_longest_ago_go_first() {
        let cache = tempfile::tempdir().unwrap();
        let stores = [1, 3, 2].map(|age| {
            let store = Store(folder(cache.path()).join(format!("{age}.git")));
            fs::create_dir_all(store.packs()).unwrap();
            fs::write(store.packs().join("a.pack"), [0; 100]).unwrap();
            let refs = fs::File::create(store.0.join(REFS_FILE)).unwrap();
            refs.set_modified(SystemTime::now() - Duration::from_hours(age)).unwrap();
            store
        });
        trim(cache.path(), MEASURE_EVERY - 1, 250);
        assert_eq!(measure_cache(cache.path()).bytes, 300);
        trim(cache.path(), 1, 250);
        assert_eq!(stores.map(|store| store.0.exists()), [true, false, true]);
    }
}
