//! Learns whether the terminal is dark or light, without waiting for it to say.
//!
//! The answer comes among the keys, and crossterm takes it for typing. Reading it before the first
//! frame instead would cost a round trip, swallow what was typed ahead, and stall on a silent terminal.

use std::io::{self, stdout};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use crossterm::{execute, style};

use crate::user::Theme;

const QUESTION: &str = "\x1b]11;?\x1b\\";
/// What follows the answer's `ESC ]`, up to the colour.
const OPENING: &str = "11;rgb";

#[derive(Debug)]
pub enum Background {
    NotAsked,
    Asked,
    Answering(String),
    Settled,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    Typing,
    PartOfTheAnswer,
    Answer(Theme),
}

impl Background {
    /// Asks once. The terminal must be in raw mode, or it would echo its own answer.
    pub fn ask(&mut self) -> io::Result<()> {
        if matches!(self, Self::NotAsked) {
            *self = Self::Asked;
            execute!(stdout(), style::Print(QUESTION))?;
        }
        Ok(())
    }

    pub fn hear(&mut self, key: KeyEvent) -> Heard {
        let KeyCode::Char(c) = key.code else { return Heard::Typing };
        match (&mut *self, key.modifiers, c) {
            (Self::Asked, KeyModifiers::ALT, ']') => *self = Self::Answering(String::new()),
            // It ends with ST or with BEL.
            (Self::Answering(text), KeyModifiers::ALT, '\\') | (Self::Answering(text), KeyModifiers::CONTROL, 'g') => {
                let theme = theme_of(text);
                *self = Self::Settled;
                return theme.map_or(Heard::PartOfTheAnswer, Heard::Answer);
            }
            (Self::Answering(text), ..) if continues(text, c) => text.push(c),
            (Self::Answering(_), ..) => {
                *self = Self::Asked;
                return Heard::Typing;
            }
            _ => return Heard::Typing,
        }
        Heard::PartOfTheAnswer
    }
}

fn continues(text: &str, next: char) -> bool {
    match OPENING.chars().nth(text.len()) {
        Some(expected) => next == expected,
        None => next.is_ascii_hexdigit() || matches!(next, ':' | '/'),
    }
}

fn theme_of(answer: &str) -> Option<Theme> {
    let colour = xterm_color::Color::parse(answer.strip_prefix("11;")?.as_bytes()).ok()?;
    Some(if colour.perceived_lightness() > 0.5 { Theme::Light } else { Theme::Dark })
}
