//! One pull request: reading it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Forge;
use super::thread::{Event, EventKind};
use super::turn::Activity;
use crate::catalogue::Commit;
use crate::error::Result;
use crate::text::clip;

/// A pull request, as the queue lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    /// Only its start, since every open pull request's is cached.
    pub description: String,
    /// A login.
    pub author: String,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
    pub state: PullState,
    pub draft: bool,
    pub head: Commit,
    /// Names a branch of the catalogue's own repository unless `from_fork`.
    pub head_branch: String,
    pub from_fork: bool,
    pub base_branch: String,
    /// Its page, for a browser.
    pub url: String,
    /// False where the forge says that nobody has commented or reviewed.
    pub has_remarks: bool,
    #[serde(flatten)]
    pub activity: Activity,
}

impl Pull {
    /// Whether an App that is installed on the repository opened it. No person's login can hold a bracket.
    pub fn is_an_apps(&self) -> bool {
        !self.from_fork && self.author.ends_with("[bot]")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// A commit of a pull request, as the forge lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullCommit {
    pub id: Commit,
    pub message: String,
    pub author_email: String,
    /// Whether the forge verified a signature on it.
    pub verified: bool,
}

impl Forge {
    /// As it is now, never from the cache.
    pub fn pull(&self, number: u64) -> Result<Pull> {
        self.wire_pull(number).map(Pull::from)
    }

    pub(super) fn wire_pull(&self, number: u64) -> Result<WirePull> {
        self.api.read(&format!("pulls/{number}"), &[], &format!("read #{number}"))
    }

    /// Oldest first.
    pub fn commits(&self, number: u64) -> Result<Vec<PullCommit>> {
        let url = self.address().url(&format!("pulls/{number}/commits"), &[self.dialect.full_page]);
        let pages = self.api.pages::<Vec<WireCommit>>(url, &format!("list the commits of #{number}"))?;
        (self.dialect.history)(pages.into_iter().flatten().map(PullCommit::from).collect())
    }

    pub fn default_branch(&self) -> Result<String> {
        Ok(self.api.read::<WireRepository>("", &[], &format!("read {}", self.address()))?.default_branch)
    }
}

#[derive(Deserialize)]
pub(super) struct WirePull {
    number: u64,
    title: String,
    body: Option<String>,
    /// Absent once the account is deleted.
    user: Option<WireUser>,
    created_at: Timestamp,
    updated_at: Option<Timestamp>,
    state: PullState,
    merged_at: Option<Timestamp>,
    #[serde(default)]
    draft: bool,
    head: WireHead,
    base: WireBase,
    html_url: String,
    /// GitHub leaves both counts out of a list, and Gitea leaves out the second when it is 0.
    comments: Option<u64>,
    review_comments: Option<u64>,
    /// Only GitHub gives it, and not in a list.
    pub mergeable_state: Option<String>,
}

#[derive(Deserialize)]
pub struct WireUser {
    pub login: String,
    /// Only GraphQL gives it, and leaves `[bot]` out of an App's login.
    #[serde(rename = "__typename", default)]
    kind: String,
}

/// As REST spells it. A deleted account is `None`.
pub(super) fn login(user: Option<WireUser>) -> String {
    match user {
        Some(user) if user.kind == "Bot" => format!("{}[bot]", user.login),
        Some(user) => user.login,
        None => "ghost".to_owned(),
    }
}

#[derive(Deserialize)]
struct WireHead {
    r#ref: String,
    sha: Commit,
    /// Absent once the fork is deleted.
    repo: Option<WireRepository>,
}

#[derive(Deserialize)]
struct WireBase {
    r#ref: String,
    repo: WireRepository,
}

#[derive(Deserialize)]
struct WireRepository {
    id: u64,
    default_branch: String,
    owner: Option<WireUser>,
}

impl WirePull {
    pub fn head_owner(&self) -> Option<&str> {
        Some(&self.head.repo.as_ref()?.owner.as_ref()?.login)
    }

    pub fn default_branch(&self) -> &str {
        &self.base.repo.default_branch
    }

    pub fn description(self) -> Event {
        let body = self.body.unwrap_or_default();
        Event { author: login(self.user), at: self.created_at, kind: EventKind::Description, body }
    }
}

impl From<WirePull> for Pull {
    fn from(wire: WirePull) -> Self {
        Self {
            number: wire.number,
            title: wire.title,
            description: clip(&wire.body.unwrap_or_default(), 1000).into_owned(),
            author: login(wire.user),
            created_at: wire.created_at,
            updated_at: wire.updated_at,
            state: if wire.merged_at.is_some() { PullState::Merged } else { wire.state },
            draft: wire.draft,
            head: wire.head.sha,
            head_branch: wire.head.r#ref,
            from_fork: wire.head.repo.is_none_or(|repository| repository.id != wire.base.repo.id),
            base_branch: wire.base.r#ref,
            url: wire.html_url,
            has_remarks: wire.comments != Some(0) || wire.review_comments.is_some_and(|count| count > 0),
            activity: Activity::default(),
        }
    }
}

#[derive(Deserialize)]
struct WireCommit {
    sha: Commit,
    commit: WireCommitDetail,
}

#[derive(Deserialize)]
struct WireCommitDetail {
    message: String,
    author: Option<WireAuthor>,
    verification: Option<WireVerification>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireAuthor {
    email: String,
}

#[derive(Deserialize)]
struct WireVerification {
    verified: bool,
}

impl From<WireCommit> for PullCommit {
    fn from(WireCommit { sha, commit }: WireCommit) -> Self {
        Self {
            id: sha,
            message: commit.message,
            author_email: commit.author.unwrap_or_default().email,
            verified: commit.verification.is_some_and(|verification| verification.verified),
        }
    }
}
