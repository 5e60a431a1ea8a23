//! `[[service]]`.

use super::words::label;
use super::{capabilities, disclosure, environment, image, ports};
use crate::diff::change::Change;
use crate::diff::change::Rank::{High, Low, Top};
use crate::diff::effect::Effect;
use crate::diff::effect::Effect::{Narrows, Neutral, Unknown, Weakens, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::Rule::{Ceiling, Custom, Grant, Guard, Ladder};
use crate::diff::manifest::field::{
    Field, Rows, Rule, Shape, custom, direction, field, flag, identity, map, neutral, rows, set, table, undirected,
    value, word,
};
use crate::diff::nodes::{self, bounded, text};
use crate::diff::routine::Routine::{Label, Layout, NewImage, PrivilegeGivenUp, StricterAssertion, VersionLabel};
use crate::plugin::document::{Node, Value};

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
    custom("digest", image::digest).announced().ranked(High).routine(&[NewImage]),
    custom("tag", image::tag).announced().routine(&[VersionLabel]),
    table("built_on", &[undirected("image").announced(), custom("release", image::release).routine(&[VersionLabel])]),

    custom("shape", shape).ranked(High).routine(&[PrivilegeGivenUp]),
    flag("takes_data", Custom(takes_data)).ranked(High).routine(&[PrivilegeGivenUp]),
    value("shares_config", Grant("{who} shares its upstream's configuration, at {it}", "{who} no longer shares its upstream's configuration")).ranked(High),
    value("replaces", Grant("{who} takes the place of the bundled {it}", "{who} no longer replaces the bundled {it}")),
    flag("config_ro", Custom(config_ro)).routine(&[PrivilegeGivenUp]),
    custom("posture", |edit| given_up(edit, Ladder(POSTURES))).or(|_| word("standard")).routine(&[PrivilegeGivenUp]),
    custom("user_mode", user_mode).or(default_user_mode).routine(&[PrivilegeGivenUp]),
    table("network", NETWORK),
    value("mem_limit_mib", Ceiling("{who} may use up to {it} MiB of memory", "{who} loses its memory limit of {it} MiB")),
    custom("criticality", criticality),
    rows("mount", &MOUNTS).ranked(Low),

    custom("bind", ports::bind).ranked(High).routine(&[PrivilegeGivenUp]),
    custom("port", ports::port).routine(&[PrivilegeGivenUp]),
    rows("publish", &ports::PUBLISHED).routine(&[PrivilegeGivenUp]),
    custom("listens", ports::listens).routine(&[Layout]),
    custom("contract", ports::contract).routine(&[PrivilegeGivenUp, Layout]),

    map("env", Custom(environment::variable)),
    field("env", Shape::Overview(environment::overview)).ranked(Low),
    map("upstream", Custom(environment::upstream)),
    undirected("args"),
    undirected("schedule"),

    set("provides", Custom(capabilities::provides)).ranked(Low).routine(&[Label]),
    set("provides", Custom(capabilities::moved)),
    set("speaks", Custom(capabilities::speaks)).ranked(Low),
    set("media_types", Custom(capabilities::media_types)).ranked(Low),
    value("fronts", Grant("{who} stands in front of {it}", "{who} no longer stands in front of {it}")).announced(),
    value("native", Grant("{who} lets other services use its {it} API", "{who} no longer offers its {it} API")),
    value("api", Grant("{who} gives lemonfiber its API: {value}", "{who} no longer gives lemonfiber its API")),
    custom("reaches", disclosure::reaches),
    custom("asks_for", disclosure::asks_for),
    map("outside", Grant("{who} depends on {it} for case {key}, which is not re-recorded", "{who} no longer depends on {it} for case {key}")),

    custom("config_path", config_path).or(|_| word("/config")),
    set("tmpfs", Grant("{who} hides whatever is at {it} under an empty, writable folder", "{who} no longer covers {it} with a scratch folder")),
    set("rebuilt", Grant("{who} leaves {it} out of backups", "{who} has {it} backed up again")).ranked(Low),
    value("certificate", Grant("{who} gets a certificate written into its configuration: {value}", "{who} no longer gets a certificate")),
    table("health", HEALTH),
    // Other containers may resolve this name.
    neutral("container_hostname"),
    label("memory_mib"),
    label("name"),
];

