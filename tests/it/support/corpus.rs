//! Real plugins, which live outside this repository.

use std::path::PathBuf;

use lfreview::git::Folder;
use lfreview::plugin::Plugin;

/// A path inside the corpus. Tests that call this are `#[ignore]`d, and `.ci/run` runs them.
pub fn path(inside: &str) -> PathBuf {
    let corpus = std::env::var_os("LFREVIEW_TEST_CORPUS").expect("set LFREVIEW_TEST_CORPUS to the corpus folder");
    PathBuf::from(corpus).join(inside)
}

pub fn plugin(inside: &str) -> Plugin {
    Plugin::read(&Folder::open(&path(inside)).unwrap()).unwrap()
}
