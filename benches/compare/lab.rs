//! Where every scenario runs: one home folder, and one server for lfreview and its peers alike.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::inputs::{Plugin, REGISTRY};
use crate::measure::{at_a_time, cores, lists, timed};
use crate::support::git::{Repo, smart_http};
use crate::support::http::{Request, Response};
use crate::support::registry::Registry;
use crate::support::world::{LFREVIEW, World};

/// Added to every request, in place of a network.
pub const LATENCY: Duration = Duration::from_millis(50);

pub const CI: [&str; 3] = ["--ci", "--judge", "built-in"];

const LAZYGIT_CONFIG: &str = "\
disableStartupPopups: true
update: { method: never }
git: { autoFetch: false }
";

pub struct Lab {
    pub world: World,
}

impl Lab {
    pub fn new() -> Self {
        let mut world = World::new();
        world.ask_registries();
        // syft would otherwise ask its makers for a newer version of itself.
        world.set_env([("LANG", "C.UTF-8"), ("SYFT_CHECK_FOR_APP_UPDATE", "false")]);
        Repo(world.path("home")).write(".config/lazygit/config.yml", LAZYGIT_CONFIG);
        let lab = Self { world };
        lab.serve_from_memory(&Arc::default(), LATENCY);
        lab
    }

    /// Until the next call, these plugins are answered for with no process started, and the rest by `git upload-pack`.
    pub fn serve_from_memory(&self, plugins: &Arc<[Plugin]>, latency: Duration) {
        let path_of = |plugin: &Plugin| plugin.origin().replace("https:/", "");
        let by_path: HashMap<_, _> = plugins.iter().enumerate().map(|(at, plugin)| (path_of(plugin), at)).collect();
        let (plugins, origins) = (Arc::clone(plugins), self.world.path("origins"));
        let (registry, address) = (self.world.registry.clone(), self.world.server.url());
        self.world.intercept(move |request| {
            std::thread::sleep(latency);
            if request.header("user-agent").is_some_and(|agent| agent.contains("go-containerregistry")) {
                return answer_peer(&registry, &address, request);
            }
            if let Some(answer) = registry.answer(request) {
                return Some(answer);
            }
            let repository = request
                .path
                .trim_end_matches("/info/refs?service=git-upload-pack")
                .trim_end_matches("/git-upload-pack");
            Some(match by_path.get(repository) {
                Some(&at) => plugins[at].history.answer(request),
                None => smart_http(&origins, &inflated(request)),
            })
        });
    }

    /// An empty folder, removed on drop.
    pub fn scratch(&self) -> TempDir {
        tempfile::tempdir_in(self.world.path("")).unwrap()
    }

    /// Where the server looks for the repository behind an `https` URL.
    pub fn served_at(&self, url: &str) -> PathBuf {
        self.world.path("origins").join(url.trim_start_matches("https://"))
    }

    /// Gives each plugin its repository on the server, unless it has one.
    pub fn publish(&self, plugins: &[Plugin]) -> Vec<Repo> {
        at_a_time(cores(), plugins, |plugin| match self.served_at(&plugin.origin()) {
            path if path.exists() => Repo(path),
            path => plugin.history.write_to(path),
        })
    }

    pub fn program(&self, program: &str, folder: &Repo, args: &[&str]) -> Command {
        let mut command = self.world.program(program);
        command.current_dir(&folder.0).args(args);
        command
    }

    /// One of a plugin's images, as crane names it.
    pub fn image_for_peers(&self, plugin: &Plugin, digest: &str) -> String {
        format!("{}/{}@{digest}", self.world.server.url().trim_start_matches("http://"), plugin.repository())
    }

    /// How many requests of this scenario have had such a path.
    pub fn requests_to(&self, prefix: &str) -> usize {
        self.world.requests.lock().unwrap().iter().filter(|request| request.path.starts_with(prefix)).count()
    }

    /// Runs a peer that must succeed, and returns how many bytes it printed.
    pub fn run_peer(&self, program: &str, args: &[&str]) -> u64 {
        let mut child = self.world.program(program).args(args).stdout(Stdio::piped()).spawn().unwrap();
        let printed = std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
        assert!(child.wait().unwrap().success(), "{program} {args:?}");
        printed
    }

    /// Runs lfreview through GNU `time`, because a child's peak starts from its parent's, and this process is large.
    pub fn peak_mib(&self, folder: &Repo, args: &[&str], run: impl FnOnce(&mut Command)) -> u64 {
        let figure = self.world.path("peak-kib");
        run(self.program("time", folder, &["--quiet", "-f", "%M", "-o"]).arg(&figure).arg(LFREVIEW).args(args));
        std::fs::read_to_string(figure).unwrap().trim().parse::<u64>().unwrap() >> 10
    }

    /// With the cache that scenarios share.
    pub fn lfreview(&self, catalogue: &Repo, args: &[&str]) -> Command {
        self.program(LFREVIEW, catalogue, args)
    }

    pub fn warm_entry(&self, catalogue: &Repo, plugin: &Plugin) {
        timed(self.lfreview(catalogue, &CI).args(["--only", &plugin.id]), lists("subjects", 1));
    }

    /// Has lfreview fetch every entry of a catalogue, from a server that starts no process and adds no delay.
    pub fn warm_cache(&self, catalogue: &Repo, plugins: &Arc<[Plugin]>) {
        self.serve_from_memory(plugins, Duration::ZERO);
        timed(&mut self.lfreview(catalogue, &CI), lists("subjects", plugins.len()));
        self.serve_from_memory(&Arc::default(), LATENCY);
    }
}

/// crane knows no rewrites. It gets the same answers, with every address pointed at this server.
fn answer_peer(registry: &Registry, address: &str, request: &Request) -> Option<Response> {
    let mut request = request.clone();
    if request.path.starts_with("/v2/") {
        request.path.insert_str(0, &format!("/{REGISTRY}"));
    } else {
        // It would not have sent it to another host.
        request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
    }
    let mut response = registry.answer(&request)?;
    for (_, value) in &mut response.headers {
        *value = value.replace("https:/", address);
    }
    Some(response)
}

/// git compresses a request that is long.
fn inflated(request: &Request) -> Request {
    let mut plain = request.clone();
    if request.header("content-encoding") == Some("gzip") {
        plain.body.clear();
        GzDecoder::new(&request.body[..]).read_to_end(&mut plain.body).unwrap();
    }
    plain
}
