//! Container images, as formats: their names, what a registry serves for one, and what all of it adds up to.

mod claims;
mod config;
pub mod files;
mod json;
mod manifest;
pub mod package_version;
mod pair;
mod provenance;
mod reference;
mod sbom;
pub mod signature;
mod statement;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::Serialize;

pub use self::claims::{Claims, source_address};
pub use self::config::{Config, RunConfig};
pub use self::manifest::{Annotations, Descriptor, Document, INDEX_TYPE, Index, MANIFEST_TYPE, Manifest, Platform};
pub use self::pair::{ImagePair, PinnedImage};
pub use self::provenance::Provenance;
pub use self::reference::{Reference, Repository, is_tag};
pub use self::sbom::Package;
use self::signature::Signature;
pub use self::statement::{STATEMENT_TYPE, Statement, Topic};
use crate::plugin::Digest;

/// Everything that a registry tells of one pinned image, short of its layers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub reference: Reference,
    /// In the order of the index.
    pub builds: Vec<Build>,
    /// Those of the pinned digest itself. A build may have its own too.
    pub signatures: Vec<Signature>,
}

impl Image {
    /// The one that a single line about the image speaks of.
    pub fn main_build(&self) -> Option<&Build> {
        self.builds.iter().find(|build| build.platform.is_supported()).or(self.builds.first())
    }

    /// Those that cover one of its builds.
    pub fn signatures_of<'a>(&'a self, build: &'a Build) -> impl Iterator<Item = &'a Signature> {
        self.signatures.iter().chain(&build.signatures)
    }
}

/// An image for one platform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    pub platform: Platform,
    /// Of its manifest.
    pub digest: Digest,
    pub config: Config,
    /// The lowest first.
    pub layers: Vec<Descriptor>,
    pub claims: Claims,
    /// What its unsigned statements are about. These and the rest are read for supported platforms only.
    pub attested: BTreeSet<Topic>,
    /// `None` without an SBOM.
    pub packages: Option<BTreeSet<Package>>,
    pub signatures: Vec<Signature>,
}

impl Build {
    /// In UTC, by the builder's own clock.
    pub fn built_on_date(&self) -> Option<jiff::civil::Date> {
        Some(jiff::tz::Offset::UTC.to_datetime(self.config.created?).date())
    }

    /// How much a pull downloads.
    pub fn size(&self) -> u64 {
        self.layers.iter().fold(0, |sum, layer| sum.saturating_add(layer.size))
    }
}

/// What a registry holds under the tag that is written beside a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tagged {
    /// The pinned digest.
    Same,
    Other(Digest),
    Absent,
}

/// Why a registry gave no image. Each text is a whole clause that names the registry or the part at fault.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Unavailable {
    /// The registry says that it has no such thing.
    #[strum(to_string = "{0}")]
    Missing(String),
    /// What it sent does not hash to the digest that was asked for.
    #[strum(to_string = "{0}")]
    WrongBytes(String),
    /// It is no image, or is over a limit.
    #[strum(to_string = "{0}")]
    Unreadable(String),
    /// It is at, or leads to, an address that a stranger may not choose.
    #[strum(to_string = "{0}")]
    Forbidden(String),
    /// A time-out, a refusal to serve, a rate limit or an outage. Asking again may help.
    #[strum(to_string = "{0}")]
    NoAnswer(String),
}

impl std::error::Error for Unavailable {}
