//! The values of one `[[service]]`.

use super::{INVALID_VALUE, MISSING_KEY, WRONG_SHAPE, unknown_value};
use crate::checks::Context;
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::checks::syntax::{is_digits, is_dns_label};
use crate::image::Repository;
use crate::plugin::document::Spot;
use crate::plugin::manifest::TableOr;
use crate::plugin::manifest::service::{Criticality, EnvSource, Service, Shape};
use crate::plugin::{Digest, Plugin};

/// lemonfiber sets these itself.
const RESERVED_VARIABLES: &[&str] = &["TZ", "PUID", "PGID"];
const TUNNEL: &str = "network.egress-guard";
const MOST_ARGS: usize = 16;

crate::rules! {
    UNPINNED_IMAGE = Error in Schema, "unpinned-image",
        why: "The digest alone says which code runs, and every recording is tied to it.",
        fix: "Write the bare registry path in `image`, the tag in `tag` and `sha256:<64 hex digits>` in `digest`. `docker buildx imagetools inspect IMAGE:TAG` prints the digest.";
    UNSAFE_MOUNT = Error in Schema, "unsafe-mount",
        why: "A service's own folders must not cover its whole file system or the shared data, nor come from outside its tree.",
        fix: "Mount the service's own folder at a path of its own, such as `/config`.";
}

pub fn check(case: &Case, found: &mut Findings) {
    for (service, spot) in rows(case.top, "service", &case.manifest.services) {
        for part in [code, network, storage, start, role] {
            part(service, spot, found);
        }
    }
}

/// Keys that need another beside them. This reads the document, so that it reports together with the other missing keys.
pub fn check_companions(plugin: &Plugin, _: &Context, found: &mut Findings) {
    const COMPANIONS: [(&str, &str, &str); 4] = [
        ("port", "bind", "Add `bind = \"loopback\"`, or `\"lan\"` if other devices need it."),
        ("publish", "port", "Add the main port, as in `port = 8100`."),
        ("reaches", "asks_for", "Say what it asks for there, as in `asks_for = \"Looks up cover art.\"`."),
        ("asks_for", "reaches", "Say where, as in `reaches = \"covers.example.org\"`, or write `reaches = \"\"`."),
    ];
    let Some(document) = plugin.document() else { return };
    for service in document.top().key("service").items() {
        for (key, needed, remedy) in COMPANIONS {
            let is_set = service.key(key).node().is_some_and(|node| node.as_array() != Some(&[]));
            if is_set && service.key(needed).node().is_none() {
                let finding = MISSING_KEY.found(format!("a service with `{key}` needs `{needed}` beside it"));
                found.push(service.key(key).mark(finding.fix(remedy)));
            }
        }
    }
}

fn code(service: &Service, spot: Spot, found: &mut Findings) {
    // A colon before the last slash is a registry's port.
    let last = service.image.rsplit('/').next().unwrap_or_default();
    if last.is_empty() || last.contains(':') || service.image.contains('@') {
        let message = format!("image {} is not a registry path without a tag or digest", quoted(&service.image));
        found.add(&UNPINNED_IMAGE, spot.key("image"), message);
    } else if let Err(why) = service.image.parse::<Repository>() {
        found.add(&UNPINNED_IMAGE, spot.key("image"), format!("image {} {why}", quoted(&service.image)));
    }
    if let Err(why) = service.digest.parse::<Digest>() {
        found.add(&UNPINNED_IMAGE, spot.key("digest"), format!("digest {} {why}", quoted(&service.digest)));
    }
}

fn network(service: &Service, spot: Spot, found: &mut Findings) {
    if !is_dns_label(&service.id) {
        let message = format!("service id {} is not one lowercase DNS label", quoted(&service.id));
        found.add(&INVALID_VALUE, spot.key("id"), message);
    }
    if let Some(via) = service.network.as_ref().and_then(|network| network.via.as_deref()).filter(|via| *via != TUNNEL)
    {
        found.push(spot.key("network").key("via").mark(unknown_value("via", via, &[TUNNEL])));
    }
}

fn storage(service: &Service, spot: Spot, found: &mut Findings) {
    if let Some(path) = &service.config_path {
        let fault = match settled(path).as_deref() {
            _ if !path.starts_with('/') => Some("is not an absolute path"),
            None | Some([]) => Some("is the container's root"),
            Some(["data", ..]) => Some("is inside /data"),
            Some(_) => None,
        };
        if let Some(fault) = fault {
            found.add(&UNSAFE_MOUNT, spot.key("config_path"), format!("config_path {} {fault}", quoted(path)));
        }
    }
    for (mount, spot) in rows(spot, "mount", &service.mount) {
        if mount.from.starts_with('/') || settled(&mount.from).is_none() {
            let message = format!("mount source {} is outside the service's own tree", quoted(&mount.from));
            found.add(&UNSAFE_MOUNT, spot.key("from"), message);
        }
    }
}

/// The names that a path comes to, or `None` if it climbs above its start.
fn settled(path: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names)
}

fn start(service: &Service, spot: Spot, found: &mut Findings) {
    if let Some(args) = service.args.as_ref().filter(|args| !(1..=MOST_ARGS).contains(&args.len())) {
        found.add(&INVALID_VALUE, spot.key("args"), format!("`args` holds {}, not 1 to {MOST_ARGS}", args.len()));
    }
    let env = spot.key("env");
    for (name, value) in &service.env {
        if RESERVED_VARIABLES.contains(&name.as_str()) {
            let finding = INVALID_VALUE.found(format!("`{name}` is lemonfiber's to set, not a plugin's"));
            found.push(env.key(name).mark(finding.fix("Delete it from `env`.")));
        } else if name.is_empty() || name.contains(['=', '\0']) {
            found.add(&INVALID_VALUE, env.key(name), format!("{} cannot name a variable", quoted(name)));
        }
        if let TableOr::Table(source) = value
            && let Some(fault) = source_fault(source)
        {
            found.add(&WRONG_SHAPE, env.key(name), format!("variable {} {fault}", quoted(name)));
        }
    }
}

fn source_fault(source: &EnvSource) -> Option<&'static str> {
    let EnvSource { setting, default, one_of, needs, recorded_with, was, url_of, files, native, secret } = source;
    let of_setting =
        default.is_some() || one_of.is_some() || needs.is_some() || recorded_with.is_some() || was.is_some();
    let of_url = files.is_some() || native.is_some();
    match (setting, url_of, secret) {
        (Some(_), None, None) if default.is_none() => Some("has a `setting` but no `default`"),
        (Some(_), None, None) if !of_url => None,
        (None, Some(_), None) if !of_setting => None,
        (None, None, Some(_)) if !of_setting && !of_url => None,
        (None, None, None) => Some("has none of `setting`, `url_of` and `secret`"),
        _ => Some("mixes the keys of `setting`, `url_of` and `secret`"),
    }
}

fn role(service: &Service, spot: Spot, found: &mut Findings) {
    // An unknown shape is undecided already, and may be one that allows it.
    if service.criticality == Criticality::Critical
        && !matches!(service.shape, Some(Shape::EgressGuard | Shape::Unknown))
    {
        found.add(&INVALID_VALUE, spot.key("criticality"), "only a service of shape `egress-guard` may be `critical`");
    }
    for (contract, spot) in rows(spot, "speaks", &service.speaks) {
        if !contract.split_once('@').is_some_and(|(capability, major)| !capability.is_empty() && is_digits(major)) {
            found.add(&INVALID_VALUE, spot, format!("contract {} is not `capability@major`", quoted(contract)));
        }
    }
}
