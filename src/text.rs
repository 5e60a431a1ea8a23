//! Makes untrusted text safe to show.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::time::{Duration, SystemTime};

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

/// Draws as a space, yet is classed as a symbol.
const BLANK_BRAILLE: char = '\u{2800}';

/// Whether a character would act on a terminal, reorder its neighbours or not be seen at all.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, SpaceSeparator};
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    let category = CodePointMapData::<GeneralCategory>::new().get(c);
    matches!(category, Control | Format | LineSeparator | ParagraphSeparator | SpaceSeparator)
        || c == BLANK_BRAILLE
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// One line that shows everything in `text`: each hidden character, line breaks too, becomes an escape.
///
/// Data keeps its raw text. Whatever writes to a terminal, a log or a commit calls this last.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_hidden(c) {
            let _ = write!(shown, "{}", c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Whether a file was saved as UTF-16, with a byte-order mark or without.
pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..])
}

/// What a word processor or a web page left in a line, where a parser may have wanted its plain twin.
pub fn lookalike_in(line: &str) -> Option<String> {
    if line.starts_with("```") {
        return Some("a Markdown code fence".to_owned());
    }
    line.trim_start_matches('\u{feff}').trim_end_matches('\r').chars().find_map(|c| {
        let what = match c {
            '\u{2018}'..='\u{201f}' => "a curly quote",
            '\u{a0}' | '\u{2007}' | '\u{202f}' => "a non-breaking space",
            '\u{2010}'..='\u{2015}' | '\u{2212}' => "a typographic dash",
            '\r' => "a carriage return that ends no line",
            _ if c != '\t' && is_hidden(c) => "a hidden character",
            _ => return None,
        };
        Some(format!("{what} (U+{:04X})", u32::from(c)))
    })
}

/// The line that holds the byte at `offset`, counted from 1.
pub fn line_at(bytes: &[u8], offset: usize) -> u32 {
    u32::try_from(memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1).unwrap_or(u32::MAX)
}

/// At most `most` characters, the last an ellipsis where something was cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return Cow::Borrowed(text);
    }
    text.chars().take(most.saturating_sub(1)).chain((most > 0).then_some('…')).collect()
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ries"),
        (_, None) => format!("{count} {noun}s"),
    }
}

/// A number of bytes in its largest unit: "512 B", "12.3 MiB".
pub fn size(bytes: u64) -> String {
    for (shift, unit) in [(30, "GiB"), (20, "MiB"), (10, "KiB")] {
        if bytes >> shift > 0 {
            return format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64);
        }
    }
    format!("{bytes} B")
}

/// A span of time in its largest unit: "40 s", "5 min", "3 h", "12 d".
fn duration(span: Duration) -> String {
    let seconds = span.as_secs();
    let (length, unit) = [(86_400, "d"), (3_600, "h"), (60, "min")]
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .unwrap_or((1, "s"));
    format!("{} {unit}", seconds / length)
}

/// How long ago something was.
pub fn age(moment: impl TryInto<SystemTime>) -> String {
    let span = moment.try_into().ok().and_then(|moment| moment.elapsed().ok());
    duration(span.unwrap_or_default())
}

/// The first few names, then how many more there are.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let first: Vec<T> = names.by_ref().take(most).collect();
    let first = first.iter().map(T::as_ref).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn hidden_characters_become_escapes() {
        assert_eq!(visible("a\u{202e}b\u{200b}\x1b[2J\n"), r"a\u{202e}b\u{200b}\u{1b}[2J\n");
        assert_eq!(visible("\u{3164}\u{a0}\u{e0041}\u{9b}"), r"\u{3164}\u{a0}\u{e0041}\u{9b}");
    }

    #[test]
    fn ordinary_text_in_any_script_is_untouched() {
        let text = "naïve 日本語 עברית 🍐 C:\\dir \"x\"";
        assert_eq!(visible(text), text);
    }

    #[test]
    fn wording_helpers() {
        assert_eq!(clip("abcdef", 4), "abc…");
        assert_eq!(clip("abcd", 4), "abcd");
        assert_eq!([counted(1, "entry"), counted(2, "entry"), counted(0, "key")], ["1 entry", "2 entries", "0 keys"]);
        let (now, hours) = (SystemTime::now(), Duration::from_hours(3));
        assert_eq!([age(now - hours), age(now + hours)], ["3 h", "0 s"]);
        assert_eq!(listed(["a", "b", "c"], 2), "a, b and 1 more");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn nothing_hidden_survives_and_a_second_pass_changes_nothing(text in any::<Vec<char>>()) {
            let text: String = text.into_iter().collect();
            let shown = visible(&text);
            prop_assert!(!shown.chars().any(is_hidden));
            prop_assert!(shown.chars().count() >= text.chars().count());
            prop_assert_eq!(visible(&shown), shown.clone());
        }

        #[test]
        fn a_clip_never_passes_its_bound(text in ".*", most in 0usize..20) {
            prop_assert!(clip(&text, most).chars().count() <= most);
        }
    }
}
