//! The built-in judge, reading the core's `contract/` folder.

use std::fs;

use super::*;
use crate::support::corpus::path;
use crate::support::http::Response;
use crate::support::world::RECORDING;

const AT_THE_TAG: &str = "/raw.githubusercontent.com/lemonfiber/lemonfiber/refs/tags/v0.16.0/contract/";

/// Serves a folder that knows one capability which lfreview does not.
fn publish_contract(world: &World) {
    world.intercept(|request| {
        let file = match request.path.strip_prefix(AT_THE_TAG)? {
            "plugin-manifest.schema.json" => json!({"properties": {"plugin": {"type": "object"}}}),
            "capability-vocabulary.json" => json!({"capabilities": []}),
            "capabilities/index.json" => json!({"capabilities": [{"capability": "status.watch", "majors": [1]}]}),
            "capabilities/status.watch/v1/openapi.json" => json!({}),
            "capabilities/status.watch/v1/conformance.json" => {
                json!({"cases": [{"case": "refuses-without-the-key", "operation": "watch", "expect": {"status": [401]}}]})
            }
            _ => return Some(Response::new(404, "")),
        };
        Some(Response::new(200, file.to_string()))
    });
}

fn contract_requests(world: &World) -> usize {
    let mut requests = world.requests.lock().unwrap();
    requests.drain(..).filter(|request| request.path.contains("/contract/")).count()
}

/// Registers a plugin that speaks `status.watch@1`, and answered this status without a key.
fn watcher(world: &World, id: &str, status: u16) {
    let mut recording: Value = serde_json::from_str(&RECORDING.replace("pear", id)).unwrap();
    recording["request"] =
        json!({"method": "POST", "path": "/lemonfiber/status.watch/v1/watch", "accept": "application/json"});
    recording["response"] = json!({"status": status});
    let manifest =
        format!("{}provides = ['status.watch']\nspeaks = ['status.watch@1']\n", MANIFEST.replace("pear", id));
    let revision = world
        .plugin(id)
        .write("plugin.toml", manifest)
        .write("conformance/status.watch@1/refuses-without-the-key.json", recording.to_string())
        .commit("Watch");
    world.catalogue.write(&format!("plugins/{id}.toml"), entry(id, &revision));
}

#[test]
fn the_folder_is_fetched_once_and_only_for_a_plugin_that_needs_it() {
    let world = World::new();
    publish_contract(&world);
    world.registered("fig");
    world.ci(&[], 0);
    assert_eq!(contract_requests(&world), 0);

    watcher(&world, "pear", 401);
    watcher(&world, "plum", 200);
    let report = world.ci(&[], 1);
    assert_eq!((codes(&report, "pear"), codes(&report, "plum")), (vec![], vec!["case-failed"]));
    assert_eq!(contract_requests(&world), 6, "four files of the format, and two of the contract");

    assert_eq!(world.ci(&[], 1), report);
    assert!(contract_requests(&world) <= 1, "at most the absence of extension-points.json is asked again");
    assert_eq!(codes(&world.ci(&["--offline"], 1), "plum"), ["case-failed", "offline"]);
}

#[test]
fn without_the_folder_the_built_in_judge_says_what_it_left_unjudged() {
    let world = World::new();
    watcher(&world, "pear", 200);
    for answer in [Response::new(404, ""), Response::new(200, "<html>Please log in")] {
        world.intercept(move |request| request.path.contains("/contract/").then(|| answer.clone()));
        assert_eq!(
            codes(&world.ci(&[], 2), "pear"),
            ["unknown-capability", "contract-unread", "conformance-not-judged"]
        );
    }
    // Neither answer was kept.
    publish_contract(&world);
    assert_eq!(codes(&world.ci(&[], 1), "pear"), ["case-failed"]);
}

#[test]
fn a_folder_that_is_no_contract_is_named_at_once() {
    let world = World::new();
    for folder in [".", "absent"] {
        world.run(&["--ci", "--contract", folder]).exits(2).says("there is no contract/plugin-manifest.schema.json");
    }
}

#[test]
fn a_given_folder_whose_contract_cannot_be_read_passes_no_plugin_that_speaks_it() {
    let world = World::new();
    world.registered("fig");
    watcher(&world, "pear", 200);
    let (folder, cases) = (Repo::init(world.path("copy")), "capabilities/status.watch/v1/conformance.json");
    folder
        .write("plugin-manifest.schema.json", r#"{"properties": {}}"#)
        .write("capabilities/index.json", r#"{"capabilities": [{"capability": "status.watch", "majors": [1]}]}"#)
        .write("capabilities/status.watch/v1/openapi.json", "{}");
    let is_undecided_because = |cause: &str| {
        let report = world.ci(&["--contract", folder.0.to_str().unwrap()], 2);
        assert_eq!((codes(&report, "fig"), codes(&report, "pear")), (vec![], vec!["conformance-not-judged"]));
        let finding = &subject(&report, "pear")["findings"][0];
        assert!(text(&finding["message"]).contains(&format!("copy: {cause}")), "{finding}");
        assert!(text(&finding["remedy"]).starts_with("Give --contract a whole copy"), "{finding}");
    };
    is_undecided_because(&format!("there is no contract/{cases}"));
    folder.write(cases, "{");
    is_undecided_because(&format!("contract/{cases} cannot be used"));

    // A copy need not hold every contract.
    std::fs::remove_dir_all(folder.0.join("capabilities/status.watch")).unwrap();
    assert_eq!(codes(&world.ci(&["--contract", folder.0.to_str().unwrap()], 0), "pear"), ["conformance-not-judged"]);
}

#[test]
#[ignore = "needs the corpus"]
fn real_adapters_conform_to_the_published_contract_until_a_case_is_lost_or_misshapen() {
    let (world, published) = (World::new(), path("published"));
    for (id, tree) in [("byparr", "bundled/byparr/new"), ("flaresolverr", "bundled/flaresolverr/new")] {
        let copy = Repo::init(world.path(id));
        copy.copy_in(&path(tree));
        let check = |code| {
            let report =
                world.json(&["check", copy.0.to_str().unwrap(), "--contract", published.to_str().unwrap()], code);
            let findings = report["subjects"][0]["findings"].as_array().unwrap().iter();
            findings.filter(|it| it["stage"] == "proofs").map(|it| text(&it["message"])).collect::<Vec<_>>().join("\n")
        };
        assert_eq!(check(0), "");

        let case = "conformance/indexer.proxy@1/answers-answers.json";
        let mut recording: Value = serde_json::from_str(&copy.read(case)).unwrap();
        recording["response"]["json"] = json!("yes");
        copy.write(case, recording.to_string());
        assert_eq!(
            check(1),
            r#"case `indexer.proxy@1/answers-answers` fails: at the whole body: "yes" is not of type "boolean""#
        );

        fs::remove_file(copy.0.join(case)).unwrap();
        assert_eq!(check(1), format!("case `indexer.proxy@1/answers-answers` has no recording at `{case}`"));
    }
}
