//! Colours one line of TOML or JSON by itself, so that no line needs those above it.

use std::ops::Range;

use ratatui::style::Style;

use super::Palette;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Toml,
    Json,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit('.').next()? {
            "toml" | "ini" => Some(Self::Toml),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    /// In order, and never overlapping.
    pub fn colours(self, line: &str, palette: &Palette) -> Vec<(Range<usize>, Style)> {
        let bytes = line.as_bytes();
        if self == Self::Toml && line.starts_with('[') && line.trim_end().ends_with(']') {
            return vec![(0..line.len(), palette.key.bold())];
        }
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+.".contains(byte);
        let names_something = |end: usize| {
            bytes[end..].iter().find(|byte| **byte != b' ') == Some(if self == Self::Toml { &b'=' } else { &b':' })
        };
        let mut colours = Vec::new();
        let mut start = 0;
        while let Some(byte) = bytes.get(start) {
            let (end, style) = match byte {
                b'#' if self == Self::Toml => (bytes.len(), Some(palette.quiet)),
                b'"' => (string_end(bytes, start), Some(palette.string)),
                byte if is_word(byte) => {
                    let end = start + bytes[start..].iter().take_while(|byte| is_word(byte)).count();
                    let word = &line[start..end];
                    let is_number = word.parse::<f64>().is_ok_and(f64::is_finite);
                    (
                        end,
                        if is_number || matches!(word, "true" | "false" | "null") {
                            Some(palette.literal)
                        } else {
                            None
                        },
                    )
                }
                _ => (start + 1, None),
            };
            let is_key = (*byte == b'"' || is_word(byte)) && names_something(end);
            colours.extend(if is_key { Some(palette.key) } else { style }.map(|style| (start..end, style)));
            start = end;
        }
        colours
    }
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}
