//! The keys, types and words of the typed model, as data.
//!
//! They are read from the model itself, so that the two cannot drift: serde is asked to fill a `Manifest` from a
//! source that notes each thing it is asked for, and answers with a placeholder.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::de::value::Error;
use serde::de::{DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Manifest;
use super::spelling::{ONE_OR_MANY, TABLE_OR};

/// What may be written at one place of a manifest.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    Boolean,
    Integer {
        least: i64,
        most: i64,
    },
    Text,
    /// One of a few words.
    Word(&'static [&'static str]),
    /// A boolean, a whole number or a string.
    #[default]
    Constant,
    List(Box<Shape>),
    /// A list, or its only item written bare.
    OneOrMany(Box<Shape>),
    /// A table whose keys are the author's.
    Map(Box<Shape>),
    Table(Table),
    /// That table, or a constant.
    TableOr(Box<Shape>),
}

/// One struct of the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub name: &'static str,
    pub keys: Vec<(&'static str, Shape)>,
}

/// A struct's name, and one of its keys.
type Key = (&'static str, &'static str);

impl Shape {
    pub fn of_manifest() -> &'static Self {
        static SHAPE: LazyLock<Shape> =
            LazyLock::new(|| trace(None).expect("the tracer can fill every type of the model"));
        &SHAPE
    }

    /// The table that this is, or that its items are.
    pub fn table(&self) -> Option<&Table> {
        match self {
            Self::Table(table) => Some(table),
            Self::List(inner) | Self::OneOrMany(inner) | Self::Map(inner) | Self::TableOr(inner) => inner.table(),
            _ => None,
        }
    }

    /// The shape at a path such as `service[0].env.MODE`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        let mut shape = self;
        for step in path.split('.').filter(|step| !step.is_empty()) {
            let (key, index) = step.split_once('[').unwrap_or((step, ""));
            shape = match shape {
                Self::Map(value) => value,
                _ => shape.table()?.get(key)?,
            };
            if let Self::List(item) | Self::OneOrMany(item) = shape
                && !index.is_empty()
            {
                shape = item;
            }
        }
        Some(shape)
    }
}

impl Table {
    pub fn get(&self, key: &str) -> Option<&Shape> {
        self.keys.iter().find(|(name, _)| *name == key).map(|(_, shape)| shape)
    }

    /// Whether the key has no default. The first call takes some milliseconds, so ask only about a manifest that failed.
    pub fn requires(&self, key: &'static str) -> bool {
        static REQUIRED: LazyLock<HashSet<Key>> = LazyLock::new(|| {
            let mut keys = HashSet::new();
            gather_keys(Shape::of_manifest(), &mut keys);
            keys.retain(|key| trace(Some(*key)).is_err());
            keys
        });
        REQUIRED.contains(&(self.name, key))
    }
}

fn gather_keys(shape: &Shape, keys: &mut HashSet<Key>) {
    let Some(table) = shape.table() else { return };
    for (key, inner) in &table.keys {
        keys.insert((table.name, key));
        gather_keys(inner, keys);
    }
}

/// Fails where the model cannot do without the key that is left out.
fn trace(left_out: Option<Key>) -> Result<Shape, Error> {
    let mut shape = Shape::default();
    Manifest::deserialize(Tracer { shape: &mut shape, left_out })?;
    Ok(shape)
}

/// Writes to `shape` what one value of the model asks for.
struct Tracer<'a> {
    shape: &'a mut Shape,
    left_out: Option<Key>,
}

impl Tracer<'_> {
    fn integer<'de, V: Visitor<'de>>(self, least: i64, most: i64, visitor: V) -> Result<V::Value, Error> {
        *self.shape = Shape::Integer { least, most };
        visitor.visit_i64(0)
    }

    /// Offers one value for each key, and makes a shape of what each was asked for.
    fn container<T>(
        self,
        keys: &[&'static str],
        visit: impl FnOnce(&mut Entries<'_>) -> Result<T, Error>,
        shape: impl FnOnce(Vec<Shape>) -> Shape,
    ) -> Result<T, Error> {
        let mut entries = Entries { keys, shapes: Vec::new(), left_out: self.left_out };
        let value = visit(&mut entries)?;
        *self.shape = shape(entries.shapes);
        Ok(value)
    }
}

fn only(mut shapes: Vec<Shape>) -> Box<Shape> {
    Box::new(shapes.pop().unwrap_or_default())
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.shape = Shape::Constant;
        visitor.visit_bool(false)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.shape = Shape::Boolean;
        visitor.visit_bool(false)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(0, u16::MAX.into(), visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(0, u32::MAX.into(), visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(0, i64::MAX, visitor)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(i64::MIN, i64::MAX, visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.shape = Shape::Text;
        visitor.visit_str("")
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.shape = Shape::Word(words.strip_suffix(&["unknown"]).unwrap_or(words));
        visitor.visit_enum(words[0].into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.container(&[""], |entries| visitor.visit_seq(entries), |item| Shape::List(only(item)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.container(&[""], |entries| visitor.visit_map(entries), |value| Shape::Map(only(value)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let keys: Vec<_> = keys.iter().copied().filter(|key| self.left_out != Some((name, key))).collect();
        let table = |shapes| Shape::Table(Table { name, keys: keys.iter().copied().zip(shapes).collect() });
        self.container(&keys, |entries| visitor.visit_map(entries), table)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        match name {
            ONE_OR_MANY => {
                self.container(&[""], |entries| visitor.visit_seq(entries), |item| Shape::OneOrMany(only(item)))
            }
            TABLE_OR => {
                let mut table = Shape::default();
                let value = visitor.visit_some(Tracer { shape: &mut table, left_out: self.left_out })?;
                *self.shape = Shape::TableOr(Box::new(table));
                Ok(value)
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

/// The contents of a list or a table, and the shapes of those that were read so far.
struct Entries<'a> {
    keys: &'a [&'static str],
    shapes: Vec<Shape>,
    left_out: Option<Key>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        self.keys.get(self.shapes.len()).map(|key| seed.deserialize((*key).into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let mut shape = Shape::default();
        let value = seed.deserialize(Tracer { shape: &mut shape, left_out: self.left_out })?;
        self.shapes.push(shape);
        Ok(value)
    }
}

impl<'de> SeqAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        if self.shapes.len() == self.keys.len() {
            return Ok(None);
        }
        self.next_value_seed(seed).map(Some)
    }
}
