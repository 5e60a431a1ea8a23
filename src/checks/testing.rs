//! What the judge's tests share.

use super::{Context, Judgement, PluginRole, Stack};
use crate::finding::{Finding, Severity};
use crate::plugin::source::File;
use crate::plugin::{Manifest, Plugin};
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, files, pear};

pub fn in_a_folder(stack: &Stack) -> Context<'_> {
    Context::new(PluginRole::Folder, stack, None)
}

pub fn judged(plugin: &Plugin) -> Judgement {
    super::judge(plugin, &in_a_folder(&Stack::default()))
}

/// The pear plugin with these files added or replaced.
pub fn with_files(more: &[(&str, &[u8])]) -> Plugin {
    let targets = "lemonfiber = '0.16.0'";
    let mut all =
        files(&[("plugin.toml", PEAR_MANIFEST), ("fixtures/up.json", PEAR_RECORDING), ("targets.toml", targets)]);
    all.0.extend(more.iter().map(|(path, bytes)| (path.to_string(), File::Regular(bytes.to_vec().into()))));
    Plugin::read(&all).unwrap()
}

#[track_caller]
pub fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "there is no {from:?} to edit");
    text.replacen(from, to, 1)
}

/// A service with no port, to append to a manifest. Keys appended to it land in the service.
pub fn service(id: &str) -> String {
    let digest = "2".repeat(64);
    format!(
        "\n[[service]]\nid = '{id}'\nname = 'S'\nimage = 'i'\ndigest = 'sha256:{digest}'\ntag = '1'\ncriticality = 'optional'\n"
    )
}

pub fn model(manifest: &str) -> Manifest {
    pear(manifest).manifest().unwrap().clone()
}

/// The distinct codes of everything but notes, in alphabetical order.
pub fn raised<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let codes = findings.into_iter().filter(|finding| finding.severity != Severity::Note).map(|finding| finding.code);
    Vec::from_iter(codes.collect::<std::collections::BTreeSet<_>>()).join(" ")
}

/// A text with one `$`, what is accepted there, the codes that the rest raise, and the rest.
pub type Row<'a> = (&'a str, &'a [&'a str], &'a str, &'a [&'a str]);

/// Holds each near miss to raising nothing, and each fault to raising just its codes, with a line.
#[track_caller]
pub fn assert_rows(rows: &[Row], findings: impl Fn(&str) -> Vec<Finding>) {
    let mut wrong = Vec::new();
    for &(template, accepted, codes, refused) in rows {
        for (value, wanted) in
            accepted.iter().map(|value| (value, "")).chain(refused.iter().map(|value| (value, codes)))
        {
            let text = edited(template, "$", value);
            let found = findings(&text);
            if raised(&found) != wanted || found.iter().any(|finding| finding.line.is_none()) {
                let found: Vec<_> =
                    found.iter().map(|finding| (finding.code, &finding.message, finding.line)).collect();
                wrong.push(format!("{text}\n  wanted [{wanted}], found {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
