//! Where one forge's API differs from another's.

use super::answer::Answer;
use super::api::Api;
use super::ci::Ci;
use super::pull::PullCommit;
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

    /// What the forge knows about `head` besides its commit statuses.
    fn checks(&self, api: &Api, head: Commit) -> Result<Ci>;
}
