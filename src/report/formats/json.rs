//! One JSON document. A reader gets the raw text back; a terminal or a log sees only escapes.

use std::fmt::Write as _;

use serde::Serialize;

use crate::text::is_hidden;

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u8,
    #[serde(flatten)]
    data: &'a T,
}

pub fn render(data: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(&Document { schema: 1, data });
    let json = json
        .unwrap_or_else(|error| serde_json::json!({"schema": 1, "error": {"message": error.to_string()}}).to_string());
    let mut safe = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        // Outside its strings JSON holds none of these, so each can be escaped in place.
        if (c != '\n' && is_hidden(c)) || (c == '[' && safe.ends_with("##")) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(c);
        }
    }
    safe + "\n"
}
