//! Two images' files, compared. The first byte picks what the rest is: raw layers, or two package databases.

#![no_main]

use std::io::Read;
use std::ops::ControlFlow;

use lfreview::error::Result;
use lfreview::image::files::{Downloaded, FileComparison, LayerSource, Limits};
use lfreview::image::{Descriptor, RunConfig, package_version};
use lfreview::plugin::Digest;

/// The files whose content is parsed.
const PARSED: [&str; 8] = [
    "var/lib/dpkg/status",
    "var/lib/dpkg/info/a.list",
    "var/lib/dpkg/status.d/a",
    "var/lib/dpkg/status.d/a.md5sums",
    "lib/apk/db/installed",
    "etc/passwd",
    "etc/shadow",
    "etc/ssl/cert.pem",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, rest @ ..] = data else { return };
    let (first, second) = rest.split_at(rest.len() / 2);
    match choice % 4 {
        0 => compare(Vec::new(), rest.to_vec()),
        1 => compare(with_checksums(first), with_checksums(second)),
        2 => compare(holding(first), holding(second)),
        _ => {
            let (first, second) = (String::from_utf8_lossy(first), String::from_utf8_lossy(second));
            assert_eq!(package_version::compare(&first, &second), package_version::compare(&second, &first).reverse());
        }
    }
});

/// Makes each block a header that a reader accepts, which chance alone seldom would.
fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut layer = Vec::new();
    for block in bytes.chunks_exact(512) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        layer.extend(header.as_bytes());
    }
    layer
}

fn holding(content: &[u8]) -> Vec<u8> {
    let mut layer = tar::Builder::new(Vec::new());
    for path in PARSED {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        layer.append_data(&mut header, path, content).unwrap();
    }
    layer.into_inner().unwrap()
}

struct InMemory([Vec<u8>; 2]);

impl LayerSource for InMemory {
    fn open(&self, layer: &Descriptor) -> Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self.0.iter().find(|blob| Digest::of(blob) == layer.digest).unwrap()[..]))
    }

    fn progress(&self, _: Downloaded) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

fn compare(lower: Vec<u8>, upper: Vec<u8>) {
    let source = InMemory([lower, upper]);
    let layers: [Descriptor; 2] = source.0.each_ref().map(|blob| {
        serde_json::from_value(serde_json::json!({"digest": Digest::of(blob), "size": blob.len()})).unwrap()
    });
    let limits = Limits { expanded: 16 << 20, ..Limits::default() };
    let paths = |old: &[Descriptor], new: &[Descriptor]| {
        let comparison = FileComparison::between(old, new, &RunConfig::default(), &source, limits).ok()?;
        assert!(comparison.files.iter().all(|file| !file.summary().is_empty()));
        Some(comparison.files.into_iter().map(|file| file.path).collect::<std::collections::BTreeSet<_>>())
    };
    // Whichever image is called the old one, the same paths differ.
    for (one, other) in [(&layers[..1], &layers[..]), (&layers[..1], &layers[1..])] {
        assert_eq!(paths(one, other), paths(other, one));
    }
}
