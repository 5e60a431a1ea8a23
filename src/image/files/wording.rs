//! One sentence about a file that differs.

use std::collections::{BTreeMap, BTreeSet};

use super::difference::{Category, FileDifference, gained_privileges};
use super::file::{File, Kind};
use crate::text::{counted, listed, size};

const MOST_NAMED: usize = 4;

impl FileDifference {
    /// What happened to it, to follow its path: "is new, 1.2 MiB; setuid root".
    pub fn summary(&self) -> String {
        let [old, new] = [&self.old, &self.new].map(|side| side.as_ref().map(|version| &version.file));
        let mut clauses = match (old, new) {
            (Some(old), Some(new)) => changes(old, new),
            (None, Some(new)) => vec![format!("is new: {}", described(new))],
            (_, None) => vec!["is removed".to_owned()],
        };
        let gained = gained_privileges(old, new);
        if !gained.is_empty() {
            clauses.insert(0, format!("gains {}", gained.join(", ")));
        } else if let (Category::Privilege, Some(new)) = (self.category, new) {
            clauses.push(format!("keeps {}", new.privileges().join(", ")));
        }
        if let Some((old, new)) = self.texts() {
            let (old, new) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
            match self.category {
                Category::Accounts => clauses.extend(accounts(&self.path, &old, &new)),
                Category::Authorities => clauses.extend(certificates(&old, &new)),
                _ => {}
            }
        }
        clauses.join("; ")
    }
}

fn described(file: &File) -> String {
    match &file.kind {
        Kind::Regular { size: bytes, .. } if file.is_executable() => format!("an executable of {}", size(*bytes)),
        Kind::Regular { size: bytes, .. } => format!("a file of {}", size(*bytes)),
        Kind::Folder => "a folder".to_owned(),
        Kind::Symlink { target } => format!("a link to {target}"),
        Kind::Device { .. } => "a device".to_owned(),
        Kind::Pipe => "a named pipe".to_owned(),
    }
}

fn changes(old: &File, new: &File) -> Vec<String> {
    let mut clauses = Vec::new();
    match (&old.kind, &new.kind) {
        (before, after) if before == after => {}
        (Kind::Regular { size: before, .. }, Kind::Regular { size: after, .. }) => {
            let (was, now) = (size(*before), size(*after));
            clauses.push(if was == now { format!("changes, {now}") } else { format!("changes, {now} (was {was})") });
        }
        _ => clauses.push(format!("becomes {} (was {})", described(new), described(old))),
    }
    if old.mode != new.mode {
        clauses.push(format!("mode {:04o} (was {:04o})", new.mode, old.mode));
    }
    if (old.uid, old.gid) != (new.uid, new.gid) {
        clauses.push(format!("owner {}:{} (was {}:{})", new.uid, new.gid, old.uid, old.gid));
    }
    if old.attributes != new.attributes {
        clauses.push("its extended attributes change".to_owned());
    }
    if clauses.is_empty() {
        clauses.push("is a hard link to another file".to_owned());
    }
    clauses
}

/// The names that were added, changed or removed in a file of `name:…` lines.
fn accounts(path: &str, old: &str, new: &str) -> Vec<String> {
    if !["/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow"].contains(&path) {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|text| BTreeMap::from_iter(text.lines().filter_map(|line| line.split_once(':'))));
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for (name, fields) in &new {
        let is_root = path == "/etc/passwd" && fields.split(':').nth(1).is_some_and(|id| id.parse() == Ok(0_u64));
        let shown = if is_root && *name != "root" { format!("{name} (user id 0)") } else { (*name).to_owned() };
        match old.get(name) {
            None => added.push(shown),
            Some(before) if before != fields => changed.push(shown),
            Some(_) => {}
        }
    }
    let removed = old.keys().filter(|name| !new.contains_key(*name)).map(|name| (*name).to_owned()).collect();
    let groups = [("adds", added), ("alters", changed), ("removes", removed)];
    let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
    groups.map(|(verb, names)| format!("{verb} {}", listed(names, MOST_NAMED))).collect()
}

fn certificates(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|text| {
        let blocks = pem::parse_many(text).unwrap_or_default();
        BTreeSet::from_iter(
            blocks.into_iter().filter(|block| block.tag().ends_with("CERTIFICATE")).map(pem::Pem::into_contents),
        )
    });
    let counts = [("adds", new.difference(&old).count()), ("removes", old.difference(&new).count())];
    let counts = counts.into_iter().filter(|(_, count)| *count > 0);
    counts.map(|(verb, count)| format!("{verb} {}", counted(count, "certificate"))).collect()
}
