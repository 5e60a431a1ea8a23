//! What `--base` judges is what `git merge` makes.

use lfreview::review::{Options, Workspace};
use lfreview::user::Dirs;

use super::*;
use crate::support::git;

const PATHS: [&str; 8] = [
    "plugins/fig.toml",
    "plugins/pear.toml",
    "bundle/plugins/plum/plugin.toml",
    "docs/plum.toml",
    "plugins/sloe.toml",
    "bundle/plugins/plum/notes",
    "bundle/plugins/plum/notes/more",
    "bundle/plugins/quince/plugin.toml",
];
/// The first of them are there from the start.
const AT_FIRST: usize = 4;

/// Few different lines, so that there are many ways to align two versions.
fn random_line(random: &mut fastrand::Rng, path: &str) -> String {
    match random.u8(..4) {
        0 => "\n".to_owned(),
        1 => "# the same in every file\n".to_owned(),
        _ => format!("# {path} {}\n", random.u8(..4)),
    }
}

fn random_text(random: &mut fastrand::Rng, path: &str) -> String {
    (0..10).map(|_| random_line(random, path)).collect()
}

/// A change that cannot be made, as to a file that is gone, is left out.
fn change_at_random(random: &mut fastrand::Rng, repo: &Repo) {
    for _ in 0..random.u8(1..4) {
        let path = PATHS[random.usize(..AT_FIRST)];
        let (file, other) = (repo.0.join(path), repo.0.join(PATHS[random.usize(AT_FIRST..PATHS.len())]));
        let _ = match random.u8(..12) {
            0 => std::fs::remove_file(file),
            1 | 2 => std::fs::create_dir_all(other.parent().unwrap()).and_then(|()| std::fs::rename(file, other)),
            3 | 4 => std::fs::create_dir_all(other.parent().unwrap())
                .and_then(|()| std::fs::write(other, random_text(random, "new"))),
            5 => std::fs::rename(repo.0.join("bundle/plugins/plum"), repo.0.join("bundle/plugins/damson")),
            _ => std::fs::read_to_string(&file).and_then(|text| {
                let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
                let at = random.usize(..lines.len());
                let replaced = at..at + random.usize(..2);
                lines.splice(replaced, (0..random.u8(..3)).map(|_| random_line(random, path)).collect::<Vec<_>>());
                std::fs::write(file, lines.concat())
            }),
        };
    }
}

fn open(world: &World) -> Workspace {
    Workspace::open(&world.catalogue.0, Dirs::under(&world.path("home")), Options::default()).unwrap()
}

#[test]
fn random_changes_merge_as_git_merges_them() {
    let cases = std::env::var("PROPTEST_CASES").map_or(120, |cases| cases.parse().unwrap());
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(12));
    let (catalogue, workspace) = (&world.catalogue, open(&world));
    let (start, mut conflicted) = (catalogue.rev("main"), 0);
    for case in 0..cases {
        catalogue.git(&["reset", "-q", "--hard", &start]);
        for path in &PATHS[..AT_FIRST] {
            catalogue.write(path, random_text(&mut random, path));
        }
        catalogue.commit("base");
        let head = catalogue.branch("theirs", |it| change_at_random(&mut random, it));
        change_at_random(&mut random, catalogue);
        let tip = catalogue.commit("ours");

        let before = workspace.snapshot_at(tip.parse().unwrap()).unwrap();
        let proposal = workspace.proposal_of(&before, tip.parse().unwrap(), head.parse().unwrap()).unwrap();
        let merged =
            git::command().current_dir(&catalogue.0).args(["merge", "-q", "--no-edit", &head]).output().unwrap();
        assert_eq!(proposal.conflicts.is_empty(), merged.status.success(), "case {case}: {merged:?}");
        if !merged.status.success() {
            assert!(!proposal.subjects.is_empty(), "case {case}");
            conflicted += 1;
            continue;
        }
        let by_git = workspace.snapshot_at(catalogue.rev("main").parse().unwrap()).unwrap();
        assert_eq!(proposal.merged().files, by_git.files, "case {case}");
        let outside: Vec<_> = proposal.outside.iter().map(|change| change.path.as_str()).collect();
        assert_eq!(
            outside.join("\n"),
            catalogue.git(&["diff", "--name-only", &tip, "main", "--", "docs"]),
            "case {case}"
        );
    }
    assert!((cases / 10..cases * 9 / 10).contains(&conflicted), "{conflicted} of {cases} conflict");
}

/// `main` and the branch `bump` both change pear's entry, far enough apart to merge.
fn with_both_changed() -> (World, Repo) {
    let (world, pear) = with_pear();
    world.catalogue.branch("bump", |it| _ = it.write(ENTRY, entry("pear", &pear.commit("Second"))));
    world.catalogue.edit(ENTRY, "schema", "# Read with care.\nschema").commit("docs: comment");
    (world, pear)
}

#[test]
fn no_setting_or_attribute_changes_a_merge_and_nothing_is_written() {
    let (world, _) = with_both_changed();
    let catalogue = &world.catalogue;
    world.append_git_config("[merge]\ndefault = binary\n[merge \"mine\"]\ndriver = touch ../ran\n");
    catalogue.write(".gitattributes", "* merge=mine\n").commit("chore: a driver");
    let objects = catalogue.git(&["count-objects"]);
    world.judge_branch("bump", 0);
    assert_eq!(catalogue.git(&["count-objects"]), objects);
    assert!(!world.path("ran").exists());
}

#[test]
fn uncommitted_changes_are_merged_too() {
    let (world, pear) = with_both_changed();
    let catalogue = &world.catalogue;
    catalogue.git(&["checkout", "-q", "bump"]);
    let third = pear.commit("Third");
    catalogue.write(ENTRY, entry("pear", &third));
    assert_eq!(subject(&world.ci(&["--base", "main"], 0), "pear")["revision"], third);
    catalogue.edit(ENTRY, "schema", "# Another comment.\nschema");
    message_of(&world.ci(&["--base", "main"], 1), "catalogue", "conflict");
}

#[test]
fn git_is_asked_to_merge_only_where_both_sides_meet() {
    let (mut world, _) = with_both_changed();
    let fig = entry("fig", &world.plugin("fig").rev("main"));
    world.catalogue.branch("add", |it| _ = it.write("plugins/fig.toml", fig));
    world.registered("plum");
    world.catalogue.git(&["rm", "-q", "plugins/plum.toml"]);
    world.catalogue.edit(ENTRY, "care", "love").commit("chore: move on");
    wrap_git(&mut world, "case \" $* \" in *' merge-tree '*) exit 129 ;; esac");
    world.judge_branch("add", 0);
    world.run(&["--ci", "--base", "main", "--head", "bump"]).exits(2).says("git 2.38");
}
