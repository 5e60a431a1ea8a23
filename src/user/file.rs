//! Reads and rewrites one small file of the user's.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::create_private_folder;
use crate::error::{Context, Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The first `limit + 1` bytes, so that the caller sees a file that is too long. An absent file is empty.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        // Opening a pipe would wait for a writer.
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
    };
    read.could_not(format_args!("read {}", path.display()))?;
    Ok(bytes)
}

/// Replaces the file, whole or not at all, with what `change` makes of its present content.
///
/// Writers take turns, so none loses another's change. A symbolic link stays, and its target is replaced.
pub fn rewrite(path: &Path, limit: u64, change: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    let path = behind_links(path);
    let folder = path.parent().ok_or_else(|| Error::undecided(format!("{} is not a file", path.display())))?;
    create_private_folder(folder)?;
    // The lock is on the folder, because the file is about to become another one.
    let turn = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let _turn = turn.could_not(format_args!("lock {}", folder.display()))?;

    let content = change(&read(&path, limit)?)?;
    let replace = || -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&content)?;
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        Ok(())
    };
    replace().could_not(format_args!("write {}", path.display()))
}

/// Writes a file of the cache, whole or not at all. A failure only costs a request later, so it is not reported.
///
/// It is not synced to disk, so its reader must notice damage.
pub fn keep_in_cache(folder: &Path, name: &str, content: &[u8]) {
    if create_private_folder(folder).is_ok()
        && let Ok(mut draft) = tempfile::NamedTempFile::new_in(folder)
        && draft.write_all(content).is_ok()
    {
        let _ = draft.persist(folder.join(name));
    }
}

/// Unlike `canonicalize`, also follows a link to a file that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS).last().unwrap_or_default()
}
