//! The review pane: its tabs, the state of the checks, the list of files, and the body.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::list::{self, List};
use super::styled::StyledText;
use super::{DrawContext, ScreenMap, text};
use crate::diff::{FileStatus, Structure};
use crate::finding::Stage;
use crate::report::marks::{Mark, Tone};
use crate::review::{Document, SubjectKind};
use crate::tui::message::Target;
use crate::tui::state::{Body, Focus, QueueRow, Step, Tab};

const MOST_FILE_ROWS: usize = 5;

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
        let heights = [1, 1, 1, file_rows, file_rows.min(1)].map(Constraint::Length);
        let [tabs, stages, upper_rule, files, lower_rule, rest] =
            Layout::vertical(heights.into_iter().chain([Constraint::Fill(1)])).areas(body);
        draw_tabs(context, queue_row, tabs, buffer, screen_map);
        let roomy = Some(stage_line(context, queue_row, true)).filter(|line| line.width() <= usize::from(stages.width));
        list::paint(&[roomy.unwrap_or_else(|| stage_line(context, queue_row, false))], stages, buffer);
        list::paint(&[rule(context, "", body.width)], upper_rule, buffer);

        let cursor = in_tab.iter().position(|(_, document)| Some(&document.file.path) == pane.path()).unwrap_or(0);
        let which = (in_tab.len() > 1).then(|| format!("file {} of {}", cursor + 1, in_tab.len()));
        let notes: Vec<String> = which.into_iter().chain(notes_on_file(context)).collect();
        list::paint(&[rule(context, &notes.join(", "), body.width)], lower_rule, buffer);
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

fn draw_tabs(
    context: DrawContext<'_>,
    queue_row: &QueueRow,
    area: Rect,
    buffer: &mut Buffer,
    screen_map: &mut ScreenMap,
) {
    let DrawContext { state, palette } = context;
    let label = |tab: Tab, letters: usize| {
        let unread = |document: &Document| {
            Tab::of(document) == tab && document.mark.is_some() && !QueueRow::is_read(document, &state.marks)
        };
        let style = if tab == state.pane.tab { palette.accent.bold().reversed() } else { Style::new() };
        let name: String =
            tab.to_string().chars().take(if tab == state.pane.tab { usize::MAX } else { letters }).collect();
        let dot = if queue_row.documents.iter().any(unread) { "•" } else { " " };
        StyledText::new(palette).with(&format!(" {} {name}{dot}", tab as usize + 1), style)
    };
    let fits = |letters: &usize| {
        Tab::ALL.iter().map(|tab| label(*tab, *letters).width()).sum::<usize>() <= usize::from(area.width)
    };
    let letters = [usize::MAX, 3].into_iter().find(fits).unwrap_or(0);
    let mut free = area;
    for tab in Tab::ALL {
        let label = label(tab, letters);
        let taken = Rect { width: free.width.min(label.width() as u16), ..free };
        list::paint(&[label.line()], taken, buffer);
        screen_map.targets.push((taken, Target::Tab(tab)));
        free = Rect { x: taken.right(), width: free.width - taken.width, ..free };
    }
}

