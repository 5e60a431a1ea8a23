//! A home folder, a catalogue and its origins, with the real `lfreview` run inside them.
//!
//! Every address that the program could reach is rewritten to loopback.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tempfile::TempDir;

use super::git::{Repo, smart_http};
use super::http::{Request, Response, Server};
use super::judge::write_executable;
use super::registry::Registry;

pub const LFREVIEW: &str = env!("CARGO_BIN_EXE_lfreview");

type Interceptor = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

pub struct World {
    folder: TempDir,
    pub catalogue: Repo,
    pub env: BTreeMap<String, String>,
    /// Every request that reached the origins' server.
    pub requests: Arc<Mutex<Vec<Request>>>,
    interceptor: Arc<Mutex<Option<Interceptor>>>,
    pub server: Server,
    /// Serves every registry's host. The program asks it only after [`World::ask_registries`].
    pub registry: Registry,
}

impl World {
    /// An empty catalogue on `main`, whose origins are served over smart HTTP.
    pub fn new() -> Self {
        let world = Self::without_catalogue();
        Repo::init(&world.catalogue.0).write("targets.toml", "lemonfiber = \"0.16.0\"\n").commit("feat: start");
        world
    }

    /// The catalogue that `lfreview demo` builds.
    pub fn demo() -> Self {
        let mut world = Self::without_catalogue();
        world.ask_registries();
        std::fs::create_dir(&world.catalogue.0).unwrap();
        world.run(&["demo", ".", "--no-open"]).exits(0);
        world
    }

    fn without_catalogue() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (requests, interceptor) =
            (Arc::<Mutex<Vec<Request>>>::default(), Arc::<Mutex<Option<Interceptor>>>::default());
        let (seen, first, origins) = (Arc::clone(&requests), Arc::clone(&interceptor), root.join("origins"));
        let registry = Registry::default();
        let images = registry.clone();
        let server = Server::start(move |request| {
            seen.lock().unwrap().push(request.clone());
            let first = first.lock().unwrap().clone();
            let answer = first.and_then(|first| first(request)).or_else(|| images.answer(request));
            answer.unwrap_or_else(|| smart_http(&origins, request))
        });
        let (home, url) = (root.join("home"), server.url());
        std::fs::create_dir(&home).unwrap();
        let config = format!(
            "[user]\nname = Reviewer\nemail = reviewer@forge.example\n[url \"{url}/\"]\ninsteadOf = https://\n"
        );
        std::fs::write(home.join(".gitconfig"), config).unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", home.display().to_string()),
            ("TMPDIR", root.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LFREVIEW_NO_IMAGES", "1".into()),
            ("GITHUB_API_URL", format!("{url}/api")),
            ("LFREVIEW_RELEASES_URL", format!("{url}/releases")),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { catalogue: Repo(root.join("catalogue")), folder, env, requests, interceptor, server, registry }
    }

    /// The sample plugins pin made-up digests, so a world leaves images out until this is called.
    pub fn ask_registries(&mut self) {
        self.env.remove("LFREVIEW_NO_IMAGES");
    }

    /// A path in the world's own folder.
    pub fn path(&self, inside: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(inside)
    }

    pub fn set_env<V: ToString>(&mut self, variables: impl IntoIterator<Item = (&'static str, V)>) {
        self.env.extend(variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_string())));
    }

    /// Lets `answer` reply in place of git. A request's path starts with the origin's host.
    pub fn intercept(&self, answer: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) {
        *self.interceptor.lock().unwrap() = Some(Arc::new(answer));
    }

    /// The empty repository behind an `https` URL.
    pub fn repository_at(&self, url: &str) -> Repo {
        Repo::init(self.path("origins").join(url.trim_start_matches("https://").trim_end_matches(".git")))
    }

    /// Publishes a small plugin that passes, at `origin_of(id)`.
    pub fn plugin(&self, id: &str) -> Repo {
        let origin = self.repository_at(&origin_of(id));
        origin
            .write("plugin.toml", MANIFEST.replace("pear", id))
            .write("fixtures/up.json", RECORDING.replace("pear", id));
        origin.write("targets.toml", "lemonfiber = \"0.16.0\"\n").commit("First version");
        origin
    }

    /// Publishes a plugin, and commits its entry on `main`.
    pub fn registered(&self, id: &str) -> Repo {
        let origin = self.plugin(id);
        self.catalogue
            .write(&format!("plugins/{id}.toml"), entry(id, &origin.rev("main")))
            .commit(&format!("feat: add {id}"));
        origin
    }

    /// Puts a shell script first on `PATH`, under a program's name.
    pub fn stand_in_for(&mut self, program: &str, commands: &str) {
        write_executable(&self.path("bin").join(program), &format!("#!/bin/sh\n{commands}"));
        self.set_env([("PATH", format!("{}:{}", self.path("bin").display(), self.env["PATH"]))]);
    }

    pub fn append_git_config(&self, lines: &str) {
        let path = self.path("home/.gitconfig");
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + lines).unwrap();
    }

    /// Any program, in the catalogue's folder and this world's environment alone.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.env).current_dir(&self.catalogue.0).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.program(LFREVIEW).args(args).output().unwrap().into()
    }

    /// Runs with `--format json`, expects this exit code, and returns the one document printed.
    #[track_caller]
    pub fn json(&self, args: &[&str], code: i32) -> Value {
        let ran = self.run(&[args, &["--format", "json"]].concat()).exits(code);
        serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error}: {ran:#?}"))
    }

    /// `--ci` with the built-in judge.
    #[track_caller]
    pub fn ci(&self, args: &[&str], code: i32) -> Value {
        self.json(&[&["--ci", "--judge", "built-in"], args].concat(), code)
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

pub fn origin_of(id: &str) -> String {
    format!("https://forge.example/orchard/plugin-{id}")
}

pub fn entry(id: &str, revision: &str) -> String {
    format!(
        "schema = 1\n\n[plugin]\nid       = \"{id}\"\norigin   = \"{}\"\nrevision = \"{revision}\"\n",
        origin_of(id)
    )
}

/// One subject of a `--ci` or `check` report.
#[track_caller]
pub fn subject<'a>(report: &'a Value, id: &str) -> &'a Value {
    let subjects = report["subjects"].as_array().unwrap();
    subjects.iter().find(|subject| subject["id"] == id).unwrap_or_else(|| panic!("no {id} in {report:#}"))
}

/// One member of each object in an array.
pub fn column<'a>(objects: &'a Value, member: &str) -> Vec<&'a str> {
    objects.as_array().unwrap().iter().map(|object| object[member].as_str().unwrap_or("null")).collect()
}

/// The codes of a subject's findings, worst first.
#[track_caller]
pub fn codes<'a>(report: &'a Value, id: &str) -> Vec<&'a str> {
    column(&subject(report, id)["findings"], "code")
}

/// Keys appended to the manifest land in its only service.
pub const MANIFEST: &str = include_str!("../../pear/plugin.toml");
pub const RECORDING: &str = include_str!("../../pear/fixtures/up.json");
