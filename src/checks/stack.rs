//! The bundled services, which every plugin finds running beside it.

use std::collections::{HashMap, HashSet};

use crate::plugin::Manifest;

/// Compiled into lemonfiber, so bundled whatever a catalogue holds copies of.
const BUNDLED: &[&str] = &[
    "audiobookshelf",
    "bazarr",
    "bindery",
    "caddy",
    "calibre-web-automated",
    "decline",
    "door",
    "flaresolverr",
    "gluetun",
    "homepage",
    "jellyfin",
    "lidarr",
    "navidrome",
    "nzbhydra2",
    "prowlarr",
    "qbittorrent",
    "radarr",
    "recyclarr",
    "request-gate",
    "sabnzbd",
    "seerr",
    "sonarr",
    "unpackerr",
];

/// The default knows the bundled services by name only.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    copies: HashMap<String, Copied>,
}

/// What the catalogue's copy of a manifest says about one of its services.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Copied {
    plugin: String,
    publishes_a_port: bool,
    holds_a_credential: Option<bool>,
}

impl Stack {
    /// Adds the services in the catalogue's copies of the bundled manifests.
    pub fn with_bundled<'m>(manifests: impl IntoIterator<Item = &'m Manifest>) -> Self {
        let mut copies = HashMap::new();
        for manifest in manifests {
            let with_secret: HashSet<_> = manifest.secrets.iter().map(|secret| &secret.of).collect();
            let fronted: HashSet<_> = manifest.services.iter().filter_map(|service| service.fronts.as_ref()).collect();
            for service in &manifest.services {
                // Adapters replaced `api`, and a manifest does not say which of them lemonfiber keeps a key for.
                let adapted = fronted.contains(&service.id) || !service.speaks.is_empty() || service.native.is_some();
                let keyed = service.api.is_some() || with_secret.contains(&service.id);
                let holds_a_credential = if adapted && !keyed { None } else { Some(keyed) };
                let (plugin, publishes_a_port) = (manifest.plugin.id.clone(), service.port.is_some());
                copies.insert(service.id.clone(), Copied { plugin, publishes_a_port, holds_a_credential });
            }
        }
        Self { copies }
    }

    pub fn is_bundled(&self, service: &str) -> bool {
        BUNDLED.contains(&service) || self.copies.contains_key(service)
    }

    /// A plugin may be both pinned and registered, and its copy then takes no name from it.
    pub fn is_bundled_by_another(&self, service: &str, plugin: &str) -> bool {
        BUNDLED.contains(&service) || self.copies.get(service).is_some_and(|copy| copy.plugin != plugin)
    }

    /// `None` without a copy to ask.
    pub fn publishes_a_port(&self, service: &str) -> Option<bool> {
        self.copies.get(service).map(|copy| copy.publishes_a_port)
    }

    /// `None` without a copy to ask, or where the copy does not settle it.
    pub fn holds_a_credential(&self, service: &str) -> Option<bool> {
        self.copies.get(service)?.holds_a_credential
    }
}
