//! Reading a manifest that need not fit the model.

use crate::plugin::document::{Node, Value};

/// The longest host name. No real name is longer, and a longer one must not be copied into every sentence.
pub const LONGEST_NAME: usize = 253;

pub fn bounded(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

/// The whole string at `key`.
pub fn text<'a>(table: &'a Node, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

/// The string at `key`, for use as a name. Empty where there is none.
pub fn name<'a>(table: &'a Node, key: &str) -> &'a str {
    bounded(text(table, key).unwrap_or_default())
}

/// The items of the array at `key`.
pub fn rows<'a>(table: &'a Node, key: &str) -> &'a [Node] {
    table.get(key).and_then(Node::as_array).unwrap_or_default()
}

/// A list's items; anything else is a list of one.
pub fn members(node: &Node) -> &[Node] {
    node.as_array().unwrap_or(std::slice::from_ref(node))
}

/// The members of the table at `key`.
pub fn entries<'a>(table: &'a Node, key: &str) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
    table.get(key).and_then(Node::as_table).into_iter().flatten().map(|(key, node)| (key.as_str(), node))
}

/// Whether this is a table with no other keys than these.
pub fn has_only(node: &Node, keys: &[&str]) -> bool {
    node.as_table().is_some_and(|table| table.keys().all(|key| keys.contains(&key.as_str())))
}

/// A value without the quotes that a string would have.
pub fn bare(node: &Node) -> String {
    node.as_str().map_or_else(|| node.to_string(), str::to_owned)
}

pub fn json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::String(text) | Value::Other(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(json).collect(),
        Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), json(value))).collect(),
    }
}

/// A value that the manifest implies at `place` without writing it.
pub fn implied(value: Value, place: &Node) -> Node {
    Node { value, span: place.span.clone(), line: place.line }
}
