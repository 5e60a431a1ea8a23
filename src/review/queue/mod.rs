//! Everything that waits for the reviewer.

mod excerpt;
mod forge_gaps;
mod held_back;
mod item;
mod landed;
mod local;
mod moved;
mod pulls;
mod remembered;

use std::sync::Arc;

pub use self::item::{Item, ItemKey, Source};
pub use self::moved::Scan;
use self::pulls::Listing;
use super::proposal::Changeset;
use super::{Actor, Listed, Snapshot, Subject, SubjectKind, Workspace};
use crate::error::{Error, Result};
use crate::git::Branch;
use crate::parallel::both;
use crate::text::listed;

/// The contributions, which can be listed without asking any origin.
#[derive(Clone, Debug)]
pub struct Queue {
    pub base: Branch,
    /// The base's commits that the remote lacks, such as branches accepted here.
    pub unpushed: usize,
    pub catalogue: Arc<Snapshot>,
    pub items: Vec<Item>,
    /// What could not be listed, and why.
    pub gaps: Vec<Error>,
    /// What cannot be done here, though the list is whole.
    pub notices: Vec<Error>,
    /// Whether the forge is asked with a token. Without one it allows few requests.
    pub has_token: bool,
    /// Origins that moved and left their plugin's tree as it was.
    pub folded: usize,
    /// It was listed for the first frame, so it may lack local changes.
    pub is_partial: bool,
}

/// How much a listing may wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pulls {
    /// As `Remembered`, without the work tree, and with branches only if they are quick to compare.
    ForFirstFrame,
    /// The forge is not asked.
    Remembered,
    /// It is asked only about what has changed.
    Polled,
    Asked,
}

impl Queue {
    /// Notes what one origin had to say, and returns the item to list for it, if any.
    pub fn absorb(&mut self, scan: Scan) -> Option<Item> {
        match scan {
            Scan::Current => {}
            Scan::TreeUnchanged => self.folded += 1,
            Scan::Unknown(gap) => self.add_gap(gap),
            Scan::Moved(item) => return (!self.proposes(&item.subject)).then_some(item),
            Scan::Broken(item, gap) => {
                self.add_gap(gap);
                return Some(item);
            }
        }
        None
    }

    fn add_gap(&mut self, gap: Error) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Whether a contribution names this very revision already.
    pub fn proposes(&self, subject: &Subject) -> bool {
        self.contributions().any(|other| other.subject.key == subject.key && other.subject.to() == subject.to())
    }

    /// The contribution that a person means by `41`, `#41`, a branch's name or a plugin's id.
    pub fn find(&self, name: &str) -> Option<&Item> {
        let number = pull_number(name);
        let by_source = |item: &&Item| match &item.source {
            Source::Pull(pull) => Some(pull.number) == number || (!pull.from_fork && pull.head_branch == name),
            Source::Branch(branch) => branch.label() == name,
            Source::WorkTree | Source::Origin { .. } => false,
        };
        // A stranger names their own branch, so an id comes first.
        let by_id = self.contributions().find(|item| number.is_none() && item.subject.key.id == name);
        by_id.or_else(|| self.contributions().find(by_source))
    }

    /// The other contributions that change the same plugin.
    pub fn rivals<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Item> {
        let same_plugin =
            |other: &&Item| other.subject.key == item.subject.key && item.subject.key.kind != SubjectKind::Catalogue;
        self.contributions().filter(same_plugin).filter(|other| other.source != item.source)
    }

    fn contributions(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().take_while(|item| !item.source.is_origin())
    }

    /// What a reviewer should know about an item that is no fault of its plugin's.
    pub fn flags(&self, item: &Item) -> Vec<String> {
        let rivals: Vec<String> = self.rivals(item).map(|other| other.source.label()).collect();
        let others = item.proposal.subjects.iter().filter(|other| other.key != item.subject.key);
        let others = listed(others.map(|other| &other.key.id), 5);
        let mut flags = Vec::new();
        if !item.proposal.conflicts.is_empty() {
            flags.push(format!("conflicts with {}", self.base.name));
        }
        if !rivals.is_empty() {
            flags.push(format!("also changed by {}", listed(&rivals, 3)));
        }
        if !others.is_empty() {
            flags.push(format!("comes with {others}"));
        }
        if item.is_the_trains() {
            flags.push("moved by the release train".to_owned());
        }
        let Source::Pull(pull) = &item.source else { return flags };
        if item.proposal.actor == Actor::ReleaseTrain {
            flags.push("from the release train".to_owned());
        }
        if item.proposal.subjects.is_empty() {
            flags.push("changes nothing".to_owned());
        }
        if pull.draft {
            flags.push("draft".to_owned());
        }
        if pull.base_branch != self.base.name {
            flags.push(format!("aimed at {}", pull.base_branch));
        }
        flags
    }

