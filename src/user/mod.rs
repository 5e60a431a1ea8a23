//! What belongs to the person at the keyboard: their folders, configuration, read marks, drafts and secrets.

mod browser;
mod config;
mod dirs;
mod drafts;
mod editor;
pub(crate) mod file;
mod marks;
mod secrets;

pub use self::browser::{browse, web_page};
pub use self::config::{Binding, Config, Theme};
pub use self::dirs::{Dirs, create_private_folder};
pub use self::drafts::{DraftKey, DraftKind, Drafts};
pub use self::marks::{Mark, Marks};
pub use self::secrets::{Trusted, command};
