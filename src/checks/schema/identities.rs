//! The plugin's own name and version, and that no two rows share an identity.

use super::{DUPLICATE_ID, INVALID_VALUE};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::checks::syntax::is_label;
use crate::plugin::Manifest;
use crate::text::clip;

pub fn check(case: &Case, found: &mut Findings) {
    about(case, found);

    let Case { manifest, top, .. } = *case;
    for table in ["service", "proof", "contribution", "secret", "override"] {
        let ids = top.key(table).items().map(|row| row.key("id"));
        found.repeats(&DUPLICATE_ID, table, ids.filter_map(|id| Some((id.as_str()?, id))));
    }
    for (service, spot) in rows(top, "service", &manifest.services) {
        let mounts = rows(spot, "mount", &service.mount).map(|(row, spot)| (&row.to, spot));
        found.repeats(&DUPLICATE_ID, "a mount at", mounts);
        let ports = rows(spot, "publish", &service.publish).map(|(row, spot)| (row.port.to_string(), spot));
        found.repeats(&DUPLICATE_ID, "published port", ports);
    }
    let claims = rows(top, "claim", &manifest.claims).map(|(row, spot)| (&row.capability, spot.key("capability")));
    found.repeats(&DUPLICATE_ID, "a claim to", claims);
    let wirings =
        rows(top, "wiring", &manifest.wirings).filter_map(|(row, spot)| Some((meant(manifest, &row.service)?, spot)));
    found.repeats(&DUPLICATE_ID, "the wiring of", wirings);
    let asks = rows(top, "ask", &manifest.asks)
        .filter_map(|(row, spot)| Some((format!("{} by {}", row.capability, meant(manifest, &row.service)?), spot)));
    found.repeats(&DUPLICATE_ID, "the ask for", asks);
}

/// The service that a row is about, whether it is named or is the only one.
fn meant(manifest: &Manifest, named: &Option<String>) -> Option<String> {
    let id = named.as_ref().or(manifest.service(None).map(|only| &only.id))?;
    Some(clip(id, 255).into_owned())
}

fn about(case: &Case, found: &mut Findings) {
    let (about, spot) = (&case.manifest.plugin, case.top.key("plugin"));
    if !is_label(&about.id) {
        let message = format!("the plugin's id {} is not lowercase letters, digits and hyphens", quoted(&about.id));
        found.add(&INVALID_VALUE, spot.key("id"), message);
    }
    if let Err(why) = semver::Version::parse(&about.version) {
        let message = format!("version {} is not a semantic version such as 1.4.0: {why}", quoted(&about.version));
        found.add(&INVALID_VALUE, spot.key("version"), message);
    }
    if about.forms.is_empty() {
        found.add(&INVALID_VALUE, spot.key("forms"), "`forms` is empty, so no form of the stack would run the plugin");
    }
}
