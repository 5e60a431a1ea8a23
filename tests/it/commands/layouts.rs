//! The main jobs, in each layout that a checkout of the catalogue can have. None may change a verdict.

use reqwest::Method;

use super::*;
use crate::support::gitea::{self, Gitea};
use crate::support::http::Response;

const CATALOGUE: &str = "https://hub.example/orchard/plugins";
const FORK: &str = "https://hub.example/reviewer/plugins";

struct Layout {
    name: &'static str,
    /// Shell commands that make the checkout, and end in the folder to work in. `$C` and `$F` are the two URLs.
    commands: &'static str,
    catalogue_remote: &'static str,
    /// The remote that a branch is pushed to, where that is the fork.
    fork_remote: Option<&'static str>,
}

const fn clone(name: &'static str, commands: &'static str) -> Layout {
    Layout { name, commands, catalogue_remote: "origin", fork_remote: None }
}

const fn fork(name: &'static str, [catalogue_remote, fork]: [&'static str; 2], commands: &'static str) -> Layout {
    Layout { name, commands, catalogue_remote, fork_remote: Some(fork) }
}

const LAYOUTS: &[Layout] = &[
    clone("an ordinary clone", "git clone $C c; cd c"),
    clone("a folder inside it", "git clone $C c; cd c/plugins"),
    clone("without files", "git clone --filter=blob:none $C c; cd c"),
    clone("without files or folders", "git clone --filter=tree:0 $C c; cd c"),
    clone("sparse, and without files", "git clone --filter=blob:none --sparse $C c; cd c"),
    clone("refs in a reftable", "git clone --ref-format=reftable $C c; cd c"),
    clone("a linked work tree", "git clone $C c; git -C c worktree add -b side ../w; cd w"),
    clone(
        "a work tree of a bare clone",
        "git clone --bare $C b; cd b; git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'; git fetch; git worktree add ../w main; cd ../w",
    ),
    clone("its .git elsewhere", "git clone --separate-git-dir=g $C c; cd c"),
    clone("a submodule", "git init s; cd s; git -c protocol.file.allow=always submodule add $C c; cd c"),
    clone("borrowed objects", "git clone --mirror $C m; git clone --reference m $C c; cd c"),
    clone("no branch checked out", "git clone $C c; cd c; git checkout --detach; git branch -D main"),
    clone("CRLF, and a split index", "git clone -c core.autocrlf=true -c core.splitIndex=true $C c; cd c"),
    clone(
        "master renamed to main",
        "git clone $C c; cd c; git branch -m master; git config branch.master.merge refs/heads/master; git update-ref refs/remotes/origin/master master; git remote set-head origin master; git fetch --prune",
    ),
    clone("a tag named like the default branch", "git clone $C c; cd c; git tag main origin/broken"),
    clone(
        "a shorthand for its URL",
        "git clone $C c; cd c; git config url.$H.insteadOf hub:; git remote set-url origin hub:orchard/plugins",
    ),
    Layout {
        catalogue_remote: "team/hub",
        ..clone("a slash in the remote's name", "git clone -o team/hub $C c; cd c")
    },
    fork(
        "a fork, with main following upstream",
        ["upstream", "origin"],
        "git clone $F c; cd c; git remote add -f upstream $C; git branch -u upstream/main",
    ),
    fork(
        "a fork, with upstream only added",
        ["upstream", "origin"],
        "git clone $F c; cd c; git remote add -f upstream $C",
    ),
    fork(
        "a fork, with main following another name",
        ["hub", "origin"],
        "git clone $F c; cd c; git remote add -f hub $C; git branch -u hub/main",
    ),
    fork(
        "a fork, with gh's default set",
        ["hub", "origin"],
        "git clone $F c; cd c; git remote add -f hub $C; git config remote.hub.gh-resolved base",
    ),
    fork(
        "remote.pushDefault",
        ["origin", "mine"],
        "git clone $C c; cd c; git remote add mine $F; git config remote.pushDefault mine",
    ),
    fork("a push URL", ["origin", "origin"], "git clone $C c; cd c; git remote set-url --push origin $F"),
];

/// The catalogue and a fork of it, which git reaches as folders, and the catalogue's API.
struct Hub {
    world: World,
    github: GitHub,
    catalogue: Repo,
    fork: Repo,
}

