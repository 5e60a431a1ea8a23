use jiff::civil::date;
use proptest::prelude::*;

use super::*;
use crate::catalogue::Commit;
use crate::finding::Outcome;
use crate::plugin::Digest;
use crate::testing::codes;

const TODAY: Date = date(2025, 6, 1);

const HEAD: &str = r#"# Free text, kept as it is.
schema = 2

[[profile]]
id = 'orchard'
name = "Orchard"
description = "Trees"
protocol = "usenet"

[[profile]]
id = "hedge"
name = "Hedge"
description = "Around the trees"
beside = true

[[form]]
id = "full"
name = "Full"
description = "Everything"
profiles = ["orchard"]
composable = false

[[wiring]]
by = "plum"
asks = "fruit.serve"
filled_by = "pear"
why = "Pears keep"

[[wiring]]
by = "sloe"
to = "fig"
why = "By name"

[[removed]]
id = "medlar"
removed_in = "0.2.0"
reason = "Gone soft"
replaced_by = "pear"

[fence]
image = "ghcr.io/lemonfiber/fence"
tag = "main-0123456789ab"
digest = "sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"

"#;

const PINS: &str = r#"[[plugin]]
id           = "pear"
origin       = "https://forge.example/orchard/plugin-pear"
release      = "1.4.0"
revision     = "1111111111111111111111111111111111111111"
manifest     = "sha256:2222222222222222222222222222222222222222222222222222222222222222"
tree         = "sha256:3333333333333333333333333333333333333333333333333333333333333333"
fills        = ["fruit.serve", "fruit.count"]
stage        = "installed"
profile      = "orchard"
last_release = "2025-06-01"

[[offered]]
id           = "apple"
origin       = "https://forge.example/orchard/plugin-apple"
revision     = "4444444444444444444444444444444444444444"
manifest     = "sha256:5555555555555555555555555555555555555555555555555555555555555555"
tree         = "sha256:6666666666666666666666666666666666666666666666666666666666666666"
profile      = "hedge"
last_release = "2024-02-29"
"#;

fn read(text: &str) -> (Bundle, Vec<Finding>) {
    Bundle::read(text.as_bytes(), TODAY)
}

fn edited(from: &str, to: &str) -> String {
    let text = format!("{HEAD}{PINS}");
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1)
}

fn id(text: &str) -> PluginId {
    text.parse().unwrap()
}

#[test]
fn a_sound_bundle_reads_whole_and_renders_as_it_was() {
    let text = format!("{HEAD}{PINS}");
    let (bundle, findings) = read(&text);
    assert_eq!(findings, []);
    assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), text);
    let pear = bundle.pin(&id("pear")).unwrap();
    assert_eq!((pear.fills().len(), pear.stage()), (2, Some(PinStage::Installed)));
    assert_eq!(bundle.pin(&id("apple")).unwrap().placement, Placement::Offered);
    assert_eq!(bundle.line_of(&pear.id, "revision"), Some(49));
    assert_eq!((bundle.wirings.len(), bundle.has_fence, bundle.has_every_pin()), (2, true, true));
    assert_eq!(bundle.forms_of("hedge"), Some(&BTreeSet::from(["full".into()])));
}

