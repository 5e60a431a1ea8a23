//! One row of a text diff: unified or side by side, wrapped or cut.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::DrawContext;
use super::styled::{StyledText, matches, within};
use super::syntax::Language;
use crate::diff::text::{self, Gap, Item, Row, RowKind, Side, View};
use crate::report::marks::Mark;
use crate::text::counted;
use crate::tui::keys::Action;
use crate::tui::state::LineNote;

/// A wrapped line takes at most this share of the pane. The rest of it is reached by scrolling sideways.
const MOST_OF_THE_HEIGHT: usize = 3;

/// Sentences beside short lines all start in this column, or half way across a narrower pane.
const NOTE_COLUMN: usize = 72;

/// After the cursor's bar comes the sign of the line's most important note.
pub fn lines(context: DrawContext<'_>, view: &View, index: usize, area: Rect, is_cursor: bool) -> Vec<Line<'static>> {
    let state = context.state;
    let width = usize::from(area.width).saturating_sub(2);
    let mut mark = Mark::NONE;
    let pieces = match view.get(index) {
        None => Vec::new(),
        Some(Item::Gap(gap)) => vec![gap_line(context, gap, is_cursor)],
        Some(Item::Row(row)) => {
            let most_rows = if state.pane.wrap { (usize::from(area.height) / MOST_OF_THE_HEIGHT).max(1) } else { 1 };
            let notes = state.pane.file().map_or(&[][..], |file| &file.notes);
            let notes: Vec<&LineNote> = notes.iter().filter(|note| note.is_on(&row)).collect();
            mark = notes.first().map_or(Mark::NONE, |note| note.mark);
            RowPainter { context, view, row: &row, most_rows }.with_notes(&notes, width)
        }
    };
    let mut lines = Vec::new();
    for piece in pieces {
        let gutter = context.cursor_bar(is_cursor).with_mark(mark);
        lines.push(gutter.followed_by(piece).line());
        mark = Mark::NONE;
    }
    lines
}

fn gap_line(context: DrawContext<'_>, gap: Gap, is_cursor: bool) -> StyledText<'_> {
    let mut text = match gap.reformatted {
        0 => format!("  ⋯ {}", counted(gap.lines, "unchanged line")),
        1 => "  ⋯ 1 line differs only in layout or comments".to_owned(),
        count => format!("  ⋯ {count} lines differ only in layout or comments"),
    };
    if is_cursor {
        text += &format!("; press {} to show", context.state.keymap.label(Action::Open));
    }
    context.text(&text, context.palette.quiet)
}

/// Draws a row, one side at a time.
struct RowPainter<'a, 'r> {
    context: DrawContext<'a>,
    view: &'r View,
    row: &'r Row,
    most_rows: usize,
}

impl<'a> RowPainter<'a, '_> {
    /// One note goes beside its line where both fit. Otherwise the notes go underneath.
    fn with_notes(&self, notes: &[&LineNote], width: usize) -> Vec<StyledText<'a>> {
        let DrawContext { state, palette } = self.context;
        let sentence = |note: &LineNote| self.context.text(&note.text, palette.tone(note.mark.tone));
        if let ([note], Some(line)) = (notes, self.row.new.as_ref().or(self.row.old.as_ref()))
            && !state.pane.options.side_by_side
        {
            let line_width = 2 * (self.digits() + 1) + 2 + self.content(line, width, Style::new()).width();
            let column = line_width.max(NOTE_COLUMN.min(width / 2));
            if column + 1 + sentence(note).width() <= width
                && let Some(line) = self.both_sides(column).pop()
            {
                return vec![line.with_plain(" ").followed_by(sentence(note))];
            }
        }
        let mut pieces = self.both_sides(width);
        let indent = 2 * (self.digits() + 1);
        for note in notes {
            let mut lead = "└ ";
            for piece in sentence(note).wrapped(width.saturating_sub(indent + 2).max(1), true) {
                pieces.push(self.context.text(&format!("{:indent$}{lead}", ""), palette.quiet).followed_by(piece));
                lead = "  ";
            }
        }
        pieces
    }

    fn both_sides(&self, width: usize) -> Vec<StyledText<'a>> {
        let (DrawContext { state, palette }, row) = (self.context, self.row);
        if !state.pane.options.side_by_side {
            return self.draw(row.new.as_ref().or(row.old.as_ref()), &[&row.old, &row.new], width);
        }
        let (left, right) = (width.saturating_sub(1) / 2, width.saturating_sub(1).div_ceil(2));
        let old = self.draw(row.old.as_ref(), &[&row.old], left);
        let new = self.draw(row.new.as_ref(), &[&row.new], right);
        let mut pieces = Vec::new();
        for at in 0..old.len().max(new.len()) {
            let old = old.get(at).cloned().unwrap_or_else(|| self.context.blank().fitted(left));
            let new = new.get(at).cloned().unwrap_or_else(|| self.context.blank().fitted(right));
            pieces.push(old.with("│", palette.quiet).followed_by(new));
        }
        pieces
    }

    /// The width of a line number.
    fn digits(&self) -> usize {
        self.view.diff().most_lines().max(99).ilog10() as usize + 1
    }

    fn draw(&self, line: Option<&text::Line>, numbered: &[&Option<text::Line>], width: usize) -> Vec<StyledText<'a>> {
        let palette = self.context.palette;
        let Some(line) = line else { return Vec::new() };
        let (sign, base, emphasised) = match (self.row.kind, line.side) {
            (RowKind::Same, _) => (" ", Style::new(), Style::new()),
            (_, Side::Old) => ("-", palette.removed, palette.removed_word),
            (_, Side::New) => ("+", palette.added, palette.added_word),
        };
        let digits = self.digits();
        let mut numbers = String::new();
        for line in numbered {
            numbers += &line.as_ref().map_or(" ".repeat(digits + 1), |line| format!("{:digits$} ", line.number));
        }
        let room = width.saturating_sub(numbers.len() + 1).max(1);

        let mut pieces = self.content(line, room * self.most_rows, emphasised).wrapped(room, false);
        if pieces.len() > self.most_rows {
            let overflow = pieces.split_off(self.most_rows - 1);
            pieces.extend(overflow.into_iter().take(2).reduce(StyledText::followed_by));
        }
        let mut drawn = Vec::new();
        for (at, piece) in pieces.into_iter().enumerate() {
            let gutter = self.context.text(if at == 0 { &numbers } else { "" }, palette.quiet).fitted(numbers.len());
            let text = self.context.text(sign, Style::new()).followed_by(piece.fitted(room)).over(base);
            drawn.push(gutter.followed_by(text).fitted(width));
        }
        drawn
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
        let words = emphasis.map(|it| if line.side == Side::Old { it.old } else { it.new }).unwrap_or_default();
        let found = matches(&shown, &state.pane.search);
        let language = if start == 0 { state.pane.file_key().and_then(|key| Language::of(&key.path)) } else { None };
        let colours = language.map(|language| language.colours(&shown, palette)).unwrap_or_default();

        let mut styled = self.context.text(if start > 0 { "…" } else { "" }, palette.quiet);
        styled.push_each(&shown, |offset| {
            match colours.get(colours.partition_point(|(range, _)| range.end <= offset)) {
                _ if within(&found, offset) => palette.found,
                _ if within(&words, offset) => emphasised,
                Some((range, style)) if range.start <= offset => *style,
                _ => Style::new(),
            }
        });
        let ending = if self.row.kind == RowKind::Same { None } else { line.ending.mark() };
        styled.with(ending.unwrap_or_default(), palette.quiet)
    }
}
