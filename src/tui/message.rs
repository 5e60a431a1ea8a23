//! What goes into `update`, and what comes out.

use std::collections::HashSet;
use std::sync::Arc;

use super::keys::Key;
use super::rows::Row;
use super::state::{Focus, Tab};
use crate::actions::decide::Merges;
use crate::actions::merge_pull::AcceptRequest;
use crate::actions::release::Tag;
use crate::actions::remark::Remark;
use crate::actions::write::{Extent, Plan};
use crate::catalogue::{Commit, Origin};
use crate::diff::Structure;
use crate::diff::text::TextDiff;
use crate::error::Error;
use crate::forge::Thread;
use crate::plugin::Digest;
use crate::report::{Line, Page, Tools};
use crate::review::draft::{ChangeRequest, Revision};
use crate::review::queue::{Item, Queue, Scan, Source};
use crate::review::{
    CommitStatus, Document, ImageFiles, JudgeName, Listed, PinCandidate, Proposal, Review, SinceRead, Snapshot,
    SubjectKey,
};
use crate::tools::{Cancel, Companion, Input, Tool};
use crate::user::{DraftKey, MarkChange};

/// Names one run of an effect. An answer is dropped unless something is still waiting under its job id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

impl JobId {
    /// Shared by all the requests that nothing waits for.
    pub const UNTRACKED: Self = Self(0);
}

/// Everything that can happen to the workstation.
#[derive(Debug)]
pub enum Message {
    Key(Key),
    Paste(String),
    Click(Target),
    Wheel {
        over: Focus,
        rows: isize,
    },
    Resize {
        height: u16,
    },
    /// Sent only while something is under way.
    Tick,
    /// Sent every few minutes, and when the terminal regains focus.
    Poll,
    Answer(JobId, Box<Answer>),
}

/// Something on the screen that can be clicked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// By its place in the queue as shown.
    Item(usize),
    Tab(Tab),
    /// By its place among the review's documents.
    Document(usize),
    Row(usize),
}

/// What a job reports. One job may send several.
#[derive(Debug)]
pub enum Answer {
    Listed(Queue),
    Scanning(usize),
    Scanned(SubjectKey, Scan),
    Refreshed,
    /// The files, as soon as there are any to read.
    Documents(Vec<Document>),
    Fetched,
    /// `last` is false while the pinned judge or a registry is still to answer.
    Reviewed {
        review: Box<Review>,
        documents: Vec<Document>,
        since_read: Option<SinceRead>,
        last: bool,
    },
    CommitStatus(CommitStatus),
    ImageFilesProgress(String),
    /// With their changed text files.
    ImageFiles(Vec<ImageFiles>, Vec<Document>),
    Text(Arc<TextDiff>),
    /// With its rows, which are too many to build between two keys.
    Structure(Structure, Vec<Row>),
    Proposed(Item),
    PinCandidate(Box<PinCandidate>),
    Preview(Box<Preview>),
    Thread(Thread),
    /// The text as the editor left it, and the decision that it is for.
    Edited(String, Decision),
    Acted(String),
    Merges(Merges),
    Tools(Tools, JudgeName),
    Installed,
    Failed(Error),
}

/// I/O that `update` asks the runtime for.
#[derive(Clone, Debug)]
pub enum Effect {
    /// `again` asks the origins that have answered already. So does a contribution whose head is not `known`.
    Refresh {
        again: bool,
        is_partial: bool,
        known: HashSet<Commit>,
    },
    /// An `urgent` review is the one on screen, and shows what the cache has while its origin is asked.
    Review {
        item: Item,
        last_read: Option<Commit>,
        urgent: bool,
    },
    CommitStatus {
        base: Commit,
        item: Item,
    },
    Open(Box<Document>),
    CompareImageFiles(Arc<Review>, Cancel),
    Propose(Arc<Snapshot>, Proposing),
    /// Reads the manifest that a pin's form starts from.
    ReadForPin(Arc<Snapshot>, Origin, Revision),
    Preview(Intent),
    Act(Decision),
    /// Lists the contributions again, and answers only if they differ from these.
    Poll(Box<Queue>),
    ReadThread(Source),
    SaveDraft(DraftKey, String),
    /// `text` includes the draft that it `absorbs`, which is then deleted.
    EditDraft {
        key: DraftKey,
        text: String,
        absorbs: Option<DraftKey>,
        then: Decision,
    },
    Browse(url::Url),
    Launch(&'static Companion, Input),
    LookAtTools(Arc<Snapshot>),
    Install {
        tool: Tool,
        afresh: bool,
    },
    CancelInstall,
    SetEnabled(&'static Companion, bool, Arc<Snapshot>),
    SaveMark(MarkChange),
    Copy(String),
    Suspend,
    Quit,
}

/// A change to review that nobody has proposed, with the revision if the reviewer named one.
#[derive(Clone, Debug)]
pub enum Proposing {
    Move(Listed, Revision),
    Add(Origin, Revision),
}

/// What the reviewer means to do, before it is previewed.
#[derive(Clone, Debug)]
pub enum Intent {
    Write(Vec<ChangeRequest>),
    /// Write the branch for what is on screen.
    WriteReviewed(Arc<Proposal>),
    Accept(Box<AcceptRequest>),
    AcceptAll(Vec<AcceptRequest>),
    MoveTarget(crate::catalogue::Target),
    Release,
}

/// What a confirmation carries out.
#[derive(Clone, Debug)]
pub enum Decision {
    Write(Box<Plan>, Extent),
    Accept(Vec<AcceptRequest>),
    Send(Item, Remark, String),
    Tag(Tag),
}

/// What the reviewer is shown of a decision, before confirming it.
#[derive(Debug, Default)]
pub struct Preview {
    pub title: String,
    pub reviews: Vec<Review>,
    /// Its conclusion comes before the reviews, and its sections after.
    pub page: Page,
    /// The read marks of every file in a review that is not routine.
    pub to_read: Vec<Digest>,
    /// They come straight after the conclusion.
    pub cautions: Vec<Line>,
    /// `None` where there is only something to look at.
    pub decision: Option<Decision>,
    pub has_remote: bool,
}
