//! The known key or word that a slip was meant to be.

use crate::finding::Finding;
use crate::plugin::manifest::shape::{Shape, Table};

/// The model's table at a path such as `service[0].env.MODE`.
pub fn table_at(path: &str) -> Option<&'static Table> {
    Shape::of_manifest().at(path)?.table()
}

pub fn keys_of(table: Option<&Table>) -> impl Iterator<Item = &'static str> {
    table.into_iter().flat_map(|table| &table.keys).map(|(key, _)| *key)
}

/// Makes the remedy name the known word that `written` is a slip for, if there is one.
pub fn suggesting<'k>(finding: Finding, written: &str, known: impl IntoIterator<Item = &'k str>) -> Finding {
    const LONGEST_SLIP: usize = 64;
    if written.len() > LONGEST_SLIP {
        return finding;
    }
    let lowercase = written.to_ascii_lowercase();
    let others = known.into_iter().filter(|word| *word != written);
    let nearest = others.map(|word| (strsim::damerau_levenshtein(&lowercase, word), word)).min();
    match nearest.filter(|(distance, _)| *distance <= written.len().max(3) / 3) {
        Some((_, word)) => finding.fix(format!("Did you mean `{word}`?")),
        None => finding,
    }
}
