//! Proofs, claim probes and contributed checks: what a manifest asserts about its recordings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::service::Service;
use super::spelling::Constant;
use crate::plugin::document::Spot;

/// The extension points that a `[[contribution]]` may name.
pub const CHECK_POINT: &str = "doctor.check";
pub const REMEDY_POINT: &str = "doctor.remedy";

#[derive(Clone, Debug, Deserialize)]
pub struct Proof {
    pub id: String,
    pub title: String,
    pub why: String,
    pub service: Option<String>,
    pub request: Option<Request>,
    pub run: Option<Run>,
    pub expect: Expect,
    pub fixture: Option<String>,
    #[serde(default)]
    pub expected: Vec<DeclaredFailure>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Claim {
    pub capability: String,
    #[serde(default, rename = "probe")]
    pub probes: Vec<Probe>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Probe {
    pub id: String,
    pub request: Option<Request>,
    pub run: Option<Run>,
    pub expect: Expect,
    pub fixture: String,
}

/// A check or a remedy. Which fields it needs depends on `at`.
#[derive(Clone, Debug, Deserialize)]
pub struct Contribution {
    pub at: String,
    pub id: String,
    pub why: Option<String>,

    pub title: Option<String>,
    pub category: Option<String>,
    pub service: Option<String>,
    pub request: Option<Request>,
    pub expect: Option<Expect>,
    pub fixture: Option<String>,
    #[serde(default)]
    pub expected: Vec<DeclaredFailure>,
    pub timeout_s: Option<u32>,
    /// The older spelling of `expected`: a recording on which the check must fail.
    pub fires_on: Option<String>,

    #[serde(rename = "for")]
    pub remedies: Option<String>,
    pub action: Option<String>,
    pub detail: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub accept: Option<String>,
    /// Places, with a pattern each, whose value differs from one recording to the next.
    #[serde(default)]
    pub varies: BTreeMap<String, String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Run {
    pub args: Vec<String>,
    pub timeout_s: Option<u32>,
}

/// What an answer must be like. Every key that is written must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Expect {
    pub status: Option<u16>,
    pub json: Option<BTreeMap<String, Constant>>,
    pub json_has_keys: Option<Vec<String>>,
    pub json_types: Option<BTreeMap<String, JsonKind>>,
    pub json_at_least: Option<BTreeMap<String, i64>>,
    pub json_array_min: Option<u64>,
    pub json_is_absent: Option<bool>,
    pub content_type: Option<String>,
    pub body_starts_with: Option<String>,
    pub exit: Option<i64>,
    pub stdout_starts_with: Option<String>,
}

impl Expect {
    /// Every place that is read, as written, with the key that reads it.
    pub fn places(&self) -> impl Iterator<Item = (Constraint, &str)> {
        let json = self.json.iter().flat_map(BTreeMap::keys).map(|place| (Constraint::Json, place));
        let has_keys = self.json_has_keys.iter().flatten().map(|place| (Constraint::JsonHasKeys, place));
        let types = self.json_types.iter().flat_map(BTreeMap::keys).map(|place| (Constraint::JsonTypes, place));
        let at_least = self.json_at_least.iter().flat_map(BTreeMap::keys).map(|place| (Constraint::JsonAtLeast, place));
        json.chain(has_keys).chain(types).chain(at_least).map(|(constraint, place)| (constraint, place.as_str()))
    }

    /// The keys that are written, in the order that they are evaluated.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> + use<> {
        let keys = [
            (Constraint::Status, self.status.is_some()),
            (Constraint::Json, self.json.is_some()),
            (Constraint::JsonHasKeys, self.json_has_keys.is_some()),
            (Constraint::JsonTypes, self.json_types.is_some()),
            (Constraint::JsonAtLeast, self.json_at_least.is_some()),
            (Constraint::JsonArrayMin, self.json_array_min.is_some()),
            (Constraint::JsonIsAbsent, self.json_is_absent.is_some()),
            (Constraint::ContentType, self.content_type.is_some()),
            (Constraint::BodyStartsWith, self.body_starts_with.is_some()),
            (Constraint::Exit, self.exit.is_some()),
            (Constraint::StdoutStartsWith, self.stdout_starts_with.is_some()),
        ];
        keys.into_iter().filter_map(|(constraint, written)| written.then_some(constraint))
    }

    /// Whether a key is written so that any answer satisfies it, as `json = {}` is.
    pub fn is_vacuous(&self, constraint: Constraint) -> bool {
        let is_empty = |text: &Option<String>| text.as_deref() == Some("");
        match constraint {
            Constraint::JsonIsAbsent => self.json_is_absent == Some(false),
            Constraint::ContentType => is_empty(&self.content_type),
            Constraint::BodyStartsWith => is_empty(&self.body_starts_with),
            Constraint::StdoutStartsWith => is_empty(&self.stdout_starts_with),
            _ => constraint.takes_places() && self.places().all(|(reader, _)| reader != constraint),
        }
    }
}

/// A key of `expect`, in the order that they are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, Display, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Constraint {
    Status,
    Json,
    JsonHasKeys,
    JsonTypes,
    JsonAtLeast,
    JsonArrayMin,
    JsonIsAbsent,
    ContentType,
    BodyStartsWith,
    Exit,
    StdoutStartsWith,
    #[serde(other)]
    Unknown,
}

impl Constraint {
    pub fn takes_places(self) -> bool {
        matches!(self, Self::Json | Self::JsonHasKeys | Self::JsonTypes | Self::JsonAtLeast)
    }

    /// Whether it reads a command's result rather than an HTTP answer.
    pub fn reads_a_run(self) -> bool {
        matches!(self, Self::Exit | Self::StdoutStartsWith)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JsonKind {
    Bool,
    Int,
    Str,
    List,
    Dict,
    #[serde(other)]
    Unknown,
}

/// An entry of `expected`: the one way in which an assertion is known to fail on a recording.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct DeclaredFailure {
    pub fixture: String,
    pub verdict: DeclaredVerdict,
    pub constraint: Constraint,
    pub place: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeclaredVerdict {
    Fails,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AssertionKind {
    Proof,
    Probe,
    Check,
}

/// What either judge says of an assertion. Ordered from best to worst, so that `max` combines outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, Display, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AssertionOutcome {
    Passed,
    FailingAsDeclared,
    Unproven,
    Failed,
}

impl AssertionOutcome {
    /// Whether it lets its plugin pass.
    pub fn holds(self) -> bool {
        matches!(self, Self::Passed | Self::FailingAsDeclared)
    }
}

/// A proof, a probe or a check, seen alike.
#[derive(Clone, Debug)]
pub struct Assertion<'a> {
    /// A probe's is `<capability>/<probe>`.
    pub id: String,
    pub kind: AssertionKind,
    /// `None` where the manifest does not settle which service is asked.
    pub service: Option<&'a Service>,
    pub request: Option<&'a Request>,
    pub run: Option<&'a Run>,
    pub expect: Option<&'a Expect>,
    pub fixture: Option<&'a str>,
    pub expected: &'a [DeclaredFailure],
    pub fires_on: Option<&'a str>,
    /// Its table in the manifest.
    pub spot: Spot<'a>,
}
