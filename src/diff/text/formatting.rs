//! Tells the lines that differ in meaning from those that differ only in layout or comments.
//!
//! Both files are split into tokens by their own syntax, so a `#` or a space inside a string is never taken
//! for formatting. A line that holds any token which the other file lacks there is a real change.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use toml_parser::lexer::TokenKind;

use super::{Deadline, Run, Side, TextDiff, align};
use crate::diff::Both;
use crate::finding::Stage;
use crate::plugin::document::{Document, LineBreaks};

/// This is worked out between two keys, which a larger file would not allow.
const LARGEST_FILE: usize = 256 << 10;

/// The pieces of JSON text, without the white space between them. The last may be a string that was cut short.
pub fn json_tokens(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"?|[\[\]{}:,]|[^ \t\r\n"\[\]{}:,]+"#).expect("a valid pattern"));
    TOKEN.find_iter(text)
}

struct Token<'a> {
    text: Cow<'a, str>,
    /// From 0.
    line: usize,
}

impl TextDiff {
    /// The same difference, in which a view hides the lines that differ only in layout or comments.
    ///
    /// The lines to `keep` are shown whatever their difference is. The error says why that cannot be done safely for this file.
    pub fn hiding_formatting(&self, path: &str, keep: &[(Side, u32)]) -> Result<Self, &'static str> {
        let Both { old, new } = &self.files;
        if !self.whole || old.bytes.len().max(new.bytes.len()) > LARGEST_FILE {
            return Err("the file is too large");
        }
        let mut tokens = Both { old: tokens(path, &old.bytes)?, new: tokens(path, &new.bytes)? };
        // A token that the other side cannot match makes its line a real change.
        for &(side, number) in keep {
            let (tokens, unmatched) =
                if side == Side::Old { (&mut tokens.old, "#old") } else { (&mut tokens.new, "#new") };
            let first = tokens.partition_point(|token| token.line + 1 < number as usize);
            if let Some(token) = tokens.get_mut(first).filter(|token| token.line + 1 == number as usize) {
                token.text = unmatched.into();
            }
        }
        let mut diff = Self { files: self.files.clone(), runs: Vec::new(), formatting: Vec::new(), ..*self };

        let lengths = tokens.as_ref().map(Vec::len);
        let edits = align(lengths, Deadline::soon(), |side, at| tokens.on(side)[at].text.as_bytes());
        for edit in edits.iter().filter(|edit| !edit.same) {
            let old = lines_of(&tokens.old, &edit.old, starts_mid_line(&tokens.new, &edit.new));
            let new = lines_of(&tokens.new, &edit.new, starts_mid_line(&tokens.old, &edit.old));
            diff.add_formatting_up_to(old.start, new.start);
            diff.add_change_up_to(old.end, new.end);
        }
        diff.add_formatting_up_to(old.len(), new.len());
        // A line that was kept may not differ at all.
        for run in &mut diff.runs {
            run.same |= run.old.clone().map(|line| old.raw(line)).eq(run.new.clone().map(|line| new.raw(line)));
        }
        Ok(diff)
    }

    /// The lines that follow the last run, up to these. A side that is already past them gets none.
    fn lines_up_to(&self, old: usize, new: usize) -> (Range<usize>, Range<usize>) {
        let (old_start, new_start) = self.runs.last().map_or((0, 0), |run| (run.old.end, run.new.end));
        (old_start..old.max(old_start), new_start..new.max(new_start))
    }

    fn add_formatting_up_to(&mut self, old: usize, new: usize) {
        let (old, new) = self.lines_up_to(old, new);
        let (lengths, starts) = (Both { old: old.len(), new: new.len() }, Both { old: old.start, new: new.start });
        let runs = align(lengths, Deadline::soon(), |side, at| self.files.on(side).raw(starts.on(side) + at));
        for run in runs {
            let (old, new) = self.lines_up_to(old.start + run.old.end, new.start + run.new.end);
            self.runs.push(Run { same: run.same, old, new });
            self.formatting.push(!run.same);
        }
    }

    fn add_change_up_to(&mut self, old: usize, new: usize) {
        let (old, new) = self.lines_up_to(old, new);
        match self.runs.last_mut() {
            Some(last) if !last.same && self.formatting.last() == Some(&false) => {
                (last.old.end, last.new.end) = (old.end, new.end);
            }
            _ => {
                self.runs.push(Run { same: false, old, new });
                self.formatting.push(false);
            }
        }
    }
}

