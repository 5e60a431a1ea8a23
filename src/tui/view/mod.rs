//! Draws the state. Only the rows that are on screen are ever built.

mod chrome;
mod dialog;
mod ink;
mod list;
mod palette;
mod queue;
mod review;
mod syntax;
mod text;

use std::collections::HashMap;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::{Block, BorderType};

pub use self::palette::Palette;
use super::message::{Message, Target};
use super::state::{Focus, State, Tab};

/// Below this, the review that is being read gets the whole width.
const ROOM_FOR_BOTH: u16 = 130;
const WHEEL_ROWS: isize = 3;

/// What the last frame put where: how far each list is scrolled, and what a click would hit.
#[derive(Debug, Default)]
pub struct Placement {
    queue_top: usize,
    tab_tops: HashMap<Tab, usize>,
    dialog_top: usize,
    queue_area: Rect,
    targets: Vec<(Rect, Target)>,
}

impl Placement {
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
struct Scene<'a> {
    state: &'a State,
    palette: &'a Palette,
}

impl Scene<'_> {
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

pub fn draw(frame: &mut Frame<'_>, state: &State, palette: &Palette, placement: &mut Placement) {
    let scene = Scene { state, palette };
    let footer_lines = chrome::footer(scene, frame.area().width);
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer_lines.len() as u16)];
    let [header, body, footer] = Layout::vertical(rows).areas(frame.area());
    let queue_width = match (state.focus, body.width) {
        (Focus::Review, ..ROOM_FOR_BOTH) => 0,
        (Focus::Queue, ..60) => body.width,
        (_, width) => (width / 3).clamp(31, 46),
    };
    let [queue, review] = Layout::horizontal([Constraint::Length(queue_width), Constraint::Fill(1)]).areas(body);
    placement.targets.clear();
    placement.queue_area = queue;

    let buffer = frame.buffer_mut();
    chrome::header(scene, header, buffer);
    queue::draw(scene, queue, buffer, placement);
    review::draw(scene, review, buffer, placement);
    dialog::draw(scene, body, buffer, &mut placement.dialog_top);
    list::paint(&footer_lines, footer, buffer);
}
