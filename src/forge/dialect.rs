//! Where one forge's API differs from another's.

use crate::http::Method;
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

pub trait Dialect: Sync {
    /// The query parameter that asks for the largest page.
    fn full_page(&self) -> (&'static str, &'static str);

    /// The `event` of a review that approves.
    fn approval_event(&self) -> &'static str;

    /// Part of the complaint about a review of one's own pull request.
    fn own_pull_complaint(&self) -> &'static str;

    /// A pull request's commits as the forge listed them, made whole and oldest first.
    fn history(&self, listed: Vec<PullCommit>) -> Result<Vec<PullCommit>>;

    /// Asks for a merge that must fail unless the head is `head`.
    fn squash(&self, api: &Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer>;

    /// Asks for the default branch to be merged into the pull request's, which is at `head`.
    fn update_branch(&self, api: &Api, number: u64, head: Commit) -> Result<Answer>;

    /// What would stop the merge. An error if only a person can mend that.
    fn obstacle(&self, forge: &Forge, candidate: &Candidate<'_>) -> Result<Option<Obstacle>>;

    fn dismissal_method(&self) -> Method;

    /// Whether a review that was sent can be taken back.
    fn can_delete_reviews(&self) -> bool;

    /// Whether its CI can speak for the pinned judge.
    fn runs_the_judge(&self) -> bool;

    /// What the forge knows about `head` besides its commit statuses.
    fn checks(&self, api: &Api, head: Commit) -> Result<Ci>;

    /// Where a branch was at that moment, if the forge remembers.
    fn tip_at(&self, api: &Api, branch: &str, moment: Timestamp) -> Result<Option<Commit>>;

    /// Comments, reviews and pushes, oldest first.
    fn timeline(&self, forge: &Forge, number: u64) -> Result<Vec<TimelineEntry>>;

    fn line_comments(&self, forge: &Forge, number: u64, reviews: &[SentReview]) -> Result<Vec<WireLineComment>>;

    /// At least the `wanted` pull requests, or `None` where each must be asked about by itself.
    fn survey(&self, api: &Api, wanted: &[&Pull]) -> Result<Option<Survey>>;
}
