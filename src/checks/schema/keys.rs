//! Every key of a manifest that is missing, of the wrong type, or not in the typed model.
//!
//! serde stops at the first of them. This walks the whole document beside the model's [`Shape`].

use std::fmt::{self, Write as _};

use super::{MISSING_KEY, WRONG_SHAPE, examples, known, unknown_value};
use crate::checks::case::quoted;
use crate::finding::Finding;
use crate::plugin::document::{Node, Spot, Value};
use crate::plugin::manifest::Parsed;
use crate::plugin::manifest::shape::{Shape, Table};
use crate::text::clip;

/// Of each kind. Past this many the rest add nothing, and each repeats the path above it.
const MOST_FINDINGS: usize = 100;

/// Keys that only lemonfiber's own stack may set.
const STACK_KEYS: &[&str] = &["grants", "depends_on", "host_managed", "profile", "last_release"];

crate::rules! {
    REFUSED_KEY = Error in Schema, "refused-key",
        why: "The format rules these out: a plugin grants itself nothing, a check runs no command, and a probe has no excuse.",
        fix: "Delete the key.";
    UNKNOWN_KEY = Undecided in Schema, "unknown-key",
        why: "lemonfiber refuses a key that it does not know, but the format grows in place and this may be a new one.",
        fix: "Correct or delete the key. If it is new, run again with `--judge pinned`.";
}

/// Where a document and the model part, by kind, since a published schema overrules some kinds.
#[derive(Default)]
pub struct Misfits {
    /// Missing keys, and values of the wrong type.
    pub malformed: Vec<Finding>,
    /// Keys that the format rules out, each with its path.
    pub refused: Vec<(String, Finding)>,
    /// Keys that the model lacks, each with its path.
    pub unknown_keys: Vec<(String, Finding)>,
    pub unknown_words: Vec<Finding>,
}

pub fn misfits(parsed: &Parsed) -> Misfits {
    let mut misfits = misfits_in(parsed.document.top(), Shape::of_manifest(), parsed.model.is_err());
    // A manifest that serde cannot read is never judged sound, whatever the walk made of it.
    if let Err(mismatch) = &parsed.model
        && misfits.malformed.is_empty()
    {
        let finding = WRONG_SHAPE.found(clip(&mismatch.message, 200));
        misfits.malformed.push(finding.at(&parsed.document.path, mismatch.line));
    }
    misfits
}

pub fn misfits_in(spot: Spot, shape: &'static Shape, may_lack_keys: bool) -> Misfits {
    let mut walk = Walk { may_lack_keys, path: String::new(), found: Misfits::default() };
    walk.value(spot, shape, (None, ""));
    walk.found
}

impl Misfits {
    pub fn into_findings(self) -> Vec<Finding> {
        let keys = self.refused.into_iter().chain(self.unknown_keys).map(|(_, finding)| finding).collect();
        [self.malformed, keys, self.unknown_words].concat()
    }
}

/// The innermost table and key of the model above a value. The root has none.
type Holder = (Option<&'static Table>, &'static str);

struct Walk {
    /// False where serde has read the manifest, which spares the slow question of which keys are required.
    may_lack_keys: bool,
    /// Such as `service[0].health`.
    path: String,
    found: Misfits,
}

impl Walk {
    fn value(&mut self, spot: Spot, shape: &'static Shape, holder: Holder) {
        let Some(node) = spot.node() else { return };
        let (table, key) = holder;
        let words = words_of(shape, key);
        match (shape, &node.value) {
            (_, Value::String(word)) if !words.is_empty() => {
                if !words.contains(&word.as_str()) {
                    add(&mut self.found.unknown_words, || spot.mark(unknown_value(key, word, words)));
                }
            }
            (Shape::Boolean, Value::Boolean(_)) | (Shape::Text, Value::String(_)) => {}
            (Shape::Integer { least, most }, Value::Integer(number)) if (least..=most).contains(&number) => {}
            // `minted` may be a boolean too.
            (Shape::Constant, Value::Boolean(_)) => {}
            (Shape::Constant | Shape::TableOr(_), Value::Boolean(_) | Value::Integer(_) | Value::String(_))
                if words.is_empty() => {}
            (Shape::List(item) | Shape::OneOrMany(item), Value::Array(_)) => {
                for (index, spot) in spot.items().enumerate() {
                    self.within(format_args!("[{index}]"), |walk| walk.value(spot, item, holder));
                }
            }
            (Shape::OneOrMany(only), _) | (Shape::TableOr(only), Value::Table(_)) => self.value(spot, only, holder),
            (Shape::Map(entry), Value::Table(entries)) => {
                for key in entries.keys() {
                    self.within(format_args!(".{}", clip(key, 80)), |walk| walk.value(spot.key(key), entry, holder));
                }
            }
            (Shape::Table(table), Value::Table(_)) => self.table(spot, node, table),
            _ => {
                let subject = self.subject();
                add(&mut self.found.malformed, || {
                    let message = format!("{subject} must be {}, not {}", wanted(shape, words), written(node));
                    spot.mark(examples::illustrated(WRONG_SHAPE.found(message), table, key))
                });
            }
        }
    }

