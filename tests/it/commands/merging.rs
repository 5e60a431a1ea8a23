//! Merges that keep going, and the conversation around them: on the stand-in for GitHub, and on Gitea.

use reqwest::Method;

use super::accept::{accept, assert_untouched, passing};
use super::pulls::hosted;
use super::*;
use crate::support::gitea::{Gitea, OWNER, REPOSITORY, REVIEWER};
use crate::support::github::{Kind, Rules, time};

impl Hosted {
    fn push_to_main(&self, path: &str, content: &str) -> String {
        self.stranger.git(&args("pull -q --ff-only origin main"));
        let commit = self.stranger.write(path, content).commit("chore: more");
        self.stranger.git(&args("push -q origin main"));
        commit
    }
}

#[test]
fn a_pull_request_that_is_behind_is_not_approved_until_it_is_updated_and_checked() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.push_to_main("plugins/README.md", "Entries\n");
    hosted.github.state().rules = Rules { up_to_date: true, checks: vec!["Judge"], ..Rules::default() };
    let reader = passing(&world);
    accept(&world, number, &head, &reader).exits(1).says("is behind the default branch").says("--update");
    assert_untouched(&hosted);

    // CI finishes while lfreview waits: it has asked once before the update, and once after.
    hosted.github.before("actions/runs", |_| {});
    hosted.github.before("actions/runs", |_| {});
    hosted.github.before("actions/runs", move |state| {
        let head = state.pull(number).head;
        state
            .check_runs
            .push(json!({"name": "Judge", "head_sha": head, "status": "completed", "conclusion": "success"}));
    });
    accept(&world, number, &head, &format!("{reader} --update --wait")).exits(0).says("Approved and merged #1");
    let pull = hosted.github.pull(number);
    assert_ne!(pull.head.to_string(), head);
    assert_eq!(rows(&json!(pull.reviews), "event commit_id"), [format!("APPROVE {}", pull.head)]);
    assert!(text(&pull.reviews[0]["body"]).contains(&format!("Read at {head}.")));
    assert_eq!(world.catalogue.rev("main"), hosted.remote.rev("main"));
    assert!(world.catalogue.read("plugins/pear.toml").contains(&new));
}

#[test]
fn a_commit_that_arrives_with_the_update_is_not_approved() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.push_to_main("plugins/README.md", "Entries\n");
    hosted.github.state().rules.up_to_date = true;
    // It has the parents of an update, and one file more.
    for step in ["checkout -q bump", "merge -q --no-commit main"] {
        hosted.stranger.git(&args(step));
    }
    let sly = hosted.stranger.write("bundle/README.md", "Sly\n").commit("Merge main");
    hosted.stranger.git(&["push", "-q", "origin", &format!("{sly}:refs/heads/sly")]);
    let remote = hosted.remote.clone();
    hosted.github.after("update-branch", move |state| {
        remote.git(&["update-ref", "refs/pull/1/head", &sly]);
        state.pull(number).push(sly.parse().unwrap());
    });
    accept(&world, number, &head, &format!("{} --update", passing(&world))).exits(1).says("more than an update");
    assert_untouched(&hosted);
}

#[test]
fn waiting_ends_without_an_approval_when_a_check_fails_or_somebody_comments() {
    for (state, why) in [("failure", "`gates` failed"), ("success", "contributor has commented since")] {
        let (world, hosted, new) = hosted();
        let (number, head) = hosted.open_entry("bump", "pear", &new);
        hosted.github.state().statuses.push((head.parse().unwrap(), "pending"));
        hosted.github.state().pull(number).add("orchard", Kind::Comment, "This was there to be read.");
        for _ in 0..2 {
            hosted.github.before("/status?", |_| {});
        }
        hosted.github.before("/status?", move |github| {
            github.statuses[0].1 = state;
            github.pull(number).add("contributor", Kind::Comment, "Please hold this.");
        });
        accept(&world, number, &head, &format!("{} --wait", passing(&world))).exits(1).says(why);
        assert_untouched(&hosted);
    }
}

#[test]
fn waiting_ends_when_the_reviewer_asks_for_changes_elsewhere() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.github.state().statuses.push((head.parse().unwrap(), "pending"));
    hosted.github.before("/status?", |_| {});
    hosted.github.before("/status?", move |github| {
        github.statuses[0].1 = "success";
        github.pull(number).add_review("reviewer", "CHANGES_REQUESTED", "On second thoughts, no.");
    });
    let options = format!("{} --wait", passing(&world));
    accept(&world, number, &head, &options).exits(1).says("you have asked for changes since");
    assert_untouched(&hosted);
    accept(&world, number, &head, &options).exits(0);
}

