//! Entries and pins whose origin has moved on.

use std::sync::Arc;

use super::{Item, Source};
use crate::catalogue::{Commit, Origin};
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::git::origins::{Holding, Mirror};
use crate::plugin::Plugin;
use crate::review::draft::ChangeRequest;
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

enum News {
    None,
    SameTree,
    NoDefaultBranch,
    Head(Commit, Option<usize>),
}

impl Workspace {
    pub fn scan(&self, base: &Arc<Snapshot>, listed: &Listed) -> Scan {
        let news = self.origins.visit(listed.origin(), |mirror| news(mirror, listed.revision())).map_err(Error::from);
        let scan = news.and_then(|news| match news {
            News::None => Ok(Scan::Current),
            News::SameTree => Ok(Scan::TreeUnchanged),
            News::NoDefaultBranch => {
                Err(Error::undecided("its origin has no default branch, so it may have moved on unseen")
                    .hint("Ask its author to set one, or name a branch with `bump --to`."))
            }
            News::Head(head, behind) => {
                let item = self.origin_item(base, listed, Some(head.to_string()))?;
                Ok(Scan::Moved(Item { source: Source::Origin { behind }, ..item }))
            }
        });
        scan.unwrap_or_else(|error| match error.outcome {
            Outcome::Refused => Scan::Broken(standing_item(base, listed), error.about(listed.id())),
            _ => Scan::Unknown(error.about(listed.id())),
        })
    }

    /// Offline, how old the news from the origins may be.
    pub(super) fn staleness(&self, catalogue: &Snapshot) -> Option<Error> {
        let listed = self.origins.is_offline().then(|| Listed::all(catalogue))?;
        let fetched = |listed: &Listed| self.origins.visit_cached(listed.origin(), |mirror| Ok(mirror.fetched())).ok();
        let age = age(listed.iter().filter_map(fetched).min()?);
        Some(
            Error::undecided(format!("offline: origins are as they were up to {age} ago"))
                .hint("Run again without --offline."),
        )
    }

    /// The item for moving a listed plugin to `to`, or to its origin's head.
    pub fn origin_item(&self, base: &Arc<Snapshot>, listed: &Listed, to: Option<String>) -> Result<Item> {
        let the_trains = listed.pin().is_some_and(|pin| base.moves_by_train(&pin.id));
        let proposal = self.draft(base, &[ChangeRequest::moving(listed, to)], Actor::by_train(the_trains))?;
        let item = Item::all_of(proposal, &Source::Origin { behind: None })
            .into_iter()
            .find(|item| item.subject.key == listed.key());
        Ok(item.unwrap_or_else(|| standing_item(base, listed)))
    }

    /// The item for registering what an origin holds at `to`, or at its head.
    pub fn new_item(&self, base: &Arc<Snapshot>, origin: &Origin, to: Option<String>) -> Result<Item> {
        let proposal = self.draft(base, &[ChangeRequest::Add { origin: origin.clone(), to }], Actor::Person)?;
        Item::all_of(proposal, &Source::Origin { behind: None })
            .pop()
            .ok_or_else(|| Error::refused("there is nothing to add").hint("`lfreview list` shows what is open."))
    }

    /// [`origin_item`](Self::origin_item) for an entry, by what its origin held when it was last fetched.
    pub fn cached_origin_item(&self, base: &Arc<Snapshot>, listed: &Listed, to: Option<&str>) -> Option<Item> {
        let Listed::Entry(entry) = listed else { return None };
        let to = self.origins.visit_cached(&entry.origin, |mirror| mirror.resolve(to.unwrap_or("HEAD"))).ok()?;
        self.origin_item(base, listed, Some(to.to_string())).ok()
    }
}

fn standing_item(base: &Arc<Snapshot>, listed: &Listed) -> Item {
    let proposal = Arc::new(Proposal::of_files(Arc::clone(base), Default::default()));
    Item {
        subject: Subject::standing(listed.key(), Some(listed.clone())),
        source: Source::Origin { behind: None },
        proposal,
    }
}

fn news(mirror: &Mirror, listed: Commit) -> Result<News> {
    let head = match mirror.head() {
        Some(head) if head == listed => return Ok(News::None),
        Some(head) => head,
        None if mirror.holding(listed)? != Holding::NoBranch => return Ok(News::NoDefaultBranch),
        None => {
            return Err(Error::refused(format!("no branch holds {}, and there is no default branch", listed.short()))
                .hint("Ask its author to restore the branch, or remove the plugin."));
        }
    };
    let Some(old) = held_plugin(mirror, listed)? else { return Ok(News::Head(head, None)) };
    let same_tree = |new: &Plugin| old.faults.is_empty() && new.faults.is_empty() && old.tree().eq(new.tree());
    Ok(match lineage(mirror, listed, head)? {
        // The listed revision is on a branch that is ahead of the default one.
        Lineage::Rollback { .. } => News::None,
        Lineage::Forward { .. } if same_tree(&mirror.plugin(head)?) => News::SameTree,
        Lineage::Forward { commits } => News::Head(head, Some(commits)),
        _ => News::Head(head, None),
    })
}
