//! The fields of a form.

use ratatui::style::Style;
use ratatui::text::Line;

use super::DrawContext;
use super::styled::StyledText;
use crate::tui::state::{Form, Input};

/// Every field, then the help for the one that has the cursor.
pub fn lines(context: DrawContext<'_>, form: &Form, width: u16) -> Vec<Line<'static>> {
    let palette = context.palette;
    let label_width = form.fields.iter().map(|field| field.name.to_string().len()).max().unwrap_or(0) + 3;
    let room = usize::from(width).saturating_sub(label_width + 1).max(1);
    let mut lines = Vec::new();
    for (index, field) in form.fields.iter().enumerate() {
        let active = index == form.at;
        let is_text = matches!(field.input, Input::Text(_));
        let mut label = field.name.to_string();
        for piece in value(context, &field.input, active).wrapped(room, !is_text) {
            let styled =
                context.cursor_bar(active).with(&label, if active { palette.accent.bold() } else { palette.quiet });
            lines.push(styled.fitted(label_width).followed_by(piece).line());
            label.clear();
        }
    }
    if let Some(field) = form.fields.get(form.at) {
        lines.push(Line::default());
        for piece in context.text(field.name.help(), palette.quiet).wrapped(usize::from(width).saturating_sub(2), true)
        {
            lines.push(context.cursor_bar(false).followed_by(piece).line());
        }
    }
    lines
}

fn value<'a>(context: DrawContext<'a>, input: &Input, active: bool) -> StyledText<'a> {
    let palette = context.palette;
    let (choices, cursor): (Vec<_>, _) = match input {
        Input::Text(text) => {
            return context.text(text, Style::new()).with(if active { "▏" } else { "" }, palette.accent);
        }
        Input::OneOf { choices, chosen } => {
            let buttons = choices.iter().enumerate();
            (buttons.map(|(index, choice)| (if index == *chosen { "(•)" } else { "( )" }, choice)).collect(), *chosen)
        }
        Input::AnyOf { choices, cursor } => {
            (choices.iter().map(|(choice, ticked)| (if *ticked { "[x]" } else { "[ ]" }, choice)).collect(), *cursor)
        }
    };
    let mut text = context.text(if choices.is_empty() { "nothing to choose from" } else { "" }, palette.quiet);
    for (index, (button, choice)) in choices.into_iter().enumerate() {
        let style = if active && index == cursor { palette.accent.reversed() } else { Style::new() };
        text.push(&format!("{button} {choice}"), style);
        text.push("  ", Style::new());
    }
    text
}
