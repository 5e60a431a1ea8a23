//! JSON as it is written: every value keeps its own text and position, which a parsed value loses.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use serde::de::IgnoredAny;

use super::difference::RawReason;
use crate::diff::wording::BRIEF;
use crate::text::clip;

/// As deep as the reader of recordings goes.
const DEEPEST: usize = 128;

/// Values and keys in the order that they start, so that a value's descendants follow it.
pub struct Json<'a> {
    pub text: &'a str,
    tokens: Vec<Token>,
}

struct Token {
    span: Range<u32>,
    /// The first token that is not inside this one.
    after: u32,
}

/// One value or key.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    json: &'a Json<'a>,
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Object,
    Array,
    String,
    Number,
    /// `true`, `false` or `null`.
    Word,
}

impl<'a> Json<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, RawReason> {
        let not_json = |why: &str| RawReason::NotJson(why.to_owned());
        let text = str::from_utf8(bytes).map_err(|_| not_json("it is not UTF-8"))?;
        u32::try_from(text.len()).map_err(|_| not_json("it is too long"))?;
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| not_json(&error.to_string()))?;
        let tokens =
            tokens(bytes).ok_or_else(|| not_json(&format!("it is nested past the limit of {DEEPEST} levels")))?;
        let json = Self { text, tokens };
        match json.repeated_key() {
            Some(key) => Err(RawReason::DuplicateKey(key)),
            None => Ok(json),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { json: self, index: 0 }
    }

    fn repeated_key(&self) -> Option<String> {
        let nodes = (0..self.tokens.len()).map(|index| Node { json: self, index });
        nodes.filter(|node| node.kind() == Kind::Object).find_map(|object| {
            let mut seen = HashSet::new();
            let repeated = object.members().map(|(key, _)| key.plain()).find(|key| !seen.insert(key.clone()))?;
            Some(clip(&repeated, BRIEF).into_owned())
        })
    }
}

/// Splits text that is known to be JSON. `None` where it is nested too deeply.
fn tokens(text: &[u8]) -> Option<Vec<Token>> {
    let (mut tokens, mut open, mut at) = (Vec::<Token>::new(), Vec::<usize>::new(), 0);
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => continue,
            b'}' | b']' => {
                let after = tokens.len() as u32;
                let container = &mut tokens[open.pop()?];
                (container.span.end, container.after) = (at as u32, after);
                continue;
            }
            b'{' | b'[' if open.len() == DEEPEST => return None,
            b'{' | b'[' => open.push(tokens.len()),
            b'"' => loop {
                at += memchr::memchr2(b'"', b'\\', &text[at..])? + 1;
                if text[at - 1] == b'"' {
                    break;
                }
                at += 1;
            },
            _ => at += text[at..].iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count(),
        }
        tokens.push(Token { span: start as u32..at as u32, after: tokens.len() as u32 + 1 });
    }
    Some(tokens)
}

impl<'a> Node<'a> {
    pub fn span(self) -> Range<usize> {
        let span = &self.json.tokens[self.index].span;
        span.start as usize..span.end as usize
    }

    /// Its own index, and those of everything inside it.
    pub fn extent(self) -> Range<usize> {
        self.index..self.json.tokens[self.index].after as usize
    }

    pub fn raw(self) -> &'a str {
        &self.json.text[self.span()]
    }

    pub fn kind(self) -> Kind {
        match self.json.text.as_bytes()[self.span().start] {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            b't' | b'f' | b'n' => Kind::Word,
            _ => Kind::Number,
        }
    }

    /// A string without its quotes and escapes; anything else as it is written.
    pub fn plain(self) -> Cow<'a, str> {
        match self.raw().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) if inner.contains('\\') => serde_json::from_str(self.raw()).map_or(inner.into(), Cow::Owned),
            inner => inner.unwrap_or(self.raw()).into(),
        }
    }

    /// Whether a selector could match this value.
    pub fn is_selectable(self) -> bool {
        !matches!(self.kind(), Kind::Object | Kind::Array) && self.raw() != "null"
    }

    /// An array's entries; an object's keys and values, in turn.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |index| (index < self.extent().end).then_some(Self { index, ..self });
        std::iter::successors(inside(self.index + 1), move |child| inside(child.extent().end))
    }

    /// Nothing, unless this is an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children().take_while(move |_| self.kind() == Kind::Object);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    pub fn member(self, name: &str) -> Option<Self> {
        self.members().find(|(key, _)| key.plain() == name).map(|(_, value)| value)
    }

    /// What is written around and between its children.
    pub fn spacing(self) -> impl Iterator<Item = &'a str> {
        let ends = std::iter::once(self.span().start).chain(self.children().map(|child| child.span().end));
        let starts = self.children().map(|child| child.span().start).chain([self.span().end]);
        ends.zip(starts).map(move |(end, start)| &self.json.text[end..start])
    }
}
