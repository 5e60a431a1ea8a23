//! Which flows are new, kept or gone: those of recipes, and the secrets that are handed to services.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use super::Both;
use super::index::ManifestIndex;
use super::nodes::{bounded, entries, name, rows, text};
use crate::plugin::document::Node;
use crate::plugin::flows::{Source, is_outside};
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
    /// No call carries the value, but it decides whether one is made, which tells the destination about it.
    pub guard: bool,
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

/// The flows of both revisions: new ones first, and among those the ones that leave the machine.
pub(super) fn between(plugins: Both<Option<&Plugin>>, index: &Both<ManifestIndex<'_>>) -> Vec<Flow> {
    let mut before = flows_of(plugins.old, &index.old);
    let mut flows = Vec::new();
    for (key, flow) in flows_of(plugins.new, &index.new) {
        let is_kept = before.swap_remove(&key).is_some_and(|was| covers(&was, &flow));
        flows.push(Flow { status: if is_kept { FlowStatus::Kept } else { FlowStatus::New }, ..flow });
    }
    flows.extend(before.into_values().map(|flow| Flow { status: FlowStatus::Gone, ..flow }));
    flows.sort_by_key(|flow| (flow.status, !flow.outside, flow.file != MANIFEST_FILE, flow.line));
    flows
}

/// Whether a flow lets no more through than it did.
fn covers(was: &Flow, now: &Flow) -> bool {
    (was.sent, !was.guard) >= (now.sent, !now.guard) && was.release.is_some() >= now.release.is_some()
}

fn flows_of(plugin: Option<&Plugin>, index: &ManifestIndex<'_>) -> IndexMap<(String, Source, String, Route), Flow> {
    let mut flows = IndexMap::new();
    let Some((plugin, document)) = plugin.zip(plugin.and_then(Plugin::document)) else { return flows };
    let all = [in_recipes(&document.root, index), in_services(&document.root, index), in_starting_files(plugin, index)];
    for flow in all.into_iter().flatten() {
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
        guard: false,
        status: FlowStatus::New,
        file,
        line,
    }
}

fn in_recipes(manifest: &Node, index: &ManifestIndex<'_>) -> Vec<Flow> {
    let sending = |id, value, to, line| flow(value, index.value(id, value), to, Route::Recipe(id.to_owned()), line);
    let mut flows = Vec::new();
    for recipe in rows(manifest, "recipe") {
        for pair in rows(recipe, "pair") {
            let (id, value, to) = (name(recipe, "id"), name(pair, "value"), name(pair, "to"));
            let release = text(pair, "release").map(str::to_owned);
            let sent = index.sends(id, value, to);
            let guard = sent.is_some_and(|sent| sent.only_by_a_guard);
            flows.push(Flow { release, sent: sent.is_some(), guard, ..sending(id, value, to, pair.line) });
        }
    }
    for (&(id, value, to), sent) in &index.sent {
        flows.push(Flow { guard: sent.only_by_a_guard, ..sending(id, value, to, sent.line) });
    }
    flows
}

fn in_services(manifest: &Node, index: &ManifestIndex<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for service in rows(manifest, "service") {
        let env = entries(service, "env").map(|(variable, node)| (Route::Environment(variable.to_owned()), node));
        let upstream = entries(service, "upstream").map(|(field, node)| (Route::Upstream(field.to_owned()), node));
        for (route, node) in env.chain(upstream) {
            if let Some(secret) = text(node, "secret").map(bounded) {
                flows.push(flow(secret, index.secret(secret), name(service, "id"), route, node.line));
            }
        }
    }
    flows
}

fn in_starting_files(plugin: &Plugin, index: &ManifestIndex<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for (path, file) in plugin.files.iter().filter(|(_, file)| file.role == Role::Starting) {
        let service = path.split('/').nth(1).unwrap_or_default();
        let content = String::from_utf8_lossy(&file.bytes);
        for placeholder in placeholders(&content).into_iter().filter(|placeholder| placeholder.is_closed) {
            let (secret, route) = (bounded(placeholder.id.trim()), Route::StartingFile(path.clone()));
            let hash = HASHES.into_iter().find(|hash| placeholder.form == Some(hash));
            flows.push(Flow { hash, ..flow(secret, index.secret(secret), service, route, placeholder.line) });
        }
    }
    flows
}
