//! Origins that would cost far more than the work needs: a silent host, and a large unrelated branch.

use std::time::Duration;

use crate::inputs::{Plugin, catalogue};
use crate::lab::{CI, Lab};
use crate::measure::{clock, lists, race, scaled, timed};
use crate::report::{Report, Target, readable};
use crate::support::git::Repo;
use crate::support::world::{column, entry};

const SILENT_ENTRIES: usize = 100;
const UNRELATED_MIB: usize = 550;

pub fn silent_host(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(lab, 1);
    lab.publish(&plugins);
    let catalogue = catalogue(lab, &*plugins, 0);
    for number in 0..SILENT_ENTRIES {
        let text = entry(&format!("a{number}"), &"1".repeat(40)).replace("forge.example", "silent.example");
        catalogue.write(&format!("plugins/a{number}.toml"), text);
    }
    lab.world.intercept(|request| {
        if request.path.starts_with("/silent.example/") {
            std::thread::sleep(Duration::from_secs(600));
        }
        None
    });
    let timing = clock(|| {
        let output = lab.lfreview(&catalogue, &CI).args(["--format", "json"]).output().unwrap();
        let document: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let outcomes = column(&document["subjects"], "outcome");
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
        assert_eq!((count("undecided"), count("passed")), (SILENT_ENTRIES, 1));
    });
    lab.serve_from_memory(&Default::default(), crate::lab::LATENCY);
    let work = "`--ci`, 100 entries on a silent host and one elsewhere";
    report.bound(work, readable(timing.wall), "under 25 s: one wait of 20 s", timing.wall < Duration::from_secs(25));
}

pub fn unrelated_branch(lab: &Lab, report: &mut Report) {
    let [plain, burdened] = ["medlar", "sloe"].map(|id| {
        let (origin, catalogue) = (lab.world.plugin(id), Repo::init(lab.scratch().keep()));
        catalogue.write("targets.toml", "lemonfiber = \"0.16.0\"\n");
        catalogue.write(&format!("plugins/{id}.toml"), entry(id, &origin.rev("main"))).commit("feat: start");
        (origin, catalogue)
    });
    burdened.0.git(&["config", "core.compression", "0"]);
    burdened.0.branch("assets", |branch| {
        let mut noise = vec![0; 1 << 20];
        for seed in 0..scaled(UNRELATED_MIB) as u64 {
            fastrand::Rng::with_seed(seed).fill(&mut noise);
            branch.write(&format!("assets/{seed}"), &noise);
        }
    });
    let cold = |catalogue| {
        let cache = lab.scratch();
        timed(lab.lfreview(catalogue, &CI).arg("--no-images").env("XDG_CACHE_HOME", cache.path()), lists("subjects", 1))
    };
    let [without, with] = race(5, [&|| cold(&plain.1), &|| cold(&burdened.1)]);
    std::fs::remove_dir_all(&burdened.0.0).unwrap();
    let work = "Cold `--ci`, an origin with 550 MiB on an unrelated branch";
    report.compare(work, with, ("without that branch", without), Target::AtMost(1.5));
}
