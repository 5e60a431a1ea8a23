//! `[[service]]`.

use super::{disclosure, environment, image, ports};
use crate::diff::change::Effect::{Narrows, Neutral, Unknown, Widens};
use crate::diff::change::Rank::{High, Low, Top};
use crate::diff::manifest::edit::{Edit, Said};
use crate::diff::manifest::field::Rule::{Ceiling, Custom, Grant, Guard, Ladder};
use crate::diff::manifest::field::{
    Field, Rows, Shape, custom, direction, field, flag, identity, map, neutral, rows, set, table, undirected, value,
    word,
};
use crate::diff::nodes::{self, bounded, text};
use crate::plugin::document::{Node, Value};
use crate::text::listed;

pub const SERVICES: Rows = Rows {
    who: Some(|edit| edit.sibling("id")),
    whole: Some(Custom(service)),
    fields: SERVICE,
    renamed_by: Some("image"),
    ..Rows::BY_ID
};

#[rustfmt::skip]
const SERVICE: &[Field] = &[
    value("id", Grant("A service takes the new name {it}", "A service loses its name, {it}")).announced().ranked(High),
    custom("image", image::image).announced().ranked(High),
    custom("digest", image::digest).announced().ranked(High),
    custom("tag", image::tag).announced(),
    table("built_on", &[undirected("image").announced(), neutral("release")]),

    custom("shape", shape).ranked(High),
    flag("takes_data", Grant("{who} can read and write the whole data root", "{who} loses the data root")).ranked(High),
    value("shares_config", Grant("{who} shares its upstream's configuration, at {it}", "{who} no longer shares its upstream's configuration")).ranked(High),
    value("replaces", Grant("{who} takes the place of the bundled {it}", "{who} no longer replaces the bundled {it}")),
    flag("config_ro", Guard("{who}'s configuration becomes read-only", "{who} can write to its configuration (was read-only)")),
    value("posture", Ladder(POSTURES)).or(|_| word("standard")),
    custom("user_mode", user_mode).or(default_user_mode),
    table("network", NETWORK),
    value("mem_limit_mib", Ceiling("{who} may use up to {it} MiB of memory", "{who} loses its memory limit of {it} MiB")),
    custom("criticality", criticality),
    rows("mount", &MOUNTS).ranked(Low),

    custom("bind", ports::bind).ranked(High),
    custom("port", ports::port),
    rows("publish", &ports::PUBLISHED),
    custom("listens", ports::listens),
    custom("contract", ports::contract),

    map("env", Custom(environment::variable)),
    field("env", Shape::Overview(environment::overview)).ranked(Low),
    map("upstream", Custom(environment::upstream)),
    undirected("args"),
    undirected("schedule"),

    set("provides", Custom(provides)).ranked(Low),
    set("speaks", Grant("{who} answers the contract {it}", "{who} no longer answers the contract {it}")).ranked(Low),
    value("fronts", Grant("{who} stands in front of {it}", "{who} no longer stands in front of {it}")).announced(),
    value("native", Grant("{who} lets other services use its {it} API", "{who} no longer offers its {it} API")),
    value("api", Grant("{who} gives lemonfiber its API: {value}", "{who} no longer gives lemonfiber its API")),
    custom("reaches", disclosure::reaches),
    custom("asks_for", disclosure::asks_for),
    map("outside", Grant("{who} depends on {it} for case {key}, which is not re-recorded", "{who} no longer depends on {it} for case {key}")),

    custom("config_path", config_path).or(|_| word("/config")),
    table("health", &[neutral("kind"), neutral("path"), neutral("timeout_s")]),
    table("certificate", &[neutral("key"), neutral("certificate"), neutral("names")]),
    set("tmpfs", Custom(inert_list)),
    set("rebuilt", Custom(inert_list)),
    set("media_types", Custom(inert_list)),
    neutral("memory_mib"),
    neutral("container_hostname"),
    neutral("name"),
];

const POSTURES: &[(&str, &str)] = &[
    ("confined", "{who} is confined: no kernel capabilities, no route out"),
    ("standard", "{who} is unconfined: six kernel capabilities and a route out"),
];

#[rustfmt::skip]
const NETWORK: &[Field] = &[
    custom("via", via).ranked(High),
    flag("fenced", Guard("{who} is fenced off from private addresses", "{who} can reach private addresses (was fenced)")).ranked(High),
    flag("internal", Guard("{who} is kept to an internal network", "{who} leaves its internal network")).ranked(High),
    value("egress_for", Grant("{who} carries {it}'s traffic off the host", "{who} no longer carries {it}'s traffic")),
];

const MOUNTS: Rows = Rows {
    identity: &["to"],
    whole: Some(Grant("{who} mounts its folder {.from} at {.to}", "{who} no longer mounts {.to}")),
    fields: &[
        identity("to"),
        value("from", Grant("{who} mounts {.to} from its folder {it}", "{who} mounts {.to} from nowhere")).announced(),
        flag("ro", Guard("{who}'s mount at {.to} becomes read-only", "{who} can write to {.to} (was read-only)")),
    ],
    ..Rows::BY_ID
};

