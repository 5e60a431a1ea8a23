//! Walks two manifests side by side, as the tables describe them.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::edit::{Edit, Pair, Scope};
use super::field::{Field, Rows, Rule, Shape};
use super::rows::{Group, matched, reordering};
use crate::diff::Both;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::index::ManifestIndex;
use crate::diff::nodes::{bounded, implied, json, members};
use crate::diff::wording::dotted;
use crate::plugin::document::{Node, Value};

/// A comparison of two manifests, with the changes that it has found so far.
pub struct Walk<'a> {
    pub index: &'a Both<ManifestIndex<'a>>,
    pub changes: Vec<Change>,
}

impl<'a> Scope<'a> {
    pub fn top(manifests: Pair<'a>) -> Self {
        Self {
            path: String::new(),
            key: String::new(),
            who: "The plugin".to_owned(),
            row: manifests,
            outer: None,
            fresh: manifests.old.is_none(),
            announced: false,
            rank: Rank::Usual,
            routine: &[],
        }
    }

    fn at(&self, key: &str) -> Self {
        Self { path: dotted(&self.path, bounded(key)), key: dotted(&self.key, bounded(key)), ..self.clone() }
    }
}

impl Walk<'_> {
    /// Judges each field of a table, and calls any other key unknown.
    pub fn table(&mut self, fields: &[Field], tables: Pair<'_>, scope: &Scope<'_>) {
        for field in fields {
            let announced = scope.announced || scope.fresh && field.announced;
            if field.default.is_some() || differ(tables.map(|table| table?.get(field.key))) {
                let routine = if field.routine.is_empty() { scope.routine } else { field.routine };
                self.field(field, tables, &Scope { announced, rank: field.rank, routine, ..scope.at(field.key) });
            }
        }
        for key in keys(tables).into_iter().filter(|key| fields.iter().all(|field| field.key != *key)) {
            self.unclassified(tables.map(|table| table?.get(key)), &scope.at(key));
        }
    }

    fn field(&mut self, field: &Field, tables: Pair<'_>, scope: &Scope<'_>) {
        let written = tables.map(|table| table?.get(field.key));
        let defaults = tables.map(|table| Some(implied(field.default?(table?)?, table?)));
        let values = Both { old: written.old.or(defaults.old.as_ref()), new: written.new.or(defaults.new.as_ref()) };
        let all = |fits: fn(&Node) -> bool| values.old.into_iter().chain(values.new).all(fits);
        match field.shape {
            // A default that follows another field changes with nothing written, so it is what gets reported.
            Shape::Value(rule) => self.judge(rule, values, if differ(written) { written } else { values }, scope),
            Shape::Flag(rule) if all(|node| node.as_bool().is_some()) => {
                self.judge(rule, values.map(|flag| flag.filter(|flag| flag.as_bool() == Some(true))), written, scope);
            }
            Shape::Set(rule) if all(|node| members(node).iter().all(|member| member.as_str().is_some())) => {
                self.set(rule, values, scope);
            }
            Shape::Map(rule) if all(|node| node.as_table().is_some()) => {
                for key in keys(values) {
                    let entries = values.map(|map| map?.get(key));
                    self.judge(rule, entries, entries, &Scope { key: bounded(key).to_owned(), ..scope.at(key) });
                }
            }
            Shape::Table(fields) if all(|node| node.as_table().is_some()) => self.table(fields, values, scope),
            Shape::Rows(rows) if all(is_array_of_tables) => self.rows(rows, values, scope),
            Shape::Overview(judge) if scope.fresh => self.judge(Rule::Custom(judge), values, written, scope),
            Shape::Overview(_) => {}
            _ => self.unclassified(written, scope),
        }
    }

    fn set(&mut self, rule: Rule, lists: Pair<'_>, scope: &Scope<'_>) {
        self.judge(rule, Both { old: None, new: only_in(lists.new, lists.old).as_ref() }, lists, scope);
        self.judge(rule, Both { old: only_in(lists.old, lists.new).as_ref(), new: None }, lists, scope);
    }

    fn rows(&mut self, rows: &Rows, arrays: Pair<'_>, scope: &Scope<'_>) {
        let groups = matched(rows, arrays.map(|array| array.and_then(Node::as_array).unwrap_or_default()));
        if rows.ordered
            && let Some(order) = reordering(&groups)
        {
            let edit = Edit { old: Some(&order.old), new: Some(&order.new), scope, index: self.index };
            let change = edit.say_was(Effect::Unknown, "{who} runs its {key}s in a new order: {it}");
            self.record(change, order.as_ref().map(Some), scope);
        }
        for group in groups.iter().filter(|group| group.rows.old != group.rows.new) {
            let path = format!("{}[{}]", scope.path, group.label);
            let outer = scope.outer.clone().or_else(|| Some(group.label.clone()));
            let scope = Scope { path, outer, ..scope.clone() };
            if group.len() > 1 {
                self.repeated(group, &scope);
            }
            for row in group.pairs().filter(|row| differ(*row)) {
                self.row(rows, row, &scope);
            }
        }
    }

    /// Which of two rows with one identity counts is anyone's guess, so no change to them is harmless.
    fn repeated(&mut self, group: &Group<'_>, scope: &Scope<'_>) {
        let last = Both { old: group.rows.old.last().copied(), new: group.rows.new.last().copied() };
        let verb = if group.rows.new.len() > 1 { "is" } else { "was" };
        let edit = Edit { old: last.old, new: last.new, scope, index: self.index };
        let change = edit.state(Effect::Unknown, format!("`{}` {verb} declared {} times", scope.path, group.len()));
        self.record(Change { understood: false, ..change.ranked(Rank::High) }, last, scope);
    }

    fn row(&mut self, rows: &Rows, row: Pair<'_>, outer: &Scope<'_>) {
        let mut scope = Scope { row, key: String::new(), ..outer.clone() };
        if let Some(who) = rows.who {
            scope.who = who(&Edit { old: row.old, new: row.new, scope: &scope, index: self.index });
        }
        if let Some(whole) = rows.whole
            && (row.old.is_none() || row.new.is_none())
        {
            self.judge(whole, row, row, &scope);
            if row.new.is_none() {
                return;
            }
            scope.fresh = true;
        }
        // What covers a whole row says nothing of a change inside one.
        self.table(rows.fields, row, &Scope { routine: &[], ..scope });
    }

    /// Asks a rule about `values`, and reports its answer with the values `shown`.
    fn judge(&mut self, rule: Rule, values: Pair<'_>, shown: Pair<'_>, scope: &Scope<'_>) {
        let edit = Edit { old: values.old, new: values.new, scope, index: self.index };
        if differ(values)
            && let Some(change) = rule.judge(&edit)
        {
            self.record(change, shown, scope);
        }
    }

    fn unclassified(&mut self, values: Pair<'_>, scope: &Scope<'_>) {
        self.judge(Rule::Custom(|edit| Some(edit.unclassified())), values, values, scope);
    }

    fn record(&mut self, change: Change, values: Pair<'_>, scope: &Scope<'_>) {
        let covered = scope.announced || scope.fresh && change.effect.gains_nothing();
        if !(covered && change.understood) {
            let (lines, values) = (values.map(|node| Some(node?.line)), values.map(|node| node.map(json)));
            let change = Change { path: scope.path.clone(), ..change };
            self.changes.push(change.between(values.old, values.new).on_lines(lines.old, lines.new));
        }
    }
}

fn differ(values: Pair<'_>) -> bool {
    values.old != values.new
}

fn keys(tables: Pair<'_>) -> IndexSet<&str> {
    let tables = [tables.new, tables.old].into_iter().filter_map(|table| table?.as_table());
    tables.flatten().map(|(key, _)| key.as_str()).collect()
}

/// The names that one list has and the other lacks, if there are any.
fn only_in(here: Option<&Node>, there: Option<&Node>) -> Option<Node> {
    let mut seen: HashSet<_> = there.into_iter().flat_map(members).map(Node::as_str).collect();
    let only: Vec<_> = members(here?).iter().filter(|member| seen.insert(member.as_str())).cloned().collect();
    if only.is_empty() { None } else { Some(implied(Value::Array(only), here?)) }
}

fn is_array_of_tables(node: &Node) -> bool {
    node.as_array().is_some_and(|items| items.iter().all(|item| item.as_table().is_some()))
}
