//! The catalogue's own formats: entries, the target, the bundle and the index.

pub mod bundle;
pub mod index;
mod names;
mod origin;
pub mod target;

pub use self::names::{Commit, PluginId, Release};
pub use self::origin::Origin;
pub use self::target::{TARGETS_FILE, Target};
