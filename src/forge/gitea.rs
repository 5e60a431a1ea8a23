//! Everything in which Gitea differs from GitHub.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::Forge;
use super::address::Address;
use super::answer::Answer;
use super::api::{Api, MOST_PAGES, too_many_pages};
use super::ci::{Ci, CiState};
use super::dialect::Dialect;
use super::merging::{Candidate, Obstacle, READ_RULES};
use super::pull::{WireUser, login};
use super::thread::{Event, EventKind, SentReview, TimelineEntry, WireLineComment};
use crate::catalogue::Commit;
use crate::error::Result;
use crate::http::{Method, StatusCode};

/// After a push, Gitea turns merges away until it has looked for conflicts.
const STILL_CHECKING: &str = "try again later";
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
const MOST_CHECKS: usize = 20;

/// What `full_page` asks for.
const PAGE_SIZE: usize = 50;

/// No commit has this id, so a merge that names it as the head cannot happen.
const NO_HEAD: Commit = Commit([0xff; 20]);

/// GitHub's API is at a host's root or under `/api/v3`.
pub fn serves(address: &Address) -> bool {
    address.api().path().trim_end_matches('/').ends_with("/api/v1")
}

pub static DIALECT: Dialect = Dialect {
    full_page: ("limit", "50"),
    approval_event: "APPROVED",
    own_pull_complaint: "your own pull is not allowed",
    dismissal_method: Method::POST,
    can_delete_reviews: true,
    // Gitea reports its CI as commit statuses, whose names prove nothing.
    runs_the_judge: false,
    can_run_the_train: false,
    history: |newest_first| Ok(newest_first.into_iter().rev().collect()),
    squash,
    update_branch: |api, number, _| api.write(&Method::POST, &format!("pulls/{number}/update"), &json!({})),
    obstacle,
    checks: |_, _| Ok(Ci::default()),
    tip_at: |_, _, _| Ok(None),
    timeline,
    line_comments,
    survey: |_, _| Ok(None),
};

fn squash(api: &Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer> {
    let body = json!({"Do": "squash", "head_commit_id": head, "MergeTitleField": title, "MergeMessageField": message});
    let merge = || api.write(&Method::POST, &format!("pulls/{number}/merge"), &body);
    for _ in 1..MOST_CHECKS {
        let answer = merge()?;
        if answer.status != StatusCode::METHOD_NOT_ALLOWED || !answer.complaint.contains(STILL_CHECKING) {
            return Ok(answer);
        }
        thread::sleep(CHECK_INTERVAL);
    }
    merge()
}

/// Gitea shows its rules only to administrators. But it applies them before it compares the head,
/// so asking it to merge a head that does not exist gives the reason that a real merge would get.
fn obstacle(forge: &Forge, candidate: &Candidate<'_>) -> Result<Option<Obstacle>> {
    let branch: WireBranch = forge.api.read(&format!("branches/{}", candidate.pull.base_branch), &[], READ_RULES)?;
    if !branch.protected {
        return Ok(None);
    }
    candidate.require_approvals(branch.required_approvals)?;
    let answer = squash(&forge.api, candidate.pull.number, NO_HEAD, "", "")?;
    let reason = answer.complaint.to_lowercase();
    let is_about_reviews = ["approvals", "requested changes", "review requests"].iter().any(|it| reason.contains(it));
    if answer.status != StatusCode::METHOD_NOT_ALLOWED || is_about_reviews {
        return Ok(None);
    }
    if reason.contains("status checks") {
        let running: Vec<_> = candidate.ci.checks_that_are(CiState::Pending).map(|check| check.name.clone()).collect();
        // Required checks are named by patterns, so a failure counts once nothing else is left to wait for.
        candidate.require_no_failure(|_| running.is_empty())?;
        return Ok(Some(Obstacle::ChecksRunning(running)));
    }
    match reason.contains("behind") {
        true if candidate.is_behind => Ok(Some(Obstacle::Behind)),
        // It has not yet taken in the update.
        true => Ok(Some(Obstacle::ChecksRunning(Vec::new()))),
        false if reason.contains("sign") => Err(candidate
            .refusal(format_args!("the branch needs signed commits ({})", answer.complaint))
            .hint("Ask its author to sign the commits, or give the forge a key to sign the merge with.")),
        false => Err(candidate.refusal(&answer.complaint)),
    }
}

/// Gitea 1.25 sends all of it unless a page is named, and later versions send only the first page. Neither says
/// whether there is more, so the end is a page with nothing new.
fn timeline(forge: &Forge, number: u64, reviews: &[SentReview]) -> Result<Vec<TimelineEntry>> {
    let (path, action) = (format!("issues/{number}/timeline"), format!("read the conversation of #{number}"));
    // Comments on lines are dropped from a page after it is cut, which can empty one that is not the last.
    let mut empty_pages_left = reviews.iter().map(|review| review.line_comments).sum::<usize>() / PAGE_SIZE;
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    for page in 1..=MOST_PAGES {
        let mut url = forge.address().url(&path, &[DIALECT.full_page]);
        if page > 1 {
            url.query_pairs_mut().append_pair("page", &page.to_string());
        }
        let mut listed = forge.api.get(url, None)?.json::<Option<Vec<WireEntry>>>(&action)?.unwrap_or_default();
        listed.retain(|entry| seen.insert(entry.id));
        if listed.is_empty() {
            if empty_pages_left == 0 {
                return Ok(entries);
            }
            empty_pages_left -= 1;
        }
        entries.extend(listed.into_iter().filter_map(WireEntry::known));
    }
    Err(too_many_pages(&action))
}

fn line_comments(forge: &Forge, number: u64, reviews: &[SentReview]) -> Result<Vec<WireLineComment>> {
    let mut comments = Vec::new();
    for review in reviews.iter().filter(|review| review.line_comments > 0) {
        comments.extend(forge.list(&format!("pulls/{number}/reviews/{}/comments", review.id), number)?);
    }
    Ok(comments)
}

#[derive(Deserialize)]
struct WireBranch {
    protected: bool,
    required_approvals: usize,
}

#[derive(Deserialize)]
struct WireEntry {
    id: u64,
    r#type: String,
    user: Option<WireUser>,
    created_at: Timestamp,
    body: String,
    review_id: u64,
}

/// The body of a `pull_push` entry. A forced push lists the old head and the new one.
#[derive(Default, Deserialize)]
struct WirePush {
    is_force_push: bool,
    commit_ids: Vec<Commit>,
}

impl WireEntry {
    fn known(self) -> Option<TimelineEntry> {
        let (kind, body) = match self.r#type.as_str() {
            "comment" => (EventKind::Comment, self.body),
            "dismiss_review" => (EventKind::Comment, format!("Dismissed a review: {}", self.body)),
            "review" => return Some(TimelineEntry::Review(self.review_id)),
            "pull_push" => {
                let WirePush { is_force_push: forced, commit_ids } =
                    serde_json::from_str(&self.body).unwrap_or_default();
                let commits = commit_ids.into_iter().skip(usize::from(forced)).collect();
                (EventKind::Push { commits, forced }, String::new())
            }
            _ => return None,
        };
        Some(TimelineEntry::Event(Event { author: login(self.user), at: self.created_at, kind, body }))
    }
}