#[test]
fn each_rule_refuses_what_it_exists_to_refuse() {
    let second_wiring = "by = \"sloe\"\nto = \"fig\"";
    let again = |table: &str| format!("{table}\n\n[fence]");
    #[rustfmt::skip]
    let cases: &[(&str, &str, &str)] = &[
        ("schema = 2", "schema = ", "invalid-toml"),
        ("schema = 2", "", "bundle-schema"),
        ("schema = 2", "schema = true", "bundle-schema"),
        ("schema = 2", "schema = 2.0", "bundle-schema"),
        ("schema = 2", "schema = 3", "bundle-schema"),
        ("[[removed]]", "[removed]", "bundle-bad-value"),
        ("[fence]", "[[fence]]", "bundle-bad-value"),
        ("name = \"Orchard\"", "", "bundle-missing-field"),
        ("why = \"By name\"", "", "bundle-missing-field"),
        ("stage        = \"installed\"\n", "", "bundle-missing-field"),
        ("\"Trees\"", "\" \"", "bundle-bad-value"),
        ("\"Gone soft\"", "7", "bundle-bad-value"),
        ("[fence]", &again("[[profile]]\nid = 'hedge'\nname = 'a'\ndescription = 'b'"), "bundle-duplicate"),
        ("[fence]", &again("[[form]]\nid = 'full'\nname = 'a'\ndescription = 'b'\nprofiles = []"), "bundle-duplicate"),
        ("[fence]", &again("[[removed]]\nid = 'medlar'\nremoved_in = 'a'\nreason = 'b'"), "bundle-duplicate"),
        ("\"apple\"", "\"pear\"", "bundle-duplicate"),
        ("\"usenet\"", "\"ftp\"", "bundle-bad-value"),
        ("beside = true", "protocol = 'usenet'", "bundle-duplicate"),
        ("[\"orchard\"]", "[\"meadow\"]", "bundle-unknown-profile"),
        ("[\"orchard\"]", "[\"hedge\"]", "bundle-beside-in-form"),
        ("[\"orchard\"]", "\"orchard\"", "bundle-bad-value"),
        ("composable = false", "composable = 'no'", "bundle-bad-value"),
        ("\"medlar\"", "\"apple\"", "bundle-bad-removal"),
        ("replaced_by = \"pear\"", "replaced_by = \"fig\"", "bundle-bad-removal"),
        ("to = \"fig\"", "", "bundle-bad-wiring"),
        ("to = \"fig\"", "to = 'fig'\nasks = 'a'\nfilled_by = 'b'", "bundle-bad-wiring"),
        ("to = \"fig\"", "to = 'fig'\nfilled_by = 'b'", "bundle-bad-wiring"),
        ("filled_by = \"pear\"", "", "bundle-bad-wiring"),
        ("to = \"fig\"", "to = 'sloe'", "bundle-bad-wiring"),
        ("filled_by = \"pear\"", "filled_by = 'plum'", "bundle-bad-wiring"),
        (second_wiring, "by = 'plum'\nasks = 'fruit.serve'\nfilled_by = 'fig'", "bundle-duplicate"),
        ("[fence]", &again("[[wiring]]\nby = 'sloe'\nto = 'fig'\nwhy = 'a'"), "bundle-duplicate"),
        ("\"apple\"", "\"Apple\"", "bundle-bad-value"),
        ("https://forge.example/orchard/plugin-apple", "git@forge.example:a/b", "bundle-bad-value"),
        ("plugin-apple", "Plugin-Pear.git/", "bundle-shared-origin"),
        (&"4".repeat(40), "main", "bundle-bad-value"),
        ("\"1.4.0\"", "\"v1.4.0\"", "bundle-bad-value"),
        ("sha256:22", "sha256:", "bundle-bad-value"),
        ("sha256:33", "sha512:33", "bundle-bad-value"),
        ("fruit.count", "fruit.serve", "bundle-duplicate"),
        ("fruit.count", "", "bundle-bad-value"),
        ("\"installed\"", "\"planted\"", "bundle-bad-value"),
        ("profile      = \"hedge\"", "fills        = []\nprofile      = \"hedge\"", "bundle-bad-value"),
        ("profile      = \"hedge\"", "profile      = \"meadow\"", "bundle-unknown-profile"),
        ("\"2024-02-29\"", "2024-02-29", "bundle-bad-value"),
        ("2024-02-29", "2023-02-29", "bundle-bad-value"),
        ("2024-02-29", "20240229", "bundle-bad-value"),
        ("2024-02-29", "2024-02-29T10:00", "bundle-bad-value"),
        ("2025-06-01", "2025-06-02", "bundle-future-release"),
        ("id           = \"pear\"", "id = \"pear\"", "bundle-not-canonical"),
        ("\"installed\"", "'installed'", "bundle-not-canonical"),
        ("\n[[offered]]", "# Why\n[[offered]]", "bundle-not-canonical"),
        ("[[plugin]]", "[[ plugin ]]", "bundle-not-canonical"),
        ("2024-02-29\"\n", "2024-02-29\"", "bundle-not-canonical"),
        ("2024-02-29\"\n", "2024-02-29\"\n\n", "bundle-not-canonical"),
        ("lemonfiber/fence", "orchard/fence", "bundle-bad-value"),
        ("main-0123456789ab", "latest", "bundle-bad-value"),
        ("sha256:ff", "sha256:FF", "bundle-bad-value"),
    ];
    for (from, to, code) in cases {
        let (_, findings) = read(&edited(from, to));
        assert_eq!(codes(&findings), [*code], "{from} -> {to}: {findings:#?}");
        let finding = &findings[0];
        assert_eq!((Outcome::of(&findings), finding.stage), (Outcome::Refused, Stage::Bundle));
        assert!(finding.path.as_deref() == Some(BUNDLE_FILE) && finding.line.is_some(), "{finding:?}");
    }
}

