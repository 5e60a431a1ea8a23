//! A register entry, `plugins/<id>.toml`: an origin, and the commit of it that a person read.

use std::ops::Range;
use std::str::FromStr;

use super::{Commit, Origin, PluginId, one_line, shown};
use crate::finding::{Finding, Rule, Stage};
use crate::plugin::document::{Document, Node, Spot};
use crate::text::{clip, is_hidden};

pub const ENTRIES_FOLDER: &str = "plugins";

const KEYS: [&str; 4] = ["id", "origin", "revision", "note"];
/// Of the keys that do not belong in one table.
const MOST_NAMED: usize = 20;

crate::rules! {
    ENTRY_SCHEMA = Error in Catalogue, "entry-schema",
        why: "The schema number says how the rest of the entry is to be read.",
        fix: "Start the file with `schema = 1`.";
    ENTRY_KEYS = Error in Catalogue, "entry-keys",
        why: "An entry is a pointer and nothing more; all else is in the plugin's own manifest.",
        fix: "Give `[plugin]` the keys `id`, `origin` and `revision`, and at most a `note` besides.";
    ENTRY_ID = Error in Catalogue, "entry-id",
        why: "Operators install a plugin by its id, which is also the name of its file.",
        fix: "Use one id, such as `pear`, for both `id` and `plugins/pear.toml`.";
    ENTRY_ORIGIN = Error in Catalogue, "entry-origin",
        why: "Every operator fetches the origin, so it is a plain https URL on a public host.",
        fix: "Write origin = \"https://<host>/<owner>/<repository>\".";
    ENTRY_REVISION = Error in Catalogue, "entry-revision",
        why: "A branch, a tag or a short id can come to mean another commit than the one that was read.",
        fix: "Write revision = \"<40 hex digits>\", as `git rev-parse HEAD` prints them in the plugin's repository.";
    ENCODED_BLOB = Error in Catalogue, "encoded-blob",
        why: "Encoded data cannot be read as a diff, so it cannot be reviewed.",
        fix: "Delete it; an entry holds no content.";
    ENTRY_HIDDEN_TEXT = Warning in Catalogue, "entry-hidden-text",
        why: "Such a character can make a line read differently from how it is parsed.",
        fix: "Delete the character.";
    pub ENTRY_IGNORED_KEY = Warning in Catalogue, "entry-ignored-key",
        why: "Nothing reads a key outside `[plugin]`, so it is most likely a mistake.",
        fix: "Delete it, or turn it into a comment.";
}

/// An entry that no rule refuses. It keeps its text, so that a bump changes nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: PluginId,
    pub origin: Origin,
    pub revision: Commit,
    pub origin_line: u32,
    pub revision_line: u32,
    text: String,
    revision_span: Range<usize>,
}

impl Entry {
    pub fn path_for(id: &PluginId) -> String {
        format!("{ENTRIES_FOLDER}/{id}.toml")
    }

    /// The entry unless a rule refuses it, and every fault either way.
    pub fn read(path: &str, bytes: &[u8]) -> (Option<Self>, Vec<Finding>) {
        let document = match Document::parse(path, bytes, Stage::Catalogue) {
            Ok(document) => document,
            Err(fault) => return (None, vec![fault]),
        };
        let mut findings = Vec::from_iter(document.portability());
        check_text(&document, &mut findings);
        check_top_level(&document, &mut findings);
        let entry = read_plugin_table(&document, &mut findings);
        findings.sort_by_key(|finding| finding.line);
        if findings.iter().any(Finding::blocks) { (None, findings) } else { (entry, findings) }
    }

    /// The text of a new entry.
    pub fn render(id: &PluginId, origin: &Origin, revision: Commit) -> String {
        format!("schema = 1\n\n[plugin]\nid       = \"{id}\"\norigin   = \"{origin}\"\nrevision = \"{revision}\"\n")
    }

    /// The line that adds a note to [`render`](Self::render)'s text.
    pub fn render_note(note: &str) -> String {
        // Without control characters, a JSON string is a TOML string.
        format!("note     = {}\n", serde_json::Value::from(one_line(note)))
    }

    /// This entry's text with another revision. Only the forty digits change.
    pub fn bumped_to(&self, revision: Commit) -> String {
        let (written, new) = (&self.text[self.revision_span.clone()], revision.to_string());
        // Digits written as escapes cannot be replaced one for one.
        let value = if written.contains('\\') {
            format!("\"{new}\"")
        } else {
            written.replace(&self.revision.to_string(), &new)
        };
        let mut text = self.text.clone();
        text.replace_range(self.revision_span.clone(), &value);
        text
    }
}

