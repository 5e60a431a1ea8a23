//! The reviewer's decisions on a contribution. Each is bound to the commit that was read.

use super::merge_branch::merge_branch;
use crate::catalogue::TARGETS_FILE;
use crate::error::{Error, Result};
use crate::finding::{Finding, Stage};
use crate::forge::{Approval, Forge, Pull};
use crate::git::Branch;
use crate::report::message::{self, Title};
use crate::review::queue::{Item, Source};
use crate::review::{Actor, Audit, CommitStatus, JudgeName, Proposal, Workspace};
use crate::text::counted;

const DECLINED: &str = "it was not accepted";

/// A contribution that was judged whole, against the default branch as it is now.
pub struct Acceptance {
    pub audit: Audit,
    pub title: Title,
    pub commit_status: CommitStatus,
    /// The pinned judge's pass came from CI, and not from this machine.
    pub vouched_by_ci: bool,
    base: Branch,
    proposal: Proposal,
}

impl Acceptance {
    /// An error where it could not be accepted. Nothing is changed yet.
    pub fn weigh(workspace: &Workspace, item: &Item) -> Result<Self> {
        let head = item.source.head().ok_or_else(|| match item.source {
            Source::WorkTree => {
                Error::refused("uncommitted changes cannot be accepted").hint("Commit them on a branch first.")
            }
            _ => Error::refused("nobody has proposed this revision yet")
                .hint("Write its branch with bump, then accept that."),
        })?;
        if workspace.origins.is_offline() {
            return Err(
                Error::refused("an offline verdict cannot accept a contribution").hint("Run again without --offline.")
            );
        }
        let (base, catalogue) = workspace.base()?;
        if let Source::Pull(pull) = &item.source {
            require_mergeable(pull, &base)?;
            require_pushed(workspace, &base)?;
            pull_of(workspace, item)?.0.require_no_objection(pull.number)?;
        }
        let proposal = workspace.proposal_of(&catalogue, base.tip, head)?.by(item.proposal.actor);
        if proposal.subjects.is_empty()
            || (proposal.conflicts.is_empty() && proposal.subjects != item.proposal.subjects)
        {
            return Err(Error::refused(format!("{} has changed what this contribution would do", base.name))
                .hint("Refresh the queue, and read it again."));
        }
        let (audit, commit_status) =
            (Audit::of_proposal(workspace, &proposal), CommitStatus::of(workspace, base.tip, &item.source)?);
        let vouched_by_ci = matches!(item.source, Source::Pull(_)) && audit.judge == JudgeName::BuiltIn;
        if vouched_by_ci {
            require_pass_from_ci(&audit, &proposal, &commit_status)?;
        } else {
            audit.require_pass(DECLINED)?;
        }
        if proposal.actor == Actor::ReleaseTrain {
            require_the_trains_own(&commit_status)?;
        }
        Ok(Self { title: Title::of(&proposal), audit, commit_status, vouched_by_ci, base, proposal })
    }

    fn message(&self, reviewer: Option<String>) -> String {
        let signers: Vec<String> = self.commit_status.signers().into_iter().chain(reviewer).collect();
        let from_ci = if self.vouched_by_ci { "The pinned judge passed this commit in CI.\n" } else { "" };
        format!("{}{from_ci}\n{}", message::commit_body(&self.audit), self.title.trailers(&signers))
    }

    fn merge_pull(&self, forge: &Forge, pull: &Pull, reviewer: Option<String>) -> Result<String> {
        let read = format!("Read at {}.", pull.head);
        let approval = forge.approve(pull.number, pull.head, &message::pull_body(&self.audit, &read))?;
        forge.squash_merge(
            pull.number,
            pull.head,
            &format!("{} (#{})", self.title.subject, pull.number),
            &self.message(reviewer),
        )?;
        Ok(match approval {
            Approval::Approved(_) => format!("Approved and merged #{}", pull.number),
            Approval::OwnPull => format!("Merged #{}, without an approval since it is your own", pull.number),
        })
    }
}

/// Weighs the contribution again by what its origins and the forge hold now, then merges it.
pub fn accept(workspace: &Workspace, item: &Item) -> Result<String> {
    let repository = workspace.checkout.repository()?;
    if matches!(item.source, Source::Pull(_)) && !workspace.origins.is_offline() {
        repository.fetch_pulls(&repository.default_branch()?.name, &[])?;
    }
    workspace.forget_origins(&item.proposal.subjects);
    if let Source::Branch(branch) = &item.source {
        // Of two accepts at once, the second is weighed against what the first has merged.
        let lock = repository.lock_for_writing()?;
        let acceptance = Acceptance::weigh(workspace, item)?;
        let message = format!("{}\n\n{}", acceptance.title.subject, acceptance.message(Some(repository.identity()?)));
        return merge_branch(workspace, &lock, (&acceptance.base, branch), &acceptance.proposal, &message);
    }
    let acceptance = Acceptance::weigh(workspace, item)?;
    let (forge, pull) = pull_of(workspace, item)?;
    acceptance.merge_pull(forge, pull, repository.identity().ok())
}

