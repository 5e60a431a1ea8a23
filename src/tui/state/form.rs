//! A dialog that asks for a few values.

use crate::catalogue::Commit;
use crate::catalogue::bundle::Pin;
use crate::report::Line;
use crate::review::queue::Item;

/// A form, with what has been typed into it so far.
#[derive(Clone, Debug)]
pub struct Form {
    pub title: String,
    pub purpose: Purpose,
    pub fields: Vec<Field>,
    /// The field that takes the keys.
    pub at: usize,
    /// Why the last try was refused.
    pub errors: Vec<Line>,
}

/// What submitting a form leads to.
#[derive(Clone, Debug)]
pub enum Purpose {
    Add,
    OpenPlugin,
    MovePin(Box<Pin>, Commit),
    NewPin,
    Close(Item),
}

/// What a field asks for. Its label is only for showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldName {
    Origin,
    Id,
    Stage,
    Profile,
    Fills,
    LastRelease,
    Reason,
}

impl FieldName {
    pub fn label(self) -> &'static str {
        match self {
            Self::Origin => "Origin",
            Self::Id => "Id",
            Self::Stage => "Stage",
            Self::Profile => "Profile",
            Self::Fills => "Fills",
            Self::LastRelease => "Last release",
            Self::Reason => "Reason",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: FieldName,
    pub text: String,
}

impl Field {
    pub fn text(name: FieldName, text: impl Into<String>) -> Self {
        Self { name, text: text.into() }
    }

    pub fn blank(name: FieldName) -> Self {
        Self::text(name, "")
    }
}

impl Form {
    pub fn new(title: impl Into<String>, purpose: Purpose, fields: impl Into<Vec<Field>>) -> Self {
        Self { title: title.into(), purpose, fields: fields.into(), at: 0, errors: Vec::new() }
    }

    /// `None` where the field is empty, or the form has no such field.
    pub fn value(&self, name: FieldName) -> Option<String> {
        let text = self.fields.iter().find(|field| field.name == name)?.text.trim();
        if text.is_empty() { None } else { Some(text.to_owned()) }
    }
}
