//! The catalogue's own rules, whose weight depends on a plugin's role.

use super::testing::{edited, in_a_folder, model, raised, service, with_files};
use super::*;
use crate::catalogue::{PluginId, Target};
use crate::finding::Severity::{self, Error, Warning};
use crate::finding::Stage;
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, codes, pear, plugin};

/// The findings as a folder, as the entry `pear` and as the pin `pear`, in a catalogue that also bundles `fig`.
fn by_role(plugin: &Plugin) -> [Vec<Finding>; 3] {
    let stack = Stack::with_bundled([&model(&PEAR_MANIFEST.replace("pear", "fig"))]);
    let (id, target): (PluginId, Target) = ("pear".parse().unwrap(), "0.16.0".parse().unwrap());
    [PluginRole::Folder, PluginRole::Entry(&id), PluginRole::Pin(&id)].map(|role| {
        let found = judge(plugin, &Context { role, target: Some(&target), ..in_a_folder(&stack) }).findings;
        found.into_iter().filter(|finding| finding.stage == Stage::Catalogue).collect()
    })
}

#[track_caller]
fn assert_weighs(plugin: &Plugin, code: &str, wanted: [Option<Severity>; 3]) {
    for (found, wanted) in by_role(plugin).iter().zip(wanted) {
        let found: Vec<_> = found.iter().map(|finding| (finding.code, finding.severity)).collect();
        assert_eq!(found, Vec::from_iter(wanted.map(|severity| (code, severity))));
    }
}

#[test]
fn the_manifest_has_the_catalogue_s_id_even_if_it_fits_no_model() {
    assert_weighs(&pear(PEAR_MANIFEST), "", [None; 3]);
    for manifest in [&edited(PEAR_MANIFEST, "\"pear\"", "'plum'"), "plugin.id = 'plum'", "plugin.id = 1", ""] {
        assert_weighs(&pear(manifest), "id-mismatch", [None, Some(Error), Some(Error)]);
    }
    assert_eq!(
        by_role(&pear("plugin.id = 'plum'"))[1][0].message,
        "the entry's id is `pear`, but the manifest's is `plum`"
    );
}

#[test]
fn only_a_registered_plugin_is_kept_from_a_bundled_service_s_place() {
    for more in ["replaces = 'pear'", "replaces = 1", &service("sonarr"), &service("fig"), "[[service]]\nid = 'sonarr'"]
    {
        assert_weighs(&pear(&format!("{PEAR_MANIFEST}{more}")), "impersonates-bundle", [None, Some(Error), None]);
    }
    assert_weighs(&pear(&(PEAR_MANIFEST.to_owned() + &service("sonarr-4k"))), "", [None; 3]);
}

#[test]
fn a_target_must_exist_and_should_be_the_catalogue_s() {
    let untargeted = plugin(&[("plugin.toml", PEAR_MANIFEST), ("fixtures/up.json", PEAR_RECORDING)]);
    assert_weighs(&untargeted, "no-targets", [Some(Warning), Some(Error), Some(Error)]);
    for (text, code) in
        [("lemonfiber = '0.15.0'", "other-target"), ("commit = 'main'", "invalid-target"), ("[", "invalid-toml")]
    {
        assert_weighs(&with_files(&[("targets.toml", text.as_bytes())]), code, [Some(Warning); 3]);
    }
    let headed = |release: &str| {
        pear(&format!("#:schema {}\r\n{PEAR_MANIFEST}", release.parse::<Target>().unwrap().schema_url()))
    };
    assert_weighs(&headed("0.16.0"), "", [None; 3]);
    assert_weighs(&headed("0.15.0"), "other-target", [Some(Warning); 3]);
    // With no catalogue, the line is held to the plugin's own target.
    assert_eq!(raised(&testing::judged(&headed("0.15.0")).findings), "other-target");
}

#[test]
fn a_binary_file_in_the_tree_is_unreadable() {
    for bytes in [&b"PK\x03\x04\0"[..], b"caf\xe9"] {
        assert_weighs(
            &with_files(&[("config/pear/a", bytes)]),
            "unreadable-file",
            [Some(Warning), Some(Warning), Some(Error)],
        );
        assert_weighs(&with_files(&[("logo.png", bytes), ("Dockerfile", bytes)]), "", [None; 3]);
    }
}

#[test]
fn what_was_refused_while_reading_is_part_of_the_judgement() {
    assert_eq!(codes(&testing::judged(&plugin(&[])).findings), ["no-manifest"]);
    assert_eq!(codes(&testing::judged(&pear("=")).findings), ["invalid-toml"]);
}