impl Hub {
    /// It has the pull request #1, and the branches `plum`, which must be merged by lines, `broken`, and `squashed`.
    fn new() -> Self {
        let mut world = World::new();
        let (pear, plum, sloe) = (world.registered("pear"), world.registered("plum"), world.registered("sloe"));
        let author = world.catalogue.clone();
        world.propose("plum", "plum", &new_version(&plum, "1.1.0"));
        world.propose("squashed", "sloe", &new_version(&sloe, "1.1.0"));
        author.git(&args("merge -q --squash squashed"));
        author.commit("chore: bump sloe");
        author.write("plugins/sloe.toml", entry("sloe", &new_version(&sloe, "1.2.0"))).commit("chore: bump sloe again");
        let [catalogue, fork] = ["orchard", "reviewer"].map(|owner| Repo(world.path(&format!("hub/{owner}/plugins"))));
        author.git(&["clone", "-q", "--bare", "--single-branch", ".", fork.0.to_str().unwrap()]);
        // The fork lacks this.
        author.edit("plugins/plum.toml", "schema", "# A stone fruit.\nschema").commit("docs: comment");
        world.propose("broken", "quince", &break_proof(&world.plugin("quince")));
        let fig = world.propose("fig", "fig", &world.plugin("fig").rev("main"));
        author.git(&["clone", "-q", "--bare", ".", catalogue.0.to_str().unwrap()]);
        catalogue.git(&["update-ref", "refs/pull/1/head", &fig]);
        catalogue.git(&args("branch -qD fig"));
        new_version(&pear, "1.1.0");

        let github = GitHub::start();
        github.open(Pull { fork: true, ..Pull::new("fig", fig.parse().unwrap()) });
        github.state().git_dir = Some(catalogue.0.clone());
        github.state().fork_git_dir = Some(fork.0.clone());
        world.set_env(github.env("reviewer").into_iter().filter(|(name, _)| *name != "GITHUB_REPOSITORY"));
        let folder = format!("file://{}/", world.path("hub").display());
        world.append_git_config(&format!(
            "[url \"{folder}\"]\ninsteadOf = https://hub.example/\n[uploadpack]\nallowFilter = true\n"
        ));
        world.set_env([("C", CATALOGUE), ("F", FORK), ("H", &folder)]);
        Self { world, github, catalogue, fork }
    }

    /// Makes a checkout, and works in it from now on.
    fn check_out(&mut self, commands: &str) {
        let made: Ran = self
            .world
            .program("sh")
            .current_dir(self.world.path("home"))
            .args(["-ec", &format!("{commands}; echo; pwd")])
            .output()
            .unwrap()
            .into();
        let folder = made.exits(0).stdout.lines().last().unwrap().to_owned();
        self.world.set_env([("PWD", &folder)]);
        self.world.catalogue = Repo(folder.into());
    }

    /// git as the user has it configured.
    fn git(&self, line: &str) -> String {
        Ran::from(self.world.program("git").args(args(line)).output().unwrap()).exits(0).stdout.trim().to_owned()
    }
}

fn do_the_main_jobs(layout: &Layout) {
    let mut hub = Hub::new();
    hub.check_out(layout.commands);
    let (world, remote) = (&hub.world, layout.catalogue_remote);

    let list = world.json(&["list"], 0);
    let mut listed = rows(&list["items"], "id source outcome");
    listed.sort();
    assert_eq!(listed, ["fig pull passed", "pear origin passed", "plum branch passed", "quince branch refused"]);

    world.ci(&[], 0);
    let against_main = |branch: &str, code| {
        world.ci(&["--base", &format!("{remote}/main"), "--head", &format!("{remote}/{branch}")], code)
    };
    assert_eq!(column(&against_main("plum", 0)["subjects"], "id"), ["plum"]);
    assert_eq!(codes(&against_main("broken", 1), "quince")[0], "proof-failed");

    let written = world.json(&args("bump pear --pr"), 0);
    assert_eq!(written["remote"], layout.fork_remote.unwrap_or(remote));
    let pushed_to = if layout.fork_remote.is_some() { &hub.fork } else { &hub.catalogue };
    assert_eq!(pushed_to.rev(&format!("{}^", text(&written["branch"]))), hub.catalogue.rev("main"));
    assert_eq!(hub.github.pull(2).fork, layout.fork_remote.is_some());
    hub.catalogue.git(&[
        "fetch",
        "-q",
        pushed_to.0.to_str().unwrap(),
        &format!("{}:refs/pull/2/head", text(&written["branch"])),
    ]);
    assert_eq!(world.json(&args("bump pear --pr"), 0)["pull"]["number"], 2);

    let plum = hub.catalogue.rev("plum");
    world.run(&["accept", "plum", "--read", &plum]).exits(0).says(&format!("git push {remote} main"));
    assert_eq!(hub.git("log -1 --format=%P refs/heads/main"), format!("{} {plum}", hub.catalogue.rev("main")));
    assert!(hub.git("show refs/heads/main:plugins/plum.toml").starts_with("# A stone fruit."));
    assert_eq!(hub.git("status --porcelain"), "");

    assert!(world.json(&args("release --dry-run --judge built-in"), 0)["serial"].as_u64() > Some(5));
}

