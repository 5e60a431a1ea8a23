//! What a subject's origin holds: both revisions, and how they are related.

use std::collections::HashSet;
use std::sync::Arc;

use super::{ChangeKind, Images, Listed, Subject};
use crate::catalogue::Commit;
use crate::diff::has_dockerfile;
use crate::error::Result;
use crate::finding::{Finding, Outcome, Severity};
use crate::git::CommitInfo;
use crate::git::origins::{Holding, Mirror, Origins};
use crate::parallel::both;
use crate::plugin::Plugin;
use crate::text::age;

/// How much of an origin's log is offered to choose a revision from.
const LOG_LENGTH: usize = 1000;

crate::rules! {
    REVISION_NOT_HELD = Error in Fetch, "revision-not-held",
        why: "Forges serve commits from forks and pull requests under the parent's address, so only the origin's own branches show that a commit is its owner's.",
        fix: "Push the commit to a branch of the origin, or name one that a branch holds.";
    OFF_DEFAULT_BRANCH = Warning in Fetch, "off-default-branch",
        why: "Other branches are rewritten and deleted. For a bundle pin this is a refusal.",
        fix: "Merge the commit into the origin's default branch, and name the result.";
    pub(super) UNLISTED = Warning in Fetch, "changes-unlisted",
        why: "The plugin's own files are compared in full, but the rest of its repository is too large or malformed to list.",
        fix: "Look at the repository, and ask the author why.";
    pub OFFLINE = Note in Fetch, "offline",
        why: "The origin may have changed since it was fetched, so this verdict cannot accept a contribution or make a release.",
        fix: "Run again without --offline.";
}

/// What was read from the origins for one subject. A side is `None` where there is none, or it could not be read.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub old: Option<Arc<Plugin>>,
    pub new: Option<Arc<Plugin>>,
    pub lineage: Lineage,
    /// The default branch and the new revision's history, newest first.
    pub log: Vec<CommitInfo>,
    /// Files of the origin that changed too, and are no part of the plugin.
    pub other_files: Vec<String>,
    /// Whether the new revision has a Dockerfile anywhere. It is looked for only where there are `other_files`.
    pub has_dockerfile: bool,
    pub findings: Vec<Finding>,
    /// From their registries, which answer after the origin.
    pub images: Arc<Images>,
}

/// How the new revision stands to the old.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lineage {
    /// They are one, or there is only one.
    #[default]
    Same,
    Forward {
        commits: usize,
    },
    Rollback {
        commits: usize,
    },
    /// Neither comes before the other.
    Rewritten,
    /// No branch holds the old revision any more, so there is nothing to compare with.
    OldIsGone,
    NewOrigin,
}

impl Evidence {
    /// Both revisions and their history.
    pub(super) fn gather(origins: &Origins, subject: &Subject) -> Self {
        let Some(new) = &subject.new else {
            let mut evidence = Self::default();
            // Removing a plugin must not wait for an origin that has gone.
            if let (Some(old), ChangeKind::Remove) = (&subject.old, subject.change) {
                let cached = origins.visit_cached(old.origin(), |mirror| held_plugin(mirror, old.revision()));
                evidence.old = cached.ok().flatten();
            }
            return evidence;
        };
        let same_origin = subject.old.as_ref().filter(|old| old.origin().identity() == new.origin().identity());
        let read = origins.visit(new.origin(), |mirror| {
            let mut evidence = Self::read_new(origins, mirror, new)?;
            let mut tips = Vec::from_iter(mirror.head());
            if evidence.new.is_some() {
                tips.push(new.revision());
                if let Some(old) = same_origin {
                    evidence.relate(mirror, old.revision(), new.revision())?;
                }
            }
            evidence.log = mirror.objects.log(&tips, &HashSet::new(), LOG_LENGTH)?;
            Ok(evidence)
        });
        let mut evidence = read.unwrap_or_else(Self::unreadable);
        if let (Some(old), None) = (&subject.old, same_origin) {
            evidence.lineage = Lineage::NewOrigin;
            if evidence.new.is_some() {
                evidence.old = origins.visit(old.origin(), |mirror| held_plugin(mirror, old.revision())).ok().flatten();
            }
        }
        evidence
    }

