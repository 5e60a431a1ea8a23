//! What a contribution has gained since the reviewer read it.

use super::queue::Item;
use super::{Evidence, Workspace};
use crate::catalogue::Commit;
use crate::diff::{self, Change};

/// The difference between a contribution at an earlier `head` and as it is now.
#[derive(Clone, Debug)]
pub struct SinceRead {
    pub head: Commit,
    /// To the item's own plugin. `None` where what was read can no longer be had.
    pub changes: Option<Vec<Change>>,
    /// The contribution's other plugins that have changed.
    pub others: Vec<String>,
}

impl SinceRead {
    /// `now` is the evidence for the item as it is.
    pub fn of(workspace: &Workspace, item: &Item, now: &Evidence, head: Commit) -> Self {
        let mut since = Self { head, changes: None, others: Vec::new() };
        let read = workspace.base().and_then(|(base, catalogue)| workspace.proposal_of(&catalogue, base.tip, head));
        let Ok(read) = read else { return since };
        for subject in &item.proposal.subjects {
            if subject.key != item.subject.key && read.subject(&subject.key) != Some(subject) {
                since.others.push(subject.key.id.clone());
            }
        }
        let then = match read.subject(&item.subject.key) {
            // The plugin joined the contribution later, so all that happens to it is new.
            None => now.old.clone(),
            Some(subject) if *subject == item.subject => now.new.clone(),
            Some(subject) => {
                // The cache may still hold a revision that its author has since rewritten.
                let cached = Evidence::cached(&workspace.origins, subject).and_then(|evidence| evidence.new);
                match cached.or_else(|| Evidence::gather(&workspace.origins, subject).new) {
                    None if subject.new.is_some() => return since,
                    plugin => plugin,
                }
            }
        };
        since.changes = Some(diff::compare(then.as_deref(), now.new.as_deref()).folded());
        since
    }
}
