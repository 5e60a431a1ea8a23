//! Finds each entry of one array in the other.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::json::Node;
use crate::diff::Both;
use crate::diff::text::{Deadline, align};

const LIKELY_NAMES: [&str; 7] = ["id", "key", "uuid", "guid", "slug", "name", "path"];
/// How many other fields are tried, each at the cost of one pass over both arrays.
const GUESSES: usize = 4;

/// Entries by the value of the field that tells them apart, in their order.
pub type Keyed<'a> = IndexMap<Cow<'a, str>, Node<'a>>;

/// A field that every entry has, with a different value in each, and that joins the two arrays.
pub fn identify<'a>(entries: Both<&[Node<'a>]>, selector: Option<&str>) -> Option<(String, Both<Keyed<'a>>)> {
    let fields = entries.new.first()?.members().filter(|(_, value)| value.is_selectable());
    let (likely, others): (Vec<_>, Vec<_>) =
        fields.map(|(key, _)| key.plain()).partition(|field| LIKELY_NAMES.contains(&field.as_ref()));
    let likely = LIKELY_NAMES.into_iter().filter(|name| likely.iter().any(|field| field == name));
    let guesses = others.iter().take(GUESSES).map(AsRef::as_ref);

    selector.into_iter().chain(likely).chain(guesses).find_map(|field| {
        let keyed = Both { old: key_by(entries.old, field)?, new: key_by(entries.new, field)? };
        let shared = keyed.new.keys().filter(|key| keyed.old.contains_key(*key)).count();
        // Ids that a fresh container mints anew would make every entry look replaced.
        let joins = shared > 0 && 2 * shared >= keyed.old.len().min(keyed.new.len());
        if joins || selector == Some(field) { Some((field.to_owned(), keyed)) } else { None }
    })
}

fn key_by<'a>(entries: &[Node<'a>], field: &str) -> Option<Keyed<'a>> {
    let mut keyed = Keyed::new();
    for &entry in entries {
        let key = entry.member(field).filter(|value| value.is_selectable())?.plain();
        if keyed.insert(key, entry).is_some() {
            return None;
        }
    }
    Some(keyed)
}

/// The entries that differ, each with its index, paired in order between the runs that are equal.
pub fn by_position<'a>(
    entries: Both<&[Node<'a>]>,
    deadline: Deadline,
) -> impl Iterator<Item = (usize, Both<Option<Node<'a>>>)> {
    let runs = align(entries.map(<[_]>::len), deadline, |side, at| entries.on(side)[at].raw().as_bytes());
    runs.into_iter().filter(|run| !run.same).flat_map(move |run| {
        let (old, new) = (&entries.old[run.old.clone()], &entries.new[run.new.clone()]);
        (0..old.len().max(new.len())).map(move |nth| {
            let index = if nth < new.len() { run.new.start } else { run.old.start } + nth;
            (index, Both { old: old.get(nth).copied(), new: new.get(nth).copied() })
        })
    })
}
