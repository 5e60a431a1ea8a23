//! Entries and pins whose origin has moved on.

use std::sync::Arc;

use super::{Item, Source};
use crate::catalogue::{Commit, Origin};
use crate::error::{Error, RUN_ONLINE, Result};
use crate::finding::Outcome;
use crate::git::origins::{Holding, Mirror, Origins};
use crate::plugin::Plugin;
use crate::review::draft::{ChangeRequest, Revision, draft};
use crate::review::evidence::{held_plugin, lineage};
use crate::review::{Actor, Lineage, Listed, Proposal, Snapshot, Subject, Workspace};
use crate::text::age;

/// What one origin has to say about the revision that is listed.
#[derive(Clone, Debug)]
pub enum Scan {
    Current,
    /// It has new commits, none of which changes the plugin's tree.
    TreeUnchanged,
    Moved(Item),
    /// It is gone, or has moved house. The item's review says so.
    Broken(Item, Error),
    Unknown(Error),
}

enum OriginState {
    Current,
    SameTree,
    NoDefaultBranch,
    Head(Commit, Option<usize>),
}

impl Scan {
    pub fn of(workspace: &Workspace, base: &Arc<Snapshot>, listed: &Listed) -> Self {
        Self::ask(workspace, base, listed).unwrap_or_else(|error| match error.outcome {
            Outcome::Refused => Self::Broken(Item::unchanged(base, listed), error.about(listed.id())),
            _ => Self::Unknown(error.about(listed.id())),
        })
    }

    fn ask(workspace: &Workspace, base: &Arc<Snapshot>, listed: &Listed) -> Result<Self> {
        match workspace.origins.visit(listed.origin(), |mirror| state_of(mirror, listed.revision()))? {
            OriginState::Current => Ok(Self::Current),
            OriginState::SameTree => Ok(Self::TreeUnchanged),
            OriginState::NoDefaultBranch => {
                Err(Error::undecided("its origin has no default branch, so it may have moved on unseen")
                    .hint("Ask its author to set one, or name a branch with `bump --to`."))
            }
            OriginState::Head(head, behind) => {
                let item = Item::moving(workspace, base, listed, Revision::Commit(head))?;
                Ok(Self::Moved(Item { source: Source::Origin { behind }, ..item }))
            }
        }
    }
}

impl Item {
    /// The item for moving a listed plugin. It is judged as whoever may make that move would propose it.
    pub fn moving(workspace: &Workspace, base: &Arc<Snapshot>, listed: &Listed, to: Revision) -> Result<Self> {
        let the_trains = listed.pin().is_some_and(|pin| base.moves_by_train(&pin.id));
        let requests = [ChangeRequest::moving(listed, to)];
        let proposal = match draft(workspace, base, &requests, Actor::by_train(the_trains)) {
            // A pin that is a person's today is the train's to move to its first release.
            Err(error) if !the_trains && listed.pin().is_some() && error.outcome == Outcome::Refused => {
                draft(workspace, base, &requests, Actor::ReleaseTrain).map_err(|_| error)?
            }
            drafted => drafted?,
        };
        let mut items = Self::all_of(proposal, &Source::Origin { behind: None }).into_iter();
        Ok(items.find(|item| item.subject.key == listed.key()).unwrap_or_else(|| Self::unchanged(base, listed)))
    }

    /// [`moving`](Self::moving) for an entry, by what its origin held when it was last fetched.
    pub fn moving_cached(workspace: &Workspace, base: &Arc<Snapshot>, listed: &Listed, to: &Revision) -> Option<Self> {
        let Listed::Entry(entry) = listed else { return None };
        let to = workspace.origins.visit_cached(&entry.origin, |mirror| to.resolve(mirror)).ok()?;
        Self::moving(workspace, base, listed, Revision::Commit(to)).ok()
    }

    /// The item for registering what an origin holds.
    pub fn adding(workspace: &Workspace, base: &Arc<Snapshot>, origin: &Origin, to: Revision) -> Result<Self> {
        let proposal = draft(workspace, base, &[ChangeRequest::Add { origin: origin.clone(), to }], Actor::Person)?;
        Self::all_of(proposal, &Source::Origin { behind: None })
            .pop()
            .ok_or_else(|| Error::refused("there is nothing to add").hint("`lfreview list` shows what is open."))
    }

    fn unchanged(base: &Arc<Snapshot>, listed: &Listed) -> Self {
        Self {
            subject: Subject::unchanged(listed.key(), Some(listed.clone())),
            source: Source::Origin { behind: None },
            proposal: Arc::new(Proposal::new(Arc::clone(base), Default::default())),
        }
    }
}

/// Offline, how old the news from the origins may be.
pub(super) fn staleness(origins: &Origins, catalogue: &Snapshot) -> Option<Error> {
    if !origins.is_offline() {
        return None;
    }
    let fetched = |listed: &Listed| origins.visit_cached(listed.origin(), |mirror| Ok(mirror.fetched())).ok();
    let age = age(Listed::all(catalogue).iter().filter_map(fetched).min()?);
    Some(Error::undecided(format!("offline: origins are as they were up to {age} ago")).hint(RUN_ONLINE))
}

fn state_of(mirror: &Mirror, listed: Commit) -> Result<OriginState> {
    let head = match mirror.head() {
        Some(head) if head == listed => return Ok(OriginState::Current),
        Some(head) => head,
        None if mirror.holding(listed)? != Holding::NoBranch => return Ok(OriginState::NoDefaultBranch),
        None => {
            return Err(Error::refused(format!("no branch holds {}, and there is no default branch", listed.short()))
                .hint("Ask its author to restore the branch, or remove the plugin."));
        }
    };
    let Some(old) = held_plugin(mirror, listed)? else { return Ok(OriginState::Head(head, None)) };
    let same_tree = |new: &Plugin| old.faults.is_empty() && new.faults.is_empty() && old.tree().eq(new.tree());
    Ok(match lineage(mirror, listed, head)? {
        // The listed revision is on a branch that is ahead of the default one.
        Lineage::Rollback { .. } => OriginState::Current,
        Lineage::Forward { .. } if same_tree(&mirror.plugin(head)?) => OriginState::SameTree,
        Lineage::Forward { commits } => OriginState::Head(head, Some(commits)),
        _ => OriginState::Head(head, None),
    })
}
