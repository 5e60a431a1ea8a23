//! A program in a real pseudo-terminal, and the screen that it draws.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::world::{LFREVIEW, World};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn some(count: u16) -> std::num::NonZero<u16> {
    count.try_into().unwrap()
}

struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
}

impl World {
    pub fn tui_command(&self, args: &[&str]) -> CommandBuilder {
        let mut command = CommandBuilder::new(LFREVIEW);
        command.args(args);
        command.cwd(&self.catalogue.0);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        self.env.iter().for_each(|(name, value)| command.env(name, value));
        command
    }

    /// `lfreview` on a screen of 140 by 40.
    pub fn tui(&self, args: &[&str]) -> Terminal {
        let size = PtySize { rows: 40, cols: 140, ..PtySize::default() };
        let pty = native_pty_system().openpty(size).unwrap();
        let child = pty.slave.spawn_command(self.tui_command(args)).unwrap();

        let seen = Arc::new((
            Mutex::new(Seen { parser: vt100::Parser::new(some(size.rows), some(size.cols), 0), bytes: Vec::new() }),
            Condvar::new(),
        ));
        let (mut output, shared) = (pty.master.try_clone_reader().unwrap(), Arc::clone(&seen));
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let mut seen = shared.0.lock().unwrap();
                seen.parser.process(&buffer[..count]);
                seen.bytes.extend(&buffer[..count]);
                shared.1.notify_all();
            }
        });
        Terminal { keyboard: pty.master.take_writer().unwrap(), master: pty.master, child, seen }
    }
}

impl Terminal {
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until the screen shows this text.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let (seen, changed) = &*self.seen;
        let (seen, _) =
            changed.wait_timeout_while(seen.lock().unwrap(), PATIENCE, |seen| !holds(seen.parser.screen())).unwrap();
        let (held, contents) = (holds(seen.parser.screen()), seen.parser.screen().contents());
        drop(seen);
        assert!(held, "never saw {what:?}; the screen is:\n{contents}");
        self
    }

    /// Waits until nothing is under way.
    #[track_caller]
    pub fn rests(&mut self) -> &mut Self {
        self.until("no spinner", |screen| {
            let contents = screen.contents();
            contents.contains("lfreview") && !contents.contains(|c| ('\u{2801}'..='\u{28ff}').contains(&c))
        })
    }

    pub fn screen(&self) -> String {
        self.seen.0.lock().unwrap().parser.screen().contents()
    }

    /// Everything that the program has written, escapes and all.
    pub fn output(&self) -> Vec<u8> {
        self.seen.0.lock().unwrap().bytes.clone()
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.seen.0.lock().unwrap().parser.screen_mut().set_size(some(rows), some(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn signal(&mut self, signal: rustix::process::Signal) -> &mut Self {
        let pid = rustix::process::Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
        self
    }

    /// Waits until the main screen, the cursor and line editing are back.
    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Self {
        self.until("a restored terminal", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        let cooked = || format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON");
        assert!((0..6000).any(|_| cooked() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }));
        self
    }

    /// Waits for the program to end, and returns its exit code.
    pub fn exit_code(&mut self) -> u32 {
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
