//! The queue.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::list::List;
use super::styled::StyledText;
use super::{DrawContext, ScreenMap};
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

pub fn draw(context: DrawContext<'_>, area: Rect, buffer: &mut Buffer, screen_map: &mut ScreenMap) {
    let DrawContext { state, palette } = context;
    let list = &state.list;
    let mut title = StyledText::new(palette).with(" Queue ", Style::reset().bold());
    if !list.filter.is_empty() {
        title.push(&format!("/{} ", list.filter), palette.found);
    }
    if list.order != Order::Arrival {
        title.push(&format!("by {} ", list.order), palette.quiet);
    }
    let block = context
        .frame(state.focus == Focus::Queue)
        .title(title.line())
        .title_bottom(StyledText::new(palette).with(&footnote(context), palette.quiet).line());
    let inner = block.inner(area);
    block.render(area, buffer);

    let queue_row = |place: usize| &list.rows[list.shown[place]];
    let widest =
        |width: fn(&QueueRow) -> usize| list.shown.iter().map(|&index| width(&list.rows[index])).max().unwrap_or(0);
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
            .then(|| StyledText::new(palette).with(" ", Style::new()).with(group, palette.quiet.bold()).line());
        heading.into_iter().chain([item(context, queue_row(place), &columns, place == list.cursor)]).collect()
    };
    let drawn = List { len: list.shown.len(), cursor: list.cursor, row }.draw(&mut screen_map.queue_top, inner, buffer);
    screen_map.targets.extend(drawn.into_iter().map(|(area, place)| (area, Target::Item(place))));
}

fn footnote(context: DrawContext<'_>) -> String {
    let state = context.state;
    let skipped = state.list.rows.iter().filter(|queue_row| queue_row.is_skipped(&state.marks)).count();
    let notes = match state.refresh {
        Some(refresh) => vec![refresh.origins.map_or(format!("{} listing", context.spinner()), |all| {
            format!("{} origins {}/{all}", context.spinner(), refresh.scanned)
        })],
        None => [(state.queue.folded, "folded"), (skipped, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect(),
    };
    if notes.is_empty() { String::new() } else { format!(" {} ", notes.join(", ")) }
}

fn item(context: DrawContext<'_>, queue_row: &QueueRow, columns: &Columns, is_cursor: bool) -> Line<'static> {
    let DrawContext { state, palette } = context;
    let (styled, plain) = (|text: &str, style| StyledText::new(palette).with(text, style), Style::new());
    let outcome = queue_row
        .review
        .as_ref()
        .map(|review| review.verdict.outcome)
        .or(queue_row.failure.as_ref().map(|failure| failure.outcome));
    let mark = match outcome {
        _ if queue_row.selected => Mark { sign: "■", tone: Tone::Notice },
        Some(outcome) if queue_row.step == Step::Done => outcome.into(),
        _ => Mark { sign: context.spinner(), tone: Tone::Quiet },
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
    let line = styled(if is_cursor { "▌" } else { " " }, palette.accent)
        .followed_by(
            styled(mark.sign, palette.tone(mark.tone))
                .with(if flagged { "!" } else { " " }, palette.tone(Tone::Caution)),
        )
        .followed_by(
            styled(&queue_row.key.subject.id, if is_cursor { plain.bold() } else { plain }).fitted(columns.id, plain),
        )
        .followed_by(
            styled(&format!(" {}", queue_row.item.subject.change), palette.quiet).fitted(columns.change, plain),
        )
        .followed_by(styled(&format!(" {headline}"), palette.tone(tone)).fitted(columns.headline, plain));
    // A pull request's number fits where a stump of a branch's name would say nothing.
    let least_room = if matches!(queue_row.item.source, Source::Pull(_)) { 4 } else { 9 };
    let line =
        if line.width() + least_room <= columns.whole { line.followed_by(source(context, queue_row)) } else { line };
    line.fitted(columns.whole, plain).over(if is_cursor { palette.cursor } else { plain }).line()
}

fn source<'a>(context: DrawContext<'a>, queue_row: &QueueRow) -> StyledText<'a> {
    let (palette, item) = (context.palette, &queue_row.item);
    let styled = StyledText::new(palette).with(" ", Style::new());
    match &item.source {
        Source::Pull(pull) => {
            let ci = queue_row
                .commit_status
                .as_ref()
                .and_then(|commit_status| commit_status.ci.as_ref()?.as_ref().ok())
                .map_or(Mark::NONE, |ci| ci.overall.into());
            let age = age(pull.created_at).replace(' ', "");
            let rest = format!(" {}{age} {}", if pull.draft { "draft " } else { "" }, pull.author);
            styled
                .with(&item.source.label(), Style::new())
                .with(ci.sign, palette.tone(ci.tone))
                .with(&rest, palette.quiet)
        }
        Source::Origin { .. } if item.is_the_trains() => styled.with("read-only", palette.quiet),
        Source::Origin { behind: Some(commits) } => styled.with(&format!("{commits} behind"), palette.quiet),
        // The part before the slash is the same for most branches.
        Source::Branch(branch) => styled.with(branch.name.rsplit('/').next().unwrap_or_default(), palette.quiet),
        other => styled.with(&other.label(), palette.quiet),
    }
}
