//! `pin --train --pr`: the rolling pull request.

use super::bundle::{build_image, pin_on_main, pinnable};
use super::*;

pub const APP: &str = "train[bot]";
pub const ROLLING: &str = "release/bundle-pins";

/// A hosted catalogue in which pear and plum are the train's, with the App signed in.
fn hosted() -> (World, Hosted, [Repo; 2]) {
    let mut world = World::new();
    let origins = ["pear", "plum"].map(|id| pinnable(&world, id));
    origins[1].write("plugin.toml", origins[1].read("plugin.toml").replace("8100", "8101"));
    for (origin, id) in origins.iter().zip(["pear", "plum"]) {
        build_image(origin, "1.0.0");
        pin_on_main(&world, id);
    }
    let hosted = world.host();
    world.set_env(hosted.github.env(APP));
    (world, hosted, origins)
}

#[track_caller]
fn dispatch(world: &World, id: &str, revision: &str, code: i32) -> Value {
    world.json(&args(&format!("pin {id} --to {revision} --origin {} --train --push --pr", origin_of(id))), code)
}

/// Each pin's id and release on a branch of the forge.
fn releases(hosted: &Hosted, branch: &str) -> Vec<String> {
    let bundle: Value = toml::from_str(&hosted.remote.git(&["show", &format!("{branch}:bundle/bundle.toml")])).unwrap();
    rows(&bundle["plugin"], "id release")
}

/// Another clone's own commit of a train's move, pushed as the branch `name`.
fn push_by_hand(world: &World, id: &str, name: &str) -> String {
    text(&world.json(&args(&format!("pin {id} --train --push --branch {name}")), 0)["commit"])
}

#[test]
fn dispatches_gather_in_one_signed_commit_whose_pull_request_merges_itself() {
    let (world, hosted, [pear, plum]) = hosted();
    build_image(&pear, "1.1.0");
    pear.git(&args("mv fixtures/up.json fixtures/moved.json"));
    let moved = pear.edit("plugin.toml", "fixtures/up.json", "fixtures/moved.json").commit("Rename the recording");
    dispatch(&world, "pear", &moved, 0);
    hosted.github.state().train.lag = 2;
    let revision = build_image(&plum, "1.1.0");
    let second = dispatch(&world, "plum", &revision, 0);
    let head = hosted.remote.rev(ROLLING);
    assert_eq!((text(&second["commit"]), &second["pull"]["number"]), (head.clone(), &json!(1)));
    assert_eq!(releases(&hosted, ROLLING), ["pear 1.1.0", "plum 1.1.0"]);
    assert_eq!(hosted.remote.git(&args("branch --format=%(refname:short)")), format!("main\n{ROLLING}"));
    assert_eq!(hosted.remote.rev(&format!("{ROLLING}^")), hosted.remote.rev("main"));

    let pull = hosted.github.pull(1);
    assert_eq!(pull.title, "chore(bundle): pin pear 1.1.0, plum 1.1.0");
    let trailers = "Spec: OPS-R86, REPO-R91\nSigned-off-by: Reviewer <reviewer@forge.example>";
    assert!(
        pull.body.trim_end().ends_with(trailers)
            && hosted.remote.git(&["log", "-1", "--format=%B", ROLLING]).ends_with(trailers)
    );
    {
        let github = hosted.github.state();
        assert_eq!((github.pulls.len(), &github.train.armed[&1]), (1, &(head.clone(), "SQUASH".to_owned())));
        assert!(github.train.signed[&head] == APP && github.train.labelled.contains(&1));
    }
    let again = dispatch(&world, "plum", &revision, 0);
    assert_eq!((text(&again["commit"]), &again["existed"]), (head.clone(), &json!(true)));
    world.ci(&["--base", "main", "--head", &head, "--train"], 0);

    hosted.github.state().auto_merge(1);
    assert_eq!(dispatch(&world, "plum", &revision, 0)["branch"], Value::Null);
}

#[test]
fn a_stale_branch_is_replaced_and_undoes_nothing_that_main_has_since() {
    let (world, hosted, [pear, plum]) = hosted();
    dispatch(&world, "pear", &build_image(&pear, "1.1.0"), 0);
    hosted.github.state().auto_merge(1);
    world.catalogue.git(&args("pull -q --ff-only origin main"));
    build_image(&pear, "1.2.0");
    hosted.remote.git(&["update-ref", "refs/heads/main", &push_by_hand(&world, "pear", "later")]);

    let report = dispatch(&world, "plum", &build_image(&plum, "1.1.0"), 0);
    assert_eq!(
        (text(&report["subject"]), &report["pull"]["number"]),
        ("chore(bundle): pin plum 1.1.0".into(), &json!(2))
    );
    assert_eq!(releases(&hosted, ROLLING), ["pear 1.2.0", "plum 1.1.0"]);
    assert_eq!(hosted.remote.rev(&format!("{ROLLING}^")), hosted.remote.rev("main"));
}