    /// Only what judging one revision takes.
    pub(super) fn of_revision(origins: &Origins, listed: &Listed) -> Self {
        origins
            .visit(listed.origin(), |mirror| Self::read_new(origins, mirror, listed))
            .unwrap_or_else(Self::unreadable)
    }

    /// The two revisions as the cache has them, to read while the origin is asked. It proves nothing.
    pub fn cached(origins: &Origins, subject: &Subject) -> Option<Self> {
        let read = |side: &Option<Listed>| {
            let Some(listed) = side else { return Ok(None) };
            origins.visit_cached(listed.origin(), |mirror| Ok(Some(Arc::new(mirror.plugin(listed.revision())?))))
        };
        let (new, old) = both(|| read(&subject.new), || read(&subject.old));
        Some(Self { old: old.ok()?, new: new.ok()?, ..Self::default() })
    }

    fn unreadable(why: Finding) -> Self {
        Self { findings: vec![why], ..Self::default() }
    }

    fn read_new(origins: &Origins, mirror: &Mirror, listed: &Listed) -> Result<Self> {
        let (revision, origin) = (listed.revision(), listed.origin());
        let holding = mirror.holding(revision)?;
        let provenance = match holding {
            Holding::DefaultBranch => None,
            Holding::OtherBranch => {
                let finding =
                    OFF_DEFAULT_BRANCH.found(format!("{} is not on the default branch of {origin}", revision.short()));
                Some(if listed.pin().is_some() { finding.weighing(Severity::Error) } else { finding })
            }
            Holding::NoBranch if origins.is_offline() && !mirror.objects.is_commit(revision) => {
                let message = format!("the cache of {origin} does not hold {}", revision.short());
                Some(OFFLINE.found(message).weighing(Severity::Undecided))
            }
            Holding::NoBranch => Some(REVISION_NOT_HELD.found(format!("no branch of {origin} holds {revision}"))),
        };
        let mut evidence = Self { findings: Vec::from_iter(provenance), ..Self::default() };
        if origins.is_offline() {
            let age = age(mirror.fetched());
            evidence.findings.push(OFFLINE.found(format!("judged offline, from a fetch {age} ago")));
        }
        if holding != Holding::NoBranch {
            evidence.new = Some(Arc::new(mirror.plugin(revision)?));
        }
        Ok(evidence)
    }

    fn relate(&mut self, mirror: &Mirror, old: Commit, new: Commit) -> Result<()> {
        if old == new {
            self.old = self.new.clone();
            return Ok(());
        }
        self.old = held_plugin(mirror, old)?;
        let Some((old_plugin, new_plugin)) = self.old.as_ref().zip(self.new.as_ref()) else {
            self.lineage = Lineage::OldIsGone;
            return Ok(());
        };
        self.lineage = lineage(mirror, old, new)?;
        let changed = match mirror.objects.differences(Some(old), new) {
            Err(error) if error.outcome == Outcome::Refused => {
                self.findings.push(UNLISTED.found(format!("what changed outside the plugin is not shown: {error}")));
                return Ok(());
            }
            changed => changed?,
        };
        self.other_files = changed
            .into_iter()
            .map(|change| change.path)
            .filter(|path| !old_plugin.files.contains_key(path) && !new_plugin.files.contains_key(path))
            .collect();
        self.has_dockerfile = !self.other_files.is_empty() && has_dockerfile(&mirror.objects.tree(new)?);
        Ok(())
    }
}

pub(super) fn lineage(mirror: &Mirror, old: Commit, new: Commit) -> Result<Lineage> {
    let [behind_old, behind_new] = [old, new].map(|tip| mirror.objects.ancestry([tip]).collect::<Result<HashSet<_>>>());
    let (behind_old, behind_new) = (behind_old?, behind_new?);
    let commits = behind_old.len().abs_diff(behind_new.len());
    Ok(match (behind_new.contains(&old), behind_old.contains(&new)) {
        (true, true) => Lineage::Same,
        (true, false) => Lineage::Forward { commits },
        (false, true) => Lineage::Rollback { commits },
        (false, false) => Lineage::Rewritten,
    })
}

/// A revision that a branch holds. One that is only left in the cache would make a review depend on the cache.
pub(super) fn held_plugin(mirror: &Mirror, revision: Commit) -> Result<Option<Arc<Plugin>>> {
    Ok(if mirror.is_known_to_hold(revision)? { Some(Arc::new(mirror.plugin(revision)?)) } else { None })
}
