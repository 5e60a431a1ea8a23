use serde_json::{Value, json};

use super::*;
use crate::testing::{PEAR_MANIFEST, pear};

fn plugin() -> Plugin {
    pear(&format!("{PEAR_MANIFEST}\n[requires]\ncapabilities = ['service.add', 'doctor.contribute']\n"))
}

/// A passing report, with these members replaced. A null removes one.
fn report(changes: Value) -> Value {
    let mut report = json!({
        "id": "pear", "against": "recordings", "refusals": [], "capabilities": [], "checks": [], "installable": true,
        "proofs": [{"id": "pear.serves", "verdict": {"outcome": "passed"}}],
    });
    let members = report.as_object_mut().unwrap();
    members.extend(changes.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    report
}

fn read(report: &Value) -> Result<Report, String> {
    Report::read(report.to_string().as_bytes(), &plugin())
}

fn proof(verdict: Value) -> Value {
    report(json!({"proofs": [{"id": "pear.serves", "verdict": verdict}]}))
}

#[test]
fn both_shapes_give_proofs_then_probes_then_checks() {
    let declared = json!({"fixture": "a.json", "constraint": "json", "place": "/up", "held": "false", "reason": "new"});
    let bare = report(json!({
        "checks": [
            {"id": "pear.disk", "verdict": {"outcome": "failing-as-declared", "declared": [declared]}},
            {"id": "pear.keys", "verdict": {"outcome": "failed", "faults": ["one", "two"]}},
        ],
        "capabilities": [{"name": "fruit.serve", "shown": "unproven", "probes": [
            {"probe": "lists", "verdict": {"outcome": "unproven", "why": "no recording"}},
        ]}],
    }));
    let assertions = read(&bare).unwrap().assertions;
    let lines: Vec<_> =
        assertions.iter().map(|row| format!("{} {} {}: {}", row.kind, row.id, row.outcome, row.detail)).collect();
    assert_eq!(
        lines,
        [
            "proof pear.serves passed: ",
            "probe fruit.serve/lists unproven: no recording",
            "check pear.disk failing-as-declared: a.json: json at /up held false (new)",
            "check pear.keys failed: one; two",
        ]
    );
    assert_eq!(read(&json!({"api_version": 1, "kind": "plugin-claims", "data": bare})), read(&bare));
}

#[test]
fn only_a_required_capability_that_is_not_offered_is_tolerated() {
    let not_offered = |name: &str| format!("{name}{NOT_OFFERED}; it has doctor.contribute");
    for (location, message, stage, tolerated) in [
        ("requires.capabilities", not_offered("service.add"), Stage::Schema, true),
        ("requires.capabilities", not_offered("recipe.run"), Stage::Schema, false),
        ("requires.capabilities", not_offered("my.service.add"), Stage::Schema, false),
        ("requires.capabilities", "service.add is listed twice".to_owned(), Stage::Schema, false),
        ("service pear.config_path", not_offered("service.add"), Stage::Schema, false),
        ("recipe r.step s.call.to", not_offered("service.add"), Stage::Reach, false),
    ] {
        let refusal = json!({"location": location, "message": message});
        let report = read(&report(json!({"refusals": [refusal, refusal], "installable": false}))).unwrap();
        assert_eq!(report.refusals, [Refusal { location: location.into(), message, stage, tolerated }]);
    }
}

#[test]
fn what_is_unknown_incomplete_or_contradictory_is_no_verdict() {
    let wrapped = |version, kind| json!({"api_version": version, "kind": kind, "data": report(json!({}))});
    let capability = |shown, outcome| json!([{"name": "a.b", "shown": shown, "probes": [{"probe": "c", "verdict": {"outcome": outcome}}]}]);
    let blank = json!({"fixture": "a.json", "constraint": "status", "held": "500", "reason": ""});
    for (report, why) in [
        (json!({}), "missing field"),
        (json!("passed"), "malformed"),
        (wrapped(2, "plugin-claims"), "api_version 2"),
        (wrapped(1, "error"), "not a `plugin-claims`"),
        (report(json!({"proofs": null})), "missing field `proofs`"),
        (report(json!({"checks": null})), "missing field `checks`"),
        (report(json!({"capabilities": null})), "missing field `capabilities`"),
        (report(json!({"refusals": null})), "missing field `refusals`"),
        (report(json!({"against": "service"})), "unknown variant `service`"),
        (report(json!({"id": "plum"})), "another plugin"),
        (report(json!({"installable": false})), "nothing is refused or failed"),
        (report(json!({"refusals": [{"location": "a", "message": "b"}]})), "installable despite"),
        (report(json!({"capabilities": capability("refuted", "failed")})), "installable despite"),
        (report(json!({"capabilities": capability("refuted", "passed"), "installable": false})), "none of its probes"),
        (proof(json!({"outcome": "failed", "faults": ["x"]})), "installable despite"),
        (proof(json!({"outcome": "skipped"})), "unknown variant `skipped`"),
        (proof(json!({"outcome": "passed", "faults": ["x"]})), "has faults"),
        (proof(json!({"outcome": "failing-as-declared"})), "whole declaration"),
        (proof(json!({"outcome": "failing-as-declared", "declared": [blank]})), "whole declaration"),
    ] {
        let error = read(&report).unwrap_err();
        assert!(error.contains(why), "{report}: {error}");
    }
    let passing = report(json!({})).to_string();
    let twice = passing.replacen('{', r#"{"refusals":[{"location":"a","message":"b"}],"#, 1);
    assert!(Report::read(twice.as_bytes(), &plugin()).unwrap_err().contains("duplicate field"));
}

#[test]
fn conforming_must_follow_from_the_cases() {
    for (outcome, conforms, is_usable) in [
        ("passed", true, true),
        ("failed", false, true),
        ("failed", true, false),
        ("passed", false, false),
        ("unrecorded", false, true),
        ("unrecorded", true, false),
    ] {
        let verdict = json!({"outcome": outcome, "faults": []});
        let case = json!({"contract": "fruit.serve@1", "case": "lists", "recording": "a.json", "verdict": verdict});
        let report = json!({"id": "pear", "refusals": [], "cases": [case], "conforms": conforms}).to_string();
        assert_eq!(Conformance::read(report.as_bytes(), &plugin()).is_ok(), is_usable, "{report}");
    }
}
