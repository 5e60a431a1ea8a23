//! A line of TOML for each key of the manifest, to show an author what to write.

use crate::finding::Finding;
use crate::plugin::manifest::shape::{Shape, Table};

/// Values that say more than their type does, by the model's table and key. An empty table stands for any.
#[rustfmt::skip]
const VALUES: &[(&str, &str, &str)] = &[
    ("Manifest", "schema_version", "1"),
    ("About", "id", r#""pear""#),
    ("About", "name", r#""Pear""#),
    ("About", "version", r#""1.0.0""#),
    ("About", "description", r#""Shared photo albums""#),
    ("About", "without_it", r#""Photos stay on each phone""#),
    ("About", "upstream", r#""https://forge.example/orchard/pear""#),
    ("About", "license", r#""MIT""#),
    ("About", "forms", r#"["full"]"#),
    ("Service", "id", r#""pear""#),
    ("Service", "name", r#""Pear""#),
    ("Service", "criticality", r#""optional""#),
    ("Service", "user_mode", r#""uid""#),
    ("Service", "provides", r#"["media.serve"]"#),
    ("Service", "speaks", r#"["media.serve@1"]"#),
    ("Service", "config_path", r#""/config""#),
    ("Service", "reaches", r#""covers.example.org""#),
    ("Service", "asks_for", r#""Looks up cover art.""#),
    ("Proof", "id", r#""pear.serves""#),
    ("Contribution", "id", r#""pear:reachable""#),
    ("Override", "id", r#""sonarr.tags""#),
    ("Mount", "from", r#""cache""#),
    ("Mount", "to", r#""/cache""#),
    ("Capture", "from", r#""/token""#),
    ("Input", "origin", r#""operator""#),
    ("Retry", "every", r#""5s""#),
    ("Retry", "until", "{ status = 200 }"),
    ("", "image", r#""registry.example/orchard/pear""#),
    ("", "digest", r#""sha256:<64 hex digits>""#),
    ("", "tag", r#""1.4.0""#),
    ("", "id", r#""sign-in""#),
    ("", "name", r#""token""#),
    ("", "value", r#""token""#),
    ("", "service", r#""pear""#),
    ("", "of", r#""pear""#),
    ("", "to", r#""pear""#),
    ("", "host", r#""api.example.org""#),
    ("", "capability", r#""media.serve""#),
    ("", "at", r#""doctor.check""#),
    ("", "category", r#""services""#),
    ("", "for", r#""pear:reachable""#),
    ("", "action", r#""Restart Pear""#),
    ("", "title", r#""Pear answers""#),
    ("", "why", r#""An open port proves nothing""#),
    ("", "fixture", r#""fixtures/up.json""#),
    ("", "method", r#""GET""#),
    ("", "path", r#""/health""#),
    ("", "args", r#"["pear", "--version"]"#),
    ("", "expect", "{ status = 200 }"),
    ("", "status", "200"),
    ("", "port", "8100"),
    ("", "listens", "8080"),
    ("", "contract", "8081"),
];

/// Gives a finding an example of `key`, where the model has that table and key.
pub fn illustrated(finding: Finding, table: Option<&Table>, key: &str) -> Finding {
    match table.and_then(|table| assignment(table, key)) {
        Some(line) => finding.fix(format!("Write it as in `{line}`.")),
        None => finding,
    }
}

fn assignment(table: &Table, key: &str) -> Option<String> {
    let shape = table.get(key)?;
    // At the top, `service` is an array of tables and not a service's name.
    let is_for = |owner: &str| owner == table.name || owner.is_empty() && table.name != "Manifest";
    let known = VALUES.iter().find(|(owner, name, _)| *name == key && is_for(owner));
    Some(format!("{key} = {}", known.map_or_else(|| value(shape), |(.., value)| (*value).to_owned())))
}

fn value(shape: &Shape) -> String {
    match shape {
        Shape::Boolean => "true".to_owned(),
        Shape::Integer { .. } => "10".to_owned(),
        Shape::Text | Shape::Constant | Shape::TableOr(_) => r#""text""#.to_owned(),
        Shape::Word(words) => format!("\"{}\"", words[0]),
        Shape::List(item) | Shape::OneOrMany(item) => format!("[{}]", value(item)),
        Shape::Map(entry) => format!("{{ NAME = {} }}", value(entry)),
        Shape::Table(table) => {
            let mut keys: Vec<&str> =
                table.keys.iter().map(|(key, _)| *key).filter(|key| table.requires(key)).collect();
            if keys.is_empty() {
                keys.extend(table.keys.first().map(|(key, _)| *key));
            }
            let assignments: Vec<String> = keys.iter().filter_map(|key| assignment(table, key)).collect();
            format!("{{ {} }}", assignments.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::schema::keys::misfits_in;
    use crate::finding::Stage;
    use crate::plugin::document::Document;

    fn check_each_key(shape: &'static Shape) {
        let Some(table) = shape.table() else { return };
        for (key, inner) in &table.keys {
            let line = assignment(table, key).unwrap();
            let document = Document::parse("", line.as_bytes(), Stage::Schema).unwrap();
            let misfits = misfits_in(document.top().key(key), inner, true);
            assert_eq!(misfits.into_findings(), [], "{line}");
            check_each_key(inner);
        }
    }

    #[test]
    fn every_example_fits_the_model() {
        check_each_key(Shape::of_manifest());
    }
}
