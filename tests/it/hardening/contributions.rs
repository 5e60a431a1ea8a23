//! A contribution cannot hide a change from `--ci --base`.

use lfreview::review::{Document, Evidence, Options, Workspace};
use lfreview::user::Dirs;

use super::*;
use crate::support::world::column;

fn unheld() -> String {
    entry("pear", &"a".repeat(40))
}

#[test]
fn a_change_of_mode_alone_is_judged() {
    let (world, _) = with_pear();
    let catalogue = &world.catalogue;
    let blob = catalogue.rev(&format!("main:{ENTRY}"));
    for (mode, code) in [("100755", 0), (LINK, 1), (SUBMODULE, 1)] {
        let plugins = catalogue.tree([(mode, "pear.toml", blob.clone())]);
        catalogue.commit_tree("odd", &catalogue.tree_with("main", FOLDER, "plugins", plugins));
        assert_eq!(column(&world.judge_branch("odd", code)["subjects"], "id"), ["pear"]);
    }
}

#[test]
fn a_rename_is_a_removal_and_an_addition() {
    let (world, _) = with_pear();
    world.catalogue.branch("renamed", |it| _ = it.git(&["mv", ENTRY, "plugins/plum.toml"]));
    assert_eq!(column(&world.judge_branch("renamed", 1)["subjects"], "id"), ["pear", "plum"]);

    // git follows the base's rename, and lands the edit in the entry.
    world.catalogue.write("draft.toml", entry("plum", &world.plugin("plum").rev("main"))).commit("docs: draft");
    world.catalogue.branch("edited", |it| _ = it.edit("draft.toml", "orchard", "hedge"));
    world.catalogue.git(&["mv", "draft.toml", "plugins/plum.toml"]);
    world.catalogue.commit("feat: add plum");
    assert!(subject(&world.judge_branch("edited", 1), "plum").to_string().contains("hedge"));
}

#[test]
fn a_folder_cannot_stand_in_for_a_file_nor_a_link_for_a_folder() {
    let (world, _) = with_pear();
    let catalogue = &world.catalogue;
    let (folder, link) = (catalogue.rev("main:plugins"), catalogue.object("blob", "elsewhere"));
    let nested = catalogue.tree([(FOLDER, "pear.toml", folder.clone())]);
    for (mode, name, object) in [
        (FOLDER, "plugins", nested),
        (FOLDER, "targets.toml", folder),
        (LINK, "plugins", link.clone()),
        (LINK, "bundle", link),
        (SUBMODULE, "plugins", catalogue.rev("main")),
    ] {
        catalogue.commit_tree("odd", &catalogue.tree_with("main", mode, name, object));
        assert_eq!(subject(&world.judge_branch("odd", 1), "catalogue")["outcome"], "refused", "{name}");
    }
}

#[test]
fn another_spelling_of_the_catalogues_paths_is_refused() {
    let (world, _) = with_pear();
    let catalogue = &world.catalogue;
    let plugins = catalogue.tree([(FILE, "pear.toml", catalogue.object("blob", unheld()))]);
    let root = catalogue.tree([(FOLDER, "plugins", plugins.clone())]);
    for (mode, name, object) in [
        (FOLDER, "Plugins", &plugins),
        (FOLDER, "plugin\u{17f}", &plugins),
        (FOLDER, "BUNDLE", &plugins),
        (FOLDER, ".", &root),
        (FILE, "Targets.toml", &catalogue.rev("main:targets.toml")),
    ] {
        catalogue.commit_tree("odd", &catalogue.tree_with("main", mode, name, object.clone()));
        assert_eq!(codes(&world.judge_branch("odd", 1), "catalogue"), ["stray-file"], "{name}");
    }
}

#[test]
fn a_name_that_is_not_utf8_cannot_hide_behind_one_that_is() {
    let (world, pear) = with_bundle();
    pear.write("config/pear/\u{fffd}", "a").commit("Seed");
    world.land_pear_pin();
    let catalogue = &world.catalogue;
    let mut folder = "bundle/plugins/pear/config/pear";
    let mut tree =
        catalogue.tree([&b"\x80"[..], "\u{fffd}".as_bytes()].map(|name| (FILE, name, catalogue.object("blob", "a"))));
    while !folder.is_empty() {
        let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        (tree, folder) = (catalogue.tree_with(&format!("main:{parent}"), FOLDER, name, tree), parent);
    }
    catalogue.commit_tree("odd", &tree);
    message_of(&world.judge_branch("odd", 1), "pear", "unsafe-path");
}

