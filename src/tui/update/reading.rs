//! Keys that move through one review, and the diffs that arrive for it.

use std::sync::Arc;

use super::search::{self, Direction};
use super::{deciding, moved, settle, show_tab, tools};
use crate::diff::text::{Item, Layout, Side, TextDiff, View};
use crate::report::marks::Mark;
use crate::review::Document;
use crate::text::visible;
use crate::tui::keys::Action;
use crate::tui::message::{Answer, Effect, JobId};
use crate::tui::rows::Link;
use crate::tui::state::{Body, Focus, OpenFile, PendingJump, QueueRow, ReviewPane, State, Tab};
use crate::user::Mark as Saved;

const CONTEXT: usize = 3;
const EXPAND_BY: usize = 20;

pub(super) fn act(state: &mut State, action: Action) {
    let tab_after = |steps: usize| Tab::ALL[(state.pane.tab as usize + steps) % Tab::ALL.len()];
    let searching = !state.pane.search.is_empty();
    match action {
        Action::Summary => show_tab(state, Tab::Summary),
        Action::Manifest => show_tab(state, Tab::Manifest),
        Action::Recordings => show_tab(state, Tab::Recordings),
        Action::Files => show_tab(state, Tab::Files),
        Action::Checks => show_tab(state, Tab::Checks),
        Action::Log => show_tab(state, Tab::Log),
        Action::NextTab => show_tab(state, tab_after(1)),
        Action::PreviousTab => show_tab(state, tab_after(Tab::ALL.len() - 1)),
        Action::Back if searching => state.pane.search.clear(),
        Action::Back => state.focus = Focus::Queue,
        Action::Left if state.pane.shift == 0 => state.focus = Focus::Queue,
        Action::Left => state.pane.shift -= 1,
        Action::Right => state.pane.shift += usize::from(matches!(state.pane.body(), Body::Text(_))),
        Action::Open => follow(state),
        Action::Next if searching => search::find(state, Direction::Forward),
        Action::Previous if searching => search::find(state, Direction::Backward),
        Action::Next | Action::Previous => next_change(state, action == Action::Next),
        Action::NextFile | Action::PreviousFile => drop(next_file(state, action == Action::NextFile, |_| true)),
        Action::MarkRead => mark_read(state),
        Action::Raw => state.pane.file_mut().into_iter().for_each(|file| file.raw = !file.raw),
        Action::Wrap => state.pane.wrap = !state.pane.wrap,
        Action::SideBySide | Action::Expand => lay_out(&mut state.pane, action),
        Action::Copy => copy(state, current_text(&state.pane)),
        Action::Difftastic | Action::Explore => tools::launch(state, action),
        _ => moved(action, state.pane.cursor(), state.page()).into_iter().for_each(|row| state.pane.move_to(row)),
    }
}

pub(super) fn loaded(state: &mut State, job_id: JobId, answer: Answer) {
    let (layout, whole_files) = (state.pane.layout, state.pane.whole_files);
    let Some(file) = state.pane.open_files.values_mut().find(|file| file.job_id == job_id) else { return };
    match answer {
        Answer::Text(diff) => show_text(file, &diff, layout, whole_files),
        Answer::Structure(structure, places) => {
            // A large recording's text comes first, and is not pulled from under its reader.
            file.raw |= file.view.is_some();
            (file.structure, file.places) = (Some(structure), places);
        }
        Answer::Failed(error) => state.status = Some((&error).into()),
        _ => {}
    }
}

/// Lays a diff out afresh, with the cursor on the line that it was on.
fn show_text(file: &mut OpenFile, diff: &Arc<TextDiff>, layout: Layout, whole_files: bool) {
    let unchanged = diff.counts() == (0, 0);
    let mut view = diff.view(layout, if whole_files || unchanged { usize::MAX / 4 } else { CONTEXT });
    let was_on = file
        .view
        .as_ref()
        .and_then(|old| line_at(old, file.text_cursor))
        .map(|(side, line)| PendingJump::Line(side, line));
    let row = match if diff.is_whole() { file.pending_jump.take().or(was_on) } else { was_on } {
        Some(PendingJump::Line(side, line)) => view.reveal(side, line),
        Some(PendingJump::End) => view.len().checked_sub(1),
        None => view.first_change(),
    };
    (file.text_cursor, file.view) = (row.unwrap_or(0), Some(view));
}

fn line_at(view: &View, row: usize) -> Option<(Side, u32)> {
    match view.get(row)? {
        Item::Row(row) => row.new.or(row.old).map(|line| (line.side, line.number)),
        Item::Gap(gap) => Some((Side::New, gap.new)),
    }
}

fn lay_out(pane: &mut ReviewPane, action: Action) {
    match (action, pane.layout) {
        (Action::Expand, _) => pane.whole_files = !pane.whole_files,
        (_, Layout::Unified) => pane.layout = Layout::SideBySide,
        (_, Layout::SideBySide) => pane.layout = Layout::Unified,
    }
    for file in pane.open_files.values_mut() {
        if let Some(diff) = file.view.as_ref().map(|view| Arc::clone(view.diff())) {
            show_text(file, &diff, pane.layout, pane.whole_files);
        }
    }
}

