//! Joins the pinned judge's answer with the built-in judge's explanation.
//!
//! The pinned judge decides schema and proofs. A reach refusal from either stands, as do the
//! catalogue's own rules.

use std::collections::HashMap;

use crate::checks::{AssertionOutcome, CONFORMANCE_NOT_JUDGED, Judged, Judgement};
use crate::error::{Error, Result};
use crate::finding::{Finding, Outcome, Severity, Stage};
use crate::plugin::{MANIFEST_FILE, Plugin};
use crate::text::clip;
use crate::tools::{self, Claims, Conformance, Judge, Refusal};

crate::rules! {
    pub NO_ANSWER = Undecided in Schema, "judge-no-answer",
        why: "A catalogue vouches only for what the build that operators run has passed, so the built-in judge never stands in for it.",
        fix: "Try again, or ask for the built-in judge's verdict with --judge built-in.";
    JUDGE_REFUSED = Error in Schema, "judge-refused",
        why: "The lemonfiber that operators run would not install this plugin.",
        fix: "Correct what it names; `lemonfiber plugin claims <folder>` shows the same.";
    JUDGE_NOT_PASSED = Error in Proofs, "judge-not-passed",
        why: "Every assertion must hold on its recording, as the pinned judge reads it.",
        fix: "Record again, or correct the assertion.";
    NOT_OFFERED = Note in Schema, "not-offered",
        why: "The plugin needs something that the pinned build does not offer yet, which is no fault of the plugin's.",
        fix: "Nothing; it installs once a lemonfiber offers that capability.";
    REACH_UNJUDGED = Undecided in Reach, "reach-unjudged",
        why: "Builds differ in which reach rules they hold, so both judges are asked, and the built-in one could not read this manifest.",
        fix: "Correct what the built-in judge names, or use a newer lfreview.";
    JUDGES_DISAGREE = Warning in Schema, "judges-disagree",
        why: "The pinned judge decides schema and proofs. The built-in judge knows the format of one moment, which may be older or newer.",
        fix: "Read both; if the built-in judge is the one that is wrong, report it.";
}

/// What the pinned judge said of one plugin.
pub(super) struct Ruling {
    claims: Claims,
    conformance: Conformance,
}

impl Ruling {
    pub fn ask(judge: &Judge, plugin: &Plugin) -> Result<Self> {
        let claims = judge.claims(plugin)?;
        let conformance =
            if matches!(claims, Claims::Report(_)) { judge.conform(plugin)? } else { Conformance::NothingSpoken };
        Ok(Self { claims, conformance })
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        match &self.claims {
            Claims::Unreadable(words) => findings.push(JUDGE_REFUSED.found(words).in_file(MANIFEST_FILE)),
            Claims::Report(report) => {
                findings.extend(report.refusals.iter().map(refused));
                for judged in &report.assertions {
                    findings.extend(not_passed(&judged.id, judged.outcome, &judged.detail));
                }
                if report.assertions.is_empty() {
                    findings.push(JUDGE_NOT_PASSED.found("the plugin asserts nothing").fix("Add a `[[proof]]`."));
                }
            }
        }
        match &self.conformance {
            Conformance::NothingSpoken | Conformance::Unsupported => {}
            Conformance::Unreadable(words) => findings.push(JUDGE_REFUSED.found(words).in_file(MANIFEST_FILE)),
            Conformance::Report { refusals, cases } => {
                findings.extend(refusals.iter().map(refused));
                for case in cases {
                    findings.extend(not_passed(
                        &format!("{}/{}", case.contract, case.case),
                        case.outcome,
                        &case.detail,
                    ));
                }
            }
        }
        findings
    }
}

fn refused(refusal: &Refusal) -> Finding {
    let rule = if refusal.tolerated { &NOT_OFFERED } else { &JUDGE_REFUSED };
    let message = format!("{}: {}", clip(&refusal.location, 100), clip(&refusal.message, 400));
    rule.found(message).during(refusal.stage).in_file(MANIFEST_FILE)
}

fn not_passed(name: &str, outcome: AssertionOutcome, detail: &str) -> Option<Finding> {
    if outcome.holds() {
        return None;
    }
    Some(JUDGE_NOT_PASSED.found(format!("{} is {outcome}: {}", clip(name, 100), clip(detail, 400))))
}

