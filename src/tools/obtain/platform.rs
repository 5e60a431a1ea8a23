//! The machine that the judge is for.

use std::env::consts::{ARCH, OS};

/// The platform, as releases and cargo name it.
pub fn host_triple() -> String {
    if OS == "macos" { format!("{ARCH}-apple-darwin") } else { format!("{ARCH}-unknown-{OS}-gnu") }
}
