//! One row of a text diff: unified or side by side, wrapped or cut.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::DrawContext;
use super::styled::{StyledText, matches, within};
use super::syntax::Language;
use crate::diff::text::{self, Item, Layout, Row, RowKind, Side, View};
use crate::text::counted;
use crate::tui::keys::Action;

/// A wrapped line takes at most this share of the pane. The rest of it is reached by scrolling sideways.
const MOST_OF_THE_HEIGHT: usize = 3;

pub fn lines(context: DrawContext<'_>, view: &View, index: usize, area: Rect, is_cursor: bool) -> Vec<Line<'static>> {
    let DrawContext { state, palette } = context;
    let width = usize::from(area.width).saturating_sub(1);
    let pieces = match view.get(index) {
        None => Vec::new(),
        Some(Item::Gap(gap)) => {
            let how =
                if is_cursor { format!("; {} shows more", state.keymap.label(Action::Open)) } else { String::new() };
            vec![
                StyledText::new(palette)
                    .with(&format!("   ⋯ {}{how}", counted(gap.lines, "unchanged line")), palette.quiet),
            ]
        }
        Some(Item::Row(row)) => {
            let most_rows = if state.pane.wrap { (usize::from(area.height) / MOST_OF_THE_HEIGHT).max(1) } else { 1 };
            let half = Half { context, view, row: &row, most_rows };
            match state.pane.layout {
                Layout::Unified => half.draw(row.new.as_ref().or(row.old.as_ref()), &[&row.old, &row.new], width),
                Layout::SideBySide => {
                    let (left, right) = (width.saturating_sub(1) / 2, width.saturating_sub(1).div_ceil(2));
                    let (old, new) = (
                        half.draw(row.old.as_ref(), &[&row.old], left),
                        half.draw(row.new.as_ref(), &[&row.new], right),
                    );
                    let blank = |width| StyledText::new(palette).fitted(width, Style::new());
                    let join = |at: usize| {
                        let old = old.get(at).cloned().unwrap_or_else(|| blank(left));
                        old.with("│", palette.quiet).followed_by(new.get(at).cloned().unwrap_or_else(|| blank(right)))
                    };
                    (0..old.len().max(new.len())).map(join).collect()
                }
            }
        }
    };
    pieces
        .into_iter()
        .map(|piece| {
            StyledText::new(palette).with(if is_cursor { "▌" } else { " " }, palette.accent).followed_by(piece).line()
        })
        .collect()
}

/// Draws one side of a row.
struct Half<'a, 'r> {
    context: DrawContext<'a>,
    view: &'r View,
    row: &'r Row,
    most_rows: usize,
}

impl<'a> Half<'a, '_> {
    fn draw(&self, line: Option<&text::Line>, numbered: &[&Option<text::Line>], width: usize) -> Vec<StyledText<'a>> {
        let palette = self.context.palette;
        let Some(line) = line else { return Vec::new() };
        let (sign, base, emphasised) = match (self.row.kind, line.side) {
            (RowKind::Same, _) => (" ", Style::new(), Style::new()),
            (_, Side::Old) => ("-", palette.removed, palette.removed_word),
            (_, Side::New) => ("+", palette.added, palette.added_word),
        };
        let digits = self.view.diff().most_lines().max(99).ilog10() as usize + 1;
        let number = |line: &&Option<text::Line>| {
            line.as_ref().map_or(" ".repeat(digits + 1), |line| format!("{:digits$} ", line.number))
        };
        let numbers: String = numbered.iter().map(number).collect();
        let room = width.saturating_sub(numbers.len() + 1).max(1);

        let mut pieces = self.content(line, room * self.most_rows, emphasised).wrapped(room, false);
        if pieces.len() > self.most_rows {
            let overflow = pieces.split_off(self.most_rows - 1);
            pieces.extend(overflow.into_iter().take(2).reduce(StyledText::followed_by));
        }
        let draw = |(at, piece): (usize, StyledText<'a>)| {
            let gutter = StyledText::new(palette)
                .with(if at == 0 { &numbers } else { "" }, palette.quiet)
                .fitted(numbers.len(), Style::new());
            let text = StyledText::new(palette)
                .with(sign, Style::new())
                .followed_by(piece.fitted(room, Style::new()))
                .over(base);
            gutter.followed_by(text).fitted(width, base)
        };
        pieces.into_iter().enumerate().map(draw).collect()
    }

    /// As much of the line as `columns` can show. Only that much is ever decoded, however long the line is.
    fn content(&self, line: &text::Line, columns: usize, emphasised: Style) -> StyledText<'a> {
        let (DrawContext { state, palette }, diff) = (self.context, self.view.diff());
        let pair = self.row.pair();
        // Where the change lies beyond what fits, the line is shown from just before it.
        let too_long = pair.filter(|(old, new)| old.span.len().max(new.span.len()) > columns);
        let interest = too_long.and_then(|(old, new)| text::first_difference(diff.bytes(old), diff.bytes(new)));
        let anchor = interest.filter(|at| at + 8 > columns).map_or(0, |at| at.saturating_sub(columns / 3));
        let start = anchor.saturating_add(state.pane.shift.saturating_mul(columns.div_ceil(2)));
        let window = |line: &text::Line| diff.text(&diff.part(line, start, 4 * columns + 4)).into_owned();
        let shown = window(line);

        let emphasis = pair.map(|(old, new)| text::emphasis(&window(old), &window(new)));
        let words = emphasis
            .map(|emphasis| if line.side == Side::Old { emphasis.old } else { emphasis.new })
            .unwrap_or_default();
        let found = matches(&shown, &state.pane.search);
        let language = if start == 0 { state.pane.file_key().and_then(|key| Language::of(&key.path)) } else { None };
        let colours = language.map(|language| language.colours(&shown, palette)).unwrap_or_default();

        let mut styled = StyledText::new(palette).with(if start > 0 { "…" } else { "" }, palette.quiet);
        styled.push_each(&shown, |offset| {
            match colours.get(colours.partition_point(|(range, _)| range.end <= offset)) {
                _ if within(&found, offset) => palette.found,
                _ if within(&words, offset) => emphasised,
                Some((range, style)) if range.start <= offset => *style,
                _ => Style::new(),
            }
        });
        let ending = line.ending.mark().filter(|_| self.row.kind != RowKind::Same);
        styled.with(ending.unwrap_or_default(), palette.quiet)
    }
}
