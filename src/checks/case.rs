//! What each rule family is handed, and what it writes to.

use std::collections::HashMap;
use std::hash::Hash;

use super::Context;
use crate::finding::{Finding, Rule};
use crate::plugin::document::Spot;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::manifest::recipe::{Recipe, Step};
use crate::plugin::manifest::service::Service;
use crate::plugin::{Manifest, Plugin};
use crate::text::clip;

/// A plugin whose manifest fits the model.
pub struct Case<'a> {
    pub plugin: &'a Plugin,
    pub context: &'a Context<'a>,
    pub manifest: &'a Manifest,
    pub top: Spot<'a>,
    pub assertions: Vec<Assertion<'a>>,
    /// The plugin's own services, by id.
    pub services: HashMap<&'a str, &'a Service>,
}

impl<'a> Case<'a> {
    pub fn of(plugin: &'a Plugin, context: &'a Context<'a>) -> Option<Self> {
        let (manifest, top) = (plugin.manifest()?, plugin.document()?.top());
        let services = manifest.services.iter().rev().map(|service| (service.id.as_str(), service)).collect();
        Some(Self { plugin, context, manifest, top, assertions: plugin.assertions(), services })
    }

    pub fn recipes(&self) -> impl Iterator<Item = (&'a Recipe, Spot<'a>)> + use<'a> {
        rows(self.top, "recipe", &self.manifest.recipes)
    }

    /// Those of every recipe.
    pub fn steps(&self) -> impl Iterator<Item = (&'a Step, Spot<'a>)> + use<'a> {
        self.recipes().flat_map(|(recipe, spot)| rows(spot, "step", &recipe.steps))
    }
}

/// What the rules have found in one plugin so far, in no order.
#[derive(Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn add(&mut self, rule: &Rule, spot: Spot, message: impl Into<String>) {
        self.push(spot.mark(rule.found(message)));
    }

    /// Reports each row whose identity an earlier row already has.
    pub fn repeats<'a, Id: AsRef<str> + Eq + Hash>(
        &mut self,
        rule: &Rule,
        what: &str,
        rows: impl IntoIterator<Item = (Id, Spot<'a>)>,
    ) {
        let mut first_lines = HashMap::new();
        for (id, spot) in rows {
            if let Some(line) = first_lines.get(&id) {
                self.add(rule, spot, format!("{what} {} is already declared on line {line}", quoted(id.as_ref())));
            } else {
                first_lines.insert(id, spot.line());
            }
        }
    }

    pub fn push(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.0.extend(findings);
    }

    pub fn ranked(mut self) -> Vec<Finding> {
        self.0.sort_by(|a, b| (a.stage, a.severity, &a.path, a.line).cmp(&(b.stage, b.severity, &b.path, b.line)));
        self.0.dedup();
        self.0
    }
}

/// Each item of the array written at `key`, beside its position.
pub fn rows<'a, T>(
    parent: Spot<'a>,
    key: &str,
    items: &'a [T],
) -> impl Iterator<Item = (&'a T, Spot<'a>)> + use<'a, T> {
    let array = parent.key(key);
    items.iter().enumerate().map(move |(index, item)| (item, array.item(index)))
}

/// A stranger's text inside a message. The bound keeps a report no larger than its input.
pub fn quoted(text: &str) -> String {
    format!("`{}`", clip(text, 160))
}
