//! Judges a whole catalogue, or everything that one proposal changes.

use std::collections::HashSet;
use std::num::NonZero;
use std::str::FromStr;
use std::sync::Arc;

use super::changeset::Changeset;
use super::{
    Actor, JudgeName, Listed, Paperwork, Proposal, Review, Snapshot, Subject, SubjectKey, SubjectKind, Workspace,
};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::finding::{Finding, Outcome, Severity};
use crate::plugin::source::Files;

/// Each row of a larger contribution would judge every other. Accepting it still judges them all.
const MOST_PARTNERS: usize = 12;

crate::rules! {
    HELD_BACK = Error in Catalogue, "held-back",
        why: "A contribution is accepted whole, and a new target must pass every plugin. The queue says this on each of its rows.",
        fix: "Mend that plugin first, or take it out of the contribution.";
}

/// What `--ci` is asked to judge.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub base: Option<String>,
    /// `None` for the work tree.
    pub head: Option<String>,
    pub only: Vec<String>,
    pub shard: Option<Shard>,
    pub actor: Actor,
}

/// The `index`th of `count` equal parts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: NonZero<usize>,
    count: NonZero<usize>,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard.filter(|shard| shard.index <= shard.count).ok_or("write I/N with I from 1 to N, such as 2/4")
    }
}

#[derive(Clone, Debug)]
pub struct Audit {
    pub judge: JudgeName,
    pub reviews: Vec<Review>,
}

impl Audit {
    pub fn outcome(&self) -> Outcome {
        self.reviews.iter().map(|review| review.verdict.outcome).max().unwrap_or(Outcome::Passed)
    }

    /// Who gave the verdict, in words. A pinned judge that was shown no plugin has vouched for nothing.
    pub fn judged_by(&self) -> String {
        let had_a_plugin = self.reviews.iter().any(|review| review.verdict.manifest.is_some());
        match &self.judge {
            JudgeName::Pinned { .. } if !had_a_plugin => {
                format!("the catalogue's rules alone, with no plugin for {}", self.judge)
            }
            judge => judge.to_string(),
        }
    }

    /// The worst reason that it does not pass, as an error that starts with `declined`.
    pub fn require_pass(&self, declined: &str) -> Result<()> {
        let worst = self.reviews.iter().rev().max_by_key(|review| review.verdict.outcome).map(|review| &review.verdict);
        let Some((verdict, obstacle)) = worst.and_then(|verdict| Some((verdict, verdict.obstacle()?))) else {
            return Ok(());
        };
        Err(Error::from(obstacle.clone()).about(format_args!("{declined}: {} is {}", verdict.key.id, verdict.outcome)))
    }
}

impl From<Review> for Audit {
    fn from(review: Review) -> Self {
        Self { judge: review.judge.clone(), reviews: vec![review] }
    }
}

impl Workspace {
    pub fn audit(&self, scope: &Scope) -> Result<Audit> {
        let resolve = |revision: &Option<String>| {
            revision.as_deref().map(|revision| self.checkout.repository()?.resolve(revision)).transpose()
        };
        let (paperwork, proposal) = match (resolve(&scope.base)?, resolve(&scope.head)?) {
            (Some(tip), head) => {
                let proposal = self.proposal_while_fetching(tip, head)?;
                (proposal.paperwork(scope.actor), Some(proposal))
            }
            (None, Some(head)) => (Paperwork::of_whole(self.snapshot_at(head)?), None),
            (None, None) => (Paperwork::of_whole(self.work_tree()?), None),
        };
        let mut keys = keys_to_judge(&paperwork, proposal.as_ref());
        if !scope.only.is_empty() {
            let known: HashSet<&str> =
                paperwork.catalogue.ids().chain(keys.iter().map(|key| key.id.as_str())).collect();
            if let Some(unknown) = scope.only.iter().find(|id| !known.contains(id.as_str())) {
                Listed::named(&paperwork.catalogue, unknown)?;
            }
            keys.retain(|key| key.kind == SubjectKind::Catalogue || scope.only.contains(&key.id));
        }
        if let Some(Shard { index, count }) = scope.shard {
            keys = keys.into_iter().skip(index.get() - 1).step_by(count.get()).collect();
        }
        Ok(self.audit_keys(&paperwork, proposal.as_ref(), &keys))
    }

    pub fn audit_proposal(&self, proposal: &Proposal, actor: Actor) -> Audit {
        let paperwork = proposal.paperwork(actor);
        self.audit_keys(&paperwork, Some(proposal), &keys_to_judge(&paperwork, Some(proposal)))
    }

