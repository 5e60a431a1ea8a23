//! What the judge said of a plugin, once that is known to make sense.
//!
//! Each error is a reason why the answer cannot be used.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::wire;
use crate::finding::Stage;
use crate::plugin::Plugin;
use crate::plugin::document::Node;
use crate::plugin::manifest::assertion::{AssertionKind, AssertionOutcome};
use crate::text::clip;

const NOT_OFFERED: &str = " is not something this build offers a plugin";
/// The tables of a manifest that say where a plugin's calls and values go.
const REACH_TABLES: [&str; 4] = ["recipe", "reach", "secret", "override"];

/// The answer to `plugin claims`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claims {
    Report(Report),
    /// The manifest is missing, unparsable or against the schema. The judge's words are safe to show.
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// Each once.
    pub refusals: Vec<Refusal>,
    /// Proofs, then probes, then checks.
    pub assertions: Vec<Judged>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub location: String,
    pub message: String,
    /// Reach or schema.
    pub stage: Stage,
    /// The build lacks a capability that the plugin requires, which is no fault of the plugin's.
    pub tolerated: bool,
}

/// One proof, probe or check, and its outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judged {
    /// A probe's is `<capability>/<probe>`.
    pub id: String,
    pub kind: AssertionKind,
    pub outcome: AssertionOutcome,
    /// Empty for a pass.
    pub detail: String,
}

/// The answer to `plugin conform`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conformance {
    /// No service speaks a contract, so the judge was not asked.
    NothingSpoken,
    /// This build has no `plugin conform`.
    Unsupported,
    /// As [`Claims::Unreadable`].
    Unreadable(String),
    /// The plugin conforms when there is no refusal and every case passed.
    Report { refusals: Vec<Refusal>, cases: Vec<Case> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub contract: String,
    pub case: String,
    /// A case with no recording is unproven.
    pub outcome: AssertionOutcome,
    pub detail: String,
}

impl Report {
    pub(super) fn read(stdout: &[u8], plugin: &Plugin) -> Result<Self, String> {
        let claims: wire::Claims = wire::read(stdout, "plugin-claims")?;
        about(&claims.id, plugin)?;

        let mut barred = !claims.refusals.is_empty() || claims.proofs.iter().any(|proof| has_failed(&proof.verdict));
        for refuted in claims.capabilities.iter().filter(|capability| capability.shown == Some(wire::Shown::Refuted)) {
            let has_cause = refuted.probes.iter().any(|probe| has_failed(&probe.verdict));
            agree(has_cause, "a capability is refuted, yet none of its probes failed")?;
            barred = true;
        }
        agree(!(claims.installable && barred), "it is installable despite a refusal or a failure")?;

        let mut assertions = Vec::new();
        for proof in claims.proofs {
            assertions.push(judged(proof.id, AssertionKind::Proof, proof.verdict)?);
        }
        for wire::Capability { name, probes, .. } in claims.capabilities {
            for wire::Probe { probe, verdict } in probes {
                assertions.push(judged(format!("{name}/{probe}"), AssertionKind::Probe, verdict)?);
            }
        }
        for check in claims.checks {
            assertions.push(judged(check.id, AssertionKind::Check, check.verdict)?);
        }
        let has_reason = barred || assertions.iter().any(|assertion| assertion.outcome == AssertionOutcome::Failed);
        agree(claims.installable || has_reason, "it is not installable, yet nothing is refused or failed")?;

        Ok(Self { refusals: classed(claims.refusals, plugin), assertions })
    }
}

impl Conformance {
    pub(super) fn read(stdout: &[u8], plugin: &Plugin) -> Result<Self, String> {
        let wire::Conformance { id, refusals, cases, conforms } = wire::read(stdout, "plugin-conform")?;
        about(&id, plugin)?;
        let is_clean = refusals.is_empty() && cases.iter().all(|case| case.verdict == wire::CaseVerdict::Passed);
        agree(conforms == is_clean, "`conforms` does not follow from its refusals and cases")?;
        Ok(Self::Report { refusals: classed(refusals, plugin), cases: cases.into_iter().map(Case::from).collect() })
    }
}

