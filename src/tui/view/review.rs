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
use crate::review::{Document, Lookup, SubjectKind};
use crate::text::counted;
use crate::tui::message::Target;
use crate::tui::rows::signs;
use crate::tui::state::{Body, Focus, QueueRow, Step, Tab};

const MOST_FILE_ROWS: usize = 5;
const ROOM_FOR_TABS: u16 = 12;

pub fn draw(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer, screen_map: &mut ScreenMap) {
    let DrawContext { state, palette } = context;
    let (pane, focused) = (&state.pane, state.focus == Focus::Review);
    let mut block = context.frame(focused);
    let mut body = block.inner(area);
    if let Some(queue_row) = state.list.current() {
        let subject = &queue_row.item.subject;
        let title = StyledText::new(palette).with(&format!(" {}  ", subject.key.id), Style::reset().bold());
        block = block.title(
            title.with(&format!("{}  {} ", subject.movement(), queue_row.item.source.label()), Style::reset()).line(),
        );
        block = block.title_bottom(position(context, queue_row).right_aligned());

        let in_tab: Vec<(usize, &Document)> =
            queue_row.documents.iter().enumerate().filter(|(_, document)| Tab::of(document) == pane.tab).collect();
        let file_rows = in_tab.len().min(MOST_FILE_ROWS).min(usize::from(body.height / 5).max(1)) as u16;
        // A short preview under the queue needs every line for the summary.
        let tab_rows = u16::from(focused || body.height >= ROOM_FOR_TABS);
        let heights = [tab_rows, 1, file_rows, file_rows.min(1)].map(Constraint::Length);
        let [tab_row, stages, files, lower_rule, rest] =
            Layout::vertical(heights.into_iter().chain([Constraint::Fill(1)])).areas(body);
        tabs::draw(context, queue_row, tab_row, buffer, screen_map);
        let mut checks = stage_line(context, queue_row, true);
        if checks.width() >= usize::from(stages.width) {
            checks = stage_line(context, queue_row, false);
        }
        list::paint(&[rule(context, checks, body.width)], stages, buffer);

        let cursor = in_tab.iter().position(|(_, document)| pane.is_on(document)).unwrap_or(0);
        let mut notes = notes_on_file(context);
        if in_tab.len() > 1 {
            notes.insert(0, format!("file {} of {}", cursor + 1, in_tab.len()));
        }
        let notes = if notes.is_empty() { String::new() } else { format!(" {} ", notes.join(", ")) };
        list::paint(&[rule(context, context.text(&notes, palette.quiet), body.width)], lower_rule, buffer);
        let row = |place: usize| vec![file_line(context, queue_row, in_tab[place].1, place == cursor, files.width)];
        let drawn = List { len: in_tab.len(), cursor, row }.draw(
            &mut cursor.saturating_sub(usize::from(file_rows / 2)),
            files,
            buffer,
        );
        screen_map.targets.extend(drawn.into_iter().map(|(area, place)| (area, Target::Document(in_tab[place].0))));
        body = rest;
    }
    block.render(area, buffer);

    let (cursor, len, top) = (pane.cursor(), pane.len(), screen_map.tab_tops.entry(pane.tab).or_default());
    let drawn = match pane.body() {
        Body::Rows(rows) => {
            List { len, cursor, row: |index| list::prose(context, rows, index, body.width, focused && index == cursor) }
                .draw(top, body, buffer)
        }
        Body::Text(view) => {
            List { len, cursor, row: |index| text::lines(context, view, index, body, focused && index == cursor) }
                .draw(top, body, buffer)
        }
        Body::Loading => Vec::new(),
    };
    screen_map.targets.extend(drawn.into_iter().map(|(area, row)| (area, Target::Row(row))));
}

/// Each stage with its outcome, or a spinner while it runs.
fn stage_line<'a>(context: DrawContext<'a>, queue_row: &QueueRow, roomy: bool) -> StyledText<'a> {
    let palette = context.palette;
    let verdict = queue_row.review.as_ref().map(|review| &review.verdict);
    let mut styled = StyledText::new(palette);
    for stage in
        [Stage::Catalogue, Stage::Fetch, Stage::Schema, Stage::Proofs, Stage::Reach, Stage::Bundle, Stage::Image]
    {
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
        let mark = match (queue_row.step, stage) {
            (Step::Waiting | Step::Fetching, Stage::Fetch)
            | (Step::Checking, Stage::Schema | Stage::Proofs | Stage::Reach) => {
                Mark { sign: context.spinner(), tone: Tone::Notice }
            }
            (_, Stage::Image) if verdict.is_some_and(|verdict| verdict.images == Lookup::Waiting) => {
                Mark { sign: context.spinner(), tone: Tone::Notice }
            }
            (Step::Checking, Stage::Fetch) if outcome.is_none() => Mark::NOTE,
            _ => outcome.map_or(Mark::NOTE, Mark::from),
        };
        let tally = verdict
            .filter(|verdict| roomy && stage == Stage::Proofs && !verdict.assertions.is_empty())
            .map(|verdict| format!(" {}", verdict.tally()));
        styled.push(&format!(" {} ", mark.sign), palette.tone(mark.tone));
        styled.push(
            &format!("{stage}{}{}", tally.unwrap_or_default(), if roomy { " " } else { "" }),
            if outcome.is_some() { Style::new() } else { palette.quiet },
        );
    }
    if queue_row.step == Step::AskingPinnedJudge {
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
    let name = if is_current {
        Style::new().bold()
    } else if document.is_changed() {
        Style::new()
    } else {
        palette.quiet
    };
    let mut status = format!("  {}", file_status(file));
    if document.built.is_some() {
        status += ", in the image's source";
    } else if document.in_catalogue {
        status += ", in the catalogue";
    }
    let styled = StyledText::new(palette)
        .with(if is_current { signs::CURRENT_FILE.sign } else { " " }, palette.accent)
        .with(&format!("{:1}", read.sign), palette.tone(read.tone));
    let worst = queue_row.rank(document).and_then(|rank| queue_row.review.as_ref()?.comparison.changes.get(rank));
    let effect = worst.map_or(Mark::NONE, |change| change.effect.into());
    let styled = styled.with(&format!(" {:1}", effect.sign), palette.tone(effect.tone));
    styled.with(&format!(" {}", file.path), name).with(&status, palette.quiet).fitted(width.into(), Style::new()).line()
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
    let mut styled = StyledText::new(palette);
    if !state.pane.search.is_empty() && !state.typing {
        styled.push(&format!(" /{} ", state.pane.search), palette.found);
    }
    if state.focus == Focus::Review && state.pane.len() > 0 {
        styled.push(
            &format!(" row {} of {} {}", state.pane.cursor() + 1, state.pane.len(), if all > 0 { "·" } else { "" }),
            palette.quiet,
        );
    }
    if all > 0 {
        styled.push(
            &format!(" {read} of {} read ", counted(all, "file")),
            if read == all { palette.tone(Tone::Good) } else { palette.quiet },
        );
    }
    styled.line()
}
