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