/// The lines that hold these tokens. Where there are none, the line that the other side adds to, if it adds to one.
fn lines_of(tokens: &[Token<'_>], range: &Range<usize>, other_starts_mid_line: bool) -> Range<usize> {
    if !range.is_empty() {
        return tokens[range.start].line..tokens[range.end - 1].line + 1;
    }
    match tokens[..range.start].last() {
        Some(before) if other_starts_mid_line => before.line..before.line + 1,
        Some(before) => before.line + 1..before.line + 1,
        None => 0..0,
    }
}

fn starts_mid_line(tokens: &[Token<'_>], range: &Range<usize>) -> bool {
    range.start > 0 && !range.is_empty() && tokens[range.start - 1].line == tokens[range.start].line
}

/// In a file that does not parse, a line break could mean anything, so it has no tokens.
fn tokens<'a>(path: &str, bytes: &'a [u8]) -> Result<Vec<Token<'a>>, &'static str> {
    let text = str::from_utf8(bytes).map_err(|_| "the file is not text")?;
    let pieces = if path.ends_with(".toml") {
        Document::parse(path, bytes, Stage::Schema).map_err(|_| "the file is not valid TOML")?;
        toml_pieces(text)
    } else if path.ends_with(".json") {
        if !text.is_empty() && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            return Err("the file is not valid JSON");
        }
        json_tokens(text).map(|token| (token.start(), token.as_str().into())).collect()
    } else {
        return Err("they may matter in this kind of file");
    };
    let breaks = LineBreaks::of(bytes);
    Ok(pieces.into_iter().map(|(offset, text)| Token { text, line: breaks.line_of(offset) as usize - 1 }).collect())
}

