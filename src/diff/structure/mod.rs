//! A recording's differences by place, rather than by line.

mod difference;
mod entries;
mod json;
mod marks;
mod places;

use std::cell::LazyCell;
use std::collections::HashMap;

pub(super) use self::difference::is_decisive;
pub use self::difference::{Difference, DifferenceKind, Places, RawReason, Reader};
use self::json::Json;
use super::text::Deadline;
use super::{Both, FileChange};
use crate::checks::proofs;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::{Plugin, recording_path};

/// An assertion is marked in this many of its recordings, so that its places cost no more than their number.
const MOST_RECORDINGS: usize = 16;

/// How a file is best shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Structure {
    Places(Places),
    /// Show the text diff instead, and say why.
    Raw(RawReason),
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
    let structures = files.iter().map(|file| match places(file, &readers) {
        Err(reason) | Ok(Places { hidden: Some(reason), .. }) => Structure::Raw(reason),
        Ok(places) if places.is_layout_only() => Structure::Raw(RawReason::Layout),
        Ok(mut places) => {
            for reader in places.differences.iter_mut().flat_map(|difference| &mut difference.readers) {
                reader.outcome = outcomes.get(&(reader.kind, reader.id.clone())).copied();
            }
            Structure::Places(places)
        }
    });
    structures.collect()
}

/// The differences, without verdicts.
pub(super) fn places(file: &FileChange, readers: &Readers<'_>) -> Result<Places, RawReason> {
    if !file.role.is_recording() {
        return Err(RawReason::NotARecording);
    }
    let (old, new) = file.old.as_ref().zip(file.new.as_ref()).ok_or(RawReason::OneRevision)?;
    let (new, old) = (Json::parse(new)?, Json::parse(old)?);
    Ok(places::compare(Both { old: &old, new: &new }, &readers.of_file(file), readers.deadline))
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
        let by_path = assertions.as_ref().map(|assertions| {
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

#[cfg(test)]
mod tests;
