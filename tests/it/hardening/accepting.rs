//! Accepting a local branch finishes, or leaves everything as it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::*;

/// The branch `bump` moves pear, and adds, changes and deletes other files too.
fn with_branch() -> (World, String) {
    let (world, pear) = with_pear();
    let catalogue = &world.catalogue;
    catalogue.write("docs/kept.md", "one\n").write("docs/gone/old.md", "old\n").write("notes", "a file\n");
    catalogue.write(".gitignore", "*.key\n/cache\n").commit("docs: start");
    let head = catalogue.branch("bump", |it| {
        it.git(&["rm", "-qr", "docs/gone", "notes"]);
        it.write(ENTRY, entry("pear", &pear.commit("Second"))).write("docs/kept.md", "one\ntwo\n");
        it.write("notes/now/a-folder.md", "x".repeat(40_000)).write("zebra.md", "last\n");
        std::os::unix::fs::symlink("kept.md", it.0.join("docs/gone")).unwrap();
    });
    (world, head)
}

fn accept<'a>(branch: &'a str, head: &'a str) -> [&'a str; 4] {
    ["accept", branch, "--read", head]
}

/// The branches, the index, and every file, link and folder of the work tree.
fn everything(repo: &Repo) -> (String, String, BTreeMap<PathBuf, String>) {
    let (mut found, mut pending) = (BTreeMap::new(), vec![repo.0.clone()]);
    while let Some(path) = pending.pop() {
        let content = match std::fs::read_link(&path) {
            Ok(target) => format!("-> {}", target.display()),
            Err(_) if path.is_dir() => {
                let inside = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
                pending.extend(inside.filter(|path| !path.ends_with(".git")));
                "/".to_owned()
            }
            Err(_) => std::fs::read_to_string(&path).unwrap(),
        };
        found.insert(path, content);
    }
    (repo.git(&["for-each-ref"]), repo.git(&["ls-files", "--stage"]), found)
}

#[track_caller]
fn assert_no_leftovers(git_dir: &Path) {
    let names = git_dir.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let left: Vec<_> = names.filter(|name| name.starts_with("lfreview") || name.ends_with(".lock")).collect();
    assert_eq!(left, [""; 0]);
}

#[track_caller]
fn assert_merged(work_tree: &Repo, head: &str) {
    assert_eq!(work_tree.rev("main^2"), head);
    assert_eq!(work_tree.git(&["status", "--porcelain"]), "");
    assert_eq!(work_tree.git(&["diff", head]), "");
}

#[test]
fn nothing_that_git_does_not_track_is_overwritten() {
    for (added, mine) in
        [("cosign.key", "cosign.key"), ("cache", "cache/deep/mine"), ("cache/file", "cache"), ("docs", "docs/my.key")]
    {
        let (world, _) = with_branch();
        let catalogue = &world.catalogue;
        catalogue.git(&["checkout", "-q", "bump"]);
        catalogue.git(&["rm", "-qr", "docs"]);
        catalogue.write(added, "theirs").git(&["add", "-f", added]);
        let head = catalogue.commit("chore: add it");
        catalogue.git(&["checkout", "-q", "main"]);
        let before = everything(catalogue.write(mine, "mine"));
        world.run(&accept("bump", &head)).exits(1).says(&format!("would overwrite {mine},"));
        assert_eq!(everything(catalogue), before);
    }
}

#[test]
fn what_a_setting_hides_from_git_status_is_kept_too() {
    let (world, head) = with_branch();
    let catalogue = &world.catalogue;
    catalogue.git(&["config", "status.showUntrackedFiles", "no"]);
    let before = everything(catalogue.write("zebra.md", "mine"));
    world.run(&accept("bump", &head)).exits(1).says("uncommitted changes: zebra.md");
    assert_eq!(everything(catalogue), before);

    std::fs::remove_file(catalogue.0.join("zebra.md")).unwrap();
    catalogue.git(&["update-index", "--assume-unchanged", "docs/kept.md"]);
    let before = everything(catalogue.write("docs/kept.md", "one"));
    world.run(&accept("bump", &head)).exits(2).says("docs/kept.md");
    assert_eq!(everything(catalogue), before);
}

#[test]
fn an_ignored_file_that_is_not_in_the_way_stays_and_settings_for_merging_play_no_part() {
    let (world, head) = with_branch();
    world.catalogue.write("cosign.key", "mine").git(&["config", "branch.main.mergeOptions", "--squash"]);
    world.run(&accept("bump", &head)).exits(0);
    assert_merged(&world.catalogue, &head);
    assert_eq!(world.catalogue.read("cosign.key"), "mine");
    assert_no_leftovers(&world.catalogue.0.join(".git"));
}

