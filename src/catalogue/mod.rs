//! The catalogue's own formats: entries, the target, the bundle and the index.

pub mod bundle;
pub mod entry;
pub mod index;
pub mod layout;
mod names;
mod origin;
pub mod readme;
pub mod target;
mod whole;

pub use self::entry::Entry;
pub use self::names::{Commit, PluginId, Release};
pub use self::origin::{Origin, is_local_name};
pub use self::target::{TARGETS_FILE, Target};
pub use self::whole::{Catalogue, FileChanges, ID_COLLISION, ORIGIN_COLLISION, ParsedFile};
use crate::plugin::document::Node;
use crate::text::{clip, visible};

/// A value, short enough for a message.
fn shown(node: &Node) -> String {
    clip(&node.to_string(), 100).into_owned()
}

/// A stranger's text as one short line that hides nothing.
fn one_line(text: &str) -> String {
    visible(&clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300)).into_owned()
}
