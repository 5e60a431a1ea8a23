//! One conversation with an origin: its branches, then whatever of them is wanted and not yet here.
//!
//! The first version of git's protocol is used because it needs two requests where the second needs
//! three, and only one when nothing is new. Whole histories are fetched, since "a branch holds this
//! commit" cannot be answered across a shallow boundary.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::{Transport, http};

use super::advertisement::RefAdvertisement;
use super::budget::Budget;
use super::failure::Failure;
use super::http::Backend;
use super::local::UploadPack;
use super::pack;
use super::refs::{Refs, Scope};
use super::store::Store;
use crate::catalogue::Commit;
use crate::http::{Client, Route};

/// How long another process may keep an origin's folder locked before this one fetches elsewhere.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const SHORTEST_WAIT: Duration = Duration::from_millis(50);

/// One attempt at fetching an origin into a store.
#[derive(Clone)]
pub(super) struct Fetch {
    pub route: Route,
    pub client: Client,
    /// For the download only. The refs are always listed anonymously, which shows that the origin is public.
    pub authorization: Option<String>,
    pub scope: Scope,
    pub store: Store,
    /// Throw away what the store holds first.
    pub afresh: bool,
    pub deadline: Duration,
    pub most_bytes: u64,
}

impl Fetch {
    /// The origin's refs, and how many bytes were downloaded.
    pub fn run(&self) -> Result<(Refs, u64), Failure> {
        let budget = Arc::new(Budget::new(self.deadline));
        // On a thread of its own, so that the deadline holds wherever the conversation stalls.
        let (sender, receiver) = mpsc::channel();
        let (fetch, spent) = (self.clone(), Arc::clone(&budget));
        let thread = std::thread::Builder::new().spawn(move || {
            let result = fetch.connect(&spent);
            // A temporary store is to go with the caller's last use of it.
            drop(fetch);
            let _ = sender.send(result);
        });
        thread.map_err(|error| Failure::from_cause(&error))?;
        let answer = loop {
            match receiver.recv_timeout(budget.time_left().max(SHORTEST_WAIT)) {
                Err(RecvTimeoutError::Timeout) if !budget.is_out_of_time() => {}
                answer => break answer,
            }
        };
        budget.interrupt.store(true, Ordering::Relaxed);
        match answer {
            Ok(Ok(refs)) => Ok((refs, budget.received())),
            Ok(Err(failure)) => match budget.reason(failure) {
                Failure::TimedOut(_) if budget.time_left().is_zero() => Err(Failure::TimedOut(self.deadline)),
                failure => Err(failure),
            },
            Err(RecvTimeoutError::Timeout) => Err(Failure::TimedOut(self.deadline)),
            Err(RecvTimeoutError::Disconnected) => Err(Failure::Broken("its answer is malformed".into())),
        }
    }

    fn connect(&self, budget: &Arc<Budget>) -> Result<Refs, Failure> {
        match &self.route {
            Route::Http(endpoint) => {
                let backend = Backend {
                    client: self.client.clone(),
                    endpoint: endpoint.clone(),
                    authorization: self.authorization.clone(),
                    budget: Arc::clone(budget),
                    respelled: None,
                };
                let url = gix::url::parse(endpoint.url().as_str()).map_err(|error| Failure::from_cause(&error))?;
                self.converse(&mut http::Transport::new_http(backend, url, Protocol::V1, false), budget)
            }
            Route::Local(path) => {
                let mut server = UploadPack::serving(path)?;
                self.converse(&mut server.connect(budget)?, budget)
            }
        }
    }

    fn converse(&self, transport: &mut impl Transport, budget: &Budget) -> Result<Refs, Failure> {
        let (store, most_bytes) = (&self.store, self.most_bytes);
        let advertisement = RefAdvertisement::of(transport)?;
        let mut refs = Refs::advertised(&advertisement.refs);
        budget.allow_bytes(most_bytes);

        let of_disk = |error: io::Error| Failure::of_disk(&store.folder, &error);
        let _lock = store.lock(LOCK_PATIENCE).map_err(of_disk)?;
        let cached = store.reusable_refs(self.afresh, most_bytes).map_err(of_disk)?;
        let haves: BTreeSet<Commit> = cached.iter().flat_map(Refs::tips).collect();
        let tips = refs.tips_in(self.scope);
        let wants = &tips - &haves;
        if !wants.is_empty() {
            if store.is_known_too_large(&tips, most_bytes) {
                return Err(Failure::TooLarge(most_bytes));
            }
            let downloaded =
                pack::download(transport, &advertisement, &wants, &haves, &store.packs(), &budget.interrupt);
            let downloaded = downloaded.map_err(|failure| budget.reason(failure));
            if let Err(Failure::TooLarge(_)) = downloaded {
                store.remember_too_large(&wants, most_bytes);
            }
            downloaded?;
            if cached.is_some() && store.size() > most_bytes {
                return Err(Failure::Outgrown);
            }
        }

        let objects = LazyCell::new(|| store.objects());
        refs.set_aside(|commit| {
            tips.contains(&commit)
                || haves.contains(&commit)
                || objects.as_ref().is_ok_and(|objects| objects.is_commit(commit))
        });
        store.record(&refs, cached.as_ref()).map_err(of_disk)?;
        Ok(refs)
    }
}
