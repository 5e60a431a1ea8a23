//! Puts a row aside for a time, or until something happens to it.

use jiff::{Span, Timestamp};

use crate::error::{Error, Result};
use crate::plugin::Digest;
use crate::report::marks::Mark;
use crate::tui::keys::Action;
use crate::tui::state::{Field, FieldName, Focus, Purpose, State};
use crate::user::MarkChange;

pub(super) fn toggle(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let key = row.snooze_key;
    let name = if row.item.source.pull().is_some() { row.item.source.label() } else { row.key.subject.id.clone() };
    if row.is_snoozed(&state.marks) {
        state.save_mark(MarkChange::Snooze(key, Timestamp::UNIX_EPOCH));
        return state.notify(Mark::DONE, format!("{name} is back in the queue"));
    }
    state.show_form(format!("Snooze {name}"), Purpose::Snooze(key), [Field::text(FieldName::For, "1 day")]);
}

pub(super) fn snooze(state: &mut State, key: Digest, length: &str) -> Result<()> {
    let now = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let until = length.parse::<Span>().and_then(|span| now.checked_add(span)).ok().filter(|until| *until > now);
    let until = until.ok_or_else(|| {
        Error::refused(format!("`{length}` is not a length of time")).hint("Write one like 3h, 2 days or 1 week.")
    })?;
    state.save_mark(MarkChange::Snooze(key, until.timestamp()));
    for row in state.list.rows.iter_mut().filter(|row| row.snooze_key == key) {
        row.selected = false;
    }
    state.focus = Focus::Queue;
    let show = state.keymap.label(Action::ShowSkipped);
    state.notify(Mark::DONE, format!("Snoozed for {length}, or until it changes; press {show} to show it"));
    Ok(())
}
