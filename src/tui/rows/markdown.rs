//! A stranger's Markdown as lines of plain text. What a browser would hide is shown: link targets, HTML and its comments.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A longer line is broken, because a row that is taller than the screen could not be read to its end.
const LONGEST_LINE: usize = 400;
/// Deeper quotes and lists are indented no further.
const DEEPEST: usize = 6;

/// The lines are raw text, which is made safe when it is drawn. Blocks are parted by an empty line.
pub fn lines(markdown: &str) -> Vec<String> {
    let mut page = Page::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    for event in Parser::new_ext(markdown, options) {
        page.take(event);
    }
    page.end_line();
    page.lines.pop_if(|last| last.is_empty());
    page.lines
}

#[derive(Default)]
struct Page {
    lines: Vec<String>,
    line: String,
    /// What each open quote, list item or code block puts before the next line.
    margins: Vec<String>,
    /// For each open list, the number of its next item if it has numbers.
    lists: Vec<Option<u64>>,
    /// Where each open link or image leads.
    targets: Vec<String>,
}

impl Page {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text),
            Event::Code(code) => self.write(&format!("`{code}`")),
            Event::TaskListMarker(ticked) => self.write(if ticked { "[x] " } else { "[ ] " }),
            // A forge keeps the line breaks of a comment.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.write("───");
                self.end_block();
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Heading { level, .. } => self.write(&format!("{} ", "#".repeat(level as usize))),
            Tag::BlockQuote(_) => self.indent("> ".to_owned()),
            Tag::CodeBlock(_) => self.indent("    ".to_owned()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, next.saturating_add(1))),
                    _ => "• ".to_owned(),
                };
                self.indent(marker);
            }
            Tag::Strikethrough => self.write("~~"),
            Tag::Link { dest_url, .. } => self.targets.push(dest_url.into_string()),
            Tag::Image { dest_url, .. } => {
                self.write("image: ");
                self.targets.push(dest_url.into_string());
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock | TagEnd::Table => self.end_block(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.end_block();
            }
            TagEnd::TableCell => self.write(" | "),
            TagEnd::TableHead | TagEnd::TableRow => {
                self.line.truncate(self.line.trim_end_matches(" | ").len());
                self.end_line();
            }
            TagEnd::Strikethrough => self.write("~~"),
            TagEnd::Link | TagEnd::Image => {
                let target = self.targets.pop().unwrap_or_default();
                if !self.line.ends_with(&target) {
                    self.write(&format!(" <{target}>"));
                }
            }
            _ => {}
        }
    }

    fn indent(&mut self, margin: String) {
        self.end_line();
        self.margins.push(margin);
    }

    fn write(&mut self, text: &str) {
        for character in text.chars() {
            match character {
                '\n' => self.end_line(),
                '\r' => {}
                '\t' => self.line.push_str("    "),
                ' ' if self.line.len() > LONGEST_LINE => self.end_line(),
                _ => self.line.push(character),
            }
            if self.line.len() > 2 * LONGEST_LINE {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if self.line.is_empty() {
            return;
        }
        let mut line = String::new();
        for margin in self.margins.iter_mut().rev().take(DEEPEST).rev() {
            line.push_str(margin);
            // An item's marker is shown once, and a quote's on every line.
            if margin != "> " {
                *margin = " ".repeat(margin.chars().count());
            }
        }
        self.lines.push(line + &std::mem::take(&mut self.line));
    }

    fn end_block(&mut self) {
        self.end_line();
        if self.lists.is_empty() && self.lines.last().is_some_and(|last| !last.is_empty()) {
            self.lines.push(String::new());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn structure_is_kept_and_nothing_is_hidden() {
        let markdown = "## Why\r\nIt is *ripe*, see [docs.example](https://evil.example) or <https://a.example>.\n\n\
            <!-- unseen -->\n\n- [x] Recorded\n- [ ] Signed\n  1. first\n  2. ~~second~~\n\n> quoted\n> twice\n\n\
            ```\n\tcode\n```\n\n| a | b |\n|---|---|\n| 1 | `2` |\n\n![logo](https://a.example/t.png)";
        let shown = "## Why\n\nIt is ripe, see docs.example <https://evil.example> or https://a.example.\n\n\
            <!-- unseen -->\n\n• [x] Recorded\n• [ ] Signed\n  1. first\n  2. ~~second~~\n\n> quoted\n> twice\n\n\
            \x20       code\n\na | b\n1 | `2`\n\nimage: logo <https://a.example/t.png>";
        assert_eq!(lines(markdown).join("\n"), shown);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_word_is_shown_and_no_line_is_endless(
            parts in prop::collection::vec(r"(> |- |- \[ \] |# |\n|\n\n|\*|`|<b>|<!-- | -->| |\|){0,4}", 0..300),
        ) {
            let markdown: String = parts.iter().map(|part| format!("{part} word ").replace("```", "")).collect();
            let shown = lines(&markdown);
            prop_assert_eq!(shown.concat().matches("word").count(), parts.len());
            prop_assert!(shown.iter().all(|line| line.len() < 3 * LONGEST_LINE));
        }
    }
}
