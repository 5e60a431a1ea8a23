//! The real bundle, and real trees under their published pins.

use std::fs;

use jiff::civil::{Date, date};
use lfreview::catalogue::bundle::{Bundle, Pin};
use lfreview::checks::bundle::{Gives, against_origin, copies, release_for, stack_changes};
use lfreview::finding::Finding;
use lfreview::plugin::source::{File, Files};

use crate::support::{corpus, folder};

const TODAY: Date = date(2027, 1, 1);

fn real_bundle() -> String {
    fs::read_to_string(corpus::path("bundled/bundle.toml")).unwrap()
}

/// A tree of the corpus, and the pin that was published for it.
struct Published {
    folder: String,
    pin: Pin,
    /// The corpus has every file of the tree.
    whole: bool,
}

fn published() -> Vec<Published> {
    let list: toml::Table = fs::read_to_string(corpus::path("bundled/pins.toml")).unwrap().parse().unwrap();
    let rows = list["plugin"].as_array().unwrap().iter().map(|row| {
        let table = if row.get("stage").is_some() { "plugin" } else { "offered" };
        let (bundle, _) = Bundle::read(format!("[[{table}]]\n{}", row.as_table().unwrap()).as_bytes(), TODAY);
        let pin = bundle.pins().next().unwrap().clone();
        let folder = format!("bundled/{}", row["dir"].as_str().unwrap());
        Published { folder, pin, whole: row["tree_verified"].as_bool().unwrap() }
    });
    rows.collect()
}

impl Published {
    fn named(name: &str) -> Self {
        published().into_iter().find(|tree| tree.folder.ends_with(name)).unwrap()
    }

    fn copy(&self) -> Files {
        folder::files(&corpus::path(&self.folder), &format!("{}/", self.pin.id))
    }
}

/// The real profiles and forms with only these pins. The real file is from before the fence that some trees need.
fn bundle_of<'a>(pins: impl IntoIterator<Item = &'a Pin>) -> Bundle {
    let head = real_bundle().split("\n[[wiring]]").next().unwrap().to_owned();
    let fence = format!("image = 'ghcr.io/lemonfiber/fence'\ntag = '1.0.0'\ndigest = 'sha256:{}'", "0".repeat(64));
    let text = Bundle::read(format!("{head}\n[fence]\n{fence}\n").as_bytes(), TODAY).0.with_pins(pins).unwrap();
    let (bundle, findings) = Bundle::read(text.as_bytes(), TODAY);
    assert_eq!(findings, []);
    bundle
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_bundle_passes_and_renders_as_it_is() {
    let text = real_bundle();
    let (bundle, findings) = Bundle::read(text.as_bytes(), TODAY);
    assert_eq!(findings, []);
    assert_eq!(bundle.pins().count(), 23);
    assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), text);
}

#[test]
#[ignore = "needs the corpus"]
fn each_real_tree_passes_under_its_published_pin() {
    let trees = published();
    assert_eq!((trees.len(), trees.iter().filter(|tree| tree.whole).count()), (10, 8));
    for tree in trees {
        let (pin, bundle) = (&tree.pin, bundle_of([&tree.pin]));
        let copies = copies(&bundle, &tree.copy());
        let found: Vec<_> = copies.findings().map(|finding| (finding.code, finding.line)).collect();
        let expected = (!tree.whole).then_some(("copy-digest", bundle.line_of(&pin.id, "tree")));
        assert_eq!(found, Vec::from_iter(expected), "{}: {:#?}", tree.folder, Vec::from_iter(copies.findings()));

        let origin = corpus::plugin(&tree.folder);
        assert_eq!(against_origin(pin, &tree.copy().inside(pin.id.as_str()), &origin), []);
        assert_eq!(release_for(origin.manifest().unwrap()), Ok(pin.release.clone()));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_trees_live_together_and_caddys_routes_are_read() {
    let trees: Vec<_> = published().into_iter().filter(|tree| tree.folder.ends_with("/new")).collect();
    let bundle = bundle_of(trees.iter().map(|tree| &tree.pin));
    let mut files = Files(trees.iter().flat_map(|tree| tree.copy().0).collect());
    assert_eq!(copies(&bundle, &files).whole, []);

    // Bazarr takes the name that Caddy routes to the media server.
    let edit = |files: &mut Files, path: &str, edit: &dyn Fn(&str) -> String| {
        let text = edit(str::from_utf8(files.0[path].bytes().unwrap()).unwrap());
        files.0.insert(path.to_owned(), File::Regular(text.into()));
    };
    let wiring = "\n[[wiring]]\nservice = 'bazarr'\nhostname = 'watch'\n";
    edit(&mut files, "bazarr/plugin.toml", &|text| text.replace("\"loopback\"", "'lan'") + wiring);
    let clashes: Vec<_> = copies(&bundle, &files).whole.into_iter().map(|Finding { message, .. }| message).collect();
    assert_eq!(clashes, ["`bazarr` and `caddy` both take the hostname `watch`"]);

    edit(&mut files, "caddy/config/caddy/caddy.json", &|text| text.replace("door:", "bazarr:"));
    assert_eq!(copies(&bundle, &files).whole, []);
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_gluetun_move_installs_it_and_leaves_its_pin_a_persons() {
    let [old, new] = ["gluetun/old", "gluetun/new"].map(Published::named);
    let [before, after] = [&old, &new].map(|tree| corpus::plugin(&tree.folder).manifest().unwrap().clone());
    let (bundle, _) = Bundle::read(real_bundle().as_bytes(), TODAY);
    let changes = stack_changes(Some((&old.pin, &before)), Some((&new.pin, &after)), &bundle);
    let changes: Vec<_> = changes.iter().map(|change| (change.field, change.gives)).collect();
    assert_eq!(changes, [("stage", Gives::Other)]);

    let moved = |bundle: &Bundle, pin: &Pin| {
        bundle.with_pins(bundle.pins().filter(|other| other.id != pin.id).chain([pin])).unwrap()
    };
    let (earlier, _) = Bundle::read(moved(&bundle, &old.pin).as_bytes(), TODAY);
    assert_eq!(earlier.pin(&old.pin.id), Some(&old.pin));
    assert_eq!(moved(&earlier, &new.pin), real_bundle());
}
