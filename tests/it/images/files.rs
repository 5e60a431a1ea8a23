//! `diff --image-files`, through the real binary.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::Orchard;
use crate::support::http::Response;
use crate::support::layer::Layer;
use crate::support::registry::{ImageSpec, digest_of};
use crate::support::world::{World, column};

const DIFF: [&str; 3] = ["diff", "pear", "--image-files"];

fn image(layers: &[&[u8]]) -> ImageSpec {
    ImageSpec { layers: layers.iter().map(|layer| layer.to_vec()).collect(), ..ImageSpec::default() }
}

/// A bump that puts this layer on top of the old image.
fn adding(layer: &[u8]) -> Orchard {
    let base = Layer::default().file("etc/passwd", "root:x:0:0::/:/bin/sh\n").gzip();
    let orchard = Orchard::with(&image(&[&base]));
    orchard.bump("1.0.1", &image(&[&base, layer]));
    orchard
}

#[test]
fn the_demos_harmless_looking_bump_shows_its_setuid_file_and_start_up_script() {
    let world = World::demo();
    let ran = world.run(&["diff", "yew", "--image-files"]).exits(0);
    insta::assert_snapshot!(&ran.stdout[ran.stdout.find("› Inside yew").unwrap()..]);
    assert!(!world.run(&["diff", "yew"]).exits(0).stdout.contains("Inside yew"));
}

#[test]
fn every_format_names_the_files_and_keeps_their_names_inert() {
    let hostile = "app/\x1b[2J\n::error::@everyone";
    let layer = Layer::default().file_with_mode(hostile, 0o4755, "").file("etc/passwd", "toor:x:0:0::/:/bin/sh\n");
    let world = adding(&layer.zstd()).world;
    let diff = world.json(&DIFF, 0);
    let [files] = &diff["image_files"].as_array().unwrap()[..] else { panic!("{diff:#}") };
    assert_eq!(files["platforms"], json!(["linux/amd64", "linux/arm64"]));
    assert_eq!(column(&files["files"], "category"), ["privilege", "accounts", "folder"]);
    assert_eq!(files["files"][0]["path"], format!("/{hostile}"));
    assert_eq!(files["files"][0]["new"]["mode"], "4755");

    for format in ["human", "markdown", "github"] {
        let ran = world.run(&[&DIFF[..], &["--format", format]].concat()).exits(0);
        let text = ran.says("gains setuid root").says("+toor:x:0:0::/:/bin/sh").stdout;
        assert!(!text.contains('\x1b') && !text.lines().any(|line| line.trim().starts_with("::error")), "{text}");
    }
}

#[test]
fn a_long_category_and_the_noise_are_counts_until_raw_is_given() {
    let many = (10..50).fold(Layer::default(), |layer, number| layer.file(&format!("app/pages/{number}"), ""));
    let world = adding(&many.file("var/cache/index", "").gzip()).world;
    let folded = world.run(&DIFF).exits(0).says("and 15 more: /app/pages").says("package records: 1").stdout;
    assert!(!folded.contains("/app/pages/49") && !folded.contains("/var/cache/index"), "{folded}");
    world.run(&[&DIFF[..], &["--raw"]].concat()).exits(0).says("/app/pages/49").says("/var/cache/index");
}

#[test]
fn a_file_that_only_one_platform_gains_is_shown() {
    let common = Layer::default().file("notes", "new");
    let orchard = Orchard::with(&image(&[]));
    let entry_for = |platform: usize, layer: Layer| {
        let mut build = image(&[&layer.gzip()]);
        build.platforms = vec![build.platforms.remove(platform)];
        let key = (super::PEAR.to_owned(), orchard.push("part", &build));
        let index: Value = serde_json::from_slice(&orchard.world.registry.state().manifests[&key].1).unwrap();
        (index["manifests"][0].clone(), index)
    };
    let (amd64, _) = entry_for(0, common.clone());
    let (arm64, mut index) = entry_for(1, common.file_with_mode("miner", 0o755, "\0"));
    index["manifests"] = json!([amd64, arm64]);
    let pushed = orchard.world.registry.put_manifest(super::PEAR, Some("1.0.1"), &index);
    orchard.propose("1.0.1", pushed["digest"].as_str().unwrap());

    let both = orchard.world.run(&DIFF).exits(0).says("Paths that also change on linux/amd64: 1").stdout;
    assert!(both[both.find("on linux/arm64: 2 paths").unwrap()..].contains("/miner is new"), "{both}");
    let one = orchard.world.json(&[&DIFF[..], &["--platform", "linux/amd64"]].concat(), 0);
    assert_eq!(one["image_files"].as_array().unwrap().len(), 1);
    assert_eq!(column(&one["image_files"][0]["files"], "path"), ["/notes"]);
}

#[test]
fn what_cannot_be_compared_is_an_error_and_never_no_difference() {
    let layer = Layer::default().file("a", "1").plain();
    let world = adding(&layer).world;
    world.run(&[&DIFF[..], &["--no-images"]].concat()).exits(2).says("without asking its registry");
    world.run(&DIFF).exits(0);
    world.run(&[&DIFF[..], &["--offline"]].concat()).exits(2).says("layers are never cached");

    let (digest, whole) = (digest_of(&layer), layer.clone());
    world.registry.state().blobs.insert(digest.clone(), Layer::default().file("b", "1").plain());
    world.run(&DIFF).exits(1).says(&digest);
    world.registry.state().blobs.remove(&digest);
    world.run(&DIFF).exits(1).says("push it again");
    world.intercept(move |request| {
        request
            .path
            .ends_with(&format!("store.example/{digest}"))
            .then(|| Response::new(200, whole.clone()).cut_short())
    });
    world.run(&DIFF).exits(2).says("could not download the layer");
}

#[test]
fn a_change_that_moves_no_image_says_so() {
    let orchard = Orchard::with(&ImageSpec::default());
    orchard.origin.edit("plugin.toml", "[plugin]", "# A comment.\n[plugin]").commit("Comment");
    orchard.world.run(&DIFF).exits(0).says("No image changes");
    assert_eq!(orchard.world.json(&DIFF, 0)["image_files"], json!([]));
}

#[test]
fn one_key_compares_the_files_and_a_changed_text_opens_as_a_diff() {
    let world = World::demo();
    let mut tui = world.tui(&["open", "yew"]);
    tui.sees("runs as root").rests().press("F").sees("/usr/local/bin/refresh gains setuid root");
    tui.press("/bin/start changes\r\r")
        .sees("/usr/local/bin/refresh &")
        .sees("yew (amd64, arm64):/usr/local/bin/start");
    assert!(!tui.press("F").sees("Inside yew").screen().contains("/lib/apk/db/installed"));
    tui.press("F").sees("/lib/apk/db/installed");
}

#[test]
fn the_same_key_cancels_a_comparison_that_is_under_way() {
    let layer = Layer::default().file("a", "1").plain();
    let (world, digest) = (adding(&layer).world, digest_of(&layer));
    let gate = Arc::new(Mutex::new(()));
    let (closed, waiting) = (gate.lock().unwrap(), Arc::clone(&gate));
    world.intercept(move |request| {
        if request.path.ends_with(&digest) {
            drop(waiting.lock());
        }
        None
    });
    let mut tui = world.tui(&["open", "pear"]);
    tui.sees("image moves").rests().press("F").sees("reading pear's image for linux/amd64: 0 B of 2.0 KiB");
    tui.press("F").sees("which downloads layers").rests();
    drop(closed);
    tui.press("F").sees("/a is new");
}
