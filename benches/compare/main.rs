//! Times lfreview beside git, lazygit, delta, tig, crane and syft, and prints the figures as Markdown.
//!
//! `cargo bench` runs every scenario, and `cargo bench -- NAME…` those named. It needs Linux, and
//! the peers, `less` and GNU `time` on the path. Every input is invented here and served on loopback.

mod bare;
mod inputs;
mod lab;
mod measure;
mod report;
mod scenarios;
mod terminal;

#[allow(dead_code, reason = "the integration tests use the rest")]
#[path = "../../tests/it/support"]
mod support {
    pub mod git;
    pub mod github;
    pub mod http;
    pub mod judge;
    pub mod keys;
    pub mod layer;
    pub mod registry;
    pub mod world;
}

use std::process::ExitCode;
use std::time::Instant;

use self::lab::Lab;
use self::report::Report;

fn main() -> ExitCode {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let known: Vec<_> = scenarios::ALL.iter().map(|(name, _)| *name).collect();
    // `cargo test --all-targets` runs this too, without the flag, and perhaps with a filter meant for tests.
    if !flags.iter().any(|flag| flag == "--bench") && !names.iter().any(|name| known.contains(&name.as_str())) {
        return ExitCode::SUCCESS;
    }
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no scenario `{unknown}`; choose from {}", known.join(", "));
        return ExitCode::FAILURE;
    }

    let (lab, mut report) = (Lab::new(), Report::new());
    for (name, scenario) in scenarios::ALL {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            let started = Instant::now();
            scenario(&lab, &mut report);
            lab.world.requests.lock().unwrap().clear();
            eprintln!("{name}: done in {:.0?}", started.elapsed());
        }
    }
    print!("{report}");
    ExitCode::SUCCESS
}
