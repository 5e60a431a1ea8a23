//! The catalogue's formats and the small languages inside a manifest. The first byte picks one.

#![no_main]

use lfreview::catalogue::bundle::Bundle;
use lfreview::catalogue::{Commit, Entry, Origin, Target};
use lfreview::checks::bundle::copies;
use lfreview::finding::{Finding, Stage};
use lfreview::plugin::document::Document;
use lfreview::plugin::manifest::recipe::substitutions;
use lfreview::plugin::place::{Finder, Place};
use lfreview::text::{is_hidden, visible};

const TODAY: jiff::civil::Date = jiff::civil::date(2030, 1, 1);
const READERS: [fn(&str); 8] = [place, substitution, origin, sanitiser, entry, target, bundle, proxy];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((choice, rest)) = data.split_first() {
        READERS[usize::from(*choice) % READERS.len()](&String::from_utf8_lossy(rest));
    }
});

/// A place on the first line, and a body after it.
fn place(text: &str) {
    let (written, body) = text.split_once('\n').unwrap_or((text, "{}"));
    if let (Ok(place), Ok(body)) = (written.parse::<Place>(), serde_json::from_str(body)) {
        let _ = Finder::new(&body).find(&place);
    }
}

fn substitution(text: &str) {
    assert!(substitutions(text).all(|name| !name.contains("{{") && !name.contains("}}")));
}

fn origin(text: &str) {
    for origin in text.parse().ok().into_iter().chain(Origin::meant_by(text)) {
        let url = origin.url();
        assert!(url.scheme() == "https" && url.username().is_empty() && url.domain().is_some());
        assert_eq!(url.as_str().parse::<Origin>().unwrap().identity(), origin.identity());
        let entry = Entry::render(&"pear".parse().unwrap(), &origin, Commit([1; 20]));
        let document = Document::parse("plugins/pear.toml", entry.as_bytes(), Stage::Catalogue).unwrap();
        assert_eq!(document.top().key("plugin").key("origin").node().unwrap().as_str(), Some(origin.as_str()));
    }
}

fn sanitiser(text: &str) {
    assert!(!visible(text).chars().any(is_hidden));
}

fn entry(text: &str) {
    let read = |text: &str| Entry::read("plugins/pear.toml", text.as_bytes());
    let (entry, findings) = read(text);
    assert_eq!(entry.is_none(), findings.iter().any(Finding::blocks));
    if let Some(entry) = entry {
        let bumped = read(&entry.bumped_to(Commit([7; 20]))).0.unwrap();
        assert_eq!((bumped.origin, bumped.revision), (entry.origin, Commit([7; 20])));
    }
}

fn target(text: &str) {
    let Ok(document) = Document::parse("targets.toml", text.as_bytes(), Stage::Catalogue) else { return };
    if Target::in_document(&document).is_ok() {
        for next in ["1.2.3".parse().unwrap(), Target::Commit(Commit([7; 20]))] {
            assert_eq!(Target::read(next.written_into(&document).as_bytes()), Ok(next));
        }
    }
}

fn bundle(text: &str) {
    let (bundle, findings) = Bundle::read(text.as_bytes(), TODAY);
    assert!(bundle.has_every_pin() || findings.iter().any(Finding::blocks));
    if let Ok(written) = bundle.with_pins(bundle.pins()) {
        assert!(Bundle::read(written.as_bytes(), TODAY).0.pins().eq(bundle.pins()));
    }
}

/// The same text as each kind of starting file that a proxy may have.
fn proxy(text: &str) {
    let (zeros, origin) = ("0".repeat(64), "https://forge.example/pear");
    let pinned = format!(
        "schema = 2\n[[offered]]\nid = 'pear'\norigin = '{origin}'\nrevision = '{}'\nmanifest = 'sha256:{zeros}'\n\
         tree = 'sha256:{zeros}'\nprofile = 'orchard'\nlast_release = '2024-01-01'",
        Commit([1; 20])
    );
    let manifest = format!("{}provides = ['proxy.front']", include_str!("../../tests/pear/plugin.toml"));
    let starting = ["Caddyfile", "a.json", "a.toml"].map(|name| (format!("pear/config/pear/{name}"), text.to_owned()));
    let files = starting.into_iter().chain([("pear/plugin.toml".to_owned(), manifest)]).collect();
    assert_eq!(copies(&Bundle::read(pinned.as_bytes(), TODAY).0, &files).pins.len(), 1);
}
