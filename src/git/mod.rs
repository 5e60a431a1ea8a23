//! The only code that touches repositories and folders.
//!
//! Content is read as objects, through gix, so no hook, filter or attribute plays a part.
//! The user's configuration and refs are asked of the `git` program, so that the answers are git's own.

mod ancestry;
mod branch;
mod checkout;
mod config;
mod fast_forward;
mod folder;
mod history;
mod merge;
mod objects;
pub mod origins;
mod partial;
mod program;
mod refs;
mod remotes;
mod sample;
mod transfer;
mod tree;
mod work_tree;

pub use self::branch::{Edit, Written};
pub use self::checkout::{Checkout, Repository};
pub use self::config::GitConfig;
pub use self::fast_forward::WriteLock;
pub use self::folder::Folder;
pub use self::history::Step;
pub use self::merge::Merge;
pub use self::objects::{CommitInfo, Objects};
pub use self::refs::Branch;
pub use self::remotes::Remote;
pub use self::sample::Sample;
pub use self::tree::{Blob, Difference, Tree};
