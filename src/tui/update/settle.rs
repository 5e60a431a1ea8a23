//! Brings what is derived up to date, and asks for whatever the screen still lacks.

use crate::report::marks::Mark;
use crate::review::queue::Source;
use crate::tui::message::Effect;
use crate::tui::rows;
use crate::tui::state::{Focus, Loaded, QueueRow, State, Step, Tab};

/// Reviews under way at once, besides the one on screen.
const BACKGROUND_REVIEWS: usize = 16;
/// Ranking a file takes a pass over the changes, so only this many are compared.
const MOST_RANKED: usize = 100;

pub fn settle(state: &mut State) {
    let before = state.board.current.clone();
    if std::mem::take(&mut state.rearrange) {
        state.board.arrange(&state.marks, state.focus == Focus::Review);
    }
    // When the review being read leaves the queue, keys must not go on to one that took its place.
    if state.board.current.is_none() || state.board.current != before {
        state.focus = Focus::Queue;
    }
    follow_cursor(state);
    choose_file(state);
    load_file(state);
    start_reviews(state);
    ask_about_commit_statuses(state);
    if std::mem::take(&mut state.pane.stale) || state.board.current().is_none() {
        state.pane.rows = rows::of_pane(state);
    }
}

fn follow_cursor(state: &mut State) {
    let reading = state.focus == Focus::Review;
    let of = state.board.current_mut().map(|queue_row| {
        queue_row.seen |= reading || queue_row.review.is_some();
        (queue_row.key.clone(), queue_row.item.subject.to())
    });
    let pane = &mut state.pane;
    if pane.of == of {
        return;
    }
    (pane.of, pane.tab, pane.stale, pane.shift) = (of, Tab::Summary, true, 0);
    pane.paths.clear();
    pane.loaded.clear();
    pane.cursors.clear();
}

/// A tab of files begins at the unread one whose change matters most.
fn choose_file(state: &mut State) {
    let Some(queue_row) = state.board.current() else { return };
    let (documents, pane) = (&queue_row.documents, &mut state.pane);
    if let Some(path) = pane.wanted_file.take_if(|_| !documents.is_empty()) {
        match documents.iter().find(|document| document.file.path == path) {
            Some(document) => pane.go_to(document),
            None => return state.say(Mark::WARNING, format!("This review has no file {path}")),
        }
    }
    if pane.tab.shows_files() && pane.document(documents).is_none() {
        let in_tab = documents.iter().filter(|document| Tab::of(document) == pane.tab);
        let unread =
            in_tab.clone().filter(|document| document.is_changed() && !QueueRow::is_read(document, &state.marks));
        let most_telling =
            unread.take(MOST_RANKED).min_by_key(|document| queue_row.rank(document).unwrap_or(usize::MAX));
        match most_telling.or_else(|| in_tab.min_by_key(|document| !document.is_changed())) {
            Some(document) => pane.go_to(document),
            None => drop(pane.paths.remove(&pane.tab)),
        }
    }
}

fn load_file(state: &mut State) {
    let Some((_, document)) = state.board.current().and_then(|queue_row| state.pane.document(&queue_row.documents))
    else {
        return;
    };
    if !state.pane.stale || state.pane.file_mut().is_some_and(|loaded| loaded.follows(&document.file)) {
        return;
    }
    let file = document.file.clone();
    let ticket = state.ask(Effect::Open(Box::new(document.clone())));
    state.pane.loaded.insert(file.path.clone(), Loaded::new(ticket, file));
}

fn start_reviews(state: &mut State) {
    let board = &state.board;
    let running =
        board.queue_rows.iter().filter(|queue_row| !matches!(queue_row.step, Step::Waiting | Step::Done)).count();
    let waiting = |index: &usize| board.queue_rows[*index].step == Step::Waiting;
    let on_screen = board.shown.get(board.cursor).copied().filter(waiting);
    let nearest_first = board.shown.iter().skip(board.cursor).copied().chain(0..board.queue_rows.len());
    let next: Vec<usize> = on_screen
        .into_iter()
        .chain(nearest_first.filter(waiting).take(BACKGROUND_REVIEWS.saturating_sub(running)))
        .collect();
    for index in next {
        let queue_row = &state.board.queue_rows[index];
        if queue_row.step == Step::Waiting {
            let urgent = Some(index) == on_screen && queue_row.documents.is_empty();
            let ticket = state.ask(Effect::Review {
                item: queue_row.item.clone(),
                last_read: queue_row.last_read.clone(),
                urgent,
            });
            let queue_row = &mut state.board.queue_rows[index];
            (queue_row.step, queue_row.ticket) = (Step::Fetching, Some(ticket));
        }
    }
}

/// One at a time, nearest first, and only once the forge has listed what is open.
fn ask_about_commit_statuses(state: &mut State) {
    let board = &state.board;
    let listing = state.refresh.is_some_and(|refresh| refresh.origins.is_none());
    if listing
        || board
            .queue_rows
            .iter()
            .any(|queue_row| queue_row.commit_status_ticket.is_some() && queue_row.commit_status.is_none())
    {
        return;
    }
    let Some(item) = nearest_without_commit_status(state).map(|queue_row| queue_row.item.clone()) else { return };
    let source = item.key().source;
    let ticket = state.ask(Effect::CommitStatus { base: state.queue.base.tip, item });
    for queue_row in state.board.queue_rows.iter_mut().filter(|queue_row| queue_row.key.source == source) {
        queue_row.commit_status_ticket = Some(ticket);
    }
}

/// Each costs three requests, so only rows that may be on screen count; without a token, only the cursor's.
fn nearest_without_commit_status(state: &State) -> Option<&QueueRow> {
    let board = &state.board;
    let reach = if state.queue.notices.is_empty() { usize::from(state.height) } else { 0 };
    let places =
        (0..=reach).flat_map(|distance| [board.cursor.checked_add(distance), board.cursor.checked_sub(distance)]);
    places.flatten().find_map(|place| {
        let queue_row = &board.queue_rows[*board.shown.get(place)?];
        let source = &queue_row.item.source;
        let worth_asking = matches!(source, Source::Pull(_)) || (place == board.cursor && source.head().is_some());
        (worth_asking && queue_row.commit_status_ticket.is_none()).then_some(queue_row)
    })
}
