//! A whole catalogue, parsed, and the rules that span its files.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::civil::Date;

use super::bundle::{Bundle, Pin};
use super::layout::{Part, readable};
use super::{Entry, Origin, TARGETS_FILE, Target};
use crate::finding::{Finding, Stage};
use crate::plugin::document::Document;
use crate::plugin::source::{File, Files};

crate::rules! {
    NO_TARGET = Error in Catalogue, "no-catalogue-target",
        why: "A catalogue names the lemonfiber build that judges it.",
        fix: "Add a `targets.toml` holding `lemonfiber = \"X.Y.Z\"`, or name the catalogue's folder with -C.";
    pub ORIGIN_COLLISION = Error in Catalogue, "origin-collision",
        why: "One repository holds one plugin, so two names for it would install the same thing.",
        fix: "Keep one of the two.";
    pub ID_COLLISION = Error in Catalogue, "id-collision",
        why: "An operator who asks for a name must get one plugin, from one origin.",
        fix: "Give the registered plugin another id.";
}

/// New content by path; `None` where a file is gone.
pub type FileChanges = BTreeMap<String, Option<File>>;

/// One file under `plugins/` that is named like an entry.
#[derive(Debug)]
pub struct EntryFile {
    /// `None` where the file is refused.
    pub entry: Option<Arc<Entry>>,
    pub findings: Vec<Finding>,
}

/// Cheap to copy with a few files changed, which is how every contribution is judged.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub files: Files,
    /// By the stem of the file's name.
    pub entries: BTreeMap<String, Arc<EntryFile>>,
    pub target: Option<Target>,
    pub bundle: Arc<Bundle>,
    /// What is wrong with each file that is neither an entry nor a copy, by path.
    pub faults: BTreeMap<String, Vec<Finding>>,
}

impl Catalogue {
    pub fn new(files: Files, today: Date) -> Self {
        let mut catalogue = Self::default();
        catalogue.set(ParsedFile::read(TARGETS_FILE.to_owned(), None, today));
        for (path, file) in files.0 {
            catalogue.set(ParsedFile::read(path, Some(file), today));
        }
        catalogue
    }

    #[must_use]
    pub fn with(&self, changes: &[ParsedFile]) -> Self {
        let mut changed = self.clone();
        for file in changes {
            changed.set(file.clone());
        }
        changed
    }

    /// A catalogue that holds this one's bundle, and nothing else.
    #[must_use]
    pub fn bundle_alone(&self) -> Self {
        Self { bundle: Arc::clone(&self.bundle), ..Self::default() }
    }

    pub fn entry(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(id)?.entry.as_ref()
    }

    pub fn register(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.values().filter_map(|file| file.entry.as_ref())
    }

    pub fn pin(&self, id: &str) -> Option<&Pin> {
        self.bundle.pin(&id.parse().ok()?)
    }

