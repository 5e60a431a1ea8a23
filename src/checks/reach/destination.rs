//! What a call or a pair may name in `to`.

use std::collections::HashSet;
use std::net::IpAddr;

use url::Host;

use crate::checks::case::{Case, Findings, quoted, rows};
use crate::checks::syntax::{is_digits, is_dns_label};
use crate::finding::Finding;
use crate::plugin::document::Spot;

const LONGEST_NAME: usize = 253;

crate::rules! {
    ADDRESS_LITERAL = Error in Reach, "address-literal",
        why: "An address says nothing about who answers, and can point into the operator's own network.",
        fix: "Name a service of the stack by its id, or an outside host by its DNS name.";
    INVALID_DESTINATION = Error in Reach, "invalid-destination",
        why: "An operator approves a destination by reading it, so it is one fixed name in one spelling.",
        fix: "Write a service's id or a lowercase host name, with no scheme, port, path or substitution.";
    UNREACHABLE_SERVICE = Error in Reach, "unreachable-service",
        why: "A name without a dot is a service of the plugin or the bundle, called on the port that it publishes.",
        fix: "Name such a service, or give the plugin's own a `port`.";
    pub BUNDLED_NOT_JUDGED = Note in Reach, "bundled-not-judged",
        why: "Whether a bundled service publishes a port or holds a credential is in its own manifest.",
        fix: "Run again with `--judge pinned`, which has the bundle compiled in.";
}

/// Which side of the stack a valid `to` is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    InStack,
    Outside,
}

impl Destination {
    pub fn of(case: &Case, to: &str) -> Result<Self, Finding> {
        let is_name = to.len() <= LONGEST_NAME && to.split('.').all(is_dns_label);
        let is_dotted = to.contains('.');
        if is_name && !is_dotted && (case.services.contains_key(to) || case.context.stack.is_bundled(to)) {
            return Ok(Self::InStack);
        }
        let (rule, fault) = if is_address(to) {
            (&ADDRESS_LITERAL, "is an address rather than a name")
        } else if !is_name {
            (&INVALID_DESTINATION, "is not a name of lowercase letters, digits and hyphens, joined by dots")
        } else if !is_dotted {
            (&UNREACHABLE_SERVICE, "is neither a service of the plugin nor a bundled one")
        } else if !matches!(Host::parse(to), Ok(Host::Domain(parsed)) if parsed == to) {
            (&INVALID_DESTINATION, "would not be read as that name in a URL")
        } else {
            return Ok(Self::Outside);
        };
        Err(rule.found(format!("destination {} {fault}", quoted(to))))
    }
}

/// Dotted, octal, hex or one number, IPv6, or any of those with a port, prefix length or zone.
fn is_address(to: &str) -> bool {
    if to.len() > LONGEST_NAME {
        return false;
    }
    let bare = to.split(['/', '%']).next().unwrap_or(to);
    let without_port = bare.rsplit_once(':').filter(|(_, port)| is_digits(port)).map_or(bare, |(host, _)| host);
    [bare, without_port].iter().any(|host| {
        host.parse::<IpAddr>().is_ok()
            || host.split('.').all(is_digits)
            || matches!(Host::parse(host), Ok(Host::Ipv4(_) | Host::Ipv6(_)))
    })
}

/// Every `to`, of calls and of pairs.
pub fn all<'a>(case: &Case<'a>) -> impl Iterator<Item = (&'a String, Spot<'a>)> + use<'a> {
    case.recipes().flat_map(|(recipe, spot)| {
        let calls = rows(spot, "step", &recipe.steps).map(|(step, spot)| (&step.call.to, spot.key("call").key("to")));
        calls.chain(rows(spot, "pair", &recipe.pairs).map(|(pair, spot)| (&pair.to, spot.key("to"))))
    })
}

pub fn check(case: &Case, found: &mut Findings) {
    let mut noted = HashSet::new();
    for (to, spot) in all(case) {
        match Destination::of(case, to) {
            Err(finding) => found.push(spot.mark(finding)),
            Ok(Destination::Outside) => {}
            Ok(Destination::InStack) => {
                let own = case.services.get(to.as_str()).map(|service| service.port.is_some());
                match own.or_else(|| case.context.stack.publishes_a_port(to)) {
                    Some(false) => found.add(&UNREACHABLE_SERVICE, spot, format!("service `{to}` publishes no port")),
                    None if noted.insert(to) => {
                        let message =
                            format!("whether `{to}` publishes a port is not judged: there is no copy of its manifest");
                        found.add(&BUNDLED_NOT_JUDGED, spot, message);
                    }
                    _ => {}
                }
            }
        }
    }
}
