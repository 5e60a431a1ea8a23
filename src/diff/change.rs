//! One difference between two revisions, and what it means.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::effect::Effect;
use super::flows::Flow;
use super::routine::Routine;
use crate::finding::Finding;

/// Orders the changes that have one effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Before every other change, whatever the effects.
    Leading,
    Top,
    High,
    Usual,
    Low,
}

/// Changes that come in numbers, and read better as a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kin {
    SameAnswer,
    Varying,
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
            Self::SameAnswer => format!("{count} recordings name another image, and hold the same answers"),
            Self::Varying => format!("{count} recordings differ only where they are declared to vary"),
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

/// One thing that differs, and which way it goes. Its text is raw: a renderer makes it safe to show.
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
    /// The row of the allow-list that covers it. Without one it needs a reader.
    #[serde(serialize_with = "as_flag")]
    pub routine: Option<Routine>,
    /// Whether it brings an image digest that was not there before.
    pub new_image: bool,
    #[serde(skip)]
    pub(super) rank: Rank,
    #[serde(skip)]
    pub(super) kin: Option<Kin>,
    /// False where no rule knows the key or its value. Such a line is never left to another to cover.
    #[serde(skip)]
    pub(super) understood: bool,
}

fn as_flag<S: serde::Serializer>(routine: &Option<Routine>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(routine.is_some())
}

impl Change {
    /// A change that needs a reader, until [`routine_as`](Self::routine_as) says why it does not.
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
            routine: None,
            new_image: false,
            rank: Rank::Usual,
            kin: None,
            understood: true,
        }
    }

    /// Names the row that covers this change. A row covers no change of another effect than its own.
    #[must_use]
    pub fn routine_as(self, row: Routine) -> Self {
        Self { routine: (row.effect() == self.effect).then_some(row), ..self }
    }

    /// Takes the change off the allow-list, where the reason that its row gives does not hold.
    pub(super) fn needs_reading_if(self, condition: bool) -> Self {
        if condition { Self { routine: None, ..self } } else { self }
    }

    pub fn is_routine(&self) -> bool {
        self.routine.is_some()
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

    pub(super) fn with_new_image(self) -> Self {
        Self { new_image: true, ..self }
    }

    pub(super) fn order(&self) -> (Effect, bool, Rank) {
        (self.effect, self.is_routine(), self.rank)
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
        self.changes.iter().find(|change| !change.is_routine())
    }

    /// Whether every change is routine. A routine bump must also pass its checks.
    pub fn is_routine(&self) -> bool {
        self.changes.iter().all(Change::is_routine)
    }

    /// Whether accepting this runs an image that nobody has read.
    pub fn has_new_image(&self) -> bool {
        self.changes.iter().any(|change| change.new_image)
    }

    /// Adds a change found elsewhere, at its rank.
    pub fn add(&mut self, change: Change) {
        let after =
            self.changes.iter().rposition(|other| other.rank == Rank::Leading || other.order() <= change.order());
        self.changes.insert(after.map_or(0, |index| index + 1), change);
    }

    /// Adds a change that must be read before all others, whatever its effect.
    pub fn lead_with(&mut self, change: Change) {
        self.changes.insert(0, change.ranked(Rank::Leading));
    }

    /// The changes as a person reads them: dull ones of a kind become one count, which points at the first.
    pub fn folded(&self) -> Vec<Change> {
        let mut counts = HashMap::new();
        for kin in self.changes.iter().filter_map(|change| change.kin) {
            *counts.entry(kin).or_insert(0) += 1;
        }
        let mut folded = Vec::new();
        for change in &self.changes {
            match change.kin.map(|kin| (kin, counts.remove(&kin))) {
                None | Some((_, Some(1))) => folded.push(change.clone()),
                Some((kin, Some(count))) => {
                    let counted = Change::new(&change.file, "", change.effect, kin.counted(count));
                    folded.push(Change { routine: change.routine, ..counted });
                }
                Some((_, None)) => {}
            }
        }
        folded
    }
}
