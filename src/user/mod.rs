//! What belongs to the person at the keyboard: their folders, configuration, read marks, drafts and secrets.

mod config;
mod dirs;
mod drafts;
pub(crate) mod file;
pub(crate) mod folder;
mod marks;
mod programs;

pub use self::config::{Binding, Config, Theme};
pub use self::dirs::{Dirs, create_private_folder};
pub use self::drafts::{DraftKey, DraftKind, Drafts};
pub use self::marks::{MarkChange, Marks};
pub use self::programs::{Trusted, browse, command, web_page};
