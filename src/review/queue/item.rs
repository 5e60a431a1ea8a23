//! One row of the queue, and where it comes from.

use std::sync::Arc;

use super::held_back;
use crate::catalogue::Commit;
use crate::forge::Pull;
use crate::git::Branch;
use crate::review::{Actor, Listed, OnProgress, Progress, Proposal, Review, Subject, SubjectKey, Workspace, review};

/// One subject of one proposal.
#[derive(Clone, Debug)]
pub struct Item {
    pub subject: Subject,
    pub source: Source,
    pub proposal: Arc<Proposal>,
}

/// Where an item comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Pull(Arc<Pull>),
    Branch(Branch),
    WorkTree,
    /// The origin has something that nobody has proposed yet.
    Origin {
        /// `None` where the listed revision is not behind the one offered.
        behind: Option<usize>,
    },
}

/// Names an item from one refresh to the next, whichever commit it is at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemKey {
    pub source: String,
    pub subject: SubjectKey,
}

impl Source {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Pull(_) => "pull",
            Self::Branch(_) => "branch",
            Self::WorkTree => "worktree",
            Self::Origin { .. } => "origin",
        }
    }

    /// The commit of the catalogue that was read, which is what a decision binds to.
    pub fn head(&self) -> Option<Commit> {
        match self {
            Self::Pull(pull) => Some(pull.head),
            Self::Branch(branch) => Some(branch.tip),
            Self::WorkTree | Self::Origin { .. } => None,
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Pull(pull) => format!("#{}", pull.number),
            Self::Branch(branch) => branch.label(),
            Self::WorkTree => "uncommitted".to_owned(),
            Self::Origin { behind: Some(commits) } => crate::text::counted(*commits, "new commit"),
            Self::Origin { behind: None } => "origin".to_owned(),
        }
    }

    pub fn pull(&self) -> Option<&Pull> {
        if let Self::Pull(pull) = self { Some(pull) } else { None }
    }

    pub fn is_origin(&self) -> bool {
        matches!(self, Self::Origin { .. })
    }
}

impl Item {
    /// Its subject's [`review`], with whatever stands against the rest of its proposal.
    pub fn review(&self, workspace: &Workspace, on_progress: OnProgress<'_>) -> Review {
        let merged = self.proposal.merged();
        let finish = |review: Review| held_back::add(workspace, &self.proposal, &merged, review);
        let Some(tell) = on_progress else { return finish(review(workspace, &self.proposal, &self.subject, None)) };
        let pass_on = |progress: Progress| match progress {
            Progress::Provisional(early) => tell(Progress::Provisional(Box::new(finish(*early)))),
            other => tell(other),
        };
        finish(review(workspace, &self.proposal, &self.subject, Some(&pass_on)))
    }

    pub fn key(&self) -> ItemKey {
        let source = if self.source.is_origin() {
            String::new()
        } else {
            format!("{} {}", self.source.kind(), self.source.label())
        };
        ItemKey { source, subject: self.subject.key.clone() }
    }

    /// Whether this is a pin that only the release train may move.
    pub fn is_the_trains(&self) -> bool {
        self.source.is_origin() && is_a_train_pin(&self.proposal, &self.subject)
    }

    pub(super) fn all_of(mut proposal: Proposal, source: &Source) -> Vec<Self> {
        // An App's pull request that only moves the train's pins is taken for the train's.
        // CI must confirm that before it is accepted.
        if let Source::Pull(pull) = source
            && pull.is_an_apps()
            && proposal.subjects.iter().all(|subject| subject.new.is_some() && is_a_train_pin(&proposal, subject))
        {
            proposal = proposal.by(Actor::ReleaseTrain);
        }
        let proposal = Arc::new(proposal);
        let item = |subject: &Subject| Self {
            subject: subject.clone(),
            source: source.clone(),
            proposal: Arc::clone(&proposal),
        };
        proposal.subjects.iter().map(item).collect()
    }
}

fn is_a_train_pin(proposal: &Proposal, subject: &Subject) -> bool {
    let [old, new] = [&subject.old, &subject.new].map(|side| side.as_ref().and_then(Listed::pin));
    old.is_some_and(|old| proposal.before.moves_by_train(&old.id) || new.is_some_and(|new| new.release.is_some()))
}
