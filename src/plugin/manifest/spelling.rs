//! Values that may be written in more than one shape.
//!
//! `#[serde(untagged)]` would buffer them, which loses both line numbers and unknown keys.

use std::fmt;
use std::ops::Deref;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_untagged::UntaggedEnumVisitor;

/// A boolean, a whole number or a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    Boolean(bool),
    Integer(i64),
    String(String),
}

/// A list, or its only item written bare.
#[derive(Clone, Debug)]
pub struct OneOrMany<T>(pub Vec<T>);

/// A table of the given shape, or a constant.
#[derive(Clone, Debug)]
pub enum TableOr<T> {
    Table(T),
    Constant(Constant),
}

/// A visitor that takes any constant, and wraps it.
fn constants<'a, 'de, T>(wrap: impl Fn(Constant) -> T + Copy + 'a) -> UntaggedEnumVisitor<'a, 'de, T> {
    UntaggedEnumVisitor::new()
        .bool(move |flag| Ok(wrap(Constant::Boolean(flag))))
        .i64(move |number| Ok(wrap(Constant::Integer(number))))
        .string(move |text| Ok(wrap(Constant::String(text.to_owned()))))
}

impl<'de> Deserialize<'de> for Constant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        constants(std::convert::identity).deserialize(deserializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TableOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        constants(Self::Constant).map(|table| table.deserialize().map(Self::Table)).deserialize(deserializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .string(|text| T::deserialize(text.into_deserializer()).map(|one| vec![one]))
            .map(|table| table.deserialize().map(|one| vec![one]))
            .seq(|many| many.deserialize())
            .deserialize(deserializer)
            .map(Self)
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(flag) => flag.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::String(text) => write!(f, "\"{text}\""),
        }
    }
}
