//! What belongs to the person at the keyboard: their folders, configuration and read marks.

mod config;
mod dirs;
mod file;
mod marks;

pub use self::config::{Binding, Config, Theme};
pub use self::dirs::{Dirs, create_private_folder};
pub use self::marks::{Mark, Marks};
