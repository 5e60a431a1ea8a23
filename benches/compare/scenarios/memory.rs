//! What recordings cost that are as dear to parse as their size allows.

use serde_json::Value;

use crate::lab::Lab;
use crate::report::Report;
use crate::support::git::Repo;
use crate::support::world::{MANIFEST, RECORDING};

/// A plugin's folder, whose recording answers with `count` copies of `item`, and then `last`.
fn plugin_with(lab: &Lab, item: &str, count: usize, last: u8) -> Repo {
    let mut recording: Value = serde_json::from_str(RECORDING).unwrap();
    recording["response"]["json"]["items"] = "ITEMS".into();
    let items = format!("[{}{last}]", format!("{item},").repeat(count));
    let folder = Repo(lab.scratch().keep());
    folder.write("plugin.toml", MANIFEST).write("targets.toml", "lemonfiber = \"0.16.0\"\n");
    folder.write("fixtures/up.json", recording.to_string().replace("\"ITEMS\"", &items));
    folder
}

pub fn recordings(lab: &Lab, report: &mut Report) {
    let nested = plugin_with(lab, "[[[[[[0]]]]]]", 250_000, 0);
    let [old, new] = [0, 1].map(|last| plugin_with(lab, "[0,1]", 31_000_000 / 6, last));
    let old_folder = old.0.to_str().unwrap();
    for (work, folder, args, most) in [
        ("`check` of a 3.5 MB recording of nested arrays", &nested, &["check", "."][..], 100),
        ("`check` of a 31 MB recording of small arrays", &new, &["check", "."], 512),
        ("`diff` of a 31 MB recording of small arrays", &new, &["diff", "--dirs", old_folder, "."], 512),
    ] {
        let mut refused = false;
        let peak = lab.peak_mib(folder, args, |command| {
            let output = command.output().unwrap();
            refused =
                String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).contains("over the limit");
            assert!(output.status.success() || refused, "{work}: {output:?}");
        });
        let how = if refused { ", to refuse it at a stated limit" } else { "" };
        report.bound(work, format!("{peak} MiB at the peak{how}"), &format!("under {most} MiB"), peak < most);
    }
}
