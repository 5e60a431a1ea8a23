//! Merges an accepted branch into the local default branch. It finishes, or leaves everything as it was.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::git::{Branch, WriteLock};
use crate::review::{Proposal, Workspace};

/// `proposal` is `branch` as it was judged against `base`, which was done while `lock` was held.
pub(super) fn merge_branch(
    workspace: &Workspace,
    lock: &WriteLock<'_>,
    (base, branch): (&Branch, &Branch),
    proposal: &Proposal,
    message: &str,
) -> Result<String> {
    let repository = workspace.checkout.repository()?;
    if !repository.branches()?.contains(branch) {
        return Err(Error::refused(format!("{} has moved since it was read", branch.label()))
            .hint("Refresh the queue, and read what is new."));
    }
    repository.require_clean(&base.name)?;
    let fork = repository.fork_point(base.tip, branch.tip)?;
    let merge = repository.merge(fork, base.tip, branch.tip, &BTreeMap::new())?;
    let merged = repository.commit_merge(&merge, [base.tip, branch.tip], message)?;
    if workspace.snapshot_at(merged)?.files != proposal.merged().files {
        return Err(Error::refused("git's merge differs from the one that was judged")
            .hint("Rebase the branch on the default branch."));
    }
    lock.fast_forward(&base.name, merged)
        .map_err(|error| error.about(format_args!("{} was not accepted", branch.label())))?;

    let done = format!("Merged {} into {} as {}", branch.label(), base.name, merged.short());
    Ok(match repository.catalogue_remote() {
        Some(remote) => format!("{done}, here only: `git push {} {}` publishes it", remote.name, base.name),
        None => done,
    })
}
