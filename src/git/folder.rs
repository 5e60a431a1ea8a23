//! A folder on disk as a source of files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::error::{Context, Error, Result};
use crate::limits;
use crate::plugin::source::{Child, Kind, Source};

/// A folder that existed when it was opened. Links inside it are listed, and never followed.
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Err(Error::undecided(format!("{} is not a folder", path.display()))
                .hint("Name the folder that holds plugin.toml."));
        }
        Ok(Self(path.to_owned()))
    }

    /// The files in which two folders differ.
    pub fn differences(&self, other: &Self) -> Result<Vec<String>> {
        let mut differences = Vec::new();
        let mut pending = vec![(PathBuf::new(), [true; 2])];
        while let Some((folder, held)) = pending.pop() {
            let mut kinds: BTreeMap<Vec<u8>, [Option<Kind>; 2]> = BTreeMap::new();
            for (side, root) in [self, other].into_iter().enumerate().filter(|(side, _)| held[*side]) {
                for child in root.children(&root.0.join(&folder))?.into_iter().filter(|child| child.name != b".git") {
                    kinds.entry(child.name).or_default()[side] = Some(child.kind);
                }
            }
            for (name, kinds) in kinds {
                let path = folder.join(OsString::from_vec(name));
                let [ours, theirs] = [self, other].map(|root| root.0.join(&path));
                let same = match kinds {
                    [Some(Kind::Folder) | None, Some(Kind::Folder) | None] => {
                        pending.push((path, kinds.map(|kind| kind.is_some())));
                        continue;
                    }
                    [Some(Kind::File), Some(Kind::File)] => {
                        let ours = self.read(&ours, limits::TREE_FILE)?;
                        ours.is_some() && ours == other.read(&theirs, limits::TREE_FILE)?
                    }
                    [Some(Kind::Symlink), Some(Kind::Symlink)] => {
                        fs::read_link(ours).ok() == fs::read_link(theirs).ok()
                    }
                    _ => false,
                };
                if !same {
                    differences.push(path.to_string_lossy().into_owned());
                }
            }
        }
        differences.sort();
        Ok(differences)
    }
}

impl Source for Folder {
    type Handle = PathBuf;

    fn root(&self) -> PathBuf {
        self.0.clone()
    }

    fn children(&self, folder: &PathBuf) -> Result<Vec<Child<PathBuf>>> {
        let describe = |entry: fs::DirEntry| {
            let kind = match entry.file_type()? {
                kind if kind.is_file() => Kind::File,
                kind if kind.is_dir() => Kind::Folder,
                kind if kind.is_symlink() => Kind::Symlink,
                _ => Kind::Special,
            };
            Ok(Child { name: entry.file_name().into_vec(), kind, handle: entry.path() })
        };
        let children = fs::read_dir(folder).and_then(|entries| entries.map(|entry| describe(entry?)).collect());
        children.could_not(format_args!("list {}", folder.display()))
    }

    fn read(&self, file: &PathBuf, limit: u64) -> Result<Option<Bytes>> {
        // Room for a whole entry, so that the usual file takes one read.
        let mut bytes = Vec::with_capacity(1024);
        let read = fs::File::open(file).and_then(|opened| opened.take(limit + 1).read_to_end(&mut bytes));
        let size = read.could_not(format_args!("read {}", file.display()))?;
        Ok(if size as u64 <= limit { Some(bytes.into()) } else { None })
    }
}
