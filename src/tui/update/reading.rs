//! Keys that move through one review.

use super::search::{self, Direction};
use super::{deciding, diffs, moved, settle, show_tab, tools};
use crate::diff::text::Side;
use crate::report::marks::Mark;
use crate::review::Document;
use crate::text::{clip, visible};
use crate::tui::keys::Action;
use crate::tui::message::Effect;
use crate::tui::rows::Link;
use crate::tui::state::{Body, Focus, Pass, PendingJump, ReviewPane, State, Tab, is_unread, line_on};
use crate::user::{MarkChange, Marks};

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
        Action::Image => show_tab(state, Tab::Image),
        Action::Conversation => show_tab(state, Tab::Conversation),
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
        Action::NextFile | Action::PreviousFile => _ = next_file(state, action == Action::NextFile, |_, _| true),
        Action::MarkRead => mark_read(state),
        Action::Raw => {
            if let Some(file) = state.pane.file_mut() {
                file.raw = !file.raw;
            }
        }
        Action::Wrap => state.pane.wrap = !state.pane.wrap,
        Action::SideBySide | Action::Expand | Action::HideFormatting => diffs::toggle(&mut state.pane, action),
        Action::Copy => copy(state, current_text(&state.pane).unwrap_or_default()),
        Action::Difftastic | Action::Explore => tools::launch(state, action),
        _ => {
            if let Some(row) = moved(action, state.pane.cursor(), state.page()) {
                state.pane.move_to(row);
            }
        }
    }
}

fn follow(state: &mut State) {
    let cursor = state.pane.cursor();
    let Body::Rows(rows) = state.pane.body() else {
        if let Some(view) = state.pane.file_mut().and_then(|file| file.view.as_mut()) {
            view.expand(cursor, EXPAND_BY);
        }
        return;
    };
    match rows.get(cursor).and_then(|row| row.link.clone()) {
        Some(Link::Web(page)) => super::links::open(state, page),
        Some(Link::Commit(commit)) => deciding::review_commit(state, commit),
        Some(Link::File(place)) => go_to_line(state, &place.path, place.line),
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
    let options = state.pane.options;
    if let (Some(file), Some((side, line))) = (state.pane.file_mut(), line) {
        file.raw |= from_its_structure || line > 1;
        file.pending_jump = Some(PendingJump::Line(side, line));
        diffs::lay_out(file, options);
    }
}

fn next_change(state: &mut State, forward: bool) {
    state.focus = Focus::Review;
    let cursor = state.pane.cursor();
    let within = match state.pane.body() {
        Body::Text(view) => {
            let is_whole = view.diff().is_whole();
            next_stop(state, forward).or(if forward && !is_whole { Some(cursor) } else { None })
        }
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
        None if next_file(state, forward, |document, _| document.is_changed()) => {}
        None if forward => state.notify(Mark::NOTE, "That was the last change"),
        None => state.notify(Mark::NOTE, "That was the first change"),
    }
}

/// The row of the text diff that comes next, in the order of its passes.
fn next_stop(state: &mut State, forward: bool) -> Option<usize> {
    let file = state.pane.file_mut()?;
    let (pass, row) = if forward { file.next_stop() } else { file.previous_stop() }?;
    let leaves_the_notes = pass == Pass::Rest && file.pass != Pass::Rest && !file.notes.is_empty();
    file.pass = pass;
    if leaves_the_notes {
        state.notify(Mark::NOTE, "Those were this file's marked lines. Its other differences follow, from the top.");
    }
    Some(row)
}

/// Goes on through the tabs, and answers whether there was a file to go to.
fn next_file(state: &mut State, forward: bool, wanted: fn(&Document, &Marks) -> bool) -> bool {
    let Some(row) = state.list.current() else { return false };
    let here = (state.pane.tab, state.pane.document(&row.documents).map(|(index, _)| index));
    let candidates = row.documents.iter().enumerate().filter(|(_, document)| wanted(document, &state.marks));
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
    if let Some((_, document)) = state.pane.document(&row.documents) {
        match document.mark {
            _ if matches!(state.pane.body(), Body::Loading) || row.review.is_none() => return,
            Some(mark) if state.marks.is_read(&mark) => return state.save_mark(MarkChange::Unread(mark)),
            Some(mark) => state.save_mark(MarkChange::Read(vec![mark])),
            None => {}
        }
    }
    if !next_file(state, true, is_unread) && !next_file(state, false, is_unread) {
        show_tab(state, Tab::Summary);
        if state.list.current().is_some_and(|row| row.review.is_some()) {
            state.notify(Mark::DONE, "Every changed file is read");
        }
    }
}

fn current_text(pane: &ReviewPane) -> Option<String> {
    match pane.body() {
        Body::Rows(rows) => rows.get(pane.cursor()).map(|row| match &row.link {
            Some(Link::Commit(commit)) => commit.to_string(),
            Some(Link::Web(page)) => page.to_string(),
            _ => row.text(),
        }),
        Body::Text(view) => Some(view.diff().text(&line_on(view, pane.cursor())?).into_owned()),
        Body::Loading => None,
    }
}

/// As it is shown, so that pasting it into a shell or a comment hides nothing.
pub(super) fn copy(state: &mut State, text: String) {
    if !text.is_empty() {
        let text = visible(&clip(&text, 50_000)).into_owned();
        state.notify(Mark::DONE, format!("Copied {}", clip(text.trim(), 60)));
        state.start_job(Effect::Copy(text));
    }
}
