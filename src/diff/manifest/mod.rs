//! Changes to `plugin.toml`, by meaning.
//!
//! Both revisions are brought to one spelling, then walked side by side. What a change to each field
//! means is written in [`tables`]; whatever those do not name comes out as unknown.

mod coverage;
mod edit;
mod field;
mod moves;
mod rows;
mod spelling;
mod tables;
mod walk;

use toml_parser::lexer::TokenKind;

pub use self::coverage::{KeyRow, key_rows};
use self::edit::Scope;
use self::walk::Walk;
use super::Both;
use super::change::{Change, Rank};
use super::effect::Effect;
use super::index::ManifestIndex;
use super::nodes::{json, name};
use super::routine::Routine;
use super::text::first_changed_line;
use crate::plugin::document::Document;
use crate::plugin::manifest::Mismatch;
use crate::plugin::{MANIFEST_FILE, Plugin};
use crate::text::clip;

pub fn changes(old: Option<&Plugin>, new: &Plugin) -> Vec<Change> {
    if old.is_some_and(|old| old.bytes(MANIFEST_FILE) == new.bytes(MANIFEST_FILE)) {
        return Vec::new();
    }
    let Some(after) = new.document() else {
        let fault = new.faults.iter().find(|fault| fault.path.as_deref() == Some(MANIFEST_FILE));
        let why = fault.map(|fault| format!(": {}", clip(&fault.message, 120))).unwrap_or_default();
        let change = unknown(format!("The manifest cannot be read, so it could mean anything{why}"));
        return vec![change.on_lines(None, fault.and_then(|fault| fault.line))];
    };

    let mut changes = match old.map(Plugin::document) {
        Some(Some(before)) => between(Both { old: before, new: after }),
        Some(None) => {
            let excuse = unknown("The old manifest cannot be read, so all of the new one is shown");
            [vec![excuse], everything(after)].concat()
        }
        None => everything(after),
    };
    if let Some(found) = mismatch(new)
        && old.and_then(mismatch).is_none_or(|known| known.message != found.message)
    {
        let summary = format!("The manifest does not fit the format: {}", clip(&found.message, 120));
        changes.push(unknown(summary).on_lines(None, Some(found.line)));
    }
    changes
}

fn between(documents: Both<&Document>) -> Vec<Change> {
    let mut manifests = documents.map(|document| document.root.clone());
    let respelled = spelling::unify(&mut manifests);
    let moves = moves::take(&mut manifests);

    let manifests = manifests.as_ref();
    let mut walk = Walk { index: &manifests.map(ManifestIndex::of), changes: Vec::new() };
    walk.table(tables::MANIFEST, manifests.map(Some), &Scope::top(manifests.map(Some)));
    moves.iter().for_each(|moved| moved.report(&mut walk));

    let summary = match (respelled, comments(documents.old) != comments(documents.new)) {
        (true, true) => "The manifest's comments and older spellings change, with the same meaning",
        (true, false) => "The manifest's older spellings change, with the same meaning",
        (false, true) => "The manifest's comments change",
        (false, false) if walk.changes.is_empty() => "The manifest's layout changes, with the same meaning",
        (false, false) => return walk.changes,
    };
    let line = first_changed_line(documents.old.text.as_bytes(), documents.new.text.as_bytes());
    let change = Change::new(MANIFEST_FILE, "", Effect::Neutral, summary).routine_as(Routine::Layout);
    walk.changes.push(change.on_lines(line, line).ranked(Rank::Low));
    walk.changes
}

/// All that a plugin may do, under one line that says what it is.
fn everything(document: &Document) -> Vec<Change> {
    let mut manifest = document.root.clone();
    spelling::modernise(&mut manifest);
    let about = manifest.get("plugin").unwrap_or(&manifest);
    let summary = format!("Adds the plugin {} {}", name(about, "id"), name(about, "version"));
    let headline = Change::new(MANIFEST_FILE, "plugin", Effect::Widens, summary.trim_end()).ranked(Rank::Top);

    let index = Both { old: ManifestIndex::default(), new: ManifestIndex::of(&manifest) };
    let mut walk =
        Walk { index: &index, changes: vec![headline.between((), json(about)).on_lines(None, Some(about.line))] };
    let manifests = Both { old: None, new: Some(&manifest) };
    walk.table(tables::MANIFEST, manifests, &Scope::top(manifests));
    walk.changes
}

/// A document's comments, in sorted order.
fn comments(document: &Document) -> Vec<&str> {
    let tokens = toml_parser::Source::new(&document.text).lex().filter(|token| token.kind() == TokenKind::Comment);
    let mut comments: Vec<_> = tokens.map(|token| &document.text[token.span().start()..token.span().end()]).collect();
    comments.sort_unstable();
    comments
}

fn unknown(summary: impl Into<String>) -> Change {
    Change::new(MANIFEST_FILE, "", Effect::Unknown, summary).ranked(Rank::Top)
}

fn mismatch(plugin: &Plugin) -> Option<&Mismatch> {
    plugin.parsed.as_ref()?.model.as_ref().err()
}

#[cfg(test)]
mod tests;
