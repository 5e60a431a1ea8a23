//! Open pull requests. The forge only names them: their heads are fetched, and compared here.

use std::sync::Arc;

use super::forge_gaps::{require_no_fork, without_forge};
use super::remembered::Remembered;
use super::{Item, Pulls, Queue, Source};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::{Ask, Pull};
use crate::parallel::both;
use crate::review::{Proposal, Subject, SubjectKey, Workspace};
use crate::text::{age, listed};

#[derive(Default)]
pub(super) struct Listing {
    pub pulls: Vec<Arc<Pull>>,
    pub former_heads: Vec<Commit>,
    pub gaps: Vec<Error>,
    pub notices: Vec<Error>,
    pub has_token: bool,
}

/// Oldest first, as they should be answered.
pub(super) fn list_pulls(workspace: &Workspace, pulls: Pulls) -> Listing {
    let mut listing = Listing::default();
    if let Err(error) = fill_listing(workspace, &mut listing, pulls) {
        listing.gaps.push(error);
    }
    listing
}

fn fill_listing(workspace: &Workspace, listing: &mut Listing, pulls: Pulls) -> Result<()> {
    let Some(forge) = workspace.forge()? else {
        listing.notices.extend(without_forge(&workspace.checkout)?);
        return Ok(());
    };
    let asking = pulls > Pulls::Remembered && !workspace.origins.is_offline();
    let (mut answer, is_no_fork) = if asking {
        both(|| forge.pulls(), || require_no_fork(&workspace.checkout, forge))
    } else {
        (forge.cached_pulls(), Ok(()))
    };
    if asking && answer.incomplete.is_none() {
        let ask = if pulls == Pulls::Polled { Ask::Changed } else { Ask::Recent };
        listing.notices.extend(forge.refresh_activity(&mut answer.pulls, ask).err());
    }
    listing.former_heads = answer.former_heads;
    listing.pulls = answer.pulls.into_iter().rev().map(Arc::new).collect();
    if !asking {
        if workspace.origins.is_offline() {
            listing.gaps.push(Error::undecided(match answer.as_of {
                Some(moment) => format!("offline: pull requests are as they were {} ago", age(moment)),
                None => "offline: pull requests were never listed".to_owned(),
            }));
        }
        return Ok(());
    }
    listing.gaps.extend(answer.incomplete.or(is_no_fork.err()));
    match forge.missing_token() {
        Some(notice) => listing.notices.push(notice),
        None => listing.has_token = true,
    }

    let repository = workspace.checkout.repository()?;
    let objects = repository.objects();
    let missing: Vec<u64> =
        listing.pulls.iter().filter(|pull| !objects.is_commit(pull.head)).map(|pull| pull.number).collect();
    let fetched = repository.fetch_pulls(&repository.default_branch()?.name, &missing);
    if fetched.is_err() && missing.len() > 1 {
        // One head that the remote lacks fails the whole fetch, and must not hide the others.
        return repository.fetch_every_pull();
    }
    fetched
}

pub(super) fn add_pulls(workspace: &Workspace, queue: &mut Queue, pulls: &[Arc<Pull>], how: Pulls) {
    let Ok(objects) = workspace.checkout.repository().map(|repository| repository.objects()) else { return };
    let (here, unfetched): (Vec<_>, Vec<_>) = pulls.iter().partition(|pull| objects.is_commit(pull.head));
    let base = queue.base.tip;
    let (remembered, mut fresh) = (Remembered::load(workspace, base), Remembered::new(base));
    let proposals = workspace.for_each("comparing", &here, |pull| match remembered.changeset(pull.head) {
        Some(changeset) if how <= Pulls::Remembered || workspace.origins.is_offline() => {
            Ok(Proposal::new(Arc::clone(&queue.catalogue), changeset))
        }
        _ => workspace.proposal_of(&queue.catalogue, base, pull.head),
    });
    for (pull, proposal) in here.into_iter().zip(proposals) {
        match proposal {
            // It is open, so it needs an answer. In a remembered list, it has most often been merged since.
            Ok(proposal) if proposal.subjects.is_empty() && how > Pulls::Remembered => {
                let (subject, source) =
                    (Subject::unchanged(SubjectKey::catalogue(), None), Source::Pull(Arc::clone(pull)));
                queue.items.push(Item { subject, source, proposal: Arc::new(proposal) });
            }
            Ok(proposal) => {
                fresh.add(pull.head, &proposal);
                queue.items.extend(Item::all_of(proposal, &Source::Pull(Arc::clone(pull))));
            }
            Err(error) => queue.gaps.push(error.about(format_args!("#{}", pull.number))),
        }
    }
    if fresh != remembered {
        fresh.save(workspace);
    }
    if !unfetched.is_empty() {
        let numbers = listed(unfetched.iter().map(|pull| format!("#{}", pull.number)), 5);
        let gap = Error::undecided(format!("the head of {numbers} is not fetched yet"));
        queue.gaps.push(gap.hint("Refresh the queue while online."));
    }
}
