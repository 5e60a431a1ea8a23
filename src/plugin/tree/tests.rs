use std::cell::Cell;

use bytes::Bytes;

use super::*;
use crate::plugin::source::{Child, File, Files};
use crate::testing::{codes, files};

const MANIFEST: &str = "[plugin]\nid = \"pear\"\n[[service]]\nid = \"pear\"\n[[service]]\nid = \"pear-db\"\n[[proof]]\nfixture = \"recordings/pear/up.json\"\n";

fn sample() -> Files {
    files(&[
        ("config/pear-db/b.ini", "b\n"),
        ("config/pear/a.ini", "a\n"),
        ("plugin.toml", MANIFEST),
        ("recordings/pear/up.json", "{}\n"),
    ])
}

fn text(text: &str) -> File {
    File::Regular(text.to_owned().into())
}

fn sized(bytes: u64) -> File {
    File::Regular(vec![0; usize::try_from(bytes).unwrap()].into())
}

/// The sample with these files, each in place of whatever stood at or below its path.
fn with<P: Into<String>>(more: impl IntoIterator<Item = (P, File)>) -> Files {
    let mut files = sample();
    for (path, file) in more {
        let path = path.into();
        sample().under(&format!("{path}/")).for_each(|(below, _)| _ = files.0.remove(below));
        files.0.insert(path, file);
    }
    files
}

fn read<P: Into<String>>(more: impl IntoIterator<Item = (P, File)>) -> Plugin {
    Plugin::read(&with(more)).unwrap()
}

fn naming(fixture: &str) -> Plugin {
    read([("plugin.toml", text(&format!("{MANIFEST}[[proof]]\nfixture = '{fixture}'")))])
}

#[test]
fn the_published_digest_vector_holds_whatever_lies_outside_the_tree() {
    let outside =
        ["targets.toml", "Dockerfile", "README.md", "recordings/pear/spare.json", "config/plum/c.ini", ".git/HEAD"];
    let link = ("docs", File::Irregular(Kind::Symlink));
    for plugin in
        [Plugin::read(&sample()).unwrap(), read(outside.map(|path| (path, text("x"))).into_iter().chain([link]))]
    {
        let digest = plugin.tree_digest().unwrap().to_string();
        assert_eq!(digest, "sha256:60d7ba0b5fa9deeb3bfdcbdb4e494d47e1f45dba99d192e01e14318b397ee5ed");
    }
}

#[test]
fn the_tree_takes_dotfiles_conformance_and_fixtures_at_any_depth_but_not_fires_on() {
    let manifest = format!("{MANIFEST}fires_on = 'fires.json'\nnew = [{{ deep = {{ fixture = 'deep.json' }} }}]");
    let added = ["config/pear/.env", "conformance/a@1/b.json", "deep.json", "fires.json"].map(|path| (path, text("")));
    let plugin = read(added.into_iter().chain([("plugin.toml", text(&manifest))]));
    let held = |path: &str| (plugin.files[path].role, plugin.files[path].in_tree);
    assert_eq!(held("config/pear/.env"), (Role::Starting, true));
    assert_eq!(held("conformance/a@1/b.json"), (Role::Conformance, true));
    assert_eq!([held("deep.json"), held("fires.json")], [(Role::Recording, true), (Role::Recording, false)]);
}

#[test]
fn a_link_or_submodule_at_above_or_inside_the_tree_is_refused_by_path() {
    let paths = [
        "plugin.toml",
        "recordings/pear/up.json",
        "recordings",
        "config",
        "config/pear",
        "config/pear/sub/x",
        "conformance",
        "targets.toml",
    ];
    for path in paths {
        for kind in [Kind::Symlink, Kind::Submodule, Kind::Special] {
            let plugin = read([(path, File::Irregular(kind))]);
            assert_eq!(codes(&plugin.faults), ["not-a-regular-file"], "{path}");
            assert_eq!(plugin.faults[0].path.as_deref(), Some(path));
            assert!(plugin.tree_digest().is_none() && plugin.bytes(path).is_none());
        }
    }
}

#[test]
fn paths_that_differ_only_in_case_or_unicode_form_are_refused_naming_both() {
    for (one, other) in [
        ("config/pear/a.ini", "config/pear/A.ini"),
        ("config/pear/caf\u{e9}", "config/pear/cafe\u{301}"),
        ("config/pear/stra\u{df}e", "config/pear/STRASSE"),
        ("recordings/pear/up.json", "recordings/pear/UP.json"),
        ("plugin.toml", "Plugin.toml"),
    ] {
        let faults = read([(one, text("")), (other, text(""))]).faults;
        assert_eq!(codes(&faults), ["path-clash"], "{other}");
        assert!(faults[0].message.contains(one) && faults[0].message.contains(other));
    }
    assert_eq!(codes(&read([("Recordings/x", text(""))]).faults), ["path-clash"]);
    assert_eq!(codes(&read([("config/pear/a.ini/x", text(""))]).faults), ["path-clash"]);
    assert!(read([("README", text("")), ("readme", text(""))]).faults.is_empty());
}

#[test]
fn unsafe_segments_are_refused() {
    for name in [".git", ".GIT", ".git. ", ".g\u{200c}it", "git~1", "..", ".", "a\\b", "a\nb"] {
        assert_eq!(codes(&read([(format!("config/pear/{name}/x"), text(""))]).faults), ["unsafe-path"], "{name:?}");
    }
    assert!(read([("config/pear/.gitkeep", text("")), ("config/pear/..a", text(""))]).faults.is_empty());
    for id in ["", "..", "a/b", ".git"] {
        let plugin = read([("plugin.toml", text(&format!("[[service]]\nid = '{id}'")))]);
        assert_eq!((codes(&plugin.faults), plugin.faults[0].line), (vec!["unsafe-path"], Some(2)), "{id}");
    }
}

