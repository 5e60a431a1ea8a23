//! `release` and `verify`.

use lfreview::actions::signing::SigningKey;
use lfreview::plugin::Digest;

use super::*;
use crate::support::keys::KeyPair;

const RELEASE: &str = "release --judge built-in --out ../out";
const VERIFY: &str = "verify ../out/index.json --key ../key.pub";

/// A catalogue of two commits that lists pear, and a key to sign it with.
fn signing() -> (World, Repo) {
    let (mut world, keys) = (World::new(), KeyPair::generate("secret"));
    world.set_env([("CATALOGUE_SIGNING_KEY", keys.private.as_str()), ("COSIGN_PASSWORD", "secret")]);
    world.catalogue.write("../key.pub", keys.public);
    let pear = world.registered("pear");
    (world, pear)
}

#[test]
fn the_committed_register_is_indexed_byte_for_byte_and_verifies() {
    let (world, pear) = signing();
    let catalogue = &world.catalogue;
    catalogue
        .write("catalogue.pub", catalogue.read("../key.pub"))
        .write("bundle/bundle.toml", "broken")
        .commit("chore: more");
    let mut amend = world.program("git");
    amend.args(args("commit -q --amend --no-edit")).env("GIT_COMMITTER_DATE", "2026-12-20T11:30:00+02:00");
    assert!(amend.status().unwrap().success());
    catalogue.write("plugins/pear.toml", "not committed").write("plugins/fig.toml", "nor this");
    world.run(&args(RELEASE)).exits(0);
    let (manifest, origin, revision) = (Digest::of(MANIFEST.as_bytes()), origin_of("pear"), pear.rev("main"));
    let index = format!(
        r#"{{
  "plugins": [
    {{
      "description": "Serves pears",
      "id": "pear",
      "manifest": "{manifest}",
      "name": "Pear",
      "origin": "{origin}",
      "revision": "{revision}",
      "version": "1.0.0",
      "without_it": "No pears"
    }}
  ],
  "published": "2026-12-20T09:30:00Z",
  "schema": 1,
  "serial": 3
}}
"#
    );
    assert_eq!(catalogue.read("../out/index.json"), index);
    assert_eq!(world.path("out").read_dir().unwrap().count(), 2);
    assert_eq!(world.json(&args(VERIFY), 0)["serial"], 3);

    catalogue.edit("../out/index.json", "\"serial\": 3", "\"serial\": 4");
    world.run(&args(VERIFY)).exits(1).says("does not verify");
    std::fs::remove_file(world.path("out/index.json.sig")).unwrap();
    world.run(&args(VERIFY)).exits(1).says("index.json.sig");
}

#[test]
fn an_index_that_describes_no_plugin_still_verifies_and_is_compared_with() {
    let (world, pear) = signing();
    let (manifest, revision) = (Digest::of(MANIFEST.as_bytes()), pear.rev("main"));
    let listing = json!({"id": "pear", "manifest": manifest, "origin": origin_of("pear"), "revision": revision});
    let index = format!("{:#}\n", json!({"plugins": [listing], "schema": 1, "serial": 1}));
    let key = SigningKey::decrypt(world.env["CATALOGUE_SIGNING_KEY"].as_bytes(), b"secret").unwrap();
    world
        .catalogue
        .write("../out/index.json.sig", key.sign(index.as_bytes()).unwrap())
        .write("../out/index.json", index);
    assert_eq!(world.json(&args(VERIFY), 0)["serial"], 1);
    assert_eq!(
        world.json(&args(&format!("{RELEASE} --dry-run --previous ../out/index.json")), 0)["changes"],
        json!([])
    );
}

#[test]
fn what_the_index_cannot_list_is_refused_on_its_way_in_and_stops_a_release() {
    let (world, pear) = signing();
    let blank = pear.edit("plugin.toml", "\"No pears\"", "\" \"").commit("Say less");
    world.catalogue.write("plugins/pear.toml", entry("pear", &blank));
    assert_eq!(codes(&world.ci(&[], 1), "pear"), ["blank-listing"]);

    let missing = pear.edit("plugin.toml", "without_it = \" \"\n", "").commit("Say nothing");
    world.catalogue.write("plugins/pear.toml", entry("pear", &missing)).commit("chore: bump");
    let lenient = world.reader(&StandIn::new("0.16.0"));
    world.run(&["release", "--out", "../out", &lenient]).exits(1).says("no text for `[plugin].without_it`");
    assert!(!world.path("out").exists());
}

