//! A recorded JSON answer, held compactly.
//!
//! A `serde_json::Value` takes about 300 bytes for an array of one number, so a few megabytes of a stranger's
//! small arrays would fill the memory. Here a value takes 24 bytes, and no container has spare room.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(Number),
    String(Box<str>),
    Array(Box<[Json]>),
    /// Sorted by key. Of two members with one key, the last is kept, as lemonfiber keeps it.
    Object(Box<[(Box<str>, Json)]>),
}

impl Json {
    /// An object's member.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let members = self.members();
        members.binary_search_by(|(name, _)| (**name).cmp(key)).ok().map(|index| &members[index].1)
    }

    /// Nothing, unless this is an object.
    pub fn members(&self) -> &[(Box<str>, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(entries) = self { Some(entries) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Number(number) = self { number.as_i64() } else { None }
    }
}

/// Whether JSON text holds more than `most` values and keys, found without parsing it. An empty container counts twice.
pub fn holds_more_than(text: &[u8], most: usize) -> bool {
    // Each value or key but the first follows one of these marks. Counting them all, in strings too, is far quicker.
    if b"[{,:".iter().map(|mark| memchr::memchr_iter(*mark, text).count()).sum::<usize>() < most {
        return false;
    }
    let (mut count, mut in_string, mut escaped) = (1, false, false);
    for &byte in text {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' | b',' | b':' if !in_string => count += 1,
            _ => {}
        }
    }
    count > most
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = access.next_element()? {
            entries.push(entry);
        }
        Ok(Json::Array(entries.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let mut members: Vec<(Box<str>, Json)> = Vec::new();
        while let Some(member) = access.next_entry()? {
            members.push(member);
        }
        // The sort is stable and `dedup` keeps the first, so this keeps the last that was written.
        members.reverse();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        members.dedup_by(|a, b| a.0 == b.0);
        Ok(Json::Object(members.into()))
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(entries) => entries.serialize(serializer),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// As JSON, on one line.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    /// JSON text whose objects often repeat a key.
    fn text() -> impl Strategy<Value = String> {
        let scalars = r#"null|true|-?[0-9](\.0|e2)?|18446744073709551615|"([a,:{\[]|\\\\|\\"){0,3}""#;
        scalars.prop_recursive(4, 24, 4, |inner| {
            let member = ("[abc]", inner.clone()).prop_map(|(key, value)| format!("\"{key}\":{value}"));
            prop_oneof![
                prop::collection::vec(inner, 0..4).prop_map(|entries| format!("[{}]", entries.join(","))),
                prop::collection::vec(member, 0..4).prop_map(|members| format!("{{{}}}", members.join(","))),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn it_holds_what_serde_json_holds(text in text()) {
            let compact: Json = serde_json::from_str(&text).unwrap();
            prop_assert_eq!(serde_json::to_value(compact).unwrap(), serde_json::from_str::<Value>(&text).unwrap());
        }
    }

    #[test]
    fn marks_inside_strings_are_not_counted() {
        let text = br#"{"a,:[": [1, "\",{\\", 2]}"#;
        assert!(holds_more_than(text, 5) && !holds_more_than(text, 6));
    }
}
