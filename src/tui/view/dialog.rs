//! The dialog, over everything else.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::DrawContext;
use super::list::{self, List};
use crate::tui::rows::Row;
use crate::tui::state::Dialog;

const WIDEST: u16 = 100;

pub fn draw(context: DrawContext<'_>, over: Rect, buffer: &mut Buffer, top: &mut usize) {
    let DrawContext { state, palette } = context;
    let Some(dialog) = &state.dialog else { return *top = 0 };
    let width = if over.width > WIDEST + 4 { WIDEST } else { over.width };
    let (inner_width, most_lines) = (width.saturating_sub(2), usize::from(over.height.saturating_sub(2)));
    let prose = |rows: &[Row], cursor: Option<usize>| -> Vec<Line<'static>> {
        let lines = (0..rows.len()).flat_map(|at| list::prose(context, rows, at, inner_width, Some(at) == cursor));
        lines.take(most_lines + 1).collect()
    };
    let (title, lines) = match dialog {
        Dialog::Waiting { doing, .. } => {
            ("One moment", prose(&[Row::plain(format!("{} {doing}…", context.spinner()))], None))
        }
        Dialog::Sheet { title, rows, .. } => (title.as_str(), prose(rows, None)),
        Dialog::Form(form) => {
            let error = prose(&Vec::from_iter(form.errors.iter().cloned().map(Row::new)), None);
            (form.title.as_str(), [super::form::lines(context, form, inner_width), error].concat())
        }
        Dialog::Links { rows, cursor } => ("Links", prose(rows, Some(*cursor))),
        Dialog::Tools { cursor } => {
            let mut rows: Vec<Row> = state.tools.0.iter().map(Row::new).collect();
            if let Some(install) = &state.install {
                rows.push(Row::heading(format!("{} Installing {}…", context.spinner(), install.tool)));
            }
            ("Tools", prose(&rows, Some(*cursor)))
        }
    };

    let area = over.centered(Constraint::Length(width), Constraint::Length(lines.len().min(most_lines) as u16 + 2));
    let mut block = context.frame(true).title(context.text(&format!(" {title} "), Style::reset().bold()).line());
    buffer.set_style(over, Style::reset().patch(palette.quiet));
    // A wide character that straddles the dialog's left edge would break its border.
    for row in area.rows().filter(|row| row.x > 0) {
        let beside = &mut buffer[(row.x - 1, row.y)];
        if beside.symbol().width() > 1 {
            beside.set_symbol(" ");
        }
    }
    Clear.render(area, buffer);
    match dialog {
        Dialog::Sheet { rows, cursor, .. } if lines.len() > most_lines => {
            let row = |index| list::prose(context, rows, index, inner_width, index == *cursor);
            let drawn = List { len: rows.len(), cursor: *cursor, row }.draw(top, block.inner(area), buffer);
            if drawn.last().is_none_or(|(_, last)| last + 1 < rows.len()) {
                block = block.title_bottom(Line::styled(" ↓ more ", palette.accent.bold()).right_aligned());
            }
        }
        _ => list::paint(&lines, block.inner(area), buffer),
    }
    block.render(area, buffer);
}
