//! Plans the branch that moves `targets.toml`.

use std::fmt::Write as _;

use super::write::Plan;
use crate::catalogue::{PluginId, Target};
use crate::error::Result;
use crate::review::draft::ChangeRequest;
use crate::review::target::{Consequences, PinAhead};
use crate::review::{Actor, NO_ANSWER, Review, SubjectKind, Workspace};

/// `None` where the catalogue has that target already.
///
/// A verdict that flips does not stop the branch: it is what the pull request is there to discuss.
pub fn plan(workspace: &Workspace, target: &Target) -> Result<Option<(Plan, Consequences)>> {
    let Some(plan) = Plan::new(workspace, &[ChangeRequest::Target(target.clone())], Actor::Person)? else {
        return Ok(None);
    };
    Ok(Some(with_consequences(workspace, plan, target)))
}

/// Makes a judged plan say what moving to `target` would do.
pub fn with_consequences(workspace: &Workspace, mut plan: Plan, target: &Target) -> (Plan, Consequences) {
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
    (plan, consequences)
}
