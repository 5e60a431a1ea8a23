//! The README's rows as part of a registration: whose they are, and keeping them in step with the entries.

use super::{ChangeKind, Proposal, Subject, SubjectKey, SubjectKind};
use crate::catalogue::layout::Part;
use crate::catalogue::readme::{PluginTable, README_FILE};
use crate::catalogue::{Catalogue, FileChanges};
use crate::diff::{Change, Effect};
use crate::finding::Finding;
use crate::plugin::source::File;

crate::rules! {
    README_ROW = Note in Catalogue, "readme-row",
        why: "This catalogue's README has a table of its plugins, which is where people look for one.",
        fix: "Add or delete the plugin's row; `lfreview add` and `lfreview remove` do it for you.";
}

/// The changed entries whose rows are all that differs in the README. Empty where anything else does.
pub(super) fn owners(old: Option<&File>, new: Option<&File>, files: &FileChanges) -> Vec<SubjectKey> {
    let (Some(old), Some(new)) = (PluginTable::in_file(old), PluginTable::in_file(new)) else { return Vec::new() };
    let mut ids = Vec::new();
    for path in files.keys() {
        if let Part::Entry(id) = Part::of(path)
            && old.rows_of(id) != new.rows_of(id)
        {
            ids.push(id);
        }
    }
    if old.without(&ids) != new.without(&ids) {
        return Vec::new();
    }
    ids.into_iter().map(|id| SubjectKey::new(SubjectKind::Entry, id)).collect()
}

/// What an entry's own row becomes, in full, since operators read it and follow its link.
pub fn change(proposal: &Proposal, subject: &Subject) -> Option<Change> {
    if !proposal.paths_of(&subject.key).iter().any(|path| path == README_FILE) {
        return None;
    }
    let summary = match table_after(&proposal.before, &proposal.files)?.rows_of(&subject.key.id).join(" ") {
        rows if rows.is_empty() => format!("Takes its row out of {README_FILE}"),
        rows => format!("Lists it in {README_FILE} as {rows}"),
    };
    Some(Change::new(README_FILE, "", Effect::Neutral, summary))
}

/// For an entry that comes without its row, or goes and leaves it behind.
pub(super) fn check(proposal: &Proposal, subject: &Subject) -> Option<Finding> {
    let is_listed = match (subject.key.kind, subject.change) {
        (SubjectKind::Entry, ChangeKind::Add) => true,
        (SubjectKind::Entry, ChangeKind::Remove) => false,
        _ => return None,
    };
    let id = &subject.key.id;
    let message = match (is_listed, table_after(&proposal.before, &proposal.files)?.rows_of(id).is_empty()) {
        (true, true) => format!("the README's table has no row for `{id}`"),
        (false, false) => format!("the README's table still has a row for `{id}`"),
        _ => return None,
    };
    Some(README_ROW.found(message).in_file(README_FILE))
}

/// The README's table, once these `files` have changed.
pub(super) fn table_after<'a>(before: &'a Catalogue, files: &'a FileChanges) -> Option<PluginTable<'a>> {
    PluginTable::in_file(files.get(README_FILE).map_or(before.files.0.get(README_FILE), Option::as_ref))
}
