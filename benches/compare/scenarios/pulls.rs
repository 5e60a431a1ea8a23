//! A queue of 500 pull requests, each of which bumps one of 1,000 entries.

use std::time::Duration;

use serde_json::Value;

use crate::inputs::{Plugin, entry_file, register};
use crate::lab::Lab;
use crate::measure::{race, scaled, timed};
use crate::report::Report;
use crate::support::git::Repo;
use crate::support::github::{GitHub, Pull, REPOSITORY};
use crate::support::world::column;
use crate::terminal::{Terminal, launch_to};

pub fn long_queue(lab: &Lab, report: &mut Report) {
    let (plugins, github) = (Plugin::many(lab, scaled(1_000)), GitHub::start());
    let pulls = plugins.len() / 2;
    lab.publish(&plugins);
    let mut history = register(&*plugins, pulls);
    for (number, plugin) in (1..).zip(&plugins[..pulls]) {
        let edits = vec![entry_file(plugin, plugin.head)];
        let head = history.propose(&format!("refs/pull/{number}/head"), "chore(plugins): bump", edits);
        let mut pull = Pull::new(&format!("bump-{}", plugin.id), head.to_string().parse().unwrap());
        if number % 5 == 0 {
            pull.add_review("reviewer", "CHANGES_REQUESTED", "Please say why.");
        }
        github.open(pull);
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
    let has_the_turns = |list: &Value| {
        let turns = column(&list["items"], "turn");
        turns.len() == pulls && turns.iter().filter(|turn| **turn == "author").count() == pulls / 5
    };
    report.time("`list`, with every head to fetch", input, timed(&mut lfreview(&["list"]), has_the_turns));
    github.take_statuses();
    report.time("`list` again", input, timed(&mut lfreview(&["list"]), has_the_turns));
    let requests = github.take_statuses().len();

    let (work, open) = ("Launch to a queue of 500 pull requests, with their turns, warm", format!("{pulls} open"));
    let [launch] = race(5, [&|| launch_to(&open, &lfreview(&[]))]);
    report.bound(work, launch.to_string(), "under 50 ms", launch.wall < Duration::from_millis(50));
    report.bound(work, format!("{requests} requests to the forge to list them afresh"), "at most 10", requests <= 10);

    github.take_statuses();
    report.time("Launch to every verdict", input, Terminal::launch(&lfreview(&[])).sees(&open).rests().since_launch());
    let requests = github.take_statuses().len();
    report.bound(
        work,
        format!("{requests} requests to the forge until the screen rests"),
        "at most 10",
        requests <= 10,
    );
}
