//! Whether a whole review is routine. The allow-list for each of its changes is in `diff/routine.rs`.

use super::catalogue_diff::{NEW_ORIGIN, REWRITTEN, ROLLBACK};
use super::proposal::BASE_FAULT;
use super::{
    ChangeKind, Evidence, JudgeKind, Lineage, Lookup, Proposal, Review, Subject, SubjectKind, Verdict, Workspace,
};
use crate::catalogue::TARGETS_FILE;
use crate::catalogue::entry::ENTRY_IGNORED_KEY;
use crate::checks::images::IMAGE_PLATFORM;
use crate::checks::{CONFORMANCE_NOT_JUDGED, OLDER_SPELLING, OTHER_TARGET, WEAK_ASSERTION};
use crate::diff::{Change, Effect};
use crate::finding::{Finding, Outcome, Rule, Severity};
use crate::plugin::document::BYTE_ORDER_MARK;
use crate::text::counted;

/// Warnings that a plugin can carry from one revision to the next without making each bump suspect.
static MINOR: [&Rule; 7] = [
    &IMAGE_PLATFORM,
    &OLDER_SPELLING,
    &WEAK_ASSERTION,
    &OTHER_TARGET,
    &BYTE_ORDER_MARK,
    &ENTRY_IGNORED_KEY,
    &BASE_FAULT,
];

impl Review {
    pub fn is_routine(&self) -> bool {
        self.why_not_routine().is_empty()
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
                reasons.push(reason(alike[0].effect, alike.len()));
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
        let warnings = self.verdict.findings.iter().filter(|finding| finding.severity == Severity::Warning);
        warnings.filter(|finding| !is_minor(finding) && !is_about_history(finding))
    }

    /// The warning that says the same as one of its changes: a rollback, a rewritten history or a new origin.
    pub fn history_warning(&self) -> Option<&Finding> {
        self.verdict.findings.iter().find(|finding| is_about_history(finding))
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

/// The verdict's minor warnings that the plugin had before this change too.
pub(super) fn inherited(
    workspace: &Workspace,
    proposal: &Proposal,
    subject: &Subject,
    evidence: &Evidence,
    verdict: &Verdict,
) -> Vec<Finding> {
    let mut minor: Vec<Finding> = verdict.findings.iter().filter(|finding| is_minor(finding)).cloned().collect();
    // Most plugins have none, and then the old revision need not be judged.
    if minor.is_empty() || proposal.files.is_empty() {
        return Vec::new();
    }
    let mut had = proposal.before.about(&subject.key).to_vec();
    if let (Some(listed), Some(plugin)) = (&subject.old, &evidence.old) {
        had.extend(workspace.judges.judge(plugin, listed.role(), &proposal.before, JudgeKind::BuiltIn).findings);
    }
    minor.retain(|finding| had.iter().any(|old| (old.code, &old.message) == (finding.code, &finding.message)));
    minor
}

fn is_minor(finding: &Finding) -> bool {
    finding.severity == Severity::Warning && MINOR.iter().any(|rule| finding.is(rule))
}

/// Each of these comes with a change that says the same, and that is never routine.
fn is_about_history(finding: &Finding) -> bool {
    finding.is(&ROLLBACK) || finding.is(&REWRITTEN) || finding.is(&NEW_ORIGIN)
}

fn reason(effect: Effect, count: usize) -> String {
    let (one, many) = match effect {
        Effect::Widens => ("widens what it may do", "widen what it may do"),
        Effect::Weakens => ("weakens its evidence", "weaken its evidence"),
        Effect::Unknown => ("is of unknown effect", "are of unknown effect"),
        Effect::Code => ("alters what runs", "alter what runs"),
        Effect::Narrows => ("removes what may be relied on", "remove what may be relied on"),
        Effect::Neutral => ("needs reading", "need reading"),
    };
    format!("{} {}", counted(count, "change"), if count == 1 { one } else { many })
}
