//! Where a plugin sends values: through its recipes, and by handing secrets to its services.

use std::collections::{HashMap, HashSet};
use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use super::nodes::{bounded, entries, name, rows, text};
use crate::plugin::document::Node;
use crate::plugin::manifest::recipe::substitutions;
use crate::plugin::placeholders::{HASHES, placeholders};
use crate::plugin::{MANIFEST_FILE, Plugin, Role};

/// One value going to one destination.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flow {
    pub value: String,
    pub source: Source,
    /// `bcrypt` or `pbkdf2`, where only a hash of the value goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<&'static str>,
    /// A service's id, or a host.
    pub to: String,
    /// Whether the value leaves the machine.
    pub outside: bool,
    pub route: Route,
    /// The author's reason for letting a captured value leave its service.
    pub release: Option<String>,
    /// False where a pair allows the flow, but no call makes it.
    pub sent: bool,
    pub status: FlowStatus,
    pub file: String,
    /// For a flow that is gone, in the old file.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FlowStatus {
    New,
    Kept,
    Gone,
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "kebab-case")]
pub enum Source {
    Operator,
    /// The credential of a service that is not the plugin's own.
    Credential(String),
    /// Captured from what this service or host answered.
    Answer(String),
    /// A secret of one of the plugin's own services.
    Secret(String),
    Undeclared,
}

/// How a value travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "kebab-case")]
pub enum Route {
    Recipe(String),
    Environment(String),
    Upstream(String),
    StartingFile(String),
}

impl Flow {
    /// What goes, as a sentence names it.
    pub fn describe(&self) -> String {
        let value = self.source.describe(&self.value);
        match self.hash {
            Some(hash) => format!("a {hash} hash of {value}"),
            None => value,
        }
    }
}

impl Source {
    /// The value as a sentence names it, such as "the operator's pin".
    pub fn describe(&self, value: &str) -> String {
        match self {
            Self::Operator => format!("the operator's {value}"),
            Self::Credential(of) => format!("{of}'s credential {value}"),
            Self::Answer(from) => format!("{value} (from {from})"),
            Self::Secret(_) => format!("the secret {value}"),
            Self::Undeclared => format!("the undeclared value {value}"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("the operator"),
            Self::Credential(of) => write!(f, "{of}'s credential"),
            Self::Answer(from) => write!(f, "{from}'s answer"),
            Self::Secret(of) => write!(f, "{of}'s secret"),
            Self::Undeclared => f.write_str("undeclared"),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recipe(id) => write!(f, "recipe {id}"),
            Self::Environment(variable) => write!(f, "env {variable}"),
            Self::Upstream(field) => write!(f, "upstream {field}"),
            Self::StartingFile(path) => f.write_str(path),
        }
    }
}

/// Who is who in one manifest.
#[derive(Default)]
pub(super) struct Cast<'a> {
    pub services: HashMap<&'a str, &'a Node>,
    /// The services that provide each capability.
    pub providers: HashMap<&'a str, Vec<&'a str>>,
    /// Every destination of a call or a pair.
    pub destinations: HashSet<&'a str>,
    /// Every service that a secret is `of`.
    pub secret_owners: HashSet<&'a str>,
    /// Each recipe, value and destination that a call joins, with the line of the first such call.
    sent: IndexMap<(&'a str, &'a str, &'a str), u32>,
    secrets: HashMap<&'a str, &'a str>,
    values: HashMap<(&'a str, &'a str), Source>,
}

impl<'a> Cast<'a> {
    pub fn of(manifest: &'a Node) -> Self {
        let mut cast = Self::default();
        cast.services.extend(rows(manifest, "service").iter().rev().map(|service| (name(service, "id"), service)));
        for service in rows(manifest, "service") {
            for capability in rows(service, "provides").iter().filter_map(Node::as_str) {
                cast.providers.entry(bounded(capability)).or_default().push(name(service, "id"));
            }
        }
        cast.secrets.extend(rows(manifest, "secret").iter().rev().map(|row| (name(row, "id"), name(row, "of"))));
        cast.secret_owners.extend(cast.secrets.values());
        rows(manifest, "recipe").iter().for_each(|recipe| cast.add_recipe(recipe));
        cast
    }

    fn add_recipe(&mut self, recipe: &'a Node) {
        let id = name(recipe, "id");
        for input in rows(recipe, "input") {
            let source = match name(input, "origin") {
                "operator" => Source::Operator,
                "credential-store" => Source::Credential(name(input, "of").to_owned()),
                _ => Source::Undeclared,
            };
            self.values.entry((id, name(input, "name"))).or_insert(source);
        }
        for (step, call) in rows(recipe, "step").iter().filter_map(|step| Some((step, step.get("call")?))) {
            let to = name(call, "to");
            self.destinations.insert(to);
            for value in carried(call) {
                self.sent.entry((id, value, to)).or_insert(call.line);
            }
            for capture in rows(step, "capture") {
                self.values.entry((id, name(capture, "name"))).or_insert_with(|| Source::Answer(to.to_owned()));
            }
        }
        self.destinations.extend(rows(recipe, "pair").iter().map(|pair| name(pair, "to")));
    }

