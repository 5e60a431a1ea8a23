//! Contributions that the checkout holds by itself: branches, and changes not yet committed.

use std::collections::HashSet;
use std::sync::Arc;

use super::landed::{Unmerged, landed};
use super::{Item, Queue, Source};
use crate::catalogue::Commit;
use crate::catalogue::layout::{Part, is_documentation};
use crate::error::Result;
use crate::forge::Pull;
use crate::git::{Branch, Repository};
use crate::review::proposal::Changeset;
use crate::review::{Proposal, SubjectKind, Workspace};

/// More branches than this, or one that lies further back than this many commits, would delay the first frame.
const QUICK_BRANCHES: usize = 8;
const QUICK_COMMITS: usize = 100;

pub(super) fn are_quick_to_list(repository: &Repository, base: &Branch, branches: &[Branch]) -> bool {
    let tips: HashSet<Commit> =
        branches.iter().filter(|branch| branch.name != base.name).map(|branch| branch.tip).collect();
    if tips.len() > QUICK_BRANCHES || tips.is_empty() {
        return tips.is_empty();
    }
    let objects = repository.objects();
    let newest = |tip: Commit| objects.ancestry([tip]).flatten().take(QUICK_COMMITS);
    let recent: HashSet<Commit> = newest(base.tip).collect();
    tips.into_iter().all(|tip| newest(tip).any(|commit| recent.contains(&commit)))
}

pub(super) fn add_branches(
    workspace: &Workspace,
    queue: &mut Queue,
    branches: Vec<Branch>,
    pulls: &[Arc<Pull>],
) -> Result<()> {
    let (repository, tip) = (workspace.checkout.repository()?, queue.base.tip);
    let branches = not_listed_yet(repository, queue, branches, pulls);
    if branches.len() > QUICK_BRANCHES {
        repository.remember_history(tip);
    }

    let mut unmerged = Vec::new();
    let compared = workspace.for_each("comparing", &branches, |branch| Unmerged::of(repository, tip, branch));
    for (branch, compared) in branches.iter().zip(compared) {
        match compared {
            Ok(compared) => unmerged.extend(compared),
            // A branch that shares no history, such as a site's, is no contribution.
            Err(_) if repository.merge_base(tip, branch.tip) == Ok(None) => {}
            Err(error) => queue.gaps.push(error.about(branch.label())),
        }
    }
    // A failure here is met again below, by the branch that it concerns.
    let _ = repository.objects().prefetch(unmerged.iter().flat_map(|unmerged| &unmerged.changes));
    match landed(repository, tip, &unmerged) {
        Ok(landed) => unmerged.retain(|unmerged| !landed.contains(&unmerged.branch.tip)),
        Err(error) => queue.notices.push(error.about("branches that were squash-merged may be listed")),
    }

    let proposals = workspace
        .for_each("comparing", &unmerged, |unmerged| workspace.proposal_of(&queue.catalogue, tip, unmerged.branch.tip));
    for (Unmerged { branch, .. }, proposal) in unmerged.into_iter().zip(proposals) {
        match proposal {
            Ok(proposal) if proposal.files.keys().all(|path| is_documentation(path)) => {}
            Ok(proposal) => queue.items.extend(Item::all_of(proposal, &Source::Branch(branch))),
            Err(error) => queue.gaps.push(error.about(branch.label())),
        }
    }
    Ok(())
}

/// Oldest first, like pull requests. A branch, its remote copy and its pull request are one item.
fn not_listed_yet(
    repository: &Repository,
    queue: &Queue,
    mut branches: Vec<Branch>,
    pulls: &[Arc<Pull>],
) -> Vec<Branch> {
    let (objects, catalogues) = (repository.objects(), repository.catalogue_remote().map(|remote| remote.name));
    let mut seen: HashSet<Commit> = queue.items.iter().filter_map(|item| item.source.head()).collect();
    let listed_pulls: Vec<_> = pulls.iter().filter(|pull| !pull.from_fork && seen.contains(&pull.head)).collect();
    let is_a_pulls = |branch: &Branch| {
        listed_pulls.iter().filter(|pull| pull.head_branch == branch.name).any(|pull| {
            let is_its_copy = branch.remote.is_some() && branch.remote.as_deref() == catalogues;
            is_its_copy || repository.merge_base(branch.tip, pull.head) == Ok(Some(branch.tip))
        })
    };
    branches.sort_by_cached_key(|branch| objects.commit(branch.tip).map(|tip| tip.time).ok());
    branches.retain(|branch| branch.name != queue.base.name && !is_a_pulls(branch) && seen.insert(branch.tip));
    branches
}

/// `paths` are those that are not committed.
pub(super) fn work_tree_items(workspace: &Workspace, queue: &Queue, mut paths: Vec<String>) -> Result<Vec<Item>> {
    paths.retain(|path| !is_documentation(path));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let mut changeset = Changeset::of_work_tree(&workspace.checkout, queue.base.tip)?;
    changeset.outside.clear();
    let mut items = Item::all_of(Proposal::new(Arc::clone(&queue.catalogue), changeset), &Source::WorkTree);
    // What the checked-out branch has committed is that branch's item.
    let entries: HashSet<&str> =
        paths.iter().filter_map(|path| if let Part::Entry(id) = Part::of(path) { Some(id) } else { None }).collect();
    items.retain(|item| match item.subject.key.kind {
        SubjectKind::Entry => entries.contains(item.subject.key.id.as_str()),
        _ => entries.len() < paths.len(),
    });
    Ok(items)
}
