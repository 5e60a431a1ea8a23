//! Brings what is derived up to date, and asks for whatever the screen still lacks.

use super::conversation;
use crate::report::marks::Mark;
use crate::review::Document;
use crate::tui::message::Effect;
use crate::tui::rows;
use crate::tui::state::{FileKey, Focus, OpenFile, State, Step, Tab};

/// Reviews under way at once, besides the one on screen.
const BACKGROUND_REVIEWS: usize = 16;
/// Ranking a file takes a pass over the changes, so only this many are compared.
const MOST_RANKED: usize = 100;

pub fn settle(state: &mut State) {
    let before = state.list.current.clone();
    if std::mem::take(&mut state.rearrange) {
        for row in &mut state.list.rows {
            row.is_merging =
                state.merges.iter().any(|it| it.waiting_for.is_some() && it.item.key().source == row.key.source);
        }
        state.list.arrange(&state.marks, state.focus == Focus::Review);
    }
    // When the review being read leaves the queue, keys must not go on to one that took its place.
    if state.list.current.is_none() || state.list.current != before {
        state.focus = Focus::Queue;
    }
    if state.dialog.is_none() {
        state.form_behind_dialog = None;
    }
    follow_cursor(state);
    // The queue always previews the summary, whichever tab its review was left on.
    if state.focus == Focus::Queue && state.pane.tab != Tab::Summary {
        state.pane.show_tab(Tab::Summary);
    }
    choose_file(state);
    load_file(state);
    if state.pane.stale {
        super::diffs::update_notes(state);
    }
    conversation::load(state);
    start_reviews(state);
    ask_about_commit_statuses(state);
    if std::mem::take(&mut state.pane.stale) || state.list.current().is_none() {
        state.pane.rows = rows::of_pane(state);
    }
}

fn follow_cursor(state: &mut State) {
    conversation::note_first_look(state);
    let of = state.list.current().map(|row| (row.key.clone(), row.item.subject.to()));
    if state.pane.of != of {
        state.pane.reset(of);
        state.conversations.values_mut().for_each(|conversation| conversation.new_this_visit.clear());
    }
}

/// A tab of files begins at the unread one whose change matters most.
fn choose_file(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let (documents, pane) = (&row.documents, &mut state.pane);
    if !documents.is_empty()
        && let Some(path) = pane.wanted_file.take()
    {
        match documents.iter().find(|document| document.file.path == path) {
            Some(document) => pane.go_to(document),
            None => return state.notify(Mark::WARNING, format!("This review has no file {path}")),
        }
    }
    if pane.tab.shows_files() && pane.document(documents).is_none() {
        let in_tab = documents.iter().filter(|document| Tab::of(document) == pane.tab);
        let is_read = |document: &Document| document.mark.is_some_and(|mark| state.marks.is_read(&mark));
        let unread = in_tab.clone().filter(|document| document.is_changed() && !is_read(document));
        let most_telling = unread.take(MOST_RANKED).min_by_key(|document| row.rank(document).unwrap_or(usize::MAX));
        match most_telling.or_else(|| in_tab.min_by_key(|document| !document.is_changed())) {
            Some(document) => pane.go_to(document),
            None => _ = pane.tab_files.remove(&pane.tab),
        }
    }
}

fn load_file(state: &mut State) {
    let Some((_, document)) = state.list.current().and_then(|row| state.pane.document(&row.documents)) else {
        return;
    };
    if !state.pane.stale || state.pane.file_mut().is_some_and(|loaded| loaded.follows(&document.file)) {
        return;
    }
    let (key, file) = (FileKey::of(document), document.file.clone());
    let job_id = state.start_job(Effect::Open(Box::new(document.clone())));
    state.pane.open_files.insert(key, OpenFile::new(job_id, file));
}

fn start_reviews(state: &mut State) {
    let list = &state.list;
    let running = list.rows.iter().filter(|row| !matches!(row.step, Step::Waiting | Step::Done)).count();
    let waiting = |index: &usize| list.rows[*index].step == Step::Waiting;
    let on_screen = list.shown.get(list.cursor).copied().filter(waiting);
    let nearest_first = list.shown.iter().skip(list.cursor).copied().chain(0..list.rows.len());
    let next: Vec<usize> = on_screen
        .into_iter()
        .chain(nearest_first.filter(waiting).take(BACKGROUND_REVIEWS.saturating_sub(running)))
        .collect();
    for index in next {
        let row = &state.list.rows[index];
        if row.step == Step::Waiting {
            let urgent = Some(index) == on_screen && row.documents.is_empty();
            let last_read = conversation::last_read(&row.item, &state.marks);
            let job_id = state.start_job(Effect::Review { item: row.item.clone(), last_read, urgent });
            let row = &mut state.list.rows[index];
            (row.step, row.job_id) = (Step::Fetching, Some(job_id));
        }
    }
}

/// Each costs three requests, so only for the cursor's row, one at a time, once the forge has listed what is open.
fn ask_about_commit_statuses(state: &mut State) {
    let list = &state.list;
    let listing = state.refresh.is_some_and(|refresh| refresh.origins.is_none());
    if listing || list.rows.iter().any(|row| row.commit_status_job.is_some() && row.commit_status.is_none()) {
        return;
    }
    let unasked = list.current().filter(|row| row.commit_status_job.is_none() && row.item.source.head().is_some());
    let Some(item) = unasked.map(|row| row.item.clone()) else { return };
    let key = item.key();
    let job_id = state.start_job(Effect::CommitStatus { base: state.queue.base.tip, item });
    for row in state.list.rows_with(&key) {
        row.commit_status_job = Some(job_id);
    }
}
