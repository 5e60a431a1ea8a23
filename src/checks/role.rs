//! Whether a plugin is what the catalogue says that it is, and claims no more than its role allows.

use super::case::{Findings, quoted};
use super::{Context, PluginRole};
use crate::catalogue::PluginId;
use crate::catalogue::index::DESCRIBING_KEYS;
use crate::plugin::Plugin;
use crate::plugin::document::{Node, Spot};

crate::rules! {
    ID_MISMATCH = Error in Catalogue, "id-mismatch",
        why: "An operator asks for a plugin by the catalogue's id, and gets whatever the manifest says that it is.",
        fix: "Use the manifest's id in the catalogue, or correct the origin.";
    IMPERSONATES_BUNDLE = Error in Catalogue, "impersonates-bundle",
        why: "A bundled service's name carries its credentials and its wiring, so only the bundle's own plugins may take it.",
        fix: "Give the service an id of its own, and delete `replaces`.";
    BLANK_LISTING = Error in Catalogue, "blank-listing",
        why: "Operators choose a plugin by what the index says of it, and one blank listing stops every release.",
        fix: "Fill it in.";
}

pub fn check(plugin: &Plugin, context: &Context, found: &mut Findings) {
    let Some(top) = plugin.document().map(|document| document.top()) else { return };
    let (listed, what) = match context.role {
        PluginRole::Folder => return,
        PluginRole::Entry(id) => (id, "entry"),
        PluginRole::Pin(id) => (id, "pin"),
    };
    let id = top.key("plugin").key("id");
    let written = id.as_str();
    if written != Some(listed.as_str()) {
        let written = written.map_or_else(|| "missing".to_owned(), quoted);
        found.add(&ID_MISMATCH, id, format!("the {what}'s id is `{listed}`, but the manifest's is {written}"));
    }
    if matches!(context.role, PluginRole::Entry(_)) {
        let services = top.key("service");
        let count = services.node().and_then(Node::as_array).map_or(1, <[_]>::len);
        (0..count).for_each(|index| registered_service(services.item(index), listed, context, found));
        for key in DESCRIBING_KEYS {
            let spot = top.key("plugin").key(key);
            if spot.as_str().is_some_and(|text| text.trim().is_empty()) {
                found.add(&BLANK_LISTING, spot, format!("`[plugin].{key}` is blank, and the index lists it"));
            }
        }
    }
}

fn registered_service(service: Spot, plugin: &PluginId, context: &Context, found: &mut Findings) {
    if service.key("replaces").node().is_some() {
        found.add(&IMPERSONATES_BUNDLE, service.key("replaces"), "a registered plugin may not declare `replaces`");
    }
    let id = service.key("id").as_str();
    if let Some(id) = id.filter(|id| context.stack.is_bundled_by_another(id, plugin.as_str())) {
        found.add(&IMPERSONATES_BUNDLE, service.key("id"), format!("service id {} is a bundled service's", quoted(id)));
    }
}
