//! GitHub's side of the API.

mod actions;
mod rules;
mod survey;

use crate::http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::Forge;
use super::activity::Survey;
use super::answer::Answer;
use super::api::Api;
use super::ci::Ci;
use super::dialect::Dialect;
use super::merging::{Candidate, Obstacle};
use super::pull::{Pull, PullCommit, WireUser, login};
use super::thread::{Event, EventKind, SentReview, TimelineEntry, WireLineComment};
use crate::catalogue::Commit;
use crate::error::{Error, Result};

const FULL_PAGE: (&str, &str) = ("per_page", "100");
/// The list of a pull request's commits stops here without saying so.
const MOST_COMMITS: usize = 250;

pub struct GitHub;

impl Dialect for GitHub {
    fn full_page(&self) -> (&'static str, &'static str) {
        FULL_PAGE
    }

    fn approval_event(&self) -> &'static str {
        "APPROVE"
    }

    fn own_pull_complaint(&self) -> &'static str {
        "your own pull request"
    }

    fn history(&self, listed: Vec<PullCommit>) -> Result<Vec<PullCommit>> {
        if listed.len() >= MOST_COMMITS {
            return Err(Error::undecided(format!("the forge lists only {MOST_COMMITS} commits of a pull request"))
                .hint("Ask its author to squash them."));
        }
        Ok(listed)
    }

    fn squash(&self, api: &Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer> {
        let body = json!({"merge_method": "squash", "sha": head, "commit_title": title, "commit_message": message});
        api.write(&Method::PUT, &format!("pulls/{number}/merge"), &body)
    }

    fn update_branch(&self, api: &Api, number: u64, head: Commit) -> Result<Answer> {
        api.write(&Method::PUT, &format!("pulls/{number}/update-branch"), &json!({"expected_head_sha": head}))
    }

    fn obstacle(&self, forge: &Forge, candidate: &Candidate<'_>) -> Result<Option<Obstacle>> {
        rules::obstacle(forge, candidate)
    }

    fn dismissal_method(&self) -> Method {
        Method::PUT
    }

    fn can_delete_reviews(&self) -> bool {
        false
    }

    fn runs_the_judge(&self) -> bool {
        true
    }

    fn checks(&self, api: &Api, head: Commit) -> Result<Ci> {
        actions::checks(api, head)
    }

    fn tip_at(&self, api: &Api, branch: &str, moment: Timestamp) -> Result<Option<Commit>> {
        actions::tip_at(api, branch, moment)
    }

    fn timeline(&self, forge: &Forge, number: u64) -> Result<Vec<TimelineEntry>> {
        let entries: Vec<WireEntry> = forge.list(&format!("issues/{number}/timeline"), number)?;
        Ok(entries.into_iter().filter_map(WireEntry::known).collect())
    }

    fn line_comments(&self, forge: &Forge, number: u64, reviews: &[SentReview]) -> Result<Vec<WireLineComment>> {
        // Every comment on a line belongs to a review.
        if reviews.is_empty() { Ok(Vec::new()) } else { forge.list(&format!("pulls/{number}/comments"), number) }
    }

    fn survey(&self, api: &Api, wanted: &[&Pull]) -> Result<Option<Survey>> {
        if api.missing_token().is_some() { Ok(None) } else { survey::survey(api, wanted).map(Some) }
    }
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum WireEntry {
    Commented {
        user: Option<WireUser>,
        created_at: Timestamp,
        body: Option<String>,
    },
    Reviewed {
        id: u64,
    },
    Committed {
        sha: Commit,
        committer: WireCommitter,
    },
    HeadRefForcePushed {
        actor: Option<WireUser>,
        created_at: Timestamp,
    },
    #[serde(other)]
    Other,
}

/// Its author wrote this, so the date may not be one.
#[derive(Deserialize)]
struct WireCommitter {
    name: String,
    date: String,
}

impl WireEntry {
    fn known(self) -> Option<TimelineEntry> {
        let (author, at, kind, body) = match self {
            Self::Commented { user, created_at, body } => (login(user), created_at, EventKind::Comment, body),
            Self::Committed { sha, committer } => {
                let at = committer.date.parse().unwrap_or_default();
                (committer.name, at, EventKind::Push { commits: vec![sha], forced: false }, None)
            }
            Self::HeadRefForcePushed { actor, created_at } => {
                (login(actor), created_at, EventKind::Push { commits: Vec::new(), forced: true }, None)
            }
            Self::Reviewed { id } => return Some(TimelineEntry::Review(id)),
            Self::Other => return None,
        };
        Some(TimelineEntry::Event(Event { author, at, kind, body: body.unwrap_or_default() }))
    }
}
