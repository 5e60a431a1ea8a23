//! The review pane: its tabs, the state of the checks, the list of files, and the body.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::list::{self, List};
use super::styled::StyledText;
use super::{DrawContext, ScreenMap, tabs, text};
use crate::diff::{RawReason, Structure};
use crate::finding::{Outcome, Stage};
use crate::report::file_status;
use crate::report::marks::{Mark, Tone};
use crate::review::queue::Item;
use crate::review::{Document, JudgeName, Lookup, SubjectKind};
use crate::text::counted;
use crate::tui::message::Target;
use crate::tui::rows::{STAGES, signs};
use crate::tui::state::{Body, Focus, QueueRow, Step, Tab};

const MOST_FILE_ROWS: usize = 5;
const ROOM_FOR_TABS: u16 = 12;

pub fn draw(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer, screen_map: &mut ScreenMap) {
    let state = context.state;
    let (pane, focused) = (&state.pane, state.focus == Focus::Review);
    let mut block = context.frame(focused);
    let mut body = block.inner(area);
    if let Some(queue_row) = state.list.current() {
        let Item { subject, source, .. } = &queue_row.item;
        let title = context.text(&format!(" {}  ", subject.key.id), Style::reset().bold());
        let title = title.with(&format!("{}  {} ", subject.movement(), source.label()), Style::reset());
        block = block.title(title.line()).title_bottom(position(context, queue_row).right_aligned());
        body = draw_head(context, queue_row, body, buffer, screen_map);
    }
    block.render(area, buffer);

    let (cursor, len, top) = (pane.cursor(), pane.len(), screen_map.tab_tops.entry(pane.tab).or_default());
    let row = |index| match pane.body() {
        Body::Rows(rows) => list::prose(context, rows, index, body.width, focused && index == cursor),
        Body::Text(view) => text::lines(context, view, index, body, focused && index == cursor),
        Body::Loading => Vec::new(),
    };
    let drawn = List { len, cursor, row }.draw(top, body, buffer);
    screen_map.targets.extend(drawn.into_iter().map(|(area, row)| (area, Target::Row(row))));
}

/// Draws the tabs, the checks and the tab's files, and returns the area that is left.
fn draw_head(context: DrawContext<'_>, row: &QueueRow, area: Rect, buffer: &mut Buffer, map: &mut ScreenMap) -> Rect {
    let DrawContext { state, palette } = context;
    let in_tab: Vec<(usize, &Document)> =
        row.documents.iter().enumerate().filter(|(_, document)| Tab::of(document) == state.pane.tab).collect();
    let file_rows = in_tab.len().min(MOST_FILE_ROWS).min(usize::from(area.height / 5).max(1)) as u16;
    // A short preview under the queue needs every line for the summary.
    let tab_rows = u16::from(state.focus == Focus::Review || area.height >= ROOM_FOR_TABS);
    let heights = [tab_rows, 1, file_rows, file_rows.min(1)].map(Constraint::Length);
    let [tab_row, stages, files, lower_rule, rest] =
        Layout::vertical(heights.into_iter().chain([Constraint::Fill(1)])).areas(area);
    tabs::draw(context, row, tab_row, buffer, map);
    let mut checks = stage_line(context, row, true);
    if checks.width() >= usize::from(stages.width) {
        checks = stage_line(context, row, false);
    }
    list::paint(&[rule(context, checks, area.width)], stages, buffer);

    let cursor = in_tab.iter().position(|(_, document)| state.pane.is_on(document)).unwrap_or(0);
    let mut notes = notes_on_file(context);
    if in_tab.len() > 1 {
        notes.insert(0, format!("file {} of {}", cursor + 1, in_tab.len()));
    }
    let notes = if notes.is_empty() { String::new() } else { format!(" {} ", notes.join(", ")) };
    list::paint(&[rule(context, context.text(&notes, palette.quiet), area.width)], lower_rule, buffer);

    let row = |place: usize| vec![file_line(context, row, in_tab[place].1, place == cursor, files.width)];
    let mut top = cursor.saturating_sub(usize::from(file_rows / 2));
    let drawn = List { len: in_tab.len(), cursor, row }.draw(&mut top, files, buffer);
    map.targets.extend(drawn.into_iter().map(|(area, place)| (area, Target::Document(in_tab[place].0))));
    rest
}

