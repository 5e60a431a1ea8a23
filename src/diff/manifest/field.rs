//! The vocabulary in which the tables say what a change to each field means.

use super::edit::Edit;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::routine::Routine;
use crate::plugin::document::{Node, Value};

pub type Judge = fn(&Edit<'_>) -> Option<Change>;

/// One key of a table.
#[derive(Clone, Copy)]
pub struct Field {
    pub key: &'static str,
    pub shape: Shape,
    /// What leaving the key out means, given its table.
    pub default: Option<fn(&Node) -> Option<Value>>,
    /// The line that announces a new row already covers this field.
    pub announced: bool,
    pub rank: Rank,
    /// The rows of the allow-list that a change to it may fall under. A table's go for its keys too.
    pub routine: &'static [Routine],
}

#[derive(Clone, Copy)]
pub enum Shape {
    Value(Rule),
    /// A boolean, where `false` is the same as nothing.
    Flag(Rule),
    /// Names in any order. The rule sees those added, then those removed.
    Set(Rule),
    /// A table whose keys are the author's. The rule sees each entry.
    Map(Rule),
    Table(&'static [Field]),
    Rows(&'static Rows),
    /// One more line about a field as a whole, for a new row only.
    Overview(Judge),
}

/// An array of tables.
pub struct Rows {
    /// The keys by which a row of one revision is found in the other.
    pub identity: &'static [&'static str],
    /// How sentences about its fields begin. Without one they speak of the enclosing row.
    pub who: Option<fn(&Edit<'_>) -> String>,
    /// Judges a whole row that comes or goes. Without one, only its fields are judged.
    pub whole: Option<Rule>,
    pub fields: &'static [Field],
    /// Whether rows run in the order that they are written.
    pub ordered: bool,
    /// A key by which a row is still known when its identity changes.
    pub renamed_by: Option<&'static str>,
}

impl Rows {
    pub const BY_ID: Self =
        Self { identity: &["id"], who: None, whole: None, fields: &[], ordered: false, renamed_by: None };
}

/// The sentences are templates; [`Edit::fill`] lists what they may hold.
#[derive(Clone, Copy)]
pub enum Rule {
    /// A privilege: to gain or change it widens, to lose it narrows.
    Grant(&'static str, &'static str),
    /// A restriction: to gain it narrows, to lose or change it widens.
    Guard(&'static str, &'static str),
    /// Something that an assertion demands: to gain it narrows, to lose or change it weakens.
    Demand(&'static str),
    /// Something that an assertion excuses: to gain or change it weakens, to lose it narrows.
    Excuse(&'static str, &'static str),
    /// Each value with its sentence, the least privileged first.
    Ladder(&'static [(&'static str, &'static str)]),
    /// An upper bound: to raise or remove it widens.
    Ceiling(&'static str, &'static str),
    /// The same effect in every direction.
    Always(Effect),
    Custom(Judge),
}

pub const fn field(key: &'static str, shape: Shape) -> Field {
    Field { key, shape, default: None, announced: false, rank: Rank::Usual, routine: &[] }
}

pub const fn value(key: &'static str, rule: Rule) -> Field {
    field(key, Shape::Value(rule))
}

pub const fn flag(key: &'static str, rule: Rule) -> Field {
    field(key, Shape::Flag(rule))
}

pub const fn set(key: &'static str, rule: Rule) -> Field {
    field(key, Shape::Set(rule))
}

pub const fn map(key: &'static str, rule: Rule) -> Field {
    field(key, Shape::Map(rule))
}

pub const fn table(key: &'static str, fields: &'static [Field]) -> Field {
    field(key, Shape::Table(fields))
}

pub const fn rows(key: &'static str, rows: &'static Rows) -> Field {
    field(key, Shape::Rows(rows))
}

pub const fn custom(key: &'static str, judge: Judge) -> Field {
    value(key, Rule::Custom(judge))
}

pub const fn neutral(key: &'static str) -> Field {
    value(key, Rule::Always(Effect::Neutral))
}

/// A known field that may cut either way.
pub const fn undirected(key: &'static str) -> Field {
    value(key, Rule::Always(Effect::Unknown))
}

/// Part of a row's identity, so equal in any two rows that are compared.
pub const fn identity(key: &'static str) -> Field {
    undirected(key).announced()
}

impl Field {
    pub const fn or(self, default: fn(&Node) -> Option<Value>) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn announced(self) -> Self {
        Self { announced: true, ..self }
    }

    pub const fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    pub const fn routine(self, routine: &'static [Routine]) -> Self {
        Self { routine, ..self }
    }
}

impl Rule {
    /// `None` where another field's sentence covers the edit.
    pub fn judge(self, edit: &Edit<'_>) -> Option<Change> {
        use Effect::{Narrows, Unknown, Weakens, Widens};
        let (added, removed) = (edit.old.is_none(), edit.new.is_none());
        Some(match self {
            Self::Grant(_, lost) | Self::Excuse(_, lost) if removed => edit.say(Narrows, lost),
            Self::Grant(gained, _) => edit.say_was(Widens, gained),
            Self::Excuse(gained, _) => edit.say_was(Weakens, gained),
            Self::Guard(_, lost) | Self::Ceiling(_, lost) if removed => edit.say(Widens, lost),
            Self::Guard(gained, _) => edit.say_was(if added { Narrows } else { Widens }, gained),
            Self::Demand(what) if removed => edit.say(Weakens, &format!("{{who}} no longer checks {what}")),
            Self::Demand(what) if added => edit.say(Narrows, &format!("{{who}} also checks {what}")),
            Self::Demand(what) => edit.say_was(Weakens, &format!("{{who}} now checks {what}")),
            Self::Ceiling(limited, _) => match edit.numbers() {
                (Some(0), _) | (_, Some(0)) => {
                    edit.say_was(Unknown, "{who} sets {key} to {it}, and 0 may mean no limit")
                }
                (Some(old), Some(new)) => edit.say_was(if new > old { Widens } else { Narrows }, limited),
                (None, Some(_)) if added => edit.say(Narrows, limited),
                _ => edit.unclassified(),
            },
            Self::Ladder(rungs) => climb(edit, rungs),
            Self::Always(effect) if effect.gains_nothing() && edit.holds_a_table() => edit.unclassified(),
            Self::Always(effect) => edit.plainly(effect),
            Self::Custom(judge) => return judge(edit),
        })
    }
}

/// A new row starts from the lowest rung.
fn climb(edit: &Edit<'_>, rungs: &[(&str, &str)]) -> Change {
    let rung = |node: &Node| rungs.iter().position(|(value, _)| node.as_str() == Some(value));
    let Some((old, new)) = edit.old.map_or(Some(0), rung).zip(edit.new.and_then(rung)) else {
        return edit.unclassified();
    };
    edit.say_was(direction(old, new), rungs[new].1)
}

/// The effect of moving between two amounts of privilege.
pub fn direction<T: Ord>(old: T, new: T) -> Effect {
    match new.cmp(&old) {
        std::cmp::Ordering::Greater => Effect::Widens,
        std::cmp::Ordering::Equal => Effect::Neutral,
        std::cmp::Ordering::Less => Effect::Narrows,
    }
}

pub fn word(text: &str) -> Option<Value> {
    Some(Value::String(text.to_owned()))
}
