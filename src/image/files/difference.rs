//! The files that differ between two trees, each in the category that says how much it matters.

use std::collections::HashSet;
use std::ptr;

use bytes::Bytes;
use serde::Serialize;

use super::file::{File, Kind};
use super::packages::{PackageMove, Packages};
use super::paths::{self, ACCOUNTS, AUTHORITIES, START_UP};
use super::texts::{Texts, WantedText};
use super::tree::{Placed, Tree};
use crate::image::RunConfig;

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    #[strum(to_string = "Setuid files, capabilities and devices")]
    Privilege,
    #[strum(to_string = "Accounts")]
    Accounts,
    #[strum(to_string = "Certificate authorities and signing keys")]
    Authorities,
    #[strum(to_string = "Start-up")]
    StartUp,
    #[strum(to_string = "New executables")]
    NewExecutable,
    #[strum(to_string = "Changed programs and libraries")]
    Program,
    #[strum(to_string = "Settings")]
    Settings,
    #[strum(to_string = "Other files")]
    Other,
    #[strum(to_string = "Files of the packages that changed")]
    Packaged,
    #[strum(to_string = "Caches, logs and package records")]
    Cache,
    #[strum(to_string = "Folders that came or went")]
    Folder,
}

impl Category {
    /// Whether it is shown as a count until the reader asks for more.
    pub fn is_folded(self) -> bool {
        self >= Self::Packaged
    }
}

/// A path at which two images differ in more than a timestamp. At least one side is there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileDifference {
    /// From `/`.
    pub path: String,
    pub category: Category,
    /// The package that the image's own database gives it to, if that package changed.
    pub package: Option<String>,
    pub old: Option<Box<Version>>,
    pub new: Option<Box<Version>>,
}

/// One side of a difference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Version {
    #[serde(flatten)]
    pub file: File,
    /// Kept for a text file that is not folded, while there is room.
    #[serde(skip)]
    pub text: Option<Bytes>,
}

impl FileDifference {
    /// The old and new text, if they differ and both were kept. An absent side is empty.
    pub fn texts(&self) -> Option<(Bytes, Bytes)> {
        let text = |side: &Option<Box<Version>>| match side {
            Some(version) if version.file.is_regular() => version.text.clone(),
            _ => Some(Bytes::new()),
        };
        Some((text(&self.old)?, text(&self.new)?)).filter(|(old, new)| old != new)
    }

    /// Whether its lines are part of the review. A plain file that only came or went is told by its name.
    pub fn is_worth_reading(&self) -> bool {
        match (&self.old, &self.new) {
            _ if self.category.is_folded() => false,
            (Some(_), Some(_)) => true,
            (None, _) => self.category <= Category::NewExecutable,
            (_, None) => self.category <= Category::StartUp,
        }
    }

    pub(super) fn texts_to_show(&self) -> Vec<WantedText> {
        let [old, new] = [&self.old, &self.new].map(|side| side.as_ref().and_then(|version| version.file.text()));
        if self.category.is_folded() || old == new {
            return Vec::new();
        }
        let worth_a_download = self.is_worth_reading();
        old.into_iter().chain(new).map(|(digest, size)| WantedText { digest, size, worth_a_download }).collect()
    }

    pub(super) fn attach_texts(&mut self, texts: &Texts) {
        for version in self.old.iter_mut().chain(&mut self.new) {
            version.text = texts.of(&version.file);
        }
    }
}

/// The differences, ranked, and how many more files differ only in their time.
pub(super) fn between(
    old: &Tree<'_>,
    new: &Tree<'_>,
    packages: &Packages,
    run: &RunConfig,
    texts: &Texts,
) -> (Vec<FileDifference>, usize) {
    let ranking = Ranking { packages, started: paths::started_by(run) };
    let (mut differences, mut only_timestamps) = (Vec::new(), 0);
    for (path, after) in &new.0 {
        let before = old.0.get(path);
        match before.map_or(Likeness::Different, |before| likeness(path, *before, *after, texts)) {
            Likeness::Same => {}
            Likeness::SameButForTime => only_timestamps += 1,
            Likeness::Different => differences.push(ranking.difference(path, before.copied(), Some(*after))),
        }
    }
    for (path, before) in old.0.iter().filter(|(path, _)| !new.0.contains_key(*path)) {
        differences.push(ranking.difference(path, Some(*before), None));
    }
    differences.sort_unstable_by(|a, b| (a.category, &a.path).cmp(&(b.category, &b.path)));
    (differences, only_timestamps)
}

