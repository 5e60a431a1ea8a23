//! What an installer wrote down about an executable.
//!
//! Each error is a reason why a tool is unmanaged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::companion::Companion;
use crate::catalogue::Target;
use crate::plugin::Digest;

/// How cargo names its default registry, whichever protocol or mirror it used.
const REGISTRY: &str = "registry+https://github.com/rust-lang/crates.io-index";

/// Cargo's `.crates2.json`.
#[derive(Deserialize)]
pub struct CargoReceipt {
    /// By `name version (source)`.
    installs: BTreeMap<String, Install>,
}

#[derive(Deserialize)]
struct Install {
    bins: Vec<String>,
}

impl CargoReceipt {
    pub const FILE: &str = ".crates2.json";

    pub fn vouches_for(&self, companion: &Companion) -> Result<(), String> {
        let Companion { package, version, executable, .. } = companion;
        let claims = |(_, install): &(_, &Install)| install.bins.iter().any(|bin| bin == executable);
        let claimants: Vec<&String> = self.installs.iter().filter(claims).map(|(id, _)| id).collect();
        match claimants[..] {
            [] => Err(format!("its receipt does not name `{executable}`")),
            [id] if *id == format!("{package} {version} ({REGISTRY})") => Ok(()),
            [_] => Err(format!("its receipt does not name {package} {version} from the registry")),
            _ => Err(format!("its receipt has a second claimant for `{executable}`")),
        }
    }
}

/// The judge's equivalent, which lfreview writes.
#[derive(Deserialize, Serialize)]
pub struct JudgeReceipt {
    target: String,
    executable: String,
}

impl JudgeReceipt {
    pub const FILE: &str = "receipt.json";

    pub fn new(target: &Target, executable: Digest) -> Self {
        Self { target: target.to_string(), executable: executable.to_string() }
    }

    pub fn vouches_for(&self, target: &Target, executable: Digest) -> Result<(), String> {
        if self.target != target.to_string() {
            Err("its receipt names another build".to_owned())
        } else if self.executable != executable.to_string() {
            Err("its executable is not the one that was installed".to_owned())
        } else {
            Ok(())
        }
    }
}