/// Each stage with its outcome, or a spinner while it runs.
fn stage_line(context: DrawContext<'_>, queue_row: &QueueRow, roomy: bool) -> Line<'static> {
    let palette = context.palette;
    let verdict = queue_row.review.as_ref().map(|review| &review.verdict);
    let mut styled = StyledText::new(palette);
    for stage in [Stage::Catalogue, Stage::Fetch, Stage::Schema, Stage::Proofs, Stage::Reach, Stage::Bundle] {
        let outcome = verdict.and_then(|verdict| verdict.stage(stage));
        let kind = queue_row.key.subject.kind;
        let applies = match stage {
            Stage::Catalogue => kind == SubjectKind::Catalogue,
            Stage::Bundle => kind == SubjectKind::Pin,
            _ => kind != SubjectKind::Catalogue,
        };
        if !applies && outcome.is_none_or(|outcome| outcome == crate::finding::Outcome::Passed) {
            continue;
        }
        let mark = match (queue_row.step, stage) {
            (Step::Waiting | Step::Fetching, Stage::Fetch)
            | (Step::Checking, Stage::Schema | Stage::Proofs | Stage::Reach) => {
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
        styled.push(&format!(" {} pinned judge", context.spinner()), palette.accent);
    }
    styled.line()
}

fn file_line(
    context: DrawContext<'_>,
    queue_row: &QueueRow,
    document: &Document,
    is_current: bool,
    width: u16,
) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let (sign, style) = match document.mark {
        _ if QueueRow::is_read(document, &state.marks) => ("✓", palette.tone(Tone::Good)),
        Some(_) => ("○", palette.accent),
        None => (" ", palette.quiet),
    };
    let file = &document.file;
    let name = if is_current {
        Style::new().bold()
    } else if document.is_changed() {
        Style::new()
    } else {
        palette.quiet
    };
    let status = match (&file.old_path, file.status) {
        (Some(old), FileStatus::Renamed) => format!("  renamed from {old}"),
        (_, status) => format!("  {status}{}", if document.in_catalogue { ", in the catalogue" } else { "" }),
    };
    let styled = StyledText::new(palette).with(if is_current { "▸" } else { " " }, palette.accent).with(sign, style);
    let worst = queue_row.rank(document).and_then(|rank| queue_row.review.as_ref()?.comparison.changes.get(rank));
    let effect = worst.map_or(Mark::NONE, |change| change.effect.into());
    let styled = styled.with(&format!(" {:1}", effect.sign), palette.tone(effect.tone));
    styled.with(&format!(" {}", file.path), name).with(&status, palette.quiet).fitted(width.into(), Style::new()).line()
}

/// Why the file on screen is shown as it is.
fn notes_on_file(context: DrawContext<'_>) -> Vec<String> {
    let Some(file) = context.state.pane.file() else { return Vec::new() };
    let diff = file.view.as_ref().map(|view| view.diff());
    let counts = diff.filter(|diff| diff.is_whole()).map(|diff| diff.counts()).filter(|counts| *counts != (0, 0));
    let counts = counts.map(|(added, removed)| format!("+{added} −{removed}"));
    let how = match &file.structure {
        Some(Structure::Raw(crate::diff::RawReason::OneRevision)) | None => diff.and_then(|diff| diff.binary_notice()),
        Some(Structure::Raw(reason)) => Some(format!("as text, because {reason}")),
        Some(Structure::Places(_)) => Some(if file.raw { "as text" } else { "by structure" }.to_owned()),
    };
    counts.into_iter().chain(how).collect()
}

fn rule(context: DrawContext<'_>, note: &str, width: u16) -> Line<'static> {
    let note = if note.is_empty() { String::new() } else { format!("─ {note} ") };
    let styled = StyledText::new(context.palette).with(&note, context.palette.quiet);
    let rest = "─".repeat(usize::from(width).saturating_sub(styled.width()));
    styled.with(&rest, context.palette.quiet).line()
}

fn position(context: DrawContext<'_>, queue_row: &QueueRow) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let (read, all) = queue_row.progress(&state.marks);
    let mut styled = StyledText::new(palette);
    if !state.pane.search.is_empty() && !state.typing {
        styled.push(&format!(" /{} ", state.pane.search), palette.found);
    }
    if state.focus == Focus::Review && state.pane.len() > 0 {
        styled.push(&format!(" {}/{} ", state.pane.cursor() + 1, state.pane.len()), palette.quiet);
    }
    if all > 0 {
        styled.push(
            &format!(" {read} of {all} read "),
            if read == all { palette.tone(Tone::Good) } else { palette.quiet },
        );
    }
    styled.line()
}
