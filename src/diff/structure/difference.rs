//! What differs between two recordings, and how it reads.

use std::fmt;

use serde::Serialize;

use crate::diff::wording::{BRIEF, contrast};
use crate::plugin::manifest::assertion::{AssertionKind, AssertionOutcome};
use crate::text::{counted, listed};

/// It reads as the end of "Showing the raw text, because …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RawReason {
    NotARecording,
    /// The file is added or removed.
    OneRevision,
    NotJson(String),
    DuplicateKey(String),
    /// At this place.
    NumberSpelling(String),
    /// At this place, or in a key of it.
    Escapes(String),
    /// White space and the order of keys are all that differ.
    Layout,
}

/// All that differs between two revisions of one recording.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Places {
    /// Those that an assertion reads, then the rest, each in the order of the file.
    pub differences: Vec<Difference>,
    /// How many more there are than are kept.
    pub more: usize,
    /// Whether `recorded_from` differs.
    pub rerecorded: bool,
    /// Places named in `varies` whose new values match their patterns, and which no assertion reads.
    pub varying: Vec<String>,
    /// Whether white space or the order of keys differs too.
    pub reformatted: bool,
    /// The first difference that parsing would hide.
    pub(in crate::diff) hidden: Option<RawReason>,
}

/// One place whose value differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// From the root of the file, such as `/response/json/rows/[id=7]/size`.
    pub place: String,
    pub kind: DifferenceKind,
    /// The value as it is written, on one line. A long one is cut around where the two differ.
    pub old: Option<String>,
    pub new: Option<String>,
    pub old_line: Option<u32>,
    pub line: Option<u32>,
    pub readers: Vec<Reader>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DifferenceKind {
    Added,
    Removed,
    Changed,
    /// An array's entries come in another order.
    Reordered,
}

/// An assertion that reads a place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reader {
    pub id: String,
    pub kind: AssertionKind,
    /// Its verdict in the new revision. `None` where that no longer has it.
    pub outcome: Option<AssertionOutcome>,
}

/// Whether a place says what was asked, or whether it was refused.
pub(in crate::diff) fn is_decisive(place: &str) -> bool {
    matches!(place, "/request/method" | "/request/path" | "/response/status" | "/result/exit")
}

impl Places {
    /// One line for the differences that are not listed, where there are any.
    pub fn folded(&self) -> Option<String> {
        let mut parts = Vec::new();
        if self.rerecorded {
            parts.push("recorded_from".to_owned());
        }
        if !self.varying.is_empty() {
            parts.push(format!("{} (declared to vary)", listed(self.varying.iter().map(|place| label(place)), 3)));
        }
        if self.reformatted {
            parts.push("layout".to_owned());
        }
        if self.more > 0 {
            parts.push(counted(self.more, "more place"));
        }
        let lead = if self.differences.is_empty() { "Changed only" } else { "Also changed" };
        if parts.is_empty() { None } else { Some(format!("{lead}: {}", parts.join("; "))) }
    }

    pub(in crate::diff) fn is_layout_only(&self) -> bool {
        self.reformatted && !self.rerecorded && self.differences.is_empty() && self.varying.is_empty()
    }
}

impl Difference {
    /// The place as an assertion writes it. Outside the body it has no leading slash: `status`, `note`.
    pub fn label(&self) -> &str {
        label(&self.place)
    }

    /// Such as `/version is "1.5.0" (was "1.4.0")`.
    pub fn sentence(&self) -> String {
        let (old, new) = contrast(self.old.as_deref().unwrap_or(""), self.new.as_deref().unwrap_or(""), BRIEF);
        let label = self.label();
        match self.kind {
            DifferenceKind::Added => format!("{label} is new, {new}"),
            DifferenceKind::Removed => format!("{label} is gone (was {old})"),
            DifferenceKind::Changed => format!("{label} is {new} (was {old})"),
            DifferenceKind::Reordered => format!("{label} is in another order"),
        }
    }
}

fn label(place: &str) -> &str {
    match place.strip_prefix("/response/json") {
        Some("") => "the body",
        Some(inside) if inside.starts_with('/') => inside,
        _ if place.is_empty() => "the file",
        _ => ["/response/", "/result/", "/"].iter().find_map(|outer| place.strip_prefix(outer)).unwrap_or(place),
    }
}

impl fmt::Display for RawReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotARecording => f.write_str("it is not a recording"),
            Self::OneRevision => f.write_str("only one revision has it"),
            Self::NotJson(why) => write!(f, "it is not JSON: {why}"),
            Self::DuplicateKey(key) => write!(f, "an object has the key \"{key}\" twice"),
            Self::NumberSpelling(place) => write!(f, "the numbers at {} differ only as written", label(place)),
            Self::Escapes(place) => write!(f, "the text at {} differs only in its escapes", label(place)),
            Self::Layout => f.write_str("only white space and the order of keys differ"),
        }
    }
}
