//! What a person, or the release train, asks to change.

use jiff::civil::Date;

use super::Listed;
use crate::catalogue::bundle::{FenceBuild, PinStage, parse_date};
use crate::catalogue::{Catalogue, Commit, Origin, PluginId, Target};
use crate::error::{Error, Result};
use crate::git::origins::Mirror;

/// Which commit of an origin is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    /// The tip of its default branch.
    Head,
    Commit(Commit),
    /// A branch, a tag or the start of a commit's id.
    Named(String),
}

impl Revision {
    /// What a person gave for `--to`, if anything.
    pub fn typed(text: Option<&str>) -> Self {
        let Some(text) = text else { return Self::Head };
        text.parse().map_or_else(|_| Self::Named(text.to_owned()), Self::Commit)
    }

    pub fn resolve(&self, mirror: &Mirror) -> Result<Commit> {
        match self {
            Self::Head => mirror.resolve("HEAD"),
            Self::Commit(commit) => Ok(*commit),
            Self::Named(name) => mirror.resolve(name),
        }
    }
}

/// One thing to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeRequest {
    Add { origin: Origin, to: Revision },
    Bump { id: String, to: Revision },
    Remove { id: String },
    Pin { id: PluginId, to: Revision, fields: PinFields },
    Unpin { id: String },
    Target(Target),
}

/// What to set on a pin besides its revision. Anything left out is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PinFields {
    pub origin: Option<Origin>,
    pub last_release: Option<Date>,
    pub stage: Option<PinStage>,
    pub fills: Option<Vec<String>>,
    pub profile: Option<String>,
    /// The bundle's fence, which is set in the same change.
    pub fence: Option<FenceBuild>,
}

/// [`PinFields`] as a person types them, in options or in a form.
#[derive(Clone, Debug, Default)]
pub struct TypedPinFields {
    pub origin: Option<String>,
    pub last_release: Option<String>,
    pub stage: Option<String>,
    /// Separated by commas.
    pub fills: Option<String>,
    pub profile: Option<String>,
    pub fence: Option<String>,
}

impl TypedPinFields {
    pub fn parse(self) -> Result<PinFields> {
        let date = |text: String| {
            parse_date(text.trim()).map_err(|why| Error::refused(format!("the last release `{text}` {why}")))
        };
        let stage = |text: String| {
            Error::parsing("the stage", &text).map_err(|error| error.hint("Use assembled or installed."))
        };
        let fence = |text: String| {
            Error::parsing("the fence", &text).map_err(|error| error.hint("Write it as 1.2.0@sha256:<64 hex digits>."))
        };
        let names = |text: String| text.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Ok(PinFields {
            origin: self.origin.as_deref().map(Origin::typed).transpose()?,
            last_release: self.last_release.map(date).transpose()?,
            stage: self.stage.map(stage).transpose()?,
            fills: self.fills.map(names),
            profile: self.profile.map(|text| text.trim().to_owned()),
            fence: self.fence.map(fence).transpose()?,
        })
    }
}

impl ChangeRequest {
    /// Moves an entry or a pin, whichever `listed` is.
    pub fn moving(listed: &Listed, to: Revision) -> Self {
        match listed {
            Listed::Entry(entry) => Self::Bump { id: entry.id.to_string(), to },
            Listed::Pin(pin) => Self::Pin { id: pin.id.clone(), to, fields: PinFields::default() },
        }
    }

    /// The origin that it is about, if the catalogue or the request names one.
    pub(super) fn origin<'a>(&'a self, catalogue: &'a Catalogue) -> Option<&'a Origin> {
        match self {
            Self::Add { origin, .. } | Self::Pin { fields: PinFields { origin: Some(origin), .. }, .. } => Some(origin),
            Self::Bump { id, .. } => Some(&catalogue.entry(id)?.origin),
            Self::Pin { id, .. } => Some(&catalogue.bundle.pin(id)?.origin),
            Self::Remove { .. } | Self::Unpin { .. } | Self::Target(_) => None,
        }
    }
}
