//! Everything that the workstation knows.

mod conversation;
mod dialog;
mod form;
mod image_files;
mod line_notes;
mod open_file;
mod pane;
mod queue_list;
mod queue_row;

use std::collections::HashMap;

pub use self::conversation::{Conversation, ThreadVersion, draft_key, drafts_of, kind_of, lasting_name};
pub use self::dialog::Dialog;
pub use self::form::{Field, FieldName, Form, Input, Purpose};
pub use self::image_files::{ImageFilesState, RunningComparison};
pub use self::line_notes::{LineNote, Pass};
pub use self::open_file::{FileKey, OpenFile, PendingJump, line_on};
pub use self::pane::{Body, DiffOptions, ReviewPane, Tab};
pub use self::queue_list::{Order, QueueList};
pub use self::queue_row::{QueueRow, Step, is_unread};
use super::keys::Keymap;
use super::message::{Decision, Effect, JobId};
use crate::actions::merge_pull::AcceptRequest;
use crate::report::marks::Mark;
use crate::report::{Line, Tools};
use crate::review::JudgeName;
use crate::review::queue::{Item, Queue, Source};
use crate::tools::Tool;
use crate::user::{Config, DraftKind, Drafts, MarkChange, Marks};

/// Which pane takes the keys while no dialog is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Queue,
    Review,
}

/// The whole state of the workstation. Only `update` changes it, and `view` draws from nothing else.
///
/// It does no I/O. It queues effects, each under a [`JobId`], and the field that waits for the answer keeps that id.
pub struct State {
    /// The checkout's folder.
    pub name: String,
    pub keymap: Keymap,
    /// The terminal's, in lines.
    pub height: u16,
    /// Counts the spinner's steps.
    pub ticks: usize,
    pub offline: bool,
    pub is_demo: bool,
    pub judge: JudgeName,

    /// The contributions, and what could not be listed. The origins' items are only in `list`.
    pub queue: Queue,
    /// How many of the queue's gaps, from the first, came from listing the contributions. The rest are the origins'.
    pub listing_gaps: usize,
    pub refresh: Option<Refresh>,
    /// The latest look for news that the reviewer did not ask for.
    pub poll: Option<JobId>,
    pub list: QueueList,
    /// `list` must be filtered and sorted again.
    pub rearrange: bool,
    pub marks: Marks,

    pub focus: Focus,
    pub pane: ReviewPane,
    /// The search or filter is being typed.
    pub typing: bool,
    pub dialog: Option<Dialog>,
    /// The form that led to the dialog, which comes back if the dialog is refused or cancelled.
    pub form_behind_dialog: Option<Form>,
    /// Shown until the next key.
    pub status: Option<Line>,
    pub task: Option<PendingTask>,
    pub drafts: Drafts,
    /// By their contribution's label.
    pub conversations: HashMap<String, Conversation>,
    /// What the reviewer has accepted and is not merged yet, in order.
    pub merges: Vec<AcceptRequest>,

    pub tools: Tools,
    pub install: Option<Install>,

    jobs_started: u64,
    /// Asked for, and not yet taken by the runtime.
    effects: Vec<(JobId, Effect)>,
}

/// A listing of the contributions, and then a scan of every origin, that is under way.
#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    pub job_id: JobId,
    /// Everything is judged anew, once the origins' old answers are forgotten.
    pub again: bool,
    pub scanned: usize,
    /// `None` until the contributions are listed.
    pub origins: Option<usize>,
}

/// Work that the reviewer asked for, whose result is told in the status line. There is at most one.
#[derive(Debug)]
pub struct PendingTask {
    pub job_id: JobId,
    /// What to say meanwhile.
    pub doing: &'static str,
    /// `None` where it only looks something up.
    pub decision: Option<Decision>,
    /// The form that led to it, which comes back if it fails.
    pub form: Option<Form>,
}

