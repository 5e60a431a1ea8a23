//! A TOML file that remembers where each of its values is written.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::finding::{Finding, Stage};
use crate::text::{is_utf16, lookalike_in};

pub const MANIFEST_FILE: &str = "plugin.toml";

/// As deep as the `toml` crate reads.
const DEEPEST: usize = 80;

crate::rules! {
    NOT_UTF8 = Error in Catalogue, "not-utf8",
        why: "TOML is always UTF-8, and no other reader would accept the file.",
        fix: "Save the file as UTF-8.";
    INVALID_TOML = Error in Catalogue, "invalid-toml",
        why: "The file cannot be parsed, so nothing in it can be checked.",
        fix: "Correct the TOML at the line shown.";
    pub BYTE_ORDER_MARK = Warning in Catalogue, "byte-order-mark",
        why: "lfreview reads past a byte-order mark, but Python's TOML reader, which other catalogue tools use, refuses it.",
        fix: "Save the file as UTF-8 without a byte-order mark.";
}

/// A parsed TOML file, with its text.
#[derive(Clone, Debug)]
pub struct Document {
    pub path: String,
    pub text: String,
    pub root: Node,
    stage: Stage,
}

/// A value, and where it is written.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// The value's own bytes, quotes included; for a `[table]`, its header.
    pub span: Range<usize>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    String(String),
    Integer(i64),
    Boolean(bool),
    /// A float, a date or an oversized integer, as written. No format here takes one.
    Other(String),
    Array(Vec<Node>),
    Table(IndexMap<String, Node>),
}

impl Document {
    /// Findings about the file itself are reported under `stage`.
    pub fn parse(path: &str, bytes: &[u8], stage: Stage) -> Result<Self, Finding> {
        Self::parse_then(path, bytes, stage, |_| ()).map(|(document, ())| document)
    }

    /// Also hands the parsed file to `read`, so that a typed model costs no second parse.
    pub fn parse_then<T>(
        path: &str,
        bytes: &[u8],
        stage: Stage,
        read: impl FnOnce(toml::de::Deserializer<'_>) -> T,
    ) -> Result<(Self, T), Finding> {
        if is_utf16(bytes) {
            return Err(NOT_UTF8.found("the file is UTF-16, not UTF-8").at(path, 1).during(stage));
        }
        let lines = LineBreaks::of(bytes);
        let text = str::from_utf8(bytes).map_err(|error| {
            NOT_UTF8.found("the file is not UTF-8 text").at(path, lines.line_of(error.valid_up_to())).during(stage)
        })?;
        let table = DeTable::parse(text).map_err(|error| {
            let line = lines.line_of(error.span().map_or(0, |span| span.start));
            invalid_toml(error.message(), text.lines().nth(line as usize - 1)).at(path, line).during(stage)
        })?;
        let root = Node { value: lines.table(table.get_ref()), span: 0..0, line: 1 };
        let typed = read(table.into());
        Ok((Self { path: path.to_owned(), text: text.to_owned(), root, stage }, typed))
    }

    /// Forms that change no verdict here, but that other readers of the catalogue refuse.
    pub fn portability(&self) -> Option<Finding> {
        if !self.text.starts_with('\u{feff}') {
            return None;
        }
        Some(BYTE_ORDER_MARK.found("the file starts with a byte-order mark").at(&self.path, 1).during(self.stage))
    }

    /// A position at the root, from which to walk to the value that a finding is about.
    pub fn top(&self) -> Spot<'_> {
        Spot { path: &self.path, node: &self.root, exact: true }
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        LineBreaks::of(self.text.as_bytes()).line_of(offset)
    }
}

