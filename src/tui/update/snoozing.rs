//! Puts a row aside for a time, or until something happens to it.

use jiff::{Span, Timestamp};

use crate::error::{Error, Result};
use crate::plugin::Digest;
use crate::report::marks::Mark;
use crate::tui::keys::Action;
use crate::tui::state::{Dialog, Field, FieldName, Focus, Form, Input, Purpose, State};
use crate::user::MarkChange;

pub(super) fn toggle(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let (key, name) =
        (row.snooze_key, row.item.source.pull().map_or(row.key.subject.id.clone(), |_| row.item.source.label()));
    if row.is_snoozed(&state.marks) {
        state.save_mark(MarkChange::Snooze(key, Timestamp::UNIX_EPOCH));
        return state.notify(Mark::DONE, format!("{name} is back in the queue"));
    }
    let field = Field { name: FieldName::For, input: Input::Text("1 day".to_owned()) };
    state.dialog = Some(Dialog::Form(Form::new(format!("Snooze {name}"), Purpose::Snooze(key), [field])));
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
