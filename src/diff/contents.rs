//! Changes to the files beside the manifest.

use std::collections::BTreeMap;

use super::change::{Change, Kin, Rank};
use super::effect::Effect;
use super::files::whole_file;
use super::index::ManifestIndex;
use super::nodes::{bounded, text};
use super::routine::Routine;
use super::structure::Readers;
use super::text::is_binary;
use super::{Both, FileChange, FileStatus, Flow, FlowStatus, Route, recordings};
use crate::catalogue::Target;
use crate::plugin::{MANIFEST_FILE, Plugin, Role};
use crate::text::{clip, counted, listed};

/// Past this many, files that could not be read are counted. The checks name every one.
const MOST_FAULTS: usize = 10;

pub fn changes(
    files: &[FileChange],
    flows: &[Flow],
    index: &Both<ManifestIndex<'_>>,
    old: Option<&Plugin>,
    new: &Plugin,
) -> Vec<Change> {
    let assertions = Both { old, new: Some(new) }.map(|plugin| plugin.map(Plugin::assertions).unwrap_or_default());
    let readers = Readers::of(&assertions);
    let mut changes = unread(new);
    changes.extend(flows.iter().filter_map(embedded_secret));
    changes.extend(relocated(files, index));
    let mut first_files: BTreeMap<_, Vec<_>> = BTreeMap::new();

    for file in files.iter().filter(|file| file.status != FileStatus::Unchanged) {
        match file.role {
            Role::Manifest => {}
            Role::Starting | Role::Recording | Role::Conformance if new.document().is_none() => {
                let summary = format!("The file {} is not read, for want of a manifest", file.path);
                changes.push(whole_file(file, Effect::Unknown, summary).akin(Kin::NotRead));
            }
            Role::Starting if old.is_none() && !is_unreadable(file) => {
                first_files.entry(starting_place(&file.path).0).or_default().push(file);
            }
            Role::Starting => {
                let (service, name) = starting_place(&file.path);
                changes.push(code(file, &format!("{service}'s starting file {name}")));
            }
            Role::Dockerfile => changes.push(code(file, "The Dockerfile")),
            Role::Targets => changes.push(target(file)),
            Role::Recording | Role::Conformance => changes.extend(recordings::changes(file, &readers)),
        }
    }
    for (service, files) in first_files {
        let names = listed(files.iter().map(|file| starting_place(&file.path).1), 3);
        let summary = format!("{service} has {}: {names}", counted(files.len(), "starting file"));
        let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        changes.push(Change::new(&files[0].path, "", Effect::Code, summary).between((), paths));
    }
    changes
}

/// What was not read may differ unseen, even where it was not read before either.
fn unread(new: &Plugin) -> Vec<Change> {
    // A manifest that cannot be read has its own line.
    let mut faults =
        new.faults.iter().filter(|it| new.document().is_some() || it.path.as_deref() != Some(MANIFEST_FILE));
    let mut changes = Vec::new();
    for fault in faults.by_ref().take(MOST_FAULTS) {
        let summary = format!("Not everything was read: {}", clip(&fault.message, 160));
        let file = fault.path.as_deref().unwrap_or(MANIFEST_FILE);
        changes.push(Change::new(file, "", Effect::Unknown, summary).on_lines(None, fault.line));
    }
    if let more @ 1.. = faults.count() {
        let summary = format!("Not everything was read: {}", counted(more, "more fault"));
        changes.push(Change::new(MANIFEST_FILE, "", Effect::Unknown, summary));
    }
    changes
}

/// The manifest's own flows are told with the fields that make them.
fn embedded_secret(flow: &Flow) -> Option<Change> {
    let Route::StartingFile(path) = &flow.route else { return None };
    let (what, name) = (flow.describe(), starting_place(path).1);
    let change = |effect, verb| {
        let summary = format!("{} {verb} {what} in its starting file {name}", flow.to);
        Change::new(path, format!("secret[{}]", flow.value), effect, summary)
    };
    match flow.status {
        FlowStatus::New => {
            Some(change(Effect::Widens, "gets").between((), &*flow.value).on_lines(None, Some(flow.line)))
        }
        FlowStatus::Gone => {
            Some(change(Effect::Narrows, "no longer gets").between(&*flow.value, ()).on_lines(Some(flow.line), None))
        }
        FlowStatus::Kept => None,
    }
}

/// `config_path` is no privilege, but the same files elsewhere in a container may be something that it runs.
fn relocated(files: &[FileChange], index: &Both<ManifestIndex<'_>>) -> Vec<Change> {
    let kept = files.iter().filter(|file| file.role == Role::Starting && file.status == FileStatus::Unchanged);
    let first_files: BTreeMap<_, _> = kept.rev().map(|file| (starting_place(&file.path).0, file)).collect();
    let mut changes = Vec::new();
    for (service, file) in first_files {
        let (Some(old), Some(new)) = (index.old.services.get(service), index.new.services.get(service)) else {
            continue;
        };
        let [old, new] = [old, new].map(|row| bounded(text(row, "config_path").unwrap_or("/config")));
        if old != new {
            let summary = format!("{service}'s starting files land in {new} (was {old})");
            changes.push(Change::new(&file.path, "", Effect::Code, summary).between(old, new));
        }
    }
    changes
}

/// The service, and the path within its configuration.
fn starting_place(path: &str) -> (&str, &str) {
    path.strip_prefix("config/").and_then(|inside| inside.split_once('/')).unwrap_or(("", path))
}

fn is_unreadable(file: &FileChange) -> bool {
    file.new.as_deref().is_some_and(is_binary)
}

fn code(file: &FileChange, subject: &str) -> Change {
    let what = match file.status {
        FileStatus::Added => "is new".to_owned(),
        FileStatus::Removed => "is removed".to_owned(),
        FileStatus::Renamed => format!("is moved here from {}", file.path_before()),
        FileStatus::Changed | FileStatus::Unchanged => "changes".to_owned(),
    };
    let (caveat, rank) = if is_unreadable(file) { (", and is not text", Rank::Top) } else { ("", Rank::Usual) };
    whole_file(file, Effect::Code, format!("{subject} {what}{caveat}")).ranked(rank)
}

fn target(file: &FileChange) -> Change {
    let [old, new] = [&file.old, &file.new].map(|bytes| Some(Target::read(bytes.as_deref()?).ok()?.to_string()));
    let (effect, summary) = match (&old, &new) {
        (_, None) if file.new.is_some() => (Effect::Unknown, "Names no valid target in targets.toml".to_owned()),
        (_, None) => (Effect::Weakens, "No longer says which lemonfiber it was proved on".to_owned()),
        (Some(old), Some(new)) if old == new => {
            (Effect::Neutral, "Edits targets.toml, and keeps its target".to_owned())
        }
        (Some(old), Some(new)) => {
            (Effect::Neutral, format!("Is proved on lemonfiber {} (was {})", clip(new, 13), clip(old, 13)))
        }
        (None, Some(new)) => (Effect::Neutral, format!("Is proved on lemonfiber {}", clip(new, 13))),
    };
    whole_file(file, effect, summary).between(old, new).routine_as(Routine::ProvedOn)
}
