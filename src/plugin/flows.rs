//! Where a recipe's values come from and where they go. The reach checks and the diff both read this.
//!
//! It reads the document and not the typed model, so that a manifest that does not fit still shows its flows.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::document::Spot;
use super::manifest::recipe::{query, substitutions};

/// Everything that one recipe does with its values.
pub struct RecipeFlows<'a> {
    /// Its inputs and captures, by name. Of two with one name, the first.
    pub values: HashMap<&'a str, Value<'a>>,
    /// In the order that they run.
    pub steps: Vec<StepFlows<'a>>,
}

/// An input or a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    pub source: Source<&'a str>,
    pub hold: Hold<'a>,
}

/// Where a value comes from. `Name` is that of a service or a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "kebab-case")]
pub enum Source<Name = String> {
    Operator,
    /// The credential of a service that is not the plugin's own.
    Credential(Name),
    /// Captured from what this service or host answered.
    Answer(Name),
    /// A secret of one of the plugin's own services.
    Secret(Name),
    Undeclared,
}

/// What keeps a value from going wherever a pair says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold<'a> {
    /// The operator's answer, or an outside host's.
    Free,
    /// One service's answer, which leaves it only when released.
    Answer(&'a str),
    /// One service's stored credential, or something obtained with it. It never leaves that service.
    Credential(&'a str),
}

/// What one step tells its destination.
pub struct StepFlows<'a> {
    pub to: &'a str,
    /// Each value once for each way that it is used.
    pub uses: Vec<Use<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub name: &'a str,
    pub way: Way,
    /// `None` where neither an input nor an earlier step gives it.
    pub hold: Option<Hold<'a>>,
    pub spot: Spot<'a>,
}

/// How a step depends on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// In the value of a query or a header, or in the body.
    Carried,
    /// Written elsewhere in the path, which lemonfiber refuses.
    Misplaced,
    /// Read by `when` or `until`. Whether the call is made, or made again, tells its destination about the value.
    Guard,
}

impl<'a> RecipeFlows<'a> {
    pub fn of(recipe: Spot<'a>) -> Self {
        let mut values = HashMap::new();
        for input in recipe.key("input").items() {
            let value = match (input.key("origin").as_str(), input.key("of").as_str()) {
                (Some("operator"), _) => Value { source: Source::Operator, hold: Hold::Free },
                (Some("credential-store"), Some(of)) => {
                    Value { source: Source::Credential(of), hold: Hold::Credential(of) }
                }
                _ => Value { source: Source::Undeclared, hold: Hold::Free },
            };
            values.entry(input.key("name").as_str().unwrap_or_default()).or_insert(value);
        }

        let mut steps = Vec::new();
        for step in recipe.key("step").items() {
            let to = step.key("call").key("to").as_str().unwrap_or_default();
            let mut uses = uses_of(step);
            for used in &mut uses {
                used.hold = values.get(used.name).map(|value| value.hold);
            }
            let credential = uses.iter().find_map(|used| used.hold.filter(|hold| matches!(hold, Hold::Credential(_))));
            let hold = credential.unwrap_or(if is_outside(to) { Hold::Free } else { Hold::Answer(to) });
            for name in captures(step) {
                values.entry(name).or_insert(Value { source: Source::Answer(to), hold });
            }
            steps.push(StepFlows { to, uses });
        }
        Self { values, steps }
    }
}

/// Each value from before a step that the step depends on. Their holds are left for [`RecipeFlows`] to settle.
pub fn uses_of(step: Spot<'_>) -> Vec<Use<'_>> {
    let call = step.key("call");
    let path = call.key("path").as_str().unwrap_or_default();
    let mut carriers: Vec<_> = query(path).map(|(_, value)| (value, call.key("path"))).collect();
    let headers = call.key("headers");
    for (name, value) in headers.node().and_then(|node| node.as_table()).into_iter().flatten() {
        carriers.push((value.as_str().unwrap_or_default(), headers.key(name)));
    }
    carriers.push((call.key("body").as_str().unwrap_or_default(), call.key("body")));

    let mut found = Vec::new();
    for (carrier, spot) in carriers {
        found.extend(substitutions(carrier).map(|name| (name, Way::Carried, spot)));
    }
    let carried: HashSet<&str> = found.iter().map(|(name, ..)| *name).collect();
    let misplaced = substitutions(path).filter(|name| !carried.contains(name));
    found.extend(misplaced.map(|name| (name, Way::Misplaced, call.key("path"))));

    let (when, until) = (step.key("when"), step.key("retry").key("until"));
    if let Some(name) = when.key("value").as_str() {
        found.push((name, Way::Guard, when));
    }
    // `until` may read the step's own capture, which tells the destination only what it said itself.
    if let Some(name) = until.key("value").as_str()
        && captures(step).all(|own| own != name)
    {
        found.push((name, Way::Guard, until));
    }

    let mut seen = HashSet::new();
    found.retain(|&(name, way, _)| seen.insert((name, way)));
    found.into_iter().map(|(name, way, spot)| Use { name, way, hold: None, spot }).collect()
}

/// A service's id is one label, so anything with a dot or a colon is somewhere else.
pub fn is_outside(destination: &str) -> bool {
    destination.contains(['.', ':'])
}

fn captures(step: Spot<'_>) -> impl Iterator<Item = &str> {
    step.key("capture").items().filter_map(|capture| capture.key("name").as_str())
}

impl<Name: fmt::Display> Source<Name> {
    pub fn map<Other>(self, convert: impl FnOnce(Name) -> Other) -> Source<Other> {
        match self {
            Self::Operator => Source::Operator,
            Self::Credential(of) => Source::Credential(convert(of)),
            Self::Answer(from) => Source::Answer(convert(from)),
            Self::Secret(of) => Source::Secret(convert(of)),
            Self::Undeclared => Source::Undeclared,
        }
    }

    /// The value as a sentence names it, such as "the operator's pin".
    pub fn describe(&self, value: &str) -> String {
        match self {
            Self::Operator => format!("the operator's {value}"),
            Self::Credential(of) => format!("{of}'s credential {value}"),
            Self::Answer(from) => format!("{value} (from {from})"),
            Self::Secret(_) => format!("the secret {value}"),
            Self::Undeclared => format!("the undeclared value {value}"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("the operator"),
            Self::Credential(of) => write!(f, "{of}'s credential"),
            Self::Answer(from) => write!(f, "{from}'s answer"),
            Self::Secret(of) => write!(f, "{of}'s secret"),
            Self::Undeclared => f.write_str("undeclared"),
        }
    }
}
