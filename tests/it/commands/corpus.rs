//! The commands on real plugins.

use std::fs;

use super::bundle::{merge, pin_of};
use super::*;
use crate::support::corpus::path;

pub fn published_pins() -> Vec<Value> {
    let pins: Value = toml::from_str(&fs::read_to_string(path("bundled/pins.toml")).unwrap()).unwrap();
    pins["plugin"].as_array().unwrap().clone()
}

/// Commits a tree of the corpus in place of what the origin held.
pub fn publish(origin: &Repo, tree: &str) -> String {
    origin.git(&args("rm -rq --ignore-unmatch ."));
    origin.write("targets.toml", "lemonfiber = \"0.16.0\"\n").copy_in(&path(tree)).commit(tree)
}

#[test]
#[ignore = "needs the corpus"]
fn all_thirteen_trees_pass_check_with_the_published_answers() {
    let world = World::new();
    let check = |tree: &str| world.json(&["check", path(tree).to_str().unwrap()], 0)["subjects"][0].clone();
    let pins = published_pins();
    assert_eq!(pins.len(), 10);
    for pin in pins {
        let checked = check(&format!("bundled/{}", text(&pin["dir"])));
        assert_eq!(checked["manifest"], pin["manifest"]);
        assert_eq!(checked["tree"] == pin["tree"], pin["tree_verified"]);
        assert!(column(&checked["assertions"], "outcome").iter().all(|outcome| *outcome == "passed"));
    }
    for tree in ["registered/komga/old", "registered/komga/new", "registered/plex/new"] {
        let theirs: Value = serde_json::from_slice(&fs::read(path(tree).join("proofs.json")).unwrap()).unwrap();
        assert_eq!(rows(&check(tree)["assertions"], "id kind outcome"), rows(&theirs["proofs"], "id kind outcome"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn komga_is_listed_diffed_and_bumped_and_plex_is_added() {
    let world = World::new();
    let [komga, plex] = ["komga", "plex"].map(|id| world.repository_at(&origin_of(id)));
    let [old, new] = ["registered/komga/old", "registered/komga/new"].map(|tree| publish(&komga, tree));
    publish(&plex, "registered/plex/new");
    world.catalogue.write("plugins/komga.toml", entry("komga", &old)).commit("feat: add komga");

    assert_eq!(rows(&world.json(&["list"], 0)["items"], "id from to outcome"), [format!("komga {old} {new} passed")]);
    let diff = world.json(&args("diff komga"), 0);
    assert!(column(&diff["changes"], "file").contains(&"plugin.toml"));
    let in_git = komga.git(&["diff", "--name-only", "--no-renames", &old, &new]);
    assert!(column(&diff["files"], "path").iter().all(|file| in_git.lines().any(|changed| changed == *file)));

    merge(&world, "bump komga");
    merge(&world, &format!("add {}", origin_of("plex")));
    assert_eq!(world.catalogue.read("plugins/komga.toml"), entry("komga", &new));
    assert_eq!(world.catalogue.git(&args("diff --name-status main~2")), "M\tplugins/komga.toml\nA\tplugins/plex.toml");
    assert_eq!(world.catalogue.git(&args("fsck --strict --no-dangling")), "");
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_gluetun_move_replays_with_the_published_digests() {
    let world = World::new();
    let real = fs::read_to_string(path("bundled/bundle.toml")).unwrap();
    world.catalogue.write("bundle/bundle.toml", real.split("\n[[wiring]]").next().unwrap()).commit("feat: the stack");
    let url = "https://github.com/lemonfiber/plugin-gluetun";
    let origin = world.repository_at(url);
    let first = format!(
        "--origin {url} --stage assembled --fills network.egress-guard --profile torrent --last-release 2026-07-30"
    );
    for (tree, options) in [("gluetun/old", &*first), ("gluetun/new", "--stage installed")] {
        let revision = publish(&origin, &format!("bundled/{tree}"));
        merge(&world, &format!("pin gluetun {options}"));
        let (written, pins) = (pin_of(&world, "plugin", "gluetun"), published_pins());
        let published = pins.iter().find(|pin| pin["dir"] == tree).unwrap();
        let fields = "id origin release manifest tree fills stage profile last_release";
        assert_eq!(rows(&json!([written]), fields), rows(&json!([published]), fields));
        assert_eq!(written["revision"], revision);
    }
}
