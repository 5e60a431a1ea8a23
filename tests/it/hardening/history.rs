//! Which origins and revisions count, and how a change of either is shown.

use super::*;
use crate::support::http::Response;
use crate::support::world::column;

#[test]
fn a_commit_that_only_a_pull_request_or_a_tag_holds_is_refused() {
    for holder in ["refs/pull/1/head", "refs/tags/v2"] {
        let (world, pear) = with_pear();
        let commit = pear.branch("side", |_| {});
        assert_eq!(codes(&world.judge_bump(&commit, 0), "pear"), ["off-default-branch"]);
        pear.git(&["update-ref", holder, &commit]);
        pear.git(&["branch", "-D", "side"]);
        assert_holds(&world.refuses_pear_at(&commit, "revision-not-held"), &["no branch", &commit]);
        world.run(&["add", &origin_of("pear"), "--to", &commit]).exits(1).says("no branch holds");
    }
}

#[test]
fn a_pin_off_the_default_branch_is_refused() {
    let (world, pear) = with_bundle();
    world.land_pear_pin();
    pear.branch("side", |_| {});
    world.run(&["pin", "pear", "--to", "side"]).exits(1).says("not on the default branch");
}

#[test]
fn after_a_force_push_the_new_revision_is_shown_whole_whatever_the_cache_holds() {
    let (world, pear) = with_pear();
    world.ci(&[], 0);
    pear.git(&["commit", "-q", "--amend", "-m", "Another first version"]);
    let warm = world.judge_bump(&pear.rev("main"), 0);
    assert_holds(&message_of(&warm, "pear", "history-rewritten"), &["no branch holds", "shown whole"]);
    let diff = world.json(&["diff", "pear"], 0);
    assert!(column(&diff["changes"], "path").contains(&"service[pear]"), "{diff:#}");

    world.run(&["cache", "clear"]).exits(0).says("1 origin");
    assert_eq!((world.judge_branch("proposed", 0), world.json(&["diff", "pear"], 0)), (warm, diff));
}

fn one_origin_is_private_and_one_answers(answer: fn() -> Response) -> String {
    let (mut world, _) = with_pear();
    world.registered("plum");
    world.registered("fig");
    let asked = world.path("asked");
    write_executable(&world.path("ask"), &format!("#!/bin/sh\ntouch {}", asked.display()));
    world.set_env([("GIT_ASKPASS", world.path("ask").display())]);
    world.intercept(move |request| match &request.path {
        path if path.contains("plum") => Some(Response::new(401, "").header("WWW-Authenticate", "Basic realm=a")),
        path => path.contains("fig").then(answer),
    });
    let report = world.ci(&[], 1);
    assert_eq!(column(&report["subjects"], "outcome"), ["undecided", "passed", "refused"]);
    assert_eq!(column(&subject(&report, "pear")["assertions"], "outcome"), ["passed"]);
    assert!(!asked.exists());
    message_of(&report, "fig", "origin-unreachable")
}

#[test]
fn origins_that_fail_hide_nothing_of_one_that_answers() {
    assert_holds(&one_origin_is_private_and_one_answers(|| Response::new(502, "")), &["502"]);
}

#[test]
#[ignore = "slow"]
fn an_origin_that_never_answers_is_given_up_on() {
    let silence = || loop {
        std::thread::park();
    };
    assert_holds(&one_origin_is_private_and_one_answers(silence), &["timed out after 20 s"]);
}

#[test]
fn a_redirect_is_a_move_unless_it_adds_dot_git() {
    let (world, pear) = with_pear();
    let next = pear.commit("Second");
    let redirect = |to: &'static str| {
        world.intercept(move |request| {
            let moved = request.path.contains("plugin-pear/").then(|| request.path.replace("plugin-pear", to))?;
            Some(Response::new(301, "").header("Location", moved))
        });
    };
    redirect("plugin-perry");
    assert_holds(&world.refuses_pear_at(&next, "origin-moved"), &[&origin_of("pear"), "orchard/plugin-perry"]);
    assert!(world.requests.lock().unwrap().iter().all(|request| !request.path.contains("perry")));
    redirect("plugin-pear.git");
    world.judge_bump(&next, 0);
}

