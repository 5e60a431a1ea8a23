//! Writes a change as a branch, then pushes it and opens its pull request.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::open_pull::open_pull;
use crate::catalogue::{Commit, Target};
use crate::error::{Error, Result};
use crate::git::{Branch, Edit};
use crate::report::Written;
use crate::report::message::{self, Title};
use crate::review::draft::{ChangeRequest, draft};
use crate::review::target::Consequences;
use crate::review::{Actor, Audit, NO_ANSWER, Proposal, Review, SubjectKind, Workspace};

/// How far a branch goes. Each step includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    DryRun,
    #[default]
    Branch,
    Push,
    PullRequest,
}

/// A branch that is judged and worded, but not yet written.
#[derive(Clone, Debug)]
pub struct Plan {
    pub base: Branch,
    pub proposal: Arc<Proposal>,
    pub audit: Audit,
    pub title: Title,
    /// The commit message between its subject and its trailers.
    pub body: String,
    /// Why it may not be written.
    pub obstacle: Option<Error>,
    /// For a plan that moves the target.
    pub consequences: Option<Consequences>,
}

impl Plan {
    /// `None` where the default branch is already as asked.
    pub fn new(workspace: &Workspace, requests: &[ChangeRequest], actor: Actor) -> Result<Option<Self>> {
        let (base, catalogue) = workspace.base()?;
        let proposal = draft(workspace, &catalogue, requests, actor)?;
        if proposal.files.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self::judging(workspace, base, Arc::new(proposal))))
    }

    pub fn moving_target(workspace: &Workspace, new: &Target) -> Result<Self> {
        let (base, catalogue) = workspace.base()?;
        let proposal = draft(workspace, &catalogue, &[ChangeRequest::Target(new.clone())], Actor::Person)?;
        if proposal.files.is_empty() {
            return Err(Error::refused(format!("the target is {new} already, so there is nothing to write"))
                .hint("Name the lemonfiber to move to."));
        }
        if let Some(old) = &catalogue.target {
            workspace.judges.install_both_or_neither([old, new])?;
        }
        Ok(Self::judging(workspace, base, Arc::new(proposal)))
    }

    /// The plan for the very files that were reviewed, on the default branch as it is now.
    pub fn of_reviewed(workspace: &Workspace, reviewed: &Proposal) -> Result<Self> {
        let (base, catalogue) = workspace.base()?;
        let proposal = reviewed.on(catalogue).ok_or_else(|| {
            Error::refused(format!("{} has changed this plugin since it was read", base.name))
                .hint("Refresh the queue, and read it again.")
        })?;
        Ok(Self::judging(workspace, base, Arc::new(proposal)))
    }

    fn judging(workspace: &Workspace, base: Branch, proposal: Arc<Proposal>) -> Self {
        let audit = Audit::of_proposal(workspace, &proposal);
        let (mut body, mut consequences) = (message::commit_body(&audit), None);
        let obstacle = match proposal.target() {
            Some(target) if proposal.moves_target() => {
                body += &consequences.insert(Consequences::of(workspace, &proposal, &audit, target)).for_commit(target);
                obstacle_to_target(&audit)
            }
            _ => audit.require_pass("no branch was written").err(),
        };
        Self { title: Title::of(&proposal), body, base, proposal, audit, obstacle, consequences }
    }

    /// The same bytes, judged by what the origins hold now. For a plan that someone took time to read.
    #[must_use]
    pub fn judged_afresh(&self, workspace: &Workspace) -> Self {
        workspace.forget_origins(&self.proposal.subjects);
        Self::judging(workspace, self.base.clone(), Arc::clone(&self.proposal))
    }

    pub fn carry_out(self, workspace: &Workspace, extent: Extent) -> Result<Written> {
        if let Some(obstacle) = self.obstacle {
            return Err(obstacle);
        }
        if extent >= Extent::Push && workspace.origins.is_offline() {
            return Err(
                Error::refused("a branch cannot be pushed offline").hint("Leave out --offline, or --push and --pr.")
            );
        }
        let repository = workspace.checkout.repository()?;
        let (edits, mut done) = (self.edits(), self.unwritten());
        let Self { title, base, body, .. } = &self;
        if extent == Extent::DryRun {
            done.existed = repository.existing_branch(&title.branch, base.tip, &edits)?.is_some();
            return Ok(done);
        }
        let trailers = title.trailers(&[repository.identity()?]);
        self.adopt_remote_branch(workspace)?;
        let message = format!("{}\n\n{body}\n{trailers}", title.subject);
        let written = repository.write_branch(&title.branch, base.tip, &edits, &message)?;
        (done.commit, done.existed) = (Some(written.commit), written.existed);
        done.stopped = self.publish(workspace, extent, &trailers, &mut done).err();
        Ok(done)
    }

    pub(super) fn edits(&self) -> BTreeMap<String, Edit> {
        let files = self.proposal.files.iter();
        files.map(|(path, file)| (path.clone(), file.as_ref().and_then(|file| file.bytes()).cloned())).collect()
    }

    /// The report of this plan before any step of it is taken.
    pub(super) fn unwritten(&self) -> Written {
        Written {
            title: self.title.clone(),
            proposal: Arc::clone(&self.proposal),
            audit: self.audit.clone(),
            consequences: self.consequences.clone(),
            commit: None,
            existed: false,
            pushed_to: None,
            pull: None,
            stopped: None,
        }
    }

    /// Whether merging `commit` would make this change and no other.
    pub(super) fn is_held_by(&self, workspace: &Workspace, commit: Commit) -> bool {
        workspace.proposal_of(&self.proposal.before, self.base.tip, commit).is_ok_and(|theirs| {
            theirs.files == self.proposal.files && theirs.outside.is_empty() && theirs.conflicts.is_empty()
        })
    }

    /// Another clone may have pushed this very change, and a second commit of it could never be pushed.
    fn adopt_remote_branch(&self, workspace: &Workspace) -> Result<()> {
        let (repository, name) = (workspace.checkout.repository()?, &self.title.branch);
        let Some(remote) = repository.push_remote(name) else { return Ok(()) };
        let branches = repository.branches()?;
        let on = |remote| branches.iter().find(|branch| branch.name == *name && branch.remote.as_deref() == remote);
        match (on(None), on(Some(remote))) {
            (None, Some(pushed)) if self.is_held_by(workspace, pushed.tip) => {
                repository.lock_for_writing()?.fast_forward(name, pushed.tip)
            }
            _ => Ok(()),
        }
    }

    fn publish(&self, workspace: &Workspace, extent: Extent, trailers: &str, done: &mut Written) -> Result<()> {
        let Self { title, base, audit, .. } = self;
        if extent >= Extent::Push {
            let repository = workspace.checkout.repository()?;
            if let unpushed @ 1.. = repository.unpushed(base) {
                let commits = crate::text::counted(unpushed, "commit");
                return Err(Error::refused(format!(
                    "the branch was not pushed: it would publish {commits} that only your {} has",
                    base.name
                ))
                .hint(format!("Push {} first, then run the same command again.", base.name)));
            }
            done.pushed_to = Some(repository.push(&title.branch)?);
        }
        if extent == Extent::PullRequest {
            let body = message::pull_body(audit, trailers);
            done.pull = Some(open_pull(workspace, &title.branch, &base.name, &title.subject, &body)?);
        }
        Ok(())
    }
}

/// A verdict that flips does not stop a move of the target: it is what the pull request is there to discuss.
fn obstacle_to_target(audit: &Audit) -> Option<Error> {
    audit.reviews.iter().find_map(|Review { verdict, .. }| {
        let mut blocking = verdict.findings.iter().filter(|finding| finding.blocks());
        let obstacle = blocking.find(|finding| verdict.key.kind == SubjectKind::Catalogue || finding.is(&NO_ANSWER))?;
        Some(obstacle.clone().into())
    })
}
