//! The workstation in a terminal, beside the programs that people read diffs with.

use std::collections::HashMap;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::inputs::{LARGE_RECORDING, Plugin, REVISED, Shape, bump_branch, catalogue};
use crate::lab::{LATENCY, Lab};
use crate::measure::{percentile, race, scaled};
use crate::report::{Report, Target, readable};
use crate::support::git::Repo;
use crate::terminal::{COLUMNS, ROWS, Terminal, is_spinner, launch_and, launch_to};

const LAUNCHES: usize = 11;
/// Of each kind, so that a 99th percentile is not simply the slowest.
const FEWEST_KEYS: usize = 400;

/// The plugin with a recording of 100,000 lines, and its repository as a forge would pack it.
pub fn large_plugin(lab: &Lab) -> (Plugin, Repo) {
    let plugin = Plugin::new(lab, "quince", Shape::LARGE_RECORDING);
    let origin = lab.publish(std::slice::from_ref(&plugin)).remove(0);
    origin.git(&["repack", "-adfq"]);
    (plugin, origin)
}

/// The command that opens the large recording's diff, once its origin is in the cache.
fn open_recording(lab: &Lab, catalogue: &Repo, plugin: &Plugin) -> Command {
    lab.warm_entry(catalogue, plugin);
    lab.lfreview(catalogue, &["open", &plugin.id, "--file", LARGE_RECORDING])
}

/// A clone in which the last release's recording is all that differs from the index.
fn work_tree(lab: &Lab, origin: &Repo) -> Repo {
    let clone = Repo(lab.scratch().keep());
    clone.git(&["clone", "-q", origin.0.to_str().unwrap(), "."]);
    clone.git(&["reset", "-q", "--hard", "HEAD~"]);
    clone.git(&["restore", "--source", "origin/main", LARGE_RECORDING]);
    clone
}

/// The way that a reviewer gets to a recording: the key is pressed as soon as the first frame is there.
pub fn recordings_tab(lab: &Lab, report: &mut Report) {
    let (plugin, origin) = large_plugin(lab);
    let (catalogue, clone) = (catalogue(lab, [&plugin], 1), work_tree(lab, &origin));
    lab.warm_entry(&catalogue, &plugin);
    let open = lab.lfreview(&catalogue, &["open", &plugin.id]);
    let ours = || launch_and(&open, |terminal| terminal.sees(&plugin.id).press('3').sees(REVISED));
    let [tig, delta] = ["git diff | tig", "git diff | delta --paging=never"]
        .map(|line| lab.program("sh", &clone, &["-c", line]))
        .map(|command| move || launch_and(&command, |terminal| terminal.is_sent(REVISED)));
    let [ours, tig, delta] = race(LAUNCHES, [&ours, &tig, &delta]);
    for peer in [("`git diff` into tig", tig), ("`git diff` into delta", delta)] {
        report.compare(
            "`open ID`, then `3`, to the first changed row of 100,000 lines",
            ours,
            peer,
            Target::Faster(2.0),
        );
    }
}

pub fn first_row(lab: &Lab, report: &mut Report) {
    let (plugin, origin) = large_plugin(lab);
    let clone = work_tree(lab, &origin);
    let [ours, lazygit, delta, tig] = [
        open_recording(lab, &catalogue(lab, [&plugin], 1), &plugin),
        lab.program("lazygit", &clone, &[]),
        lab.program("git", &clone, &["-c", "core.pager=delta", "show", "origin/main", "--", LARGE_RECORDING]),
        lab.program("tig", &clone, &["show", "origin/main", "--", LARGE_RECORDING]),
    ]
    .map(|command| move || launch_to(REVISED, &command));
    let [ours, lazygit, delta, tig] = race(LAUNCHES, [&ours, &lazygit, &delta, &tig]);
    for peer in [("lazygit", lazygit), ("delta", delta), ("tig", tig)] {
        report.compare("Launch to the first changed row of 100,000 lines", ours, peer, Target::Faster(2.0));
    }
}

pub fn queue(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(lab, scaled(1_000));
    lab.publish(&plugins);
    let catalogue = catalogue(lab, &*plugins, 5);
    plugins[..5].iter().for_each(|plugin| drop(bump_branch(&catalogue, plugin)));

    let ours = || launch_to(&plugins[4].id, &lab.lfreview(&catalogue, &[]));
    let lazygit = || launch_to("feat: register", &lab.program("lazygit", &catalogue, &[]));
    let [ours, lazygit] = race(LAUNCHES, [&ours, &lazygit]);
    report.compare("Launch to the queue, 1,000 entries", ours, ("lazygit", lazygit), Target::Faster(2.0));
}