#[test]
fn an_origin_that_is_no_public_url_is_refused_before_any_connection() {
    let world = World::new();
    let port = world.server.url().rsplit(':').next().unwrap().to_owned();
    let local = ["127.0.0.1", "localhost"].map(|host| format!("https://{host}:{port}/x"));
    for origin in ["--version", "ext::x", "file:///x", &local[0], &local[1]] {
        world.catalogue.write(ENTRY, entry("pear", &"a".repeat(40)).replace(&origin_of("pear"), origin));
        assert_eq!(codes(&world.ci(&[], 1), "pear"), ["entry-origin"]);
        world.run(&["add", "--", origin]).exits(1).says("the origin");
        world.run(&["pin", "pear", &format!("--origin={origin}")]).exits(1).says("the origin");
    }
    assert!(world.requests.lock().unwrap().is_empty());
}

#[test]
fn a_rollback_a_rewrite_and_a_new_origin_are_shown_first() {
    let (world, pear) = with_pear();
    let first = pear.rev("main");
    let aside = pear.branch("aside", |it| _ = it.edit("plugin.toml", "8100", "8200"));
    let second = pear.edit("plugin.toml", "loopback", "lan").commit("Second");
    world.catalogue.write(ENTRY, entry("pear", &second)).commit("chore: bump pear");
    let elsewhere = "https://forge.example/hedge/pear";
    world.repository_at(elsewhere).git(&["pull", "-q", pear.0.to_str().unwrap(), "main"]);

    for (text, code, opening) in [
        (entry("pear", &first), "rollback", "Rollback"),
        (entry("pear", &aside), "history-rewritten", "History is rewritten"),
        (entry("pear", &second).replace(&origin_of("pear"), elsewhere), "new-origin", "Comes from a new origin"),
    ] {
        world.catalogue.branch("proposed", |it| _ = it.write(ENTRY, text));
        message_of(&world.judge_branch("proposed", 0), "pear", code);
        let diff = world.json(&["diff", "proposed"], 0);
        assert!(column(&diff["changes"], "summary")[0].starts_with(opening), "{diff:#}");
    }
}

#[test]
fn a_new_image_under_the_old_tag_and_a_falling_version_are_shown() {
    let (world, pear) = with_pear();
    pear.edit("fixtures/up.json", "1111", "2222").edit("plugin.toml", "1111", "2222");
    let next = pear.edit("plugin.toml", "version = \"1.0.0\"", "version = \"0.9.0\"").commit("Second");
    let said = world.run(&["diff", "pear"]).exits(0).stdout;
    assert_holds(&said, &["its tag stays", "0.9.0", "falls"]);
    world.judge_bump(&next, 0);
    world
        .run(&["--ci", "--judge", "built-in", "--base", "main", "--head", "proposed"])
        .says("its tag stays")
        .says("falls");
}

#[test]
fn two_names_for_one_repository_are_refused_naming_both() {
    let (world, pear) = with_pear();
    let origin = origin_of("pear");
    for spelling in [origin.replace("orchard", "Orchard"), format!("{origin}.git"), format!("{origin}/")] {
        let twin = entry("plum", &pear.rev("main")).replace(&origin_of("plum"), &spelling);
        world.catalogue.branch("twin", |it| _ = it.write("plugins/plum.toml", twin));
        let report = world.judge_branch("twin", 1);
        assert_holds(&message_of(&report, "plum", "origin-collision"), &["`pear`", "`plum`", &spelling]);
    }
}

#[test]
fn one_id_cannot_have_two_origins_nor_a_manifest_another_id() {
    let (world, pear) = with_bundle();
    world.land_pear_pin();
    let elsewhere = "https://forge.example/hedge/pear";
    world.repository_at(elsewhere).git(&["pull", "-q", pear.0.to_str().unwrap(), "main"]);
    world.run(&["add", elsewhere]).exits(1).says(elsewhere).says(&origin_of("pear"));

    let (world, pear) = with_pear();
    let renamed = pear.edit("plugin.toml", "[plugin]\nid = \"pear\"", "[plugin]\nid = \"plum\"").commit("Rename");
    assert_holds(&world.refuses_pear_at(&renamed, "id-mismatch"), &["pear", "plum"]);
}
