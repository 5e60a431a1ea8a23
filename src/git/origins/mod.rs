//! Plugins' repositories, fetched as anyone could fetch them, into a cache of bare repositories.

mod advertisement;
mod budget;
mod cache;
mod failure;
mod fetch;
mod http;
mod local;
mod mirror;
mod pack;
mod refs;
mod store;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub use self::cache::{CacheUse, clear_cache, measure_cache};
use self::failure::Failure;
pub use self::failure::THROTTLED;
use self::fetch::Fetch;
use self::mirror::Fetched;
pub use self::mirror::{Holding, Mirror};
use self::refs::Scope;
use self::store::Store;
use crate::catalogue::Origin;
use crate::error::Result;
use crate::finding::{Finding, Outcome};
use crate::http::{Client, Route};
use crate::limits;
use crate::parallel::lock;

/// How often a fetch is tried again, where that may help.
const RETRIES: u32 = 2;
/// Before asking a host that limits downloads again. It grows with each retry.
const THROTTLED_PAUSE: Duration = Duration::from_millis(500);

/// Where origins are kept, how they are reached, and what one may cost.
#[derive(Clone)]
pub struct FetchOptions {
    pub cache: PathBuf,
    pub client: Client,
    pub offline: bool,
    pub deadline: Duration,
    pub most_bytes: u64,
}

impl FetchOptions {
    pub fn new(cache: PathBuf, client: Client) -> Self {
        Self { cache, client, offline: false, deadline: limits::ORIGIN_TIME, most_bytes: limits::ORIGIN_BYTES }
    }
}

/// What one origin answered, shared by everyone who asks while it is on its way.
#[derive(Default)]
struct Answers {
    default_branch: OnceLock<Result<Fetched, Failure>>,
    all_branches: OnceLock<Result<Fetched, Failure>>,
}

impl Answers {
    fn fullest(&self) -> Option<Fetched> {
        [&self.all_branches, &self.default_branch].into_iter().find_map(|answer| answer.get()?.clone().ok())
    }
}

/// What a fetch builds on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Cache,
    EmptiedCache,
    TemporaryFolder,
}

/// Every origin, behind one cache. Many threads may visit at once.
pub struct Origins {
    options: FetchOptions,
    answers: Mutex<HashMap<Origin, Arc<Answers>>>,
    downloaded: AtomicU64,
    /// The forge has limited an anonymous download, and its token lifted that.
    forge_needs_token: AtomicBool,
}

impl Origins {
    pub fn new(options: FetchOptions) -> Self {
        Self { options, answers: Mutex::default(), downloaded: 0.into(), forge_needs_token: false.into() }
    }

    /// Reads from an origin as it is now. It is asked once, until [`forget`](Self::forget).
    ///
    /// `read` may be called again: with more branches, or, if it could not find its objects, with a fresh fetch.
    pub fn visit<T>(&self, origin: &Origin, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
        if self.options.offline {
            return self.visit_cached(origin, read);
        }
        let mut start = Start::Cache;
        loop {
            let answers = Arc::clone(lock(&self.answers).entry(origin.clone()).or_default());
            let result = self.fetch_and_read(origin, &answers, start, &read);
            let lacks_objects =
                matches!(&result, Err(Failure::Unreadable(error)) if error.outcome == Outcome::Undecided);
            start = match start {
                Start::Cache | Start::EmptiedCache if lacks_objects && self.was_cleared(origin) => {
                    Start::TemporaryFolder
                }
                Start::Cache if lacks_objects => Start::EmptiedCache,
                _ => return result.map_err(|failure| failure.finding(origin)),
            };
            // Unless another thread has begun again already.
            let mut all = lock(&self.answers);
            if all.get(origin).is_some_and(|current| Arc::ptr_eq(current, &answers)) {
                all.remove(origin);
            }
        }
    }

    /// Reads what an origin held when it was last fetched, without asking it.
    pub fn visit_cached<T>(&self, origin: &Origin, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
        let answered = lock(&self.answers).get(origin).and_then(|answers| answers.fullest());
        let store = self.store(origin);
        let Some(fetched) = answered.or_else(|| Some(Fetched { refs: Arc::new(store.refs()?), store })) else {
            return Err(Failure::NotCached.finding(origin));
        };
        let reading = fetched.read(read);
        reading.result.map_err(|error| match error.outcome {
            Outcome::Undecided if reading.needs_other_branches => Failure::OtherBranchesNotCached.finding(origin),
            _ => Failure::Unreadable(error).finding(origin),
        })
    }

