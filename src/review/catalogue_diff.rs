//! What a change means beyond the plugin's own files: its history, its listing and the stack.

use super::evidence::UNLISTED;
use super::proposal::readme_rows;
use super::{ChangeKind, Evidence, Lineage, Listed, Proposal, Snapshot, Subject, SubjectKey, SubjectKind, fence};
use crate::catalogue::bundle::BUNDLE_FILE;
use crate::catalogue::layout::is_documentation;
use crate::catalogue::{TARGETS_FILE, Target};
use crate::checks::bundle::{Gives, stack_changes};
use crate::diff::{self, Change, Comparison, Effect, Routine};
use crate::finding::Finding;
use crate::plugin::source::File;
use crate::text::{counted, listed};

crate::rules! {
    pub(super) ROLLBACK = Warning in Fetch, "rollback",
        why: "Going back undoes whatever was fixed since, though every check passes.",
        fix: "Ask why, and read what is undone.";
    pub(super) REWRITTEN = Warning in Fetch, "history-rewritten",
        why: "The origin's history no longer leads from the revision that was read, which is also what a takeover looks like.",
        fix: "Ask the author why, and read the plugin as if it were new.";
    pub(super) NEW_ORIGIN = Warning in Fetch, "new-origin",
        why: "Whoever owns the new origin proposes every later revision under this name.",
        fix: "Confirm the move with the old origin's owner.";
    LOOKALIKE = Warning in Catalogue, "lookalike-id",
        why: "An operator who mistypes one id would install the other.",
        fix: "Ask for an id that is easier to tell apart.";
}

pub(super) fn compare(proposal: &Proposal, after: &Snapshot, subject: &Subject, evidence: &Evidence) -> Comparison {
    let (old, new) = (evidence.old.as_deref(), evidence.new.as_deref());
    let removed = subject.change == ChangeKind::Remove;
    let mut comparison =
        if new.is_some() || (removed && old.is_some()) { diff::compare(old, new) } else { Comparison::default() };
    let file = subject.key.file().unwrap_or_default();

    let own = match subject.key.kind {
        SubjectKind::Catalogue | SubjectKind::Plugin => {
            fence::with_fence_move(catalogue_changes(proposal, after), &proposal.before, after)
        }
        SubjectKind::Entry => Vec::from_iter(entry_change(proposal, subject, &file)),
        SubjectKind::Pin => pin_changes(after, subject, evidence),
    };
    for change in own.into_iter().chain(diff::other_files(&evidence.other_files, evidence.has_dockerfile, old, new)) {
        comparison.add(change);
    }
    if let Some((change, warning)) = history(subject, evidence, &file) {
        comparison.lead_with(change);
        comparison.warnings.push(warning.in_file(&file));
    }
    if subject.old.is_none() && subject.new.is_some() {
        comparison.warnings.extend(lookalike(proposal, after, &subject.key.id).map(|warning| warning.in_file(&file)));
    }
    if comparison.changes.is_empty() && proposal.subject(&subject.key).is_some() {
        comparison.add(nothing_to_compare(subject, evidence, &file));
    }
    if subject.key.kind == SubjectKind::Catalogue && proposal.subjects.is_empty() {
        let summary = "Changes nothing: the default branch has it all already";
        comparison.add(Change::new(&file, "", Effect::Neutral, summary));
    }
    if subject.key.kind != SubjectKind::Catalogue {
        for change in readme_rows::change(proposal, subject).into_iter().chain(documentation_beside(proposal)) {
            comparison.add(change);
        }
    }
    comparison
}

fn lookalike(proposal: &Proposal, after: &Snapshot, id: &str) -> Option<Finding> {
    /// Each new id is held against every other, which for more than this takes too long.
    const MOST_SUBJECTS: usize = 100;

    if proposal.subjects.len() > MOST_SUBJECTS {
        let message =
            format!("`{id}` is not compared with other ids, since over {MOST_SUBJECTS} plugins change at once");
        return Some(LOOKALIKE.found(message).fix("Add fewer plugins at a time."));
    }
    let alike = diff::lookalikes(id, after.ids());
    (!alike.is_empty()).then(|| LOOKALIKE.found(format!("`{id}` looks like {}", listed(&alike, 5))))
}

/// Something differs, so it is never shown as no change.
fn nothing_to_compare(subject: &Subject, evidence: &Evidence, file: &str) -> Change {
    let (effect, summary) = match (subject.change, &evidence.new) {
        (ChangeKind::Remove, _) => (Effect::Narrows, "Removes the plugin"),
        _ if evidence.findings.iter().any(|finding| finding.is(&UNLISTED)) => {
            (Effect::Unknown, "Changes files outside the plugin that could not be listed")
        }
        (_, Some(_)) if subject.from() != subject.to() => {
            (Effect::Neutral, "Moves to a commit whose files have the same content")
        }
        (_, None) if subject.new.is_some() => (Effect::Unknown, "Names a revision that could not be read"),
        (_, None) => (Effect::Unknown, "Writes an entry or a pin that is malformed"),
        _ => (Effect::Unknown, "Changes the catalogue's files, and not the plugin"),
    };
    Change::new(file, "", effect, summary).routine_as(Routine::OutsideThePlugin)
}

