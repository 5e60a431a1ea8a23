//! `pin`, `unpin`, and the bundle in `--ci`.

use super::*;

const BUNDLE: &str = "bundle/bundle.toml";
const HEAD: &str = r#"# Written by hand.
schema = 2

[[profile]]
id = "fruit"
name = "Fruit"
description = "Serving fruit"

[[profile]]
id = "juice"
name = "Juice"
description = "Pressing it"

[[form]]
id = "full"
name = "Full"
description = "Everything"
profiles = ["fruit", "juice"]

"#;

/// Starts a bundle, and publishes a plugin that may be pinned in it.
pub fn pinnable(world: &World, id: &str) -> Repo {
    world.catalogue.write(BUNDLE, HEAD).commit("feat: start the bundle");
    let origin = world.plugin(id);
    let manifest = origin.read("plugin.toml") + "reaches = \"\"\nasks_for = \"Nothing\"\n";
    origin.write("plugin.toml", manifest).commit("Say what it reaches");
    origin
}

/// The command that pins a plugin for the first time.
fn first_pin(id: &str) -> String {
    format!("pin {id} --origin {} --stage assembled --profile fruit --last-release 2024-03-09", origin_of(id))
}

pub fn pin_on_main(world: &World, id: &str) {
    merge(world, &first_pin(id));
}

/// Runs a command, has `--ci` judge its branch, and moves `main` there.
#[track_caller]
pub fn merge(world: &World, line: &str) {
    let branch = text(&world.json(&args(line), 0)["branch"]);
    world.ci(&["--base", "main", "--head", &branch], 0);
    world.catalogue.git(&["merge", "-q", "--ff-only", &branch]);
}

pub fn pin_of(world: &World, table: &str, id: &str) -> Value {
    let bundle: Value = toml::from_str(&world.catalogue.read(BUNDLE)).unwrap();
    bundle[table].as_array().unwrap().iter().find(|pin| pin["id"] == id).unwrap().clone()
}

fn copied(world: &World) -> String {
    world.catalogue.git(&args("-C bundle ls-files plugins")).replace("plugins/pear/", "")
}

/// Commits a plugin from [`pinnable`] as one that builds its own image, with this tag.
pub fn build_image(origin: &Repo, tag: &str) -> String {
    for path in ["plugin.toml", "fixtures/up.json"] {
        origin.write(path, origin.read(path).replace("registry.example/orchard/", "ghcr.io/lemonfiber/"));
    }
    let manifest = origin.read("plugin.toml");
    let old = manifest.lines().find(|line| line.starts_with("tag")).unwrap();
    origin.edit("plugin.toml", old, &format!("tag = \"{tag}\"")).commit(tag)
}

#[test]
fn a_plugin_is_pinned_moved_and_unpinned() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pear.write("config/pear/old.ini", "a").write("README.md", "Pears").commit("Configure");
    world.run(&args("pin pear")).exits(1).says("A new pin needs --origin");
    world.run(&["pin", "pear", "--origin", &origin_of("pear")]).exits(1).says("Give it with --stage.");
    pin_on_main(&world, "pear");
    assert_eq!(copied(&world), "config/pear/old.ini\nfixtures/up.json\nplugin.toml");

    pear.git(&args("mv config/pear/old.ini config/pear/new.ini"));
    let new = new_version(&pear, "1.1.0");
    merge(&world, "pin pear");
    assert_eq!(copied(&world), "config/pear/new.ini\nfixtures/up.json\nplugin.toml");
    let checked = world.json(&["check", pear.0.to_str().unwrap()], 0);
    let [manifest, tree] = ["manifest", "tree"].map(|digest| &subject(&checked, "pear")[digest]);
    let pin = format!(
        "[[plugin]]\nid           = \"pear\"\norigin       = \"{}\"\nrevision     = \"{new}\"\n\
         manifest     = {manifest}\ntree         = {tree}\nfills        = []\nstage        = \"assembled\"\n\
         profile      = \"fruit\"\nlast_release = \"2024-03-09\"\n",
        origin_of("pear")
    );
    assert_eq!(world.catalogue.read(BUNDLE), format!("{HEAD}{pin}"));
    assert!(world.catalogue.git(&args("log -1 --format=%B")).contains("\nSpec: REPO-R91\n"));

    merge(&world, "pin pear --profile juice --last-release 2025-01-02");
    assert_eq!(
        world.catalogue.read(BUNDLE),
        HEAD.to_owned() + &pin.replace("fruit", "juice").replace("2024-03-09", "2025-01-02")
    );
    merge(&world, "unpin pear");
    assert_eq!((world.catalogue.read(BUNDLE).trim(), copied(&world).as_str()), (HEAD.trim(), ""));
}

