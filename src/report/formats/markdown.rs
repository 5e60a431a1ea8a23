//! For a step summary or a pull request: narrow enough for a phone, with the conclusion first.

use std::fmt::Write as _;

use super::inert;
use crate::report::{Line, Page, Section};
use crate::text::{clip, counted};

/// The runner drops a summary over 1 MiB whole.
pub const STEP_SUMMARY_BYTES: usize = 1000 * 1024;

/// So that one subject cannot crowd out the others.
const MOST_LINES: usize = 60;
const MOST_PATCH_LINES: usize = 400;
const LONGEST_LINE: usize = 600;

pub fn render(page: &Page, most_bytes: usize) -> String {
    let mut text = page.conclusion.iter().map(|line| format!("## {}\n\n", inline(line))).collect::<String>();
    let (urgent, others): (Vec<_>, Vec<_>) = page.sections.iter().partition(|section| section.urgent);
    let mut left_out = 0;
    for section in urgent.into_iter().chain(others).map(section) {
        if text.len() + section.len() + 200 > most_bytes {
            left_out += 1;
        } else {
            text.push_str(&section);
        }
    }
    if left_out > 0 {
        let _ = writeln!(
            text,
            "\n**Cut for size: {} not shown.** Run `lfreview` for all of it.",
            counted(left_out, "section")
        );
    }
    text
}

fn section(section: &Section) -> String {
    if section.lines.is_empty() && section.patch.is_empty() {
        return format!("- {}\n", inline(&section.heading));
    }
    let mut text = format!("\n### {}\n\n", inline(&section.heading));
    for line in section.lines.iter().take(MOST_LINES) {
        let _ = writeln!(text, "- {}", inline(line));
        if let Some(remedy) = &line.remedy {
            let _ = writeln!(text, "  - → {}", quoted(remedy));
        }
    }
    if !section.patch.is_empty() {
        let patch: Vec<String> =
            section.patch.iter().take(MOST_PATCH_LINES).map(|line| inert(&clip(line, LONGEST_LINE))).collect();
        // A context line starts with a space, which a runner skips when it looks for `::`.
        let patch = patch.join("\n").replace("\n ", "\n·");
        let fence = fence_around(&patch, 3);
        let _ = writeln!(text, "\n{fence}diff\n{patch}\n{fence}");
    }
    let cut = section.lines.len().saturating_sub(MOST_LINES) + section.patch.len().saturating_sub(MOST_PATCH_LINES);
    if cut > 0 {
        let _ = writeln!(text, "- … and {} not shown", counted(cut, "more line"));
    }
    text + "\n"
}

fn inline(line: &Line) -> String {
    let aside = line.aside.as_ref().map(|aside| format!(" ({})", quoted(aside))).unwrap_or_default();
    // Unescaped, a plus would open a list inside the list.
    format!("{} {}{aside}", line.mark.sign.replace('+', "\\+"), quoted(&line.text))
}

/// Plain words stay prose, and all others become code.
///
/// Backslashes would stop Markdown, but not a forge's mentions, issue numbers and bare links.
pub fn quoted(text: &str) -> String {
    let text = inert(&clip(text, LONGEST_LINE));
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    let phrases = words.chunk_by(|a, b| is_plain(a) == is_plain(b)).map(|words| {
        let phrase = words.join(" ");
        if is_plain(words[0]) {
            return phrase;
        }
        let code = phrase.trim_end_matches([',', ';', ':']);
        let (code, after) = phrase.split_at(if code.is_empty() { phrase.len() } else { code.len() });
        let code = code
            .strip_prefix('`')
            .and_then(|code| code.strip_suffix('`'))
            .filter(|code| !code.is_empty() && !code.contains('`'))
            .unwrap_or(code);
        let (fence, pad) = (fence_around(code, 1), if code.contains('`') { " " } else { "" });
        format!("{fence}{pad}{code}{pad}{fence}{after}")
    });
    phrases.collect::<Vec<_>>().join(" ")
}

fn is_plain(word: &str) -> bool {
    let word = word.trim_start_matches('(').trim_end_matches([')', ',', ';', ':', '.', '?']);
    let is_commit = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_tally = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'/' || byte == b'.') && word.len() < 7;
    let is_word =
        word.chars().all(|c| c.is_alphanumeric() || "'-→…".contains(c)) && !word.to_ascii_lowercase().contains("gh-");
    !word.is_empty() && !is_commit && (is_word || is_tally)
}

/// More backticks than any run inside.
fn fence_around(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
