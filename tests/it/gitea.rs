//! The forge client against a real Gitea, and a stand-in for what later versions do differently.

use lfreview::catalogue::Commit;
use lfreview::forge::{Address, Approval, Ci, CiState, Credentials, EventKind, Forge, Pull, PullState};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::git::Repo;
use crate::support::gitea::{Gitea, OWNER, REPOSITORY, REVIEWER};
use crate::support::http::{Response, Server};

/// Commits one file on the current commit and pushes that as `branch`.
fn push(gitea: &Gitea, checkout: &Repo, branch: &str, file: &str) -> Commit {
    let commit = checkout.write(file, file).commit(file);
    checkout.git(&["push", &gitea.remote_url(OWNER), &format!("HEAD:refs/heads/{branch}")]);
    commit.parse().unwrap()
}

fn heads(pulls: &[Pull]) -> Vec<Commit> {
    pulls.iter().map(|pull| pull.head).collect()
}

#[test]
#[ignore = "needs gitea"]
fn pull_requests_are_opened_listed_read_reviewed_merged_and_closed() {
    let gitea = Gitea::start();
    let (checkout, cache) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (checkout, cache) = (&Repo::init(checkout.path()), cache.path());
    let (owner, reviewer) = (gitea.forge_as(OWNER, cache), gitea.forge_as(REVIEWER, cache));
    let read = |path: &str| gitea.api(Method::GET, &format!("repos/{REPOSITORY}/{path}"), &Value::Null);

    let base = push(&gitea, checkout, "main", "README.md").to_string();
    gitea.wait_for("the first push", || read("")["empty"] == false);
    assert_eq!(owner.default_branch().unwrap(), "main");
    let [fig, plum, pear] = ["fig", "plum", "pear"].map(|id| {
        checkout.git(&["checkout", "--detach", &base]);
        let branch = format!("chore/bump-{id}");
        let head = push(&gitea, checkout, &branch, id);
        let pull = owner.open_pull(&branch, "main", &format!("chore: bump {id}"), "Routine.").unwrap();
        assert_eq!((pull.head, pull.author.as_str(), pull.from_fork), (head, OWNER, false));
        pull
    });

    // The oldest is on the second page.
    assert_eq!(owner.open_pull(&fig.head_branch, "main", "Again", "").unwrap().number, fig.number);
    let listing = reviewer.pulls();
    assert_eq!((heads(&listing.pulls), listing.incomplete), (vec![pear.head, plum.head, fig.head], None));

    push(&gitea, checkout, &pear.head_branch, "second");
    let head = push(&gitea, checkout, &pear.head_branch, "third");
    let pull_ref = format!("refs/pull/{}/head", pear.number);
    gitea.wait_for("the new head", || {
        checkout.git(&["ls-remote", &gitea.remote_url(REVIEWER), &pull_ref]).starts_with(&head.to_string())
    });
    assert!(reviewer.approve(pear.number, pear.head, "").unwrap_err().message.contains(&head.to_string()));
    let commits = reviewer.commits(pear.number).unwrap();
    let described: Vec<_> =
        commits.iter().map(|commit| (commit.message.lines().next().unwrap(), commit.verified)).collect();
    assert_eq!(described, [("pear", false), ("second", false), ("third", false)]);

    assert_eq!(reviewer.ci(head).unwrap(), Ci::default());
    let status = json!({"state": "success", "context": "Contributions / Judge (pull_request)"});
    gitea.api(Method::POST, &format!("repos/{REPOSITORY}/statuses/{head}"), &status);
    let ci = reviewer.ci(head).unwrap();
    assert_eq!((ci.overall, ci.judge, ci.checks.len()), (CiState::Passed, CiState::None, 1));

    assert_eq!(owner.approve(pear.number, head, "Read.").unwrap(), Approval::OwnPull);
    assert!(matches!(reviewer.approve(pear.number, head, "Read."), Ok(Approval::Approved(_))));
    let review = &read(&format!("pulls/{}/reviews", pear.number))[0];
    assert_eq!((&review["state"], &review["commit_id"]), (&json!("APPROVED"), &json!(head)));

    reviewer.squash_merge(pear.number, head, "chore: bump pear", "Routine.\n\nSpec: GOV-R12").unwrap();
    assert_eq!(reviewer.pull(pear.number).unwrap().state, PullState::Merged);
    checkout.git(&["fetch", &gitea.remote_url(REVIEWER), "main"]);
    let merged = checkout.git(&["log", "-1", "--format=%P %B", "FETCH_HEAD"]);
    // Gitea adds trailers of its own.
    assert!(merged.starts_with(&format!("{base} chore: bump pear\n\nRoutine.\n\nSpec: GOV-R12")), "{merged}");

    reviewer.request_changes(plum.number, plum.head, "Record it again.").unwrap();
    assert_eq!(read(&format!("pulls/{}/reviews", plum.number))[0]["state"], "REQUEST_CHANGES");
    owner.request_changes(fig.number, fig.head, "A note to self.").unwrap();
    reviewer.close(fig.number, fig.head, "Superseded.").unwrap();
    let comments = read(&format!("issues/{}/comments", fig.number));
    assert_eq!([&comments[0]["body"], &comments[1]["body"]], ["A note to self.", "Superseded."]);
    assert_eq!(heads(&reviewer.pulls().pulls), [plum.head]);
}

/// Later versions than 1.25 always send the timeline in pages. They cut a page first and then drop its comments on
/// lines, give no link to the next, and count only what is left of it.
#[test]
fn a_timeline_that_comes_in_pages_is_read_past_short_and_empty_ones() {
    const AT: &str = "2027-01-01T00:00:00Z";
    const ON_LINES: std::ops::Range<usize> = 40..110;
    let server = Server::start(|request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let page: usize = query.split_once("page=").map_or(1, |(_, page)| page.parse().unwrap());
        let body = match path.rsplit('/').next().unwrap() {
            "timeline" => {
                let ids = (0..170).skip((page - 1) * 50).take(50).filter(|id| !ON_LINES.contains(id));
                let entry = |id| json!({"id": id, "type": "comment", "created_at": AT, "body": "Hm", "review_id": 0});
                ids.map(entry).collect()
            }
            "reviews" => json!([{"id": 1, "state": "COMMENT", "comments_count": ON_LINES.len()}]),
            "comments" => json!([]),
            _ => {
                let side = json!({"ref": "main", "sha": "1".repeat(40), "repo": {"id": 1, "default_branch": "main"}});
                json!({"number": 1, "title": "", "created_at": AT, "state": "open", "html_url": "", "head": side, "base": side})
            }
        };
        Response::new(200, body.to_string()).header("X-Total-Count", body.as_array().map_or(0, Vec::len))
    });
    let cache = TempDir::new().unwrap();
    let address = Address::new(&format!("{}/api/v1", server.url()), REPOSITORY).unwrap();
    let thread = Forge::new(address, Credentials::Anonymous, cache.path()).thread(1).unwrap();
    assert_eq!(thread.events.iter().filter(|event| event.kind == EventKind::Comment).count(), 100);
}