enum Likeness {
    Same,
    SameButForTime,
    Different,
}

fn likeness(path: &str, before: Placed<'_>, after: Placed<'_>, texts: &Texts) -> Likeness {
    let (old, new) = (before.file(), after.file());
    let is_same_content = match old.kind {
        // Files that were not hashed are known to be equal only if they are the very same member.
        Kind::Regular { digest: None, .. } => before.source.map(ptr::from_ref) == after.source.map(ptr::from_ref),
        _ => old.kind == new.kind,
    };
    if !old.has_same_access(&new) {
        Likeness::Different
    } else if is_same_content {
        if old.modified == new.modified { Likeness::Same } else { Likeness::SameButForTime }
    } else if path == "etc/shadow" && undated(&old, texts).is_some_and(|old| Some(old) == undated(&new, texts)) {
        Likeness::SameButForTime
    } else {
        Likeness::Different
    }
}

/// The shadow file without the day on which each account was made, which every rebuild changes.
fn undated(shadow: &File, texts: &Texts) -> Option<Vec<u8>> {
    let mut undated = Vec::new();
    for line in texts.of(shadow)?.split_inclusive(|byte| *byte == b'\n') {
        for (place, field) in line.split_inclusive(|byte| *byte == b':').enumerate() {
            let is_day =
                place == 2 && matches!(field, [b'1'..=b'9', rest @ .., b':'] if rest.iter().all(u8::is_ascii_digit));
            undated.extend_from_slice(if is_day { b"day:" } else { field });
        }
    }
    Some(undated)
}

/// What a file's category depends on, besides the file.
struct Ranking<'a> {
    packages: &'a Packages,
    started: HashSet<String>,
}

impl Ranking<'_> {
    fn difference(&self, path: &str, before: Option<Placed<'_>>, after: Option<Placed<'_>>) -> FileDifference {
        let owner = match (before, after) {
            (_, Some(after)) => self.packages.new.of(path, after),
            (before, None) => before.and_then(|before| self.packages.old.of(path, before)),
        };
        let package = owner.map(|place| &self.packages.changes[place]);
        let [old, new] = [before, after].map(|side| side.map(|placed| placed.file().into_owned()));
        let category = self.category(path, old.as_ref(), new.as_ref(), package.map(|package| package.change));
        let [old, new] = [old, new].map(|side| side.map(|file| Box::new(Version { file, text: None })));
        FileDifference { path: format!("/{path}"), category, package: package.map(|it| it.name.clone()), old, new }
    }

    /// What a publisher controls, such as a package database or a file's place, never folds the first four away.
    fn category(&self, path: &str, old: Option<&File>, new: Option<&File>, package: Option<PackageMove>) -> Category {
        let is_folder = old.into_iter().chain(new).all(|file| file.kind == Kind::Folder);
        let is_new_executable = new.is_some_and(File::is_executable) && !old.is_some_and(File::is_executable);
        let has_privileges = new.is_some_and(|new| !new.privileges().is_empty());
        let is_upgraded = package == Some(PackageMove::Upgraded);
        if !gained_privileges(old, new).is_empty() || (has_privileges && !is_upgraded) {
            Category::Privilege
        } else if is_folder && (old.is_none() || new.is_none()) {
            Category::Folder
        } else if paths::matches(ACCOUNTS, path) {
            Category::Accounts
        } else if paths::matches(AUTHORITIES, path) {
            Category::Authorities
        } else if paths::matches(START_UP, path) || (self.started.contains(path) && !is_folder) {
            Category::StartUp
        } else if is_new_executable && !is_upgraded && !path.starts_with("var/lib/dpkg/info/") {
            Category::NewExecutable
        } else if package.is_some() {
            Category::Packaged
        } else if new.is_some_and(|new| new.is_executable() || paths::is_library(path)) {
            Category::Program
        } else if paths::is_cache(path) {
            Category::Cache
        } else if path.starts_with("etc/") {
            Category::Settings
        } else {
            Category::Other
        }
    }
}

pub(super) fn gained_privileges(old: Option<&File>, new: Option<&File>) -> Vec<String> {
    let had = old.map(File::privileges).unwrap_or_default();
    let mut gained = new.map(File::privileges).unwrap_or_default();
    gained.retain(|privilege| !had.contains(privilege));
    gained
}
