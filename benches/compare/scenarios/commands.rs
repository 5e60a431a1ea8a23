//! The commands that have no target, on small inputs and large ones. The cache is warm.

use std::process::Command;

use serde_json::Value;

use crate::inputs::{Plugin, Shape, catalogue, entry_file};
use crate::lab::{CI, Lab};
use crate::measure::{Timing, lists, race, scaled, timed};
use crate::report::Report;
use crate::support::git::Repo;
use crate::support::judge::StandIn;
use crate::support::keys::KeyPair;

const SIZES: [(&str, usize, usize); 2] = [("10 entries", 10, 5), ("1,000 entries", 1_000, 1)];

fn median(rounds: usize, run: impl Fn() -> Timing) -> Timing {
    let [median] = race(rounds, [&run]);
    median
}

/// Times a command that writes a branch, and deletes the branch again.
pub fn writing(catalogue: &Repo, mut command: Command) -> Timing {
    let timing = timed(command.args(["--branch", "written"]), |written| written["commit"].is_string());
    catalogue.git(&["branch", "-D", "written"]);
    timing
}

pub fn on_one_plugin(lab: &Lab, report: &mut Report) {
    for (input, id, shape) in [
        ("a usual plugin", "plum", Shape::USUAL),
        ("a recording of 100,000 lines", "medlar", Shape::LARGE_RECORDING),
        ("an origin with 10,000 commits", "sloe", Shape::LONG_HISTORY),
    ] {
        let plugins = [Plugin::new(lab, id, shape)];
        let (origin, catalogue) = (lab.publish(&plugins).remove(0), catalogue(lab, &plugins, 1));
        origin.git(&["repack", "-adfq"]);
        origin.git(&["reset", "-q", "--hard"]);
        let lfreview = |args: &[&str]| lab.lfreview(&catalogue, args);
        let changed = |diff: &Value| diff["changes"].as_array().is_some_and(|changes| changes.len() >= 2);

        let cold = || timed(lfreview(&CI).env("XDG_CACHE_HOME", lab.scratch().path()), lists("subjects", 1));
        report.time("Cold `--ci`", input, median(3, cold));
        timed(&mut lfreview(&CI), lists("subjects", 1));
        report.time("`check`", input, median(5, || timed(lfreview(&["check"]).arg(&origin.0), lists("subjects", 1))));
        report.time("`diff`", input, median(5, || timed(&mut lfreview(&["diff", id]), changed)));
        report.time("`bump`", input, median(5, || writing(&catalogue, lfreview(&["bump", id]))));
    }
}

pub fn on_a_catalogue(lab: &Lab, report: &mut Report) {
    let (keys, tools) = (KeyPair::generate("password"), lab.scratch());
    let judge = StandIn::new("0.16.0")
        .with_schema(r#"{"properties": {"plugin": {"type": "object"}}}"#)
        .write_into(tools.path());
    for (input, entries, rounds) in SIZES {
        let entries = scaled(entries).max(10);
        let (plugins, moved) = (Plugin::many(lab, entries), entries / 10);
        lab.publish(&plugins);
        let catalogue = catalogue(lab, &*plugins, moved);
        lab.warm_cache(&catalogue, &plugins);
        let lfreview = |args: &[&str]| lab.lfreview(&catalogue, args);

        let release = || {
            let (out, mut command) = (lab.scratch(), lfreview(&["release", "--judge", "built-in", "--out"]));
            command.arg(out.path()).envs([("CATALOGUE_SIGNING_KEY", &*keys.private), ("COSIGN_PASSWORD", "password")]);
            timed(&mut command, |release| {
                lists("changes", entries)(release) && out.path().join("index.json.sig").exists()
            })
        };
        let pinned = || {
            let by_the_judge = |audit: &Value| audit["judge"]["kind"] == "pinned" && lists("subjects", entries)(audit);
            timed(lfreview(&["--ci", "--offline", "--reader"]).arg(&judge), by_the_judge)
        };
        report.time("`list`", input, median(rounds, || timed(&mut lfreview(&["list"]), lists("items", moved))));
        report.time("`bump`", input, median(5, || writing(&catalogue, lfreview(&["bump", &plugins[0].id]))));
        report.time("`release`", input, median(rounds, release));
        report.time("`--ci --offline`, with a shell script as the pinned judge", input, median(rounds, pinned));
    }
}

/// Moves a pin of the demo's bundle, with more entries registered beside it.
pub fn pin(lab: &Lab, report: &mut Report) {
    for (input, entries, _) in SIZES {
        let catalogue = Repo(lab.scratch().keep());
        assert!(lab.lfreview(&catalogue, &["demo", ".", "--no-open"]).output().unwrap().status.success());
        // The demo reads its origins from disk. This one comes from the server, like any other.
        let origin = "https://forge.example/orchard/plugin-cellar";
        Repo(lab.served_at(origin)).write(".keep", "").copy_in(&catalogue.0.join(".git/demo-origins/plugin-cellar"));
        catalogue.git(&[
            "config",
            &format!("url.{}.insteadOf", origin.replace("https:/", &lab.world.server.url())),
            origin,
        ]);

        for (path, text) in Plugin::many(lab, scaled(entries)).iter().map(|plugin| entry_file(plugin, plugin.head)) {
            catalogue.write(&path, text);
        }
        catalogue.commit("feat: register");
        report.time("`pin`", input, median(5, || writing(&catalogue, lab.lfreview(&catalogue, &["pin", "cellar"]))));
    }
}
