//! The review pane: which tab and file it shows, and where in them the reader is.

use std::collections::HashMap;

use super::{FileKey, OpenFile, PendingJump};
use crate::catalogue::Commit;
use crate::diff::text::View;
use crate::plugin::Role;
use crate::review::Document;
use crate::review::queue::ItemKey;
use crate::tui::rows::Row;
use crate::user::Config;

/// The parts of a review, in the order of their number keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Summary,
    Manifest,
    Recordings,
    Files,
    Checks,
    Log,
    Image,
    Conversation,
}

impl Tab {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn of(document: &Document) -> Self {
        if document.is_recording() {
            Self::Recordings
        } else if document.file.role == Role::Manifest {
            Self::Manifest
        } else {
            Self::Files
        }
    }

    pub fn shows_files(self) -> bool {
        matches!(self, Self::Manifest | Self::Recordings | Self::Files)
    }
}

/// The reader's place in the review of the queue's current row, and how they like diffs shown.
///
/// The place is forgotten when another review is shown. The preferences last until the program ends.
#[derive(Debug, Default)]
pub struct ReviewPane {
    /// The row, and its revision, that the place belongs to.
    pub of: Option<(ItemKey, Option<Commit>)>,
    pub tab: Tab,
    /// The file that each tab was last on.
    pub tab_files: HashMap<Tab, FileKey>,
    pub open_files: HashMap<FileKey, OpenFile>,
    /// What the current tab shows when it has no file.
    pub rows: Vec<Row>,
    /// `rows` must be built again.
    pub stale: bool,
    /// The cursor of each tab that has no files. Absent until it is moved.
    pub cursors: HashMap<Tab, usize>,
    /// A file to go to once the documents arrive.
    pub wanted_file: Option<String>,
    pub search: String,
    /// How far the text is scrolled sideways, in steps.
    pub shift: usize,

    pub wrap: bool,
    pub options: DiffOptions,
}

/// Which rows a text diff has.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiffOptions {
    pub side_by_side: bool,
    pub whole_files: bool,
    pub hide_formatting: bool,
}

/// What fills the pane below its tabs and its list of files.
pub enum Body<'a> {
    Rows(&'a [Row]),
    Text(&'a View),
    Loading,
}

impl ReviewPane {
    pub fn new(config: &Config) -> Self {
        let options = DiffOptions { side_by_side: config.side_by_side, ..DiffOptions::default() };
        Self { stale: true, wrap: config.wrap, options, ..Self::default() }
    }

    /// Starts at the top of another review.
    pub fn reset(&mut self, of: Option<(ItemKey, Option<Commit>)>) {
        self.of = of;
        self.tab_files.clear();
        self.open_files.clear();
        self.cursors.clear();
        self.show_tab(Tab::Summary);
    }

    pub fn show_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.stale = true;
        self.shift = 0;
    }

    pub fn go_to(&mut self, document: &Document) {
        self.show_tab(Tab::of(document));
        self.tab_files.insert(self.tab, FileKey::of(document));
    }

    /// Which file the current tab is on.
    pub fn file_key(&self) -> Option<&FileKey> {
        self.tab_files.get(&self.tab)
    }

    pub fn file(&self) -> Option<&OpenFile> {
        self.open_files.get(self.file_key()?)
    }

    pub fn file_mut(&mut self) -> Option<&mut OpenFile> {
        self.open_files.get_mut(self.tab_files.get(&self.tab)?)
    }

    pub fn is_on(&self, document: &Document) -> bool {
        Tab::of(document) == self.tab && self.file_key().is_some_and(|key| key.names(document))
    }

    /// The document on screen, with its place among the review's documents.
    pub fn document<'a>(&self, documents: &'a [Document]) -> Option<(usize, &'a Document)> {
        documents.iter().enumerate().find(|(_, document)| self.is_on(document))
    }

    pub fn body(&self) -> Body<'_> {
        match self.file() {
            Some(file) if file.by_structure() => Body::Rows(&file.places),
            Some(file) => file.view.as_ref().map_or(Body::Loading, Body::Text),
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
                file.place_cursor.or_else(|| file.places.iter().position(|row| !row.heading))
            }
            Some(file) => Some(file.text_cursor),
            None => self.cursors.get(&self.tab).copied().or_else(|| self.rows.iter().position(|row| row.starts_here)),
        };
        cursor.unwrap_or(0).min(self.len().saturating_sub(1))
    }

    /// `usize::MAX` is the last row, even of a diff that is still being worked out.
    pub fn move_to(&mut self, row: usize) {
        let clamped = row.min(self.len().saturating_sub(1));
        match self.file_mut() {
            Some(file) if file.by_structure() => file.place_cursor = Some(clamped),
            Some(file) => {
                let is_whole = file.view.as_ref().is_some_and(|view| view.diff().is_whole());
                file.pending_jump = if row == usize::MAX && !is_whole { Some(PendingJump::End) } else { None };
                file.text_cursor = clamped;
                file.reader_has_moved = true;
            }
            None => _ = self.cursors.insert(self.tab, clamped),
        }
    }
}