fn history(subject: &Subject, evidence: &Evidence, file: &str) -> Option<(Change, Finding)> {
    let (old, new) = (subject.old.as_ref()?, subject.new.as_ref()?);
    let (from, to) = (old.revision().short(), new.revision().short());
    let (rule, summary) = match evidence.lineage {
        Lineage::Same | Lineage::Forward { .. } => return None,
        Lineage::NewOrigin => {
            let (old, new) = (old.origin(), new.origin());
            let summary = format!("Comes from a new origin, {new} (was {old})");
            let change = Change::new(file, "origin", Effect::Widens, summary).between(old.as_str(), new.as_str());
            return Some((change, NEW_ORIGIN.found(format!("the origin changes from {old} to {new}"))));
        }
        Lineage::Rollback { commits } => {
            (&ROLLBACK, format!("Rollback: {to} is {} before {from}", counted(commits, "commit")))
        }
        Lineage::Rewritten => (&REWRITTEN, format!("History is rewritten: {to} does not follow from {from}")),
        Lineage::OldIsGone => {
            (&REWRITTEN, format!("History is rewritten: no branch holds {from} any more, so {to} is shown whole"))
        }
    };
    let warning = rule.found(summary[..1].to_lowercase() + &summary[1..]);
    let change = Change::new(file, "revision", Effect::Unknown, summary);
    Some((change.between(old.revision().to_string(), new.revision().to_string()), warning))
}

fn entry_change(proposal: &Proposal, subject: &Subject, file: &str) -> Option<Change> {
    let (Some(Listed::Entry(old)), Some(new)) = (&subject.old, &subject.new) else { return None };
    let only_the_revision = *proposal.files.get(file)?.as_ref()? == File::Regular(old.bumped_to(new.revision()).into());
    if only_the_revision || old.origin.identity() != new.origin().identity() {
        return None;
    }
    let change = Change::new(file, "", Effect::Neutral, "Changes the entry's note, comments or spelling");
    Some(change.routine_as(Routine::CatalogueLabel))
}

fn pin_changes(after: &Snapshot, subject: &Subject, evidence: &Evidence) -> Vec<Change> {
    let [old, new] = [(&subject.old, &evidence.old), (&subject.new, &evidence.new)]
        .map(|(listed, plugin)| listed.as_ref()?.pin().zip(plugin.as_ref()?.manifest()));
    let mut changes = Vec::new();
    if new.is_none() && subject.change != ChangeKind::Remove {
        return changes;
    }
    let at = |field: &str| format!("plugin[{}].{field}", subject.key.id);
    for change in stack_changes(old, new, &after.bundle) {
        let effect = match change.gives {
            Gives::More => Effect::Widens,
            Gives::Less => Effect::Narrows,
            Gives::Other => Effect::Unknown,
        };
        let told = Change::new(BUNDLE_FILE, at(change.field), effect, change.summary).between(change.old, change.new);
        // The stack may rely on all else that a pin gives up: a capability, a form, its stage, who moves it.
        changes.push(if change.field == "port" { told.routine_as(Routine::PrivilegeGivenUp) } else { told });
    }
    let (Some((old, _)), Some((new, _))) = (old, new) else { return changes };
    let last_release = [old, new].map(|pin| pin.last_release.to_string());
    let release = [old, new].map(|pin| pin.release.as_ref().map_or("none".to_owned(), ToString::to_string));
    for (field, [old, new]) in [("last_release", last_release), ("release", release)] {
        if old != new {
            let summary = format!("Sets the pin's {field} to {new} (was {old})");
            let change = Change::new(BUNDLE_FILE, at(field), Effect::Neutral, summary).between(old, new);
            changes.push(change.routine_as(Routine::CatalogueLabel));
        }
    }
    changes
}

fn catalogue_changes(proposal: &Proposal, after: &Snapshot) -> Vec<Change> {
    let (before, mut changes) = (&proposal.before, Vec::new());
    for path in proposal.paths_of(&SubjectKey::catalogue()) {
        changes.push(match &after.target {
            Some(new) if path == TARGETS_FILE && proposal.moves_target() => {
                let was = before.target.as_ref().map_or("none".to_owned(), Target::short);
                let summary = format!("Judges the catalogue with lemonfiber {} (was {was})", new.short());
                let old = before.target.as_ref().map(ToString::to_string);
                Change::new(path, "", Effect::Unknown, summary).between(old, new.to_string())
            }
            _ => whole_file(path, before.files.0.contains_key(path), after.files.0.contains_key(path), ""),
        });
    }
    for file in &proposal.outside {
        changes.push(whole_file(&file.path, file.old.is_some(), file.new.is_some(), ", which is not catalogue data"));
    }
    changes
}

/// Accepting any subject merges this too, so none of them is routine.
fn documentation_beside(proposal: &Proposal) -> Option<Change> {
    let outside = proposal.outside.iter().map(|change| &change.path);
    let mut paths: Vec<&String> = proposal.paths_of(&SubjectKey::catalogue()).iter().chain(outside).collect();
    paths.retain(|path| is_documentation(path));
    let summary = format!("Comes with a change to the documentation: {}", listed(&paths, 5));
    Some(Change::new(*paths.first()?, "", Effect::Neutral, summary))
}

fn whole_file(path: &str, existed: bool, exists: bool, remark: &str) -> Change {
    let verb = match (existed, exists) {
        (false, _) => "Adds",
        (_, false) => "Removes",
        _ => "Changes",
    };
    if is_documentation(path) {
        Change::new(path, "", Effect::Neutral, format!("{verb} {path}, which is documentation"))
    } else {
        Change::new(path, "", Effect::Unknown, format!("{verb} {path}{remark}"))
    }
}
