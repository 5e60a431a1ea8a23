//! Moves `targets.toml`, and finds what the move would break.

use std::collections::HashMap;
use std::fmt::Write as _;

use serde::Serialize;

use super::write::{Done, Plan};
use crate::catalogue::{Commit, PluginId, Target};
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::marks::Mark;
use crate::report::{Joined, Line, Page, Report, Section};
use crate::review::draft::ChangeRequest;
use crate::review::{Actor, JudgeName, NO_ANSWER, SubjectKey, SubjectKind, Workspace};
use crate::text::counted;

#[derive(Debug, Serialize)]
pub struct Consequences {
    pub flips: Vec<Flip>,
    /// Pins proved on a commit of the core that the new target lacks.
    pub pins_ahead: Vec<PinAhead>,
    /// What could not be found out.
    pub unknown: Vec<Error>,
}

#[derive(Debug, Serialize)]
pub struct Flip {
    #[serde(flatten)]
    pub key: SubjectKey,
    pub from: Outcome,
    pub to: Outcome,
    pub why: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct PinAhead {
    pub id: PluginId,
    pub commit: Commit,
}

/// A verdict that flips does not stop the branch: it is what the pull request is there to discuss.
pub fn plan(workspace: &Workspace, target: &Target) -> Result<Option<(Plan, Consequences)>> {
    let Some(mut plan) = Plan::new(workspace, &[ChangeRequest::Target(target.clone())], Actor::Person)? else {
        return Ok(None);
    };
    let before = workspace.audit_catalogue(plan.proposal.before.clone(), |key| key.kind != SubjectKind::Catalogue);
    let was: HashMap<&SubjectKey, Outcome> =
        before.reviews.iter().map(|review| (&review.verdict.key, review.verdict.outcome)).collect();
    let flips = plan.audit.reviews.iter().filter_map(|review| {
        let verdict = &review.verdict;
        let from = *was.get(&verdict.key).filter(|was| **was != verdict.outcome)?;
        Some(Flip {
            key: verdict.key.clone(),
            from,
            to: verdict.outcome,
            why: verdict.obstacle().map(|finding| finding.message.clone()),
        })
    });
    let mut consequences = Consequences { flips: flips.collect(), pins_ahead: Vec::new(), unknown: Vec::new() };
    match workspace.pins_ahead_of(&plan.proposal.before, target) {
        Ok(pins) => consequences.pins_ahead = pins.into_iter().map(|(id, commit)| PinAhead { id, commit }).collect(),
        Err(error) => consequences.unknown.push(error.about("which pins are ahead of it is unknown")),
    }
    if plan.audit.judge == JudgeName::BuiltIn && !was.is_empty() {
        let unknown = Error::undecided("the built-in judge is the same for every target, so no verdict could flip");
        consequences.unknown.push(unknown.hint("Use --judge pinned to install both builds and compare them."));
    }

    let findings = plan
        .audit
        .reviews
        .iter()
        .flat_map(|review| review.verdict.findings.iter().map(|finding| (review.verdict.key.kind, finding)));
    let mut obstacles = findings
        .filter(|(kind, finding)| finding.blocks() && (*kind == SubjectKind::Catalogue || finding.is(&NO_ANSWER)));
    plan.obstacle = obstacles.next().map(|(_, finding)| finding.clone().into());
    for flip in consequences.flips.iter().filter(|flip| flip.key.id.parse::<PluginId>().is_ok()) {
        let _ = writeln!(plan.body, "- {} was {}, and is {}", flip.key.id, flip.from, flip.to);
    }
    for PinAhead { id, commit } in &consequences.pins_ahead {
        let _ = writeln!(plan.body, "- {id} was proved on {}, which this target lacks", commit.short());
    }
    Ok(Some((plan, consequences)))
}

pub struct Moved<'a>(pub &'a Done, pub &'a Consequences);

impl Report for Moved<'_> {
    fn data(&self) -> impl Serialize {
        Joined { first: self.0.data(), second: self.1 }
    }

    fn page(&self) -> Page {
        let Consequences { flips, pins_ahead, unknown } = self.1;
        let flipped = flips.iter().map(|flip| {
            Line::new(flip.to, format!("{}: {} → {}", flip.key.id, flip.from, flip.to))
                .aside(flip.why.clone().unwrap_or_default())
        });
        let ahead =
            pins_ahead.iter().map(|pin| Line::new(Mark::WARNING, format!("{} was proved on {}", pin.id, pin.commit)));
        let mut sections = vec![
            Section::titled(format!("{} flipped", counted(flips.len(), "verdict")), flipped),
            Section::titled(
                format!("{} proved on a commit that the new target lacks", counted(pins_ahead.len(), "pin")),
                ahead,
            ),
        ];
        let verdicts = self.0.plan.audit.reviews.iter().map(|review| &review.verdict);
        let failing: Vec<Line> = verdicts
            .filter_map(|verdict| Some(Line::new(verdict.outcome, &verdict.key.id).aside(&verdict.obstacle()?.message)))
            .collect();
        sections.extend((!failing.is_empty()).then(|| Section::titled("These keep it from being merged", failing)));
        sections.extend((!unknown.is_empty()).then(|| Section::titled("Not known", unknown.iter().map(Line::from))));
        Page { sections, ..self.0.page() }
    }
}
