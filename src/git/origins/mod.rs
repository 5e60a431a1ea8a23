//! Plugins' repositories, fetched without credentials into a cache of bare repositories.

mod advertisement;
mod cache;
mod failure;
mod fetch;
mod http;
mod mirror;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub use self::cache::{CacheUse, clear_cache, measure_cache};
use self::failure::Failure;
pub use self::mirror::{Holding, Mirror};
use self::mirror::{Refs, Store};
use crate::catalogue::Origin;
use crate::error::Result;
use crate::finding::{Finding, Outcome};
use crate::http::Client;
use crate::limits;

/// How often an origin that is being pushed to is asked again.
const RETRIES: u32 = 2;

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

/// One answer from an origin, shared by everyone who asks while it is on its way.
type Answer = Arc<OnceLock<Result<Arc<Refs>, Failure>>>;

pub struct Origins {
    options: FetchOptions,
    answers: Mutex<HashMap<Origin, Answer>>,
    downloaded: AtomicU64,
}

impl Origins {
    pub fn new(options: FetchOptions) -> Self {
        Self { options, answers: Mutex::default(), downloaded: AtomicU64::new(0) }
    }

    /// Reads from an origin as it is now. It is asked once, until [`forget`](Self::forget).
    ///
    /// If `read` cannot find its objects, the cache is taken to be damaged and is fetched afresh.
    pub fn visit<T>(&self, origin: &Origin, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
        if self.options.offline {
            return self.visit_cached(origin, read);
        }
        let store = self.store(origin);
        let attempt = |afresh| {
            let answer = Arc::clone(self.answers().entry(origin.clone()).or_default());
            let refs = answer.get_or_init(|| self.fetch(origin, &store, afresh)).clone();
            refs.map(|refs| store.read(refs, &read)).map_err(|failure| failure.finding(origin))
        };
        let result = match attempt(false)? {
            Err(error) if error.outcome == Outcome::Undecided => {
                self.forget(origin);
                attempt(true)?
            }
            result => result,
        };
        result.map_err(|error| Failure::Unreadable(error).finding(origin))
    }

    /// Reads what an origin held when it was last fetched, without asking it.
    pub fn visit_cached<T>(&self, origin: &Origin, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
        let store = self.store(origin);
        let refs = store.refs().ok_or(Failure::NotCached);
        let result = refs.and_then(|refs| store.read(Arc::new(refs), &read).map_err(Failure::Unreadable));
        result.map_err(|failure| failure.finding(origin))
    }

    /// The next visit asks the origin again.
    pub fn forget(&self, origin: &Origin) {
        self.answers().remove(origin);
    }

    pub fn forget_all(&self) {
        self.answers().clear();
        self.options.client.forget_failures();
    }

    pub fn is_offline(&self) -> bool {
        self.options.offline
    }

    /// Keeps the cache within its bound. Call it when the work is done.
    pub fn tidy(&self) {
        cache::trim(&self.options.cache, self.downloaded.swap(0, Ordering::Relaxed), cache::MOST_BYTES);
    }

    fn answers(&self) -> std::sync::MutexGuard<'_, HashMap<Origin, Answer>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self, origin: &Origin) -> Store {
        Store::for_origin(&self.options.cache, origin)
    }

    fn fetch(&self, origin: &Origin, store: &Store, afresh: bool) -> Result<Arc<Refs>, Failure> {
        let route = self.options.client.routes().route(origin.as_str().trim_end_matches(['?', '#']))?;
        let mut retries = 0;
        loop {
            let job = fetch::Job {
                route: route.clone(),
                client: self.options.client.clone(),
                store: store.clone(),
                afresh,
                deadline: self.options.deadline,
                most_bytes: self.options.most_bytes,
            };
            match job.run() {
                Ok((refs, bytes)) => {
                    self.downloaded.fetch_add(bytes, Ordering::Relaxed);
                    return Ok(Arc::new(refs));
                }
                Err(Failure::Overtaken | Failure::Outgrown) if retries < RETRIES => retries += 1,
                Err(failure) => return Err(failure),
            }
        }
    }
}
