//! The headless commands, end to end through the real binary.

mod accept;
mod bundle;
mod check_origin;
mod ci;
mod contract;
mod corpus;
mod formats;
mod judge;
mod layouts;
mod many_moves;
mod merging;
mod pulls;
mod queue;
mod readme;
mod release;
mod routine_of_upstream;
mod target;
mod train;
mod workflow_scripts;
mod workflows;
mod write;

use serde_json::{Value, json};

use crate::support::git::Repo;
use crate::support::github::{GitHub, Pull};
use crate::support::judge::{Answer, StandIn};
use crate::support::world::{MANIFEST, Ran, World, codes, column, entry, origin_of, subject};

/// The arguments in a command line that needs no quoting.
fn args(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Each object as one line of these members.
fn rows(objects: &Value, members: &str) -> Vec<String> {
    let row = |object: &Value| args(members).iter().map(|member| text(&object[member])).collect::<Vec<_>>().join(" ");
    objects.as_array().unwrap().iter().map(row).collect()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Commits a harmless change to a plugin from [`World::plugin`].
fn new_version(origin: &Repo, version: &str) -> String {
    let manifest = origin.read("plugin.toml");
    let old = manifest.lines().find(|line| line.starts_with("version =")).unwrap();
    origin.edit("plugin.toml", old, &format!("version = \"{version}\"")).commit(version)
}

fn break_proof(origin: &Repo) -> String {
    origin.edit("fixtures/up.json", "UP", "DOWN").commit("Record again")
}

impl World {
    /// A branch that lists `id` at `revision`. Returns its tip.
    fn propose(&self, branch: &str, id: &str, revision: &str) -> String {
        self.catalogue.branch(branch, |catalogue| {
            catalogue.write(&format!("plugins/{id}.toml"), entry(id, revision));
        })
    }

    /// The option that makes this stand-in the judge.
    fn reader(&self, stand_in: &StandIn) -> String {
        format!("--reader={}", stand_in.write_into(&self.path("reader")).display())
    }

    /// Puts the catalogue on a GitHub of its own, signed in as `reviewer`.
    fn host(&mut self) -> Hosted {
        let (github, remote) = (GitHub::start(), Repo(self.path("remote.git")));
        let path = remote.0.to_str().unwrap();
        self.catalogue.git(&["init", "-q", "--bare", "--template=", "-b", "main", path]);
        self.catalogue.git(&["remote", "add", "origin", path]);
        self.catalogue.git(&args("push -q origin main"));
        github.state().git_dir = Some(remote.0.clone());
        self.set_env(github.env("reviewer"));
        let stranger = Repo(self.path("stranger"));
        self.catalogue.git(&["clone", "-q", path, stranger.0.to_str().unwrap()]);
        Hosted { github, remote, stranger }
    }
}

struct Hosted {
    github: GitHub,
    remote: Repo,
    /// A contributor's clone. The reviewer's checkout has none of its commits until it fetches them.
    stranger: Repo,
}

impl Hosted {
    /// Opens a pull request with one commit. Returns its number and head.
    fn open(&self, branch: &str, change: impl FnOnce(&Repo)) -> (u64, String) {
        let head = self.stranger.branch(branch, change);
        let number = self.github.open(Pull::new(branch, head.parse().unwrap()));
        self.push(number, &head);
        (number, head)
    }

    fn open_entry(&self, branch: &str, id: &str, revision: &str) -> (u64, String) {
        self.open(branch, |clone| {
            clone.write(&format!("plugins/{id}.toml"), entry(id, revision));
        })
    }

    fn push(&self, number: u64, head: &str) {
        self.stranger.git(&["push", "-qf", "origin", &format!("{head}:refs/pull/{number}/head")]);
        self.github.state().pull(number).push(head.parse().unwrap());
    }
}
