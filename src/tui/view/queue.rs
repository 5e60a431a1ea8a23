//! The queue: a table whose least useful columns are left out as the width shrinks.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::list::List;
use super::{DrawContext, ScreenMap};
use crate::forge::CiState;
use crate::report::marks::{Mark, Tone};
use crate::report::{QueueGroup, hidden_origins};
use crate::text::{age, counted};
use crate::tui::keys::Action;
use crate::tui::message::Target;
use crate::tui::rows::signs;
use crate::tui::state::{Order, QueueList, QueueRow, State, Step};

/// The cursor's bar and the row's mark, less one because the first column is only one space from them.
const MARGIN: usize = 1;
const COLUMN_GAP: usize = 2;
/// One long name must not push every other column out.
const WIDEST_NAME: usize = 24;
const WIDEST_AUTHOR: usize = 16;
/// A title is the one column that may be cut, but less than this says nothing.
const NARROWEST_TITLE: usize = 18;

/// In their order on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Id,
    Verb,
    Attention,
    Source,
    Ci,
    Author,
    Age,
    /// A pull request's title. Any other row has the reason for its mark here.
    Title,
}

const BY_PRIORITY: [Column; 8] = [
    Column::Id,
    Column::Attention,
    Column::Source,
    Column::Title,
    Column::Author,
    Column::Ci,
    Column::Verb,
    Column::Age,
];

/// The lines that the whole queue takes, borders and headings included.
pub fn height(list: &QueueList) -> usize {
    let headings = (0..list.shown.len()).filter(|&place| heading(list, place).is_some()).count();
    list.shown.len() + headings + usize::from(nothing_needs_you(list)) + 2
}

/// That group comes first, so its absence is said above the first row.
fn nothing_needs_you(list: &QueueList) -> bool {
    list.filter.is_empty() && list.shown_row(0).is_some_and(|row| row.group() != QueueGroup::NeedsYou)
}

/// The name of the group that starts at this place, if one does.
fn heading(list: &QueueList, place: usize) -> Option<QueueGroup> {
    let group = list.shown_row(place)?.group();
    if place > 0 && list.shown_row(place - 1)?.group() == group { None } else { Some(group) }
}

pub fn draw(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer, screen_map: &mut ScreenMap) {
    let DrawContext { state, palette } = context;
    let list = &state.list;
    let mut title = context.text(" Queue ", Style::reset().bold());
    if !list.filter.is_empty() {
        title.push(&format!("matching \"{}\" ", list.filter), palette.accent);
    }
    if list.order != Order::Arrival {
        title.push(&format!("by {} ", list.order), palette.quiet);
    }
    let mut block =
        context.frame(true).title(title.line()).title_bottom(context.text(&footnote(context), palette.quiet).line());
    let inner = block.inner(area);

    let columns = columns(state, inner.width.into());
    let row = |place: usize| {
        let mut lines = Vec::new();
        if place == 0 && nothing_needs_you(list) {
            let is_known = state.queue.gaps.is_empty() && state.refresh.is_none_or(|it| it.origins.is_some());
            let text = if is_known { "nothing, no contribution is waiting for you" } else { "nothing so far" };
            let heading = context.text(&format!(" {}: ", QueueGroup::NeedsYou), palette.quiet.bold());
            lines.push(heading.with(text, palette.quiet).line());
        }
        if let Some(heading) = heading(list, place) {
            lines.push(context.text(&format!(" {heading}"), palette.quiet.bold()).line());
        }
        lines.push(row_line(context, place, &columns, inner.width.into()));
        lines
    };
    let drawn = List { len: list.shown.len(), cursor: list.cursor, row }.draw(&mut screen_map.queue_top, inner, buffer);
    if let Some((_, above @ 1..)) = drawn.first() {
        block = block.title(context.text(&format!(" ↑ {above} more "), palette.accent).line().right_aligned());
    }
    if let Some((_, last)) = drawn.last()
        && last + 1 < list.shown.len()
    {
        let more = format!(" ↓ {} more ", list.shown.len() - last - 1);
        block = block.title_bottom(context.text(&more, palette.accent).line().right_aligned());
    }
    block.render(area, buffer);
    screen_map.targets.extend(drawn.into_iter().map(|(area, place)| (area, Target::Item(place))));
}

/// What is still being asked, or else what the queue leaves out.
fn footnote(context: DrawContext<'_>) -> String {
    let state = context.state;
    if let Some(refresh) = state.refresh {
        return match refresh.origins {
            Some(all) => format!(" {} asked {} of {} ", context.spinner(), refresh.scanned, counted(all, "origin")),
            None => format!(" {} listing contributions ", context.spinner()),
        };
    }
    let mut notes = Vec::from_iter(hidden_origins(&state.queue));
    let snoozed = state.list.rows.iter().filter(|row| row.is_snoozed(&state.marks)).count();
    let skipped = state.list.rows.iter().filter(|row| row.is_skipped(&state.marks)).count().saturating_sub(snoozed);
    let aside = [(snoozed, "snoozed"), (skipped, "skipped")].into_iter().filter(|(count, _)| *count > 0);
    let aside: Vec<String> = aside.map(|(count, how)| format!("{count} {how}")).collect();
    if !aside.is_empty() {
        let verb = if state.list.show_skipped { "hide" } else { "show" };
        notes.push(format!("{}: press {} to {verb}", aside.join(", "), state.keymap.label(Action::ShowSkipped)));
    }
    if notes.is_empty() { String::new() } else { format!(" {} ", notes.join(" · ")) }
}

