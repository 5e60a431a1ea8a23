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

/// The numbers that a tag or a version starts with: `v1.4.0-ls12` gives `1.4.0`.
pub fn release(label: &str) -> Option<&str> {
    let label = label.strip_prefix('v').unwrap_or(label);
    let numbers = label.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    let whole = numbers.len() == label.len();
    (!numbers.is_empty() && (whole || numbers.contains('.'))).then_some(numbers)
}

/// Whether `new` names an earlier release than `old`.
pub fn falls(old: &str, new: &str) -> bool {
    let numbers = |label| release(label)?.split('.').map(|part| part.parse::<u128>().ok()).collect::<Option<Vec<_>>>();
    let Some((before, after)) = numbers(old).zip(numbers(new)) else { return false };
    match after.iter().zip(&before).find(|(after, before)| after != before) {
        Some((after, before)) => after < before,
        None => {
            let semantic = |label: &str| semver::Version::parse(label.strip_prefix('v').unwrap_or(label)).ok();
            semantic(old).zip(semantic(new)).is_some_and(|(old, new)| old.pre.is_empty() && !new.pre.is_empty())
        }
    }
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

    #[test]
    fn versions_fall_by_number_not_by_text() {
        for (old, new) in [("1.10.0", "1.9.0"), ("v2.0", "1.9.9-ls4"), ("1.0.0", "1.0.0-rc.1"), ("17", "16")] {
            assert!(falls(old, new) && !falls(new, old), "{old} {new}");
        }
        for (old, new) in [("main-9f", "main-1a"), ("9f3a", "1b2c"), ("1.2.3", "1.2"), ("1.0.0-ls9", "1.0.0-ls10")] {
            assert!(!falls(old, new), "{old} {new}");
        }
    }
}
