//! Keeps the contributions up to date without being asked, and without a flicker.

use super::{answers, merging};
use crate::review::queue::Queue;
use crate::tui::message::Effect;
use crate::tui::state::State;

pub(super) fn poll(state: &mut State) {
    if state.offline {
        return;
    }
    merging::try_again(state);
    if state.refresh.is_none() && state.task.is_none() {
        let mut known = state.queue.clone();
        known.gaps.truncate(state.listing_gaps);
        state.poll = Some(state.start_job(Effect::Poll(Box::new(known))));
    }
}

/// The origins were not asked, so what they had to say is carried over.
pub(super) fn changed(state: &mut State, mut queue: Queue) {
    let base_moved = queue.base.tip != state.queue.base.tip;
    let of_origins = state.queue.gaps.split_off(state.listing_gaps.min(state.queue.gaps.len()));
    queue.folded = state.queue.folded;
    answers::listed(state, queue);
    state.queue.gaps.extend(of_origins);
    state.pane.stale = true;
    if base_moved {
        state.start_refresh(false);
    }
}
