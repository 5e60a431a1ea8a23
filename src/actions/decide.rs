//! Accepting a contribution, which is bound to the commit that was read.

use super::merge_branch::merge_branch;
use super::merge_pull::{self, AcceptRequest, Attempt};
use crate::catalogue::Commit;
use crate::error::{Error, RUN_ONLINE, Result};
use crate::forge::{Ci, Forge, Obstacle, Pull};
use crate::git::Branch;
use crate::report::message::{self, Title};
use crate::review::queue::{Item, Source};
use crate::review::{Actor, Audit, CommitStatus, JudgeName, Proposal, Review, Workspace};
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
    pub(super) base: Branch,
    pub(super) head: Commit,
    pub(super) proposal: Proposal,
}

impl Acceptance {
    /// An error where it could not be accepted. Nothing is changed yet.
    pub fn prepare(workspace: &Workspace, request: &AcceptRequest) -> Result<Self> {
        let mut acceptance = Self::judge(workspace, &request.item)?;
        if let Source::Pull(pull) = &request.item.source {
            let forge = pull_of(workspace, &request.item)?.0;
            require_ready(forge, pull, request)?;
            if Title::suits(pull.title.trim(), &acceptance.proposal) {
                acceptance.title.subject = pull.title.trim().to_owned();
            }
            acceptance.obstacle = acceptance.ask_the_forge(workspace, forge, pull)?;
        }
        if let Some(title) = &request.title {
            acceptance.title.subject.clone_from(title);
        }
        if request.only_if_routine && !acceptance.audit.reviews.iter().all(Review::is_routine) {
            return Err(Error::refused(format!("{DECLINED}: it is no longer routine")).hint("Read it, then accept it."));
        }
        Ok(acceptance)
    }

    /// Judges what was read. Where CI must vouch for it, [`require_ci`](Self::require_ci) is still to be asked.
    pub(super) fn judge(workspace: &Workspace, item: &Item) -> Result<Self> {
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
            require_aimed_at(pull, &base)?;
            require_pushed(workspace, &base)?;
        }
        let proposal = workspace.proposal_of(&catalogue, base.tip, head)?.by(item.proposal.actor);
        require_as_read(&proposal, &item.proposal, &base)?;
        let audit = Audit::of_proposal(workspace, &proposal);
        let vouched_by_ci = item.source.pull().is_some() && audit.judge == JudgeName::BuiltIn;
        if !vouched_by_ci || !proposal.conflicts.is_empty() {
            audit.require_pass(DECLINED)?;
        }
        let commit_status = CommitStatus::of(workspace, base.tip, &item.source)?;
        Ok(Self {
            title: Title::of(&proposal),
            audit,
            commit_status,
            vouched_by_ci,
            obstacle: None,
            base,
            head,
            proposal,
        })
    }

    /// What stops the merge for now. An error where waiting or updating would not help.
    pub(super) fn ask_the_forge(&self, workspace: &Workspace, forge: &Forge, pull: &Pull) -> Result<Option<Obstacle>> {
        let is_behind = !workspace.checkout.repository()?.objects().reaches([pull.head], self.base.tip)?;
        self.require_ci(workspace, forge, forge.obstacle(pull, &self.ci()?, is_behind)?)
    }

    /// An error unless CI says what only CI can. Returns the forge's own `obstacle`, or else a run to wait for.
    pub(super) fn require_ci(
        &self,
        workspace: &Workspace,
        forge: &Forge,
        mut obstacle: Option<Obstacle>,
    ) -> Result<Option<Obstacle>> {
        if self.vouched_by_ci {
            obstacle = self.require_ci_pass(workspace.checkout.repository()?, forge, obstacle)?;
        }
        if self.proposal.actor == Actor::ReleaseTrain {
            require_the_trains_own(&self.ci()?, obstacle.as_ref())?;
        }
        Ok(obstacle)
    }

    /// An answer that could not be had is an error only where something rests on it.
    pub(super) fn ci(&self) -> Result<Ci> {
        match self.commit_status.ci.clone() {
            Some(Ok(ci)) => Ok(ci),
            Some(Err(error)) if self.vouched_by_ci || self.proposal.actor == Actor::ReleaseTrain => {
                Err(error.about("CI could not be asked"))
            }
            _ => Ok(Ci::default()),
        }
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
    pub waiting: Vec<AcceptRequest>,
}

/// Accepts each in turn, against what the one before left. One that fails or must wait does not stop the rest.
pub fn accept_all(workspace: &Workspace, requests: Vec<AcceptRequest>) -> Merges {
    let mut merges = Merges::default();
    for request in requests {
        let is_its_turn = !merges.waiting.iter().any(AcceptRequest::is_updated_and_waiting);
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

/// Judges the contribution again by what its origins and the forge hold now, then merges it.
fn accept(workspace: &Workspace, request: AcceptRequest, is_its_turn: bool) -> Result<Attempt> {
    workspace.forget_origins(&request.item.proposal.subjects);
    let Source::Branch(branch) = &request.item.source else {
        return merge_pull::attempt(workspace, request, is_its_turn);
    };
    // Of two accepts at once, the second is judged against what the first has merged.
    let repository = workspace.checkout.repository()?;
    let lock = repository.lock_for_writing()?;
    let acceptance = Acceptance::prepare(workspace, &request)?;
    let message = format!("{}\n\n{}", acceptance.title.subject, acceptance.message(Some(repository.identity()?)));
    merge_branch(workspace, &lock, (&acceptance.base, branch), &acceptance.proposal, &message).map(Attempt::Merged)
}

/// An error unless a contribution does `now`, to the default branch as it is, only what was `read`.
fn require_as_read(now: &Proposal, read: &Proposal, base: &Branch) -> Result<()> {
    if now.subjects.is_empty() {
        return Err(Error::refused(format!("{} has all that this contribution would change", base.name))
            .hint("Close its pull request, or delete its branch."));
    }
    // A change that the base had too was not shown. It comes back if the base has undone it since.
    if now.conflicts.is_empty() && !now.is_within(read) {
        return Err(Error::refused(format!("{} has changed what this contribution would do", base.name))
            .hint("Refresh the queue, and read it again."));
    }
    Ok(())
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

/// The forge would refuse some of these merges too, but only after the approval was given.
fn require_ready(forge: &Forge, pull: &Pull, request: &AcceptRequest) -> Result<()> {
    if pull.draft {
        let draft = Error::refused(format!("#{} is a draft", pull.number));
        return Err(draft.hint("Wait until its author marks it ready."));
    }
    forge.require_no_objection(pull.number)?;
    match pull.activity.open_question() {
        Some(question) if request.only_if_routine => {
            Err(Error::refused(question).hint("Read its conversation, then accept it by itself."))
        }
        _ => Ok(()),
    }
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
