//! A queue of 500 pull requests, each of which bumps one of 1,000 entries.

use crate::inputs::{Plugin, entry_file, register};
use crate::lab::Lab;
use crate::measure::{lists, race, timed};
use crate::report::Report;
use crate::support::git::Repo;
use crate::support::github::{GitHub, Pull, REPOSITORY};
use crate::terminal::{Terminal, launch_to};

const PULLS: usize = 500;

pub fn long_queue(lab: &Lab, report: &mut Report) {
    let (plugins, github) = (Plugin::many(lab, 1_000), GitHub::start());
    lab.publish(&plugins);
    let mut history = register(&*plugins, PULLS);
    for (number, plugin) in (1..).zip(&plugins[..PULLS]) {
        let edits = vec![entry_file(plugin, plugin.head)];
        let head = history.propose(&format!("refs/pull/{number}/head"), "chore(plugins): bump", edits);
        github.open(Pull::new(&format!("bump-{}", plugin.id), head.to_string().parse().unwrap()));
    }
    let (remote, clone) = (format!("https://forge.example/{REPOSITORY}"), Repo(lab.scratch().keep()));
    history.write_to(lab.served_at(&remote)).git(&["repack", "-adfq"]);
    assert!(lab.program("git", &clone, &["clone", "-q", &remote, "."]).status().unwrap().success());
    lab.warm_cache(&clone, &plugins);

    let lfreview = |args: &[&str]| {
        let mut command = lab.lfreview(&clone, args);
        command.envs(github.env("reviewer"));
        command
    };
    let input = "500 pull requests, 1,000 entries";
    for work in ["`list`, with every head to fetch", "`list` again"] {
        report.time(work, input, timed(&mut lfreview(&["list"]), lists("items", PULLS)));
    }
    let open = format!("{PULLS} open");
    let [launch] = race(5, [&|| launch_to(&open, &lfreview(&[]))]);
    report.time("Launch to the queue", input, launch);
    report.time("Launch to every verdict", input, Terminal::launch(&lfreview(&[])).sees(&open).rests().since_launch());
}
