//! Runs a child in a process group of its own, with bounded time and output, and leaves nothing of it behind.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::error::{Context, Error, Result};
use crate::limits::MIB;
use crate::text::{clip, visible};

/// How often a wait looks up to see whether it should end.
pub const TICK: Duration = Duration::from_millis(20);
const STDERR_TAIL: usize = 32 * 1024;
const MOST_STDOUT: u64 = 64 * MIB;
const FAILURE_CHARACTERS: usize = 180;

/// How long a tool is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadlines {
    /// For a whole install, whatever its steps.
    pub install: Duration,
    /// For one question to the judge.
    pub answer: Duration,
    /// Between asking a process group to end and killing it.
    pub grace: Duration,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self { install: Duration::from_mins(30), answer: Duration::from_secs(60), grace: Duration::from_secs(5) }
    }
}

/// Stops work from another thread. The work's own call returns once its processes are gone.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// One piece of work: what it is called, and when it must stop.
#[derive(Clone)]
pub struct Job {
    /// Completes "could not …".
    action: String,
    started: Instant,
    allowed: Duration,
    grace: Duration,
    cancel: Cancel,
}

/// How a child ended, and what it printed.
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// The last 32 KiB.
    pub stderr: Vec<u8>,
}

impl Job {
    pub fn start(action: String, allowed: Duration, grace: Duration, cancel: &Cancel) -> Self {
        Self { action, started: Instant::now(), allowed, grace, cancel: cancel.clone() }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::undecided(format!("could not {}: {cause}", self.action))
    }

    /// An error once the job is cancelled or out of time.
    pub fn proceed(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            Err(self.error("it was cancelled"))
        } else if self.started.elapsed() > self.allowed {
            Err(self.error(format_args!("it took longer than {:?}", self.allowed)))
        } else {
            Ok(())
        }
    }

    /// Runs a step that must succeed, with its stdout silenced.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        let finished = self.supervise(command.stdout(Stdio::null()))?;
        self.successful(finished).map(drop)
    }

    /// The stdout of a step that must succeed.
    pub fn read(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.successful(self.ask(command)?)
    }

    /// Runs a step whose exit status is part of its answer.
    pub fn ask(&self, command: &mut Command) -> Result<Finished> {
        self.supervise(command.stdout(Stdio::piped()))
    }

    /// Says, in at most 180 characters that are safe to show, what a child last complained of.
    pub fn failure(&self, finished: &Finished) -> Error {
        let complaint = finished.complaint();
        let last_error = ["error:", "fatal:", "Caused by:"].iter().filter_map(|mark| complaint.rfind(mark)).max();
        let message = match last_error {
            Some(start) => self.error(complaint[start..].trim_start_matches("Caused by: ")).message,
            None if complaint.is_empty() => self.error(finished.status).message,
            None => {
                let lead = self.error(format_args!("{}: ", finished.status)).message;
                format!("{lead}{}", ending(&complaint, FAILURE_CHARACTERS.saturating_sub(lead.len())))
            }
        };
        Error::undecided(clip(&message, FAILURE_CHARACTERS))
    }

    fn successful(&self, finished: Finished) -> Result<Vec<u8>> {
        if finished.status.success() { Ok(finished.stdout) } else { Err(self.failure(&finished)) }
    }

    fn supervise(&self, command: &mut Command) -> Result<Finished> {
        self.proceed()?;
        let mut group = Group::watch(spawn(command.stdin(Stdio::null()).stderr(Stdio::piped()).process_group(0))?);
        let mut allowed = Ok(());
        while allowed.is_ok() && !group.leader_has_exited() {
            group.drain();
            allowed = self.proceed().and_then(|()| self.within_bounds(&group.stdout));
        }
        let finished = group.end(self.grace).could_not(&self.action)?;
        allowed.and_then(|()| self.within_bounds(&finished.stdout)).map(|()| finished)
    }

    fn within_bounds(&self, stdout: &[u8]) -> Result<()> {
        if stdout.len() as u64 > MOST_STDOUT {
            return Err(self.error(format_args!("it printed more than {} MiB", MOST_STDOUT / MIB)));
        }
        Ok(())
    }
}