fn check_top_level(document: &Document, findings: &mut Vec<Finding>) {
    let schema = document.top().key("schema");
    match schema.node() {
        Some(node) if node.as_integer() == Some(1) => {}
        Some(node) => findings.push(schema.mark(ENTRY_SCHEMA.found(format!("schema is {}, not 1", shown(node))))),
        None => findings.push(schema.mark(ENTRY_SCHEMA.found("`schema` is missing"))),
    }
    let keys = document.root.as_table().into_iter().flat_map(|table| table.keys());
    for key in keys.filter(|key| *key != "schema" && *key != "plugin").take(MOST_NAMED) {
        findings.push(document.top().key(key).mark(ENTRY_IGNORED_KEY.found(format!("`{}` is ignored", clip(key, 60)))));
    }
}

fn read_plugin_table(document: &Document, findings: &mut Vec<Finding>) -> Option<Entry> {
    let plugin = document.top().key("plugin");
    let Some(table) = plugin.node().and_then(Node::as_table) else {
        findings.push(plugin.mark(ENTRY_KEYS.found("there is no `[plugin]` table")));
        return None;
    };
    for key in table.keys().filter(|key| !KEYS.contains(&key.as_str())).take(MOST_NAMED) {
        findings.push(plugin.key(key).mark(ENTRY_KEYS.found(format!("`{}` is not a key of an entry", clip(key, 60)))));
    }

    let id = field::<PluginId>(plugin, "id", &ENTRY_ID, |text| {
        text.trim().to_lowercase().replace(['_', ' '], "-").parse().ok()
    });
    let origin = field(plugin, "origin", &ENTRY_ORIGIN, Origin::meant_by);
    let revision = field::<Commit>(plugin, "revision", &ENTRY_REVISION, |text| text.trim().to_lowercase().parse().ok());
    let id = id.and_then(|id| match Entry::path_for(&id) {
        path if path == document.path => Ok(id),
        path => {
            let fault = ENTRY_ID.found(format!("the id is `{id}`, but the file is `{}`", document.path));
            Err(plugin.key("id").mark(fault).fix(format!("Rename the file to `{path}`, or correct the id.")))
        }
    });
    findings.extend([id.as_ref().err(), origin.as_ref().err(), revision.as_ref().err()].into_iter().flatten().cloned());
    Some(Entry {
        id: id.ok()?,
        origin: origin.ok()?,
        revision: revision.ok()?,
        origin_line: plugin.key("origin").line(),
        revision_line: plugin.key("revision").line(),
        text: document.text.clone(),
        revision_span: table.get("revision")?.span.clone(),
    })
}

/// One required string. Where `meant` can tell what a bad one was meant to be, the remedy is that line.
fn field<T: FromStr<Err = &'static str> + std::fmt::Display>(
    table: Spot<'_>,
    key: &str,
    rule: &Rule,
    meant: impl Fn(&str) -> Option<T>,
) -> Result<T, Finding> {
    let spot = table.key(key);
    let node =
        spot.node().ok_or_else(|| spot.mark(ENTRY_KEYS.found(format!("`{key}` is missing")).fix(rule.remedy)))?;
    node.as_str().ok_or("is not a quoted string").and_then(str::parse).map_err(|why| {
        let fault = spot.mark(rule.found(format!("{key} {} {why}", shown(node))));
        match node.as_str().and_then(meant) {
            Some(value) => fault.fix(format!("Write {key} = \"{value}\".")),
            None => fault,
        }
    })
}

