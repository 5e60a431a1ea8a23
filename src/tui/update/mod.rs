//! From a message to a new state and its effects. Nothing here does I/O.

mod answers;
mod conversation;
mod deciding;
mod dialogs;
mod diffs;
mod forms;
mod image_files;
mod links;
mod merging;
mod polling;
mod queue;
mod quoting;
mod reading;
mod search;
mod settle;
mod snoozing;
mod tools;
mod writing;

use crossterm::event::{KeyCode, KeyModifiers};

pub use self::settle::settle;
use super::keys::{Action, Key};
use super::message::{Answer, Effect, Intent, Message, Target};
use super::rows;
use super::state::{Dialog, Focus, Input, Order, State, Tab};

/// Call [`settle`] after a message, or after a run of answers, before drawing.
pub fn update(state: &mut State, message: Message) {
    state.rearrange |= !keeps_the_queue_order(state, &message);
    match message {
        Message::Key(key) => {
            state.status = None;
            press(state, key);
            writing::save_what_is_typed(state);
        }
        Message::Paste(text) => {
            if let Some(field) = field_being_typed(state) {
                field.extend(text.trim().chars().map(|c| if c.is_control() { ' ' } else { c }));
            }
            writing::save_what_is_typed(state);
        }
        Message::Click(target) if state.dialog.is_none() => click(state, target),
        Message::Click(_) => {}
        Message::Wheel { rows, .. } if state.dialog.is_some() => dialogs::scroll(state, rows),
        Message::Wheel { over: Focus::Queue, rows } => {
            state.list.move_to(state.list.cursor.saturating_add_signed(rows.signum()))
        }
        Message::Wheel { over: Focus::Review, rows } => {
            state.pane.move_to(state.pane.cursor().saturating_add_signed(rows))
        }
        Message::Resize { height } => state.height = height,
        Message::Tick => state.ticks = state.ticks.wrapping_add(1),
        Message::Poll => polling::poll(state),
        Message::Answer(job_id, answer) => answers::receive(state, job_id, *answer),
    }
}

/// Sorting a long queue is the dearest part of settling, and the commonest messages do not call for it.
fn keeps_the_queue_order(state: &State, message: &Message) -> bool {
    let only_moves = |key| state.keymap.action(key, false).is_some_and(|action| moved(action, 0, 0).is_some());
    match message {
        Message::Tick | Message::Resize { .. } => true,
        Message::Key(key) => !state.typing && state.dialog.is_none() && only_moves(*key),
        Message::Answer(_, answer) => match **answer {
            Answer::Reviewed { .. } => state.list.order != Order::Risk && state.list.filter.is_empty(),
            Answer::Documents(_)
            | Answer::Fetched
            | Answer::ImageFilesProgress(_)
            | Answer::Text(_)
            | Answer::Structure(..)
            | Answer::CommitStatus(_) => true,
            _ => false,
        },
        Message::Paste(_) | Message::Click(_) | Message::Wheel { .. } | Message::Poll => false,
    }
}

fn press(state: &mut State, key: Key) {
    // Whatever is rebound, and whatever is being typed, there is a way out.
    if key == Key(KeyCode::Char('c'), KeyModifiers::CONTROL) {
        return state.start_untracked(Effect::Quit);
    }
    // Esc and a key that follows it closely reach a program as that key with Alt.
    if key.1 == KeyModifiers::ALT && state.keymap.action(key, state.dialog.is_some()).is_none() {
        press(state, Key(KeyCode::Esc, KeyModifiers::NONE));
        settle(state);
        return press(state, Key(key.0, KeyModifiers::NONE));
    }
    if let Some(field) = field_being_typed(state)
        && edit(field, key)
    {
        return;
    }
    match (state.keymap.action(key, state.dialog.is_some()), &state.dialog) {
        (Some(Action::Suspend), _) => state.start_untracked(Effect::Suspend),
        (_, Some(Dialog::Form(_))) => forms::press(state, key.0),
        _ if state.typing => finish_typing(state, key.0),
        (Some(action), Some(_)) => dialogs::act(state, action),
        (Some(action), None) => act(state, action),
        (None, _) => {}
    }
}

