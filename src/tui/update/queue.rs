//! Keys that act on the queue.

use super::moved;
use crate::report::marks::Mark;
use crate::tui::keys::Action;
use crate::tui::message::Effect;
use crate::tui::state::{Focus, Order, State};
use crate::user::Mark as Saved;

/// Whether the action was the queue's.
pub(super) fn act(state: &mut State, action: Action) -> bool {
    let (page, board) = (state.page(), &mut state.board);
    match (action, state.focus) {
        (Action::Sort, _) => {
            board.order = match board.order {
                Order::Arrival => Order::Risk,
                Order::Risk => Order::Name,
                Order::Name => Order::Arrival,
            };
        }
        (Action::ShowSkipped, _) => board.show_skipped = !board.show_skipped,
        (Action::Skip, _) => skip(state),
        (Action::SelectRoutine, _) => select_routine(state),
        (Action::Open | Action::Right, Focus::Queue) => state.focus = Focus::Review,
        (Action::Back, Focus::Queue) if board.filter.is_empty() => {
            board.queue_rows.iter_mut().for_each(|queue_row| queue_row.selected = false)
        }
        (Action::Back, Focus::Queue) => board.filter.clear(),
        (Action::Left, Focus::Queue) => {}
        (Action::MarkRead, Focus::Queue) => select(state),
        (Action::Copy, Focus::Queue) => {
            if let Some(revision) = board.current().and_then(|queue_row| queue_row.item.subject.to()) {
                super::reading::copy(state, revision.to_string());
            }
        }
        (_, Focus::Queue) => return moved(action, board.cursor, page).map(|place| board.move_to(place)).is_some(),
        _ => return false,
    }
    true
}

fn select(state: &mut State) {
    let Some(queue_row) = state.board.current_mut() else { return };
    if !queue_row.selected && !queue_row.can_be_batched() {
        return state
            .say(Mark::WARNING, "Only a routine move of an origin can be selected, to bump with others in one branch");
    }
    queue_row.selected = !queue_row.selected;
    state.board.move_to(state.board.cursor + 1);
}

fn select_routine(state: &mut State) {
    let mut count = 0;
    for &index in &state.board.shown {
        let queue_row = &mut state.board.queue_rows[index];
        queue_row.selected = queue_row.can_be_batched() && !queue_row.is_skipped(&state.marks);
        count += usize::from(queue_row.selected);
    }
    state.say(Mark::NOTE, format!("{count} selected"));
}

fn skip(state: &mut State) {
    let Some(queue_row) = state.board.current_mut() else { return };
    queue_row.selected = false;
    let Some(new) = queue_row.item.subject.new.clone().filter(|_| queue_row.item.source.is_origin()) else {
        return state.say(
            Mark::WARNING,
            format!(
                "Only an origin's revision can be skipped; {} turns a contribution down",
                state.keymap.label(Action::Close)
            ),
        );
    };
    let (id, revision) = (new.id().clone(), new.revision());
    let mark = if state.marks.is_skipped(&id, revision) {
        Saved::Unskip(id)
    } else {
        state.say(
            Mark::DONE,
            format!("Skipped {id} until its origin moves; {} shows it", state.keymap.label(Action::ShowSkipped)),
        );
        state.focus = Focus::Queue;
        Saved::Skip(id, revision)
    };
    state.marks.apply(&mark);
    state.chore(Effect::SaveMark(mark));
}
