//! The time and bytes that one fetch may spend.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::failure::Failure;
use crate::http::{HttpError, Response};
use crate::limits::MIB;

/// The list of refs is held in memory, unlike the pack.
pub(super) const LARGEST_ADVERTISEMENT: u64 = 32 * MIB;

/// What one fetch may still spend, and the first reason that it was stopped. Shared by the thread
/// that talks to the origin and the one that waits for it.
pub(super) struct Budget {
    ends: Instant,
    /// Milliseconds spent waiting for a turn at the host, which are not the origin's doing.
    queued: AtomicU64,
    requesting: AtomicBool,
    received: AtomicU64,
    allowed: AtomicU64,
    pub interrupt: AtomicBool,
    failure: OnceLock<Failure>,
}

impl Budget {
    pub fn new(time: Duration) -> Self {
        Self {
            ends: Instant::now() + time,
            queued: AtomicU64::new(0),
            requesting: AtomicBool::new(false),
            received: AtomicU64::new(0),
            allowed: AtomicU64::new(LARGEST_ADVERTISEMENT),
            interrupt: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    pub fn time_left(&self) -> Duration {
        let ends = self.ends + Duration::from_millis(self.queued.load(Ordering::SeqCst));
        ends.saturating_duration_since(Instant::now())
    }

    /// Never while a request is being sent: that may be waiting for its turn, and keeps the deadline itself.
    pub fn is_out_of_time(&self) -> bool {
        !self.requesting.load(Ordering::SeqCst) && self.time_left().is_zero()
    }

    pub fn request<B>(&self, send: impl FnOnce() -> Result<Response<B>, HttpError>) -> Result<Response<B>, Failure> {
        self.requesting.store(true, Ordering::SeqCst);
        let sent = send();
        if let Ok(response) = &sent {
            self.queued.fetch_add(response.queued.as_millis() as u64, Ordering::SeqCst);
        }
        self.requesting.store(false, Ordering::SeqCst);
        Ok(sent?)
    }

    pub fn allow_bytes(&self, most: u64) {
        self.allowed.store(most, Ordering::Relaxed);
    }

    pub fn received(&self) -> u64 {
        self.received.load(Ordering::Relaxed)
    }

    /// Keeps the reason, which gix would reword, and returns an error to hand to gix.
    pub fn fail(&self, failure: Failure) -> io::Error {
        let _ = self.failure.set(failure);
        io::Error::other("the fetch was stopped")
    }

    /// The reason that was kept, or else what gix made of it.
    pub fn reason(&self, reported: Failure) -> Failure {
        self.failure.get().cloned().unwrap_or(reported)
    }

    pub fn meter<R: Read>(self: &Arc<Self>, reader: R) -> Metered<R> {
        Metered { reader, budget: Arc::clone(self) }
    }
}

/// A reader whose bytes count against a budget.
pub(super) struct Metered<R> {
    reader: R,
    budget: Arc<Budget>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.budget.interrupt.load(Ordering::Relaxed) {
            return Err(io::Error::other("nobody waits for this fetch any more"));
        }
        let count = self.reader.read(buffer)?;
        let received = self.budget.received.fetch_add(count as u64, Ordering::Relaxed) + count as u64;
        let allowed = self.budget.allowed.load(Ordering::Relaxed);
        if received > allowed {
            return Err(self.budget.fail(Failure::TooLarge(allowed)));
        }
        Ok(count)
    }
}
