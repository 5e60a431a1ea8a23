//! Which file of one revision is which file of the other.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use bytes::Bytes;
use serde::Serialize;

use super::Both;
use super::change::Change;
use super::effect::Effect;
use super::nodes::bounded;
use super::text::first_changed_line;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::{Plugin, PluginFile, Role, recording_path};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// In the new revision; for a removed file, in the old.
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub role: Role,
    pub status: FileStatus,
    pub old: Option<Bytes>,
    pub new: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileStatus {
    Added,
    Removed,
    Changed,
    /// Its content may have changed too.
    Renamed,
    Unchanged,
}

impl FileChange {
    pub fn path_before(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }
}

/// Every file of either revision, by role and then by path. No recording is parsed.
pub fn files(old: Option<&Plugin>, new: Option<&Plugin>) -> Vec<FileChange> {
    let none = BTreeMap::new();
    let held = Both { old, new }.map(|plugin| plugin.map_or(&none, |plugin| &plugin.files));
    let renames = old.zip(new).map(|(old, new)| Renames::between(old, new)).unwrap_or_default();

    let kept_or_added = held.new.iter().map(|(path, file)| {
        let old_path = renames.sources.get(path.as_str()).copied();
        let before = held.old.get(old_path.unwrap_or(path)).map(|file| file.bytes.clone());
        let status = match &before {
            None => FileStatus::Added,
            Some(_) if old_path.is_some() => FileStatus::Renamed,
            Some(bytes) if *bytes == file.bytes => FileStatus::Unchanged,
            Some(_) => FileStatus::Changed,
        };
        let (old_path, new) = (old_path.map(str::to_owned), Some(file.bytes.clone()));
        FileChange { path: path.clone(), old_path, role: file.role, status, old: before, new }
    });
    let gone = |path: &str| !held.new.contains_key(path) && !renames.moved.contains(path);
    let removed = held.old.iter().filter(|(path, _)| gone(path)).map(|(path, file)| FileChange {
        path: path.clone(),
        old_path: None,
        role: file.role,
        status: FileStatus::Removed,
        old: Some(file.bytes.clone()),
        new: None,
    });
    let mut files: Vec<_> = kept_or_added.chain(removed).collect();
    files.sort_by(|a, b| (a.role, &a.path).cmp(&(b.role, &b.path)));
    files
}

/// Files that only one revision has under their path.
type Strays<'a> = BTreeMap<&'a str, &'a PluginFile>;

#[derive(Default)]
struct Renames<'a> {
    /// From a new path to its old one.
    sources: HashMap<&'a str, &'a str>,
    moved: HashSet<&'a str>,
}

impl<'a> Renames<'a> {
    fn between(old: &'a Plugin, new: &'a Plugin) -> Self {
        let only = |here: &'a Plugin, there: &Plugin| -> Strays<'a> {
            let strays = here.files.iter().filter(|(path, _)| !there.files.contains_key(*path));
            strays.map(|(path, file)| (path.as_str(), file)).collect()
        };
        let (gone, come) = (only(old, new), only(new, old));
        let mut renames = Self::default();
        if gone.is_empty() || come.is_empty() {
            return renames;
        }
        let fixtures = Both { old: (old, &gone), new: (new, &come) }.map(|(plugin, strays)| fixtures(plugin, strays));
        let fixtures = Both { old: &fixtures.old, new: &fixtures.new };

        renames.follow(fixtures.map(|all| all.iter().map(|(path, by)| ((by.kind, &by.id), *path))));
        let strays = Both { old: &gone, new: &come };
        renames.follow(strays.map(|all| all.iter().map(|(path, file)| ((file.role as u8, &file.bytes), *path))));
        renames.follow(fixtures.map(|all| all.iter().filter_map(|(path, by)| Some((question(by)?, *path)))));
        renames
    }

    /// Pairs the paths still unpaired that have an equal key.
    fn follow<K: Hash + Eq>(&mut self, keyed: Both<impl Iterator<Item = (K, &'a str)>>) {
        let mut waiting: HashMap<K, Vec<&str>> = HashMap::new();
        keyed.old.for_each(|(key, path)| waiting.entry(key).or_default().push(path));
        waiting.values_mut().for_each(|paths| paths.reverse());
        for (key, path) in keyed.new {
            let Some(paths) = waiting.get_mut(&key).filter(|_| !self.sources.contains_key(path)) else { continue };
            if let Some(source) = std::iter::from_fn(|| paths.pop()).find(|source| self.moved.insert(source)) {
                self.sources.insert(path, source);
            }
        }
    }
}

/// The stray recordings, each with an assertion whose fixture it is.
fn fixtures<'a>(plugin: &'a Plugin, strays: &Strays<'a>) -> Vec<(&'a str, Assertion<'a>)> {
    let stray = |assertion: Assertion<'a>| {
        let (path, file) = strays.get_key_value(recording_path(assertion.fixture?)?.as_str())?;
        (file.role == Role::Recording).then_some((*path, assertion))
    };
    plugin.assertions().into_iter().filter_map(stray).collect()
}

/// What an assertion asks, and of whom. It outlives the assertion's id, as when a probe becomes a proof.
fn question<'a>(assertion: &Assertion<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    let request = assertion.request?;
    Some((bounded(&assertion.service?.id), &request.method, &request.path))
}

/// A change that points at the first line that differs.
pub(super) fn whole_file(file: &FileChange, effect: Effect, summary: String) -> Change {
    let line = file.old.as_ref().zip(file.new.as_ref()).and_then(|(old, new)| first_changed_line(old, new));
    let change = Change::new(&file.path, "", effect, summary).on_lines(line, line);
    match &file.old_path {
        Some(old_path) => change.between(&**old_path, &*file.path),
        None => change,
    }
}
