//! Why an origin could not be read, and whether that is a refusal.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use crate::catalogue::Origin;
use crate::error::Error;
use crate::finding::{Finding, Outcome};
use crate::http::HttpError;
use crate::limits::MIB;
use crate::plugin::walk::TOO_LARGE;
use crate::text::clip;

/// How GitHub's error begins when it turns away an anonymous download.
pub const THROTTLED: &str = "GitHub is temporarily limiting";

crate::rules! {
    ORIGIN_GONE = Error in Fetch, "origin-gone",
        why: "Operators fetch a plugin from its origin without credentials, so it must exist and be public.",
        fix: "Give the repository's own address, without a path such as `/tree/main`, and make it public. Remove a listed plugin that is gone.";
    ORIGIN_MOVED = Error in Fetch, "origin-moved",
        why: "Whoever takes the old name would then serve the plugin.",
        fix: "Write the repository's new address as the origin.";
    ORIGIN_PRIVATE = Error in Fetch, "origin-private",
        why: "Operators cannot reach a private address, and a contribution must not send requests into the reviewer's network.",
        fix: "Publish the plugin on a public host. If your own network gives public hosts private addresses, name the host in a `url.<base>.insteadOf` rewrite, or set a proxy.";
    ORIGIN_UNREACHABLE = Undecided in Fetch, "origin-unreachable",
        why: "The origin gave no usable answer, which says nothing about the plugin.",
        fix: "Check the network and try again; with many origins, lower --jobs.";
    NOT_CACHED = Undecided in Fetch, "not-cached",
        why: "Offline, only origins that were fetched before can be read.",
        fix: "Run once without --offline.";
    CACHE_FAILED = Undecided in Fetch, "cache-failed",
        why: "Fetched objects are kept in the cache folder, which could not be written or read.",
        fix: "Free some disk space, or run `lfreview cache clear`, then try again online.";
    ORIGIN_REFUSED = Error in Fetch, "origin-refused",
        why: "The origin's repository does not hold what was asked of it in a form that can be read.",
        fix: "Name a commit that one of the origin's branches holds.";
}

/// Why a fetch, or reading what was fetched, gave no result.
#[derive(Clone, Debug)]
pub(super) enum Failure {
    Status {
        code: u16,
        retry_after: Option<Duration>,
    },
    /// A local mirror that has no such repository.
    Missing(String),
    Moved(String),
    Private(String),
    TimedOut(Duration),
    TooLarge(u64),
    HugeObject(u64),
    Shallow,
    NotSha1,
    /// A branch was rewritten between listing it and asking for its commits.
    Overtaken,
    /// With what the cache held it is over the limit, so a fetch from nothing must decide.
    Outgrown,
    /// It lists its refs to anyone, and then declines to send their commits.
    Throttled,
    /// The connection ended in the middle of a pack.
    BrokeOff,
    Broken(String),
    NotCached,
    OtherBranchesNotCached,
    /// Another process holds the origin's folder, or has cleared it away.
    StoreTaken(String),
    DiskFull(String),
    Unwritable(String),
    Unreadable(Error),
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Forbidden(why) => Self::Private(why),
            HttpError::TooLarge(most) => Self::TooLarge(most),
            HttpError::TimedOut(waited) => Self::TimedOut(waited),
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<gix::Error> for Failure {
    fn from(error: gix::Error) -> Self {
        Self::saying(error.probable_cause().to_string())
    }
}

impl Failure {
    /// Libraries wrap a cause in layers that say less the further out they are.
    pub fn from_cause(error: &(dyn std::error::Error + 'static)) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source()).last();
        Self::saying(cause.unwrap_or(error).to_string())
    }

    pub fn saying(said: String) -> Self {
        // The protocol has no codes for these, only words.
        if said.contains("not our ref") {
            Self::Overtaken
        } else if said.contains(THROTTLED) {
            Self::Throttled
        } else {
            Self::Broken(said)
        }
    }

    /// A write to `folder` that failed.
    pub fn of_disk(folder: &Path, error: &io::Error) -> Self {
        let why = format!("{}: {error}", folder.display());
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::NotFound => Self::StoreTaken(why),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => Self::DiskFull(why),
            _ => Self::Unwritable(why),
        }
    }

