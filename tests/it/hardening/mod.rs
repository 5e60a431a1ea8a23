//! Strangers' data, ordinary mistakes and crashes, through the real binary.

mod accepting;
mod checkouts;
mod contributions;
mod crashes;
mod history;
mod limits;
mod merges;
mod protocol;
mod routine;
mod trees;
mod trust;
mod typing;

use serde_json::Value;

use crate::support::git::Repo;
use crate::support::judge::{StandIn, write_executable};
use crate::support::world::{LFREVIEW, MANIFEST, Ran, World, codes, entry, origin_of, subject};

const ENTRY: &str = "plugins/pear.toml";

/// A world in which `pear` is registered, and its origin.
fn with_pear() -> (World, Repo) {
    let world = World::new();
    let pear = world.registered("pear");
    (world, pear)
}

/// A world whose bundle has room for `pear`, and an origin that is fit to be pinned.
fn with_bundle() -> (World, Repo) {
    let world = World::new();
    let head = "schema = 2\n\n[[profile]]\nid = \"orchard\"\nname = \"Orchard\"\ndescription = \"Trees\"\n\n\
                [[form]]\nid = \"full\"\nname = \"Full\"\ndescription = \"All\"\nprofiles = [\"orchard\"]\n";
    world.catalogue.write("bundle/bundle.toml", head).commit("feat: start the bundle");
    let pear = world.plugin("pear");
    pear.write("plugin.toml", format!("{MANIFEST}reaches = \"\"\nasks_for = \"Nothing.\"\n"))
        .commit("Say what it needs");
    (world, pear)
}

fn stand_in() -> StandIn {
    StandIn::new("0.16.0").with_schema(r#"{"properties": {"plugin": {}}}"#)
}

impl World {
    fn pin_pear(&self) -> Ran {
        let fields = ["--stage", "assembled", "--profile", "orchard", "--last-release", "2024-01-01"];
        self.run(&[&["pin", "pear", "--branch", "pinned", "--origin", &origin_of("pear")], &fields[..]].concat())
    }

    /// Pins `pear` on `main`.
    fn land_pear_pin(&self) {
        self.pin_pear().exits(0);
        self.catalogue.git(&["merge", "-q", "--ff-only", "pinned"]);
    }

    #[track_caller]
    fn judge_branch(&self, branch: &str, code: i32) -> Value {
        self.ci(&["--base", "main", "--head", branch], code)
    }

    /// Judges a contribution that moves `pear` to this revision.
    #[track_caller]
    fn judge_bump(&self, revision: &str, code: i32) -> Value {
        self.catalogue.branch("proposed", |it| _ = it.write(ENTRY, entry("pear", revision)));
        self.judge_branch("proposed", code)
    }

    /// `--ci` refuses `pear` at this revision, and `bump` writes no branch. Answers with the message.
    #[track_caller]
    fn refuses_pear_at(&self, revision: &str, code: &str) -> String {
        let message = message_of(&self.judge_bump(revision, 1), "pear", code);
        let refs = self.refs();
        self.run(&["bump", "pear", "--to", revision]).exits(1);
        assert_eq!(self.refs(), refs);
        message
    }

    fn refs(&self) -> String {
        self.catalogue.git(&["for-each-ref"])
    }

    /// Runs after these shell commands, which set caps.
    pub fn run_capped(&self, caps: &str, args: &[&str]) -> Ran {
        let script = format!("{caps} && exec \"$@\"");
        self.program("sh").args(["-c", &script, "sh", LFREVIEW]).args(args).output().unwrap().into()
    }
}

/// Objects that git's porcelain would decline to make.
impl Repo {
    fn object(&self, kind: &str, content: impl AsRef<[u8]>) -> String {
        self.git_with_input(&["hash-object", "-w", "--literally", "-t", kind, "--stdin"], content.as_ref())
    }

    /// Each row is a mode, a name and an object.
    fn tree<N: AsRef<[u8]>>(&self, rows: impl IntoIterator<Item = (&'static str, N, String)>) -> String {
        self.object("tree", tree_rows(rows))
    }

    /// A folder, as `ls-tree` names one, with one row added, or put in place of the row of that name.
    fn tree_with(&self, folder: &str, mode: &'static str, name: impl AsRef<[u8]>, object: String) -> String {
        let listed = self.git(&["ls-tree", folder]);
        let rows = listed.lines().map(|row| row.split([' ', '\t']).collect::<Vec<_>>());
        let mut rows: Vec<_> = rows
            .filter(|row| row[3].as_bytes() != name.as_ref())
            .map(|row| (if row[1] == "tree" { FOLDER } else { FILE }, row[3].as_bytes().to_vec(), row[2].to_owned()))
            .chain([(mode, name.as_ref().to_vec(), object)])
            .collect();
        rows.sort_by_key(|(mode, name, _)| [&name[..], if *mode == FOLDER { &b"/"[..] } else { b"" }].concat());
        self.tree(rows)
    }

    /// Points `branch` at a child of `main` that has this tree.
    fn commit_tree(&self, branch: &str, tree: &str) -> String {
        let commit = self.git(&["commit-tree", "-p", "main", "-m", "chore: by hand", tree]);
        self.git(&["update-ref", &format!("refs/heads/{branch}"), &commit]);
        commit
    }
}

const FILE: &str = "100644";
const FOLDER: &str = "40000";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

fn tree_rows<N: AsRef<[u8]>>(rows: impl IntoIterator<Item = (&'static str, N, String)>) -> Vec<u8> {
    let row = |(mode, name, id): (&str, N, String)| {
        [mode.as_bytes(), b" ", name.as_ref(), b"\0", &hex::decode(id).unwrap()].concat()
    };
    rows.into_iter().flat_map(row).collect()
}

/// The message and remedy of a finding that must be there.
#[track_caller]
fn message_of(report: &Value, id: &str, code: &str) -> String {
    let at = codes(report, id).iter().position(|found| *found == code);
    let finding = &subject(report, id)["findings"][at.unwrap_or_else(|| panic!("no {code} in {report:#}"))];
    format!("{} {}", finding["message"].as_str().unwrap(), finding["remedy"].as_str().unwrap())
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} in: {text}");
}

/// Puts a `git` on PATH that runs these shell commands first. `$git` is the real one.
fn wrap_git(world: &mut World, commands: &str) {
    let path = std::env::var("PATH").unwrap();
    let git = std::env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.is_file()).unwrap();
    world.stand_in_for("git", &format!("git='{}'\n{commands}\nexec \"$git\" \"$@\"\n", git.display()));
}
