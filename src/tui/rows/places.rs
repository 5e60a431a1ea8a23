//! A recording's differences by place.

use super::{Row, section};
use crate::diff::text::{Side, json_tokens};
use crate::diff::{Difference, DifferenceKind, Places};
use crate::report::Line;
use crate::report::marks::Mark;

/// A value that is longer than this, in characters, gets rows of its own.
const LONGEST_IN_A_SENTENCE: usize = 40;

pub fn of_places(places: &Places, path: &str) -> Vec<Row> {
    let (mut read, mut unread) = (Vec::new(), Vec::new());
    for difference in &places.differences {
        let rows = if difference.readers.is_empty() { &mut unread } else { &mut read };
        rows.extend(of_difference(difference, path));
    }
    let mut rows = Vec::new();
    section(&mut rows, "Values that a proof or a probe checks", read);
    section(&mut rows, "Values that nothing checks", unread);
    rows.extend(places.folded().map(|folded| Row::said(Mark::NOTE, folded)));
    if rows.is_empty() {
        rows.push(Row::said(Mark::NOTE, "Its content is unchanged"));
    }
    rows
}

/// Short values are in the sentence. Long ones are laid out under it, and only there.
fn of_difference(difference: &Difference, path: &str) -> Vec<Row> {
    let values = [(Side::Old, &difference.old), (Side::New, &difference.new)];
    let mut line = Line::from(difference);
    let mut value_rows = Vec::new();
    if values.iter().flat_map(|(_, value)| *value).any(|value| value.chars().count() > LONGEST_IN_A_SENTENCE) {
        let verb = match difference.kind {
            DifferenceKind::Added => "is new",
            DifferenceKind::Removed => "is gone",
            DifferenceKind::Changed | DifferenceKind::Reordered => "changes",
        };
        line.text = format!("{} {verb}:", difference.label());
        for (side, value) in values {
            for text in value.iter().flat_map(|value| laid_out(value)) {
                value_rows.push(Row::of_side(side, &text));
            }
        }
    }
    let mut rows = vec![Row::new(line.about(path, difference.old_line, difference.line))];
    rows.append(&mut value_rows);
    rows
}

/// One member a line, indented, and each spelt as it was written. The value may have been cut short.
fn laid_out(value: &str) -> Vec<String> {
    if !value.starts_with(['{', '[']) {
        return vec![value.to_owned()];
    }
    let mut lines: Vec<String> = Vec::new();
    let mut depth = 0_usize;
    let mut previous = ",";
    for token in json_tokens(value).map(|token| token.as_str()) {
        let (closes, just_opened) = (matches!(token, "}" | "]"), matches!(previous, "{" | "["));
        depth = (depth + usize::from(just_opened)).saturating_sub(usize::from(closes));
        // An empty object or array stays on one line.
        if previous == "," || closes != just_opened {
            lines.push("  ".repeat(depth));
        }
        if let Some(line) = lines.last_mut() {
            line.push_str(if token == ":" { ": " } else { token });
        }
        previous = token;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::laid_out;

    #[test]
    fn a_value_is_indented_and_keeps_its_spelling() {
        let lines = laid_out(r#"{"a":[1.50, {}],"b": "x, {\"y\"}", "c": "cut sh…"#);
        let expected =
            ["{", r#"  "a": ["#, "    1.50,", "    {}", "  ],", r#"  "b": "x, {\"y\"}","#, r#"  "c": "cut sh…"#];
        assert_eq!(lines, expected);
    }
}
