//! What a plugin is judged against.

use super::contract::{Contract, Format};
use super::{PublishedSchema, Stack};
use crate::catalogue::{PluginId, Target};
use crate::error::Result;

/// Everything outside a plugin that its verdict depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub role: PluginRole<'a>,
    pub stack: &'a Stack,
    /// The lemonfiber that the catalogue judges with, where there is a catalogue.
    pub target: Option<&'a Target>,
    /// Decides the keys and values that the typed model does not know.
    pub schema: Option<&'a PublishedSchema>,
    /// The target's `contract/` folder, or why it could not be read. `None` where it was not asked for.
    pub contract: Option<&'a Result<Contract>>,
}

impl<'a> Context<'a> {
    /// Nothing of a lemonfiber's own: the built-in model judges alone.
    pub fn new(role: PluginRole<'a>, stack: &'a Stack, target: Option<&'a Target>) -> Self {
        Self { role, stack, target, schema: None, contract: None }
    }

    pub(super) fn format(&self) -> Option<&'a Format> {
        Some(&self.contract?.as_ref().ok()?.format)
    }

    /// One that was given, or else the contract's.
    pub(super) fn schema(&self) -> Option<&'a PublishedSchema> {
        self.schema.or(self.format().map(|format| &format.schema))
    }
}

/// What the plugin is to the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginRole<'a> {
    /// An author's folder, which may become either of the others.
    Folder,
    Entry(&'a PluginId),
    Pin(&'a PluginId),
}