#[test]
fn a_move_waits_through_changes_to_main_and_a_maintainers_update_of_the_branch() {
    let (world, hosted, [pear, plum]) = hosted();
    dispatch(&world, "pear", &build_image(&pear, "1.1.0"), 0);
    let clone = &hosted.stranger;
    clone.write("README.md", "News").commit("docs: explain");
    clone.git(&args("push -q origin main"));
    clone.git(&args("fetch -q"));
    clone.git(&["checkout", "-q", ROLLING]);
    clone.git(&args("merge -q main -m update"));
    clone.git(&["push", "-q", "origin", ROLLING]);

    assert_eq!(world.json(&args("pin --train --pr"), 0)["pull"]["number"], 1);
    assert_eq!(hosted.remote.git(&["log", "-1", "--format=%P", ROLLING]), clone.rev("main"));
    assert_eq!(dispatch(&world, "plum", &build_image(&plum, "1.1.0"), 0)["pull"]["number"], 1);
    assert_eq!(releases(&hosted, ROLLING), ["pear 1.1.0", "plum 1.1.0"]);
    world.run(&args("pin --train")).exits(1).says("no pin is named");
}

#[test]
fn a_run_that_loses_the_race_carries_the_winners_move() {
    let (world, hosted, [pear, plum]) = hosted();
    build_image(&pear, "1.1.0");
    let winner = push_by_hand(&world, "pear", "winner");
    {
        let train = &mut hosted.github.state().train;
        train.signed.insert(winner.clone(), APP.to_owned());
        train.rival = Some((ROLLING, Box::new(move |git| drop(git.git(&["branch", ROLLING, &winner])))));
    }
    dispatch(&world, "plum", &build_image(&plum, "1.1.0"), 0);
    assert!(hosted.github.state().train.rival.is_none());
    assert_eq!(releases(&hosted, ROLLING), ["pear 1.1.0", "plum 1.1.0"]);
}

#[test]
fn what_somebody_else_put_on_the_branch_is_never_merged_as_the_trains() {
    let (world, hosted, [pear, plum]) = hosted();
    build_image(&pear, "1.1.0");
    let (theirs, revision) = (push_by_hand(&world, "pear", ROLLING), build_image(&plum, "1.1.0"));
    let refusal = || text(&dispatch(&world, "plum", &revision, 1)["error"]["message"]);
    assert!(refusal().contains("which the train did not make"));
    hosted.github.state().train.signed.insert(theirs.clone(), "maintainer".to_owned());
    assert!(refusal().contains("which the train did not make"));

    hosted.github.state().train.signed.insert(theirs.clone(), APP.to_owned());
    hosted.github.open(Pull::new(ROLLING, theirs.parse().unwrap()));
    assert!(refusal().contains("the train did not open it"));
    assert!(hosted.remote.rev(ROLLING) == theirs && hosted.github.state().train.armed.is_empty());
}

#[test]
fn a_move_that_does_not_pass_writes_nothing_and_one_that_cannot_be_armed_says_why() {
    let (world, hosted, [pear, _]) = hosted();
    let good = build_image(&pear, "1.1.0");
    assert_eq!(codes(&dispatch(&world, "pear", &break_proof(&pear), 1), "pear")[0], "proof-failed");
    assert_eq!(hosted.remote.git(&["branch"]), "* main");

    hosted.github.state().train.forbids_auto_merge = true;
    let report = dispatch(&world, "pear", &good, 2);
    assert!(text(&report["error"]["hint"]).contains("Allow auto-merge") && report["pull"]["number"] == 1, "{report}");
}

#[test]
fn a_change_of_other_fields_gets_a_pull_request_of_its_own_for_a_person_to_merge() {
    let (world, hosted, [pear, _]) = hosted();
    build_image(&pear, "1.1.0");
    assert_ne!(world.json(&args("pin pear --train --pr --profile juice"), 0)["branch"], ROLLING);
    assert!(hosted.github.pull(1).open && hosted.github.state().train.armed.is_empty());
}
