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
use crate::tui::state::{Dialog, Focus, Form, Input, PendingTask, State, Tab};

/// Keeps the two halves of the header apart.
const HEADER_GAP: usize = 4;

/// How much is open on the left, and which judge decides on the right.
pub fn header(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer) {
    let DrawContext { state, palette } = context;
    let width = usize::from(area.width);
    let mut left = context.text(" lfreview", palette.accent.bold());
    let counts = counts(context);
    let (wordings, tone) = judge(context);
    let room = width.saturating_sub(left.width() + counts.width() + HEADER_GAP);
    let judge = wordings.iter().find(|wording| wording.width() <= room).or(wordings.last());
    let judge = context.text(judge.map_or("", String::as_str), palette.tone(tone));

    // The checkout's name is the first thing to give way.
    let name = context.text(&format!("  {}", state.name), Style::new());
    if name.width() + judge.width() <= room {
        left = left.followed_by(name);
    }
    let judge = judge.with(" ", Style::new());
    let left = left.followed_by(counts).fitted(width.saturating_sub(judge.width()), Style::new());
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
    let mut counts = context.text(&format!(" {separator} "), palette.quiet).with(&format!("{open} open"), Style::new());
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
fn judge(context: DrawContext<'_>) -> (Vec<String>, Tone) {
    let state = context.state;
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
    let (styled, width) = (StyledText::new(palette).with(" ", Style::new()), usize::from(width));
    let styled = match (&state.status, &state.task) {
        _ if state.typing => {
            let (label, text) = if state.focus == Focus::Queue {
                ("filter: ", &state.list.filter)
            } else {
                ("search: ", &state.pane.search)
            };
            styled.with(label, palette.accent).with(text, Style::new()).with("▏", palette.accent)
        }
        (Some(line), _) => {
            let remedy = line.remedy.as_ref().map(|remedy| format!("  → {remedy}")).unwrap_or_default();
            let styled = styled
                .with(line.mark.sign, palette.tone(line.mark.tone))
                .with(&format!(" {}", line.text), Style::new())
                .with(&remedy, palette.quiet);
            return styled.wrapped(width.max(1), true).into_iter().take(4).map(StyledText::line).collect();
        }
        (None, Some(PendingTask { doing, .. })) => {
            styled.with(&format!("{} {doing}…", context.spinner()), palette.accent)
        }
        (None, None) => {
            let hint = |(label, what): (&str, &str)| {
                StyledText::new(palette).with(label, palette.accent).with(&format!(" {what}  "), palette.quiet)
            };
            let mut hints: Vec<StyledText<'_>> = hints(state).into_iter().map(hint).collect();
            // The last two are the way to help and the way out.
            while hints.len() > 2 && hints.iter().map(StyledText::width).sum::<usize>() > width {
                hints.remove(hints.len() - 3);
            }
            hints.into_iter().fold(styled, StyledText::followed_by)
        }
    };
    vec![styled.line()]
}

fn hints(state: &State) -> Vec<(&str, &'static str)> {
    let current = state.list.current();
    let selected = state.list.rows.iter().find(|row| row.selected);
    let mut decisions = match current.map(|row| (&row.item.source, row.item.is_the_trains())) {
        _ if selected.is_some_and(|row| row.item.source.pull().is_some()) => {
            vec![(Action::Accept, "accept the selection"), (Action::MarkRead, "select")]
        }
        _ if selected.is_some() => {
            vec![(Action::Bump, "write one branch for the selection"), (Action::MarkRead, "select")]
        }
        Some((Source::Pull(_), _)) => {
            let aside = if state.focus == Focus::Review { (Action::Note, "note") } else { (Action::Snooze, "snooze") };
            vec![
                (Action::Accept, "accept"),
                (Action::RequestChanges, "ask for changes"),
                aside,
                (Action::Links, "links"),
            ]
        }
        Some((Source::Branch(_), _)) => vec![(Action::Accept, "accept")],
        Some((Source::Origin { .. }, false)) => vec![(Action::Bump, "write a branch for it"), (Action::Skip, "skip")],
        _ => Vec::new(),
    };
    // What does not pass can be neither accepted nor written.
    if selected.is_none()
        && current.and_then(|row| row.triage.as_ref()).is_some_and(|triage| triage.outcome != Outcome::Passed)
    {
        decisions.retain(|(action, _)| !matches!(action, Action::Accept | Action::Bump));
    }
    let mut hints = match (&state.dialog, state.focus) {
        (Some(Dialog::Form(form)), _) => return form_hints(form),
        (Some(dialog), _) => dialog_hints(state, dialog),
        (None, Focus::Queue) => [
            vec![(Action::Open, "open")],
            decisions,
            vec![
                (Action::Search, "filter"),
                (Action::Sort, "sort"),
                (Action::Add, "add a plugin"),
                (Action::Tools, "tools"),
            ],
        ]
        .concat(),
        (None, Focus::Review) => {
            // A narrow footer loses its last hints, so each kind's first ones come before the others.
            let mut reading = reading_hints(state);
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

fn reading_hints(state: &State) -> Vec<(Action, &'static str)> {
    let next = (Action::Next, if state.pane.search.is_empty() { "next change" } else { "next match" });
    let hide = if state.pane.options.hide_formatting { "show layout" } else { "hide layout" };
    match state.pane.tab {
        Tab::Summary | Tab::Checks => vec![(Action::Open, "go to line"), (Action::NextTab, "next tab"), next],
        Tab::Conversation => vec![(Action::Reply, "reply"), (Action::Approve, "approve only")],
        Tab::Log => vec![(Action::Open, "review this commit")],
        Tab::Image => vec![(Action::ImageFiles, "compare the files inside")],
        Tab::Recordings => vec![next, (Action::MarkRead, "mark read"), (Action::Raw, "text or values")],
        Tab::Manifest | Tab::Files => vec![
            next,
            (Action::MarkRead, "mark read"),
            (Action::HideFormatting, hide),
            (Action::SideBySide, "side by side"),
        ],
    }
}

fn dialog_hints(state: &State, dialog: &Dialog) -> Vec<(Action, &'static str)> {
    let cancel = (Action::Cancel, if state.form_behind_dialog.is_some() { "back to the form" } else { "cancel" });
    match dialog {
        Dialog::Sheet { decision: Some(Decision::Write(..)), has_remote: true, .. } => {
            vec![(Action::Confirm, "write the branch"), (Action::Publish, "write, push and open a PR"), cancel]
        }
        Dialog::Sheet { decision: Some(Decision::Write(..)), .. } => {
            vec![(Action::Confirm, "write the branch"), cancel]
        }
        Dialog::Sheet { decision: Some(Decision::Send(_, remark, _)), .. } => {
            let mut hints = vec![(Action::Confirm, "send"), (Action::Edit, "edit")];
            if *remark == Remark::RequestChanges {
                hints.extend([(Action::AddNote, "add a note"), (Action::SendAsComment, "send as a comment")]);
            }
            [hints, vec![(Action::Discard, "delete"), cancel]].concat()
        }
        Dialog::Sheet { decision: Some(Decision::Tag(_)), .. } => {
            vec![(Action::Confirm, "create the tag"), (Action::Down, "scroll"), cancel]
        }
        Dialog::Sheet { decision: Some(Decision::Accept(requests)), .. }
            if requests.iter().any(|it| it.approval.is_some()) =>
        {
            let editing = [(Action::Edit, "edit the approval"), (Action::EditTitle, "edit the title")];
            [&[(Action::Confirm, "confirm"), (Action::WhenChecksPass, "when checks pass")][..], &editing, &[cancel]]
                .concat()
        }
        Dialog::Links { .. } => vec![(Action::Confirm, "open"), (Action::CopyLink, "copy"), cancel],
        Dialog::Sheet { decision: Some(_), .. } => vec![(Action::Confirm, "confirm"), cancel],
        Dialog::Sheet { decision: None, .. } => vec![(Action::Down, "scroll"), (Action::Cancel, "close")],
        Dialog::Tools { .. } if state.install.is_some() => {
            vec![(Action::Confirm, "cancel the install"), (Action::Cancel, "close")]
        }
        Dialog::Tools { .. } => vec![
            (Action::Confirm, "enable or install"),
            (Action::Disable, "disable"),
            (Action::Repair, "repair"),
            (Action::Cancel, "close"),
        ],
        Dialog::Waiting { .. } | Dialog::Form(_) => vec![cancel],
    }
}