impl Finished {
    /// What was kept of stderr, on one line that is safe to show.
    pub fn complaint(&self) -> String {
        let words = String::from_utf8_lossy(&self.stderr);
        visible(&words.split_ascii_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
    }
}

/// As [`clip`], but it is the start that is cut.
fn ending(text: &str, most: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(&clip(&reversed(text), most))
}

/// Starts a child. A file just written stays busy while another thread's new child still shares its descriptor.
pub fn spawn(command: &mut Command) -> Result<Child> {
    let mut attempt = command.spawn();
    for _ in 0..50 {
        if !attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ExecutableFileBusy) {
            break;
        }
        thread::sleep(TICK);
        attempt = command.spawn();
    }
    let program = command.get_program().display();
    attempt
        .could_not(format_args!("run {program}"))
        .map_err(|error| error.hint("Check that it is installed and executable."))
}

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// A child and everything that it starts.
struct Group {
    leader: Child,
    /// `None` once every process has closed its pipes.
    chunks: Option<Receiver<Chunk>>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Group {
    fn watch(mut leader: Child) -> Self {
        let (sender, chunks) = mpsc::sync_channel(16);
        if let Some(pipe) = leader.stdout.take() {
            forward(pipe.take(MOST_STDOUT + 1), Chunk::Stdout, sender.clone());
        }
        if let Some(pipe) = leader.stderr.take() {
            forward(pipe, Chunk::Stderr, sender);
        }
        Self { leader, chunks: Some(chunks), stdout: Vec::new(), stderr: Vec::new() }
    }

    /// Takes in one chunk of output, or waits a moment for one.
    fn drain(&mut self) {
        match self.chunks.as_ref().map(|chunks| chunks.recv_timeout(TICK)) {
            Some(Ok(Chunk::Stdout(bytes))) => self.stdout.extend(bytes),
            Some(Ok(Chunk::Stderr(bytes))) => {
                self.stderr.extend(bytes);
                self.stderr.drain(..self.stderr.len().saturating_sub(STDERR_TAIL));
            }
            Some(Err(RecvTimeoutError::Timeout)) => {}
            Some(Err(RecvTimeoutError::Disconnected)) => self.chunks = None,
            // The exit is usually an instant behind the closing of the pipes.
            None => thread::sleep(Duration::from_millis(1)),
        }
    }

    /// Does not reap it, so that its id, which is also the group's, cannot pass to a stranger before `end`.
    fn leader_has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.leader)), options), Ok(None))
    }

    /// Terminates whatever still runs, and kills what outlasts `grace`.
    fn end(mut self, grace: Duration) -> io::Result<Finished> {
        let group = Pid::from_child(&self.leader);
        // Signalling fails only where nobody is left to signal.
        let _ = kill_process_group(group, Signal::TERM);
        let asked = Instant::now();
        while (self.chunks.is_some() || !self.leader_has_exited()) && asked.elapsed() < grace {
            self.drain();
        }
        let _ = kill_process_group(group, Signal::KILL);
        Ok(Finished { status: self.leader.wait()?, stdout: self.stdout, stderr: self.stderr })
    }
}

fn forward(mut pipe: impl Read + Send + 'static, label: fn(Vec<u8>) -> Chunk, sender: SyncSender<Chunk>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if sender.send(label(buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tail_of_stderr_is_kept() {
        let Deadlines { answer, grace, .. } = Deadlines::default();
        let job = Job::start("test".into(), answer, grace, &Cancel::default());
        let flood = "head -c 5000000 /dev/zero >&2; printf end >&2; printf out";
        let finished = job.ask(Command::new("sh").args(["-c", flood])).unwrap();
        assert_eq!((finished.stderr.len(), finished.stdout.as_slice()), (32 * 1024, &b"out"[..]));
        assert!(finished.stderr.ends_with(b"\0end"));
    }
}
