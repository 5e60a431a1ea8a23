//! What a plugin's tree may hold, and that its bytes are the blobs'.

use lfreview::plugin::Digest;

use super::*;
use crate::support::world::{RECORDING, column};

#[test]
fn attributes_change_no_digest_and_hide_no_difference() {
    let (world, pear) = with_pear();
    let manifest = MANIFEST.replace("loopback", "lan");
    pear.write(".gitattributes", "* text eol=crlf -diff export-ignore\n").write("plugin.toml", &manifest);
    let report = world.judge_bump(&pear.commit("Second"), 0);
    assert_eq!(subject(&report, "pear")["manifest"], Digest::of(manifest.as_bytes()).to_string());
    assert!(column(&world.json(&["diff", "pear"], 0)["changes"], "path").contains(&"service[pear].bind"));
}

#[test]
fn links_and_submodules_are_refused_by_path() {
    let (world, pear) = with_pear();
    // What the links lead to would pass.
    std::fs::write(world.path("up.json"), RECORDING).unwrap();
    let link = pear.object("blob", world.path("up.json").to_str().unwrap());
    let holding = |name: &str, mode, id: &String| pear.tree([(mode, name, id.clone())]);
    for (name, mode, object, said) in [
        ("fixtures", FOLDER, holding("up.json", LINK, &link), "`fixtures/up.json` is a symbolic link"),
        ("config", FOLDER, holding("pear", FOLDER, &holding("a", LINK, &link)), "`config/pear/a` is a symbolic link"),
        ("fixtures", SUBMODULE, pear.rev("main"), "`fixtures` is a submodule"),
        ("conformance", LINK, link.clone(), "`conformance` is a symbolic link"),
    ] {
        let commit = pear.commit_tree("odd", &pear.tree_with("main", mode, name, object));
        assert_holds(&world.refuses_pear_at(&commit, "not-a-regular-file"), &[said]);
    }
}

#[test]
fn an_entry_that_is_a_link_is_refused_unread() {
    let (world, _) = with_pear();
    std::fs::rename(world.catalogue.0.join(ENTRY), world.path("pear.toml")).unwrap();
    std::os::unix::fs::symlink(world.path("pear.toml"), world.catalogue.0.join(ENTRY)).unwrap();
    assert_eq!(codes(&world.ci(&[], 1), "pear"), ["not-a-regular-file"]);
    world.catalogue.commit("chore: link");
    assert_eq!(codes(&world.ci(&["--base", "main~", "--head", "main"], 1), "pear"), ["not-a-regular-file"]);
    world.run(&["bump", "pear"]).exits(1).says("symbolic link");
    assert!(world.requests.lock().unwrap().is_empty());
}

#[test]
fn a_path_that_could_mean_two_things_is_refused() {
    let (world, pear) = with_pear();
    let blob = pear.object("blob", "{}");
    let cases: [(&[&[u8]], &str); 5] = [
        (&[b"A.json", b"a.json"], "path-clash"),
        (&["e\u{301}".as_bytes(), "\u{e9}".as_bytes()], "path-clash"),
        (&[b".GIT"], "unsafe-path"),
        (&[b".."], "unsafe-path"),
        (&[b"\x80"], "unsafe-path"),
    ];
    for (names, code) in cases {
        let folder = pear.tree(names.iter().map(|name| (FILE, name, blob.clone())));
        world.refuses_pear_at(&pear.commit_tree("odd", &pear.tree_with("main", FOLDER, "conformance", folder)), code);
    }
    let escaping = pear.edit("plugin.toml", "fixtures/up.json", "../plugin-pear/fixtures/up.json").commit("Escape");
    world.refuses_pear_at(&escaping, "unsafe-path");
}

const ARCHIVE: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0";

