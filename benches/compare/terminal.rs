//! A program in a pseudo-terminal, with the moment at which each thing reached its screen.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use memchr::memmem;
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use crate::lab::LATENCY;
use crate::measure::Timing;

pub const ROWS: u16 = 40;
pub const COLUMNS: u16 = 140;

/// Only a failing scenario waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// What programs ask and then wait for: colours, the cursor's place, and last what kind of terminal it is.
const REPLIES: [(&str, &str); 4] = [
    ("\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
    ("\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
    ("\x1b[6n", "\x1b[1;1R"),
    ("\x1b[c", "\x1b[?62;22c"),
];
/// lfreview ends every frame by hiding the cursor.
const END_OF_FRAME: &[u8] = b"\x1b[?25l";

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    /// Stamped as it is read, so that parsing it is not counted.
    output: Receiver<(Instant, Vec<u8>)>,
    parser: vt100::Parser,
    launched: Instant,
    last_output: Instant,
    last_read: Vec<u8>,
}

/// From launch until the screen shows this text.
pub fn launch_to(text: &str, command: &Command) -> Timing {
    launch_and(command, |terminal| terminal.sees(text))
}

/// From launch until the last thing that `drive` waits for.
pub fn launch_and(command: &Command, drive: impl FnOnce(&mut Terminal) -> &mut Terminal) -> Timing {
    let mut terminal = Terminal::launch(command);
    drive(&mut terminal);
    let time = terminal.since_launch();
    drop(terminal);
    // The server may still be answering it, which must not slow the next contender.
    std::thread::sleep(4 * LATENCY);
    time
}

pub fn is_spinner(c: char) -> bool {
    ('\u{2801}'..='\u{28ff}').contains(&c)
}

impl Terminal {
    pub fn launch(command: &Command) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() }).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap()));

        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send((Instant::now(), buffer[..count].to_vec()));
            }
        });
        let parser = vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0);
        let child = pty.slave.spawn_command(builder).unwrap();
        // Spawning returns at the `exec`. The fork before it costs more the larger this process is.
        let launched = Instant::now();
        let keyboard = pty.master.take_writer().unwrap();
        Self { child, keyboard, output, parser, launched, last_output: launched, last_read: Vec::new() }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Until what was last waited for.
    pub fn since_launch(&self) -> Timing {
        (self.last_output - self.launched).into()
    }

    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| terminal.screen().contents().contains(text))
    }

    /// For a program that does not page, whose text may scroll away within one read.
    pub fn is_sent(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| memmem::find(&terminal.last_read, text.as_bytes()).is_some())
    }

    /// Waits until lfreview has nothing under way.
    pub fn rests(&mut self) -> &mut Self {
        self.until("no spinner", |terminal| {
            terminal.frame_is_whole() && !terminal.screen().contents().contains(is_spinner)
        })
    }

    pub fn press(&mut self, key: char) -> &mut Self {
        self.keyboard.write_all(key.to_string().as_bytes()).unwrap();
        self
    }

    /// From pressing a key to the end of the first frame in which `watched` is different.
    pub fn key_to_frame(&mut self, key: char, watched: impl Fn(&vt100::Screen) -> String) -> Duration {
        self.until("a whole frame", |terminal| terminal.frame_is_whole());
        let (before, pressed) = (watched(self.screen()), Instant::now());
        self.press(key);
        let answered = |terminal: &Self| terminal.frame_is_whole() && watched(terminal.screen()) != before;
        self.until(&format!("an answer to {key:?}"), answered).last_output - pressed
    }

    /// How long `cat` takes to send a line back, after the terminal's own echo of it.
    pub fn round_trip(&mut self) -> Duration {
        let pressed = Instant::now();
        self.keyboard.write_all(b"\n").unwrap();
        let mut bytes = 0;
        while bytes < b"\r\n\r\n".len() {
            bytes += self.read_by(pressed + PATIENCE).unwrap();
        }
        self.last_output - pressed
    }

    /// How many bytes the program writes in this time.
    pub fn listen(&mut self, time: Duration) -> usize {
        let end = Instant::now() + time;
        std::iter::from_fn(|| self.read_by(end)).sum()
    }

    fn frame_is_whole(&self) -> bool {
        self.last_read.ends_with(END_OF_FRAME)
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let end = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(self.read_by(end).is_some(), "never saw {what}; the screen is:\n{}", self.screen().contents());
        }
        self
    }

    fn read_by(&mut self, end: Instant) -> Option<usize> {
        let (at, bytes) = self.output.recv_timeout(end.checked_duration_since(Instant::now())?).ok()?;
        for (_, reply) in REPLIES.iter().filter(|(query, _)| memmem::find(&bytes, query.as_bytes()).is_some()) {
            self.keyboard.write_all(reply.as_bytes()).unwrap();
        }
        self.parser.process(&bytes);
        (self.last_output, self.last_read) = (at, bytes);
        Some(self.last_read.len())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
