//! Container images, as formats.

pub mod signature;
