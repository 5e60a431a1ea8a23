//! What a plugin is judged against.

use super::{PublishedSchema, Stack};
use crate::catalogue::{PluginId, Target};

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub role: PluginRole<'a>,
    pub stack: &'a Stack,
    /// The lemonfiber that the catalogue judges with, where there is a catalogue.
    pub target: Option<&'a Target>,
    /// Decides the keys and values that the typed model does not know.
    pub schema: Option<&'a PublishedSchema>,
}

/// What the plugin is to the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginRole<'a> {
    /// An author's folder, which may become either of the others.
    Folder,
    Entry(&'a PluginId),
    Pin(&'a PluginId),
}
