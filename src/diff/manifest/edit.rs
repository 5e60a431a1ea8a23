//! One value that differs, as a rule sees it, and the sentence that the rule answers with.

use crate::diff::Both;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::index::ManifestIndex;
use crate::diff::nodes::{LONGEST_NAME, bare, members};
use crate::diff::routine::Routine;
use crate::diff::wording::{BRIEF, contrast, differing_words};
use crate::plugin::MANIFEST_FILE;
use crate::plugin::document::{Node, Value};
use crate::text::{clip, listed};

/// How many names of a list a sentence holds.
const LISTED: usize = 8;

pub type Pair<'a> = Both<Option<&'a Node>>;

/// Where in the manifest a comparison has got to.
#[derive(Clone)]
pub struct Scope<'a> {
    /// Such as `service[pear].health.kind`.
    pub path: String,
    /// The path within the row, such as `health.kind`; for an entry of a map, the entry's own key.
    pub key: String,
    /// The subject of sentences, such as `pear` or `Proof pear.serves`.
    pub who: String,
    /// The innermost row.
    pub row: Pair<'a>,
    /// The identity of the outermost row: a recipe's id, a claim's capability.
    pub outer: Option<String>,
    /// Inside a row that is new, where only what is not harmless is worth a line.
    pub fresh: bool,
    /// Inside a field that the new row's own line covers.
    pub announced: bool,
    pub rank: Rank,
    /// The rows of the allow-list that the field has.
    pub routine: &'static [Routine],
}

/// One value in both revisions, which differ. The changes that it words get their place from the walk.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub old: Option<&'a Node>,
    pub new: Option<&'a Node>,
    pub scope: &'a Scope<'a>,
    pub index: &'a Both<ManifestIndex<'a>>,
}

impl<'a> Edit<'a> {
    /// A sentence that is already whole. It is routine where the field has a row for that effect.
    pub fn state(&self, effect: Effect, sentence: String) -> Change {
        let routine = self.scope.routine.iter().copied().find(|row| row.effect() == effect);
        Change { routine, ..Change::new(MANIFEST_FILE, "", effect, sentence) }.ranked(self.scope.rank)
    }

    /// `lead`, then every word in which the new prose differs from the old.
    pub fn reworded(&self, effect: Effect, lead: &str) -> Change {
        let (old, new) = self.texts();
        let (old, new) = differing_words(old.unwrap_or_default(), new.unwrap_or_default());
        let was = if old.is_empty() { old } else { format!(" (was \"{old}\")") };
        self.state(effect, format!("{} \"{new}\"{was}", self.fill(lead)))
    }

    pub fn say(&self, effect: Effect, template: &str) -> Change {
        self.state(effect, self.fill(template))
    }

    /// Also says what the value was, where it had one.
    pub fn say_was(&self, effect: Effect, template: &str) -> Change {
        let was = match self.old.and(self.new) {
            None => String::new(),
            Some(_) if template.contains("{value}") => format!(" (was {})", self.quoted().old),
            Some(_) => format!(" (was {})", self.old.map(names).unwrap_or_default()),
        };
        self.state(effect, self.fill(template) + &was)
    }

    /// For a field that needs no sentence of its own.
    pub fn plainly(&self, effect: Effect) -> Change {
        match self.new {
            Some(_) => self.say_was(effect, "{who} sets {key} to {value}"),
            None => self.say(effect, "{who} no longer sets {key} (was {value})"),
        }
    }

    pub fn unclassified(&self) -> Change {
        let change = self.plainly(Effect::Unknown).ranked(Rank::High);
        Change { summary: change.summary + ", which lfreview does not know", understood: false, ..change }
    }

    /// Replaces `{who}` and `{key}`; `{it}` and `{value}`, the latest value as a name and in quotes;
    /// and `{.field}`, a field of the row. What is put in is never read as a template again.
    pub fn fill(&self, template: &str) -> String {
        let mut sentence = String::new();
        for piece in template.split_inclusive('}') {
            let (text, hole) = piece.strip_suffix('}').and_then(|piece| piece.split_once('{')).unwrap_or((piece, ""));
            sentence += text;
            match hole {
                "" => {}
                "who" => sentence += &self.scope.who,
                "key" => sentence += &self.scope.key,
                "it" => sentence += &self.new.or(self.old).map(names).unwrap_or_default(),
                "value" if self.new.is_some() => sentence += &self.quoted().new,
                "value" => sentence += &self.quoted().old,
                field => sentence += &self.sibling(field.trim_start_matches('.')),
            }
        }
        sentence
    }

    fn quoted(&self) -> Both<String> {
        let written = Both { old: self.old, new: self.new }.map(|node| node.map(bare).unwrap_or_default());
        let (old, new) = contrast(&written.old, &written.new, BRIEF);
        Both { old: (self.old, old), new: (self.new, new) }
            .map(|(node, text)| if node.and_then(Node::as_str).is_some() { format!("\"{text}\"") } else { text })
    }

    /// The latest revision of the innermost row.
    pub fn row(&self) -> Option<&'a Node> {
        self.scope.row.new.or(self.scope.row.old)
    }

    /// In each revision, whether the row is there and passes `test`.
    pub fn row_is(&self, test: fn(&Node) -> bool) -> Both<bool> {
        self.scope.row.map(|row| row.is_some_and(test))
    }

    /// A plain field of the latest row, as a name.
    pub fn sibling(&self, key: &str) -> String {
        match self.row().and_then(|row| row.get(key)).map(|node| &node.value) {
            Some(Value::String(text)) => clip(text, LONGEST_NAME).into_owned(),
            Some(Value::Integer(number)) => number.to_string(),
            _ => "?".to_owned(),
        }
    }

    /// Another field of the row, in both revisions.
    pub fn beside(&self, key: &str) -> Pair<'a> {
        self.scope.row.map(|row| row?.get(key))
    }

    pub fn differs(&self, key: &str) -> bool {
        let Both { old, new } = self.beside(key);
        old != new
    }

    /// Whether a recipe of the new revision calls the service that is the subject.
    pub fn is_called_by_a_recipe(&self) -> bool {
        self.index.new.destinations.contains(self.scope.who.as_str())
    }

    pub fn texts(&self) -> (Option<&'a str>, Option<&'a str>) {
        (self.old.and_then(Node::as_str), self.new.and_then(Node::as_str))
    }

    pub fn numbers(&self) -> (Option<i64>, Option<i64>) {
        (self.old.and_then(Node::as_integer), self.new.and_then(Node::as_integer))
    }

    /// Whether either value could hold keys, which no rule for a plain value has looked at.
    pub fn holds_a_table(&self) -> bool {
        self.old.into_iter().chain(self.new).any(|node| match node.as_array() {
            Some(items) => items.iter().any(|item| matches!(item.value, Value::Table(_) | Value::Array(_))),
            None => node.as_table().is_some(),
        })
    }
}

/// A name, or a list of names.
pub fn names(node: &Node) -> String {
    if node.as_array().is_some_and(<[_]>::is_empty) {
        return "an empty list".to_owned();
    }
    listed(members(node).iter().map(|member| clip(&bare(member), LONGEST_NAME).into_owned()), LISTED)
}
