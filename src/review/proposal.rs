//! A change to the catalogue, and what the catalogue's own rules make of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::changeset::Changeset;
use super::snapshot::touches_bundle;
use super::{ChangeKind, Listed, Snapshot, Subject, SubjectKey, SubjectKind};
use crate::catalogue::bundle::{BUNDLE_FILE, Pin};
use crate::catalogue::layout::Part;
use crate::catalogue::{FileChanges, ID_COLLISION, ORIGIN_COLLISION, PluginId, TARGETS_FILE};
use crate::checks::bundle::release_for;
use crate::finding::{Finding, Stage};
use crate::git::Difference;
use crate::plugin::Manifest;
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
    TRAIN_PIN = Error in Bundle, "train-pin",
        why: "A plugin that builds an image is tagged and pinned with each lemonfiber release, so that the two always match.",
        fix: "Leave it to the release train, which passes --train.";
    NOT_THE_TRAINS = Error in Bundle, "not-the-trains",
        why: "The train's changes get less reading than a person's, so it moves only the pins that are its own.",
        fix: "Make this change by a reviewed pull request, without --train.";
}

/// Who is moving pins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mover {
    #[default]
    Person,
    ReleaseTrain,
}

impl Mover {
    pub fn by_train(train: bool) -> Self {
        if train { Self::ReleaseTrain } else { Self::Person }
    }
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
    pub fn paperwork(&self, mover: Mover) -> Paperwork {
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
                .filter_map(|subject| Some((subject.key.clone(), self.wrong_mover(subject, &after, mover)?))),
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

    /// Who moves a pin is decided by the plugin as it is pinned now.
    fn wrong_mover(&self, subject: &Subject, after: &Snapshot, mover: Mover) -> Option<Finding> {
        let [old, new] = [&subject.old, &subject.new].map(|side| side.as_ref().and_then(Listed::pin));
        if mover == Mover::ReleaseTrain
            && (subject.key.kind == SubjectKind::Entry || subject.change == ChangeKind::Remove)
        {
            let message =
                format!("the train only moves pins, and this is a change of another kind to `{}`", subject.key.id);
            return Some(NOT_THE_TRAINS.found(message).in_file(subject.key.file()?));
        }
        let (old, new) = (old?, new?);
        let moved = (&old.origin, old.revision, &old.release) != (&new.origin, new.revision, &new.release);
        let fault = match (mover, self.before.moves_by_train(&old.id)) {
            (Mover::Person, true) if moved => moves_with_the_train(&old.id),
            (Mover::ReleaseTrain, _) if old.origin.identity() != new.origin.identity() => NOT_THE_TRAINS
                .found(format!("`{}` is pinned from {}, and the train cannot change that", old.id, old.origin)),
            (Mover::ReleaseTrain, false) if !after.moves_by_train(&old.id) => {
                NOT_THE_TRAINS.found(format!("`{}` builds no image, so its pin is not the train's", old.id))
            }
            (Mover::ReleaseTrain, _) => wrong_release(new, after.bundled_manifest(&new.id)?)?,
            _ => return None,
        };
        Some(after.bundle.mark(&old.id, "revision", fault))
    }
}

/// The train sets `release` from the images' tag, so a move that says otherwise is not one that it would make.
fn wrong_release(pin: &Pin, manifest: &Manifest) -> Option<Finding> {
    let why = match release_for(manifest) {
        Ok(Some(release)) if pin.release.is_none() => {
            format!("its images are of release {release}, which the pin leaves out")
        }
        Ok(_) => return None,
        Err(error) => error.message,
    };
    Some(
        NOT_THE_TRAINS
            .found(format!("the train would not pin `{}` so: {why}", pin.id))
            .fix("Write the pin with `lfreview pin --train`."),
    )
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

pub(super) fn moves_with_the_train(id: &PluginId) -> Finding {
    TRAIN_PIN.found(format!("`{id}` builds an image, so its pin moves with the release train"))
}
