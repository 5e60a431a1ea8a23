use serde_json::{Value, json};

use super::AssertionOutcome::{Failed, FailingAsDeclared, Passed, Unproven};
use super::*;
use crate::checks::expect::Answer;
use crate::checks::testing::{edited, judged, raised, with_files};
use crate::finding::Outcome;
use crate::plugin::recording::Recording;
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, codes, pear};

const EXPECT: &str = r#"expect = { status = 200, json = { status = "UP" } }"#;
const REQUEST: &str = r#"request = { method = "GET", path = "/health" }"#;

/// Pear's recording with another exchange in it.
fn recording(exchange: Value) -> String {
    let pear: Value = serde_json::from_str(PEAR_RECORDING).unwrap();
    let mut whole = exchange;
    whole["recorded_from"] = pear["recorded_from"].clone();
    whole["note"] = json!("");
    whole.to_string()
}

fn answering(response: Value) -> String {
    recording(json!({"request": {"method": "GET", "path": "/health"}, "response": response}))
}

fn ran() -> String {
    recording(json!({"run": {"args": ["pear", "-V"]}, "result": {"exit": 0, "stdout_starts_with": "pear 1.0\n"}}))
}

fn faults_on(recording: &str, expect: &str) -> Vec<String> {
    let exchange = Recording::parse(recording.as_bytes()).unwrap().exchange;
    Answer::of(&exchange).faults(&toml::from_str(expect).unwrap()).iter().map(Fault::to_string).collect()
}

#[track_caller]
fn assert_meets(recording: &str, holding: &[&str], failing: &[&str]) {
    holding.iter().for_each(|expect| assert_eq!(faults_on(recording, expect), [""; 0], "{expect}"));
    failing.iter().for_each(|expect| assert_eq!(faults_on(recording, expect).len(), 1, "{expect}"));
}

#[test]
fn json_constraints_coerce_nothing() {
    let body = json!({"one": 1, "real": 1.0, "text": "1", "yes": true, "none": null, "list": [1, 2], "dict": {}, "huge": u64::MAX});
    assert_meets(
        &answering(json!({"status": 200, "json": body})),
        &[
            "json = { one = 1, text = '1', yes = true }",
            "json_has_keys = ['none', '/dict']",
            "json_types = { one = 'int', huge = 'int', text = 'str', yes = 'bool', list = 'list', dict = 'dict' }",
            "json_at_least.one = 1",
            "json_is_absent = false",
        ],
        &[
            "json.real = 1",
            "json.text = 1",
            "json.yes = 1",
            "json.one = '1'",
            "json.one = true",
            "json.none = false",
            "json.ONE = 1",
            "json_has_keys = ['absent']",
            "json_has_keys = ['/list/0']",
            "json_has_keys = ['/~']",
            "json_types.real = 'int'",
            "json_types.none = 'dict'",
            "json_types.list = 'dict'",
            "json_at_least.one = 2",
            "json_at_least.real = 0",
            "json_at_least.list = 1",
            "json_at_least.huge = 0",
            "json_array_min = 0",
            "json_is_absent = true",
            "body_starts_with = '{'",
        ],
    );
    assert_meets(&answering(json!({"status": 200, "json": [1, 2]})), &["json_array_min = 2"], &["json_array_min = 3"]);
}

#[test]
fn text_constraints_are_exact_and_keys_keep_to_their_kind_of_exchange() {
    assert_meets(
        &answering(
            json!({"status": 401, "headers": {"CONTENT-type": "text/HTML; x"}, "body_starts_with": " No", "json": null}),
        ),
        &["status = 401", "content_type = 'HTML'", "body_starts_with = ' N'", "json_is_absent = true"],
        &[
            "status = 403",
            "content_type = 'html'",
            "body_starts_with = 'No'",
            "body_starts_with = ' No!'",
            "json_has_keys = ['']",
            "json_array_min = 0",
            "exit = 0",
        ],
    );
    assert_meets(
        &answering(json!({"status": 200})),
        &["content_type = ''", "body_starts_with = ''"],
        &["content_type = 'a'"],
    );
    assert_meets(
        &ran(),
        &["exit = 0\nstdout_starts_with = 'pear 1'"],
        &["exit = 1", "stdout_starts_with = '1.0'", "status = 0"],
    );
}

#[test]
fn every_fault_is_collected_in_order_with_expected_beside_found() {
    let expect = "exit = 0\ncontent_type = 'json'\njson = { z = 1, status = 'DOWN' }\nstatus = 204";
    let wanted = [
        "status: expected 204, found 200",
        r#"json at `status`: expected "DOWN", found "UP""#,
        "json at `z`: expected 1, found nothing (no member `z`)",
        r#"content_type: expected a type containing "json", found """#,
        "exit: expected a command's result, found an HTTP answer",
    ];
    assert_eq!(faults_on(PEAR_RECORDING, expect), wanted);
}

