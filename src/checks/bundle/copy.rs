//! Each pin has one copy, and the copy is its tree and nothing else.

use std::collections::HashSet;

use super::{PinCopy, in_copy};
use crate::catalogue::PluginId;
use crate::catalogue::bundle::{Bundle, COPIES_FOLDER, Pin};
use crate::checks::case::quoted;
use crate::checks::unreadable::as_text;
use crate::finding::{Finding, Stage};
use crate::plugin::source::{File, Files, Kind, Source};
use crate::plugin::{MANIFEST_FILE, MISSING_RECORDING, Plugin};

const PLACEHOLDER: &str = ".gitkeep";

crate::rules! {
    STRAY = Error in Bundle, "copy-stray",
        why: "lemonfiber compiles in everything under bundle/plugins/, and only the pinned trees have been read.",
        fix: "Delete it. A copy holds the manifest, the recordings that it names, `config/` and `conformance/`.";
    UNPINNED = Error in Bundle, "copy-unpinned",
        why: "A copy without a pin is held to no origin and no digest.",
        fix: "Delete the folder, or pin the plugin with `lfreview pin`.";
    MISSING = Error in Bundle, "copy-missing",
        why: "A stack installs offline from the copies, so each pin needs one.",
        fix: "Run `lfreview pin` for it, which writes the pin and its copy together.";
    DIGEST = Error in Bundle, "copy-digest",
        why: "The pin's digests are what was reviewed, and the copy is what ships.",
        fix: "Edit neither by hand: run `lfreview pin` to write both from the origin.";
    BINARY = Error in Bundle, "copy-binary",
        why: "Everything in the catalogue has to be readable as a diff.",
        fix: "Take the file out of the plugin's tree, or replace it with UTF-8 text.";
    UNREAD = Undecided in Bundle, "copy-unread",
        why: "The bundle's rules about services, ports and forms need the copy's manifest.",
        fix: "Correct the manifest at its origin, then run `lfreview pin` for that revision.";
}

/// Reads one pin's copy, and holds it to the pin's digests.
pub(super) fn read(bundle: &Bundle, pin: &Pin, files: &Files) -> PinCopy {
    let unread = |finding| PinCopy { plugin: None, findings: vec![bundle.mark(&pin.id, "id", finding)] };
    if files.0.is_empty() {
        return unread(MISSING.found(format!("`{}` is pinned, but {}/ holds no copy", pin.id, pin.copy_folder())));
    }
    let mut plugin = match Plugin::read(files) {
        Ok(plugin) => plugin,
        Err(error) => return unread(UNREAD.found(error.message)),
    };
    forgive_recordings_outside_the_tree(&mut plugin);

    let mut findings: Vec<_> = plugin.faults.iter().map(|fault| fault.clone().during(Stage::Bundle)).collect();
    if let Some(parsed) = &plugin.parsed {
        findings.extend(strays(&plugin, files));
        if let Err(mismatch) = &parsed.model {
            let message = format!("the bundle's rules cannot read this manifest: {}", mismatch.message);
            findings.push(UNREAD.found(message).at(MANIFEST_FILE, mismatch.line));
        }
    }
    let binary = plugin.tree().filter(|(_, bytes)| as_text(bytes).is_none());
    findings.extend(binary.map(|(path, _)| BINARY.found(format!("{} is not text", quoted(path))).in_file(path)));
    let mut findings: Vec<_> = findings.into_iter().map(|finding| in_copy(pin, finding)).collect();

    let digests = [("manifest", pin.manifest, plugin.manifest_digest()), ("tree", pin.tree, plugin.tree_digest())];
    for (field, pinned, found) in digests {
        if let Some(found) = found.filter(|found| *found != pinned) {
            let message = format!("the {field} of `{}` is pinned as {pinned}, but its copy hashes to {found}", pin.id);
            findings.push(bundle.mark(&pin.id, field, DIGEST.found(message)));
        }
    }
    PinCopy { plugin: Some(plugin), findings }
}

/// A recording named only by the older `fires_on` is no part of the tree, so a copy rightly lacks it.
fn forgive_recordings_outside_the_tree(plugin: &mut Plugin) {
    let assertions = plugin.assertions();
    let firing = assertions.iter().filter(|assertion| assertion.fires_on.is_some());
    let lines: HashSet<_> = firing.map(|assertion| Some(assertion.spot.key("fires_on").line())).collect();
    plugin.faults.retain(|fault| !fault.is(&MISSING_RECORDING) || !lines.contains(&fault.line));
}

/// What the copy holds besides its tree, leaving out whatever has been refused already.
fn strays(plugin: &Plugin, files: &Files) -> Vec<Finding> {
    let refused: HashSet<_> = plugin.faults.iter().filter_map(|fault| fault.path.as_deref()).collect();
    let is_refused =
        |path: &str| refused.contains(path) || path.match_indices('/').any(|(at, _)| refused.contains(&path[..at]));
    let in_tree = |path: &str| plugin.files.get(path).is_some_and(|file| file.in_tree);
    let mut strays = Vec::new();
    for (path, file) in files.0.iter().filter(|(path, _)| !in_tree(path) && !is_refused(path)) {
        let kind = if let File::Irregular(kind) = file { *kind } else { Kind::File };
        strays.push(STRAY.found(format!("{} is {kind} outside the plugin's tree", quoted(path))).in_file(path));
    }
    strays
}

/// What stands in `bundle/plugins/` and is no pin's copy.
pub(super) fn unpinned(bundle: &Bundle, files: &Files) -> Vec<Finding> {
    let placeholder = files.0.get(PLACEHOLDER).and_then(File::bytes);
    let mut findings = Vec::new();
    for child in files.children(&files.root()).into_iter().flatten() {
        if child.handle == PLACEHOLDER && placeholder.is_some_and(|bytes| bytes.trim_ascii().is_empty()) {
            continue;
        }
        let name = String::from_utf8_lossy(&child.name);
        let finding = match (child.kind, name.parse::<PluginId>()) {
            // A pin that could not be read may be this folder's.
            (Kind::Folder, Ok(_)) if bundle.names(&name) || !bundle.has_every_pin() => continue,
            (Kind::Folder, Ok(id)) => UNPINNED.found(format!("`{id}` has a copy, but no pin")),
            (Kind::Folder, Err(why)) => STRAY.found(format!("the folder name {} {why}", quoted(&name))),
            (Kind::File, _) if name == PLACEHOLDER => STRAY.found("`.gitkeep` is not empty").fix("Empty it."),
            (kind, _) => STRAY.found(format!("{} is {kind}, not the folder of a copy", quoted(&name))),
        };
        findings.push(finding.in_file(format!("{COPIES_FOLDER}/{name}")));
    }
    findings
}
