//! Look-ups in one manifest, for sentences that depend on more than the field that changed.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::nodes::{bounded, name, rows};
use crate::plugin::document::{Node, Spot};
use crate::plugin::flows::{RecipeFlows, Source, Way};

/// Every name in it is [bounded].
#[derive(Default)]
pub struct ManifestIndex<'a> {
    pub services: HashMap<&'a str, &'a Node>,
    /// The services that provide each capability.
    pub providers: HashMap<&'a str, Vec<&'a str>>,
    /// Every destination of a call or a pair.
    pub destinations: HashSet<&'a str>,
    /// Every service that a secret is `of`.
    pub secret_owners: HashSet<&'a str>,
    /// By recipe, value and destination.
    pub sent: IndexMap<(&'a str, &'a str, &'a str), Sent>,
    secrets: HashMap<&'a str, &'a str>,
    /// By recipe and value.
    sources: HashMap<(&'a str, &'a str), Source<&'a str>>,
}

/// How a recipe's steps let one value reach one destination.
#[derive(Clone, Copy)]
pub struct Sent {
    /// No call carries the value, but it decides whether one is made.
    pub only_by_a_guard: bool,
    pub line: u32,
}

impl<'a> ManifestIndex<'a> {
    pub fn of(manifest: &'a Node) -> Self {
        let mut index = Self::default();
        for service in rows(manifest, "service") {
            index.services.entry(name(service, "id")).or_insert(service);
            for capability in rows(service, "provides").iter().filter_map(Node::as_str) {
                index.providers.entry(bounded(capability)).or_default().push(name(service, "id"));
            }
        }
        for secret in rows(manifest, "secret") {
            index.secrets.entry(name(secret, "id")).or_insert(name(secret, "of"));
        }
        index.secret_owners.extend(index.secrets.values());
        for recipe in rows(manifest, "recipe") {
            index.add_recipe(recipe);
        }
        index
    }

    fn add_recipe(&mut self, recipe: &'a Node) {
        let (id, flows) = (name(recipe, "id"), RecipeFlows::of(Spot::in_manifest(recipe)));
        for (name, value) in flows.values {
            self.sources.entry((id, bounded(name))).or_insert(value.source.map(bounded));
        }
        for step in flows.steps {
            let to = bounded(step.to);
            self.destinations.insert(to);
            for used in step.uses {
                let sent = Sent { only_by_a_guard: used.way == Way::Guard, line: used.spot.line() };
                let first = self.sent.entry((id, bounded(used.name), to)).or_insert(sent);
                if first.only_by_a_guard && !sent.only_by_a_guard {
                    *first = sent;
                }
            }
        }
        self.destinations.extend(rows(recipe, "pair").iter().map(|pair| name(pair, "to")));
    }

    pub fn value(&self, recipe: &str, value: &str) -> Source {
        self.sources.get(&(recipe, value)).map_or(Source::Undeclared, |source| source.map(str::to_owned))
    }

    pub fn secret(&self, id: &str) -> Source {
        match self.secrets.get(id) {
            Some(of) if self.services.contains_key(of) => Source::Secret((*of).to_owned()),
            Some(of) => Source::Credential((*of).to_owned()),
            None => Source::Undeclared,
        }
    }

    pub fn sends(&self, recipe: &str, value: &str, to: &str) -> Option<Sent> {
        self.sent.get(&(recipe, value, to)).copied()
    }
}
