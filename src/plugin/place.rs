//! Places: how an assertion names one value inside a JSON answer.

use std::borrow::Cow;
use std::str::FromStr;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A member of an object. There are no array indices.
    Member(String),
    /// The one entry of an array whose `field` reads as `value`.
    Selector { field: String, value: String },
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix('/') {
            None => Ok(Self(vec![Step::Member(text.to_owned())])),
            Some(steps) => steps.split('/').map(Step::parse).collect::<Result<_, _>>().map(Self),
        }
    }
}

impl Place {
    /// The value at this place, or why there is none.
    pub fn resolve<'a>(&self, body: &'a Value) -> Result<&'a Value, String> {
        self.0.iter().try_fold(body, |value, step| step.take(value))
    }
}

impl Step {
    fn parse(token: &str) -> Result<Self, &'static str> {
        let selector = token.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if selector.unwrap_or(token).contains(['[', ']']) {
            return Err("has a bracket that is not a whole `[field=value]` step");
        }
        let Some(selector) = selector else {
            return unescape(token).map(Self::Member);
        };
        match selector.split_once('=') {
            Some((field, value)) if !field.is_empty() => {
                Ok(Self::Selector { field: unescape(field)?, value: unescape(value)? })
            }
            _ => Err("has a selector that is not `[field=value]`"),
        }
    }

    fn take<'a>(&self, from: &'a Value) -> Result<&'a Value, String> {
        match (self, from) {
            (Self::Member(name), Value::Object(members)) => {
                members.get(name).ok_or_else(|| format!("no member `{name}`"))
            }
            (Self::Member(name), _) => Err(format!("`{name}` is asked of something that is not an object")),
            (Self::Selector { field, value }, Value::Array(entries)) => {
                let mut matching =
                    entries.iter().filter(|entry| selector_text(entry, field).is_some_and(|text| text == *value));
                match (matching.next(), matching.count()) {
                    (Some(entry), 0) => Ok(entry),
                    (Some(_), more) => Err(format!("{} entries have {field}={value}", more + 1)),
                    (None, _) => Err(format!("no entry has {field}={value}")),
                }
            }
            (Self::Selector { field, value }, _) => {
                Err(format!("[{field}={value}] is asked of something that is not an array"))
            }
        }
    }
}

/// The step as a place writes it, after its slash.
impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let escape = |text: &str| text.replace('~', "~0").replace('/', "~1");
        match self {
            Self::Member(name) => f.write_str(&escape(name)),
            Self::Selector { field, value } => write!(f, "[{}={}]", escape(field), escape(value)),
        }
    }
}

/// An array entry's field as a selector compares it. Null, arrays and objects never match.
pub fn selector_text<'a>(entry: &'a Value, field: &str) -> Option<Cow<'a, str>> {
    match entry.as_object()?.get(field)? {
        Value::String(text) => Some(Cow::Borrowed(text)),
        scalar @ (Value::Number(_) | Value::Bool(_)) => Some(Cow::Owned(scalar.to_string())),
        _ => None,
    }
}

fn unescape(token: &str) -> Result<String, &'static str> {
    if token.split('~').skip(1).any(|after| !after.starts_with(['0', '1'])) {
        return Err("has a `~` that is neither `~0` nor `~1`");
    }
    Ok(token.replace("~1", "/").replace("~0", "~"))
}
