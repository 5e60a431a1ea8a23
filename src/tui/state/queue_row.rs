//! One row of the queue.

use std::sync::Arc;

use super::{ImageFilesState, lasting_name};
use crate::error::Error;
use crate::finding::{Outcome, Stage};
use crate::forge::{Ci, CiState};
use crate::plugin::Digest;
use crate::report::{QueueGroup, Triage, lists_plugins};
use crate::review::queue::{Item, ItemKey};
use crate::review::{CommitStatus, Document, NO_ANSWER, Review, SinceRead, SubjectKind};
use crate::tui::message::JobId;
use crate::user::Marks;

/// How far a row's review has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Waiting,
    Fetching,
    Checking,
    /// The built-in judge has answered, and the pinned one or a registry has not.
    Provisional,
    Done,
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
    /// The contribution in whose log this commit was picked. Leaving the commit goes back there.
    pub picked_from: Option<ItemKey>,
    /// It is to be accepted, or bumped in one branch, with the other selected rows.
    pub selected: bool,
    /// It has been accepted, and waits for its checks.
    pub is_merging: bool,
    /// Changes with a push or a reply, which is how those end a snooze.
    pub snooze_key: Digest,

    pub step: Step,
    /// The job that reviews it.
    pub job_id: Option<JobId>,
    pub review: Option<Arc<Review>>,
    /// What `review` comes to, kept because every frame asks.
    pub routine: bool,
    pub triage: Option<Triage>,
    /// Why there is no review.
    pub failure: Option<Error>,
    pub documents: Vec<Document>,
    pub image_files: ImageFilesState,

    pub commit_status_job: Option<JobId>,
    pub commit_status: Option<CommitStatus>,
    pub since_read: Option<SinceRead>,
}

impl QueueRow {
    pub fn new(item: Item) -> Self {
        Self {
            key: item.key(),
            snooze_key: snooze_key(&item),
            item,
            chosen: false,
            item_to_restore: None,
            selected: false,
            picked_from: None,
            is_merging: false,
            step: Step::Waiting,
            job_id: None,
            review: None,
            routine: false,
            triage: None,
            failure: None,
            documents: Vec::new(),
            image_files: ImageFilesState::NotAsked,
            commit_status_job: None,
            commit_status: None,
            since_read: None,
        }
    }

    /// This row for the item as it is now. Nothing that was judged carries over to another commit.
    pub fn following(mut self, item: Item) -> Self {
        if self.item.subject != item.subject || self.item.source.head() != item.source.head() {
            return Self::new(item);
        }
        let listed_ci = |item: &Item| item.source.pull().map(|pull| pull.activity.ci);
        if listed_ci(&self.item) != listed_ci(&item) {
            (self.commit_status, self.commit_status_job) = (None, None);
        }
        Self { snooze_key: snooze_key(&item), item, ..self }
    }

    pub fn group(&self) -> QueueGroup {
        if self.is_merging { QueueGroup::WaitingOnCi } else { QueueGroup::of(&self.item) }
    }

    /// As the listing has it, until the row has been on screen and its own checks have been read.
    pub fn ci_state(&self) -> CiState {
        self.ci().map(|ci| ci.overall).or(self.item.source.pull().map(|pull| pull.activity.ci)).unwrap_or_default()
    }

    pub fn ci(&self) -> Option<&Ci> {
        self.commit_status.as_ref()?.ci.as_ref()?.as_ref().ok()
    }

    /// The old review stays on screen until the new one arrives.
    pub fn judge_again(&mut self) {
        self.step = Step::Waiting;
        self.job_id = None;
        self.commit_status = None;
        self.commit_status_job = None;
    }

    /// Whether this is the row with that key, or another row of the same contribution.
    pub fn goes_with(&self, key: &ItemKey) -> bool {
        self.key.source == key.source && (self.key.subject == key.subject || !self.item.source.is_origin())
    }

    /// Whether a change or a finding of this review that names `path` means this document.
    pub fn path_means(&self, path: &str, document: &Document) -> bool {
        if path != document.file.path {
            return false;
        }
        // The review of a plugin names only that plugin's own part of the catalogue.
        !document.in_catalogue || lists_plugins(path) || self.key.subject.kind == SubjectKind::Catalogue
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

    pub fn is_snoozed(&self, marks: &Marks) -> bool {
        marks.is_snoozed(&self.snooze_key)
    }

    /// Whether it is put aside, by skipping or by snoozing.
    pub fn is_skipped(&self, marks: &Marks) -> bool {
        let new = if self.item.source.is_origin() { self.item.subject.new.as_ref() } else { None };
        self.is_snoozed(marks) || new.is_some_and(|new| marks.is_skipped(new.id(), new.revision()))
    }

    /// Whether it may be accepted with others, or go into one branch with them, unread.
    pub fn can_be_batched(&self) -> bool {
        let item = &self.item;
        let is_free = match item.source.pull() {
            Some(pull) => {
                pull.activity.objections.is_empty()
                    && pull.activity.open_question().is_none()
                    && self.ci_state() != CiState::Failed
                    && !self.is_merging
            }
            None => item.source.is_origin() && item.subject.from() != item.subject.to() && !item.is_the_trains(),
        };
        self.step == Step::Done && self.routine && is_free
    }
}

/// Whether a file has changed, and is not marked as read.
pub fn is_unread(document: &Document, marks: &Marks) -> bool {
    document.mark.is_some_and(|mark| !marks.is_read(&mark))
}

/// The rows of one contribution share it.
fn snooze_key(item: &Item) -> Digest {
    let identity = match item.source.head() {
        Some(head) => {
            let replied_at = item.source.pull().and_then(|pull| pull.activity.last_remark_at);
            format!("{} {head} {}", lasting_name(item), replied_at.unwrap_or_default())
        }
        None => {
            format!("{} {} {:?}", item.source.kind(), item.subject.key.id, item.subject.to().map(|to| to.to_string()))
        }
    };
    Digest::of(identity.as_bytes())
}
