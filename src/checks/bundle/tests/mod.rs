//! A small stack, which each test bends in one way.

mod changes;
mod copies;
mod proxies;

use jiff::civil::date;

use super::*;
use crate::catalogue::Commit;
use crate::catalogue::bundle::{PinStage, Placement};
use crate::plugin::Digest;
use crate::plugin::source::File;
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, codes, files};

const HEAD: &str = r#"schema = 2
profile = [{ id = "orchard", name = "a", description = "b" }, { id = "hedge", name = "a", description = "b", beside = true }]
form = [{ id = "full", name = "a", description = "b", profiles = ["orchard"] }, { id = "bare", name = "a", description = "b", profiles = [] }]
"#;

/// A plugin and how it is pinned. Its digests follow its files.
#[derive(Clone)]
struct Sample {
    pin: Pin,
    files: Files,
}

/// An assembled plugin that meets every rule. Text appended to its manifest lands in its only service.
fn sample(id: &str, port: u16) -> Sample {
    let manifest = PEAR_MANIFEST.replace("pear", id).replace("8100", &port.to_string());
    let manifest = manifest + "reaches = \"\"\nasks_for = \"Nothing.\"\n";
    let pin = Pin {
        id: id.parse().unwrap(),
        origin: format!("https://forge.example/orchard/{id}").parse().unwrap(),
        release: None,
        revision: Commit([0xab; 20]),
        manifest: Digest::of(b""),
        tree: Digest::of(b""),
        placement: Placement::Default { fills: Vec::new(), stage: PinStage::Assembled },
        profile: "orchard".to_owned(),
        last_release: date(2024, 1, 1),
    };
    Sample { pin, files: files(&[("fixtures/up.json", PEAR_RECORDING)]) }.file("plugin.toml", &manifest)
}

fn pear() -> Sample {
    sample("pear", 8100)
}

fn plum() -> Sample {
    sample("plum", 8200)
}

impl Sample {
    fn plugin(&self) -> Plugin {
        Plugin::read(&self.files).unwrap()
    }

    fn text(&self) -> &str {
        str::from_utf8(self.files.0["plugin.toml"].bytes().unwrap()).unwrap()
    }

    /// Changes the copy behind the pin's back.
    fn tampered(mut self, path: &str, file: File) -> Self {
        self.files.0.insert(path.to_owned(), file);
        self
    }

    fn file(self, path: &str, text: &str) -> Self {
        let mut sample = self.tampered(path, regular(text));
        let plugin = sample.plugin();
        sample.pin.manifest = plugin.manifest_digest().unwrap();
        sample.pin.tree = Digest::of_listing(plugin.tree().map(|(path, bytes)| (path, bytes.as_ref())));
        sample
    }

    fn edit(self, from: &str, to: &str) -> Self {
        assert!(self.text().contains(from), "{from}");
        let text = self.text().replace(from, to);
        self.file("plugin.toml", &text)
    }

    fn with(self, lines: &str) -> Self {
        let text = format!("{}{lines}\n", self.text());
        self.file("plugin.toml", &text)
    }

    /// Adds a built service, in which appended text then lands.
    fn with_service(self, id: &str, tag: &str) -> Self {
        self.with(&format!(
            "[[service]]\nid = '{id}'\nname = 'a'\nimage = 'ghcr.io/lemonfiber/{id}'\ndigest = 'd'\ntag = '{tag}'\n\
             criticality = 'optional'\nreaches = ''\nasks_for = 'Nothing.'"
        ))
    }

    fn pinned(mut self, change: impl FnOnce(&mut Pin)) -> Self {
        change(&mut self.pin);
        self
    }

    fn placed(self, stage: PinStage, fills: &[&str]) -> Self {
        let fills = fills.iter().map(|name| name.to_string()).collect();
        self.pinned(|pin| pin.placement = Placement::Default { fills, stage })
    }

    fn installed(self) -> Self {
        let replaces = format!("replaces = '{}'", self.pin.id);
        self.with(&replaces).placed(PinStage::Installed, &[])
    }

    fn offered(self) -> Self {
        self.pinned(|pin| pin.placement = Placement::Offered)
    }

    fn on_lan(self) -> Self {
        self.edit("loopback", "lan")
    }
}

fn regular(text: &str) -> File {
    File::Regular(text.to_owned().into())
}

/// `more` goes above the pins.
fn bundle(more: &str, samples: &[Sample]) -> Bundle {
    let read = |text: &str| Bundle::read(text.as_bytes(), date(2025, 1, 1));
    let text = read(&format!("{HEAD}{more}\n")).0.with_pins(samples.iter().map(|sample| &sample.pin)).unwrap();
    let (bundle, findings) = read(&text);
    assert_eq!(findings, []);
    bundle
}

fn folder(samples: &[Sample]) -> Files {
    let files = samples
        .iter()
        .flat_map(|it| it.files.0.iter().map(|(path, file)| (format!("{}/{path}", it.pin.id), file.clone())));
    Files(files.collect())
}

fn findings(more: &str, samples: &[Sample]) -> Vec<Finding> {
    copies(&bundle(more, samples), &folder(samples)).findings().cloned().collect()
}

fn found(samples: &[Sample]) -> Vec<&'static str> {
    codes(&findings("", samples))
}

fn places(findings: &[Finding]) -> Vec<String> {
    findings.iter().filter_map(Finding::location).collect()
}
