//! The only code that touches repositories and folders.
//!
//! Content is read as objects, never checked out, so no hook, filter or attribute plays a part.

mod branch;
mod checkout;
mod folder;
mod objects;
pub mod origins;
mod program;
mod remote;
mod sample;
mod work_tree;

pub use self::branch::{Edit, Written};
pub use self::checkout::{Branch, Checkout, Repository};
pub use self::folder::Folder;
pub use self::objects::{Blob, CommitInfo, Difference, Objects, Tree};
pub use self::sample::Sample;
