//! The handles that a review is made with, and running jobs side by side.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::proposal::Changeset;
use super::{JudgeChoice, Judges, Listed, Proposal, Snapshot, Subject};
use crate::catalogue::layout::{is_documentation, read_files};
use crate::catalogue::{Commit, Origin, Target};
use crate::error::{Error, Result};
use crate::forge::{Forge, git_login};
use crate::git::origins::{FetchOptions, Origins};
use crate::git::{Branch, Checkout};
use crate::http::{Client, ClientOptions};
use crate::parallel;
use crate::registry::Registries;
use crate::tools::Toolbox;
use crate::user::Dirs;

/// What the command line says of how to review.
#[derive(Clone, Default)]
pub struct Options {
    pub judge: JudgeChoice,
    pub schema: Option<PathBuf>,
    pub contract: Option<PathBuf>,
    pub offline: bool,
    /// Whether to ask registries. `None` asks them wherever origins are asked.
    pub images: Option<bool>,
    pub jobs: Option<NonZero<usize>>,
    pub on_activity: Option<OnActivity>,
}

/// News of long work, for whoever has a terminal to show it on.
#[derive(Clone, Copy, Debug)]
pub enum Activity<'a> {
    Counted { doing: &'static str, done: usize, total: usize },
    Installing(&'a Target),
}

pub type OnActivity = Arc<dyn Fn(Activity<'_>) + Send + Sync>;

/// One checkout of the catalogue, and the ways to reach everything that it names. It holds no review.
pub struct Workspace {
    pub checkout: Checkout,
    pub http: Client,
    pub origins: Origins,
    pub registries: Registries,
    pub toolbox: Arc<Toolbox>,
    pub dirs: Dirs,
    pub judges: Judges,
    forge: OnceLock<Result<Option<Forge>>>,
    images: Option<bool>,
    workers: usize,
    on_activity: Option<OnActivity>,
}

impl Workspace {
    pub fn open(folder: &Path, dirs: Dirs, options: Options) -> Result<Self> {
        let checkout = Checkout::open(folder, options.offline)?;
        let routes = checkout.routes().with_variables(|name| std::env::var(name).ok());
        let per_host = options.jobs.map_or(ClientOptions::PER_HOST, NonZero::get);
        let http = Client::with(ClientOptions { per_host, git_login: git_login(), ..ClientOptions::new(routes) });
        let fetching = FetchOptions::new(dirs.cache.clone(), http.clone());
        // Twice one host's share, so that judging overlaps fetching.
        let when_unbounded =
            if options.offline { std::thread::available_parallelism().map_or(2, NonZero::get) } else { 2 * per_host };
        let toolbox = Arc::new(Toolbox::from_env(&dirs).through(http.clone()));
        Ok(Self {
            judges: Judges::new(&options, toolbox.clone(), &dirs.cache, &http)?,
            toolbox,
            origins: Origins::new(FetchOptions { offline: options.offline, ..fetching }),
            registries: Registries::new(http.clone(), &dirs.cache, options.offline),
            http,
            workers: options.jobs.map_or(when_unbounded, NonZero::get).min(most_workers()),
            forge: OnceLock::new(),
            images: options.images,
            on_activity: options.on_activity,
            checkout,
            dirs,
        })
    }

    /// For a plugin that is read from its origin.
    pub(super) fn asks_registries(&self) -> bool {
        self.images != Some(false)
    }

    /// For a plugin in a folder, whose check needs no network unless the user wants it to.
    pub(super) fn was_told_to_ask_registries(&self) -> bool {
        self.images == Some(true)
    }

    /// The forge that the catalogue's remote is on, if any. It opens no connection.
    pub fn forge(&self) -> Result<Option<&Forge>> {
        let discover = || {
            let repository = self.checkout.repository()?;
            // Heads are fetched from the remote, so without one there are no pull requests to read.
            for url in repository.catalogue_remote().into_iter().flat_map(|remote| repository.urls_of(remote)) {
                if let Some(forge) = Forge::discover(Some(&url), &self.dirs.cache)? {
                    return Ok(Some(forge.through(self.http.clone())));
                }
            }
            Ok(None)
        };
        self.forge.get_or_init(discover).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// Ends its child processes and removes its temporary folders. For a process that is about to end.
    pub fn close(&self) {
        self.judges.stop();
        self.origins.forget_all();
    }

    pub fn snapshot_at(&self, commit: Commit) -> Result<Arc<Snapshot>> {
        Ok(Arc::new(Snapshot::of(read_files(&self.checkout.repository()?.objects().tree(commit)?)?)))
    }

    pub fn work_tree(&self) -> Result<Arc<Snapshot>> {
        Ok(Arc::new(Snapshot::of(self.checkout.work_tree()?)))
    }

    /// The default branch and the catalogue on it: what every change is a change to.
    pub fn base(&self) -> Result<(Branch, Arc<Snapshot>)> {
        self.base_at(self.checkout.repository()?.default_branch()?)
    }

    /// The same, for a caller that knows the default branch already.
    pub(super) fn base_at(&self, branch: Branch) -> Result<(Branch, Arc<Snapshot>)> {
        let snapshot = self.snapshot_at(branch.tip)?;
        if snapshot.files.0.keys().all(|path| is_documentation(path)) {
            let why = format!("{} holds no catalogue on {}", self.checkout.root.display(), branch.name);
            let hint = "Run this in a clone of the catalogue, name one with -C, or try `lfreview demo`.";
            return Err(Error::undecided(why).hint(hint));
        }
        Ok((branch, snapshot))
    }

    /// What merging `head` into `base`, whose catalogue is `before`, would change.
    pub fn proposal_of(&self, before: &Arc<Snapshot>, base: Commit, head: Commit) -> Result<Proposal> {
        Ok(Proposal::new(Arc::clone(before), Changeset::of_commit(self.checkout.repository()?, base, head)?))
    }

    /// Asks origins ahead of need. Whoever visits one later gets its answer, or its failure.
    pub(super) fn fetch_origins(&self, origins: &[Origin]) {
        let fetch = |origin: &Origin| self.origins.visit(origin, |_| Ok(())).is_ok();
        self.for_each_origin("fetching", origins, |origin| Some(origin.clone()), fetch);
    }

    /// Makes the next verdict on these rest on what their origins hold then, and not on an earlier answer.
    pub fn forget_origins<'a>(&self, subjects: impl IntoIterator<Item = &'a Subject>) {
        for listed in subjects.into_iter().filter_map(|subject| subject.new.as_ref()) {
            self.origins.forget(listed.origin());
        }
    }

    /// Runs a job that may wait on an origin for each item, on a bounded number of threads.
    /// The results are in the order of the items.
    pub fn for_each<T: Sync, R: Send>(&self, doing: &'static str, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.for_each_origin(doing, items, |_| None, job)
    }

    /// Like [`for_each_origin`](Self::for_each_origin), for entries and pins.
    pub fn for_each_listed<R: Send>(
        &self,
        doing: &'static str,
        listed: &[Listed],
        job: impl Fn(&Listed) -> R + Sync,
    ) -> Vec<R> {
        self.for_each_origin(doing, listed, |listed| Some(listed.origin().clone()), job)
    }

    /// Like [`for_each`](Self::for_each), with the threads shared out among the hosts of the items' origins.
    pub(super) fn for_each_origin<T: Sync, R: Send>(
        &self,
        doing: &'static str,
        items: &[T],
        origin_of: impl Fn(&T) -> Option<Origin>,
        job: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let host_of = |item: &T| origin_of(item).map(|origin| origin.host().to_owned());
        let tell = |done: usize| {
            if let Some(on_activity) = &self.on_activity {
                on_activity(Activity::Counted { doing, done, total: items.len() });
            }
        };
        let finished = AtomicUsize::new(0);
        tell(0);
        parallel::map_fairly(items, self.workers, host_of, |item| {
            let result = job(item);
            tell(finished.fetch_add(1, Ordering::Relaxed) + 1);
            result
        })
    }
}

/// As many as the limit on open files has room for. It is 256 on macOS.
fn most_workers() -> usize {
    /// For the terminal, the checkout and the runtimes.
    const RESERVED: u64 = 64;
    /// A connection with a lock, a pack and its index; or a judge's pipes as it starts.
    const PER_WORKER: u64 = 8;

    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
    usize::try_from(limit.saturating_sub(RESERVED) / PER_WORKER).unwrap_or(usize::MAX).max(1)
}