/// Rules on the raw text, comments included.
fn check_text(document: &Document, findings: &mut Vec<Finding>) {
    /// Longer than a commit id, and shorter than a line of wrapped base64.
    const LONG_RUN: usize = 48;
    /// Leaves room for a few digests in comments.
    const MOST_ENCODED: usize = 400;

    let mut encoded = 0;
    let mut hidden = None;
    for (line, number) in document.text.trim_start_matches('\u{feff}').lines().zip(1..) {
        hidden = hidden.or_else(|| line.chars().find(|&c| c != '\t' && is_hidden(c)).map(|c| (c, number)));
        let runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=_-".contains(c));
        let looks_encoded = |run: &&str| run.bytes().filter(u8::is_ascii_alphanumeric).count() >= LONG_RUN;
        encoded += runs.filter(looks_encoded).map(str::len).sum::<usize>();
        if encoded > MOST_ENCODED {
            findings.push(ENCODED_BLOB.found("the entry holds a long run of encoded data").at(&document.path, number));
            break;
        }
    }
    if let Some((c, line)) = hidden {
        let message = format!("the hidden character U+{:04X}", u32::from(c));
        findings.push(ENTRY_HIDDEN_TEXT.found(message).at(&document.path, line));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::codes;

    const REVISION: &str = "1a2b3c4d5e1a2b3c4d5e1a2b3c4d5e1a2b3c4d5e";

    fn clean() -> String {
        Entry::render(
            &"pear".parse().unwrap(),
            &"https://forge.example/orchard/pear".parse().unwrap(),
            REVISION.parse().unwrap(),
        )
    }

    fn read(text: &str) -> (Option<Entry>, Vec<Finding>) {
        Entry::read("plugins/pear.toml", text.as_bytes())
    }

    #[test]
    fn each_rule_refuses_its_fault_at_its_line() {
        let blob = format!("{}note = \"{}\"\n", clean(), "QUJD".repeat(200));
        let wrapped = format!("{}{}", clean(), format!("# {}\n", "QUJD".repeat(19)).repeat(6));
        let cases = [
            (clean().replace("[plugin]", "[plugin"), "invalid-toml", 3),
            (clean().replace("schema = 1", ""), "entry-schema", 1),
            (clean().replace("schema = 1", "schema = true"), "entry-schema", 1),
            (clean().replace("schema = 1", "schema = 1.0"), "entry-schema", 1),
            ("schema = 1".to_owned(), "entry-keys", 1),
            (clean().replace("revision =", "# "), "entry-keys", 3),
            (clean() + "branch = 'main'", "entry-keys", 7),
            (clean().replace("\"pear\"", "\"plum\""), "entry-id", 4),
            (clean().replace("\"pear\"", "7"), "entry-id", 4),
            (clean().replace("https", "http"), "entry-origin", 5),
            (clean().replace(REVISION, "main"), "entry-revision", 6),
            (clean().replace(REVISION, &REVISION[..7]), "entry-revision", 6),
            (blob, "encoded-blob", 7),
            (wrapped, "encoded-blob", 12),
        ];
        for (text, code, line) in cases {
            let (entry, findings) = read(&text);
            assert_eq!((entry, codes(&findings), findings[0].line), (None, vec![code], Some(line)), "{text}");
        }
    }

    #[test]
    fn all_faults_come_in_one_pass_with_the_line_to_write() {
        let text = format!(
            "schema = 2\n[plugin]\nid = 'Pear'\norigin = 'git@forge.example:a/b'\nrevision = '{}'",
            REVISION.to_uppercase()
        );
        let remedies: Vec<_> = read(&text).1.into_iter().map(|finding| finding.remedy).collect();
        let revision = format!("Write revision = \"{REVISION}\".");
        let origin = "Write origin = \"https://forge.example/a/b\".";
        assert_eq!(remedies, ["Start the file with `schema = 1`.", "Write id = \"pear\".", origin, &revision]);
    }

    #[test]
    fn oddities_that_harm_nobody_only_warn() {
        let text = format!("\u{feff}extra = 1\n{}note = 7 # a\u{202e}b\n# {}\n", clean(), "-".repeat(500));
        let (entry, findings) = read(&text);
        assert_eq!(entry.unwrap().revision.to_string(), REVISION);
        assert_eq!(codes(&findings), ["byte-order-mark", "entry-ignored-key", "entry-hidden-text"]);
    }

    #[test]
    fn escaped_digits_are_rewritten_whole() {
        let entry = read(&clean().replace("\"1a2b", "\"\\u0031a2b")).0.unwrap();
        assert_eq!(entry.bumped_to(Commit([0xee; 20])), clean().replace(REVISION, &"e".repeat(40)));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_bump_changes_only_its_forty_digits(
            mark in "\u{feff}?", gap in "[ \t]{0,3}", quote in "\"|'|\"\"\"|'''", end in "\r?\n", comment in "[a-zé 日]{0,20}",
            layout in 0..3usize, to in any::<[u8; 20]>(),
        ) {
            let written = |revision: &str| {
                let fields = [("revision", revision), ("id", "pear"), ("origin", "https://forge.example/a"), ("note", REVISION)];
                let fields = fields.map(|(key, value)| format!("{key}{gap}={gap}{quote}{value}{quote}"));
                let table = match layout {
                    0 => format!("[plugin]{end}{}", fields.join(&end)),
                    1 => format!("plugin.{}", fields.join(&format!("{end}plugin."))),
                    _ => format!("plugin = {{{}}}", fields.join(",")),
                };
                format!("{mark}# {comment} {REVISION}{end}schema = 1{end}{table}")
            };
            let entry = read(&written(REVISION)).0.unwrap();
            prop_assert_eq!(entry.bumped_to(Commit(to)), written(&Commit(to).to_string()));
        }
    }
}
