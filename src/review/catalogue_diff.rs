//! What a change means beyond the plugin's own files: its history, its listing and the stack.

use super::evidence::UNLISTED;
use super::proposal::{BASE_FAULT, readme_rows};
use super::{ChangeKind, Evidence, Lineage, Listed, Proposal, Snapshot, Subject, SubjectKey, SubjectKind, fence};
use crate::catalogue::TARGETS_FILE;
use crate::catalogue::bundle::{BUNDLE_FILE, Pin};
use crate::catalogue::entry::ENTRY_IGNORED_KEY;
use crate::catalogue::layout::is_documentation;
use crate::checks::bundle::{Gives, stack_changes};
use crate::checks::images::IMAGE_PLATFORM;
use crate::checks::{OLDER_SPELLING, OTHER_TARGET, WEAK_ASSERTION};
use crate::diff::{self, Change, Comparison, Effect, Routine};
use crate::finding::{Finding, Rule, Severity};
use crate::plugin::Plugin;
use crate::plugin::document::BYTE_ORDER_MARK;
use crate::plugin::source::File;
use crate::text::{counted, listed};

crate::rules! {
    ROLLBACK = Warning in Fetch, "rollback",
        why: "Going back undoes whatever was fixed since, though every check passes.",
        fix: "Ask why, and read what is undone.";
    REWRITTEN = Warning in Fetch, "history-rewritten",
        why: "The origin's history no longer leads from the revision that was read, which is also what a takeover looks like.",
        fix: "Ask the author why, and read the plugin as if it were new.";
    NEW_ORIGIN = Warning in Fetch, "new-origin",
        why: "Whoever owns the new origin proposes every later revision under this name.",
        fix: "Confirm the move with the old origin's owner.";
    LOOKALIKE = Warning in Catalogue, "lookalike-id",
        why: "An operator who mistypes one id would install the other.",
        fix: "Ask for an id that is easier to tell apart.";
}

/// Warnings that a plugin can carry from one revision to the next without making each bump suspect.
static LASTING: [&Rule; 7] = [
    &IMAGE_PLATFORM,
    &OLDER_SPELLING,
    &WEAK_ASSERTION,
    &OTHER_TARGET,
    &BYTE_ORDER_MARK,
    &ENTRY_IGNORED_KEY,
    &BASE_FAULT,
];

pub(super) fn can_last(finding: &Finding) -> bool {
    finding.severity == Severity::Warning && LASTING.iter().any(|rule| finding.is(rule))
}

pub(super) fn casts_doubt(finding: &Finding) -> bool {
    finding.severity == Severity::Warning && !can_last(finding) && !is_about_history(finding)
}

/// Each of these comes with a change that says the same, and that is never routine.
pub(super) fn is_about_history(finding: &Finding) -> bool {
    [&ROLLBACK, &REWRITTEN, &NEW_ORIGIN].into_iter().any(|rule| finding.is(rule))
}

pub(super) fn reason(effect: Effect, count: usize) -> String {
    let (one, many) = match effect {
        Effect::Widens => ("widens what it may do", "widen what it may do"),
        Effect::Weakens => ("weakens its evidence", "weaken its evidence"),
        Effect::Unknown => ("is of unknown effect", "are of unknown effect"),
        Effect::Code => ("alters what runs", "alter what runs"),
        Effect::Narrows => ("removes what may be relied on", "remove what may be relied on"),
        Effect::Neutral => ("needs reading", "need reading"),
    };
    format!("{} {}", counted(count, "change"), if count == 1 { one } else { many })
}