#[test]
fn an_updated_branch_waits_for_checks_that_have_not_begun() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.push_to_main("plugins/README.md", "Entries\n");
    hosted.github.state().rules.up_to_date = true;
    hosted.github.state().statuses.push((head.parse().unwrap(), "success"));
    // Once before the update, and once after it.
    for _ in 0..2 {
        hosted.github.before("/status?", |_| {});
    }
    hosted.github.before("/status?", move |github| {
        let updated = github.pull(number).head;
        github.statuses.push((updated, "failure"));
    });
    accept(&world, number, &head, &format!("{} --update --wait", passing(&world))).exits(1).says("`gates` failed");
    assert_untouched(&hosted);
}

#[test]
fn a_change_that_main_undoes_during_the_wait_does_not_come_back_unread() {
    let start = "a\nb\nc\nd\ne\n";
    // A whole file that was not shown. Then part of a file that was: a changed line, and two lines that are swapped.
    for (path, shared, proposed) in [
        ("src/main.rs", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\n"),
        ("src/main.rs", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\nE\n"),
        ("README.md", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\nE\n"),
        ("README.md", "b\na\nc\nd\ne\n", "b\na\nc\nd\nE\n"),
    ] {
        let (world, hosted, _) = hosted();
        hosted.push_to_main(path, start);
        let (number, head) = hosted.open("docs", |clone| _ = clone.write("docs/a.md", "A\n").write(path, proposed));
        hosted.push_to_main(path, shared);
        hosted.stranger.git(&args("revert --no-edit HEAD"));
        hosted.stranger.git(&args("push -q origin main:undone"));
        hosted.github.state().statuses.push((head.parse().unwrap(), "pending"));
        let remote = hosted.remote.clone();
        hosted.github.before("/status?", |_| {});
        hosted.github.before("/status?", move |github| {
            github.statuses[0].1 = "success";
            remote.git(&args("update-ref refs/heads/main undone"));
        });
        accept(&world, number, &head, &format!("{} --wait", passing(&world))).exits(1).says("main has changed what");
        assert_untouched(&hosted);
    }
}

#[test]
fn what_others_change_in_the_same_file_during_the_wait_does_not_stop_the_merge() {
    let (world, hosted, _) = hosted();
    hosted.push_to_main("README.md", "a\nb\nc\nd\ne\n");
    let (number, head) = hosted.open("docs", |clone| _ = clone.write("README.md", "a\nb\nc\nd\nE\n"));
    hosted.stranger.write("README.md", "A\nb\nc\nd\ne\n").commit("docs: more");
    hosted.stranger.git(&args("push -q origin main:later"));
    let remote = hosted.remote.clone();
    hosted.github.before("/reviews", move |_| _ = remote.git(&args("update-ref refs/heads/main later")));
    accept(&world, number, &head, &passing(&world)).exits(0);
    assert_eq!(hosted.remote.git(&args("show main:README.md")).trim(), "A\nb\nc\nd\nE");
}

#[test]
fn what_lands_on_main_while_a_pull_request_is_judged_is_judged_with_it() {
    for (path, collides) in [("plugins/README.md", false), ("plugins/twin.toml", true)] {
        let (world, hosted, new) = hosted();
        let (number, head) = hosted.open_entry("bump", "pear", &new);
        let twin = hosted.stranger.read("plugins/pear.toml").replace("\"pear\"", "\"twin\"");
        hosted.stranger.write(path, twin).commit("feat: more");
        hosted.stranger.git(&args("push -q origin main:later"));
        let remote = hosted.remote.clone();
        hosted.github.before("/reviews", move |_| _ = remote.git(&args("update-ref refs/heads/main later")));
        let ran = accept(&world, number, &head, &passing(&world));
        if collides {
            ran.exits(1).says("are one repository");
            assert_untouched(&hosted);
        } else {
            ran.exits(0);
        }
    }
}

#[test]
fn a_pass_from_ci_lapses_when_a_checker_change_that_the_branch_stands_on_lands() {
    let (world, hosted, new) = hosted();
    let before = hosted.remote.rev("main").parse().unwrap();
    let checker = hosted.push_to_main("src/main.rs", "fn main() {}\n").parse().unwrap();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.github.judge(head.parse().unwrap(), "success");
    hosted.github.state().pushes = vec![(1, before), (3, checker)];
    hosted.github.state().workflow_runs[0]["run_started_at"] = json!(time(2));
    accept(&world, number, &head, "").exits(1).says("`src/main.rs` has changed on main since CI");
    assert_untouched(&hosted);
}

#[test]
fn a_contributors_words_cannot_close_an_issue_in_either_forges_spelling() {
    let (world, hosted, _) = hosted();
    let pear = Repo(world.path("origins/forge.example/orchard/plugin-pear"));
    let manifest = pear.read("plugin.toml");
    let description = manifest.lines().find(|line| line.starts_with("description")).unwrap();
    let new = pear.edit("plugin.toml", description, r#"description = "fixes !3, a.example/o/r/pulls/4""#).commit("Sly");
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.github.state().pull(number).title = "chore: bump pear, closes !2".into();
    accept(&world, number, &head, &passing(&world)).exits(0);
    let merge = hosted.github.pull(number).merge.unwrap();
    assert!(!text(&merge["commit_title"]).contains('!'), "{merge}");
    assert!(text(&merge["commit_message"]).contains(r"fixes \u{21}3, a.example/o/r\u{2f}pulls/4"), "{merge}");
}

#[test]
fn a_pass_from_ci_lapses_when_the_target_or_the_checker_changes() {
    for (path, content, lapses) in [
        ("targets.toml", "lemonfiber = \"0.17.0\"\n", true),
        ("src/main.rs", "fn main() {}\n", true),
        ("docs/ci.md", "Words\n", false),
        ("plugins/README.md", "Entries\n", false),
    ] {
        let (world, hosted, new) = hosted();
        let (number, head) = hosted.open_entry("bump", "pear", &new);
        hosted.github.judge(head.parse().unwrap(), "success");
        let before = hosted.remote.rev("main").parse().unwrap();
        hosted.github.state().pushes = vec![(1, before), (3, hosted.push_to_main(path, content).parse().unwrap())];
        hosted.github.state().workflow_runs[0]["run_started_at"] = json!(time(2));
        if lapses {
            accept(&world, number, &head, "").exits(1).says(&format!("`{path}` has changed on main since CI"));
            assert_untouched(&hosted);
            hosted.github.state().workflow_runs[0]["run_started_at"] = json!(time(4));
        }
        accept(&world, number, &head, "").exits(0);
    }
}

#[test]
fn a_good_title_is_kept_and_the_reviewer_has_the_last_word() {
    for (theirs, option, kept) in [
        ("fix(plugins): bump pear for its new thumbnails", "", true),
        ("Update pear.toml", "", false),
        ("fix(plugins): bump plum, not really", "", false),
        ("chore: bump pear to 0123abc", "", false),
        ("chore: bump pear, closes #2 [skip ci]", "", false),
        ("fix(plugins): bump pear for its new thumbnails", "--title=Mine --approval=Thanks.", false),
    ] {
        let (world, hosted, new) = hosted();
        let (number, head) = hosted.open_entry("bump", "pear", &new);
        hosted.github.state().pull(number).title = theirs.into();
        accept(&world, number, &head, &format!("{} {option}", passing(&world))).exits(0);
        let (pull, usual) = (hosted.github.pull(number), format!("chore(plugins): bump pear to {}", &new[..7]));
        let title = if kept {
            theirs
        } else if option.is_empty() {
            &usual
        } else {
            "Mine"
        };
        assert_eq!(pull.merge.unwrap()["commit_title"], format!("{title} (#1)"));
        assert_eq!(pull.reviews[0]["body"] == format!("Thanks.\n\nRead at {head}."), !option.is_empty());
    }
}

/// The catalogue on a real Gitea. The owner contributes, and the world is the reviewer's.
struct OnGitea {
    gitea: Gitea,
    world: World,
    owners_clone: Repo,
}

impl OnGitea {
    fn with(plugins: &[&str]) -> Self {
        let (gitea, mut world) = (Gitea::start(), World::new());
        for id in plugins {
            world.registered(id);
        }
        world.catalogue.git(&["remote", "add", "origin", &gitea.remote_url(REVIEWER)]);
        world.catalogue.git(&args("push -q origin main"));
        world.catalogue.git(&["clone", "-q", &gitea.remote_url(OWNER), "../owner"]);
        world.set_env(gitea.env(REVIEWER));
        let scene = Self { owners_clone: Repo(world.path("owner")), gitea, world };
        scene.gitea.wait_for("the first push", || scene.call(Method::GET, "", Value::Null)["empty"] == false);
        scene
    }

    fn call(&self, method: Method, path: &str, body: Value) -> Value {
        self.gitea.api(method, format!("repos/{REPOSITORY}/{path}").trim_end_matches('/'), &body)
    }

    fn origin(&self, id: &str) -> Repo {
        Repo(self.world.path(&format!("origins/forge.example/orchard/plugin-{id}")))
    }

    /// Opens a pull request for the origin's newest commit, or pushes to the one that is open. Returns its head.
    fn propose(&self, number: u64, id: &str) -> String {
        let clone = &self.owners_clone;
        let is_open = !clone.git(&["branch", "--list", id]).is_empty();
        clone.git(&args(&if is_open { format!("checkout -q {id}") } else { format!("checkout -q -b {id} main") }));
        let head =
            clone.write(&format!("plugins/{id}.toml"), entry(id, &self.origin(id).rev("main"))).commit("chore: bump");
        clone.git(&["push", "-q", "origin", id]);
        if !is_open {
            self.call(Method::POST, "pulls", json!({"head": id, "base": "main", "title": format!("Bump {id}")}));
        }
        self.gitea.wait_for("the head", || {
            self.call(Method::GET, &format!("issues/{number}/timeline"), Value::Null).to_string().contains(&head)
                && clone.git(&["ls-remote", "origin", &format!("refs/pull/{number}/head")]).starts_with(&head)
        });
        head
    }

    fn reviews(&self, number: u64) -> Vec<String> {
        rows(&self.call(Method::GET, &format!("pulls/{number}/reviews"), Value::Null), "state")
    }

    fn is_merged(&self, number: u64) -> bool {
        self.call(Method::GET, &format!("pulls/{number}"), Value::Null)["merged"] == true
    }
}

#[test]
#[ignore = "needs gitea"]
fn a_pull_request_goes_through_a_request_for_changes_a_reply_a_push_and_a_merge_on_gitea() {
    let scene = OnGitea::with(&["pear"]);
    let (world, pear) = (&scene.world, scene.origin("pear"));
    let turn = || rows(&world.json(&["list"], 0)["items"], "turn");
    pear.edit("plugin.toml", "loopback", "lan").commit("Listen wider");
    let first = scene.propose(1, "pear");
    let reader = passing(world);
    let mut tui = world.tui(&["open", "1", &reader]);
    tui.sees("not routine").rests().press("2/\"lan\"\rm").sees("A note on plugin.toml").press("Keep it on loopback.\r");
    tui.sees("Noted").press("c").sees("y send").press("y").sees("Asked for changes on #1");
    tui.sees("Waiting on the author").sees("Needs you: nothing").rests();
    assert_eq!((scene.reviews(1), turn()), (vec!["REQUEST_CHANGES".to_owned()], vec!["author".to_owned()]));

    scene.call(Method::POST, "issues/1/comments", json!({"body": "Even for **frames**?"}));
    assert_eq!(turn(), ["reviewer"]);
    tui.press(FOCUS_GAINED).sees("replied").press("8").sees("Even for frames?").sees("Keep it on loopback.");
    tui.press("CEven so.\r").sees("y send").press("y").sees("Replied on #1").rests();
    assert_eq!(turn(), ["author"]);

    pear.edit("plugin.toml", "\"lan\"", "\"loopback\"");
    let fixed = new_version(&pear, "1.1.0");
    scene.propose(1, "pear");
    let since = format!("New since you read {}", &first[..7]);
    tui.press(FOCUS_GAINED).sees("pushed").sees(&since).rests().press("q").exit_code();

    let mut tui = world.tui(&["open", "1", &reader]);
    tui.sees(&since).rests().press("a").sees("y confirm").press("y").sees("Approved and merged #1");
    assert_eq!(scene.reviews(1), ["REQUEST_CHANGES", "APPROVED"]);
    assert!(scene.is_merged(1) && world.catalogue.read("plugins/pear.toml").contains(&fixed));
}

const FOCUS_GAINED: &str = "\x1b[I";

#[test]
#[ignore = "needs gitea"]
fn the_owners_request_for_changes_stops_the_merge_on_gitea() {
    let scene = OnGitea::with(&["pear"]);
    let (world, reader) = (&scene.world, passing(&scene.world));
    new_version(&scene.origin("pear"), "1.1.0");
    let head = text(&world.json(&args("bump pear --pr"), 0)["commit"]);
    let review = |event, body| scene.call(Method::POST, "pulls/1/reviews", json!({"event": event, "body": body}));
    // The request is on the second page of reviews, to which Gitea gives no link.
    review("COMMENT", "Looking.");
    review("COMMENT", "Still looking.");
    review("REQUEST_CHANGES", "do NOT merge this before 0.17");
    review("COMMENT", "Thanks, though.");

    accept(world, 1, &head, &reader).exits(1).says("orchard asked for changes").says("before 0.17");
    let mut tui = world.tui(&["open", "1", &reader]);
    tui.sees("orchard asked for changes").rests().press("a").sees("Not done").press("y").rests();
    assert!(!scene.is_merged(1));
    review("APPROVED", "0.17 is out.");
    accept(world, 1, &head, &reader).exits(0);
    assert!(scene.is_merged(1));
}

#[test]
#[ignore = "needs gitea"]
fn a_branch_that_must_be_up_to_date_is_updated_before_it_is_approved_on_gitea() {
    let scene = OnGitea::with(&["fig", "pear", "plum"]);
    let (world, reader) = (&scene.world, passing(&scene.world));
    let heads = [(1, "fig"), (2, "pear"), (3, "plum")].map(|(number, id)| {
        new_version(&scene.origin(id), "1.1.0");
        scene.propose(number, id)
    });
    scene.call(Method::POST, "branch_protections", json!({"rule_name": "main", "block_on_outdated_branch": true}));
    accept(world, 1, &heads[0], &reader).exits(0);
    accept(world, 2, &heads[1], &reader).exits(1).says("is behind the default branch");
    assert!(scene.reviews(2).is_empty() && !scene.is_merged(2));

    // Gitea names a missing approval first, and so hides the other rule until it has one.
    scene.call(Method::PATCH, "branch_protections/main", json!({"required_approvals": 1}));
    accept(world, 2, &heads[1], &reader).exits(1).says("is behind the default branch");
    assert!(scene.reviews(2).is_empty());

    let mut tui = world.tui(&[&reader]);
    tui.sees("#3").rests().press("*").sees("2 selected").press("a").sees("2 pull requests").press("y");
    tui.sees("Nothing waits for review");
    assert!(scene.is_merged(2) && scene.is_merged(3));
    assert_eq!([scene.reviews(2), scene.reviews(3)], [["APPROVED"]; 2]);
}

#[test]
#[ignore = "needs gitea"]
fn a_request_for_changes_outlasts_an_approval_that_is_withdrawn_on_gitea() {
    let scene = OnGitea::with(&["fig", "pear"]);
    let (world, reader) = (&scene.world, passing(&scene.world));
    let heads = [(1, "fig"), (2, "pear")].map(|(number, id)| {
        new_version(&scene.origin(id), "1.1.0");
        scene.propose(number, id)
    });
    let rules = json!({"rule_name": "main", "block_on_outdated_branch": true, "required_approvals": 1});
    scene.call(Method::POST, "branch_protections", rules);
    accept(world, 1, &heads[0], &reader).exits(0);
    let objections = || {
        let forge = scene.gitea.forge_as(OWNER, &world.path("cache"));
        forge.require_no_objection(2).map_err(|error| error.message)
    };
    let reviewer = scene.gitea.forge_as(REVIEWER, &world.path("cache"));
    reviewer.request_changes(2, heads[1].parse().unwrap(), "Record it again.").unwrap();
    let before = objections().unwrap_err();

    accept(world, 2, &heads[1], &reader).exits(1).says("is behind the default branch");
    assert_eq!(objections(), Err(before));
    assert!(!scene.reviews(2).contains(&"APPROVED".to_owned()));

    // The request that was put back is not news, which would end the wait.
    accept(world, 2, &heads[1], &format!("{reader} --update --wait")).exits(0);
    assert!(scene.is_merged(2));
}

#[test]
#[ignore = "needs gitea"]
fn a_conversation_that_is_longer_than_a_page_is_read_whole_on_gitea() {
    let scene = OnGitea::with(&["pear"]);
    new_version(&scene.origin("pear"), "1.1.0");
    scene.propose(1, "pear");
    let written: Vec<String> = (1..=60).map(|number| format!("Remark {number}")).collect();
    for (place, body) in written.iter().enumerate() {
        scene.call(Method::POST, "issues/1/comments", json!({"body": body}));
        if place == 0 {
            // Comments on lines take up room in the timeline's pages, and are then left out of them.
            let note = json!({"path": "plugins/pear.toml", "new_position": 1, "body": "Here"});
            scene.call(Method::POST, "pulls/1/reviews", json!({"event": "COMMENT", "comments": vec![note; 4]}));
        }
    }
    let thread = scene.gitea.forge_as(REVIEWER, &scene.world.path("cache")).thread(1).unwrap();
    let bodies: Vec<&str> = thread.events.iter().map(|event| event.body.as_str()).collect();
    assert_eq!(bodies.iter().copied().filter(|body| body.starts_with("Remark")).collect::<Vec<_>>(), written);
    assert_eq!(bodies.iter().filter(|body| **body == "Here").count(), 4);
}
