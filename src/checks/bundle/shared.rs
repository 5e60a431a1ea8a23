//! Service ids, host ports and hostnames: what only one plugin of a stack can hold.

use std::collections::HashMap;

use super::proxy::Route;
use super::{Part, in_copy};
use crate::catalogue::bundle::Pin;
use crate::checks::case::{quoted, rows};
use crate::finding::{Finding, Rule, Severity};
use crate::plugin::manifest::service::Bind;

crate::rules! {
    SERVICE = Error in Bundle, "shared-service",
        why: "Containers, volumes and wirings are all named by service id.",
        fix: "Rename the service in one of the two plugins.";
    PORT = Error in Bundle, "shared-port",
        why: "The second service to publish a host port does not start. With an offered plugin it is a warning, since that may be meant as the other's alternative.",
        fix: "Move one of the two to a free port.";
    HOSTNAME = Error in Bundle, "shared-hostname",
        why: "The proxy sends a hostname to one plugin only. With an offered plugin it is a warning, since that may be meant as the other's alternative.",
        fix: "Give one of the two another `hostname`, or correct the proxy's route.";
}

/// Each route comes with the pin and the file that it is written in.
pub(super) fn check(parts: &[Part<'_>], routes: &[(&Pin, &String, Route)]) -> Vec<Finding> {
    let mut services = Holders::new(&SERVICE, "the service id", Severity::Error);
    let mut ports = Holders::new(&PORT, "the host port", Severity::Warning);
    let mut labels = Holders::new(&HOSTNAME, "the hostname", Severity::Warning);
    for &part in parts {
        let hostnames = hostnames(part);
        for (service, spot) in part.services() {
            services.take(&service.id, part.pin, |finding| part.mark(spot.key("id"), finding));
            if let Some(port) = service.port {
                ports.take(&port.to_string(), part.pin, |finding| part.mark(spot.key("port"), finding));
            }
            for (publish, spot) in rows(spot, "publish", &service.publish) {
                ports.take(&publish.port.to_string(), part.pin, |finding| part.mark(spot, finding));
            }
            if service.bind == Some(Bind::Lan) && service.port.is_some() {
                let (label, spot) = match hostnames.get(service.id.as_str()) {
                    Some(&(label, row)) => (label, part.top.key("wiring").item(row).key("hostname")),
                    None => (service.id.as_str(), spot.key("id")),
                };
                labels.take(&label.to_ascii_lowercase(), part.pin, |finding| part.mark(spot, finding));
            }
        }
    }
    for (proxy, path, route) in routes {
        // A route gives its name to the plugin that it leads to, so that plugin may well hold the name already.
        let holder = route.service.as_ref().and_then(|service| services.holders.get(service)).unwrap_or(proxy);
        let place = |finding: Finding| in_copy(proxy, Finding { line: route.line, ..finding.in_file(*path) });
        labels.take_through(proxy, &route.label, holder, place);
    }
    [services.findings, ports.findings, labels.findings].concat()
}

/// For each service that sets a hostname, that name and the index of its `[[wiring]]`.
pub(super) fn hostnames<'a>(part: Part<'a>) -> HashMap<&'a str, (&'a str, usize)> {
    let only = part.manifest.service(None).map(|service| service.id.as_str());
    let rows = part.manifest.wirings.iter().enumerate().rev();
    rows.filter_map(|(index, row)| Some((row.service.as_deref().or(only)?, (row.hostname.as_deref()?, index))))
        .collect()
}

/// Who holds each name of one kind.
struct Holders<'a> {
    rule: &'static Rule,
    noun: &'static str,
    /// The weight of a clash that only choosing an offered plugin brings about.
    if_offered: Severity,
    holders: HashMap<String, &'a Pin>,
    /// The same, for the stack as it ships.
    by_default: HashMap<String, &'a Pin>,
    findings: Vec<Finding>,
}

impl<'a> Holders<'a> {
    fn new(rule: &'static Rule, noun: &'static str, if_offered: Severity) -> Self {
        Self { rule, noun, if_offered, holders: HashMap::new(), by_default: HashMap::new(), findings: Vec::new() }
    }

    fn take(&mut self, name: &str, pin: &'a Pin, place: impl FnOnce(Finding) -> Finding) {
        self.take_through(pin, name, pin, place);
    }

    /// Gives `name` to `pin`, because a file of `giver` says so.
    fn take_through(&mut self, giver: &Pin, name: &str, pin: &'a Pin, place: impl FnOnce(Finding) -> Finding) {
        let first = *self.holders.entry(name.to_owned()).or_insert(pin);
        let ships = giver.stage().is_some() && pin.stage().is_some();
        let first_shipped = if ships { *self.by_default.entry(name.to_owned()).or_insert(pin) } else { pin };
        let (other, severity) = match pin.id == first_shipped.id {
            true if pin.id == first.id => return,
            true => (first, self.if_offered),
            false => (first_shipped, Severity::Error),
        };
        let message = format!("`{}` and `{}` both take {} {}", other.id, pin.id, self.noun, quoted(name));
        self.findings.push(place(self.rule.found(message).weighing(severity)));
    }
}
