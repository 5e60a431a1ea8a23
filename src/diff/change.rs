//! One difference between two revisions, and what it means.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;
use strum::{Display, IntoStaticStr};

use super::Flow;
use crate::finding::Finding;

/// Ordered worst first, so that sorting ranks changes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, IntoStaticStr, Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    /// The plugin may do something that it could not.
    Widens,
    /// Nothing says which way this goes, so it is ranked as if it widened.
    Unknown,
    /// The plugin proves less than it did.
    Weakens,
    /// Something else runs, or answers, with the same privileges.
    Code,
    Narrows,
    Neutral,
}

impl Effect {
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::Narrows | Self::Neutral)
    }
}

/// Orders the changes that have one effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Top,
    High,
    Usual,
    Low,
}

/// Changes that come in numbers, and read better as a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kin {
    SameAnswer,
    Reformatted,
    NewRecording,
    NewConformance,
    Unused,
    Moved,
    NotRead,
    Reworded,
}

impl Kin {
    fn counted(self, count: usize) -> String {
        match self {
            Self::SameAnswer => format!("{count} recordings are re-recorded with the same answers"),
            Self::Reformatted => format!("{count} recordings are only reformatted"),
            Self::NewRecording => format!("Adds {count} recordings"),
            Self::NewConformance => format!("Adds {count} conformance recordings"),
            Self::Unused => format!("{count} recordings are no longer used"),
            Self::Moved => format!("{count} recordings move, unchanged"),
            Self::NotRead => format!("{count} files are not read, for want of a manifest"),
            Self::Reworded => format!("Rewords the manifest's prose in {count} places"),
        }
    }
}

/// Its text is raw: a renderer makes it safe to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub file: String,
    /// Where in the file, such as `service[pear].bind`. Empty for the file as a whole.
    pub path: String,
    /// Null where there is no such value.
    pub old: Value,
    pub new: Value,
    /// One sentence, without a closing stop.
    pub summary: String,
    pub effect: Effect,
    /// In the new file.
    pub line: Option<u32>,
    pub old_line: Option<u32>,
    /// Whether a routine bump may hold this change.
    pub routine: bool,
    /// Whether it brings an image digest that was not there before.
    pub new_image: bool,
    #[serde(skip)]
    pub(super) rank: Rank,
    #[serde(skip)]
    pub(super) kin: Option<Kin>,
}

impl Change {
    /// Routine where the effect is neutral or narrowing.
    pub fn new(file: impl Into<String>, path: impl Into<String>, effect: Effect, summary: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            path: path.into(),
            old: Value::Null,
            new: Value::Null,
            summary: summary.into(),
            effect,
            line: None,
            old_line: None,
            routine: effect.is_harmless(),
            new_image: false,
            rank: Rank::Usual,
            kin: None,
        }
    }

    #[must_use]
    pub fn between(self, old: impl Into<Value>, new: impl Into<Value>) -> Self {
        Self { old: old.into(), new: new.into(), ..self }
    }

    #[must_use]
    pub fn on_lines(self, old_line: Option<u32>, line: Option<u32>) -> Self {
        Self { old_line, line, ..self }
    }

    pub(super) fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    pub(super) fn akin(self, kin: Kin) -> Self {
        Self { kin: Some(kin), ..self }
    }

    pub(super) fn order(&self) -> (Effect, Rank) {
        (self.effect, self.rank)
    }
}

/// Everything that differs between two revisions of a plugin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// The most dangerous first. Every file that differs has at least one.
    pub changes: Vec<Change>,
    pub flows: Vec<Flow>,
    pub warnings: Vec<Finding>,
}

impl Comparison {
    pub fn worst(&self) -> Option<Effect> {
        self.changes.iter().map(|change| change.effect).min()
    }

    /// The highest-ranked change that keeps it from being routine.
    pub fn most_telling(&self) -> Option<&Change> {
        self.changes.iter().find(|change| !change.routine)
    }

    /// Whether every change is routine. A routine bump must also pass its checks.
    pub fn is_routine(&self) -> bool {
        self.changes.iter().all(|change| change.routine)
    }

    /// Whether accepting this runs an image that nobody has read.
    pub fn has_new_image(&self) -> bool {
        self.changes.iter().any(|change| change.new_image)
    }

    /// Adds a change found elsewhere, at its rank.
    pub fn add(&mut self, change: Change) {
        let after = self.changes.iter().rposition(|other| other.order() <= change.order());
        self.changes.insert(after.map_or(0, |index| index + 1), change);
    }

    /// Adds a change that must be read before all others, whatever its effect.
    pub fn lead_with(&mut self, change: Change) {
        self.changes.insert(0, change);
    }

    /// The changes as a person reads them: dull ones of a kind become one count, which points at the first.
    pub fn folded(&self) -> Vec<Change> {
        let mut counts = HashMap::new();
        for kin in self.changes.iter().filter_map(|change| change.kin) {
            *counts.entry(kin).or_insert(0) += 1;
        }
        let fold = |change: &Change| {
            let Some(kin) = change.kin else { return Some(change.clone()) };
            Some(match counts.remove(&kin)? {
                1 => change.clone(),
                count => Change::new(&change.file, "", change.effect, kin.counted(count)),
            })
        };
        self.changes.iter().filter_map(fold).collect()
    }
}