#[test]
fn pins_out_of_order_are_refused_with_the_line_expected() {
    let (pear, apple) = PINS.split_once("\n\n").unwrap();
    let (bundle, findings) = read(&format!("{HEAD}{apple}\n{pear}\n"));
    assert!(findings[0].message.ends_with("expected `[[plugin]]`, found `[[offered]]`"), "{findings:?}");
    assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), format!("{HEAD}{PINS}"));
}

#[test]
fn every_fault_is_reported_in_one_pass_and_the_rest_is_kept() {
    let text = edited("\"Trees\"", "''").replace("sha256:55", "").replace("stage        =", "stage =");
    let (bundle, findings) = read(&text);
    let found: Vec<_> = findings.iter().map(|finding| (finding.code, finding.line.unwrap())).collect();
    assert_eq!(found, [("bundle-bad-value", 7), ("bundle-not-canonical", 53), ("bundle-bad-value", 61)]);
    assert_eq!(bundle.pins().map(|pin| pin.id.as_str()).collect::<Vec<_>>(), ["pear"]);
    assert!(bundle.names("apple") && !bundle.has_every_pin());
}

#[test]
fn what_this_version_does_not_know_is_named_and_undecided() {
    for (text, name) in [
        (edited("[fence]", "[gate]"), "`gate`"),
        (edited("beside = true", "colour = 'red'"), "`colour` of profile `hedge`"),
        (edited("stage  ", "signed       = true\nstage  "), "`signed` of plugin `pear`"),
        (format!("{HEAD}{PINS}\n[[retired]]\nid = \"fig\"\n"), "`retired`"),
        ("schema = 1\nplugin = []\n".to_owned(), "schema 1 bundle"),
    ] {
        let (_, findings) = read(&text);
        assert_eq!((findings.len(), Outcome::of(&findings)), (1, Outcome::Undecided), "{findings:?}");
        assert!(findings[0].message.contains(name), "{findings:?}");
    }
}

#[test]
fn line_endings_a_byte_order_mark_and_size_are_named() {
    let (bundle, findings) = read(&format!("{HEAD}{PINS}").replace('\n', "\r\n"));
    assert_eq!((codes(&findings), bundle.pins().count()), (vec!["bundle-crlf"], 2));
    assert_eq!(read(&(HEAD.replace('\n', "\r\n") + PINS)).1, []);

    let marked = format!("\u{feff}{HEAD}{PINS}");
    let (bundle, findings) = read(&marked);
    assert_eq!(codes(&findings), ["byte-order-mark"]);
    assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), marked);

    assert_eq!(codes(&read(&" ".repeat(9 << 20)).1), ["too-large"]);
}