    /// What can be listed at once. The workstation's first refresh brings the rest.
    pub fn for_first_frame(workspace: &Workspace) -> Result<Self> {
        Self::of_contributions(workspace, Pulls::ForFirstFrame)
    }

    /// Pull requests, branches and uncommitted changes.
    pub fn of_contributions(workspace: &Workspace, pulls: Pulls) -> Result<Self> {
        let Listing { pulls: open, former_heads, gaps, notices, has_token } = pulls::list_pulls(workspace, pulls);
        let repository = workspace.checkout.repository()?;
        let read_committed = || -> Result<_> {
            let (default, branches) = repository.default_and_all_branches()?;
            Ok((workspace.base_at(default)?, branches))
        };
        let (committed, uncommitted) = match pulls {
            Pulls::ForFirstFrame => (read_committed(), Ok(Vec::new())),
            _ => both(read_committed, || Changeset::uncommitted_paths(&workspace.checkout)),
        };
        let ((base, catalogue), mut branches) = committed?;
        let unpushed = repository.unpushed_among(&base, &branches);
        let (items, is_partial) = (Vec::new(), pulls == Pulls::ForFirstFrame);
        let mut queue = Queue { base, unpushed, catalogue, items, gaps, notices, has_token, folded: 0, is_partial };
        pulls::add_pulls(workspace, &mut queue, &open, pulls);
        // A pull request that has ended does not come back as its branch, even as last fetched.
        branches.retain(|branch| branch.remote.is_none() || !former_heads.contains(&branch.tip));
        if !is_partial || local::are_quick_to_list(repository, &queue.base, &branches) {
            local::add_branches(workspace, &mut queue, branches, &open)?;
        }
        match uncommitted.and_then(|paths| local::work_tree_items(workspace, &queue, paths)) {
            Ok(items) => queue.items.extend(items),
            Err(error) => queue.gaps.push(error.about("the work tree")),
        }
        Ok(queue)
    }

    /// The contributions, and what every origin has to say. Its items give verdicts, but no files to show or write.
    pub fn whole(workspace: &Workspace) -> Result<Self> {
        let mut queue = both(|| Self::of_contributions(workspace, Pulls::Asked), || fetch_beside_forge(workspace)).0?;
        let catalogue = Arc::clone(&queue.catalogue);
        let scan = |listed: &Listed| excerpt::scan(workspace, &catalogue, listed);
        for scan in workspace.for_each_listed("fetching", &Listed::all(&catalogue), scan) {
            let item = queue.absorb(scan);
            queue.items.extend(item);
        }
        queue.notices.extend(moved::staleness(&workspace.origins, &catalogue));
        Ok(queue)
    }

    /// The contribution that a person names, which must be in the queue.
    pub fn holding(workspace: &Workspace, name: &str) -> Result<(Self, Item)> {
        let queue = Self::of_contributions(workspace, Pulls::Polled)?;
        match (queue.find(name).cloned(), queue.gaps.first()) {
            (Some(item), _) => Ok((queue, item)),
            (None, Some(gap)) => Err(gap.clone()),
            _ => Err(Error::refused(format!("no open contribution is `{name}`")).hint("`lfreview list` shows them.")),
        }
    }
}

/// So that the origins' answers are there by the time that the forge's is.
fn fetch_beside_forge(workspace: &Workspace) {
    if matches!(workspace.forge(), Ok(Some(_)))
        && !workspace.origins.is_offline()
        && let Ok((_, catalogue)) = workspace.base()
    {
        let origins: Vec<_> = Listed::all(&catalogue).iter().map(|listed| listed.origin().clone()).collect();
        workspace.fetch_origins(&origins);
    }
}

pub fn pull_number(name: &str) -> Option<u64> {
    name.trim_start_matches('#').parse().ok()
}
