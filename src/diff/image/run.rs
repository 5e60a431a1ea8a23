//! Changes to how an image is started. None is routine, whichever way it goes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::side::change;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::wording::{BRIEF, contrast};
use crate::image::RunConfig;
use crate::text::{clip, listed};

pub(super) fn changes(old: &RunConfig, new: &RunConfig) -> Vec<Change> {
    let mut changes = Vec::from_iter(user(old, new));
    for (part, noun, before, after) in
        [("entrypoint", "entrypoint", &old.entrypoint, &new.entrypoint), ("cmd", "command", &old.cmd, &new.cmd)]
    {
        if before != after {
            let (was, now) = contrast(&command_line(before), &command_line(after), 2 * BRIEF);
            let what = format!("has another {noun}: {now} (was {was})");
            changes.push(change(part, Effect::Code, what).between(&before[..], &after[..]).ranked(Rank::Top));
        }
    }
    let [before, after] = [old, new].map(|run| if run.working_dir.is_empty() { "/" } else { &run.working_dir });
    if before != after {
        let (was, now) = contrast(before, after, BRIEF);
        let what = format!("starts in {now} (was {was})");
        changes.push(change("working_dir", Effect::Code, what).between(before, after));
    }

    let (ports, volumes) = ((&old.exposed_ports, &new.exposed_ports), (&old.volumes, &new.volumes));
    changes.extend(members("ports", ports, (Effect::Widens, "now exposes"), (Effect::Narrows, "no longer exposes")));
    // A new volume hides what the image had there, and a lost one stops keeping it.
    let (gained, lost) = ((Effect::Unknown, "now has a volume at"), (Effect::Unknown, "no longer has a volume at"));
    changes.extend(members("volumes", volumes, gained, lost));

    for name in old.other.keys().chain(new.other.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old.other.get(name), new.other.get(name));
        if before != after {
            let [was, now] = [before, after].map(|value| value.map_or("nothing".to_owned(), Value::to_string));
            let (was, now) = contrast(&was, &now, 2 * BRIEF);
            let what = format!("sets {} to {now} (was {was})", clip(name, BRIEF));
            changes.push(change(name, Effect::Unknown, what).between(json!(before), json!(after)));
        }
    }
    changes
}

fn user(old: &RunConfig, new: &RunConfig) -> Option<Change> {
    if old.user == new.user {
        return None;
    }
    let (was, now) = contrast(&user_name(old), &user_name(new), BRIEF);
    let (effect, what) = match (old.runs_as_root(), new.runs_as_root()) {
        (false, true) => (Effect::Widens, format!("now runs as root (was {was})")),
        (true, false) => (Effect::Narrows, format!("runs as {now}, and no longer as root")),
        _ => (Effect::Unknown, format!("runs as {now} (was {was})")),
    };
    Some(change("user", effect, what).between(&*old.user, &*new.user).ranked(Rank::Top))
}

fn members(
    part: &str,
    (old, new): (&BTreeSet<String>, &BTreeSet<String>),
    gained: (Effect, &str),
    lost: (Effect, &str),
) -> Vec<Change> {
    let mut changes = Vec::new();
    for ((effect, verb), names) in [(gained, new - old), (lost, old - new)] {
        if !names.is_empty() {
            let what = format!("{verb} {}", listed(names.iter().map(|name| clip(name, BRIEF)), 6));
            changes.push(change(part, effect, what).between(json!(old), json!(new)));
        }
    }
    changes
}

/// As the image writes it, and with `root` said where that is what it means.
pub fn user_name(run: &RunConfig) -> String {
    match run.user.as_str() {
        "" => "root, by default".to_owned(),
        user if run.runs_as_root() && !user.starts_with("root") => format!("root, as {user}"),
        user => user.to_owned(),
    }
}

/// Quoted where a word's bounds would not show, so that two different lists never read alike.
pub fn command_line(words: &[String]) -> String {
    if words.is_empty() {
        return "(none)".to_owned();
    }
    let quoted = |word: &String| {
        if word.is_empty() || word.contains([' ', '"', '(']) { json!(word).to_string() } else { word.clone() }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
