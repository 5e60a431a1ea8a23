//! Judges a whole catalogue, or everything that one proposal changes.

use std::num::NonZero;
use std::str::FromStr;

use super::proposal::Changeset;
use super::snapshot::parse;
use super::{
    Actor, CommitStatus, JudgeName, Listed, Lookup, Proposal, Review, Snapshot, SubjectKey, SubjectKind, Workspace,
    review, target,
};
use crate::catalogue::{Commit, Target};
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::parallel::{both, joined};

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

/// The reviews of everything that one run judged.
#[derive(Clone, Debug)]
pub struct Audit {
    pub judge: JudgeName,
    pub reviews: Vec<Review>,
    /// The contribution's own commits, under `--ci --base`.
    pub commits: Option<CommitStatus>,
}

impl Audit {
    /// What `--ci` does.
    pub fn run(workspace: &Workspace, scope: &Scope) -> Result<Self> {
        let resolve = |revision: &str| workspace.checkout.repository()?.resolve(revision);
        let head = scope.head.as_deref().map(resolve).transpose()?;
        let Some(base) = &scope.base else {
            let catalogue = match head {
                Some(head) => workspace.snapshot_at(head)?,
                None => workspace.work_tree()?,
            };
            return Ok(Self::of_keys(workspace, &catalogue, None, &scope.narrow(every_key(&catalogue), &catalogue)?));
        };

        let tip = resolve(base)?;
        let proposal = proposal_while_fetching(workspace, tip, head)?.by(scope.actor);
        let merged = proposal.merged();
        let keys = scope.narrow(proposal.keys_to_judge(&merged), &merged)?;
        let (audit, commits) = both(
            || Self::of_keys(workspace, &merged, Some(&proposal), &keys),
            || CommitStatus::of_commits(workspace, tip, head.map_or_else(|| resolve("HEAD"), Ok)?),
        );
        // They are advice, so a history that cannot be read changes no verdict.
        Ok(Self { commits: commits.ok(), ..audit })
    }

    pub fn of_proposal(workspace: &Workspace, proposal: &Proposal) -> Self {
        let merged = proposal.merged();
        Self::of_keys(workspace, &merged, Some(proposal), &proposal.keys_to_judge(&merged))
    }

    /// Judges a catalogue's subjects, but for those of one kind.
    pub fn of_all_but(workspace: &Workspace, catalogue: &Snapshot, left_out: SubjectKind) -> Self {
        let mut keys = every_key(catalogue);
        keys.retain(|key| key.kind != left_out);
        Self::of_keys(workspace, catalogue, None, &keys)
    }

    /// Where `catalogue` is the result of a `proposal`, what that changes is reviewed. The rest is judged as it stands.
    fn of_keys(workspace: &Workspace, catalogue: &Snapshot, proposal: Option<&Proposal>, keys: &[SubjectKey]) -> Self {
        let judge = workspace.judges.decider(catalogue.target.as_ref());
        let origin_of = |key: &SubjectKey| Some(Listed::in_catalogue(catalogue, key)?.origin().clone());
        let mut reviews = workspace.for_each_origin("checking", keys, origin_of, |key| {
            if let Some(proposal) = proposal
                && let Some(subject) = proposal.subject(key)
            {
                return review(workspace, proposal, subject, None);
            }
            let mut review = Review::as_listed(workspace, catalogue, key, judge);
            if proposal.is_none() && key.kind == SubjectKind::Catalogue {
                review.verdict.add(target::check(&workspace.origins, catalogue));
            }
            review
        });
        if proposal.is_none() {
            reviews.retain(|it| it.subject.key.kind != SubjectKind::Catalogue || !it.verdict.findings.is_empty());
        }
        Self { judge: workspace.judges.name_of(judge, catalogue), reviews, commits: None }
    }

    pub fn outcome(&self) -> Outcome {
        self.reviews.iter().map(|review| review.verdict.outcome).max().unwrap_or(Outcome::Passed)
    }

    /// Whether any image went unchecked, because no registry was to be asked.
    pub fn left_images_out(&self) -> bool {
        self.reviews.iter().any(|review| review.verdict.images == Lookup::LeftOut)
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
        Self { judge: review.judge.clone(), reviews: vec![review], commits: None }
    }
}

impl Scope {
    /// The keys that `--only` and `--shard` leave.
    fn narrow(&self, mut keys: Vec<SubjectKey>, catalogue: &Snapshot) -> Result<Vec<SubjectKey>> {
        for id in &self.only {
            if !keys.iter().any(|key| key.id == *id) && !catalogue.ids().any(|listed| listed == id) {
                Listed::named(catalogue, id)?;
            }
        }
        if !self.only.is_empty() {
            keys.retain(|key| key.kind == SubjectKind::Catalogue || self.only.contains(&key.id));
        }
        if let Some(Shard { index, count }) = self.shard {
            keys = keys.into_iter().skip(index.get() - 1).step_by(count.get()).collect();
        }
        Ok(keys)
    }
}

/// In order. The catalogue itself is among them when there may be something to say of it.
fn every_key(catalogue: &Snapshot) -> Vec<SubjectKey> {
    let mut keys: Vec<SubjectKey> = catalogue.plugin_keys().collect();
    let has_a_commit_target = matches!(catalogue.target, Some(Target::Commit(_)));
    if has_a_commit_target || catalogue.bundle.fence.is_some() || !catalogue.about(&SubjectKey::catalogue()).is_empty()
    {
        keys.push(SubjectKey::catalogue());
    }
    keys.sort();
    keys.dedup();
    keys
}

/// The changed entries' origins are asked while the rest of the catalogue is read.
fn proposal_while_fetching(workspace: &Workspace, tip: Commit, head: Option<Commit>) -> Result<Proposal> {
    std::thread::scope(|scope| {
        let before = scope.spawn(|| workspace.snapshot_at(tip));
        let changeset = match head {
            Some(head) => Changeset::of_commit(workspace.checkout.repository()?, tip, head)?,
            None => Changeset::of_work_tree(&workspace.checkout, tip)?,
        };
        let parsed = parse(&changeset.files);
        let origins: Vec<_> = parsed.iter().filter_map(|file| Some(file.entry()?.origin.clone())).collect();
        scope.spawn(move || workspace.fetch_origins(&origins));
        Ok(Proposal::of_parsed(joined(before)?, changeset, parsed))
    })
}
