//! `list`, without a forge.

use super::*;

fn listed(world: &World) -> Vec<String> {
    rows(&world.json(&["list"], 0)["items"], "id source change")
}

#[test]
fn local_and_remote_branches_and_uncommitted_changes_are_listed_once() {
    let world = World::new();
    let catalogue = &world.catalogue;
    let [pear, ..] = ["pear", "plum", "sloe"].map(|id| world.registered(id));
    let (old, new) = (pear.rev("main"), new_version(&pear, "1.1.0"));
    let bump = world.propose("a-bump", "pear", &new);
    catalogue.branch("b-removal", |catalogue| drop(catalogue.git(&args("rm -q plugins/plum.toml"))));
    catalogue.git(&args("branch c-empty"));
    let add = world.propose("add", "fig", &world.plugin("fig").rev("main"));
    catalogue.git(&["update-ref", "refs/remotes/origin/add", &add]);
    catalogue.git(&["update-ref", "refs/remotes/origin/a-bump", &bump]);
    catalogue.git(&args("branch -qD add"));
    catalogue.write("plugins/date.toml", entry("date", &world.plugin("date").rev("main")));

    assert_eq!(listed(&world), ["pear branch bump", "plum branch remove", "fig branch add", "date worktree add"]);
    let list = world.json(&["list"], 0);
    assert_eq!((&list["schema"], &list["complete"]), (&json!(1), &json!(true)));
    assert_eq!(rows(&list["items"], "from to branch")[0], format!("{old} {new} a-bump"));
    assert_eq!(list["items"][2]["branch"], "origin/add");
}

#[test]
fn a_moved_origin_is_listed_unless_its_tree_is_the_same() {
    let world = World::new();
    let [pear, plum, _] = ["pear", "plum", "sloe"].map(|id| world.registered(id));
    let new = new_version(&pear, "1.1.0");
    plum.write("README.md", "Plums").commit("Explain");
    let list = world.json(&["list"], 0);
    assert_eq!(rows(&list["items"], "id source change to headline"), [format!("pear origin bump {new} routine")]);
    assert_eq!(list["folded"], 1);
}

#[test]
fn a_branch_leaves_the_queue_once_its_change_is_on_main() {
    let world = World::new();
    let new = new_version(&world.registered("pear"), "1.1.0");
    world.propose("bump", "pear", &new);
    world.catalogue.write("plugins/pear.toml", entry("pear", &new)).commit("chore: squashed");
    assert_eq!(listed(&world), [""; 0]);
}

#[test]
fn an_origin_that_does_not_answer_hides_no_other() {
    let world = World::new();
    world.registered("pear");
    new_version(&world.registered("plum"), "1.1.0");
    world.intercept(|request| request.path.contains("pear").then(|| crate::support::http::Response::new(500, "")));
    let list = world.json(&["list"], 2);
    assert_eq!((&list["complete"], column(&list["items"], "id")), (&json!(false), vec!["plum"]));
    assert!(text(&list["missing"][0]).starts_with("pear: "));
}

#[test]
fn an_origin_without_a_default_branch_is_not_taken_for_current() {
    let world = World::new();
    world.registered("pear").git(&args("symbolic-ref HEAD refs/heads/gone"));
    assert!(text(&world.json(&["list"], 2)["missing"][0]).contains("no default branch"));
}

#[test]
fn no_row_of_a_contribution_looks_ready_while_another_is_refused() {
    let world = World::new();
    let [pear, plum] = ["pear", "plum"].map(|id| world.registered(id));
    let (good, bad) = (pear.commit("Nothing"), plum.edit("fixtures/up.json", "UP", "DOWN").commit("Break"));
    world.catalogue.branch("both", |catalogue| {
        catalogue.write("plugins/pear.toml", entry("pear", &good)).write("plugins/plum.toml", entry("plum", &bad));
    });
    assert_eq!(column(&world.json(&["list"], 0)["items"], "outcome"), ["refused", "refused"]);

    world.catalogue.git(&["merge", "-q", "both"]);
    world.run(&["target", "0.17.0"]).exits(0).says("These keep it from being merged").says("plum");
    assert_eq!(column(&world.json(&["list"], 0)["items"], "outcome"), ["refused"]);
}

#[test]
fn commits_that_only_the_local_default_branch_has_are_counted_and_not_published() {
    let world = World::new();
    world.registered("pear").edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
    let remote = world.repository_at("https://forge.example/catalogue");
    remote.git(&["config", "core.bare", "true"]);
    world.catalogue.git(&["remote", "add", "origin", remote.0.join(".git").to_str().unwrap()]);
    world.catalogue.git(&["push", "-q", "origin", "main"]);
    world.catalogue.commit("chore: private");

    world.run(&["list"]).says("main has 1 commit to push");
    world.run(&["bump", "pear", "--push"]).exits(1).says("would publish 1 commit").says("Push main first");
    assert_eq!(remote.git(&["branch", "--format=%(refname:short)"]), "main");
    world.catalogue.git(&["push", "-q", "origin", "main"]);
    world.run(&["bump", "pear", "--push"]).exits(0).says("pushed it");
}
