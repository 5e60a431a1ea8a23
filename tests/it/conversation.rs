//! Conversations, turns and the rules for merging, against the stand-in for GitHub.

use lfreview::catalogue::Commit;
use lfreview::forge::{Activity, Ask, CiState, Credentials, EventKind, Forge, News, Obstacle, Stance, Turn};
use serde_json::json;

use crate::forge::{MOVED, READ, with_pulls};
use crate::support::github::graphql::graphql_error;
use crate::support::github::{GitHub, Kind, Rules};

fn activities(forge: &Forge, ask: Ask) -> Vec<Activity> {
    let mut pulls = forge.pulls().pulls;
    forge.refresh_activity(&mut pulls, ask).unwrap();
    pulls.into_iter().rev().map(|pull| pull.activity).collect()
}

fn turn(forge: &Forge) -> (Turn, Option<News>) {
    let activity = activities(forge, Ask::Changed).remove(0);
    (activity.turn, activity.news)
}

fn check(github: &GitHub, name: &str, conclusion: Option<&str>) {
    let status = if conclusion.is_some() { "completed" } else { "in_progress" };
    let head = github.pull(1).head;
    github.state().check_runs =
        vec![json!({"name": name, "head_sha": head, "status": status, "conclusion": conclusion})];
}

#[test]
fn a_thread_has_the_whole_description_then_everything_in_order() {
    let (github, forge, _cache) = with_pulls(1);
    let description = "word ".repeat(2000);
    {
        let mut state = github.state();
        let pull = state.pull(1);
        pull.body.clone_from(&description);
        let review = pull.add_review("orchard", "CHANGES_REQUESTED", "Not yet.");
        pull.add("orchard", Kind::LineComment(review), "This line.");
        pull.add("contributor", Kind::Comment, "Why?");
        pull.push(MOVED);
    }
    assert_eq!(forge.cached_thread(1), None);
    let thread = forge.thread(1).unwrap();
    let events: Vec<_> = thread.events.iter().map(|event| (&*event.author, event.kind.clone(), &*event.body)).collect();
    let review = EventKind::Review { stance: Stance::RequestChanges, commit: Some(READ), dismissed: false };
    let on_a_line = EventKind::LineComment { path: "plugins/pear.toml".into(), line: Some(6) };
    assert_eq!(
        events,
        [
            ("contributor", EventKind::Description, &*description),
            ("orchard", review, "Not yet."),
            ("orchard", on_a_line, "This line."),
            ("contributor", EventKind::Comment, "Why?"),
            ("contributor", EventKind::Push { commits: vec![MOVED], forced: false }, ""),
        ]
    );
    assert_eq!(forge.cached_thread(1), Some(thread));
}

#[test]
fn the_turn_follows_requests_replies_pushes_and_ci() {
    let (github, forge, _cache) = with_pulls(1);
    assert_eq!(turn(&forge), (Turn::Reviewer, None));
    github.state().pull(1).add("contributor", Kind::Comment, "Please hold this.");
    assert_eq!(turn(&forge), (Turn::Reviewer, Some(News::Commented)));
    forge.request_changes(1, READ, "Record it again.").unwrap();
    assert_eq!(turn(&forge), (Turn::Author, None));
    github.state().pull(1).add("stale[bot]", Kind::Comment, "Still there?");
    assert_eq!(turn(&forge), (Turn::Author, None));
    github.state().pull(1).add("contributor", Kind::Comment, "How?");
    assert_eq!(turn(&forge), (Turn::Reviewer, Some(News::Replied)));
    forge.comment(1, "With `record`.").unwrap();
    assert_eq!(turn(&forge), (Turn::Author, None));

    // The commit claims to be older than the comment, which names no commit.
    github.state().pull(1).push(MOVED);
    check(&github, "Judge", None);
    assert_eq!(turn(&forge), (Turn::Ci, Some(News::Pushed)));
    check(&github, "Judge", Some("failure"));
    assert_eq!(turn(&forge), (Turn::Reviewer, Some(News::Pushed)));
    assert_eq!(activities(&forge, Ask::Recent)[0].reviewed, Some(READ));

    forge.approve(1, MOVED, "Good.").unwrap();
    let activity = activities(&forge, Ask::Changed).remove(0);
    assert_eq!((activity.turn, activity.news, activity.approved), (Turn::Reviewer, None, true));
    github.state().pull(1).draft = true;
    assert_eq!(activities(&forge, Ask::Recent)[0].turn, Turn::Author);
}

