//! Scrolls a list whose rows may each take several lines.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::DrawContext;
use crate::tui::rows::{Row, signs};

/// How many rows stay in sight beyond the cursor.
const MARGIN: usize = 3;
const KEY_COLUMN: usize = 18;

/// A scrolling list. It builds only the rows that it draws.
pub struct List<F> {
    pub len: usize,
    pub cursor: usize,
    /// The lines of one row.
    pub row: F,
}

impl<F: Fn(usize) -> Vec<Line<'static>>> List<F> {
    /// Moves `top` as little as keeps the cursor in sight, and returns where each row was drawn.
    pub fn draw(&self, top: &mut usize, area: Rect, buffer: &mut Buffer) -> Vec<(Rect, usize)> {
        let height = usize::from(area.height);
        if self.len == 0 || area.is_empty() {
            return Vec::new();
        }
        let (cursor, margin) = (self.cursor.min(self.len - 1), MARGIN.min(height / 4));
        let first = (*top).min(cursor.saturating_sub(margin));
        // After a jump, what follows the cursor matters more than what is above it.
        let first = if cursor > first + 2 * height { cursor - margin } else { first };
        let mut rows: VecDeque<(usize, Vec<Line<'static>>)> = VecDeque::new();
        let mut used = 0;
        for index in first..self.len {
            if used >= height && index > cursor + margin {
                break;
            }
            rows.push_back((index, (self.row)(index)));
            used += rows.back().map_or(0, |(_, lines)| lines.len());
            while used > height
                && index <= cursor + margin
                && let Some((_, lines)) = rows.pop_front_if(|(above, _)| *above < cursor)
            {
                used -= lines.len();
            }
        }
        // At the end of the list, fill the space from above.
        for above in (0..rows.front().map_or(0, |(index, _)| *index)).rev() {
            if used >= height {
                break;
            }
            let lines = (self.row)(above);
            used += lines.len();
            if used <= height {
                rows.push_front((above, lines));
            }
        }
        *top = rows.front().map_or(0, |(index, _)| *index);

        let (mut free, mut drawn) = (area, Vec::new());
        for (index, lines) in rows {
            let taken = Rect { height: free.height.min(u16::try_from(lines.len()).unwrap_or(u16::MAX)), ..free };
            paint(&lines, taken, buffer);
            free = Rect { y: taken.bottom(), height: free.height - taken.height, ..free };
            if !taken.is_empty() {
                drawn.push((taken, index));
            }
        }
        drawn
    }
}

pub fn paint(lines: &[Line<'_>], area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines.iter().zip(area.intersection(buffer.area).rows()) {
        buffer.set_line(row.x, row.y, line, row.width);
    }
}

/// One row of prose: its mark, its wrapped text and its remedy, with a blank line above a heading.
pub fn prose(context: DrawContext<'_>, rows: &[Row], index: usize, width: u16, is_cursor: bool) -> Vec<Line<'static>> {
    let (palette, Row { key, line, heading, .. }) = (context.palette, &rows[index]);
    let width = usize::from(width);
    let needle = if context.state.dialog.is_none() { context.state.pane.search.as_str() } else { "" };
    let (lead, lead_style, indent) = match (key.is_empty(), line.mark.sign) {
        (false, _) => (key.as_str(), palette.accent, KEY_COLUMN.min(width / 2)),
        (true, "") => ("", Style::new(), 1),
        (true, sign) => (sign, palette.tone(line.mark.tone), 3),
    };
    let room = width.saturating_sub(indent + 1).max(1);

    let mut text = context.blank();
    text.push_searched(&line.text, if *heading { Style::new().bold() } else { Style::new() }, needle);
    if let Some(aside) = &line.aside {
        text.push_searched(&format!(" · {aside}"), palette.quiet, needle);
    }
    let mut pieces = text.wrapped(room, true);
    if let Some(remedy) = &line.remedy {
        pieces.extend(context.text(&format!("→ {remedy}"), palette.quiet).wrapped(room, true));
    }

    let base = if is_cursor { palette.cursor } else { Style::new() };
    let mut lines = if *heading && index > 0 { vec![Line::default()] } else { Vec::new() };
    for (number, piece) in pieces.into_iter().enumerate() {
        // Without its bar, the rest of a stranger's line could pass for lfreview's own words.
        let lead = if number == 0 || line.mark == signs::QUOTED { lead } else { "" };
        let gutter = context.cursor_bar(is_cursor).with(lead, lead_style);
        lines.push(gutter.fitted(indent).followed_by(piece).fitted(width).over(base).line());
    }
    lines
}
