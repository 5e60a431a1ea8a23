//! Where one forge's API differs from another's.

use jiff::Timestamp;

use super::Forge;
use super::activity::Survey;
use super::answer::Answer;
use super::api::Api;
use super::ci::Ci;
use super::merging::{Candidate, Obstacle};
use super::pull::{Pull, PullCommit};
use super::thread::{SentReview, TimelineEntry, WireLineComment};
use crate::catalogue::Commit;
use crate::error::Result;
use crate::http::Method;

/// One forge's words and calls. `github` and `gitea` each fill in one.
pub struct Dialect {
    /// The query parameter that asks for the largest page.
    pub full_page: (&'static str, &'static str),
    /// The `event` of a review that approves.
    pub approval_event: &'static str,
    /// Part of the complaint about a review of one's own pull request.
    pub own_pull_complaint: &'static str,
    pub dismissal_method: Method,
    /// Whether a review that was sent can be taken back.
    pub can_delete_reviews: bool,
    /// Whether its CI can speak for the pinned judge.
    pub runs_the_judge: bool,
    pub can_run_the_train: bool,

    /// A pull request's commits as the forge listed them, made whole and oldest first.
    pub history: fn(Vec<PullCommit>) -> Result<Vec<PullCommit>>,
    /// Asks for a merge that must fail unless the head is `head`.
    pub squash: fn(&Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer>,
    /// Asks for the default branch to be merged into the pull request's, which is at `head`.
    pub update_branch: fn(&Api, number: u64, head: Commit) -> Result<Answer>,
    /// What would stop the merge. An error if only a person can mend that.
    pub obstacle: fn(&Forge, &Candidate<'_>) -> Result<Option<Obstacle>>,
    /// What the forge knows about `head` besides its commit statuses.
    pub checks: fn(&Api, head: Commit) -> Result<Ci>,
    /// Where a branch was at that moment, if the forge remembers.
    pub tip_at: fn(&Api, branch: &str, moment: Timestamp) -> Result<Option<Commit>>,
    /// Comments, reviews and pushes, oldest first.
    pub timeline: fn(&Forge, number: u64, &[SentReview]) -> Result<Vec<TimelineEntry>>,
    pub line_comments: fn(&Forge, number: u64, &[SentReview]) -> Result<Vec<WireLineComment>>,
    /// At least the `wanted` pull requests, or `None` where each must be asked about by itself.
    pub survey: fn(&Api, wanted: &[&Pull]) -> Result<Option<Survey>>,
}
