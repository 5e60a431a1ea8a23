//! One row of the queue.

use std::sync::Arc;

use crate::catalogue::Commit;
use crate::diff::Change;
use crate::error::Error;
use crate::finding::{Outcome, Stage};
use crate::plugin::Plugin;
use crate::report::Triage;
use crate::review::queue::{Item, ItemKey};
use crate::review::{CommitStatus, Document, NO_ANSWER, Proposal, Review, SubjectKind};
use crate::tui::message::JobId;
use crate::user::Marks;

/// How far a row's review has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Waiting,
    Fetching,
    Checking,
    AskingPinnedJudge,
    Done,
}

/// What the reviewer had in front of them before the contribution got a new commit.
#[derive(Clone, Debug)]
pub struct LastRead {
    pub head: Commit,
    pub proposal: Arc<Proposal>,
    pub plugin: Option<Arc<Plugin>>,
}

/// One item of the queue, with as much of its review as has arrived.
///
/// Everything that was judged is about the item's present commit: [`following`](Self::following) drops it when that moves.
#[derive(Debug)]
pub struct QueueRow {
    pub key: ItemKey,
    pub item: Item,
    /// The reviewer asked for this revision, so a scan of its origin does not replace it.
    pub chosen: bool,
    /// The item to restore when the reviewer leaves a commit picked from the log.
    pub item_to_restore: Option<Item>,
    /// It is to be bumped in one branch with the other selected rows.
    pub selected: bool,
    /// It has been open in the review pane.
    pub seen: bool,

    pub step: Step,
    /// The job that reviews it.
    pub job_id: Option<JobId>,
    pub review: Option<Arc<Review>>,
    pub routine: bool,
    pub triage: Option<Triage>,
    /// Why there is no review.
    pub failure: Option<Error>,
    pub documents: Vec<Document>,

    pub commit_status_job: Option<JobId>,
    pub commit_status: Option<CommitStatus>,
    pub last_read: Option<LastRead>,
    /// What changed in the plugin since `last_read`.
    pub since_read: Vec<Change>,
}

impl QueueRow {
    pub fn new(item: Item) -> Self {
        Self {
            key: item.key(),
            item,
            chosen: false,
            item_to_restore: None,
            selected: false,
            seen: false,
            step: Step::Waiting,
            job_id: None,
            review: None,
            routine: false,
            triage: None,
            failure: None,
            documents: Vec::new(),
            commit_status_job: None,
            commit_status: None,
            last_read: None,
            since_read: Vec::new(),
        }
    }

    /// This row for the item as it is now. Nothing that was judged carries over to another commit.
    pub fn following(self, item: Item) -> Self {
        if self.item.subject == item.subject && self.item.source.head() == item.source.head() {
            return Self { item, ..self };
        }
        let mut last_read = self.last_read;
        if self.seen
            && let (Some(head), Some(review)) = (self.item.source.head(), &self.review)
            && item.source.head() != Some(head)
        {
            last_read = Some(LastRead { head, proposal: self.item.proposal, plugin: review.evidence.new.clone() });
        }
        Self { last_read, ..Self::new(item) }
    }

    /// The old review stays on screen until the new one arrives.
    pub fn judge_again(&mut self) {
        self.step = Step::Waiting;
        self.job_id = None;
        self.commit_status = None;
        self.commit_status_job = None;
    }

    /// Whether this is another row of the same contribution.
    pub fn is_partner_of(&self, other: &Self) -> bool {
        !self.item.source.is_origin() && self.key.source == other.key.source && self.key != other.key
    }

    pub fn is_read(document: &Document, marks: &Marks) -> bool {
        document.mark.is_some_and(|mark| marks.is_read(&mark))
    }

    /// Whether it has changed, and is not marked as read.
    pub fn is_unread(document: &Document, marks: &Marks) -> bool {
        document.mark.is_some_and(|mark| !marks.is_read(&mark))
    }

    /// Whether a change or a finding of this review that names `path` means this document.
    pub fn path_means(&self, path: &str, document: &Document) -> bool {
        let subject = &self.key.subject;
        path == document.file.path
            && (!document.in_catalogue
                || subject.kind == SubjectKind::Catalogue
                || subject.file().is_some_and(|file| file == path))
    }

    /// The place of a file's worst change among all the review's changes.
    pub fn rank(&self, document: &Document) -> Option<usize> {
        self.review.as_ref()?.comparison.changes.iter().position(|change| self.path_means(&change.file, document))
    }

    /// How one stage of the checks ended. `None` where it did not run, which is never shown as a pass.
    pub fn stage_outcome(&self, stage: Stage) -> Option<Outcome> {
        let verdict = &self.review.as_ref()?.verdict;
        let outcome = verdict.stage(stage)?;
        if outcome != Outcome::Passed || !verdict.assertions.is_empty() {
            return Some(outcome);
        }
        let judge_was_silent = verdict.findings.iter().any(|finding| finding.is(&NO_ANSWER));
        match stage {
            Stage::Proofs | Stage::Reach if judge_was_silent => Some(Outcome::Undecided),
            Stage::Proofs => None,
            _ => Some(outcome),
        }
    }

    /// How many of the changed files are read, and how many there are.
    pub fn progress(&self, marks: &Marks) -> (usize, usize) {
        let to_read = self.documents.iter().filter(|document| document.mark.is_some());
        (to_read.clone().filter(|document| Self::is_read(document, marks)).count(), to_read.count())
    }

    pub fn is_skipped(&self, marks: &Marks) -> bool {
        self.item.source.is_origin()
            && self.item.subject.new.as_ref().is_some_and(|new| marks.is_skipped(new.id(), new.revision()))
    }

    /// Whether it may go into one branch with others, unread.
    pub fn can_be_batched(&self) -> bool {
        let moves = self.item.subject.from() != self.item.subject.to();
        self.step == Step::Done && self.routine && moves && self.item.source.is_origin() && !self.item.is_the_trains()
    }
}
