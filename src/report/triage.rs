//! How much attention an item of the queue needs, for the workstation's queue and for `list`.

use super::marks::{Mark, Tone};
use crate::catalogue::TARGETS_FILE;
use crate::diff::Effect;
use crate::error::Error;
use crate::finding::Outcome;
use crate::review::queue::Item;
use crate::review::{ChangeKind, Lineage, Review, SubjectKind};
use crate::text::clip;

/// More than a row of any terminal shows.
const LONGEST_REASON: usize = 300;

/// What a row of the queue asks of the reviewer. Only `Routine` is green. Each `message` is for the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr)]
pub enum Attention {
    #[strum(to_string = "routine", message = "It passes, and every change is of a kind that needs no reading")]
    Routine,
    #[strum(to_string = "may do more", message = "It passes, but widens what the plugin may do")]
    Widens,
    #[strum(to_string = "new plugin", message = "It passes, but nobody has read this plugin before")]
    NewPlugin,
    #[strum(to_string = "proves less", message = "It passes, but weakens the plugin's evidence")]
    Weakens,
    #[strum(to_string = "new code", message = "It passes, but runs other code or answers differently")]
    NewCode,
    #[strum(to_string = "unknown effect", message = "It passes, but lfreview cannot tell what a change does")]
    UnknownEffect,
    #[strum(to_string = "rollback", message = "It goes back to an earlier commit")]
    Rollback,
    #[strum(to_string = "history rewritten", message = "The new commit does not follow from the listed one")]
    Rewritten,
    #[strum(to_string = "new target", message = "It changes which lemonfiber judges the catalogue")]
    NewTarget,
    #[strum(to_string = "not a plugin", message = "It changes files of the catalogue that belong to no plugin")]
    OtherFiles,
    #[strum(to_string = "removal", message = "It takes a plugin out of the catalogue")]
    Removal,
    #[strum(to_string = "needs reading", message = "It passes, but a warning or a change is not routine")]
    NeedsReading,
    #[strum(to_string = "refused", message = "A check fails, so it cannot be accepted")]
    Refused,
    #[strum(to_string = "undecided", message = "A check could not be made, so it cannot be accepted yet")]
    Undecided,
    #[strum(to_string = "read-only", message = "The release train moves this pin, so there is nothing to decide")]
    ReadOnly,
}

impl Attention {
    fn of(item: &Item, review: &Review) -> Self {
        match review.verdict.outcome {
            Outcome::Refused => return Self::Refused,
            Outcome::Undecided => return Self::Undecided,
            Outcome::Passed if item.is_the_trains() => return Self::ReadOnly,
            Outcome::Passed if review.is_routine() => return Self::Routine,
            Outcome::Passed => {}
        }
        let subject = &review.subject;
        if subject.change == ChangeKind::Remove {
            return Self::Removal;
        }
        if subject.key.kind == SubjectKind::Catalogue && !review.comparison.has_new_image() {
            let moves_target = review.comparison.most_telling().is_some_and(|worst| worst.file == TARGETS_FILE);
            return if moves_target { Self::NewTarget } else { Self::OtherFiles };
        }
        if subject.old.is_none() && subject.key.kind != SubjectKind::Catalogue {
            return Self::NewPlugin;
        }
        let needing_a_reader = review.comparison.changes.iter().filter(|change| !change.is_routine());
        match (needing_a_reader.map(|change| change.effect).min(), review.evidence.lineage) {
            (_, Lineage::Rollback { .. }) => Self::Rollback,
            (_, Lineage::Rewritten | Lineage::OldIsGone) => Self::Rewritten,
            (Some(Effect::Widens), _) => Self::Widens,
            (Some(Effect::Unknown), _) => Self::UnknownEffect,
            (Some(Effect::Weakens), _) => Self::Weakens,
            (Some(Effect::Code), _) => Self::NewCode,
            (Some(Effect::Narrows | Effect::Neutral) | None, _) => Self::NeedsReading,
        }
    }

    pub fn mark(self) -> Mark {
        match self {
            Self::Routine => Mark::DONE,
            Self::Widens | Self::NewPlugin => Effect::Widens.into(),
            Self::Weakens => Effect::Weakens.into(),
            Self::NewCode => Effect::Code.into(),
            Self::UnknownEffect | Self::Rollback | Self::Rewritten | Self::NewTarget | Self::OtherFiles => {
                Effect::Unknown.into()
            }
            Self::Removal | Self::NeedsReading => Mark::WARNING,
            Self::Refused => Mark::REFUSED,
            Self::Undecided => Mark::UNSURE,
            Self::ReadOnly => Mark { sign: "-", tone: Tone::Quiet },
        }
    }

    pub fn label(self) -> &'static str {
        self.into()
    }
}

/// What the queue says about one item, once it has been reviewed.
#[derive(Clone, Debug)]
pub struct Triage {
    pub outcome: Outcome,
    /// The one word that `list` gives in JSON.
    pub headline: String,
    pub attention: Attention,
    /// The one sentence that best explains `attention`. Raw text.
    pub reason: String,
}

impl Triage {
    pub fn of(item: &Item, review: &Review) -> Self {
        let attention = Attention::of(item, review);
        let reason = if attention == Attention::ReadOnly { "Moved by the release train" } else { reason(review) };
        let reason = clip(reason, LONGEST_REASON).into_owned();
        Self { outcome: review.verdict.outcome, headline: review.headline(), attention, reason }
    }

    /// For an item whose review could not be made at all.
    pub fn of_failure(error: &Error) -> Self {
        Self {
            outcome: error.outcome,
            headline: error.outcome.to_string(),
            attention: if error.outcome == Outcome::Refused { Attention::Refused } else { Attention::Undecided },
            reason: clip(&error.message, LONGEST_REASON).into_owned(),
        }
    }
}

fn reason(review: &Review) -> &str {
    if let Some(obstacle) = review.verdict.obstacle() {
        return &obstacle.message;
    }
    if let Some(change) = review.comparison.most_telling() {
        return &change.summary;
    }
    if let Some(warning) = review.verdict.findings.first()
        && !review.is_routine()
    {
        return &warning.message;
    }
    review.comparison.changes.first().map_or("", |change| &change.summary)
}

impl Item {
    /// What it does to the catalogue, in a word.
    pub fn verb(&self) -> &'static str {
        match self.subject.change {
            ChangeKind::Add => "add",
            ChangeKind::Bump => "bump",
            ChangeKind::Pin => "pin",
            ChangeKind::Remove => "remove",
            ChangeKind::Other if self.source.is_origin() => "listed",
            ChangeKind::Other => "edit",
        }
    }
}
