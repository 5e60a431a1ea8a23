//! The figures, as Markdown.

use std::fmt;
use std::process::Command;
use std::time::Duration;

use crate::measure::{IS_TRIAL, Timing, cores};

/// How lfreview's time must stand to another.
#[derive(Clone, Copy)]
pub enum Target {
    Faster(f64),
    AtMost(f64),
    /// The other time is only there to explain.
    None,
}

pub struct Report {
    setting: String,
    targets: Vec<[String; 6]>,
    others: Vec<[String; 3]>,
}

impl Report {
    pub fn new() -> Self {
        let fact = |file: &str, name: &str| {
            let text = std::fs::read_to_string(file).unwrap();
            let line = text.lines().find(|line| line.starts_with(name));
            line.and_then(|line| line.split_once(':')).map(|(_, value)| value.trim().to_owned())
        };
        let processor = fact("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.to_owned());
        let kib: u64 = fact("/proc/meminfo", "MemTotal").unwrap().trim_end_matches(" kB").parse().unwrap();
        let load = std::fs::read_to_string("/proc/loadavg").unwrap();
        let setting = format!(
            "{} cores of {processor}, {} GiB, load {} at the start. Peers: {}.",
            cores(),
            kib >> 20,
            load.split(' ').next().unwrap(),
            ["git", "lazygit", "delta", "tig", "crane", "syft"].map(version).join(", "),
        );
        Self { setting, targets: Vec::new(), others: Vec::new() }
    }

    pub fn compare(&mut self, work: &str, ours: Timing, (peer, theirs): (&str, Timing), target: Target) {
        let ratio = ours.wall.div_duration_f64(theirs.wall);
        let (result, target, met) = match target {
            Target::Faster(times) => {
                (format!("{:.1}× as fast", 1.0 / ratio), format!("{times}× as fast"), met(ratio * times <= 1.0))
            }
            Target::AtMost(times) => {
                (format!("{ratio:.2}× the time"), format!("at most {times}×"), met(ratio <= times))
            }
            Target::None => (format!("{ratio:.2}× the time"), String::new(), String::new()),
        };
        self.targets.push([work.to_owned(), ours.to_string(), format!("{peer}: {theirs}"), result, target, met]);
    }

    /// A figure that no target applies to, shown beside those that it explains.
    pub fn floor(&mut self, work: &str, measured: String) {
        self.targets.push([work.to_owned(), String::new(), measured, String::new(), String::new(), String::new()]);
    }

    /// A target that needs no peer.
    pub fn bound(&mut self, work: &str, measured: String, target: &str, holds: bool) {
        self.targets.push([work.to_owned(), measured, String::new(), String::new(), target.to_owned(), met(holds)]);
    }

    /// Work that has no target.
    pub fn time(&mut self, work: &str, input: &str, timing: Timing) {
        self.others.push([work.to_owned(), input.to_owned(), timing.to_string()]);
    }
}

fn met(holds: bool) -> String {
    if holds { "yes" } else { "**no**" }.to_owned()
}

fn version(program: &str) -> String {
    let output = Command::new(program).arg(if program == "crane" { "version" } else { "--version" }).output();
    let said = String::from_utf8(output.unwrap_or_else(|error| panic!("{program}: {error}")).stdout).unwrap();
    // lazygit gives a list of fields, and the others end their first line with it.
    let field = said.split(", ").find_map(|field| field.strip_prefix("version="));
    format!("{program} {}", field.or_else(|| said.lines().next()?.split(' ').next_back()).unwrap())
}

pub fn readable(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        ms @ ..1.0 => format!("{ms:.2} ms"),
        ms @ ..100.0 => format!("{ms:.1} ms"),
        ms @ ..1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.2} s", ms / 1e3),
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&readable(self.wall))?;
        self.cpu.map_or(Ok(()), |cpu| write!(f, " (CPU {})", readable(cpu)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if IS_TRIAL {
            writeln!(f, "A trial, unoptimised and on smaller inputs than the rows name. The figures mean nothing.")?;
        }
        writeln!(f, "Medians, on {}", self.setting)?;
        table(f, ["Work", "lfreview", "Compared with", "Result", "Target", "Met"], &self.targets)?;
        table(f, ["Work", "Input", "lfreview"], &self.others)
    }
}

fn table<const N: usize>(f: &mut fmt::Formatter<'_>, head: [&str; N], rows: &[[String; N]]) -> fmt::Result {
    if !rows.is_empty() {
        writeln!(f, "\n| {} |\n|{}", head.join(" | "), "---|".repeat(N))?;
    }
    rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
}
