//! What the checks make of one subject.

use serde::Serialize;

use super::SubjectKey;
use crate::catalogue::{Commit, Origin};
use crate::checks::{AssertionOutcome, Judged};
use crate::finding::{Finding, Outcome, Stage};
use crate::plugin::Digest;

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub key: SubjectKey,
    pub outcome: Outcome,
    pub origin: Option<Origin>,
    pub revision: Option<Commit>,
    pub manifest: Option<Digest>,
    pub tree: Option<Digest>,
    pub assertions: Vec<Judged>,
    /// Worst first, then by stage.
    pub findings: Vec<Finding>,
    /// The line of its `revision`, in the catalogue's file that lists it.
    #[serde(skip)]
    pub line: Option<u32>,
    /// The last stage that had something to work on.
    #[serde(skip)]
    pub reached: Stage,
}

impl Verdict {
    pub(super) fn new(key: SubjectKey) -> Self {
        Self {
            key,
            outcome: Outcome::Passed,
            origin: None,
            revision: None,
            manifest: None,
            tree: None,
            assertions: Vec::new(),
            findings: Vec::new(),
            line: None,
            reached: Stage::Catalogue,
        }
    }

    pub(super) fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| (finding.severity, finding.stage));
        self.findings.dedup();
        self.outcome = Outcome::of(&self.findings);
    }

    /// `None` for a stage that did not run.
    pub fn stage(&self, stage: Stage) -> Option<Outcome> {
        let outcome = Outcome::of(self.findings.iter().filter(|finding| finding.stage == stage));
        (outcome != Outcome::Passed || stage <= self.reached).then_some(outcome)
    }

    /// "5/6 passed, 1 failing as declared". A declared failure is never counted as a pass.
    pub fn tally(&self) -> String {
        let count = |outcome| self.assertions.iter().filter(|judged| judged.outcome == outcome).count();
        let passed = format!("{}/{}", count(AssertionOutcome::Passed), self.assertions.len());
        match count(AssertionOutcome::FailingAsDeclared) {
            0 => passed,
            declared => format!("{passed}, {declared} failing as declared"),
        }
    }

    /// The first thing that keeps it from passing.
    pub fn obstacle(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.blocks())
    }
}
