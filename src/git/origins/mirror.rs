//! One origin's bare repository in the cache.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gix::protocol::handshake::Ref;

use crate::catalogue::{Commit, Origin};
use crate::error::{Context, Error, Result};
use crate::git::Objects;
use crate::git::objects::{HASH, commit_id};
use crate::limits;
use crate::plugin::{Digest, Plugin};

/// Each fetch adds a pack. Past this many the origin is fetched whole again.
const MOST_PACKS: usize = 24;

pub(super) const REFS_FILE: &str = "packed-refs";
const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
/// The origin's `HEAD`, kept among the refs so that one rename replaces them all.
const DEFAULT_BRANCH: &str = "refs/remotes/origin/HEAD";

/// What an origin's branches and tags pointed at, and when.
#[derive(Clone, Debug)]
pub(super) struct Refs {
    by_name: BTreeMap<String, Commit>,
    fetched: SystemTime,
}

impl Refs {
    pub fn advertised(refs: &[Ref]) -> Self {
        let mut by_name = BTreeMap::new();
        for (name, target, peeled) in refs.iter().map(Ref::unpack) {
            let Some(commit) = peeled.or(target).map(commit_id) else { continue };
            if name == "HEAD" {
                by_name.insert(DEFAULT_BRANCH.to_owned(), commit);
            } else if [BRANCHES, TAGS].iter().any(|prefix| name.starts_with(prefix.as_bytes()))
                && gix::validate::reference::name(name).is_ok()
            {
                by_name.insert(name.to_string(), commit);
            }
        }
        let mut refs = Self { by_name, fetched: SystemTime::now() };
        // A detached `HEAD` is no branch, and so vouches for nothing.
        if refs.by_name.get(DEFAULT_BRANCH).is_some_and(|head| refs.tips().all(|tip| tip != *head)) {
            refs.by_name.remove(DEFAULT_BRANCH);
        }
        refs
    }

    pub fn tips(&self) -> impl Iterator<Item = Commit> {
        self.by_name.iter().filter(|(name, _)| name.starts_with(BRANCHES)).map(|(_, tip)| *tip)
    }
}

/// The folder of one origin.
#[derive(Clone, Debug)]
pub(super) struct Store(pub PathBuf);

impl Store {
    pub fn for_origin(cache: &Path, origin: &Origin) -> Self {
        Self(super::cache::folder(cache).join(format!("{}.git", &Digest::of(origin.as_str().as_bytes()).hex()[..32])))
    }

    pub fn packs(&self) -> PathBuf {
        self.0.join("objects/pack")
    }

    pub fn size(&self) -> u64 {
        super::cache::files_in(&self.packs()).iter().map(|(_, size)| size).sum()
    }

    /// Keeps other processes from writing here. The system releases it if this one dies.
    pub fn lock(&self) -> Result<fs::File> {
        let lock = fs::create_dir_all(self.packs()).and_then(|()| fs::File::open(&self.0));
        lock.and_then(|folder| folder.lock().map(|()| folder)).could_not(format_args!("prepare {}", self.0.display()))
    }

    /// `None` where the origin was never fetched, or the record of it is damaged.
    pub fn refs(&self) -> Option<Refs> {
        let file = fs::File::open(self.0.join(REFS_FILE)).ok()?;
        let fetched = file.metadata().ok()?.modified().ok()?;
        let text = std::io::read_to_string(file).ok()?;
        let by_name = text.lines().map(|line| {
            let (commit, name) = line.split_once(' ')?;
            Some((name.to_owned(), commit.parse().ok()?))
        });
        Some(Refs { by_name: by_name.collect::<Option<_>>()?, fetched }).filter(|_| text.ends_with('\n'))
    }