#[test]
fn a_rewrite_that_would_lose_something_is_refused() {
    for text in [
        edited("schema = 2", "schema ="),
        edited("schema = 2", "schema = 1"),
        edited("sha256:55", ""),
        edited("\"1.4.0\"", "\"v1\""),
        edited("\"apple\"", "\"pear\""),
        edited("[[offered]]", "[offered]"),
        edited("stage  ", "signed = true\nstage  "),
        edited("profile      = \"hedge\"", "stage = 'installed'\nprofile = \"hedge\""),
        edited("\n[[offered]]", "# Held back on purpose.\n[[offered]]"),
        edited("[[plugin]]", "[[ plugin ]]"),
        edited("\"By name\"", "'''\n[[plugin]] is below\n'''"),
        format!("{HEAD}{PINS}\n[[removed]]\nid = 'fig'\nremoved_in = '1'\nreason = 'r'\n"),
    ] {
        let (bundle, _) = read(&text);
        let error = bundle.with_pins(bundle.pins()).expect_err(&text);
        assert!(error.message.contains("bundle/bundle.toml:") && error.hint.is_some(), "{error:?}");
    }
}

#[test]
fn a_rewrite_refuses_pins_that_would_not_read_back() {
    let (bundle, _) = read(&format!("{HEAD}{PINS}"));
    assert!(bundle.with_pins(bundle.pins().chain(bundle.pins())).unwrap_err().message.contains("twice"));
    let pin = Pin { profile: "🍐".to_owned(), ..bundle.pins().next().unwrap().clone() };
    assert!(bundle.with_pins([&pin]).is_err());
}

#[test]
fn the_first_pin_is_set_off_and_the_last_leaves_nothing() {
    let (bundle, _) = read(&format!("{HEAD}{PINS}"));
    for empty in [Bundle::default(), read("schema = 2").0, read("schema = 2\n").0, read("schema = 2\n\n").0] {
        assert_eq!(empty.with_pins(bundle.pins()).unwrap(), format!("schema = 2\n\n{PINS}"));
    }
    assert_eq!(bundle.with_pins([]).unwrap(), HEAD);
    let (pear, _) = PINS.split_once("\n\n").unwrap();
    assert_eq!(bundle.with_pins(bundle.pins().filter(|pin| pin.id != id("apple"))).unwrap(), format!("{HEAD}{pear}\n"));
}

prop_compose! {
    fn any_pin()(
        id in "[a-z][a-z0-9]{0,3}(-[a-z0-9]{1,2})?",
        revision: [u8; 20],
        release in prop::option::of("[1-9]\\.[0-9]\\.0"),
        fills in prop::option::of(prop::collection::hash_set("[a-z#][\\x00-\\u{d7ff}#\"\\\\\\n]{0,6}", 0..3)),
        assembled: bool,
        (year, month, day) in (1..2025i16, 1..=12i8, 1..=28i8),
    ) -> Pin {
        let stage = if assembled { PinStage::Assembled } else { PinStage::Installed };
        Pin {
            origin: format!("https://forge.example/{id}").parse().unwrap(),
            id: id.parse().unwrap(),
            release: release.map(|release| release.parse().unwrap()),
            revision: Commit(revision),
            manifest: Digest::of(&revision),
            tree: Digest::of(id.as_bytes()),
            placement: fills.map_or(Placement::Offered, |fills| Placement::Default { fills: Vec::from_iter(fills), stage }),
            profile: "orchard".to_owned(),
            last_release: date(year, month, day),
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn rendered_pins_read_back_as_themselves(pins in prop::collection::vec(any_pin(), 0..6)) {
        let pins: BTreeMap<_, _> = pins.into_iter().map(|pin| (pin.id.clone(), pin)).collect();
        let head = HEAD.split("[[removed]]").next().unwrap();
        let text = read(head).0.with_pins(pins.values().rev()).unwrap();
        let (bundle, findings) = read(&text);
        prop_assert_eq!(findings, []);
        prop_assert!(text.starts_with(head) && bundle.pins().eq(pins.values()));
        prop_assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), text);
    }

    #[test]
    fn a_file_that_passes_is_its_own_rendering(at in 0..PINS.len(), cut in 0..3usize, put in "[ -~\\n]{0,2}") {
        let text = format!("{HEAD}{}{put}{}", &PINS[..at], PINS.get(at + cut..).unwrap_or_default());
        let (bundle, findings) = read(&text);
        if findings.is_empty() {
            prop_assert_eq!(bundle.with_pins(bundle.pins()).unwrap(), text);
        }
    }
}
