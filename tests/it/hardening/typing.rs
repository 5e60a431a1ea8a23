//! Files as people and their editors write them.

use lfreview::plugin::Digest;

use super::*;
use crate::support::world::RECORDING;

#[test]
fn any_layout_of_an_entry_passes_and_a_bump_changes_only_its_digits() {
    let (world, pear) = with_pear();
    let (old, new, origin) = (pear.rev("main"), pear.commit("Second"), origin_of("pear"));
    let layouts = [
        format!(
            "# was {old}\nschema=1\n[plugin]  # here\n  revision   =  'REV'  # read\n  id = 'pear'\norigin='{origin}'"
        ),
        entry("pear", "REV").replace('\n', "\r\n").replace(' ', "\t"),
        format!("\u{feff}{}", entry("pear", "REV")),
        format!("schema = 1\nplugin.id = 'pear'\nplugin.origin = '{origin}'\nplugin.revision = 'REV'\n"),
        format!("schema = 1\nplugin = {{ id = 'pear', origin = '{origin}', revision = '''REV''' }}\n"),
    ];
    for (number, layout) in layouts.iter().enumerate() {
        world.catalogue.write(ENTRY, layout.replace("REV", &old)).commit("style: retype");
        let expected: &[&str] = if layout.starts_with('\u{feff}') { &["byte-order-mark"] } else { &[] };
        assert_eq!(codes(&world.ci(&[], 0), "pear"), expected);
        let branch = format!("bump-{number}");
        world.run(&["bump", "pear", "--branch", &branch]).exits(0);
        let blob = world.catalogue.object("blob", layout.replace("REV", &new));
        assert_eq!(world.catalogue.rev(&format!("{branch}:{ENTRY}")), blob, "{layout}");
    }
}

#[test]
fn any_layout_of_a_manifest_passes_and_its_digest_is_of_the_raw_bytes() {
    let (world, pear) = with_pear();
    let dotted = MANIFEST.replace(
        "request = { method = \"GET\", path = \"/health\" }",
        "request.method = 'GET'\nrequest.path = '/health'",
    );
    for manifest in
        [MANIFEST.replace('\n', "\r\n"), format!("\u{feff}{MANIFEST}"), MANIFEST.replace(" = ", "\t=\t"), dotted]
    {
        assert_ne!(manifest, MANIFEST);
        let report = world.judge_bump(&pear.write("plugin.toml", &manifest).commit("Retype"), 0);
        assert_eq!(subject(&report, "pear")["manifest"], Digest::of(manifest.as_bytes()).to_string());
    }
}

#[test]
fn a_near_miss_is_refused_with_what_to_write() {
    let (world, pear) = with_pear();
    let (revision, origin) = (pear.rev("main"), origin_of("pear"));
    pear.git(&["tag", "v1"]);
    let clean = entry("pear", &revision);
    let digits = "revision = \"<40 hex digits>\"";
    for (path, text, remedy) in [
        (ENTRY, entry("pear", &revision[..7]), digits),
        (ENTRY, entry("pear", "v1"), digits),
        (ENTRY, entry("pear", "main"), digits),
        (ENTRY, entry("pear", &revision.to_uppercase()), &format!("revision = \"{revision}\"")),
        (ENTRY, clean.replace("https://forge.example/", "git@forge.example:"), &format!("origin = \"{origin}\"")),
        ("plugins/Pear.toml", clean.clone(), "`plugins/pear.toml`"),
        ("plugins/pear.yaml", clean.clone(), "`plugins/pear.toml`"),
    ] {
        world.catalogue.branch("typed", |it| {
            it.git(&["rm", "-q", ENTRY]);
            it.write(path, text);
        });
        world.run(&["--ci", "--judge", "built-in", "--base", "main", "--head", "typed"]).exits(1).says(remedy);
    }
    world.run(&["add", "git@forge.example:orchard/plugin-pear"]).exits(1).says(&origin);
}

#[test]
fn what_an_editor_did_to_a_file_is_named() {
    type Slip = fn(&str) -> Vec<u8>;
    let slips: [(Slip, &str); 4] = [
        (|text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
        (|text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(), "UTF-16"),
        (|text| text.replacen('"', "\u{201c}", 1).replacen('"', "\u{201d}", 1).into(), "curly quote"),
        (|text| text.replacen(' ', "\u{a0}", 1).into(), "non-breaking space"),
    ];
    let (world, pear) = with_pear();
    let ci: &[&str] = &["--ci", "--judge", "built-in"];
    let check = &["check", pear.0.to_str().unwrap()];
    for (repo, path, clean, command) in [
        (&world.catalogue, ENTRY, world.catalogue.read(ENTRY), ci),
        (&world.catalogue, "targets.toml", world.catalogue.read("targets.toml"), ci),
        (&pear, "plugin.toml", MANIFEST.to_owned(), check),
        (&pear, "fixtures/up.json", RECORDING.to_owned(), check),
    ] {
        for (slip, cause) in slips {
            repo.write(path, slip(&clean));
            world.run(command).exits(1).says(cause);
        }
        repo.write(path, clean);
    }
}
