//! One item of the queue, with as much of its review as has arrived.

use std::sync::Arc;

use crate::catalogue::Commit;
use crate::diff::Change;
use crate::error::Error;
use crate::plugin::Plugin;
use crate::review::queue::{Item, ItemKey};
use crate::review::{CommitStatus, Document, Proposal, Review};
use crate::tui::message::JobId;
use crate::user::Marks;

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

#[derive(Debug)]
pub struct QueueRow {
    pub key: ItemKey,
    pub item: Item,
    /// The reviewer asked for this revision, so a scan of its origin does not replace it.
    pub chosen: bool,
    /// The origin's own news, which has this row back once the chosen revision is left.
    pub displaced: Option<Item>,
    pub selected: bool,
    /// It has been open in the review pane.
    pub seen: bool,

    pub step: Step,
    pub job_id: Option<JobId>,
    pub review: Option<Arc<Review>>,
    pub routine: bool,
    pub headline: String,
    pub failure: Option<Error>,
    pub documents: Vec<Document>,

    pub commit_status_job: Option<JobId>,
    pub commit_status: Option<CommitStatus>,
    pub last_read: Option<LastRead>,
    pub since_read: Vec<Change>,
}

impl QueueRow {
    pub fn new(item: Item) -> Self {
        Self {
            key: item.key(),
            item,
            chosen: false,
            displaced: None,
            selected: false,
            seen: false,
            step: Step::Waiting,
            job_id: None,
            review: None,
            routine: false,
            headline: String::new(),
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
        let read = self
            .item
            .source
            .head()
            .zip(self.review.as_ref())
            .filter(|(head, _)| self.seen && Some(*head) != item.source.head());
        let last_read = read.map(|(head, review)| LastRead {
            head,
            proposal: Arc::clone(&self.item.proposal),
            plugin: review.evidence.new.clone(),
        });
        Self { last_read: last_read.or(self.last_read), ..Self::new(item) }
    }

    /// The old review stays on screen until the new one arrives.
    pub fn judge_again(&mut self) {
        (self.step, self.job_id) = (Step::Waiting, None);
        (self.commit_status, self.commit_status_job) = (None, None);
    }

    /// Whether this is another row of the same contribution.
    pub fn is_partner_of(&self, other: &Self) -> bool {
        !self.item.source.is_origin() && self.key.source == other.key.source && self.key != other.key
    }

    pub fn is_read(document: &Document, marks: &Marks) -> bool {
        document.mark.is_some_and(|mark| marks.is_read(&mark))
    }

    /// The place of a file's worst change among all the review's changes.
    pub fn rank(&self, document: &Document) -> Option<usize> {
        self.review.as_ref()?.comparison.changes.iter().position(|change| change.file == document.file.path)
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
