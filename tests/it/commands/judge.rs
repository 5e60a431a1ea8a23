//! Which judge decides, and `tools`.

use super::*;
use crate::support::judge::{release_server, write_executable};

fn stand_in(answer: Answer) -> StandIn {
    StandIn::new("0.16.0").answering(answer)
}

fn script(commands: &str) -> Answer {
    Answer::Script(commands.to_owned())
}

/// The codes that `--ci` finds for pear, under a judge that answers so.
#[track_caller]
fn judged(world: &World, answer: Answer, code: i32) -> Vec<String> {
    let report = world.json(&["--ci", &world.reader(&stand_in(answer))], code);
    assert_eq!(report["judge"]["kind"], "pinned");
    rows(&subject(&report, "pear")["findings"], "severity code")
}

#[test]
fn ci_and_release_install_it_only_when_there_is_a_plugin_to_judge() {
    let releases = release_server(&[stand_in(Answer::Fail)]);
    for command in ["--ci", "release --dry-run"] {
        let mut world = World::new();
        world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
        let root = world.path("home/.local/share/lfreview/tools/lemonfiber-0.16.0");
        world.json(&args(command), 0);
        new_version(&world.registered("pear"), "1.1.0");
        assert_eq!(world.json(&args("bump pear --dry-run"), 0)["judge"]["kind"], "built-in");
        world.run(&args("bump pear --judge pinned")).exits(2).says("is not installed");
        assert!(!root.exists());

        let report = world.json(&args(command), 1);
        assert_eq!((&report["judge"]["kind"], &report["judge"]["version"]), (&json!("pinned"), &json!("0.16.0")));
        assert!(root.join("bin/lemonfiber").is_file());
        world.run(&args("bump pear")).exits(1).says("the stand-in says no");
        world.ci(&[], 0);
    }
}

#[test]
fn it_decides_in_both_directions_whether_it_exits_0_or_1() {
    let world = World::new();
    let pear = world.registered("pear");
    assert_eq!(judged(&world, Answer::Pass, 0), [""; 0]);
    assert_eq!(judged(&world, script("report passed; exit 1"), 0), [""; 0]);
    for answer in [Answer::Fail, script("report failed; exit 0")] {
        assert_eq!(judged(&world, answer, 1)[..2], ["error judge-not-passed", "warning judges-disagree"]);
    }
    for answer in [Answer::SchemaInvalid, script("echo 'the plugin manifest declares schema version 2' >&2; exit 1")] {
        assert_eq!(judged(&world, answer, 1)[0], "error judge-refused");
    }
    world.catalogue.write("plugins/pear.toml", entry("pear", &break_proof(&pear)));
    let overruled = judged(&world, Answer::Pass, 0);
    assert!(
        ["warning proof-failed", "warning judges-disagree"].iter().all(|found| overruled.contains(&found.to_string()))
    );
}

#[test]
fn a_reach_refusal_from_either_judge_stands() {
    let world = World::demo();
    let passing = world.reader(&stand_in(Answer::Pass));
    let report = world.json(&args(&format!("--ci {passing} --base main --head chore/bump-sloe")), 1);
    assert_eq!(codes(&report, "sloe")[0], "undeclared-flow");
    let refusing = Answer::Refuse { location: "recipe r", message: "too far" };
    let report = world.json(&["--ci", "--only=pear", &world.reader(&stand_in(refusing))], 1);
    assert_eq!(rows(&subject(&report, "pear")["findings"], "stage code"), ["reach judge-refused"]);
}

#[test]
fn recipes_that_the_built_in_judge_cannot_read_are_no_pass() {
    let world = World::new();
    let pear = world.plugin("pear");
    let newer = MANIFEST.replace("port = 8100", "port = \"any\"");
    world.catalogue.write("plugins/pear.toml", entry("pear", &pear.write("plugin.toml", &newer).commit("Any port")));
    judged(&world, Answer::Pass, 0);
    let calling = pear.write("plugin.toml", newer + "[[recipe]]\nid = \"r\"\n").commit("Call out");
    world.catalogue.write("plugins/pear.toml", entry("pear", &calling));
    assert_eq!(judged(&world, Answer::Pass, 2)[0], "undecided reach-unjudged");
}

