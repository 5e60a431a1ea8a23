//! The pipeline: fetch both revisions, compare them, and judge the new one while its images are looked up.

use std::sync::Arc;

use super::{
    Evidence, Images, JudgeKind, JudgeName, Listed, Lookup, Proposal, Snapshot, Subject, SubjectKey, SubjectKind,
    Verdict, Workspace, broken_entries, catalogue_diff, routine, target, verdict,
};
use crate::diff::Comparison;
use crate::finding::Finding;
use crate::parallel;

/// Everything that is known about one subject: most often, a change to an entry or a pin.
/// Every report and screen renders this.
#[derive(Clone, Debug)]
pub struct Review {
    pub subject: Subject,
    pub evidence: Evidence,
    pub comparison: Arc<Comparison>,
    pub verdict: Verdict,
    pub judge: JudgeName,
    /// The verdict's minor warnings that the plugin had before this change too.
    pub inherited: Vec<Finding>,
}

/// What is known before a review is finished.
pub enum Progress {
    /// The origin has answered, and the checks have begun.
    Fetched,
    /// The review so far, while something slower is still to answer.
    Provisional(Box<Review>),
}

/// Whoever shows a review as it fills in. With `None`, no provisional review is made.
pub type OnProgress<'a> = Option<&'a dyn Fn(Progress)>;

/// The whole review of one subject of a proposal, by the judge that decides.
pub fn review(workspace: &Workspace, proposal: &Proposal, subject: &Subject, on_progress: OnProgress<'_>) -> Review {
    let evidence = Evidence::gather(&workspace.origins, subject);
    if let Some(tell) = on_progress {
        tell(Progress::Fetched);
    }

    let merged = proposal.merged();
    let comparison = Arc::new(catalogue_diff::compare(proposal, &merged, subject, &evidence));
    let mut of_the_change = comparison.warnings.clone();
    of_the_change.extend(broken_entries::find(workspace, &subject.key, &proposal.before, &merged));
    if subject.key.kind == SubjectKind::Catalogue && proposal.moves_target() {
        of_the_change.extend(target::check(&workspace.origins, &merged));
    }

    let judged_by = |judge: JudgeKind| {
        let mut verdict = verdict::judge(workspace, &merged, &subject.key, &evidence, judge);
        verdict.add(of_the_change.iter().cloned());
        Review {
            inherited: routine::inherited(workspace, proposal, subject, &evidence, &verdict),
            subject: subject.clone(),
            evidence: evidence.clone(),
            comparison: Arc::clone(&comparison),
            verdict,
            judge: workspace.judges.name_of(judge, &merged),
        }
    };
    let decider = workspace.judges.decider(merged.target.as_ref());
    let images = Images::of_change(workspace, &proposal.before, &merged, &subject.key, &evidence);
    let (review, answered) = parallel::both(
        || match on_progress {
            Some(tell) if decider == JudgeKind::Pinned || images.lookup == Lookup::Waiting => {
                let built_in = judged_by(JudgeKind::BuiltIn);
                tell(Progress::Provisional(Box::new(built_in.clone().with_images(images.clone()))));
                if decider == JudgeKind::Pinned { judged_by(decider) } else { built_in }
            }
            _ => judged_by(decider),
        },
        || images.clone().ask(workspace, subject),
    );
    review.with_images(answered)
}

impl Review {
    /// For what no proposal changes. Its images are still to be added.
    pub(super) fn unproposed(
        listed: Option<Listed>,
        evidence: Evidence,
        comparison: Comparison,
        verdict: Verdict,
        judge: JudgeName,
    ) -> Self {
        let subject = Subject::unchanged(verdict.key.clone(), listed);
        Self { subject, evidence, comparison: Arc::new(comparison), verdict, judge, inherited: Vec::new() }
    }

    /// Judges what a catalogue lists under `key`, with nothing to compare it with.
    /// The files are not kept, since a whole catalogue's would not fit in memory.
    pub(super) fn as_listed(workspace: &Workspace, catalogue: &Snapshot, key: &SubjectKey, judge: JudgeKind) -> Self {
        let listed = Listed::in_catalogue(catalogue, key);
        let evidence = listed.as_ref().map(|it| Evidence::of_revision(&workspace.origins, it)).unwrap_or_default();
        let verdict = verdict::judge(workspace, catalogue, key, &evidence, judge);
        let name = workspace.judges.name_of(judge, catalogue);
        let review = Self::unproposed(listed, Evidence::default(), Comparison::default(), verdict, name);
        let images = Images::as_listed(workspace, catalogue, key, &evidence).ask(workspace, &review.subject);
        review.with_images(images)
    }
}
