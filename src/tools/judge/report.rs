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
use crate::plugin::manifest::assertion::AssertionKind;
use crate::plugin::manifest::assertion::AssertionOutcome;
use crate::text::clip;

const NOT_OFFERED: &str = " is not something this build offers a plugin";
/// The tables of a manifest that say where a plugin's calls and values go.
const REACH_TABLES: [&str; 4] = ["recipe", "reach", "secret", "override"];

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judged {
    /// A probe's is `<capability>/<probe>`.
    pub id: String,
    pub kind: AssertionKind,
    pub outcome: AssertionOutcome,
    /// Empty for a pass.
    pub detail: String,
}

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
    pub recording: String,
    /// A case with no recording is unproven.
    pub outcome: AssertionOutcome,
    pub detail: String,
}

impl Report {
    pub(super) fn read(stdout: &[u8], plugin: &Plugin) -> Result<Self, String> {
        let wire::Claims {
            id,
            against: None | Some(wire::Against::Recordings),
            refusals,
            capabilities,
            proofs,
            checks,
            installable,
        } = wire::read(stdout, "plugin-claims")?;
        about(&id, plugin)?;

        let failed = |verdict: &wire::Verdict| verdict.outcome == AssertionOutcome::Failed;
        let mut refuted = false;
        for capability in capabilities.iter().filter(|capability| capability.shown == Some(wire::Shown::Refuted)) {
            refuted = capability.probes.iter().any(|probe| failed(&probe.verdict));
            agree(refuted, "a capability is refuted, yet none of its probes failed")?;
        }
        let barred = refuted || !refusals.is_empty() || proofs.iter().any(|proof| failed(&proof.verdict));
        agree(!(installable && barred), "it is installable despite a refusal or a failure")?;

        let listed = |kind| move |row: wire::Assertion| (row.id, kind, row.verdict);
        let probes = capabilities.into_iter().flat_map(|wire::Capability { name, probes, .. }| {
            probes.into_iter().map(move |row| (format!("{name}/{}", row.probe), AssertionKind::Probe, row.verdict))
        });
        let proofs = proofs.into_iter().map(listed(AssertionKind::Proof));
        let rows = proofs.chain(probes).chain(checks.into_iter().map(listed(AssertionKind::Check)));
        let judged = |(id, kind, verdict): (_, _, wire::Verdict)| {
            Ok(Judged { id, kind, outcome: verdict.outcome, detail: detail(verdict)? })
        };
        let assertions = rows.map(judged).collect::<Result<Vec<_>, String>>()?;
        let has_reason = barred || assertions.iter().any(|assertion| assertion.outcome == AssertionOutcome::Failed);
        agree(installable || has_reason, "it is not installable, yet nothing is refused or failed")?;

        Ok(Self { refusals: classed(refusals, plugin), assertions })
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
        Self { contract, case, recording, outcome, detail }
    }
}

// These read the document and not the typed model, because the judge may accept a manifest that the model cannot hold.

pub fn speaks_a_contract(plugin: &Plugin) -> bool {
    let speaks = |service: &Node| service.get("speaks").and_then(Node::as_array).is_some_and(|list| !list.is_empty());
    written(plugin, &["service"]).and_then(Node::as_array).is_some_and(|services| services.iter().any(speaks))
}

fn about(id: &str, plugin: &Plugin) -> Result<(), String> {
    let is_this_one = written(plugin, &["plugin", "id"]).and_then(Node::as_str) == Some(id);
    is_this_one.then_some(()).ok_or_else(|| format!("its report is about another plugin, `{}`", clip(id, 60)))
}

fn classed(refusals: Vec<wire::Refusal>, plugin: &Plugin) -> Vec<Refusal> {
    let required = written(plugin, &["requires", "capabilities"]).and_then(Node::as_array).unwrap_or_default();
    let required: HashSet<&str> = required.iter().filter_map(Node::as_str).collect();
    let mut seen = HashSet::new();
    let distinct =
        refusals.into_iter().filter(|refusal| seen.insert((refusal.location.clone(), refusal.message.clone())));
    let class = |wire::Refusal { location, message }| {
        let table = location.split([' ', '.', '[']).next().unwrap_or_default();
        let stage = if REACH_TABLES.contains(&table) { Stage::Reach } else { Stage::Schema };
        // Other refusals quote the manifest, so the phrase alone could be the plugin's own.
        let named = message.split_once(NOT_OFFERED).map(|(name, _)| name.trim_matches('`'));
        let tolerated = table == "requires" && named.is_some_and(|name| required.contains(name));
        Refusal { location, message, stage, tolerated }
    };
    distinct.map(class).collect()
}

fn written<'a>(plugin: &'a Plugin, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(&plugin.document()?.root, |node, key| node.get(key))
}

fn detail(verdict: wire::Verdict) -> Result<String, String> {
    let wire::Verdict { outcome, faults, why, declared } = verdict;
    agree(faults.is_empty() || outcome == AssertionOutcome::Failed, "an assertion has faults, yet did not fail")?;
    match outcome {
        AssertionOutcome::Passed => Ok(String::new()),
        AssertionOutcome::Failed => Ok(faults.join("; ")),
        AssertionOutcome::Unproven => Ok(why.unwrap_or_default()),
        AssertionOutcome::FailingAsDeclared => {
            let declarations = declared.iter().map(declaration).collect::<Option<Vec<_>>>().unwrap_or_default();
            agree(!declarations.is_empty(), "an assertion fails as declared, without a whole declaration")?;
            Ok(declarations.join("; "))
        }
    }
}

fn declaration(declared: &wire::Declared) -> Option<String> {
    let wire::Declared { fixture, constraint, place, held, reason } = declared;
    let place = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let is_whole = [fixture, constraint, held, reason].iter().all(|part| !part.is_empty());
    is_whole.then(|| format!("{fixture}: {constraint}{place} held {held} ({reason})"))
}

fn agree(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| format!("its report contradicts itself: {otherwise}"))
}
