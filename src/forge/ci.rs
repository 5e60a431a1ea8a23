//! What CI says about a commit.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Forge;
use crate::catalogue::Commit;
use crate::error::Result;
use crate::text::clip;

/// The workflow that runs the pinned judge on a contribution.
pub const JUDGE_WORKFLOW: &str = ".github/workflows/contributions.yml";

pub(super) const READ_CI: &str = "read the state of CI";

/// Ordered so that the greatest of several states describes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CiState {
    #[default]
    None,
    Passed,
    Pending,
    Failed,
}

/// What CI has made of one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ci {
    /// Every check and status together. For display only: a contributor can add checks.
    pub overall: CiState,
    /// The latest run of [`JUDGE_WORKFLOW`] on this very commit.
    pub judge: CiState,
    pub judge_started_at: Option<Timestamp>,
    pub checks: Vec<Check>,
}

/// One check run or commit status. Whoever made it chose its name, message and link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    pub name: String,
    pub state: CiState,
    pub message: String,
    pub url: Option<String>,
}

impl Check {
    pub(super) fn new(name: String, state: CiState, message: &str, url: Option<String>) -> Self {
        let message = clip(message.trim().lines().next().unwrap_or_default(), 300).into_owned();
        Self { name, state, message, url: url.filter(|url| !url.is_empty()) }
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = match self.state {
            CiState::None => "was skipped",
            CiState::Passed => "passed",
            CiState::Pending => "is running",
            CiState::Failed => "failed",
        };
        write!(f, "`{}` {state}", self.name)?;
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

impl Ci {
    /// A pull request can edit the workflow, so this counts only for one that changes nothing but catalogue data.
    pub fn judge_passed(&self) -> bool {
        self.judge == CiState::Passed
    }

    pub fn checks_that_are(&self, state: CiState) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.state == state)
    }
}

impl Forge {
    /// Takes three requests and is never cached, so ask only about what is on screen.
    pub fn ci(&self, head: Commit) -> Result<Ci> {
        let mut ci = (self.dialect.checks)(&self.api, head)?;
        let path = format!("commits/{head}/status");
        let combined: CombinedStatus = self.api.read(&path, &[self.dialect.full_page], READ_CI)?;
        // With no statuses at all, the forge says "pending".
        if combined.total_count > 0 {
            ci.overall = ci.overall.max(state_of(&combined.state));
        }
        for status in combined.statuses.unwrap_or_default() {
            let message = status.description.unwrap_or_default();
            ci.checks.push(Check::new(status.context, state_of(&status.state), &message, status.target_url));
        }
        Ok(ci)
    }

    /// Whether a run of [`JUDGE_WORKFLOW`] can be told from any other check here.
    pub fn runs_the_judge(&self) -> bool {
        self.dialect.runs_the_judge
    }

    /// Where a branch was at that moment, if the forge remembers.
    pub fn tip_at(&self, branch: &str, moment: Timestamp) -> Result<Option<Commit>> {
        (self.dialect.tip_at)(&self.api, branch, moment)
    }
}

#[derive(Deserialize)]
struct CombinedStatus {
    state: String,
    total_count: u64,
    statuses: Option<Vec<Status>>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    /// Gitea calls it `status`.
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

fn state_of(status: &str) -> CiState {
    match status {
        "success" => CiState::Passed,
        "pending" => CiState::Pending,
        "skipped" => CiState::None,
        _ => CiState::Failed,
    }
}
