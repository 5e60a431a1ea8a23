//! A contribution is accepted whole, so none of its rows may look ready while another is not.

use std::collections::HashSet;

use crate::finding::Severity;
use crate::review::{JudgeKind, JudgeName, Proposal, Review, Snapshot, SubjectKey, SubjectKind, Workspace};

/// Each row of a larger contribution would judge every other. Accepting it still judges them all.
const MOST_PARTNERS: usize = 12;

crate::rules! {
    HELD_BACK = Error in Catalogue, "held-back",
        why: "A contribution is accepted whole, and a new target must pass every plugin. The queue says this on each of its rows.",
        fix: "Mend that plugin first, or take it out of the contribution.";
}

/// Adds to one subject's review whatever stands against the rest of its proposal, which would leave `merged`.
pub(super) fn add(workspace: &Workspace, proposal: &Proposal, merged: &Snapshot, mut review: Review) -> Review {
    let own = &review.subject.key;
    let told: HashSet<_> = review.verdict.findings.iter().map(|finding| (&finding.path, &finding.message)).collect();
    let mut found = merged.about(&SubjectKey::catalogue()).to_vec();
    found.retain(|finding| finding.severity != Severity::Note && !told.contains(&(&finding.path, &finding.message)));

    let moves_target = own.kind == SubjectKind::Catalogue && proposal.moves_target();
    if moves_target || (2..=MOST_PARTNERS).contains(&proposal.subjects.len()) {
        let mut others = proposal.keys_to_judge(merged);
        others.retain(|key| key != own && key.kind != SubjectKind::Catalogue);
        let judge = if review.judge == JudgeName::BuiltIn { JudgeKind::BuiltIn } else { JudgeKind::Pinned };
        for other in workspace.for_each("checking", &others, |key| Review::as_listed(workspace, merged, key, judge)) {
            let Some(obstacle) = other.verdict.obstacle() else { continue };
            let message = format!("{} is {}: {}", other.verdict.key.id, other.verdict.outcome, obstacle.message);
            found.push(HELD_BACK.found(message).weighing(obstacle.severity));
        }
    }
    review.verdict.add(found);
    review
}
