//! Where a file's lines are.

use std::ops::Range;

use bytes::Bytes;

use crate::diff::both::Side;

/// Where one line is. [`TextDiff::text`](super::TextDiff::text) gives what it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub side: Side,
    /// From 1.
    pub number: u32,
    /// Its bytes in that side's file, without the ending.
    pub span: Range<usize>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Lf,
    CrLf,
    /// The file ends without a line break.
    Missing,
}

impl Ending {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::Missing => "",
        }
    }

    /// What to draw after a changed line, so that a difference in its ending alone can be seen.
    pub fn mark(self) -> Option<&'static str> {
        match self {
            Self::Lf => None,
            Self::CrLf => Some("\\r"),
            Self::Missing => Some(" \\ no newline at end of file"),
        }
    }
}

/// A file, and an index of its lines.
#[derive(Clone, Debug)]
pub struct Lines {
    pub bytes: Bytes,
    /// Where each line starts, then where the last one ends.
    bounds: Vec<u32>,
}

impl Lines {
    /// `bytes` is no longer than a `u32` can count.
    pub fn of(bytes: Bytes) -> Self {
        let unfinished = bytes.last().is_some_and(|last| *last != b'\n').then_some(bytes.len());
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1).chain(unfinished);
        let bounds = std::iter::once(0).chain(ends).map(|offset| offset as u32).collect();
        Self { bytes, bounds }
    }

    /// A file whose lines are not shown.
    pub fn unread(bytes: Bytes) -> Self {
        Self { bytes, bounds: vec![0] }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A line with its ending.
    pub fn raw(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }

    pub fn line(&self, side: Side, index: usize) -> Line {
        let ending = match self.raw(index) {
            [.., b'\r', b'\n'] => Ending::CrLf,
            [.., b'\n'] => Ending::Lf,
            _ => Ending::Missing,
        };
        let span = self.bounds[index] as usize..self.bounds[index + 1] as usize - ending.as_str().len();
        Line { side, number: index as u32 + 1, span, ending }
    }
}
