//! Pull requests in `list`, and `--push` and `--pr`.

use reqwest::Method;

use super::accept::{accept, passing};
use super::*;
use crate::support::gitea::{Gitea, OWNER, REPOSITORY, REVIEWER};
use crate::support::github::{error, primary_limit};
use crate::support::judge::write_executable;

/// Pear has a new version, at the revision returned, and the catalogue is on GitHub.
pub fn hosted() -> (World, Hosted, String) {
    let mut world = World::new();
    let new = new_version(&world.registered("pear"), "1.1.0");
    let hosted = world.host();
    (world, hosted, new)
}

#[test]
fn all_101_pull_requests_are_listed_or_the_first_100_with_when_to_retry() {
    let (world, hosted, new) = hosted();
    let (_, head) = hosted.open_entry("bump", "pear", &new);
    let open =
        |_| format!("create refs/pull/{}/head {head}\n", hosted.github.open(Pull::new("bump", head.parse().unwrap())));
    hosted.remote.git_with_input(&args("update-ref --stdin"), (0..100).map(open).collect::<String>().as_bytes());
    let list = world.json(&["list"], 0);
    assert_eq!((&list["complete"], column(&list["items"], "source")), (&json!(true), vec!["pull"; 101]));

    for status in [403, 429] {
        std::fs::remove_dir_all(world.path("home/.cache/lfreview/forge")).unwrap();
        hosted.github.answer_once("page=2", primary_limit(status, jiff::Timestamp::now().as_second() + 600));
        let list = world.json(&["list"], 2);
        assert_eq!((&list["complete"], column(&list["items"], "source")), (&json!(false), vec!["pull"; 100]));
        assert!(text(&list["missing"][0]).contains("retry after"), "{}", list["missing"]);
    }
}

#[test]
fn without_a_token_or_a_network_the_rest_works_and_says_what_is_missing() {
    let (mut world, hosted, new) = hosted();
    hosted.open_entry("add", "fig", &world.plugin("fig").rev("main"));
    world.propose("bump", "pear", &new);
    world.stand_in_for("gh", "exit 1");
    world.set_env([("GH_TOKEN", "")]);
    let listed = |code, says| {
        world.run(&["list"]).exits(code).says(says);
    };
    listed(0, "gh auth login");
    let offline = world.json(&args("list --offline"), 2);
    assert_eq!(rows(&offline["items"], "id source"), ["fig pull", "pear branch"]);
    assert!(text(&offline["missing"][0]).starts_with("offline: pull requests are as they were"));

    std::fs::remove_dir_all(world.path("home/.cache/lfreview/forge")).unwrap();
    std::fs::remove_dir_all(&hosted.remote.0).unwrap();
    hosted.github.answer_once("/pulls", error(502, "Bad Gateway"));
    let cut_off = world.json(&["list"], 2);
    assert_eq!(rows(&cut_off["items"], "id source"), ["pear branch"]);
    assert!(text(&cut_off["missing"][0]).contains("list the open pull requests"));
}

#[test]
fn gh_is_given_no_signing_secret() {
    let (mut world, _hosted, _) = hosted();
    world.stand_in_for("gh", "env > \"$0.env\"");
    world.set_env([("GH_TOKEN", "")]);
    world
        .set_env(["CATALOGUE_SIGNING_KEY", "CATALOGUE_SIGNING_PASSWORD", "COSIGN_PASSWORD"].map(|name| (name, "hush")));
    world.run(&["list"]).exits(0);
    let seen = std::fs::read_to_string(world.path("bin/gh.env")).unwrap();
    assert!(seen.contains("HOME=") && !seen.contains("hush"), "{seen}");
}

