//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::finding::Finding;
use crate::plugin::Plugin;
use crate::plugin::source::Files;

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x1e30f1be), failure_persistence: None, ..Config::default() }
}

pub fn files(files: &[(&str, &str)]) -> Files {
    files.iter().map(|(path, text)| (*path, text.to_string())).collect()
}

pub fn plugin(contents: &[(&str, &str)]) -> Plugin {
    Plugin::read(&files(contents)).unwrap()
}

pub fn codes(findings: &[Finding]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.code).collect()
}

/// A manifest that passes. Keys appended to it land in its only service.
pub const PEAR_MANIFEST: &str = r#"schema_version = 1

[plugin]
id = "pear"
name = "Pear"
version = "1.0.0"
description = "Serves pears"
without_it = "No pears"
upstream = "https://forge.example/orchard/pear"
license = "MIT"
forms = ["full"]

[[proof]]
id = "pear.serves"
service = "pear"
title = "Pear answers"
why = "An open port proves nothing"
fixture = "fixtures/up.json"
request = { method = "GET", path = "/health" }
expect = { status = 200, json = { status = "UP" } }

[[service]]
id = "pear"
name = "Pear"
image = "registry.example/orchard/pear"
digest = "sha256:1111111111111111111111111111111111111111111111111111111111111111"
tag = "1.0.0"
criticality = "optional"
port = 8100
bind = "loopback"
"#;

pub const PEAR_RECORDING: &str = r#"{
  "recorded_from": "registry.example/orchard/pear@sha256:1111111111111111111111111111111111111111111111111111111111111111",
  "note": "A fresh container.",
  "request": {"method": "GET", "path": "/health"},
  "response": {"status": 200, "json": {"status": "UP"}}
}
"#;

/// The pear plugin with this manifest.
pub fn pear(manifest: &str) -> Plugin {
    plugin(&[
        ("plugin.toml", manifest),
        ("fixtures/up.json", PEAR_RECORDING),
        ("targets.toml", "lemonfiber = \"0.16.0\"\n"),
    ])
}
