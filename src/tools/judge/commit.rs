//! Builds the judge from a commit on the core's `main`.

use std::fs;
use std::path::Path;

use super::{NAME, host_triple};
use crate::catalogue::Commit;
use crate::catalogue::target::CORE_ORIGIN;
use crate::error::{Context, Error, Result};
use crate::tools::environment::Environment;
use crate::tools::process::Job;

const PROFILE: &str = "dist";

/// The executable's bytes.
pub fn build(commit: Commit, scratch: &Path, environment: &Environment, job: &Job) -> Result<Vec<u8>> {
    let (source, output, triple) = (scratch.join("source"), scratch.join("target"), host_triple());
    check_out(commit, &source, environment, job)?;

    // Cargo starts outside the checkout, so that no folder above it has a say. The commit's own choices are passed on.
    let mut cargo = environment.cargo(&output);
    cargo.args(["build", "--locked", "--profile", PROFILE, "--target", &triple, "-p", NAME]);
    cargo.arg("--manifest-path").arg(source.join("Cargo.toml"));
    let configuration = source.join(".cargo/config.toml");
    if configuration.is_file() {
        cargo.arg("--config").arg(configuration);
    }
    if let Some(channel) = toolchain(&source) {
        cargo.env("RUSTUP_TOOLCHAIN", channel);
    }
    job.run(&mut cargo)?;
    fs::read(output.join(triple).join(PROFILE).join(NAME)).could_not(format_args!("read the {NAME} that was built"))
}

fn check_out(commit: Commit, source: &Path, environment: &Environment, job: &Job) -> Result<()> {
    // A header that is set for one address outranks a blank that is set for all.
    let settings = job.read(environment.git(&[]).args(["config", "--list", "--name-only"]))?;
    let settings = String::from_utf8_lossy(&settings);
    let headers: Vec<_> =
        settings.lines().filter(|key| key.ends_with(".extraheader") || key.ends_with(".cookiefile")).collect();
    let git = |arguments: &[&str]| {
        let mut git = environment.git(&headers);
        git.arg("-C").arg(source).args(arguments);
        git
    };
    fs::create_dir(source).map_err(|error| job.error(error))?;
    // A submodule's relative address is resolved against the remote named `origin`.
    let only_main = ["--origin=origin", "--branch=main", "--single-branch", "--no-tags"];
    job.run(git(&["clone", "--quiet", "--no-checkout", "--template="]).args(only_main).args(["--", CORE_ORIGIN, "."]))?;

    let commit = commit.to_string();
    let history = job.read(&mut git(&["rev-list", "refs/remotes/origin/main", "--"]))?;
    if !history.split(|byte| *byte == b'\n').any(|line| line == commit.as_bytes()) {
        let stray = Error::refused(format!("the core's `main` does not hold the commit {commit}"));
        return Err(stray.hint("Target a release, or a commit that has been merged."));
    }
    job.run(&mut git(&["checkout", "--quiet", "--detach", &commit, "--"]))?;
    job.run(&mut git(&["submodule", "--quiet", "update", "--init", "--recursive"]))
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
