//! What changes the world, for both the command line and the workstation.

pub mod signing;
