//! The README's table of registered plugins, in a catalogue that keeps one.

use std::ops::Range;

use super::{Entry, Origin, PluginId, one_line};
use crate::plugin::source::File;

pub const README_FILE: &str = "README.md";

const HEADINGS: [&str; 3] = ["Plugin", "What it gives you", "Reviewed revision"];

/// A README that has the table. Each edit gives the whole text, with every other byte kept.
pub struct PluginTable<'a> {
    /// Every line of the README, with its line ending.
    lines: Vec<&'a str>,
    rows: Range<usize>,
}

impl<'a> PluginTable<'a> {
    pub fn in_file(readme: Option<&'a File>) -> Option<Self> {
        Self::find(readme?.bytes()?)
    }

    fn find(readme: &'a [u8]) -> Option<Self> {
        let lines: Vec<&str> = str::from_utf8(readme).ok()?.split_inclusive('\n').collect();
        let headings =
            lines.iter().position(|line| line.trim().trim_matches('|').split('|').map(str::trim).eq(HEADINGS))?;
        // The line of dashes comes between.
        let first = headings + 2;
        let count = lines.get(first..)?.iter().take_while(|line| line.starts_with('|')).count();
        Some(Self { lines, rows: first..first + count })
    }

    /// The rows that stand for this plugin. There is one at most, unless somebody wrote it twice.
    pub fn rows_of(&self, id: &str) -> Vec<&'a str> {
        let rows = self.lines[self.rows.clone()].iter();
        rows.filter(|row| listed_id(row) == Some(id)).map(|row| row.trim_end()).collect()
    }

    pub fn without(&self, ids: &[&str]) -> String {
        let mut text = String::new();
        for (index, line) in self.lines.iter().enumerate() {
            if !(self.rows.contains(&index) && listed_id(line).is_some_and(|id| ids.contains(&id))) {
                text.push_str(line);
            }
        }
        text
    }

    /// With a row for this plugin, in the order of ids. A row that it has already is kept as it is.
    pub fn with(&self, id: &PluginId, origin: &Origin, name: &str, gives: &str) -> String {
        if !self.rows_of(id.as_str()).is_empty() {
            return self.lines.concat();
        }
        let follows = |index: &usize| listed_id(self.lines[*index]).is_some_and(|other| other > id.as_str());
        let (above, below) = self.lines.split_at(self.rows.clone().find(follows).unwrap_or(self.rows.end));
        let ending = if self.lines[self.rows.start - 2].ends_with("\r\n") { "\r\n" } else { "\n" };
        let mut text = above.concat();
        if !text.ends_with('\n') {
            text.push_str(ending);
        }
        let link = origin.as_str().replace('(', "%28").replace(')', "%29").replace('|', "%7C");
        let (name, gives, path) = (cell(name), cell(gives.trim_end().trim_end_matches('.')), Entry::path_for(id));
        format!("{text}| [{name}]({link}) | {gives} | [`{path}`]({path}) |{ending}{}", below.concat())
    }
}

/// The id of the entry that a row's last cell links to.
fn listed_id(row: &str) -> Option<&str> {
    let (_, id) = row.trim_end().trim_end_matches([' ', '|']).strip_suffix(".toml)")?.rsplit_once("](plugins/")?;
    Some(id)
}

/// A stranger's text as one cell, in which nothing is markup or becomes a link.
fn cell(text: &str) -> String {
    let mut cell = String::new();
    for c in one_line(text).chars() {
        let starts_a_link = c == '/' || (c == '.' && cell.to_ascii_lowercase().ends_with("www"));
        if starts_a_link || r"\`*_[]<>|~&$".contains(c) {
            cell.push('\\');
        }
        cell.push(c);
    }
    cell
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const HEAD: &str = "# Plugins\n\n| Plugin | What it gives you | Reviewed revision |\n| --- | --- | --- |\n";

    fn added(readme: &str, id: &str, name: &str, gives: &str) -> String {
        let origin = format!("https://forge.example/{id}").parse().unwrap();
        PluginTable::find(readme.as_bytes()).unwrap().with(&id.parse().unwrap(), &origin, name, gives)
    }

    fn row(id: &str) -> String {
        format!("| [N](https://forge.example/{id}) | Fruit | [`plugins/{id}.toml`](plugins/{id}.toml) |\n")
    }

    #[test]
    fn rows_are_kept_in_order_once_each_and_with_the_files_line_endings() {
        let mut readme = format!("{HEAD}\nMore\n");
        for id in ["pear", "sloe", "fig", "plum", "pear"] {
            readme = added(&readme, id, "N", "Fruit.");
        }
        assert_eq!(readme, format!("{HEAD}{}\nMore\n", ["fig", "pear", "plum", "sloe"].map(row).concat()));
        let whole = format!("{HEAD}{}", row("fig"));
        assert_eq!(added(HEAD.trim_end(), "fig", "N", "Fruit"), whole);
        assert_eq!(added(&HEAD.replace('\n', "\r\n"), "fig", "N", "Fruit"), whole.replace('\n', "\r\n"));
        assert!(PluginTable::find(b"| Page | Covers |\n|---|---|\n").is_none());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_stays_text_and_its_row_comes_out_again(name in r"[ -~\n]{1,12}", gives in r"[!-/\[-`<>|~ \na]{0,24}") {
            let before = format!("{HEAD}{}\nMore\n", row("plum"));
            let after = added(&before, "pear", &name, &gives);
            prop_assert_eq!(PluginTable::find(after.as_bytes()).unwrap().without(&["pear"]), before);
            let markup = |text: &str| {
                let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
                let markup = events.filter(|event| !matches!(event, Event::Text(_)));
                markup.map(|event| matches!(event, Event::Start(Tag::Link { .. }))).collect::<Vec<_>>()
            };
            prop_assert_eq!(markup(&after), markup(&format!("{HEAD}{}{}\nMore\n", row("pear"), row("plum"))));
        }
    }
}
