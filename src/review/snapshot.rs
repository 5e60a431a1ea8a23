//! A catalogue, with what the rules that need no origin make of it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Listed, SubjectKey, SubjectKind};
use crate::catalogue::bundle::{BUNDLE_FILE, COPIES_FOLDER};
use crate::catalogue::layout::{self, Part};
use crate::catalogue::{Catalogue, FileChanges, ID_COLLISION, ORIGIN_COLLISION, ParsedFile, PluginId, TARGETS_FILE};
use crate::checks::Stack;
use crate::checks::bundle::{self, Copies};
use crate::error::Result;
use crate::finding::Finding;
use crate::plugin::source::{File, Files, Source};
use crate::plugin::{Manifest, Plugin};

/// The catalogue at one moment. It never changes, so its rules are run at most once.
#[derive(Debug)]
pub struct Snapshot {
    catalogue: Catalogue,
    /// Shared with the snapshots made from this one, for as long as they leave the bundle alone.
    bundle: Arc<OnceLock<(Copies, Stack)>>,
    findings: OnceLock<Vec<(SubjectKey, Finding)>>,
    /// For an [excerpt](Self::excerpt): the whole catalogue, and the one plugin of it that this holds.
    excerpt_of: Option<(Arc<Self>, SubjectKey)>,
}

impl Snapshot {
    pub fn read(source: &impl Source) -> Result<Self> {
        layout::read_files(source).map(Self::of)
    }

    pub fn of(files: Files) -> Self {
        Self {
            catalogue: Catalogue::new(files, today()),
            bundle: Arc::default(),
            findings: OnceLock::new(),
            excerpt_of: None,
        }
    }

    #[must_use]
    pub fn with(&self, changes: &[ParsedFile]) -> Self {
        let paths = changes.iter().map(|file| &file.path);
        let bundle = if touches_bundle(paths) { Arc::default() } else { Arc::clone(&self.bundle) };
        Self {
            catalogue: self.catalogue.with(changes),
            bundle,
            findings: OnceLock::new(),
            excerpt_of: self.excerpt_of.clone(),
        }
    }

    /// A catalogue of one plugin, in which that plugin can be moved at a cost that does not grow with the others.
    ///
    /// Its stack, and its findings about anything else, are this catalogue's. They stay true for as long as the
    /// plugin keeps its origin and, if it is a pin, its [footprint](bundle::Footprint).
    pub(super) fn excerpt(self: &Arc<Self>, listed: &Listed) -> Option<Self> {
        let mut files = Files::default();
        let mut paths = vec![TARGETS_FILE.to_owned()];
        match listed.pin() {
            // Rewriting the pins may mend a fault of the file, which only the whole file can show.
            Some(_) if self.faults.get(BUNDLE_FILE).is_some_and(|faults| faults.iter().any(Finding::blocks)) => {
                return None;
            }
            Some(pin) => {
                let text = self.catalogue.bundle.with_pins([pin]).ok()?;
                files.0.insert(BUNDLE_FILE.to_owned(), File::Regular(text.into()));
                paths.extend(self.files.under(&format!("{}/", pin.copy_folder())).map(|(path, _)| path.clone()));
            }
            None => paths.extend(listed.key().file()),
        }
        for path in paths {
            files.0.extend(self.files.0.get(&path).map(|file| (path, file.clone())));
        }
        Some(Self { excerpt_of: Some((Arc::clone(self), listed.key())), ..Self::of(files) })
    }

    /// The services that a recipe may call as part of the stack.
    pub fn stack(&self) -> &Stack {
        match &self.excerpt_of {
            Some((whole, _)) => whole.stack(),
            None => &self.checked_bundle().1,
        }
    }

    pub(super) fn bundled_copy(&self, id: &PluginId) -> Option<&Plugin> {
        self.checked_bundle().0.pins.get(id)?.plugin.as_ref()
    }

    /// The manifest in the bundle's copy of a plugin.
    pub fn bundled_manifest(&self, id: &PluginId) -> Option<&Manifest> {
        self.checked_bundle().0.manifest(id)
    }

    /// Whether a pin is the release train's to move.
    pub fn moves_by_train(&self, id: &PluginId) -> bool {
        self.catalogue
            .bundle
            .pin(id)
            .zip(self.bundled_manifest(id))
            .is_some_and(|(pin, it)| bundle::moves_by_train(pin, it))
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
            let mut findings: Vec<_> = entries.chain(pins).chain(shared).collect();
            if let Some((whole, own)) = &self.excerpt_of {
                findings.retain(|(key, _)| key == own);
                let is_a_collision = |finding: &Finding| finding.is(&ID_COLLISION) || finding.is(&ORIGIN_COLLISION);
                findings.extend(
                    whole.findings().iter().filter(|(key, finding)| key != own || is_a_collision(finding)).cloned(),
                );
            }
            findings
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

/// A catalogue with the findings that need no origin, by subject. Of a proposal, only those that it answers for.
#[derive(Debug)]
pub struct CheckedCatalogue {
    pub snapshot: Arc<Snapshot>,
    by_subject: BTreeMap<SubjectKey, Vec<Finding>>,
}

impl CheckedCatalogue {
    pub fn whole(snapshot: Arc<Snapshot>) -> Self {
        let findings = snapshot.findings().to_vec();
        Self::new(snapshot, findings)
    }

    pub(super) fn new(snapshot: Arc<Snapshot>, findings: Vec<(SubjectKey, Finding)>) -> Self {
        let mut by_subject: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, finding) in findings {
            by_subject.entry(key).or_default().push(finding);
        }
        Self { snapshot, by_subject }
    }

    pub fn about(&self, key: &SubjectKey) -> &[Finding] {
        self.by_subject.get(key).map_or(&[], Vec::as_slice)
    }

    /// Every entry, malformed ones too, then every pin.
    pub(super) fn plugin_keys(&self) -> impl Iterator<Item = SubjectKey> {
        let entries = self.entries.keys().map(|id| SubjectKey::new(SubjectKind::Entry, id));
        entries.chain(self.catalogue.bundle.pins().map(|pin| SubjectKey::new(SubjectKind::Pin, &pin.id)))
    }
}

impl Deref for CheckedCatalogue {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

pub(super) fn parse(changes: &FileChanges) -> Vec<ParsedFile> {
    let today = today();
    changes.iter().map(|(path, file)| ParsedFile::read(path.clone(), file.clone(), today)).collect()
}

pub(super) fn touches_bundle<'a>(mut paths: impl Iterator<Item = &'a String>) -> bool {
    paths.any(|path| matches!(Part::of(path), Part::Bundle | Part::Copy(_)))
}

fn today() -> jiff::civil::Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}
