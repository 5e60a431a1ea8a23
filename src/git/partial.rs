//! Fetches what a partial clone lacks, when it is needed, as git does.

use std::process::Command;
use std::sync::Mutex;

use gix::ObjectId;
use gix::objs::Exists;

use super::GitConfig;
use super::program::{WorkFolder, run};
use super::transfer::FETCH;
use crate::error::{Error, Result};
use crate::parallel::lock;

/// The remotes that have promised the objects which a clone made with `--filter` left out.
pub(super) struct Promisor {
    folder: WorkFolder,
    remotes: Vec<String>,
    offline: bool,
    /// Threads that miss the same object wait for one fetch.
    fetching: Mutex<()>,
}

impl Promisor {
    pub fn of(folder: &WorkFolder, config: &GitConfig, offline: bool) -> Option<Self> {
        let marked = config.subsections("remote", "promisor").into_iter().map(|(name, _)| name);
        let marked = marked.filter(|name| config.boolean(&format!("remote.{name}.promisor")) == Some(true));
        let remotes: Vec<String> = marked.chain(config.get("extensions.partialclone")).map(str::to_owned).collect();
        if remotes.is_empty() {
            return None;
        }
        Some(Self { folder: folder.clone(), remotes, offline, fetching: Mutex::default() })
    }

    /// A git that fetches what it lacks by itself, where that is allowed.
    pub fn lazy_git(&self) -> Option<Command> {
        if self.offline { None } else { Some(self.folder.unattended_git()) }
    }

    /// Fetches those of `ids` that `store` lacks, in one request.
    pub fn supply(&self, store: &gix::odb::Handle, mut ids: Vec<ObjectId>) -> Result<()> {
        ids.retain(|id| !store.exists(id));
        if ids.is_empty() {
            return Ok(());
        }
        let _one_fetch = lock(&self.fetching);
        let mut outcome = Ok(());
        for remote in &self.remotes {
            let wanted: String = ids.iter().filter(|id| !store.exists(id)).map(|id| format!("{id}\n")).collect();
            if wanted.is_empty() {
                return Ok(());
            }
            let Some(mut git) = self.lazy_git() else {
                return Err(Error::undecided("offline: this partial clone lacks files that are needed")
                    .hint("Run again without --offline, which fetches them."));
            };
            // The server must not assume that we hold the files of the commits that we hold.
            git.args(["-c", "fetch.negotiationAlgorithm=noop"]).args(FETCH).args(["--filter=blob:none", "--", remote]);
            let fetched =
                run(&mut git, wanted.as_bytes(), &format!("fetch from {remote} what this partial clone lacks"));
            outcome = fetched
                .map(drop)
                .map_err(|error| error.hint(format!("See that `git fetch {remote}` works without a prompt.")));
        }
        outcome
    }
}
