//! Fetches the thread of the review on screen, and keeps track of what the reviewer has seen.

use crate::catalogue::Commit;
use crate::plugin::Digest;
use crate::review::queue::Item;
use crate::tui::message::{Answer, Effect, JobId};
use crate::tui::state::{Focus, QueueRow, State, Tab, ThreadVersion, lasting_name};
use crate::user::{MarkChange, Marks};

/// Without a token requests are few, so a thread is read only when its tab is opened.
pub(super) fn load(state: &mut State) {
    let Some(QueueRow { item, .. }) = state.list.current() else { return };
    let is_shown = state.pane.tab == Tab::Conversation;
    let reads_ahead = state.focus == Focus::Review && (state.queue.has_token || item.source.pull().is_none());
    if !state.has_conversation(item) || !(is_shown || reads_ahead) {
        return;
    }
    let (source, label) = (item.source.clone(), item.source.label());
    let version = Some(ThreadVersion::of(&source));
    let mut conversation = state.conversations.remove(&label).unwrap_or_default();
    if conversation.asked_at != version {
        conversation.asked_at = version;
        conversation.job_id = Some(state.start_job(Effect::ReadThread(source)));
    }
    if is_shown && state.pane.stale {
        let unread: Vec<Digest> = conversation.unread(&state.marks).collect();
        conversation.new_this_visit.extend(&unread);
        if !unread.is_empty() {
            state.save_mark(MarkChange::Read(unread));
        }
    }
    state.conversations.insert(label, conversation);
}

pub(super) fn arrived(state: &mut State, job_id: JobId, answer: Answer) {
    let Some(conversation) = state.conversations.values_mut().find(|it| it.job_id == Some(job_id)) else { return };
    match answer {
        Answer::Thread(thread) => (conversation.thread, conversation.failure) = (Some(thread), None),
        Answer::Failed(error) => conversation.failure = Some(error),
        _ => {}
    }
    state.pane.stale = true;
}

fn mark_key(item: &Item) -> Digest {
    Digest::of(lasting_name(item).as_bytes())
}

/// The earlier head that the reviewer read, if the contribution has moved and they have not acted on it since.
pub(super) fn last_read(item: &Item, marks: &Marks) -> Option<Commit> {
    let head = item.source.head()?;
    let reviewed = item.source.pull().and_then(|pull| pull.activity.reviewed);
    if reviewed == Some(head) {
        return None;
    }
    marks.last_read(&mark_key(item)).or(reviewed).filter(|read| *read != head)
}

/// Only the first look counts, so that looking at what is new does not make it old.
pub(super) fn note_first_look(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let Some(head) = row.item.source.head() else { return };
    let key = mark_key(&row.item);
    if (row.review.is_some() || state.focus == Focus::Review) && state.marks.last_read(&key).is_none() {
        let read = last_read(&row.item, &state.marks).unwrap_or(head);
        state.save_mark(MarkChange::LastRead(key, Some(read)));
    }
}

/// The reviewer has acted on the contribution as it is. `None` once it has left the queue.
pub(super) fn acted_on(state: &mut State, item: &Item, head: Option<Commit>) {
    state.save_mark(MarkChange::LastRead(mark_key(item), head));
    let key = item.key();
    for row in state.list.rows_with(&key) {
        row.since_read = None;
    }
    if let Some(conversation) = state.conversations.get_mut(&item.source.label()) {
        conversation.asked_at = None;
    }
    if head.is_none() {
        state.queue.items.retain(|other| other.key().source != key.source);
        state.list.rows.retain(|row| !row.goes_with(&key));
        state.list.shown.clear();
    }
    state.pane.stale = true;
}
