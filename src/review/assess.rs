//! Judges one subject, and compares it with what it replaces.

use std::path::Path;
use std::sync::Arc;

use super::pinned::{self, Ruling};
use super::{
    ChangeKind, Evidence, JudgeName, Lineage, Listed, Paperwork, Proposal, Snapshot, Subject, SubjectKey, SubjectKind,
    Verdict, Workspace, meaning,
};
use crate::catalogue::{TARGETS_FILE, Target};
use crate::checks::{self, Context, Judgement, PluginRole};
use crate::diff::{self, Comparison};
use crate::error::Result;
use crate::finding::{Outcome, Stage};
use crate::git::Folder;
use crate::plugin::Plugin;
use crate::text::counted;

/// Everything that is known about a change to one entry or pin. Every report renders this.
#[derive(Clone, Debug)]
pub struct Review {
    pub subject: Subject,
    pub evidence: Evidence,
    pub comparison: Arc<Comparison>,
    pub verdict: Verdict,
    pub judge: JudgeName,
}

impl Review {
    /// Why this needs a close reading. It is routine when there is no reason.
    pub fn why_not_routine(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        match self.verdict.outcome {
            Outcome::Passed => {}
            Outcome::Refused => reasons.push("it is refused".to_owned()),
            Outcome::Undecided => reasons.push("it could not be judged".to_owned()),
        }
        match (self.subject.change, &self.subject.old) {
            (ChangeKind::Remove, _) => reasons.push("it removes a plugin".to_owned()),
            (_, None) if self.subject.new.is_some() => reasons.push("nobody has read this plugin before".to_owned()),
            _ => {
                let telling: Vec<_> = self.comparison.changes.iter().filter(|change| !change.routine).collect();
                reasons.extend(
                    telling
                        .chunk_by(|a, b| a.effect == b.effect)
                        .map(|alike| meaning::reason(alike[0].effect, alike.len())),
                );
            }
        }
        let doubts = self.doubts();
        reasons.extend((doubts > 0).then(|| counted(doubts, "serious warning")));
        reasons
    }

    /// How many of its warnings keep it from being routine.
    pub fn doubts(&self) -> usize {
        self.verdict.findings.iter().filter(|finding| meaning::casts_doubt(finding)).count()
    }

    pub fn is_routine(&self) -> bool {
        self.why_not_routine().is_empty()
    }

    /// One word for the queue: the outcome if it is not a pass, or else the worst effect.
    pub fn headline(&self) -> String {
        match self.comparison.most_telling() {
            _ if self.verdict.outcome != Outcome::Passed => self.verdict.outcome.to_string(),
            _ if self.is_routine() => "routine".to_owned(),
            _ if self.subject.change == ChangeKind::Remove => "removed".to_owned(),
            _ if matches!(self.evidence.lineage, Lineage::Rollback { .. }) => "rollback".to_owned(),
            _ if matches!(self.evidence.lineage, Lineage::Rewritten | Lineage::OldIsGone) => "rewritten".to_owned(),
            Some(worst) if worst.file == TARGETS_FILE && self.subject.key.kind == SubjectKind::Catalogue => {
                "target".to_owned()
            }
            Some(worst) => worst.effect.to_string(),
            None => "warning".to_owned(),
        }
    }
}

impl Workspace {
    /// The whole review of one subject of a proposal, by the judge that decides.
    pub fn review(&self, proposal: &Proposal, paperwork: &Paperwork, subject: &Subject) -> Review {
        let review = self.compare(proposal, paperwork, subject, self.evidence(subject));
        self.decide(review, paperwork, self.pinned_decides(paperwork.catalogue.target.as_ref()))
    }

    /// The review without the plugin's own checks, which [`decide`](Self::decide) adds.
    pub fn compare(&self, proposal: &Proposal, paperwork: &Paperwork, subject: &Subject, evidence: Evidence) -> Review {
        let mut comparison = meaning::compare(proposal, &paperwork.catalogue, subject, &evidence);
        if subject.key.kind == SubjectKind::Catalogue && proposal.moves_target(&paperwork.catalogue) {
            comparison.warnings.extend(paperwork.catalogue.target.as_ref().and_then(|target| self.vet_target(target)));
        }
        comparison.warnings.extend(self.entries_broken_by(&subject.key, &proposal.before, &paperwork.catalogue));
        Review::unjudged(subject.clone(), evidence, comparison)
    }

    /// Judges something as it stands, and keeps only the verdict.
    pub(super) fn judge_standing(&self, paperwork: &Paperwork, key: &SubjectKey, pinned: bool) -> Review {
        let listed = Listed::in_catalogue(&paperwork.catalogue, key);
        let evidence = listed.as_ref().map(|listed| self.new_revision(listed)).unwrap_or_default();
        let review = Review::unjudged(Subject::standing(key.clone(), listed), evidence, Comparison::default());
        Review { evidence: Evidence::default(), ..self.decide(review, paperwork, pinned) }
    }

