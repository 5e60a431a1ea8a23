use super::*;
use crate::finding::{Outcome, Stage};
use crate::plugin::source::Kind;

const FENCE: &str = "[fence]\nimage = 'ghcr.io/lemonfiber/fence'\ntag = '1.0.0'\n\
    digest = 'sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff'";

fn own_software(sample: Sample) -> Sample {
    sample
        .edit("https://forge.example/", "https://github.com/lemonfiber/")
        .edit("registry.example/orchard", "ghcr.io/lemonfiber")
}

fn released(sample: Sample, release: &str) -> Sample {
    sample.pinned(|pin| pin.release = release.parse().ok())
}

#[test]
fn plugins_that_keep_the_contract_pass() {
    let check = "[[contribution]]\nat = 'doctor.check'\nid = 'pear:a'\nfires_on = 'fixtures/down.json'";
    let adapted = pear().installed().with_service("pear-adapter", "1.2.0").with("speaks = ['fruit.serve@1']");
    for (index, sample) in [
        pear(),
        pear().file("config/pear/.env", "A=1\n").file("conformance/a@1/b.json", "{}"),
        pear().with(check),
        released(adapted.placed(PinStage::Installed, &["fruit.serve"]), "1.2.0"),
        pear().edit("\"optional\"", "'critical'").with("shape = 'egress-guard'"),
        pear().edit("[\"full\"]", "['full', 'bare']").pinned(|pin| pin.profile = "hedge".to_owned()),
        pear().edit("MIT", "GPL-3.0-or-later"),
        pear().edit("MIT", "Proprietary").offered(),
        own_software(pear()).edit("MIT", "Hippocratic-3.0"),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(findings("", &[sample, plum()]), [], "sample {index}");
    }
    assert_eq!(findings(FENCE, &[pear().with("network = { fenced = true }")]), []);
}

#[test]
fn each_rule_on_one_copy_refuses_what_it_exists_to_refuse() {
    let probe = "[[claim]]\ncapability = 'a'\nprobe = [{ id = 'b', expect = {}, fixture = 'fixtures/up.json' }]";
    let link = || File::Irregular(Kind::Symlink);
    let cases = [
        (pear().tampered("fixtures/up.json", regular("{}")), "copy-digest"),
        (pear().pinned(|pin| pin.manifest = pin.tree), "copy-digest"),
        (pear().file("plugin.toml", "["), "invalid-toml"),
        (pear().tampered("plugin.toml", link()), "not-a-regular-file"),
        (pear().tampered("fixtures/up.json", link()), "not-a-regular-file"),
        (pear().tampered("fixtures/up.json", File::TooLarge), "too-large"),
        (pear().tampered("fixtures/stale.json", regular("{}")), "copy-stray"),
        (pear().tampered("targets.toml", regular("")), "copy-stray"),
        (pear().tampered("config/plum/a", link()), "copy-stray"),
        (pear().file("config/pear/a.db", "SQLite\0"), "copy-binary"),
        (pear().edit("[plugin]\nid = \"pear\"", "[plugin]\nid = 'fig'"), "pin-id"),
        (pear().with_service("pear-db", "1"), "pin-assembled"),
        (pear().edit("[[service]]\nid = \"pear\"", "[[service]]\nid = 'fig'"), "pin-assembled"),
        (pear().with("speaks = ['a@1']"), "pin-assembled"),
        (pear().with(probe), "pin-assembled"),
        (pear().placed(PinStage::Installed, &[]), "pin-installed"),
        (pear().installed().with("api = { kind = 'a', key_source = 'b' }"), "pin-installed"),
        (pear().with("replaces = 'plum'"), "pin-replaces"),
        (pear().installed().offered(), "pin-replaces"),
        (pear().edit("reaches = \"\"", ""), "pin-undisclosed"),
        (pear().edit("Nothing.", " "), "pin-undisclosed"),
        (pear().edit("\"optional\"", "'critical'"), "pin-critical"),
        (pear().with("provides = ['a']").placed(PinStage::Assembled, &["a", "b"]), "pin-fills"),
        (pear().edit("[\"full\"]", "['full', 'bare']"), "pin-forms"),
        (pear().edit("[\"full\"]", "['full', 'full']"), "pin-forms"),
        (pear().pinned(|pin| pin.profile = "hedge".to_owned()), "pin-forms"),
        (pear().edit("MIT", "mit"), "pin-licence"),
        (pear().edit("MIT", "MIT+"), "pin-licence"),
        (pear().edit("MIT", "MIT OR Apache-2.0"), "pin-licence"),
        (pear().edit("MIT", "GPL-3.0"), "pin-licence"),
        (pear().edit("MIT", "BUSL-1.1"), "pin-licence"),
        (pear().edit("MIT", "Hippocratic-3.0"), "pin-licence"),
        (own_software(pear()), "pin-licence"),
        (released(pear(), "1.0.0"), "pin-release"),
        (released(pear().installed().with_service("pear-adapter", "1.1.0"), "1.2.0"), "pin-release"),
        (pear().with("network = { fenced = true }"), "pin-fence"),
    ];
    for (index, (sample, code)) in cases.into_iter().enumerate() {
        let samples = [sample, plum()];
        let copies = copies(&bundle("", &samples), &folder(&samples));
        let findings = &copies.pins[&samples[0].pin.id].findings;
        assert_eq!((codes(findings), copies.findings().count()), (vec![code], 1), "case {index}: {copies:#?}");
        assert_eq!((Outcome::of(findings), findings[0].stage), (Outcome::Refused, Stage::Bundle));
        assert!(places(findings)[0].starts_with("bundle/"), "{findings:?}");
    }
}