/// The install of a tool that is under way. There is at most one.
#[derive(Clone, Debug)]
pub struct Install {
    /// Only the install that holds this job id may change the controls or the configuration.
    pub job_id: JobId,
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
            is_demo: false,
            judge: JudgeName::BuiltIn,
            queue,
            listing_gaps: 0,
            refresh: None,
            poll: None,
            list: QueueList::default(),
            rearrange: true,
            marks,
            focus: Focus::Queue,
            pane: ReviewPane::new(config),
            typing: false,
            dialog: None,
            form_behind_dialog: None,
            status: config.warnings.first().map(|warning| Line::new(Mark::WARNING, warning)),
            task: None,
            drafts: Drafts::default(),
            conversations: HashMap::new(),
            merges: Vec::new(),
            tools: Tools::default(),
            install: None,
            jobs_started: 0,
            effects: Vec::new(),
        };
        state.list.set_contributions(&state.queue.items);
        state.start_refresh(false);
        state.start_untracked(Effect::LookAtTools(state.queue.catalogue.clone()));
        state
    }

    pub fn start_refresh(&mut self, again: bool) {
        let known = self.queue.items.iter().filter_map(|item| item.source.head()).collect();
        let job_id = self.start_job(Effect::Refresh { again, is_partial: self.queue.is_partial, known });
        self.poll = None;
        self.refresh = Some(Refresh { job_id, again, scanned: 0, origins: None });
    }

    /// Queues an effect, and returns the job id that its answers will carry.
    pub fn start_job(&mut self, effect: Effect) -> JobId {
        self.jobs_started += 1;
        self.effects.push((JobId(self.jobs_started), effect));
        JobId(self.jobs_started)
    }

    /// Queues an effect that nothing waits for. Only its failure is shown.
    pub fn start_untracked(&mut self, effect: Effect) {
        self.effects.push((JobId::UNTRACKED, effect));
    }

    /// Starts work that ends in the status line, unless some is under way. It takes over the form that led to it.
    pub fn start_task(&mut self, effect: Effect, doing: &'static str) -> bool {
        if let Some(PendingTask { doing: other, .. }) = self.task {
            self.notify(Mark::WARNING, format!("Still {other}"));
            return false;
        }
        let decision = if let Effect::Act(decision) = &effect { Some(decision.clone()) } else { None };
        let form = self.form_behind_dialog.take();
        self.task = Some(PendingTask { job_id: self.start_job(effect), doing, decision, form });
        true
    }

    /// Starts work that ends in a dialog, and says `doing` meanwhile.
    pub fn wait_for(&mut self, effect: Effect, doing: &'static str) {
        self.dialog = Some(Dialog::Waiting { job_id: self.start_job(effect), doing });
    }

    pub fn show_form(&mut self, title: impl Into<String>, purpose: Purpose, fields: impl Into<Vec<Field>>) {
        let form = Form { title: title.into(), purpose, fields: fields.into(), at: 0, errors: Vec::new() };
        self.dialog = Some(Dialog::Form(form));
    }

    pub fn take_effects(&mut self) -> Vec<(JobId, Effect)> {
        std::mem::take(&mut self.effects)
    }

    pub fn save_mark(&mut self, change: MarkChange) {
        self.marks.apply(&change);
        self.start_untracked(Effect::SaveMark(change));
    }

    /// The demo's branches stand in for pull requests.
    pub fn has_conversation(&self, item: &Item) -> bool {
        item.source.pull().is_some() || (self.is_demo && matches!(item.source, Source::Branch(_)))
    }

    pub fn has_unsent_review(&self, item: &Item) -> bool {
        [DraftKind::Notes, DraftKind::Review].into_iter().any(|kind| self.drafts.get(&draft_key(item, kind)).is_some())
    }

    /// The place of its contribution in `merges`.
    pub fn place_in_merges(&self, item: &Item) -> Option<usize> {
        self.merges.iter().position(|request| request.item.source.label() == item.source.label())
    }

    pub fn notify(&mut self, mark: Mark, text: impl Into<String>) {
        self.status = Some(Line::new(mark, text));
    }

    /// Whether an answer under this job id belongs to what the reviewer is looking at.
    pub fn awaits(&self, job_id: JobId) -> bool {
        if self.refresh.is_some_and(|refresh| refresh.job_id == job_id) {
            return false;
        }
        self.list.rows.iter().find(|row| row.job_id == Some(job_id)).is_none_or(|row| self.list.is_current(&row.key))
    }

    /// Whether a spinner is showing, and so whether the clock is needed at all.
    pub fn is_busy(&self) -> bool {
        self.refresh.is_some()
            || self.task.is_some()
            || self.install.is_some()
            || matches!(self.dialog, Some(Dialog::Waiting { .. }))
            || self.list.rows.iter().any(|row| row.step != Step::Done || row.image_files.job_id().is_some())
    }

    /// How many rows a page key moves.
    pub fn page(&self) -> isize {
        (self.height as isize - 8).max(1)
    }
}
