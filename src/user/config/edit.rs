//! Sets one key of `[plugins]`, in whichever way the table is written.
//!
//! This splices text, because rendering a parsed document would normalise line endings.

use super::PLUGINS;
use crate::plugin::document::Document;

/// The document must be a valid configuration, so that the table holds only booleans.
pub fn with_plugin(document: &Document, key: &str, enabled: bool) -> String {
    let mut text = document.text.clone();
    let assignment = format!("{key} = {enabled}");
    let Some(table) = document.root.get(PLUGINS) else {
        let gap = if text.is_empty() { "" } else { "\n" };
        insert_lines(&mut text, document.text.len(), &format!("{gap}[{PLUGINS}]\n{assignment}"));
        return text;
    };
    if let Some(value) = table.get(key) {
        text.replace_range(value.span.clone(), &enabled.to_string());
        return text;
    }
    let last_value = table.as_table().and_then(|table| table.values().map(|value| value.span.end).max());
    match (text.as_bytes().get(table.span.start), last_value) {
        (Some(b'{'), Some(end)) => text.insert_str(end, &format!(", {assignment}")),
        (Some(b'{'), None) => text.insert_str(table.span.start + 1, &assignment),
        (opening, _) => {
            let line = if opening == Some(&b'[') { assignment } else { format!("{PLUGINS}.{assignment}") };
            let after = last_value.unwrap_or(table.span.end);
            let next_line = text[after..].find('\n').map_or(text.len(), |end| after + end + 1);
            insert_lines(&mut text, next_line, &line);
        }
    }
    text
}

/// `at` is the start of a line, or the end of the text. The new lines end as the others do.
fn insert_lines(text: &mut String, at: usize, lines: &str) {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let end_of_last_line = if at > 0 && !text[..at].ends_with('\n') { "\n" } else { "" };
    text.insert_str(at, &format!("{end_of_last_line}{lines}\n").replace('\n', ending));
}
