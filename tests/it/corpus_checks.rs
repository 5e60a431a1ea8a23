//! The built-in judge against real plugins, and against what lemonfiber itself published about them.

use std::collections::BTreeSet;
use std::fs;

use lfreview::checks::{Context, Judgement, PluginRole, PublishedSchema, Stack, judge};
use lfreview::finding::{Finding, Outcome, Severity, Stage};
use lfreview::plugin::Plugin;
use lfreview::plugin::manifest::Parsed;
use lfreview::plugin::source::Files;
use serde_json::{Value, json};

use crate::support::corpus;

const REGISTERED: [&str; 3] = ["registered/komga/old", "registered/komga/new", "registered/plex/new"];

fn published(inside: &str) -> Value {
    serde_json::from_slice(&fs::read(corpus::path(inside)).unwrap()).unwrap()
}

fn schema() -> PublishedSchema {
    PublishedSchema::parse(&fs::read(corpus::path("published/plugin-manifest.schema.json")).unwrap()).unwrap()
}

fn pins() -> Vec<toml::Value> {
    let mut pins: toml::Table = fs::read_to_string(corpus::path("bundled/pins.toml")).unwrap().parse().unwrap();
    pins.remove("plugin").unwrap().try_into().unwrap()
}

fn tree_of(pin: &toml::Value) -> String {
    format!("bundled/{}", pin["dir"].as_str().unwrap())
}

fn trees() -> Vec<String> {
    let trees: Vec<_> = pins().iter().map(tree_of).chain(REGISTERED.map(str::to_owned)).collect();
    assert_eq!(trees.len(), 13);
    trees
}

fn judged(plugin: &Plugin, schema: Option<&PublishedSchema>) -> Judgement {
    judge(plugin, &Context { role: PluginRole::Folder, stack: &Stack::default(), target: None, schema, contract: None })
}

