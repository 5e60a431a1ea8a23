//! Builds the judge from a commit on the core's `main`.

use std::fs;
use std::path::Path;

use super::clone::check_out;
use crate::catalogue::Commit;
use crate::error::{Context, Result};
use crate::tools::environment::Environment;
use crate::tools::process::Job;
use crate::tools::tool::{JUDGE, host_triple};

const PROFILE: &str = "dist";

/// The executable's bytes.
pub fn build(commit: Commit, scratch: &Path, environment: &Environment, job: &Job) -> Result<Vec<u8>> {
    let (source, output, triple) = (scratch.join("source"), scratch.join("target"), host_triple());
    check_out(commit, &source, environment, job)?;

    // Cargo starts outside the checkout, so that no folder above it has a say. The commit's own choices are passed on.
    let mut cargo = environment.cargo(&output);
    cargo.args(["build", "--locked", "--profile", PROFILE, "--target", &triple, "-p", JUDGE]);
    cargo.arg("--manifest-path").arg(source.join("Cargo.toml"));
    let configuration = source.join(".cargo/config.toml");
    if configuration.is_file() {
        cargo.arg("--config").arg(configuration);
    }
    if let Some(channel) = toolchain(&source) {
        cargo.env("RUSTUP_TOOLCHAIN", channel);
    }
    job.run(&mut cargo)?;
    fs::read(output.join(triple).join(PROFILE).join(JUDGE)).could_not(format_args!("read the {JUDGE} that was built"))
}

/// The channel that rustup would pick in this folder. The older file may hold just its name.
fn toolchain(source: &Path) -> Option<String> {
    let read = |name| fs::read_to_string(source.join(name)).ok();
    let text = read("rust-toolchain").or_else(|| read("rust-toolchain.toml"))?;
    match text.parse::<toml::Table>() {
        Ok(file) => Some(file.get("toolchain")?.get("channel")?.as_str()?.to_owned()),
        Err(_) => Some(text.trim().to_owned()),
    }
}
