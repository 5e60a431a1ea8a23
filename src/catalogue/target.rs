//! `targets.toml`: the lemonfiber build that a catalogue judges with, or that a plugin was proved on.

use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::{Commit, Release};
use crate::finding::{Finding, Stage};
use crate::plugin::document::Document;

pub const TARGETS_FILE: &str = "targets.toml";
pub const CORE_ORIGIN: &str = "https://github.com/lemonfiber/lemonfiber.git";
pub const CORE_FILES: &str = "https://raw.githubusercontent.com/lemonfiber/lemonfiber";
/// In the core's `contract/` folder, and among each release's files.
pub const SCHEMA_FILE: &str = "plugin-manifest.schema.json";
pub const CORE_RELEASES: &str = "https://github.com/lemonfiber/lemonfiber/releases/download";

crate::rules! {
    INVALID_TARGET = Error in Catalogue, "invalid-target",
        why: "The target picks the program that judges, so it names exactly one release or one commit.",
        fix: "Write either `lemonfiber = \"X.Y.Z\"` or `commit = \"<40 hex digits>\"`.";
}

/// One build of lemonfiber.
#[derive(Clone, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Target {
    #[strum(transparent)]
    Release(Release),
    #[strum(transparent)]
    Commit(Commit),
}

impl Target {
    pub fn read(bytes: &[u8]) -> Result<Self, Finding> {
        Self::in_document(&Document::parse(TARGETS_FILE, bytes, Stage::Catalogue)?)
    }

    pub fn in_document(document: &Document) -> Result<Self, Finding> {
        let (key, node) = match (document.root.get("lemonfiber"), document.root.get("commit")) {
            (Some(node), None) => ("lemonfiber", node),
            (None, Some(node)) => ("commit", node),
            (Some(_), Some(node)) => {
                return Err(INVALID_TARGET.found("both `lemonfiber` and `commit` are set").at(TARGETS_FILE, node.line));
            }
            (None, None) => {
                return Err(INVALID_TARGET.found("neither `lemonfiber` nor `commit` is set").at(TARGETS_FILE, 1));
            }
        };
        let target = node.as_str().ok_or("is not a quoted string").and_then(|text| match key {
            "commit" => text.parse().map(Self::Commit),
            _ => text.parse().map(Self::Release),
        });
        target.map_err(|why| INVALID_TARGET.found(format!("{key} = {node} {why}")).at(TARGETS_FILE, node.line))
    }

    /// The file naming this target instead, with every other byte kept.
    pub fn written_into(&self, document: &Document) -> String {
        let key = if matches!(self, Self::Commit(_)) { "commit" } else { "lemonfiber" };
        let assignment = format!("{key} = \"{self}\"");
        let mut text = document.text.clone();
        if let Some(same_key) = document.root.get(key) {
            let quote = if text[same_key.span.clone()].starts_with('\'') { '\'' } else { '"' };
            text.replace_range(same_key.span.clone(), &format!("{quote}{self}{quote}"));
        } else if let Some(other) = document.root.get("lemonfiber").or(document.root.get("commit")) {
            let line_start =
                text[..other.span.start].rfind(['\n', '\u{feff}']).map_or(0, |at| text.ceil_char_boundary(at + 1));
            text.replace_range(line_start..other.span.end, &assignment);
        } else {
            text.insert_str(0, &format!("{assignment}\n"));
        }
        text
    }

    /// The release, or the commit's first digits.
    pub fn short(&self) -> String {
        match self {
            Self::Release(release) => release.to_string(),
            Self::Commit(commit) => commit.short(),
        }
    }

    /// What a manifest's `#:schema` line says when it was written for this build.
    pub fn schema_url(&self) -> String {
        match self {
            Self::Release(release) => format!("{CORE_RELEASES}/v{release}/{SCHEMA_FILE}"),
            Self::Commit(_) => self.contract_url(SCHEMA_FILE),
        }
    }

    /// One file of the core's `contract/` folder, at this build.
    pub fn contract_url(&self, path: &str) -> String {
        match self {
            Self::Release(release) => format!("{CORE_FILES}/refs/tags/v{release}/contract/{path}"),
            Self::Commit(commit) => format!("{CORE_FILES}/{commit}/contract/{path}"),
        }
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let target = text.parse().map(Self::Release).or_else(|_| text.parse().map(Self::Commit));
        target.map_err(|_| "is neither a release (X.Y.Z, no `v`) nor a commit (40 lowercase hex digits)")
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_one_well_formed_key_is_a_target() {
        let commit = "a".repeat(40);
        assert_eq!(Target::read(b"lemonfiber = '0.16.0'\nother = 1").unwrap().to_string(), "0.16.0");
        assert_eq!(Target::read(format!("commit = '{commit}'").as_bytes()).unwrap().to_string(), commit);
        let both = format!("lemonfiber = '0.16.0'\ncommit = '{commit}'");
        for bad in ["", &both, "commit = 'main'", "lemonfiber = 'v1.0.0'", "lemonfiber = '../../x'", "lemonfiber = 1"] {
            assert_eq!(Target::read(bad.as_bytes()).unwrap_err().code, "invalid-target", "{bad}");
        }
    }

    #[test]
    fn a_move_keeps_comments_and_layout() {
        let document =
            Document::parse(TARGETS_FILE, b"# why\r\nlemonfiber   = '0.16.0' # now\r\n", Stage::Catalogue).unwrap();
        let moved = |text: &str| text.parse::<Target>().unwrap().written_into(&document);
        assert_eq!(moved("0.17.0"), "# why\r\nlemonfiber   = '0.17.0' # now\r\n");
        let commit = "a".repeat(40);
        assert_eq!(moved(&commit), format!("# why\r\ncommit = \"{commit}\" # now\r\n"));
    }
}
