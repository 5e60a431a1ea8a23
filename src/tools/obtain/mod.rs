//! Gets the judge: from a release, or by building a commit.

mod clone;
mod commit;
mod release;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub use self::release::is_published;
use super::environment::Environment;
use super::process::Job;
use super::receipt::JudgeReceipt;
use super::root::Root;
use super::tool::JUDGE;
use crate::catalogue::Target;
use crate::error::{Context, Result};
use crate::plugin::Digest;
use crate::text::{clip, visible};

/// Fills an empty root with the build that `target` names, and its receipt.
pub fn judge(target: &Target, root: &Root, scratch: &Path, environment: &Environment, job: &Job) -> Result<()> {
    let program = match target {
        Target::Release(release) => release::download(release, environment, job)?,
        Target::Commit(commit) => commit::build(*commit, scratch, environment, job)?,
    };
    let executable = root.executable();
    fs::write(&executable, &program)
        .and_then(|()| fs::set_permissions(&executable, fs::Permissions::from_mode(0o700)))
        .map_err(|error| job.error(error))?;

    // A commit's build does not name the commit, so any version will do.
    let version = version_in(&job.read(environment.judge(&executable).arg("--version"))?, job)?;
    if matches!(target, Target::Release(release) if release.to_string() != version) {
        return Err(job.error(format_args!("its --version says `{JUDGE} {version}`")));
    }
    let receipt =
        serde_json::to_vec(&JudgeReceipt::new(target, Digest::of(&program))).could_not("encode the receipt")?;
    fs::write(root.receipt(), receipt).map_err(|error| job.error(error))
}

/// What follows `lemonfiber` in the output of its `--version`.
pub fn version_in(stdout: &[u8], job: &Job) -> Result<String> {
    let said = String::from_utf8_lossy(stdout);
    let said = visible(said.trim());
    let said = clip(&said, 80);
    let version = said.strip_prefix(JUDGE).and_then(|rest| rest.strip_prefix(' '));
    version.map(str::to_owned).ok_or_else(|| job.error(format_args!("its --version says `{said}`")))
}