#[test]
fn no_layout_changes_what_the_main_jobs_do() {
    let has_reftable = crate::support::git::command().args(["clone", "-h"]).output().unwrap();
    let has_reftable =
        String::from_utf8_lossy(&[has_reftable.stdout, has_reftable.stderr].concat()).contains("ref-format");
    let layouts = LAYOUTS.iter().filter(|layout| has_reftable || !layout.commands.contains("reftable"));
    let layouts: Vec<&Layout> = layouts.collect();
    for some in layouts.chunks(4) {
        std::thread::scope(|scope| {
            for layout in some {
                // A failure is reported under its thread's name.
                std::thread::Builder::new()
                    .name(layout.name.into())
                    .spawn_scoped(scope, || do_the_main_jobs(layout))
                    .unwrap();
            }
        });
    }
}

#[test]
fn a_clone_that_knows_only_its_fork_says_so_and_opens_on_the_catalogue() {
    let mut hub = Hub::new();
    hub.check_out("git clone $F c; cd c");
    let fork = json!({"fork": true, "parent": {"full_name": "orchard/plugins", "clone_url": CATALOGUE}});
    let serve_fork = || {
        hub.github.answer_once("GET /repos/reviewer/plugins/pulls", Response::new(200, "[]"));
        hub.github.answer_once("GET /repos/reviewer/plugins", Response::new(200, fork.to_string()));
    };
    serve_fork();
    hub.world
        .run(&["list"])
        .exits(2)
        .says("is a fork of orchard/plugins")
        .says(&format!("git remote add upstream {CATALOGUE}"));
    serve_fork();
    hub.world.run(&args("bump pear --pr")).exits(0).says("pushed it to origin");
    assert!(hub.github.pull(2).fork);

    hub.git("config remote.origin.gh-resolved base");
    hub.world.run(&["list"]).exits(0);
}

#[test]
#[ignore = "needs gitea"]
fn a_pull_request_is_opened_from_a_fork_on_gitea() {
    let (server, mut world) = (Gitea::start(), World::new());
    new_version(&world.registered("pear"), "1.1.0");
    let catalogue = format!("repos/{}", gitea::REPOSITORY);
    world.catalogue.git(&["push", "-q", &server.remote_url(gitea::OWNER), "main"]);
    server.wait_for("the first push", || server.api(Method::GET, &catalogue, &Value::Null)["empty"] == false);
    server.api(Method::POST, "orgs", &json!({"username": "hedge"}));
    server.api(Method::POST, &format!("{catalogue}/forks"), &json!({"organization": "hedge"}));
    let fork = server.remote_url(gitea::OWNER).replace("/orchard/plugins", "/hedge/plugins");
    world.catalogue.git(&["clone", "-q", &fork, "../fork"]);
    world.catalogue = Repo(world.path("fork"));
    world.set_env(server.env(gitea::OWNER).into_iter().filter(|(name, _)| *name != "GITHUB_REPOSITORY"));

    world.run(&["list"]).exits(2).says("is a fork of orchard/plugins");
    let opened = world.json(&args("bump pear --pr"), 0)["pull"].clone();
    assert_eq!((&opened["number"], &opened["from_fork"]), (&json!(1), &json!(true)));
    world.catalogue.git(&["remote", "add", "upstream", &server.remote_url(gitea::OWNER)]);
    assert_eq!(world.json(&args("bump pear --pr"), 0)["pull"]["number"], 1);
    assert_eq!(rows(&world.json(&["list"], 0)["items"], "id source"), ["pear pull"]);
}

#[test]
fn a_queue_without_its_forge_says_why() {
    let mut world = World::new();
    world.env.remove("GITHUB_API_URL");
    // Offline, so that nothing is asked of the forge that is found.
    let missing = |world: &World| text(&world.json(&args("list --offline"), 2)["missing"][0]);
    world.catalogue.git(&args("remote add origin git@work:orchard/plugins.git"));
    world.stand_in_for("ssh", "echo \"hostname $2\"");
    assert!(missing(&world).contains("`origin` is on no known forge"));
    world.run(&args("list --offline")).says("GITHUB_REPOSITORY");

    world.stand_in_for("ssh", "test \"$*\" = '-G work' && printf 'user git\\nhostname github.com\\nport 22\\n'");
    assert!(missing(&world).contains("pull requests were never listed"));

    world.catalogue.git(&args("remote set-url origin /srv/plugins"));
    world.run(&args("list --offline")).exits(0).says("`origin` is a folder");
    world.catalogue.git(&args("remote set-url origin https://hub.example/plugins"));
    world.catalogue.git(&args("config lfreview.pullRequests false"));
    assert!(!world.run(&args("list --offline")).exits(0).stdout.contains("origin`"));
}

