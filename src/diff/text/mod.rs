//! The line diff of two files.
//!
//! Nothing is stored for a row: a diff is two indexes of line starts and the runs that join them,
//! and a [`View`] works out any row from those when it is drawn.

mod align;
mod formatting;
mod lines;
mod view;
mod words;

use std::borrow::Cow;

use bytes::Bytes;

pub(super) use self::align::{Deadline, Run, align};
pub use self::formatting::json_tokens;
use self::lines::Lines;
pub use self::lines::{Ending, Line};
pub use self::view::{Gap, Item, Layout, Row, RowKind, View};
pub use self::words::{Emphasis, emphasis, first_difference};
use super::Both;
pub use super::both::Side;
use crate::text::line_at;

/// How far past the first change an opening looks: several screens, and still well under a millisecond.
const OPENING_LINES: usize = 600;

/// Two files, and the runs of lines in which they are equal or differ.
#[derive(Debug)]
pub struct TextDiff {
    files: Both<Lines>,
    runs: Vec<Run>,
    /// For each run, whether it differs only in layout or comments. Empty unless that has been worked out.
    formatting: Vec<bool>,
    binary: bool,
    whole: bool,
}

impl TextDiff {
    /// The whole diff. A file that is absent from one revision is empty there.
    pub fn new(old: Bytes, new: Bytes) -> Self {
        Self::of(Both { old, new }, true)
    }

    /// The diff of the first changes only, at a cost that does not grow with what follows them.
    pub fn opening(old: Bytes, new: Bytes) -> Self {
        let parting = first_difference(&old, &new).unwrap_or(old.len());
        let starts = Both { old: &old, new: &new }.map(|file| {
            let end = memchr::memchr_iter(b'\n', &file[parting..]).nth(OPENING_LINES);
            file.slice(..end.map_or(file.len(), |offset| parting + offset + 1))
        });
        let whole = starts.old.len() == old.len() && starts.new.len() == new.len();
        Self::of(starts, whole)
    }

    fn of(files: Both<Bytes>, whole: bool) -> Self {
        let binary = is_binary(&files.old) || is_binary(&files.new);
        let files = files.map(|bytes| if binary { Lines::unread(bytes) } else { Lines::of(bytes) });
        let mut runs = align(files.as_ref().map(Lines::len), Deadline::soon(), |side, at| files.on(side).raw(at));
        // What differs at the very end of an opening may only be where the two files were cut.
        if !whole && runs.iter().filter(|run| !run.same).count() > 1 {
            runs.pop_if(|run| !run.same);
        }
        Self { files, runs, formatting: Vec::new(), binary, whole }
    }

    /// False for an opening that stopped before the end of the files.
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// Why there are no rows, where either file is not text.
    pub fn binary_notice(&self) -> Option<String> {
        let (old, new) = (&self.files.old.bytes, &self.files.new.bytes);
        match (old.len(), new.len()) {
            _ if !self.binary => None,
            (size, _) if old == new => Some(format!("Binary file, unchanged, {size} bytes")),
            (0, size) => Some(format!("Binary file, added, {size} bytes")),
            (size, 0) => Some(format!("Binary file, removed, {size} bytes")),
            (before, after) => Some(format!("Binary file, changed, {after} bytes (was {before})")),
        }
    }

    /// How many lines are added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        let changed = self.runs.iter().filter(|run| !run.same);
        changed.fold((0, 0), |(added, removed), run| (added + run.new.len(), removed + run.old.len()))
    }

    /// Whether both remove the same lines and add the same lines, wherever in their files.
    pub fn edits_like(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|diff| {
            let mut lines = Vec::new();
            for run in diff.runs.iter().filter(|run| !run.same) {
                lines.extend(run.old.clone().map(|index| ('-', diff.files.old.raw(index))));
                lines.extend(run.new.clone().map(|index| ('+', diff.files.new.raw(index))));
            }
            lines.sort_unstable();
            lines
        });
        !self.binary && !other.binary && ours == theirs
    }

    /// A line's bytes, without its ending.
    pub fn bytes(&self, line: &Line) -> &[u8] {
        &self.files.on(line.side).bytes[line.span.clone()]
    }

    /// A line without its ending. A byte that is not UTF-8 reads `\xNN`; hidden characters are still raw.
    pub fn text(&self, line: &Line) -> Cow<'_, str> {
        let bytes = self.bytes(line);
        str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
            bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
        })
    }

    /// About `length` bytes of a line from `start` on, cut between characters.
    pub fn part(&self, line: &Line, start: usize, length: usize) -> Line {
        let bytes = self.bytes(line);
        let boundary = |at: usize| {
            let at = at.min(bytes.len());
            line.span.start + at + bytes[at..].iter().take(3).take_while(|byte| *byte & 0xC0 == 0x80 && at > 0).count()
        };
        Line { span: boundary(start)..boundary(start.saturating_add(length)), ..line.clone() }
    }

    /// The length of the longer file.
    pub fn most_lines(&self) -> usize {
        self.files.old.len().max(self.files.new.len())
    }
}

/// As git decides it, by a NUL near the start. A file too long to index counts too.
pub fn is_binary(bytes: &[u8]) -> bool {
    u32::try_from(bytes.len()).is_err() || memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some()
}

/// The number of the first line that differs, which is the same in both files.
pub fn first_changed_line(old: &[u8], new: &[u8]) -> Option<u32> {
    first_difference(old, new).map(|offset| line_at(new, offset))
}

#[cfg(test)]
mod tests;
