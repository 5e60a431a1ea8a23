//! Killed half way, run twice at once, or out of room: nothing is half written, and the next run succeeds.

use std::process::Stdio;
use std::sync::mpsc;

use super::*;
use crate::support::http::{Request, Response, Server};
use crate::support::judge::{published, release_server};
use crate::support::keys::KeyPair;

const BUMP: [&str; 4] = ["bump", "pear", "--branch", "bumped"];
const RELEASE: [&str; 5] = ["release", "--judge", "built-in", "--out", "../out"];

/// Runs until a request is picked, leaves that unanswered, and kills the process.
fn kill_at(world: &World, args: &[&str], picked: impl Fn(&Request) -> bool + Send + Sync + 'static) {
    kill_while(world, args, picked, |_| None);
}

/// Likewise, with other requests answered by `served` in place of git.
fn kill_while(
    world: &World,
    args: &[&str],
    picked: impl Fn(&Request) -> bool + Send + Sync + 'static,
    served: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
) {
    let (stalled, has_stalled) = mpsc::channel();
    world.intercept(move |request| {
        let (answer, may_answer) = mpsc::channel::<()>();
        if picked(request) && stalled.send(answer).is_ok() {
            let _ = may_answer.recv();
        }
        served(request)
    });
    let mut child = world.program(LFREVIEW).args(args).stdout(Stdio::null()).spawn().unwrap();
    let _unanswered = has_stalled.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
}

