//! The header and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::styled::StyledText;
use super::{DrawContext, list};
use crate::actions::remark::Remark;
use crate::finding::Outcome;
use crate::report::marks::Tone;
use crate::review::JudgeName;
use crate::review::queue::Source;
use crate::text::counted;
use crate::tools::Managed;
use crate::tui::keys::Action;
use crate::tui::message::Decision;
use crate::tui::state::{Dialog, Focus, Form, Input, State, Tab};

/// Keeps the two halves of the header apart.
const HEADER_GAP: usize = 4;

/// How much is open on the left, and which judge decides on the right.
pub fn header(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer) {
    let DrawContext { state, palette } = context;
    let width = usize::from(area.width);
    let mut left = context.text(" lfreview", palette.accent.bold());
    let counts = counts(context);
    let (wordings, tone) = judge(state);
    let room = width.saturating_sub(left.width() + counts.width() + HEADER_GAP);
    let judge = wordings.iter().find(|wording| wording.width() <= room).or(wordings.last());
    let judge = context.text(judge.map_or("", String::as_str), palette.tone(tone));

    // The checkout's name is the first thing to give way.
    let name = context.text(&format!("  {}", state.name), Style::new());
    if name.width() + judge.width() <= room {
        left = left.followed_by(name);
    }
    let judge = judge.with_plain(" ");
    let left = left.followed_by(counts).fitted(width.saturating_sub(judge.width()));
    list::paint(&[left.followed_by(judge).line()], area, buffer);
}

