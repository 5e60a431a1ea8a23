//! For a step summary or a pull request: narrow enough for a phone, with the conclusion first.

use std::fmt::Write as _;

use super::inert;
use crate::report::marks::Mark;
use crate::report::{Group, Line, Page, Section, Weight};
use crate::text::{clip, counted};

/// The runner drops a summary over 1 MiB whole.
pub const STEP_SUMMARY_BYTES: usize = 1000 * 1024;

/// So that one subject cannot crowd out the others.
const MOST_LINES: usize = 60;
const MOST_PATCH_LINES: usize = 400;
const LONGEST_LINE: usize = 600;
const RULE: &str = "---\n\n";

pub fn render(page: &Page, most_bytes: usize) -> String {
    let mut text = page.conclusion.iter().map(|line| heading("##", line)).collect::<String>();
    let (mut headed, brief): (Vec<_>, Vec<_>) =
        page.sections.iter().partition(|section| section.urgent || !section.is_bare());
    headed.sort_by_key(|section| !section.urgent);
    let mut parts: Vec<String> = headed.into_iter().map(section).collect();
    // Without a rule, the brief ones would read as part of the last heading's list.
    if !parts.is_empty() && !brief.is_empty() {
        parts.push(RULE.to_owned());
    }
    parts.extend(brief.into_iter().map(|section| format!("- {}\n", inline(&section.heading))));
    let mut left_out = 0;
    for section in parts {
        if text.len() + section.len() + 200 > most_bytes {
            left_out += usize::from(section != RULE);
        } else {
            text.push_str(&section);
        }
    }
    if left_out > 0 {
        let left_out = counted(left_out, "section");
        let _ = writeln!(text, "\n**Cut for size: {left_out} not shown.** Run `lfreview` for all of it.");
    }
    text
}

/// Only the text is large, since a phone has room for few words of that size.
fn heading(level: &str, line: &Line) -> String {
    let sign = if line.mark == Mark::PLAIN { String::new() } else { format!("{} ", line.mark.sign) };
    let aside = line.aside.iter().map(|aside| format!("({})\n\n", quoted(aside)));
    let remedy = line.remedy.iter().map(|remedy| format!("→ {}\n\n", quoted(remedy)));
    format!("{level} {sign}{}\n\n{}", quoted(&line.text), aside.chain(remedy).collect::<String>())
}

fn section(section: &Section) -> String {
    let mut text = heading("###", &section.heading);
    let mut room = MOST_LINES;
    list(&mut text, &section.lines, &mut room);

    // The heaviest groups stay open. With nothing to fix or to read, that is all of them.
    let heaviest = section.groups.first().map_or(Weight::ToFix, |group| group.weight);
    let (open, folded): (Vec<_>, Vec<_>) =
        section.groups.iter().partition(|group| group.weight == heaviest || heaviest >= Weight::Background);
    for open in open {
        group(&mut text, open, &mut room);
    }
    if !folded.is_empty() {
        let lines = counted(folded.iter().map(|group| group.lines.len()).sum(), "more line");
        let _ = writeln!(text, "<details><summary>{lines}</summary>\n");
        for folded in folded {
            group(&mut text, folded, &mut room);
        }
        text.push_str("</details>\n");
    }

    if !section.patch.is_empty() {
        let patch: Vec<String> =
            section.patch.iter().take(MOST_PATCH_LINES).map(|line| inert(&clip(line, LONGEST_LINE))).collect();
        // A context line starts with a space, which a runner skips when it looks for `::`.
        let _ = writeln!(text, "\n{}", code_block("diff", &patch.join("\n").replace("\n ", "\n·")));
        say_what_is_cut(&mut text, section.patch.len() - patch.len());
    }
    text.trim_end().to_owned() + "\n\n"
}

fn group(text: &mut String, group: &Group, room: &mut usize) {
    let _ = writeln!(text, "**{}**\n", quoted(&group.title));
    if group.aligned {
        let mut lines = Vec::new();
        for line in group.lines.iter().take(MOST_LINES) {
            let aside = line.aside.as_deref().unwrap_or_default();
            lines.push(inert(&clip(&format!("{} {}  ({aside})", line.mark.sign, line.text), LONGEST_LINE)));
        }
        let _ = writeln!(text, "{}", code_block("text", &lines.join("\n")));
        say_what_is_cut(text, group.lines.len() - lines.len());
    } else {
        list(text, &group.lines, room);
    }
    text.push('\n');
}

/// Writes as many of the lines as there is `room` for, and takes them from it.
fn list(text: &mut String, lines: &[Line], room: &mut usize) {
    let lines: Vec<Line> = lines.iter().cloned().flat_map(Line::in_parts).collect();
    let shown = lines.len().min(*room);
    *room -= shown;
    for line in &lines[..shown] {
        let _ = writeln!(text, "- {}", inline(line));
        if let Some(quote) = &line.quote {
            let at = match &quote.link {
                // A parsed URL holds no space or angle bracket, so nothing in it can end the link.
                Some(link) => format!("[Line {}](<{}>)", quote.line, inert(link.as_str()).replace('\\', "%5C")),
                None => format!("Line {}", quote.line),
            };
            let _ = writeln!(text, "  - {at}: {}", code(&inert(&quote.text)));
        }
        if let Some(remedy) = &line.remedy {
            let _ = writeln!(text, "  - → {}", quoted(remedy));
        }
    }
    say_what_is_cut(text, lines.len() - shown);
}

fn say_what_is_cut(text: &mut String, lines: usize) {
    if lines > 0 {
        let _ = writeln!(text, "- … and {} not shown", counted(lines, "more line"));
    }
}

pub fn code_block(language: &str, lines: &str) -> String {
    let fence = fence_around(lines, 3);
    format!("{fence}{language}\n{lines}\n{fence}")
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
    words(&text).map(word).collect::<Vec<_>>().join(" ")
}

/// A quotation or an object is one word, spaces and all.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut open = None;
    let ends_a_word = move |c| {
        match (open, c) {
            (None, '"' | '`') => open = Some(c),
            (None, '{') => open = Some('}'),
            (Some(quote), _) if quote == c => open = None,
            _ => {}
        }
        c == ' ' && open.is_none()
    };
    text.split(ends_a_word).filter(|word| !word.is_empty())
}

/// The punctuation around a word stays prose.
fn word(word: &str) -> String {
    let rest = word.trim_start_matches('(');
    let core = rest.trim_end_matches([')', ',', ';', ':', '.', '?']);
    if core.is_empty() {
        return code(word);
    }
    let (before, after) = (&word[..word.len() - rest.len()], &rest[core.len()..]);
    if is_plain(core) { word.to_owned() } else { format!("{before}{}{after}", code(core)) }
}

fn code(text: &str) -> String {
    let inside = text.strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    let code = inside.filter(|code| !code.trim().is_empty() && !code.contains('`')).unwrap_or(text);
    let (fence, pad) = (fence_around(code, 1), if code.contains('`') { " " } else { "" });
    format!("{fence}{pad}{code}{pad}{fence}")
}

fn is_plain(word: &str) -> bool {
    let is_commit = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_tally = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'/' || byte == b'.') && word.len() < 7;
    let is_word =
        word.chars().all(|c| c.is_alphanumeric() || "'-=→…".contains(c)) && !word.to_ascii_lowercase().contains("gh-");
    !is_commit && (is_word || is_tally)
}

/// More backticks than any run inside.
fn fence_around(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
