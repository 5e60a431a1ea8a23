//! How many requests each host is sent at a time, and which hosts have stopped answering.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::error::HttpError;
use crate::parallel::lock;

/// How long a host that stopped answering is left alone.
const DOWN_FOR: Duration = Duration::from_secs(120);
/// A failure that comes sooner than this costs so little that each request may find it for itself.
const SLOW_FAILURE: Duration = Duration::from_secs(2);

/// What is known of each host that has been asked, by its name.
pub(super) struct Hosts {
    per_host: usize,
    by_name: Mutex<HashMap<String, Arc<Host>>>,
}

struct Host {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    busy: usize,
    allowed: usize,
    last_heard: Option<Instant>,
    /// Requests that were waited for in vain since then.
    unanswered: usize,
    given_up: Option<Instant>,
    slowed_down: Option<Instant>,
}

/// Permission to have one request open at a host, given back on drop.
pub(super) struct Turn {
    host: Arc<Host>,
    allowed_on_entry: usize,
}

impl Hosts {
    pub fn new(per_host: usize) -> Self {
        Self { per_host: per_host.max(1), by_name: Mutex::default() }
    }

    pub fn wait_for_turn(&self, name: &str) -> Result<Turn, HttpError> {
        let host = Arc::clone(lock(&self.by_name).entry(name.to_owned()).or_insert_with(|| {
            let state = State { allowed: self.per_host, ..State::default() };
            Arc::new(Host { state: Mutex::new(state), changed: Condvar::new() })
        }));
        let mut state = lock(&host.state);
        loop {
            if state.given_up.is_some_and(|when| when.elapsed() < DOWN_FOR) {
                return Err(HttpError::HostDown(name.to_owned()));
            }
            if state.busy < state.allowed {
                state.busy += 1;
                return Ok(Turn { host: Arc::clone(&host), allowed_on_entry: state.allowed });
            }
            state = host.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Halves the host's share. The requests that it turns away within one second count as one.
    pub fn slow_down(&self, name: &str) {
        let Some(host) = lock(&self.by_name).get(name).cloned() else { return };
        let mut state = lock(&host.state);
        if state.slowed_down.is_none_or(|when| when.elapsed() > Duration::from_secs(1)) {
            (state.allowed, state.slowed_down) = ((state.allowed / 2).max(1), Some(Instant::now()));
        }
    }

    pub fn forget_failures(&self) {
        for host in lock(&self.by_name).values() {
            let mut state = lock(&host.state);
            *state = State { busy: state.busy, allowed: self.per_host, ..State::default() };
            host.changed.notify_all();
        }
    }
}

impl Turn {
    /// Halves the host's share, once for all the requests that began under the same share.
    pub fn slow_down(&self) {
        let mut state = lock(&self.host.state);
        state.allowed = state.allowed.min((self.allowed_on_entry / 2).max(1));
    }

    /// Notes how a wait that began at `asked` has ended.
    pub fn record(&self, asked: Instant, failure: Option<&HttpError>) {
        let mut state = lock(&self.host.state);
        let Some(failure) = failure else {
            (state.last_heard, state.unanswered, state.given_up) = (Some(Instant::now()), 0, None);
            return;
        };
        let was_slow = matches!(failure, HttpError::TimedOut(_)) || asked.elapsed() >= SLOW_FAILURE;
        // Early in the wait it may still have answered what was sent at the same time.
        let has_gone_quiet = state.last_heard.is_none_or(|heard| heard.elapsed() >= asked.elapsed() / 2);
        if was_slow && has_gone_quiet {
            state.unanswered += 1;
            // One request that hangs may be one bad repository. Two, and no word to anyone, are the host.
            if state.unanswered > 1 || state.busy > 1 {
                state.given_up = Some(Instant::now());
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        lock(&self.host.state).busy -= 1;
        self.host.changed.notify_all();
    }
}
