//! Signs a release, and writes its two files.

use std::path::Path;

use super::swap::write_together;
use crate::actions::signing::{PublicKey, SigningKey};
use crate::catalogue::Commit;
use crate::catalogue::index::{INDEX_FILE, SIGNATURE_FILE};
use crate::catalogue::layout::PUBLIC_KEY_FILE;
use crate::error::{Context, Error, Result};
use crate::git::Repository;
use crate::limits;
use crate::report::Release;

/// Writes the index and its signature. However it is stopped, `out` holds a pair that matches, or neither.
pub fn publish(repository: &Repository, release: &mut Release, key: &SigningKey, out: &Path) -> Result<()> {
    if let Some(obstacle) = release.obstacles.iter().rev().max_by_key(|obstacle| obstacle.outcome) {
        return Err(obstacle.clone());
    }
    let index = release.index.render();
    let signature = key.sign(index.as_bytes())?;
    if let Some(committed) = committed_key(repository, release.commit)? {
        committed.verify(index.as_bytes(), signature.as_bytes()).map_err(|_| {
            Error::refused(format!(
                "the signing key is not the one in {PUBLIC_KEY_FILE}, so clients would refuse this release"
            ))
            .hint("Sign with the matching key.")
        })?;
    }
    write_together(out, &[(SIGNATURE_FILE, &signature), (INDEX_FILE, &index)])
        .could_not(format_args!("write the release to {}", out.display()))
        .map_err(|error| error.hint("Give --out a new folder that can be written."))?;
    release.written_to = Some(out.display().to_string());
    Ok(())
}

/// What clients verify with, where the catalogue has committed it.
pub(super) fn committed_key(repository: &Repository, commit: Commit) -> Result<Option<PublicKey>> {
    let objects = repository.objects();
    let blob = objects.listing(commit, |path| path == PUBLIC_KEY_FILE)?.pop().and_then(|file| file.new);
    let parse = |blob| PublicKey::parse(objects.file(blob, limits::SMALL_FILE)?.bytes().map_or(&[][..], |bytes| bytes));
    blob.map(parse).transpose().map_err(|error| error.about(PUBLIC_KEY_FILE))
}