#[test]
fn accepts_at_once_take_turns() {
    let world = World::new();
    let ids = ["fig", "pear", "plum", "sloe"];
    let heads = ids.map(|id| {
        let entry = entry(id, &world.plugin(id).rev("main"));
        world.catalogue.branch(&format!("add-{id}"), |it| _ = it.write(&format!("plugins/{id}.toml"), entry))
    });
    std::thread::scope(|scope| {
        for (id, head) in ids.iter().zip(&heads) {
            let world = &world;
            scope.spawn(move || world.run(&accept(&format!("add-{id}"), head)).exits(0));
        }
    });
    assert_eq!(world.catalogue.git(&["ls-files", "plugins"]).lines().count(), ids.len());
    assert_eq!(world.catalogue.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_failure_at_any_step_is_undone() {
    for (step, instead) in [
        ("update-index", "exit 1"),
        // The disk fills up inside the large file, after others were replaced.
        ("read-tree", "trap '' XFSZ; ulimit -f 8"),
        ("read-tree", "\"$git\" \"$@\"; exit 1"),
        ("update-ref", "exit 1"),
    ] {
        let (mut world, head) = with_branch();
        let before = everything(&world.catalogue);
        wrap_git(&mut world, &format!("case \" $* \" in *' {step} '*) {instead} ;; esac"));
        world.run(&accept("bump", &head)).exits(2).says("are as they were");
        assert_eq!(everything(&world.catalogue), before, "{step}");
        assert_no_leftovers(&world.catalogue.0.join(".git"));

        wrap_git(&mut world, "");
        world.run(&accept("bump", &head)).exits(0);
        assert_merged(&world.catalogue, &head);
    }
}

/// Kills lfreview when it runs this git command, after these shell commands.
fn kill_accept(world: &mut World, head: &str, step: &str, first: &str) {
    wrap_git(world, &format!("case \" $* \" in *' {step} '*) {first}\nkill -KILL $PPID; exit 1 ;; esac"));
    assert_eq!(world.run(&accept("bump", head)).code, None, "{step}");
    wrap_git(world, "");
    // The wrapper holds the lock until it has ended too.
    std::fs::File::open(world.catalogue.0.join(".git")).unwrap().lock().unwrap();
}

const HALF_WAY: &str = "(ulimit -c 0; ulimit -f 8; exec \"$git\" \"$@\")";

#[test]
fn the_next_run_undoes_a_killed_accept() {
    let abandoned_lock = "touch -t 200001010000 .git/refs/heads/main.lock .git/HEAD.lock";
    for (step, first, line_ends) in [
        ("update-index", "", "false"),
        ("read-tree", HALF_WAY, "false"),
        ("read-tree", "\"$git\" \"$@\"", "true"),
        ("update-ref", abandoned_lock, "false"),
    ] {
        let (mut world, head) = with_branch();
        world.catalogue.git(&["config", "core.autocrlf", line_ends]);
        let before = everything(&world.catalogue);
        kill_accept(&mut world, &head, step, first);
        assert_eq!(everything(&world.catalogue) == before, step == "update-index");
        world.run(&["list"]).exits(0);
        assert_eq!(everything(&world.catalogue), before, "{step}");
        assert_no_leftovers(&world.catalogue.0.join(".git"));
        world.run(&accept("bump", &head)).exits(0);
        assert_merged(&world.catalogue, &head);
    }
}

#[test]
fn the_next_run_finishes_an_accept_that_was_killed_once_the_branch_had_moved() {
    for lock_was_deleted in [false, true] {
        let (mut world, head) = with_branch();
        kill_accept(&mut world, &head, "update-ref", "\"$git\" \"$@\"");
        if lock_was_deleted {
            std::fs::remove_file(world.catalogue.0.join(".git/index.lock")).unwrap();
        }
        world.run(&["list"]).exits(0);
        assert_merged(&world.catalogue, &head);
        assert_no_leftovers(&world.catalogue.0.join(".git"));
    }
}

#[test]
fn what_the_user_wrote_after_a_kill_is_kept() {
    let (mut world, head) = with_branch();
    kill_accept(&mut world, &head, "update-ref", "");
    world.catalogue.write("docs/kept.md", "mine\n").write("zebra.md", "mine too\n");
    world.run(&["list"]).exits(0);
    assert_eq!(world.catalogue.git(&["status", "--porcelain"]), "M docs/kept.md\n?? zebra.md");
    assert_eq!(world.catalogue.read("docs/kept.md"), "mine\n");
}

#[test]
fn a_lock_of_gits_own_is_respected() {
    let (world, head) = with_branch();
    let before = everything(world.catalogue.write(".git/index.lock", "DIRC"));
    world.run(&accept("bump", &head)).exits(2).says("another git process");
    assert_eq!((everything(&world.catalogue), world.catalogue.read(".git/index.lock")), (before, "DIRC".to_owned()));
}

#[test]
fn from_a_linked_work_tree_it_merges_where_the_default_branch_is_checked_out() {
    let (world, head) = with_branch();
    world.catalogue.git(&["worktree", "add", "-q", "../linked", "bump"]);
    let from_linked = [&["-C", "../linked"], &accept("bump", &head)[..]].concat();
    world.catalogue.write("mine", "");
    world.run(&from_linked).exits(1).says(&format!("in {} has uncommitted", world.catalogue.0.display()));
    std::fs::remove_file(world.catalogue.0.join("mine")).unwrap();
    world.run(&from_linked).exits(0);
    assert_merged(&world.catalogue, &head);
}
