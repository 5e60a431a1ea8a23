//! Finds each row of one revision in the other.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::edit::Pair;
use super::field::Rows;
use crate::diff::Both;
use crate::diff::nodes::{bare, bounded, implied, text};
use crate::plugin::document::{Node, Value};

/// The rows that share one identity: at most one in each revision, unless the author repeats it.
#[derive(Default)]
pub struct Group<'a> {
    pub label: String,
    pub rows: Both<Vec<&'a Node>>,
}

impl<'a> Group<'a> {
    pub fn len(&self) -> usize {
        self.rows.old.len().max(self.rows.new.len())
    }

    pub fn pairs(&self) -> impl Iterator<Item = Pair<'a>> {
        (0..self.len()).map(|nth| Both { old: self.rows.old.get(nth).copied(), new: self.rows.new.get(nth).copied() })
    }
}

/// In the new revision's order, then those that are gone.
pub struct Matching<'a> {
    pub groups: Vec<Group<'a>>,
}

impl<'a> Matching<'a> {
    pub fn of(shape: &Rows, rows: Both<&'a [Node]>) -> Self {
        let identity = |row: &Node| shape.identity.iter().map(|key| row.get(key).map(bare)).collect::<Vec<_>>();
        let mut groups: IndexMap<_, Both<Vec<&Node>>> = IndexMap::new();
        rows.new.iter().for_each(|row| groups.entry(identity(row)).or_default().new.push(row));
        rows.old.iter().for_each(|row| groups.entry(identity(row)).or_default().old.push(row));

        let label =
            |parts: &[Option<String>]| parts.iter().flatten().map(|part| bounded(part)).collect::<Vec<_>>().join(",");
        let groups = groups.into_iter().map(|(identity, rows)| Group { label: label(&identity), rows });
        let mut matching = Self { groups: groups.collect() };
        if let Some(key) = shape.renamed_by {
            matching.follow_renames(key);
        }
        matching
    }

    /// Joins a row that is gone to a new one with the same value at `key`.
    fn follow_renames(&mut self, key: &str) {
        let lone = |here: &[&'a Node], there: &[&Node]| match (here, there) {
            ([row], []) => text(row, key),
            _ => None,
        };
        let gone = self.groups.iter().enumerate();
        let mut gone: HashMap<_, _> =
            gone.filter_map(|(index, group)| Some((lone(&group.rows.old, &group.rows.new)?, index))).collect();
        for index in 0..self.groups.len() {
            let rows = &self.groups[index].rows;
            if let Some(source) = lone(&rows.new, &rows.old).and_then(|value| gone.remove(value)) {
                self.groups[index].rows.old = std::mem::take(&mut self.groups[source].rows.old);
            }
        }
    }

    /// The labels of the rows that both revisions have, in each one's order, where those differ.
    pub fn reordering(&self) -> Option<Both<Node>> {
        let kept =
            self.groups.iter().filter_map(|group| Some((group, *group.rows.old.first()?, *group.rows.new.first()?)));
        let mut kept: Vec<_> = kept.map(|(group, old, new)| (&group.label, Both { old, new })).collect();
        if kept.is_sorted_by_key(|(_, row)| row.old.span.start) {
            return None;
        }
        let list = |kept: &[(&String, _)], first: &Node| {
            let labels = kept.iter().map(|(label, _)| implied(Value::String(label.to_string()), first));
            implied(Value::Array(labels.collect()), first)
        };
        let new = list(&kept, kept[0].1.new);
        kept.sort_by_key(|(_, row)| row.old.span.start);
        Some(Both { old: list(&kept, kept[0].1.old), new })
    }
}
