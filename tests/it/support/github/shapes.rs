//! Whole objects, with every member that GitHub's REST description requires.

use serde_json::{Map, Value, json};

use super::REPOSITORY;
use super::pull::time;

/// `object`, with the members of `changes` in place of its own.
pub fn with(mut object: Value, changes: &Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

/// An object in which each of these space-separated names has the same value.
pub fn members(names: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    Value::Object(names.split_whitespace().map(|name| (name.to_owned(), value.clone())).collect())
}

/// An id, `url`, `html_url`, and `<name>_url` for each of these names.
pub fn resource(path: &str, id: u64, links: &str) -> Value {
    let url = format!("https://forge.example/{path}");
    let links: Map<String, Value> =
        links.split_whitespace().map(|name| (format!("{name}_url"), json!(format!("{url}/{name}")))).collect();
    with(json!({"id": id, "node_id": format!("node-{id}"), "url": url, "html_url": url}), &Value::Object(links))
}

pub fn all_of<const N: usize>(parts: [Value; N]) -> Value {
    parts.iter().fold(json!({}), with)
}

pub fn links(names: &str) -> Value {
    json!({"_links": members(names, json!({"href": "https://forge.example/link"}))})
}

pub fn user(login: &str) -> Value {
    let links = "avatar events followers following gists organizations received_events repos starred subscriptions";
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    with(resource("user", 7, links), &json!({"login": login, "type": kind, "gravatar_id": null, "site_admin": false}))
}

pub fn profile(login: &str) -> Value {
    all_of([
        user(login),
        members("bio blog company email hireable location name", Value::Null),
        members("followers following public_gists public_repos", 0),
        members("created_at updated_at", time(0)),
        json!({"user_view_type": "public"}),
    ])
}

/// The catalogue's repository has id 1. Any other is a fork of it.
pub fn repository(id: u64) -> Value {
    let links = "archive assignees blobs branches clone collaborators comments commits compare contents contributors \
        deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues \
        keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers \
        subscription svn tags teams trees";
    let counts = "forks forks_count network_count open_issues open_issues_count size stargazers_count \
        subscribers_count watchers watchers_count";
    let features = "archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki private";
    all_of([
        resource(REPOSITORY, id, links),
        members(counts, 0),
        members(features, false),
        members("description homepage language license mirror_url", Value::Null),
        members("created_at pushed_at updated_at", time(0)),
        json!({"name": "plugins", "full_name": REPOSITORY, "owner": user("orchard"), "fork": id != 1}),
        json!({"default_branch": "main"}),
    ])
}

pub fn verification(verified: bool) -> Value {
    let reason = if verified { "valid" } else { "unsigned" };
    with(members("payload signature verified_at", Value::Null), &json!({"verified": verified, "reason": reason}))
}

pub fn check_run(run: &Value) -> Value {
    let output = json!({"annotations_count": 0, "annotations_url": "https://forge.example/annotations"});
    let output = with(members("title summary text", Value::Null), &output);
    all_of([
        resource("runs/1", 1, "details"),
        members("app check_suite completed_at external_id started_at", Value::Null),
        json!({"name": "Check", "pull_requests": []}),
        run.clone(),
        json!({"output": with(output, run.get("output").unwrap_or(&json!({})))}),
    ])
}

pub fn annotation(level: &str, message: &str) -> Value {
    all_of([
        members("start_column end_column title raw_details", Value::Null),
        members("start_line end_line", 1),
        json!({"path": ".github", "blob_href": "", "annotation_level": level, "message": message}),
    ])
}

pub fn workflow_run(run: &Value) -> Value {
    all_of([
        resource("actions/runs/1", 1, "artifacts cancel check_suite jobs logs rerun workflow"),
        members("head_branch head_commit", Value::Null),
        members("repository head_repository", repository(1)),
        members("created_at updated_at run_started_at", time(0)),
        json!({"display_title": "", "pull_requests": [], "run_number": 1, "workflow_id": 1}),
        run.clone(),
    ])
}

pub fn status(state: &str) -> Value {
    all_of([
        resource("statuses/1", 1, "avatar target"),
        members("created_at updated_at", time(0)),
        json!({"state": state, "context": "gates", "description": "From the gates"}),
    ])
}