fn counts(context: DrawContext<'_>) -> StyledText<'_> {
    let DrawContext { state, palette } = context;
    let (mut open, mut refused) = (0, 0);
    for row in state.list.rows.iter().filter(|row| !row.is_skipped(&state.marks)) {
        open += 1;
        if row.triage.as_ref().is_some_and(|triage| triage.outcome == Outcome::Refused) {
            refused += 1;
        }
    }
    let separator = if state.is_busy() { context.spinner() } else { "·" };
    let mut counts = context.text(&format!(" {separator} "), palette.quiet).with_plain(&format!("{open} open"));
    if refused > 0 {
        counts.push(&format!(", {refused} refused"), palette.tone(Tone::Danger));
    }
    if !state.queue.gaps.is_empty() {
        counts.push(", list incomplete", palette.tone(Tone::Doubt));
    }
    if state.queue.unpushed > 0 {
        counts.push(&format!(", {} to push", counted(state.queue.unpushed, "commit")), palette.tone(Tone::Caution));
    }
    if state.offline {
        counts.push(", offline", palette.tone(Tone::Caution));
    }
    counts
}

/// Ways to say which judge decides, the longest first.
fn judge(state: &State) -> (Vec<String>, Tone) {
    let key = state.keymap.label(Action::InstallJudge);
    let (status, advice, tone) = match (&state.install, &state.judge, state.tools.judge()) {
        (Some(install), ..) => (format!("Installing {}", install.tool), vec!["cancel".to_owned()], Tone::Notice),
        (_, JudgeName::Pinned { target: Some(_), .. }, Some((tool, Managed::Unmanaged(_)))) => {
            (format!("{tool} is damaged"), vec!["repair it".to_owned()], Tone::Danger)
        }
        (_, JudgeName::Pinned { target: Some(_), .. }, Some((tool, Managed::Absent))) => {
            (format!("{tool} is missing"), vec!["install it".to_owned()], Tone::Danger)
        }
        (_, JudgeName::Pinned { .. }, _) => (format!("Checked by {}", state.judge), Vec::new(), Tone::Quiet),
        (_, JudgeName::BuiltIn, Some((tool, Managed::Absent))) => {
            ("Built-in checks".to_owned(), vec![format!("install {tool}"), "add lemonfiber".to_owned()], Tone::Caution)
        }
        (_, JudgeName::BuiltIn, _) => ("Built-in checks".to_owned(), Vec::new(), Tone::Quiet),
    };
    let mut wordings: Vec<String> = advice.iter().map(|advice| format!("{status} · press {key} to {advice}")).collect();
    wordings.push(status);
    (wordings, tone)
}

/// What is being typed; or else the last news; or else the keys that matter here.
pub fn footer(context: DrawContext<'_>, width: u16) -> Vec<Line<'static>> {
    let DrawContext { state, palette } = context;
    let (styled, width) = (context.text(" ", Style::new()), usize::from(width));
    let styled = if state.typing {
        let (label, text) = match state.focus {
            Focus::Queue => ("filter: ", &state.list.filter),
            Focus::Review => ("search: ", &state.pane.search),
        };
        styled.with(label, palette.accent).with_plain(text).with("▏", palette.accent)
    } else if let Some(line) = &state.status {
        let remedy = line.remedy.as_ref().map(|remedy| format!("  → {remedy}")).unwrap_or_default();
        let styled = styled.with_mark(line.mark).with_plain(&format!(" {}", line.text)).with(&remedy, palette.quiet);
        return styled.wrapped(width.max(1), true).into_iter().take(4).map(StyledText::line).collect();
    } else if let Some(task) = &state.task {
        styled.with(&format!("{} {}…", context.spinner(), task.doing), palette.accent)
    } else {
        let mut shown = Vec::new();
        for (label, what) in hints(state) {
            shown.push(context.text(label, palette.accent).with(&format!(" {what}  "), palette.quiet));
        }
        // The last two are the way to help and the way out.
        while shown.len() > 2 && shown.iter().map(StyledText::width).sum::<usize>() > width {
            shown.remove(shown.len() - 3);
        }
        shown.into_iter().fold(styled, StyledText::followed_by)
    };
    vec![styled.line()]
}

/// An action, and what it does here.
type Hint = (Action, &'static str);

fn hints(state: &State) -> Vec<(&str, &'static str)> {
    let mut hints = match (&state.dialog, state.focus) {
        (Some(Dialog::Form(form)), _) => return form_hints(form),
        (Some(dialog), _) => dialog_hints(state, dialog),
        (None, Focus::Queue) => {
            let mut hints = vec![(Action::Open, "open")];
            hints.extend(decision_hints(state));
            hints.extend([(Action::Search, "filter"), (Action::Sort, "sort")]);
            hints.extend([(Action::Add, "add a plugin"), (Action::Tools, "tools")]);
            hints
        }
        (None, Focus::Review) => {
            // A narrow footer loses its last hints, so each kind's first ones come before the others.
            let (mut reading, mut decisions) = (reading_hints(state), decision_hints(state));
            let more_reading = reading.split_off(reading.len().min(2));
            let more_decisions = decisions.split_off(decisions.len().min(1));
            let mut moving = vec![(Action::NextTab, "next tab"), (Action::Search, "search")];
            moving.retain(|hint| !reading.contains(hint));
            [reading, decisions, vec![(Action::Back, "queue")], more_decisions, more_reading, moving].concat()
        }
    };
    if state.dialog.is_none() {
        hints.extend([(Action::Help, "help"), (Action::Quit, "quit")]);
    }
    hints.into_iter().map(|(action, what)| (state.keymap.label(action), what)).collect()
}

fn decision_hints(state: &State) -> Vec<Hint> {
    if let Some(selected) = state.list.rows.iter().find(|row| row.selected) {
        let decide = match selected.item.source {
            Source::Pull(_) => (Action::Accept, "accept the selection"),
            _ => (Action::Bump, "write one branch for the selection"),
        };
        return vec![decide, (Action::MarkRead, "select")];
    }
    let Some(row) = state.list.current() else { return Vec::new() };
    let accept = (Action::Accept, "accept");
    let aside = if state.focus == Focus::Review { (Action::Note, "note") } else { (Action::Snooze, "snooze") };
    let mut hints = match row.item.source {
        Source::Pull(_) => vec![accept, (Action::RequestChanges, "ask for changes"), aside, (Action::Links, "links")],
        Source::Branch(_) => vec![accept],
        Source::Origin { .. } if !row.item.is_the_trains() => {
            vec![(Action::Bump, "write a branch for it"), (Action::Skip, "skip")]
        }
        _ => Vec::new(),
    };
    // What does not pass can be neither accepted nor written.
    if row.triage.as_ref().is_some_and(|triage| triage.outcome != Outcome::Passed) {
        hints.retain(|(action, _)| !matches!(action, Action::Accept | Action::Bump));
    }
    hints
}

/// These keys cannot be rebound.
fn form_hints(form: &Form) -> Vec<(&'static str, &'static str)> {
    let mut hints = match form.fields.get(form.at).map(|field| &field.input) {
        Some(Input::OneOf { .. }) => vec![("left/right", "choose")],
        Some(Input::AnyOf { .. }) => vec![("left/right", "move"), ("space", "tick")],
        _ => vec![("ctrl-u", "clear")],
    };
    if form.fields.len() > 1 {
        hints.push(("tab", "next field"));
    }
    hints.extend([("enter", "go on"), ("esc", "cancel")]);
    hints
}

fn reading_hints(state: &State) -> Vec<Hint> {
    let next = (Action::Next, if state.pane.search.is_empty() { "next change" } else { "next match" });
    let hide = if state.pane.options.hide_formatting { "show layout" } else { "hide layout" };
    let read = (Action::MarkRead, "mark read");
    match state.pane.tab {
        Tab::Summary | Tab::Checks => vec![(Action::Open, "go to line"), (Action::NextTab, "next tab"), next],
        Tab::Conversation => vec![(Action::Reply, "reply"), (Action::Approve, "approve only")],
        Tab::Log => vec![(Action::Open, "review this commit")],
        Tab::Image => vec![(Action::ImageFiles, "compare the files inside")],
        Tab::Recordings => vec![next, read, (Action::Raw, "text or values")],
        Tab::Manifest | Tab::Files => {
            vec![next, read, (Action::HideFormatting, hide), (Action::SideBySide, "side by side")]
        }
    }
}

fn dialog_hints(state: &State, dialog: &Dialog) -> Vec<Hint> {
    let mut hints = match dialog {
        Dialog::Sheet { decision: Some(decision), has_remote, .. } => confirming_hints(decision, *has_remote),
        Dialog::Sheet { decision: None, .. } => vec![(Action::Down, "scroll")],
        Dialog::Links { .. } => vec![(Action::Confirm, "open"), (Action::CopyLink, "copy")],
        Dialog::Tools { .. } if state.install.is_some() => vec![(Action::Confirm, "cancel the install")],
        Dialog::Tools { .. } => {
            vec![(Action::Confirm, "enable or install"), (Action::Disable, "disable"), (Action::Repair, "repair")]
        }
        Dialog::Waiting { .. } | Dialog::Form(_) => Vec::new(),
    };
    hints.push(match dialog {
        Dialog::Sheet { decision: None, .. } | Dialog::Tools { .. } => (Action::Cancel, "close"),
        _ if state.form_behind_dialog.is_some() => (Action::Cancel, "back to the form"),
        _ => (Action::Cancel, "cancel"),
    });
    hints
}

fn confirming_hints(decision: &Decision, has_remote: bool) -> Vec<Hint> {
    let (write, confirm) = ((Action::Confirm, "write the branch"), (Action::Confirm, "confirm"));
    let (send, edit, delete) = ((Action::Confirm, "send"), (Action::Edit, "edit"), (Action::Discard, "delete"));
    match decision {
        Decision::Write(..) if has_remote => vec![write, (Action::Publish, "write, push and open a PR")],
        Decision::Write(..) => vec![write],
        Decision::Send(_, Remark::RequestChanges, _) => {
            vec![send, edit, (Action::AddNote, "add a note"), (Action::SendAsComment, "send as a comment"), delete]
        }
        Decision::Send(..) => vec![send, edit, delete],
        Decision::Tag(_) => vec![(Action::Confirm, "create the tag"), (Action::Down, "scroll")],
        Decision::Accept(requests) if requests.iter().any(|it| it.approval.is_some()) => {
            let later = (Action::WhenChecksPass, "when checks pass");
            vec![confirm, later, (Action::Edit, "edit the approval"), (Action::EditTitle, "edit the title")]
        }
        Decision::Accept(_) => vec![confirm],
    }
}
