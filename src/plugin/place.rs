//! Places: how an assertion names one value inside a JSON answer.

use std::borrow::Cow;
use std::collections::HashMap;
use std::str::FromStr;

use super::json::Json;
use crate::text::clip;

/// How often an array is searched before it is worth indexing.
const SEARCHES_BEFORE_INDEXING: usize = 8;

/// The steps from the root of a body to one value, written as `/rows/[id=7]/size`.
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
}

/// Resolves many places in one body, in time linear in the two together.
pub struct Finder<'a> {
    body: &'a Json,
    /// By the array's address, which the borrow keeps still.
    arrays: HashMap<*const Json, Searched<'a>>,
}

#[derive(Default)]
struct Searched<'a> {
    times: usize,
    index: Option<Index<'a>>,
}

/// By field and text.
type Index<'a> = HashMap<(Cow<'a, str>, Cow<'a, str>), Matches>;

#[derive(Clone, Copy)]
struct Matches {
    first: usize,
    count: usize,
}

impl<'a> Finder<'a> {
    pub fn new(body: &'a Json) -> Self {
        Self { body, arrays: HashMap::new() }
    }

    /// The value at a place, or why there is none.
    pub fn find(&mut self, place: &Place) -> Result<&'a Json, String> {
        place.0.iter().try_fold(self.body, |from, step| self.take(step, from))
    }

    fn take(&mut self, step: &Step, from: &'a Json) -> Result<&'a Json, String> {
        let shown = || clip(&step.to_string(), 80).into_owned();
        match (step, from) {
            (Step::Member(name), Json::Object(_)) => {
                from.get(name).ok_or_else(|| format!("no member `{}`", clip(name, 80)))
            }
            (Step::Member(_), Json::Array(_)) => {
                Err(format!("`{}` is asked of an array, whose entries only `[field=value]` picks", shown()))
            }
            (Step::Member(_), _) => Err(format!("`{}` is asked of something that is not an object", shown())),
            (Step::Selector { field, value }, Json::Array(entries)) => {
                match self.arrays.entry(from).or_default().select(entries, field, value) {
                    Some(Matches { first, count: 1 }) => Ok(&entries[first]),
                    Some(Matches { count, .. }) => Err(format!("{count} entries match {}", shown())),
                    None => Err(format!("no entry matches {}", shown())),
                }
            }
            (Step::Selector { .. }, _) => Err(format!("{} is asked of something that is not an array", shown())),
        }
    }
}

impl<'a> Searched<'a> {
    fn select(&mut self, entries: &'a [Json], field: &str, value: &str) -> Option<Matches> {
        self.times += 1;
        if self.times <= SEARCHES_BEFORE_INDEXING {
            let mut matching =
                (0..entries.len()).filter(|&at| selector_text(&entries[at], field).is_some_and(|text| text == value));
            return matching.next().map(|first| Matches { first, count: 1 + matching.count() });
        }
        let index = self.index.get_or_insert_with(|| {
            let mut index = HashMap::new();
            for (first, entry) in entries.iter().enumerate() {
                for (field, _) in entry.members() {
                    if let Some(text) = selector_text(entry, field) {
                        index.entry((Cow::Borrowed(&**field), text)).or_insert(Matches { first, count: 0 }).count += 1;
                    }
                }
            }
            index
        });
        // Shortens the keys' lifetime to that of the text asked for.
        let index: &Index = index;
        index.get(&(field.into(), value.into())).copied()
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
fn selector_text<'a>(entry: &'a Json, field: &str) -> Option<Cow<'a, str>> {
    match entry.get(field)? {
        Json::String(text) => Some(Cow::Borrowed(text)),
        scalar @ (Json::Number(_) | Json::Bool(_)) => Some(Cow::Owned(scalar.to_string())),
        _ => None,
    }
}

fn unescape(token: &str) -> Result<String, &'static str> {
    if token.split('~').skip(1).any(|after| !after.starts_with(['0', '1'])) {
        return Err("has a `~` that is neither `~0` nor `~1`");
    }
    Ok(token.replace("~1", "/").replace("~0", "~"))
}

#[cfg(test)]
mod tests;
