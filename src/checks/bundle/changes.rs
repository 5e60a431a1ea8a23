//! What moving, adding or removing a pin changes for the stack as a whole.

use std::collections::{BTreeMap, BTreeSet};

use super::moves_by_train;
use crate::catalogue::bundle::{Bundle, Pin, PinStage};
use crate::plugin::Manifest;
use crate::plugin::manifest::service::Bind;

/// One thing that a move changes for the stack. Its text is raw: a renderer makes it safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackChange {
    /// `port`, `fills`, `forms`, `stage`, `profile` or `release`.
    pub field: &'static str,
    pub old: Option<String>,
    pub new: Option<String>,
    /// A sentence with no closing stop.
    pub summary: String,
    pub gives: Gives,
}

/// Whether the plugin gets more of the stack, or less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    More,
    Less,
    /// Something else instead, which cannot be ranked against what it had.
    Other,
}

/// A pin with its manifest, before or after. `None` where there is no such pin.
type Side<'a> = Option<(&'a Pin, &'a Manifest)>;

/// `old` is `None` for a new pin, and `new` for one removed. `bundle` may be that of either side.
pub fn stack_changes(old: Side<'_>, new: Side<'_>, bundle: &Bundle) -> Vec<StackChange> {
    let mut changes = Vec::new();
    ports(old, new, &mut changes);
    fills(old, new, bundle, &mut changes);
    forms(old, new, &mut changes);
    changes.extend([stage(old, new), profile(old, new), actor(old, new)].into_iter().flatten());
    changes
}

fn change(field: &'static str, old: Option<&str>, new: Option<&str>, gives: Gives, summary: String) -> StackChange {
    StackChange { field, old: old.map(str::to_owned), new: new.map(str::to_owned), summary, gives }
}

/// Each host port with its widest exposure, and a rank for that from the fewest callers to the most.
fn exposures(side: Side<'_>) -> BTreeMap<u16, (u8, &'static str)> {
    let mut widest = BTreeMap::new();
    for service in side.iter().flat_map(|(_, manifest)| &manifest.services) {
        let exposure = match service.bind {
            Some(Bind::Loopback) => (0, "on loopback"),
            Some(Bind::Proxied) => (1, "behind the proxy"),
            Some(Bind::Lan) => (2, "on the LAN"),
            Some(Bind::Unknown) | None => (3, "on an unknown interface"),
        };
        for port in service.host_ports() {
            let held = widest.entry(port).or_insert(exposure);
            *held = exposure.max(*held);
        }
    }
    widest
}

fn ports(old: Side<'_>, new: Side<'_>, changes: &mut Vec<StackChange>) {
    let (old, new) = (exposures(old), exposures(new));
    for port in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let (old, new) = (old.get(port), new.get(port));
        let summary = match (old, new) {
            (None, Some((_, now))) => format!("Takes host port {port} {now}"),
            (Some(_), None) => format!("Frees host port {port}"),
            (Some((_, was)), Some((_, now))) if was != now => format!("Host port {port} is {now} (was {was})"),
            _ => continue,
        };
        let gives = if new > old { Gives::More } else { Gives::Less };
        let [old, new] = [old, new].map(|side| side.map(|(_, exposure)| format!("{port} {exposure}")));
        changes.push(StackChange { field: "port", old, new, summary, gives });
    }
}

fn fills(old: Side<'_>, new: Side<'_>, bundle: &Bundle, changes: &mut Vec<StackChange>) {
    let id = old.or(new).map(|(pin, _)| &pin.id);
    let others = bundle.pins().filter(|pin| Some(&pin.id) != id);
    let fillers: BTreeMap<_, _> = others.flat_map(|pin| pin.fills().iter().map(move |name| (name, &pin.id))).collect();
    let [old, new] = [old, new].map(|side| side.iter().flat_map(|(pin, _)| pin.fills()).collect::<BTreeSet<_>>());
    for name in new.difference(&old) {
        let beside = fillers.get(name).map(|other| format!(", as {other} does")).unwrap_or_default();
        changes.push(change("fills", None, Some(name), Gives::More, format!("Fills {name} by default{beside}")));
    }
    for name in old.difference(&new) {
        let left = fillers.get(name).map_or("no other pin does".to_owned(), |other| format!("{other} still does"));
        changes.push(change("fills", Some(name), None, Gives::Less, format!("No longer fills {name}; {left}")));
    }
}

fn forms(old: Side<'_>, new: Side<'_>, changes: &mut Vec<StackChange>) {
    let [old, new] =
        [old, new].map(|side| side.iter().flat_map(|(_, manifest)| &manifest.plugin.forms).collect::<BTreeSet<_>>());
    for form in new.difference(&old) {
        changes.push(change("forms", None, Some(form), Gives::More, format!("Joins the form {form}")));
    }
    for form in old.difference(&new) {
        changes.push(change("forms", Some(form), None, Gives::Less, format!("Leaves the form {form}")));
    }
}

fn stage(old: Side<'_>, new: Side<'_>) -> Option<StackChange> {
    let [old, new] = [old, new].map(|side| side.map(|(pin, _)| pin.stage()));
    let [was, now] = [old, new].map(|side| side.map(|stage| stage.map_or("offered".to_owned(), |it| it.to_string())));
    let is = new.map_or("Leaves the bundle", |stage| match stage {
        Some(PinStage::Assembled) => "Is assembled into the stack",
        Some(PinStage::Installed) => "Is installed by default, as a plugin",
        None => "Is offered, and runs only if an operator chooses it",
    });
    let gives = match (old, new) {
        _ if old == new => return None,
        (Some(Some(_)), Some(Some(_))) => Gives::Other,
        (None, _) | (_, Some(Some(_))) => Gives::More,
        _ => Gives::Less,
    };
    let summary = was.as_ref().map_or_else(|| is.to_owned(), |was| format!("{is} (was {was})"));
    Some(StackChange { field: "stage", old: was, new: now, summary, gives })
}

fn profile(old: Side<'_>, new: Side<'_>) -> Option<StackChange> {
    let [old, new] = [old, new].map(|side| side.map(|(pin, _)| pin.profile.as_str()));
    let (gives, summary) = match (old, new) {
        (None, Some(now)) => (Gives::More, format!("Runs in the profile {now}")),
        (Some(was), None) => (Gives::Less, format!("Leaves the profile {was}")),
        (Some(was), Some(now)) if was != now => (Gives::Other, format!("Runs in the profile {now} (was {was})")),
        _ => return None,
    };
    Some(change("profile", old, new, gives, summary))
}

/// Who moves the pin from now on, where that changes.
fn actor(old: Side<'_>, new: Side<'_>) -> Option<StackChange> {
    let [old, new] = [old, new].map(|side| side.map(|(pin, manifest)| moves_by_train(pin, manifest)));
    let (gives, summary) = match (old, new?) {
        (None | Some(false), true) => (Gives::More, "Builds a released image, so the pin becomes the train's to move"),
        (Some(true), false) => {
            (Gives::Less, "Builds no released image any more, so the pin moves by reviewed pull request")
        }
        _ => return None,
    };
    let [old, new] = [old, new].map(|side| side.map(|built| if built { "release train" } else { "pull request" }));
    Some(change("release", old, new, gives, summary.to_owned()))
}
