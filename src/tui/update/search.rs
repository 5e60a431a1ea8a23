//! Finds text in the tab on screen, in lines that a diff hides too. Letter case plays no part.

use memchr::memmem;

use crate::diff::text::{Item, Side, View};
use crate::report::marks::Mark;
use crate::text::line_at;
use crate::tui::state::{Body, OpenFile, State, line_on};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// The cursor's own row counts.
    FromHere,
    Forward,
    Backward,
}

pub(super) fn find(state: &mut State, direction: Direction) {
    let needle = state.pane.search.to_ascii_lowercase();
    if needle.is_empty() {
        return;
    }
    let candidates: Vec<usize> = match state.pane.body() {
        Body::Rows(rows) => {
            (0..rows.len()).filter(|&row| rows[row].text().to_ascii_lowercase().contains(&needle)).collect()
        }
        _ => state.pane.file_mut().map(|file| rows_near(file, needle.as_bytes(), direction)).unwrap_or_default(),
    };
    // Only now, since opening a gap moves the rows below it.
    let (cursor, candidates) = (state.pane.cursor(), candidates.into_iter());
    let found = match direction {
        Direction::FromHere => candidates.min_by_key(|&row| (row < cursor, row)),
        Direction::Forward => candidates.min_by_key(|&row| (row <= cursor, row)),
        Direction::Backward => candidates.max_by_key(|&row| (row < cursor, row)),
    };
    match found {
        Some(row) => state.pane.move_to(row),
        None => state.notify(Mark::WARNING, format!("Not found: {}", state.pane.search)),
    }
}

/// For each side, the row of the nearest match, going round the end of the file if need be.
fn rows_near(file: &mut OpenFile, needle: &[u8], direction: Direction) -> Vec<usize> {
    let Some(view) = &mut file.view else { return Vec::new() };
    let cursor = file.text_cursor;
    let fold = || [&file.file.old, &file.file.new].map(|side| side.as_deref().unwrap_or_default().to_ascii_lowercase());
    let start = if direction == Direction::Forward { cursor + 1 } else { cursor };
    let mut lines = Vec::new();
    for (side, text) in [Side::Old, Side::New].into_iter().zip(file.lowercase.get_or_init(fold)) {
        let from = offset_at(view, side, start).unwrap_or(0);
        let found = match direction {
            Direction::Backward => memmem::rfind(&text[..from], needle).or_else(|| memmem::rfind(text, needle)),
            _ => memmem::find(&text[from..], needle).map(|at| from + at).or_else(|| memmem::find(text, needle)),
        };
        lines.extend(found.map(|at| (side, line_at(text, at))));
    }

    let cursor_line = line_on(view, cursor);
    for &(side, line) in &lines {
        view.reveal(side, line);
    }
    file.text_cursor = cursor_line.and_then(|line| view.reveal(line.side, line.number)).unwrap_or(cursor);
    lines.into_iter().filter_map(|(side, line)| view.reveal(side, line)).collect()
}

/// Where, in one side's file, the rows above `row` end.
fn offset_at(view: &View, side: Side, row: usize) -> Option<usize> {
    (0..row).rev().find_map(|above| match view.get(above)? {
        Item::Row(row) => if side == Side::Old { row.old } else { row.new }.map(|line| line.span.end),
        Item::Gap(_) => None,
    })
}
