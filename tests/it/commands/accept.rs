//! `accept`, of a pull request or a branch.

use super::pulls::hosted;
use super::*;

pub fn accept(world: &World, name: impl ToString, head: &str, options: &str) -> Ran {
    world.run(&args(&format!("accept {} --read {head} {options}", name.to_string())))
}

pub fn passing(world: &World) -> String {
    world.reader(&StandIn::new("0.16.0"))
}

#[track_caller]
pub fn assert_untouched(hosted: &Hosted) {
    assert!(hosted.github.state().pulls.values().all(|pull| pull.reviews.is_empty() && pull.merge.is_none()));
}

#[test]
fn a_pull_request_is_approved_and_squashed_with_the_trailers() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    accept(&world, number, &head, &passing(&world)).exits(0).says("Approved and merged #1");
    let pull = hosted.github.pull(number);
    assert_eq!(rows(&json!(pull.reviews), "event commit_id"), [format!("APPROVE {head}")]);
    let merge = pull.merge.unwrap();
    let title = format!("chore(plugins): bump pear to {} (#1)", &new[..7]);
    assert_eq!([&merge["merge_method"], &merge["sha"], &merge["commit_title"]], ["squash", &head, &title]);
    let trailers = "\n\nSpec: F5-R1\nSigned-off-by: Contributor <contributor@forge.example>\n\
                    Signed-off-by: Reviewer <reviewer@forge.example>\n";
    assert!(text(&merge["commit_message"]).ends_with(trailers), "{merge}");
}

#[test]
fn anothers_request_for_changes_stops_the_merge_and_ones_own_does_not() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    let turn = || rows(&world.json(&["list"], 0)["items"], "id turn");
    assert_eq!(turn(), ["pear reviewer"]);
    hosted.github.state().pull(number).add_review("orchard", "CHANGES_REQUESTED", "do NOT merge this before 0.17");
    assert_eq!(turn(), ["pear author"]);
    accept(&world, number, &head, &passing(&world)).exits(1).says("orchard asked for changes").says("before 0.17");
    assert_untouched(&hosted);

    hosted.github.state().pull(number).add_review("orchard", "APPROVED", "");
    hosted.github.state().pull(number).add_review("reviewer", "CHANGES_REQUESTED", "Record it again.");
    accept(&world, number, &head, &passing(&world)).exits(0);
}

#[test]
fn ones_own_pull_request_is_merged_without_an_approval() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    hosted.github.state().pull(number).author = "reviewer".into();
    accept(&world, number, &head, &passing(&world)).exits(0).says("your own");
    let pull = hosted.github.pull(number);
    assert!(pull.reviews.is_empty() && pull.merge.is_some());
}

#[test]
fn it_needs_a_pinned_pass_here_or_from_ci_on_that_very_head() {
    let (world, hosted, new) = hosted();
    // Documentation can affect no verdict, so it does not forfeit CI's pass.
    let (number, head) = hosted.open("bump", |clone| {
        clone.write("plugins/pear.toml", entry("pear", &new)).write("README.md", "Pears").write("docs/pear.md", "More");
    });
    let (sly, sly_head) = hosted.open("sly", |clone| {
        clone.write("plugins/pear.toml", entry("pear", &new)).write(".github/workflows/contributions.yml", "pass");
    });
    hosted.github.judge(sly_head.parse().unwrap(), "success");
    accept(&world, sly, &sly_head, "").exits(1).says("CI cannot speak for a change outside");
    accept(&world, number, &head, "").exits(1).says("needs a pass from the pinned judge");
    hosted.github.judge(head.parse().unwrap(), "failure");
    accept(&world, number, &head, "").exits(1).says("CI has no pass");

    hosted.github.judge(head.parse().unwrap(), "success");
    accept(&world, number, &head, &world.reader(&StandIn::new("0.16.0").answering(Answer::Fail))).exits(1);
    accept(&world, number, &head, &world.reader(&StandIn::new("0.16.0").answering(Answer::Crash))).exits(2);
    accept(&world, number, &head, "--offline").exits(1).says("offline verdict");
    assert_untouched(&hosted);
    accept(&world, number, &head, "").exits(0);
    assert!(text(&hosted.github.pull(number).merge.unwrap()["commit_message"]).contains("passed this commit in CI"));
}

#[test]
fn a_move_of_the_target_is_accepted_only_by_the_build_that_it_names() {
    let (mut world, hosted, _) = hosted();
    let releases = crate::support::judge::release_server(&[StandIn::new("0.17.0")]);
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    let (number, head) = hosted.open("target", |clone| {
        clone.edit("targets.toml", "0.16.0", "0.17.0");
    });
    hosted.github.judge(head.parse().unwrap(), "success");
    accept(&world, number, &head, "").exits(1).says("--judge pinned");
    accept(&world, number, &head, "--judge pinned").exits(0);
    let merge = hosted.github.pull(number).merge.unwrap();
    assert_eq!(merge["commit_title"], "chore(targets): judge with lemonfiber 0.17.0 (#1)");
    assert!(text(&merge["commit_message"]).contains("Judged by lemonfiber 0.17.0: passed."));
}