    /// The refs whose history a fetch can build on. Where there are none, the folder is emptied.
    pub fn reusable_refs(&self, afresh: bool, most_bytes: u64) -> Result<Option<Refs>> {
        let files = super::cache::files_in(&self.packs());
        let (packs, leftovers): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|(path, _)| path.extension().is_some_and(|extension| extension == "pack" || extension == "idx"));
        let overgrown = packs.len() > 2 * MOST_PACKS || packs.iter().map(|(_, size)| size).sum::<u64>() > most_bytes;
        let refs = self.refs().filter(|_| !afresh && !overgrown);
        if refs.is_none() {
            // The refs go first: they promise that the packs are whole.
            let _ = fs::remove_file(self.0.join(REFS_FILE));
        }
        for (path, _) in leftovers.into_iter().chain(packs.into_iter().filter(|_| refs.is_none())) {
            fs::remove_file(path).could_not(format_args!("remove {}", path.display()))?;
        }
        Ok(refs)
    }

    /// Saves the refs, less any tag whose commit was not fetched because no branch holds it.
    pub fn record(&self, refs: &mut Refs, before: Option<&Refs>) -> Result<()> {
        if refs.by_name.keys().any(|name| name.starts_with(TAGS)) {
            let objects = self.objects()?;
            refs.by_name.retain(|name, commit| !name.starts_with(TAGS) || objects.is_commit(*commit));
        }
        let path = self.0.join(REFS_FILE);
        let write = || {
            if before.is_some_and(|before| before.by_name == refs.by_name) {
                return fs::File::open(&path)?.set_modified(refs.fetched);
            }
            if before.is_none() {
                fs::create_dir_all(self.0.join("refs"))?;
                fs::write(self.0.join("HEAD"), "ref: refs/heads/main\n")?;
            }
            let mut file = tempfile::NamedTempFile::new_in(self.packs())?;
            let lines: String = refs.by_name.iter().map(|(name, commit)| format!("{commit} {name}\n")).collect();
            file.write_all(lines.as_bytes())?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().could_not(format_args!("write {}", path.display()))
    }

    pub fn read<T>(&self, refs: Arc<Refs>, read: impl Fn(&Mirror) -> Result<T>) -> Result<T> {
        // gix trusts the offsets in a pack's index, and panics on some damaged ones.
        let attempt = catch_unwind(AssertUnwindSafe(|| read(&Mirror { objects: self.objects()?, refs })));
        attempt.unwrap_or_else(|_| Err(Error::undecided("the cached objects are damaged")))
    }

    fn objects(&self) -> Result<Objects> {
        let options = gix::odb::store::init::Options {
            slots: gix::odb::store::init::Slots::Given(2 * MOST_PACKS as u16),
            use_multi_pack_index: false,
            alloc_limit_bytes: usize::try_from(limits::GIT_OBJECT).ok(),
            current_dir: Some(self.0.clone()),
            ..Default::default()
        };
        let objects = gix::odb::at_opts(self.0.join("objects"), HASH, [], options);
        objects.map(Objects::new).could_not(format_args!("open {}", self.0.display()))
    }
}

/// An origin as it was when it last answered.
pub struct Mirror {
    pub objects: Objects,
    refs: Arc<Refs>,
}

/// Which of an origin's branches hold a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    DefaultBranch,
    OtherBranch,
    NoBranch,
}

impl Mirror {
    /// The tip of the default branch.
    pub fn head(&self) -> Option<Commit> {
        self.refs.by_name.get(DEFAULT_BRANCH).copied()
    }

    pub fn fetched(&self) -> SystemTime {
        self.refs.fetched
    }

    /// Found by walking the branches, since an object that is merely in the cache proves nothing.
    pub fn holding(&self, commit: Commit) -> Result<Holding> {
        Ok(if self.objects.reaches(self.head(), commit)? {
            Holding::DefaultBranch
        } else if self.objects.reaches(self.refs.tips(), commit)? {
            Holding::OtherBranch
        } else {
            Holding::NoBranch
        })
    }

    /// The commit that a person means by a full id, a branch, a tag, `HEAD` or an id's first digits.
    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        let digits = revision.trim().to_ascii_lowercase();
        if let Ok(commit) = digits.parse() {
            return Ok(commit);
        }
        if revision == "HEAD" {
            return self.head().ok_or_else(|| {
                Error::refused("it has no default branch")
                    .hint("Push the plugin to it first, or name a branch with --to.")
            });
        }
        let names = [BRANCHES, TAGS].map(|prefix| format!("{prefix}{revision}"));
        let mut meant: Vec<Commit> = names.iter().filter_map(|name| self.refs.by_name.get(name).copied()).collect();
        // Digits compete with names, so that a branch named like an id cannot stand in for it.
        if digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let held: Vec<Commit> = self.objects.ancestry(self.refs.tips()).collect::<Result<_>>()?;
            meant.extend(held.into_iter().filter(|commit| commit.to_string().starts_with(&digits)));
        }
        meant.dedup();
        match meant[..] {
            [only] => Ok(only),
            [] => Err(Error::refused(format!("no branch holds a commit or tag `{revision}`"))),
            _ => {
                Err(Error::refused(format!("`{revision}` could mean more than one commit")).hint("Give all 40 digits."))
            }
        }
    }

    pub fn plugin(&self, commit: Commit) -> Result<Plugin> {
        Plugin::read(&self.objects.tree(commit)?)
    }
}
