//! One conversation with an origin: its branches, then whatever of them the cache lacks.
//!
//! The first version of git's protocol is used because it needs two requests where the second needs
//! three, and only one when nothing is new. Whole histories are fetched, since "a branch holds this
//! commit" cannot be answered across a shallow boundary.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use gix::protocol::Command;
use gix::protocol::fetch::{Arguments, Response};
use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::{ExtendedBufRead, Transport, http};
use gix::protocol::transport::client::git::{ConnectMode, blocking_io::Connection};
use gix::protocol::transport::packetline::read::ProgressAction;

use super::advertisement::RefAdvertisement;
use super::failure::Failure;
use super::http::Backend;
use super::mirror::{Refs, Store};
use crate::catalogue::Commit;
use crate::git::objects::{HASH, object_id};
use crate::git::program;
use crate::http::{Client, Route};
use crate::limits::{self, MIB};

/// The list of refs is held in memory, unlike the pack.
pub(super) const LARGEST_ADVERTISEMENT: u64 = 32 * MIB;
/// Enough to find what is shared, and few enough to send in one round.
const MOST_HAVES: usize = 256;

/// What one fetch may still spend, and the first reason that it was stopped.
pub(super) struct Budget {
    ends: Instant,
    received: AtomicU64,
    allowed: AtomicU64,
    interrupt: AtomicBool,
    failure: OnceLock<Failure>,
}

impl Budget {
    pub fn time_left(&self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }

    /// Keeps the reason, which gix would reword, and returns an error to hand to gix.
    pub fn fail(&self, failure: Failure) -> io::Error {
        let _ = self.failure.set(failure);
        io::Error::other("the fetch was stopped")
    }

    pub fn meter<R: Read>(self: &Arc<Self>, reader: R) -> Metered<R> {
        Metered { reader, budget: Arc::clone(self) }
    }
}

pub(super) struct Metered<R> {
    reader: R,
    budget: Arc<Budget>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let received = self.budget.received.fetch_add(count as u64, Ordering::Relaxed) + count as u64;
        let allowed = self.budget.allowed.load(Ordering::Relaxed);
        if received > allowed || self.budget.interrupt.load(Ordering::Relaxed) {
            return Err(self.budget.fail(Failure::TooLarge(allowed)));
        }
        Ok(count)
    }
}

pub(super) struct Job {
    pub route: Route,
    pub client: Client,
    pub store: Store,
    /// Throw away what the cache holds first.
    pub afresh: bool,
    pub deadline: Duration,
    pub most_bytes: u64,
}

impl Job {
    /// The origin's refs, and how many bytes were downloaded.
    pub fn run(self) -> Result<(Refs, u64), Failure> {
        let deadline = self.deadline;
        let budget = Arc::new(Budget {
            ends: Instant::now() + deadline,
            received: AtomicU64::new(0),
            allowed: AtomicU64::new(self.most_bytes.min(LARGEST_ADVERTISEMENT)),
            interrupt: AtomicBool::new(false),
            failure: OnceLock::new(),
        });
        // On a thread of its own, so that the deadline holds wherever the conversation stalls.
        let (sender, receiver) = mpsc::channel();
        let spent = Arc::clone(&budget);
        let thread = std::thread::Builder::new().spawn(move || sender.send(self.connect(&spent)).is_ok());
        thread.map_err(|error| Failure::from_cause(&error))?;
        let answer = receiver.recv_timeout(deadline);
        budget.interrupt.store(true, Ordering::Relaxed);
        match answer {
            Ok(Ok(refs)) => Ok((refs, budget.received.load(Ordering::Relaxed))),
            _ if budget.time_left().is_zero() => Err(Failure::TimedOut(deadline)),
            Ok(Err(failure)) => Err(budget.failure.get().cloned().unwrap_or(failure)),
            Err(_) => Err(Failure::Broken("its answer is malformed".into())),
        }
    }

    fn connect(&self, budget: &Arc<Budget>) -> Result<Refs, Failure> {
        match &self.route {
            Route::Http(endpoint) => {
                let backend = Backend {
                    client: self.client.clone(),
                    endpoint: endpoint.clone(),
                    budget: Arc::clone(budget),
                    respelled: None,
                };
                let url = gix::url::parse(endpoint.url().as_str()).map_err(|error| Failure::from_cause(&error))?;
                self.converse(&mut http::Transport::new_http(backend, url, Protocol::V1, false), budget)
            }
            Route::Local(path) => {
                let mut server = UploadPack::serving(path)?;
                let pipes = server.0.stdout.take().zip(server.0.stdin.take());
                let (output, input) = pipes.ok_or_else(|| Failure::Broken("git upload-pack has no pipes".into()))?;
                let no_host = None::<(String, Option<u16>)>;
                let mut connection = Connection::new(
                    budget.meter(output),
                    input,
                    Protocol::V1,
                    "",
                    no_host,
                    ConnectMode::Process,
                    false,
                );
                self.converse(&mut connection, budget)
            }
        }
    }

