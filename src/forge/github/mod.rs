//! GitHub's side of the API.

mod actions;
mod rules;
mod survey;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::Forge;
use super::answer::Answer;
use super::api::Api;
use super::dialect::Dialect;
use super::pull::{PullCommit, WireUser, login};
use super::thread::{Event, EventKind, SentReview, TimelineEntry, WireLineComment};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::http::Method;

const FULL_PAGE: (&str, &str) = ("per_page", "100");
/// The list of a pull request's commits stops here without saying so.
const MOST_COMMITS: usize = 250;

pub static DIALECT: Dialect = Dialect {
    full_page: FULL_PAGE,
    approval_event: "APPROVE",
    own_pull_complaint: "your own pull request",
    dismissal_method: Method::PUT,
    can_delete_reviews: false,
    runs_the_judge: true,
    can_run_the_train: true,
    history,
    squash,
    update_branch,
    obstacle: rules::obstacle,
    checks: actions::checks,
    tip_at: actions::tip_at,
    timeline,
    line_comments,
    survey: survey::survey,
};

fn history(listed: Vec<PullCommit>) -> Result<Vec<PullCommit>> {
    if listed.len() >= MOST_COMMITS {
        return Err(Error::undecided(format!("the forge lists only {MOST_COMMITS} commits of a pull request"))
            .hint("Ask its author to squash them."));
    }
    Ok(listed)
}

fn squash(api: &Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer> {
    let body = json!({"merge_method": "squash", "sha": head, "commit_title": title, "commit_message": message});
    api.write(&Method::PUT, &format!("pulls/{number}/merge"), &body)
}

fn update_branch(api: &Api, number: u64, head: Commit) -> Result<Answer> {
    api.write(&Method::PUT, &format!("pulls/{number}/update-branch"), &json!({"expected_head_sha": head}))
}

fn timeline(forge: &Forge, number: u64, _: &[SentReview]) -> Result<Vec<TimelineEntry>> {
    let entries: Vec<WireEntry> = forge.list(&format!("issues/{number}/timeline"), number)?;
    Ok(entries.into_iter().filter_map(WireEntry::known).collect())
}

fn line_comments(forge: &Forge, number: u64, reviews: &[SentReview]) -> Result<Vec<WireLineComment>> {
    // Every comment on a line belongs to a review.
    if reviews.is_empty() { Ok(Vec::new()) } else { forge.list(&format!("pulls/{number}/comments"), number) }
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