#[test]
fn a_pin_that_would_not_pass_is_not_written() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pin_on_main(&world, "pear");
    pear.branch("side", |pear| drop(new_version(pear, "1.1.0")));
    let branches = world.catalogue.git(&["branch"]);
    for (options, code) in [
        ("--to side", "off-default-branch"),
        ("--fills fruit.serve", "pin-fills"),
        ("--stage installed", "pin-installed"),
        ("--profile cider", "bundle-unknown-profile"),
        ("--last-release soon", "YYYY-MM-DD"),
        ("--last-release 9000-01-01", "bundle-future-release"),
    ] {
        world.run(&args(&format!("pin pear {options}"))).exits(1).says(code);
    }
    for line in ["pin pear --stage ripe", "pin Pear", "bump pear", "remove pear", "unpin plum"] {
        assert!(world.json(&args(line), 1)["error"]["hint"].is_string(), "{line}");
    }
    assert_eq!(world.catalogue.git(&["branch"]), branches);
}

#[test]
fn a_pin_may_not_break_an_entry_that_it_leaves_alone() {
    let world = World::new();
    let plum = world.plugin("plum");
    let taking = plum.read("plugin.toml").replace("service = \"plum\"", "service = \"pear\"");
    plum.write("plugin.toml", taking.replace("[[service]]\nid = \"plum\"", "[[service]]\nid = \"pear\""));
    world.catalogue.write("plugins/plum.toml", entry("plum", &plum.commit("Rename the service")));
    let pear = pinnable(&world, "pear");
    world.catalogue.write("plugins/pear.toml", entry("pear", &pear.rev("main"))).commit("feat: add pear");
    let pin = first_pin("pear");
    let refused = world.json(&args(&pin), 1);
    assert_eq!(rows(&subject(&refused, "pear")["findings"], "code path"), ["breaks-entry plugins/plum.toml"]);

    world.intercept(|request| request.path.contains("plum").then(|| crate::support::http::Response::new(503, "")));
    world.run(&args(&pin)).exits(2).says("`plum` could not be read");
    merge(&world, "remove plum");
    merge(&world, &pin);
    world.ci(&[], 0);
}

#[test]
fn an_offered_pin_stays_offered_until_it_is_given_a_stage() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pin_on_main(&world, "pear");
    let offered = world.catalogue.edit(BUNDLE, "[[plugin]]", "[[offered]]");
    offered.edit(BUNDLE, "fills        = []\nstage        = \"assembled\"\n", "").commit("chore: offer pear");
    let new = new_version(&pear, "1.1.0");
    merge(&world, "pin pear");
    assert_eq!(pin_of(&world, "offered", "pear")["revision"], new);
    merge(&world, "pin pear --stage assembled");
    assert_eq!(pin_of(&world, "plugin", "pear")["stage"], "assembled");
}

#[test]
fn only_the_train_moves_a_plugin_that_builds_an_image() {
    let world = World::demo();
    let pins = rows(&world.json(&["list"], 0)["items"], "id source read_only");
    assert_eq!(pins[pins.len() - 2..], ["cellar origin false", "press origin true"]);
    world.run(&args("pin press")).exits(1).says("builds an image");
    world.run(&args("pin cellar --train")).exits(1).says("builds no image");

    world.run(&args("pin press --train --branch train")).exits(0);
    assert_eq!(codes(&world.ci(&args("--base main --head train"), 1), "press")[0], "train-pin");
    world.ci(&args("--base main --head train --train"), 0);
    world.catalogue.git(&args("merge -q --ff-only train"));
    assert_eq!(pin_of(&world, "plugin", "press")["release"], "0.16.0");
    let message = world.catalogue.git(&args("log -1 --format=%B"));
    assert!(message.starts_with("chore(bundle): pin press 0.16.0\n") && message.contains("Spec: OPS-R86, REPO-R91\n"));
    assert_eq!(world.json(&args("pin press --train"), 0)["branch"], Value::Null);

    let press = Repo(world.catalogue.0.join(".git/demo-origins/plugin-press"));
    press.git(&args("reset -q --hard"));
    press.edit("plugin.toml", "tag         = \"0.16.0\"", "tag         = \"main-0123456789ab\"").commit("Follow main");
    world.run(&args("pin press --train --branch later")).exits(0);
    world.catalogue.git(&args("merge -q --ff-only later"));
    assert_eq!(pin_of(&world, "plugin", "press")["release"], Value::Null);
}

#[test]
fn ci_passes_for_the_train_only_what_the_train_would_write() {
    let world = World::demo();
    world.run(&args("unpin sieve --branch unpinned")).exits(0);
    world.run(&args("pin press --train --branch train")).exits(0);
    world.catalogue.git(&args("checkout -qb unreleased train"));
    world.catalogue.edit(BUNDLE, "release      = \"0.16.0\"\n", "").commit("chore: drop the release");
    for (branch, id) in [("unpinned", "sieve"), ("chore/bump-plum", "plum"), ("unreleased", "press")] {
        let report = world.ci(&["--base", "main", "--head", branch, "--train"], 1);
        assert_eq!(codes(&report, id)[0], "not-the-trains");
    }
}

#[test]
fn a_person_moves_the_pin_that_thereby_becomes_the_trains() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pin_on_main(&world, "pear");
    build_image(&pear, "1.0.0");
    world.run(&args("pin pear --dry-run")).exits(0).says("train's");
    merge(&world, "pin pear");
    new_version(&pear, "1.1.0");
    world.run(&args("pin pear")).exits(1).says("moves with the release train");
}