#[test]
fn what_cannot_be_read_as_a_diff_has_no_place_in_the_catalogue() {
    let (world, pear) = with_pear();
    let encoded = format!("{}note = \"{}\"\n", entry("pear", &pear.rev("main")), "QUJD".repeat(200));
    for (path, content, id, code) in [
        ("plugins/pear.tar.gz", ARCHIVE, "catalogue", "stray-file"),
        ("plugins/README.md", ARCHIVE, "catalogue", "stray-file"),
        ("plugins/notes.txt", b"a", "catalogue", "stray-file"),
        ("bundle/pear.tar.gz", ARCHIVE, "catalogue", "stray-file"),
        ("bundle/plugins/pear.tar.gz", ARCHIVE, "catalogue", "copy-stray"),
        (ENTRY, encoded.as_bytes(), "pear", "encoded-blob"),
    ] {
        world.catalogue.branch("odd", |it| _ = it.write(path, content));
        assert_eq!(codes(&world.judge_branch("odd", 1), id), [code], "{path}");
    }
    world.catalogue.branch("notes", |it| _ = it.write("plugins/README.md", "Read me").write("plugins/.gitkeep", ""));
    world.judge_branch("notes", 0);
}

#[test]
fn a_binary_file_flags_an_entry_and_refuses_a_pin() {
    let (world, pear) = with_bundle();
    let commit = pear.write("config/pear/seed.gz", ARCHIVE).commit("Seed");
    message_of(&world.judge_bump(&commit, 0), "pear", "unreadable-file");
    world.pin_pear().exits(1).says("seed.gz");
}

#[test]
fn a_dockerfile_that_cannot_be_read_stops_only_a_pin() {
    for (mode, said) in [(LINK, "symbolic link"), (FOLDER, "folder")] {
        let (world, pear) = with_bundle();
        let blob = pear.object("blob", "docker/Dockerfile");
        let object = if mode == LINK { blob } else { pear.tree([(FILE, "a", blob)]) };
        let commit = pear.commit_tree("main", &pear.tree_with("main", mode, "Dockerfile", object));
        assert!(subject(&world.judge_bump(&commit, 0), "pear")["tree"].is_string());
        world.pin_pear().exits(1).says("starts from cannot be told").says(said);
    }
}

#[test]
fn a_hidden_character_in_a_host_is_visible_and_flagged() {
    let (world, pear) = with_pear();
    for (written, shown) in [("\u{202e}", r"\u{202e}"), (r"\u200B", r"\u{200b}")] {
        let manifest = MANIFEST.replace("https://forge.example", &format!("https://forge{written}.example"));
        let recording = RECORDING.replace("A fresh container.", &format!("From forge{written}.example"));
        let commit = pear.write("plugin.toml", manifest).write("fixtures/up.json", recording).commit("Hide");
        world.catalogue.branch("proposed", |it| _ = it.write(ENTRY, entry("pear", &commit)));
        let ci = ["--ci", "--judge", "built-in", "--base", "main", "--head", "proposed", "--format"];
        let report: Value = serde_json::from_str(&world.run(&[&ci[..], &["json"]].concat()).stdout).unwrap();
        let findings = subject(&report, "pear")["findings"].as_array().unwrap();
        let hidden = findings.iter().filter(|finding| finding["code"].as_str().unwrap().contains("hidden"));
        let mut flagged: Vec<_> = hidden.map(|finding| finding["path"].as_str().unwrap()).collect();
        flagged.sort();
        assert_eq!(flagged, ["fixtures/up.json", "plugin.toml"]);

        world.run(&["diff", "pear"]).says(shown);
        for format in ["human", "markdown", "github", "json"] {
            for command in [&ci[..], &["diff", "pear", "--format"]] {
                let said = world.run(&[command, &[format]].concat()).stdout;
                assert!(!said.contains(['\u{202e}', '\u{200b}']), "{said}");
            }
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_last_value_of_a_five_megabyte_line_is_what_the_diff_shows() {
    let (world, pear) = with_pear();
    let filler = format!("\"{}\",", "pear ".repeat(20)).repeat(50_000);
    let recording = |last: &str| {
        RECORDING.replace('\n', "").replace("\"UP\"", &format!("\"UP\",\"all\":[{filler}0],\"last\":\"{last}\""))
    };
    let [old, _] = ["ripe", "rotten"].map(|last| pear.write("fixtures/up.json", recording(last)).commit(last));
    for view in [&[][..], &["--raw"]] {
        let said = world.run(&[&["diff", "pear", "--from", &old], view].concat()).exits(0).says("rotten").stdout;
        assert!(said.len() < 5000, "{} bytes", said.len());
    }
}
