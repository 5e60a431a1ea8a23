//! Holds the bundle's pins to their copies, to each other and to their origins.

mod changes;
mod choices;
mod contract;
mod copy;
mod footprint;
mod origin;
mod proxy;
mod shared;
#[cfg(test)]
mod tests;
mod wiring;

use std::collections::BTreeMap;

pub use self::changes::{Gives, StackChange, stack_changes};
pub use self::choices::PinChoices;
pub use self::contract::{moves_by_train, release_for};
pub use self::footprint::Footprint;
pub use self::origin::against_origin;
use super::case::rows;
use crate::catalogue::PluginId;
use crate::catalogue::bundle::{Bundle, Pin};
use crate::finding::Finding;
use crate::plugin::document::Spot;
use crate::plugin::manifest::service::Service;
use crate::plugin::source::Files;
use crate::plugin::{Manifest, Plugin};

/// What the bundle's copies come to. Every path is relative to the catalogue.
#[derive(Clone, Debug, Default)]
pub struct Copies {
    /// One for each well-formed pin.
    pub pins: BTreeMap<PluginId, PinCopy>,
    /// What belongs to no one pin: stray files, wirings, and anything that two plugins both take.
    pub whole: Vec<Finding>,
}

/// One pin's folder under `bundle/plugins/`, and what is wrong with it.
#[derive(Clone, Debug, Default)]
pub struct PinCopy {
    /// `None` where the pin has no copy.
    pub plugin: Option<Plugin>,
    pub findings: Vec<Finding>,
}

impl Copies {
    /// Those of each pin, then those of the whole.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.pins.values().flat_map(|copy| &copy.findings).chain(&self.whole)
    }

    pub fn manifest(&self, id: &PluginId) -> Option<&Manifest> {
        self.pins.get(id)?.plugin.as_ref()?.manifest()
    }
}

/// Runs every rule that needs the copies but no origin. `files` is what `bundle/plugins/` holds, relative to it.
pub fn copies(bundle: &Bundle, files: &Files) -> Copies {
    let mut read: Vec<_> = bundle.pins().map(|pin| copy::read(bundle, pin, &files.inside(pin.id.as_str()))).collect();
    let mut whole = copy::unpinned(bundle, files);

    let mut parts = Vec::new();
    let mut routes = Vec::new();
    for (pin, PinCopy { plugin, findings }) in bundle.pins().zip(&mut read) {
        let Some(part) = plugin.as_ref().and_then(|plugin| Part::of(pin, plugin)) else { continue };
        findings.extend(contract::check(bundle, part));
        routes.extend(proxy::routes(part, findings).into_iter().map(|(path, route)| (pin, path, route)));
        parts.push(part);
    }
    let every_part = bundle.has_every_pin() && parts.len() == bundle.pins().count();
    // Whatever these two read of a plugin belongs in its `Footprint`.
    whole.extend(shared::check(&parts, &routes));
    whole.extend(wiring::check(bundle, &parts, every_part));

    Copies { pins: bundle.pins().map(|pin| pin.id.clone()).zip(read).collect(), whole }
}

/// A pin whose copy has a manifest that can be read.
#[derive(Clone, Copy)]
struct Part<'a> {
    pin: &'a Pin,
    plugin: &'a Plugin,
    manifest: &'a Manifest,
    top: Spot<'a>,
}

impl<'a> Part<'a> {
    fn of(pin: &'a Pin, plugin: &'a Plugin) -> Option<Self> {
        Some(Self { pin, plugin, manifest: plugin.manifest()?, top: plugin.document()?.top() })
    }

    fn services(self) -> impl Iterator<Item = (&'a Service, Spot<'a>)> {
        rows(self.top, "service", &self.manifest.services)
    }

    /// Points a finding at a spot in the copy's manifest.
    fn mark(self, spot: Spot<'_>, finding: Finding) -> Finding {
        in_copy(self.pin, spot.mark(finding))
    }
}

/// Moves a finding about a plugin's own file to that file's place in the catalogue.
pub fn in_copy(pin: &Pin, finding: Finding) -> Finding {
    let path = finding.path.as_ref().map_or_else(|| pin.copy_folder(), |path| format!("{}/{path}", pin.copy_folder()));
    finding.in_file(path)
}

/// Every capability that a service provides or speaks.
fn offered(service: &Service) -> impl Iterator<Item = &str> {
    service.provides.iter().map(String::as_str).chain(service.spoken())
}
