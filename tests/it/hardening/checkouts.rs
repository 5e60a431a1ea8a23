//! The catalogue's own repository, in each form that git can give it.

use super::*;

const CI: [&str; 7] = ["--ci", "--judge", "built-in", "--base", "main", "--head", "proposed"];

fn with_proposal() -> World {
    let (world, pear) = with_pear();
    world.judge_bump(&pear.commit("Second"), 0);
    world
}

fn run_in(world: &World, folder: &str, args: &[&str]) -> Ran {
    world.run(&[&["-C", world.path(folder).to_str().unwrap()], args].concat())
}

#[test]
fn a_linked_worktree_is_a_checkout_like_any_other() {
    let world = with_proposal();
    world.catalogue.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    run_in(&world, "linked/plugins", &CI).exits(0).says("pear");
    run_in(&world, "linked", &["bump", "pear", "--branch", "bumped"]).exits(0);
    assert_eq!(world.catalogue.rev("bumped:"), world.catalogue.rev("proposed:"));
}

#[test]
fn a_repository_that_cannot_be_read_says_why() {
    let world = with_proposal();
    world.catalogue.git(&["clone", "-q", "--bare", ".", "../bare"]);
    run_in(&world, "bare", &CI).exits(2).says("bare repository");
    world.catalogue.git(&["init", "-q", "--object-format=sha256", "../newer"]);
    run_in(&world, "newer", &CI).exits(2).says("SHA-1");
}

#[test]
fn a_shallow_clone_judges_only_what_follows_the_bases_tip() {
    let world = with_proposal();
    world.catalogue.write(".git/shallow", world.catalogue.rev("main") + "\n");
    world.run(&CI).exits(0);
    world.catalogue.commit("chore: move on");
    world.run(&CI).exits(2).says("shallow");
}

#[test]
#[ignore = "needs root"]
fn a_checkout_that_another_user_owns_is_judged_but_configures_nothing() {
    let world = with_proposal();
    world.catalogue.git(&["config", "url./nowhere/.insteadOf", "https://forge.example/"]);
    world.run(&CI).exits(1).says("/nowhere/");
    assert!(world.program("chown").args(["-R", "54321", "."]).status().unwrap().success());
    world.run(&CI).exits(0).says("pear");
    world.append_git_config("[safe]\ndirectory = *\n");
    world.run(&CI).exits(1).says("/nowhere/");
}

#[test]
fn the_work_tree_is_judged_as_git_would_commit_it() {
    let (world, _) = with_bundle();
    world.land_pear_pin();
    let catalogue = &world.catalogue;
    catalogue.git(&["config", "core.autocrlf", "true"]);
    std::fs::remove_dir_all(catalogue.0.join("bundle")).unwrap();
    catalogue.git(&["checkout", "-q", "."]);
    assert!(catalogue.read("bundle/bundle.toml").contains("\r\n"));
    catalogue.write(".git/info/exclude", ".DS_Store").write("plugins/.DS_Store", "\0");
    world.ci(&[], 0);
    assert_eq!(world.json(&["list"], 0)["items"], serde_json::json!([]));

    for (path, id) in [("plugins/fig.toml", "fig"), ("bundle/plugins/pear/config/pear/module", "pear")] {
        std::fs::create_dir_all(catalogue.0.join(path)).unwrap();
        catalogue.git(&["update-index", "--add", "--cacheinfo", "160000", &catalogue.rev("main"), path]);
        for scope in [&[][..], &["--base", "main"]] {
            assert!(subject(&world.ci(scope, 1), id).to_string().contains("is a submodule"), "{path}");
        }
    }
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_still_judged() {
    let (world, pear) = with_pear();
    let broken = pear.edit("fixtures/up.json", "UP", "DOWN").commit("Record again");
    world.catalogue.write(ENTRY, entry("pear", &broken)).commit("chore: bump");
    for index in ["--no-sparse-index", "--sparse-index"] {
        world.catalogue.git(&["sparse-checkout", "set", index, "docs"]);
        assert!(!world.catalogue.0.join(ENTRY).exists());
        assert_eq!(codes(&world.ci(&[], 1), "pear")[0], "proof-failed");
        assert_eq!(world.ci(&["--base", "main"], 0)["subjects"], serde_json::json!([]));
    }
}

#[test]
fn a_link_that_was_checked_out_as_a_file_is_still_a_link() {
    let world = World::new();
    std::fs::create_dir_all(world.catalogue.0.join("plugins")).unwrap();
    let link = world.catalogue.0.join("plugins/README");
    std::os::unix::fs::symlink("../targets.toml", &link).unwrap();
    world.catalogue.commit("chore: link");
    std::fs::remove_file(&link).unwrap();
    world.catalogue.git(&["-c", "core.symlinks=false", "checkout", "-q", "."]);
    assert!(!link.is_symlink());
    world.run(&["--ci"]).exits(1).says("is a symbolic link");
}

#[test]
fn a_folder_is_judged_without_git_or_beside_a_broken_link_to_a_repository() {
    let (mut world, pear) = with_pear();
    let check = ["check", pear.0.to_str().unwrap()];
    std::fs::remove_dir_all(world.catalogue.0.join(".git")).unwrap();
    world.catalogue.write(".git", "gitdir: /nowhere\n");
    world.ci(&[], 0);
    world.set_env([("PATH", world.path("empty").display())]);
    world.run(&check).exits(0);
}