/// The parser's `message` about a line, reworded where its likely cause is known.
fn invalid_toml(message: &str, line: Option<&str>) -> Finding {
    if let Some(found) = line.and_then(lookalike_in) {
        let fault = INVALID_TOML.found(format!("invalid TOML: the line holds {found}; {message}"));
        fault.fix("Delete it, or type the plain character in its place.")
    } else if message.starts_with("invalid boolean") || message.starts_with("invalid float") {
        // The parser takes a bare word for a misspelt `true`, `false`, `inf` or `nan`.
        let message = "invalid TOML: the value is neither a quoted string, a number, `true` nor `false`";
        INVALID_TOML.found(message).fix("Put text in quotes.")
    } else if message.contains("recursion") {
        let message = format!("invalid TOML: it is nested past the recursion limit of {DEEPEST} levels");
        INVALID_TOML.found(message).fix("Nest it less deeply.")
    } else {
        INVALID_TOML.found(format!("invalid TOML: {message}"))
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_table()?.get(key)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Value::Integer(number) = self.value { Some(number) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Boolean(flag) = self.value { Some(flag) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Node]> {
        if let Value::Array(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_table(&self) -> Option<&IndexMap<String, Node>> {
        if let Value::Table(table) = &self.value { Some(table) } else { None }
    }
}

/// Equal values are equal wherever, and in whatever key order, they are written.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// The value on one line, as TOML would write it.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::String(text) => write!(f, "\"{text}\""),
            Value::Integer(number) => write!(f, "{number}"),
            Value::Boolean(flag) => write!(f, "{flag}"),
            Value::Other(written) => f.write_str(written),
            Value::Array(items) => {
                write!(f, "[{}]", items.iter().map(Node::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Table(table) => {
                let fields: Vec<_> = table.iter().map(|(key, value)| format!("{key} = {value}")).collect();
                write!(f, "{{ {} }}", fields.join(", "))
            }
        }
    }
}

/// A position in a document. A step to something absent stays at the nearest thing present.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'a> {
    path: &'a str,
    node: &'a Node,
    exact: bool,
}

impl<'a> Spot<'a> {
    /// A position at any value of a manifest.
    pub fn in_manifest(node: &'a Node) -> Self {
        Self { path: MANIFEST_FILE, node, exact: true }
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.node()?.as_str()
    }

    /// Each item, where this is an array.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.node().and_then(Node::as_array).into_iter().flatten().map(move |node| Self { node, ..self })
    }

    #[must_use]
    pub fn key(self, key: &str) -> Self {
        self.step(self.node.get(key))
    }

    /// A lone table counts as the only item of an array, which is how `[wiring]` was once written.
    #[must_use]
    pub fn item(self, index: usize) -> Self {
        match self.node.as_array() {
            Some(items) => self.step(items.get(index)),
            None => self.step((index == 0).then_some(self.node)),
        }
    }

    fn step(self, next: Option<&'a Node>) -> Self {
        match next {
            Some(node) if self.exact => Self { node, ..self },
            _ => Self { exact: false, ..self },
        }
    }

    /// The value here, if every step found something.
    pub fn node(self) -> Option<&'a Node> {
        self.exact.then_some(self.node)
    }

    pub fn line(self) -> u32 {
        self.node.line
    }

    /// Points a finding here.
    pub fn mark(self, finding: Finding) -> Finding {
        finding.at(self.path, self.node.line)
    }
}

/// The offset of each line break.
pub struct LineBreaks(Vec<usize>);

impl LineBreaks {
    pub fn of(bytes: &[u8]) -> Self {
        Self(memchr::memchr_iter(b'\n', bytes).collect())
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        u32::try_from(self.0.partition_point(|&end| end < offset) + 1).unwrap_or(u32::MAX)
    }

    fn table(&self, table: &DeTable<'_>) -> Value {
        Value::Table(table.iter().map(|(key, value)| (key.get_ref().to_string(), self.node(value))).collect())
    }

    fn node(&self, parsed: &Spanned<DeValue<'_>>) -> Node {
        let value = match parsed.get_ref() {
            DeValue::String(text) => Value::String(text.to_string()),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| Value::Other(number.to_string()), Value::Integer),
            DeValue::Boolean(flag) => Value::Boolean(*flag),
            DeValue::Float(number) => Value::Other(number.to_string()),
            DeValue::Datetime(moment) => Value::Other(moment.to_string()),
            DeValue::Array(items) => Value::Array(items.iter().map(|item| self.node(item)).collect()),
            DeValue::Table(table) => self.table(table),
        };
        Node { value, span: parsed.span(), line: self.line_of(parsed.span().start) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Document, Finding> {
        Document::parse("a.toml", text.as_bytes(), Stage::Schema)
    }

    #[test]
    fn a_spot_stops_at_the_nearest_value_present() {
        let document = parse("a = 1\n\n[[row]]\nid = 'x'\n[[row]]\n\nid = 'y'\n").unwrap();
        let second = document.top().key("row").item(1);
        assert_eq!(second.key("id").line(), 7);
        assert_eq!(second.key("absent").key("id").line(), 5);
        assert!(second.key("absent").key("id").node().is_none());
    }

    #[test]
    fn layout_does_not_change_a_value() {
        let clean = parse("[t]\na = 'x'\nb = 16\n").unwrap();
        for text in ["\u{feff}[t]\r\n\tb = 0x10\r\na = \"x\"", "t.b = 16\nt.a = 'x'", "t = { a = 'x', b = 16 }"] {
            assert_eq!(parse(text).unwrap().root, clean.root, "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_line() {
        let fault = parse("a = 1\nb = \n").unwrap_err();
        assert_eq!((fault.code, fault.line, fault.stage), ("invalid-toml", Some(2), Stage::Schema));
        let fault = Document::parse("a.toml", b"a = 1\n# caf\xe9\n", Stage::Schema).unwrap_err();
        assert_eq!((fault.code, fault.line), ("not-utf8", Some(2)));
    }

    #[test]
    fn nesting_is_bounded() {
        let nested = |depth| format!("a = {}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(&nested(DEEPEST)).is_ok());
        for depth in [DEEPEST + 1, 100_000] {
            assert!(parse(&nested(depth)).unwrap_err().message.contains("limit of 80 levels"));
        }
    }
}