    /// Judges the subjects of a catalogue that `wanted` picks.
    pub fn audit_catalogue(&self, catalogue: Arc<Snapshot>, wanted: impl Fn(&SubjectKey) -> bool) -> Audit {
        let paperwork = Paperwork::of_whole(catalogue);
        let keys: Vec<_> = keys_to_judge(&paperwork, None).into_iter().filter(wanted).collect();
        self.audit_keys(&paperwork, None, &keys)
    }

    /// Adds what stands against the rest of a proposal, for a view that shows one subject at a time.
    /// A proposal is accepted whole, so none of its subjects may look ready while another is not.
    pub fn among_the_rest(&self, mut review: Review, proposal: &Proposal, paperwork: &Paperwork) -> Review {
        let shared =
            paperwork.about(&SubjectKey::catalogue()).iter().filter(|finding| finding.severity != Severity::Note);
        let told: HashSet<_> =
            review.verdict.findings.iter().map(|finding| (&finding.path, &finding.message)).collect();
        let mut found: Vec<Finding> =
            shared.filter(|finding| !told.contains(&(&finding.path, &finding.message))).cloned().collect();

        let own = &review.subject.key;
        let moves_target = own.kind == SubjectKind::Catalogue && proposal.moves_target(&paperwork.catalogue);
        if moves_target || (2..=MOST_PARTNERS).contains(&proposal.subjects.len()) {
            let mut others = keys_to_judge(paperwork, Some(proposal));
            others.retain(|key| key != own && key.kind != SubjectKind::Catalogue);
            let pinned = review.judge != JudgeName::BuiltIn;
            for Review { verdict, .. } in
                self.for_each("checking", &others, |key| self.judge_standing(paperwork, key, pinned))
            {
                let Some(obstacle) = verdict.obstacle() else { continue };
                let message = format!("{} is {}: {}", verdict.key.id, verdict.outcome, obstacle.message);
                found.push(HELD_BACK.found(message).weighing(obstacle.severity));
            }
        }
        review.verdict.add(found);
        review
    }

    /// What merging `head` into `base`, whose catalogue is `before`, would change.
    pub fn proposal_of(&self, before: &Arc<Snapshot>, base: Commit, head: Commit) -> Result<Proposal> {
        Ok(Proposal::new(Arc::clone(before), Changeset::of_commit(self.checkout.repository()?, base, head)?))
    }

    fn audit_keys(&self, paperwork: &Paperwork, proposal: Option<&Proposal>, keys: &[SubjectKey]) -> Audit {
        let target = paperwork.catalogue.target.as_ref();
        let pinned = self.pinned_decides(target);
        let reviews = self.for_each("checking", keys, |key| {
            match proposal.and_then(|proposal| Some((proposal, proposal.subject(key)?))) {
                Some((proposal, subject)) => self.review(proposal, paperwork, subject),
                None => self.judge_standing(paperwork, key, pinned),
            }
        });
        Audit { judge: self.judge_name(target), reviews }
    }

    /// The changed entries' origins are asked while the rest of the catalogue is read.
    fn proposal_while_fetching(&self, tip: Commit, head: Option<Commit>) -> Result<Proposal> {
        std::thread::scope(|scope| {
            let before = scope.spawn(|| self.snapshot_at(tip));
            let changeset = match head {
                Some(head) => Changeset::of_commit(self.checkout.repository()?, tip, head)?,
                None => Changeset::of_work_tree(&self.checkout, tip)?,
            };
            let changed = Snapshot::of(Files::default()).with(&changeset.files);
            let origins: Vec<_> = changed.register().map(|entry| entry.origin.clone()).collect();
            scope.spawn(move || {
                self.for_each("fetching", &origins, |origin| self.origins.visit(origin, |_| Ok(())).is_ok())
            });
            let before = before.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(Proposal::new(before, changeset))
        })
    }
}

fn keys_to_judge(paperwork: &Paperwork, proposal: Option<&Proposal>) -> Vec<SubjectKey> {
    let catalogue = &paperwork.catalogue;
    let changed = proposal.iter().flat_map(|proposal| &proposal.subjects).map(|subject: &Subject| subject.key.clone());
    let mut keys: Vec<SubjectKey> = changed.collect();
    if proposal.is_none_or(|proposal| proposal.moves_target(catalogue)) {
        keys.extend(catalogue.entries.keys().map(|id| SubjectKey::new(SubjectKind::Entry, id)));
        keys.extend(catalogue.bundle.pins().map(|pin| SubjectKey::new(SubjectKind::Pin, &pin.id)));
    }
    keys.extend(Some(SubjectKey::catalogue()).filter(|key| !paperwork.about(key).is_empty()));
    keys.sort();
    keys.dedup();
    keys
}
