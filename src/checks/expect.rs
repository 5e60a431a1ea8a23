//! Holds one recorded answer to one `expect`.

use std::fmt;

use serde::Serialize;

use super::case::quoted;
use crate::plugin::json::Json;
use crate::plugin::manifest::Constant;
use crate::plugin::manifest::assertion::{Constraint, Expect, JsonKind};
use crate::plugin::place::{Finder, Place};
use crate::plugin::recording::{Exchange, Response, RunResult};
use crate::text::{clip, counted};

/// One constraint that an answer does not meet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    pub constraint: Constraint,
    /// As the manifest writes it.
    pub place: Option<String>,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.constraint)?;
        if let Some(place) = &self.place {
            write!(f, " at {}", quoted(place))?;
        }
        write!(f, ": expected {}, found {}", self.expected, self.found)
    }
}

/// An answer made ready to meet many expectations.
pub enum Answer<'a> {
    Http(HttpAnswer<'a>),
    Command(&'a RunResult),
}

pub struct HttpAnswer<'a> {
    response: &'a Response,
    content_type: &'a str,
    finder: Option<Finder<'a>>,
}

impl<'a> Answer<'a> {
    pub fn of(exchange: &'a Exchange) -> Self {
        match exchange {
            Exchange::Http { response, .. } => Self::to_request(response),
            Exchange::Command { result, .. } => Self::Command(result),
        }
    }

    pub fn to_request(response: &'a Response) -> Self {
        let finder = response.json.as_ref().map(Finder::new);
        Self::Http(HttpAnswer { response, content_type: content_type(response), finder })
    }

    /// Every fault, in the order that lemonfiber reports them.
    pub fn faults(&mut self, expect: &Expect) -> Vec<Fault> {
        let mut faults = Faults::default();
        let (is_run, wanted, recorded) = match self {
            Self::Http(answer) => {
                answer.meet(expect, &mut faults);
                (false, "a command's result", "an HTTP answer")
            }
            Self::Command(result) => {
                faults.equal(Constraint::Exit, expect.exit, result.exit);
                let start = &result.stdout_starts_with;
                faults.prefix(Constraint::StdoutStartsWith, expect.stdout_starts_with.as_deref(), start);
                (true, "an HTTP answer", "a command's result")
            }
        };
        for misplaced in expect.constraints().filter(|constraint| constraint.reads_a_run() != is_run) {
            faults.add(misplaced, None, wanted, recorded);
        }
        faults.0.sort_by_key(|fault| fault.constraint);
        faults.0
    }
}

/// Empty where none was recorded.
pub(super) fn content_type(response: &Response) -> &str {
    response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type")).map_or("", |(_, value)| value)
}

impl HttpAnswer<'_> {
    fn meet(&mut self, expect: &Expect, faults: &mut Faults) {
        faults.equal(Constraint::Status, expect.status, self.response.status);
        self.meet_places(expect, faults);

        let body = self.response.json.as_ref();
        if let Some(least) = expect.json_array_min
            && body.and_then(Json::as_array).is_none_or(|entries| (entries.len() as u64) < least)
        {
            let found = body.map_or_else(|| NO_JSON.to_owned(), describe);
            faults.add(Constraint::JsonArrayMin, None, &format!("a list of at least {least}"), &found);
        }
        if let (Some(true), Some(body)) = (expect.json_is_absent, body) {
            faults.add(Constraint::JsonIsAbsent, None, NO_JSON, &describe(body));
        }
        if let Some(part) = expect.content_type.as_deref().filter(|part| !self.content_type.contains(part)) {
            let expected = format!("a type containing {}", text(part));
            faults.add(Constraint::ContentType, None, &expected, &text(self.content_type));
        }
        let start = self.response.body_starts_with.as_deref().unwrap_or_default();
        faults.prefix(Constraint::BodyStartsWith, expect.body_starts_with.as_deref(), start);
    }

    fn meet_places(&mut self, expect: &Expect, faults: &mut Faults) {
        let mut hold = |constraint, place: &str, expected: &dyn Fn() -> String, holds: &dyn Fn(&Json) -> bool| {
            let found = match (place.parse::<Place>(), &mut self.finder) {
                (Err(why), _) => format!("nothing (the place {why})"),
                (Ok(_), None) => NO_JSON.to_owned(),
                (Ok(place), Some(finder)) => match finder.find(&place) {
                    Ok(value) if holds(value) => return,
                    Ok(value) => describe(value),
                    Err(why) => format!("nothing ({why})"),
                },
            };
            faults.add(constraint, Some(place), &expected(), &found);
        };
        for (place, constant) in expect.json.iter().flatten() {
            let expected = || if let Constant::String(wanted) = constant { text(wanted) } else { constant.to_string() };
            hold(Constraint::Json, place, &expected, &|value| equals(value, constant));
        }
        for place in expect.json_has_keys.iter().flatten() {
            hold(Constraint::JsonHasKeys, place, &|| "any value".to_owned(), &|_| true);
        }
        for (place, &kind) in expect.json_types.iter().flatten() {
            hold(Constraint::JsonTypes, place, &|| format!("any {kind}"), &|value| is_of_kind(value, kind));
        }
        for (place, &least) in expect.json_at_least.iter().flatten() {
            let holds = |value: &Json| value.as_i64().is_some_and(|number| number >= least);
            hold(Constraint::JsonAtLeast, place, &|| format!("a whole number of at least {least}"), &holds);
        }
    }
}

const NO_JSON: &str = "no JSON body";

#[derive(Default)]
struct Faults(Vec<Fault>);

impl Faults {
    fn add(&mut self, constraint: Constraint, place: Option<&str>, expected: &str, found: &str) {
        let (place, expected, found) = (place.map(str::to_owned), expected.to_owned(), found.to_owned());
        self.0.push(Fault { constraint, place, expected, found });
    }

    fn equal<T: PartialEq + ToString>(&mut self, constraint: Constraint, expected: Option<T>, found: T) {
        if let Some(expected) = expected.filter(|expected| *expected != found) {
            self.add(constraint, None, &expected.to_string(), &found.to_string());
        }
    }

    fn prefix(&mut self, constraint: Constraint, expected: Option<&str>, found: &str) {
        if let Some(expected) = expected.filter(|expected| !found.starts_with(expected)) {
            self.add(constraint, None, &text(expected), &text(found));
        }
    }
}

fn equals(value: &Json, constant: &Constant) -> bool {
    match constant {
        Constant::Boolean(flag) => *value == Json::Bool(*flag),
        Constant::Integer(number) => value.as_i64() == Some(*number),
        Constant::String(text) => matches!(value, Json::String(found) if **found == **text),
    }
}

fn is_of_kind(value: &Json, kind: JsonKind) -> bool {
    match kind {
        JsonKind::Bool => matches!(value, Json::Bool(_)),
        JsonKind::Int => matches!(value, Json::Number(number) if !number.is_f64()),
        JsonKind::Str => matches!(value, Json::String(_)),
        JsonKind::List => matches!(value, Json::Array(_)),
        JsonKind::Dict => matches!(value, Json::Object(_)),
        // Not a fault: the assertion is left undecided instead.
        JsonKind::Unknown => true,
    }
}

/// A few words for a value of any size.
fn describe(value: &Json) -> String {
    match value {
        Json::String(found) => text(found),
        Json::Array(entries) => format!("a list of {}", counted(entries.len(), "entry")),
        Json::Object(members) => format!("an object of {}", counted(members.len(), "member")),
        scalar => scalar.to_string(),
    }
}

fn text(text: &str) -> String {
    format!("\"{}\"", clip(text, 120))
}
