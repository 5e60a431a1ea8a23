//! `--ci`, `check` and `diff`.

use lfreview::plugin::Digest;

use super::*;
use crate::support::http::Response;

#[test]
fn this_repositorys_own_catalogue_needs_only_the_core_to_vouch_for_its_target() {
    let world = World::new();
    world.intercept(|_| Some(Response::new(500, "")));
    let report = world.json(&["-C", env!("CARGO_MANIFEST_DIR"), "--ci"], 2);
    assert_eq!(rows(&report["subjects"], "id outcome"), ["catalogue undecided"]);
    assert_eq!(column(&subject(&report, "catalogue")["findings"], "path"), ["targets.toml"]);
}

#[test]
fn an_empty_catalogue_needs_neither_the_core_nor_a_judge() {
    let world = World::new();
    assert_eq!(world.json(&["--ci"], 0)["subjects"], json!([]));
    assert!(world.requests.lock().unwrap().is_empty());
}

#[test]
fn the_whole_work_tree_is_judged_and_the_worst_outcome_is_the_exit() {
    let world = World::new();
    let [pear, plum, _] = ["pear", "plum", "sloe"].map(|id| world.registered(id));
    world.intercept(|request| request.path.contains("plugin-sloe").then(|| Response::new(503, "")));
    assert_eq!(world.ci(&[], 2)["outcome"], "undecided");

    world.catalogue.write("plugins/plum.toml", entry("plum", &break_proof(&plum)));
    let report = world.ci(&[], 1);
    assert_eq!((&report["schema"], &report["judge"]), (&json!(1), &json!({"kind": "built-in"})));
    assert_eq!(
        rows(&report["subjects"], "kind id outcome"),
        ["entry pear passed", "entry plum refused", "entry sloe undecided"]
    );
    let (passed, failed) = (subject(&report, "pear"), subject(&report, "plum"));
    assert_eq!(passed["revision"], pear.rev("main"));
    assert_eq!(passed["manifest"], Digest::of(MANIFEST.as_bytes()).to_string());
    assert_eq!(rows(&failed["assertions"], "id kind outcome"), ["plum.serves proof failed"]);
    assert_eq!(
        rows(&failed["findings"], "stage severity code path line")[0],
        "proofs error proof-failed plugin.toml 20"
    );

    assert_eq!(subject(&world.ci(&args("--head HEAD"), 2), "plum")["outcome"], "passed");
    assert_eq!(column(&world.ci(&args("--only pear"), 0)["subjects"], "id"), ["pear"]);
    assert_eq!(world.ci(&args("--only paer"), 1)["error"]["hint"], "Did you mean `pear`?");
}

#[test]
fn a_base_limits_it_to_what_changed_since_the_merge_base() {
    let world = World::new();
    let pear = world.registered("pear");
    let (old, new) = (pear.rev("main"), new_version(&pear, "1.1.0"));
    world.propose("bump", "pear", &new);
    world.registered("plum");
    let changed = |scope| rows(&world.ci(&args(scope), 0)["subjects"], "id change from revision");
    assert_eq!(changed("--base main --head bump"), [format!("pear bump {old} {new}")]);
    assert_eq!(changed("--base main"), [""; 0]);
    world.catalogue.git(&args("checkout -q bump"));
    assert_eq!(changed("--base main"), [format!("pear bump {old} {new}")]);
    assert!(text(&world.ci(&args("--base mian"), 2)["error"]["message"]).contains("`mian` is not a commit"));
}

#[test]
fn rules_that_span_files_see_the_bases_tip() {
    let world = World::new();
    world.catalogue.branch("twin", |catalogue| {
        catalogue.write("plugins/twin.toml", entry("twin", &"1".repeat(40)).replace("plugin-twin", "plugin-pear.git"));
    });
    world.registered("pear");
    assert!(codes(&world.ci(&args("--base main --head twin"), 1), "twin").contains(&"origin-collision"));
}

#[test]
fn shards_hold_every_subject_exactly_once() {
    let world = World::demo();
    world.catalogue.write("plugins/stray.bin", [0]);
    let mut whole = rows(&world.ci(&[], 1)["subjects"], "kind id");
    whole.sort();
    assert_eq!(whole.len(), 12);
    for count in [1, 3, 11] {
        let shard = |index| {
            let ran = world.run(&args(&format!("--ci --judge built-in --format json --shard {index}/{count}")));
            rows(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["subjects"], "kind id")
        };
        let mut judged: Vec<String> = (1..=count).flat_map(shard).collect();
        judged.sort();
        assert_eq!(judged, whole, "{count} shards");
    }
    for shard in ["0/3", "4/3", "2"] {
        world.run(&["--ci", "--shard", shard]).exits(2).says("I from 1 to N");
    }
}

