//! What the rest of the catalogue can see of one pinned plugin.

use super::{Part, offered, proxy, shared};
use crate::catalogue::bundle::Pin;
use crate::checks::Stack;
use crate::plugin::Plugin;
use crate::plugin::manifest::service::Bind;

/// Everything of a pin's copy that is read by the rules which span plugins: those in `shared` and `wiring`,
/// and those that hold a recipe to the stack. A move that keeps it changes no other plugin's verdict.
#[derive(Debug, PartialEq)]
pub struct Footprint<'a> {
    services: Vec<ServiceFootprint<'a>>,
    /// The service that asks, the capability, and whether it takes each filler.
    asks: Vec<(Option<&'a str>, &'a str, bool)>,
    /// Each hostname that it routes as a proxy, and the service behind it.
    routes: Vec<(String, Option<String>)>,
    stack: Stack,
}

#[derive(Debug, PartialEq)]
struct ServiceFootprint<'a> {
    id: &'a str,
    port: Option<u16>,
    published: Vec<u16>,
    bind: Option<Bind>,
    hostname: Option<&'a str>,
    offers: Vec<&'a str>,
}

impl<'a> Footprint<'a> {
    /// `None` where the copy has no manifest that can be read.
    pub fn of(pin: &'a Pin, plugin: &'a Plugin) -> Option<Self> {
        let part = Part::of(pin, plugin)?;
        let (manifest, hostnames) = (part.manifest, shared::hostnames(part));
        let services = manifest.services.iter().map(|service| ServiceFootprint {
            id: &service.id,
            port: service.port,
            published: service.publish.iter().map(|publish| publish.port).collect(),
            bind: service.bind,
            hostname: hostnames.get(service.id.as_str()).map(|(hostname, _)| *hostname),
            offers: offered(service).collect(),
        });
        let routes = proxy::routes(part, &mut Vec::new());
        Some(Self {
            services: services.collect(),
            asks: manifest.asks.iter().map(|ask| (ask.service.as_deref(), ask.capability.as_str(), ask.each)).collect(),
            routes: routes.into_iter().map(|(_, route)| (route.label, route.service)).collect(),
            stack: Stack::with_bundled([manifest]),
        })
    }
}
