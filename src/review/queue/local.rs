//! Contributions that the checkout holds by itself: branches, and changes not yet committed.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Item, Queue, Source};
use crate::catalogue::Commit;
use crate::catalogue::layout::Part;
use crate::error::Result;
use crate::forge::Pull;
use crate::review::proposal::Changeset;
use crate::review::{Proposal, SubjectKind, Workspace};

/// `seen` holds the commits that are listed already: a branch and its remote copy are one item.
pub(super) fn add_branches(
    workspace: &Workspace,
    queue: &mut Queue,
    pulls: &[Arc<Pull>],
    seen: &mut HashSet<Commit>,
) -> Result<()> {
    let repository = workspace.checkout.repository()?;
    let (objects, mut branches) = (repository.objects(), repository.branches()?);
    // Oldest first, like pull requests.
    branches.sort_by_cached_key(|branch| objects.commit(branch.tip).map(|tip| tip.time).ok());
    for branch in branches {
        if branch.name == queue.base.name || !seen.insert(branch.tip) {
            continue;
        }
        let its_pull =
            pulls.iter().find(|pull| !pull.from_fork && pull.head_branch == branch.name && seen.contains(&pull.head));
        let behind = |pull: &Arc<Pull>| repository.merge_base(branch.tip, pull.head) == Ok(Some(branch.tip));
        // A branch that shares no history, such as a site's, is no contribution.
        let unrelated = || repository.merge_base(queue.base.tip, branch.tip) == Ok(None);
        if its_pull.is_some_and(|pull| branch.remote.is_some() || behind(pull)) {
            continue;
        }
        match workspace.proposal_of(&queue.catalogue, queue.base.tip, branch.tip) {
            Ok(proposal) if proposal.files.is_empty() => {}
            Ok(proposal) => queue.items.extend(Item::all_of(proposal, &Source::Branch(branch))),
            Err(_) if unrelated() => {}
            Err(error) => queue.gaps.push(error.about(branch.label())),
        }
    }
    Ok(())
}

pub(super) fn add_work_tree(workspace: &Workspace, queue: &mut Queue, uncommitted: Result<Vec<String>>) {
    let items = uncommitted.and_then(|paths| {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // What the checked-out branch has committed is that branch's item.
        let mut changeset = Changeset::of_work_tree(&workspace.checkout, queue.base.tip)?;
        changeset.outside.clear();
        let mut items = Item::all_of(Proposal::new(Arc::clone(&queue.catalogue), changeset), &Source::WorkTree);
        let entries: HashSet<&str> = paths
            .iter()
            .filter_map(|path| if let Part::Entry(id) = Part::of(path) { Some(id) } else { None })
            .collect();
        items.retain(|item| match item.subject.key.kind {
            SubjectKind::Entry => entries.contains(item.subject.key.id.as_str()),
            _ => entries.len() < paths.len(),
        });
        Ok(items)
    });
    match items {
        Ok(items) => queue.items.extend(items),
        Err(error) => queue.gaps.push(error.about("the work tree")),
    }
}
