//! Which file of one revision is which file of the other.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Serialize;

use super::Both;
use super::change::Change;
use super::effect::Effect;
use super::nodes::bounded;
use super::renames::Renames;
use super::text::first_changed_line;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::{Plugin, PluginFile, Role, recording_path};

/// One file of a plugin, in both revisions.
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
    let renames = old.zip(new).map(|(old, new)| renames(old, new)).unwrap_or_default();

    let mut files = Vec::new();
    for (path, file) in held.new {
        let old_path = renames.sources.get(path.as_str()).copied();
        let old = held.old.get(old_path.unwrap_or(path)).map(|file| file.bytes.clone());
        let status = match &old {
            None => FileStatus::Added,
            Some(_) if old_path.is_some() => FileStatus::Renamed,
            Some(bytes) if *bytes == file.bytes => FileStatus::Unchanged,
            Some(_) => FileStatus::Changed,
        };
        let (old_path, new) = (old_path.map(str::to_owned), Some(file.bytes.clone()));
        files.push(FileChange { path: path.clone(), old_path, role: file.role, status, old, new });
    }
    for (path, file) in held.old {
        if !held.new.contains_key(path) && !renames.pairs(path) {
            let (status, old) = (FileStatus::Removed, Some(file.bytes.clone()));
            files.push(FileChange { path: path.clone(), old_path: None, role: file.role, status, old, new: None });
        }
    }
    files.sort_by(|a, b| (a.role, &a.path).cmp(&(b.role, &b.path)));
    files
}

/// Files that only one revision has under their path.
type Strays<'a> = BTreeMap<&'a str, &'a PluginFile>;

fn strays<'a>(here: &'a Plugin, there: &Plugin) -> Strays<'a> {
    let strays = here.files.iter().filter(|(path, _)| !there.files.contains_key(*path));
    strays.map(|(path, file)| (path.as_str(), file)).collect()
}

/// Follows each file by its assertion's id, then by its content, then by what its assertion asks.
fn renames<'a>(old: &'a Plugin, new: &'a Plugin) -> Renames<'a> {
    let strays = Both { old: strays(old, new), new: strays(new, old) };
    let mut renames = Renames::default();
    if !strays.old.is_empty() && !strays.new.is_empty() {
        let fixtures = Both { old: fixtures(old, &strays.old), new: fixtures(new, &strays.new) };
        let (fixtures, strays) = (fixtures.as_ref(), strays.as_ref());
        renames.follow(fixtures.map(|all| all.iter().map(|(path, by)| ((by.kind, &by.id), *path))));
        renames.follow(strays.map(|all| all.iter().map(|(path, file)| ((file.role as u8, &file.bytes), *path))));
        renames.follow(fixtures.map(|all| all.iter().filter_map(|(path, by)| Some((question(by)?, *path)))));
    }
    renames
}

/// The stray recordings, each with an assertion whose fixture it is.
fn fixtures<'a>(plugin: &'a Plugin, strays: &Strays<'a>) -> Vec<(&'a str, Assertion<'a>)> {
    let fixtures = plugin.assertions().into_iter().filter_map(|assertion| {
        let (path, file) = strays.get_key_value(recording_path(assertion.fixture?)?.as_str())?;
        (file.role == Role::Recording).then_some((*path, assertion))
    });
    fixtures.collect()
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
