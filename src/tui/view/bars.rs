//! The header and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::styled::StyledText;
use super::{DrawContext, list};
use crate::finding::Outcome;
use crate::report::marks::Tone;
use crate::review::JudgeName;
use crate::review::queue::Source;
use crate::tools::{Managed, Tool};
use crate::tui::keys::Action;
use crate::tui::message::Decision;
use crate::tui::state::{Dialog, Focus, PendingTask, State, Tab};

pub fn header(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer) {
    let DrawContext { state, palette } = context;
    let rows = state.list.rows.iter().filter(|row| !row.is_skipped(&state.marks));
    let refused =
        rows.clone().filter(|row| row.review.as_ref().is_some_and(|review| review.verdict.outcome == Outcome::Refused));
    let (open, refused) = (rows.count(), refused.count());

    let (judge, tone) = judge(context);
    let mut right =
        StyledText::new(palette).with(&judge, palette.tone(tone)).with(&format!("   {open} open"), Style::new());
    let notes = [
        (refused > 0, format!(", {refused} refused"), Tone::Danger),
        (!state.queue.gaps.is_empty(), ", incomplete".to_owned(), Tone::Doubt),
        (state.queue.unpushed > 0, format!(", {} to push", state.queue.unpushed), Tone::Caution),
        (state.offline, ", offline".to_owned(), Tone::Caution),
        (true, " ".to_owned(), Tone::Plain),
    ];
    for (_, note, tone) in notes.into_iter().filter(|(shown, ..)| *shown) {
        right.push(&note, palette.tone(tone));
    }
    let left = StyledText::new(palette).with(" lfreview  ", palette.accent.bold()).with(&state.name, Style::new());
    let room = usize::from(area.width).saturating_sub(right.width() + 1);
    list::paint(&[left.fitted(room, Style::new()).with(" ", Style::new()).followed_by(right).line()], area, buffer);
}

fn judge(context: DrawContext<'_>) -> (String, Tone) {
    let state = context.state;
    let key = state.keymap.label(Action::InstallJudge);
    let pinned = state.tools.0.iter().find(|facts| matches!(facts.tool, Tool::Judge(_)));
    match (&state.install, &state.judge, pinned.map(|facts| (&facts.tool, &facts.status.managed))) {
        (Some(install), ..) => {
            (format!("{} installing {} ({key} cancels)", context.spinner(), install.tool), Tone::Notice)
        }
        (_, JudgeName::Pinned { target: None, .. }, _) => (format!("judge: {}", state.judge), Tone::Quiet),
        (_, JudgeName::Pinned { .. }, Some((tool, Managed::Unmanaged(_)))) => {
            (format!("{tool} needs repair ({key})"), Tone::Danger)
        }
        (_, JudgeName::Pinned { .. }, Some((tool, Managed::Absent))) => {
            (format!("no judge ({key} installs {tool})"), Tone::Danger)
        }
        (_, JudgeName::Pinned { .. }, _) => (format!("judge: {}", state.judge), Tone::Quiet),
        (_, JudgeName::BuiltIn, Some((tool, Managed::Absent))) => {
            (format!("judge: built-in ({key} installs {})", tool.version()), Tone::Caution)
        }
        (_, JudgeName::BuiltIn, _) => ("judge: built-in".to_owned(), Tone::Quiet),
    }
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
    let selection = state.list.rows.iter().any(|row| row.selected);
    let decisions = match current.map(|row| (&row.item.source, row.item.is_the_trains())) {
        _ if selection => vec![(Action::Bump, "bump the selection"), (Action::MarkRead, "select")],
        Some((Source::Pull(_), _)) => vec![(Action::Accept, "accept"), (Action::RequestChanges, "ask for changes")],
        Some((Source::Branch(_), _)) => vec![(Action::Accept, "accept")],
        Some((Source::Origin { .. }, false)) => vec![(Action::Bump, "bump"), (Action::Skip, "skip")],
        _ => Vec::new(),
    };
    let hints = match (&state.dialog, state.focus) {
        (Some(Dialog::Form(_)), _) => {
            return vec![("enter", "go on"), ("tab", "next field"), ("ctrl-u", "clear"), ("esc", "cancel")];
        }
        (Some(dialog), _) => dialog_hints(state, dialog),
        (None, Focus::Queue) => [
            vec![(Action::Open, "open")],
            decisions,
            vec![(Action::Search, "filter"), (Action::Sort, "order"), (Action::Add, "add"), (Action::Tools, "tools")],
        ]
        .concat(),
        (None, Focus::Review) => {
            [reading_hints(state), decisions, vec![(Action::Search, "search"), (Action::Back, "queue")]].concat()
        }
    };
    let always = state.dialog.is_none().then_some([(Action::Help, "help"), (Action::Quit, "quit")]);
    hints
        .into_iter()
        .chain(always.into_iter().flatten())
        .map(|(action, what)| (state.keymap.label(action), what))
        .collect()
}

fn reading_hints(state: &State) -> Vec<(Action, &'static str)> {
    let next = (Action::Next, if state.pane.search.is_empty() { "next change" } else { "next match" });
    match state.pane.tab {
        Tab::Summary | Tab::Checks => vec![(Action::Open, "go to line"), next],
        Tab::Log => vec![(Action::Open, "review this commit")],
        Tab::Recordings => vec![next, (Action::MarkRead, "mark read"), (Action::Raw, "text/structure")],
        Tab::Manifest | Tab::Files => vec![next, (Action::MarkRead, "mark read"), (Action::SideBySide, "split")],
    }
}

fn dialog_hints(state: &State, dialog: &Dialog) -> Vec<(Action, &'static str)> {
    let cancel = (Action::Cancel, "cancel");
    match dialog {
        Dialog::Sheet { decision: Some(Decision::Write(..)), has_remote: true, .. } => {
            vec![(Action::Confirm, "write the branch"), (Action::Publish, "write, push and open a PR"), cancel]
        }
        Dialog::Sheet { decision: Some(Decision::Write(..)), .. } => {
            vec![(Action::Confirm, "write the branch"), cancel]
        }
        Dialog::Sheet { decision: Some(Decision::RequestChanges(..)), .. } => {
            vec![(Action::Confirm, "send"), (Action::Edit, "edit"), cancel]
        }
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