#[test]
fn a_fixture_is_a_plain_path_to_a_file_that_exists() {
    for fixture in ["", "../up.json", "a\\b", ".git/config", "/recordings/pear/up.json", "recordings//pear/./up.json"] {
        assert_eq!(codes(&naming(fixture).faults), ["unsafe-path"], "{fixture}");
    }
    assert_eq!(naming("./recordings/pear/up.json").faults[0].remedy, "Write fixture = \"recordings/pear/up.json\".");
    for fixture in ["absent.json", "recordings/pear/UP.json", "plugin.toml/x"] {
        let faults = naming(fixture).faults;
        assert_eq!((codes(&faults), faults[0].line), (vec!["missing-recording"], Some(10)), "{fixture}");
    }
    assert_eq!(codes(&naming("recordings/pear").faults), ["not-a-regular-file"]);
}

#[test]
fn a_manifest_that_is_missing_or_not_toml_is_the_only_fault() {
    assert_eq!(codes(&Plugin::read(&Files::default()).unwrap().faults), ["no-manifest"]);
    assert_eq!(codes(&read([("plugin.toml", text("["))]).faults), ["invalid-toml"]);
}

/// `build(0)` is exactly at a limit, and `build(1)` one past it.
#[track_caller]
fn assert_limit(build: impl Fn(u64) -> Plugin) {
    assert_eq!(build(0).faults, []);
    let mut refused = codes(&build(1).faults);
    refused.dedup();
    assert_eq!(refused, ["too-large"]);
}

#[test]
fn each_kind_of_file_has_its_limit() {
    assert_limit(|over| read([("plugin.toml", text(&"#".repeat((limits::SMALL_FILE + over) as usize)))]));
    assert_limit(|over| read([("targets.toml", sized(limits::SMALL_FILE + over))]));
    assert_limit(|over| read([("recordings/pear/up.json", sized(limits::TREE_FILE + over))]));
    assert_limit(|over| read([("conformance/x", sized(limits::TREE_FILE + over))]));
}

#[test]
fn starting_files_are_limited_for_each_service() {
    assert_limit(|over| {
        read((1..limits::STARTING_FILES as u64 + over).map(|n| (format!("config/pear/{n}"), text(""))))
    });
    assert_limit(|over| read([("config/pear/big", sized(limits::STARTING_BYTES - 2 + over))]));
}

#[test]
fn a_whole_tree_is_limited_in_files_bytes_and_depth() {
    let targets = || [("targets.toml".to_owned(), text("x"))];
    let many = |over| (4..limits::TREE_FILES as u64 + over).map(|n| (format!("conformance/{n}"), text("")));
    assert_limit(|over| {
        let mut files = with(targets());
        files.0.extend(many(over));
        let plugin = Plugin::read(&files).unwrap();
        assert!(plugin.bytes("targets.toml").is_some());
        plugin
    });

    let (largest, sample_bytes) = (sized(limits::TREE_FILE), MANIFEST.len() as u64 + 7);
    assert_limit(|over| {
        let last = ("conformance/last".to_owned(), sized(limits::TREE_FILE - sample_bytes + over));
        read((1..8).map(|n| (format!("conformance/{n}"), largest.clone())).chain([last]).chain(targets()))
    });

    assert_limit(|over| read([(format!("conformance/{}x", "d/".repeat(63 + over as usize)), text(""))]));
    assert_eq!(codes(&naming(&"d/".repeat(100_000)[..199_999]).faults), ["too-large"]);
}

/// Counts reads, and holds in `conformance` two folders that each hold two more, without end.
struct Costly {
    files: Files,
    reads: Cell<usize>,
}

impl Source for Costly {
    type Handle = String;

    fn root(&self) -> String {
        self.files.root()
    }

    fn children(&self, folder: &String) -> Result<Vec<Child<String>>> {
        let below = |name: &str| Child { name: name.into(), kind: Kind::Folder, handle: format!("{folder}{name}/") };
        if folder.starts_with("conformance/") { Ok(vec![below("a"), below("b")]) } else { self.files.children(folder) }
    }

    fn read(&self, file: &String, limit: u64) -> Result<Option<Bytes>> {
        self.reads.set(self.reads.get() + 1);
        self.files.read(file, limit)
    }
}

#[test]
fn endless_folders_end_in_a_refusal() {
    let source = Costly { files: with([("conformance/x", text(""))]), reads: Cell::new(0) };
    assert_eq!(codes(&Plugin::read(&source).unwrap().faults), ["too-large"]);
}

#[test]
fn large_files_are_not_read_without_end_however_they_are_named() {
    for (key, distinct, file) in
        [("fixture", 1, File::TooLarge), ("fixture", 100, File::TooLarge), ("fires_on", 100, sized(limits::TREE_FILE))]
    {
        let manifest: String = (0..100).map(|n| format!("[[proof]]\n{key} = 'r{}'\n", n % distinct)).collect();
        let named = (0..distinct).map(|n| (format!("r{n}"), file.clone()));
        let source =
            Costly { files: with(named.chain([("plugin.toml".to_owned(), text(&manifest))])), reads: Cell::new(0) };
        assert_eq!(Plugin::read(&source).unwrap().faults[0].code, "too-large");
        assert!(source.reads.get() <= 1 + distinct.min(8), "{key}: {} reads", source.reads.get());
    }
}
