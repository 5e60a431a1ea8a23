//! A file of the review that the reader has opened.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use super::{LineNote, Pass};
use crate::catalogue::Commit;
use crate::diff::text::{Item, Line, Side, TextDiff, View};
use crate::diff::{FileChange, Structure};
use crate::review::Document;
use crate::tui::message::JobId;
use crate::tui::rows::Row;

/// Names one file of a review. A path alone does not: the plugin and the catalogue may each have a file there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileKey {
    pub in_catalogue: bool,
    pub built: Option<(Commit, Commit)>,
    pub path: String,
}

impl FileKey {
    pub fn of(document: &Document) -> Self {
        Self { in_catalogue: document.in_catalogue, built: document.built, path: document.file.path.clone() }
    }

    pub fn names(&self, document: &Document) -> bool {
        self.in_catalogue == document.in_catalogue && self.built == document.built && self.path == document.file.path
    }
}

/// One file, as much of its diff as has arrived, and the reader's place in it.
#[derive(Debug)]
pub struct OpenFile {
    /// The job that works out its diff.
    pub job_id: JobId,
    pub file: FileChange,
    /// The diff by line, and its rows as the reader wants them shown.
    pub diff: Option<Arc<TextDiff>>,
    pub view: Option<View>,
    pub notes: Vec<LineNote>,
    /// Set where the reader asked to hide layout and comments, and that cannot be done.
    pub formatting_is_shown_because: Option<&'static str>,
    /// The diff by structure, which only a recording has, and its rows.
    pub structure: Option<Structure>,
    pub places: Vec<Row>,
    /// The old and the new text in lower case, once they have been searched.
    pub lowercase: OnceCell<[Vec<u8>; 2]>,
    /// The reader asked for the text, or was already reading it when the structure arrived.
    pub raw: bool,
    pub text_cursor: usize,
    /// Until then the cursor stays on the most important note.
    pub reader_has_moved: bool,
    /// Which of its passes `n` is on.
    pub pass: Pass,
    pub place_cursor: Option<usize>,
    pub pending_jump: Option<PendingJump>,
}

/// Where the cursor goes once the whole diff has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingJump {
    Line(Side, u32),
    End,
}

impl OpenFile {
    pub fn new(job_id: JobId, file: FileChange) -> Self {
        Self {
            job_id,
            file,
            diff: None,
            view: None,
            notes: Vec::new(),
            formatting_is_shown_because: None,
            structure: None,
            places: Vec::new(),
            lowercase: OnceCell::new(),
            raw: false,
            text_cursor: 0,
            reader_has_moved: false,
            pass: Pass::FailedChecks,
            place_cursor: None,
            pending_jump: None,
        }
    }

    /// Whether this is that file still. It then shares its bytes, so that asking again compares none.
    pub fn follows(&mut self, file: &FileChange) -> bool {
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

/// The line that a row of a diff shows: the new one, unless it was removed. `None` for a gap.
pub fn line_on(view: &View, row: usize) -> Option<Line> {
    if let Item::Row(row) = view.get(row)? { row.new.or(row.old) } else { None }
}

fn addresses(file: &FileChange) -> [Option<Range<*const u8>>; 2] {
    [&file.old, &file.new].map(|side| side.as_ref().map(|bytes| bytes.as_ptr_range()))
}