#[test]
fn a_default_branch_that_was_renamed_unseen_is_named() {
    let mut hub = Hub::new();
    hub.check_out("git clone $C c; cd c");
    hub.catalogue.git(&args("branch -m main trunk"));
    hub.world.run(&["list"]).exits(2).says("origin has no branch main").says("git remote set-head origin --auto");
    hub.git("fetch --prune origin");
    hub.git("remote set-head origin --auto");
    hub.world.run(&["list"]).exits(0);
}

#[test]
fn a_partial_clone_fetches_nothing_offline() {
    let mut hub = Hub::new();
    hub.check_out("git clone --filter=blob:none $C c; cd c");
    hub.world.run(&args("--ci --offline --base main --head origin/broken")).exits(2).says("partial clone lacks");
}

#[test]
fn settings_included_by_way_of_a_symbolic_link_apply() {
    let mut hub = Hub::new();
    hub.world.stand_in_for(
        "sign",
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'",
    );
    std::fs::write(hub.world.path("home/at-work"), "[commit]\ngpgSign\n[gpg]\nprogram = sign\n").unwrap();
    hub.world.append_git_config("[includeIf \"gitdir:~/jobs/\"]\npath = at-work\n");
    hub.check_out("mkdir disk; ln -s disk jobs; cd jobs; git clone $C c; cd c");
    assert_eq!(hub.git("config --bool commit.gpgsign"), "true");
    let (inside, outside) = (hub.world.catalogue.clone(), Repo(hub.world.path("home")));
    for (branch, folder, options) in [("one", &inside, ""), ("two", &outside, "-C jobs/c")] {
        hub.world.catalogue = folder.clone();
        hub.world.set_env([("PWD", folder.0.display())]);
        hub.world.run(&args(&format!("{options} bump pear --branch {branch}"))).exits(0);
        assert!(inside.git(&["cat-file", "commit", branch]).contains("\ngpgsig "), "{branch}");
    }
}

#[test]
fn a_branch_that_was_squashed_or_rebased_in_stays_out_of_the_queue() {
    let world = World::new();
    let (pear, catalogue) = (world.registered("pear"), &world.catalogue);
    let first = pear.rev("main");
    let [second, third] = ["1.1.0", "1.2.0"].map(|version| new_version(&pear, version));
    let branches = || {
        let items = rows(&world.json(&["list"], 0)["items"], "source id");
        items.into_iter().filter_map(|row| row.strip_prefix("branch ").map(str::to_owned)).collect::<Vec<_>>()
    };
    // The file changes in between, so what lands is not the branch's very content.
    world.propose("squashed", "pear", &second);
    catalogue.edit("plugins/pear.toml", "schema", "# Ripe.\nschema").commit("docs: comment");
    catalogue.git(&args("merge -q --squash squashed"));
    catalogue.commit("chore: bump pear");
    catalogue.edit("plugins/pear.toml", &second, &third).commit("chore: bump pear again");
    // This one would merge cleanly once more.
    world.propose("rebased", "fig", &world.plugin("fig").rev("main"));
    catalogue.commit("chore: move on");
    catalogue.git(&args("cherry-pick rebased"));
    catalogue.git(&args("revert --no-edit HEAD"));
    assert_eq!(branches(), [""; 0]);

    // Content that the default branch had only before the branch was made is a change.
    world.propose("rollback", "pear", &first);
    catalogue.commit("chore: move on");
    assert_eq!(branches(), ["pear"]);
}

#[test]
fn the_first_frame_leaves_many_branches_for_the_refresh() {
    use lfreview::review::queue::{Pulls, Queue};
    use lfreview::review::{Options, Workspace};

    let world = World::new();
    let workspace =
        Workspace::open(&world.catalogue.0, lfreview::user::Dirs::under(&world.path("home")), Options::default())
            .unwrap();
    let listed = || {
        [Queue::for_first_frame(&workspace), Queue::of_contributions(&workspace, Pulls::Remembered)]
            .map(|queue| queue.unwrap().items.len())
    };
    let propose = |number: u8| drop(world.propose(&format!("add-{number}"), &format!("pear{number}"), &"a".repeat(40)));
    (0..2).for_each(propose);
    assert_eq!(listed(), [2, 2]);
    (2..12).for_each(propose);
    world.catalogue.commit("chore: move on");
    assert_eq!(listed(), [0, 12]);
}
