//! What the checks make of one subject.

use bytes::Bytes;
use serde::Serialize;

use super::{Evidence, JudgeKind, Judges, Listed, Lookup, Quote, Snapshot, SubjectKey, Workspace};
use crate::catalogue::{Commit, Origin};
use crate::checks::{self, AssertionOutcome, Judged, LIVE_CREDENTIAL, PluginRole};
use crate::finding::{Finding, Outcome, Stage};
use crate::plugin::{Digest, Plugin};

/// More errors than a report shows.
const MOST_QUOTES: usize = 60;

/// Whether one subject passes, and why not. Its outcome is always the worst of its findings.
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
    /// The image stage runs apart from the others.
    #[serde(skip)]
    pub images: Lookup,
    #[serde(skip)]
    quotes: Vec<Quote>,
}

/// Judges what `catalogue` lists under `key`, whose origin holds `evidence`.
pub(super) fn judge(
    workspace: &Workspace,
    catalogue: &Snapshot,
    key: &SubjectKey,
    evidence: &Evidence,
    judge: JudgeKind,
) -> Verdict {
    let mut verdict = Verdict::new(key.clone());
    verdict.add(catalogue.about(key).iter().cloned());
    verdict.keep_quotes(|path| catalogue.files.0.get(path)?.bytes());
    let Some(listed) = Listed::in_catalogue(catalogue, key) else { return verdict };

    (verdict.origin, verdict.revision) = (Some(listed.origin().clone()), Some(listed.revision()));
    verdict.line = match &listed {
        Listed::Entry(entry) => Some(entry.revision_line),
        Listed::Pin(pin) => catalogue.bundle.line_of(&pin.id, "revision"),
    };
    verdict.reached = Stage::Fetch;
    let (file, line) = (key.file().unwrap_or_default(), verdict.line.unwrap_or(1));
    verdict.add(evidence.findings.iter().map(|finding| finding.clone().at(&file, line)));
    let Some(plugin) = &evidence.new else { return verdict };

    verdict.add_plugin(&workspace.judges, plugin, listed.role(), catalogue, judge);
    if let Some(pin) = listed.pin() {
        verdict.add(checks::bundle::against_origin(pin, &catalogue.files.inside(&pin.copy_folder()), plugin));
    }
    verdict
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
            images: Lookup::NoImages,
            quotes: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| (finding.severity, finding.stage));
        self.findings.dedup();
        self.outcome = Outcome::of(&self.findings);
    }

    /// Adds what a judge makes of the plugin's own files.
    pub(super) fn add_plugin(
        &mut self,
        judges: &Judges,
        plugin: &Plugin,
        role: PluginRole<'_>,
        catalogue: &Snapshot,
        judge: JudgeKind,
    ) {
        let judgement = judges.judge(plugin, role, catalogue, judge);
        (self.manifest, self.tree) = (plugin.manifest_digest(), plugin.tree_digest());
        self.reached = match (plugin.manifest(), role) {
            (Some(_), PluginRole::Pin(_)) => Stage::Bundle,
            (Some(_), _) => Stage::Reach,
            (None, _) => Stage::Fetch,
        };
        self.assertions = judgement.assertions;
        self.add(judgement.findings);
        self.keep_quotes(|path| plugin.bytes(path));
    }

    /// Keeps the line that each error points at, where `read` has its file.
    fn keep_quotes<'a>(&mut self, read: impl Fn(&str) -> Option<&'a Bytes>) {
        for finding in self.findings.iter().filter(|finding| finding.blocks()).take(MOST_QUOTES) {
            let may_leak = self.findings.iter().any(|other| other.is(&LIVE_CREDENTIAL) && other.path == finding.path);
            if may_leak || self.quote(finding).is_some() {
                continue;
            }
            let file = finding.path.as_deref().and_then(&read);
            let Some(mut quote) = file.and_then(|file| Quote::of(finding, file)) else { continue };
            // The origin is not known yet while the catalogue's own files are quoted.
            if let (Some(origin), Some(revision)) = (&self.origin, self.revision) {
                quote.link = Some(origin.link_to(revision, &quote.path, Some(quote.line)));
            }
            self.quotes.push(quote);
        }
    }

    /// The line at fault, for an error.
    pub fn quote(&self, finding: &Finding) -> Option<&Quote> {
        let (path, line) = (finding.path.as_ref()?, finding.line?);
        self.quotes.iter().find(|quote| finding.blocks() && quote.path == *path && quote.line == line)
    }

    /// `None` for a stage that did not run.
    pub fn stage(&self, stage: Stage) -> Option<Outcome> {
        let outcome = Outcome::of(self.findings.iter().filter(|finding| finding.stage == stage));
        let has_run = if stage == Stage::Image { self.images == Lookup::Answered } else { stage <= self.reached };
        (outcome != Outcome::Passed || has_run).then_some(outcome)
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
