//! A client's rules for a published index.

use std::fs;
use std::path::Path;

use crate::actions::signing::PublicKey;
use crate::catalogue::index::Index;
use crate::error::{Context, Error, Result};

pub fn read_index(path: &Path) -> Result<Index> {
    let bytes = read(path).map_err(|error| error.hint("Check the path. A first release has no previous index."))?;
    Index::parse(&bytes).map_err(|error| error.about(path.display()))
}

/// The index, if a client that has seen `previous` would accept it.
pub fn verify(index: &Path, key: &Path, previous: Option<&Index>) -> Result<Index> {
    let key = PublicKey::parse(&read(key)?)?;
    let (content, signature) = (read(index)?, read(&index.with_added_extension("sig"))?);
    key.verify(&content, &signature)?;
    let index = Index::parse(&content)?;
    if let Some(previous) = previous.filter(|previous| index.serial < previous.serial) {
        return Err(Error::refused(format!(
            "this is a rollback: its serial is {}, and {} was seen before",
            index.serial, previous.serial
        ))
        .hint("Fetch the latest release."));
    }
    match index.faults().into_iter().next() {
        Some(fault) => Err(Error::refused(fault).hint("Make the release again with `lfreview release`.")),
        None => Ok(index),
    }
}

/// A client refuses a release that lacks either file, so a file that cannot be read is a refusal.
fn read(path: &Path) -> Result<Vec<u8>> {
    let read = fs::read(path).could_not(format_args!("read {}", path.display()));
    read.map_err(|error| {
        Error::refused(error.message)
            .hint("Check the path; a signature lies beside its index, named with `.sig` added.")
    })
}
