//! The review pane: which tab and file it shows, and where in them the reader is.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::diff::text::{Layout, Side, View};
use crate::diff::{FileChange, Structure};
use crate::plugin::Role;
use crate::review::Document;
use crate::review::queue::ItemKey;
use crate::tui::message::JobId;
use crate::tui::rows::Row;
use crate::user::Config;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Tab {
    #[default]
    Summary,
    Manifest,
    Recordings,
    Files,
    Checks,
    Log,
}

impl Tab {
    pub const ALL: [Self; 6] = [Self::Summary, Self::Manifest, Self::Recordings, Self::Files, Self::Checks, Self::Log];

    pub fn of(document: &Document) -> Self {
        match document.file.role {
            _ if document.is_recording() => Self::Recordings,
            Role::Manifest => Self::Manifest,
            _ => Self::Files,
        }
    }

    pub fn shows_files(self) -> bool {
        matches!(self, Self::Manifest | Self::Recordings | Self::Files)
    }
}

#[derive(Debug)]
pub struct ReviewPane {
    /// Whose review this is.
    pub of: Option<(ItemKey, Option<crate::catalogue::Commit>)>,
    pub tab: Tab,
    /// The file that each tab was last on.
    pub paths: HashMap<Tab, String>,
    /// The files opened so far, by path.
    pub loaded: HashMap<String, OpenFile>,
    /// What a tab shows when it has no file to.
    pub rows: Vec<Row>,
    /// `rows` no longer say what the state does.
    pub stale: bool,
    /// The cursor of each tab that has no files. Absent until it is moved.
    pub cursors: HashMap<Tab, usize>,
    /// A file to go to once the documents arrive.
    pub wanted_file: Option<String>,

    pub search: String,
    /// How far the text is scrolled sideways, in steps.
    pub shift: usize,
    pub layout: Layout,
    pub wrap: bool,
    pub whole_files: bool,
}

/// One file, and as much of its diff as has arrived.
#[derive(Debug)]
pub struct OpenFile {
    pub job_id: JobId,
    pub file: FileChange,
    pub view: Option<View>,
    pub structure: Option<Structure>,
    pub places: Vec<Row>,
    /// The old and the new text in lower case, once they have been searched.
    pub folded: OnceCell<[Vec<u8>; 2]>,
    /// The reader asked for the text, or was already reading it when the structure arrived.
    pub raw: bool,
    pub text_cursor: usize,
    pub place_cursor: Option<usize>,
    /// Where to go once the whole diff is there.
    pub wanted: Option<PendingJump>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingJump {
    Line(Side, u32),
    End,
}

pub enum Body<'a> {
    Rows(&'a [Row]),
    Text(&'a View),
    Loading,
}

impl OpenFile {
    pub fn new(job_id: JobId, file: FileChange) -> Self {
        let (places, folded) = (Vec::new(), OnceCell::new());
        Self {
            job_id,
            file,
            view: None,
            structure: None,
            places,
            folded,
            raw: false,
            text_cursor: 0,
            place_cursor: None,
            wanted: None,
        }
    }

    /// Whether this is that file still. It then shares its bytes, so that asking again compares none.
    pub fn follows(&mut self, file: &FileChange) -> bool {
        let addresses =
            |file: &FileChange| [&file.old, &file.new].map(|side| side.as_ref().map(|bytes| bytes.as_ptr_range()));
        let same = addresses(&self.file) == addresses(file) || self.file == *file;
        if same {
            self.file = file.clone();
        }
        same
    }

    pub fn by_structure(&self) -> bool {
        !self.raw && matches!(self.structure, Some(Structure::Places(_)))
    }
}

impl ReviewPane {
    pub fn new(config: &Config) -> Self {
        Self {
            of: None,
            tab: Tab::Summary,
            paths: HashMap::new(),
            loaded: HashMap::new(),
            rows: Vec::new(),
            stale: true,
            cursors: HashMap::new(),
            wanted_file: None,
            search: String::new(),
            shift: 0,
            layout: if config.side_by_side { Layout::SideBySide } else { Layout::Unified },
            wrap: config.wrap,
            whole_files: false,
        }
    }

    pub fn path(&self) -> Option<&String> {
        self.paths.get(&self.tab)
    }

    pub fn file(&self) -> Option<&OpenFile> {
        self.loaded.get(self.path()?)
    }

    pub fn file_mut(&mut self) -> Option<&mut OpenFile> {
        self.loaded.get_mut(self.paths.get(&self.tab)?)
    }

    pub fn document<'a>(&self, documents: &'a [Document]) -> Option<(usize, &'a Document)> {
        let path = self.path()?;
        documents.iter().enumerate().find(|(_, document)| document.file.path == *path && Tab::of(document) == self.tab)
    }

    pub fn go_to(&mut self, document: &Document) {
        self.tab = Tab::of(document);
        self.paths.insert(self.tab, document.file.path.clone());
        (self.stale, self.shift) = (true, 0);
    }

    pub fn body(&self) -> Body<'_> {
        match self.file() {
            Some(file) if !file.by_structure() => file.view.as_ref().map_or(Body::Loading, Body::Text),
            Some(file) => Body::Rows(&file.places),
            None => Body::Rows(&self.rows),
        }
    }

    pub fn len(&self) -> usize {
        match self.body() {
            Body::Rows(rows) => rows.len(),
            Body::Text(view) => view.len(),
            Body::Loading => 0,
        }
    }

    pub fn cursor(&self) -> usize {
        let cursor = match self.file() {
            Some(file) if file.by_structure() => {
                file.place_cursor.unwrap_or_else(|| file.places.iter().position(|row| !row.heading).unwrap_or(0))
            }
            Some(file) => file.text_cursor,
            None => self
                .cursors
                .get(&self.tab)
                .copied()
                .or_else(|| self.rows.iter().position(|row| row.starts_here))
                .unwrap_or(0),
        };
        cursor.min(self.len().saturating_sub(1))
    }

    pub fn move_to(&mut self, row: usize) {
        let (tab, clamped) = (self.tab, row.min(self.len().saturating_sub(1)));
        match self.file_mut() {
            Some(file) if file.by_structure() => file.place_cursor = Some(clamped),
            Some(file) => {
                let is_whole = file.view.as_ref().is_some_and(|view| view.diff().is_whole());
                file.wanted = (row == usize::MAX && !is_whole).then_some(PendingJump::End);
                file.text_cursor = clamped;
            }
            None => drop(self.cursors.insert(tab, clamped)),
        }
    }
}
