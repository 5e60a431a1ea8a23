//! Why a request got no usable answer.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io};

use crate::limits::MIB;

/// The reason that a request has no response. Its text completes "could not fetch it: ", and never
/// holds a whole URL, which may carry a password or a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HttpError {
    /// A stranger named an address that is not `https` or not public. Nothing connected to it.
    Forbidden(String),
    /// The body is longer than this many bytes.
    TooLarge(u64),
    TimedOut(Duration),
    /// This host left other requests unanswered a moment ago, so it was not asked.
    HostDown(String),
    /// The connection broke off, on every attempt that was allowed.
    Reset,
    Other(String),
}

impl HttpError {
    /// Finds the reason under the layers that libraries wrap it in. `waited` is the time limit that applied.
    pub(super) fn from_cause(error: &(dyn Error + 'static), waited: Duration) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};

        let mut innermost = error;
        for cause in causes(error) {
            if let Some(ours) = cause.downcast_ref::<Self>() {
                return ours.clone();
            }
            if cause.downcast_ref().is_some_and(reqwest::Error::is_timeout) {
                return Self::TimedOut(waited);
            }
            let kind = cause.downcast_ref().map(io::Error::kind);
            if matches!(kind, Some(BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
                || cause.downcast_ref().is_some_and(hyper::Error::is_incomplete_message)
            {
                return Self::Reset;
            }
            innermost = cause;
        }
        Self::Other(innermost.to_string())
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // An `io::Error`'s `source` skips the error that it wraps.
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    })
}

/// Recovers the reason from a failed read of a [`Body`](super::Body).
impl From<io::Error> for HttpError {
    fn from(error: io::Error) -> Self {
        Self::from_cause(&error, Duration::ZERO)
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forbidden(why) | Self::Other(why) => f.write_str(why),
            Self::TooLarge(most) if *most >= MIB => write!(f, "the answer is over the limit of {} MiB", most / MIB),
            Self::TooLarge(most) => write!(f, "the answer is over the limit of {most} bytes"),
            Self::TimedOut(waited) => write!(f, "it timed out after {} s", waited.as_secs_f32().ceil()),
            Self::HostDown(host) => write!(f, "{host} is not answering"),
            Self::Reset => f.write_str("the connection was reset"),
        }
    }
}

impl Error for HttpError {}
