//! A diff as it is shown: rows around the changes, and gaps for the rest.

use std::ops::Range;
use std::sync::Arc;

use super::{Line, Run, Side, TextDiff};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One line a row: what a change removes, then what it adds.
    Unified,
    /// A removed line and the line that replaces it share a row.
    SideBySide,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Row(Row),
    Gap(Gap),
}

/// Unchanged lines that are not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    pub lines: usize,
    /// The numbers of the first hidden line.
    pub old: u32,
    pub new: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub kind: RowKind,
    pub old: Option<Line>,
    pub new: Option<Line>,
    /// In a unified view, the line on the other side that this one replaces, or is replaced by.
    pub counterpart: Option<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Same,
    Removed,
    Added,
    /// Side by side only: both lines are present, and differ.
    Replaced,
}

impl Row {
    /// The old and the new line, where one replaces the other.
    pub fn pair(&self) -> Option<(&Line, &Line)> {
        let other = self.counterpart.as_ref();
        self.old.as_ref().or(other).zip(self.new.as_ref().or(other)).filter(|_| self.kind != RowKind::Same)
    }
}

/// Any item is found by its index in logarithmic time, so drawing costs only the rows on screen.
#[derive(Clone, Debug)]
pub struct View {
    diff: Arc<TextDiff>,
    layout: Layout,
    /// For each run, which of its lines are hidden.
    hidden: Vec<Range<usize>>,
    /// For each run, the index of its first item; then the number of items.
    starts: Vec<usize>,
}

impl View {
    pub(super) fn new(diff: Arc<TextDiff>, layout: Layout, context: usize) -> Self {
        let hide = |(index, run): (usize, &Run)| {
            let above = if index == 0 { 0 } else { context };
            let below = if index + 1 == diff.runs.len() { 0 } else { context };
            worth_hiding(if run.same { above..run.old.len().saturating_sub(below) } else { 0..0 })
        };
        let hidden = diff.runs.iter().enumerate().map(hide).collect();
        let mut view = Self { diff, layout, hidden, starts: Vec::new() };
        view.count();
        view
    }

    fn count(&mut self) {
        let height = |(run, hidden): (&Run, &Range<usize>)| match self.layout {
            _ if run.same => run.old.len() - hidden.len() + usize::from(!hidden.is_empty()),
            Layout::Unified => run.old.len() + run.new.len(),
            Layout::SideBySide => run.old.len().max(run.new.len()),
        };
        let ends = self.diff.runs.iter().zip(&self.hidden).map(height).scan(0, |end, height| {
            *end += height;
            Some(*end)
        });
        self.starts = std::iter::once(0).chain(ends).collect();
    }

    pub fn diff(&self) -> &Arc<TextDiff> {
        &self.diff
    }

    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<Item> {
        let at = self.run_at(index)?;
        let (run, hidden, nth) = (&self.diff.runs[at], &self.hidden[at], index - self.starts[at]);
        let old = |nth| run.old.clone().nth(nth).map(|line| self.diff.files.old.line(Side::Old, line));
        let new = |nth| run.new.clone().nth(nth).map(|line| self.diff.files.new.line(Side::New, line));
        let row = |kind, old, new, counterpart| Item::Row(Row { kind, old, new, counterpart });
        Some(match self.layout {
            _ if !hidden.is_empty() && nth == hidden.start => {
                Item::Gap(Gap { lines: hidden.len(), old: old(nth)?.number, new: new(nth)?.number })
            }
            _ if run.same => {
                let nth = if hidden.is_empty() || nth < hidden.start { nth } else { nth + hidden.len() - 1 };
                row(RowKind::Same, old(nth), new(nth), None)
            }
            Layout::Unified => match nth.checked_sub(run.old.len()) {
                None => row(RowKind::Removed, old(nth), None, new(nth)),
                Some(nth) => row(RowKind::Added, None, new(nth), old(nth)),
            },
            Layout::SideBySide => match (old(nth), new(nth)) {
                (old, None) => row(RowKind::Removed, old, None, None),
                (None, new) => row(RowKind::Added, None, new, None),
                (old, new) => row(RowKind::Replaced, old, new, None),
            },
        })
    }

    /// The items from `index` on.
    pub fn items(&self, index: usize) -> impl Iterator<Item = Item> {
        (index..).map_while(|index| self.get(index))
    }

    /// Shows `lines` more of the gap at `index`, on each of its sides that touches a change.
    pub fn expand(&mut self, index: usize, lines: usize) {
        let Some(at) = self.run_at(index).filter(|_| matches!(self.get(index), Some(Item::Gap(_)))) else { return };
        let Range { start, end } = self.hidden[at];
        let start = if at == 0 && self.hidden.len() > 1 { start } else { start.saturating_add(lines) };
        let end = if at + 1 == self.hidden.len() { end } else { end.saturating_sub(lines) };
        self.hidden[at] = worth_hiding(start..end);
        self.count();
    }

    /// The index of the row that holds a line, whose gap is opened if it was hidden.
    pub fn reveal(&mut self, side: Side, number: u32) -> Option<usize> {
        let line = (number as usize).checked_sub(1)?;
        let lines = |run: &Run| if side == Side::Old { run.old.clone() } else { run.new.clone() };
        let at = self.diff.runs.partition_point(|run| lines(run).end <= line);
        let run = self.diff.runs.get(at)?.clone();
        let nth = line - lines(&run).start;
        if self.hidden[at].contains(&nth) {
            self.hidden[at] = 0..0;
            self.count();
        }
        let hidden = &self.hidden[at];
        let skipped = if nth >= hidden.end { hidden.len().saturating_sub(1) } else { 0 };
        let below = if !run.same && side == Side::New && self.layout == Layout::Unified { run.old.len() } else { 0 };
        Some(self.starts[at] + below + nth - skipped)
    }

    /// The first row of the first change.
    pub fn first_change(&self) -> Option<usize> {
        self.diff.runs.iter().position(|run| !run.same).map(|at| self.starts[at])
    }

    /// The first row of the nearest change that starts below `index`.
    pub fn next_change(&self, index: usize) -> Option<usize> {
        let mut later = self.run_at(index)? + 1..self.diff.runs.len();
        later.find(|&at| !self.diff.runs[at].same).map(|at| self.starts[at])
    }

    /// The first row of the nearest change that starts above `index`.
    pub fn previous_change(&self, index: usize) -> Option<usize> {
        let earlier = 0..=self.run_at(index.min(self.len()).checked_sub(1)?)?;
        earlier.rev().find(|&at| !self.diff.runs[at].same).map(|at| self.starts[at])
    }

    fn run_at(&self, index: usize) -> Option<usize> {
        (index < self.len()).then(|| self.starts.partition_point(|&start| start <= index) - 1)
    }
}

/// A gap takes a row itself, so it is no use for a single line.
fn worth_hiding(lines: Range<usize>) -> Range<usize> {
    if lines.len() > 1 { lines } else { 0..0 }
}
