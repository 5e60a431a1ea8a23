//! What a subject's origin holds: both revisions, and how they are related.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use super::{ChangeKind, Listed, Subject, Workspace, parallel};
use crate::catalogue::Commit;
use crate::error::Result;
use crate::finding::{Finding, Outcome, Severity};
use crate::git::CommitInfo;
use crate::git::origins::{Holding, Mirror};
use crate::plugin::Plugin;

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

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub old: Option<Arc<Plugin>>,
    pub new: Option<Arc<Plugin>>,
    pub lineage: Lineage,
    /// The default branch and the new revision's history, newest first.
    pub log: Vec<CommitInfo>,
    /// Files of the origin that changed too, and are no part of the plugin.
    pub other_files: Vec<String>,
    pub findings: Vec<Finding>,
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

/// Whether origins are asked, or only the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Origin,
    Cache,
}

impl Workspace {
    /// Only what judging the new revision takes.
    pub(super) fn new_revision(&self, listed: &Listed) -> Evidence {
        let read = self.origins.visit(listed.origin(), |mirror| self.read_new(mirror, listed));
        read.unwrap_or_else(|finding| Evidence { findings: vec![finding], ..Evidence::default() })
    }

    /// Both revisions and their history.
    pub fn evidence(&self, subject: &Subject) -> Evidence {
        // Removing a plugin must not wait for an origin that has gone.
        self.gather(subject, if subject.change == ChangeKind::Remove { Reach::Cache } else { Reach::Origin })
    }

    /// The two revisions as the cache has them, to read while the origin is asked. It proves nothing.
    pub fn cached_revisions(&self, subject: &Subject) -> Option<Evidence> {
        let read = |side: &Option<Listed>| match side {
            Some(listed) => self
                .origins
                .visit_cached(listed.origin(), |mirror| mirror.plugin(listed.revision()))
                .ok()
                .map(Arc::new)
                .map(Some),
            None => Some(None),
        };
        let (new, old) = parallel::both(|| read(&subject.new), || read(&subject.old));
        Some(Evidence { old: old?, new: new?, ..Evidence::default() })
    }

    fn gather(&self, subject: &Subject, reach: Reach) -> Evidence {
        let old_alone = |old: &Listed| {
            let read = |mirror: &Mirror| held_plugin(mirror, old.revision());
            let plugin = match reach {
                Reach::Origin => self.origins.visit(old.origin(), read),
                Reach::Cache => self.origins.visit_cached(old.origin(), read),
            };
            plugin.ok().flatten()
        };
        let Some(new) = &subject.new else {
            let removed = subject.old.as_ref().filter(|_| subject.change == ChangeKind::Remove);
            return Evidence { old: removed.and_then(old_alone), ..Evidence::default() };
        };
        let same_origin = subject.old.as_ref().filter(|old| old.origin().identity() == new.origin().identity());
        let read = self.origins.visit(new.origin(), |mirror| {
            let mut evidence = self.read_new(mirror, new)?;
            let tips: Vec<Commit> =
                mirror.head().into_iter().chain(evidence.new.as_ref().map(|_| new.revision())).collect();
            evidence.log = mirror.objects.log(&tips, &HashSet::new(), LOG_LENGTH)?;
            if let Some(old) = same_origin.filter(|_| evidence.new.is_some()) {
                evidence.relate(mirror, old.revision(), new.revision())?;
            }
            Ok(evidence)
        });
        let mut evidence = read.unwrap_or_else(|finding| Evidence { findings: vec![finding], ..Evidence::default() });
        if let Some(old) = subject.old.as_ref().filter(|_| same_origin.is_none()) {
            evidence.lineage = Lineage::NewOrigin;
            evidence.old = evidence.new.as_ref().and_then(|_| old_alone(old));
        }
        evidence
    }

    fn read_new(&self, mirror: &Mirror, listed: &Listed) -> Result<Evidence> {
        let (revision, origin) = (listed.revision(), listed.origin());
        let holding = mirror.holding(revision)?;
        let provenance = match holding {
            Holding::DefaultBranch => None,
            Holding::OtherBranch => {
                let finding =
                    OFF_DEFAULT_BRANCH.found(format!("{} is not on the default branch of {origin}", revision.short()));
                Some(if listed.pin().is_some() { finding.weighing(Severity::Error) } else { finding })
            }
            Holding::NoBranch if self.origins.is_offline() && !mirror.objects.is_commit(revision) => {
                let message = format!("the cache of {origin} does not hold {}", revision.short());
                Some(OFFLINE.found(message).weighing(Severity::Undecided))
            }
            Holding::NoBranch => Some(REVISION_NOT_HELD.found(format!("no branch of {origin} holds {revision}"))),
        };
        let age = self
            .origins
            .is_offline()
            .then(|| OFFLINE.found(format!("judged offline, from a fetch {}", ago(mirror.fetched()))));
        let new = (holding != Holding::NoBranch).then(|| mirror.plugin(revision).map(Arc::new)).transpose()?;
        Ok(Evidence { new, findings: provenance.into_iter().chain(age).collect(), ..Evidence::default() })
    }
}

impl Evidence {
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
    (mirror.holding(revision)? != Holding::NoBranch).then(|| mirror.plugin(revision).map(Arc::new)).transpose()
}

fn ago(moment: SystemTime) -> String {
    format!("{} ago", crate::text::age(moment))
}