    fn converse(&self, transport: &mut impl Transport, budget: &Budget) -> Result<Refs, Failure> {
        let advertisement = RefAdvertisement::of(transport)?;
        let mut refs = Refs::advertised(&advertisement.refs);
        budget.allowed.store(self.most_bytes, Ordering::Relaxed);

        let _lock = self.store.lock().map_err(Failure::Unreadable)?;
        let cached = self.store.reusable_refs(self.afresh, self.most_bytes).map_err(Failure::Unreadable)?;
        let haves: BTreeSet<Commit> = cached.iter().flat_map(Refs::tips).collect();
        let wants: BTreeSet<Commit> = refs.tips().filter(|tip| !haves.contains(tip)).collect();
        if !wants.is_empty() {
            self.download(transport, &advertisement, &wants, &haves, budget)?;
            if cached.is_some() && self.store.size() > self.most_bytes {
                return Err(Failure::Outgrown);
            }
        }
        self.store.record(&mut refs, cached.as_ref()).map_err(Failure::Unreadable)?;
        Ok(refs)
    }

    fn download(
        &self,
        transport: &mut impl Transport,
        advertisement: &RefAdvertisement,
        wants: &BTreeSet<Commit>,
        haves: &BTreeSet<Commit>,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let version = advertisement.version;
        let mut features = Command::Fetch.default_features(version, &advertisement.capabilities);
        // A pack that stands alone can be indexed without trusting the rest of the cache.
        features.retain(|(name, _)| *name != "thin-pack");
        Response::check_required_features(version, &features).map_err(|error| Failure::from_gix(&error))?;
        let mut arguments = Arguments::new(version, features, false);
        wants.iter().for_each(|want| arguments.want(object_id(*want)));
        // In the second version gix always asks for a thin pack, which has no bases if nothing is said to be shared.
        let most_haves = if version == Protocol::V2 { 0 } else { MOST_HAVES };
        haves.iter().take(most_haves).for_each(|have| arguments.have(object_id(*have)));

        let mut reply = arguments.send(transport, true).map_err(|error| Failure::from_cause(&error))?;
        // Over HTTP, gix would take the server's complaint for the start of a pack.
        let first = reply.peek_data_line().transpose().map_err(|error| Failure::from_cause(&error))?;
        if let Some(said) = first.and_then(|line| line.ok()?.strip_prefix(b"ERR ")) {
            return Err(Failure::saying(String::from_utf8_lossy(said).into_owned()));
        }
        let response =
            Response::from_line_reader(version, &mut reply, true, false).map_err(|error| Failure::from_gix(&error))?;
        if !response.shallow_updates().is_empty() {
            return Err(Failure::Shallow);
        }
        if !response.has_pack() {
            return Err(Failure::Broken("it sent no objects".into()));
        }
        reply.set_progress_handler(Some(Box::new(|_, _| ProgressAction::Continue(()))));
        index_pack(&mut reply, &self.store.packs(), &budget.interrupt)?;
        // Reading to the end lets the connection serve the next origin.
        let _ = io::copy(&mut reply, &mut io::sink());
        Ok(())
    }
}

fn index_pack(pack: &mut dyn BufRead, folder: &Path, interrupt: &AtomicBool) -> Result<(), Failure> {
    let options = gix::odb::pack::bundle::write::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: usize::try_from(limits::GIT_OBJECT).ok(),
        ..Default::default()
    };
    let no_bases = None::<gix::objs::find::Never>;
    let written = gix::odb::pack::Bundle::write_to_directory(
        pack,
        Some(folder),
        &mut gix::progress::Discard,
        interrupt,
        no_bases,
        HASH,
        options,
    );
    let written = written.map_err(|error| match error.is_resource_exhausted() {
        true => Failure::HugeObject(limits::GIT_OBJECT),
        false => Failure::from_gix(&error),
    })?;
    if let Some(keep) = written.keep_path {
        let _ = std::fs::remove_file(keep);
    }
    Ok(())
}

/// `git upload-pack` on a local mirror, ended on drop.
struct UploadPack(Child);

impl UploadPack {
    fn serving(path: &Path) -> Result<Self, Failure> {
        let found = [path.to_owned(), path.with_added_extension("git")].into_iter().find(|path| path.is_dir());
        let path = found.ok_or_else(|| Failure::Missing(path.display().to_string()))?;
        let mut git = program::git();
        git.arg("upload-pack").arg(path).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        git.spawn().map(Self).map_err(|error| Failure::Broken(format!("git could not be run: {error}")))
    }
}

impl Drop for UploadPack {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
