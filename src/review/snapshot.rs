//! A catalogue, with what the rules that need no origin make of it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{SubjectKey, SubjectKind};
use crate::catalogue::bundle::COPIES_FOLDER;
use crate::catalogue::layout::{self, Part};
use crate::catalogue::{Catalogue, FileChanges, PluginId};
use crate::checks::Stack;
use crate::checks::bundle::{self, Copies};
use crate::error::Result;
use crate::finding::Finding;
use crate::plugin::Manifest;
use crate::plugin::source::{Files, Source};

#[derive(Debug)]
pub struct Snapshot {
    catalogue: Catalogue,
    /// Shared with the snapshots made from this one, for as long as they leave the bundle alone.
    bundle: Arc<OnceLock<(Copies, Stack)>>,
    findings: OnceLock<Vec<(SubjectKey, Finding)>>,
}

impl Snapshot {
    pub fn read(source: &impl Source) -> Result<Self> {
        layout::read_files(source).map(Self::of)
    }

    pub fn of(files: Files) -> Self {
        let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
        Self { catalogue: Catalogue::new(files, today), bundle: Arc::default(), findings: OnceLock::new() }
    }

    #[must_use]
    pub fn with(&self, changes: &FileChanges) -> Self {
        let bundle = if touches_bundle(changes) { Arc::default() } else { Arc::clone(&self.bundle) };
        Self { catalogue: self.catalogue.with(changes), bundle, findings: OnceLock::new() }
    }

    /// The services that a recipe may call as part of the stack.
    pub fn stack(&self) -> &Stack {
        &self.checked_bundle().1
    }

    /// The manifest in the bundle's copy of a plugin.
    pub fn bundled_manifest(&self, id: &PluginId) -> Option<&Manifest> {
        self.checked_bundle().0.manifest(id)
    }

    /// Whether a pin is the release train's to move.
    pub fn moves_by_train(&self, id: &PluginId) -> bool {
        self.bundled_manifest(id).is_some_and(Manifest::builds_an_image)
    }

    /// Everything wrong with the catalogue's own files, and whom it is about.
    pub fn findings(&self) -> &[(SubjectKey, Finding)] {
        self.findings.get_or_init(|| {
            let copies = &self.checked_bundle().0;
            let entries = self
                .entries
                .iter()
                .flat_map(|(id, file)| file.findings.iter().map(move |finding| (id.as_str(), finding.clone())));
            let entries = entries
                .chain(self.collisions())
                .map(|(id, finding)| (SubjectKey::new(SubjectKind::Entry, id), finding));
            let pins = copies.pins.iter().flat_map(|(id, copy)| {
                copy.findings.iter().map(move |finding| (SubjectKey::new(SubjectKind::Pin, id), finding.clone()))
            });
            let shared = self
                .faults
                .values()
                .flatten()
                .chain(&copies.whole)
                .map(|finding| (SubjectKey::catalogue(), finding.clone()));
            entries.chain(pins).chain(shared).collect()
        })
    }

    fn checked_bundle(&self) -> &(Copies, Stack) {
        self.bundle.get_or_init(|| {
            let copies = bundle::copies(&self.catalogue.bundle, &self.files.inside(COPIES_FOLDER));
            let stack = Stack::with_bundled(copies.pins.keys().filter_map(|id| copies.manifest(id)));
            (copies, stack)
        })
    }
}

impl Deref for Snapshot {
    type Target = Catalogue;

    fn deref(&self) -> &Catalogue {
        &self.catalogue
    }
}

pub(super) fn touches_bundle(changes: &FileChanges) -> bool {
    changes.keys().any(|path| matches!(Part::of(path), Part::Bundle | Part::Copy(_)))
}
