//! Takes the terminal over, and gives it back however the workstation ends.

use std::io::{self, BufWriter, Stdout, stdout};
use std::os::fd::AsRawFd;

use crossterm::event::{DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style};
use filedescriptor::{POLLHUP, poll, pollfd};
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
            EnableFocusChange,
            mouse
        )?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // ratatui panics as it is dropped if it cannot show the cursor, as on a terminal that has closed.
        if self.0.show_cursor().is_err()
            && let Ok(nowhere) = std::fs::File::create("/dev/null")
        {
            let _ = rustix::stdio::dup2_stdout(nowhere);
        }
        let _ = execute!(
            stdout(),
            style::Print(MOUSE_OFF),
            DisableBracketedPaste,
            DisableFocusChange,
            style::ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Resolves once the terminal has closed, which not every parent passes on as SIGHUP.
///
/// crossterm takes the end of its input for a pause in the typing, and would read on for ever.
pub async fn closed() {
    let wait = || {
        let mut input = [pollfd { fd: io::stdin().as_raw_fd(), events: POLLHUP, revents: 0 }];
        // A signal, such as that of a resize, ends the wait early.
        while let Err(filedescriptor::Error::Poll(error) | filedescriptor::Error::Io(error)) = poll(&mut input, None)
            && error.kind() == io::ErrorKind::Interrupted
        {}
        input[0].revents & POLLHUP != 0
    };
    if !matches!(tokio::task::spawn_blocking(wait).await, Ok(true)) {
        std::future::pending().await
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
