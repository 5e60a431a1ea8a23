//! What the catalogue's own rules make of a proposal, before any origin is asked.

use std::collections::HashSet;

use super::{Proposal, SubjectKey, SubjectKind, readme_rows};
use crate::catalogue::{ID_COLLISION, ORIGIN_COLLISION, TARGETS_FILE};
use crate::finding::{Finding, Stage};
use crate::review::Snapshot;
use crate::review::snapshot::{Findings, touches_bundle};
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
pub(super) fn check(proposal: &Proposal, after: &Snapshot) -> Findings {
    let mut found = Findings::new();
    let mut elsewhere = Vec::new();
    for (key, findings) in after.findings() {
        if key.kind != SubjectKind::Catalogue && proposal.subject(key).is_some() {
            found.insert(key.clone(), findings.clone());
        } else {
            elsewhere.extend(findings);
        }
    }
    // A collision is found on both of its sides, and is told on the side that changed.
    for collision in [&ID_COLLISION, &ORIGIN_COLLISION] {
        if found.values().flatten().any(|finding| finding.is(collision)) {
            elsewhere.retain(|finding| !finding.is(collision));
        }
    }
    for subject in &proposal.subjects {
        let own = found.entry(subject.key.clone()).or_default();
        own.extend(proposal.actor.fault(subject, &proposal.before, after));
        own.extend(readme_rows::check(proposal, subject));
    }

    let shared = found.entry(SubjectKey::catalogue()).or_default();
    shared.extend(about_the_change_itself(proposal));
    let on_the_base: HashSet<_> =
        proposal.before.findings().values().flatten().map(|finding| (&finding.path, &finding.message)).collect();
    for finding in elsewhere {
        if !on_the_base.contains(&(&finding.path, &finding.message)) || rests_on(proposal, finding) {
            shared.push(finding.clone());
        } else if finding.blocks() {
            let warning = BASE_FAULT.found(format!("already on the base: {}", finding.message));
            shared.push(Finding { path: finding.path.clone(), line: finding.line, ..warning });
        }
    }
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
