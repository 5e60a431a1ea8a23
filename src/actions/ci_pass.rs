//! When CI's pass can stand in for the pinned judge.

use std::collections::HashSet;

use super::decide::{Acceptance, DECLINED};
use crate::catalogue::layout::{Part, is_documentation};
use crate::catalogue::{Commit, TARGETS_FILE};
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::forge::{Ci, CiState, Forge, Obstacle};
use crate::git::Repository;

impl Acceptance {
    /// For a pull request that only the built-in judge has seen here. CI stands in for the pinned judge on schema
    /// and proofs, and everything else must pass here.
    ///
    /// Returns what stops the merge: the forge's own `obstacle`, or else a run that has not finished.
    pub(super) fn require_ci_pass(
        &self,
        repository: &Repository,
        forge: &Forge,
        obstacle: Option<Obstacle>,
    ) -> Result<Option<Obstacle>> {
        let (audit, proposal, ci) = (&self.audit, &self.proposal, self.ci()?);
        let mut findings = audit.reviews.iter().flat_map(|review| &review.verdict.findings);
        if findings.any(|finding| finding.blocks() && !matches!(finding.stage, Stage::Schema | Stage::Proofs)) {
            audit.require_pass(DECLINED)?;
        }
        // Such a change could have rewritten the workflow that vouches for it.
        let outside = proposal.outside.iter().map(|change| &change.path);
        let is_forfeit = proposal.files.keys().chain(outside).any(|path| decides_verdicts(path));
        let mut remedy = "Install it";
        let why_not = match ci.judge {
            _ if is_forfeit => "CI cannot speak for a change outside plugins/ and bundle/".to_owned(),
            CiState::Pending => return Ok(obstacle.or(Some(Obstacle::ChecksRunning(Vec::new())))),
            // Its run has not begun, or the update will begin another.
            CiState::None if obstacle.is_some() && forge.runs_the_judge() => return Ok(obstacle),
            CiState::Passed if obstacle == Some(Obstacle::Behind) => return Ok(obstacle),
            CiState::Passed => {
                let Some(path) = self.changed_since_the_run(repository, forge, &ci)? else { return Ok(obstacle) };
                remedy = "Have CI run again, or install the judge";
                format!("`{path}` has changed on {} since CI passed it", self.base.name)
            }
            CiState::None | CiState::Failed => "CI has no pass from it on this commit".to_owned(),
        };
        audit.require_pass(DECLINED)?;
        let how = "from the Tools screen or with `lfreview tools enable lemonfiber`; `accept --judge pinned` does too.";
        Err(Error::refused(format!("{DECLINED}: a pull request needs a pass from the pinned judge, and {why_not}"))
            .hint(format!("{remedy} {how}")))
    }

    fn changed_since_the_run(&self, repository: &Repository, forge: &Forge, ci: &Ci) -> Result<Option<String>> {
        let tip = self.base.tip;
        let hint = "Try again, or install the pinned judge with `lfreview tools enable lemonfiber`.";
        if let Some(started) = ci.judge_started_at
            && let Some(tip_then) = forge.tip_at(&self.base.name, started).map_err(|error| error.hint(hint))?
            && repository.objects().reaches([tip], tip_then)?
        {
            return first_change(repository, tip_then, tip);
        }
        // Where the forge's history does not go back that far, the run had at least the commit that the branch grew from.
        first_change(repository, repository.fork_point(tip, self.head)?, tip)
    }
}

/// A file of the target or the checker that changed after `since`.
/// Each commit counts, since a change that was later undone may be the one that the run saw.
fn first_change(repository: &Repository, since: Commit, tip: Commit) -> Result<Option<String>> {
    let objects = repository.objects();
    let earlier: HashSet<Commit> = objects.ancestry([since]).flatten().collect();
    let mut commit = tip;
    while !earlier.contains(&commit) {
        let parent = objects.commit(commit)?.parents.first().copied();
        let mut changes = objects.differences(parent, commit)?.into_iter();
        if let Some(change) = changes.find(|change| decides_verdicts(&change.path)) {
            return Ok(Some(change.path));
        }
        let Some(parent) = parent else { break };
        commit = parent;
    }
    Ok(None)
}

fn decides_verdicts(path: &str) -> bool {
    path == TARGETS_FILE || (Part::of(path) == Part::Outside && !is_documentation(path))
}