    fn table(&mut self, spot: Spot, node: &Node, table: &'static Table) {
        for key in node.as_table().into_iter().flat_map(|written| written.keys()) {
            let known = table.keys.iter().find(|(name, _)| name == key);
            self.within(format_args!(".{}", clip(key, 80)), |walk| match known {
                Some((name, shape)) => walk.value(spot.key(key), shape, (Some(table), name)),
                None => walk.unknown_key(spot.key(key), table, key),
            });
        }
        if !self.may_lack_keys {
            return;
        }
        for (key, _) in table.keys.iter().filter(|(key, _)| node.get(key).is_none() && table.requires(key)) {
            let finding = MISSING_KEY.found(format!("{} lacks the required key `{key}`", self.subject()));
            add(&mut self.found.malformed, || spot.mark(examples::illustrated(finding, Some(table), key)));
        }
    }

    fn unknown_key(&mut self, spot: Spot, table: &Table, key: &str) {
        let path = self.subject();
        let is_refused = match table.name {
            "About" | "Service" => STACK_KEYS.contains(&key),
            "Contribution" => key == "run",
            "Probe" => key == "expected",
            _ => false,
        };
        if is_refused {
            let finding = spot.mark(REFUSED_KEY.found(format!("a plugin may not set {path}")));
            return add(&mut self.found.refused, || (path, finding));
        }
        add(&mut self.found.unknown_keys, || {
            let finding = UNKNOWN_KEY.found(format!("{path} is not a key that this version knows"));
            (path, spot.mark(known::suggesting(finding, key, known::keys_of(Some(table)))))
        });
    }

    fn within(&mut self, step: fmt::Arguments, visit: impl FnOnce(&mut Self)) {
        let outer = self.path.len();
        let _ = self.path.write_fmt(step);
        visit(self);
        self.path.truncate(outer);
    }

    fn subject(&self) -> String {
        self.path.strip_prefix('.').map_or_else(|| "the manifest".to_owned(), quoted)
    }
}

fn add<T>(found: &mut Vec<T>, make: impl FnOnce() -> T) {
    if found.len() < MOST_FINDINGS {
        found.push(make());
    }
}

/// The words that a string must be one of, if any. The model holds two such keys as any constant.
fn words_of(shape: &Shape, key: &str) -> &'static [&'static str] {
    match (shape, key) {
        (Shape::Word(words), _) => words,
        (_, "minted") => &["password", "email"],
        (_, "user_mode") => &["uid", "puid-env", "image"],
        _ => &[],
    }
}

fn wanted(shape: &Shape, words: &[&str]) -> String {
    match shape {
        _ if !words.is_empty() => format!("a quoted word ({})", words.join(", ")),
        Shape::Boolean => "true or false".to_owned(),
        Shape::Integer { least: 0, most } if *most < i64::MAX => format!("a whole number from 0 to {most}"),
        Shape::Integer { least: 0, .. } => "a whole number that is not negative".to_owned(),
        Shape::Integer { .. } => "a whole number".to_owned(),
        Shape::Text | Shape::Word(_) => "a quoted string".to_owned(),
        Shape::Constant => "a boolean, a whole number or a string".to_owned(),
        Shape::TableOr(_) => "a boolean, a whole number, a string or a table".to_owned(),
        Shape::List(item) if item.table().is_some() => "an array of tables".to_owned(),
        Shape::List(_) | Shape::OneOrMany(_) => "an array".to_owned(),
        Shape::Map(_) | Shape::Table(_) => "a table".to_owned(),
    }
}

fn written(node: &Node) -> String {
    match &node.value {
        Value::Array(_) => "an array".to_owned(),
        Value::Table(_) => "a table".to_owned(),
        Value::String(text) => format!("the string \"{}\"", clip(text, 80)),
        _ => clip(&node.to_string(), 80).into_owned(),
    }
}
