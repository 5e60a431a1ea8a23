//! Bounds how many fetches one host sees at a time.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Throttle {
    at_first: usize,
    hosts: Mutex<HashMap<String, Lane>>,
    freed: Condvar,
}

struct Lane {
    busy: usize,
    allowed: usize,
}

/// A place in a host's lane, given back on drop.
pub(super) struct Permit<'a> {
    throttle: &'a Throttle,
    host: &'a str,
    allowed_on_entry: usize,
}

impl Throttle {
    pub fn new(per_host: usize) -> Self {
        Self { at_first: per_host.max(1), hosts: Mutex::default(), freed: Condvar::new() }
    }

    pub fn enter<'a>(&'a self, host: &'a str) -> Permit<'a> {
        let mut hosts = self.hosts();
        loop {
            let lane = hosts.entry(host.to_owned()).or_insert(Lane { busy: 0, allowed: self.at_first });
            if lane.busy < lane.allowed {
                lane.busy += 1;
                return Permit { throttle: self, host, allowed_on_entry: lane.allowed };
            }
            hosts = self.freed.wait(hosts).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn hosts(&self) -> MutexGuard<'_, HashMap<String, Lane>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Permit<'_> {
    /// Halves the lane, once for all the fetches that entered it at the same width.
    pub fn slow_down(&self) {
        if let Some(lane) = self.throttle.hosts().get_mut(self.host) {
            lane.allowed = lane.allowed.min((self.allowed_on_entry / 2).max(1));
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if let Some(lane) = self.throttle.hosts().get_mut(self.host) {
            lane.busy -= 1;
        }
        self.throttle.freed.notify_all();
    }
}
