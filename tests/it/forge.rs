//! The forge client against a stand-in for GitHub.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jiff::{Timestamp, ToSpan as _};
use lfreview::catalogue::Commit;
use lfreview::finding::Outcome;
use lfreview::forge::{Approval, Ci, CiState, Credentials, Forge, JUDGE_WORKFLOW, PullState, Token};
use serde_json::json;
use tempfile::TempDir;

use crate::support::github::{GitHub, Pull, error, primary_limit, secondary_limit, token};
use crate::support::http::Response;

pub const READ: Commit = Commit([0x11; 20]);
pub const MOVED: Commit = Commit([0x22; 20]);

/// A forge with `count` open pull requests, the reviewer's client, and its cache.
pub fn with_pulls(count: usize) -> (GitHub, Forge, TempDir) {
    let (github, cache) = (GitHub::start(), TempDir::new().unwrap());
    for index in 0..count {
        github.open(Pull::new(&format!("bump-{index}"), READ));
    }
    let forge = github.forge_as("reviewer", cache.path());
    (github, forge, cache)
}

/// Overall, and of the judge.
fn ci_states(forge: &Forge) -> (CiState, CiState) {
    forge.ci(READ).map(|ci| (ci.overall, ci.judge)).unwrap()
}

fn cache_files(cache: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(cache.path().join("forge")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_long_queue_costs_a_request_a_page_and_is_then_conditional() {
    let (github, forge, cache) = with_pulls(501);
    let listing = forge.pulls();
    assert!(listing.pulls.iter().map(|pull| pull.number).eq((1..=501).rev()));
    assert_eq!((listing.incomplete, github.take_statuses()), (None, vec![200; 6]));

    github.state().pull(1).head = MOVED;
    let again = github.forge_as("reviewer", cache.path()).pulls();
    assert_eq!((&again.pulls[..500], again.pulls[500].head), (&listing.pulls[..500], MOVED));
    assert_eq!(github.take_statuses(), [304, 304, 304, 304, 304, 200]);
}

#[test]
fn a_pull_request_is_described_even_when_its_author_and_fork_are_gone() {
    let (github, forge, _cache) = with_pulls(1);
    github.open(Pull { fork: true, draft: true, title: "\x1b[2J".into(), ..Pull::new("main", MOVED) });
    let (own, forked) = (forge.pull(1).unwrap(), forge.pull(2).unwrap());
    assert_eq!((own.from_fork, own.draft, own.author.as_str()), (false, false, "contributor"));
    assert_eq!((forked.from_fork, forked.draft, forked.title.as_str()), (true, true, "\x1b[2J"));

    let orphan = json!({
        "number": 3, "title": "", "user": null, "state": "open", "created_at": "2026-01-02T03:04:05Z", "html_url": "",
        "head": {"ref": "main", "sha": READ, "repo": null},
        "base": {"ref": "main", "repo": {"id": 1, "default_branch": "main"}},
    });
    github.answer_once("pulls/3", Response::new(200, orphan.to_string()));
    let orphan = forge.pull(3).unwrap();
    assert_eq!((orphan.from_fork, orphan.author.as_str()), (true, "ghost"));
    assert_eq!(forge.pull(4).unwrap_err().outcome, Outcome::Refused);
}

#[test]
fn a_page_that_appears_behind_an_unchanged_one_is_found() {
    let (github, forge, _cache) = with_pulls(101);
    github.state().pull(1).open = false;
    assert_eq!(forge.pulls().pulls.len(), 100);
    github.state().pull(1).open = true;
    assert_eq!(forge.pulls().pulls.len(), 101);
}

#[test]
fn a_pull_request_pushed_onto_the_next_page_is_listed_once() {
    let (github, forge, _cache) = with_pulls(101);
    github.before("&page=2", |state| _ = state.open(Pull::new("late", READ)));
    assert_eq!(forge.pulls().pulls.len(), 101);
}

#[test]
fn the_cache_answers_alone_and_stands_in_for_a_forge_that_is_down() {
    let (github, forge, _cache) = with_pulls(2);
    assert!(forge.cached_pulls().incomplete.unwrap().message.contains("not cached"));
    let listing = forge.pulls();
    assert_eq!((forge.cached_pulls(), github.take_statuses()), (listing.clone(), vec![200]));

    for (failure, cause) in [(error(502, "Server Error"), "502"), (Response::new(200, "<html>"), "not understood")] {
        github.answer_once("pulls", failure);
        let stale = forge.pulls();
        assert_eq!((&stale.pulls, stale.as_of), (&listing.pulls, listing.as_of));
        assert!(stale.incomplete.unwrap().message.contains(cause));
    }
}

#[test]
fn a_damaged_or_unwritable_cache_changes_nothing() {
    let (_github, forge, cache) = with_pulls(2);
    let pulls = forge.pulls().pulls;
    let file = &cache_files(&cache)[0];
    let text = fs::read_to_string(file).unwrap();
    for damaged in [text.replace("bump-1", "bump-9").as_bytes(), &text.as_bytes()[..100], b"\xff\0", b""] {
        fs::write(file, damaged).unwrap();
        assert_eq!(forge.cached_pulls().pulls, []);
        assert_eq!(forge.pulls().pulls, pulls);
    }
    fs::remove_dir_all(cache.path().join("forge")).unwrap();
    fs::write(cache.path().join("forge"), "in the way").unwrap();
    let listing = forge.pulls();
    assert_eq!((listing.pulls, listing.incomplete), (pulls, None));
}

#[test]
fn a_rate_limit_on_page_two_keeps_page_one_and_stops_every_request() {
    let reset = (Timestamp::now() + 30.minutes()).as_second();
    for status in [403, 429] {
        let told_when = secondary_limit(status).header("retry-after", 600);
        for limit in [primary_limit(status, reset), told_when, secondary_limit(status)] {
            let (github, forge, cache) = with_pulls(101);
            github.answer_once("&page=2", limit);
            let listing = forge.pulls();
            let why = listing.incomplete.unwrap();
            assert_eq!((listing.pulls.len(), why.outcome), (100, Outcome::Undecided));
            assert!(why.message.contains("retry after"), "{why}");

            assert!(forge.ci(READ).unwrap_err().message.contains("retry after"));
            assert_eq!(github.forge_as("reviewer", cache.path()).pulls().pulls.len(), 100);
            assert!(forge.cached_pulls().incomplete.is_some());
            assert_eq!(github.take_statuses(), [200, status]);
            assert!(github.forge_as("another", cache.path()).pull(1).is_ok());
            assert!(cache_files(&cache).iter().all(|file| !fs::read_to_string(file).unwrap().contains("token-of")));
        }
    }
}

#[test]
fn requests_resume_after_a_limit_and_a_plain_403_is_not_one() {
    let (github, forge, _cache) = with_pulls(1);
    github.answer_once("pulls", secondary_limit(429).header("retry-after", 0));
    github.answer_once("pulls", error(403, "Resource not accessible by personal access token"));
    assert!(forge.pull(1).unwrap_err().message.contains("rate limit"));
    assert!(forge.pull(1).unwrap_err().hint.unwrap().contains("permissions"));
    assert!(forge.pull(1).is_ok());
}

#[test]
fn links_and_redirects_are_followed_only_within_the_api() {
    let (github, forge, _cache) = with_pulls(1);
    let elsewhere = GitHub::start();
    let there = format!("{}/repos/orchard/plugins/pulls", elsewhere.url());
    for lure in [
        Response::new(200, "[]").header("link", format!("<{there}>; rel=\"next\"")),
        Response::new(301, "").header("location", &there),
    ] {
        github.answer_once("pulls", lure);
        assert!(forge.pulls().incomplete.unwrap().message.contains("not its API"));
    }
    assert!(elsewhere.take_statuses().is_empty());

    // A redirected approval is still an approval.
    github.answer_once("reviews", Response::new(301, "").header("location", "reviews"));
    assert_eq!(forge.approve(1, READ, ""), Ok(Approval::Approved(1)));
    assert_eq!(github.pull(1).reviews.len(), 1);
}

#[test]
fn endless_answers_are_cut_off() {
    let (github, forge, _cache) = with_pulls(1);
    for _ in 0..4 {
        github.answer_once("pulls/1", Response::new(302, "").header("location", "1"));
    }
    assert!(forge.pull(1).unwrap_err().message.contains("redirected"));
    github.answer_once("pulls/1", Response::new(200, vec![0; (64 << 20) + 1]));
    assert!(forge.pull(1).unwrap_err().message.contains("over the limit of 64 MiB"));
    for _ in 0..200 {
        github.answer_once("GET", Response::new(200, "[]").header("link", "<?page=2>; rel=\"next\""));
    }
    assert!(forge.pulls().incomplete.unwrap().message.contains("100 pages"));
    assert!(forge.commits(1).unwrap_err().message.contains("100 pages"));
}

#[test]
fn without_a_token_reading_works_and_writing_says_what_is_missing() {
    let (github, _, cache) = with_pulls(1);
    let forge = github.forge(Credentials::Gh(cache.path().join("no-gh-here")), cache.path());
    assert_eq!(forge.pulls().pulls.len(), 1);
    assert_eq!(forge.approve(1, READ, "").err(), Some(forge.missing_token().unwrap()));
    assert!(forge.pull(2).unwrap_err().hint.unwrap().contains("GH_TOKEN"));
    let requests = &github.state().requests;
    assert!(requests.iter().all(|(request, _)| request.method == "GET" && request.header("authorization").is_none()));
}

#[test]
fn gh_is_asked_once_and_only_when_a_request_needs_it() {
    let (github, _, cache) = with_pulls(1);
    let (gh, asked) = (cache.path().join("gh"), cache.path().join("gh.asked"));
    let script = cache.path().join("script");
    fs::write(&script, format!("#!/bin/sh\necho \"$@\" >> \"$0.asked\"\necho {}\n", token("reviewer"))).unwrap();
    // Written by this process, it could not be run while another test's child shared the descriptor.
    assert!(Command::new("install").args([&script, &gh]).status().unwrap().success());
    let forge = github.forge(Credentials::Gh(gh), cache.path());
    forge.cached_pulls();
    assert!(!asked.exists());
    assert_eq!(forge.approve(1, READ, ""), Ok(Approval::Approved(1)));
    let host = github.url().replace("http://", "");
    assert_eq!(fs::read_to_string(asked).unwrap(), format!("auth token --hostname {host}\n"));
}

#[test]
fn no_error_or_debug_output_holds_the_token() {
    let (github, _, cache) = with_pulls(1);
    github.answer_once("pulls", error(401, "hush is not a valid token"));
    for secret in ["hush", "hush\nhush"] {
        let credentials = Credentials::Token(Token::new(secret));
        let failure = github.forge(credentials.clone(), cache.path()).pull(1).unwrap_err();
        assert!(!format!("{credentials:?} {failure:?}").contains("hush"), "{failure}");
    }
}

#[test]
fn only_the_latest_run_of_the_real_workflow_on_that_head_speaks_for_the_judge() {
    let (github, forge, _cache) = with_pulls(1);
    assert_eq!(forge.ci(READ).unwrap(), Ci::default());

    let run = |path: &str, event: &str, head: Commit| {
        json!({"id": 0, "name": "Contributions", "path": path, "event": event, "head_sha": head,
               "status": "completed", "conclusion": "success"})
    };
    let impostors = [
        run(".github/workflows/mine.yml", "pull_request", READ),
        run(&format!("{JUDGE_WORKFLOW}@main.yml"), "pull_request", READ),
        run(JUDGE_WORKFLOW, "push", READ),
        run(JUDGE_WORKFLOW, "pull_request", MOVED),
    ];
    github.answer_once("actions/runs", Response::new(200, json!({"workflow_runs": impostors}).to_string()));
    let check = json!({"name": "Judge", "head_sha": READ, "status": "completed", "conclusion": "success"});
    github.state().check_runs.push(check);
    assert_eq!(ci_states(&forge), (CiState::Passed, CiState::None));

    for (conclusion, judge) in [
        ("action_required", CiState::Pending),
        ("success", CiState::Passed),
        ("skipped", CiState::None),
        ("cancelled", CiState::Failed),
    ] {
        github.judge(READ, conclusion);
        let ci = forge.ci(READ).unwrap();
        assert_eq!((ci.judge, ci.judge_passed()), (judge, conclusion == "success"));
    }
}

#[test]
fn the_workflow_that_is_trusted_is_the_one_that_judges() {
    let workflow = fs::read_to_string(format!("{}/{JUDGE_WORKFLOW}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(workflow.contains("\n  pull_request:\n") && workflow.contains("run: lfreview --ci --base"));
    // Either would let a run succeed without a pass.
    assert!(!workflow.contains(" if:") && !workflow.contains("continue-on-error"));
}

#[test]
fn the_overall_state_is_the_worst_of_every_check_and_status() {
    let (github, forge, _cache) = with_pulls(1);
    github.judge(READ, "success");
    let check = |status, conclusion| json!({"head_sha": READ, "status": status, "conclusion": conclusion});
    github.state().check_runs = vec![check("completed", Some("success")); 100];
    github.state().check_runs.push(check("in_progress", None));
    assert_eq!(ci_states(&forge), (CiState::Pending, CiState::Passed));
    github.state().statuses.push((READ, "error"));
    assert_eq!(ci_states(&forge), (CiState::Failed, CiState::Passed));
}

#[test]
fn commits_are_listed_whole_or_not_at_all() {
    let (github, forge, _cache) = with_pulls(1);
    github.state().pull(1).commits.extend(vec![(MOVED, "unsigned".to_owned(), false); 100]);
    let commits = forge.commits(1).unwrap();
    assert_eq!((commits[0].id, commits[0].verified), (READ, true));
    assert_eq!((commits.len(), commits[100].message.as_str(), commits[100].verified), (101, "unsigned", false));
    assert_eq!(commits[0].author_email, "contributor@forge.example");

    github.state().pull(1).commits.extend(vec![(MOVED, String::new(), true); 200]);
    assert!(forge.commits(1).unwrap_err().message.contains("only 250"));
}

#[test]
fn each_decision_names_the_commit_that_was_read() {
    let (github, forge, _cache) = with_pulls(2);
    forge.request_changes(1, READ, "Record it again.").unwrap();
    assert_eq!(forge.approve(1, READ, "Read."), Ok(Approval::Approved(2)));
    forge.squash_merge(1, READ, "chore: bump pear", "Spec: GOV-R12").unwrap();
    let review = |event, body| json!({"commit_id": READ, "event": event, "body": body});
    assert_eq!(github.pull(1).reviews, [review("REQUEST_CHANGES", "Record it again."), review("APPROVE", "Read.")]);
    assert_eq!(
        github.pull(1).merge.unwrap(),
        json!({"merge_method": "squash", "sha": READ, "commit_title": "chore: bump pear", "commit_message": "Spec: GOV-R12"})
    );

    assert!(forge.close(2, READ, " \n").unwrap_err().message.contains("needs a reason"));
    forge.close(2, READ, "Superseded.").unwrap();
    assert_eq!(github.pull(2).comments, ["Superseded."]);
    assert_eq!([1, 2].map(|number| forge.pull(number).unwrap().state), [PullState::Merged, PullState::Closed]);
}

#[test]
fn nothing_is_written_to_a_pull_request_that_moved_or_closed() {
    let (github, forge, _cache) = with_pulls(2);
    github.state().pull(1).head = MOVED;
    github.state().pull(2).open = false;
    for (number, cause) in [(1, MOVED.to_string()), (2, "already closed".to_owned())] {
        for refusal in [
            forge.approve(number, READ, "Read.").unwrap_err(),
            forge.squash_merge(number, READ, "Title", "").unwrap_err(),
            forge.request_changes(number, READ, "No.").unwrap_err(),
            forge.close(number, READ, "No.").unwrap_err(),
        ] {
            assert!(refusal.outcome == Outcome::Refused && refusal.message.contains(&cause), "{refusal}");
        }
    }
    assert!(github.state().requests.iter().all(|(request, _)| request.method == "GET"));
}

#[test]
fn a_merge_is_refused_for_a_last_moment_push_a_conflict_or_another_base() {
    let (github, forge, _cache) = with_pulls(3);
    github.before("pulls/1/merge", |state| state.pull(1).head = MOVED);
    github.state().pull(2).conflicts = true;
    github.state().pull(3).base = "release".to_owned();
    for (number, cause) in [(1, MOVED.to_string().as_str()), (2, "not mergeable"), (3, "into release")] {
        let refusal = forge.squash_merge(number, READ, "Title", "").unwrap_err();
        assert!(refusal.outcome == Outcome::Refused && refusal.message.contains(cause), "{refusal}");
        assert_eq!(github.pull(number).merge, None);
    }
}

#[test]
fn ones_own_pull_request_gets_no_review_and_no_other_422_is_taken_for_that() {
    let (github, reviewer, cache) = with_pulls(1);
    let author = github.forge_as("contributor", cache.path());
    assert_eq!(author.approve(1, READ, "Read."), Ok(Approval::OwnPull));
    author.request_changes(1, READ, "A note to self.").unwrap();
    assert_eq!((github.pull(1).reviews, github.pull(1).comments), (vec![], vec!["A note to self.".to_owned()]));

    github.answer_once("reviews", error(422, "User can only have one pending review per pull request"));
    assert!(reviewer.approve(1, READ, "").unwrap_err().message.contains("one pending review"));
}

#[test]
fn a_branch_gets_one_pull_request_however_often_it_is_opened() {
    let (github, forge, _cache) = with_pulls(0);
    github.open(Pull { fork: true, ..Pull::new("chore/a&b", READ) });
    let base = forge.default_branch().unwrap();
    let opened = forge.open_pull("chore/a&b", &base, "chore: bump pear", "Routine.").unwrap();
    assert_eq!((opened.number, opened.author.as_str(), github.pull(2).body.as_str()), (2, "reviewer", "Routine."));
    assert_eq!(forge.open_pull("chore/a&b", &base, "Again", ""), Ok(opened));

    github.before("POST", |state| _ = state.open(Pull::new("raced", READ)));
    assert_eq!(forge.open_pull("raced", &base, "Title", "").unwrap().number, 3);
    assert_eq!(github.state().pulls.len(), 3);
}