const HEALTH: &[Field] = &[
    custom("kind", health_kind).routine(&[StricterAssertion]),
    custom("path", |edit| health_detail(edit, Weakens)),
    custom("timeout_s", |edit| health_detail(edit, Neutral)),
];

const POSTURES: &[(&str, &str)] = &[
    ("confined", "{who} is confined: no kernel capabilities, no route out"),
    ("standard", "{who} is unconfined: six kernel capabilities and a route out"),
];

#[rustfmt::skip]
const NETWORK: &[Field] = &[
    custom("via", via).ranked(High).routine(&[PrivilegeGivenUp]),
    flag("fenced", Custom(|edit| given_up(edit, Guard("{who} is fenced off from private addresses", "{who} can reach private addresses (was fenced)")))).ranked(High).routine(&[PrivilegeGivenUp]),
    flag("internal", Custom(|edit| given_up(edit, Guard("{who} is kept to an internal network", "{who} leaves its internal network")))).ranked(High).routine(&[PrivilegeGivenUp]),
    value("egress_for", Grant("{who} carries {it}'s traffic off the host", "{who} no longer carries {it}'s traffic")),
];

const MOUNTS: Rows = Rows {
    identity: &["to"],
    whole: Some(Grant("{who} mounts its folder {.from} at {.to}", "{who} no longer mounts {.to}")),
    fields: &[
        identity("to"),
        value("from", Grant("{who} mounts {.to} from its folder {it}", "{who} mounts {.to} from nowhere")).announced(),
        flag("ro", Custom(mount_ro)).routine(&[PrivilegeGivenUp]),
    ],
    ..Rows::BY_ID
};

fn service(edit: &Edit<'_>) -> Option<Change> {
    let Some(service) = edit.new else {
        return Some(if edit.index.new.secret_owners.contains(edit.scope.who.as_str()) {
            edit.say(Widens, "Removes {who} but keeps its secret, which now names a service outside the plugin")
                .ranked(Top)
        } else {
            edit.say(Narrows, "Removes the service {who}")
        });
    };
    let [via, fenced] = ["via", "fenced"].map(|key| network(service, key).filter(|it| it.as_bool() != Some(false)));
    let held = match (text(service, "posture"), via, fenced) {
        (Some("confined"), ..) => "confined ",
        (_, Some(_), _) => "tunnelled ",
        (.., Some(_)) => "fenced ",
        _ => "",
    };
    let kind = if service.get("fronts").is_some() { "adapter {who} for {.fronts}" } else { "service {who}" };
    Some(edit.say(Widens, &format!("Adds the {held}{kind}, running {{.image}}")).with_new_image())
}

fn network<'a>(service: &'a Node, key: &str) -> Option<&'a Node> {
    service.get("network")?.get(key)
}

/// Others depend on what a tunnel or a sibling's way out may do, so there a restriction can undo a safeguard.
fn carries_traffic(edit: &Edit<'_>) -> bool {
    edit.row_is(|service| text(service, "shape") == Some("egress-guard") || network(service, "egress_for").is_some())
        .old
}

fn given_up(edit: &Edit<'_>, rule: Rule) -> Option<Change> {
    Some(rule.judge(edit)?.needs_reading_if(carries_traffic(edit)))
}

/// A service that is still told to use `/data` would write there inside its container, where nothing is kept.
fn takes_data(edit: &Edit<'_>) -> Option<Change> {
    let rule = Grant("{who} can read and write the whole data root", "{who} loses the data root");
    let mut settings = ["env", "args"].into_iter().filter_map(|key| edit.beside(key).new);
    let names_it = settings.any(|setting| setting.to_string().contains("/data"));
    Some(rule.judge(edit)?.needs_reading_if(names_it))
}

/// What a recipe sets, such as a password, lasts only if the service can save it.
fn config_ro(edit: &Edit<'_>) -> Option<Change> {
    let rule = Guard("{who}'s configuration becomes read-only", "{who} can write to its configuration (was read-only)");
    Some(given_up(edit, rule)?.needs_reading_if(edit.is_called_by_a_recipe()))
}

