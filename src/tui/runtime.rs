//! The event loop: it waits for keys, signals and answers, and sleeps when there are none.

use std::io::{self, Write};
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{Event, EventStream, KeyEventKind};
use futures_util::StreamExt;
use rustix::process::Signal;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::background::{Background, Heard};
use super::jobs::needs_terminal;
use super::message::{Answer, Decision, Effect, JobId, Message};
use super::state::{PendingTask, State, drafts_of};
use super::terminal::{self, Screen, wait_for_a_key};
use super::update::{settle, update};
use super::view::{self, Palette, ScreenMap};
use super::workers::Workers;
use crate::error::{Context, Result};
use crate::review::Workspace;
use crate::text::visible;
use crate::user::{Config, Theme};

const SPINNER_STEP: Duration = Duration::from_millis(100);
/// News that the reviewer is not waiting for is drawn at most this often.
const BACKGROUND_FRAME: Duration = Duration::from_millis(30);

const POLL_EVERY: Duration = Duration::from_mins(3);
const POLL_WHILE_MERGING: Duration = Duration::from_secs(10);
/// However often the terminal regains focus.
const LEAST_BETWEEN_POLLS: Duration = Duration::from_secs(2);

/// Why the loop gave the terminal back.
enum Pause {
    Quit,
    Suspend,
    HandOver(JobId, Box<Effect>),
}

/// Owns the state, and everything that `update` may not touch: the terminal, the threads and the clock.
struct Runtime {
    state: State,
    palette: Palette,
    background: Background,
    mouse: bool,
    screen_map: ScreenMap,
    workers: Workers,
    answers: mpsc::UnboundedReceiver<Message>,
    last_poll: Instant,
    /// The terminal has regained focus since then.
    is_back: bool,
}

pub fn run(workspace: Workspace, state: State, config: &Config) -> Result<()> {
    let tokio = Builder::new_current_thread().enable_all().build().could_not("start the workstation")?;
    let (sender, answers) = mpsc::unbounded_channel();
    let mut runtime = Runtime {
        state,
        palette: Palette::from_env(config.theme),
        background: if config.theme == Theme::Auto { Background::NotAsked } else { Background::Settled },
        mouse: config.mouse,
        screen_map: ScreenMap::default(),
        workers: Workers::new(workspace, sender).could_not("start the workstation")?,
        answers,
        last_poll: Instant::now(),
        is_back: false,
    };
    let result = std::panic::catch_unwind(AssertUnwindSafe(|| tokio.block_on(runtime.serve())));
    let last_decision = tokio.block_on(runtime.finish());
    // A fetch may be waiting on a silent origin. The cache survives being left half written.
    tokio.shutdown_background();
    runtime.workers.low_priority.shutdown_background();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).could_not("use the terminal")?;
    last_decision
}

impl Runtime {
    async fn serve(&mut self) -> io::Result<()> {
        let mut ending = [signal(SignalKind::terminate())?, signal(SignalKind::hangup())?, signal(SignalKind::quit())?];
        let ended = futures_util::future::select_all(ending.iter_mut().map(|signal| Box::pin(signal.recv())));
        tokio::select! {
            _ = ended => Ok(()),
            () = terminal::closed() => Ok(()),
            result = self.alternate() => result,
        }
    }

    /// Between having the terminal and lending it out.
    async fn alternate(&mut self) -> io::Result<()> {
        loop {
            match self.interact().await? {
                Pause::Quit => return Ok(()),
                Pause::Suspend => rustix::process::kill_process(rustix::process::getpid(), Signal::STOP)?,
                Pause::HandOver(job_id, effect) => {
                    let prints_and_exits = matches!(*effect, Effect::Launch(companion, _) if companion.exits_at_once);
                    self.workers.run_to_its_end(job_id, *effect).await?;
                    if prints_and_exits {
                        tokio::task::spawn_blocking(wait_for_a_key).await??;
                    }
                }
            }
        }
    }

