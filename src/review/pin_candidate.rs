//! A revision of a plugin that a maintainer is about to pin.

use super::draft::{Revision, declared_id, plugin_at};
use super::{Snapshot, Workspace};
use crate::catalogue::{Commit, Origin, PluginId};
use crate::checks::bundle::PinChoices;
use crate::error::{Error, Result};

/// What its manifest says the pin must be called, and may hold.
#[derive(Clone, Debug)]
pub struct PinCandidate {
    pub id: PluginId,
    pub origin: Origin,
    pub revision: Commit,
    pub choices: PinChoices,
}

impl PinCandidate {
    pub fn read(workspace: &Workspace, base: &Snapshot, origin: Origin, to: &Revision) -> Result<Self> {
        let (revision, plugin) = plugin_at(workspace, &origin, to)?;
        // A revision that renames its plugin must not become a second pin.
        let id = match base.bundle.pins().find(|pin| pin.origin.identity() == origin.identity()) {
            Some(pin) => pin.id.clone(),
            None => declared_id(&plugin)?,
        };
        let choices = PinChoices::of(&base.bundle, &id, &origin, revision, &plugin).ok_or_else(|| {
            Error::refused(format!("the manifest of {id} at {} does not fit the format", revision.short()))
                .hint("Open its review to see what is wrong, or choose another commit.")
        })?;
        Ok(Self { id, origin, revision, choices })
    }
}
