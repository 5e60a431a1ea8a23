//! Draws the state. Only the rows that are on screen are ever built.

mod bars;
mod dialog;
mod form;
mod list;
mod palette;
mod queue;
mod review;
mod styled;
mod syntax;
mod tabs;
mod text;

use std::collections::HashMap;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType};

pub use self::palette::Palette;
use self::styled::StyledText;
use super::message::{Message, Target};
use super::state::{Focus, State, Tab};

/// From this width on, the review is beside the queue. Below it, the review is underneath.
const ROOM_FOR_BOTH: u16 = 170;
const WHEEL_ROWS: isize = 3;

/// What the last frame put where: how far each list is scrolled, and what a click would hit.
#[derive(Debug, Default)]
pub struct ScreenMap {
    queue_top: usize,
    tab_tops: HashMap<Tab, usize>,
    dialog_top: usize,
    queue_area: Rect,
    targets: Vec<(Rect, Target)>,
}

impl ScreenMap {
    pub fn message_for(&self, mouse: MouseEvent) -> Option<Message> {
        let point = Position::new(mouse.column, mouse.row);
        let over = if self.queue_area.contains(point) { Focus::Queue } else { Focus::Review };
        match mouse.kind {
            MouseEventKind::ScrollDown => Some(Message::Wheel { over, rows: WHEEL_ROWS }),
            MouseEventKind::ScrollUp => Some(Message::Wheel { over, rows: -WHEEL_ROWS }),
            MouseEventKind::Down(MouseButton::Left) => {
                self.targets.iter().find(|(area, _)| area.contains(point)).map(|(_, target)| Message::Click(*target))
            }
            _ => None,
        }
    }
}

/// What every part of the view draws with.
#[derive(Clone, Copy)]
struct DrawContext<'a> {
    state: &'a State,
    palette: &'a Palette,
}

impl<'a> DrawContext<'a> {
    fn blank(self) -> StyledText<'a> {
        StyledText::new(self.palette)
    }

    fn text(self, text: &str, style: Style) -> StyledText<'a> {
        self.blank().with(text, style)
    }

    /// The first column of a row in any list.
    fn cursor_bar(self, is_cursor: bool) -> StyledText<'a> {
        self.text(if is_cursor { "▌" } else { " " }, self.palette.accent)
    }

    fn spinner(self) -> &'static str {
        const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
        FRAMES[self.state.ticks % FRAMES.len()]
    }

    /// The border's weight shows the focus, with or without colour.
    fn frame(self, focused: bool) -> Block<'static> {
        let (weight, style) =
            if focused { (BorderType::Thick, self.palette.accent) } else { (BorderType::Rounded, self.palette.quiet) };
        Block::bordered().border_type(weight).border_style(style)
    }
}

pub fn draw(frame: &mut Frame<'_>, state: &State, palette: &Palette, screen_map: &mut ScreenMap) {
    let context = DrawContext { state, palette };
    let footer_lines = bars::footer(context, frame.area().width);
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer_lines.len() as u16)];
    let [header, body, footer] = Layout::vertical(rows).areas(frame.area());
    let [queue, review] = panes(state, body);
    screen_map.targets.clear();
    screen_map.queue_area = queue;

    let buffer = frame.buffer_mut();
    bars::header(context, header, buffer);
    // With the queue out of sight, this is the way back to it for the mouse.
    if state.focus == Focus::Review {
        screen_map.targets.push((header, Target::Item(state.list.cursor)));
    }
    if !queue.is_empty() {
        queue::draw(context, queue, buffer, screen_map);
    }
    review::draw(context, review, buffer, screen_map);
    dialog::draw(context, body, buffer, &mut screen_map.dialog_top);
    list::paint(&footer_lines, footer, buffer);
}

/// The areas of the queue and the review. A review that is being read has the whole screen.
fn panes(state: &State, body: Rect) -> [Rect; 2] {
    if state.focus == Focus::Review {
        [Rect::ZERO, body]
    } else if body.width >= ROOM_FOR_BOTH {
        Layout::horizontal([Constraint::Fill(1); 2]).areas(body)
    } else {
        let height = queue::height(&state.list).min(body.height.div_ceil(2).into()) as u16;
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body)
    }
}