#[test]
fn no_answer_is_undecided_whatever_the_built_in_judge_says() {
    let world = World::new();
    let pear = world.registered("pear");
    for revision in [pear.rev("main"), break_proof(&pear)] {
        world.catalogue.write("plugins/pear.toml", entry("pear", &revision));
        for answer in [
            Answer::Crash,
            Answer::BrokenBuild,
            script("report passed; exit 2"),
            script("echo fine"),
            script("echo no memory >&2; exit 1"),
        ] {
            assert_eq!(judged(&world, answer, 2)[0], "undecided judge-no-answer");
        }
        for line in ["--ci", "--ci --reader absent"] {
            let report = world.json(&args(line), 2);
            assert_eq!(
                (codes(&report, "pear")[0], &subject(&report, "pear")["assertions"]),
                ("judge-no-answer", &json!([]))
            );
        }
    }
}

#[test]
fn an_assertion_that_neither_judge_passed_is_no_pass() {
    let world = World::new();
    let pear = world.registered("pear");
    let another = || script("report passed | sed s/pear.serves/pear.other/");
    assert_eq!(judged(&world, another(), 0), ["warning judges-disagree"]);
    world.catalogue.write("plugins/pear.toml", entry("pear", &break_proof(&pear)));
    assert_eq!(judged(&world, another(), 2)[0], "undecided judge-no-answer");
}

#[test]
fn a_published_schema_decides_a_key_that_this_version_does_not_know() {
    let world = World::new();
    let newer = world.plugin("pear").write("plugin.toml", format!("{MANIFEST}ripeness = 3\n")).commit("Ripen");
    world.catalogue.write("plugins/pear.toml", entry("pear", &newer));
    world.ci(&[], 2);
    judged(&world, Answer::Pass, 0);
    for (allowed, code) in [(true, 0), (false, 1)] {
        let schema = json!({"properties": {"service": {"items": {"properties": {"ripeness": allowed}}}}});
        world.catalogue.write("schema.json", schema.to_string());
        world.ci(&args("--schema schema.json"), code);
    }
    world.run(&args("--ci --judge built-in --schema absent.json")).exits(2).says("Give --schema a JSON Schema file.");
}

#[test]
fn the_judge_is_enabled_found_tampered_with_and_repaired() {
    let (mut world, releases) = (World::new(), release_server(&[stand_in(Answer::Pass)]));
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    world.registered("pear");
    let facts = |line| rows(&world.json(&args(line), 0)["tools"], "key managed enabled running").remove(0);
    assert_eq!(facts("tools list"), "lemonfiber false true false");
    assert_eq!(facts("tools enable lemonfiber"), "lemonfiber true true false");

    let executable = world.path("home/.local/share/lfreview/tools/lemonfiber-0.16.0/bin/lemonfiber");
    write_executable(&executable, &stand_in(Answer::Fail).script());
    assert_eq!(facts("tools list"), "lemonfiber false true false");
    world.run(&["--ci"]).exits(2).says("repair");
    assert_eq!(facts("tools repair lemonfiber"), "lemonfiber true true false");
    world.run(&["--ci"]).exits(0);
    world.run(&args("tools disable lemonfiber")).exits(1).says("--judge built-in");
    world.run(&args("tools enable vim")).exits(1).says("Choose from lemonfiber, difftastic");
}

#[test]
fn a_companion_is_enabled_only_once_installed_and_disabling_changes_one_value() {
    let mut world = World::new();
    world.stand_in_for("cargo", "echo 'error: no room' >&2; exit 101");
    let (home, path) = (Repo(world.path("home")), ".config/lfreview/config.toml");
    let config = |enabled| format!("# Mine\n[plugins]\njnv = {enabled}\nlater = true\n");
    home.write(path, config(true));
    world.run(&args("tools disable jnv")).exits(0);
    assert_eq!(home.read(path), config(false));
    world.run(&args("tools enable jnv")).exits(2).says("no room");
    assert_eq!(home.read(path), config(false));
}
