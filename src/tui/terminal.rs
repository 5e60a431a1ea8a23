//! Takes the terminal over, and gives it back however the workstation ends.

use std::io::{self, BufWriter, Stdout, stdout};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style};
use ratatui::backend::CrosstermBackend;

/// Clicks and the wheel, in SGR form. crossterm's own command also asks for every movement of the
/// pointer, which would wake an idle workstation.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

/// Dropping it restores the terminal, so an error or a panic does too.
pub struct Screen(pub ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn enter(mouse: bool) -> io::Result<Self> {
        // Large enough that a frame is one write, and so is never seen half drawn.
        let screen = Self(ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, stdout())))?);
        terminal::enable_raw_mode()?;
        let mouse = style::Print(if mouse { MOUSE_ON } else { "" });
        execute!(
            stdout(),
            EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All),
            EnableBracketedPaste,
            mouse
        )?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = io::Write::flush(self.0.backend_mut());
        let _ = execute!(
            stdout(),
            style::Print(MOUSE_OFF),
            DisableBracketedPaste,
            style::ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Leaves what a tool printed on screen until it has been read.
pub fn wait_for_a_key() -> io::Result<()> {
    execute!(stdout(), style::Print("\nPress any key to return to lfreview. "))?;
    terminal::enable_raw_mode()?;
    let pressed = std::iter::repeat_with(crossterm::event::read)
        .find(|event| event.as_ref().map_or(true, |event| event.is_key_press()));
    terminal::disable_raw_mode()?;
    pressed.transpose().and_then(|_| execute!(stdout(), style::Print("\n")))
}
