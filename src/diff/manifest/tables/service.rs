//! `[[service]]`.

use std::collections::HashSet;

use super::{environment, image, ports};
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
    custom("reaches", reaches),
    custom("asks_for", asks_for),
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
    value("via", Guard("{who} sends its traffic through {it}", "{who} leaves the tunnel of {it}")).ranked(High),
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

/// A disclosure, not a filter. Only words struck out are sure to disclose less.
fn reaches(edit: &Edit<'_>) -> Option<Said> {
    let (old, new) = edit.texts();
    let (old, new) = (words(old), words(new));
    Some(match (new.is_subset(&old), new.len() == old.len()) {
        _ if edit.holds_a_table() => edit.unclassified(),
        (true, true) => edit.say(Neutral, "{who} has new wording in `{key}`"),
        (true, false) if new.is_empty() => edit.say(Narrows, "{who} no longer says that it reaches anything"),
        (true, false) => edit.say_was(Narrows, "{who} says that it reaches {value}"),
        (false, _) if old.is_empty() => edit.say(Widens, "{who} says that it reaches {it}"),
        (false, _) => edit.say_was(Widens, "{who} says that it reaches {value}"),
    })
}

/// Prose, but the prose in which an author discloses traffic.
fn asks_for(edit: &Edit<'_>) -> Option<Said> {
    let (old, new) = edit.texts();
    let service = edit.row()?;
    let mut known = words(old);
    known.extend(words(text(service, "reaches")));
    let capabilities = ["provides", "speaks"].into_iter().flat_map(|key| nodes::rows(service, key));
    known.extend(capabilities.filter_map(|name| name.as_str()?.split('@').next()));
    let is_host = |word: &&str| word.contains('.') && !known.contains(word);
    match (edit.new, words(new).into_iter().filter(is_host).min()) {
        (None, _) => Some(edit.say(Narrows, "{who} no longer describes its traffic")),
        (_, Some(host)) => {
            Some(edit.state(Widens, format!("{} says that its traffic involves {}", edit.scope.who, bounded(host))))
        }
        _ if edit.scope.fresh => None,
        _ => Some(edit.say_was(Unknown, "{who} describes its traffic as {value}")),
    }
}

fn words(prose: Option<&str>) -> HashSet<&str> {
    let words = prose.unwrap_or_default().split_whitespace();
    words.map(|word| word.trim_matches([',', '.', ';'])).filter(|word| !word.is_empty()).collect()
}

fn config_path(edit: &Edit<'_>) -> Option<Said> {
    let first_folder = edit.texts().1.and_then(|path| path.split('/').find(|name| !matches!(*name, "" | ".")));
    let is_plain = first_folder.is_some_and(|name| name != "data") && !edit.texts().1?.contains("..");
    Some(edit.say_was(if is_plain { Neutral } else { Unknown }, "{who} keeps its configuration at {it}"))
}
