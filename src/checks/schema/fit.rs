//! Whether the manifest fits the format: by a published schema where there is one, else by the typed model.

use super::known::{self, CHOICES, TABLES};
use super::{MISSING_KEY, WRONG_SHAPE, unknown_value};
use crate::checks::Context;
use crate::checks::case::{Findings, quoted};
use crate::finding::{Finding, Severity};
use crate::plugin::document::{Node, Spot, Value};
use crate::plugin::manifest::{Mismatch, Parsed};
use crate::plugin::{MANIFEST_FILE, Plugin};
use crate::text::clip;

/// Keys that only lemonfiber's own stack may set.
const STACK_KEYS: &[&str] = &["grants", "depends_on", "host_managed", "profile", "last_release"];

crate::rules! {
    SCHEMA_VERSION = Error in Schema, "schema-version",
        why: "There is one version of the manifest format, and lemonfiber refuses any other.",
        fix: "Write `schema_version = 1`.";
    REFUSED_KEY = Error in Schema, "refused-key",
        why: "The format rules these out: a plugin grants itself nothing, a check runs no command, and a probe has no excuse.",
        fix: "Delete the key.";
    UNKNOWN_KEY = Undecided in Schema, "unknown-key",
        why: "lemonfiber refuses a key that it does not know, but the format grows in place and this may be a new one.",
        fix: "Correct or delete the key, or judge with the pinned lemonfiber or `--schema`.";
    MODEL_ONLY = Note in Schema, "contract-unread",
        why: "This plugin needs the target's own schema, vocabulary or contracts, and the core's contract/ folder could not be read.",
        fix: "Run again online, give a copy with --contract, or judge with the pinned lemonfiber.";
    NEWER_KEY = Note in Schema, "newer-key",
        why: "The published schema allows the key, but it is newer than lfreview, so no built-in rule read it.",
        fix: "Read what the key does, or judge with the pinned lemonfiber.";
}

pub fn check(plugin: &Plugin, context: &Context, found: &mut Findings) {
    let Some(parsed) = &plugin.parsed else { return };
    let top = parsed.document.top();
    let version = top.key("schema_version");
    if let Some(other) = version.node().and_then(Node::as_integer).filter(|&version| version != 1) {
        found.add(&SCHEMA_VERSION, version, format!("the manifest declares schema version {other}, not 1"));
    }
    let misfit = parsed.model.as_ref().err().map(|mismatch| misfit(mismatch, &parsed.document.text));
    let Some(schema) = context.schema() else {
        if let Some(Err(why)) = context.contract {
            found.push(
                MODEL_ONLY.found(format!("judged by lfreview's own model of the format: {why}")).in_file(MANIFEST_FILE),
            );
        }
        found.extend(misfit);
        unknown_keys(parsed, found);
        if parsed.model.is_ok() {
            tables(top, found);
            choices(top, found);
        }
        return;
    };
    let violations = schema.violations(&parsed.document);
    if violations.is_empty() {
        // The manifest is sound, but with no model of it neither its proofs nor its reach were judged.
        let remedy = "The schema accepts this, so it is newer than lfreview: judge with the pinned lemonfiber.";
        found.extend(misfit.map(|misfit| misfit.weighing(Severity::Undecided).fix(remedy)));
        found.extend(parsed.unknown_keys.iter().map(|key| {
            NEWER_KEY
                .found(format!("{} is allowed by the schema, and otherwise unjudged", quoted(&key.path)))
                .at(MANIFEST_FILE, key.line)
        }));
    }
    found.extend(violations);
}

fn misfit(Mismatch { message, line }: &Mismatch, text: &str) -> Finding {
    let finding = match message.strip_prefix("missing field ") {
        Some(key) => MISSING_KEY.found(format!("the required key {key} is missing")),
        None => {
            let written = text.lines().nth(*line as usize - 1).unwrap_or_default();
            WRONG_SHAPE.found(format!("{}, in {}", clip(&in_plain_words(message), 200), quoted(written.trim())))
        }
    };
    finding.at(MANIFEST_FILE, *line)
}

/// serde names Rust's types, which mean nothing to a manifest's author.
fn in_plain_words(message: &str) -> String {
    let Some((written, wanted)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    let wanted = match wanted {
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" => "a whole number, not negative",
        "i64" => "a whole number",
        "a sequence" => "an array",
        table if table == "a map" || table.starts_with("struct ") => "a table",
        other => other,
    };
    let written = match written.split_once(": ").map_or(written, |(_, value)| value) {
        "map" => "a table",
        "sequence" => "an array",
        other => other,
    };
    format!("expected {wanted}, found {written}")
}

fn unknown_keys(parsed: &Parsed, found: &mut Findings) {
    for key in &parsed.unknown_keys {
        let table = key.path.strip_suffix(&key.name).unwrap_or_default().trim_end_matches('.');
        let finding = if is_refused(table, &key.name) {
            REFUSED_KEY.found(format!("a plugin may not set {}", quoted(&key.path)))
        } else {
            let finding = UNKNOWN_KEY.found(format!("{} is not a key that this version knows", quoted(&key.path)));
            known::suggesting(finding, &key.name, known::keys_of(table))
        };
        found.push(finding.at(MANIFEST_FILE, key.line));
    }
}

fn is_refused(table: &str, key: &str) -> bool {
    let table: String = table.chars().filter(|c| !c.is_ascii_digit()).collect();
    match table.as_str() {
        "plugin" | "service[]" => STACK_KEYS.contains(&key),
        "contribution[]" => key == "run",
        "claim[].probe[]" => key == "expected",
        _ => false,
    }
}

/// serde fills a struct from an array too, by position. lemonfiber's schema does not.
fn tables(top: Spot, found: &mut Findings) {
    for (pattern, _) in TABLES {
        known::each(top, pattern, &mut |spot| {
            if spot.node().and_then(Node::as_array).is_some() {
                found.add(&WRONG_SHAPE, spot, format!("expected a table, found an array, at `{pattern}`"));
            }
        });
    }
}

fn choices(top: Spot, found: &mut Findings) {
    for (pattern, words) in CHOICES {
        known::each(top, pattern, &mut |spot| {
            let Some(node) = spot.node() else { return };
            let key = pattern.trim_end_matches(".*").rsplit('.').next().unwrap_or(pattern);
            match (key, &node.value) {
                (_, Value::String(word)) if words().contains(&word.as_str()) => {}
                (_, Value::String(word)) => found.push(spot.mark(unknown_value(key, word, words()))),
                ("minted", Value::Boolean(_)) | ("user_mode", Value::Table(_)) => {}
                _ => found.add(
                    &WRONG_SHAPE,
                    spot,
                    format!("`{key}` is not a quoted word: one of {}", words().join(", ")),
                ),
            }
        });
    }
}
