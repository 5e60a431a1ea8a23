//! One version of one capability's contract: the cases that an adapter owes, and the shape of each answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;

use super::{ReadFile, required, unusable};
use crate::error::Result;
use crate::limits::MIB;
use crate::parallel;

/// How many of a contract's files are asked for at once.
const FILES_AT_ONCE: usize = 16;

/// `indexer.proxy@1`. It is safe to put in a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContractName {
    capability: String,
    major: u32,
}

impl ContractName {
    pub fn parse(text: &str) -> Option<Self> {
        let (capability, major) = text.split_once('@')?;
        let name = Self { capability: capability.to_owned(), major: major.parse().ok()? };
        (is_plain_name(capability) && name.to_string() == text).then_some(name)
    }

    pub fn capability(&self) -> &str {
        &self.capability
    }

    /// The path that a recording of one of its operations must have asked.
    pub(super) fn request_path(&self, operation: &str) -> String {
        format!("/lemonfiber/{}/v{}/{operation}", self.capability, self.major)
    }

    /// Where one of its files is, in the `contract/` folder.
    pub fn file(&self, name: &str) -> String {
        format!("capabilities/{}/v{}/{name}", self.capability, self.major)
    }
}

impl fmt::Display for ContractName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.capability, self.major)
    }
}

/// One contract, with its schemas compiled.
pub struct Capability {
    pub(super) cases: Vec<ConformanceCase>,
    /// Those that some case holds to its answer's shape, by name.
    pub(super) operations: BTreeMap<String, Operation>,
    /// The shape of a refusal, which lists the types that this lemonfiber knows.
    pub(super) refusal: Option<Validator>,
}

#[derive(Deserialize)]
pub(super) struct ConformanceCase {
    pub case: String,
    pub operation: String,
    pub expect: Expectation,
    /// The minor version that added it.
    #[serde(default)]
    pub since: u32,
    /// It is owed only by a service that has this media type.
    pub media_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Expectation {
    Status(Vec<u16>),
    Conforms(serde::de::IgnoredAny),
}

pub(super) struct Operation {
    /// `None` for an operation that answers nothing.
    pub answer: Option<Validator>,
    pub largest: u64,
}

#[derive(Deserialize)]
struct Cases {
    cases: Vec<ConformanceCase>,
}

impl Capability {
    pub fn read(name: &ContractName, read: ReadFile<'_>) -> Result<Self> {
        let (cases_path, openapi_path) = (name.file("conformance.json"), name.file("openapi.json"));
        let (cases, openapi) = parallel::both(|| required(read, &cases_path), || required(read, &openapi_path));
        let (Cases { cases }, openapi): (_, Value) = (cases?, openapi?);
        if let Some(odd) = cases.iter().find(|case| !is_plain_name(&case.case) || !is_plain_name(&case.operation)) {
            return Err(unusable(&cases_path, &format_args!("the case `{}` has no plain name", odd.case)));
        }
        let refusal =
            openapi.pointer("/components/schemas/Refusal").map(|it| compile(&openapi_path, it)).transpose()?;

        let shaped = cases.iter().filter(|case| matches!(case.expect, Expectation::Conforms(_)));
        let names = Vec::from_iter(shaped.map(|case| &case.operation).collect::<BTreeSet<_>>());
        let operations = parallel::map(&names, FILES_AT_ONCE, |operation| {
            let path = name.file(&format!("operations/{operation}.json"));
            Ok((operation.to_string(), Operation::of(&path, &required(read, &path)?)?))
        });
        Ok(Self { operations: operations.into_iter().collect::<Result<_>>()?, cases, refusal })
    }
}

impl Operation {
    fn of(path: &str, file: &Value) -> Result<Self> {
        let post = file.get("post").ok_or_else(|| unusable(path, &"it describes no POST"))?;
        let schema = post.pointer("/responses/200/content/application~1json/schema");
        Ok(Self {
            answer: schema.map(|schema| compile(path, schema)).transpose()?,
            largest: post["x-lemonfiber-largest"].as_u64().unwrap_or(MIB),
        })
    }
}

/// Each schema is whole, so its `$ref`s resolve within it, and nothing is fetched.
fn compile(path: &str, schema: &Value) -> Result<Validator> {
    jsonschema::options().offline().build(schema).map_err(|error| unusable(path, &error))
}

fn is_plain_name(name: &str) -> bool {
    name.len() <= 128
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
}
