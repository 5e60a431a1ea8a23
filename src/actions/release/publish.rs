//! Signs a release, and writes its two files.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::Release;
use crate::actions::signing::{PublicKey, SigningKey};
use crate::catalogue::Commit;
use crate::catalogue::index::{INDEX_FILE, SIGNATURE_FILE};
use crate::catalogue::layout::PUBLIC_KEY_FILE;
use crate::error::{Context, Error, Result};
use crate::git::Repository;
use crate::limits;

impl Release {
    /// Writes the index and its signature, or neither.
    pub fn publish(&mut self, key: &SigningKey, out: &Path) -> Result<()> {
        if let Some(obstacle) = self.obstacles.iter().rev().max_by_key(|obstacle| obstacle.outcome) {
            return Err(obstacle.clone());
        }
        let index = self.index.render();
        let signature = key.sign(index.as_bytes())?;
        if let Some(committed) = &self.committed_key {
            committed.verify(index.as_bytes(), signature.as_bytes()).map_err(|_| {
                Error::refused(format!(
                    "the signing key is not the one in {PUBLIC_KEY_FILE}, so clients would refuse this release"
                ))
                .hint("Sign with the matching key.")
            })?;
        }
        write_both(out, [(SIGNATURE_FILE, &signature), (INDEX_FILE, &index)])
            .could_not(format_args!("write the release to {}", out.display()))
            .map_err(|error| error.hint("Give --out a folder that can be written."))?;
        self.written_to = Some(out.display().to_string());
        Ok(())
    }
}

/// Both are complete on disk before either gets its name. A new folder appears in one step.
fn write_both(out: &Path, files: [(&str, &str); 2]) -> std::io::Result<()> {
    let out = std::path::absolute(out)?;
    let home = if out.exists() { &out } else { out.parent().unwrap_or(&out) };
    fs::create_dir_all(home)?;
    let staging = tempfile::Builder::new().prefix(".release-").tempdir_in(home)?;
    let staged = staging.path().join("release");
    fs::create_dir(&staged)?;
    for (name, content) in files {
        let mut file = fs::File::create(staged.join(name))?;
        file.write_all(content.as_bytes()).and_then(|()| file.sync_all())?;
    }
    if home != out {
        match fs::rename(&staged, &out) {
            // Another release has made the folder meanwhile.
            Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => {}
            renamed => return renamed,
        }
    }
    // Two releases at once must not leave one's index beside the other's signature.
    let turn = fs::File::open(&out)?;
    turn.lock()?;
    if files.iter().any(|(name, _)| out.join(name).is_dir()) {
        return Err(std::io::ErrorKind::IsADirectory.into());
    }
    files.iter().try_for_each(|(name, _)| fs::rename(staged.join(name), out.join(name)))
}

pub(super) fn committed_key(repository: &Repository, commit: Commit) -> Result<Option<PublicKey>> {
    let objects = repository.objects();
    let blob = objects.listing(commit, |path| path == PUBLIC_KEY_FILE)?.pop().and_then(|file| file.new);
    let parse = |blob| PublicKey::parse(objects.file(blob, limits::SMALL_FILE)?.bytes().map_or(&[][..], |bytes| bytes));
    blob.map(parse).transpose().map_err(|error| error.about(PUBLIC_KEY_FILE))
}
