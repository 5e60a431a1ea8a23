//! Which executables there are.

use std::env::consts::{ARCH, OS};
use std::fmt;

use super::companion::{COMPANIONS, Companion};
use crate::catalogue::Target;

/// The name of the judge's package and executable.
pub const JUDGE: &str = "lemonfiber";

/// This machine's platform, as releases and cargo name it.
pub fn host_triple() -> String {
    if OS == "macos" { format!("{ARCH}-apple-darwin") } else { format!("{ARCH}-unknown-{OS}-gnu") }
}

/// One version of one executable that lfreview can install.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    Companion(&'static Companion),
    Judge(Target),
}

impl Tool {
    /// The judge that `target` names, then every companion.
    pub fn all(target: Option<&Target>) -> Vec<Self> {
        target.cloned().map(Self::Judge).into_iter().chain(COMPANIONS.iter().map(Self::Companion)).collect()
    }

    /// What the configuration and the command line call it.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Companion(companion) => companion.key,
            Self::Judge(_) => JUDGE,
        }
    }

    pub fn version(&self) -> String {
        match self {
            Self::Companion(companion) => companion.version.to_owned(),
            Self::Judge(target) => target.short(),
        }
    }

    pub(super) fn executable(&self) -> &'static str {
        match self {
            Self::Companion(companion) => companion.executable,
            Self::Judge(_) => JUDGE,
        }
    }

    pub(super) fn folder_name(&self) -> String {
        match self {
            Self::Companion(companion) => format!("{}-{}", companion.key, companion.version),
            Self::Judge(target) => format!("{JUDGE}-{target}"),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.key(), self.version())
    }
}
