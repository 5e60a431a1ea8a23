//! The judge's JSON as it is written. A member that decides anything is required, so that silence is never a pass.
//!
//! Each error is a reason why the answer cannot be used.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::text::clip;

const API_VERSION: u64 = 1;

#[derive(Deserialize)]
pub struct Claims {
    pub id: String,
    #[serde(rename = "against")]
    _against: Option<Against>,
    pub refusals: Vec<Refusal>,
    pub capabilities: Vec<Capability>,
    pub proofs: Vec<Assertion>,
    pub checks: Vec<Assertion>,
    pub installable: bool,
}

/// A verdict against a live service is not one that a catalogue can use.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Against {
    Recordings,
}

#[derive(Deserialize)]
pub struct Refusal {
    pub location: String,
    pub message: String,
}

#[derive(Deserialize)]
pub struct Capability {
    pub name: String,
    pub shown: Option<Shown>,
    pub probes: Vec<Probe>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Shown {
    Claimed,
    Refuted,
    Unproven,
    Demonstrated,
}

#[derive(Deserialize)]
pub struct Probe {
    pub probe: String,
    pub verdict: Verdict,
}

#[derive(Deserialize)]
pub struct Assertion {
    pub id: String,
    pub verdict: Verdict,
}

#[derive(Deserialize)]
pub struct Verdict {
    pub outcome: crate::plugin::manifest::assertion::AssertionOutcome,
    #[serde(default)]
    pub faults: Vec<String>,
    pub why: Option<String>,
    #[serde(default)]
    pub declared: Vec<Declared>,
}

#[derive(Deserialize)]
pub struct Declared {
    pub fixture: String,
    pub constraint: String,
    pub place: Option<String>,
    pub held: String,
    pub reason: String,
}

#[derive(Deserialize)]
pub struct Conformance {
    pub id: String,
    pub refusals: Vec<Refusal>,
    pub cases: Vec<Case>,
    pub conforms: bool,
}

#[derive(Deserialize)]
pub struct Case {
    pub contract: String,
    pub case: String,
    /// Where its recording belongs, whether or not it is there.
    pub recording: String,
    pub verdict: CaseVerdict,
}

#[derive(Deserialize, PartialEq)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum CaseVerdict {
    Passed,
    Failed { faults: Vec<String> },
    Unrecorded,
    Unproven { why: String },
}

/// What a newer build prints on stderr when it has no report to give.
#[derive(Deserialize)]
pub struct Problem {
    pub code: String,
    pub summary: String,
    pub detail: Option<String>,
}

/// Newer builds wrap their answer in this. Older ones print it bare, and so have none of these members.
#[derive(Deserialize)]
struct Envelope<'a> {
    api_version: Option<u64>,
    kind: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

/// Reads an answer that is bare, or wrapped as a kind that starts with `kind`.
pub fn read<T: DeserializeOwned>(stdout: &[u8], kind: &str) -> Result<T, String> {
    serde_json::from_str(unwrapped(stdout, kind)?).map_err(malformed)
}

/// The error document, which is one line, and may follow lines of logging.
pub fn problem(stderr: &[u8]) -> Option<Problem> {
    stderr.rsplit(|byte| *byte == b'\n').find_map(|line| read(line, "error").ok())
}

pub fn schema(stdout: &[u8]) -> Result<&str, String> {
    let schema = unwrapped(stdout, "plugin-schema")?;
    serde_json::from_str::<BTreeMap<String, IgnoredAny>>(schema).map(|_| schema).map_err(malformed)
}

fn unwrapped<'a>(stdout: &'a [u8], wanted: &str) -> Result<&'a str, String> {
    let text = str::from_utf8(stdout).map_err(malformed)?;
    match serde_json::from_str(text).map_err(malformed)? {
        Envelope { api_version: None, kind: None, data: None } => Ok(text),
        Envelope { api_version: Some(API_VERSION), kind: Some(kind), data: Some(data) } if kind.starts_with(wanted) => {
            Ok(data.get())
        }
        Envelope { api_version: Some(other), .. } if other != API_VERSION => {
            Err(format!("it answered with api_version {other}, and this lfreview reads only {API_VERSION}"))
        }
        _ => Err(format!("its answer is not a `{wanted}`")),
    }
}

fn malformed(error: impl ToString) -> String {
    format!("its answer is malformed: {}", clip(&error.to_string(), 140))
}
