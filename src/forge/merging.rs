//! Whether the forge would merge a pull request, asked before it is approved.

use super::Forge;
use super::ci::{Ci, CiState};
use super::decide::still_as_read;
use super::pull::Pull;
use super::thread::Stance;
use super::turn::{objections, standing_reviews};
use crate::error::{Error, Result};
use crate::text::{counted, listed};

pub(super) const READ_RULES: &str = "read the rules for merging";

/// Something that stops a merge now, and that lfreview can mend or wait out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The branch must hold the default branch's tip.
    Behind,
    /// With the names of the checks that have not finished, where they are known.
    ChecksRunning(Vec<String>),
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Behind => {
                f.write_str("it is behind the default branch, and the forge merges only what is up to date")
            }
            Self::ChecksRunning(names) if names.is_empty() => f.write_str("its checks have not finished"),
            Self::ChecksRunning(names) => write!(f, "its checks have not finished ({})", listed(names, 3)),
        }
    }
}

/// A pull request as it would stand once the reviewer has approved it.
pub struct Candidate<'a> {
    pub pull: &'a Pull,
    pub ci: &'a Ci,
    /// Whether the default branch has commits that it lacks.
    pub is_behind: bool,
    approvals: usize,
}

impl Candidate<'_> {
    pub fn refusal(&self, why: impl std::fmt::Display) -> Error {
        Error::refused(format!("the forge would not merge #{}: {why}", self.pull.number))
    }

    pub fn require_approvals(&self, required: usize) -> Result<()> {
        if self.approvals >= required {
            return Ok(());
        }
        let needed = counted(required, "approval");
        Err(self
            .refusal(format_args!("it needs {needed}, and would have {}", self.approvals))
            .hint("Approve it without merging, and ask another reviewer."))
    }

    /// Fails if a check that `counts` has.
    pub fn require_no_failure(&self, counts: impl Fn(&str) -> bool) -> Result<()> {
        match self.ci.checks_that_are(CiState::Failed).find(|check| counts(&check.name)) {
            Some(check) => Err(self.refusal(check).hint("Have the check run again, or ask the author to fix it.")),
            None => Ok(()),
        }
    }
}

impl Forge {
    /// Refuses while anyone but the reviewer has a request for changes standing, whatever the forge's own rules are.
    pub fn require_no_objection(&self, number: u64) -> Result<()> {
        let reviews = self.reviews(number)?;
        let events = || reviews.iter().map(|review| &review.event);
        if objections(events(), None).is_empty() {
            return Ok(());
        }
        let viewer = self.viewer()?;
        let Some(objection) = objections(events(), viewer).into_iter().next() else { return Ok(()) };
        let if_yours = if viewer.is_none() { " If it is your own, approve without merging first." } else { "" };
        Err(Error::refused(format!("#{number} cannot be merged while {objection}"))
            .hint(format!("Wait until {} approves, or dismiss that review with a reason.{if_yours}", objection.by)))
    }

    /// What would stop the merge once it is approved. An error if only a person can mend that.
    pub fn obstacle(&self, read: &Pull, ci: &Ci, is_behind: bool) -> Result<Option<Obstacle>> {
        if let Some(missing) = self.missing_token() {
            return Err(missing);
        }
        let now = self.pull(read.number)?;
        still_as_read(&now, read.head)?;
        if now.draft || now.base_branch != read.base_branch {
            let what =
                if now.draft { "become a draft".to_owned() } else { format!("been aimed at {}", now.base_branch) };
            return Err(Error::refused(format!("#{} has {what}", now.number)).hint("Refresh the queue."));
        }
        let (reviews, viewer) = (self.reviews(read.number)?, self.viewer()?);
        let mut approvals = usize::from(viewer != Some(read.author.as_str()));
        for (stance, review) in standing_reviews(reviews.iter().map(|review| &review.event)) {
            approvals += usize::from(stance == Stance::Approve && viewer != Some(review.author.as_str()));
        }
        (self.dialect.obstacle)(self, &Candidate { pull: read, ci, is_behind, approvals })
    }

    /// Has the forge merge the default branch into the pull request's. The new head appears a little later.
    pub fn update_branch(&self, read: &Pull) -> Result<()> {
        still_as_read(&self.pull(read.number)?, read.head)?;
        let answer = (self.dialect.update_branch)(&self.api, read.number, read.head)?;
        answer
            .success(&format!("update the branch of #{}", read.number))
            .map_err(|error| error.hint("Ask its author to rebase it, or to allow edits by maintainers."))
    }
}
