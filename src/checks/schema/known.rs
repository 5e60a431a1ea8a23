//! The keys and words that the typed model knows, read from the model itself so that the two cannot drift.

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use crate::finding::Finding;
use crate::plugin::document::Spot;
use crate::plugin::manifest::{self as top, assertion, recipe, service};

type Names = &'static [&'static str];

/// Where in a manifest something is written: keys joined by dots, with `*` for any key and `[]` for each item.
type Pattern = &'static str;

type Known = (Pattern, fn() -> Names);

/// Every table of the model.
pub const TABLES: &[Known] = &[
    ("", names::<top::Manifest>),
    ("plugin", names::<top::About>),
    ("requires", names::<top::Requires>),
    ("ask[]", names::<top::Ask>),
    ("wiring[]", names::<top::Wiring>),
    ("reach[]", names::<top::Reach>),
    ("override[]", names::<top::Override>),
    ("secret[]", names::<top::Secret>),
    ("secret[].carried_from", names::<top::CarriedFrom>),
    ("service[]", names::<service::Service>),
    ("service[].api", names::<service::Api>),
    ("service[].built_on", names::<service::BuiltOn>),
    ("service[].certificate", names::<service::Certificate>),
    ("service[].env.*", names::<service::EnvSource>),
    ("service[].env.*.one_of[]", names::<service::Choice>),
    ("service[].health", names::<service::Health>),
    ("service[].mount[]", names::<service::Mount>),
    ("service[].network", names::<service::Network>),
    ("service[].publish[]", names::<service::Publish>),
    ("service[].schedule", names::<service::Schedule>),
    ("service[].upstream.*", names::<service::SecretOf>),
    ("service[].user_mode", names::<service::IdVariables>),
    ("proof[]", names::<assertion::Proof>),
    ("proof[].request", names::<assertion::Request>),
    ("proof[].run", names::<assertion::Run>),
    ("proof[].expect", names::<assertion::Expect>),
    ("proof[].expected[]", names::<assertion::DeclaredFailure>),
    ("claim[]", names::<assertion::Claim>),
    ("claim[].probe[]", names::<assertion::Probe>),
    ("claim[].probe[].request", names::<assertion::Request>),
    ("claim[].probe[].run", names::<assertion::Run>),
    ("claim[].probe[].expect", names::<assertion::Expect>),
    ("contribution[]", names::<assertion::Contribution>),
    ("contribution[].request", names::<assertion::Request>),
    ("contribution[].expect", names::<assertion::Expect>),
    ("contribution[].expected[]", names::<assertion::DeclaredFailure>),
    ("recipe[]", names::<recipe::Recipe>),
    ("recipe[].input[]", names::<recipe::Input>),
    ("recipe[].pair[]", names::<recipe::Pair>),
    ("recipe[].step[]", names::<recipe::Step>),
    ("recipe[].step[].call", names::<recipe::Call>),
    ("recipe[].step[].capture[]", names::<recipe::Capture>),
    ("recipe[].step[].expect", names::<assertion::Expect>),
    ("recipe[].step[].when", names::<recipe::Condition>),
    ("recipe[].step[].retry", names::<recipe::Retry>),
    ("recipe[].step[].retry.until", names::<recipe::Condition>),
];

/// Every key that takes one of a few words.
pub const CHOICES: &[Known] = &[
    ("secret[].minted", || &["password", "email"]),
    ("secret[].carried_from.format", names::<top::SecretFormat>),
    ("service[].bind", names::<service::Bind>),
    ("service[].criticality", names::<service::Criticality>),
    ("service[].health.kind", names::<service::HealthKind>),
    ("service[].posture", names::<service::Posture>),
    ("service[].shape", names::<service::Shape>),
    ("service[].user_mode", || &["uid", "puid-env", "image"]),
    ("proof[].expect.json_types.*", names::<assertion::JsonKind>),
    ("proof[].expected[].constraint", names::<assertion::Constraint>),
    ("proof[].expected[].verdict", names::<assertion::DeclaredVerdict>),
    ("claim[].probe[].expect.json_types.*", names::<assertion::JsonKind>),
    ("contribution[].expect.json_types.*", names::<assertion::JsonKind>),
    ("contribution[].expected[].constraint", names::<assertion::Constraint>),
    ("contribution[].expected[].verdict", names::<assertion::DeclaredVerdict>),
    ("recipe[].on", names::<recipe::Trigger>),
    ("recipe[].input[].origin", names::<recipe::ValueOrigin>),
    ("recipe[].step[].capture[].origin", names::<recipe::ValueOrigin>),
    ("recipe[].step[].expect.json_types.*", names::<assertion::JsonKind>),
];

/// Visits everything that is written where a pattern says.
pub fn each<'a>(from: Spot<'a>, pattern: &str, visit: &mut dyn FnMut(Spot<'a>)) {
    let Some(node) = from.node() else { return };
    let pattern = pattern.trim_start_matches('.');
    if pattern.is_empty() {
        visit(from);
    } else if let Some(rest) = pattern.strip_prefix("[]") {
        (0..node.as_array().map_or(1, <[_]>::len)).for_each(|index| each(from.item(index), rest, visit));
    } else if let Some(rest) = pattern.strip_prefix('*') {
        node.as_table().into_iter().flatten().for_each(|(key, _)| each(from.key(key), rest, visit));
    } else {
        let (key, rest) = pattern.split_at(pattern.find(['.', '[']).unwrap_or(pattern.len()));
        each(from.key(key), rest, visit);
    }
}

/// The keys of the table at a path such as `service[0].env.MODE`.
pub fn keys_of(path: &str) -> Names {
    fn bare(step: &str) -> &str {
        step.split('[').next().unwrap_or(step)
    }
    let matches = |pattern: &str| {
        pattern.split('.').count() == path.split('.').count()
            && pattern.split('.').zip(path.split('.')).all(|(wanted, step)| wanted == "*" || bare(wanted) == bare(step))
    };
    TABLES.iter().find(|(pattern, _)| matches(pattern)).map_or(&[], |(_, keys)| keys())
}

/// Makes the remedy name the known word that `written` is a slip for, if there is one.
pub fn suggesting<'k>(finding: Finding, written: &str, known: impl IntoIterator<Item = &'k &'k str>) -> Finding {
    const LONGEST_SLIP: usize = 64;
    if written.len() > LONGEST_SLIP {
        return finding;
    }
    let lowercase = written.to_ascii_lowercase();
    let others = known.into_iter().filter(|word| **word != written);
    let nearest = others.map(|word| (strsim::damerau_levenshtein(&lowercase, word), word)).min();
    match nearest.filter(|(distance, _)| *distance <= written.len().max(3) / 3) {
        Some((_, word)) => finding.fix(format!("Did you mean `{word}`?")),
        None => finding,
    }
}

/// A struct's fields or an enum's words, which serde hands to whatever it reads from.
fn names<T: DeserializeOwned>() -> Names {
    let mut names: Names = &[];
    let _ = T::deserialize(Listener(&mut names));
    names.strip_suffix(&["unknown"]).unwrap_or(names)
}

struct Listener<'a>(&'a mut Names);

impl<'de> Deserializer<'de> for Listener<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only the names are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: Names, visitor: V) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        words: Names,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_struct(name, words, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}
