//! The hostnames that a proxy plugin's starting files answer on.

mod caddy;
mod traefik;

use std::collections::BTreeSet;

use super::{Part, in_copy};
use crate::checks::case::quoted;
use crate::checks::syntax::is_label;
use crate::finding::Finding;
use crate::plugin::Role;

const PROXY: &str = "proxy.front";

crate::rules! {
    UNREADABLE = Error in Bundle, "proxy-unreadable",
        why: "A route whose hosts or upstream cannot be named could take any plugin's hostname unseen.",
        fix: "Limit every route to named hosts, send it to `<service>:<port>`, and use no template.";
    UNKNOWN_FORMAT = Undecided in Bundle, "proxy-unknown-format",
        why: "The proxy may answer on hostnames in this file, and this version cannot tell which.",
        fix: "Configure the proxy with a Caddyfile, Caddy's `.json` or Traefik's `.toml`.";
}

/// One hostname that a proxy answers on.
pub(super) struct Route {
    /// The host's first label.
    pub label: String,
    /// The first service that it forwards to.
    pub service: Option<String>,
    pub line: Option<u32>,
}

/// Reads the starting files of each proxy service, and of the service that a proxy adapter fronts.
/// Each route comes with its file, relative to the plugin.
pub(super) fn routes<'a>(part: Part<'a>, findings: &mut Vec<Finding>) -> Vec<(&'a String, Route)> {
    let proxies = part.manifest.services.iter().filter(|service| service.offers(PROXY));
    let folders: BTreeSet<_> =
        proxies.flat_map(|it| it.fronts.as_deref().into_iter().chain([it.id.as_str()])).collect();
    let mut routes = Vec::new();
    for (path, file) in part.plugin.files.iter().filter(|(_, file)| file.role == Role::Starting) {
        if !path.split('/').nth(1).is_some_and(|service| folders.contains(service)) {
            continue;
        }
        match routes_in(path, &String::from_utf8_lossy(&file.bytes)) {
            Ok(found) => routes.extend(found.into_iter().map(|route| (path, route))),
            Err(finding) => findings.push(in_copy(part.pin, finding.in_file(path))),
        }
    }
    routes
}

fn routes_in(path: &str, text: &str) -> Result<Vec<Route>, Finding> {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let unreadable = |why| UNREADABLE.found(format!("the hosts of {} cannot be read: {why}", quoted(path)));
    match name.rsplit('.').next() {
        Some("json") => caddy::json(text).map_err(unreadable),
        Some("toml") => traefik::toml(text).map_err(unreadable),
        extension => {
            let routes = caddy::caddyfile(text);
            let is_caddyfile = name.contains("caddyfile") || extension == Some("caddy") || !routes.is_empty();
            if is_caddyfile || text.trim().is_empty() {
                return Ok(routes);
            }
            Err(UNKNOWN_FORMAT.found(format!("{} is in no proxy format that this version reads", quoted(path))))
        }
    }
}

fn is_host_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label)
}

impl Route {
    fn of(host: &str, service: Option<&str>) -> Result<Self, String> {
        let label = host.split('.').next().unwrap_or(host).to_ascii_lowercase();
        if !is_label(&label) {
            return Err(format!("the host {} does not start with a plain label", quoted(host)));
        }
        Ok(Self { label, service: service.map(str::to_owned), line: None })
    }
}

/// The service in `<service>:<port>`.
fn dialled(address: &str) -> Option<&str> {
    let (host, port) = address.split_once(':')?;
    let is_name = is_host_name(host) && host.parse::<std::net::Ipv4Addr>().is_err();
    if is_name && port.parse::<u16>().is_ok() { Some(host) } else { None }
}
