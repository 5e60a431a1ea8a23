//! Which way a change goes.

use serde::Serialize;
use strum::{Display, IntoStaticStr};

/// Ordered worst first, so that sorting ranks changes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, IntoStaticStr, Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    /// The plugin may do something that it could not.
    Widens,
    /// Nothing says which way this goes, so it is ranked as if it widened.
    Unknown,
    /// The plugin proves less than it did.
    Weakens,
    /// Something else runs, or answers, with the same privileges.
    Code,
    Narrows,
    Neutral,
}

impl Effect {
    /// Whether the plugin gains nothing by it. That alone does not make a change routine.
    pub(super) fn gains_nothing(self) -> bool {
        matches!(self, Self::Narrows | Self::Neutral)
    }
}