pub(super) fn decide(built_in: Judgement, ruling: Result<Ruling>, plugin: &Plugin) -> Judgement {
    let Judgement { assertions, mut findings } = built_in;
    let ruling = match ruling {
        Ok(ruling) => ruling,
        Err(Error { message, hint, .. }) => {
            overrule(&mut findings, plugin);
            let no_answer = NO_ANSWER.found(format!("the pinned judge gave no verdict: {message}"));
            findings.push(no_answer.fix(hint.unwrap_or(NO_ANSWER.remedy.to_owned())));
            return Judgement { assertions: Vec::new(), findings };
        }
    };

    let mut ruled = ruling.findings();
    let they_refuse = Outcome::of(ruled.iter().filter(|finding| finding.stage != Stage::Reach)) == Outcome::Refused;
    let we_refuse = findings.iter().any(|it| is_theirs_to_decide(it, plugin) && it.severity == Severity::Error);
    if !they_refuse {
        overrule(&mut findings, plugin);
        ruled.extend(unread_recipes(plugin));
    }
    if they_refuse != we_refuse {
        let (theirs, ours) = if they_refuse { ("refuses", "passes") } else { ("passes", "refuses") };
        ruled.push(JUDGES_DISAGREE.found(format!(
            "on schema and proofs the pinned judge {theirs} this plugin, and the built-in judge {ours} it"
        )));
    }
    if matches!(ruling.conformance, Conformance::Report { .. }) {
        findings.retain(|finding| !finding.is(&CONFORMANCE_NOT_JUDGED));
    }
    let assertions = match ruling.claims {
        Claims::Report(report) => explained(report.assertions, assertions, &mut ruled),
        Claims::Unreadable(_) => Vec::new(),
    };
    findings.append(&mut ruled);
    Judgement { assertions, findings }
}

fn is_theirs_to_decide(finding: &Finding, plugin: &Plugin) -> bool {
    let unsure_of_reach = finding.stage == Stage::Reach && finding.severity == Severity::Undecided;
    finding.blocks()
        && (unsure_of_reach || matches!(finding.stage, Stage::Schema | Stage::Proofs))
        && !plugin.faults.contains(finding)
}

/// Turns the built-in judge's objections into warnings, where the pinned judge has the say.
fn overrule(findings: &mut [Finding], plugin: &Plugin) {
    for finding in findings.iter_mut().filter(|finding| is_theirs_to_decide(finding, plugin)) {
        finding.severity = Severity::Warning;
        finding.message.insert_str(0, "built-in judge: ");
    }
}

fn unread_recipes(plugin: &Plugin) -> Option<Finding> {
    let (Some(recipes), None) = (plugin.document()?.root.get("recipe"), plugin.manifest()) else { return None };
    let message = "the manifest does not fit the built-in judge's model, so where its recipes reach was not checked";
    Some(REACH_UNJUDGED.found(message).at(MANIFEST_FILE, recipes.line))
}

/// The pinned judge's outcomes, with the built-in judge's lines and faults where the two agree.
fn explained(ruled: Vec<tools::Judged>, built_in: Vec<Judged>, findings: &mut Vec<Finding>) -> Vec<Judged> {
    let mut explanations: HashMap<_, Judged> =
        built_in.into_iter().map(|judged| ((judged.kind, judged.id.clone()), judged)).collect();
    let mut assertions = Vec::new();
    for tools::Judged { id, kind, outcome, detail } in ruled {
        let why = if detail.is_empty() { None } else { Some(detail) };
        assertions.push(match explanations.remove(&(kind, id.clone())) {
            Some(ours) if ours.outcome == outcome => ours,
            Some(ours) => {
                let (id, line) = (clip(&id, 100), ours.line.unwrap_or(1));
                let message =
                    format!("{id} is {outcome} by the pinned judge, and {} by the built-in one", ours.outcome);
                findings.push(JUDGES_DISAGREE.found(message).during(Stage::Proofs).at(MANIFEST_FILE, line));
                Judged { outcome, why, faults: Vec::new(), ..ours }
            }
            None => Judged { id, kind, outcome, why, fixture: None, line: None, faults: Vec::new() },
        });
    }
    findings.extend(unheard(explanations.into_values()));
    assertions
}

/// The worst of the assertions that the pinned judge left out. One that neither judge passed is no pass.
fn unheard(built_in: impl Iterator<Item = Judged>) -> Option<Finding> {
    let worst = built_in.min_by_key(|judged| (judged.outcome.holds(), judged.id.clone()))?;
    let silence = format!("the pinned judge gave no verdict on {}", clip(&worst.id, 100));
    let finding = if worst.outcome.holds() {
        JUDGES_DISAGREE.found(silence)
    } else {
        NO_ANSWER
            .found(format!("{silence}, which is {} by the built-in one", worst.outcome))
            .fix("Correct the assertion or its recording, or move targets.toml to a build that judges it.")
    };
    Some(finding.during(Stage::Proofs).at(MANIFEST_FILE, worst.line.unwrap_or(1)))
}
