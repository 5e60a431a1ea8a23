//! Caddy's two formats.

use serde_json::Value;

use super::{Route, dialled};
use crate::checks::syntax::is_label;

/// Each `<label>.{$DOMAIN}` stanza. One that is commented out counts, since it waits for an operator to turn it on.
pub(super) fn caddyfile(text: &str) -> Vec<Route> {
    let mut sites: Vec<Route> = Vec::new();
    let mut wants_service = false;
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '#' | '\u{feff}'));
        if let Some((label, _)) = line.split_once(".{$DOMAIN").filter(|(label, _)| is_label(label)) {
            sites.push(Route { label: label.to_owned(), service: None, line: Some(number) });
            wants_service = true;
        }
        wants_service &= !line.starts_with('}');
        if wants_service && let Some(site) = sites.last_mut() {
            let address = line.split_whitespace().skip_while(|word| *word != "reverse_proxy").nth(1);
            site.service = address.and_then(dialled).map(str::to_owned);
            wants_service = site.service.is_none();
        }
    }
    sites
}

pub(super) fn json(text: &str) -> Result<Vec<Route>, String> {
    let configuration: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
    let mut sites = Vec::new();
    visit(&configuration, false, &mut sites)?;
    Ok(sites)
}

/// Collects the sites in a value, and answers with the first service that it forwards to.
///
/// `limited` says that an enclosing route names its hosts. The JSON parser bounds the depth.
fn visit<'a>(value: &'a Value, limited: bool, sites: &mut Vec<Route>) -> Result<Option<&'a str>, String> {
    let mut first = if value["handler"] == "reverse_proxy" { Some(upstream(value)?) } else { None };
    for item in items(value) {
        first = first.or(visit(item, limited, sites)?);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        // Caddy reads keys in any letter case.
        if !key.eq_ignore_ascii_case("routes") || !member.is_array() {
            first = first.or(visit(member, limited, sites)?);
            continue;
        }
        for route in items(member) {
            // A request needs to fit only one of the matchers, so each of them has to name hosts.
            let matchers = items(&route["match"]);
            let hosts = || matchers.iter().map(|matcher| items(&matcher["host"]));
            if !limited && (matchers.is_empty() || hosts().any(<[Value]>::is_empty)) {
                return Err("a route answers on every host".to_owned());
            }
            let service = visit(route, true, sites)?;
            for host in hosts().flatten() {
                sites.push(Route::of(host.as_str().ok_or("a host is not a string")?, service)?);
            }
            first = first.or(service);
        }
    }
    Ok(first)
}

/// None, where it is not an array.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first service of a `reverse_proxy`, all of whose upstreams must be named.
fn upstream(handler: &Value) -> Result<&str, &'static str> {
    let services: Option<Vec<_>> =
        items(&handler["upstreams"]).iter().map(|it| it["dial"].as_str().and_then(dialled)).collect();
    match services.as_deref() {
        Some([first, ..]) if handler["dynamic_upstreams"].is_null() => Ok(first),
        _ => Err("a reverse_proxy does not dial `<service>:<port>`"),
    }
}
