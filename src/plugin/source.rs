//! Somewhere that files are read from: a commit, a folder or memory.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;

use crate::error::Result;

/// Read-only folders of files. Nothing behind a link is ever reachable through it.
pub trait Source {
    /// Names one file or folder.
    type Handle: Clone;

    fn root(&self) -> Self::Handle;

    /// What a folder holds, in any order, exactly as stored.
    fn children(&self, folder: &Self::Handle) -> Result<Vec<Child<Self::Handle>>>;

    /// A regular file's content, or `None`, without reading it whole, if it is over `limit` bytes.
    fn read(&self, file: &Self::Handle, limit: u64) -> Result<Option<Bytes>>;
}

#[derive(Clone, Debug)]
pub struct Child<Handle> {
    /// Bytes, since neither git nor a file system promises UTF-8.
    pub name: Vec<u8>,
    pub kind: Kind,
    pub handle: Handle,
}

/// A stored name as text. One that is not UTF-8 is spelled with backslashes, so that it cannot pass for a safe name.
pub fn spelled(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string().into(), Cow::Borrowed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Kind {
    #[strum(to_string = "a file")]
    File,
    #[strum(to_string = "a folder")]
    Folder,
    #[strum(to_string = "a symbolic link")]
    Symlink,
    #[strum(to_string = "a submodule")]
    Submodule,
    #[strum(to_string = "a special file")]
    Special,
}

/// What stands at a path that is not a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum File {
    Regular(Bytes),
    /// A link, a submodule or a device.
    Irregular(Kind),
    /// A regular file that was not read, because it is over the limit for its kind.
    TooLarge,
}

impl File {
    pub fn bytes(&self) -> Option<&Bytes> {
        if let Self::Regular(bytes) = self { Some(bytes) } else { None }
    }
}

/// Files in memory, by `/`-separated path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(pub BTreeMap<String, File>);

impl Files {
    /// Everything whose path starts with `prefix`, in order.
    pub fn under<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a String, &'a File)> + use<'a> {
        let prefix = prefix.to_owned();
        self.0.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }

    /// One folder's files, with paths relative to it.
    #[must_use]
    pub fn inside(&self, folder: &str) -> Self {
        let prefix = format!("{folder}/");
        Self(self.under(&prefix).map(|(path, file)| (path[prefix.len()..].to_owned(), file.clone())).collect())
    }
}

impl<P: Into<String>, B: Into<Bytes>> FromIterator<(P, B)> for Files {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), File::Regular(bytes.into()))).collect())
    }
}

impl Source for Files {
    /// A file's path, or a folder's with its closing slash.
    type Handle = String;

    fn root(&self) -> String {
        String::new()
    }

    fn children(&self, folder: &String) -> Result<Vec<Child<String>>> {
        let mut children: Vec<Child<String>> = Vec::new();
        for (path, file) in self.under(folder) {
            let rest = &path[folder.len()..];
            let (name, kind, handle) = match (rest.split_once('/'), file) {
                (Some((name, _)), _) => (name, Kind::Folder, format!("{folder}{name}/")),
                (None, File::Irregular(kind)) => (rest, *kind, path.clone()),
                (None, _) => (rest, Kind::File, path.clone()),
            };
            if children.last().is_none_or(|last| last.handle != handle) {
                children.push(Child { name: name.into(), kind, handle });
            }
        }
        Ok(children)
    }

    fn read(&self, file: &String, limit: u64) -> Result<Option<Bytes>> {
        Ok(self.0.get(file).and_then(File::bytes).filter(|bytes| bytes.len() as u64 <= limit).cloned())
    }
}