fn service(edit: &Edit<'_>) -> Option<Said> {
    let Some(service) = edit.new else {
        return Some(if edit.cast.new.secret_owners.contains(edit.scope.who.as_str()) {
            edit.say(Widens, "Removes {who} but keeps its secret, which now names a service outside the plugin")
                .ranked(Top)
        } else {
            edit.say(Narrows, "Removes the service {who}")
        });
    };
    let network = |key| service.get("network")?.get(key).filter(|node| node.as_bool() != Some(false));
    let held = match (text(service, "posture"), network("via"), network("fenced")) {
        (Some("confined"), ..) => "confined ",
        (_, Some(_), _) => "tunnelled ",
        (.., Some(_)) => "fenced ",
        _ => "",
    };
    let kind = if service.get("fronts").is_some() { "adapter {who} for {.fronts}" } else { "service {who}" };
    Some(edit.say(Widens, &format!("Adds the {held}{kind}, running {{.image}}")).with_new_image(false))
}

fn shape(edit: &Edit<'_>) -> Option<Said> {
    let gives = match edit.new.or(edit.old)?.as_str() {
        Some("egress-guard") => "NET_ADMIN and /dev/net/tun",
        Some("render") => "the graphics device, /dev/dri",
        _ => return Some(edit.unclassified()),
    };
    Some(match edit.new {
        Some(_) => edit.say_was(Widens, &format!("{{who}} gets {gives}")),
        None => edit.say(Narrows, &format!("{{who}} loses {gives}")),
    })
}

/// A tunnel restricts only a service that had a way out.
fn via(edit: &Edit<'_>) -> Option<Said> {
    let is_internal =
        |service: &Node| service.get("network").and_then(|it| it.get("internal")?.as_bool()) == Some(true);
    let was_shut_in =
        edit.scope.row.old.is_some_and(|old| text(old, "posture") == Some("confined") || is_internal(old));
    match edit.old {
        None if was_shut_in => Some(edit.say(Unknown, "{who} had no route out, and joins the tunnel of {it}")),
        _ => Guard("{who} sends its traffic through {it}", "{who} leaves the tunnel of {it}").judge(edit),
    }
}

fn default_user_mode(service: &Node) -> Option<Value> {
    let speaks = !nodes::rows(service, "speaks").is_empty();
    word(if speaks || text(service, "posture") == Some("confined") { "uid" } else { "image" })
}

fn user_mode(edit: &Edit<'_>) -> Option<Said> {
    const USERS: [&str; 3] = [
        "{who} runs as the operator's user",
        "{who} starts as the image's user, and is trusted to switch",
        "{who} runs as the image's own user, which may be root",
    ];
    let rung = |mode: &Node| match (mode.as_str(), mode.as_table()) {
        (Some("uid"), _) => Some(0),
        (Some("puid-env"), _) => Some(1),
        (_, Some(table)) if table.len() == 2 && text(mode, "uid_env").and(text(mode, "gid_env")).is_some() => Some(1),
        (Some("image"), _) => Some(2),
        _ => None,
    };
    Some(match edit.old.map_or(Some(0), rung).zip(edit.new.and_then(rung)) {
        // An image that ignores the new variables stays root.
        Some((1, 1)) => edit.plainly(Unknown),
        Some((old, new)) => edit.say_was(direction(old, new), USERS[new]),
        None => edit.unclassified(),
    })
}

fn criticality(edit: &Edit<'_>) -> Option<Said> {
    let (old, new) = edit.texts();
    let critical = |level| level == Some("critical");
    Some(match new {
        Some("critical" | "core" | "important" | "enhancing" | "optional") => {
            edit.say_was(direction(critical(old), critical(new)), "{who} counts as {it} to the stack")
        }
        _ => edit.unclassified(),
    })
}

/// Only a core name draws other services to it. A plugin's own, `<plugin>:<name>`, is inert.
fn provides(edit: &Edit<'_>) -> Option<Said> {
    let names = edit.new.or(edit.old)?;
    let names = names.as_array()?.iter().filter_map(Node::as_str);
    let core = listed(names.filter(|name| !name.contains(':')).map(bounded), 8);
    let who = &edit.scope.who;
    Some(match (core.is_empty(), edit.new) {
        (true, _) => return inert_list(edit),
        (false, Some(_)) => edit.state(Widens, format!("{who} provides {core} to the stack")),
        (false, None) => edit.state(Narrows, format!("{who} no longer provides {core}")),
    })
}

fn inert_list(edit: &Edit<'_>) -> Option<Said> {
    Some(edit.say(Neutral, if edit.new.is_some() { "{who} adds {it} to {key}" } else { "{who} drops {it} from {key}" }))
}

fn config_path(edit: &Edit<'_>) -> Option<Said> {
    let first_folder = edit.texts().1.and_then(|path| path.split('/').find(|name| !matches!(*name, "" | ".")));
    let is_plain = first_folder.is_some_and(|name| name != "data") && !edit.texts().1?.contains("..");
    Some(edit.say_was(if is_plain { Neutral } else { Unknown }, "{who} keeps its configuration at {it}"))
}
