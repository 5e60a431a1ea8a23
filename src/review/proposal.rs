//! A change to the catalogue, and what the catalogue's own rules make of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::changeset::Changeset;
use super::snapshot::touches_bundle;
use super::{Actor, Snapshot, Subject, SubjectKey, SubjectKind};
use crate::catalogue::bundle::BUNDLE_FILE;
use crate::catalogue::layout::Part;
use crate::catalogue::{FileChanges, ID_COLLISION, ORIGIN_COLLISION, TARGETS_FILE};
use crate::finding::{Finding, Stage};
use crate::git::Difference;
use crate::plugin::source::{File, Files};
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
    pub(super) BASE_FAULT = Warning in Catalogue, "base-fault",
        why: "The base breaks a rule already, in a file that this change leaves alone.",
        fix: "Mend it in a change of its own; `lfreview --ci` on the base shows it in full.";
}

#[derive(Debug)]
pub struct Proposal {
    /// The catalogue at the base's tip.
    pub before: Arc<Snapshot>,
    pub files: FileChanges,
    pub outside: Vec<Difference>,
    pub conflicts: Vec<String>,
    /// What it changes, in the order of keys. Anything that is not one plugin's falls to the catalogue's own subject.
    pub subjects: Vec<Subject>,
    owners: BTreeMap<SubjectKey, Vec<String>>,
}

/// A catalogue, and its findings by subject, before any origin is asked.
#[derive(Debug)]
pub struct Paperwork {
    pub catalogue: Arc<Snapshot>,
    findings: BTreeMap<SubjectKey, Vec<Finding>>,
}

impl Paperwork {
    pub fn of_whole(catalogue: Arc<Snapshot>) -> Self {
        let found = catalogue.findings().to_vec();
        Self::grouping(catalogue, found)
    }

    fn grouping(catalogue: Arc<Snapshot>, found: Vec<(SubjectKey, Finding)>) -> Self {
        let mut findings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, finding) in found {
            findings.entry(key).or_default().push(finding);
        }
        Self { catalogue, findings }
    }

    pub fn about(&self, key: &SubjectKey) -> &[Finding] {
        self.findings.get(key).map_or(&[], Vec::as_slice)
    }
}

impl Proposal {
    pub(super) fn new(before: Arc<Snapshot>, changeset: Changeset) -> Self {
        let Changeset { files, outside, conflicts } = changeset;
        // Only the changed files are parsed, since the queue makes a proposal for every open contribution.
        let bundle = before.files.under(BUNDLE_FILE).filter(|_| touches_bundle(&files));
        let after = Snapshot::of(Files(bundle.map(|(path, file)| (path.clone(), file.clone())).collect())).with(&files);

        let mut owners: BTreeMap<SubjectKey, Vec<String>> = BTreeMap::new();
        for (path, file) in &files {
            for key in owners_of(path, file.as_ref(), &before, &after) {
                owners.entry(key).or_default().push(path.clone());
            }
        }
        if !outside.is_empty() {
            owners.entry(SubjectKey::catalogue()).or_default();
        }
        let subjects = owners.keys().map(|key| Subject::between(&before, &after, key.clone())).collect();
        Self { before, files, outside, conflicts, subjects, owners }
    }

    pub fn of_files(before: Arc<Snapshot>, files: FileChanges) -> Self {
        Self::new(before, Changeset { files, ..Changeset::default() })
    }

    pub fn subject(&self, key: &SubjectKey) -> Option<&Subject> {
        self.subjects.get(self.subjects.binary_search_by(|subject| subject.key.cmp(key)).ok()?)
    }

    /// The catalogue's changed files that are this subject's doing.
    pub fn paths_of(&self, key: &SubjectKey) -> &[String] {
        self.owners.get(key).map_or(&[], Vec::as_slice)
    }

    /// Whether the new target must judge the whole catalogue. Otherwise the base's target judges.
    pub fn moves_target(&self, after: &Snapshot) -> bool {
        after.target != self.before.target
    }

