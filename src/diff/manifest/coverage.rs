//! Each key of the typed model, beside what the tables say of it.

use super::field::{Field, Shape as Rule};
use super::tables::MANIFEST;
use crate::diff::routine::Routine;
use crate::diff::wording::dotted;
use crate::plugin::manifest::shape::Shape;

/// One key of the manifest, and when a change to it may be routine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyRow {
    /// Such as `service.health`. Empty at the top of the manifest.
    pub table: String,
    pub key: &'static str,
    /// The rows of the allow-list that it may fall under. `None` where no table names the key.
    pub routine: Option<Vec<Routine>>,
}

/// In the model's order. A plain table has no row of its own, only its keys' rows.
pub fn key_rows() -> Vec<KeyRow> {
    let mut rows = Vec::new();
    add_rows("", Shape::of_manifest(), Some(MANIFEST), &[], &mut rows);
    rows
}

/// `fields` is `None` inside a value that is judged whole, where no change is routine.
fn add_rows(path: &str, shape: &Shape, fields: Option<&[Field]>, inherited: &[Routine], rows: &mut Vec<KeyRow>) {
    let Some(table) = shape.table() else { return };
    for (key, inner) in &table.keys {
        let named: Vec<&Field> = fields.into_iter().flatten().filter(|field| field.key == *key).collect();
        let mut routine: Vec<Routine> = named.iter().flat_map(|field| field.routine).copied().collect();
        if routine.is_empty() {
            routine = inherited.to_vec();
        }
        let rule = named.first().map(|field| field.shape);
        if let Some(Rule::Table(fields)) = rule {
            add_rows(&dotted(path, key), inner, Some(fields), &routine, rows);
            continue;
        }
        let is_unnamed = fields.is_some() && named.is_empty();
        rows.push(KeyRow { table: path.to_owned(), key, routine: if is_unnamed { None } else { Some(routine) } });
        let inner_fields = if let Some(Rule::Rows(array)) = rule { Some(array.fields) } else { None };
        add_rows(&dotted(path, key), inner, inner_fields, &[], rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_of_the_typed_model_is_in_a_table() {
        let unnamed: Vec<_> = key_rows().into_iter().filter(|row| row.routine.is_none()).collect();
        assert_eq!(unnamed, [], "say in diff/manifest/tables what a change to each means");
    }

    #[test]
    fn a_key_that_the_tables_lack_is_noticed() {
        let mut rows = Vec::new();
        add_rows("", Shape::of_manifest(), Some(&MANIFEST[1..]), &[], &mut rows);
        let unnamed: Vec<_> = rows.iter().filter(|row| row.routine.is_none()).map(|row| row.key).collect();
        assert_eq!(unnamed, ["schema_version"]);
    }
}
