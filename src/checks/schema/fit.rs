//! Whether the manifest fits the format: by a published schema where there is one, else by the typed model.

use super::keys;
use crate::checks::Context;
use crate::checks::case::Findings;
use crate::finding::{Finding, Severity};
use crate::plugin::document::Node;
use crate::plugin::{MANIFEST_FILE, Plugin};

crate::rules! {
    SCHEMA_VERSION = Error in Schema, "schema-version",
        why: "There is one version of the manifest format, and lemonfiber refuses any other.",
        fix: "Write `schema_version = 1`.";
    MODEL_ONLY = Note in Schema, "contract-unread",
        why: "This plugin needs the target's own schema, vocabulary or contracts, and the core's contract/ folder could not be read.",
        fix: "Run again online, give a copy with --contract, or use `--judge pinned`.";
    NEWER_KEY = Note in Schema, "newer-key",
        why: "The published schema allows the key, but it is newer than lfreview, so no built-in rule read it.",
        fix: "Read what the key does, or run again with `--judge pinned`.";
}

pub fn check(plugin: &Plugin, context: &Context, found: &mut Findings) {
    let Some(parsed) = &plugin.parsed else { return };
    let top = parsed.document.top();
    let version = top.key("schema_version");
    if let Some(other) = version.node().and_then(Node::as_integer).filter(|&version| version != 1) {
        found.add(&SCHEMA_VERSION, version, format!("the manifest declares schema version {other}, not 1"));
    }
    let Some(schema) = context.schema() else {
        if let Some(Err(why)) = context.contract {
            let message = format!("judged by lfreview's own model of the format: {why}");
            found.push(MODEL_ONLY.found(message).in_file(MANIFEST_FILE));
        }
        found.extend(keys::misfits(parsed).into_findings());
        return;
    };
    let violations = schema.violations(&parsed.document);
    if violations.is_empty() {
        let misfits = keys::misfits(parsed);
        if parsed.model.is_err() {
            // The manifest is sound, but with no model of it neither its proofs nor its reach were judged.
            let remedy = "The schema accepts this, so it is newer than lfreview. Run again with `--judge pinned`.";
            found.extend(misfits.malformed.into_iter().map(|misfit| misfit.weighing(Severity::Undecided).fix(remedy)));
        }
        for (path, unknown) in misfits.unknown_keys.into_iter().chain(misfits.refused) {
            let note = NEWER_KEY.found(format!("{path} is allowed by the schema, and otherwise unjudged"));
            found.push(Finding { line: unknown.line, ..note.in_file(MANIFEST_FILE) });
        }
    }
    found.extend(violations);
}
