//! Check runs and Actions.

use jiff::Timestamp;
use serde::Deserialize;

use super::FULL_PAGE;
use crate::catalogue::Commit;
use crate::error::Result;
use crate::forge::api::Api;
use crate::forge::ci::{Check, Ci, CiState, JUDGE_WORKFLOW, READ_CI};

const JUDGE_EVENT: &str = "pull_request";
/// Each costs a request.
const MOST_FAILURES_EXPLAINED: usize = 3;

/// Anyone can give a check run any name, so the judge's word is taken from workflow runs instead.
/// Only Actions makes those, and it fills in their file, event and commit itself.
pub fn checks(api: &Api, head: Commit) -> Result<Ci> {
    let head = head.to_string();
    let url = api.address.url(&format!("commits/{head}/check-runs"), &[FULL_PAGE]);
    let mut checks = Vec::new();
    let mut explained = 0;
    for run in api.pages::<CheckRuns>(url, READ_CI)?.into_iter().flat_map(|page| page.check_runs) {
        let state = run.progress.state();
        let mut message = run.output.title.or(run.output.summary).unwrap_or_default();
        // A job of Actions has no output of its own. What it printed as an error is in its annotations.
        let is_silent = state == CiState::Failed && message.is_empty();
        if is_silent && run.output.annotations_count > 0 && explained < MOST_FAILURES_EXPLAINED {
            message = first_error(api, run.id).unwrap_or_default();
            explained += 1;
        }
        checks.push(Check::new(run.name, state, &message, run.html_url));
    }

    let url = api.address.url("actions/runs", &[("head_sha", &head), ("event", JUDGE_EVENT), FULL_PAGE]);
    let runs = api.pages::<WorkflowRuns>(url, READ_CI)?.into_iter().flat_map(|page| page.workflow_runs);
    let run = runs
        .filter(|run| run.path == JUDGE_WORKFLOW && run.event == JUDGE_EVENT && run.head_sha == head)
        .max_by_key(|run| run.id);
    let judge = run.as_ref().map_or(CiState::None, |run| run.progress.state());
    Ok(Ci {
        overall: checks.iter().map(|check| check.state).fold(judge, CiState::max),
        judge,
        judge_started_at: run.and_then(|run| run.run_started_at),
        checks,
    })
}

fn first_error(api: &Api, check_run: u64) -> Option<String> {
    let annotations: Vec<Annotation> = api.read(&format!("check-runs/{check_run}/annotations"), &[], READ_CI).ok()?;
    let errors = annotations.into_iter().filter(|note| note.annotation_level.as_deref() == Some("failure"));
    // Actions adds "Process completed with exit code 1" to whatever the job said.
    errors.filter_map(|note| note.message).min_by_key(|message| message.starts_with("Process completed"))
}

/// The forge's own record of pushes is used, because a commit's date says nothing of when it arrived.
pub fn tip_at(api: &Api, branch: &str, moment: Timestamp) -> Result<Option<Commit>> {
    let query = [("ref", &*format!("refs/heads/{branch}")), FULL_PAGE];
    let newest_first: Vec<Push> = api.read("activity", &query, &format!("read the history of {branch}"))?;
    Ok(newest_first.into_iter().find(|push| push.timestamp < moment).map(|push| push.after))
}

#[derive(Deserialize)]
struct Push {
    after: Commit,
    timestamp: Timestamp,
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CheckRun {
    id: u64,
    name: String,
    html_url: Option<String>,
    output: Output,
    #[serde(flatten)]
    progress: Progress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    annotations_count: u64,
}

#[derive(Deserialize)]
struct Annotation {
    annotation_level: Option<String>,
    message: Option<String>,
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
    /// Running it again resets this.
    run_started_at: Option<Timestamp>,
    #[serde(flatten)]
    progress: Progress,
}

#[derive(Default, Deserialize)]
struct Progress {
    status: Option<String>,
    conclusion: Option<String>,
}

impl Progress {
    fn state(&self) -> CiState {
        match self.conclusion.as_deref() {
            _ if self.status.as_deref() != Some("completed") => CiState::Pending,
            Some("success") => CiState::Passed,
            Some("neutral" | "skipped") => CiState::None,
            // A newcomer's run waits for a maintainer to allow it.
            None | Some("action_required") => CiState::Pending,
            Some(_) => CiState::Failed,
        }
    }
}
