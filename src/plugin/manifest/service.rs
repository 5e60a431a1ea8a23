//! `[[service]]`: one container, and everything that it is allowed.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::spelling::{Constant, TableOr};

/// Images under this prefix are built by lemonfiber's release train.
pub const BUILT_IMAGES: &str = "ghcr.io/lemonfiber/";

/// One container. The fields are grouped: image, network, files, how it runs, what it offers.
#[derive(Clone, Debug, Deserialize)]
pub struct Service {
    pub id: String,
    pub name: String,
    pub image: String,
    pub digest: String,
    pub tag: String,
    pub criticality: Criticality,
    pub built_on: Option<BuiltOn>,

    pub port: Option<u16>,
    pub bind: Option<Bind>,
    #[serde(default)]
    pub publish: Vec<Publish>,
    pub listens: Option<u16>,
    pub contract: Option<u16>,
    pub network: Option<Network>,
    pub container_hostname: Option<String>,
    pub certificate: Option<Certificate>,
    pub health: Option<Health>,

    #[serde(default)]
    pub takes_data: bool,
    pub config_path: Option<String>,
    #[serde(default)]
    pub config_ro: bool,
    pub shares_config: Option<String>,
    #[serde(default)]
    pub mount: Vec<Mount>,
    #[serde(default)]
    pub tmpfs: Vec<String>,
    #[serde(default)]
    pub rebuilt: Vec<String>,

    #[serde(default)]
    pub env: BTreeMap<String, TableOr<EnvSource>>,
    pub args: Option<Vec<String>>,
    pub schedule: Option<Schedule>,
    /// `"uid"`, `"puid-env"`, `"image"`, or the two variables that the image reads.
    pub user_mode: Option<TableOr<IdVariables>>,
    #[serde(default)]
    pub posture: Posture,
    pub shape: Option<Shape>,
    pub mem_limit_mib: Option<u32>,
    pub memory_mib: Option<u32>,

    #[serde(default)]
    pub provides: Vec<String>,
    #[serde(default)]
    pub speaks: Vec<String>,
    pub fronts: Option<String>,
    #[serde(default)]
    pub upstream: BTreeMap<String, SecretOf>,
    pub native: Option<String>,
    pub replaces: Option<String>,
    #[serde(default)]
    pub media_types: Vec<String>,
    pub reaches: Option<String>,
    pub asks_for: Option<String>,
    #[serde(default)]
    pub outside: BTreeMap<String, String>,
    /// The older spelling of an adapter service.
    pub api: Option<Api>,
}

impl Service {
    /// What a recording of this service says in `recorded_from`.
    pub fn pinned_image(&self) -> String {
        format!("{}@{}", self.image, self.digest)
    }

    pub fn is_built(&self) -> bool {
        self.image.starts_with(BUILT_IMAGES)
    }

    /// The capabilities in `speaks`, without their versions.
    pub fn spoken(&self) -> impl Iterator<Item = &str> {
        self.speaks.iter().filter_map(|contract| contract.split('@').next())
    }

    pub fn offers(&self, capability: &str) -> bool {
        self.provides.iter().map(String::as_str).chain(self.spoken()).any(|name| name == capability)
    }

    pub fn host_ports(&self) -> impl Iterator<Item = u16> {
        self.port.into_iter().chain(self.publish.iter().map(|publish| publish.port))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Criticality {
    Critical,
    Core,
    Important,
    Enhancing,
    Optional,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bind {
    Loopback,
    Proxied,
    Lan,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Posture {
    #[default]
    Standard,
    Confined,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    EgressGuard,
    Render,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub struct BuiltOn {
    pub image: String,
    pub release: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Publish {
    pub port: u16,
    pub listens: Option<u16>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Network {
    pub via: Option<String>,
    pub egress_for: Option<String>,
    #[serde(default)]
    pub fenced: bool,
    #[serde(default)]
    pub internal: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Certificate {
    pub key: String,
    pub certificate: String,
    pub names: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Health {
    pub kind: HealthKind,
    pub path: Option<String>,
    pub timeout_s: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HealthKind {
    Http,
    Tcp,
    Container,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Mount {
    pub from: String,
    pub to: String,
    #[serde(default)]
    pub ro: bool,
}

/// For each setting, the values under which something applies.
pub type Needs = BTreeMap<String, Vec<Constant>>;

/// Where a variable's value comes from: one of `setting`, `url_of` and `secret`, with its own keys.
#[derive(Clone, Debug, Deserialize)]
pub struct EnvSource {
    pub setting: Option<String>,
    pub default: Option<Constant>,
    pub one_of: Option<Vec<TableOr<Choice>>>,
    pub needs: Option<Needs>,
    pub recorded_with: Option<Constant>,
    pub was: Option<String>,

    pub url_of: Option<String>,
    pub files: Option<String>,
    pub native: Option<String>,

    pub secret: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Choice {
    pub values: Vec<Constant>,
    pub needs: Needs,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Schedule {
    pub setting: String,
    pub default: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct IdVariables {
    pub uid_env: String,
    pub gid_env: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct SecretOf {
    pub secret: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Api {
    pub kind: String,
    pub key_source: String,
    pub path: Option<String>,
    pub version: Option<Constant>,
}
