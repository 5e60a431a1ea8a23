//! The only code that touches repositories and folders.

mod folder;

pub use self::folder::Folder;
