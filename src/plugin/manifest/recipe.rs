//! `[[recipe]]`: calls that lemonfiber makes for a plugin, and the values that they carry.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::assertion::Expect;

#[derive(Clone, Debug, Deserialize)]
pub struct Recipe {
    pub id: String,
    pub title: String,
    pub why: String,
    #[serde(default)]
    pub on: Trigger,
    #[serde(default, rename = "input")]
    pub inputs: Vec<Input>,
    #[serde(default, rename = "step")]
    pub steps: Vec<Step>,
    #[serde(default, rename = "pair")]
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    #[default]
    Install,
    Demand,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ValueOrigin {
    StackService,
    ExternalResponse,
    CredentialStore,
    Operator,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Input {
    pub name: String,
    pub origin: ValueOrigin,
    pub ask: Option<String>,
    #[serde(default)]
    pub secret: bool,
    pub of: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Step {
    pub id: String,
    pub call: Call,
    pub expect: Option<Expect>,
    #[serde(default, rename = "capture")]
    pub captures: Vec<Capture>,
    pub when: Option<Condition>,
    pub retry: Option<Retry>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Call {
    pub method: String,
    pub to: String,
    pub path: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Capture {
    pub name: String,
    pub from: String,
    pub origin: ValueOrigin,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Condition {
    pub step: Option<String>,
    pub status: Option<u16>,
    pub value: Option<String>,
    pub equals: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Retry {
    pub times: u32,
    pub every: String,
    pub until: Condition,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Pair {
    pub value: String,
    pub to: String,
    pub release: Option<String>,
}

/// The names and values after a path's first `?`.
pub fn query(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let query = path.split_once('?').map(|(_, query)| query);
    query.into_iter().flat_map(|query| query.split('&')).map(|field| field.split_once('=').unwrap_or((field, "")))
}

/// The names written as `{{name}}`. An unclosed `{{` is plain text.
pub fn substitutions(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive("}}").filter_map(|piece| Some(piece.strip_suffix("}}")?.rsplit_once("{{")?.1.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_substitution_runs_from_the_last_opening_to_the_next_closing() {
        let names = |text| substitutions(text).collect::<Vec<_>>();
        assert_eq!(names("a{{ x }}b{{y}}"), ["x", "y"]);
        assert_eq!(names(r#"{"a":{"b":{{x}}}}"#), ["x"]);
        assert_eq!(names("{{ open {{x}} }} {{{y}}} {{"), ["x", "y"]);
        assert_eq!(names("{{a}}}{{b}}"), ["a", "b"]);
        assert!(names("}} {{x").is_empty());
    }
}