#[test]
fn the_serial_counts_every_commit_and_only_ever_rises() {
    let (world, _) = signing();
    let catalogue = &world.catalogue;
    world.run(&args("release --judge built-in --out ../first")).exits(0);
    let next = format!("{RELEASE} --previous ../first/index.json");
    world.run(&args(&next)).exits(1).says("not above the previous");
    catalogue.branch("side", |_| {});
    catalogue.git(&args("merge -q --no-ff side -m merge"));
    assert_eq!(world.json(&args(&next), 0)["serial"], 4);
    for previous in ["first", "out"] {
        world.run(&args(&format!("{VERIFY} --previous ../{previous}/index.json"))).exits(0);
    }
    world
        .run(&args("verify ../first/index.json --key ../key.pub --previous ../out/index.json"))
        .exits(1)
        .says("rollback");
}

#[test]
fn any_obstacle_leaves_nothing_to_publish() {
    type Spoil = fn(&mut World, &Repo);
    let obstacles: [(&str, i32, &str, Spoil); 10] = [
        ("", 1, "is missing", |world, _| world.set_env([("CATALOGUE_SIGNING_KEY", "")])),
        ("", 1, "is not PEM", |world, _| world.set_env([("CATALOGUE_SIGNING_KEY", "a key")])),
        ("", 1, "password does not open", |world, _| world.set_env([("COSIGN_PASSWORD", "wrong")])),
        ("", 1, "404", |_, pear| std::fs::remove_dir_all(&pear.0).unwrap()),
        ("", 2, "503", |world, _| world.intercept(|_| Some(crate::support::http::Response::new(503, "")))),
        ("", 1, "pear is refused", |world, pear| {
            world.catalogue.write("plugins/pear.toml", entry("pear", &break_proof(pear))).commit("chore: bump");
        }),
        ("", 1, "not the one in catalogue.pub", |world, _| {
            world.catalogue.write("catalogue.pub", KeyPair::generate("").public).commit("chore: another key");
        }),
        ("-C ../shallow", 1, "shallow", |world, _| {
            drop(world.catalogue.git(&args("clone -q --no-local --depth 1 . ../shallow")))
        }),
        ("--offline", 1, "offline verdict", |world, _| drop(world.ci(&[], 0))),
        ("--previous absent.json", 1, "absent.json", |_, _| {}),
    ];
    for (options, code, why, spoil) in obstacles {
        let (mut world, pear) = signing();
        spoil(&mut world, &pear);
        world.run(&args(&format!("{RELEASE} {options}"))).exits(code).says(why);
        assert!(!world.path("out").exists(), "{why}");
    }
}

#[test]
fn a_dry_run_needs_no_key_and_shows_the_changes_and_the_tag() {
    let world = World::new();
    let [pear, plum] = ["pear", "plum"].map(|id| world.registered(id));
    world.catalogue.git(&args("tag v0.3.0"));
    let (old, new) = (pear.rev("main"), new_version(&pear, "1.1.0"));
    world.catalogue.git(&args("rm -q plugins/plum.toml"));
    let commit = world.catalogue.write("plugins/pear.toml", entry("pear", &new)).commit("chore: move on");
    let preview = world.json(&args(&format!("{RELEASE} --dry-run")), 0);
    assert_eq!(
        rows(&preview["changes"], "id from to"),
        [format!("pear {old} {new}"), format!("plum {} null", plum.rev("main"))]
    );
    assert_eq!(
        preview["tag_command"],
        format!("git tag -s v0.4.0 -m v0.4.0 {} && git push origin v0.4.0", &commit[..7])
    );
    assert!(!world.path("out").exists());

    world.catalogue.git(&args("checkout -qb side"));
    world.catalogue.commit("chore: not merged");
    assert_eq!(world.json(&args(&format!("{RELEASE} --dry-run")), 0)["tag_command"], Value::Null);
    world.run(&args(&format!("{RELEASE} --dry-run"))).says("not on main");
    world.catalogue.write("catalogue.pub", "a key").commit("chore: publish the key");
    world.run(&args(&format!("{RELEASE} --dry-run"))).exits(1).says("catalogue.pub");
}

#[test]
fn a_commit_target_off_the_cores_main_passes_no_whole_run_and_signs_nothing() {
    let (world, _) = signing();
    let core = world.repository_at(lfreview::catalogue::target::CORE_ORIGIN);
    let (merged, stray) = (core.commit("Merged"), core.branch("stray", |_| {}));

    world.catalogue.write("targets.toml", format!("commit = \"{stray}\"\n")).commit("chore: stray");
    assert_eq!(codes(&world.ci(&[], 1), "catalogue"), ["target-off-main"]);
    world.run(&args(RELEASE)).exits(1).says("`main` does not hold");
    assert!(!world.path("out/index.json").exists());

    world.catalogue.write("targets.toml", format!("commit = \"{merged}\"\n")).commit("chore: merged");
    assert_eq!(rows(&world.ci(&[], 0)["subjects"], "id outcome"), ["pear passed"]);
    world.run(&args(RELEASE)).exits(0);
}