/// Each stage with its outcome, or a spinner while it runs.
fn stage_line<'a>(context: DrawContext<'a>, queue_row: &QueueRow, roomy: bool) -> StyledText<'a> {
    let palette = context.palette;
    let verdict = queue_row.review.as_ref().map(|review| &review.verdict);
    let mut styled = context.blank();
    for (stage, ..) in STAGES {
        let outcome = queue_row.stage_outcome(stage);
        let kind = queue_row.key.subject.kind;
        let applies = match stage {
            Stage::Catalogue => kind == SubjectKind::Catalogue,
            Stage::Bundle => kind == SubjectKind::Pin,
            Stage::Image => verdict.is_some_and(|verdict| verdict.images != Lookup::NoImages),
            _ => kind != SubjectKind::Catalogue,
        };
        if !applies && outcome.is_none_or(|outcome| outcome == Outcome::Passed) {
            continue;
        }
        let is_running = match stage {
            Stage::Fetch => matches!(queue_row.step, Step::Waiting | Step::Fetching),
            Stage::Schema | Stage::Proofs | Stage::Reach => queue_row.step == Step::Checking,
            Stage::Image => verdict.is_some_and(|verdict| verdict.images == Lookup::Waiting),
            Stage::Catalogue | Stage::Bundle => false,
        };
        let spinner = Mark { sign: context.spinner(), tone: Tone::Notice };
        let mark = if is_running { spinner } else { outcome.map_or(Mark::NOTE, Mark::from) };
        let label = match verdict {
            _ if !roomy => stage.to_string(),
            Some(it) if stage == Stage::Proofs && !it.assertions.is_empty() => format!("{stage} {} ", it.tally()),
            _ => format!("{stage} "),
        };
        styled.push(&format!(" {} ", mark.sign), palette.tone(mark.tone));
        styled.push(&label, if outcome.is_some() { Style::new() } else { palette.quiet });
    }
    if queue_row.step == Step::Provisional && context.state.judge != JudgeName::BuiltIn {
        styled.push(&format!(" {} pinned judge ", context.spinner()), palette.accent);
    }
    styled
}

fn file_line(
    context: DrawContext<'_>,
    queue_row: &QueueRow,
    document: &Document,
    is_current: bool,
    width: u16,
) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let read = match document.mark {
        Some(mark) if state.marks.is_read(&mark) => Mark::DONE,
        Some(_) => signs::UNREAD,
        None => Mark::NONE,
    };
    let file = &document.file;
    let name = if document.is_changed() { Style::new() } else { palette.quiet };
    let (pointer, name) = if is_current { (signs::CURRENT_FILE, Style::new().bold()) } else { (Mark::NONE, name) };
    let mut status = format!("  {}", file_status(file));
    if document.built.is_some() {
        status += ", in the image's source";
    } else if document.in_catalogue {
        status += ", in the catalogue";
    }
    let worst = queue_row.rank(document).and_then(|rank| queue_row.review.as_ref()?.comparison.changes.get(rank));
    let effect = worst.map_or(Mark::NONE, |change| change.effect.into());
    let signs = context.blank().with_mark(pointer).with_mark(read).with_plain(" ").with_mark(effect);
    signs.with(&format!(" {}", file.path), name).with(&status, palette.quiet).fitted(width.into()).line()
}

/// Why the file on screen is shown as it is.
fn notes_on_file(context: DrawContext<'_>) -> Vec<String> {
    let Some(file) = context.state.pane.file() else { return Vec::new() };
    let diff = file.diff.as_ref();
    let counts = diff.filter(|diff| diff.is_whole()).map(|diff| diff.counts()).filter(|counts| *counts != (0, 0));
    let counts = counts.map(|(added, removed)| format!("lines +{added} −{removed}"));
    let how = match &file.structure {
        Some(Structure::Raw(RawReason::OneRevision)) | None => diff.and_then(|diff| diff.binary_notice()),
        Some(Structure::Raw(reason)) => Some(format!("as text, because {reason}")),
        Some(Structure::Places(_)) => Some(if file.raw { "as text" } else { "shown value by value" }.to_owned()),
    };
    let formatting = match file.formatting_is_shown_because {
        _ if !context.state.pane.options.hide_formatting || file.by_structure() => None,
        Some(why) => Some(format!("layout and comments are shown: {why}")),
        None => Some("layout and comments are hidden".to_owned()),
    };
    counts.into_iter().chain(formatting).chain(how).collect()
}

/// A horizontal line that starts with a note.
fn rule<'a>(context: DrawContext<'a>, note: StyledText<'a>, width: u16) -> Line<'static> {
    let start = context.text("─", context.palette.quiet).followed_by(note);
    let rest = "─".repeat(usize::from(width).saturating_sub(start.width()));
    start.with(&rest, context.palette.quiet).line()
}

fn position(context: DrawContext<'_>, queue_row: &QueueRow) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let marks = queue_row.documents.iter().filter_map(|document| document.mark);
    let (all, read) = (marks.clone().count(), marks.filter(|mark| state.marks.is_read(mark)).count());
    let mut styled = context.blank();
    if !state.pane.search.is_empty() && !state.typing {
        styled.push(&format!(" /{} ", state.pane.search), palette.found);
    }
    if state.focus == Focus::Review && state.pane.len() > 0 {
        let dot = if all > 0 { "·" } else { "" };
        styled.push(&format!(" row {} of {} {dot}", state.pane.cursor() + 1, state.pane.len()), palette.quiet);
    }
    if all > 0 {
        let tone = if read == all { Tone::Good } else { Tone::Quiet };
        styled.push(&format!(" {read} of {} read ", counted(all, "file")), palette.tone(tone));
    }
    styled.line()
}
