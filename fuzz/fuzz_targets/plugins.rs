//! Two revisions of a plugin, judged and compared. NUL bytes part the input into a manifest and a
//! recording, then the same two again; what is missing is taken from a plugin that passes.

#![no_main]

use lfreview::checks::{Context, PluginRole, Stack, judge};
use lfreview::diff;
use lfreview::finding::Finding;
use lfreview::plugin::Plugin;
use lfreview::plugin::source::Files;

const PASSING: [(&str, &[u8]); 2] = [
    ("plugin.toml", include_bytes!("../../tests/pear/plugin.toml")),
    ("fixtures/up.json", include_bytes!("../../tests/pear/fixtures/up.json")),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut parts = data.split(|byte| *byte == 0);
    let [new, old] = [(); 2].map(|()| {
        let files =
            PASSING.map(|(path, usual)| (path, parts.next().filter(|part| !part.is_empty()).unwrap_or(usual).to_vec()));
        Plugin::read(&Files::from_iter(files)).unwrap()
    });

    let verdict = judge(&new, &Context::new(PluginRole::Folder, &Stack::default(), None));
    assert!(!verdict.assertions.is_empty() || verdict.findings.iter().any(Finding::blocks), "passed with no evidence");

    let (before, after) = (Some(&old), Some(&new));
    assert_eq!(diff::compare(before, after).changes.is_empty(), old.files == new.files);
    for file in diff::files(before, after) {
        diff::structure(&file, before, after);
    }
});
