//! How an image asks to be run.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::json::{self, or_empty};
use super::{Annotations, Platform};
use crate::plugin::Digest;

/// An image's configuration blob.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub platform: Platform,
    pub created: Option<Timestamp>,
    pub run: RunConfig,
    /// The digest of each layer once it is decompressed, the lowest first.
    pub diff_ids: Vec<Digest>,
}

/// What a runtime does with the image, unless it is told otherwise. All but the labels are facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all(deserialize = "PascalCase"))]
pub struct RunConfig {
    #[serde(deserialize_with = "or_empty")]
    pub user: String,
    #[serde(deserialize_with = "or_empty")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "or_empty")]
    pub cmd: Vec<String>,
    /// Each is `NAME=value`.
    #[serde(deserialize_with = "or_empty")]
    pub env: Vec<String>,
    #[serde(deserialize_with = "keys")]
    pub exposed_ports: BTreeSet<String>,
    #[serde(deserialize_with = "keys")]
    pub volumes: BTreeSet<String>,
    #[serde(deserialize_with = "or_empty")]
    pub working_dir: String,
    #[serde(deserialize_with = "or_empty")]
    pub labels: Annotations,
    /// Every other setting, such as `Healthcheck`, by the image's own name for it.
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

/// What Docker's old builder notes about the build, and no runtime acts on.
const BUILD_NOTES: [&str; 3] = ["Image", "Hostname", "ArgsEscaped"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    #[serde(flatten)]
    platform: Platform,
    created: Option<String>,
    config: Option<RunConfig>,
    rootfs: RootFs,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RootFs {
    #[serde(deserialize_with = "or_empty")]
    diff_ids: Vec<Digest>,
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let Written { platform, created, config, rootfs } = json::parse(bytes)?;
        let mut run = config.unwrap_or_default();
        run.other.retain(|name, value| !BUILD_NOTES.contains(&name.as_str()) && !is_unset(value));
        // A reproducible build says 1970, or the year 1.
        let created = created.and_then(|text| text.parse().ok()).filter(|time| *time > Timestamp::UNIX_EPOCH);
        Ok(Self { platform, created, run, diff_ids: rootfs.diff_ids })
    }
}

impl RunConfig {
    /// As far as the setting tells: the image's own accounts could give any name the id 0.
    pub fn runs_as_root(&self) -> bool {
        let user = self.user.split(':').next().unwrap_or_default();
        user.is_empty() || user == "root" || user.parse::<i64>() == Ok(0)
    }

    /// By name. A variable that is set twice has both values, since programs differ on which counts.
    pub fn variables(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut variables = BTreeMap::<_, Vec<_>>::new();
        for setting in &self.env {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            variables.entry(name).or_default().push(value);
        }
        variables
    }
}

fn is_unset(value: &Value) -> bool {
    value.is_null() || *value == false || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Go writes a set as an object of empty objects.
fn keys<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeSet<String>, D::Error> {
    Ok(or_empty::<_, BTreeMap<String, Value>>(json)?.into_keys().collect())
}