pub(super) fn compare(proposal: &Proposal, after: &Snapshot, subject: &Subject, evidence: &Evidence) -> Comparison {
    let (old, new) = (evidence.old.as_deref(), evidence.new.as_deref());
    let removed = subject.change == ChangeKind::Remove;
    let mut comparison =
        if new.is_some() || (removed && old.is_some()) { diff::compare(old, new) } else { Comparison::default() };
    let file = subject.key.file().unwrap_or_default();

    let own = match subject.key.kind {
        SubjectKind::Catalogue | SubjectKind::Plugin => {
            fence::told_apart(catalogue_changes(proposal, after), &proposal.before, after)
        }
        SubjectKind::Entry => entry_changes(proposal, subject, &file),
        SubjectKind::Pin => pin_changes(after, subject, evidence),
    };
    for change in own.into_iter().chain(diff::other_files(&evidence.other_files, old, new)) {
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
        comparison.add(Change::new(
            &file,
            "",
            Effect::Neutral,
            "Changes nothing: the default branch has it all already",
        ));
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
            let summary = format!("Comes from a new origin, {} (was {})", new.origin(), old.origin());
            let change = Change::new(file, "origin", Effect::Widens, summary)
                .between(old.origin().as_str(), new.origin().as_str());
            return Some((
                change,
                NEW_ORIGIN.found(format!("the origin changes from {} to {}", old.origin(), new.origin())),
            ));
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

fn entry_changes(proposal: &Proposal, subject: &Subject, file: &str) -> Vec<Change> {
    let (Some(Listed::Entry(old)), Some(new), Some(Some(text))) =
        (&subject.old, &subject.new, proposal.files.get(file))
    else {
        return Vec::new();
    };
    let only_the_revision = *text == File::Regular(old.bumped_to(new.revision()).into());
    let reworded = !only_the_revision && old.origin.identity() == new.origin().identity();
    reworded
        .then(|| {
            Change::new(file, "", Effect::Neutral, "Changes the entry's note, comments or spelling")
                .routine_as(Routine::CatalogueLabel)
        })
        .into_iter()
        .collect()
}

fn pin_changes(after: &Snapshot, subject: &Subject, evidence: &Evidence) -> Vec<Change> {
    fn side<'a>(
        listed: &'a Option<Listed>,
        plugin: Option<&'a Plugin>,
    ) -> Option<(&'a Pin, &'a crate::plugin::Manifest)> {
        listed.as_ref()?.pin().zip(plugin?.manifest())
    }
    let (old, new) = (side(&subject.old, evidence.old.as_deref()), side(&subject.new, evidence.new.as_deref()));
    if new.is_none() && subject.change != ChangeKind::Remove {
        return Vec::new();
    }
    let at = |field: &str| format!("plugin[{}].{field}", subject.key.id);
    let for_the_stack = stack_changes(old, new, &after.bundle).into_iter().map(|change| {
        let effect = match change.gives {
            Gives::More => Effect::Widens,
            Gives::Less => Effect::Narrows,
            Gives::Other => Effect::Unknown,
        };
        let told = Change::new(BUNDLE_FILE, at(change.field), effect, change.summary).between(change.old, change.new);
        // The stack may rely on all else that a pin gives up: a capability, a form, its stage, who moves it.
        if change.field == "port" { told.routine_as(Routine::PrivilegeGivenUp) } else { told }
    });
    let labels = |pin: &Pin| {
        let release = pin.release.as_ref().map_or("none".to_owned(), ToString::to_string);
        [("last_release", pin.last_release.to_string()), ("release", release)]
    };
    let relabelled = old.zip(new).into_iter().flat_map(|((old, _), (new, _))| labels(old).into_iter().zip(labels(new)));
    let relabelled = relabelled.filter(|(old, new)| old != new).map(|((field, old), (_, new))| {
        Change::new(BUNDLE_FILE, at(field), Effect::Neutral, format!("Sets the pin's {field} to {new} (was {old})"))
            .between(old, new)
            .routine_as(Routine::CatalogueLabel)
    });
    for_the_stack.chain(relabelled).collect()
}

fn catalogue_changes(proposal: &Proposal, after: &Snapshot) -> Vec<Change> {
    let verb = |existed: bool, exists: bool| match (existed, exists) {
        (false, _) => "Adds",
        (_, false) => "Removes",
        _ => "Changes",
    };
    let own =
        proposal.paths_of(&SubjectKey::catalogue()).iter().map(|path| match (&proposal.before.target, &after.target) {
            (old, Some(new)) if path == TARGETS_FILE && proposal.moves_target() => {
                let was = old.as_ref().map_or("none".to_owned(), |old| old.short());
                let summary = format!("Judges the catalogue with lemonfiber {} (was {was})", new.short());
                Change::new(path, "", Effect::Unknown, summary)
                    .between(old.as_ref().map(ToString::to_string), new.to_string())
            }
            _ => {
                let verb = verb(proposal.before.files.0.contains_key(path), after.files.0.contains_key(path));
                whole_file(verb, path, "")
            }
        });
    let outside = proposal.outside.iter().map(|change| {
        whole_file(verb(change.old.is_some(), change.new.is_some()), &change.path, ", which is not catalogue data")
    });
    own.chain(outside).collect()
}

/// Accepting any subject merges this too, so none of them is routine.
fn documentation_beside(proposal: &Proposal) -> Option<Change> {
    let outside = proposal.outside.iter().map(|change| &change.path);
    let mut paths: Vec<&String> = proposal.paths_of(&SubjectKey::catalogue()).iter().chain(outside).collect();
    paths.retain(|path| is_documentation(path));
    let summary = format!("Comes with a change to the documentation: {}", listed(&paths, 5));
    Some(Change::new(*paths.first()?, "", Effect::Neutral, summary))
}

fn whole_file(verb: &str, path: &str, remark: &str) -> Change {
    if is_documentation(path) {
        Change::new(path, "", Effect::Neutral, format!("{verb} {path}, which is documentation"))
    } else {
        Change::new(path, "", Effect::Unknown, format!("{verb} {path}{remark}"))
    }
}