pub fn request_changes(workspace: &Workspace, item: &Item, comment: &str) -> Result<String> {
    let (forge, pull) = pull_of(workspace, item)?;
    forge.request_changes(pull.number, pull.head, comment)?;
    Ok(format!("Asked for changes on #{}", pull.number))
}

pub fn close(workspace: &Workspace, item: &Item, reason: &str) -> Result<String> {
    let (forge, pull) = pull_of(workspace, item)?;
    forge.close(pull.number, pull.head, reason)?;
    Ok(format!("Closed #{}", pull.number))
}

fn pull_of<'a>(workspace: &'a Workspace, item: &'a Item) -> Result<(&'a Forge, &'a Pull)> {
    match (workspace.forge()?, &item.source) {
        _ if workspace.origins.is_offline() => {
            Err(Error::refused("the forge cannot be reached offline").hint("Run again without --offline."))
        }
        (Some(forge), Source::Pull(pull)) => Ok((forge, pull)),
        _ => Err(Error::refused("this is not a pull request")
            .hint("Tell its author directly, or delete its branch with git.")),
    }
}

/// The forge would refuse these merges too, but only after the approval was given.
fn require_mergeable(pull: &Pull, base: &Branch) -> Result<()> {
    let Pull { number, base_branch, .. } = pull;
    if pull.draft {
        return Err(Error::refused(format!("#{number} is a draft")).hint("Wait until its author marks it ready."));
    }
    if *base_branch != base.name {
        return Err(Error::refused(format!("#{number} would merge into {base_branch}"))
            .hint(format!("Change its base to {}, and review it again.", base.name)));
    }
    Ok(())
}

/// The forge merges into its own default branch, so a verdict against any other would not hold.
fn require_pushed(workspace: &Workspace, base: &Branch) -> Result<()> {
    match workspace.checkout.repository()?.unpushed(base) {
        0 => Ok(()),
        commits => Err(Error::refused(format!(
            "{DECLINED}: it would be judged with {} that only your {} has",
            counted(commits, "commit"),
            base.name
        ))
        .hint(format!("Push {} first, then accept again.", base.name))),
    }
}

/// Only CI knows which App is the train, and who pushed the head. It passes a train pin for nobody else.
fn require_the_trains_own(commit_status: &CommitStatus) -> Result<()> {
    match &commit_status.ci {
        Some(Ok(ci)) if ci.judge_passed() => Ok(()),
        Some(Err(error)) => Err(error.clone().about("CI could not be asked whether this is the release train's")),
        _ => Err(Error::refused(format!("{DECLINED}: CI has not passed this commit as the release train's"))
            .hint("Wait for its Contributions run. If that failed, close it and have the train dispatch again.")),
    }
}

/// CI stands in for the pinned judge on schema and proofs. Everything else must pass here.
fn require_pass_from_ci(audit: &Audit, proposal: &Proposal, commit_status: &CommitStatus) -> Result<()> {
    let mut findings = audit.reviews.iter().flat_map(|review| &review.verdict.findings);
    let ours_to_decide =
        |finding: &Finding| finding.blocks() && !matches!(finding.stage, Stage::Schema | Stage::Proofs);
    let why_not = match &commit_status.ci {
        _ if findings.any(ours_to_decide) => return audit.require_pass(DECLINED),
        // Such a change could have rewritten the workflow that vouches for it.
        _ if !proposal.sensitive_paths().is_empty() || proposal.files.contains_key(TARGETS_FILE) => {
            "CI cannot speak for a change outside plugins/ and bundle/".to_owned()
        }
        Some(Ok(ci)) if ci.judge_passed() => return Ok(()),
        Some(Err(error)) => format!("CI could not be asked: {error}"),
        _ => "CI has no pass from it on this commit".to_owned(),
    };
    audit.require_pass(DECLINED)?;
    Err(Error::refused(format!("{DECLINED}: a pull request needs a pass from the pinned judge, and {why_not}")).hint(
        "Install it from the Tools screen or with `lfreview tools enable lemonfiber`; `accept --judge pinned` does too.",
    ))
}
