//! The work tree's files that a move of its branch would change: guarding, saving and restoring them.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::git::Difference;
use crate::plugin::source::Kind;
use crate::text::listed;

/// Refuses changes that would overwrite something that git does not track. git itself overwrites ignored files.
pub(super) fn require_room(root: &Path, changes: &[Difference]) -> Result<()> {
    // A name that is not UTF-8 is spelled with escapes, so it could not be looked for on disk.
    if let Some(odd) = changes.iter().find(|change| change.path.contains("\\x")) {
        return Err(Error::refused(format!("the name `{}` is not text", odd.path)).hint("Ask its author to rename it."));
    }
    let is_a_file = |change: &&Difference| change.old.is_some_and(|old| old.kind() != Kind::Submodule);
    let tracked: HashSet<PathBuf> = changes.iter().filter(is_a_file).map(|change| root.join(&change.path)).collect();
    let mut in_the_way = Vec::new();
    for change in changes {
        let Some(new) = change.new else { continue };
        // A submodule's own files are left alone.
        if new.kind() == Kind::Submodule && root.join(&change.path).is_dir() {
            continue;
        }
        let mut pending = vec![file_above(root, &change.path).unwrap_or_else(|| root.join(&change.path))];
        while let Some(path) = pending.pop() {
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_dir() => {
                    let inside: io::Result<Vec<_>> = fs::read_dir(&path).and_then(Iterator::collect);
                    let inside = inside.could_not(format_args!("list {}", path.display()))?;
                    pending.extend(inside.iter().map(fs::DirEntry::path));
                }
                Ok(_) if !tracked.contains(&path) => {
                    in_the_way.push(path.strip_prefix(root).unwrap_or(&path).display().to_string());
                }
                _ => {}
            }
        }
    }
    in_the_way.dedup();
    if in_the_way.is_empty() {
        return Ok(());
    }
    Err(Error::refused(format!("it would overwrite {}, which git does not track", listed(in_the_way, 3)))
        .hint(format!("Move that out of {}, or ask why the change adds it.", root.display())))
}

/// Copies each file that will be changed or deleted into a new folder, named by its place in `changes`.
pub(super) fn save(root: &Path, changes: &[Difference], saved: &Path) -> io::Result<()> {
    fs::create_dir(saved)?;
    for (number, change) in changes.iter().enumerate() {
        if change.old.is_some() && found_at(root, &change.path).is_some_and(|found| !found.is_dir()) {
            copy(&root.join(&change.path), &saved.join(number.to_string()))?;
        }
    }
    Ok(())
}

/// Undoes whatever part of `changes` git has made. `checked_out` gives what git writes at a path.
///
/// A file that holds anything else was not reached, or was edited after a kill, and is kept.
/// This can itself be killed and run again.
pub(super) fn restore(
    root: &Path,
    changes: &[Difference],
    saved: &Path,
    checked_out: impl Fn(&str) -> Vec<u8>,
) -> io::Result<()> {
    let is_gits_doing = |change: &Difference| -> io::Result<bool> {
        let Some(found) = found_at(root, &change.path) else { return Ok(true) };
        Ok(match change.new.map(|new| new.kind()) {
            // A kill or a full disk cuts the file short.
            Some(Kind::File) if found.is_file() => {
                checked_out(&change.path).starts_with(&fs::read(root.join(&change.path))?)
            }
            Some(Kind::Symlink) => found.is_symlink(),
            _ => false,
        })
    };
    // Additions go first, since one may stand where a folder was.
    for change in changes.iter().filter(|change| change.old.is_none()) {
        if file_above(root, &change.path).is_some() {
            continue;
        }
        let path = root.join(&change.path);
        if found_at(root, &change.path).is_some() && is_gits_doing(change)? {
            fs::remove_file(&path)?;
        }
        for folder in path.ancestors().take_while(|folder| *folder != root) {
            // Only an empty folder goes.
            let _ = fs::remove_dir(folder);
        }
    }
    for (number, change) in changes.iter().enumerate() {
        let (copy_of_it, path) = (saved.join(number.to_string()), root.join(&change.path));
        if copy_of_it.symlink_metadata().is_err() || file_above(root, &change.path).is_some() || !is_gits_doing(change)?
        {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        match fs::rename(&copy_of_it, &path) {
            // A linked work tree may be on another disk than its repository.
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let _ = fs::remove_file(&path);
                copy(&copy_of_it, &path)?;
            }
            renamed => renamed?,
        }
    }
    Ok(())
}

/// What is at a path, without following a link on the way.
fn found_at(root: &Path, path: &str) -> Option<Metadata> {
    match file_above(root, path) {
        Some(_) => None,
        None => fs::symlink_metadata(root.join(path)).ok(),
    }
}

/// The file or link that stands where `path` needs a folder.
fn file_above(root: &Path, path: &str) -> Option<PathBuf> {
    let mut folders = path.match_indices('/').map(|(at, _)| root.join(&path[..at]));
    folders.find(|folder| fs::symlink_metadata(folder).is_ok_and(|found| !found.is_dir()))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    match fs::read_link(from) {
        Ok(target) => std::os::unix::fs::symlink(target, to),
        Err(_) => fs::copy(from, to).map(drop),
    }
}
