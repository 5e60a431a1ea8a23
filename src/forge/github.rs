//! GitHub's side of the API, Actions included.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::answer::Answer;
use super::api::Api;
use super::ci::{Ci, CiState, JUDGE_WORKFLOW, READ_CI};
use super::dialect::Dialect;
use super::pull::PullCommit;
use crate::catalogue::Commit;
use crate::error::{Error, Result};

/// The list of a pull request's commits stops here without saying so.
const MOST_COMMITS: usize = 250;

pub struct GitHub;

impl Dialect for GitHub {
    fn full_page(&self) -> (&'static str, &'static str) {
        ("per_page", "100")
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

    /// Anyone can give a check run any name, so the judge's word is taken from workflow runs instead.
    /// Only Actions makes those, and it fills in their file, event and commit itself.
    fn checks(&self, api: &Api, head: Commit) -> Result<Ci> {
        let head = head.to_string();
        let url = api.address().url(&format!("commits/{head}/check-runs"), &[self.full_page()]);
        let checks = api.pages::<CheckRuns>(url, READ_CI)?.into_iter().flat_map(|page| page.check_runs);

        let url = api.address().url("actions/runs", &[("head_sha", &head), ("event", JUDGE_EVENT), self.full_page()]);
        let runs = api.pages::<WorkflowRuns>(url, READ_CI)?.into_iter().flat_map(|page| page.workflow_runs);
        let judge = runs
            .filter(|run| run.path == JUDGE_WORKFLOW && run.event == JUDGE_EVENT && run.head_sha == head)
            .max_by_key(|run| run.id)
            .map_or(CiState::None, |run| run.progress.state());

        Ok(Ci { overall: checks.map(|check| check.state()).fold(judge, CiState::max), judge })
    }
}

const JUDGE_EVENT: &str = "pull_request";

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<Progress>,
}

#[derive(Deserialize)]
struct WorkflowRuns {
    workflow_runs: Vec<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    path: String,
    event: String,
    head_sha: String,
    #[serde(flatten)]
    progress: Progress,
}

#[derive(Deserialize)]
struct Progress {
    status: Option<String>,
    conclusion: Option<String>,
}

impl Progress {
    fn state(&self) -> CiState {
        match self.conclusion.as_deref().filter(|_| self.status.as_deref() == Some("completed")) {
            Some("success") => CiState::Passed,
            Some("neutral" | "skipped") => CiState::None,
            // A newcomer's run waits for a maintainer to allow it.
            None | Some("action_required") => CiState::Pending,
            Some(_) => CiState::Failed,
        }
    }
}