    /// Every id in use, in the register or the bundle.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str).chain(self.bundle.pins().map(|pin| pin.id.as_str()))
    }

    /// The rules that span files. Each finding is given to every entry involved, with that entry's id.
    pub fn collisions(&self) -> Vec<(&str, Finding)> {
        let pins = self.bundle.pins().map(|pin| (pin.id.as_str(), &pin.origin, "the bundle's"));
        let entries = self.register().map(|entry| (entry.id.as_str(), &entry.origin, "the entry"));
        let mut by_origin: HashMap<&str, Vec<(&str, &Origin, &str)>> = HashMap::new();
        for holder in pins.chain(entries) {
            by_origin.entry(holder.1.identity()).or_default().push(holder);
        }

        let mut collisions = Vec::new();
        for entry in self.register() {
            let (id, origin) = (entry.id.as_str(), &entry.origin);
            let mut add =
                |finding: Finding| collisions.push((id, finding.at(Entry::path_for(&entry.id), entry.origin_line)));
            if let Some((other, its_origin, kind)) =
                by_origin[origin.identity()].iter().find(|(other, ..)| *other != id)
            {
                let message = format!("`{id}` ({origin}) and {kind} `{other}` ({its_origin}) are one repository");
                add(ORIGIN_COLLISION.found(message));
            }
            if let Some(pin) = self.bundle.pin(&entry.id).filter(|pin| pin.origin.identity() != origin.identity()) {
                add(ID_COLLISION.found(format!("`{id}` is registered from {origin}, and bundled from {}", pin.origin)));
            }
        }
        collisions
    }

    fn set(&mut self, ParsedFile { path, file, content, faults }: ParsedFile) {
        match content {
            Content::Outside => return,
            Content::Entry(stem, Some(entry)) => drop(self.entries.insert(stem, entry)),
            Content::Entry(stem, None) => drop(self.entries.remove(&stem)),
            Content::Target(target) => self.target = target,
            Content::Bundle(bundle) => self.bundle = bundle,
            Content::Unparsed => {}
        }
        if faults.is_empty() {
            self.faults.remove(&path);
        } else {
            self.faults.insert(path.clone(), faults);
        }
        match file {
            Some(file) => self.files.0.insert(path, file),
            None => self.files.0.remove(&path),
        };
    }
}

/// One file of a catalogue, or its absence, ready to be put into any catalogue without being parsed again.
#[derive(Clone, Debug)]
pub struct ParsedFile {
    pub path: String,
    file: Option<File>,
    content: Content,
    faults: Vec<Finding>,
}

#[derive(Clone, Debug)]
enum Content {
    Outside,
    Entry(String, Option<Arc<EntryFile>>),
    Target(Option<Target>),
    Bundle(Arc<Bundle>),
    Unparsed,
}

impl ParsedFile {
    pub fn read(path: String, file: Option<File>, today: Date) -> Self {
        let bytes = file.as_ref().map(|file| readable(&path, file));
        let (content, faults) = match (Part::of(&path), bytes) {
            (Part::Outside, _) => (Content::Outside, Vec::new()),
            (Part::Entry(stem), None) => (Content::Entry(stem.to_owned(), None), Vec::new()),
            (Part::Entry(stem), Some(bytes)) => {
                let (entry, findings) =
                    bytes.map_or_else(|fault| (None, vec![fault]), |bytes| Entry::read(&path, bytes));
                let entry = Arc::new(EntryFile { entry: entry.map(Arc::new), findings });
                (Content::Entry(stem.to_owned(), Some(entry)), Vec::new())
            }
            (Part::Targets, bytes) => {
                let missing = || Err(NO_TARGET.found("there is no targets.toml").in_file(TARGETS_FILE));
                let document =
                    bytes.unwrap_or_else(missing).and_then(|bytes| Document::parse(&path, bytes, Stage::Catalogue));
                let portability = document.as_ref().ok().and_then(Document::portability);
                let target = document.and_then(|document| Target::in_document(&document));
                (Content::Target(target.clone().ok()), target.err().into_iter().chain(portability).collect())
            }
            (Part::Bundle, bytes) => {
                let (bundle, findings) = match bytes {
                    Some(Ok(bytes)) => Bundle::read(bytes, today),
                    Some(Err(fault)) => (Bundle::default(), vec![fault]),
                    None => Default::default(),
                };
                (Content::Bundle(Arc::new(bundle)), findings)
            }
            // The bundle's rules judge the copies.
            (Part::Copy(_) | Part::Readme, _) => (Content::Unparsed, Vec::new()),
            (Part::Note | Part::Stray, bytes) => (Content::Unparsed, bytes.and_then(Result::err).into_iter().collect()),
        };
        Self { path, file, content, faults }
    }

    pub fn entry(&self) -> Option<&Arc<Entry>> {
        if let Content::Entry(_, Some(file)) = &self.content { file.entry.as_ref() } else { None }
    }

    pub fn target(&self) -> Option<&Target> {
        if let Content::Target(target) = &self.content { target.as_ref() } else { None }
    }
}