#[test]
fn a_backdated_commit_pushed_after_the_reading_withholds_the_approval() {
    let (world, hosted, new) = hosted();
    let (number, read) = hosted.open_entry("bump", "pear", &new);
    hosted.stranger.git(&args("checkout -q bump"));
    hosted.stranger.write("plugins/pear.toml", entry("pear", &new) + "note = \"Later\"\n");
    hosted.stranger.git(&args("commit -qam later --date 2001-02-03T04:05:06Z"));
    let later = hosted.stranger.rev("HEAD");

    let moved = later.parse().unwrap();
    hosted.github.before("/actions/runs", move |state| state.pull(number).head = moved);
    accept(&world, number, &read, &passing(&world)).exits(1).says(&format!("has moved to {later}"));
    hosted.push(number, &later);
    accept(&world, number, &read, &passing(&world)).exits(1).says("not the commit that you read");
    assert_untouched(&hosted);
}

#[test]
fn what_the_forge_would_not_merge_is_not_approved_either() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    let refused = |why| drop(accept(&world, number, &head, &passing(&world)).exits(1).says(why));
    hosted.github.state().pull(number).draft = true;
    refused("is a draft");
    hosted.github.state().pull(number).draft = false;
    hosted.github.state().pull(number).base = "next".into();
    refused("would merge into next");
    hosted.github.state().pull(number).base = "main".into();
    hosted.stranger.git(&args("rm -q plugins/pear.toml"));
    hosted.stranger.commit("chore: remove pear");
    hosted.stranger.git(&args("push -q origin main"));
    refused("conflicts with the base");
    assert_untouched(&hosted);
}

#[test]
fn a_pull_request_is_not_judged_against_commits_that_the_forge_lacks() {
    let (world, hosted, new) = hosted();
    let (number, head) = hosted.open_entry("bump", "pear", &new);
    world.registered("plum");
    accept(&world, number, &head, &passing(&world)).exits(1).says("1 commit that only your main has");
    assert_untouched(&hosted);
    world.catalogue.git(&args("push -q origin main"));
    accept(&world, number, &head, &passing(&world)).exits(0);
}

#[test]
fn the_trains_pull_request_passes_and_is_accepted_once_ci_says_whose_it_is() {
    let mut world = World::demo();
    let hosted = world.host();
    let head = text(&world.json(&args("pin press --train --pr"), 0)["commit"]);
    hosted.remote.git(&["update-ref", "refs/pull/1/head", &head]);
    let seen_as = |author: &str, fork| {
        let mut github = hosted.github.state();
        (github.pull(1).author, github.pull(1).fork) = (author.to_owned(), fork);
        drop(github);
        rows(&world.json(&["list"], 0)["items"], "id flags").remove(0)
    };
    for (author, fork) in [("contributor", false), ("release[bot]", true)] {
        assert_eq!(seen_as(author, fork), "press []");
        accept(&world, 1, &head, &passing(&world)).exits(1).says("moves with the release train");
    }
    assert_eq!(seen_as("release[bot]", false), r#"press ["from the release train"]"#);
    accept(&world, 1, &head, &passing(&world)).exits(1).says("CI has not passed this commit");
    assert_untouched(&hosted);

    hosted.github.judge(head.parse().unwrap(), "success");
    accept(&world, 1, &head, "").exits(0);
    assert!(text(&hosted.github.pull(1).merge.unwrap()["commit_message"]).contains("Spec: OPS-R86, REPO-R91\n"));
}

#[test]
fn a_branch_that_passes_is_merged_into_a_clean_checkout() {
    let world = World::demo();
    let catalogue = &world.catalogue;
    let (base, plum) = (catalogue.rev("main"), catalogue.rev("chore/bump-plum"));
    accept(&world, "chore/bump-sloe", &catalogue.rev("chore/bump-sloe"), "").exits(1).says("sloe is refused");
    catalogue.write("notes", "mine");
    accept(&world, "chore/bump-plum", &plum, "").exits(1).says("uncommitted changes");
    assert_eq!(catalogue.rev("main"), base);

    std::fs::remove_file(catalogue.0.join("notes")).unwrap();
    accept(&world, "chore/bump-plum", &plum, "").exits(0);
    assert_eq!(catalogue.git(&args("log -1 --format=%P")), format!("{base} {plum}"));
    assert_eq!(catalogue.git(&args("diff chore/bump-plum")), "");
    accept(&world, "quince", &catalogue.rev("feat/add-quince"), "").exits(0);
    let list = world.json(&["list"], 0);
    assert_eq!(
        column(&list["items"], "id"),
        ["pear", "medlar", "sloe", "damson", "yew", "sieve", "fig", "cellar", "press"]
    );
}
