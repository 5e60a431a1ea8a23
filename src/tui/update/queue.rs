//! Keys that act on the queue.

use super::moved;
use crate::report::marks::Mark;
use crate::review::queue::Source;
use crate::tui::keys::Action;
use crate::tui::state::{Focus, Order, State};
use crate::user::MarkChange;

/// Whether the action was the queue's.
pub(super) fn act(state: &mut State, action: Action) -> bool {
    let (page, list) = (state.page(), &mut state.list);
    match (action, state.focus) {
        (Action::Sort, _) => {
            list.order = match list.order {
                Order::Arrival => Order::Risk,
                Order::Risk => Order::Name,
                Order::Name => Order::Arrival,
            };
        }
        (Action::ShowSkipped, _) => list.show_skipped = !list.show_skipped,
        (Action::Skip, _) => skip(state),
        (Action::SelectRoutine, _) => select_routine(state),
        (Action::Open | Action::Right, Focus::Queue) => state.focus = Focus::Review,
        (Action::Back, Focus::Queue) if list.filter.is_empty() => list.clear_selection(),
        (Action::Back, Focus::Queue) => list.filter.clear(),
        (Action::Left, Focus::Queue) => {}
        (Action::MarkRead, Focus::Queue) => select(state),
        (Action::Copy, Focus::Queue) => {
            if let Some(revision) = list.current().and_then(|row| row.item.subject.to()) {
                super::reading::copy(state, revision.to_string());
            }
        }
        (_, Focus::Queue) => return moved(action, list.cursor, page).map(|place| list.move_to(place)).is_some(),
        _ => return false,
    }
    true
}

fn select(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    if !row.selected && !state.list.can_be_batched(row) {
        let what = "a routine row of an origin, or of a pull request that waits for no answer,";
        return state.notify(Mark::WARNING, format!("Only {what} can be selected"));
    }
    let (key, selected) = (row.key.clone(), !row.selected);
    for row in state.list.rows_with(&key) {
        row.selected = selected;
    }
    state.list.move_to(state.list.cursor + 1);
}

fn select_routine(state: &mut State) {
    let (mut pulls, mut origins) = (0, 0);
    for &index in &state.list.shown {
        let row = &state.list.rows[index];
        let selected = state.list.can_be_batched(row) && !row.is_skipped(&state.marks);
        let count = if row.item.source.is_origin() { &mut origins } else { &mut pulls };
        *count += usize::from(selected);
        state.list.rows[index].selected = selected;
    }
    let (accept, bump) = (state.keymap.label(Action::Accept), state.keymap.label(Action::Bump));
    let next = match (pulls, origins) {
        (0, 0) => "nothing is routine".to_owned(),
        (0, _) => format!("press {bump} to bump them in one branch"),
        (_, 0) => format!("press {accept} to accept them"),
        _ => format!("press {accept} to accept the pull requests, or {bump} to bump the rest in one branch"),
    };
    state.notify(Mark::NOTE, format!("{} selected; {next}", pulls + origins));
}

fn skip(state: &mut State) {
    let Some(row) = state.list.current_mut() else { return };
    row.selected = false;
    let (Source::Origin { .. }, Some(new)) = (&row.item.source, row.item.subject.new.clone()) else {
        let snooze = state.keymap.label(Action::Snooze);
        return state.notify(Mark::WARNING, format!("A contribution cannot be skipped; press {snooze} to snooze it"));
    };
    let (id, revision) = (new.id().clone(), new.revision());
    if state.marks.is_skipped(&id, revision) {
        return state.save_mark(MarkChange::Unskip(id));
    }
    let show = state.keymap.label(Action::ShowSkipped);
    state.notify(Mark::DONE, format!("Skipped {id} until its origin moves again; press {show} to show it"));
    state.focus = Focus::Queue;
    state.save_mark(MarkChange::Skip(id, revision));
}