/// The columns that fit, with their widths. The title takes whatever the others leave.
fn columns(state: &State, width: usize) -> Vec<(Column, usize)> {
    let mut room = width.saturating_sub(MARGIN);
    let mut columns = Vec::new();
    for column in BY_PRIORITY {
        let needed = match column {
            Column::Title => NARROWEST_TITLE,
            Column::Id => widest(state, column).min(room.saturating_sub(COLUMN_GAP)),
            _ => widest(state, column),
        };
        if needed + COLUMN_GAP > room {
            break;
        }
        if needed > 0 {
            columns.push((column, needed));
            room -= needed + COLUMN_GAP;
        }
    }
    columns.sort();
    if let Some((Column::Title, width)) = columns.last_mut() {
        *width += room;
    }
    columns
}

fn widest(state: &State, column: Column) -> usize {
    let widths = state.list.shown.iter().map(|&index| cell(state, &state.list.rows[index], column).0.width());
    widths.max().unwrap_or(0).min(if column == Column::Author { WIDEST_AUTHOR } else { WIDEST_NAME })
}

fn cell(state: &State, row: &QueueRow, column: Column) -> (String, Tone) {
    match (column, row.item.source.pull(), &row.triage) {
        (Column::Id, ..) => (row.key.subject.id.clone(), Tone::Plain),
        (Column::Verb, ..) => (row.item.verb().to_owned(), Tone::Quiet),
        (Column::Attention, ..) if row.is_snoozed(&state.marks) => ("snoozed".to_owned(), Tone::Quiet),
        (Column::Attention, ..) if row.is_skipped(&state.marks) => ("skipped".to_owned(), Tone::Quiet),
        (Column::Attention, _, Some(triage)) => (triage.attention.label().to_owned(), triage.attention.mark().tone),
        (Column::Attention, _, None) => ("checking".to_owned(), Tone::Quiet),
        (Column::Source, ..) => (row.item.source.label(), Tone::Quiet),
        (Column::Ci, Some(_), _) => ci(row),
        (Column::Author, Some(pull), _) => (pull.author.clone(), Tone::Quiet),
        (Column::Age, Some(pull), _) => (format!("{} old", age(pull.created_at)), Tone::Quiet),
        (Column::Title, Some(pull), _) => (pull.title.clone(), Tone::Plain),
        (Column::Title, None, Some(triage)) => (triage.reason.clone(), Tone::Plain),
        (Column::Ci | Column::Author | Column::Age | Column::Title, None, _) => (String::new(), Tone::Plain),
    }
}

/// A pass is not green: in the queue, green means routine.
fn ci(row: &QueueRow) -> (String, Tone) {
    match row.ci_state() {
        // As wide as an answer, so that no column moves when one arrives.
        CiState::None => ("    ".to_owned(), Tone::Quiet),
        state => {
            let mark = Mark::from(state);
            (format!("CI {}", mark.sign), if mark.tone == Tone::Good { Tone::Quiet } else { mark.tone })
        }
    }
}

fn row_line(context: DrawContext<'_>, place: usize, columns: &[(Column, usize)], width: usize) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let row = &state.list.rows[state.list.shown[place]];
    let is_cursor = place == state.list.cursor;
    let mark = match &row.triage {
        _ if row.selected => signs::SELECTED,
        Some(triage) if row.step == Step::Done => triage.attention.mark(),
        _ => Mark { sign: context.spinner(), tone: Tone::Quiet },
    };
    let mut line = context.cursor_bar(is_cursor).with_mark(mark);
    for &(column, column_width) in columns {
        let (text, tone) = cell(state, row, column);
        let mut styled = context.blank();
        if column == Column::Title {
            for caution in cautions(state, row) {
                styled.push(&format!("{caution} · "), palette.tone(Tone::Caution));
            }
        }
        styled.push(&text, if is_cursor && column == Column::Id { Style::new().bold() } else { palette.tone(tone) });
        line = line.with_plain(if column == Column::Id { " " } else { "  " }).followed_by(styled.fitted(column_width));
    }
    line.fitted(width).over(if is_cursor { palette.cursor } else { Style::new() }).line()
}

/// What stands in a contribution's way, whatever its plugin is like.
fn cautions(state: &State, row: &QueueRow) -> Vec<String> {
    let item = &row.item;
    let mut cautions = Vec::new();
    if item.source.is_origin() {
        return cautions;
    }
    if let Some(pull) = item.source.pull() {
        let activity = &pull.activity;
        cautions.extend(activity.objections.first().map(|objection| format!("blocked by {}", objection.by)));
        cautions.extend(activity.news.map(|news| news.to_string()));
        for (applies, caution) in [(pull.draft, "draft"), (activity.approved, "approved"), (row.is_merging, "merging")]
        {
            if applies {
                cautions.push(caution.to_owned());
            }
        }
    }
    if state.has_unsent_review(item) {
        cautions.push("unsent notes".to_owned());
    }
    if !item.proposal.conflicts.is_empty() {
        cautions.push(format!("conflicts with {}", state.queue.base.name));
    }
    if let Some(rival) = state.queue.rivals(item).next() {
        cautions.push(format!("also in {}", rival.source.label()));
    }
    cautions
}
