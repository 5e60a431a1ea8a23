//! The built-in judge: pure functions from data to findings, one file a rule family.

pub mod bundle;
