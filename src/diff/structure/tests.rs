use proptest::prelude::*;

use super::*;
use crate::diff::files;
use crate::plugin::manifest::assertion::{AssertionKind, AssertionOutcome};
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, plugin};

const BODY: &str = r#"{"status": "UP"}"#;

fn between(manifest: &str, old: &str, new: &str) -> Structure {
    let [old, new] = [old, new].map(|recording| plugin(&[("plugin.toml", manifest), ("fixtures/up.json", recording)]));
    structure(&files(Some(&old), Some(&new))[1], Some(&old), Some(&new))
}

fn bodies(manifest: &str, old: &str, new: &str) -> Structure {
    between(manifest, &PEAR_RECORDING.replace(BODY, old), &PEAR_RECORDING.replace(BODY, new))
}

fn by_place(structure: Structure) -> Places {
    let Structure::Places(places) = structure else { panic!("{structure:?}") };
    places
}

fn sentences(old: &str, new: &str) -> Vec<String> {
    by_place(bodies(PEAR_MANIFEST, old, new)).differences.iter().map(Difference::sentence).collect()
}

#[test]
fn what_an_assertion_reads_comes_first_with_its_verdict() {
    let places = by_place(bodies(PEAR_MANIFEST, r#"{"a": 1, "status": "UP"}"#, "{\"a\": 2,\n\"status\": \"DOWN\"}"));
    let [read, other] = &places.differences[..] else { panic!("{places:?}") };
    assert_eq!(
        (read.sentence(), read.old_line, read.line),
        (r#"/status is "DOWN" (was "UP")"#.into(), Some(5), Some(6))
    );
    let reader =
        Reader { id: "pear.serves".into(), kind: AssertionKind::Proof, outcome: Some(AssertionOutcome::Failed) };
    assert_eq!((&read.readers[..], &other.readers[..]), (&[reader][..], &[][..]));
}

#[test]
fn arrays_align_by_a_field_that_tells_entries_apart() {
    let old = r#"[{"n": 0, "id": "a"}, {"n": 0, "id": "b"}, {"n": 0, "id": "c"}]"#;
    let new = r#"[{"n": 0, "id": "z"}, {"n": 1, "id": "c"}, {"n": 0, "id": "a"}]"#;
    let expected = [
        r#"/[id=z] is new, {"n": 0, "id": "z"}"#,
        "/[id=c]/n is 1 (was 0)",
        r#"/[id=b] is gone (was {"n": 0, "id": "b"})"#,
        "the body is in another order",
    ];
    assert_eq!(sentences(old, new), expected);
}

#[test]
fn arrays_without_one_align_by_what_is_equal() {
    assert_eq!(sentences("[1, 2, 3, 4]", "[0, 1, 2, 3, 5]"), ["/0 is new, 0", "/4 is 5 (was 4)"]);
    assert_eq!(sentences(r#"[{"id": 1}, {"id": 1}]"#, r#"[{"id": 1}, {"id": 2}]"#), ["/1/id is 2 (was 1)"]);
}

#[test]
fn an_assertions_selector_chooses_the_field() {
    let manifest = PEAR_MANIFEST.replace(r#"status = "UP""#, r#""/[dir=a]/id" = 1"#);
    let places = by_place(bodies(&manifest, r#"[{"id": 1, "dir": "a"}]"#, r#"[{"id": 1, "dir": "b"}]"#));
    let first = &places.differences[0];
    assert_eq!((first.label(), first.kind, first.readers.len()), ("/[dir=a]", DifferenceKind::Removed, 1));
}

#[test]
fn the_image_and_places_that_vary_fold_to_one_line() {
    let varies = r#"path = "/health", varies = { "/rows/1/at" = "^[0-9]+$", status = ".*" }"#;
    let manifest = PEAR_MANIFEST.replace(r#"path = "/health""#, varies);
    let recording = |status: &str, at: &str| {
        PEAR_RECORDING
            .replace(BODY, &format!(r#"{{"status": "{status}", "rows": [{{"id": 8}}, {{"id": 9, "at": "{at}"}}]}}"#))
    };
    let after = |new: String| by_place(between(&manifest, &recording("UP", "1"), &new));

    let folded = after(recording("UP", "2").replace("sha256:1", "sha256:2"));
    assert_eq!(folded.differences, []);
    assert_eq!(folded.folded().unwrap(), "Changed only: recorded_from; /rows/[id=9]/at (declared to vary)");
    assert_eq!(after(recording("UP", "root")).differences.len(), 1, "not what the pattern allows");
    assert_eq!(after(recording("DOWN", "1")).differences.len(), 1, "an assertion reads it");
}

#[test]
fn the_raw_text_shows_wherever_parsing_would_hide_a_difference() {
    let at = |place: &str| format!("/response/json{place}");
    let cases = [
        (r#"{"a": 1}"#, r#"{"a": 2, "\u0061": 1}"#, RawReason::DuplicateKey("a".into())),
        (r#"{"a": 1.0}"#, r#"{"a": 1.00}"#, RawReason::NumberSpelling(at("/a"))),
        ("[100]", "[1e2]", RawReason::NumberSpelling(at("/0"))),
        ("[18446744073709551616]", "[18446744073709551617]", RawReason::NumberSpelling(at("/0"))),
        (r#"{"a": "/", "b": 1}"#, r#"{"a": "\/", "b": 2}"#, RawReason::Escapes(at("/a"))),
        (r#"{"a": 1}"#, r#"{"\u0061": 1}"#, RawReason::Escapes(at(""))),
        (r#"{"a": 1, "b": 2}"#, r#"{"b": 2, "a": 1}"#, RawReason::Layout),
        ("[1, []]", "[1, [ ]]", RawReason::Layout),
    ];
    for (old, new, reason) in cases {
        assert_eq!(bodies(PEAR_MANIFEST, old, new), Structure::Raw(reason), "{new}");
    }
    for broken in ["{", &format!("{}{}", "[".repeat(100_000), "]".repeat(100_000))] {
        assert!(matches!(bodies(PEAR_MANIFEST, "1", broken), Structure::Raw(RawReason::NotJson(_))));
    }
    assert_eq!(sentences("[9007199254740992]", "[9007199254740993]").len(), 1);
}

#[test]
fn layout_beside_a_real_difference_is_mentioned() {
    let folded = |new| by_place(bodies(PEAR_MANIFEST, r#"{"a": 1, "b": 2}"#, new)).folded();
    assert_eq!(folded(r#"{"b": 2, "a": 3}"#).unwrap(), "Also changed: layout");
    assert_eq!(folded(r#"{"a": 1, "b": 2, "c": 3}"#), None);
}

#[test]
fn the_end_of_a_huge_value_is_what_shows() {
    let value = |last| format!(r#"{{"blob": "{}{last}"}}"#, "x".repeat(5 << 20));
    let sixteen = "x".repeat(16);
    assert_eq!(sentences(&value("old"), &value("new")), [format!(r#"/blob is …{sixteen}new" (was …{sixteen}old")"#)]);
}

fn any_json() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["1", "1.0", "2", r#""a""#, r#""\u0061""#, r#""\"]""#, "null"][..]);
    leaf.prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
        let members = prop::collection::vec(("(id|a|b)", inner.clone()), 0..3);
        let members =
            members.prop_map(|all| all.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>());
        prop_oneof![
            (prop::collection::vec(inner, 0..3), ", ?")
                .prop_map(|(entries, comma)| format!("[{}]", entries.join(&comma))),
            (members, ", ?").prop_map(|(members, comma)| format!("{{{}}}", members.join(&comma))),
        ]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn places_are_listed_exactly_when_the_values_differ(old in any_json(), new in any_json()) {
        let parse = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
        match bodies(PEAR_MANIFEST, &old, &new) {
            Structure::Places(places) => prop_assert_eq!(places.differences.is_empty(), old == new),
            Structure::Raw(RawReason::Layout) => prop_assert_eq!(parse(&old), parse(&new)),
            Structure::Raw(reason) => prop_assert!(!matches!(reason, RawReason::NotJson(_))),
        }
    }
}