#[test]
fn findings_point_into_the_catalogue() {
    let sample = pear().edit("MIT", "?").tampered("fixtures/up.json", regular(""));
    assert_eq!(places(&findings("", &[sample])), ["bundle/bundle.toml:10", "bundle/plugins/pear/plugin.toml:10"]);
}

#[test]
fn a_manifest_that_cannot_be_read_never_passes() {
    let findings = findings("", &[pear().edit("8100", "'eighty'")]);
    assert_eq!((codes(&findings), Outcome::of(&findings)), (vec!["copy-unread"], Outcome::Undecided));
}

#[test]
fn pins_and_copies_pair_one_to_one() {
    let mut files = folder(&[plum()]);
    files.0.insert(".gitkeep".to_owned(), regular(""));
    files.0.insert("README.md".to_owned(), regular("a"));
    files.0.insert("Fig/plugin.toml".to_owned(), regular("a"));
    files.0.insert("pear".to_owned(), File::Irregular(Kind::Symlink));
    let copies = copies(&bundle("", &[pear()]), &files);
    let all: Vec<_> = copies.findings().cloned().collect();
    assert_eq!(codes(&all), ["copy-missing", "copy-stray", "copy-stray", "copy-stray", "copy-unpinned"]);
    assert_eq!(places(&copies.whole), ["Fig", "README.md", "pear", "plum"].map(|it| format!("bundle/plugins/{it}")));
}

#[test]
fn no_two_plugins_take_one_service_id_port_or_hostname() {
    let named = |sample: Sample, name: &str| sample.on_lan().with(&format!("[[wiring]]\nhostname = '{name}'"));
    assert_eq!(found(&[pear().installed().with_service("plum", "1"), plum()]), ["shared-service"]);
    assert_eq!(found(&[pear(), sample("plum", 8100).on_lan()]), ["shared-port"]);
    assert_eq!(found(&[pear().with("publish = [{ port = 8200 }]"), plum()]), ["shared-port"]);
    assert_eq!(found(&[named(pear(), "fruit"), named(plum(), "fruit")]), ["shared-hostname"]);
    assert_eq!(found(&[named(pear(), "plum"), plum().on_lan()]), ["shared-hostname"]);
    assert!(found(&[named(pear(), "plum"), plum()]).is_empty());
    assert!(found(&[named(pear(), "plum"), named(plum(), "pear")]).is_empty());
}

#[test]
fn an_offered_plugin_may_share_a_port_but_hides_no_clash() {
    let apple = sample("apple", 8100).offered();
    let outcome = |samples: &[Sample]| Outcome::of(&findings("", samples));
    assert_eq!(found(&[apple.clone(), pear()]), ["shared-port"]);
    assert_eq!(outcome(&[apple.clone(), pear()]), Outcome::Passed);
    assert_eq!(outcome(&[apple.clone(), pear(), sample("plum", 8100)]), Outcome::Refused);
    assert_eq!(outcome(&[apple.with_service("plum", "1"), plum()]), Outcome::Refused);
}