fn at_once(world: &World, commands: &[&[&str]]) -> Vec<Ran> {
    std::thread::scope(|scope| {
        let running: Vec<_> = commands.iter().map(|args| scope.spawn(|| world.run(args))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
fn assert_bumps(world: &World, pear: &Repo) {
    world.run(&BUMP).exits(0);
    assert_eq!(world.catalogue.git(&["show", &format!("bumped:{ENTRY}")]), entry("pear", &pear.rev("main")).trim());
    world.catalogue.git(&["fsck", "--strict"]);
}

fn serve_judge(world: &mut World) -> Server {
    let server = release_server(&[stand_in()]);
    world.set_env([("LFREVIEW_RELEASES_URL", server.url())]);
    server
}

fn with_key(world: &mut World) {
    let keys = KeyPair::generate("password");
    std::fs::write(world.path("key.pub"), keys.public).unwrap();
    world.set_env([("CATALOGUE_SIGNING_KEY", keys.private), ("COSIGN_PASSWORD", "password".into())]);
}

fn verify(world: &World) -> Ran {
    world.run(&["verify", "../out/index.json", "--key", "../key.pub"])
}

#[test]
fn killed_at_either_request_of_a_fetch() {
    for (method, warm) in [("GET", false), ("POST", false), ("POST", true)] {
        let (world, pear) = with_pear();
        warm.then(|| world.ci(&[], 0));
        pear.commit("Second");
        let refs = world.refs();
        kill_at(&world, &BUMP, move |request| request.method == method);
        assert_eq!(world.refs(), refs);
        assert_bumps(&world, &pear);
    }
}

#[test]
fn a_pack_that_breaks_off_is_no_verdict_and_is_not_kept() {
    let (world, _) = with_pear();
    for kept in [0, 8, 30, 400] {
        let origins = world.path("origins");
        world.intercept(move |request| {
            let mut response =
                (request.method == "POST").then(|| crate::support::git::smart_http(&origins, request))?;
            response.body.truncate(kept);
            Some(response)
        });
        assert_eq!(codes(&world.ci(&[], 2), "pear"), ["origin-unreachable"]);
        assert_eq!(codes(&world.ci(&["--offline"], 2), "pear"), ["not-cached"]);
    }
    world.intercept(|_| None);
    world.ci(&[], 0);
}

#[test]
fn killed_at_each_step_of_writing_and_pushing_a_branch() {
    for (step, first, written) in
        [("var", "", false), ("commit-tree", "", false), ("commit-tree", "\"$git\" \"$@\";", false), ("push", "", true)]
    {
        let (mut world, pear) = with_pear();
        pear.commit("Second");
        world.catalogue.git(&["clone", "-q", "--bare", ".", "../remote"]);
        world.catalogue.git(&["remote", "add", "origin", world.path("remote").to_str().unwrap()]);
        wrap_git(&mut world, &format!("case \" $* \" in *' {step} '*) {first} kill -KILL $PPID; exit 1 ;; esac"));
        let push = [&BUMP[..], &["--push"]].concat();
        assert_eq!(world.run(&push).code, None, "{step}");
        assert_eq!(world.refs().contains("bumped"), written, "{step}");

        wrap_git(&mut world, "");
        world.run(&push).exits(0);
        assert_bumps(&world, &pear);
        assert_eq!(Repo(world.path("remote")).rev("bumped"), world.catalogue.rev("bumped"));
    }
}

#[test]
fn the_lock_of_a_writer_killed_while_naming_its_branch_is_cleared() {
    let (world, pear) = with_pear();
    pear.commit("Second");
    let lock = std::fs::File::create(world.catalogue.0.join(".git/refs/heads/bumped.lock")).unwrap();
    lock.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_bumps(&world, &pear);
}

#[test]
fn writers_at_once_make_one_branch() {
    let (world, pear) = with_pear();
    pear.commit("Second");
    let ran = at_once(&world, &[&BUMP[..]; 4]).into_iter().map(|ran| ran.exits(0));
    assert_eq!(ran.filter(|ran| ran.stdout.contains("Wrote")).count(), 1);
    assert_bumps(&world, &pear);

    let rivals: [&[&str]; 2] = [&["bump", "pear", "--branch", "one"], &["remove", "pear", "--branch", "one"]];
    let mut codes: Vec<_> = at_once(&world, &rivals).iter().map(|ran| ran.code).collect();
    codes.sort();
    assert_eq!(codes, [Some(0), Some(1)]);
}

#[test]
fn a_corrupt_cache_mends_itself() {
    let (world, pear) = with_pear();
    world.ci(&[], 0);
    let ruin = "find ../home/.cache -type f \\( -name '*.pack' -o -name '*.idx' \\) -exec sh -c 'rm -f $0; echo ruin > $0' {} ';'";
    assert!(world.program("sh").args(["-c", ruin]).status().unwrap().success());
    world.ci(&["--offline"], 2);
    pear.commit("Second");
    assert_bumps(&world, &pear);
}

#[test]
fn killed_at_each_step_of_installing_the_judge() {
    let judge = stand_in();
    for (path, _) in published("0.16.0", judge.archive()) {
        let (world, _) = with_pear();
        let files = published("0.16.0", judge.archive());
        let served = move |request: &Request| {
            files
                .iter()
                .find(|(path, _)| request.path.ends_with(path))
                .map(|(_, file)| Response::new(200, file.clone()))
        };
        kill_while(&world, &["--ci"], move |request| request.path.ends_with(&path), served);
        assert_eq!(world.json(&["--ci"], 0)["judge"]["kind"], "pinned");
    }
}

#[test]
fn two_installs_at_once_share_one_judge() {
    let (mut world, _) = with_pear();
    let _server = serve_judge(&mut world);
    at_once(&world, &[&["--ci"][..]; 3]).into_iter().for_each(|ran| drop(ran.exits(0).says("0.16.0")));
}

#[test]
fn a_release_is_whole_or_absent() {
    let (mut world, _) = with_pear();
    with_key(&mut world);
    kill_at(&world, &RELEASE, |request| request.method == "POST");
    assert!(!world.path("out").exists());
    world.ci(&[], 0);
    // Without the trap, the first byte written kills the process.
    assert_eq!(world.run_capped("ulimit -c 0 && ulimit -f 0", &RELEASE).code, None);
    world.run_capped(FULL_DISK, &RELEASE).exits(2).says("could not write the release");
    assert!(!world.path("out").exists());
    at_once(&world, &[&RELEASE[..]; 2]).into_iter().for_each(|ran| drop(ran.exits(0)));
    verify(&world).exits(0);

    world.catalogue.commit("chore: move on");
    world.run_capped(FULL_DISK, &RELEASE).exits(2);
    verify(&world).exits(0);
}

/// Every write to a file fails.
const FULL_DISK: &str = "trap '' XFSZ && ulimit -f 0";

#[test]
fn a_full_disk_is_no_verdict_and_leaves_nothing_half_written() {
    let (mut world, pear) = with_pear();
    pear.commit("Second");
    let _server = serve_judge(&mut world);
    let refs = world.refs();
    // First the fetch has no room, then the branch or the judge. Each fails, and then is killed as it writes.
    for warm in [false, true] {
        warm.then(|| world.ci(&[], 0));
        for command in [&BUMP[..], &["--ci"]] {
            world.run_capped(FULL_DISK, command).exits(2).says("File too large");
            assert_eq!(world.run_capped("ulimit -c 0 && ulimit -f 0", command).code, None);
        }
    }
    assert_eq!(world.refs(), refs);
    assert_eq!(world.json(&["--ci"], 0)["judge"]["kind"], "pinned");
    assert_bumps(&world, &pear);
}