#[test]
fn a_pull_request_whose_change_is_on_main_already_stays_in_the_queue_until_it_is_closed() {
    let (world, hosted, new) = hosted();
    let (_, first) = hosted.open_entry("first", "pear", &new);
    let (_, second) = hosted.open_entry("second", "pear", &new);
    accept(&world, 1, &first, &passing(&world)).exits(0);
    assert_eq!(rows(&world.json(&["list"], 0)["items"], "head flags"), [format!(r#"{second} ["changes nothing"]"#)]);
    accept(&world, 2, &second, &passing(&world)).exits(1).says("main has all that");

    let mut tui = world.tui(&[]);
    tui.sees("Changes nothing").rests().press("*").sees("0 selected");
    tui.press("XA twin.\r").sees("y send").press("y").sees("Closed #2");
    assert_eq!(world.json(&["list"], 0)["items"], json!([]));
}

#[test]
fn a_pull_request_and_its_branch_are_one_item_and_rivals_and_conflicts_are_flagged() {
    let (world, hosted, new) = hosted();
    let pear = Repo(world.path("origins/forge.example/orchard/plugin-pear"));
    let newer = new_version(&pear, "1.2.0");
    hosted.open_entry("first", "pear", &new);
    let (second, _) = hosted.open_entry("second", "pear", &newer);
    hosted.github.state().pull(second).draft = true;
    hosted.stranger.git(&args("push -q origin first"));
    world.catalogue.git(&args("fetch -q origin first:first"));
    let flags = || rows(&world.json(&["list"], 0)["items"], "source flags");
    assert_eq!(flags(), [r#"pull ["also changed by #2"]"#, r#"pull ["also changed by #1","draft"]"#]);

    hosted.stranger.git(&args("push -q origin first:main"));
    hosted.github.state().pull(1).open = false;
    assert_eq!(flags(), [r#"pull ["conflicts with main","draft"]"#]);
}

#[test]
fn what_is_remembered_of_a_pull_request_is_what_comparing_it_gives_until_the_base_moves() {
    let (world, hosted, new) = hosted();
    hosted.open_entry("bump", "pear", &new);
    hosted.open("remove", |clone| drop(clone.git(&args("rm -q plugins/pear.toml"))));
    hosted.open("outside", |clone| _ = clone.write("plugins/pear.toml", entry("pear", &new)).write("src/main.rs", ""));
    let items = |line, code| rows(&world.json(&args(line), code)["items"], "id change to head flags");
    let compared = items("list", 0);
    assert_eq!(items("list --offline", 2), compared);
    world.catalogue.write("plugins/pear.toml", entry("pear", &"a".repeat(40))).commit("chore: move pear");
    assert!(items("list --offline", 2)[0].contains("conflicts with main"));
}

#[test]
fn a_closed_pull_request_does_not_come_back_as_its_branch() {
    let (world, hosted, new) = hosted();
    hosted.open_entry("bump", "pear", &new);
    hosted.stranger.git(&args("push -q origin bump"));
    world.catalogue.git(&args("fetch -q origin"));
    let sources = || rows(&world.json(&["list"], 0)["items"], "source");
    assert_eq!(sources(), ["pull"]);
    // The checkout's copy of the branch stays at the first head.
    hosted.push(
        1,
        &hosted.stranger.branch("again", |clone| _ = clone.write("plugins/pear.toml", entry("pear", &new) + "\n")),
    );
    assert_eq!(sources(), ["pull"]);
    hosted.github.state().pull(1).open = false;
    assert_eq!([sources(), sources()], [["origin"]; 2]);
}

#[test]
fn a_head_that_the_remote_lacks_hides_no_other_pull_request() {
    let (world, hosted, new) = hosted();
    hosted.open_entry("bump", "pear", &new);
    hosted.github.open(Pull::new("lost", "a".repeat(40).parse().unwrap()));
    let list = world.json(&["list"], 2);
    assert_eq!(rows(&list["items"], "id source"), ["pear pull"]);
    assert!(text(&list["missing"][0]).contains("#2"));
}

#[test]
fn a_failed_push_or_request_loses_nothing_and_running_again_finishes() {
    let (world, hosted, new) = hosted();
    let hook = hosted.remote.0.join("hooks/pre-receive");
    write_executable(&hook, "#!/bin/sh\nexit 1");
    let written = world.json(&args("bump pear --pr"), 2);
    let branch = text(&written["branch"]);
    assert_eq!((&written["pushed"], text(&written["commit"])), (&json!(false), world.catalogue.rev(&branch)));

    std::fs::remove_file(hook).unwrap();
    world.run(&args("bump pear --push")).exits(0);
    assert_eq!(written["commit"], hosted.remote.rev(&branch));
    hosted.github.answer_once("POST", error(500, "Try later"));
    assert_eq!(world.json(&args("bump pear --pr"), 2)["pull"], Value::Null);
    for _ in 0..2 {
        let done = world.json(&args("bump pear --pr"), 0);
        assert_eq!((&done["commit"], &done["pull"]["number"]), (&written["commit"], &json!(1)));
    }
    let pull = hosted.github.pull(1);
    assert_eq!((pull.title, pull.base), (format!("chore(plugins): bump pear to {}", &new[..7]), "main".to_owned()));
    assert!(pull.body.contains("The version is 1.1.0"));
    assert!(pull.body.ends_with("\n\nSpec: F5-R1\nSigned-off-by: Reviewer <reviewer@forge.example>\n"));
}

#[test]
fn a_push_moves_no_branch_that_the_remote_has() {
    let (world, hosted, _) = hosted();
    let main = hosted.remote.rev("main");
    hosted.remote.git(&args("branch stable main"));
    world.catalogue.git(&args("checkout -q --detach"));
    world.catalogue.git(&args("branch -qD main"));
    for (branch, why) in [("main", "default branch"), ("origin/main", "would hide"), ("stable", "has another branch")] {
        world.run(&["bump", "pear", "--push", "--branch", branch]).exits(1).says(why);
    }
    assert_eq!([hosted.remote.rev("main"), hosted.remote.rev("stable")], [&*main; 2]);
}

#[test]
fn a_fresh_clone_finds_the_branch_that_an_earlier_run_pushed() {
    let (mut world, hosted, _) = hosted();
    let first = world.json(&args("bump pear --pr"), 0);
    world.catalogue.git(&["clone", "-q", hosted.remote.0.to_str().unwrap(), "../fresh"]);
    world.set_env([("GIT_COMMITTER_DATE", "2001-02-03T04:05:06Z")]);
    let again = world.json(&args("-C ../fresh bump pear --pr"), 0);
    assert_eq!((&again["commit"], &again["pull"], &again["existed"]), (&first["commit"], &first["pull"], &json!(true)));
}

#[test]
#[ignore = "needs gitea"]
fn a_bump_is_pushed_opened_listed_read_approved_and_merged_on_gitea() {
    let (gitea, mut world) = (Gitea::start(), World::new());
    let new = new_version(&world.registered("pear"), "1.1.0");
    let read = |path: &str| gitea.api(Method::GET, &format!("repos/{REPOSITORY}/{path}"), &Value::Null);
    world.catalogue.git(&["remote", "add", "origin", &gitea.remote_url(OWNER)]);
    world.catalogue.git(&args("push -q origin main"));
    gitea.wait_for("the first push", || read("")["empty"] == false);
    world.set_env(gitea.env(OWNER));
    let head = text(&world.json(&args("bump pear --pr"), 0)["commit"]);

    world.catalogue.git(&["clone", "-q", "--single-branch", &gitea.remote_url(REVIEWER), "../reviewer"]);
    world.catalogue = Repo(world.path("reviewer"));
    world.set_env(gitea.env(REVIEWER));
    assert_eq!(rows(&world.json(&["list"], 0)["items"], "id source to head"), [format!("pear pull {new} {head}")]);
    assert_eq!(column(&world.json(&args("diff 1"), 0)["changes"], "path"), ["plugin.version"]);
    world.run(&["accept", "1", "--read", &head]).exits(1).says("needs a pass from the pinned judge");
    world.run(&["accept", "1", "--read", &head, &world.reader(&StandIn::new("0.16.0"))]).exits(0);

    assert_eq!(rows(&read("pulls/1/reviews"), "state commit_id"), [format!("APPROVED {head}")]);
    assert_eq!(world.json(&["list"], 0)["items"], json!([]));
    assert!(world.catalogue.git(&args("show origin/main:plugins/pear.toml")).contains(&new));
    assert!(
        world.catalogue.git(&args("log -1 --format=%B origin/main")).contains("\nSpec: F5-R1\nSigned-off-by: Reviewer")
    );
}
