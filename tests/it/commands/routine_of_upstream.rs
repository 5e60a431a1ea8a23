//! Upstream's routine from end to end, on a catalogue built from the corpus.

use std::fs;

use lfreview::plugin::Digest;

use super::bundle::{merge, pin_of};
use super::corpus::{publish, published_pins};
use super::readme::README;
use super::train::{APP, ROLLING};
use super::*;
use crate::support::corpus::path;
use crate::support::keys::KeyPair;

const BUNDLE: &str = "bundle/bundle.toml";

fn url(id: &str) -> String {
    format!("https://github.com/lemonfiber/plugin-{id}")
}

/// Publishes a tree of the corpus. Returns the `pin` command that gives its pin upstream's fields.
fn pin_command(origin: &Repo, tree: &str) -> String {
    publish(origin, &format!("bundled/{tree}"));
    let pin = published_pins().into_iter().find(|pin| pin["dir"] == tree).unwrap();
    let [id, origin, stage, profile, date] =
        ["id", "origin", "stage", "profile", "last_release"].map(|key| text(&pin[key]));
    let fills = text(&pin["fills"][0]);
    format!("pin {id} --origin {origin} --stage {stage} --fills {fills} --profile {profile} --last-release {date}")
}

/// The commit with which a plugin's release retags the images that it builds.
fn release(origin: &Repo, version: &str) -> String {
    let manifest = origin.read("plugin.toml");
    let tag = &manifest[manifest.find("\"main-").unwrap()..][..19];
    origin.edit("plugin.toml", tag, &format!("\"{version}\"")).commit(version)
}

/// What follows the opening of a pull request: the Contributions run, the reviewer's `accept`, and a fresh `main`.
#[track_caller]
fn judge_and_accept(world: &World, hosted: &Hosted, number: u64) -> Value {
    let head = hosted.github.pull(number).head;
    hosted.remote.git(&["update-ref", &format!("refs/pull/{number}/head"), &head.to_string()]);
    world.catalogue.git(&["fetch", "-q", "origin", &head.to_string()]);
    let report = world.ci(&["--base", "main", "--head", &head.to_string()], 0);
    hosted.github.judge(head, "success");
    world.run(&args(&format!("accept {number} --read {head}"))).exits(0);
    world.catalogue.git(&args("pull -q --ff-only origin main"));
    report
}

#[track_caller]
fn propose_and_accept(world: &World, hosted: &Hosted, command: &str) -> Value {
    let written = world.json(&args(&format!("{command} --pr")), 0);
    judge_and_accept(world, hosted, written["pull"]["number"].as_u64().unwrap())
}

#[test]
#[ignore = "needs the corpus"]
fn a_registration_a_commit_built_pin_two_dispatches_a_fence_move_and_a_release() {
    let mut world = World::new();
    let real = fs::read_to_string(path("bundled/bundle.toml")).unwrap();
    let stack = real.split("\n[[wiring]]").next().unwrap();
    world.catalogue.write(BUNDLE, stack).write("README.md", README).commit("feat: the stack");
    let [caddy, flaresolverr, gluetun, unpackerr, komga] =
        ["caddy", "flaresolverr", "gluetun", "unpackerr", "komga"].map(|id| world.repository_at(&url(id)));
    for (origin, tree) in [
        (&caddy, "caddy/old"),
        (&flaresolverr, "flaresolverr/old"),
        (&gluetun, "gluetun/new"),
        (&unpackerr, "unpackerr/new"),
    ] {
        merge(&world, &pin_command(origin, tree));
    }
    let hosted = world.host();

    // A registration with its README row is one subject, and is accepted on CI's pass.
    publish(&komga, "registered/komga/new");
    let report = propose_and_accept(&world, &hosted, &format!("add {}", url("komga")));
    assert_eq!(rows(&report["subjects"], "kind id"), ["entry komga"]);
    assert!(world.catalogue.read("README.md").contains(&format!("| [Komga]({}) |", url("komga"))));

    // A person moves a pin whose images are built from commits.
    propose_and_accept(&world, &hosted, &pin_command(&caddy, "caddy/new"));
    let published = published_pins().into_iter().find(|pin| pin["dir"] == "caddy/new").unwrap();
    let fields = "release manifest stage";
    assert_eq!(rows(&json!([pin_of(&world, "plugin", "caddy")]), fields), rows(&json!([published]), fields));

    // A pin brings the fence that it needs.
    let (fenced, [first, second]) =
        (pin_command(&flaresolverr, "flaresolverr/new"), [b"1", b"2"].map(|it| Digest::of(it).to_string()));
    world.run(&args(&fenced)).exits(1).says("pin-fence");
    propose_and_accept(&world, &hosted, &format!("{fenced} --fence main-0123456789ab@{first}"));

    // Two dispatches of the train make one pull request, which merges itself.
    world.set_env(hosted.github.env(APP));
    let pulls = [("gluetun", &gluetun), ("unpackerr", &unpackerr)].map(|(id, origin)| {
        let command = format!("pin {id} --to {} --origin {} --train --push --pr", release(origin, "0.17.0"), url(id));
        world.json(&args(&command), 0)["pull"]["number"].as_u64().unwrap()
    });
    assert_eq!(pulls[0], pulls[1]);
    assert_eq!(hosted.github.pull(pulls[0]).title, "chore(bundle): pin gluetun 0.17.0, unpackerr 0.17.0");
    let head = hosted.remote.rev(ROLLING);
    world.catalogue.git(&["fetch", "-q", "origin", ROLLING]);
    world.ci(&["--base", "main", "--head", &head], 1);
    world.ci(&["--base", "main", "--head", &head, "--train"], 0);
    hosted.github.state().auto_merge(pulls[0]);
    world.set_env(hosted.github.env("reviewer"));
    world.catalogue.git(&args("pull -q --ff-only origin main"));
    assert_eq!(["gluetun", "unpackerr"].map(|id| text(&pin_of(&world, "plugin", id)["release"])), ["0.17.0"; 2]);

    // The fence's own train rewrites its table, and needs only a green check.
    hosted.stranger.git(&args("pull -q --ff-only origin main"));
    let (number, _) = hosted.open("release/fence-image-pin", |clone| {
        clone.edit(BUNDLE, "main-0123456789ab", "0.17.0").edit(BUNDLE, &first, &second);
    });
    hosted.github.state().pull(number).author = APP.to_owned();
    judge_and_accept(&world, &hosted, number);
    assert!(world.catalogue.read(BUNDLE).contains(&second));

    // The whole passes, and its release describes the registered plugin.
    world.ci(&[], 0);
    let keys = KeyPair::generate("");
    world.catalogue.write("../key.pub", keys.public);
    world.set_env([("CATALOGUE_SIGNING_KEY", keys.private)]);
    world.run(&["release", "--out", "../out", &world.reader(&StandIn::new("0.16.0"))]).exits(0);
    world.run(&args("verify ../out/index.json --key ../key.pub")).exits(0);
    let index: Value = serde_json::from_str(&world.catalogue.read("../out/index.json")).unwrap();
    let manifest: Value = toml::from_str(&komga.read("plugin.toml")).unwrap();
    let fields = "id name version description without_it";
    assert_eq!(rows(&index["plugins"], fields), rows(&json!([manifest["plugin"]]), fields));
    assert_eq!(text(&index["serial"]), hosted.remote.git(&args("rev-list --count main")));
}