/// Each with its offset. A string of several lines is one piece a line.
fn toml_pieces(text: &str) -> Vec<(usize, Cow<'_, str>)> {
    let mut pieces: Vec<(usize, Cow<'_, str>)> = Vec::new();
    for token in toml_parser::Source::new(text).lex() {
        let mut offset = token.span().start();
        let raw = &text[offset..token.span().end()];
        match token.kind() {
            TokenKind::Whitespace | TokenKind::Newline | TokenKind::Comment | TokenKind::Eof => {}
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                pieces.pop_if(|(_, before)| before == ",");
                pieces.push((offset, raw.into()));
            }
            // Without these characters, the two kinds of quote mean the same.
            TokenKind::LiteralString if !raw.contains(['"', '\\']) => {
                pieces.push((offset, raw.replace('\'', "\"").into()));
            }
            _ => {
                for line in raw.split_inclusive('\n') {
                    pieces.push((offset, line.into()));
                    offset += line.len();
                }
            }
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use crate::diff::text::{Item, Layout, RowKind, Side, TextDiff, View};

    fn view(path: &str, old: &str, new: &str) -> Result<View, &'static str> {
        let diff = TextDiff::new(old.to_owned().into(), new.to_owned().into());
        Ok(Arc::new(diff.hiding_formatting(path, &[])?).view(Layout::Unified, 0))
    }

    /// The changed lines that are shown, and a count for those that are hidden.
    fn changes(view: &View) -> Vec<String> {
        let mut shown = Vec::new();
        for item in view.items(0) {
            match item {
                Item::Gap(gap) if gap.reformatted > 0 => shown.push(format!("({})", gap.reformatted)),
                Item::Row(row) if row.kind != RowKind::Same => {
                    let sign = if row.old.is_some() { '-' } else { '+' };
                    shown.push(format!("{sign}{}", view.diff().text(&row.old.or(row.new).unwrap())));
                }
                _ => {}
            }
        }
        shown
    }

    fn toml(old: &str, new: &str) -> Vec<String> {
        changes(&view("plugin.toml", old, new).unwrap())
    }

    #[test]
    fn spacing_comments_quotes_and_line_breaks_are_hidden_but_counted() {
        assert_eq!(toml("a=1\nb=[1,2]\nc='x'\n", "# Hi\na = 1 # one\nb = [\n  1,\n  2,\n]\nc = \"x\"\n"), ["(7)"]);
        assert_eq!(toml("a=1\nb=2\nc=3\n", "a = 1\nb = 9\nc = 3\n"), ["(1)", "-b=2", "+b = 9", "(1)"]);
        let json = view("up.json", "{\"a\":1,\n\"b\":\"x y\"}", "{\n  \"a\": 1,\n  \"b\": \"x  y\"\n}").unwrap();
        assert_eq!(changes(&json), ["(2)", "-\"b\":\"x y\"}", "+  \"b\": \"x  y\"", "(1)"]);
    }

    #[test]
    fn what_only_looks_like_formatting_is_shown() {
        assert_eq!(toml("a = 'x # y'\n", "a = 'x # z'\n"), ["-a = 'x # y'", "+a = 'x # z'"]);
        assert_eq!(toml("a = '''\nx\n'''\n", "a = '''\nx\n# rm\n\n'''\n"), ["+# rm", "+"]);
        assert_eq!(toml("a = 1\nb = 2\n", "a = 1\n# b = 2\n"), ["-b = 2", "(1)"]);
        assert_eq!(toml("a = '\\n'\n", "a = \"\\n\"\n").len(), 2);
        assert_ne!(toml("[x]\na = 1\n[y]\n", "[x]\n[y]\na = 1\n").iter().filter(|it| it.starts_with('+')).count(), 0);
        assert_eq!(view("a.yaml", "a: 1\n", " a: 1\n").unwrap_err(), "they may matter in this kind of file");
        assert_eq!(view("a.toml", "a = 1\nb = 2\n", "a = 1 b = 2\n").unwrap_err(), "the file is not valid TOML");
    }

    #[test]
    fn a_line_that_is_kept_is_shown_alone() {
        let diff = TextDiff::new("a=1\nb=2\nc=3\nd=4\n".into(), "a = 1\nb = 2\nc = 3\nd=4\n".into());
        let diff = diff.hiding_formatting("a.toml", &[(Side::New, 2), (Side::New, 4)]).unwrap();
        assert_eq!(changes(&Arc::new(diff).view(Layout::Unified, 0)), ["(1)", "-b=2", "+b = 2", "(1)"]);
    }

    /// Each key's value, and how its line is written.
    fn written(keys: &[(u8, u8)]) -> String {
        let line = |(index, &(value, style)): (usize, &(u8, u8))| match style {
            0 => format!("k{index}=[{value}]\n"),
            1 => format!("k{index} = [ {value} ] # note\n\n"),
            2 => format!("# k{index} = [9]\nk{index} = [\n  {value},\n]\n"),
            _ => String::new(),
        };
        keys.iter().enumerate().map(line).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_change_of_meaning_is_shown_and_no_line_is_lost(
            keys in prop::collection::vec(((0..2u8, 0..4u8), (0..2u8, 0..4u8)), 0..5),
        ) {
            let (old, new): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
            let (old, new) = (written(&old), written(&new));
            let mut view = view("a.toml", &old, &new).unwrap();
            let shown = changes(&view);
            let same_meaning = old.parse::<toml::Table>().unwrap() == new.parse::<toml::Table>().unwrap();
            prop_assert_eq!(shown.iter().all(|line| line.starts_with('(')), same_meaning);
            prop_assert_eq!(shown.is_empty(), old == new);

            while let Some(gap) = (0..view.len()).find(|&index| matches!(view.get(index), Some(Item::Gap(_)))) {
                view.expand(gap, 100);
            }
            let (mut old_lines, mut new_lines) = (Vec::new(), Vec::new());
            for item in view.items(0) {
                let Item::Row(row) = item else { continue };
                old_lines.extend(row.old.map(|line| view.diff().text(&line).into_owned()));
                new_lines.extend(row.new.map(|line| view.diff().text(&line).into_owned()));
            }
            prop_assert_eq!(old_lines, old.lines().collect::<Vec<_>>());
            prop_assert_eq!(new_lines, new.lines().collect::<Vec<_>>());
        }
    }
}