    /// The catalogue as the merge would leave it, and what is wrong with that.
    pub fn paperwork(&self, actor: Actor) -> Paperwork {
        let mut after = self.before.with(&self.files);
        let mut shared = self.own_findings();
        let changes_plugins = self.subjects.iter().any(|subject| subject.key.kind != SubjectKind::Catalogue);
        if self.files.contains_key(TARGETS_FILE) && changes_plugins {
            shared.push(
                TARGET_WITH_PLUGINS
                    .found("this change edits targets.toml, and an entry or a pin as well")
                    .in_file(TARGETS_FILE),
            );
            after = after.with(&[(TARGETS_FILE.to_owned(), self.before.files.0.get(TARGETS_FILE).cloned())].into());
        }

        let changed: HashSet<&SubjectKey> =
            self.subjects.iter().map(|subject| &subject.key).filter(|key| key.kind != SubjectKind::Catalogue).collect();
        let (mut found, others): (Vec<_>, Vec<_>) =
            after.findings().iter().cloned().partition(|(key, _)| changed.contains(key));
        // A collision is found on both of its sides, and is told on the side that changed.
        let mut already_told = vec![&ID_COLLISION, &ORIGIN_COLLISION];
        already_told.retain(|rule| found.iter().any(|(_, finding)| finding.is(rule)));
        let inherited: HashSet<_> =
            self.before.findings().iter().map(|(_, finding)| (&finding.path, &finding.message)).collect();
        for (_, finding) in others.into_iter().filter(|(_, finding)| !already_told.iter().any(|rule| finding.is(rule)))
        {
            if !inherited.contains(&(&finding.path, &finding.message)) || self.answers_for(&finding) {
                shared.push(finding);
            } else if finding.blocks() {
                let warning = BASE_FAULT.found(format!("already on the base: {}", finding.message));
                shared.push(Finding { path: finding.path, line: finding.line, ..warning });
            }
        }
        found.extend(
            self.subjects
                .iter()
                .filter_map(|subject| Some((subject.key.clone(), actor.fault(subject, &self.before, &after)?))),
        );
        found.extend(shared.into_iter().map(|finding| (SubjectKey::catalogue(), finding)));
        Paperwork::grouping(Arc::new(after), found)
    }

    /// Whether a fault that the base has too still stops this change, because the change rests on that file.
    fn answers_for(&self, finding: &Finding) -> bool {
        let path = finding.path.as_deref().unwrap_or_default();
        path == TARGETS_FILE
            || self.files.contains_key(path)
            || (finding.stage == Stage::Bundle && touches_bundle(&self.files))
    }

    fn own_findings(&self) -> Vec<Finding> {
        let conflicts =
            self.conflicts.iter().map(|path| CONFLICT.found(format!("`{path}` conflicts with the base")).in_file(path));
        let paths = self.outside.iter().map(|change| change.path.as_str());
        let outside = self.outside.first().map(|first| {
            CHANGES_OUTSIDE
                .found(format!("it changes files outside plugins/ and bundle/: {}", listed(paths, 5)))
                .in_file(&first.path)
        });
        conflicts.chain(outside).collect()
    }
}

/// Whom a changed file is about. Every file has at least one owner, so that no change goes unlisted.
fn owners_of(path: &str, file: Option<&File>, before: &Snapshot, after: &Snapshot) -> Vec<SubjectKey> {
    let pin = |id: &str| SubjectKey::new(SubjectKind::Pin, id);
    match Part::of(path) {
        Part::Entry(id) => vec![SubjectKey::new(SubjectKind::Entry, id)],
        Part::Copy(id) if before.pin(id).or(after.pin(id)).is_some() => vec![pin(id)],
        Part::Bundle if after.bundle.has_every_pin() => {
            let ids: BTreeSet<&str> =
                before.bundle.pins().chain(after.bundle.pins()).map(|pin| pin.id.as_str()).collect();
            let mut owners: Vec<_> = ids.into_iter().filter(|id| before.pin(id) != after.pin(id)).map(pin).collect();
            let pins_alone = before.bundle.with_pins(after.bundle.pins()).map(|text| File::Regular(text.into()));
            if owners.is_empty() || pins_alone.ok().as_ref() != file {
                owners.push(SubjectKey::catalogue());
            }
            owners
        }
        _ => vec![SubjectKey::catalogue()],
    }
}
