//! What is downloaded, what is kept, and when it stops.

use std::io::{self, Read};
use std::ops::ControlFlow;

use lfreview::error::Result;
use lfreview::finding::Outcome;
use lfreview::image::Descriptor;
use lfreview::image::files::{Downloaded, FileComparison, LayerSource, Limits};
use tar::EntryType;

use super::{Images, lines};
use crate::support::layer::Layer;

fn base() -> Vec<u8> {
    Layer::default().file("app/settings", "a = 1\n").file("usr/lib/data", "data").gzip()
}

#[test]
fn a_shared_base_is_left_unread_when_it_cannot_matter() {
    let (base, [old, new]) = (base(), ["1\n", "2\n"].map(|text| Layer::default().file("app/main", text).gzip()));
    let images = Images::of(&[&base, &old], &[&base, &new]);
    let comparison = images.compare().unwrap();
    assert_eq!(comparison.files[0].texts(), Some(("1\n".into(), "2\n".into())));
    assert_eq!([&base, &old, &new].map(|blob| images.times_opened(blob)), [0, 1, 1]);
    assert_eq!(comparison.downloaded_bytes, (old.len() + new.len()) as u64);

    let same = Images::of(&[&base, &old], &[&base, &old]);
    assert_eq!(same.compare().unwrap(), FileComparison::default());
}

#[test]
fn a_layer_that_both_images_have_is_read_once() {
    let (base, top) = (base(), Layer::default().file("app/settings", "a = 22\n").gzip());
    let images = Images::of(&[&base], &[&base, &top]);
    assert_eq!(images.compare().unwrap().files[0].texts(), Some(("a = 1\n".into(), "a = 22\n".into())));
    assert_eq!(images.times_opened(&base), 1);

    let other_base = Layer::default().file("usr/lib/data", "newer").gzip();
    let rebased = Images::of(&[&base, &top], &[&other_base, &top]);
    assert_eq!(lines(&rebased.compare().unwrap()), ["Other /usr/lib/data changes, 5 B (was 4 B)"]);
    assert_eq!(rebased.times_opened(&top), 1);
}

#[test]
fn changed_text_that_was_crowded_out_is_read_again_and_the_bound_holds() {
    let crowd =
        (0..100).fold(Layer::default(), |layer, number| layer.file(&format!("app/{number}"), format!("{number:1000}")));
    let [old, new] = ["1", "2"]
        .map(|text| crowd.clone().file("app/large", text.repeat(6000)).file("app/small", text.repeat(1000)).gzip());
    let images = Images { limits: Limits { text: 5000, ..Limits::default() }, ..Images::of(&[&old], &[&new]) };
    let comparison = images.compare().unwrap();
    let kept: Vec<_> = comparison.files.iter().map(|file| (&*file.path, file.texts().is_some())).collect();
    assert_eq!(kept, [("/app/large", false), ("/app/small", true)]);
    assert_eq!(images.times_opened(&new), 2);
}

#[test]
fn cancelling_stops_the_download() {
    let large = Layer::default().file("large", vec![0; 4 << 20]).plain();
    let error = Images { patience: Some(1 << 20), ..Images::of(&[], &[&large]) }.compare().unwrap_err();
    assert_eq!((error.outcome, &*error.message), (Outcome::Undecided, "the comparison was cancelled"));
}

#[test]
fn each_limit_refuses_and_is_named() {
    let usual = Limits::default();
    let three = Layer::default().file("a", "1").file("b", "2").file("c", "3").gzip();
    let deep = Layer::default().file(&format!("{}file", "a/".repeat(50)), "").gzip();
    let zeros = Layer::default().file("a", vec![0; 600_000]).file("b", vec![0; 600_000]).zstd();
    let announced = Layer::default().header(EntryType::Regular, b"huge", 0o644, "", 4 << 30).gzip();
    for (layers, limits, message) in [
        (vec![&three[..]; 257], usual, "257 layers, over the limit of 256"),
        (vec![&three], Limits { download: 10, ..usual }, "over the limit of 10 B"),
        (vec![&three], Limits { files: 2, ..usual }, "limit of 2 files"),
        (vec![&deep], Limits { files: 20, ..usual }, "limit of 20 files"),
        (vec![&deep], Limits { header_bytes: 20, ..usual }, "names and attributes are over the limit of 20 B"),
        (vec![&zeros], Limits { expanded: 1 << 20, ..usual }, "expand past the limit of 1.0 MiB"),
        (vec![&zeros], Limits { free_expansion: 1 << 20, ..usual }, "expands past its limit"),
        (vec![&announced], usual, "expands past its limit of 1.0 GiB"),
    ] {
        let error = Images { limits, ..Images::of(&[], &layers) }.compare().unwrap_err();
        assert!(error.outcome == Outcome::Refused && error.message.contains(message), "{message}: {error:?}");
    }
}

/// Serves a whole archive, and only then says that its digest was wrong.
struct Tampered(Images);

impl Read for &Tampered {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("its bytes are not its digest"))
    }
}

impl LayerSource for Tampered {
    fn open(&self, layer: &Descriptor) -> Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.0.open(layer)?.chain(self)))
    }

    fn progress(&self, _: Downloaded) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[test]
fn nothing_is_reported_from_a_layer_that_fails_at_its_very_end() {
    let layer = Layer::default().file("a", "1");
    for blob in [layer.clone().gzip(), layer.clone().zstd(), [layer.plain(), vec![0; 1 << 20]].concat()] {
        let source = Tampered(Images::of(&[], &[&blob]));
        let error = FileComparison::between(&[], &source.0.new, &source.0.run, &source, Limits::default()).unwrap_err();
        assert!(error.message.ends_with("its bytes are not its digest"), "{error}");
    }
}
