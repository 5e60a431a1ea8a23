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

/// One row of a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Row(Row),
    Gap(Gap),
}

/// Lines that are not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// How many of them are unchanged.
    pub lines: usize,
    /// How many of them differ, though only in layout or comments.
    pub reformatted: usize,
    /// The numbers of the first hidden line.
    pub old: u32,
    pub new: u32,
}

/// A line of either file, or of both.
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
        if self.kind == RowKind::Same { None } else { self.old.as_ref().or(other).zip(self.new.as_ref().or(other)) }
    }
}

/// Any item is found by its index in logarithmic time, so drawing costs only the rows on screen.
#[derive(Clone, Debug)]
pub struct View {
    diff: Arc<TextDiff>,
    layout: Layout,
    /// For each run, which of its lines are hidden.
    hidden: Vec<Range<usize>>,
    /// For each run, whether it is hidden whole, for its formatting. Such runs in a row share one gap.
    folded: Vec<bool>,
    /// For each run, the index of its first item; then the number of items.
    starts: Vec<usize>,
}

impl TextDiff {
    /// The changes, with `context` unchanged lines around each.
    pub fn view(self: &Arc<Self>, layout: Layout, context: usize) -> View {
        let folded = folded_runs(self);
        let mut hidden = Vec::with_capacity(self.runs.len());
        for (index, run) in self.runs.iter().enumerate() {
            // Context is kept only beside a change that is shown.
            let above = if index > 0 && !folded[index - 1] { context } else { 0 };
            let below = if folded.get(index + 1) == Some(&false) { context } else { 0 };
            hidden.push(worth_hiding(if run.same { above..run.old.len().saturating_sub(below) } else { 0..0 }));
        }
        let mut view = View { diff: Arc::clone(self), layout, hidden, folded, starts: Vec::new() };
        view.count();
        view
    }
}

impl View {
    fn count(&mut self) {
        self.starts = vec![0];
        for (at, (run, hidden)) in self.diff.runs.iter().zip(&self.hidden).enumerate() {
            let height = match self.layout {
                // The last of the runs that share a gap holds its row.
                _ if self.folded[at] => usize::from(self.folded.get(at + 1) != Some(&true)),
                _ if run.same => run.old.len() - hidden.len() + usize::from(!hidden.is_empty()),
                Layout::Unified => run.old.len() + run.new.len(),
                Layout::SideBySide => run.old.len().max(run.new.len()),
            };
            self.starts.push(self.starts[at] + height);
        }
    }

    /// The runs that share the gap which the folded run `last` holds.
    fn fold_ending_at(&self, last: usize) -> Range<usize> {
        self.folded[..last].iter().rposition(|folded| !folded).map_or(0, |shown| shown + 1)..last + 1
    }