#[test]
fn offline_uses_only_the_cache_and_says_how_old_it_is() {
    let world = World::new();
    world.registered("pear");
    assert_eq!(codes(&world.ci(&["--offline"], 2), "pear"), ["not-cached"]);
    world.ci(&[], 0);
    world.requests.lock().unwrap().clear();
    world.run(&args("--ci --judge built-in --offline")).exits(0).says("judged offline, from a fetch");
    world.run(&args("list --offline")).exits(0).says("offline: origins are as they were");
    world.run(&args("--ci --offline")).exits(2).says("lemonfiber 0.16.0 is not installed");
    assert_eq!(world.requests.lock().unwrap().len(), 0);
}

#[test]
fn a_contribution_chooses_neither_its_checker_nor_its_judge() {
    let world = World::new();
    let new = new_version(&world.registered("pear"), "1.1.0");
    let with = |path: &str, content: &str, code| {
        world.catalogue.branch("both", |catalogue| {
            catalogue.write("plugins/pear.toml", entry("pear", &new)).write(path, content);
        });
        world.ci(&args("--base main --head both"), code)
    };
    for path in ["src/main.rs", ".github/workflows/contributions.yml"] {
        assert_eq!(codes(&with(path, "exit 0", 0), "catalogue"), ["changes-outside"]);
    }
    assert_eq!(codes(&with("targets.toml", "lemonfiber = \"0.1.0\"\n", 1), "catalogue"), ["target-with-plugins"]);

    world.catalogue.branch("path", |catalogue| {
        catalogue.write("targets.toml", "lemonfiber = \"0.16.0/../../x\"\n");
    });
    assert_eq!(codes(&world.json(&args("--ci --base main --head path"), 1), "catalogue"), ["invalid-target"]);
    assert!(!world.requests.lock().unwrap().iter().any(|request| request.path.starts_with("/releases")));
}

#[test]
fn check_judges_a_folder_and_only_warns_of_a_missing_target() {
    let world = World::new();
    let pear = world.plugin("pear");
    let check = |code| world.json(&["check", pear.0.to_str().unwrap()], code);
    assert_eq!(rows(&check(0)["subjects"], "kind id outcome"), ["plugin pear passed"]);
    pear.git(&args("rm -q targets.toml"));
    assert_eq!(codes(&check(0), "pear"), ["no-targets"]);
    pear.write("plugin.toml", format!("{MANIFEST}ripeness = 3\n"));
    assert!(text(&subject(&check(2), "pear")["findings"][0]["message"]).contains("ripeness"));
    pear.write("plugin.toml", MANIFEST);
    break_proof(&pear);
    assert_eq!(codes(&check(1), "pear")[0], "proof-failed");
}

#[test]
fn diff_compares_the_listed_revision_any_two_revisions_or_two_folders() {
    let world = World::new();
    let pear = world.registered("pear");
    let second = new_version(&pear, "1.1.0");
    pear.edit("plugin.toml", "loopback", "lan").commit("Listen on the LAN");
    let diff = |line: &str| rows(&world.json(&args(line), 0)["changes"], "file path old new effect");
    let (bind, version) =
        ("plugin.toml service[pear].bind loopback lan widens", "plugin.toml plugin.version 1.0.0 1.1.0 neutral");
    let whole = diff("diff pear");
    assert_eq!((whole[0].as_str(), whole.last().unwrap().as_str()), (bind, version));
    assert_eq!(diff(&format!("diff pear --to {}", &second[..7])), [version]);
    assert_eq!(diff(&format!("diff pear --from {second}")), whole[..whole.len() - 1]);
    assert_eq!(diff("diff pear --from main --to main"), [""; 0]);

    let old = Repo(world.path("old"));
    pear.git(&["worktree", "add", "-q", old.0.to_str().unwrap(), "main~2"]);
    assert_eq!(diff(&format!("diff --dirs {} {}", old.0.display(), pear.0.display())), whole);
    pear.write("notes/a.md", "Pears");
    let added = diff(&format!("diff --dirs {} {}", old.0.display(), pear.0.display()));
    assert!(added.iter().any(|change| change.starts_with("notes/a.md ")), "{added:?}");
    world.run(&args("diff pear --to no-such-branch")).exits(1).says("no-such-branch");
    world.run(&args("diff plum")).exits(1).says("no plugin `plum`");
}
