//! The demo's plugins are what the demo says they are.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::civil::date;
use lfreview::catalogue::Commit;
use lfreview::catalogue::bundle::{Bundle, Pin, PinStage, Placement};
use lfreview::checks::bundle::{copies, release_for};
use lfreview::checks::{Context, PluginRole, Stack, judge};
use lfreview::finding::Severity;
use lfreview::plugin::Plugin;
use lfreview::plugin::manifest::service::Bind;
use lfreview::plugin::source::Files;

use crate::support::folder;

const PINNED: [(&str, &str, PinStage, &str); 3] = [
    ("cellar", "media.serve", PinStage::Assembled, "media"),
    ("press", "archive.extract", PinStage::Installed, "tidy"),
    ("sieve", "indexer.proxy", PinStage::Assembled, "search"),
];

fn asset(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/demo").join(path)
}

/// Each revision, laid over those before it.
fn revisions(id: &str) -> Vec<Plugin> {
    let layers = (1..).map(|number| asset(&format!("plugins/{id}/{number}"))).take_while(|layer| layer.is_dir());
    let mut files = Files::default();
    let revisions = layers.map(|layer| {
        let mut changed = folder::files(&layer, "").0;
        assert!(changed.remove("SUBJECT").is_some() && !changed.is_empty(), "{layer:?}");
        for (path, file) in changed {
            assert_ne!(files.0.insert(path.clone(), file.clone()), Some(file), "{layer:?} repeats {path}");
        }
        assert!(files.0.contains_key("README.md"), "{layer:?}");
        Plugin::read(&files).unwrap()
    });
    revisions.collect()
}

#[test]
fn only_the_intended_faults_are_found() {
    let pinned: Vec<_> = PINNED.iter().flat_map(|(id, ..)| revisions(id)).collect();
    let stack = Stack::with_bundled(pinned.iter().filter_map(Plugin::manifest));
    let target = "0.16.0".parse().unwrap();

    let mut faults = BTreeSet::new();
    for entry in fs::read_dir(asset("plugins")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let id = name.parse().unwrap();
        let role = if stack.is_bundled(&name) { PluginRole::Pin(&id) } else { PluginRole::Entry(&id) };
        for (number, plugin) in (1..).zip(revisions(&name)) {
            let judgement = judge(&plugin, &Context::new(role, &stack, Some(&target)));
            let findings = judgement.findings.iter().filter(|finding| finding.severity != Severity::Note);
            faults.extend(findings.map(|finding| format!("{id} {number}: {}", finding.code)));
        }
    }
    assert_eq!(Vec::from_iter(faults), ["medlar 2: proof-failed", "sloe 2: undeclared-flow"]);
}

#[test]
fn only_the_readme_commits_leave_the_tree_as_it_was() {
    let moves =
        |id| revisions(id).windows(2).map(|pair| pair[0].tree_digest() != pair[1].tree_digest()).collect::<Vec<_>>();
    assert_eq!(moves("fig"), [true, false, true]);
    assert_eq!(moves("date"), [false]);
    assert_eq!(["plum", "pear", "medlar", "sloe", "cellar", "press"].map(moves), [[true]; 6]);
}

#[test]
fn pear_widens_and_weakens() {
    let said = revisions("pear").into_iter().map(|plugin| {
        let manifest = plugin.manifest().unwrap();
        let pairs = manifest.recipes.iter().flat_map(|recipe| &recipe.pairs);
        let flows: String = pairs.map(|pair| format!("{} to {}", pair.value, pair.to)).collect();
        (manifest.services[0].bind, flows, manifest.proofs.iter().all(|proof| proof.expect.json.is_some()))
    });
    let expected =
        [(Some(Bind::Loopback), String::new(), true), (Some(Bind::Lan), "pin to sync.example.org".into(), false)];
    assert_eq!(Vec::from_iter(said), expected);
}

#[test]
fn the_bundle_holds_at_the_first_and_at_the_last_revisions() {
    let today = date(2025, 1, 1);
    let (head, _) = Bundle::read(&fs::read(asset("bundle-head.toml")).unwrap(), today);
    for (index, press_release) in [(0, "0.15.0"), (1, "0.16.0")] {
        let mut files = Vec::new();
        let pins = PINNED.map(|(id, fills, stage, profile)| {
            let plugin = revisions(id).into_iter().take(index + 1).next_back().unwrap();
            files.extend(plugin.tree().map(|(path, bytes)| (format!("{id}/{path}"), bytes.clone())));
            Pin {
                id: id.parse().unwrap(),
                origin: format!("https://forge.example/orchard/plugin-{id}").parse().unwrap(),
                release: release_for(plugin.manifest().unwrap()).unwrap(),
                revision: Commit([1; 20]),
                manifest: plugin.manifest_digest().unwrap(),
                tree: plugin.tree_digest().unwrap(),
                placement: Placement::Default { fills: vec![fills.to_owned()], stage },
                profile: profile.to_owned(),
                last_release: today,
            }
        });
        assert_eq!(pins.clone().map(|pin| pin.release), [None, press_release.parse().ok(), None]);
        let (bundle, mut findings) = Bundle::read(head.with_pins(&pins).unwrap().as_bytes(), today);
        findings.extend(copies(&bundle, &Files::from_iter(files)).findings().cloned());
        assert_eq!(findings, []);
    }
}
