//! The in-toto statements that BuildKit puts beside an image. They are unsigned, so they are the publisher's word.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::provenance::Provenance;
use super::sbom::{self, Package};
use crate::plugin::Digest;

pub const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";

/// What a statement is about, whichever version of the format it is in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(into = "String")]
pub enum Topic {
    #[strum(to_string = "provenance")]
    Provenance,
    #[strum(to_string = "SBOM")]
    Sbom,
    #[strum(to_string = "{0}")]
    Other(String),
}

impl Topic {
    pub fn of(predicate_type: &str) -> Self {
        if predicate_type.starts_with("https://slsa.dev/provenance/") {
            Self::Provenance
        } else if predicate_type.starts_with("https://spdx.dev/Document") {
            Self::Sbom
        } else {
            Self::Other(predicate_type.to_owned())
        }
    }
}

impl From<Topic> for String {
    fn from(topic: Topic) -> Self {
        topic.to_string()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    Provenance(Provenance),
    Sbom(Vec<Package>),
    /// Its predicate type.
    Other(String),
}

#[derive(Deserialize)]
struct Written<'a> {
    #[serde(rename = "predicateType")]
    predicate_type: String,
    subject: Vec<Subject>,
    #[serde(borrow)]
    predicate: &'a RawValue,
}

#[derive(Deserialize)]
struct Subject {
    digest: BTreeMap<String, String>,
}

impl Statement {
    /// `None` unless it is well formed and is about `manifest`.
    pub fn parse(bytes: &[u8], manifest: &Digest) -> Option<Self> {
        let Written { predicate_type, subject, predicate } = serde_json::from_slice(bytes).ok()?;
        if !subject.iter().any(|subject| subject.digest.get("sha256") == Some(&manifest.hex())) {
            return None;
        }
        Some(match Topic::of(&predicate_type) {
            Topic::Provenance => Self::Provenance(Provenance::parse(predicate.get())?),
            Topic::Sbom => Self::Sbom(sbom::packages(predicate.get())?),
            Topic::Other(name) => Self::Other(name),
        })
    }

    pub fn topic(&self) -> Topic {
        match self {
            Self::Provenance(_) => Topic::Provenance,
            Self::Sbom(_) => Topic::Sbom,
            Self::Other(name) => Topic::Other(name.clone()),
        }
    }
}