#[test]
fn a_failure_points_at_its_constraint() {
    let judgement = judged(&pear(&edited(PEAR_MANIFEST, EXPECT, "expect.status = 200\nexpect.json.status = 'DOWN'")));
    let [finding] = &judgement.findings[..] else { panic!("{:?}", judgement.findings) };
    let message = r#"proof `pear.serves` fails on `fixtures/up.json`: json at `status`: expected "DOWN", found "UP""#;
    assert_eq!((finding.code, finding.line, finding.message.as_str()), ("proof-failed", Some(21), message));
    assert_eq!(serde_json::to_value(&judgement.assertions[0]).unwrap()["outcome"], "failed");
}

#[test]
fn a_recording_is_evidence_only_of_the_same_question_to_the_same_image() {
    let run = "run.args = ['pear', '-V']\nexpect.exit = 0";
    let running = |run: &str| edited(PEAR_MANIFEST, &format!("{REQUEST}\n{EXPECT}"), run);
    let manifest = |from: &str, to: &str| (edited(PEAR_MANIFEST, from, to), PEAR_RECORDING.to_owned());
    let recorded = |from: &str, to: &str| (PEAR_MANIFEST.to_owned(), edited(PEAR_RECORDING, from, to));
    let judge = |(manifest, recording): (String, String)| {
        judged(&with_files(&[("plugin.toml", manifest.as_bytes()), ("fixtures/up.json", recording.as_bytes())]))
    };
    assert_eq!(judge((running(run), ran())).assertions[0].outcome, Passed);
    for (files, why) in [
        (recorded("sha256:1", "sha256:2"), "recorded from"),
        (recorded("registry.example/", "docker.io/registry.example/"), "recorded from"),
        (recorded("GET", "get"), "method"),
        (recorded("/health", "/health/"), "path"),
        (recorded(r#""/health""#, r#""/health", "accept": "a/b""#), "`accept` is absent"),
        (manifest(r#""/health""#, "'/health', accept = 'a/b'"), "`accept` is `a/b`"),
        (manifest(r#""/health""#, "'/health', headers.Target-URL = 'x'"), "headers"),
        (recorded("note", "notes"), "not a recording"),
        (manifest("fixtures/up.json", "fixtures/absent.json"), "missing"),
        (manifest("fixtures/up.json", "../up.json"), "leaves the plugin"),
        (manifest("fixture =", "#"), "no `fixture`"),
        (manifest(r#"service = "pear""#, "service = 'plum'"), "which service"),
        (manifest(REQUEST, ""), "exactly one"),
        ((running(&run.replace("-V", "-v")), ran()), "command is"),
        ((running(run), PEAR_RECORDING.to_owned()), "a request was recorded"),
        ((PEAR_MANIFEST.to_owned(), ran()), "a command was recorded"),
    ] {
        let judgement = judge(files);
        let only = &judgement.assertions[0];
        assert!(only.outcome == Unproven && only.why.as_ref().unwrap().contains(why), "{why}: {only:?}");
        assert!(
            judgement
                .findings
                .iter()
                .any(|finding| finding.code == "proof-unproven" && finding.severity == Severity::Error)
        );
    }
}

/// The outcome of a check that expects 200 and "UP", on recordings named for how they answer.
fn outcome_of_check(fixture: &str, more: &str) -> AssertionOutcome {
    let manifest = format!(
        "{PEAR_MANIFEST}[[contribution]]\nat = 'doctor.check'\nid = 'c'\n{REQUEST}\n{EXPECT}\nfixture = '{fixture}'\n{more}"
    );
    let (down, broken) = (PEAR_RECORDING.replace("UP", "DOWN"), answering(json!({"status": 500})));
    let files =
        [("plugin.toml", &*manifest), ("up", PEAR_RECORDING), ("down", &down), ("broken", &broken), ("junk", "")];
    assertions(&with_files(&files.map(|(path, text)| (path, text.as_bytes()))))[1].outcome
}

fn declaring(fixtures: &[&str]) -> String {
    let entry = |fixture| {
        format!(
            "{{ fixture = '{fixture}', verdict = 'fails', constraint = 'json', place = 'status', reason = 'Unripe' }},"
        )
    };
    format!("expected = [{}]", fixtures.iter().map(entry).collect::<String>())
}

#[test]
fn a_declared_failure_excuses_only_itself_and_the_worst_recording_wins() {
    for (own, declared, outcome) in [
        ("down", &["down"][..], FailingAsDeclared),
        ("up", &["down"], FailingAsDeclared),
        ("up", &["up"], Failed),
        ("broken", &["broken"], Failed),
        ("broken", &["down"], Failed),
        ("./down", &["down"], Failed),
        ("up", &["down", "junk"], Unproven),
        ("junk", &["down", "up"], Failed),
    ] {
        assert_eq!(outcome_of_check(own, &declaring(declared)), outcome, "{own} {declared:?}");
    }
    assert_eq!(outcome_of_check("down", &declaring(&["down"]).replace("'status'", "'/status'")), Failed);
}

#[test]
fn failing_as_declared_is_a_note_with_its_reason() {
    let manifest =
        edited(PEAR_MANIFEST, EXPECT, &format!("expect.json.status = 'RIPE'\n{}", declaring(&["fixtures/up.json"])));
    let found = judged(&pear(&manifest)).findings;
    assert_eq!((codes(&found), Outcome::of(&found)), (vec!["failing-as-declared"], Outcome::Passed));
    assert!(found[0].message.ends_with(r#"expected "RIPE", found "UP"; Unripe"#), "{}", found[0].message);
    assert_eq!(FailingAsDeclared.to_string(), "failing-as-declared");
}

#[test]
fn fires_on_inverts_its_recording_and_ranks_unproven_worst() {
    for (own, fires_on, outcome) in [
        ("up", "down", Passed),
        ("broken", "broken", Passed),
        ("up", "up", Failed),
        ("down", "broken", Failed),
        ("down", "junk", Unproven),
        ("junk", "up", Unproven),
    ] {
        assert_eq!(outcome_of_check(own, &format!("fires_on = '{fires_on}'")), outcome, "{own} {fires_on}");
    }
}

#[test]
fn a_constraint_that_cannot_be_evaluated_is_never_a_pass() {
    for (expect, outcome, verdict) in [
        ("expect = { json.status = 'UP', json_matches = 'x' }", Unproven, Outcome::Undecided),
        ("expect.json_types.status = 'float'", Unproven, Outcome::Undecided),
        ("expect = { status = 500, json_matches = 'x' }", Failed, Outcome::Refused),
    ] {
        let judgement = judged(&pear(&edited(PEAR_MANIFEST, EXPECT, expect)));
        let of_proofs = judgement.findings.iter().filter(|finding| finding.stage == crate::finding::Stage::Proofs);
        assert_eq!((judgement.assertions[0].outcome, Outcome::of(of_proofs)), (outcome, verdict), "{expect}");
    }
}

#[test]
fn a_plugin_asserts_something_and_conformance_is_left_to_lemonfiber() {
    let (start, end) = (PEAR_MANIFEST.find("[[proof]]").unwrap(), PEAR_MANIFEST.find("[[service]]").unwrap());
    assert_eq!(
        raised(&judged(&pear(&PEAR_MANIFEST.replace(&PEAR_MANIFEST[start..end], ""))).findings),
        "no-assertions"
    );
    assert_eq!(codes(&judged(&with_files(&[("conformance/a@1/b.json", b"{}")])).findings), ["conformance-not-judged"]);
}

#[test]
fn an_assertion_that_an_empty_200_would_pass_is_weak() {
    let is_weak = |expect: &str| {
        codes(&judged(&pear(&edited(PEAR_MANIFEST, EXPECT, &format!("expect = {{ {expect} }}")))).findings)
            .contains(&"weak-assertion")
    };
    for weak in ["", "status = 200", "status = 200, json_is_absent = true", "body_starts_with = '', json_has_keys = []"]
    {
        assert!(is_weak(weak), "{weak}");
    }
    for strong in ["status = 401", "status = 200, content_type = 'json'", "json_has_keys = ['status']"] {
        assert!(!is_weak(strong), "{strong}");
    }
}

#[test]
fn thousands_of_proofs_share_one_large_recording() {
    let rows: Value = (0..30_000).map(|id| json!({"id": id, "twice": id * 2})).collect();
    let proof = |id: usize| {
        format!(
            "[[proof]]\nid='p{id}'\ntitle=''\nwhy=''\nfixture='rows'\n{REQUEST}\nexpect.json.'/[id={id}]/twice'={}\n",
            id * 2
        )
    };
    let manifest = PEAR_MANIFEST.to_owned() + &(0..3000).map(proof).collect::<String>();
    let recording = answering(json!({"status": 200, "json": rows}));
    let judgement = judged(&with_files(&[("plugin.toml", manifest.as_bytes()), ("rows", recording.as_bytes())]));
    assert_eq!((judgement.assertions.len(), judgement.findings), (3001, vec![]));
}
