//! Reads the fields of one table, noting each fault and carrying on.

use std::collections::HashSet;
use std::hash::Hash;

use super::BUNDLE_FILE;
use crate::catalogue::shown;
use crate::finding::{Finding, Rule};
use crate::plugin::document::Node;
use crate::text::clip;

crate::rules! {
    pub(super) UNKNOWN_KEY = Undecided in Bundle, "bundle-unknown-key",
        why: "A table or field that this version does not know may carry a rule that it cannot check.",
        fix: "Correct the name if it is misspelt; if it is new, update lfreview.";
    MISSING_FIELD = Error in Bundle, "bundle-missing-field",
        why: "lemonfiber compiles the bundle in, and cannot read a row that lacks a required field.",
        fix: "Add the field.";
    pub(super) BAD_VALUE = Error in Bundle, "bundle-bad-value",
        why: "Each field of the bundle has one shape, and lemonfiber reads no other.",
        fix: "Write the value in the shape that the message describes.";
    pub(super) DUPLICATE = Error in Bundle, "bundle-duplicate",
        why: "Of two rows that say the same thing, nothing decides which one counts.",
        fix: "Keep one of them.";
}

/// One table of the bundle, and the faults found in it so far.
pub(super) struct Row<'a> {
    pub table: &'static str,
    pub node: &'a Node,
    /// The fields that have been asked for. Any other is unknown.
    known: Vec<&'static str>,
    pub findings: Vec<Finding>,
}

impl<'a> Row<'a> {
    pub fn of(table: &'static str, node: &'a Node) -> Option<Self> {
        node.as_table().map(|_| Self { table, node, known: Vec::new(), findings: Vec::new() })
    }

    /// Whether an optional field is there.
    pub fn has(&mut self, key: &'static str) -> bool {
        self.known.push(key);
        self.node.get(key).is_some()
    }

    /// A required field, as `read` makes it out. Its error completes a sentence that starts with the value.
    fn field<T>(&mut self, key: &'static str, read: impl FnOnce(&'a Node) -> Result<T, &'static str>) -> Option<T> {
        if !self.has(key) {
            let fault = MISSING_FIELD.found(format!("{} has no `{key}`", self.name())).at(BUNDLE_FILE, self.node.line);
            self.findings.push(fault.fix(format!("Add `{key}` to it.")));
        }
        read(self.node.get(key)?).map_err(|why| self.refuse(&BAD_VALUE, key, why)).ok()
    }

    pub fn parsed<T>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&'a str) -> Result<T, &'static str>,
    ) -> Option<T> {
        self.field(key, |node| node.as_str().ok_or("is not a quoted string").and_then(parse))
    }

    pub fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.parsed(key, |text| if text.trim().is_empty() { Err("is blank") } else { Ok(text) })
    }

    pub fn optional_text(&mut self, key: &'static str) -> Option<&'a str> {
        if self.has(key) { self.text(key) } else { None }
    }

    pub fn texts(&mut self, key: &'static str) -> Option<Vec<&'a str>> {
        let text = |item: &'a Node| item.as_str().filter(|text| !text.trim().is_empty());
        self.field(key, |node| {
            let texts = node.as_array().and_then(|items| items.iter().map(text).collect());
            texts.ok_or("is not a list of non-blank strings")
        })
    }

    pub fn optional_flag(&mut self, key: &'static str) -> Option<bool> {
        if self.has(key) { self.field(key, |node| node.as_bool().ok_or("is neither true nor false")) } else { None }
    }

    /// Refuses a field whose value an earlier row has, and answers whether it is the first.
    pub fn once<T: Eq + Hash>(&mut self, key: &'static str, value: T, seen: &mut HashSet<T>) -> bool {
        let first = seen.insert(value);
        if !first {
            self.refuse(&DUPLICATE, key, "repeats an earlier row");
        }
        first
    }

    /// Notes a fault in a field. `why` completes a sentence that starts with the field and its value.
    pub fn refuse(&mut self, rule: &Rule, key: &str, why: &str) {
        let node = self.node.get(key).unwrap_or(self.node);
        let message = format!("in {}, {key} = {} {why}", self.name(), shown(node));
        self.findings.push(rule.found(message).at(BUNDLE_FILE, node.line));
    }

    /// Everything noted, and a finding for each field that nothing asked for.
    pub fn finish(mut self) -> Vec<Finding> {
        for (key, node) in self.node.as_table().into_iter().flatten() {
            if !self.known.contains(&key.as_str()) {
                let message = format!("this version does not know the field `{}` of {}", clip(key, 80), self.name());
                self.findings.push(UNKNOWN_KEY.found(message).at(BUNDLE_FILE, node.line));
            }
        }
        self.findings
    }

    /// Such as "plugin `pear`".
    pub fn name(&self) -> String {
        match self.node.get("id").and_then(Node::as_str) {
            Some(id) => format!("{} `{}`", self.table, clip(id, 60)),
            None => format!("this {}", self.table),
        }
    }
}
