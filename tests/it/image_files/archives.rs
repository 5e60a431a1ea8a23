//! Odd archives: each is read as a runtime would read it, or refused.

use std::collections::HashMap;
use std::io::Read;

use lfreview::finding::Outcome;
use serde_json::Value;
use tar::EntryType;

use super::{Images, compare, lines};
use crate::support::corpus;
use crate::support::layer::Layer;

fn added(layer: Layer) -> Vec<String> {
    let comparison = compare(Layer::default(), layer).unwrap();
    comparison.files.into_iter().filter(|file| !file.category.is_folded()).map(|file| file.path).collect()
}

#[test]
fn a_name_leads_where_a_runtime_would_write() {
    let long = format!("app/{}", "x".repeat(200));
    let layer = Layer::default()
        .file("../../etc/../one", "")
        .file("/.//two", "")
        .file(&long, "")
        .pax(&[("path", b"harmless"), ("path", b"new\nline")])
        .file("decoy", "")
        .member(EntryType::Regular, b"\xff", 0o644, "", b"")
        .file(r"\xff", "");
    assert_eq!(added(layer), [r"/\\xff", r"/\xff", &format!("/{long}"), "/new\nline", "/one", "/two"]);
}

#[test]
fn a_hard_link_cannot_hide_a_setuid_bit() {
    let base = Layer::default().file_with_mode("bin/sh", 0o755, "shell").file_with_mode("bin/su", 0o4755, "su").gzip();
    let top = Layer::default().hard_link("one", 0o4755, "bin/sh").hard_link("two", 0o644, "./bin/su").gzip();
    assert_eq!(
        lines(&Images::of(&[&base], &[&base, &top]).compare().unwrap()),
        [
            "Privilege /one gains setuid root; is new: an executable of 5 B",
            "Privilege /two gains setuid root; is new: an executable of 2 B",
        ]
    );
}

#[test]
fn every_member_of_a_gzip_or_zstd_stream_is_read() {
    let whole = Layer::default().file("first", "1").file("second", "2").plain();
    let (head, tail) = whole.split_at(1024);
    let gzip = |part: &[u8]| {
        let mut bytes = Vec::new();
        flate2::read::GzEncoder::new(part, flate2::Compression::fast()).read_to_end(&mut bytes).unwrap();
        bytes
    };
    let zstd = |part: &[u8]| zstd::encode_all(part, 1).unwrap();
    let skippable_frame = vec![0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 7];
    for blob in [[gzip(head), gzip(tail)].concat(), [skippable_frame, zstd(head), zstd(tail)].concat()] {
        assert_eq!(Images::of(&[], &[&blob]).compare().unwrap().files.len(), 2);
    }
}

#[test]
fn what_two_readers_could_take_differently_is_refused() {
    let empty = Layer::default;
    let hidden = empty().file_with_mode("hidden", 0o4755, "").plain();
    for (layer, reason) in [
        (empty().member(EntryType::Directory, b"folder", 0o755, "", &hidden), "content for /folder"),
        (empty().file("a", "").member(EntryType::Link, b"link", 0o644, "a", &hidden), "content for /link"),
        (empty().pax(&[("size", b"0")]).file("outer", &hidden), "two sizes for /outer"),
        (empty().pax(&[("GNU.sparse.name", b"etc/passwd")]).file("decoy", ""), "sparse file"),
        (empty().member(EntryType::XHeader, b"pax", 0, "", b"99 path=x\n").file("a", ""), "malformed pax"),
        (empty().header(EntryType::GNULongName, b"name", 0, "", 1 << 30), "limit of 1 MiB"),
        (empty().file(&"a/".repeat(3000), ""), "limit of 4096 bytes"),
        (empty().member(EntryType::new(b'Z'), b"odd", 0o644, "", b""), "unknown type"),
        (empty().file("app/.wh...", ""), "names nothing"),
        (empty().symlink(".", "/tmp"), "root that is not a folder"),
        (empty().hard_link("link", 0o644, "absent"), "hard link to /absent"),
        (empty().header(EntryType::Regular, b"cut", 0o644, "", 9000), "cannot be read"),
    ] {
        let error = compare(empty(), layer).unwrap_err();
        assert!(error.outcome == Outcome::Refused && error.message.contains(reason), "{reason}: {error:?}");
    }
    let error = Images::of(&[], &[&[b'x'; 2000]]).compare().unwrap_err();
    assert!(error.message.contains("cannot be read"), "{error}");
}

/// The only layer of an image that is saved as an OCI layout.
fn layer_of(layout: &str) -> Vec<u8> {
    let mut files = HashMap::new();
    for entry in tar::Archive::new(std::fs::File::open(corpus::path(layout)).unwrap()).entries().unwrap() {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        files.insert(entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned(), bytes);
    }
    let blob = |descriptor: &Value| &files[&descriptor["digest"].as_str().unwrap()["sha256:".len()..]];
    let mut document: Value = serde_json::from_slice(&files["index.json"]).unwrap();
    while document.get("layers").is_none() {
        document = serde_json::from_slice(blob(&document["manifests"][0])).unwrap();
    }
    blob(&document["layers"][0]).clone()
}

#[test]
#[ignore = "needs the corpus"]
fn real_gzip_and_zstd_layers_of_one_image_hold_the_same_file() {
    let (gzip, zstd) = (layer_of("images/layout-gzip.tar"), layer_of("images/layout-zstd.tar"));
    assert_eq!((gzip[0], zstd[0]), (0x1f, 0x28));
    for layer in [&gzip, &zstd] {
        assert_eq!(
            lines(&Images::of(&[], &[layer]).compare().unwrap()),
            ["Other /README.md is new: a file of 10.9 KiB"]
        );
    }
    assert_eq!(Images::of(&[&gzip], &[&zstd]).compare().unwrap().files, []);
}
