//! A terminal workstation for reviewing the lemonfiber plugin catalogue.
//!
//! The modules are listed from the top layer down. Each uses only those after it.

pub mod cli;
pub mod tui;

pub mod actions;

pub mod report;

pub mod review;

pub mod diff;

pub mod checks;

pub mod forge;
pub mod registry;
pub mod tools;

pub mod git;

pub mod user;

pub mod http;

pub mod catalogue;

pub mod image;

pub mod plugin;

pub mod error;
pub mod finding;
pub mod limits;
pub mod memo;
mod parallel;
pub mod text;

#[cfg(test)]
mod testing;
