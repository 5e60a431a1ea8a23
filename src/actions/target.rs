//! What sets a plan that moves `targets.toml` apart from any other.

use std::fmt::Write as _;

use super::write::Plan;
use crate::catalogue::{PluginId, Target};
use crate::review::target::{Consequences, PinAhead};
use crate::review::{NO_ANSWER, Review, SubjectKind, Workspace};

/// A verdict that flips does not stop the branch: it is what the pull request is there to discuss.
pub(super) fn add_consequences(workspace: &Workspace, plan: &mut Plan, target: &Target) {
    let consequences = Consequences::of(workspace, &plan.proposal, &plan.audit, target);
    plan.obstacle = plan.audit.reviews.iter().find_map(|Review { verdict, .. }| {
        let mut blocking = verdict.findings.iter().filter(|finding| finding.blocks());
        let obstacle = blocking.find(|finding| verdict.key.kind == SubjectKind::Catalogue || finding.is(&NO_ANSWER))?;
        Some(obstacle.clone().into())
    });
    if consequences.release_exists == Some(false) {
        let _ = writeln!(plan.body, "- lemonfiber {target} is not published yet");
    }
    for flip in consequences.flips.iter().filter(|flip| flip.key.id.parse::<PluginId>().is_ok()) {
        let _ = writeln!(plan.body, "- {} was {}, and is {}", flip.key.id, flip.from, flip.to);
    }
    for PinAhead { id, commit } in &consequences.pins_ahead {
        let _ = writeln!(plan.body, "- {id} was proved on {}, which this target lacks", commit.short());
    }
    plan.consequences = Some(consequences);
}
