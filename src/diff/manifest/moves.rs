//! Assertions that keep their question under another name, as when a probe becomes a proof.

use std::collections::HashMap;

use super::edit::Scope;
use super::spelling::{array_mut, rows_mut};
use super::tables::assertion::MOVED;
use super::walk::Walk;
use crate::diff::Both;
use crate::diff::change::Change;
use crate::diff::effect::Effect;
use crate::diff::nodes::{json, name};
use crate::diff::renames::Renames;
use crate::diff::routine::Routine;
use crate::plugin::MANIFEST_FILE;
use crate::plugin::document::Node;
use crate::plugin::manifest::assertion::{AssertionKind, CHECK_POINT};

/// Where an assertion is written.
struct Address {
    kind: AssertionKind,
    id: String,
    path: String,
}

/// An assertion's content, in a form that compares as text.
struct Meaning {
    path: String,
    /// What it asks, and of which service.
    question: String,
    /// How it asks, and what it expects.
    answer: String,
}

/// One assertion, where each revision has it.
pub struct Move(Both<(Address, Node)>);

/// Takes the assertions that moved out of both manifests.
pub fn take(manifests: &mut Both<Node>) -> Vec<Move> {
    let meanings = Both { old: survey(&mut manifests.old), new: survey(&mut manifests.new) };
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for meaning in meanings.old.iter().chain(&meanings.new) {
        *uses.entry(&meaning.path).or_default() += 1;
    }
    let strays = meanings.as_ref().map(|all| all.iter().filter(|meaning| uses[meaning.path.as_str()] == 1));
    let mut renames = Renames::default();
    renames.follow(strays.clone().map(|all| all.map(|it| ((&it.question, &it.answer), it.path.as_str()))));
    renames.follow(strays.map(|all| all.map(|it| (&it.question, it.path.as_str()))));

    let mut taken = HashMap::new();
    for manifest in [&mut manifests.old, &mut manifests.new] {
        retain(manifest, |address, row| {
            let stays = !renames.pairs(&address.path);
            if !stays {
                taken.insert(address.path.clone(), (address, row.clone()));
            }
            stays
        });
    }
    let pairs = renames.sources.into_iter();
    pairs.filter_map(|(to, from)| Some(Move(Both { old: taken.remove(from)?, new: taken.remove(to)? }))).collect()
}

/// Each assertion, with all that decides what it proves.
fn survey(manifest: &mut Node) -> Vec<Meaning> {
    let mut found = Vec::new();
    retain(manifest, |address, row| {
        let inner = |table, key| row.get(table)?.get(key);
        let question = [row.get("service"), inner("request", "method"), inner("request", "path"), inner("run", "args")];
        let answer = ["request", "run", "expect"].map(|key| row.get(key));
        found.push(Meaning { path: address.path, question: canonical(&question), answer: canonical(&answer) });
        true
    });
    found
}

fn canonical(parts: &[Option<&Node>]) -> String {
    let mut parts = serde_json::Value::from_iter(parts.iter().map(|part| part.map(json)));
    parts.sort_all_objects();
    parts.to_string()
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

        let in_expect = format!("{}.expect.", to.path);
        let (mut demands, rest): (Vec<_>, Vec<_>) =
            inner.changes.into_iter().partition(|change| change.path.starts_with(&in_expect));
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
