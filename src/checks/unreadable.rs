//! Files that a reviewer cannot read as a diff.

use super::case::{Findings, quoted};
use super::{Context, PluginRole};
use crate::finding::Severity;
use crate::plugin::Plugin;

crate::rules! {
    UNREADABLE_FILE = Warning in Catalogue, "unreadable-file",
        why: "A review vouches for every byte of the tree, and nobody can read these. The bundle refuses such a file.",
        fix: "Replace it with UTF-8 text, or take it out of the plugin.";
}

/// A file's text, unless it is binary or in another encoding.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    if memchr::memchr(0, bytes).is_some() { None } else { str::from_utf8(bytes).ok() }
}

pub fn check(plugin: &Plugin, context: &Context, found: &mut Findings) {
    let severity = if matches!(context.role, PluginRole::Pin(_)) { Severity::Error } else { Severity::Warning };
    for (path, _) in plugin.tree().filter(|(_, bytes)| as_text(bytes).is_none()) {
        let message = format!("{} is binary or not UTF-8, so it cannot be read", quoted(path));
        found.push(UNREADABLE_FILE.found(message).in_file(path).weighing(severity));
    }
}