    /// Gives a review its verdict, in place of any that it had.
    pub fn decide(&self, mut review: Review, paperwork: &Paperwork, pinned: bool) -> Review {
        let (catalogue, key) = (&paperwork.catalogue, &review.subject.key);
        let mut verdict = Verdict::new(key.clone());
        verdict.add(paperwork.about(key).iter().chain(&review.comparison.warnings).cloned());
        if let Some(listed) = &review.subject.new {
            (verdict.origin, verdict.revision) = (Some(listed.origin().clone()), Some(listed.revision()));
            verdict.line = match listed {
                Listed::Entry(entry) => Some(entry.revision_line),
                Listed::Pin(pin) => catalogue.bundle.line_of(&pin.id, "revision"),
            };
            verdict.reached = Stage::Fetch;
            let (file, line) = (key.file().unwrap_or_default(), verdict.line.unwrap_or(1));
            verdict.add(review.evidence.findings.iter().map(|finding| finding.clone().at(&file, line)));
            if let Some(plugin) = &review.evidence.new {
                self.judge_plugin(&mut verdict, plugin, listed.role(), catalogue, pinned);
                if let Some(pin) = listed.pin() {
                    verdict.add(checks::bundle::against_origin(
                        pin,
                        &catalogue.files.inside(&pin.copy_folder()),
                        plugin,
                    ));
                }
            }
        }
        review.judge = if pinned { self.judge_name(catalogue.target.as_ref()) } else { JudgeName::BuiltIn };
        Review { verdict, ..review }
    }

    /// Judges an author's folder, against this catalogue where there is one.
    pub fn check_folder(&self, folder: &Path) -> Result<Review> {
        let plugin = Plugin::read(&Folder::open(folder)?)?;
        let mut catalogue = self.work_tree()?;
        if catalogue.target.is_none() {
            let own = plugin.bytes(TARGETS_FILE).filter(|bytes| Target::read(bytes).is_ok());
            catalogue = Arc::new(Snapshot::of(own.map(|bytes| (TARGETS_FILE, bytes.clone())).into_iter().collect()));
        }
        let mut review = Review::of_folder(folder, None, plugin);
        if let Some(plugin) = &review.evidence.new {
            let pinned = self.pinned_decides(catalogue.target.as_ref());
            self.judge_plugin(&mut review.verdict, plugin, PluginRole::Folder, &catalogue, pinned);
        }
        review.judge = self.judge_name(catalogue.target.as_ref());
        Ok(review)
    }

    /// Compares two folders, judging neither.
    pub fn compare_folders(old: &Path, new: &Path) -> Result<Review> {
        let read = |folder: &Path| {
            let plugin = Plugin::read(&Folder::open(folder)?)?;
            match plugin.faults.first().filter(|_| plugin.files.is_empty()) {
                Some(fault) => Err(fault.clone().in_file(folder.display().to_string()).into()),
                None => Ok(plugin),
            }
        };
        let (old_plugin, new_plugin): (Result<_>, Result<_>) = (read(old), read(new));
        let mut review = Review::of_folder(new, Some(old_plugin?), new_plugin?);
        review.evidence.other_files = Folder::open(old)?.differences(&Folder::open(new)?)?;
        let Evidence { old, new, other_files, .. } = &mut review.evidence;
        other_files.retain(|path| old.iter().chain(&*new).all(|plugin| !plugin.files.contains_key(path)));
        let mut comparison = diff::compare(old.as_deref(), new.as_deref());
        meaning::other_files(other_files).into_iter().for_each(|change| comparison.add(change));
        review.verdict.add(comparison.warnings.iter().cloned());
        Ok(Review { comparison: Arc::new(comparison), ..review })
    }

    fn judge_plugin(
        &self,
        verdict: &mut Verdict,
        plugin: &Plugin,
        role: PluginRole<'_>,
        catalogue: &Snapshot,
        pinned: bool,
    ) {
        let target = catalogue.target.as_ref();
        let _working = pinned.then(|| self.bench.working());
        // Without a manifest there is nothing to ask about, and nothing worth installing a judge for.
        let judge = (pinned && plugin.parsed.is_some()).then(|| self.pinned(target));
        let published = judge.as_ref().and_then(|judge| judge.as_ref().ok()).and_then(|pinned| pinned.schema.as_ref());
        let context = Context { role, stack: catalogue.stack(), target, schema: published.or(self.schema.as_ref()) };
        let built_in = checks::judge(plugin, &context);
        let Judgement { assertions, findings } = match &judge {
            Some(judge) => {
                pinned::decide(built_in, judge.clone().and_then(|pinned| Ruling::ask(&pinned.judge, plugin)), plugin)
            }
            None => built_in,
        };
        (verdict.manifest, verdict.tree) = (plugin.manifest_digest(), plugin.tree_digest());
        verdict.reached = match (plugin.manifest(), role) {
            (Some(_), PluginRole::Pin(_)) => Stage::Bundle,
            (Some(_), _) => Stage::Reach,
            (None, _) => Stage::Fetch,
        };
        verdict.assertions = assertions;
        verdict.add(findings);
    }
}

impl Review {
    fn unjudged(subject: Subject, evidence: Evidence, comparison: Comparison) -> Self {
        let verdict = Verdict { outcome: Outcome::Undecided, ..Verdict::new(subject.key.clone()) };
        Self { subject, evidence, comparison: Arc::new(comparison), verdict, judge: JudgeName::BuiltIn }
    }

    fn of_folder(folder: &Path, old: Option<Plugin>, new: Plugin) -> Self {
        let declared = new.document().and_then(|document| document.root.get("plugin")?.get("id")?.as_str());
        let key =
            SubjectKey::new(SubjectKind::Plugin, declared.map_or_else(|| folder.display().to_string(), str::to_owned));
        let evidence = Evidence { old: old.map(Arc::new), new: Some(Arc::new(new)), ..Evidence::default() };
        Self::unjudged(Subject::standing(key, None), evidence, Comparison::default())
    }
}
