//! `target`.

use lfreview::catalogue::target::CORE_ORIGIN;

use super::*;
use crate::support::judge::release_server;

#[test]
fn the_verdicts_that_flip_are_listed_and_the_new_target_judges_everything() {
    let releases =
        release_server(&[StandIn::new("0.16.0"), StandIn::new("0.17.0").answering_for("plum", Answer::Fail)]);
    let mut world = World::new();
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    world.registered("pear");
    world.registered("plum");
    world.run(&args("target 0.18.0 --judge pinned")).exits(2);
    let moved = world.json(&args("target 0.17.0 --judge pinned"), 0);
    assert_eq!(rows(&moved["flips"], "id from to"), ["plum passed refused"]);
    let show = |what| world.catalogue.git(&["show", "-s", "--format=%B", what]);
    assert_eq!(show("chore/target-0.17.0:targets.toml"), "lemonfiber = \"0.17.0\"");
    assert!(show("chore/target-0.17.0").contains("- plum was passed, and is refused"));

    let report = world.json(&args("--ci --base main --head chore/target-0.17.0"), 1);
    assert_eq!(report["judge"]["version"], "0.17.0");
    assert_eq!(rows(&report["subjects"], "id outcome"), ["catalogue passed", "pear passed", "plum refused"]);
    for target in ["0.16.0", "v0.17.0", "main", "../0.17.0"] {
        assert!(world.json(&["target", target], 1)["error"]["hint"].is_string(), "{target}");
    }
}

#[test]
fn a_judge_that_never_ran_is_not_said_to_have_passed_anything() {
    let world = World::new();
    world.run(&args("target 9.9.9 --judge pinned")).exits(0);
    let message = world.catalogue.git(&args("log -1 --format=%B chore/target-9.9.9"));
    assert!(
        message.contains("Judged by the catalogue's rules alone, with no plugin for lemonfiber 9.9.9"),
        "{message}"
    );
}

#[test]
fn the_core_is_cloned_by_the_checkouts_rewrites_and_without_headers() {
    let mut world = World::new();
    let commit = world.repository_at("https://mirror.example/core").commit("Start");
    let mirror = format!("{}/mirror.example/core", world.server.url());
    world.catalogue.git(&["config", &format!("url.{mirror}.insteadOf"), CORE_ORIGIN]);
    world.append_git_config(&format!("[http \"{mirror}\"]\nextraHeader = Authorization: hush\n"));
    world.catalogue.write("targets.toml", format!("commit = \"{commit}\"\n"));
    world.stand_in_for("cargo", "echo the build began >&2; exit 101");

    world.run(&args("tools enable lemonfiber")).exits(2).says("the build began");
    assert!(!format!("{:?}", world.requests.lock().unwrap()).contains("hush"));
}

#[test]
fn a_commit_must_be_on_main_and_pins_proved_on_a_later_one_are_listed() {
    let world = World::new();
    let core = world.repository_at(CORE_ORIGIN);
    let (earlier, later) = (core.commit("Earlier"), core.commit("Later"));
    core.git(&["tag", "v0.17.0", &earlier]);
    let stray = core.branch("stray", |_| {});
    bundle::pinnable(&world, "pear").write("targets.toml", format!("commit = \"{later}\"\n")).commit("Prove on main");
    bundle::pin_on_main(&world, "pear");

    world.run(&["target", &stray]).exits(1).says("`main` does not hold");
    for target in [&*earlier, "0.17.0"] {
        assert_eq!(rows(&world.json(&["target", target], 0)["pins_ahead"], "id commit"), [format!("pear {later}")]);
    }
    assert_eq!(world.json(&["target", &later], 0)["pins_ahead"], json!([]));
}

#[test]
fn it_says_whether_the_release_exists() {
    let (mut world, releases) = (World::new(), crate::support::judge::release_server(&[StandIn::new("0.17.0")]));
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    for (options, exists) in [("0.17.0", json!(true)), ("0.71.0", json!(false)), ("0.17.0 --offline", json!(null))] {
        assert_eq!(world.json(&args(&format!("target {options} --dry-run")), 0)["release_exists"], exists);
    }
    world.run(&args("target 0.71.0 --branch typo")).exits(0).says("It is not published");
    assert!(world.catalogue.git(&args("log -1 --format=%B typo")).contains("0.71.0 is not published"));
}
