//! Finds files in a stranger's folders, refusing every path that could mean two things.

use std::collections::HashMap;
use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::source::{Child, Kind, Source};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::limits;
use crate::text::{clip, is_hidden};

/// Deeper than any real plugin, and shallow enough for any file system.
const DEEPEST_FOLDER: usize = 64;
const MOST_VISITED: usize = 2 * limits::TREE_FILES;
/// In all the folders that are opened. A few git objects can put one long list under thousands of names.
const MOST_NAMES: usize = 20 * limits::TREE_FILES;

crate::rules! {
    pub NOT_A_REGULAR_FILE = Error in Fetch, "not-a-regular-file",
        why: "A link or a submodule points at content that nobody reviewed.",
        fix: "Commit the content itself as regular files.";
    pub UNSAFE_PATH = Error in Fetch, "unsafe-path",
        why: "A path with such a segment can land outside the plugin's folder, or in git's own.",
        fix: "Use a plain relative path with `/` between its names.";
    pub PATH_CLASH = Error in Fetch, "path-clash",
        why: "On some file systems the two are one file, so what runs might not be what was read.",
        fix: "Rename or delete one of them.";
    pub TOO_LARGE = Error in Fetch, "too-large",
        why: "Limits keep a review readable, and the checks within their time and memory.",
        fix: "Make it smaller; a recording needs only what its assertions read.";
}

/// Whether one segment of a path is safe to create on any system.
pub fn is_safe_name(name: &str) -> bool {
    // Windows and macOS drop these characters, which would turn the name into `.git`.
    let bare: String = name.trim_end_matches(['.', ' ']).chars().filter(|&c| !is_hidden(c)).collect();
    !(bare.is_empty()
        || bare.eq_ignore_ascii_case(".git")
        || bare.eq_ignore_ascii_case("git~1")
        // A line break would also let two trees share one digest listing.
        || name.contains(['/', '\\', '\0', '\n']))
}

/// Equal for names that differ only in letter case or Unicode form.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfd().collect()
    }
}

pub(super) fn in_other_case(written: &str, meant: &str) -> Finding {
    let message = format!("`{written}` differs from `{meant}` only in letter case or Unicode form");
    PATH_CLASH.found(message).in_file(written).fix(format!("Rename it to `{meant}`, or delete it."))
}

pub(super) fn over_the_limit(path: &str, limit: &str) -> Finding {
    TOO_LARGE.found(format!("`{path}` is over the limit of {limit}")).in_file(path)
}

/// One folder's children, by folded name.
type Listing<Handle> = HashMap<String, Vec<Child<Handle>>>;

/// Lists each folder once, and keeps the reasons for what it refuses.
pub(super) struct Walker<'a, S: Source> {
    pub source: &'a S,
    listings: HashMap<String, Rc<Listing<S::Handle>>>,
    /// Counts folders too: a few git objects can spell out millions of empty ones.
    visited: usize,
    names: usize,
    pub faults: Vec<Finding>,
}

/// What a search for one path came to.
pub(super) enum Found<Handle> {
    Here(Handle),
    Missing,
    /// Only under this path, which a file system that ignores letter case takes for the same.
    InOtherCase(String),
    /// The reason is among the faults.
    Refused,
}

impl<'a, S: Source> Walker<'a, S> {
    pub fn new(source: &'a S) -> Self {
        Self { source, listings: HashMap::new(), visited: 0, names: 0, faults: Vec::new() }
    }

