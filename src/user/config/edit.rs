//! Sets one key of `[plugins]`, in whichever way the table is written.
//!
//! This splices text, because rendering a parsed document would normalise line endings.

use super::PLUGINS;
use crate::plugin::document::{Document, Node};

/// The document must be a valid configuration, so that the table holds only booleans.
pub fn with_plugin(document: &Document, key: &str, enabled: bool) -> String {
    let mut text = document.text.clone();
    let assignment = format!("{key} = {enabled}");
    let Some(table) = document.root.get(PLUGINS) else {
        let gap = (!text.is_empty()).then_some("");
        let header = format!("[{PLUGINS}]");
        let end = text.len();
        insert_lines(&mut text, end, gap.into_iter().chain([header.as_str(), &assignment]));
        return text;
    };
    if let Some(value) = table.get(key) {
        text.replace_range(value.span.clone(), &enabled.to_string());
        return text;
    }
    let last_value = end_of_last_value(table);
    match (text.as_bytes().get(table.span.start), last_value) {
        (Some(b'{'), Some(end)) => text.insert_str(end, &format!(", {assignment}")),
        (Some(b'{'), None) => text.insert_str(table.span.start + 1, &assignment),
        (opening, _) => {
            let line = if opening == Some(&b'[') { assignment } else { format!("{PLUGINS}.{assignment}") };
            let after = last_value.unwrap_or(table.span.end);
            let next_line = text[after..].find('\n').map_or(text.len(), |end| after + end + 1);
            insert_lines(&mut text, next_line, [line.as_str()]);
        }
    }
    text
}

fn end_of_last_value(table: &Node) -> Option<usize> {
    table.as_table()?.values().map(|value| value.span.end).max()
}

/// `at` is the start of a line, or the end of the text.
fn insert_lines<'a>(text: &mut String, at: usize, lines: impl IntoIterator<Item = &'a str>) {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let unfinished = (at > 0 && !text[..at].ends_with('\n')).then_some("");
    let added: String = unfinished.into_iter().chain(lines).flat_map(|line| [line, ending]).collect();
    text.insert_str(at, &added);
}
