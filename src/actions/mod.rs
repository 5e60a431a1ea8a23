//! What changes the world, for both the command line and the workstation.

pub mod decide;
pub mod demo;
mod merge_branch;
mod open_pull;
pub mod release;
pub mod signing;
pub mod target;
pub mod train;
pub mod write;
