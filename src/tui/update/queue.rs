//! Keys that act on the queue.

use super::moved;
use crate::report::marks::Mark;
use crate::review::queue::Source;
use crate::tui::keys::Action;
use crate::tui::message::Effect;
use crate::tui::state::{Focus, Order, State};
use crate::user::Mark as Saved;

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
    let Some(row) = state.list.current_mut() else { return };
    if !row.selected && !row.can_be_batched() {
        return state.notify(
            Mark::WARNING,
            "Only a routine row under \"Origins that moved\" or \"Bundle pins\" can be selected",
        );
    }
    row.selected = !row.selected;
    state.list.move_to(state.list.cursor + 1);
}

fn select_routine(state: &mut State) {
    let mut count = 0;
    for &index in &state.list.shown {
        let row = &mut state.list.rows[index];
        row.selected = row.can_be_batched() && !row.is_skipped(&state.marks);
        count += usize::from(row.selected);
    }
    state.notify(
        Mark::NOTE,
        format!("{count} selected; press {} to bump them in one branch", state.keymap.label(Action::Bump)),
    );
}

fn skip(state: &mut State) {
    let Some(row) = state.list.current_mut() else { return };
    row.selected = false;
    let (Source::Origin { .. }, Some(new)) = (&row.item.source, row.item.subject.new.clone()) else {
        let close = state.keymap.label(Action::Close);
        return state.notify(Mark::WARNING, format!("A contribution cannot be skipped; press {close} to turn it down"));
    };
    let (id, revision) = (new.id().clone(), new.revision());
    let mark = if state.marks.is_skipped(&id, revision) {
        Saved::Unskip(id)
    } else {
        state.notify(
            Mark::DONE,
            format!(
                "Skipped {id} until its origin moves again; press {} to show it",
                state.keymap.label(Action::ShowSkipped)
            ),
        );
        state.focus = Focus::Queue;
        Saved::Skip(id, revision)
    };
    state.marks.apply(&mark);
    state.start_untracked(Effect::SaveMark(mark));
}