fn mount_ro(edit: &Edit<'_>) -> Option<Change> {
    let rule = Guard("{who}'s mount at {.to} becomes read-only", "{who} can write to {.to} (was read-only)");
    Some(rule.judge(edit)?.needs_reading_if(edit.is_called_by_a_recipe()))
}

fn health_kind(edit: &Edit<'_>) -> Option<Change> {
    let health = edit.beside("health");
    let path = health.new.and_then(|health| text(health, "path")).map(|path| format!(" of {}", bounded(path)));
    Some(match (edit.old, edit.new) {
        _ if edit.holds_a_table() => edit.unclassified(),
        (_, None) => edit.say(Weakens, "{who} loses its {it} health check"),
        (None, _) => edit.state(Narrows, edit.fill("{who} gains a health check, by {it}") + &path.unwrap_or_default()),
        _ => edit.say_was(Weakens, "{who}'s health is checked by {it}"),
    })
}

/// A health check that comes or goes whole is told with its kind.
fn health_detail(edit: &Edit<'_>, effect: Effect) -> Option<Change> {
    let has_kind = edit.beside("health").map(|health| health.is_some_and(|health| health.get("kind").is_some()));
    if has_kind.old != has_kind.new && !edit.holds_a_table() {
        return None;
    }
    Rule::Always(effect).judge(edit)
}

fn shape(edit: &Edit<'_>) -> Option<Change> {
    let gives = match edit.new.or(edit.old)?.as_str() {
        Some("egress-guard") => "NET_ADMIN and /dev/net/tun",
        Some("render") => "the graphics device, /dev/dri",
        _ => return Some(edit.unclassified()),
    };
    Some(match edit.new {
        Some(_) => edit.say_was(Widens, &format!("{{who}} gets {gives}")),
        None => edit.say(Narrows, &format!("{{who}} loses {gives}")).needs_reading_if(carries_traffic(edit)),
    })
}

/// A tunnel restricts only a service that had a way out.
fn via(edit: &Edit<'_>) -> Option<Change> {
    let shut_in = edit.row_is(|service| {
        text(service, "posture") == Some("confined")
            || network(service, "internal").and_then(Node::as_bool) == Some(true)
    });
    match edit.old {
        None if shut_in.old => Some(edit.say(Unknown, "{who} had no route out, and joins the tunnel of {it}")),
        _ => given_up(edit, Guard("{who} sends its traffic through {it}", "{who} leaves the tunnel of {it}")),
    }
}

fn default_user_mode(service: &Node) -> Option<Value> {
    let speaks = !nodes::rows(service, "speaks").is_empty();
    word(if speaks || text(service, "posture") == Some("confined") { "uid" } else { "image" })
}

fn user_mode(edit: &Edit<'_>) -> Option<Change> {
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
        // The author names the two variables, and one could be `ADMIN_PASSWORD`.
        Some((old, new)) if edit.new?.as_table().is_some() && !edit.scope.fresh => {
            edit.say_was(direction(old, new), &format!("{}, by {{value}}", USERS[new])).needs_reading_if(true)
        }
        Some((old, new)) => edit.say_was(direction(old, new), USERS[new]).needs_reading_if(carries_traffic(edit)),
        None => edit.unclassified(),
    })
}

fn criticality(edit: &Edit<'_>) -> Option<Change> {
    let (old, new) = edit.texts();
    Some(match new {
        Some("critical" | "core" | "important" | "enhancing" | "optional") => {
            let effect = direction(old == Some("critical"), new == Some("critical"));
            edit.say_was(effect, "{who} counts as {it} to the stack")
        }
        _ => edit.unclassified(),
    })
}

fn config_path(edit: &Edit<'_>) -> Option<Change> {
    let first_folder = edit.texts().1.and_then(|path| path.split('/').find(|name| !matches!(*name, "" | ".")));
    let is_plain = first_folder.is_some_and(|name| name != "data") && !edit.texts().1?.contains("..");
    Some(edit.say_was(if is_plain { Neutral } else { Unknown }, "{who} keeps its configuration at {it}"))
}
