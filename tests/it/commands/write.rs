//! `add`, `bump` and `remove`.

use super::*;

/// The message of the branch that a command reports, once git agrees that it is one sound commit on `main`.
#[track_caller]
fn message(world: &World, written: &Value) -> String {
    let (catalogue, branch) = (&world.catalogue, text(&written["branch"]));
    assert_eq!(written["commit"], catalogue.rev(&branch));
    assert_eq!(catalogue.rev(&format!("{branch}^")), catalogue.rev("main"));
    assert_eq!(catalogue.git(&args("fsck --strict --no-dangling")), "");
    catalogue.git(&["log", "-1", "--format=%B", &branch])
}

fn changed(world: &World, written: &Value) -> String {
    world.catalogue.git(&["diff", "--name-status", "main", &text(&written["branch"])])
}

fn branches(world: &World) -> String {
    world.catalogue.git(&args("branch --format=%(refname:short)"))
}

#[test]
fn a_bump_changes_forty_digits_and_leaves_the_checkout_alone() {
    let world = World::new();
    let (catalogue, pear) = (&world.catalogue, world.plugin("pear"));
    let (old, new) = (pear.rev("main"), new_version(&pear, "1.1.0"));
    let by_hand = |revision| {
        format!(
            "# First read at {old}\nschema=1\n[plugin]\nrevision\t= '{revision}' # here\nid='pear'\norigin='{}'",
            origin_of("pear")
        )
    };
    catalogue.write("plugins/pear.toml", by_hand(&old)).commit("feat: add pear");
    catalogue.git(&args("checkout -qb elsewhere"));
    catalogue.write("notes", "committed").commit("docs: notes");
    catalogue.write("staged", "").git(&args("add staged"));
    catalogue.write("plugins/pear.toml", "half edited");
    let checkout =
        || [".git/index", ".git/HEAD", "plugins/pear.toml"].map(|path| std::fs::read(catalogue.0.join(path)).unwrap());
    let before = checkout();

    let written = world.json(&args("bump pear"), 0);
    assert_eq!(checkout(), before);
    assert_eq!((&written["schema"], text(&written["branch"])), (&json!(1), format!("chore/bump-pear-{}", &new[..7])));
    assert_eq!(changed(&world, &written), "M\tplugins/pear.toml");
    assert_eq!(catalogue.git(&["show", &format!("{}:plugins/pear.toml", text(&written["commit"]))]), by_hand(&new));
    let (from, to) = (&old[..7], &new[..7]);
    let expected = format!(
        "chore(plugins): bump pear to {to}\n\nMoves pear from {from} to {new} (proofs 1/1).\n\
         - neutral: The version is 1.1.0 (was 1.0.0)\n\nJudged by the built-in judge: passed.\n\n\
         Spec: F5-R1\nSigned-off-by: Reviewer <reviewer@forge.example>"
    );
    assert_eq!(message(&world, &written), expected);

    let again = world.json(&args("bump pear"), 0);
    assert_eq!((&again["commit"], &again["existed"]), (&written["commit"], &json!(true)));
}

#[test]
fn add_remove_and_several_bumps_follow_the_conventions() {
    let world = World::new();
    let [pear, plum] = ["pear", "plum"].map(|id| new_version(&world.registered(id), "1.1.0"));
    let fig = world.plugin("fig");
    let first = fig.rev("main");
    new_version(&fig, "1.1.0");
    let (at, pear, plum) = (&first[..7], &pear[..7], &plum[..7]);
    for (line, branch, subject, files) in [
        (
            &*format!("add {} --to {at}", origin_of("fig")),
            "feat/add-fig-",
            format!("feat(plugins): add fig at {at}"),
            "A\tplugins/fig.toml",
        ),
        ("remove pear", "chore/remove-pear", "chore(plugins): remove pear".into(), "D\tplugins/pear.toml"),
        (
            "bump plum pear",
            "chore/bump-2-plugins-",
            format!("chore(plugins): bump pear to {pear}, plum to {plum}"),
            "M\tplugins/pear.toml\nM\tplugins/plum.toml",
        ),
    ] {
        let written = world.json(&args(line), 0);
        assert!(text(&written["branch"]).starts_with(branch), "{written}");
        assert_eq!(message(&world, &written).lines().next(), Some(&*subject));
        assert_eq!(changed(&world, &written), files);
        assert_eq!(world.json(&args(line), 0)["commit"], written["commit"]);
    }
    assert_eq!(
        world.catalogue.git(&["show", &format!("feat/add-fig-{at}:plugins/fig.toml")]),
        entry("fig", &first).trim()
    );
}

