//! The catalogue's files in the work tree, as git would commit them.

use std::borrow::Cow;
use std::collections::HashSet;

use bytes::Bytes;
use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode};

use super::objects::is_blob;
use super::program::run;
use super::{Checkout, Folder, Repository};
use crate::catalogue::entry::ENTRIES_FOLDER;
use crate::catalogue::layout::{self, BUNDLE_FOLDER, Part};
use crate::error::{Context, Result};
use crate::plugin::source::{File, Files, Kind, spelled};

impl Checkout {
    pub fn work_tree(&self) -> Result<Files> {
        let mut files = layout::read_files(&Folder::open(&self.root)?)?;
        if let Ok(repository) = self.repository() {
            repository.undo_checkout(&mut files)?;
        }
        Ok(files)
    }
}

impl Repository {
    /// On disk a submodule is a folder, line ends may be converted, a sparse checkout leaves files out,
    /// and ignored files lie about.
    fn undo_checkout(&self, files: &mut Files) -> Result<()> {
        let index = self.local().index_or_empty().could_not("read git's index");
        let index =
            index.map_err(|error| error.hint("If `git status` fails too, delete .git/index and run `git reset`."))?;
        let (mut tracked, mut left_out) = (HashSet::new(), Vec::new());
        for entry in index.entries() {
            let path = spelled(entry.path(&index));
            match (entry.mode, files.0.get_mut(&*path)) {
                _ if Part::of(&path) == Part::Outside => continue,
                (Mode::COMMIT, _) => {
                    let inside = format!("{path}/");
                    files.0.retain(|path, _| !path.starts_with(&inside));
                    files.0.insert(path.to_string(), File::Irregular(Kind::Submodule));
                }
                (_, None) if entry.flags.contains(Flags::SKIP_WORKTREE) => left_out.push(path.clone()),
                // Without `core.symlinks`, a link is written as a file that holds its target.
                (Mode::SYMLINK, Some(file)) if file.bytes().is_some_and(|bytes| is_blob(bytes, entry.id)) => {
                    *file = File::Irregular(Kind::Symlink);
                }
                (_, Some(File::Regular(bytes))) => {
                    if let Some(stored) = with_stored_line_ends(bytes, entry) {
                        *bytes = stored;
                    }
                }
                _ => {}
            }
            tracked.insert(path);
        }
        if files.0.keys().any(|path| !tracked.contains(path.as_str())) {
            self.drop_ignored(files);
        }
        if !left_out.is_empty() {
            self.add_from_head(files, &left_out)?;
        }
        Ok(())
    }

    /// Where git will not say, as in another user's checkout, every file stays to be judged.
    fn drop_ignored(&self, files: &mut Files) {
        let mut git = self.git();
        git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", ENTRIES_FOLDER, BUNDLE_FOLDER]);
        for path in run(&mut git, b"", "list ignored files").unwrap_or_default().split('\0') {
            files.0.remove(path);
        }
    }

    /// A sparse index names a whole folder, with its closing slash.
    fn add_from_head(&self, files: &mut Files, names: &[Cow<'_, str>]) -> Result<()> {
        let committed = layout::read_files(&self.objects().tree(self.resolve("HEAD")?)?)?;
        for name in names {
            for (path, file) in committed.under(name).filter(|(path, _)| name.ends_with('/') || *path == name) {
                files.0.entry(path.clone()).or_insert_with(|| file.clone());
            }
        }
        Ok(())
    }
}

/// The staged content, if git itself wrote it out with CRLF. The index then has the longer size beside the blob.
fn with_stored_line_ends(on_disk: &[u8], entry: &gix::index::Entry) -> Option<Bytes> {
    let converted = entry.stat.size as usize == on_disk.len() && on_disk.contains_str("\r\n");
    let stored = converted.then(|| on_disk.replace("\r\n", "\n"))?;
    is_blob(&stored, entry.id).then(|| stored.into())
}
