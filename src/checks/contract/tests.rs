//! A small contract, in the form that lemonfiber publishes its own.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::checks::testing::{in_a_folder, raised, with_files};
use crate::checks::{Context, Stack, judge};
use crate::finding::Finding;
use crate::testing::{PEAR_MANIFEST, pear};

fn operation(schema: Value) -> Value {
    json!({"post": {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}, "x-lemonfiber-largest": 200}})
}

fn folder(path: &str) -> Result<Option<Vec<u8>>> {
    let case = |name: &str, operation: &str, since: u32| json!({"case": name, "operation": operation, "expect": {"conforms": true}, "since": since});
    let file = match path {
        SCHEMA_FILE => json!({"properties": {"plugin": {"type": "object"}}}),
        "capability-vocabulary.json" => json!({"capabilities": [{"name": "fruit.ripen", "probes": [
            {"id": "ripe", "kind": "request", "requires": {"status": [200], "body": ["json"]}}]}]}),
        "extension-points.json" => json!({"points": [{"name": "shelf.label", "requires": "shelf.contribute", "row": {
            "required": ["id", "title"], "optional": ["timeout_s", "category"],
            "bounds": {"timeout_s": {"min": 2, "max": 5}}, "enums": {"category": ["fruit"]}}}]}),
        "capabilities/index.json" => json!({"capabilities": [{"capability": "fruit.serve", "majors": [1]}]}),
        "capabilities/fruit.serve/v1/conformance.json" => json!({"cases": [
            {"case": "refuses-without-the-key", "operation": "list", "expect": {"status": [401]}},
            case("list-answers", "list", 0), case("wash-answers", "wash", 1), case("peel-answers", "wash", 1),
            {"case": "list-answers-tv", "operation": "list", "expect": {"conforms": true}, "media_type": "tv"}]}),
        "capabilities/fruit.serve/v1/openapi.json" => json!({"components": {"schemas": {"Refusal": {
            "type": "object", "required": ["type", "detail"], "additionalProperties": false,
            "properties": {"type": {"enum": ["unavailable", "not-asked"]}, "detail": {"type": "string"}}}}}}),
        "capabilities/fruit.serve/v1/operations/list.json" => operation(json!({
            "$defs": {"Fruit": {"type": "object", "properties": {"grams": {"type": "integer"}}}},
            "anyOf": [{"type": "array", "items": {"$ref": "#/$defs/Fruit"}}, {"type": "null"}]})),
        "capabilities/fruit.serve/v1/operations/wash.json" => operation(json!({"type": "null"})),
        _ => return Ok(None),
    };
    Ok(Some(file.to_string().into_bytes()))
}

fn recording(operation: &str, response: Value) -> Value {
    let image = pear(PEAR_MANIFEST).manifest().unwrap().services[0].pinned_image();
    let request = json!({"method": "POST", "path": format!("/lemonfiber/fruit.serve/v1/{operation}"), "accept": "application/json"});
    json!({"recorded_from": image, "note": "n", "request": request, "response": response})
}

/// The findings on pear with `more` appended to its service, and these cases recorded besides the one without a key.
fn judged(more: &str, cases: &[(&str, Value)]) -> Vec<Finding> {
    let mut files = vec![("plugin.toml".to_owned(), format!("{PEAR_MANIFEST}{more}"))];
    if more.contains("fruit.serve@1") {
        let keyless = [("refuses-without-the-key", recording("list", json!({"status": 401})))];
        let cases = keyless.iter().chain(cases);
        files.extend(cases.map(|(case, it)| (format!("conformance/fruit.serve@1/{case}.json"), it.to_string())));
    }
    let files: Vec<(&str, &[u8])> = files.iter().map(|(path, text)| (path.as_str(), text.as_bytes())).collect();
    let name = ContractName::parse("fruit.serve@1").unwrap();
    let spoken = [(name.clone(), Capability::read(&name, &folder).map(Arc::new))].into();
    let contract = Ok(Contract { format: Arc::new(Format::read(&folder).unwrap()), spoken, is_damaged: false });
    judge(&with_files(&files), &Context { contract: Some(&contract), ..in_a_folder(&Stack::default()) }).findings
}

const SPEAKS: &str = "speaks = ['fruit.serve@1']\nprovides = ['fruit.serve']\n";

fn listing(response: Value) -> Vec<Finding> {
    judged(SPEAKS, &[("list-answers", recording("list", response))])
}

fn problem(status: u16, kind: &str) -> Value {
    json!({"status": status, "headers": {"Content-Type": "application/problem+json"}, "json": {"type": kind, "detail": "d"}})
}

