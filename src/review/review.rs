//! The pipeline: fetch both revisions, compare them, and judge the new one while its images are looked up.

use std::sync::Arc;

use super::{
    ChangeKind, CheckedCatalogue, Evidence, Images, JudgeKind, JudgeName, Lineage, Listed, Lookup, Proposal, Subject,
    SubjectKey, SubjectKind, Verdict, Workspace, broken_entries, catalogue_diff, target, verdict,
};
use crate::catalogue::TARGETS_FILE;
use crate::checks::CONFORMANCE_NOT_JUDGED;
use crate::diff::{Change, Comparison};
use crate::finding::{Finding, Outcome};
use crate::parallel;
use crate::text::counted;

/// Everything that is known about a change to one entry or pin. Every report and screen renders this.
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
    let mut consequences = comparison.warnings.clone();
    consequences.extend(broken_entries::find(workspace, &subject.key, &proposal.before, &merged));
    if subject.key.kind == SubjectKind::Catalogue && proposal.moves_target() {
        consequences.extend(target::check(&workspace.origins, &merged));
    }

    let judged_by = |judge: JudgeKind| {
        let mut verdict = verdict::judge(workspace, &merged, &subject.key, &evidence, judge);
        verdict.add(consequences.iter().cloned());
        Review {
            inherited: inherited(workspace, proposal, subject, &evidence, &verdict),
            subject: subject.clone(),
            evidence: evidence.clone(),
            comparison: Arc::clone(&comparison),
            verdict,
            judge: workspace.judges.name_of(judge, merged.target.as_ref()),
        }
    };
    let decider = workspace.judges.decider(merged.target.as_ref());
    let images = Images::of_change(workspace, (&proposal.before, &merged), &subject.key, &evidence);
    let judge = || {
        if let Some(tell) = on_progress
            && (decider == JudgeKind::Pinned || images.lookup == Lookup::Waiting)
        {
            tell(Progress::Provisional(Box::new(judged_by(JudgeKind::BuiltIn).with_images(images.clone()))));
        }
        judged_by(decider)
    };
    let (review, answered) = parallel::both(judge, || images.ask(workspace, subject));
    review.with_images(answered)
}

fn inherited(
    workspace: &Workspace,
    proposal: &Proposal,
    subject: &Subject,
    evidence: &Evidence,
    verdict: &Verdict,
) -> Vec<Finding> {
    let mut minor: Vec<Finding> = verdict.findings.iter().filter(|it| catalogue_diff::can_last(it)).cloned().collect();
    // Most plugins have none, and then the old revision need not be judged.
    if minor.is_empty() || proposal.files.is_empty() {
        return Vec::new();
    }
    let before = &proposal.before;
    let mut had: Vec<Finding> =
        before.findings().iter().filter(|(key, _)| *key == subject.key).map(|(_, it)| it.clone()).collect();
    if let (Some(listed), Some(plugin)) = (&subject.old, &evidence.old) {
        had.extend(workspace.judges.judge(plugin, listed.role(), before, JudgeKind::BuiltIn).findings);
    }
    minor.retain(|finding| had.iter().any(|old| (old.code, &old.message) == (finding.code, &finding.message)));
    minor
}

impl Review {
    /// Judges what a catalogue lists under `key`, with nothing to compare it with.
    /// The files are not kept, since a whole catalogue's would not fit in memory.
    pub(super) fn as_listed(
        workspace: &Workspace,
        catalogue: &CheckedCatalogue,
        key: &SubjectKey,
        judge: JudgeKind,
    ) -> Self {
        let listed = Listed::in_catalogue(catalogue, key);
        let evidence = match &listed {
            Some(listed) => Evidence::of_revision(&workspace.origins, listed),
            None => Evidence::default(),
        };
        let subject = Subject::unchanged(key.clone(), listed);
        let images = Images::as_listed(workspace, catalogue, key, &evidence).ask(workspace, &subject);
        let review = Self {
            verdict: verdict::judge(workspace, catalogue, key, &evidence, judge),
            subject,
            evidence: Evidence::default(),
            comparison: Arc::default(),
            inherited: Vec::new(),
            judge: workspace.judges.name_of(judge, catalogue.target.as_ref()),
        };
        review.with_images(images)
    }

    /// Why this needs a close reading. It is routine when there is no reason.
    pub fn why_not_routine(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        match self.verdict.outcome {
            Outcome::Passed => {}
            Outcome::Refused => reasons.push("it is refused".to_owned()),
            Outcome::Undecided => reasons.push("it could not be judged".to_owned()),
        }
        if self.subject.change == ChangeKind::Remove {
            reasons.push("it removes a plugin".to_owned());
        } else if self.subject.old.is_none() && self.subject.new.is_some() {
            reasons.push("nobody has read this plugin before".to_owned());
        } else {
            let to_read: Vec<&Change> = self.comparison.changes.iter().filter(|change| !change.is_routine()).collect();
            for alike in to_read.chunk_by(|a, b| a.effect == b.effect) {
                reasons.push(catalogue_diff::reason(alike[0].effect, alike.len()));
            }
        }
        match self.verdict.images {
            Lookup::Waiting => reasons.push("its registry has not answered yet".to_owned()),
            Lookup::LeftOut if self.comparison.has_new_image() => reasons.push("its registry was not asked".to_owned()),
            _ => {}
        }
        if self.has_unjudged_conformance() {
            reasons.push("its conformance is unjudged".to_owned());
        }
        let doubts = self.doubts().count();
        if doubts > 0 {
            reasons.push(counted(doubts, "serious warning"));
        }
        reasons
    }

    /// A new image or answer is routine because the checks hold it to its contract, which they may not have had.
    fn has_unjudged_conformance(&self) -> bool {
        let relies_on_it = |change: &Change| change.new_image || change.file.starts_with("conformance/");
        self.verdict.findings.iter().any(|finding| finding.is(&CONFORMANCE_NOT_JUDGED))
            && self.comparison.changes.iter().any(|change| change.is_routine() && relies_on_it(change))
    }

    /// The warnings that keep it from being routine, other than those that only repeat one of its changes.
    pub fn doubts(&self) -> impl Iterator<Item = &Finding> {
        self.verdict.findings.iter().filter(|finding| catalogue_diff::casts_doubt(finding))
    }

    /// The warning that says the same as one of its changes: a rollback, a rewritten history or a new origin.
    pub fn history_warning(&self) -> Option<&Finding> {
        self.verdict.findings.iter().find(|finding| catalogue_diff::is_about_history(finding))
    }

    pub fn is_routine(&self) -> bool {
        self.why_not_routine().is_empty()
    }

    /// One word for the queue: the outcome if it is not a pass, or else the worst effect.
    pub fn headline(&self) -> String {
        match self.comparison.most_telling() {
            _ if self.verdict.outcome != Outcome::Passed => self.verdict.outcome.to_string(),
            _ if self.is_routine() => "routine".to_owned(),
            _ if self.subject.change == ChangeKind::Remove => "removed".to_owned(),
            _ if matches!(self.evidence.lineage, Lineage::Rollback { .. }) => "rollback".to_owned(),
            _ if matches!(self.evidence.lineage, Lineage::Rewritten | Lineage::OldIsGone) => "rewritten".to_owned(),
            Some(worst) if worst.file == TARGETS_FILE && self.subject.key.kind == SubjectKind::Catalogue => {
                "target".to_owned()
            }
            Some(worst) => worst.effect.to_string(),
            None => "warning".to_owned(),
        }
    }
}
