//! What changes the world, for both the command line and the workstation.

mod ci_pass;
pub mod decide;
pub mod demo;
mod merge_branch;
pub mod merge_pull;
mod open_pull;
pub mod release;
pub mod remark;
pub mod signing;
pub mod train;
pub mod write;
