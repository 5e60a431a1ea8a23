//! Everything that a review is made with.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::judges::Bench;
use super::{JudgeChoice, Snapshot, Subject, parallel};
use crate::catalogue::{Commit, Target};
use crate::checks::PublishedSchema;
use crate::error::{Context, Error, Result};
use crate::forge::Forge;
use crate::git::origins::{FetchOptions, Origins};
use crate::git::{Branch, Checkout};
use crate::http::{Client, ClientOptions};
use crate::tools::Toolbox;
use crate::user::Dirs;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub judge: JudgeChoice,
    pub schema: Option<PathBuf>,
    pub offline: bool,
    pub jobs: Option<NonZero<usize>>,
}

/// News of long work, for whoever has a terminal to show it on.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Counted { doing: &'static str, done: usize, total: usize },
    Installing(&'a Target),
}

pub struct Workspace {
    pub checkout: Checkout,
    pub http: Client,
    pub origins: Origins,
    pub toolbox: Toolbox,
    pub dirs: Dirs,
    pub(super) judge: JudgeChoice,
    pub(super) bench: Bench,
    pub(super) schema: Option<PublishedSchema>,
    forge: OnceLock<Result<Option<Forge>>>,
    workers: usize,
    on_progress: Box<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Workspace {
    pub fn open(folder: &Path, dirs: Dirs, options: Options) -> Result<Self> {
        let checkout = Checkout::open(folder)?;
        let routes = checkout.routes()?.with_variables(|name| std::env::var(name).ok());
        let per_host = options.jobs.map_or(ClientOptions::PER_HOST, NonZero::get);
        let http = Client::with(ClientOptions { per_host, ..ClientOptions::new(routes) });
        let fetching = FetchOptions::new(dirs.cache.clone(), http.clone());
        // Twice one host's share, so that judging overlaps fetching and one slow host holds up no other.
        let when_unbounded =
            if options.offline { std::thread::available_parallelism().map_or(2, NonZero::get) } else { 2 * per_host };
        let schema = options.schema.map(|path| {
            let bytes = std::fs::read(&path).could_not(format_args!("read {}", path.display()));
            PublishedSchema::parse(&bytes.map_err(|error| error.hint("Give --schema a JSON Schema file."))?)
        });
        Ok(Self {
            toolbox: Toolbox::from_env(&dirs).through(http.clone()),
            origins: Origins::new(FetchOptions { offline: options.offline, ..fetching }),
            http,
            workers: options.jobs.map_or(when_unbounded, NonZero::get),
            judge: options.judge,
            bench: Bench::default(),
            forge: OnceLock::new(),
            schema: schema.transpose()?,
            on_progress: Box::new(|_| {}),
            checkout,
            dirs,
        })
    }

    #[must_use]
    pub fn reporting(self, on_progress: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }

    /// The forge that the checkout's remote is on, if any. It opens no connection.
    pub fn forge(&self) -> Result<Option<&Forge>> {
        let discover = || match self.checkout.repository()?.remote_url() {
            Some(remote) => {
                Ok(Forge::discover(Some(&remote), &self.dirs.cache)?.map(|forge| forge.through(self.http.clone())))
            }
            // Heads are fetched from the remote, so without one there are no pull requests to read.
            None => Ok(None),
        };
        self.forge.get_or_init(discover).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    pub fn snapshot_at(&self, commit: Commit) -> Result<Arc<Snapshot>> {
        Snapshot::read(&self.checkout.repository()?.objects().tree(commit)?).map(Arc::new)
    }

    pub fn work_tree(&self) -> Result<Arc<Snapshot>> {
        Ok(Arc::new(Snapshot::of(self.checkout.work_tree()?)))
    }

    /// The default branch and the catalogue on it: what every change is a change to.
    pub fn base(&self) -> Result<(Branch, Arc<Snapshot>)> {
        let branch = self.checkout.repository()?.default_branch()?;
        let snapshot = self.snapshot_at(branch.tip)?;
        if snapshot.files.0.is_empty() {
            return Err(Error::undecided(format!(
                "{} holds no catalogue on {}",
                self.checkout.root.display(),
                branch.name
            ))
            .hint("Run this in a clone of the catalogue, name one with -C, or try `lfreview demo`."));
        }
        Ok((branch, snapshot))
    }

    /// Makes the next verdict on these rest on what their origins hold then, and not on an earlier answer.
    pub fn forget_origins<'a>(&self, subjects: impl IntoIterator<Item = &'a Subject>) {
        for listed in subjects.into_iter().filter_map(|subject| subject.new.as_ref()) {
            self.origins.forget(listed.origin());
        }
    }

    pub(super) fn report(&self, progress: Progress<'_>) {
        (self.on_progress)(progress);
    }

    /// Runs a job that may wait on an origin for each item, and reports as they finish.
    pub fn for_each<T: Sync, R: Send>(&self, doing: &'static str, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let finished = AtomicUsize::new(0);
        self.report(Progress::Counted { doing, done: 0, total: items.len() });
        parallel::map(items, self.workers, |item| {
            let result = job(item);
            self.report(Progress::Counted {
                doing,
                done: finished.fetch_add(1, Ordering::Relaxed) + 1,
                total: items.len(),
            });
            result
        })
    }
}
