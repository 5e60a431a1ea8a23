use proptest::prelude::*;

use super::{github, human, json, markdown};
use crate::finding::{Finding, Rule, Severity};
use crate::report::marks::Mark;
use crate::report::{Group, Line, Page, Section, Weight};
use crate::review::Quote;
use crate::text::is_hidden;

fn finding(text: &str) -> Finding {
    Rule::all()[0].found(text).weighing(Severity::Error).at(text, 3).fix(text.to_owned())
}

/// A page with this text wherever a stranger's text can stand.
fn page(text: &str) -> Page {
    let origin: crate::catalogue::Origin = "https://forge.example/a/b".parse().unwrap();
    let link = origin.link_to("1".repeat(40).parse().unwrap(), text, Some(3));
    let quote = Some(Quote { path: text.to_owned(), line: 3, text: text.to_owned(), link: Some(link) });
    let line = Line { remedy: Some(text.to_owned()), quote, ..Line::new(Mark::REFUSED, text).aside(text) };
    let patch = vec!["@@ -1 +1 @@".to_owned(), format!(" {text}"), format!("+{text}")];
    let group = |weight, aligned| Group { aligned, ..Group::new(text, weight, [line.clone()]) };
    let groups = vec![group(Weight::ToFix, false), group(Weight::ToRead, true), group(Weight::Background, false)];
    let section = Section { patch, groups, ..Section::new(Line::new(Mark::REFUSED, text), [line.clone()]) };
    Page { annotations: vec![(text.to_owned(), finding(text))], ..Page::new([section], line) }
}

/// The commands that a runner would see, in either of the forms that it reads.
fn commands(log: &str) -> Vec<&str> {
    assert!(!log.contains("##["), "{log}");
    let commands = log.split(['\n', '\r']).filter_map(|line| line.trim_start().strip_prefix("::"));
    commands.map(|command| command.split([' ', ':']).next().unwrap()).collect()
}

/// What is left of one line of Markdown when its code spans are taken out.
fn prose(mut markdown: &str) -> String {
    let mut prose = String::new();
    while let Some(start) = markdown.find('`') {
        prose.push_str(&markdown[..start]);
        let opened = markdown[start..].trim_start_matches('`');
        let fence = &markdown[start..markdown.len() - opened.len()];
        let closes =
            |(at, _): &(usize, &str)| !opened[..*at].ends_with('`') && !opened[at + fence.len()..].starts_with('`');
        let (end, _) = opened.match_indices(fence).find(closes).expect("an unclosed code span");
        markdown = &opened[end + fence.len()..];
    }
    prose + markdown
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\r",
        " ",
        "::error::",
        "::add-mask::",
        "##[",
        "#",
        "%0A",
        "`",
        "```",
        "@all",
        "#12",
        "GH-7",
        "www.a.example",
        "https://a.example",
        "[a](b)",
        "<img>",
        "*",
        "\\",
        "\u{202e}",
        "\x1b[2J",
        "\u{85}",
        "word",
        ":",
        ",",
        "\"",
        "(",
        ").",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_text_becomes_a_workflow_command(text in hostile()) {
        let page = page(&text);
        let log = github::render(&page);
        prop_assert_eq!(commands(&log), ["group", "endgroup", "error"]);
        let plain = anstream::adapter::strip_str(&human::render(&page)).to_string();
        for other in [plain, markdown::render(&page, 10_000), json::render(&finding(&text))] {
            prop_assert!(commands(&other).is_empty(), "{other}");
            prop_assert!(other.chars().all(|c| c == '\n' || !is_hidden(c)), "{other:?}");
        }
    }

    #[test]
    fn no_text_becomes_markup_a_mention_or_a_link(text in hostile()) {
        let prose = prose(&markdown::quoted(&text));
        prop_assert!(!prose.contains(['@', '#', '[', '<', '*', '\\', '/']) && !prose.contains("www.") && !prose.contains("GH-"), "{prose}");
    }

    #[test]
    fn json_gives_the_raw_text_back(text in hostile()) {
        let read: serde_json::Value = serde_json::from_str(&json::render(&finding(&text))).unwrap();
        prop_assert_eq!(&read["message"], &text);
    }
}

#[test]
fn plain_words_stay_prose() {
    let quoted = markdown::quoted("Sends the operator's pin to sync.example.org, as `pear` does (6/6)");
    assert_eq!(quoted, "Sends the operator's pin to `sync.example.org`, as `pear` does (6/6)");
    let quoted = markdown::quoted(r#"a.json: /note is "two words" (was `x y`)."#);
    assert_eq!(quoted, r#"`a.json`: `/note` is `"two words"` (was `x y`)."#);
}

#[test]
fn annotations_are_ranked_cut_and_counted() {
    let mut annotations = vec![("noisy".to_owned(), finding(&"🍐".repeat(9000))); 29];
    annotations.push(("quiet".to_owned(), finding("its only fault")));
    let log = github::render(&Page { annotations, ..Page::default() });
    let lines: Vec<&str> = log.lines().collect();
    assert_eq!(commands(&log), ["error"; 10]);
    assert!(lines[1].contains("its only fault"));
    assert!(lines[9].starts_with("::error::21 more"));
    assert!(lines.iter().all(|line| line.rsplit("::").next().unwrap().encode_utf16().count() <= 4096));
}

#[test]
fn a_summary_that_is_too_long_keeps_what_is_urgent_and_says_so() {
    let filler = Section::titled("filler", vec![Line::new(Mark::NOTE, "word ".repeat(100)); 50]);
    let mut sections = vec![filler; 100];
    sections.push(Section { urgent: true, ..Section::titled("the refusal", [Line::new(Mark::REFUSED, "why")]) });
    let summary = markdown::render(&Page { sections, ..Page::default() }, markdown::STEP_SUMMARY_BYTES);
    assert!(summary.len() < 1 << 20);
    assert!(summary.trim_start().starts_with("### the refusal"));
    assert!(summary.contains("Cut for size"));
}
