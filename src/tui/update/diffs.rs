//! Lays out the diffs of the open files, as they arrive and as the reader changes how they are shown.

use std::sync::Arc;

use crate::diff::text::{Item, Layout, Side, View};
use crate::tui::keys::Action;
use crate::tui::message::{Answer, JobId};
use crate::tui::state::{DiffOptions, LineNote, OpenFile, Pass, PendingJump, ReviewPane, State};

const CONTEXT: usize = 3;

pub(super) fn arrived(state: &mut State, job_id: JobId, answer: Answer) {
    let Some(file) = state.pane.open_files.values_mut().find(|file| file.job_id == job_id) else { return };
    match answer {
        Answer::Text(diff) => {
            file.diff = Some(diff);
            lay_out(file, state.pane.options);
        }
        Answer::Structure(structure, places) => {
            // A large recording's text comes first, and is not pulled from under its reader.
            file.raw |= file.view.is_some();
            (file.structure, file.places) = (Some(structure), places);
        }
        Answer::Failed(error) => state.status = Some((&error).into()),
        _ => {}
    }
}

/// The review may arrive after the file does.
pub(super) fn update_notes(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let Some((_, document)) = state.pane.document(&row.documents) else { return };
    let (notes, options) = (LineNote::all(row, document), state.pane.options);
    if let Some(file) = state.pane.file_mut()
        && file.notes != notes
    {
        file.notes = notes;
        lay_out(file, options);
    }
}

pub(super) fn toggle(pane: &mut ReviewPane, action: Action) {
    let options = &mut pane.options;
    match action {
        Action::Expand => options.whole_files = !options.whole_files,
        Action::HideFormatting => options.hide_formatting = !options.hide_formatting,
        _ => options.side_by_side = !options.side_by_side,
    }
    for file in pane.open_files.values_mut() {
        if action == Action::HideFormatting && options.hide_formatting {
            // Keeping the cursor's line would keep it from being hidden.
            file.view = None;
            file.reader_has_moved = false;
        }
        lay_out(file, *options);
    }
}

/// Builds the file's view afresh, with the cursor on the line that it was on.
pub(super) fn lay_out(file: &mut OpenFile, options: DiffOptions) {
    let Some(mut diff) = file.diff.clone() else { return };
    let is_unchanged = diff.counts() == (0, 0);
    let to_read = file.notes.iter().filter(|note| note.pass < Pass::Routine);
    let to_read: Vec<(Side, u32)> = to_read.map(|note| (note.side, note.number)).collect();
    file.formatting_is_shown_because = None;
    if options.hide_formatting && !is_unchanged {
        match diff.hiding_formatting(&file.file.path, &to_read) {
            Ok(without) => diff = Arc::new(without),
            Err(why) => file.formatting_is_shown_because = Some(why),
        }
    }
    let layout = if options.side_by_side { Layout::SideBySide } else { Layout::Unified };
    let mut view = diff.view(layout, if options.whole_files || is_unchanged { usize::MAX / 4 } else { CONTEXT });
    for (side, number) in to_read {
        view.reveal(side, number);
    }

    let jump = if diff.is_whole() { file.pending_jump.take() } else { None };
    file.reader_has_moved |= jump.is_some();
    let row = match (jump, &file.view) {
        (Some(PendingJump::Line(side, line)), _) => view.reveal(side, line),
        (Some(PendingJump::End), _) => view.len().checked_sub(1),
        (None, Some(earlier)) if file.reader_has_moved => same_place(earlier, file.text_cursor, &mut view),
        (None, _) => view.first_change(),
    };
    (file.text_cursor, file.view) = (row.unwrap_or(0), Some(view));

    // A recording may be long enough to arrive in parts, and stays at the part that came first.
    if !file.reader_has_moved
        && !file.file.role.is_recording()
        && let Some(stop) = file.first_stop()
    {
        (file.pass, file.text_cursor) = stop;
    }
}

fn same_place(earlier: &View, row: usize, view: &mut View) -> Option<usize> {
    match earlier.get(row)? {
        Item::Row(row) => row.new.or(row.old).and_then(|line| view.reveal(line.side, line.number)),
        Item::Gap(gap) => view.row_of(Side::New, gap.new),
    }
}
