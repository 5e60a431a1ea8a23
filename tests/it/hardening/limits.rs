//! Each limit gives a clear refusal, within a cap on memory and processor time.

use super::*;
use crate::support::http::Response;

const MIB: usize = 1 << 20;
const CAPS: &str = if cfg!(target_os = "linux") { "ulimit -d 600000 && ulimit -t 30" } else { "ulimit -t 30" };

#[track_caller]
fn refuses(world: &World, args: &[&str], cause: &str) {
    world.run_capped(CAPS, &[&["--ci", "--judge", "built-in", "--jobs", "2"], args].concat()).exits(1).says(cause);
}

#[track_caller]
fn refuses_revision(world: &World, revision: &str, cause: &str) {
    world.catalogue.write(ENTRY, entry("pear", revision));
    refuses(world, &[], cause);
}

/// Ten to the power of `depth` copies of one row, in `depth` objects.
fn repeated(repo: &Repo, depth: usize, row: (&'static str, String)) -> String {
    let tenfold =
        |(mode, id): (&'static str, String), _| (FOLDER, repo.tree((0..10).map(|n| (mode, n.to_string(), id.clone()))));
    (0..depth).fold(row, tenfold).1
}

fn with_conformance(pear: &Repo, folder: String) -> String {
    pear.commit_tree("odd", &pear.tree_with("main", FOLDER, "conformance", folder))
}

#[test]
fn each_small_file_has_its_limit() {
    let (world, pear) = with_pear();
    for (path, most) in [(ENTRY, 1), ("targets.toml", 1), ("bundle/bundle.toml", 8)] {
        world.catalogue.branch("large", |it| _ = it.write(path, "#".repeat(most * MIB + 1)));
        refuses(&world, &["--base", "main", "--head", "large"], &format!("`{path}` is over the limit of {most} MiB"));
    }
    let padded = |size: usize| format!("{MANIFEST}{}", " ".repeat(size - MANIFEST.len()));
    world.judge_bump(&pear.write("plugin.toml", padded(MIB)).commit("At the limit"), 0);
    let over = pear.write("plugin.toml", padded(MIB + 1)).commit("Over it");
    refuses_revision(&world, &over, "`plugin.toml` is over the limit of 1 MiB");
}

#[test]
fn starting_files_have_their_limits() {
    let (world, pear) = with_pear();
    for (count, size) in [(65, 1), (2, MIB / 2 + 1)] {
        let commit = pear
            .branch("odd", |it| (0..count).for_each(|n| _ = it.write(&format!("config/pear/{n}"), "a".repeat(size))));
        refuses_revision(&world, &commit, "over the limit of 64 files or 1 MiB");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let (world, pear) = with_pear();
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let recording = pear.branch("json", |it| _ = it.edit("fixtures/up.json", "\"UP\"", &nested));
    refuses_revision(&world, &recording, "limit of 127 levels");
    let manifest = pear.branch("toml", |it| _ = it.edit("plugin.toml", "[\"full\"]", &nested));
    refuses_revision(&world, &manifest, "limit of 80 levels");
}

#[test]
fn many_small_arrays_are_judged_in_little_memory_or_refused_at_a_limit() {
    let (world, pear) = with_pear();
    let with_rows = |count: usize, row: &str| {
        let rows = format!("\"UP\", \"rows\": [{}]", vec![row; count].join(","));
        pear.branch("rows", |it| _ = it.edit("fixtures/up.json", "\"UP\"", &rows))
    };
    world.catalogue.write(ENTRY, entry("pear", &with_rows(250_000, "[[[[[[0]]]]]]")));
    world.run_capped(CAPS, &["--ci", "--judge", "built-in", "--jobs", "2"]).exits(0);
    refuses_revision(&world, &with_rows(1_000_000, "[0]"), "over the limit of 2000000 JSON values and keys");
}

#[test]
fn a_tree_that_repeats_one_folder_is_refused() {
    let (world, pear) = with_pear();
    let bomb = repeated(&pear, 12, (FILE, pear.object("blob", "{}")));
    refuses_revision(&world, &with_conformance(&pear, bomb), "over the limit of 20000 files and folders");
}

#[test]
fn a_repeated_folder_outside_the_tree_is_never_shown_as_no_change() {
    let (world, pear) = with_pear();
    let bomb = repeated(&pear, 12, (FILE, pear.object("blob", "{}")));
    let commit = pear.commit_tree("main", &pear.tree_with("main", FOLDER, "docs", bomb));
    assert_eq!(codes(&world.judge_bump(&commit, 0), "pear"), ["changes-unlisted"]);
    world.run_capped(CAPS, &["diff", "pear"]).exits(0).says("could not be listed");
}

#[test]
fn a_contribution_that_repeats_one_folder_is_refused() {
    let world = World::new();
    let catalogue = &world.catalogue;
    let bomb = repeated(catalogue, 12, (FILE, catalogue.object("blob", "")));
    catalogue.commit_tree("odd", &catalogue.tree_with("main", FOLDER, "docs", bomb));
    refuses(&world, &["--base", "main", "--head", "odd"], "over the limit of 100000 changed paths");
}

#[test]
fn ids_that_are_too_many_to_compare_are_flagged() {
    let world = World::new();
    for id in (0..=100).map(|n| format!("pear-{n}")) {
        world.catalogue.write(&format!("plugins/{id}.toml"), entry(&id, &"a".repeat(40)));
    }
    let report = world.ci(&["--base", "main", "--offline"], 2);
    assert_holds(&message_of(&report, "pear-7", "lookalike-id"), &["not compared"]);
}

#[test]
#[ignore = "slow"]
fn one_long_folder_under_many_names_is_refused() {
    let (world, pear) = with_pear();
    let wide = |mode, id: String| pear.tree((10_000..30_000).map(|n| (mode, n.to_string(), id.clone())));
    let folders = wide(FOLDER, wide(FILE, pear.object("blob", "{}")));
    let proofs: String = (10_000..30_000).map(|n| format!("[[proof]]\nfixture = 'wide/{n}/10000'\n")).collect();
    pear.write("plugin.toml", format!("{MANIFEST}{proofs}")).commit("Name them all");
    refuses_revision(&world, &pear.commit_tree("main", &pear.tree_with("main", FOLDER, "wide", folders)), "names");
}

#[test]
#[ignore = "slow"]
fn a_whole_tree_has_its_limits() {
    let (world, pear) = with_pear();
    let many = repeated(&pear, 4, (FILE, pear.object("blob", "{}")));
    let heavy = repeated(&pear, 1, (FILE, pear.object("blob", " ".repeat(30 * MIB))));
    for folder in [many, heavy] {
        refuses_revision(&world, &with_conformance(&pear, folder), "10000 files or 256 MiB");
    }
}

#[test]
#[ignore = "slow"]
fn a_highly_compressed_object_is_refused_uninflated() {
    let (world, pear) = with_pear();
    for (size, cause) in [(32 * MIB + 1, "over the limit of 32 MiB"), (700 * MIB, "over the limit of 128 MiB")] {
        let folder = pear.tree([(FILE, "a.json", pear.object("blob", vec![0; size]))]);
        refuses_revision(&world, &with_conformance(&pear, folder), cause);
    }
    let catalogue = &world.catalogue;
    for (mode, kind, cause) in [(FILE, "blob", "limit of 1 MiB"), (FOLDER, "tree", "limit of 16 MiB")] {
        let object = catalogue.object(kind, vec![0; 700 * MIB]);
        catalogue.commit_tree("odd", &catalogue.tree_with("main", mode, "targets.toml", object));
        refuses(&world, &["--base", "main", "--head", "odd"], cause);
    }
}

#[test]
#[ignore = "slow"]
fn an_origin_that_sends_without_end_is_refused() {
    let (world, _) = with_pear();
    let progress = [&b"fff0\x02"[..], &[b'.'; 0xfff0 - 5]].concat();
    world.intercept(move |request| {
        (request.method == "POST").then(|| Response::new(200, [&b"0008NAK\n"[..], &progress.repeat(8300)].concat()))
    });
    refuses(&world, &[], "over the limit of 512 MiB");
}
