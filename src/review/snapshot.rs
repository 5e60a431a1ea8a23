//! A catalogue, with what the rules that need no origin make of it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Listed, SubjectKey, SubjectKind};
use crate::catalogue::bundle::{BUNDLE_FILE, COPIES_FOLDER};
use crate::catalogue::layout::Part;
use crate::catalogue::{Catalogue, FileChanges, ID_COLLISION, ORIGIN_COLLISION, ParsedFile, PluginId, TARGETS_FILE};
use crate::checks::Stack;
use crate::checks::bundle::{self, Copies};
use crate::finding::Finding;
use crate::plugin::source::{File, Files};
use crate::plugin::{Manifest, Plugin};

/// What the rules that need no origin have found, by the subject that it is about.
pub(super) type Findings = BTreeMap<SubjectKey, Vec<Finding>>;

/// The catalogue at one moment. It never changes, so its rules are run at most once.
#[derive(Debug)]
pub struct Snapshot {
    catalogue: Catalogue,
    /// Shared with the snapshots made from this one, for as long as they leave the bundle alone.
    bundle: Arc<OnceLock<(Copies, Stack)>>,
    findings: OnceLock<Findings>,
    /// For an [excerpt](Self::excerpt): the whole catalogue, and the one plugin of it that this holds.
    excerpt_of: Option<(Arc<Self>, SubjectKey)>,
}

impl Snapshot {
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
        let pinned = self.catalogue.bundle.pin(id).zip(self.bundled_manifest(id));
        pinned.is_some_and(|(pin, manifest)| bundle::moves_by_train(pin, manifest))
    }

    /// Every entry, malformed ones too, then every pin.
    pub(super) fn plugin_keys(&self) -> impl Iterator<Item = SubjectKey> {
        let entries = self.entries.keys().map(|id| SubjectKey::new(SubjectKind::Entry, id));
        entries.chain(self.catalogue.bundle.pins().map(|pin| SubjectKey::new(SubjectKind::Pin, &pin.id)))
    }

    /// What the catalogue's own files have against one subject.
    pub(super) fn about(&self, key: &SubjectKey) -> &[Finding] {
        self.findings().get(key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| self.check())
    }

    /// The result of a proposal has the findings that the proposal answers for, in place of all of its own.
    pub(super) fn with_findings(self, findings: Findings) -> Self {
        Self { findings: findings.into(), ..self }
    }

    fn check(&self) -> Findings {
        let mut found = Findings::new();
        let mut add = |key: SubjectKey, findings: &[Finding]| {
            if !findings.is_empty() {
                found.entry(key).or_default().extend_from_slice(findings);
            }
        };
        for (id, file) in &self.entries {
            add(SubjectKey::new(SubjectKind::Entry, id), &file.findings);
        }
        for (id, collision) in self.collisions() {
            add(SubjectKey::new(SubjectKind::Entry, id), &[collision]);
        }
        let copies = &self.checked_bundle().0;
        for (id, copy) in &copies.pins {
            add(SubjectKey::new(SubjectKind::Pin, id), &copy.findings);
        }
        for faults in self.faults.values().chain([&copies.whole]) {
            add(SubjectKey::catalogue(), faults);
        }

        let Some((whole, own)) = &self.excerpt_of else { return found };
        let mut in_whole = whole.findings().clone();
        let of_own = in_whole.entry(own.clone()).or_default();
        of_own.retain(|finding| finding.is(&ID_COLLISION) || finding.is(&ORIGIN_COLLISION));
        of_own.splice(..0, found.remove(own).unwrap_or_default());
        in_whole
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
