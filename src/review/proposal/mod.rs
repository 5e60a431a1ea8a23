//! A change to the catalogue, whoever proposes it and wherever it comes from.

mod actor;
mod changeset;
pub mod draft;
pub(super) mod readme_rows;
mod request;
mod rules;
mod subject;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};

pub use self::actor::Actor;
pub(super) use self::changeset::Changeset;
pub(super) use self::rules::BASE_FAULT;
pub use self::subject::{ChangeKind, Listed, Subject, SubjectKey, SubjectKind};
use super::Snapshot;
use super::snapshot::parse;
use crate::catalogue::layout::{Part, is_documentation};
use crate::catalogue::{Catalogue, FileChanges, ParsedFile, TARGETS_FILE, Target};
use crate::diff::text::TextDiff;
use crate::git::Difference;
use crate::parallel::lock;
use crate::plugin::source::File;

/// What a pull request, a branch, the work tree or a draft would do to the catalogue. Its files are parsed once.
#[derive(Debug)]
pub struct Proposal {
    /// The catalogue at the base's tip.
    pub before: Arc<Snapshot>,
    pub files: FileChanges,
    pub outside: Vec<Difference>,
    pub conflicts: Vec<String>,
    /// What it changes, in the order of keys. Anything that is not one plugin's falls to the catalogue's own subject.
    pub subjects: Vec<Subject>,
    pub actor: Actor,
    parsed: Vec<ParsedFile>,
    owners: BTreeMap<SubjectKey, Vec<String>>,
    /// Kept only while a review uses it, since a queue has hundreds of proposals and each is a whole catalogue.
    merged: Mutex<Weak<Snapshot>>,
}

impl Proposal {
    /// A person's proposal; see [`by`](Self::by).
    pub(super) fn new(before: Arc<Snapshot>, changeset: Changeset) -> Self {
        let parsed = parse(&changeset.files);
        Self::of_parsed(before, changeset, parsed)
    }

    pub(super) fn of_parsed(before: Arc<Snapshot>, changeset: Changeset, parsed: Vec<ParsedFile>) -> Self {
        let Changeset { files, outside, conflicts } = changeset;
        // Naming the subjects takes only the changed files, so the rest of the register is not copied.
        let after = before.bundle_alone().with(&parsed);
        let mut owners: BTreeMap<SubjectKey, Vec<String>> = BTreeMap::new();
        for (path, file) in &files {
            for key in owners_of(path, file.as_ref(), &files, &before, &after) {
                owners.entry(key).or_default().push(path.clone());
            }
        }
        if !outside.is_empty() {
            owners.entry(SubjectKey::catalogue()).or_default();
        }
        let subjects = owners.keys().map(|key| Subject::between(&before, &after, key.clone())).collect();
        let (actor, merged) = (Actor::Person, Mutex::default());
        Self { before, files, outside, conflicts, subjects, actor, parsed, owners, merged }
    }

    #[must_use]
    pub fn by(self, actor: Actor) -> Self {
        Self { actor, merged: Mutex::default(), ..self }
    }

    /// The same files on a newer base. `None` where that base has changed one of them.
    pub fn on(&self, base: Arc<Snapshot>) -> Option<Self> {
        if self.files.keys().any(|path| base.files.0.get(path) != self.before.files.0.get(path)) {
            return None;
        }
        Some(Self::of_parsed(base, self.files.clone().into(), self.parsed.clone()).by(self.actor))
    }

    pub fn subject(&self, key: &SubjectKey) -> Option<&Subject> {
        self.subjects.get(self.subjects.binary_search_by(|subject| subject.key.cmp(key)).ok()?)
    }

    /// The catalogue's changed files that are this subject's doing.
    pub fn paths_of(&self, key: &SubjectKey) -> &[String] {
        self.owners.get(key).map_or(&[], Vec::as_slice)
    }

    /// Whether it changes nothing that `read`, the same contribution on an earlier base, did not.
    pub fn is_within(&self, read: &Self) -> bool {
        self.subjects == read.subjects
            && self.outside.iter().all(|change| read.outside.contains(change))
            && self.files.keys().all(|path| self.edits_alike(read, path))
    }

    /// Whether both add and remove the same lines of a file, which others may have changed elsewhere.
    fn edits_alike(&self, other: &Self, path: &str) -> bool {
        let [ours, theirs] = [self, other].map(|it| (it.before.files.0.get(path), it.files.get(path)));
        if ours == theirs {
            return true;
        }
        let [ours, theirs] = [ours, theirs]
            .map(|(old, new)| Some(TextDiff::new(old?.bytes()?.clone(), new?.as_ref()?.bytes()?.clone())));
        ours.zip(theirs).is_some_and(|(ours, theirs)| ours.edits_like(&theirs))
    }

    /// The changed files that are neither catalogue data nor documentation. Any of them may affect a verdict or a secret.
    pub fn sensitive_paths(&self) -> Vec<&str> {
        self.outside.iter().map(|change| change.path.as_str()).filter(|path| !is_documentation(path)).collect()
    }

    /// The target that judges it: the base's, unless moving the target is all that it does to the catalogue.
    pub fn target(&self) -> Option<&Target> {
        match self.parsed.iter().find(|file| file.path == TARGETS_FILE) {
            Some(file) if !self.chooses_its_own_judge() => file.target(),
            _ => self.before.target.as_ref(),
        }
    }

    /// Whether a new target must judge the whole catalogue.
    pub fn moves_target(&self) -> bool {
        self.target() != self.before.target.as_ref()
    }

    fn chooses_its_own_judge(&self) -> bool {
        self.files.contains_key(TARGETS_FILE)
            && self.subjects.iter().any(|subject| subject.key.kind != SubjectKind::Catalogue)
    }

    /// The catalogue as the merge would leave it, under [its target](Self::target).
    pub fn applied(&self) -> Snapshot {
        let mut parsed = self.parsed.clone();
        if self.chooses_its_own_judge() {
            parsed.retain(|file| file.path != TARGETS_FILE);
        }
        self.before.with(&parsed)
    }

    /// [`applied`](Self::applied), with only the findings that this proposal answers for.
    pub fn merged(&self) -> Arc<Snapshot> {
        let mut kept = lock(&self.merged);
        if let Some(merged) = kept.upgrade() {
            return merged;
        }
        let after = self.applied();
        let findings = rules::check(self, &after);
        let merged = Arc::new(after.with_findings(findings));
        *kept = Arc::downgrade(&merged);
        merged
    }

    /// What must pass for it to be accepted: its subjects, or every plugin when it moves the target.
    pub(super) fn keys_to_judge(&self, merged: &Snapshot) -> Vec<SubjectKey> {
        let mut keys: BTreeSet<SubjectKey> = self.subjects.iter().map(|subject| subject.key.clone()).collect();
        if self.moves_target() {
            keys.extend(merged.plugin_keys());
        }
        if !merged.about(&SubjectKey::catalogue()).is_empty() {
            keys.insert(SubjectKey::catalogue());
        }
        keys.into_iter().collect()
    }
}

/// Whom a changed file is about. Every file has at least one owner, so that no change goes unlisted.
fn owners_of(
    path: &str,
    file: Option<&File>,
    files: &FileChanges,
    before: &Catalogue,
    after: &Catalogue,
) -> Vec<SubjectKey> {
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
        Part::Readme => match readme_rows::owners(before.files.0.get(path), file, files) {
            owners if owners.is_empty() => vec![SubjectKey::catalogue()],
            owners => owners,
        },
        _ => vec![SubjectKey::catalogue()],
    }
}
