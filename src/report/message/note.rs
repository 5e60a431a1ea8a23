//! A reviewer's note, with what it is about.

use url::Url;

use crate::report::formats::markdown::{code_block, quoted};
use crate::text::{clip, visible};

/// What a note is attached to. All of its text may be a stranger's.
#[derive(Clone, Debug, Default)]
pub struct Quotation {
    /// A change or a finding, as lfreview worded it.
    pub sentence: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// That line.
    pub text: Option<String>,
    /// That line's page in the plugin's repository.
    pub link: Option<Url>,
}

impl Quotation {
    fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }

    /// A few words that say what is quoted.
    pub fn subject(&self) -> String {
        self.place().unwrap_or_else(|| format!("\"{}\"", clip(self.sentence.as_deref().unwrap_or_default(), 50)))
    }
}

/// Markdown. Only `words`, which are the reviewer's own, can mention anyone or link anywhere else.
pub fn note(about: Option<&Quotation>, words: &str) -> String {
    let Some(about) = about else { return words.to_owned() };
    let mut quoted_parts = Vec::new();
    match (about.place(), &about.link) {
        // The path is not the link's label, where a bracket in it could end the label.
        (Some(place), Some(link)) => quoted_parts.push(format!("{} ([source](<{link}>))", quoted(&place))),
        (Some(place), None) => quoted_parts.push(quoted(&place)),
        (None, _) => {}
    }
    quoted_parts.extend(about.sentence.as_deref().map(quoted));
    if let Some(text) = about.text.as_deref().filter(|text| !text.trim().is_empty()) {
        quoted_parts.push(code_block("", &visible(&clip(&text.replace('\t', "    "), 500))));
    }
    let quote: Vec<String> = quoted_parts.join("\n").lines().map(|line| format!("> {line}")).collect();
    format!("{}\n\n{words}", quote.join("\n"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_strangers_line_stays_in_its_quote_and_adds_no_link_markup_or_mention(
            parts in prop::array::uniform3(r"(@all|#1|`{1,4}|<b>|\]|\[a\]\(https://a\.example\)|\n|\r| |x){1,12}"),
        ) {
            let [path, sentence, text] = parts.map(Some);
            let link = Url::parse("https://forge.example/a").ok();
            let note = note(Some(&Quotation { sentence, path, line: Some(3), text, link }), "Why?");
            let (mut in_code, mut links, mut prose) = (false, 0, String::new());
            for event in Parser::new(&note) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => in_code = true,
                    Event::Start(Tag::Link { .. }) => links += 1,
                    Event::End(_) => in_code = false,
                    Event::Text(text) if !in_code => prose += &text,
                    Event::Html(_) | Event::InlineHtml(_) => prop_assert!(false, "{note}"),
                    _ => {}
                }
            }
            prop_assert!(links == 1 && !prose.contains(['@', '#']) && prose.ends_with("Why?"), "{note}");
        }
    }
}
