//! What a server answered.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use url::Url;

use super::error::HttpError;
use super::hosts::Turn;

/// An answer of any status, with its body whole (`Vec<u8>`) or still to be read ([`Body`]).
#[derive(Clone, Debug)]
pub struct Response<B = Vec<u8>> {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Who answered, after rewrites and redirects.
    pub url: Url,
    /// How long the request waited for its turn at the host.
    pub queued: Duration,
    pub body: B,
}

impl<B> Response<B> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Where a redirect leads.
    pub fn location(&self) -> Option<Url> {
        if !matches!(self.status.as_u16(), 301 | 302 | 303 | 307 | 308) {
            return None;
        }
        self.url.join(self.header("location")?).ok()
    }

    /// The pause that `Retry-After` asks for, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.header("retry-after")?;
        if let Ok(seconds) = text.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let until = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(until.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    }
}

impl Response<Body> {
    pub(super) fn read_whole(mut self) -> Result<Response, HttpError> {
        let mut body = Vec::new();
        self.body.read_to_end(&mut body)?;
        Ok(Response { status: self.status, headers: self.headers, url: self.url, queued: self.queued, body })
    }
}

/// The time that one request has, over all its attempts and redirects.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub allowed: Duration,
    /// The longest that the server may stay silent.
    pub patience: Duration,
    pub started: Instant,
    /// Spent waiting for turns, which does not count.
    pub queued: Duration,
}

impl Clock {
    pub fn left(&self) -> Duration {
        self.allowed.saturating_add(self.queued).saturating_sub(self.started.elapsed())
    }

    /// The limit to name when a wait has timed out.
    pub fn limit_reached(&self) -> Duration {
        if self.left().is_zero() { self.allowed } else { self.patience }
    }
}

/// A body on its way. Reading fails past its size limit or deadline, and `HttpError::from` tells why.
///
/// It holds one of its host's turns until it ends or is dropped, so finish with it before asking that host again.
pub struct Body {
    pub(super) source: Box<dyn Read + Send>,
    pub(super) turn: Option<Turn>,
    pub(super) clock: Clock,
    pub(super) received: u64,
    pub(super) most_bytes: u64,
}

impl Body {
    fn receive(&mut self, buffer: &mut [u8]) -> Result<usize, HttpError> {
        if self.clock.left().is_zero() {
            return Err(HttpError::TimedOut(self.clock.allowed));
        }
        let asked = Instant::now();
        let read = self.source.read(buffer).map_err(|error| HttpError::from_cause(&error, self.clock.limit_reached()));
        if let Some(turn) = &self.turn {
            turn.record(asked, read.as_ref().err());
        }
        let count = read?;
        if count == 0 && !buffer.is_empty() {
            self.turn = None;
        }
        self.received += count as u64;
        if self.received > self.most_bytes {
            return Err(HttpError::TooLarge(self.most_bytes));
        }
        Ok(count)
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.receive(buffer).map_err(io::Error::other)
    }
}
