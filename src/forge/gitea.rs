//! Everything in which Gitea differs from GitHub.

use std::thread;
use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::json;

use super::address::Address;
use super::answer::Answer;
use super::api::Api;
use super::ci::Ci;
use super::dialect::Dialect;
use super::pull::PullCommit;
use crate::catalogue::Commit;
use crate::error::Result;

/// After a push, Gitea turns merges away until it has looked for conflicts.
const STILL_CHECKING: &str = "try again later";
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
const MOST_CHECKS: usize = 20;

/// GitHub's API is at a host's root or under `/api/v3`.
pub fn serves(address: &Address) -> bool {
    address.api().path().trim_end_matches('/').ends_with("/api/v1")
}

pub struct Gitea;

impl Dialect for Gitea {
    fn full_page(&self) -> (&'static str, &'static str) {
        ("limit", "50")
    }

    fn approval_event(&self) -> &'static str {
        "APPROVED"
    }

    fn own_pull_complaint(&self) -> &'static str {
        "your own pull is not allowed"
    }

    fn history(&self, mut listed: Vec<PullCommit>) -> Result<Vec<PullCommit>> {
        listed.reverse();
        Ok(listed)
    }

    fn squash(&self, api: &Api, number: u64, head: Commit, title: &str, message: &str) -> Result<Answer> {
        let body =
            json!({"Do": "squash", "head_commit_id": head, "MergeTitleField": title, "MergeMessageField": message});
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

    /// Gitea reports its CI as commit statuses, whose names prove nothing, so it never speaks for the judge.
    fn checks(&self, _: &Api, _: Commit) -> Result<Ci> {
        Ok(Ci::default())
    }
}
