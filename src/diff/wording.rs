//! Fitting a stranger's values into short sentences.

use super::text::first_difference;
use crate::text::clip;

/// How many characters of a value a sentence holds.
pub const BRIEF: usize = 48;
/// How much of what two long values share is shown before they part.
const LEAD_IN: usize = 16;

/// At most `most` characters of each text, from near where they first differ, so that the two never read alike.
pub fn contrast(old: &str, new: &str, most: usize) -> (String, String) {
    let parting = first_difference(old.as_bytes(), new.as_bytes()).unwrap_or(0);
    let fits = |text: &str| text.chars().nth(most).is_none();
    let start = if fits(old) && fits(new) || parting < most / 2 { 0 } else { parting.saturating_sub(LEAD_IN) };
    let start = old.floor_char_boundary(start);
    let excerpt = |text: &str| format!("{}{}", if start > 0 { "…" } else { "" }, clip(&text[start..], most));
    (excerpt(old), excerpt(new))
}

/// The last part of a path, which is enough beside a change that also names its file.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A key's path, given that of its table.
pub fn dotted(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}

/// Prose with each run of spaces and line breaks as one space.
pub fn on_one_line(prose: &str) -> String {
    prose.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each text from its first differing word to its last, with a few shared words on either side.
pub fn differing_words(old: &str, new: &str) -> (String, String) {
    const CONTEXT: usize = 4;

    let [old, new] = [old, new].map(|text| text.split_ascii_whitespace().collect::<Vec<_>>());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (head, tail) = (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT));
    let (before, after) = (if head > 0 { "…" } else { "" }, if tail > 0 { "…" } else { "" });
    let excerpt = |words: &[&str]| format!("{before}{}{after}", words[head..words.len() - tail].join(" "));
    (excerpt(&old), excerpt(&new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_cut_around_their_difference() {
        let shared = "é".repeat(500);
        let (old, new) = contrast(&format!("{shared}old"), &format!("{shared}new"), BRIEF);
        assert_eq!((old.as_str(), new.as_str()), ("…ééééééééold", "…éééééééénew"));
        assert_eq!(contrast("a", "b", BRIEF), ("a".into(), "b".into()));
    }
}