impl From<wire::Case> for Case {
    fn from(wire::Case { contract, case, recording, verdict }: wire::Case) -> Self {
        let (outcome, detail) = match verdict {
            wire::CaseVerdict::Passed => (AssertionOutcome::Passed, String::new()),
            wire::CaseVerdict::Failed { faults } => (AssertionOutcome::Failed, faults.join("; ")),
            wire::CaseVerdict::Unrecorded => {
                (AssertionOutcome::Unproven, format!("its recording `{recording}` is missing"))
            }
            wire::CaseVerdict::Unproven { why } => (AssertionOutcome::Unproven, why),
        };
        Self { contract, case, outcome, detail }
    }
}

// These read the document and not the typed model, because the judge may accept a manifest that the model cannot hold.

pub fn speaks_a_contract(plugin: &Plugin) -> bool {
    let speaks = |service: &Node| service.get("speaks").and_then(Node::as_array).is_some_and(|list| !list.is_empty());
    written(plugin, &["service"]).and_then(Node::as_array).is_some_and(|services| services.iter().any(speaks))
}

fn about(id: &str, plugin: &Plugin) -> Result<(), String> {
    let is_this_one = written(plugin, &["plugin", "id"]).and_then(Node::as_str) == Some(id);
    if is_this_one { Ok(()) } else { Err(format!("its report is about another plugin, `{}`", clip(id, 60))) }
}

fn classed(refusals: Vec<wire::Refusal>, plugin: &Plugin) -> Vec<Refusal> {
    let required = written(plugin, &["requires", "capabilities"]).and_then(Node::as_array).unwrap_or_default();
    let required: HashSet<&str> = required.iter().filter_map(Node::as_str).collect();
    let (mut classed, mut seen) = (Vec::new(), HashSet::new());
    for wire::Refusal { location, message } in refusals {
        if !seen.insert((location.clone(), message.clone())) {
            continue;
        }
        let table = location.split([' ', '.', '[']).next().unwrap_or_default();
        let stage = if REACH_TABLES.contains(&table) { Stage::Reach } else { Stage::Schema };
        // Other refusals quote the manifest, so the phrase alone could be the plugin's own.
        let named = message.split_once(NOT_OFFERED).map(|(name, _)| name.trim_matches('`'));
        let tolerated = table == "requires" && named.is_some_and(|name| required.contains(name));
        classed.push(Refusal { location, message, stage, tolerated });
    }
    classed
}

fn written<'a>(plugin: &'a Plugin, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(&plugin.document()?.root, |node, key| node.get(key))
}

fn has_failed(verdict: &wire::Verdict) -> bool {
    verdict.outcome == AssertionOutcome::Failed
}

fn judged(id: String, kind: AssertionKind, verdict: wire::Verdict) -> Result<Judged, String> {
    agree(verdict.faults.is_empty() || has_failed(&verdict), "an assertion has faults, yet did not fail")?;
    let detail = match verdict.outcome {
        AssertionOutcome::Passed => String::new(),
        AssertionOutcome::Failed => verdict.faults.join("; "),
        AssertionOutcome::Unproven => verdict.why.unwrap_or_default(),
        AssertionOutcome::FailingAsDeclared => {
            let declarations = verdict.declared.iter().map(declaration).collect::<Option<Vec<_>>>().unwrap_or_default();
            agree(!declarations.is_empty(), "an assertion fails as declared, without a whole declaration")?;
            declarations.join("; ")
        }
    };
    Ok(Judged { id, kind, outcome: verdict.outcome, detail })
}

fn declaration(declared: &wire::Declared) -> Option<String> {
    let wire::Declared { fixture, constraint, place, held, reason } = declared;
    let place = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let is_whole = [fixture, constraint, held, reason].iter().all(|part| !part.is_empty());
    if is_whole { Some(format!("{fixture}: {constraint}{place} held {held} ({reason})")) } else { None }
}

fn agree(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("its report contradicts itself: {otherwise}")) }
}