/// Reads the large recording as text, while a thousand other plugins are fetched and judged, and after.
pub fn keys(lab: &Lab, report: &mut Report) {
    let others = Plugin::many(lab, scaled(1_000));
    lab.publish(&others);
    keys_while("with checks and a git server running", true, &others, lab, report);
    // A forge's work is not done on the reviewer's cores.
    lab.serve_from_memory(&others, LATENCY);
    keys_while("with checks running", true, &others, lab, report);
    keys_while("once the checks have ended", false, &others, lab, report);
    lab.serve_from_memory(&Arc::default(), LATENCY);
}

fn keys_while(machine: &str, checks_run: bool, others: &[Plugin], lab: &Lab, report: &mut Report) {
    // Every key changes the screen, and each round ends on the view that it began with.
    const KEYS: [(&str, &str); 3] = [
        ("scrolling", "jjjjjjkk\x04\x04\x04\x15nnnNGg"),
        ("searching", "/r9990\r/r50\rnnnN/\r"),
        ("switching", "vvr2313r"),
    ];
    let (plugin, _) = large_plugin(lab);
    let catalogue = catalogue(lab, others.iter().chain([&plugin]), 1_001);
    let open = open_recording(lab, &catalogue, &plugin);

    // The review's pane below its line of spinners, and the footer.
    let watched = |screen: &vt100::Screen| {
        let pane = screen.rows(COLUMNS / 3, COLUMNS).skip(4);
        pane.chain(screen.rows(0, COLUMNS).skip(usize::from(ROWS) - 1)).collect::<String>()
    };
    let mut times = KEYS.map(|_| Vec::new());
    // `cat` shows how long any program takes to answer a key on a machine this busy.
    let (mut echo, mut floor) = (Terminal::launch(&lab.program("cat", &catalogue, &[])), Vec::new());
    let is_checking = |terminal: &Terminal| terminal.screen().contents().contains(is_spinner);
    while times.iter().any(|times| times.len() < scaled(FEWEST_KEYS)) {
        let mut terminal = Terminal::launch(&open);
        assert!(is_checking(terminal.sees("as text").sees("proofs 6/6")), "the checks ended before the first key");
        if !checks_run {
            terminal.rests();
        }
        while if checks_run {
            is_checking(&terminal)
        } else {
            times.iter().any(|times| times.len() < scaled(FEWEST_KEYS))
        } {
            for ((_, keys), times) in KEYS.iter().zip(&mut times) {
                for key in keys.chars() {
                    times.push(terminal.key_to_frame(key, watched));
                    terminal.listen(Duration::from_millis(5));
                    floor.push(echo.round_trip());
                }
            }
        }
    }
    for ((doing, _), times) in KEYS.into_iter().zip(times) {
        let count = times.len();
        let [median, p99] = [50, 99].map(|percent| percentile(times.clone(), percent));
        let measured = format!("p99 {}, median {}, of {count} keys", readable(p99), readable(median));
        let work = format!("Key to frame while {doing}, {machine}");
        report.bound(&work, measured, "p99 under 8 ms", p99 < Duration::from_millis(8));
    }
    let [median, p99] = [50, 99].map(|percent| readable(percentile(floor.clone(), percent)));
    report
        .floor(&format!("A line through `cat` in another terminal, {machine}"), format!("p99 {p99}, median {median}"));
}

pub fn idle(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(lab, 10);
    lab.publish(&plugins);
    let mut terminal = Terminal::launch(&lab.lfreview(&catalogue(lab, &*plugins, 3), &[]));
    terminal.sees("3 open").rests().listen(Duration::from_millis(500));

    let before = context_switches(terminal.pid());
    let bytes = terminal.listen(Duration::from_secs(5));
    let after = context_switches(terminal.pid());
    let wakes: u64 = after.iter().map(|(thread, count)| count - before.get(thread).unwrap_or(&0)).sum();
    let measured = format!("{bytes} bytes written, {wakes} context switches");
    report.bound("Idle for 5 s", measured, "none of either", bytes == 0 && wakes == 0);
}

/// So far, by thread.
fn context_switches(pid: u32) -> HashMap<std::path::PathBuf, u64> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().map(|thread| thread.unwrap().path());
    let count = |thread: std::path::PathBuf| {
        let status = std::fs::read_to_string(thread.join("status")).unwrap();
        let counts = status.lines().filter_map(|line| line.split_once("ctxt_switches:"));
        (thread, counts.map(|(_, count)| count.trim().parse::<u64>().unwrap()).sum())
    };
    threads.map(count).collect()
}