    async fn interact(&mut self) -> io::Result<Pause> {
        // Listened for afresh each time, so that a Ctrl-C meant for a companion does not end the workstation.
        let (mut interrupt, mut stop) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?);
        settle(&mut self.state);
        if let Some(pause) = self.start_effects()? {
            return Ok(pause);
        }
        let mut screen = Screen::enter(self.mouse)?;
        self.background.ask()?;
        let mut events = EventStream::new();
        update(&mut self.state, Message::Resize { height: screen.0.size()?.height });
        let mut next_tick = Instant::now() + SPINNER_STEP;
        loop {
            screen.0.draw(|frame| view::draw(frame, &self.state, &self.palette, &mut self.screen_map))?;
            let mut frame_due = None;
            let drawn = Instant::now();
            while frame_due.is_none_or(|due| due > Instant::now()) {
                let (mut urgent, next_poll) = (true, self.next_poll());
                tokio::select! {
                    biased;
                    _ = interrupt.recv() => return Ok(Pause::Quit),
                    _ = stop.recv() => return Ok(Pause::Suspend),
                    event = events.next() => {
                        let Some(event) = event else { return Ok(Pause::Quit) };
                        if !self.input(event?) {
                            continue;
                        }
                    }
                    Some(answer) = self.answers.recv() => urgent = self.take_answers(answer),
                    () = tokio::time::sleep_until(next_poll) => {
                        if !self.poll()? {
                            continue;
                        }
                    }
                    () = tokio::time::sleep_until(frame_due.unwrap_or(drawn)), if frame_due.is_some() => {}
                    () = tokio::time::sleep_until(next_tick), if self.state.is_busy() => {
                        next_tick = Instant::now() + SPINNER_STEP;
                        update(&mut self.state, Message::Tick);
                    }
                }
                settle(&mut self.state);
                if let Some(pause) = self.start_effects()? {
                    return Ok(pause);
                }
                frame_due = Some(if urgent { drawn } else { drawn + BACKGROUND_FRAME });
            }
        }
    }

    fn next_poll(&self) -> Instant {
        let interval = if self.state.merges.is_empty() { POLL_EVERY } else { POLL_WHILE_MERGING };
        self.last_poll + if self.is_back { LEAST_BETWEEN_POLLS } else { interval }
    }

    /// Says whether the screen has changed, as it does when a snooze ends. News from the forge comes later.
    fn poll(&mut self) -> io::Result<bool> {
        (self.last_poll, self.is_back) = (Instant::now(), false);
        let shown = self.state.list.shown.clone();
        update(&mut self.state, Message::Poll);
        settle(&mut self.state);
        self.start_effects()?;
        Ok(self.state.list.shown != shown || self.state.is_busy())
    }

    /// Says whether the screen may have changed.
    fn input(&mut self, event: Event) -> bool {
        let message = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => match self.background.hear(key) {
                Heard::Typing => Some(Message::Key(key.into())),
                Heard::PartOfTheAnswer => None,
                Heard::Answer(theme) => {
                    self.palette = Palette::from_env(theme);
                    return true;
                }
            },
            Event::FocusGained => {
                self.is_back = true;
                None
            }
            Event::Paste(text) => Some(Message::Paste(text)),
            Event::Mouse(mouse) => self.screen_map.message_for(mouse),
            Event::Resize(_, height) => Some(Message::Resize { height }),
            _ => None,
        };
        message.map(|message| update(&mut self.state, message)).is_some()
    }

    /// Takes a bounded run of answers, and says whether the reviewer is waiting for any of them.
    fn take_answers(&mut self, first: Message) -> bool {
        let waiting = std::iter::from_fn(|| self.answers.try_recv().ok()).take(64);
        let mut urgent = false;
        for message in [first].into_iter().chain(waiting) {
            urgent |= matches!(&message, Message::Answer(job_id, _) if self.state.awaits(*job_id));
            update(&mut self.state, message);
        }
        urgent
    }

    fn start_effects(&mut self) -> io::Result<Option<Pause>> {
        let mut pause = None;
        if self.state.task.is_none() {
            self.workers.write = None;
        }
        for (job_id, effect) in self.state.take_effects() {
            match effect {
                Effect::Quit => pause = Some(Pause::Quit),
                Effect::Suspend => pause = Some(Pause::Suspend),
                Effect::Copy(text) => crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
                _ if needs_terminal(&self.workers.workspace, &effect) => {
                    pause = Some(Pause::HandOver(job_id, effect.into()))
                }
                _ => self.workers.start(job_id, effect),
            }
        }
        Ok(pause)
    }

    /// A decision that was still under way is seen through, and told on the restored terminal.
    async fn finish(&mut self) -> Result<()> {
        let task = if self.workers.write.is_some() { self.state.task.take() } else { None };
        if let Some(task) = &task {
            say(&format!("Still {}…", task.doing));
        }
        self.workers.finish().await;
        let mut outcome = Ok(());
        while let Ok(Message::Answer(job_id, answer)) = self.answers.try_recv() {
            match *answer {
                Answer::Acted(done) => {
                    if let Some(PendingTask { decision: Some(Decision::Send(item, remark, text)), .. }) = &task {
                        for key in drafts_of(&self.state.drafts, item, remark, text) {
                            key.save(&self.workers.workspace.dirs, "")?;
                        }
                    }
                    say(&done);
                }
                Answer::Merges(merges) => {
                    self.state.merges = merges.waiting;
                    for (_, result) in merges.ended {
                        match result {
                            Ok(done) => say(&done),
                            Err(error) if outcome.is_ok() => outcome = Err(error),
                            Err(error) => say(&error.message),
                        }
                    }
                }
                Answer::Failed(error) if task.as_ref().is_some_and(|task| task.job_id == job_id) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        for request in &self.state.merges {
            say(&format!("{} was not merged: it was still waiting for its checks", request.item.source.label()));
        }
        outcome
    }
}

fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", visible(text));
}
