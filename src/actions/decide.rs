//! Accepting a contribution, which is bound to the commit that was read.

use std::sync::Arc;

use super::ci_pass::CiPass;
use super::merge_branch::merge_branch;
use super::merge_pull::{self, Attempt, MergeRequest};
use crate::catalogue::Commit;
use crate::error::{Error, RUN_ONLINE, Result};
use crate::forge::{Ci, Forge, Obstacle, Pull};
use crate::git::Branch;
use crate::report::message::{self, Title};
use crate::review::queue::{Item, Source};
use crate::review::{Actor, Audit, CommitStatus, JudgeName, Proposal, Review, Snapshot, Workspace};
use crate::text::counted;

pub(super) const DECLINED: &str = "it was not accepted";

/// A contribution that was judged whole, against the default branch as it is now.
pub struct Acceptance {
    pub audit: Audit,
    pub title: Title,
    pub commit_status: CommitStatus,
    /// The pinned judge's pass came from CI, and not from this machine.
    pub vouched_by_ci: bool,
    /// Why the forge would not merge it yet.
    pub obstacle: Option<Obstacle>,
    base: Branch,
    proposal: Proposal,
}

impl Acceptance {
    /// An error where it could not be accepted. Nothing is changed yet.
    pub fn weigh(workspace: &Workspace, request: &MergeRequest) -> Result<Self> {
        let item = &request.item;
        let head = item.source.head().ok_or_else(|| match item.source {
            Source::WorkTree => {
                Error::refused("uncommitted changes cannot be accepted").hint("Commit them on a branch first.")
            }
            _ => Error::refused("nobody has proposed this revision yet")
                .hint("Write its branch with bump, then accept that."),
        })?;
        if workspace.origins.is_offline() {
            return Err(Error::refused("an offline verdict cannot accept a contribution").hint(RUN_ONLINE));
        }
        let (base, catalogue) = workspace.base()?;
        if let Source::Pull(pull) = &item.source {
            require_mergeable(pull, &base)?;
            require_pushed(workspace, &base)?;
            pull_of(workspace, item)?.0.require_no_objection(pull.number)?;
            if let Some(question) = pull.activity.open_question().filter(|_| request.only_if_routine) {
                return Err(Error::refused(question).hint("Read its conversation, then accept it by itself."));
            }
        }
        let proposal = proposal_as_read(workspace, &base, &catalogue, item, head)?;
        let (audit, commit_status) =
            (Audit::of_proposal(workspace, &proposal), CommitStatus::of(workspace, base.tip, &item.source)?);
        let vouched_by_ci = item.source.pull().is_some() && audit.judge == JudgeName::BuiltIn;
        if !vouched_by_ci || !proposal.conflicts.is_empty() {
            audit.require_pass(DECLINED)?;
        }
        let mut title = Title::of(&proposal);
        let contributors = item.source.pull().map(|pull| pull.title.trim());
        if let Some(subject) = request.title.as_deref().or(contributors.filter(|it| Title::suits(it, &proposal))) {
            title.subject = subject.to_owned();
        }
        let mut acceptance = Self { title, audit, commit_status, vouched_by_ci, obstacle: None, base, proposal };
        if let Source::Pull(pull) = &item.source {
            acceptance.obstacle = acceptance.ask_the_forge(workspace, pull_of(workspace, item)?.0, pull)?;
        }
        if request.only_if_routine && !acceptance.audit.reviews.iter().all(Review::is_routine) {
            return Err(Error::refused(format!("{DECLINED}: it is no longer routine")).hint("Read it, then accept it."));
        }
        Ok(acceptance)
    }

    /// What stops the merge for now. An error where waiting or updating would not help.
    pub(super) fn ask_the_forge(&self, workspace: &Workspace, forge: &Forge, pull: &Pull) -> Result<Option<Obstacle>> {
        let (repository, is_the_trains) =
            (workspace.checkout.repository()?, self.proposal.actor == Actor::ReleaseTrain);
        let ci = match self.commit_status.ci.clone().transpose() {
            Ok(ci) => ci.unwrap_or_default(),
            Err(error) if self.vouched_by_ci || is_the_trains => return Err(error.about("CI could not be asked")),
            Err(_) => Ci::default(),
        };
        let is_behind = !repository.objects().reaches([pull.head], self.base.tip)?;
        let mut obstacle = forge.obstacle(pull, &ci, is_behind)?;
        if self.vouched_by_ci {
            let pass = CiPass { repository, forge, ci: &ci, base: &self.base, head: pull.head };
            obstacle = pass.require(&self.audit, &self.proposal, obstacle)?;
        }
        if is_the_trains {
            require_the_trains_own(&ci, obstacle.as_ref())?;
        }
        Ok(obstacle)
    }

    /// The review's summary.
    pub fn usual_approval(&self) -> String {
        message::pull_body(&self.audit, "")
    }

    pub(super) fn message(&self, reviewer: Option<String>) -> String {
        let signers: Vec<String> = self.commit_status.signers().into_iter().chain(reviewer).collect();
        let from_ci = if self.vouched_by_ci { "The pinned judge passed this commit in CI.\n" } else { "" };
        format!("{}{from_ci}\n{}", message::commit_body(&self.audit), self.title.trailers(&signers))
    }
}

