//! A dialog that asks for a few values.

use crate::actions::merge_pull::MergeRequest;
use crate::actions::remark::Remark;
use crate::catalogue::{Commit, Origin, PluginId};
use crate::plugin::Digest;
use crate::report::Line;
use crate::report::message::Quotation;
use crate::review::queue::Item;

/// A form, with what has been entered so far. A refusal brings it back as it was.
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
    /// Reads the manifest at an origin, to fill in the form for its pin.
    NewPin,
    Pin {
        id: PluginId,
        origin: Origin,
        to: Commit,
    },
    MoveTarget,
    Remark(Item, Remark),
    /// With `then_review`, the review that the note was added from is shown again.
    Note {
        item: Item,
        about: Option<Quotation>,
        then_review: bool,
    },
    MergeTitle(Box<MergeRequest>),
    Snooze(Digest),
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
    Fence,
    Target,
    Reason,
    Message,
    Note,
    Title,
    For,
}

impl FieldName {
    pub fn label(self) -> &'static str {
        self.words().0
    }

    /// Shown while the field has the cursor.
    pub fn help(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Origin => ("Origin", "The https address of the plugin's git repository."),
            Self::Id => ("Id", "The id of a plugin that the catalogue lists."),
            Self::Stage => (
                "Stage",
                "An assembled plugin is built into the stack. An installed one is installed as any plugin is. An offered one runs only if an operator chooses it.",
            ),
            Self::Profile => {
                ("Profile", "The part of the stack that it runs in. It must agree with the manifest's forms.")
            }
            Self::Fills => ("Fills", "The capabilities that the stack gets from it by default."),
            Self::LastRelease => ("Last release", "When the packaged software last had a release, as YYYY-MM-DD."),
            Self::Fence => {
                ("Fence", "The image that its fenced service runs behind, as TAG@DIGEST. The bundle has none yet.")
            }
            Self::Target => (
                "Target",
                "The lemonfiber that judges the catalogue: a release such as 0.17.0, or all 40 digits of a commit. If the present one is installed, this one is installed too.",
            ),
            Self::Reason => ("Reason", "Everyone on the pull request can read this."),
            Self::Message => ("Message", "Markdown. On the next screen you can open it in your editor, and send it."),
            Self::Note => ("Note", "Markdown. Your notes are kept until you send them, as one review."),
            Self::Title => ("Title", "The subject of the merge's commit. The pull request's number is added to it."),
            Self::For => ("For", "Such as 3h, 2 days or 1 week. A push or a reply brings it back sooner."),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: FieldName,
    pub input: Input,
}

/// How a field's value is entered.
#[derive(Clone, Debug)]
pub enum Input {
    Text(String),
    OneOf {
        choices: Vec<String>,
        chosen: usize,
    },
    /// Each choice with whether it is ticked.
    AnyOf {
        choices: Vec<(String, bool)>,
        cursor: usize,
    },
}

impl Field {
    pub fn blank(name: FieldName) -> Self {
        Self { name, input: Input::Text(String::new()) }
    }

    /// Starts on `preferred` if that is a choice, and otherwise on the first.
    pub fn one_of(name: FieldName, choices: Vec<String>, preferred: Option<&str>) -> Self {
        let chosen = choices.iter().position(|choice| Some(choice.as_str()) == preferred).unwrap_or(0);
        Self { name, input: Input::OneOf { choices, chosen } }
    }
}

impl Form {
    pub fn new(title: impl Into<String>, purpose: Purpose, fields: impl Into<Vec<Field>>) -> Self {
        Self { title: title.into(), purpose, fields: fields.into(), at: 0, errors: Vec::new() }
    }

    /// Several choices are joined by commas. `None` where the field is empty, or the form has no such field.
    pub fn value(&self, name: FieldName) -> Option<String> {
        let value = match &self.fields.iter().find(|field| field.name == name)?.input {
            Input::Text(text) => text.trim().to_owned(),
            Input::OneOf { choices, chosen } => choices.get(*chosen)?.clone(),
            Input::AnyOf { choices, .. } => {
                let ticked = choices.iter().filter(|(_, ticked)| *ticked);
                ticked.map(|(choice, _)| choice.as_str()).collect::<Vec<_>>().join(",")
            }
        };
        if value.is_empty() { None } else { Some(value) }
    }

    /// The input that takes the keys.
    pub fn input_mut(&mut self) -> Option<&mut Input> {
        Some(&mut self.fields.get_mut(self.at)?.input)
    }
}
