//! Finds each row of one revision in the other.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::edit::Pair;
use super::field::Rows;
use crate::diff::Both;
use crate::diff::nodes::{bare, bounded, implied, text};
use crate::plugin::document::{Node, Value};

/// The rows that share one identity: at most one in each revision, unless the author repeats it.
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
pub fn matched<'a>(shape: &Rows, rows: Both<&'a [Node]>) -> Vec<Group<'a>> {
    let identity = |row: &Node| shape.identity.iter().map(|key| row.get(key).map(bare)).collect::<Vec<_>>();
    let mut by_identity: IndexMap<_, Both<Vec<&Node>>> = IndexMap::new();
    rows.new.iter().for_each(|row| by_identity.entry(identity(row)).or_default().new.push(row));
    rows.old.iter().for_each(|row| by_identity.entry(identity(row)).or_default().old.push(row));

    let mut groups = Vec::new();
    for (identity, rows) in by_identity {
        let parts: Vec<&str> = identity.iter().flatten().map(|part| bounded(part)).collect();
        groups.push(Group { label: parts.join(","), rows });
    }
    if let Some(key) = shape.renamed_by {
        follow_renames(&mut groups, key);
    }
    groups
}

/// Joins a row that is gone to a new one with the same value at `key`.
fn follow_renames(groups: &mut [Group<'_>], key: &str) {
    let mut gone = HashMap::new();
    for (index, group) in groups.iter().enumerate() {
        if let ([row], []) = (&group.rows.old[..], &group.rows.new[..]) {
            gone.extend(text(row, key).map(|value| (value, index)));
        }
    }
    for index in 0..groups.len() {
        if let ([], [row]) = (&groups[index].rows.old[..], &groups[index].rows.new[..])
            && let Some(source) = text(row, key).and_then(|value| gone.remove(value))
        {
            groups[index].rows.old = std::mem::take(&mut groups[source].rows.old);
        }
    }
}

/// The labels of the rows that both revisions have, in each one's order, where those differ.
pub fn reordering(groups: &[Group<'_>]) -> Option<Both<Node>> {
    let mut kept: Vec<_> = groups.iter().filter(|it| !it.rows.old.is_empty() && !it.rows.new.is_empty()).collect();
    if kept.is_sorted_by_key(|group| group.rows.old[0].span.start) {
        return None;
    }
    let new = labels(&kept, kept[0].rows.new[0]);
    kept.sort_by_key(|group| group.rows.old[0].span.start);
    Some(Both { old: labels(&kept, kept[0].rows.old[0]), new })
}

fn labels(groups: &[&Group<'_>], place: &Node) -> Node {
    let labels = groups.iter().map(|group| implied(Value::String(group.label.clone()), place));
    implied(Value::Array(labels.collect()), place)
}
