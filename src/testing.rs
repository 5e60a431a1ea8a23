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
pub const PEAR_MANIFEST: &str = include_str!("../tests/pear/plugin.toml");

pub const PEAR_RECORDING: &str = include_str!("../tests/pear/fixtures/up.json");

/// The pear plugin with this manifest.
pub fn pear(manifest: &str) -> Plugin {
    plugin(&[
        ("plugin.toml", manifest),
        ("fixtures/up.json", PEAR_RECORDING),
        ("targets.toml", "lemonfiber = \"0.16.0\"\n"),
    ])
}
