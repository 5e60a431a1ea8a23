//! This build beside an earlier one, which `LFREVIEW_BASELINE` names, to show what a change has cost.
//!
//! Images are left out, so that a build from before they were read does the same work.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::commands::writing;
use super::screens::large_plugin;
use crate::inputs::{LARGE_RECORDING, Plugin, REVISED, Shape, bump_branch, catalogue};
use crate::lab::{CI, LATENCY, Lab};
use crate::measure::{Timing, at_a_time, cores, lists, race, scaled, timed};
use crate::report::{Report, Target};
use crate::support::git::Repo;
use crate::support::judge::StandIn;
use crate::support::world::LFREVIEW;
use crate::terminal::launch_to;

/// One build, with a cache of its own.
struct Build<'a> {
    lab: &'a Lab,
    program: String,
    cache: PathBuf,
}

impl Build<'_> {
    fn command(&self, catalogue: &Repo, args: &[&str]) -> Command {
        let mut command = self.lab.program(&self.program, catalogue, args);
        command.env("LFREVIEW_NO_IMAGES", "1").env("XDG_CACHE_HOME", &self.cache);
        command
    }

    fn judges(&self, catalogue: &Repo, options: &[&str], subjects: usize) -> Timing {
        timed(self.command(catalogue, &CI).args(options), lists("subjects", subjects))
    }

    fn with_empty_cache(&self) -> Self {
        Self { lab: self.lab, program: self.program.clone(), cache: self.lab.scratch().keep() }
    }
}

pub fn earlier_build(lab: &Lab, report: &mut Report) {
    let Ok(baseline) = std::env::var("LFREVIEW_BASELINE") else { return };
    let builds = [LFREVIEW, &baseline].map(|original| {
        // How a file came to be in memory changes how fast it starts, so both are copied.
        let program = lab.scratch().keep().join("lfreview");
        std::fs::copy(original, &program).unwrap();
        Build { lab, program: program.display().to_string(), cache: lab.scratch().keep() }
    });
    let mut compare = |work: &str, rounds: usize, run: &dyn Fn(&Build<'_>) -> Timing| {
        let [ours, theirs] = race(rounds, [&|| run(&builds[0]), &|| run(&builds[1])]);
        // Two runs of one build differ by about this much.
        report.compare(work, ours, ("the baseline", theirs), Target::AtMost(1.05));
    };

    let usual = [Plugin::new(lab, "plum", Shape::USUAL)];
    let (origin, one) = (lab.publish(&usual).remove(0), catalogue(lab, &usual, 1));
    origin.git(&["reset", "-q", "--hard"]);
    let has_changes = |diff: &Value| diff["changes"].as_array().is_some_and(|changes| changes.len() >= 2);
    compare("`check`", 101, &|build| timed(build.command(&one, &["check"]).arg(&origin.0), lists("subjects", 1)));
    compare("`diff`", 21, &|build| timed(&mut build.command(&one, &["diff", "plum"]), has_changes));
    compare("`bump`", 21, &|build| writing(&one, build.command(&one, &["bump", "plum"])));

    let (large, _) = large_plugin(lab);
    let with_large = catalogue(lab, [&large], 1);
    compare("`open ID --file`, to the first changed row", 31, &|build| {
        build.judges(&with_large, &[], 1);
        launch_to(REVISED, &build.command(&with_large, &["open", &large.id, "--file", LARGE_RECORDING]))
    });

    let plugins = Plugin::many(lab, scaled(10_000));
    let (some, many) = (scaled(100), scaled(1_000));
    at_a_time(cores(), &lab.publish(&plugins[..many])[..some], |origin| origin.git(&["repack", "-adfq"]));
    let [hundred, thousand, all] = [(some, 0), (many, some), (plugins.len(), 0)]
        .map(|(entries, moved)| catalogue(lab, &plugins[..entries], moved));
    compare("Cold `--ci`, 100 entries", 11, &|build| build.with_empty_cache().judges(&hundred, &[], some));
    let branch = bump_branch(&thousand, &plugins[0]);
    compare("Cold `--ci --base`, one of 1,000 entries", 21, &|build| {
        build.with_empty_cache().judges(&thousand, &["--base", "main", "--head", &branch], 1)
    });
    compare("Launch to the queue, 1,000 entries", 31, &|build| {
        launch_to(&plugins[0].id, &build.with_empty_cache().command(&thousand, &[]))
    });

    lab.serve_from_memory(&plugins, Duration::ZERO);
    for build in &builds {
        build.judges(&all, &[], plugins.len());
    }
    lab.serve_from_memory(&Arc::default(), LATENCY);
    compare("`list`, 1,000 entries", 3, &|build| timed(&mut build.command(&thousand, &["list"]), lists("items", some)));
    compare("Warm `--ci --offline`, 10,000 entries", 5, &|build| build.judges(&all, &["--offline"], plugins.len()));
    let judge = StandIn::new("0.16.0").write_into(&lab.scratch().keep());
    compare("The same for 1,000, with a script as the pinned judge", 3, &|build| {
        timed(build.command(&thousand, &["--ci", "--offline", "--reader"]).arg(&judge), lists("subjects", many))
    });
}
