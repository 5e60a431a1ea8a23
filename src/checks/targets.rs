//! Which lemonfiber a plugin says that it was proved on.

use super::case::{Findings, quoted};
use super::{Context, PluginRole};
use crate::catalogue::{TARGETS_FILE, Target};
use crate::finding::Severity;
use crate::plugin::{MANIFEST_FILE, Plugin};

crate::rules! {
    NO_TARGETS = Error in Catalogue, "no-targets",
        why: "The format changes between builds, so a plugin says which lemonfiber it was proved on. For a folder this is a warning.",
        fix: "Add `targets.toml` beside `plugin.toml`, holding `lemonfiber = \"X.Y.Z\"`. `lemonfiber --version` prints yours.";
    pub OTHER_TARGET = Warning in Catalogue, "other-target",
        why: "The catalogue judges with its own lemonfiber, which may read the manifest differently from the author's.",
        fix: "Prove the plugin on the catalogue's target, and name that in `targets.toml` and the `#:schema` line.";
}

pub fn check(plugin: &Plugin, context: &Context, found: &mut Findings) {
    // Without a manifest there is no plugin to have a target.
    let Some(document) = plugin.document() else { return };
    let own = own_target(plugin, context, found);
    if let (Some(own), Some(judging)) = (&own, context.target)
        && own != judging
    {
        let message = format!("the plugin targets lemonfiber {}, and the catalogue {}", own.short(), judging.short());
        found.push(OTHER_TARGET.found(message).in_file(TARGETS_FILE));
    }
    let first_line = document.text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    if let Some(url) = first_line.strip_prefix("#:schema ").map(str::trim)
        && let Some(target) = context.target.or(own.as_ref())
        && url != target.schema_url()
    {
        let message =
            format!("the `#:schema` line names {}, not the schema of lemonfiber {}", quoted(url), target.short());
        let remedy = format!("Write `#:schema {}`.", target.schema_url());
        found.push(OTHER_TARGET.found(message).at(MANIFEST_FILE, 1).fix(remedy));
    }
}

fn own_target(plugin: &Plugin, context: &Context, found: &mut Findings) -> Option<Target> {
    let Some(bytes) = plugin.bytes(TARGETS_FILE) else {
        // One that is there but was refused has been reported as that.
        if plugin.faults.iter().all(|fault| fault.path.as_deref() != Some(TARGETS_FILE)) {
            let severity = if context.role == PluginRole::Folder { Severity::Warning } else { Severity::Error };
            found.push(NO_TARGETS.found("the plugin has no targets.toml").in_file(TARGETS_FILE).weighing(severity));
        }
        return None;
    };
    Target::read(bytes).map_err(|unreadable| found.push(unreadable.weighing(Severity::Warning))).ok()
}
