//! The queue.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::ink::Ink;
use super::list::List;
use super::{Placement, Scene};
use crate::finding::Outcome;
use crate::report::marks::{Mark, Tone};
use crate::review::queue::Source;
use crate::text::age;
use crate::tui::message::Target;
use crate::tui::state::{Focus, Order, QueueRow, Step};

struct Columns {
    id: usize,
    change: usize,
    headline: usize,
    whole: usize,
}

pub fn draw(scene: Scene<'_>, area: Rect, buffer: &mut Buffer, placement: &mut Placement) {
    let Scene { state, palette } = scene;
    let board = &state.board;
    let mut title = Ink::new(palette).with(" Queue ", Style::reset().bold());
    if !board.filter.is_empty() {
        title.push(&format!("/{} ", board.filter), palette.found);
    }
    if board.order != Order::Arrival {
        title.push(&format!("by {} ", board.order), palette.quiet);
    }
    let block = scene
        .frame(state.focus == Focus::Queue)
        .title(title.line())
        .title_bottom(Ink::new(palette).with(&footnote(scene), palette.quiet).line());
    let inner = block.inner(area);
    block.render(area, buffer);

    let queue_row = |place: usize| &board.queue_rows[board.shown[place]];
    let widest = |width: fn(&QueueRow) -> usize| {
        board.shown.iter().map(|&index| width(&board.queue_rows[index])).max().unwrap_or(0)
    };
    let (change, headline) = (
        widest(|queue_row| queue_row.item.subject.change.to_string().len()) + 1,
        widest(|queue_row| queue_row.headline.len()).max(7) + 1,
    );
    let id = widest(|queue_row| queue_row.key.subject.id.len())
        .min(usize::from(inner.width).saturating_sub(change + headline + 8))
        .max(4);
    let columns = Columns { id, change, headline, whole: inner.width.into() };
    let row = |place: usize| {
        let group = queue_row(place).item.group();
        let heading = (place == 0 || queue_row(place - 1).item.group() != group)
            .then(|| Ink::new(palette).with(" ", Style::new()).with(group, palette.quiet.bold()).line());
        heading.into_iter().chain([item(scene, queue_row(place), &columns, place == board.cursor)]).collect()
    };
    let drawn =
        List { len: board.shown.len(), cursor: board.cursor, row }.draw(&mut placement.queue_top, inner, buffer);
    placement.targets.extend(drawn.into_iter().map(|(area, place)| (area, Target::Item(place))));
}

fn footnote(scene: Scene<'_>) -> String {
    let state = scene.state;
    let skipped = state.board.queue_rows.iter().filter(|queue_row| queue_row.is_skipped(&state.marks)).count();
    let notes = match state.refresh {
        Some(refresh) => vec![refresh.origins.map_or(format!("{} listing", scene.spinner()), |all| {
            format!("{} origins {}/{all}", scene.spinner(), refresh.scanned)
        })],
        None => [(state.queue.folded, "folded"), (skipped, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect(),
    };
    if notes.is_empty() { String::new() } else { format!(" {} ", notes.join(", ")) }
}

fn item(scene: Scene<'_>, queue_row: &QueueRow, columns: &Columns, is_cursor: bool) -> Line<'static> {
    let Scene { state, palette } = scene;
    let (ink, plain) = (|text: &str, style| Ink::new(palette).with(text, style), Style::new());
    let outcome = queue_row
        .review
        .as_ref()
        .map(|review| review.verdict.outcome)
        .or(queue_row.failure.as_ref().map(|failure| failure.outcome));
    let mark = match outcome {
        _ if queue_row.selected => Mark { sign: "■", tone: Tone::Notice },
        Some(outcome) if queue_row.step == Step::Done => outcome.into(),
        _ => Mark { sign: scene.spinner(), tone: Tone::Quiet },
    };
    let worst = queue_row.review.as_ref().and_then(|review| review.comparison.most_telling());
    let (headline, tone) = match outcome {
        _ if queue_row.is_skipped(&state.marks) => ("skipped", Tone::Quiet),
        Some(Outcome::Passed) if queue_row.item.is_the_trains() => ("train's", Tone::Quiet),
        Some(Outcome::Passed) if queue_row.routine => (queue_row.headline.as_str(), Tone::Good),
        Some(Outcome::Passed) => {
            (queue_row.headline.as_str(), worst.map_or(Tone::Caution, |change| Mark::from(change.effect).tone))
        }
        outcome => (queue_row.headline.as_str(), outcome.map_or(Tone::Quiet, |outcome| Mark::from(outcome).tone)),
    };

    let item = &queue_row.item;
    let flagged =
        !item.source.is_origin() && (!item.proposal.conflicts.is_empty() || state.queue.rivals(item).next().is_some());
    let line = ink(if is_cursor { "▌" } else { " " }, palette.accent)
        .then(
            ink(mark.sign, palette.tone(mark.tone)).with(if flagged { "!" } else { " " }, palette.tone(Tone::Caution)),
        )
        .then(ink(&queue_row.key.subject.id, if is_cursor { plain.bold() } else { plain }).fitted(columns.id, plain))
        .then(ink(&format!(" {}", queue_row.item.subject.change), palette.quiet).fitted(columns.change, plain))
        .then(ink(&format!(" {headline}"), palette.tone(tone)).fitted(columns.headline, plain));
    // A pull request's number fits where a stump of a branch's name would say nothing.
    let least_room = if matches!(queue_row.item.source, Source::Pull(_)) { 4 } else { 9 };
    let line = if line.width() + least_room <= columns.whole { line.then(source(scene, queue_row)) } else { line };
    line.fitted(columns.whole, plain).over(if is_cursor { palette.cursor } else { plain }).line()
}

fn source<'a>(scene: Scene<'a>, queue_row: &QueueRow) -> Ink<'a> {
    let (palette, item) = (scene.palette, &queue_row.item);
    let ink = Ink::new(palette).with(" ", Style::new());
    match &item.source {
        Source::Pull(pull) => {
            let ci = queue_row
                .commit_status
                .as_ref()
                .and_then(|commit_status| commit_status.ci.as_ref()?.as_ref().ok())
                .map_or(Mark::NONE, |ci| ci.overall.into());
            let age = age(pull.created_at).replace(' ', "");
            let rest = format!(" {}{age} {}", if pull.draft { "draft " } else { "" }, pull.author);
            ink.with(&item.source.label(), Style::new()).with(ci.sign, palette.tone(ci.tone)).with(&rest, palette.quiet)
        }
        Source::Origin { .. } if item.is_the_trains() => ink.with("read-only", palette.quiet),
        Source::Origin { behind: Some(commits) } => ink.with(&format!("{commits} behind"), palette.quiet),
        // The part before the slash is the same for most branches.
        Source::Branch(branch) => ink.with(branch.name.rsplit('/').next().unwrap_or_default(), palette.quiet),
        other => ink.with(&other.label(), palette.quiet),
    }
}
