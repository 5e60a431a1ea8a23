//! What CI says about a commit.

use serde::{Deserialize, Serialize};

use super::Forge;
use crate::catalogue::Commit;
use crate::error::Result;

/// The workflow that runs the pinned judge on a contribution.
pub const JUDGE_WORKFLOW: &str = ".github/workflows/contributions.yml";

pub(super) const READ_CI: &str = "read the state of CI";

/// Ordered so that the greatest of several states describes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CiState {
    #[default]
    None,
    Passed,
    Pending,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ci {
    /// Every check and status together. For display only: a contributor can add checks.
    pub overall: CiState,
    /// The latest run of [`JUDGE_WORKFLOW`] on this very commit.
    pub judge: CiState,
}

impl Ci {
    /// A pull request can edit the workflow, so this counts only for one that changes nothing but catalogue data.
    pub fn judge_passed(&self) -> bool {
        self.judge == CiState::Passed
    }
}

impl Forge {
    /// Takes three requests and is never cached, so ask only about what is on screen.
    pub fn ci(&self, head: Commit) -> Result<Ci> {
        let checks = self.dialect.checks(&self.api, head)?;
        let url = self.address().url(&format!("commits/{head}/status"), &[]);
        let statuses: CombinedStatus = self.api.get(url, None)?.json(READ_CI)?;
        Ok(Ci { overall: checks.overall.max(statuses.state()), ..checks })
    }
}

#[derive(Deserialize)]
struct CombinedStatus {
    state: String,
    total_count: u64,
}

impl CombinedStatus {
    fn state(&self) -> CiState {
        match self.state.as_str() {
            // With no statuses at all, the forge says "pending".
            _ if self.total_count == 0 => CiState::None,
            "success" => CiState::Passed,
            "pending" => CiState::Pending,
            _ => CiState::Failed,
        }
    }
}