#[test]
fn an_answer_or_a_well_formed_refusal_conforms() {
    for response in [
        json!({"status": 200, "json": [{"grams": 120}]}),
        json!({"status": 200, "body_starts_with": "null"}),
        json!({"status": 204}),
        problem(503, "unavailable"),
    ] {
        assert_eq!(listing(response.clone()), [], "{response}");
    }
}

#[test]
fn any_other_answer_fails_with_its_case_place_and_shape() {
    for (response, why) in [
        (json!({"status": 200, "json": [{"grams": "heavy"}]}), r#"at `/0/grams`: "heavy" is not of type "integer""#),
        (json!({"status": 200, "json": true}), r#"at the whole body: true is not of type "array""#),
        (json!({"status": 200, "body_starts_with": "<html>"}), "not JSON"),
        (json!({"status": 200, "json": vec![json!({}); 100]}), "allows 200"),
        (json!({"status": 204, "json": []}), "with a body"),
        (json!({"status": 205}), "answers nothing"),
        (json!({"status": 401}), "its status is 401"),
        (json!({"status": 503, "json": {"type": "unavailable", "detail": "d"}}), "problem+json"),
        (problem(503, "not-asked"), "goes with unavailable"),
        (problem(400, "disallowed"), "at `/type`"),
    ] {
        let found = listing(response);
        assert_eq!(raised(&found), "case-failed", "{why}");
        let message = &found[0].message;
        assert!(message.starts_with("case `fruit.serve@1/list-answers` fails") && message.contains(why), "{message}");
    }
}

#[test]
fn a_case_is_owed_unless_it_is_newer_or_for_another_media_type() {
    let list = ("list-answers", recording("list", json!({"status": 204})));
    let wash = ("wash-answers", recording("wash", json!({"status": 205})));
    let missing = |found: Vec<Finding>| {
        assert_eq!(raised(&found), "case-unrecorded");
        found[0].message.rsplit('/').next().unwrap().to_owned()
    };
    assert_eq!(missing(judged(SPEAKS, &[])), "list-answers.json`");
    assert_eq!(missing(judged(SPEAKS, &[list.clone(), wash])), "peel-answers.json`");
    assert_eq!(
        missing(judged(&format!("{SPEAKS}media_types = ['tv']"), std::slice::from_ref(&list))),
        "list-answers-tv.json`"
    );
    assert_eq!(raised(&judged(SPEAKS, &[list.clone(), ("spare", list.1)])), "stray-conformance");
}

#[test]
fn a_recording_of_anything_else_is_unproven() {
    for (pointer, value) in
        [("/recorded_from", "other@sha256:0"), ("/request/method", "GET"), ("/request/path", "/"), ("/response", "x")]
    {
        let mut other = recording("list", json!({"status": 204}));
        *other.pointer_mut(pointer).unwrap() = value.into();
        assert_eq!(raised(&judged(SPEAKS, &[("list-answers", other)])), "case-unproven", "{pointer}");
    }
}

#[test]
fn names_and_extension_points_are_the_folders_own() {
    let label = |keys: &str| {
        format!(
            "[requires]\ncapabilities = ['shelf.contribute']\n[[contribution]]\nat = 'shelf.label'\nid = 'pear:a'\n{keys}"
        )
    };
    for (more, codes) in [
        ("speaks = ['fruit.serve@2']".to_owned(), "unpublished-contract"),
        ("speaks = ['../up@1']".to_owned(), "unpublished-contract"),
        ("provides = ['fruit.ripen']".to_owned(), "unbacked-capability"),
        ("provides = ['media.serve']".to_owned(), "unknown-capability"),
        (label("title = 't'\ntimeout_s = 5\ncategory = 'fruit'"), ""),
        (label(""), "missing-key"),
        (label("title = 't'\ntimeout_s = 6"), "invalid-value"),
        (label("title = 't'\ncategory = 'vpn'"), "unknown-value"),
        (label("title = 't'").replace("shelf.contribute", "other"), "unrequired-capability"),
    ] {
        let found = judged(&more, &[]);
        assert_eq!(raised(&found), codes, "{more}: {found:?}");
        assert!(found.iter().all(|finding| finding.severity != crate::finding::Severity::Undecided), "{more}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_contract_name_leaves_its_folder(text in r"[a./\\%?#-]{0,6}@[+01]{1,3}") {
        let asked = std::sync::Mutex::new(Vec::new());
        if let Some(name) = ContractName::parse(&text) {
            prop_assert_eq!(name.to_string(), text);
            let _ = Capability::read(&name, &|path| {
                asked.lock().unwrap().push(path.to_owned());
                Ok(None)
            });
        }
        for path in asked.into_inner().unwrap() {
            prop_assert!(path.split('/').count() == 4 && !path.contains("/.") && !path.contains(['\\', '%', '?', '#']), "{}", path);
        }
    }
}