    /// Looks for a file or folder, through real folders only.
    pub fn find(&mut self, path: &str, wanted: Kind) -> Result<Found<S::Handle>> {
        if path.matches('/').count() > DEEPEST_FOLDER {
            self.faults.push(over_the_limit(&clip(path, 80), &format!("{DEEPEST_FOLDER} folders deep")).in_file(path));
            return Ok(Found::Refused);
        }
        let mut handle = self.source.root();
        // The folders walked so far, as they are stored, each with its closing slash.
        let mut stored = String::new();
        let mut names = path.split('/').peekable();
        while let Some(name) = names.next() {
            let listing = self.listing(&stored, &handle)?;
            let alike = listing.get(&folded(name)).map_or(&[][..], Vec::as_slice);
            let Some(child) = alike.iter().find(|child| child.name == name.as_bytes()).or(alike.first()) else {
                return Ok(Found::Missing);
            };
            let expected = if names.peek().is_none() { wanted } else { Kind::Folder };
            if child.kind == Kind::File && expected == Kind::Folder {
                return Ok(Found::Missing);
            }
            if !self.admits(&stored, child, alike, expected) {
                return Ok(Found::Refused);
            }
            handle = child.handle.clone();
            stored += &format!("{}/", String::from_utf8_lossy(&child.name));
        }
        stored.pop();
        Ok(if stored == path { Found::Here(handle) } else { Found::InOtherCase(stored) })
    }

    /// Every regular file in or below a folder, which need not exist. Stops at the limit on files.
    pub fn files_under(&mut self, folder: &str) -> Result<Vec<(String, S::Handle)>> {
        let mut files = Vec::new();
        let handle = match self.find(folder, Kind::Folder)? {
            Found::Here(handle) => handle,
            Found::InOtherCase(written) => {
                self.faults.push(in_other_case(&written, folder));
                return Ok(files);
            }
            Found::Missing | Found::Refused => return Ok(files),
        };
        let mut pending = vec![(format!("{folder}/"), handle)];
        while let Some((prefix, handle)) = pending.pop() {
            for alike in self.listing(&prefix, &handle)?.values() {
                self.visited += 1;
                if self.visited > MOST_VISITED {
                    self.faults.push(over_the_limit(folder, &format!("{MOST_VISITED} files and folders")));
                    return Ok(Vec::new());
                }
                if prefix.matches('/').count() > DEEPEST_FOLDER {
                    self.faults.push(over_the_limit(folder, &format!("{DEEPEST_FOLDER} folders deep")));
                    return Ok(Vec::new());
                }
                let child = &alike[0];
                let path = format!("{prefix}{}", String::from_utf8_lossy(&child.name));
                let expected = if child.kind == Kind::Folder { Kind::Folder } else { Kind::File };
                match (self.admits(&prefix, child, alike, expected), expected) {
                    (true, Kind::Folder) => pending.push((path + "/", child.handle.clone())),
                    (true, _) => files.push((path, child.handle.clone())),
                    (false, _) => {}
                }
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }

    fn listing(&mut self, prefix: &str, folder: &S::Handle) -> Result<Rc<Listing<S::Handle>>> {
        if let Some(listing) = self.listings.get(prefix) {
            return Ok(Rc::clone(listing));
        }
        let mut children = self.source.children(folder)?;
        self.names += children.len();
        if self.names > MOST_NAMES {
            return Err(Error::refused(format!("the plugin's folders are over the limit of {MOST_NAMES} names"))
                .hint("Keep the plugin's files in folders of their own."));
        }
        children.sort_by(|a, b| a.name.cmp(&b.name));
        let mut listing = Listing::new();
        for child in children {
            listing.entry(folded(&String::from_utf8_lossy(&child.name))).or_default().push(child);
        }
        Ok(Rc::clone(self.listings.entry(prefix.to_owned()).or_insert(Rc::new(listing))))
    }

    /// Records why a child cannot be used, if there is a reason.
    fn admits(&mut self, prefix: &str, child: &Child<S::Handle>, alike: &[Child<S::Handle>], expected: Kind) -> bool {
        let path_of = |child: &Child<S::Handle>| format!("{prefix}{}", String::from_utf8_lossy(&child.name));
        let fault = if let [first, second, ..] = alike {
            let (first, second) = (path_of(first), path_of(second));
            PATH_CLASH.found(format!("`{first}` and `{second}` differ only in letter case or Unicode form"))
        } else if !str::from_utf8(&child.name).is_ok_and(is_safe_name) {
            UNSAFE_PATH.found(format!("`{}` is not a safe path", path_of(child)))
        } else if child.kind != expected {
            NOT_A_REGULAR_FILE.found(format!("`{}` is {}, not {expected}", path_of(child), child.kind))
        } else {
            return true;
        };
        self.faults.push(fault.in_file(path_of(child)));
        false
    }
}