    fn folded_gap(&self, last: usize) -> Gap {
        let runs = &self.diff.runs[self.fold_ending_at(last)];
        let mut gap =
            Gap { lines: 0, reformatted: 0, old: runs[0].old.start as u32 + 1, new: runs[0].new.start as u32 + 1 };
        for run in runs {
            if run.same {
                gap.lines += run.old.len();
            } else {
                gap.reformatted += run.old.len().max(run.new.len());
            }
        }
        gap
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
        if self.folded[at] {
            return Some(Item::Gap(self.folded_gap(at)));
        }
        let (run, hidden, nth) = (&self.diff.runs[at], &self.hidden[at], index - self.starts[at]);
        let old = |nth| run.old.clone().nth(nth).map(|line| self.diff.files.old.line(Side::Old, line));
        let new = |nth| run.new.clone().nth(nth).map(|line| self.diff.files.new.line(Side::New, line));
        let row = |kind, old, new, counterpart| Item::Row(Row { kind, old, new, counterpart });
        Some(match self.layout {
            _ if !hidden.is_empty() && nth == hidden.start => {
                Item::Gap(Gap { lines: hidden.len(), reformatted: 0, old: old(nth)?.number, new: new(nth)?.number })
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
        let (Some(at), Some(Item::Gap(_))) = (self.run_at(index), self.get(index)) else { return };
        if self.folded[at] {
            let fold = self.fold_ending_at(at);
            self.folded[fold].fill(false);
            return self.count();
        }
        let Range { start, end } = self.hidden[at];
        let start = if at == 0 && self.hidden.len() > 1 { start } else { start.saturating_add(lines) };
        let end = if at + 1 == self.hidden.len() { end } else { end.saturating_sub(lines) };
        self.hidden[at] = worth_hiding(start..end);
        self.count();
    }

    /// The index of the row that holds a line, whose gap is opened if it was hidden.
    pub fn reveal(&mut self, side: Side, number: u32) -> Option<usize> {
        let (at, nth) = self.run_holding(side, number)?;
        if self.hidden[at].contains(&nth) || self.folded[at] {
            self.hidden[at] = 0..0;
            self.folded[at] = false;
            self.count();
        }
        self.row_of(side, number)
    }

    /// The run that holds a line, and the line's place in it.
    fn run_holding(&self, side: Side, number: u32) -> Option<(usize, usize)> {
        let line = (number as usize).checked_sub(1)?;
        let lines = |run: &Run| if side == Side::Old { run.old.clone() } else { run.new.clone() };
        let at = self.diff.runs.partition_point(|run| lines(run).end <= line);
        Some((at, line - lines(self.diff.runs.get(at)?).start))
    }

    /// The index of the row that holds a line, or of the gap that hides it.
    pub fn row_of(&self, side: Side, number: u32) -> Option<usize> {
        let (at, nth) = self.run_holding(side, number)?;
        let (run, hidden) = (&self.diff.runs[at], &self.hidden[at]);
        if self.folded[at] {
            return Some(self.starts[at]);
        }
        if hidden.contains(&nth) {
            return Some(self.starts[at] + hidden.start);
        }
        let skipped = if nth >= hidden.end { hidden.len().saturating_sub(1) } else { 0 };
        let below = if !run.same && side == Side::New && self.layout == Layout::Unified { run.old.len() } else { 0 };
        Some(self.starts[at] + below + nth - skipped)
    }

    /// The first row of the first change.
    pub fn first_change(&self) -> Option<usize> {
        (0..self.diff.runs.len()).find(|&at| self.is_shown_change(at)).map(|at| self.starts[at])
    }

    /// The first row of the nearest change that starts below `index`.
    pub fn next_change(&self, index: usize) -> Option<usize> {
        let mut later = self.run_at(index)? + 1..self.diff.runs.len();
        later.find(|&at| self.is_shown_change(at)).map(|at| self.starts[at])
    }

    /// The first row of the nearest change that starts above `index`.
    pub fn previous_change(&self, index: usize) -> Option<usize> {
        let earlier = 0..=self.run_at(index.min(self.len()).checked_sub(1)?)?;
        earlier.rev().find(|&at| self.is_shown_change(at)).map(|at| self.starts[at])
    }

    fn is_shown_change(&self, at: usize) -> bool {
        !self.diff.runs[at].same && !self.folded[at]
    }

    fn run_at(&self, index: usize) -> Option<usize> {
        if index < self.len() { Some(self.starts.partition_point(|&start| start <= index) - 1) } else { None }
    }
}

/// Between two real changes, everything from the first difference of formatting to the last.
fn folded_runs(diff: &TextDiff) -> Vec<bool> {
    let mut folded = vec![false; diff.runs.len()];
    for (at, _) in diff.formatting.iter().enumerate().filter(|(_, formatting)| **formatting) {
        folded[at] = true;
        if at >= 2 && folded[at - 2] && diff.runs[at - 1].same {
            folded[at - 1] = true;
        }
    }
    folded
}

/// A gap takes a row itself, so it is no use for a single line.
fn worth_hiding(lines: Range<usize>) -> Range<usize> {
    if lines.len() > 1 { lines } else { 0..0 }
}
