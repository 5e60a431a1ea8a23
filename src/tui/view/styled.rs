//! Styled text on its way to the screen. All text passes through here, so nothing hidden gets there.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::Palette;
use crate::report::marks::Mark;
use crate::text::{is_hidden, visible};

/// More than any screen shows of one row.
const MOST_CELLS: usize = 8000;

#[derive(Clone, Copy)]
struct Cell {
    c: char,
    width: usize,
    style: Style,
}

/// One line of styled text, in which every hidden character has already become an escape.
#[derive(Clone)]
pub struct StyledText<'a> {
    palette: &'a Palette,
    cells: Vec<Cell>,
}

impl<'a> StyledText<'a> {
    pub fn new(palette: &'a Palette) -> Self {
        Self { palette, cells: Vec::new() }
    }

    #[must_use]
    pub fn with(mut self, text: &str, style: Style) -> Self {
        self.push(text, style);
        self
    }

    #[must_use]
    pub fn with_plain(self, text: &str) -> Self {
        self.with(text, Style::new())
    }

    /// One column, even for no mark.
    #[must_use]
    pub fn with_mark(self, mark: Mark) -> Self {
        let style = self.palette.tone(mark.tone);
        self.with(if mark.sign.is_empty() { " " } else { mark.sign }, style)
    }

    pub fn push(&mut self, text: &str, style: Style) {
        self.push_each(text, |_| style);
    }

    /// `style_at` is given the offset of each character.
    pub fn push_each(&mut self, text: &str, style_at: impl Fn(usize) -> Style) {
        for (offset, c) in text.char_indices().take(MOST_CELLS.saturating_sub(self.cells.len())) {
            match c {
                '\t' => self.put("⇥ ".chars(), style_at(offset).patch(self.palette.quiet)),
                c if is_hidden(c) => self.put(visible(c.encode_utf8(&mut [0; 4])).chars(), self.palette.hidden),
                c => self.put([c], style_at(offset)),
            }
        }
    }

    /// Also marks each place where `needle` stands, in either letter case.
    pub fn push_searched(&mut self, text: &str, style: Style, needle: &str) {
        let (found, highlight) = (matches(text, needle), self.palette.found);
        self.push_each(text, |offset| if within(&found, offset) { highlight } else { style });
    }

    fn put(&mut self, chars: impl IntoIterator<Item = char>, style: Style) {
        self.cells.extend(chars.into_iter().map(|c| Cell { c, width: c.width().unwrap_or(0), style }));
    }

    pub fn width(&self) -> usize {
        self.cells.iter().map(|cell| cell.width).sum()
    }

    /// Exactly `width` columns: cut with an ellipsis, or filled with spaces.
    #[must_use]
    pub fn fitted(mut self, width: usize) -> Self {
        if self.width() > width {
            let kept = fitting(&self.cells, width.saturating_sub(1));
            let style = self.cells[kept].style;
            self.cells.truncate(kept);
            self.put("…".chars().take(width), style);
        }
        self.put(std::iter::repeat_n(' ', width - self.width()), Style::new());
        self
    }

    #[must_use]
    pub fn followed_by(mut self, more: Self) -> Self {
        self.cells.extend(more.cells);
        self
    }

    /// Lays `base` under each cell's own style.
    #[must_use]
    pub fn over(mut self, base: Style) -> Self {
        self.cells.iter_mut().for_each(|cell| cell.style = base.patch(cell.style));
        self
    }

    /// At least one piece, none wider than `width`. Prose breaks after a space where it can.
    pub fn wrapped(self, width: usize, prose: bool) -> Vec<Self> {
        let mut pieces = Vec::new();
        let mut rest = &self.cells[..];
        loop {
            let mut taken = fitting(rest, width).max(1).min(rest.len());
            if prose && taken < rest.len() {
                let space = rest[..=taken].iter().rposition(|cell| cell.c == ' ').filter(|&space| space > taken / 4);
                taken = space.unwrap_or(taken);
            }
            pieces.push(Self { palette: self.palette, cells: rest[..taken].to_vec() });
            rest = &rest[taken..];
            if prose {
                rest = &rest[rest.iter().take_while(|cell| cell.c == ' ').count()..];
            }
            if rest.is_empty() {
                return pieces;
            }
        }
    }

    pub fn line(self) -> Line<'static> {
        let runs = self.cells.chunk_by(|a, b| a.style == b.style || b.width == 0);
        runs.map(|run| Span::styled(run.iter().map(|cell| cell.c).collect::<String>(), run[0].style)).collect()
    }
}

/// How many of the cells fit in `width` columns.
fn fitting(cells: &[Cell], width: usize) -> usize {
    let used = cells.iter().scan(0, |used, cell| {
        *used += cell.width;
        Some(*used)
    });
    used.take_while(|&used| used <= width).count()
}

pub fn matches(text: &str, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    let (text, needle) = (text.to_ascii_lowercase(), needle.to_ascii_lowercase());
    text.match_indices(&needle).map(|(at, found)| at..at + found.len()).collect()
}

/// Whether one of the ranges, which are in order, holds `offset`.
pub fn within(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start <= offset)
}
