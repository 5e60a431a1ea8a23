//! A recording's differences by place, rather than by line.

mod entries;
mod json;
mod marks;
mod places;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use self::json::Json;
use super::text::Deadline;
use super::wording::{BRIEF, contrast};
use super::{Both, FileChange};
use crate::checks::proofs::{self, AssertionOutcome};
use crate::plugin::manifest::assertion::{Assertion, AssertionKind};
use crate::plugin::{Plugin, Role, recording_path};
use crate::text::{counted, listed};

/// An assertion is marked in this many of its recordings, so that its places cost no more than their number.
const MOST_RECORDINGS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Structure {
    Places(Places),
    /// Show the text diff instead, and say why.
    Raw(RawReason),
}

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
}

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

/// How one file differs, as a recording.
pub fn structure(file: &FileChange, old: Option<&Plugin>, new: Option<&Plugin>) -> Structure {
    structures(std::slice::from_ref(file), old, new).pop().unwrap_or(Structure::Raw(RawReason::NotARecording))
}

/// The same for each of many files, with the assertions gathered and judged once for all.
pub fn structures(files: &[FileChange], old: Option<&Plugin>, new: Option<&Plugin>) -> Vec<Structure> {
    let assertions = Both { old, new }.map(|plugin| plugin.map(Plugin::assertions).unwrap_or_default());
    let readers = Readers::of(&assertions);
    let outcomes = LazyCell::new(|| -> HashMap<_, _> {
        new.map(proofs::assertions).into_iter().flatten().map(|it| ((it.kind, it.id), it.outcome)).collect()
    });
    let of_file = |file| match places(file, &readers) {
        Ok((_, Some(reason))) | Err(reason) => Structure::Raw(reason),
        Ok((places, None)) if places.is_layout_only() => Structure::Raw(RawReason::Layout),
        Ok((mut places, None)) => {
            for reader in places.differences.iter_mut().flat_map(|difference| &mut difference.readers) {
                reader.outcome = outcomes.get(&(reader.kind, reader.id.clone())).copied();
            }
            Structure::Places(places)
        }
    };
    files.iter().map(of_file).collect()
}

/// The differences, without verdicts, and the first of them that parsing would hide.
pub(super) fn places(file: &FileChange, readers: &Readers<'_>) -> Result<(Places, Option<RawReason>), RawReason> {
    if !matches!(file.role, Role::Recording | Role::Conformance) {
        return Err(RawReason::NotARecording);
    }
    let (old, new) = file.old.as_ref().zip(file.new.as_ref()).ok_or(RawReason::OneRevision)?;
    let (new, old) = (Json::parse(new)?, Json::parse(old)?);
    Ok(places::compare(Both { old: &old, new: &new }, &readers.of_file(file), readers.deadline))
}

/// Whether a place says what was asked, or whether it was refused.
pub(super) fn is_decisive(place: &str) -> bool {
    matches!(place, "/request/method" | "/request/path" | "/response/status" | "/result/exit")
}

/// Why a file's JSON cannot be taken at its word.
pub(super) fn flaw(bytes: &[u8]) -> Option<RawReason> {
    Json::parse(bytes).err()
}

/// Which assertions are judged on which recording.
pub(super) struct Readers<'a> {
    by_path: Both<HashMap<String, Vec<&'a Assertion<'a>>>>,
    /// One for all the recordings, so that many slow ones cost no more than one.
    deadline: Deadline,
}

impl<'a> Readers<'a> {
    pub fn of(assertions: &'a Both<Vec<Assertion<'a>>>) -> Self {
        let by_path = Both { old: &assertions.old, new: &assertions.new }.map(|assertions| {
            let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
            for assertion in assertions {
                let declared = assertion.expected.iter().map(|failure| failure.fixture.as_str());
                let named = assertion.fixture.into_iter().chain(assertion.fires_on).chain(declared);
                for path in named.take(MOST_RECORDINGS).filter_map(recording_path) {
                    by_path.entry(path).or_default().push(assertion);
                }
            }
            by_path
        });
        Self { by_path, deadline: Deadline::soon() }
    }

    /// The new revision's, then the old one's: what is no longer read matters as much as what is.
    fn of_file(&self, file: &FileChange) -> Vec<&'a Assertion<'a>> {
        let (old, new) = (self.by_path.old.get(file.path_before()), self.by_path.new.get(&file.path));
        new.into_iter().chain(old).flatten().copied().collect()
    }
}

impl Places {
    /// One line for the differences that are not listed, where there are any.
    pub fn folded(&self) -> Option<String> {
        let varying = listed(self.varying.iter().map(|place| label(place)), 3);
        let parts = [
            self.rerecorded.then(|| "recorded_from".to_owned()),
            (!self.varying.is_empty()).then(|| format!("{varying} (declared to vary)")),
            self.reformatted.then(|| "layout".to_owned()),
            (self.more > 0).then(|| counted(self.more, "more place")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let lead = if self.differences.is_empty() { "Changed only" } else { "Also changed" };
        (!parts.is_empty()).then(|| format!("{lead}: {}", parts.join("; ")))
    }

    pub(super) fn is_layout_only(&self) -> bool {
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

#[cfg(test)]
mod tests;
