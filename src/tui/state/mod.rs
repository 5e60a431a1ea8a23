//! Everything that the workstation knows.

mod board;
mod dialog;
mod pane;
mod queue_row;

use std::collections::HashMap;

pub use self::board::{Board, Order};
pub use self::dialog::{Dialog, Field, Form, Purpose};
pub use self::pane::{Body, Loaded, Pane, Tab, Wanted};
pub use self::queue_row::{LastRead, QueueRow, Step};
use super::Opening;
use super::keys::Keymap;
use super::message::{Decision, Effect, Ticket};
use crate::report::marks::Mark;
use crate::report::{Line, Tools};
use crate::review::JudgeName;
use crate::review::queue::Queue;
use crate::tools::Tool;
use crate::user::{Config, Marks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Queue,
    Review,
}

pub struct State {
    /// The checkout's folder.
    pub name: String,
    pub keymap: Keymap,
    pub height: u16,
    pub ticks: usize,
    pub offline: bool,
    pub judge: JudgeName,

    /// The contributions, and what could not be listed. The origins' items are only on the board.
    pub queue: Queue,
    pub refresh: Option<Refresh>,
    pub board: Board,
    /// The board's rows, or their order, may have changed.
    pub rearrange: bool,
    pub marks: Marks,

    pub focus: Focus,
    pub pane: Pane,
    /// The search or filter is being typed.
    pub typing: bool,
    pub dialog: Option<Dialog>,
    /// Shown until the next key.
    pub status: Option<Line>,
    pub task: Option<PendingTask>,
    /// Comments that were edited and are not sent yet, by their pull request's label.
    pub drafts: HashMap<String, String>,

    pub tools: Tools,
    pub install: Option<Install>,

    tickets: u64,
    effects: Vec<(Ticket, Effect)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    pub ticket: Ticket,
    /// Everything is judged anew, once the origins' old answers are forgotten.
    pub again: bool,
    pub scanned: usize,
    /// `None` until the contributions are listed.
    pub origins: Option<usize>,
}

/// Work whose result is told in the status line.
#[derive(Debug)]
pub struct PendingTask {
    pub ticket: Ticket,
    /// What to say meanwhile.
    pub doing: &'static str,
    /// `None` where it only looks something up.
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug)]
pub struct Install {
    /// Only the install that holds this ticket may change the controls or the configuration.
    pub ticket: Ticket,
    pub tool: Tool,
    /// It was started in the Tools panel, and ends if that is closed.
    pub in_panel: bool,
    /// A repair leaves the configuration as it is.
    pub enables: bool,
}

impl State {
    pub fn new(name: String, queue: Queue, keymap: Keymap, config: &Config, marks: Marks) -> Self {
        let mut state = Self {
            name,
            keymap,
            height: 24,
            ticks: 0,
            offline: false,
            judge: JudgeName::BuiltIn,
            queue,
            refresh: None,
            board: Board::default(),
            rearrange: true,
            marks,
            focus: Focus::Queue,
            pane: Pane::new(config),
            typing: false,
            dialog: None,
            status: config.warnings.first().map(|warning| Line::new(Mark::WARNING, warning)),
            task: None,
            drafts: HashMap::new(),
            tools: Tools::default(),
            install: None,
            tickets: 0,
            effects: Vec::new(),
        };
        state.board.set_contributions(&state.queue.items);
        state.start_refresh(false);
        state.chore(Effect::LookAtTools(state.queue.catalogue.clone()));
        state
    }

    pub fn open(&mut self, Opening { item, chosen, file }: Opening) {
        self.board.show(item, chosen);
        self.focus = Focus::Review;
        self.pane.wanted_file = file;
    }

    pub fn start_refresh(&mut self, again: bool) {
        let known = self.queue.items.iter().filter_map(|item| item.source.head()).collect();
        let ticket = self.ask(Effect::Refresh { again, known });
        self.refresh = Some(Refresh { ticket, again, scanned: 0, origins: None });
    }

    /// Queues an effect, and returns the ticket that its answers will carry.
    pub fn ask(&mut self, effect: Effect) -> Ticket {
        self.tickets += 1;
        self.effects.push((Ticket(self.tickets), effect));
        Ticket(self.tickets)
    }

    /// Asks for something that is heard of again only if it fails.
    pub fn chore(&mut self, effect: Effect) {
        self.effects.push((Ticket::CHORE, effect));
    }

    /// Starts work that ends in the status line, unless some is under way.
    pub fn task(&mut self, effect: Effect, doing: &'static str) -> bool {
        if let Some(PendingTask { doing: other, .. }) = self.task {
            self.say(Mark::WARNING, format!("Still {other}"));
            return false;
        }
        let decision = if let Effect::Act(decision) = &effect { Some(decision.clone()) } else { None };
        self.task = Some(PendingTask { ticket: self.ask(effect), doing, decision });
        true
    }

    pub fn take_effects(&mut self) -> Vec<(Ticket, Effect)> {
        std::mem::take(&mut self.effects)
    }

    pub fn say(&mut self, mark: Mark, text: impl Into<String>) {
        self.status = Some(Line::new(mark, text));
    }

    /// Whether an answer under this ticket belongs to what the reviewer is looking at.
    pub fn awaits(&self, ticket: Ticket) -> bool {
        let in_background = self.refresh.is_some_and(|refresh| refresh.ticket == ticket)
            || self.board.queue_rows.iter().any(|queue_row| {
                queue_row.ticket == Some(ticket) && self.board.current.as_ref() != Some(&queue_row.key)
            });
        !in_background
    }

    /// Whether a spinner is showing, and so whether the clock is needed at all.
    pub fn is_busy(&self) -> bool {
        self.refresh.is_some()
            || self.task.is_some()
            || self.install.is_some()
            || matches!(self.dialog, Some(Dialog::Waiting { .. }))
            || self.board.queue_rows.iter().any(|queue_row| queue_row.step != Step::Done)
    }

    /// How many rows a page key moves.
    pub fn page(&self) -> isize {
        (self.height as isize - 8).max(1)
    }
}