#[test]
fn a_push_answers_neither_a_comment_nor_the_reviewers_own_request() {
    let (github, forge, _cache) = with_pulls(1);
    let question = || activities(&forge, Ask::Changed)[0].open_question();
    assert_eq!(question(), None);
    forge.request_changes(1, READ, "Not before 0.17.").unwrap();
    github.state().pull(1).push(MOVED);
    assert_eq!(question(), Some("you have asked for changes"));
    forge.approve(1, MOVED, "0.17 is out.").unwrap();
    assert_eq!(question(), None);
    github.state().pull(1).add("orchard", Kind::Comment, "Please hold this.");
    github.state().pull(1).push(Commit([3; 20]));
    assert_eq!((turn(&forge).1, question()), (Some(News::Pushed), Some("it has a comment that you have not answered")));
}

#[test]
fn an_objection_outlasts_pushes_and_comments_and_ends_with_an_approval_or_a_dismissal() {
    let (github, forge, cache) = with_pulls(1);
    let anonymous = github.forge(Credentials::Anonymous, &cache.path().join("anonymous"));
    let objectors = || {
        let [with, without] = [&forge, &anonymous].map(|forge| activities(forge, Ask::Recent).remove(0).objections);
        assert_eq!(with, without);
        assert_eq!(forge.require_no_objection(1).is_ok(), with.is_empty());
        with.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    github.state().pull(1).add_review("orchard", "CHANGES_REQUESTED", "do NOT merge\nbefore 0.17");
    assert_eq!([turn(&forge).0, turn(&anonymous).0], [Turn::Author; 2]);
    github.state().pull(1).add_review("orchard", "COMMENTED", "Thanks.");
    github.state().pull(1).push(MOVED);
    assert_eq!(objectors(), [r#"orchard asked for changes: "do NOT merge before 0.17""#]);
    assert_eq!([turn(&forge).0, turn(&anonymous).0], [Turn::Reviewer; 2]);
    assert!(forge.squash_merge(1, MOVED, "Title", "").unwrap_err().message.contains("before 0.17"));

    github.state().pull(1).add_review("orchard", "APPROVED", "");
    assert!(objectors().is_empty());
    github.state().pull(1).add_review("passer-by", "CHANGES_REQUESTED", "");
    assert_eq!(objectors(), ["passer-by asked for changes"]);
    assert!(forge.dismiss(1, "orchard", "Stale.").unwrap_err().message.contains("no longer"));
    forge.dismiss(1, "passer-by", "No reason was given.").unwrap();
    forge.comment(1, "Dismissed.").unwrap();
    assert!(objectors().is_empty());

    forge.request_changes(1, MOVED, "One's own is no obstacle.").unwrap();
    assert_eq!(forge.require_no_objection(1), Ok(()));
}

#[test]
fn five_hundred_turns_take_ten_requests_and_an_idle_refresh_reads_only_the_list() {
    let (github, forge, cache) = with_pulls(500);
    github.state().pull(7).add_review("reviewer", "CHANGES_REQUESTED", "No.");
    assert_eq!(activities(&forge, Ask::Recent)[6].turn, Turn::Author);
    assert_eq!(github.take_statuses().len(), 10);

    let forge = github.forge_as("reviewer", cache.path());
    assert_eq!(forge.cached_pulls().pulls[493].activity.turn, Turn::Author);
    assert!(github.take_statuses().is_empty());
    assert_eq!(activities(&forge, Ask::Changed)[6].turn, Turn::Author);
    assert_eq!(github.take_statuses(), [304, 304, 304, 304, 200]);

    activities(&forge, Ask::Recent);
    assert_eq!(github.take_statuses().len(), 6);

    github.state().pull(7).add("contributor", Kind::Comment, "Why?");
    assert_eq!(activities(&forge, Ask::Changed)[6].turn, Turn::Reviewer);
    assert_eq!(github.take_statuses().len(), 6);
    // To somebody else, the same request is an objection.
    assert_eq!(activities(&github.forge_as("another", cache.path()), Ask::Changed)[6].objections.len(), 1);
}

#[test]
fn turns_that_cannot_be_read_fall_to_the_reviewer_and_leave_requests_for_reading() {
    let (github, forge, cache) = with_pulls(40);
    github.state().pull(1).add_review("reviewer", "CHANGES_REQUESTED", "No.");
    assert_eq!(turn(&forge).0, Turn::Author);
    github.state().pull(1).push(Commit([3; 20]));
    github.answer_once("graphql", graphql_error("Something went wrong"));
    let mut pulls = forge.pulls().pulls;
    assert!(forge.refresh_activity(&mut pulls, Ask::Changed).unwrap_err().message.contains("went wrong"));
    assert_eq!(pulls[39].activity.turn, Turn::Reviewer);

    let anonymous = github.forge(Credentials::Anonymous, cache.path());
    let mut pulls = anonymous.pulls().pulls;
    assert!(anonymous.refresh_activity(&mut pulls, Ask::Recent).unwrap_err().hint.unwrap().contains("GH_TOKEN"));
    assert_eq!(pulls[39].activity.objections.len(), 1);
    assert_eq!(anonymous.thread(1).unwrap().events.len(), 3);
}

#[test]
fn a_failed_check_has_its_name_message_and_link() {
    let (github, forge, _cache) = with_pulls(1);
    github.state().statuses.push((READ, "error"));
    github.state().annotations = vec!["Process completed with exit code 1.", "pear: the proof `up` fails"];
    github.state().check_runs.push(json!({
        "name": "Judge", "head_sha": READ, "status": "completed", "conclusion": "failure",
        "html_url": "https://forge.example/job/9", "output": {"annotations_count": 2},
    }));
    let ci = forge.ci(READ).unwrap();
    let failed = ci.checks_that_are(CiState::Failed).map(|check| format!("{check} {}", check.url.as_ref().unwrap()));
    assert_eq!(
        failed.collect::<Vec<_>>(),
        [
            "`Judge` failed: pear: the proof `up` fails https://forge.example/job/9",
            "`gates` failed: From the gates https://forge.example/statuses/1/target",
        ]
    );
}

#[test]
fn what_would_stop_a_merge_is_known_before_approving_under_either_kind_of_rule() {
    for classic in [false, true] {
        let (github, forge, _cache) = with_pulls(1);
        let obstacle = || forge.obstacle(&forge.pull(1).unwrap(), &forge.ci(READ).unwrap(), false);
        let rules = Rules { checks: vec!["Judge"], approvals: 1, signatures: true, classic, ..Rules::default() };
        github.state().rules = rules;
        assert_eq!(obstacle(), Ok(Some(Obstacle::ChecksRunning(vec!["Judge".into()]))));
        check(&github, "Judge", Some("failure"));
        assert!(obstacle().unwrap_err().message.contains("`Judge` failed"));
        check(&github, "Judge", Some("success"));
        assert_eq!(obstacle(), Ok(None));

        github.state().rules.approvals = 2;
        assert!(obstacle().unwrap_err().message.contains("needs 2 approvals, and would have 1"));
        github.state().pull(1).add_review("orchard", "APPROVED", "");
        assert_eq!(obstacle(), Ok(None));
        github.state().pull(1).commits[0].2 = false;
        assert!(obstacle().unwrap_err().message.contains("verified signatures"));
        let read = forge.pull(1).unwrap();
        github.state().pull(1).draft = true;
        assert!(forge.obstacle(&read, &forge.ci(READ).unwrap(), false).unwrap_err().message.contains("a draft"));
        assert!(github.pull(1).reviews.is_empty());
    }
}
