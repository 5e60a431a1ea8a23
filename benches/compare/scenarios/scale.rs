//! How `--ci` grows with the catalogue.

use std::time::Duration;

use crate::inputs::{Plugin, bump_branch, catalogue};
use crate::lab::{CI, Lab};
use crate::measure::{lists, race, scaled, timed};
use crate::report::{Report, Target, readable};

/// As Actions runs it: on the contribution's checkout, with nothing cached.
pub fn one_change(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(lab, scaled(1_000));
    lab.publish(&plugins[..1]);
    let [small, large] = [10, plugins.len()].map(|entries| {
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
    let [some_entries, all_entries] = [1_000, 10_000].map(scaled);
    let plugins = Plugin::many(lab, all_entries);
    let [small, large] = [some_entries, all_entries].map(|entries| catalogue(lab, &plugins[..entries], 0));
    lab.warm_cache(&large, &plugins);

    let args = [&CI[..], &["--offline"]].concat();
    let run = |catalogue, entries| timed(&mut lab.lfreview(catalogue, &args), lists("subjects", entries));
    let [thousand, all] = race(3, [&|| run(&small, some_entries), &|| run(&large, all_entries)]);
    let work = "Warm `--ci --offline`, 10,000 entries";
    report.compare(work, all, ("1,000 entries", thousand), Target::AtMost(11.0));

    let each = all.wall / 10_000;
    report.bound(work, format!("{} an entry", readable(each)), "under 1 ms", each < Duration::from_millis(1));
    let peak = lab.peak_mib(&large, &args, |command| _ = timed(command, lists("subjects", all_entries)));
    report.bound(work, format!("{peak} MiB at the peak"), "under 256 MiB", peak < 256);
}
