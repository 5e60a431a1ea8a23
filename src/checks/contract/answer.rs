//! Whether a recorded answer is one that lemonfiber could read as its operation's.

use jsonschema::error::ValidationErrorKind as Violation;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::capability::Operation;
use crate::checks::expect::content_type;
use crate::plugin::recording::Response;
use crate::text::{clip, listed};

/// The types of refusal that go with each status. The published files give one shape for them all.
const REFUSALS: [(u16, &[&str]); 5] = [
    (400, &["not-asked", "disallowed"]),
    (404, &["unknown-operation"]),
    (500, &["refused", "unsupported"]),
    (502, &["unauthorised"]),
    (503, &["unavailable"]),
];

/// Why it is not, with the place and the expected shape.
pub(super) fn check(response: &Response, operation: &Operation, refusal: Option<&Validator>) -> Result<(), String> {
    let body = match &response.json {
        Some(json) => json.to_string(),
        None => response.body_starts_with.clone().unwrap_or_default(),
    };
    if body.len() as u64 > operation.largest {
        return Err(format!("its body has {} bytes, and the operation allows {}", body.len(), operation.largest));
    }
    let status = response.status;
    match (status, &operation.answer) {
        (200, Some(answer)) => fits(&json_in(&body)?, answer),
        (200, None) if json_in(&body)?.is_null() => Ok(()),
        (200, None) => Err("it has a body, and the operation answers nothing".to_owned()),
        (204 | 205, _) if !body.is_empty() => Err(format!("it is {status} with a body, where none is expected")),
        (204, Some(answer)) if !answer.is_valid(&Value::Null) => {
            Err("it is 204, but the operation must answer with a body".to_owned())
        }
        (205, Some(answer)) if !answers_only_null(answer) => {
            Err("it is 205, which is only for an operation that answers nothing".to_owned())
        }
        (204 | 205, _) => Ok(()),
        _ => is_a_refusal(response, &body, refusal),
    }
}

fn is_a_refusal(response: &Response, body: &str, shape: Option<&Validator>) -> Result<(), String> {
    let status = response.status;
    let Some((_, types)) = REFUSALS.iter().find(|(its, _)| *its == status) else {
        return Err(format!("its status is {status}, which is neither an answer nor a refusal that the contract has"));
    };
    if !content_type(response).starts_with("application/problem+json") {
        return Err(format!("it refuses with {status}, so its content-type must be application/problem+json"));
    }
    let problem = json_in(body)?;
    if let Some(shape) = shape {
        fits(&problem, shape)?;
    }
    match problem["type"].as_str() {
        Some(written) if types.contains(&written) => Ok(()),
        _ => Err(format!("at `/type`: status {status} goes with {}", listed(*types, types.len()))),
    }
}

fn json_in(body: &str) -> Result<Value, String> {
    serde_json::from_str(body).map_err(|_| "its body is not JSON".to_owned())
}

/// An optional answer takes `null` too, so this looks for what else it takes.
fn answers_only_null(answer: &Validator) -> bool {
    let is_wrong_type = |error: ValidationError| matches!(error.kind(), Violation::Type { .. });
    let others = [Value::from(true), 0.into(), "".into(), Value::Array(Vec::new()), Value::Object(Default::default())];
    answer.is_valid(&Value::Null) && others.iter().all(|other| answer.iter_errors(other).any(is_wrong_type))
}

fn fits(body: &Value, schema: &Validator) -> Result<(), String> {
    let Some(error) = schema.iter_errors(body).next() else { return Ok(()) };
    Err(describe(&error))
}

/// Among alternatives, the one that got furthest into the body is the one that was meant.
fn describe(error: &ValidationError) -> String {
    if let Violation::AnyOf { context } | Violation::OneOfNotValid { context } = error.kind() {
        let depth = |error: &ValidationError| error.instance_path().as_str().len();
        let is_near = |inner: &ValidationError| !matches!(inner.kind(), Violation::Type { .. });
        if let Some(inner) = context.iter().flatten().rev().max_by_key(|inner| (depth(inner), is_near(inner))) {
            return describe(inner);
        }
    }
    let place = match error.instance_path().as_str() {
        "" => "the whole body".to_owned(),
        pointer => format!("`{}`", clip(pointer, 160)),
    };
    let found = clip(&error.instance().to_string(), 60).into_owned();
    format!("at {place}: {}", clip(&error.masked_with(found).to_string(), 300))
}