    pub fn finding(self, origin: &Origin) -> Finding {
        match self {
            Self::Status { code: 401, .. } => {
                ORIGIN_GONE.found(format!("{origin} answered 401: it is private or does not exist"))
            }
            Self::Status { code: code @ (404 | 410), .. } => {
                ORIGIN_GONE.found(format!("{origin} answered {code}: there is no repository there"))
            }
            Self::Status { code, retry_after } => {
                let wait = retry_after.map(|pause| format!(", and asks for a pause of {} s", pause.as_secs()));
                ORIGIN_UNREACHABLE.found(format!("{origin} answered {code}{}", wait.unwrap_or_default()))
            }
            Self::Missing(path) => {
                ORIGIN_GONE.found(format!("{origin} is rewritten to {path}, where there is no repository"))
            }
            Self::Moved(to) => ORIGIN_MOVED.found(format!("{origin} has moved to {}", clip(&to, 200))),
            Self::Private(why) => ORIGIN_PRIVATE.found(format!("{origin} was not asked: {why}")),
            Self::TimedOut(deadline) => {
                ORIGIN_UNREACHABLE.found(format!("{origin} timed out after {} s", deadline.as_secs_f32().ceil()))
            }
            Self::TooLarge(most) => TOO_LARGE
                .found(format!("{origin} is over the limit of {} MiB for one origin", most / MIB))
                .fix("Keep the plugin in a repository of its own, without large files in its history."),
            Self::HugeObject(most) => TOO_LARGE
                .found(format!("{origin} holds an object over the limit of {} MiB", most / MIB))
                .fix("Remove the large file from the history of the repository's branches."),
            Self::Shallow => ORIGIN_UNREACHABLE
                .found(format!("{origin} is a shallow repository, so what its branches hold cannot be told"))
                .fix("Serve the whole history; in a mirror, run `git fetch --unshallow`."),
            Self::NotSha1 => ORIGIN_REFUSED
                .found(format!("{origin} is a SHA-256 repository, and a revision is a SHA-1 commit id"))
                .fix("Publish the plugin in a repository made with `git init --object-format=sha1`."),
            Self::Overtaken | Self::Outgrown => {
                ORIGIN_UNREACHABLE.found(format!("{origin} kept changing while it was fetched"))
            }
            Self::Throttled => ORIGIN_UNREACHABLE
                .found(format!("{origin} is public, but its host is limiting downloads"))
                .fix("Try again later. For an origin on the forge's own host, a token lifts the limit: set GH_TOKEN, or run `gh auth login`."),
            Self::BrokeOff => Self::from(HttpError::Reset).finding(origin),
            Self::Broken(why) => {
                ORIGIN_UNREACHABLE.found(format!("{origin} could not be fetched: {}", clip(&why, 200)))
            }
            Self::NotCached => NOT_CACHED.found(format!("{origin} is not in the cache")),
            Self::OtherBranchesNotCached => NOT_CACHED.found(format!("the cache holds only some branches of {origin}")),
            Self::DiskFull(why) => CACHE_FAILED
                .found(format!("the disk is full, so {origin} could not be kept in {why}"))
                .fix("Free some disk space, or set XDG_CACHE_HOME to a folder on another disk."),
            Self::StoreTaken(why) | Self::Unwritable(why) => {
                CACHE_FAILED.found(format!("{origin} could not be kept in {why}"))
            }
            Self::Unreadable(Error { outcome: Outcome::Refused, message, hint }) => {
                let finding = ORIGIN_REFUSED.found(format!("{origin}: {message}"));
                hint.into_iter().fold(finding, Finding::fix)
            }
            Self::Unreadable(error) => CACHE_FAILED.found(format!("{origin}: {error}")),
        }
    }
}