const PREVIEW: &str = "release --judge built-in --dry-run";

#[test]
fn the_next_tag_follows_the_highest_version_that_is_reachable_and_is_free() {
    let (world, _) = signing();
    let catalogue = &world.catalogue;
    let proposed = || {
        let preview = world.json(&args(PREVIEW), 0);
        format!("{} {}", text(&preview["since"]), args(&text(&preview["tag_command"]))[3])
    };
    // After the merge, the older tag is the nearer one.
    catalogue.git(&args("tag v0.9.0"));
    catalogue.branch("side", |_| {});
    catalogue.commit("chore: one");
    catalogue.git(&args("tag -a -m Ten v0.10.0"));
    for subject in ["chore: two", "chore: three"] {
        catalogue.commit(subject);
    }
    catalogue.git(&args("merge -q --no-ff side -m merge"));
    for no_release in ["vendored", "v2.0.0-rc1"] {
        catalogue.git(&["tag", no_release]);
    }
    assert_eq!(proposed(), "v0.10.0 v0.11.0");

    catalogue.git(&["tag", "v0.11.0", &catalogue.branch("abandoned", |_| {})]);
    assert_eq!(proposed(), "v0.10.0 v0.12.0");
}

#[test]
fn the_preview_asks_the_remote_and_says_what_this_clone_lacks() {
    let (mut world, _) = signing();
    let hosted = world.host();
    assert_eq!(world.json(&args(PREVIEW), 0)["cautions"], json!([]));
    world.catalogue.git(&args("tag v0.1.0-mine"));
    world.catalogue.git(&args("config fetch.prune true"));
    hosted.stranger.commit("chore: elsewhere");
    hosted.stranger.git(&args("tag v0.1.0"));
    hosted.stranger.git(&args("push -q origin main v0.1.0"));
    world
        .run(&args(PREVIEW))
        .exits(0)
        .says("Your main is 1 commit behind origin/main, and this release leaves out")
        .says("git tag -s v0.2.0");
    assert_eq!(world.catalogue.git(&["tag"]), "v0.1.0\nv0.1.0-mine");

    std::fs::remove_dir_all(&hosted.remote.0).unwrap();
    world.run(&args(PREVIEW)).exits(0).says("The remote may have newer commits or tags");
}

#[test]
fn the_notes_give_versions_and_what_widened() {
    let (world, pear) = signing();
    let [plum, sloe] = ["plum", "sloe"].map(|id| world.registered(id));
    world.run(&args("release --judge built-in --out ../first")).exits(0);
    world.catalogue.git(&args("tag v0.1.0"));
    plum.edit("plugin.toml", "loopback", "lan");
    sloe.git(&args("commit -q --amend -m Rewritten"));
    for (id, origin, version) in [("pear", &pear, "1.0.1"), ("plum", &plum, "2.0.0"), ("sloe", &sloe, "1.1.0")] {
        world.catalogue.write(&format!("plugins/{id}.toml"), entry(id, &new_version(origin, version)));
    }
    let fig =
        world.plugin("fig").edit("plugin.toml", "description = \"", "description = \"@everyone ").commit("Describe");
    world.catalogue.write("plugins/fig.toml", entry("fig", &fig)).commit("feat: add fig");

    let preview = world.json(&args(PREVIEW), 0);
    assert_eq!(
        rows(&preview["changes"], "id from_version to_version"),
        ["fig null 1.0.0", "pear 1.0.0 1.0.1", "plum 1.0.0 2.0.0", "sloe null 1.1.0"]
    );
    assert_eq!(rows(&preview["changes"][2]["notable"], "effect path"), ["widens service[plum].bind"]);
    world.run(&args(PREVIEW)).says("pear 1.0.0 → 1.0.1").says("fig 1.0.0 is new").says("What widened is unknown");

    world.run(&args(&format!("{RELEASE} --previous ../first/index.json --notes ../notes.md"))).exits(0);
    let notes = world.catalogue.read("../notes.md");
    let place = |text: &str| notes.find(text).unwrap_or_else(|| panic!("no {text} in {notes}"));
    assert!(place("4 changes since serial 4") < place("LAN") && place("LAN") < place("fig"));
    assert!(notes[..place("@everyone")].matches('`').count() % 2 == 1, "{notes}");
}
