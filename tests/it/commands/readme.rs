//! The README's table of plugins, and other documentation.

use super::bundle::merge;
use super::*;

pub const README: &str =
    "# Plugins\n\n| Plugin | What it gives you | Reviewed revision |\n| --- | --- | --- |\n\nMore.\n";

fn with_a_table() -> World {
    let world = World::new();
    world.catalogue.write("README.md", README).commit("docs: list the plugins");
    world
}

#[test]
fn add_and_remove_keep_the_row_which_is_reviewed_with_its_entry() {
    let world = with_a_table();
    let (pear, origin) = (world.plugin("pear"), origin_of("pear"));
    world.run(&args(&format!("add {origin} --branch pear"))).exits(0);
    let report = world.ci(&args("--base main --head pear"), 0);
    assert_eq!((rows(&report["subjects"], "kind id"), codes(&report, "pear")), (vec!["entry pear".into()], vec![]));
    let row = format!("| [Pear]({origin}) | Serves pears | [`plugins/pear.toml`](plugins/pear.toml) |");
    assert!(column(&subject(&report, "pear")["changes"], "summary").iter().any(|said| said.ends_with(&row)));

    world.catalogue.git(&args("merge -q --ff-only pear"));
    assert_eq!(world.catalogue.read("README.md"), README.replace("\n\nMore", &format!("\n{row}\n\nMore")));
    assert_eq!(
        world.catalogue.read("plugins/pear.toml"),
        entry("pear", &pear.rev("main")) + "note     = \"Serves pears\"\n"
    );
    merge(&world, "remove pear");
    assert_eq!(world.catalogue.read("README.md"), README);
}

#[test]
fn a_readme_without_the_table_is_left_alone_and_a_missing_row_is_a_note() {
    let world = with_a_table();
    world.propose("pear", "pear", &world.plugin("pear").rev("main"));
    assert_eq!(
        rows(&subject(&world.ci(&args("--base main --head pear"), 0), "pear")["findings"], "severity code"),
        ["note readme-row"]
    );

    world.catalogue.write("README.md", "# Plugins\n").commit("docs: say less");
    assert_eq!(world.json(&["add", &origin_of("pear")], 0)["files"], json!(["plugins/pear.toml"]));
}

#[test]
fn a_changed_row_or_anything_else_in_the_readme_is_never_routine() {
    let world = with_a_table();
    let [pear, _] = ["pear", "plum"].map(|id| world.plugin(id));
    for id in ["pear", "plum"] {
        merge(&world, &format!("add {}", origin_of(id)));
    }
    let (old, new) = (pear.rev("main"), new_version(&pear, "1.1.0"));
    for (branch, from, routine) in [
        ("plain", "no such text", ["entry true"].as_slice()),
        ("own-row", "plugin-pear", &["entry false"]),
        ("anothers-row", "plugin-plum", &["catalogue false", "entry false"]),
        ("prose", "More", &["catalogue false", "entry false"]),
    ] {
        world.catalogue.branch(branch, |catalogue| {
            catalogue.edit("plugins/pear.toml", &old, &new);
            catalogue.write("README.md", catalogue.read("README.md").replace(from, "elsewhere"));
        });
        assert_eq!(
            rows(&world.ci(&["--base", "main", "--head", branch], 0)["subjects"], "kind routine"),
            routine,
            "{branch}"
        );
    }
}

#[test]
fn only_what_can_affect_a_verdict_or_a_secret_is_a_warning() {
    let world = World::new();
    let documentation = ["README.md", "CONTRIBUTING.md", "docs/guide/start.md"];
    let sensitive =
        ["AGENTS.md", "docs/Claude.md", "docs/.agent/run.md", "docs/build.sh", "catalogue.pub", ".github/README.md"];
    for (number, path) in documentation.iter().chain(&sensitive).enumerate() {
        let head = world.catalogue.branch(&format!("edit-{number}"), |catalogue| {
            catalogue.write(path, "Text\n");
        });
        let report = world.ci(&["--base", "main", "--head", &head], 0);
        assert_eq!(codes(&report, "catalogue").contains(&"changes-outside"), sensitive.contains(path), "{path}");
        assert_eq!(column(&subject(&report, "catalogue")["changes"], "file"), [*path]);
    }
}