#[test]
fn a_person_moves_images_built_from_commits_until_the_train_pins_a_release() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    build_image(&pear, "main-0123456789ab");
    pin_on_main(&world, "pear");
    let read_only = || rows(&world.json(&["list"], 0)["items"], "source read_only outcome").pop().unwrap();

    build_image(&pear, "main-ba9876543210");
    assert_eq!(read_only(), "origin false passed");
    world.run(&args("pin pear --train")).exits(1).says("builds its images from commits");
    merge(&world, "pin pear");

    build_image(&pear, "1.1.0");
    assert_eq!(read_only(), "origin true passed");
    world.run(&args("pin pear")).exits(1).says("moves with the release train");
    world.run(&args("pin pear --train --branch train")).exits(0);
    world.ci(&args("--base main --head train --train"), 0);
    // Leaving `release` out does not make the move a person's.
    world.catalogue.git(&args("checkout -qb by-hand train"));
    world.catalogue.edit(BUNDLE, "release      = \"1.1.0\"\n", "").commit("chore: drop the release");
    for branch in ["train", "by-hand"] {
        assert_eq!(codes(&world.ci(&["--base", "main", "--head", branch], 1), "pear")[0], "train-pin");
    }
}

#[test]
fn a_pin_adds_the_fence_that_it_needs_and_moves_one_in_place() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pear.write("plugin.toml", pear.read("plugin.toml") + "network = { fenced = true }\n").commit("Fence it");
    let [first, second] = ["1", "2"].map(|digit| format!("sha256:{}", digit.repeat(64)));
    world.run(&args(&first_pin("pear"))).exits(1).says("--fence TAG@DIGEST");
    for bad in ["1.0.0", "1.0.0@sha256:1", &format!("latest@{first}"), &format!("1.0.0-rc.1@{first}")] {
        world.run(&args(&format!("{} --fence {bad}", first_pin("pear")))).exits(1).says("Write it as");
    }
    merge(&world, &format!("{} --fence main-0123456789ab@{first}", first_pin("pear")));
    let table = format!(
        "[fence]\nimage  = \"ghcr.io/lemonfiber/fence\"\ntag    = \"main-0123456789ab\"\ndigest = \"{first}\"\n"
    );
    let before = world.catalogue.read(BUNDLE);
    assert!(before.starts_with(&format!("{HEAD}{table}\n[[plugin]]\n")), "{before}");

    merge(&world, &format!("pin pear --fence ghcr.io/lemonfiber/fence:1.0.0@{second}"));
    let moved = table.replace("main-0123456789ab", "1.0.0").replace(&first, &second);
    assert_eq!(world.catalogue.read(BUNDLE), before.replace(&table, &moved));
}

#[test]
fn the_workstation_asks_for_the_fence_that_a_pin_needs() {
    let world = World::new();
    let pear = pinnable(&world, "pear");
    pin_on_main(&world, "pear");
    pear.write("plugin.toml", pear.read("plugin.toml") + "network = { fenced = true }\n").commit("Fence it");
    let digest = format!("sha256:{}", "1".repeat(64));
    let mut tui = world.tui(&[]);
    tui.sees("pin-fence").press("b").sees("Pin pear at").press("\t\t\t\t").sees("as TAG@DIGEST");
    tui.press(&format!("1.0.0@{digest}\r")).sees("y write the branch").press("y").sees("Wrote");
    let branch = world.catalogue.git(&args("branch --no-merged main --format=%(refname:short)"));
    assert!(world.catalogue.git(&["show", &format!("{branch}:{BUNDLE}")]).contains(&digest));
}

#[test]
fn a_tampered_copy_is_refused_by_path_and_pinning_again_mends_it() {
    let world = World::demo();
    let report = world.ci(&args("--base main --head chore/tune-sieve"), 1);
    let found = rows(&subject(&report, "sieve")["findings"], "stage code path");
    assert_eq!(
        found,
        ["bundle copy-digest bundle/bundle.toml", "bundle copy-differs bundle/plugins/sieve/config/sieve/sieve.ini"]
    );
    world.catalogue.git(&args("merge -q --ff-only chore/tune-sieve"));
    world.ci(&[], 1);
    merge(&world, "pin sieve cellar");
    assert_eq!(world.catalogue.git(&args("diff main~2 -- bundle/plugins/sieve")), "");
    assert!(world.catalogue.read("bundle/plugins/cellar/plugin.toml").contains("10.2.4"));
}

#[test]
fn another_schema_or_an_unknown_table_is_named_and_never_rewritten() {
    let world = World::new();
    pinnable(&world, "pear");
    let pin = first_pin("pear");
    for (bundle, named) in [("schema = 1\nplugin = []\n", "schema 1"), (&format!("{HEAD}[hedge]\n"), "hedge")] {
        world.catalogue.write(BUNDLE, bundle).commit("chore: another bundle");
        world.run(&["--ci"]).exits(2).says(named);
        world.run(&args(&pin)).exits(2).says(named);
    }
}
