//! A new plugin widens in every way at once, so its changes are grouped by what an operator would ask.

use strum::IntoEnumIterator;

use crate::diff::{Change, Effect};
use crate::report::{Group, Line, Weight};
use crate::review::Review;

/// In the order that they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::Display)]
enum Topic {
    #[strum(to_string = "Unusual for a plugin")]
    Unusual,
    #[strum(to_string = "What it runs")]
    Runs,
    #[strum(to_string = "Data that it can reach")]
    Data,
    #[strum(to_string = "Network")]
    Network,
    #[strum(to_string = "Secrets")]
    Secrets,
    #[strum(to_string = "Privileges")]
    Privileges,
    #[strum(to_string = "Setting up")]
    Setup,
}

pub(super) fn by_topic(review: &Review, changes: &[Change]) -> Vec<Group> {
    let flows = review.comparison.flows.iter();
    let outside_hosts: Vec<&str> = flows.filter(|flow| flow.outside).map(|flow| flow.to.as_str()).collect();
    let mut groups = Vec::new();
    for topic in Topic::iter() {
        let lines = changes.iter().filter(|change| topic_of(change, &outside_hosts) == topic).map(Line::from);
        groups.push(Group::new(topic.to_string(), Weight::ToRead, lines));
    }
    groups
}

fn topic_of(change: &Change, outside_hosts: &[&str]) -> Topic {
    let keys = keys_of(&change.path);
    let keys: Vec<&str> = keys.split('.').collect();
    match keys[..] {
        ["recipe", ..] if outside_hosts.iter().any(|host| change.summary.contains(host)) => Topic::Unusual,
        ["service", "shape" | "replaces" | "criticality" | "outside", ..] | ["override", ..] => Topic::Unusual,
        ["service", "bind"] if change.new == "lan" => Topic::Unusual,
        ["plugin"] | ["service"] | ["service", "image" | "digest" | "args" | "built_on" | "schedule", ..] => {
            Topic::Runs
        }
        ["service", "takes_data" | "mount" | "shares_config" | "config_ro" | "config_path" | "tmpfs", ..]
        | ["service", "rebuilt" | "media_types", ..] => Topic::Data,
        ["service", "port" | "bind" | "publish" | "listens" | "contract" | "network" | "reaches" | "asks_for", ..]
        | ["ask" | "reach" | "wiring", ..] => Topic::Network,
        ["service", "env", ..] if change.new.get("url_of").is_some() => Topic::Network,
        ["service", "env", ..] if change.effect == Effect::Widens => Topic::Secrets,
        ["service", "upstream" | "certificate", ..] | ["secret", ..] | ["recipe", "pair" | "input", ..] => {
            Topic::Secrets
        }
        ["service", "env", ..] | ["recipe", ..] | ["plugin", "forms"] => Topic::Setup,
        ["service" | "requires" | "plugin", ..] if change.effect == Effect::Widens => Topic::Privileges,
        ["proof" | "claim" | "contribution", ..] => Topic::Runs,
        // What has no place here is not an everyday part of a plugin.
        _ => Topic::Unusual,
    }
}

/// `service[pear].mount[/data]` gives `service.mount`.
fn keys_of(path: &str) -> String {
    let (mut keys, mut depth) = (String::new(), 0_usize);
    for c in path.chars() {
        match c {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => keys.push(c),
            _ => {}
        }
    }
    keys
}
