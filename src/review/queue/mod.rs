//! Everything that waits for the reviewer.

mod excerpt;
mod forge_gaps;
mod held_back;
mod landed;
mod local;
mod moved;
mod pulls;
mod remembered;

use std::sync::Arc;

pub use self::moved::Scan;
use super::proposal::Changeset;
use super::{Actor, Listed, Proposal, Snapshot, Subject, SubjectKey, SubjectKind, Workspace};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::Pull;
use crate::git::Branch;
use crate::parallel::both;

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

    fn all_of(mut proposal: Proposal, source: &Source) -> Vec<Self> {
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
}

/// Whether branches are listed, however long that takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Branches {
    All,
    IfQuick,
}

/// Whether the forge is asked, or only remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pulls {
    Remembered,
    /// Asked only about what has changed.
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
        let others = item
            .proposal
            .subjects
            .iter()
            .filter(|other| other.key != item.subject.key)
            .map(|other| other.key.id.as_str());
        let others = crate::text::listed(others, 5);
        let mut flags = Vec::new();
        flags.extend((!item.proposal.conflicts.is_empty()).then(|| format!("conflicts with {}", self.base.name)));
        flags.extend((!rivals.is_empty()).then(|| format!("also changed by {}", crate::text::listed(&rivals, 3))));
        flags.extend((!others.is_empty()).then(|| format!("comes with {others}")));
        flags.extend(item.is_the_trains().then(|| "moved by the release train".to_owned()));
        if let Source::Pull(pull) = &item.source {
            flags.extend((item.proposal.actor == Actor::ReleaseTrain).then(|| "from the release train".to_owned()));
            flags.extend(item.proposal.subjects.is_empty().then(|| "changes nothing".to_owned()));
            flags.extend(pull.draft.then(|| "draft".to_owned()));
            flags.extend((pull.base_branch != self.base.name).then(|| format!("aimed at {}", pull.base_branch)));
        }
        flags
    }
}

impl Queue {
    /// Pull requests, branches and uncommitted changes.
    pub fn of_contributions(workspace: &Workspace, pulls: Pulls) -> Result<Self> {
        Self::listing(workspace, pulls, Branches::All)
    }

    /// What can be listed at once. The workstation's first refresh brings the rest.
    pub fn for_first_frame(workspace: &Workspace) -> Result<Self> {
        Self::listing(workspace, Pulls::Remembered, Branches::IfQuick)
    }

    /// What the first frame had to leave out, where a refresh would wait for the forge before it lists that.
    pub fn after_first_frame(workspace: &Workspace) -> Result<Option<Self>> {
        let repository = workspace.checkout.repository()?;
        if !matches!(workspace.forge(), Ok(Some(_)))
            || local::are_quick_to_list(repository, &repository.default_branch()?, &repository.branches()?)
        {
            return Ok(None);
        }
        Self::of_contributions(workspace, Pulls::Remembered).map(Some)
    }

    fn listing(workspace: &Workspace, pulls: Pulls, which: Branches) -> Result<Self> {
        let mut listing = pulls::list_pulls(workspace, pulls);
        let repository = workspace.checkout.repository()?;
        let read_committed = || -> Result<_> {
            let (default, branches) = repository.default_and_all_branches()?;
            Ok((workspace.base_at(default)?, branches))
        };
        let (committed, uncommitted) = both(read_committed, || Changeset::uncommitted_paths(&workspace.checkout));
        let ((base, catalogue), mut branches) = committed?;
        let (gaps, notices) = (std::mem::take(&mut listing.gaps), std::mem::take(&mut listing.notices));
        let unpushed = repository.unpushed_among(&base, &branches);
        let mut queue = Queue {
            base,
            unpushed,
            catalogue,
            items: Vec::new(),
            gaps,
            notices,
            has_token: listing.has_token,
            folded: 0,
        };
        pulls::add_pulls(workspace, &mut queue, &listing.pulls, pulls);
        // A pull request that has ended does not come back as its branch, even as last fetched.
        branches.retain(|branch| branch.remote.is_none() || !listing.former_heads.contains(&branch.tip));
        if which == Branches::All || local::are_quick_to_list(repository, &queue.base, &branches) {
            local::add_branches(workspace, &mut queue, branches, &listing.pulls)?;
        }
        local::add_work_tree(workspace, &mut queue, uncommitted);
        Ok(queue)
    }

    /// The contributions, and what every origin has to say. Its items give verdicts, but no files to show or write.
    pub fn whole(workspace: &Workspace) -> Result<Self> {
        let (queue, ()) = both(|| Self::of_contributions(workspace, Pulls::Asked), || fetch_origins(workspace));
        let mut queue = queue?;
        let listed = Listed::all(&queue.catalogue);
        for scan in workspace.for_each_origin(
            "fetching",
            &listed,
            |listed| Some(listed.origin().clone()),
            |listed| excerpt::scan(workspace, &queue.catalogue, listed),
        ) {
            let item = queue.absorb(scan);
            queue.items.extend(item);
        }
        queue.notices.extend(moved::staleness(&workspace.origins, &queue.catalogue));
        Ok(queue)
    }

    /// The contribution that a person names, which must be in the queue.
    pub fn holding(workspace: &Workspace, name: &str) -> Result<(Self, Item)> {
        let queue = Self::of_contributions(workspace, Pulls::Polled)?;
        let item = queue.find(name).cloned().ok_or_else(|| {
            let unlisted = queue.gaps.first().cloned();
            unlisted.unwrap_or_else(|| {
                Error::refused(format!("no open contribution is `{name}`")).hint("`lfreview list` shows them.")
            })
        })?;
        Ok((queue, item))
    }
}

/// So that the origins' answers are there by the time that the forge's is.
fn fetch_origins(workspace: &Workspace) {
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
