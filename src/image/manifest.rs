//! An index, which lists one manifest a platform, and a manifest, which lists a configuration and layers.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::json::{self, or_empty};
use crate::plugin::Digest;

pub const INDEX_TYPE: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX_TYPES: [&str; 2] = [INDEX_TYPE, "application/vnd.docker.distribution.manifest.list.v2+json"];
const MANIFEST_TYPES: [&str; 2] = [MANIFEST_TYPE, "application/vnd.docker.distribution.manifest.v2+json"];

pub type Annotations = BTreeMap<String, String>;

/// Points at a manifest or a blob.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    pub platform: Option<Platform>,
    #[serde(default, deserialize_with = "or_empty")]
    pub annotations: Annotations,
}

impl Descriptor {
    /// The manifest that this entry of an index describes, if the entry is BuildKit's attestations and not an image.
    pub fn attests(&self) -> Option<Digest> {
        // A runtime goes by the platform alone, so an entry with a real one would be run.
        let is_never_run = self.platform.as_ref().is_some_and(|platform| platform.os == "unknown");
        if !is_never_run || self.annotations.get("vnd.docker.reference.type")? != "attestation-manifest" {
            return None;
        }
        self.annotations.get("vnd.docker.reference.digest")?.parse().ok()
    }
}

/// An operating system and a processor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: Option<String>,
}

impl Platform {
    /// What lemonfiber runs on, whatever the variant.
    pub const SUPPORTED: [&str; 2] = ["linux/amd64", "linux/arm64"];

    /// Whether it is `os/architecture`, in any variant.
    pub fn is(&self, name: &str) -> bool {
        name.split_once('/') == Some((&self.os, &self.architecture))
    }

    pub fn is_supported(&self) -> bool {
        Self::SUPPORTED.iter().any(|name| self.is(name))
    }
}

impl fmt::Display for Platform {
    /// Without a variant that goes without saying, so that one platform has one name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        match (self.architecture.as_str(), self.variant.as_deref()) {
            (_, None | Some("")) | ("arm64", Some("v8")) | ("amd64", Some("v1")) => Ok(()),
            (_, Some(variant)) => write!(f, "/{variant}"),
        }
    }
}

impl Serialize for Platform {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a registry serves under `manifests/`, in OCI's format or Docker's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    Index(Index),
    Manifest(Manifest),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    pub entries: Vec<Descriptor>,
    pub annotations: Annotations,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    pub config: Descriptor,
    /// The lowest first.
    pub layers: Vec<Descriptor>,
    pub annotations: Annotations,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    media_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    #[serde(default, deserialize_with = "or_empty")]
    annotations: Annotations,
}

impl Document {
    /// The `Accept` header. A registry hides an image whose type is not in it.
    pub fn accepted_types() -> String {
        [INDEX_TYPES, MANIFEST_TYPES].concat().join(", ")
    }

    /// Goes by the bytes alone, since only they are under the digest.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let Written { media_type, manifests, config, layers, annotations } = json::parse(bytes)?;
        let may_be = |types: [&str; 2]| media_type.as_deref().is_none_or(|declared| types.contains(&declared));
        match (manifests, config, layers) {
            (Some(entries), None, None) if may_be(INDEX_TYPES) => Ok(Self::Index(Index { entries, annotations })),
            (None, Some(config), layers) if may_be(MANIFEST_TYPES) => {
                Ok(Self::Manifest(Manifest { config, layers: layers.unwrap_or_default(), annotations }))
            }
            _ => Err("it is not plainly an index or an image's manifest".to_owned()),
        }
    }
}

impl Index {
    pub fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.entries.iter().filter_map(|entry| entry.platform.as_ref()).filter(|platform| platform.os != "unknown")
    }

    /// The entries that a Linux host might run. One that names no platform suits every host.
    pub fn runnable(&self) -> impl Iterator<Item = &Descriptor> {
        self.entries.iter().filter(|entry| {
            entry.platform.as_ref().is_none_or(|platform| ["linux", ""].contains(&&*platform.os.to_lowercase()))
        })
    }
}
