//! The pinned judge: the `lemonfiber` that operators run, asked what it makes of a plugin.

mod problem;
mod report;
mod wire;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytes::Bytes;

use self::problem::Problem;
pub use self::report::{Case, Claims, Conformance, Judged, Refusal, Report};
use super::obtain::{self, version_in};
use super::process::{Cancel, Finished, Job};
use super::root::Root;
use super::scratch;
use super::tool::Tool;
use super::toolbox::Toolbox;
use crate::catalogue::{Release, Target};
use crate::error::{Context, Error, Result};
use crate::plugin::{Plugin, Role};

const USAGE_ERROR: i32 = 2;

/// Any number of threads may ask at once. An `Err` always means undecided.
pub struct Judge {
    executable: PathBuf,
    /// `None` for an executable that the user named, which is theirs to vouch for.
    root: Option<Root>,
    toolbox: Toolbox,
    stop: Cancel,
    version: OnceLock<Result<String>>,
    schema: OnceLock<Result<Bytes>>,
}

impl Judge {
    /// `None` where it is absent, and an error where it needs repair. Runs nothing.
    pub fn installed(toolbox: &Toolbox, target: &Target) -> Result<Option<Self>> {
        let root = toolbox.root(&Tool::Judge(target.clone()));
        Ok(if root.is_installed()? { Some(Self::new(toolbox, root.executable(), Some(root))) } else { None })
    }

    /// Downloads or builds it first, if it is absent.
    pub fn install(toolbox: &Toolbox, target: &Target, cancel: &Cancel) -> Result<Self> {
        let tool = Tool::Judge(target.clone());
        toolbox.install(&tool, cancel)?;
        let root = toolbox.root(&tool);
        Ok(Self::new(toolbox, root.executable(), Some(root)))
    }

    /// Whether there is such a release to install.
    pub fn is_published(toolbox: &Toolbox, release: &Release) -> Result<bool> {
        obtain::is_published(release, &toolbox.environment)
    }

    /// The executable at `path`. A bare name is a file in the current folder, never one on `PATH`.
    pub fn at(toolbox: &Toolbox, path: &Path) -> Result<Self> {
        let unusable = |why: &dyn std::fmt::Display| {
            Error::undecided(format!("could not use {} as the judge: {why}", path.display()))
                .hint("Give the path of a lemonfiber executable.")
        };
        let found = fs::metadata(path).map_err(|error| unusable(&error))?;
        if !found.is_file() || found.permissions().mode() & 0o111 == 0 {
            return Err(unusable(&"it is not an executable file"));
        }
        Ok(Self::new(toolbox, std::path::absolute(path).map_err(|error| unusable(&error))?, None))
    }

    fn new(toolbox: &Toolbox, executable: PathBuf, root: Option<Root>) -> Self {
        let toolbox = toolbox.clone();
        Self { executable, root, toolbox, stop: Cancel::default(), version: OnceLock::new(), schema: OnceLock::new() }
    }

    /// Ends the questions in progress, and refuses any more.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// What follows `lemonfiber` in its `--version`. Asked once.
    pub fn version(&self) -> Result<String> {
        let ask = || {
            let job = self.job("ask the pinned judge for its version");
            version_in(&self.read(&job, &["--version"])?, &job)
        };
        self.version.get_or_init(ask).clone()
    }

    /// The JSON Schema of a manifest. Asked once.
    pub fn schema(&self) -> Result<Bytes> {
        let ask = || {
            let job = self.job("ask the pinned judge for its schema");
            let answer = self.read(&job, &["plugin", "schema"])?;
            wire::schema(&answer).map(|schema| Bytes::copy_from_slice(schema.as_bytes())).map_err(|why| job.error(why))
        };
        self.schema.get_or_init(ask).clone()
    }

    pub fn claims(&self, plugin: &Plugin) -> Result<Claims> {
        let job = self.job("get the pinned judge's verdict");
        let (answer, refusal) = self.ask_about(plugin, "claims", &job)?;
        match refusal {
            Some(prose) => Ok(Claims::Unreadable(prose)),
            None => Report::read(report_in(&answer, &job)?, plugin).map(Claims::Report).map_err(|why| job.error(why)),
        }
    }

    /// Judges the plugin's conformance recordings, if it speaks a contract.
    pub fn conform(&self, plugin: &Plugin) -> Result<Conformance> {
        if !report::speaks_a_contract(plugin) {
            return Ok(Conformance::NothingSpoken);
        }
        let job = self.job("get the pinned judge's conformance verdict");
        let (answer, refusal) = self.ask_about(plugin, "conform", &job)?;
        match refusal {
            Some(prose) => Ok(Conformance::Unreadable(prose)),
            None if answer.status.code() == Some(USAGE_ERROR) && answer.stdout.is_empty() => {
                Ok(Conformance::Unsupported)
            }
            None => Conformance::read(report_in(&answer, &job)?, plugin).map_err(|why| job.error(why)),
        }
    }

    /// The answer, and its cause where the judge could not read the manifest.
    fn ask_about(&self, plugin: &Plugin, question: &str, job: &Job) -> Result<(Finished, Option<String>)> {
        let data = plugin.files.iter().filter(|(_, file)| file.role != Role::Dockerfile);
        let scratch = scratch::folder(data.map(|(path, file)| (path.as_str(), file.bytes.as_ref())))?;
        let folder = scratch.path().canonicalize().could_not("find the scratch folder")?;
        let _running = self.root.as_ref().map(Root::enter).transpose()?;
        let mut judge = self.toolbox.environment.judge(&self.executable);
        let answer = job.ask(judge.args(["plugin", question, "--json"]).arg(&folder))?;
        match Problem::in_answer(&answer, &folder.to_string_lossy()) {
            None => Ok((answer, None)),
            Some(Problem::OfThePlugin(cause)) => Ok((answer, Some(cause))),
            Some(Problem::OfTheBuild(cause)) => Err(job
                .error(cause)
                .hint("This is no fault of the plugin's. Move targets.toml to a lemonfiber that works.")),
        }
    }

    fn read(&self, job: &Job, arguments: &[&str]) -> Result<Vec<u8>> {
        let _running = self.root.as_ref().map(Root::enter).transpose()?;
        job.read(self.toolbox.environment.judge(&self.executable).args(arguments))
    }

    fn job(&self, action: &str) -> Job {
        Job::start(action.to_owned(), self.toolbox.deadlines.answer, self.toolbox.deadlines.grace, &self.stop)
    }
}

/// The report decides, whether the exit status is 0 or 1. Any other, or no report at all, is a crash.
fn report_in<'a>(answer: &'a Finished, job: &Job) -> Result<&'a [u8]> {
    match answer.status.code() {
        Some(0 | 1) if !answer.stdout.trim_ascii().is_empty() => Ok(&answer.stdout),
        _ => Err(job.failure(answer)),
    }
}
