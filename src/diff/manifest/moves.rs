//! Assertions that keep their question under another name, as when a probe becomes a proof.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::edit::Scope;
use super::spelling::{array_mut, rows_mut};
use super::tables::assertion::MOVED;
use super::walk::Walk;
use crate::diff::Both;
use crate::diff::change::Change;
use crate::diff::effect::Effect;
use crate::diff::nodes::{json, name};
use crate::diff::routine::Routine;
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

/// An assertion's content, in a form that compares as text.
struct Meaning {
    /// What it asks, and of which service.
    question: String,
    /// How it asks, and what it expects.
    answer: String,
}

pub struct Move(Both<(Address, Node)>);

/// Takes the assertions that moved out of both manifests.
pub fn take(manifests: &mut Both<Node>) -> Vec<Move> {
    let (old, new) = (survey(&mut manifests.old), survey(&mut manifests.new));
    let mut uses: HashMap<&str, usize> = HashMap::new();
    old.iter().chain(&new).for_each(|(address, _)| *uses.entry(&address.path).or_default() += 1);
    let is_stray = |(address, _): &&(Address, Meaning)| uses[address.path.as_str()] == 1;
    let mut gone: Vec<_> = old.iter().filter(is_stray).collect();
    let mut come: Vec<_> = new.iter().filter(is_stray).collect();
    let mut moved = pair_off(&mut gone, &mut come, |meaning| (&meaning.question, &meaning.answer));
    moved.extend(pair_off(&mut gone, &mut come, |meaning| &meaning.question));

    let mut taken: HashMap<_, Option<Node>> =
        moved.iter().flat_map(|&(from, to)| [(from.clone(), None), (to.clone(), None)]).collect();
    for manifest in [&mut manifests.old, &mut manifests.new] {
        retain(manifest, |address, row| taken.get_mut(&address).map(|slot| *slot = Some(row.clone())).is_none());
    }
    let mut take = |address: &Address| Some((address.clone(), taken.remove(address)??));
    moved.into_iter().filter_map(|(from, to)| Some(Move(Both { old: take(from)?, new: take(to)? }))).collect()
}

/// Takes out of both lists the assertions that have an equal key, and pairs them in order.
fn pair_off<'a, K: Hash + Eq>(
    gone: &mut Vec<&'a (Address, Meaning)>,
    come: &mut Vec<&'a (Address, Meaning)>,
    key: impl Fn(&'a Meaning) -> K,
) -> Vec<(&'a Address, &'a Address)> {
    let mut waiting: HashMap<K, Vec<&Address>> = HashMap::new();
    for (address, meaning) in gone.iter().copied().rev() {
        waiting.entry(key(meaning)).or_default().push(address);
    }
    let mut pairs = Vec::new();
    for (address, meaning) in come.iter().copied() {
        if let Some(from) = waiting.get_mut(&key(meaning)).and_then(Vec::pop) {
            pairs.push((from, address));
        }
    }
    let paired: HashSet<&Address> = pairs.iter().flat_map(|&(from, to)| [from, to]).collect();
    gone.retain(|(address, _)| !paired.contains(address));
    come.retain(|(address, _)| !paired.contains(address));
    pairs
}

/// Each assertion, with all that decides what it proves.
fn survey(manifest: &mut Node) -> Vec<(Address, Meaning)> {
    let canonical = |parts: &[Option<&Node>]| {
        let mut parts = serde_json::Value::from_iter(parts.iter().map(|part| part.map(json)));
        parts.sort_all_objects();
        parts.to_string()
    };
    let mut found = Vec::new();
    retain(manifest, |address, row| {
        let inner = |table, key| row.get(table)?.get(key);
        let question = [row.get("service"), inner("request", "method"), inner("request", "path"), inner("run", "args")];
        let answer = ["request", "run", "expect"].map(|key| row.get(key));
        found.push((address, Meaning { question: canonical(&question), answer: canonical(&answer) }));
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
        let row = Both { old: Some(old), new: Some(new) };
        let who = format!("{} {}", title(to.kind), to.id);
        let mut inner = Walk { index: walk.index, changes: Vec::new() };
        inner.table(MOVED, row, &Scope { path: to.path.clone(), who: who.clone(), ..Scope::top(row) });

        let in_expect = format!("{}.expect", to.path);
        let (mut demands, rest): (Vec<_>, Vec<_>) = inner.changes.into_iter().partition(|change| {
            change
                .path
                .split_at_checked(in_expect.len())
                .is_some_and(|(start, end)| start == in_expect && end.starts_with('.'))
        });
        let is_stricter = !demands.is_empty() && demands.iter().all(|change| change.effect == Effect::Narrows);
        let (effect, outcome) = match (from.kind == AssertionKind::Check, to.kind == AssertionKind::Check) {
            (false, true) => (Effect::Weakens, "whose failure blocks no install".to_owned()),
            (true, false) => (Effect::Narrows, "whose failure blocks an install".to_owned()),
            _ if is_stricter => {
                let gains = demands.drain(..).map(|change| change.summary.replacen(&who, "", 1));
                (Effect::Narrows, format!("which{}", gains.collect::<Vec<_>>().join(", and")))
            }
            _ if old.get("expect") == new.get("expect") => (Effect::Neutral, "which checks the same".to_owned()),
            _ => (Effect::Neutral, "which asks the same".to_owned()),
        };
        let summary = format!("{} {} becomes {} {}, {outcome}", title(from.kind), from.id, to.kind, to.id);
        let row = if effect == Effect::Narrows { Routine::StricterAssertion } else { Routine::SameAssertion };
        let change = Change::new(MANIFEST_FILE, &to.path, effect, summary).between(&*from.path, &*to.path);
        walk.changes.push(change.on_lines(Some(old.line), Some(new.line)).routine_as(row));
        walk.changes.extend(demands.into_iter().chain(rest));
    }
}

fn title(kind: AssertionKind) -> &'static str {
    match kind {
        AssertionKind::Proof => "Proof",
        AssertionKind::Probe => "Probe",
        AssertionKind::Check => "Check",
    }
}
