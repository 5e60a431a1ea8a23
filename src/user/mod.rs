//! What belongs to the person at the keyboard: their folders, configuration, read marks and secrets.

mod config;
mod dirs;
mod editor;
pub(crate) mod file;
mod marks;
mod secrets;

pub use self::config::{Binding, Config, Theme};
pub use self::dirs::{Dirs, create_private_folder};
pub use self::editor::edit;
pub use self::marks::{Mark, Marks};
pub use self::secrets::{Trusted, command};