#[test]
fn a_pin_or_copy_that_is_bent_by_hand_never_passes() {
    let (world, pear) = with_bundle();
    world.land_pear_pin();
    let (bundle, copy, revision) = ("bundle/bundle.toml", "bundle/plugins/pear/plugin.toml", pear.rev("main"));
    for (path, old, new) in [
        (bundle, revision.as_str(), "main"),
        (bundle, &revision, &"a".repeat(40)),
        (bundle, "[[plugin]]", "[plugin]"),
        (bundle, "[[plugin]]", "[[plugins]]"),
        (bundle, "\"pear\"", "\"Pear\""),
        (bundle, "schema = 2", "schema = 1"),
        (bundle, "id = \"orchard\"", "id = \"hedge\""),
        (copy, "loopback", "lan"),
    ] {
        world.catalogue.branch("bent", |it| _ = it.edit(path, old, new));
        let ran = world.run(&["--ci", "--judge", "built-in", "--base", "main", "--head", "bent"]);
        assert!(matches!(ran.code, Some(1 | 2)) && ran.stdout.contains("bundle"), "{new}: {ran:#?}");
    }
}

#[test]
fn a_change_made_inside_a_merge_commit_is_judged() {
    let (world, _) = with_pear();
    let catalogue = &world.catalogue;
    catalogue.branch("merged", |it| _ = it.write("README.md", "a"));
    catalogue.commit("chore: move on");
    catalogue.git(&["checkout", "-q", "merged"]);
    catalogue.git(&["merge", "-q", "--no-commit", "main"]);
    catalogue.write(ENTRY, unheld()).commit("Merge main");
    assert_eq!(codes(&world.judge_branch("merged", 1), "pear"), ["revision-not-held"]);
}

/// Seen from either merge base alone, this contribution can look as if it changed nothing.
#[test]
fn criss_crossed_history_is_refused() {
    let (world, pear) = with_pear();
    let catalogue = &world.catalogue;
    let bumped = catalogue.branch("bumped", |it| _ = it.write(ENTRY, entry("pear", &pear.commit("Second"))));
    let other = catalogue.commit("chore: move on");
    catalogue.git(&["merge", "-q", "--no-edit", "bumped"]);
    let undone = catalogue.git(&["commit-tree", "-p", &other, "-p", &bumped, "-m", "Merge", &format!("{other}:")]);
    let merged = catalogue.git(&["merge-tree", "--write-tree", "main", &undone]);
    assert_ne!(merged, catalogue.rev("main:"));
    world.run(&["--ci", "--base", "main", "--head", &undone]).exits(1).says("several merge bases").says("Rebase");
}

#[test]
fn a_link_that_is_pointed_elsewhere_differs_though_neither_side_is_read() {
    let world = World::new();
    let catalogue = &world.catalogue;
    let [base, head] = [("main", "here"), ("proposed", "there")].map(|(branch, target)| {
        let tree = catalogue.tree_with("main", LINK, "docs", catalogue.object("blob", target));
        catalogue.commit_tree(branch, &tree).parse().unwrap()
    });
    let workspace = Workspace::open(&catalogue.0, Dirs::under(&world.path("home")), Options::default()).unwrap();
    let proposal = workspace.proposal_of(&workspace.snapshot_at(base).unwrap(), base, head).unwrap();
    let documents = Document::all(&workspace, &proposal, &proposal.subjects[0], &Evidence::default());
    assert_ne!(documents[0].file.old, documents[0].file.new);
}

#[test]
fn a_replacement_ref_changes_nothing_that_is_read() {
    let (world, _) = with_pear();
    let bad = world.catalogue.branch("bad", |it| _ = it.write(ENTRY, unheld()));
    let harmless = world.catalogue.branch("harmless", |_| {});
    world.catalogue.git(&["replace", &bad, &harmless]);
    for setting in ["true", "false"] {
        world.catalogue.git(&["config", "core.useReplaceRefs", setting]);
        world.judge_branch("bad", 1);
    }
}

#[test]
fn a_contribution_is_judged_as_merged_into_the_bases_tip() {
    let (world, pear) = with_pear();
    let catalogue = &world.catalogue;
    let plum = world.plugin("plum").rev("main");
    let (second, third) = (pear.commit("Second"), pear.commit("Third"));
    catalogue.branch("twin", |it| _ = it.write("plugins/fig.toml", entry("fig", &plum).replace("-fig", "-plum")));
    catalogue.branch("rival", |it| _ = it.write(ENTRY, entry("pear", &second)));
    catalogue.write("plugins/plum.toml", entry("plum", &plum)).write(ENTRY, entry("pear", &third)).commit("feat: both");
    message_of(&world.judge_branch("twin", 1), "fig", "origin-collision");
    message_of(&world.judge_branch("rival", 1), "catalogue", "conflict");
}