    pub fn value(&self, recipe: &str, value: &str) -> Source {
        self.values.get(&(recipe, value)).cloned().unwrap_or(Source::Undeclared)
    }

    pub fn secret(&self, id: &str) -> Source {
        match self.secrets.get(id) {
            Some(of) if self.services.contains_key(of) => Source::Secret((*of).to_owned()),
            Some(of) => Source::Credential((*of).to_owned()),
            None => Source::Undeclared,
        }
    }

    pub fn sends(&self, recipe: &str, value: &str, to: &str) -> bool {
        self.sent.contains_key(&(recipe, value, to))
    }
}

/// A service's id is one label, so anything with a dot or a colon is somewhere else.
pub(super) fn is_outside(destination: &str) -> bool {
    destination.contains(['.', ':'])
}

/// The values that a call substitutes anywhere, even where the reach rules would refuse it.
pub(super) fn carried(call: &Node) -> impl Iterator<Item = &str> {
    let headers = entries(call, "headers").filter_map(|(_, value)| value.as_str());
    text(call, "path").into_iter().chain(headers).chain(text(call, "body")).flat_map(substitutions).map(bounded)
}

/// The flows of both revisions: new ones first, and among those the ones that leave the machine.
pub(super) fn between(old: Option<&Plugin>, new: Option<&Plugin>) -> Vec<Flow> {
    let mut before = old.map(flows_of).unwrap_or_default();
    let mut flows = Vec::new();
    for (key, flow) in new.map(flows_of).unwrap_or_default() {
        let covers = |was: Flow| was.sent >= flow.sent && was.release.is_some() >= flow.release.is_some();
        let status = if before.swap_remove(&key).is_some_and(covers) { FlowStatus::Kept } else { FlowStatus::New };
        flows.push(Flow { status, ..flow });
    }
    flows.extend(before.into_values().map(|flow| Flow { status: FlowStatus::Gone, ..flow }));
    flows.sort_by_key(|flow| (flow.status, !flow.outside, flow.file != MANIFEST_FILE, flow.line));
    flows
}

fn flows_of(plugin: &Plugin) -> IndexMap<(String, Source, String, Route), Flow> {
    let Some(manifest) = plugin.document().map(|document| &document.root) else { return IndexMap::new() };
    let cast = Cast::of(manifest);
    let mut flows = IndexMap::new();
    for flow in [in_recipes(manifest, &cast), in_services(manifest, &cast), in_starting_files(plugin, &cast)].concat() {
        flows.entry((flow.describe(), flow.source.clone(), flow.to.clone(), flow.route.clone())).or_insert(flow);
    }
    flows
}

fn flow(value: &str, source: Source, to: &str, route: Route, line: u32) -> Flow {
    let file = if let Route::StartingFile(path) = &route { path } else { MANIFEST_FILE }.to_owned();
    let outside = matches!(route, Route::Recipe(_)) && is_outside(to);
    let (value, to) = (value.to_owned(), to.to_owned());
    Flow {
        value,
        source,
        hash: None,
        to,
        outside,
        route,
        release: None,
        sent: true,
        status: FlowStatus::New,
        file,
        line,
    }
}

fn in_recipes(manifest: &Node, cast: &Cast<'_>) -> Vec<Flow> {
    let sending = |id, value, to, line| flow(value, cast.value(id, value), to, Route::Recipe(id.to_owned()), line);
    let mut flows = Vec::new();
    for recipe in rows(manifest, "recipe") {
        for pair in rows(recipe, "pair") {
            let (id, value, to) = (name(recipe, "id"), name(pair, "value"), name(pair, "to"));
            let release = text(pair, "release").map(str::to_owned);
            flows.push(Flow { release, sent: cast.sends(id, value, to), ..sending(id, value, to, pair.line) });
        }
    }
    flows.extend(cast.sent.iter().map(|(&(id, value, to), &line)| sending(id, value, to, line)));
    flows
}

fn in_services(manifest: &Node, cast: &Cast<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for service in rows(manifest, "service") {
        let env = entries(service, "env").map(|(variable, node)| (Route::Environment(variable.to_owned()), node));
        let upstream = entries(service, "upstream").map(|(field, node)| (Route::Upstream(field.to_owned()), node));
        flows.extend(env.chain(upstream).filter_map(|(route, node)| {
            let secret = bounded(text(node, "secret")?);
            Some(flow(secret, cast.secret(secret), name(service, "id"), route, node.line))
        }));
    }
    flows
}

fn in_starting_files(plugin: &Plugin, cast: &Cast<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for (path, file) in plugin.files.iter().filter(|(_, file)| file.role == Role::Starting) {
        let service = path.split('/').nth(1).unwrap_or_default();
        let content = String::from_utf8_lossy(&file.bytes);
        for placeholder in placeholders(&content).into_iter().filter(|placeholder| placeholder.is_closed) {
            let (secret, route) = (bounded(placeholder.id.trim()), Route::StartingFile(path.clone()));
            let hash = HASHES.into_iter().find(|hash| placeholder.form == Some(hash));
            flows.push(Flow { hash, ..flow(secret, cast.secret(secret), service, route, placeholder.line) });
        }
    }
    flows
}
