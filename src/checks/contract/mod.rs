//! What a lemonfiber publishes under `contract/`, read as data: the format that it accepts, and the
//! contracts that an adapter may speak.

mod answer;
mod capability;
pub(super) mod conformance;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::capability::{Capability, ContractName};
use super::PublishedSchema;
use super::schema::points::Points;
use super::schema::vocabulary::Vocabulary;
use crate::catalogue::target::SCHEMA_FILE;
use crate::error::{Error, Result};
use crate::parallel::both;
use crate::text::clip;

/// Gives one file of the folder by its path, or `None` where the folder has no such file.
pub type ReadFile<'a> = &'a (dyn Fn(&str) -> Result<Option<Vec<u8>>> + Sync);

/// The part of the folder that bears on one plugin.
pub struct Contract {
    pub format: Arc<Format>,
    /// Each contract that the plugin speaks; or why it could not be read.
    pub spoken: BTreeMap<ContractName, Result<Arc<Capability>>>,
    /// The user's own copy holds one of them, which cannot be read. That is a fault in their input.
    pub is_damaged: bool,
}

/// The files that every manifest is held to. Where an older folder lacks one, the built-in model stands in.
pub struct Format {
    pub schema: PublishedSchema,
    pub(super) vocabulary: Option<Vocabulary>,
    pub(super) points: Option<Points>,
    /// Every contract that may be spoken.
    index: Option<BTreeSet<ContractName>>,
}

#[derive(Deserialize)]
struct Index {
    capabilities: Vec<Indexed>,
}

#[derive(Deserialize)]
struct Indexed {
    capability: String,
    majors: Vec<u32>,
}

impl Format {
    pub fn read(read: ReadFile<'_>) -> Result<Self> {
        let ((schema, vocabulary), (points, index)) = both(
            || both(|| read(SCHEMA_FILE), || optional(read, "capability-vocabulary.json")),
            || both(|| optional(read, "extension-points.json"), || optional(read, "capabilities/index.json")),
        );
        let schema = schema?.ok_or_else(|| missing(SCHEMA_FILE))?;
        let (vocabulary, points, index) = (vocabulary?, points?, index?);
        Ok(Self { schema: PublishedSchema::parse(&schema)?, vocabulary, points, index: index.map(Index::names) })
    }

    /// Whether the folder's index rules this contract out. A copy without an index rules out none.
    pub fn lacks(&self, name: &ContractName) -> bool {
        self.index.as_ref().is_some_and(|index| !index.contains(name))
    }

    /// Whether some version of this capability may be spoken, though the vocabulary may give it no probes.
    pub(super) fn has_contract_for(&self, capability: &str) -> bool {
        self.index.iter().flatten().any(|name| name.capability() == capability)
    }
}

impl Index {
    fn names(self) -> BTreeSet<ContractName> {
        let mut names = BTreeSet::new();
        for Indexed { capability, majors } in self.capabilities {
            for major in majors {
                names.extend(ContractName::parse(&format!("{capability}@{major}")));
            }
        }
        names
    }
}

fn required<T: DeserializeOwned>(read: ReadFile<'_>, path: &str) -> Result<T> {
    optional(read, path)?.ok_or_else(|| missing(path))
}

fn optional<T: DeserializeOwned>(read: ReadFile<'_>, path: &str) -> Result<Option<T>> {
    let Some(bytes) = read(path)? else { return Ok(None) };
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json).map(Some).map_err(|error| unusable(path, &error))
}

fn unusable(path: &str, why: &dyn std::fmt::Display) -> Error {
    Error::undecided(format!("contract/{path} cannot be used: {}", clip(&why.to_string(), 200)))
        .hint("Run again with `--judge pinned`, or use a newer lfreview.")
}

fn missing(path: &str) -> Error {
    Error::undecided(format!("there is no contract/{path}"))
        .hint("Give --contract a whole copy of the core's contract/ folder, or use `--judge pinned`.")
}

#[cfg(test)]
mod tests;
