//! What belongs to the person at the keyboard: their folders, configuration and read marks.

mod config;
mod dirs;
mod editor;
mod file;
mod marks;

pub use self::config::{Binding, Config, Theme};
pub use self::dirs::{Dirs, create_private_folder};
pub use self::editor::edit;
pub use self::marks::{Mark, Marks};

/// The variables that hold the catalogue's signing key. No child process needs them.
pub const SIGNING_SECRETS: [&str; 3] = ["CATALOGUE_SIGNING_KEY", "CATALOGUE_SIGNING_PASSWORD", "COSIGN_PASSWORD"];
/// Only a credential helper needs these, and only when talking to the checkout's own remote.
pub const TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
