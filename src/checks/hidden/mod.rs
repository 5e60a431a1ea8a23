//! Characters that make a file say something other than what it shows.

mod escapes;
mod ordinary;

use std::cell::LazyCell;
use std::collections::HashSet;

use self::escapes::{Decoded, Escapes};
use super::Context;
use super::case::{Findings, quoted};
use super::unreadable::as_text;
use crate::finding::Stage;
use crate::plugin::document::{Document, Node, Value};
use crate::plugin::{Plugin, Role};
use crate::text::{counted, is_hidden};

/// Of one file. The last of them counts the rest.
const MOST_LINES: usize = 10;

crate::rules! {
    HIDDEN_CHARACTER = Warning in Catalogue, "hidden-character",
        why: "An invisible, control or reordering character lets a name or a line read as one thing and be another.",
        fix: "Delete the character, unless the text needs it.";
}

pub fn check(plugin: &Plugin, _: &Context, found: &mut Findings) {
    for (path, file) in &plugin.files {
        if let Some(hidden) = first_in(path, Escapes::None, |_| true).or(path.contains('\t').then_some(('\t', false))) {
            let message = format!("the path {} holds {}", quoted(path), name(hidden));
            found.push(HIDDEN_CHARACTER.found(message).in_file(path));
        }
        let Some(text) = as_text(&file.bytes) else { continue };
        let escapes = match file.role {
            Role::Recording | Role::Conformance => Escapes::Json,
            _ if path.ends_with(".json") => Escapes::Json,
            _ if path.ends_with(".toml") => Escapes::Toml,
            _ => Escapes::None,
        };
        let mut lines = hidden_lines(text, escapes);
        let first: Vec<_> = lines.by_ref().take(MOST_LINES).collect();
        let more = lines.count();
        for (index, (line, hidden)) in first.into_iter().enumerate() {
            let mut message = format!("this line holds {}", name(hidden));
            if index + 1 == MOST_LINES && more > 0 {
                message += &format!(", and {} hold others", counted(more, "later line"));
            }
            found.push(HIDDEN_CHARACTER.found(message).at(path, line));
        }
    }
}

/// A hidden character, and whether it is written as an escape.
type Hidden = (char, bool);

fn name((hidden, escaped): Hidden) -> String {
    format!("the hidden character U+{:04X}{}", u32::from(hidden), if escaped { " as an escape" } else { "" })
}

fn hidden_lines(text: &str, escapes: Escapes) -> impl Iterator<Item = (u32, Hidden)> {
    // In a TOML comment or literal string a backslash is only a backslash, so the parser has the last word.
    let in_strings = LazyCell::new(move || {
        let document = Document::parse("", text.as_bytes(), Stage::Catalogue).ok()?;
        let mut hidden = HashSet::new();
        gather(&document.root, &mut hidden);
        Some(hidden)
    });
    let lines = (1..).zip(text.strip_prefix('\u{feff}').unwrap_or(text).lines());
    lines.filter(|(_, line)| !is_plain(line)).filter_map(move |(number, line)| {
        let is_real = |c| escapes != Escapes::Toml || in_strings.as_ref().is_none_or(|hidden| hidden.contains(&c));
        Some((number, first_in(line, escapes, is_real)?))
    })
}

/// Printable ASCII with no backslash. Without an early exit this compiles to a few vector instructions.
fn is_plain(line: &str) -> bool {
    line.bytes().fold(true, |plain, byte| plain & (matches!(byte, b' '..=b'~' | b'\t') & (byte != b'\\')))
}

fn first_in(line: &str, escapes: Escapes, is_real_escape: impl Fn(char) -> bool) -> Option<Hidden> {
    let mut rest = Decoded::new(line, escapes);
    let mut before = ordinary::Before::default();
    while let Some((c, escaped)) = rest.next() {
        if is_hidden(c) && !before.explains(c, rest.clone().map(|(c, _)| c)) && (!escaped || is_real_escape(c)) {
            return Some((c, escaped));
        }
        before.push(c);
    }
    None
}

fn gather(node: &Node, hidden: &mut HashSet<char>) {
    match &node.value {
        Value::String(text) => hidden.extend(text.chars().filter(|&c| is_hidden(c))),
        Value::Array(items) => items.iter().for_each(|item| gather(item, hidden)),
        Value::Table(table) => {
            for (key, value) in table {
                hidden.extend(key.chars().filter(|&c| is_hidden(c)));
                gather(value, hidden);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests;