fn follow(state: &mut State) {
    let cursor = state.pane.cursor();
    let link = match state.pane.body() {
        Body::Rows(rows) => rows.get(cursor).and_then(|row| row.link.clone()),
        _ => {
            return state
                .pane
                .file_mut()
                .and_then(|file| file.view.as_mut())
                .into_iter()
                .for_each(|view| view.expand(cursor, EXPAND_BY));
        }
    };
    match link {
        Some(Link::Commit(commit)) => deciding::review_commit(state, commit),
        Some(Link::File { path, line }) => go_to_line(state, &path, line),
        None => {}
    }
}

fn go_to_line(state: &mut State, path: &str, line: Option<(Side, u32)>) {
    let documents = state.list.current().map_or(&[][..], |row| &row.documents);
    let in_a_copy =
        |document: &&Document| path.starts_with("bundle/") && path.splitn(4, '/').nth(3) == Some(&document.file.path);
    // A row of a recording's structure leads to its own text, whatever other file has that path.
    let on_screen = state.pane.document(documents).map(|(_, document)| document);
    let mut candidates = on_screen.into_iter().chain(documents);
    let Some(document) =
        candidates.find(|document| document.file.path == path).or_else(|| documents.iter().find(in_a_copy))
    else {
        return state.notify(Mark::NOTE, format!("{path} is not among this review's files"));
    };
    let from_its_structure = state.pane.is_on(document);
    state.pane.go_to(document);
    settle(state);
    let (layout, whole_files) = (state.pane.layout, state.pane.whole_files);
    if let (Some(file), Some((side, line))) = (state.pane.file_mut(), line) {
        file.raw |= from_its_structure || line > 1;
        file.pending_jump = Some(PendingJump::Line(side, line));
        if let Some(diff) = file.view.as_ref().map(|view| Arc::clone(view.diff())) {
            show_text(file, &diff, layout, whole_files);
        }
    }
}

fn next_change(state: &mut State, forward: bool) {
    state.focus = Focus::Review;
    let cursor = state.pane.cursor();
    let within = match state.pane.body() {
        Body::Text(view) if forward => view.next_change(cursor).or((!view.diff().is_whole()).then_some(cursor)),
        Body::Text(view) => view.previous_change(cursor),
        // Going on now would pass over changes that have not been shown.
        Body::Loading => Some(cursor),
        Body::Rows(rows) if state.pane.tab.shows_files() => {
            let mut places = (0..rows.len()).filter(|&row| rows[row].link.is_some());
            if forward { places.find(|&row| row > cursor) } else { places.rfind(|&row| row < cursor) }
        }
        Body::Rows(_) => None,
    };
    match within {
        Some(row) => state.pane.move_to(row),
        None if next_file(state, forward, Document::is_changed) => {}
        None => {
            state.notify(Mark::NOTE, if forward { "That was the last change" } else { "That was the first change" })
        }
    }
}

/// Goes on through the tabs, and answers whether there was a file to go to.
fn next_file(state: &mut State, forward: bool, wanted: impl Fn(&Document) -> bool) -> bool {
    let Some(row) = state.list.current() else { return false };
    let here = (state.pane.tab, state.pane.document(&row.documents).map(|(index, _)| index));
    let candidates = row.documents.iter().enumerate().filter(|(_, document)| wanted(document));
    let candidates = candidates.map(|(index, document)| ((Tab::of(document), Some(index)), document));
    let next = match forward {
        true => candidates.filter(|(place, _)| *place > here).min_by_key(|(place, _)| *place),
        false => candidates.filter(|(place, _)| *place < here).max_by_key(|(place, _)| *place),
    };
    let Some((_, document)) = next else { return false };
    state.pane.go_to(document);
    state.focus = Focus::Review;
    true
}

fn mark_read(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let shown = !matches!(state.pane.body(), Body::Loading);
    if let Some((_, document)) = state.pane.document(&row.documents) {
        match document.mark {
            _ if !shown || row.review.is_none() => return,
            Some(mark) => {
                let was_read = state.marks.is_read(&mark);
                let mark = if was_read { Saved::Unread(mark) } else { Saved::Read(mark) };
                state.marks.apply(&mark);
                state.start_untracked(Effect::SaveMark(mark));
                if was_read {
                    return;
                }
            }
            None => {}
        }
    }
    let marks = state.marks.clone();
    let unread = |document: &Document| QueueRow::is_unread(document, &marks);
    if !next_file(state, true, unread) && !next_file(state, false, unread) {
        show_tab(state, Tab::Summary);
        if state.list.current().is_some_and(|row| row.review.is_some()) {
            state.notify(Mark::DONE, "Every changed file is read");
        }
    }
}

fn current_text(pane: &ReviewPane) -> String {
    match pane.body() {
        Body::Rows(rows) => rows.get(pane.cursor()).map_or_else(String::new, |row| match &row.link {
            Some(Link::Commit(commit)) => commit.to_string(),
            _ => row.text(),
        }),
        Body::Text(view) => match view.get(pane.cursor()) {
            Some(Item::Row(row)) => {
                row.new.or(row.old).map(|line| view.diff().text(&line).into_owned()).unwrap_or_default()
            }
            _ => String::new(),
        },
        Body::Loading => String::new(),
    }
}

/// As it is shown, so that pasting it into a shell or a comment hides nothing.
pub(super) fn copy(state: &mut State, text: String) {
    if !text.is_empty() {
        let text = visible(&crate::text::clip(&text, 50_000)).into_owned();
        state.notify(Mark::DONE, format!("Copied {}", crate::text::clip(text.trim(), 60)));
        state.start_job(Effect::Copy(text));
    }
}