#[test]
fn a_wiring_joins_an_ask_to_a_service_that_offers_it() {
    let asking = |more: &str| plum().with(&format!("[[ask]]\ncapability = 'fruit.serve'\n{more}"));
    let serving = pear().installed().with_service("pear-adapter", "1").with("speaks = ['fruit.serve@1']");
    let wired = |link: &str, samples: &[Sample]| codes(&findings(&format!("[[wiring]]\nwhy = 'a'\n{link}"), samples));
    let asks = |filler: &str| format!("by = 'plum'\nasks = 'fruit.serve'\nfilled_by = '{filler}'");
    let both = [serving.clone(), asking("")];

    assert!(wired(&asks("pear-adapter"), &both).is_empty());
    assert!(wired("by = 'plum'\nto = 'pear'", &both).is_empty());
    assert_eq!(wired("by = 'fig'\nto = 'sloe'", &both), ["wiring-unknown-service"; 2]);
    assert_eq!(wired(&asks("fig"), &both), ["wiring-unknown-service"]);
    assert_eq!(wired(&asks("pear"), &both), ["wiring-unoffered"]);
    assert_eq!(
        wired(&asks("pear"), &[pear().with("provides = ['fruit.serve']").offered(), asking("")]),
        ["wiring-unoffered"]
    );
    for asker in [plum(), asking("each = true"), asking("service = 'pear'")] {
        assert_eq!(wired(&asks("pear-adapter"), &[serving.clone(), asker]), ["wiring-unasked"]);
    }
    // The service may be in the manifest that cannot be read.
    assert_eq!(wired("by = 'plum'\nto = 'pear'", &[pear().file("plugin.toml", "["), plum()]), ["invalid-toml"]);
}

#[test]
fn each_path_that_differs_from_the_origin_is_named() {
    let origin = pear().file("config/pear/a.ini", "a\nb\n").file("config/pear/b.ini", "b\n");
    let published = origin.clone().file("README.md", "a").file("targets.toml", "").plugin();
    assert_eq!(against_origin(&origin.pin, &origin.files, &published), []);

    let copy = pear().file("config/pear/a.ini", "a\nc\n").file("config/pear/c.ini", "c\n");
    let findings = against_origin(&copy.pin, &copy.files, &published);
    assert_eq!(codes(&findings), ["copy-differs"; 3]);
    assert_eq!(
        places(&findings),
        ["a.ini:2", "b.ini", "c.ini"].map(|it| format!("bundle/plugins/pear/config/pear/{it}"))
    );

    let linked = origin.clone().tampered("config/pear/c.ini", File::Irregular(Kind::Symlink)).plugin();
    assert_eq!(codes(&against_origin(&origin.pin, &origin.files, &linked)), ["copy-differs"]);
}

#[test]
fn a_service_may_not_run_the_image_that_its_dockerfile_starts_from() {
    for (image, dockerfile, refused) in [
        ("orchard/pear", "FROM orchard/pear:1@sha256:ab", true),
        ("orchard/pear", "FROM rust AS build\nfrom --platform=$P \\\n# why\n  docker.io/orchard/pear:1\r\nRUN a", true),
        ("orchard/pear", "FROM orchard/pear AS Base\nFROM rust\nFROM base", true),
        ("registry.example:5000/pear", "FROM registry.example:5000/pear", true),
        ("orchard/pear", "FROM orchard/pear AS base\nFROM scratch\n# FROM orchard/pear", false),
        ("ghcr.io/lemonfiber/pear", "FROM ghcr.io/lemonfiber/pear:1", false),
    ] {
        let copy = pear().edit("registry.example/orchard/pear", image);
        let findings = against_origin(&copy.pin, &copy.files, &copy.clone().file("Dockerfile", dockerfile).plugin());
        assert_eq!(codes(&findings), Vec::from_iter(refused.then_some("pin-base-image")), "{dockerfile}");
    }
}

#[test]
fn the_release_is_the_built_images_one_tag() {
    let release = |tags: &[&str]| {
        let sample = tags.iter().fold(pear(), |sample, tag| sample.with_service("built", tag));
        release_for(sample.plugin().manifest().unwrap()).map(|release| release.map(|it| it.to_string()))
    };
    assert_eq!(release(&[]), Ok(None));
    assert_eq!(release(&["0.16.0", "0.16.0"]), Ok(Some("0.16.0".to_owned())));
    assert_eq!(release(&["main-0123456789ab", "main-ba9876543210"]), Ok(None));
    for tags in [&["latest"][..], &["0.15.0", "0.16.0"], &["0.16.0", "main-0123456789ab"]] {
        assert!(release(tags).unwrap_err().message.contains(tags[0]));
    }
}
