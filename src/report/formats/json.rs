//! One JSON document. A reader gets the raw text back; a terminal or a log sees only escapes.

use std::fmt::Write as _;
use std::io;

use serde::Serialize;

use crate::text::is_hidden;

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u8,
    #[serde(flatten)]
    data: &'a T,
}

pub fn render(data: &impl Serialize) -> String {
    let json = to_text(&Document { schema: 1, data });
    let json = json
        .unwrap_or_else(|error| serde_json::json!({"schema": 1, "error": {"message": error.to_string()}}).to_string());
    if !json.contains("##[") && json.chars().all(|c| c == '\n' || !is_hidden(c)) {
        return json + "\n";
    }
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

/// Measured first: a comparison of images runs to many megabytes, and a buffer that grows takes three times its size.
fn to_text(document: &impl Serialize) -> Result<String, Box<dyn std::error::Error>> {
    let mut length = Length(0);
    serde_json::to_writer_pretty(&mut length, document)?;
    let mut json = Vec::with_capacity(length.0 + "\n".len());
    serde_json::to_writer_pretty(&mut json, document)?;
    Ok(String::from_utf8(json)?)
}

/// Counts what is written to it.
struct Length(usize);

impl io::Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
