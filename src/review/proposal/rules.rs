//! What the catalogue's own rules make of a proposal, before any origin is asked.

use std::collections::HashSet;

use super::{Proposal, SubjectKey, SubjectKind, readme_rows};
use crate::catalogue::{ID_COLLISION, ORIGIN_COLLISION, TARGETS_FILE};
use crate::finding::{Finding, Stage};
use crate::review::Snapshot;
use crate::review::snapshot::touches_bundle;
use crate::text::listed;

crate::rules! {
    CHANGES_OUTSIDE = Warning in Catalogue, "changes-outside",
        why: "The checks judge only catalogue data. A change to the checker or a workflow decides how later contributions are judged.",
        fix: "Read those files, or ask for them in a pull request of their own.";
    TARGET_WITH_PLUGINS = Error in Catalogue, "target-with-plugins",
        why: "A contribution must not choose the build that judges it.",
        fix: "Move targets.toml in a pull request of its own, with `lfreview target`.";
    CONFLICT = Error in Catalogue, "conflict",
        why: "The result of merging cannot be judged until there is one.",
        fix: "Rebase the change on the default branch.";
    pub BASE_FAULT = Warning in Catalogue, "base-fault",
        why: "The base breaks a rule already, in a file that this change leaves alone.",
        fix: "Mend it in a change of its own; `lfreview --ci` on the base shows it in full.";
}

/// Everything that stands against merging `proposal`, which would leave `after`, and whom each finding is about.
pub(super) fn check(proposal: &Proposal, after: &Snapshot) -> Vec<(SubjectKey, Finding)> {
    let (mut found, elsewhere): (Vec<_>, Vec<_>) = after
        .findings()
        .iter()
        .cloned()
        .partition(|(key, _)| key.kind != SubjectKind::Catalogue && proposal.subject(key).is_some());

    let mut shared = about_the_change_itself(proposal);
    // A collision is found on both of its sides, and is told on the side that changed.
    let mut already_told = vec![&ID_COLLISION, &ORIGIN_COLLISION];
    already_told.retain(|rule| found.iter().any(|(_, finding)| finding.is(rule)));
    let on_the_base: HashSet<_> =
        proposal.before.findings().iter().map(|(_, finding)| (&finding.path, &finding.message)).collect();
    for (_, finding) in elsewhere {
        if already_told.iter().any(|rule| finding.is(rule)) {
            continue;
        }
        if !on_the_base.contains(&(&finding.path, &finding.message)) || rests_on(proposal, &finding) {
            shared.push(finding);
        } else if finding.blocks() {
            let warning = BASE_FAULT.found(format!("already on the base: {}", finding.message));
            shared.push(Finding { path: finding.path, line: finding.line, ..warning });
        }
    }
    for subject in &proposal.subjects {
        if let Some(fault) = proposal.actor.fault(subject, &proposal.before, after) {
            found.push((subject.key.clone(), fault));
        }
        if let Some(note) = readme_rows::check(proposal, subject) {
            found.push((subject.key.clone(), note));
        }
    }
    found.extend(shared.into_iter().map(|finding| (SubjectKey::catalogue(), finding)));
    found
}

/// Whether a fault that the base has too still stops this change, because the change rests on that file.
fn rests_on(proposal: &Proposal, finding: &Finding) -> bool {
    let path = finding.path.as_deref().unwrap_or_default();
    path == TARGETS_FILE
        || proposal.files.contains_key(path)
        || (finding.stage == Stage::Bundle && touches_bundle(proposal.files.keys()))
}

fn about_the_change_itself(proposal: &Proposal) -> Vec<Finding> {
    let mut found = Vec::new();
    for path in &proposal.conflicts {
        found.push(CONFLICT.found(format!("`{path}` conflicts with the base")).in_file(path));
    }
    let sensitive = proposal.sensitive_paths();
    if let Some(first) = sensitive.first() {
        let message = format!("it changes files outside plugins/ and bundle/: {}", listed(&sensitive, 5));
        found.push(CHANGES_OUTSIDE.found(message).in_file(*first));
    }
    if proposal.chooses_its_own_judge() {
        let message = "this change edits targets.toml, and an entry or a pin as well";
        found.push(TARGET_WITH_PLUGINS.found(message).in_file(TARGETS_FILE));
    }
    found
}
