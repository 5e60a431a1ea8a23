//! How `--ci` grows with the catalogue.

use std::time::Duration;

use crate::inputs::{Plugin, bump_branch, catalogue};
use crate::lab::{CI, Lab};
use crate::measure::{lists, race, timed};
use crate::report::{Report, Target, readable};
use crate::support::git::Repo;
use crate::support::world::LFREVIEW;

/// As Actions runs it: on the contribution's checkout, with nothing cached.
pub fn one_change(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(1_000);
    lab.publish(&plugins[..1]);
    let [small, large] = [10, 1_000].map(|entries| {
        let catalogue = catalogue(lab, &plugins[..entries], 1);
        catalogue.git(&["checkout", "-q", &bump_branch(&catalogue, &plugins[0])]);
        move || {
            let (cache, mut command) = (lab.scratch(), lab.lfreview(&catalogue, &CI));
            timed(command.args(["--base", "main"]).env("XDG_CACHE_HOME", cache.path()), lists("subjects", 1))
        }
    });
    let [small, large] = race(11, [&small, &large]);
    report.compare("`--ci --base`, one of 1,000 entries changed", large, ("one of 10", small), Target::AtMost(1.5));
}

pub fn offline(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(10_000);
    let [small, large] = [1_000, 10_000].map(|entries| catalogue(lab, &plugins[..entries], 0));
    lab.warm_cache(&large, &plugins);

    let args = [&CI[..], &["--offline"]].concat();
    let run = |catalogue, entries| timed(&mut lab.lfreview(catalogue, &args), lists("subjects", entries));
    let [thousand, all] = race(3, [&|| run(&small, 1_000), &|| run(&large, 10_000)]);
    let work = "Warm `--ci --offline`, 10,000 entries";
    report.compare(work, all, ("1,000 entries", thousand), Target::AtMost(11.0));

    let each = all.wall / 10_000;
    report.bound(work, format!("{} an entry", readable(each)), "under 1 ms", each < Duration::from_millis(1));
    let peak = peak_mib(lab, &large, &args, 10_000);
    report.bound(work, format!("{peak} MiB at the peak"), "under 256 MiB", peak < 256);
}

/// Through GNU `time`, because a child's peak starts from its parent's, and this process is large.
fn peak_mib(lab: &Lab, catalogue: &Repo, args: &[&str], entries: usize) -> u64 {
    let figure = lab.world.path("peak-kib");
    let mut command = lab.program("time", catalogue, &["-f", "%M", "-o"]);
    timed(command.arg(&figure).arg(LFREVIEW).args(args), lists("subjects", entries));
    std::fs::read_to_string(figure).unwrap().trim().parse::<u64>().unwrap() >> 10
}
