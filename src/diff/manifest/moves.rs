//! Assertions that keep their question and their answer under another name, as when a probe becomes a proof.

use std::collections::HashMap;

use super::edit::Scope;
use super::spelling::{array_mut, rows_mut};
use super::tables::assertion::MOVED;
use super::walk::Walk;
use crate::diff::Both;
use crate::diff::change::{Change, Effect};
use crate::diff::nodes::{json, name};
use crate::plugin::MANIFEST_FILE;
use crate::plugin::document::Node;
use crate::plugin::manifest::assertion::{AssertionKind, CHECK_POINT};

/// Where an assertion is written.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    kind: AssertionKind,
    id: String,
    path: String,
}

pub struct Move(Both<(Address, Node)>);

/// Takes the assertions that moved out of both manifests.
pub fn take(manifests: &mut Both<Node>) -> Vec<Move> {
    let (old, new) = (survey(&mut manifests.old), survey(&mut manifests.new));
    let mut uses: HashMap<&str, usize> = HashMap::new();
    old.iter().chain(&new).for_each(|(address, _)| *uses.entry(&address.path).or_default() += 1);
    let is_stray = |(address, _): &&(Address, String)| uses[address.path.as_str()] == 1;

    let mut gone: HashMap<&str, Vec<&Address>> = HashMap::new();
    old.iter().rev().filter(is_stray).for_each(|(address, meaning)| gone.entry(meaning).or_default().push(address));
    let arrivals = new.iter().filter(is_stray);
    let moved: Vec<_> =
        arrivals.filter_map(|(to, meaning)| Some((gone.get_mut(meaning.as_str())?.pop()?, to))).collect();

    let mut taken: HashMap<_, Option<Node>> =
        moved.iter().flat_map(|&(from, to)| [(from.clone(), None), (to.clone(), None)]).collect();
    for manifest in [&mut manifests.old, &mut manifests.new] {
        retain(manifest, |address, row| taken.get_mut(&address).map(|slot| *slot = Some(row.clone())).is_none());
    }
    let mut take = |address: &Address| Some((address.clone(), taken.remove(address)??));
    moved.into_iter().filter_map(|(from, to)| Some(Move(Both { old: take(from)?, new: take(to)? }))).collect()
}

/// Each assertion, with all that decides what it proves.
fn survey(manifest: &mut Node) -> Vec<(Address, String)> {
    let mut found = Vec::new();
    retain(manifest, |address, row| {
        let parts = ["service", "request", "run", "expect"].map(|key| row.get(key).map(json));
        let mut meaning = serde_json::Value::from_iter(parts);
        meaning.sort_all_objects();
        found.push((address, meaning.to_string()));
        true
    });
    found
}

/// Visits every assertion, and keeps those for which `keep` says so.
fn retain(manifest: &mut Node, mut keep: impl FnMut(Address, &Node) -> bool) {
    let mut visit = |holder: &mut Node, key: &str, kind, capability: Option<String>| {
        let Some(rows) = array_mut(holder, key) else { return };
        rows.retain(|row| {
            let id = name(row, "id");
            let (id, path) = match &capability {
                Some(capability) => (format!("{capability}/{id}"), format!("claim[{capability}].{key}[{id}]")),
                None => (id.to_owned(), format!("{key}[{id}]")),
            };
            kind == AssertionKind::Check && name(row, "at") != CHECK_POINT || keep(Address { kind, id, path }, row)
        });
    };
    visit(manifest, "proof", AssertionKind::Proof, None);
    visit(manifest, "contribution", AssertionKind::Check, None);
    for claim in rows_mut(manifest, "claim") {
        let capability = name(claim, "capability").to_owned();
        visit(claim, "probe", AssertionKind::Probe, Some(capability));
    }
}

impl Move {
    pub fn report(&self, walk: &mut Walk<'_>) {
        let Both { old: (from, old), new: (to, new) } = &self.0;
        let (effect, outcome) = match (from.kind == AssertionKind::Check, to.kind == AssertionKind::Check) {
            (false, true) => (Effect::Weakens, "whose failure blocks no install"),
            (true, false) => (Effect::Narrows, "whose failure blocks an install"),
            _ => (Effect::Neutral, "which checks the same"),
        };
        let summary = format!("{} {} becomes {} {}, {outcome}", title(from.kind), from.id, to.kind, to.id);
        let change = Change::new(MANIFEST_FILE, &to.path, effect, summary).between(&*from.path, &*to.path);
        walk.changes.push(change.on_lines(Some(old.line), Some(new.line)));

        let row = Both { old: Some(old), new: Some(new) };
        let who = format!("{} {}", title(to.kind), to.id);
        walk.table(MOVED, row, &Scope { path: to.path.clone(), who, ..Scope::top(row) });
    }
}

fn title(kind: AssertionKind) -> &'static str {
    match kind {
        AssertionKind::Proof => "Proof",
        AssertionKind::Probe => "Probe",
        AssertionKind::Check => "Check",
    }
}
