//! Clones the core and its submodules, without the user's credentials.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::catalogue::Commit;
use crate::catalogue::target::CORE_ORIGIN;
use crate::error::{Error, Result};
use crate::git::origins::THROTTLED;
use crate::http::{Endpoint, Request, Route};
use crate::tools::environment::Environment;
use crate::tools::process::Job;

/// What git says when a download is turned away. After a 401 it wants a user name, and may not ask for one.
const TURNED_AWAY: [&str; 4] = [THROTTLED, "could not read Username", "Authentication failed", "HTTP 401"];
/// Each can uncover one more level of submodules.
const RETRIES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);

pub fn check_out(commit: Commit, source: &Path, environment: &Environment, job: &Job) -> Result<()> {
    fs::create_dir(source).map_err(|error| job.error(error))?;
    let mut core = Core::new(source, environment, job)?;
    // A submodule's relative address is resolved against the remote named `origin`.
    let only_main = ["--origin=origin", "--branch=main", "--single-branch", "--no-tags"];
    let clone = [&["clone", "--quiet", "--no-checkout", "--template="], &only_main[..], &["--", CORE_ORIGIN, "."]];
    core.download(&clone.concat(), |_| Ok(vec![CORE_ORIGIN.to_owned()]))?;

    let commit = commit.to_string();
    let history = job.read(&mut core.git(&["rev-list", "refs/remotes/origin/main", "--"]))?;
    if !history.split(|byte| *byte == b'\n').any(|line| line == commit.as_bytes()) {
        let stray = Error::refused(format!("the core's `main` does not hold the commit {commit}"));
        return Err(stray.hint("Target a release, or a commit that has been merged."));
    }
    job.run(&mut core.git(&["checkout", "--quiet", "--detach", &commit, "--"]))?;
    core.download(&["submodule", "--quiet", "update", "--init", "--recursive"], Core::submodules)
}

/// The folder that the core is cloned into, and the settings that git gets there.
struct Core<'a> {
    folder: &'a Path,
    environment: &'a Environment,
    job: &'a Job,
    settings: Vec<(String, String)>,
}

impl<'a> Core<'a> {
    fn new(folder: &'a Path, environment: &'a Environment, job: &'a Job) -> Result<Self> {
        // A header that is set for one address outranks a blank that is set for all.
        let keys = job.read(environment.git(&[]).args(["config", "--list", "--name-only"]))?;
        let keys = String::from_utf8_lossy(&keys);
        let headers = keys.lines().filter(|key| key.ends_with(".extraheader") || key.ends_with(".cookiefile"));
        Ok(Self { folder, environment, job, settings: headers.map(|key| (key.to_owned(), String::new())).collect() })
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = self.environment.git(&self.settings);
        git.env("LC_ALL", "C").arg("-C").arg(self.folder).args(arguments);
        git
    }

    /// Runs a step that downloads from `repositories`, and again while their host turns it away though they are public.
    fn download(&mut self, arguments: &[&str], repositories: fn(&Self) -> Result<Vec<String>>) -> Result<()> {
        let mut retries = 0;
        loop {
            let finished = self.job.ask(&mut self.git(arguments))?;
            if finished.status.success() {
                return Ok(());
            }
            if !TURNED_AWAY.iter().any(|words| finished.complaint().contains(words)) {
                return Err(self.job.failure(&finished));
            }
            let mut has_new_login = false;
            for repository in repositories(self)? {
                let Ok(Route::Http(endpoint)) = self.environment.http.routes().route(&repository) else { continue };
                if !self.is_public(&endpoint) {
                    return Err(self.job.failure(&finished));
                }
                has_new_login |= self.log_in(&endpoint);
            }
            if retries == RETRIES {
                let throttled = self.job.error("the core's host is limiting downloads");
                return Err(
                    throttled.hint("Try again later. A token lifts the limit: set GH_TOKEN, or run `gh auth login`.")
                );
            }
            retries += 1;
            if !has_new_login {
                std::thread::sleep(PAUSE * retries);
            }
        }
    }

    fn is_public(&self, repository: &Endpoint) -> bool {
        let refs = format!("{}/info/refs?service=git-upload-pack", repository.url().as_str().trim_end_matches('/'));
        let Ok(refs) = refs.parse() else { return false };
        let answer = self.environment.http.open(&Request::get(refs).via(repository), 0);
        answer.is_ok_and(|answer| answer.status.is_success())
    }

    /// Gives git the forge's token for this one repository, if it is on the forge. False if that changes nothing.
    fn log_in(&mut self, repository: &Endpoint) -> bool {
        let Some(login) = self.environment.http.git_login(repository) else { return false };
        let url = repository.url();
        let header = (format!("http.{url}.extraHeader"), format!("Authorization: {login}"));
        if self.settings.contains(&header) {
            return false;
        }
        // Git would send the header wherever a redirect led.
        self.settings.extend([header, (format!("http.{url}.followRedirects"), "false".to_owned())]);
        true
    }

    /// The addresses of the submodules that are known so far, at every depth.
    fn submodules(&self) -> Result<Vec<String>> {
        let list = ["config", "--local", "--list"];
        let mut settings = self.job.read(&mut self.git(&list))?;
        settings
            .extend(self.job.read(self.git(&["submodule", "--quiet", "foreach", "--recursive", "git"]).args(list))?);
        let settings = String::from_utf8_lossy(&settings);
        let of_submodules = settings.lines().filter(|line| line.starts_with("submodule."));
        Ok(of_submodules.filter_map(|line| Some(line.split_once(".url=")?.1.to_owned())).collect())
    }
}