fn act(state: &mut State, action: Action) {
    match action {
        Action::Quit => state.start_untracked(Effect::Quit),
        Action::Help => state.dialog = Some(Dialog::sheet("Keys, signs and words", rows::of_help(&state.keymap))),
        Action::Refresh => state.start_refresh(true),
        Action::Search => {
            state.typing = true;
            clear_typed(state);
        }
        Action::ImageFiles => image_files::press(state),
        Action::Tools => tools::show_panel(state),
        Action::InstallJudge => tools::install_judge(state),
        Action::Links => links::show(state),
        Action::Snooze => snoozing::toggle(state),
        Action::RequestChanges | Action::Note | Action::Reply | Action::Approve | Action::Dismiss | Action::Close => {
            writing::begin(state, action)
        }
        Action::Accept => deciding::accept(state),
        Action::Bump => deciding::bump(state),
        Action::Remove => deciding::remove(state),
        Action::Release => dialogs::await_preview(state, Intent::Release, "Checking every listed plugin"),
        Action::Add | Action::NewPin | Action::OpenPlugin | Action::MoveTarget => forms::begin(state, action),
        _ if queue::act(state, action) => {}
        _ => reading::act(state, action),
    }
}

/// Where a movement key leads from `cursor`.
fn moved(action: Action, cursor: usize, page: isize) -> Option<usize> {
    Some(match action {
        Action::Down => cursor.saturating_add(1),
        Action::Up => cursor.saturating_sub(1),
        Action::PageDown => cursor.saturating_add_signed(page),
        Action::PageUp => cursor.saturating_add_signed(-page),
        Action::Top => 0,
        Action::Bottom => usize::MAX,
        _ => return None,
    })
}

/// Moves the cursor of a dialog that has `len` rows, and says whether the key was one that moves.
fn move_within(len: usize, cursor: &mut usize, action: Action, page: isize) -> bool {
    let Some(row) = moved(action, *cursor, page) else { return false };
    *cursor = row.min(len.saturating_sub(1));
    true
}

fn click(state: &mut State, target: Target) {
    state.typing = false;
    let was_focused = std::mem::replace(&mut state.focus, Focus::Review) == Focus::Review;
    match target {
        Target::Item(place) => {
            state.focus = if place == state.list.cursor && !was_focused { Focus::Review } else { Focus::Queue };
            state.list.move_to(place);
        }
        Target::Tab(tab) => show_tab(state, tab),
        Target::Document(index) => {
            if let Some(document) = state.list.current().and_then(|row| row.documents.get(index)) {
                state.pane.go_to(document);
            }
        }
        Target::Row(row) if was_focused && row == state.pane.cursor() => reading::act(state, Action::Open),
        Target::Row(row) => state.pane.move_to(row),
    }
}

fn show_tab(state: &mut State, tab: Tab) {
    state.focus = Focus::Review;
    state.pane.show_tab(tab);
}

fn field_being_typed(state: &mut State) -> Option<&mut String> {
    match (&mut state.dialog, state.typing, state.focus) {
        (Some(Dialog::Form(form)), ..) => match form.input_mut()? {
            Input::Text(text) => Some(text),
            Input::OneOf { .. } | Input::AnyOf { .. } => None,
        },
        (None, true, Focus::Queue) => Some(&mut state.list.filter),
        (None, true, Focus::Review) => Some(&mut state.pane.search),
        _ => None,
    }
}

fn clear_typed(state: &mut State) {
    if let Some(text) = field_being_typed(state) {
        text.clear();
    }
}

/// Whether the key was one that edits text.
fn edit(text: &mut String, key: Key) -> bool {
    match key {
        Key(KeyCode::Char(c), KeyModifiers::NONE) => text.push(c),
        Key(KeyCode::Backspace, _) | Key(KeyCode::Char('h'), KeyModifiers::CONTROL) => _ = text.pop(),
        Key(KeyCode::Char('u'), KeyModifiers::CONTROL) => text.clear(),
        Key(KeyCode::Char('w'), KeyModifiers::CONTROL) => {
            text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1))
        }
        _ => return false,
    }
    true
}

fn finish_typing(state: &mut State, key: KeyCode) {
    match key {
        KeyCode::Enter if state.focus == Focus::Review => search::find(state, search::Direction::FromHere),
        KeyCode::Enter => {}
        KeyCode::Esc => clear_typed(state),
        _ => return,
    }
    state.typing = false;
}
