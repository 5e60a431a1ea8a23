//! One origin's bare repository on disk.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;

use super::refs::Refs;
use crate::catalogue::{Commit, Origin};
use crate::error::{Context, Result};
use crate::git::Objects;
use crate::git::objects::HASH;
use crate::limits;
use crate::plugin::Digest;
use crate::user::folder::{Kept, ORIGINS_FOLDER, bytes_in, files_in};

/// Within the cache.
pub(super) const REFS_FILE: &str = "packed-refs";
/// A size limit, then the tips whose history was found to be over it.
const TOO_LARGE_FILE: &str = "too-large";
/// Each fetch adds a pack. Past this many the origin is fetched whole again.
const MOST_PACKS: usize = 24;

/// The folder of one origin. Its refs promise that its packs hold their whole history.
#[derive(Clone, Debug)]
pub(super) struct Store {
    pub folder: PathBuf,
    /// Removes a folder outside the cache when the last clone is dropped.
    temporary: Option<Arc<TempDir>>,
}

impl Store {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, temporary: None }
    }

    pub fn for_origin(cache: &Path, origin: &Origin) -> Self {
        let name = format!("{}.git", &Digest::of(origin.as_str().as_bytes()).hex()[..32]);
        Self::at(cache.join(ORIGINS_FOLDER).join(name))
    }

    /// One that no other process can lock or clear.
    pub fn temporary() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("lfreview-origin-").tempdir()?;
        Ok(Self { folder: folder.path().to_owned(), temporary: Some(Arc::new(folder)) })
    }

    pub fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    pub fn packs(&self) -> PathBuf {
        self.folder.join("objects/pack")
    }

    pub fn size(&self) -> u64 {
        bytes_in(&self.packs())
    }

    /// Keeps other processes from writing here. The system releases it if this one dies, but not if it is
    /// stopped, so the wait ends after `patience`, with `WouldBlock`.
    pub fn lock(&self, patience: Duration) -> io::Result<File> {
        fs::create_dir_all(self.packs())?;
        let (folder, started) = (File::open(&self.folder)?, Instant::now());
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(folder),
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => std::thread::sleep(patience / 100),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// `None` where the origin was never fetched, or the record of it is damaged.
    pub fn refs(&self) -> Option<Refs> {
        let file = File::open(self.folder.join(REFS_FILE)).ok()?;
        let fetched = file.metadata().ok()?.modified().ok()?;
        Refs::parse(&io::read_to_string(file).ok()?, fetched)
    }

    pub fn last_fetched(&self) -> Option<SystemTime> {
        fs::metadata(self.folder.join(REFS_FILE)).ok()?.modified().ok()
    }

    /// The refs whose history a fetch can build on. Where there are none, the folder is emptied.
    pub fn reusable_refs(&self, afresh: bool, most_bytes: u64) -> io::Result<Option<Refs>> {
        let (packs, mut unwanted): (Vec<_>, Vec<_>) = files_in(&self.packs()).into_iter().partition(is_pack);
        let overgrown = packs.len() > 2 * MOST_PACKS || packs.iter().map(|pack| pack.bytes).sum::<u64>() > most_bytes;
        let refs = if afresh || overgrown { None } else { self.refs() };
        if refs.is_none() {
            // The refs go first: they promise that the packs are whole.
            let _ = fs::remove_file(self.folder.join(REFS_FILE));
            unwanted.extend(packs);
        }
        for file in unwanted {
            fs::remove_file(file.path)?;
        }
        Ok(refs)
    }

    pub fn record(&self, refs: &Refs, before: Option<&Refs>) -> io::Result<()> {
        let path = self.folder.join(REFS_FILE);
        match before {
            Some(before) if before.is_same_as(refs) => return File::open(&path)?.set_modified(refs.fetched),
            Some(_) => {}
            None => {
                fs::create_dir_all(self.folder.join("refs"))?;
                fs::write(self.folder.join("HEAD"), "ref: refs/heads/main\n")?;
            }
        }
        self.replace(&path, &refs.text())
    }

    /// So that the same history is not downloaded again, only to be refused again. A failure costs only that.
    pub fn remember_too_large(&self, tips: &BTreeSet<Commit>, most_bytes: u64) {
        let tips: String = tips.iter().map(|tip| format!(" {tip}")).collect();
        let _ = self.replace(&self.folder.join(TOO_LARGE_FILE), &format!("{most_bytes}{tips}"));
    }

    pub fn is_known_too_large(&self, tips: &BTreeSet<Commit>, most_bytes: u64) -> bool {
        let text = fs::read_to_string(self.folder.join(TOO_LARGE_FILE)).unwrap_or_default();
        let Some(known) = text.strip_prefix(&format!("{most_bytes} ")) else { return false };
        known.split(' ').all(|tip| tip.parse().is_ok_and(|tip| tips.contains(&tip)))
    }

    pub fn objects(&self) -> Result<Objects> {
        let options = gix::odb::store::init::Options {
            slots: gix::odb::store::init::Slots::Given(2 * MOST_PACKS as u16),
            use_multi_pack_index: false,
            alloc_limit_bytes: usize::try_from(limits::GIT_OBJECT).ok(),
            current_dir: Some(self.folder.clone()),
            ..Default::default()
        };
        let objects = gix::odb::at_opts(self.folder.join("objects"), HASH, [], options);
        objects.map(Objects::new).could_not(format_args!("open {}", self.folder.display()))
    }

    /// Whether a pack or its index fails its checksum. It reads them all.
    pub fn is_damaged(&self) -> bool {
        files_in(&self.packs()).iter().any(|file| is_pack(file) && has_its_checksum(file) != Some(true))
    }

    fn replace(&self, path: &Path, text: &str) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.packs())?;
        file.as_file_mut().write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

fn is_pack(file: &Kept) -> bool {
    file.path.extension().is_some_and(|extension| extension == "pack" || extension == "idx")
}

/// Packs and their indexes both end with the hash of all that comes before.
fn has_its_checksum(pack: &Kept) -> Option<bool> {
    let (mut file, mut stated) = (File::open(&pack.path).ok()?, [0; 20]);
    let hashed = pack.bytes.checked_sub(stated.len() as u64)?;
    let computed =
        gix::hash::bytes(&mut file, hashed, HASH, &mut gix::progress::Discard, &AtomicBool::new(false)).ok()?;
    file.read_exact(&mut stated).ok()?;
    Some(computed.as_bytes() == stated)
}
