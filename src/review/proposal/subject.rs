//! What a review is about: one entry or pin, before and after.

use std::sync::Arc;

use serde::Serialize;

use crate::catalogue::bundle::{BUNDLE_FILE, Pin};
use crate::catalogue::{Catalogue, Commit, Entry, Origin, PluginId};
use crate::checks::PluginRole;
use crate::error::{Error, Result};

/// The sort of thing that gets a verdict of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SubjectKind {
    /// Whatever belongs to no one plugin.
    Catalogue,
    Entry,
    Pin,
    /// A folder that no catalogue lists.
    Plugin,
}

/// What a proposal does to one subject. `Pin` is any change to a pin but its removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeKind {
    Add,
    Bump,
    Pin,
    Remove,
    Other,
}

/// Names a subject. An entry and a pin may share an id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct SubjectKey {
    pub kind: SubjectKind,
    /// Raw text: a file that is named like an entry need not have a valid id.
    pub id: String,
}

impl SubjectKey {
    pub fn new(kind: SubjectKind, id: impl ToString) -> Self {
        Self { kind, id: id.to_string() }
    }

    pub fn catalogue() -> Self {
        Self::new(SubjectKind::Catalogue, "catalogue")
    }

    /// The file of the catalogue that lists it.
    pub fn file(&self) -> Option<String> {
        match self.kind {
            SubjectKind::Entry => Some(format!("plugins/{}.toml", self.id)),
            SubjectKind::Pin => Some(BUNDLE_FILE.to_owned()),
            SubjectKind::Catalogue | SubjectKind::Plugin => None,
        }
    }
}

/// A plugin's place in a catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Listed {
    Entry(Arc<Entry>),
    Pin(Arc<Pin>),
}

impl Listed {
    pub fn in_catalogue(catalogue: &Catalogue, key: &SubjectKey) -> Option<Self> {
        match key.kind {
            SubjectKind::Entry => catalogue.entry(&key.id).cloned().map(Self::Entry),
            SubjectKind::Pin => catalogue.pin(&key.id).cloned().map(Arc::new).map(Self::Pin),
            SubjectKind::Catalogue | SubjectKind::Plugin => None,
        }
    }

    pub fn all(catalogue: &Catalogue) -> Vec<Self> {
        let pins = catalogue.bundle.pins().cloned().map(Arc::new).map(Self::Pin);
        catalogue.register().cloned().map(Self::Entry).chain(pins).collect()
    }

    /// The entry or pin that a person names, or an error that says what they may have meant.
    pub fn named(catalogue: &Catalogue, id: &str) -> Result<Self> {
        let in_kind = |kind| Self::in_catalogue(catalogue, &SubjectKey::new(kind, id));
        if let Some(listed) = in_kind(SubjectKind::Entry).or_else(|| in_kind(SubjectKind::Pin)) {
            return Ok(listed);
        }
        let faults = match catalogue.entries.get(id) {
            None if catalogue.bundle.names(id) => catalogue.faults.get(BUNDLE_FILE),
            file => file.map(|file| &file.findings),
        };
        if let Some(fault) = faults.into_iter().flatten().find(|finding| finding.blocks()) {
            return Err(fault.clone().into());
        }
        Err(Error::refused(format!("the catalogue has no plugin `{id}`")).hint(match closest(id, catalogue.ids()) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => "See `plugins/` and `bundle/bundle.toml` for the ids; `lfreview add ORIGIN` registers a plugin."
                .to_owned(),
        }))
    }

    pub fn id(&self) -> &PluginId {
        match self {
            Self::Entry(entry) => &entry.id,
            Self::Pin(pin) => &pin.id,
        }
    }

    pub fn origin(&self) -> &Origin {
        match self {
            Self::Entry(entry) => &entry.origin,
            Self::Pin(pin) => &pin.origin,
        }
    }

    pub fn revision(&self) -> Commit {
        match self {
            Self::Entry(entry) => entry.revision,
            Self::Pin(pin) => pin.revision,
        }
    }

    pub fn pin(&self) -> Option<&Pin> {
        if let Self::Pin(pin) = self { Some(pin) } else { None }
    }

    pub fn key(&self) -> SubjectKey {
        SubjectKey::new(if self.pin().is_some() { SubjectKind::Pin } else { SubjectKind::Entry }, self.id())
    }

    pub fn role(&self) -> PluginRole<'_> {
        if self.pin().is_some() { PluginRole::Pin(self.id()) } else { PluginRole::Entry(self.id()) }
    }
}

fn closest<'a>(typed: &str, ids: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distances = ids.map(|id| (strsim::damerau_levenshtein(&typed, id), id));
    distances.min().filter(|(distance, _)| *distance <= 2).map(|(_, id)| id)
}

/// One thing that a proposal changes, as it is listed before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub key: SubjectKey,
    pub change: ChangeKind,
    /// `None` where it was not listed, or was malformed.
    pub old: Option<Listed>,
    /// `None` where it is removed, or is malformed.
    pub new: Option<Listed>,
}

impl Subject {
    pub fn between(before: &Catalogue, after: &Catalogue, key: SubjectKey) -> Self {
        let (old, new) = (Listed::in_catalogue(before, &key), Listed::in_catalogue(after, &key));
        let pinned = |side: &Option<Listed>| side.as_ref().map(|listed| (listed.origin().clone(), listed.revision()));
        let change = match key.kind {
            SubjectKind::Entry if !after.entries.contains_key(&key.id) => ChangeKind::Remove,
            SubjectKind::Entry if !before.entries.contains_key(&key.id) => ChangeKind::Add,
            SubjectKind::Entry if new.is_some() && pinned(&old) != pinned(&new) => ChangeKind::Bump,
            SubjectKind::Pin if old.is_some() && !after.bundle.names(&key.id) && after.bundle.has_every_pin() => {
                ChangeKind::Remove
            }
            SubjectKind::Pin => ChangeKind::Pin,
            _ => ChangeKind::Other,
        };
        Self { key, change, old, new }
    }

    /// Something judged as it stands, with nothing to compare it with.
    pub fn unchanged(key: SubjectKey, listed: Option<Listed>) -> Self {
        Self { key, change: ChangeKind::Other, old: listed.clone(), new: listed }
    }

    pub fn from(&self) -> Option<Commit> {
        self.old.as_ref().map(Listed::revision)
    }

    pub fn to(&self) -> Option<Commit> {
        self.new.as_ref().map(Listed::revision)
    }

    /// `1a2b3c4 → 5d6e7f8`, or the one revision that there is.
    pub fn movement(&self) -> String {
        match (self.from(), self.to()) {
            (Some(from), Some(to)) if from != to => format!("{} → {}", from.short(), to.short()),
            (from, to) => to.or(from).map(|commit| commit.short()).unwrap_or_default(),
        }
    }
}
