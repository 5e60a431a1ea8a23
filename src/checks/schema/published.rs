//! The JSON Schema that a lemonfiber build publishes for its manifests.

use jsonschema::error::ValidationErrorKind as Violation;
use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use super::examples::illustrated;
use super::known::{self, keys_of, table_at};
use crate::checks::case::quoted;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::plugin::document::{Document, Node, Spot, Value};
use crate::text::{clip, listed};

/// Past this many the rest add nothing, and each repeats the path above it.
const MOST_VIOLATIONS: usize = 100;

crate::rules! {
    SCHEMA_VIOLATION = Error in Schema, "schema-violation",
        why: "The lemonfiber that published this schema refuses to load the manifest.",
        fix: "Write what the schema allows. `lemonfiber plugin schema` prints it.";
}

/// Compiled once, and shared by every plugin that is judged.
#[derive(Debug)]
pub struct PublishedSchema(Validator);

impl PublishedSchema {
    /// A `$ref` to anything outside the file is an error: nothing is fetched.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let unusable = |why: String| {
            Error::undecided(format!("the manifest schema cannot be used: {}", clip(&why, 300)))
                .hint("Give the output of `lemonfiber plugin schema`, or a release's plugin-manifest.schema.json.")
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let schema: Json =
            serde_json::from_slice(bytes).map_err(|error| unusable(format!("it is not JSON: {error}")))?;
        // Any JSON object is a schema, and most accept everything.
        if !["properties", "$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
            return Err(unusable("it describes no properties, so it would accept anything".to_owned()));
        }
        jsonschema::options().offline().build(&schema).map(Self).map_err(|error| unusable(error.to_string()))
    }

    pub fn violations(&self, document: &Document) -> Vec<Finding> {
        let manifest = as_json(&document.root);
        let mut findings = Vec::new();
        if !self.0.is_valid(&manifest) {
            for error in self.0.iter_errors(&manifest).take(MOST_VIOLATIONS) {
                explain(&error, document.top(), &mut findings);
            }
        }
        findings
    }
}

fn as_json(node: &Node) -> Json {
    match &node.value {
        Value::String(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        // JSON has no dates, and reads 1.0 as a whole number. A fraction is refused wherever either would be.
        Value::Other(_) => 0.5.into(),
        Value::Array(items) => items.iter().map(as_json).collect(),
        Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), as_json(value))).collect(),
    }
}

fn explain(error: &ValidationError, top: Spot, findings: &mut Vec<Finding>) {
    if findings.len() >= MOST_VIOLATIONS {
        return;
    }
    let (path, spot) = locate(error, top);
    let subject = if path.is_empty() { "the manifest".to_owned() } else { quoted(&path) };
    let written = || spot.node().map(|node| clip(&node.to_string(), 80).into_owned()).unwrap_or_default();
    let message = match error.kind() {
        Violation::AdditionalProperties { unexpected } => {
            for key in unexpected.iter().take(MOST_VIOLATIONS) {
                let finding = SCHEMA_VIOLATION.found(format!("the schema allows no key {} in {subject}", quoted(key)));
                findings.push(spot.key(key).mark(known::suggesting(finding, key, keys_of(table_at(&path)))));
            }
            return;
        }
        Violation::Required { property } => format!("{subject} lacks the required key {property}"),
        Violation::AnyOf { context } | Violation::OneOfNotValid { context } => {
            let choices = constants(error);
            if !choices.is_empty() {
                format!("{subject} is {}, but the schema allows only {}", written(), listed(choices, 12))
            } else if let Some(branch) = closest(context, error) {
                return branch.iter().for_each(|inner| explain(inner, top, findings));
            } else {
                format!("{subject} is {}, which is none of the shapes that the schema allows", written())
            }
        }
        _ => format!("{subject}: {}", clip(&error.masked_with(written()).to_string(), 300)),
    };
    findings.push(spot.mark(with_example(SCHEMA_VIOLATION.found(message), error, &path)));
}

/// Adds the model's example, for a key that is missing or of another type.
fn with_example(finding: Finding, error: &ValidationError, path: &str) -> Finding {
    match error.kind() {
        Violation::Required { property } => illustrated(finding, table_at(path), property.as_str().unwrap_or_default()),
        Violation::Type { .. } | Violation::AnyOf { .. } | Violation::OneOfNotValid { .. }
            if constants(error).is_empty() =>
        {
            let (table, key) = path.rsplit_once('.').unwrap_or(("", path));
            illustrated(finding, table_at(table), key.split('[').next().unwrap_or(key))
        }
        _ => finding,
    }
}

/// The path as a manifest's author would write it, and its position.
fn locate<'a>(error: &ValidationError, top: Spot<'a>) -> (String, Spot<'a>) {
    error.instance_path().as_str().split('/').skip(1).fold((String::new(), top), |(path, spot), step| {
        // A table's key may be all digits too, so the document says which this is.
        match (spot.node().and_then(Node::as_array), step.parse()) {
            (Some(_), Ok(index)) => (format!("{path}[{index}]"), spot.item(index)),
            _ => {
                let key = step.replace("~1", "/").replace("~0", "~");
                (if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, spot.key(&key))
            }
        }
    })
}

/// The values allowed, where a choice is between constants.
fn constants(error: &ValidationError) -> Vec<String> {
    match error.kind() {
        Violation::Constant { expected_value } if error.instance().is_string() => vec![expected_value.to_string()],
        Violation::AnyOf { context } | Violation::OneOfNotValid { context } => {
            let here = context.iter().flatten().filter(|inner| inner.instance_path() == error.instance_path());
            here.flat_map(constants).collect()
        }
        _ => Vec::new(),
    }
}

/// The faults under one alternative of a choice.
type Branch = Vec<ValidationError<'static>>;

/// The alternative that the author most likely meant: of the right type, and with the fewest faults.
fn closest<'e>(branches: &'e [Branch], outer: &ValidationError) -> Option<&'e Branch> {
    branches.iter().filter(|branch| !is_of_another_type(branch, outer)).min_by_key(|branch| branch.len())
}

fn is_of_another_type(branch: &[ValidationError], outer: &ValidationError) -> bool {
    branch.iter().filter(|inner| inner.instance_path() == outer.instance_path()).any(|inner| match inner.kind() {
        Violation::Type { .. } => true,
        Violation::AnyOf { context } | Violation::OneOfNotValid { context } => closest(context, outer).is_none(),
        _ => false,
    })
}
