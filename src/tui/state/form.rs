//! A dialog that asks for a few values.

use crate::actions::merge_pull::AcceptRequest;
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
    MergeTitle(Box<AcceptRequest>),
    Snooze(Digest),
}

/// What a field asks for. It displays as its label, which is only for showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum FieldName {
    Origin,
    Id,
    Stage,
    Profile,
    Fills,
    #[strum(to_string = "Last release")]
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
    /// Shown while the field has the cursor.
    pub fn help(self) -> &'static str {
        match self {
            Self::Origin => "The https address of the plugin's git repository.",
            Self::Id => "The id of a plugin that the catalogue lists.",
            Self::Stage => {
                "An assembled plugin is built into the stack. An installed one is installed as any plugin is. An offered one runs only if an operator chooses it."
            }
            Self::Profile => "The part of the stack that it runs in. It must agree with the manifest's forms.",
            Self::Fills => "The capabilities that the stack gets from it by default.",
            Self::LastRelease => "When the packaged software last had a release, as YYYY-MM-DD.",
            Self::Fence => "The image that its fenced service runs behind, as TAG@DIGEST. The bundle has none yet.",
            Self::Target => {
                "The lemonfiber that judges the catalogue: a release such as 0.17.0, or all 40 digits of a commit. If the present one is installed, this one is installed too."
            }
            Self::Reason => "Everyone on the pull request can read this.",
            Self::Message => "Markdown. On the next screen you can open it in your editor, and send it.",
            Self::Note => "Markdown. Your notes are kept until you send them, as one review.",
            Self::Title => "The subject of the merge's commit. The pull request's number is added to it.",
            Self::For => "Such as 3h, 2 days or 1 week. A push or a reply brings it back sooner.",
        }
    }
}

/// One value that a form asks for.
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
    pub fn text(name: FieldName, text: &str) -> Self {
        Self { name, input: Input::Text(text.to_owned()) }
    }

    /// Starts on `preferred` if that is a choice, and otherwise on the first.
    pub fn one_of(name: FieldName, choices: Vec<String>, preferred: Option<&str>) -> Self {
        let chosen = choices.iter().position(|choice| Some(choice.as_str()) == preferred).unwrap_or(0);
        Self { name, input: Input::OneOf { choices, chosen } }
    }
}

impl Form {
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
