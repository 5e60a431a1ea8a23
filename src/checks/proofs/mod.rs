//! Judges each proof, probe and check on its recordings.

pub(super) mod strength;
mod trial;

use serde::Serialize;

use self::trial::Verdict;
use super::case::{Case, Findings, quoted};
use super::expect::Fault;
use crate::finding::{Finding, Severity};
pub use crate::plugin::manifest::assertion::AssertionOutcome;
use crate::plugin::manifest::assertion::{Assertion, AssertionKind, Constraint, DeclaredVerdict, JsonKind};
use crate::plugin::{MANIFEST_FILE, Plugin};
use crate::text::clip;

crate::rules! {
    PROOF_FAILED = Error in Proofs, "proof-failed",
        why: "The manifest asserts something that its own recording contradicts.",
        fix: "Correct the expectation, or record the answer again with `lemonfiber plugin record`.";
    PROOF_UNPROVEN = Error in Proofs, "proof-unproven",
        why: "An assertion is evidence only beside a recording of that very request to that very image.",
        fix: "Record the request from the pinned image with `lemonfiber plugin record`, and name the file in `fixture`.";
    FAILING_AS_DECLARED = Note in Proofs, "failing-as-declared",
        why: "The manifest says that this recording fails, and it fails in just that way. That is allowed, but it is not a pass.",
        fix: "Read the reason, and decide whether it is good enough.";
    NO_ASSERTIONS = Error in Proofs, "no-assertions",
        why: "With nothing asserted, nothing shows that the image does what the manifest says.",
        fix: "Add a `[[proof]]`, and record its answer with `lemonfiber plugin record`.";
}

/// One proof, probe or check, and how it came out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Judged {
    /// A probe's is `<capability>/<probe>`.
    pub id: String,
    pub kind: AssertionKind,
    pub outcome: AssertionOutcome,
    /// The recording that decided the outcome, as the manifest writes it.
    pub fixture: Option<String>,
    /// In the manifest: the first failing constraint, or else the assertion's table.
    pub line: Option<u32>,
    /// What failed, or what fails as declared.
    pub faults: Vec<Fault>,
    /// Why it is unproven, why a failure has no fault, or the declared reason.
    pub why: Option<String>,
}

/// Proofs, then probes, then checks. Empty where the manifest does not fit the model.
pub fn assertions(plugin: &Plugin) -> Vec<Judged> {
    judge_each(plugin, &plugin.assertions()).map(|(judged, _)| judged).collect()
}

pub(super) fn check(case: &Case, found: &mut Findings) -> Vec<Judged> {
    if case.assertions.is_empty() {
        found.push(NO_ASSERTIONS.found("the manifest has no proof, probe or check").in_file(MANIFEST_FILE));
    }
    let (judged, findings): (_, Vec<_>) = judge_each(case.plugin, &case.assertions).unzip();
    found.extend(findings.into_iter().flatten());
    judged
}

fn judge_each(plugin: &Plugin, assertions: &[Assertion]) -> impl Iterator<Item = (Judged, Option<Finding>)> {
    assertions.iter().zip(trial::verdicts(plugin, assertions)).map(|(assertion, verdict)| {
        let inverted = !assertion.expected.is_empty() || assertion.fires_on.is_some();
        // A plain failure stands whatever an unknown constraint would have added to it.
        let settled = match verdict.outcome {
            AssertionOutcome::Unproven => true,
            AssertionOutcome::Failed => !inverted,
            _ => false,
        };
        if settled || is_understood(assertion) {
            let judged = Judged::new(assertion, verdict);
            let finding = judged.finding();
            return (judged, finding);
        }
        let why = "it uses a constraint that this version of lfreview cannot evaluate";
        let judged = Judged::new(assertion, Verdict::unproven(assertion.fixture, why));
        let remedy = "Correct the spelling. If the constraint is new, run again with `--judge pinned`.";
        let finding = judged.finding().map(|finding| finding.weighing(Severity::Undecided).fix(remedy));
        (judged, finding)
    })
}

/// Whether the model holds all that the assertion demands. If not, a pass would be a guess.
fn is_understood(assertion: &Assertion) -> bool {
    let Some(expect) = assertion.expect else { return true };
    let written = assertion.spot.key("expect").node().and_then(|node| node.as_table());
    written.is_none_or(|keys| keys.len() == expect.constraints().count())
        && expect.json_types.iter().flatten().all(|(_, &kind)| kind != JsonKind::Unknown)
        && assertion
            .expected
            .iter()
            .all(|it| it.constraint != Constraint::Unknown && it.verdict == DeclaredVerdict::Fails)
}

impl Judged {
    fn new(assertion: &Assertion, Verdict { outcome, fixture, faults, why }: Verdict) -> Self {
        let spot = faults.first().map_or(assertion.spot, |fault| {
            let constraint = assertion.spot.key("expect").key(fault.constraint.into());
            fault.place.as_deref().map_or(constraint, |place| constraint.key(place))
        });
        let fixture = fixture.map(str::to_owned);
        Self { id: assertion.id.clone(), kind: assertion.kind, outcome, fixture, line: Some(spot.line()), faults, why }
    }

    fn finding(&self) -> Option<Finding> {
        const SHOWN_FAULTS: usize = 3;
        let (rule, verb) = match self.outcome {
            AssertionOutcome::Passed => return None,
            AssertionOutcome::FailingAsDeclared => (&FAILING_AS_DECLARED, "fails as declared"),
            AssertionOutcome::Unproven => (&PROOF_UNPROVEN, "is unproven"),
            AssertionOutcome::Failed => (&PROOF_FAILED, "fails"),
        };
        let on = self.fixture.as_deref().map(|fixture| format!(" on {}", quoted(fixture))).unwrap_or_default();
        let mut details: Vec<_> = self.faults.iter().take(SHOWN_FAULTS).map(Fault::to_string).collect();
        if self.faults.len() > SHOWN_FAULTS {
            details.push(format!("and {} more", self.faults.len() - SHOWN_FAULTS));
        }
        details.extend(self.why.as_deref().map(|why| clip(why, 500).into_owned()));
        let message = format!("{} {} {verb}{on}: {}", self.kind, quoted(&self.id), details.join("; "));
        Some(rule.found(message).at(MANIFEST_FILE, self.line.unwrap_or(1)))
    }
}

#[cfg(test)]
mod tests;
