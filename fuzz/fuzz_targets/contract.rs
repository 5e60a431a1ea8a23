//! The core's contract folder, and a conformance recording judged by it. NUL bytes part the input into the
//! recording's response and the folder's files; what is missing is taken from a folder that works.

#![no_main]

use std::sync::Arc;

use lfreview::checks::contract::{Capability, Contract, ContractName, Format};
use lfreview::checks::{Context, PluginRole, Stack, judge};
use lfreview::plugin::Plugin;
use lfreview::plugin::source::Files;

const MANIFEST: &str = include_str!("../../tests/pear/plugin.toml");
const RECORDING: &str = include_str!("../../tests/pear/fixtures/up.json");

const FOLDER: [(&str, &str); 7] = [
    (
        "capabilities/a/v1/operations/b.json",
        r#"{"post":{"responses":{"200":{"content":{"application/json":{"schema":{"type":"array"}}}}}}}"#,
    ),
    ("capabilities/a/v1/conformance.json", r#"{"cases":[{"case":"c","operation":"b","expect":{"conforms":true}}]}"#),
    ("capabilities/a/v1/openapi.json", "{}"),
    ("capabilities/index.json", r#"{"capabilities":[{"capability":"a","majors":[1]}]}"#),
    ("capability-vocabulary.json", r#"{"capabilities":[]}"#),
    ("extension-points.json", r#"{"points":[]}"#),
    ("plugin-manifest.schema.json", r#"{"properties":{}}"#),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut parts = data.split(|byte| *byte == 0);
    let response = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let files =
        FOLDER.map(|(path, usual)| (path, parts.next().filter(|part| !part.is_empty()).unwrap_or(usual.as_bytes())));
    let read = |path: &str| Ok(files.iter().find(|(its, _)| *its == path).map(|(_, bytes)| bytes.to_vec()));
    let name = ContractName::parse("a@1").unwrap();
    let spoken = [(name.clone(), Capability::read(&name, &read).map(Arc::new))].into();
    let contract = Format::read(&read).map(|format| Contract { format: Arc::new(format), spoken, is_damaged: false });

    let image = &serde_json::from_str::<serde_json::Value>(RECORDING).unwrap()["recorded_from"];
    let request = r#"{"method":"POST","path":"/lemonfiber/a/v1/b","accept":"application/json"}"#;
    let plugin = Files::from_iter([
        ("plugin.toml", format!("{MANIFEST}speaks = ['a@1']\n").into_bytes()),
        ("fixtures/up.json", RECORDING.into()),
        (
            "conformance/a@1/c.json",
            format!(r#"{{"recorded_from":{image},"note":"","request":{request},"response":{response}}}"#).into(),
        ),
    ]);
    let stack = Stack::default();
    let context = Context { contract: Some(&contract), ..Context::new(PluginRole::Folder, &stack, None) };
    let findings = judge(&Plugin::read(&plugin).unwrap(), &context).findings;
    // What is not even JSON never passes in silence.
    let is_json = serde_json::from_str::<serde_json::Value>(&format!("{{\"a\":{response}}}")).is_ok();
    assert!(is_json || findings.iter().any(|finding| finding.code != "no-targets"));
});