#[test]
#[ignore = "needs the corpus"]
fn every_real_tree_passes_with_no_false_alarm() {
    for tree in trees() {
        let found = judged(&corpus::plugin(&tree), None).findings;
        assert_eq!(Outcome::of(&found), Outcome::Passed, "{tree}: {found:#?}");
        let warned: BTreeSet<_> =
            found.iter().filter(|finding| finding.severity == Severity::Warning).map(|finding| finding.code).collect();
        let true_of_it: &[&str] = match tree.as_str() {
            "registered/komga/old" => &["no-targets", "older-spelling"],
            "registered/komga/new" => &["other-target"],
            "registered/plex/new" => &[],
            _ => &["no-targets"],
        };
        assert_eq!(Vec::from_iter(warned), true_of_it, "{tree}: {found:#?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn digests_are_the_published_ones() {
    let mut whole_trees = 0;
    for pin in pins() {
        let plugin = corpus::plugin(&tree_of(&pin));
        assert_eq!(plugin.manifest_digest().unwrap().to_string(), pin["manifest"].as_str().unwrap());
        let matches = plugin.tree_digest().unwrap().to_string() == pin["tree"].as_str().unwrap();
        assert_eq!(Some(matches), pin["tree_verified"].as_bool(), "{}", tree_of(&pin));
        whole_trees += usize::from(matches);
    }
    assert_eq!(whole_trees, 8);
}

#[test]
#[ignore = "needs the corpus"]
fn verdicts_are_lemonfiber_s_own() {
    let brief = |rows: &Value| -> Vec<_> {
        rows.as_array().unwrap().iter().map(|row| json!([row["id"], row["kind"], row["outcome"]])).collect()
    };
    for tree in REGISTERED {
        let ours = json!(judged(&corpus::plugin(tree), None).assertions);
        assert_eq!(brief(&ours), brief(&published(&format!("{tree}/proofs.json"))["proofs"]), "{tree}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_published_schema_refuses_only_the_single_wiring_table() {
    let schema = schema();
    for tree in trees() {
        let plugin = corpus::plugin(&tree);
        let lines: Vec<_> = plugin.document().unwrap().text.lines().collect();
        let found = judged(&plugin, Some(&schema)).findings;
        let refused: Vec<_> = found
            .iter()
            .filter(|finding| finding.blocks())
            .map(|finding| lines[finding.line.unwrap() as usize - 1])
            .collect();
        assert_eq!(
            refused,
            Vec::from_iter((tree == "registered/komga/old").then_some("[wiring]")),
            "{tree}: {found:#?}"
        );
    }
}

/// The JSON pointer of one value for each path in a manifest, counting an array's items as one path.
fn pointers(value: &Value, above: &str, shape: &str, seen: &mut BTreeSet<String>, all: &mut Vec<String>) {
    let members =
        value.as_object().into_iter().flatten().map(|(key, inner)| (key.replace('/', "~1"), key.as_str(), inner));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (index.to_string(), "", inner));
    for (step, key, inner) in members.chain(items) {
        let (pointer, shape) = (format!("{above}/{step}"), format!("{shape}/{key}"));
        pointers(inner, &pointer, &shape, seen, all);
        if seen.insert(shape) {
            all.push(pointer);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_model_alone_passes_no_mutation_that_the_published_schema_refuses() {
    let (schema, mut seen, mut refused) = (schema(), BTreeSet::new(), 0);
    for tree in trees().iter().filter(|tree| *tree != "registered/komga/old") {
        let plugin = corpus::plugin(tree);
        let manifest: Value = toml::from_str(&plugin.document().unwrap().text).unwrap();
        let mut targets = Vec::new();
        pointers(&manifest, "", "", &mut seen, &mut targets);
        let others =
            [json!("odd"), json!(-1), json!(1.0), json!(true), json!([]), json!(["odd"]), json!({}), json!({"odd": 1})];
        for (pointer, other) in targets.iter().flat_map(|pointer| others.iter().map(move |other| (pointer, other))) {
            let mut mutant = manifest.clone();
            *mutant.pointer_mut(pointer).unwrap() = other.clone();
            let parsed = Parsed::read(toml::to_string(&mutant).unwrap().as_bytes()).unwrap();
            if !schema.violations(&parsed.document).is_empty() {
                refused += 1;
                let found = judged(&Plugin { parsed: Some(parsed), ..Plugin::default() }, None).findings;
                let is_caught = |finding: &Finding| {
                    finding.stage == Stage::Schema && (finding.blocks() || finding.code == "older-spelling")
                };
                assert!(found.iter().any(is_caught), "{tree}: {pointer} = {other}");
            }
        }
    }
    assert!(refused > 1000, "only {refused} mutations were refused");
}

/// The codes raised against a plugin that claims one capability with these probes.
fn codes_for_claim(capability: &str, probes: &str) -> Vec<&'static str> {
    let manifest = format!(
        "schema_version = 1
         plugin = {{ id = 'p', name = '', version = '1.0.0', description = '', without_it = '', upstream = '', license = '', forms = [''] }}
         service = [{{ id = 'p', name = '', image = 'i', digest = '', tag = '', criticality = 'core', provides = ['{capability}'] }}]
         claim = [{{ capability = '{capability}', probe = [{probes}] }}]"
    );
    let plugin = Plugin::read(&Files::from_iter([("plugin.toml", manifest)])).unwrap();
    assert!(plugin.manifest().is_some(), "{probes}");
    let codes = judged(&plugin, None).findings.into_iter().map(|finding| finding.code);
    codes.filter(|code| code.ends_with("-claim") || code.ends_with("-capability")).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn claims_fit_exactly_where_the_published_vocabulary_says() {
    let bodies = [
        ("json", "{ a = 1 }"),
        ("json_has_keys", "['a']"),
        ("json_types", "{ a = 'int' }"),
        ("json_at_least", "{ a = 1 }"),
        ("json_array_min", "1"),
        ("content_type", "'a'"),
        ("body_starts_with", "'a'"),
        ("stdout_starts_with", "'a'"),
    ];
    for capability in published("published/capability-vocabulary.json")["capabilities"].as_array().unwrap() {
        let (name, probes) = (capability["name"].as_str().unwrap(), capability["probes"].as_array().unwrap());
        for (code, (body, value)) in
            [0, 200, 301, 308, 401, 403].into_iter().flat_map(|code| bodies.map(|body| (code, body)))
        {
            let (mut written, mut shortfalls) = (String::new(), 0);
            for probe in probes {
                let (key, asked) = if probe["kind"] == "run" {
                    ("exit", "run.args = ['x']")
                } else {
                    ("status", "request = { method = 'GET', path = '/' }")
                };
                written += &format!(
                    "{{ id = {}, fixture = 'f', {asked}, expect = {{ {key} = {code}, {body} = {value} }} }},",
                    probe["id"]
                );
                let [codes, keys] = [key, "body"].map(|part| probe["requires"][part].as_array().unwrap());
                shortfalls += usize::from(!codes.contains(&json!(code)))
                    + usize::from(!keys.is_empty() && !keys.contains(&json!(body)));
            }
            assert_eq!(codes_for_claim(name, &written), vec!["unfit-claim"; shortfalls], "{name}: {written}");
        }
    }
}