/// What became of the contributions that were tried together.
#[derive(Debug, Default)]
pub struct Merges {
    /// Each with what to tell the reviewer.
    pub ended: Vec<(Item, Result<String>)>,
    /// To be tried again later, in this order.
    pub waiting: Vec<MergeRequest>,
}

/// Accepts each in turn, against what the one before left. One that fails or must wait does not stop the rest.
pub fn accept_all(workspace: &Workspace, requests: Vec<MergeRequest>) -> Merges {
    let mut merges = Merges::default();
    for request in requests {
        let is_its_turn = !merges.waiting.iter().any(MergeRequest::holds_the_line);
        if !is_its_turn && request.waiting_for == Some(Obstacle::Behind) {
            merges.waiting.push(request);
            continue;
        }
        let item = request.item.clone();
        match accept(workspace, request, is_its_turn) {
            Ok(Attempt::Merged(done)) => merges.ended.push((item, Ok(done))),
            Ok(Attempt::Waiting(request)) => merges.waiting.push(*request),
            Ok(Attempt::CalledOff) => {}
            Err(error) => merges.ended.push((item, Err(error))),
        }
    }
    merges
}

/// Weighs the contribution again by what its origins and the forge hold now, then merges it.
fn accept(workspace: &Workspace, request: MergeRequest, is_its_turn: bool) -> Result<Attempt> {
    workspace.forget_origins(&request.item.proposal.subjects);
    let Source::Branch(branch) = &request.item.source else {
        return merge_pull::attempt(workspace, request, is_its_turn);
    };
    // Of two accepts at once, the second is weighed against what the first has merged.
    let repository = workspace.checkout.repository()?;
    let lock = repository.lock_for_writing()?;
    let acceptance = Acceptance::weigh(workspace, &request)?;
    let message = format!("{}\n\n{}", acceptance.title.subject, acceptance.message(Some(repository.identity()?)));
    merge_branch(workspace, &lock, (&acceptance.base, branch), &acceptance.proposal, &message).map(Attempt::Merged)
}

/// What `head` would do to the default branch as it is now. An error if that is not what was read.
pub(super) fn proposal_as_read(
    workspace: &Workspace,
    base: &Branch,
    catalogue: &Arc<Snapshot>,
    item: &Item,
    head: Commit,
) -> Result<Proposal> {
    let (read, now) = (&item.proposal, workspace.proposal_of(catalogue, base.tip, head)?);
    if now.subjects.is_empty() {
        return Err(Error::refused(format!("{} has all that this contribution would change", base.name))
            .hint("Close its pull request, or delete its branch."));
    }
    // A change that the base had too was not shown. It comes back if the base has undone it since.
    let is_shown = now.subjects == read.subjects && now.paths().is_subset(&read.paths());
    if now.conflicts.is_empty() && !is_shown {
        return Err(Error::refused(format!("{} has changed what this contribution would do", base.name))
            .hint("Refresh the queue, and read it again."));
    }
    Ok(now.by(read.actor))
}

/// Whatever the reviewer's words are, an approval says what was read.
pub(super) fn approval_text(words: &str, what_was_read: &str) -> String {
    format!("{}\n\n{what_was_read}", words.trim()).trim_start().to_owned()
}

pub(super) fn pull_of<'a>(workspace: &'a Workspace, item: &'a Item) -> Result<(&'a Forge, &'a Pull)> {
    match (workspace.forge()?, &item.source) {
        _ if workspace.origins.is_offline() => {
            Err(Error::refused("the forge cannot be reached offline").hint(RUN_ONLINE))
        }
        (Some(forge), Source::Pull(pull)) => Ok((forge, pull)),
        _ => Err(Error::refused("this is not a pull request")
            .hint("Tell its author directly, or delete its branch with git.")),
    }
}

/// The forge would refuse these merges too, but only after the approval was given.
fn require_mergeable(pull: &Pull, base: &Branch) -> Result<()> {
    if pull.draft {
        return Err(
            Error::refused(format!("#{} is a draft", pull.number)).hint("Wait until its author marks it ready.")
        );
    }
    require_aimed_at(pull, base)
}

/// What it would do to any other branch was neither shown nor judged.
pub(super) fn require_aimed_at(pull: &Pull, base: &Branch) -> Result<()> {
    let Pull { number, base_branch, .. } = pull;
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
fn require_the_trains_own(ci: &Ci, obstacle: Option<&Obstacle>) -> Result<()> {
    if !ci.judge_passed() {
        return Err(Error::refused(format!("{DECLINED}: CI has not passed this commit as the release train's"))
            .hint("Wait for its Contributions run. If that failed, close it and have the train dispatch again."));
    }
    if let Some(behind @ Obstacle::Behind) = obstacle {
        return Err(Error::refused(format!("{DECLINED}: {behind}"))
            .hint("Have the train dispatch again. An update by anyone else would not pass as the train's."));
    }
    Ok(())
}