    /// The next visit asks the origin again, even if its host was given up on.
    pub fn forget(&self, origin: &Origin) {
        lock(&self.answers).remove(origin);
        self.options.client.forget_failures();
    }

    pub fn forget_all(&self) {
        lock(&self.answers).clear();
        self.options.client.forget_failures();
    }

    pub fn is_offline(&self) -> bool {
        self.options.offline
    }

    /// Keeps the cache within its bound. Call it when the work is done.
    pub fn tidy(&self) {
        cache::trim(&self.options.cache, self.downloaded.swap(0, Ordering::Relaxed), cache::MOST_BYTES);
    }

    fn store(&self, origin: &Origin) -> Store {
        Store::for_origin(&self.options.cache, origin)
    }

    fn was_cleared(&self, origin: &Origin) -> bool {
        self.store(origin).last_fetched().is_none()
    }

    fn fetch_and_read<T>(
        &self,
        origin: &Origin,
        answers: &Answers,
        start: Start,
        read: &impl Fn(&Mirror) -> Result<T>,
    ) -> Result<T, Failure> {
        let first = answers.default_branch.get_or_init(|| {
            let store = if start == Start::TemporaryFolder { temporary_store()? } else { self.store(origin) };
            self.fetch(origin, Scope::DefaultBranch, store, start == Start::EmptiedCache)
        });
        let fetched = answers.fullest().map_or_else(|| first.clone(), Ok)?;
        let mut reading = fetched.read(read);
        if reading.needs_other_branches {
            match answers.all_branches.get_or_init(|| self.fetch(origin, Scope::AllBranches, fetched.store, false)) {
                Ok(all) => reading = all.read(read),
                Err(Failure::TooLarge(_) | Failure::HugeObject(_)) if reading.result.is_ok() => {}
                Err(failure) => return Err(failure.clone()),
            }
        }
        reading.result.map_err(Failure::Unreadable)
    }

    fn fetch(&self, origin: &Origin, scope: Scope, store: Store, afresh: bool) -> Result<Fetched, Failure> {
        let FetchOptions { client, deadline, most_bytes, .. } = self.options.clone();
        let route = client.routes().route(origin.as_str().trim_end_matches(['?', '#']))?;
        let mut fetch = Fetch { route, client, authorization: None, scope, store, afresh, deadline, most_bytes };
        if let Route::Http(endpoint) = &fetch.route
            && self.forge_needs_token.load(Ordering::Relaxed)
        {
            fetch.authorization = fetch.client.git_login(endpoint);
        }
        let mut retries = 0;
        loop {
            let result = fetch.run();
            if fetch.authorization.is_some() {
                self.forge_needs_token.store(!matches!(result, Err(Failure::Throttled)), Ordering::Relaxed);
            }
            match result {
                Ok((refs, bytes)) => {
                    self.downloaded.fetch_add(bytes, Ordering::Relaxed);
                    return Ok(Fetched { refs: Arc::new(refs), store: fetch.store });
                }
                Err(Failure::StoreTaken(_)) if !fetch.store.is_temporary() => fetch.store = temporary_store()?,
                Err(Failure::Overtaken | Failure::Outgrown | Failure::BrokeOff) if retries < RETRIES => retries += 1,
                Err(Failure::Throttled) if retries < RETRIES => {
                    retries += 1;
                    yield_to_throttling(&mut fetch, retries);
                }
                Err(failure) => return Err(failure),
            }
        }
    }
}

/// Takes up the forge's token if the origin may have it and has not just refused it, and otherwise slows down.
fn yield_to_throttling(fetch: &mut Fetch, retries: u32) {
    let Route::Http(endpoint) = &fetch.route else { return };
    fetch.authorization = if fetch.authorization.is_some() { None } else { fetch.client.git_login(endpoint) };
    if fetch.authorization.is_none() {
        fetch.client.slow_down(endpoint);
        std::thread::sleep(THROTTLED_PAUSE * retries);
    }
}

fn temporary_store() -> Result<Store, Failure> {
    Store::temporary().map_err(|error| Failure::of_disk(&std::env::temp_dir(), &error))
}
