//! Writes a change as a branch, then pushes it and opens its pull request.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::Pull;
use crate::git::{Branch, Edit};
use crate::report::marks::Mark;
use crate::report::message::{self, Title};
use crate::report::{Line, Page, Report};
use crate::review::draft::ChangeRequest;
use crate::review::{Actor, Audit, Proposal, Workspace};

/// How far a branch goes. Each step includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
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
    pub actor: Actor,
    /// Why it may not be written.
    pub obstacle: Option<Error>,
}

#[derive(Debug)]
pub struct Done {
    pub plan: Plan,
    /// `None` after a dry run.
    pub commit: Option<Commit>,
    pub existed: bool,
    pub pushed: bool,
    pub pull: Option<Pull>,
    /// Why the branch, though written, went no further.
    pub stopped: Option<Error>,
}

impl Plan {
    /// `None` where the default branch is already as asked.
    pub fn new(workspace: &Workspace, requests: &[ChangeRequest], actor: Actor) -> Result<Option<Self>> {
        let (base, catalogue) = workspace.base()?;
        let proposal = workspace.draft(&catalogue, requests, actor)?;
        Ok((!proposal.files.is_empty()).then(|| Self::judging(workspace, base, Arc::new(proposal), actor)))
    }

    pub fn judging(workspace: &Workspace, base: Branch, proposal: Arc<Proposal>, actor: Actor) -> Self {
        let audit = workspace.audit_proposal(&proposal, actor);
        let obstacle = audit.require_pass("no branch was written").err();
        Self {
            title: Title::of(&proposal, actor),
            body: message::commit_body(&audit),
            base,
            proposal,
            audit,
            actor,
            obstacle,
        }
    }

    /// The same bytes, judged by what the origins hold now. For a plan that someone took time to read.
    #[must_use]
    pub fn judged_afresh(&self, workspace: &Workspace) -> Self {
        workspace.forget_origins(&self.proposal.subjects);
        Self::judging(workspace, self.base.clone(), Arc::clone(&self.proposal), self.actor)
    }

    pub fn carry_out(self, workspace: &Workspace, reach: Reach) -> Result<Done> {
        if let Some(obstacle) = self.obstacle {
            return Err(obstacle);
        }
        if reach >= Reach::Push && workspace.origins.is_offline() {
            return Err(
                Error::refused("a branch cannot be pushed offline").hint("Leave out --offline, or --push and --pr.")
            );
        }
        let repository = workspace.checkout.repository()?;
        let edits: BTreeMap<String, Edit> = self
            .proposal
            .files
            .iter()
            .map(|(path, file)| (path.clone(), file.as_ref().and_then(|file| file.bytes()).cloned()))
            .collect();
        let mut done = Done { plan: self, commit: None, existed: false, pushed: false, pull: None, stopped: None };
        let Plan { title, base, body, .. } = &done.plan;
        if reach == Reach::DryRun {
            repository.check_branch_name(&title.branch)?;
            done.existed = repository.existing_branch(&title.branch, base.tip, &edits)?.is_some();
            return Ok(done);
        }
        let trailers = title.trailers(&[repository.identity()?]);
        done.plan.adopt_remote_branch(workspace)?;
        let written = repository.write_branch(
            &title.branch,
            base.tip,
            &edits,
            &format!("{}\n\n{body}\n{trailers}", title.subject),
        )?;
        (done.commit, done.existed) = (Some(written.commit), written.existed);
        done.stopped = done.publish(workspace, reach, &trailers).err();
        Ok(done)
    }

    /// Another clone may have pushed this very change, and a second commit of it could never be pushed.
    fn adopt_remote_branch(&self, workspace: &Workspace) -> Result<()> {
        let (repository, name) = (workspace.checkout.repository()?, &self.title.branch);
        if repository.local_tip(name).is_some() {
            return Ok(());
        }
        let remote = repository.remote_name();
        let holds_this_change = |branch: &Branch| {
            let theirs = workspace.proposal_of(&self.proposal.before, self.base.tip, branch.tip);
            theirs.is_ok_and(|theirs| {
                theirs.files == self.proposal.files && theirs.outside.is_empty() && theirs.conflicts.is_empty()
            })
        };
        let pushed = repository.branches()?.into_iter().find(|branch| branch.name == *name && branch.remote == remote);
        pushed.filter(holds_this_change).map_or(Ok(()), |branch| repository.advance(name, branch.tip))
    }
}

impl Done {
    fn publish(&mut self, workspace: &Workspace, reach: Reach, trailers: &str) -> Result<()> {
        let Plan { title, base, audit, .. } = &self.plan;
        if reach >= Reach::Push {
            let repository = workspace.checkout.repository()?;
            if let unpushed @ 1.. = repository.unpushed(base) {
                let commits = crate::text::counted(unpushed, "commit");
                return Err(Error::refused(format!(
                    "the branch was not pushed: it would publish {commits} that only your {} has",
                    base.name
                ))
                .hint(format!("Push {} first, then run the same command again.", base.name)));
            }
            repository.push(&title.branch)?;
            self.pushed = true;
        }
        if reach == Reach::PullRequest {
            let forge = workspace.forge()?.ok_or_else(|| {
                Error::undecided("the branch is pushed, but the remote is on no known forge")
                    .hint("Set GITHUB_API_URL and GITHUB_REPOSITORY, and run the same command again.")
            })?;
            self.pull = Some(forge.open_pull(
                &title.branch,
                &base.name,
                &title.subject,
                &message::pull_body(audit, trailers),
            )?);
        }
        Ok(())
    }

    /// One sentence on what happened.
    pub fn summary(&self) -> String {
        let branch = &self.plan.title.branch;
        let written = match (self.commit, self.existed) {
            (None, false) => format!("Would write {branch}"),
            (None, true) => format!("{branch} exists already, with this change"),
            (Some(commit), false) => format!("Wrote {branch} at {}", commit.short()),
            (Some(commit), true) => format!("{branch} exists already at {}, with this change", commit.short()),
        };
        match (&self.pull, self.pushed) {
            (Some(pull), _) => format!("{written}; its pull request is {}", pull.url),
            (None, true) => format!("{written}, and pushed it"),
            (None, false) => written,
        }
    }
}

impl Report for Done {
    fn data(&self) -> impl Serialize {
        json!({
            "branch": self.plan.title.branch,
            "commit": self.commit,
            "existed": self.existed,
            "pushed": self.pushed,
            "pull": self.pull,
            "subject": self.plan.title.subject,
            "files": self.plan.proposal.files.keys().collect::<Vec<_>>(),
            "judge": self.plan.audit.judge,
            "error": self.stopped,
        })
    }

    fn page(&self) -> Page {
        let conclusion =
            Line::new(Mark::DONE, self.summary()).aside(format!("judged by {}", self.plan.audit.judged_by()));
        Page::new(self.plan.audit.page().sections, conclusion)
    }
}