#[test]
fn what_is_declined_writes_nothing_and_says_what_to_do() {
    let world = World::new();
    let [pear, plum, _] = ["pear", "plum", "sloe"].map(|id| world.registered(id));
    new_version(&pear, "1.1.0");
    break_proof(&plum);
    break_proof(&world.plugin("fig"));
    for (line, why) in [
        ("bump plum", "plum is refused"),
        ("bump plum --dry-run", "plum is refused"),
        ("bump pear plum", "plum is refused"),
        ("bump pear plum --to main", "applies to one plugin"),
        (&format!("bump pear --to {}", "a".repeat(40)), "no branch of"),
        ("bump sloe", "nothing to write"),
        ("bump pear --branch a..b", "not a valid branch name"),
        ("bump pear --branch @", "not a valid branch name"),
        ("bump pear --branch main", "is the default branch"),
        ("bump pear --branch main/pear", "cannot stand beside the branch `main`"),
        ("bump pear --branch refs/heads/main", "would hide"),
        ("remove fig", "no plugin `fig`"),
        (&format!("add {}", origin_of("fig")), "fig is refused"),
        (&format!("add {}", origin_of("pear")), "registered already"),
        (&format!("add {}", origin_of("absent")), "404"),
    ] {
        let error = &world.json(&args(line), 1)["error"];
        assert!(text(&error["message"]).contains(why) && error["hint"].is_string(), "{line}: {error}");
    }
    assert_eq!(branches(&world), "main");
}

#[test]
fn a_dry_run_writes_nothing_and_a_named_branch_is_never_overwritten() {
    let world = World::new();
    new_version(&world.registered("pear"), "1.1.0");
    let objects = || world.catalogue.git(&["count-objects"]);
    let before = objects();
    assert_eq!(world.json(&args("bump pear --dry-run"), 0)["commit"], Value::Null);
    assert_eq!((branches(&world), objects()), ("main".to_owned(), before));

    let written = world.json(&args("bump pear --branch fix/mine"), 0);
    world.run(&args("remove pear --branch fix/mine")).exits(1).says("holds another change");
    assert_eq!(written["commit"], world.catalogue.rev("fix/mine"));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_commit_is_signed_when_git_is_configured_to_sign() {
    let world = World::new();
    world.registered("pear");
    let catalogue = &world.catalogue;
    let key = world.path("key").display().to_string();
    for (name, value) in [
        ("commit.gpgsign", "true"),
        ("gpg.format", "ssh"),
        ("user.signingkey", &key),
        ("gpg.ssh.allowedSignersFile", ".git/signers"),
    ] {
        catalogue.git(&["config", name, value]);
    }
    world.run(&args("remove pear")).exits(2).says("could not write the commit");
    assert_eq!(branches(&world), "main");

    Ran::from(world.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]).output().unwrap())
        .exits(0);
    catalogue.write(".git/signers", format!("reviewer@forge.example {}", catalogue.read("../key.pub")));
    world.run(&args("remove pear")).exits(0);
    assert_eq!(catalogue.git(&["log", "-1", "--format=%G? %GS", "chore/remove-pear"]), "G reviewer@forge.example");
}
