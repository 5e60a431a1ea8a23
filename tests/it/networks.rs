//! Hosts that throttle, stall or hang up, and other runs that get in the way, through the real binary.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use lfreview::catalogue::target::CORE_ORIGIN;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::git::smart_http;
use crate::support::http::{Request, Response, Server};
use crate::support::judge::{StandIn, release_server};
use crate::support::world::{LFREVIEW, MANIFEST, RECORDING, World, codes, entry, subject};

const BUILT_IN: [&str; 3] = ["--ci", "--judge", "built-in"];
const LIMITING: &str = "GitHub is temporarily limiting some unauthenticated downloads";

fn with_pear() -> World {
    let world = World::new();
    world.registered("pear");
    world
}

fn packet(text: &str) -> String {
    format!("{:04x}{text}", text.len() + 4)
}

/// GitHub's 401, and its remote error in both places where git's protocol allows one.
fn throttling_answers() -> [Response; 3] {
    let result = |body| Response::new(200, body).header("Content-Type", "application/x-git-upload-pack-result");
    [
        Response::new(401, "").header("WWW-Authenticate", "Basic realm=\"GitHub\""),
        result(packet(&format!("ERR {LIMITING}"))),
        result(packet("NAK\n") + &packet(&format!("\x03{LIMITING}"))),
    ]
}

/// Turns away every download that lacks the token.
fn throttle(world: &World, answer: Response) {
    world.intercept(move |request| (request.method == "POST" && !has_token(request)).then(|| answer.clone()));
}

fn has_token(request: &Request) -> bool {
    request.header("authorization") == Some(&format!("Basic {}", BASE64_STANDARD.encode("x-access-token:secret")))
}

/// The requests so far, as `GET`, `POST`, and `POST+` for one with credentials.
fn take_requests(world: &World) -> Vec<String> {
    let requests = std::mem::take(&mut *world.requests.lock().unwrap());
    let sign = |request: &Request| if request.header("authorization").is_some() { "+" } else { "" };
    requests.iter().map(|request| format!("{}{}", request.method, sign(request))).collect()
}

#[test]
fn a_throttled_origin_is_retried_and_ends_undecided_and_a_stranger_gets_no_token() {
    let mut world = with_pear();
    let forge = Server::start(|_| Response::new(404, ""));
    world.set_env([("GH_TOKEN", "secret".to_owned()), ("GITHUB_API_URL", forge.url())]);
    for answer in throttling_answers() {
        throttle(&world, answer);
        let report = world.ci(&[], 2);
        assert_eq!(codes(&report, "pear"), ["origin-unreachable"]);
        assert!(subject(&report, "pear").to_string().contains("limiting downloads"), "{report:#}");
        assert_eq!(take_requests(&world), ["GET", "POST"].repeat(3));
    }
}

#[test]
fn the_forges_token_lifts_its_throttle_for_origins_shown_to_be_public() {
    let mut world = with_pear();
    world.registered("plum");
    world.set_env([("GH_TOKEN", "secret")]);
    for answer in throttling_answers() {
        throttle(&world, answer);
        world.run(&["cache", "clear"]).exits(0);
        world.ci(&["--jobs", "1"], 0);
        assert_eq!(take_requests(&world), ["GET", "POST", "GET", "POST+", "GET", "POST+"]);
    }

    world.intercept(|request| (!has_token(request)).then(|| Response::new(401, "")));
    assert_eq!(codes(&world.ci(&[], 1), "pear"), ["origin-gone"]);
    assert_eq!(take_requests(&world), ["GET", "GET"]);
}

#[test]
fn the_cores_clone_and_its_submodules_get_the_token_only_once_throttled() {
    let mut world = with_pear();
    let part = world.repository_at("https://github.com/orchard/part");
    let core = world.repository_at(CORE_ORIGIN);
    core.write(".gitmodules", "[submodule \"part\"]\npath = part\nurl = https://github.com/orchard/part\n");
    std::fs::create_dir(core.0.join("part")).unwrap();
    let part = part.write("marker", "").commit("First");
    core.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{part},part")]);
    let target = format!("commit = \"{}\"\n", core.commit("First"));
    world.catalogue.write("targets.toml", target).commit("chore: target a commit");
    world.stand_in_for("gh", "exit 1");
    world.stand_in_for(
        "cargo",
        "env | grep -q -i -e secret -e authorization && exit 3; for last; do :; done\n\
         test -f \"$(dirname \"$last\")/part/marker\" && echo 'error: the whole source is here' >&2; exit 1",
    );
    let [unauthorized, remote_error, _] = throttling_answers();
    throttle(&world, unauthorized.clone());
    world.run(&["tools", "repair", "lemonfiber"]).exits(2).says("limiting downloads");

    world.set_env([("GH_TOKEN", "secret")]);
    for answer in [unauthorized, remote_error] {
        throttle(&world, answer);
        world.run(&["tools", "repair", "lemonfiber"]).exits(2).says("the whole source is here");
    }

    take_requests(&world);
    world.intercept(|request| (!has_token(request)).then(|| Response::new(401, "")));
    world.run(&["tools", "repair", "lemonfiber"]).exits(2);
    assert!(take_requests(&world).iter().all(|request| request == "GET"));
}

#[test]
fn a_connection_that_is_reset_at_any_point_of_a_fetch_is_retried() {
    for (method, half_way) in [("GET", false), ("GET", true), ("POST", false), ("POST", true)] {
        let (world, resets) = (with_pear(), Arc::new(AtomicUsize::new(0)));
        let (origins, seen) = (world.path("origins"), Arc::clone(&resets));
        world.intercept(move |request| {
            let is_reset = request.method == method && seen.fetch_add(1, Ordering::SeqCst) == 0;
            is_reset.then(|| if half_way { smart_http(&origins, request).cut_short() } else { Response::hang_up() })
        });
        world.ci(&[], 0);
        assert_eq!(resets.load(Ordering::SeqCst), 2, "{method} {half_way}");
    }
}

#[test]
fn a_run_that_is_stopped_in_a_fetch_holds_up_no_other() {
    let world = with_pear();
    let (fetching, is_fetching) = mpsc::channel();
    let first = Mutex::new(Some(fetching));
    world.intercept(move |request| {
        let fetching = if request.method == "POST" { first.lock().unwrap().take() } else { None }?;
        let (answer, may_answer) = mpsc::channel::<()>();
        fetching.send(answer).unwrap();
        let _ = may_answer.recv();
        None
    });
    let mut stopped = world.program(LFREVIEW).args(BUILT_IN).stdout(Stdio::null()).spawn().unwrap();
    let unanswered = is_fetching.recv_timeout(Duration::from_secs(120)).unwrap();
    kill_process(Pid::from_child(&stopped), Signal::STOP).unwrap();
    drop(unanswered);
    let second = world.run(&BUILT_IN);
    kill_process(Pid::from_child(&stopped), Signal::CONT).unwrap();
    assert!(stopped.wait().unwrap().success());
    second.exits(0);
    let left = std::fs::read_dir(world.path("")).unwrap().flatten();
    assert_eq!(left.filter(|file| file.file_name().to_string_lossy().starts_with("lfreview-")).count(), 0);
}

#[test]
fn clearing_the_cache_beside_a_run_troubles_neither() {
    let world = World::new();
    for number in 0..12 {
        world.registered(&format!("pear{number}"));
    }
    std::thread::scope(|scope| {
        let runs = scope.spawn(|| (0..3).for_each(|_| drop(world.ci(&[], 0))));
        while !runs.is_finished() {
            world.run(&["cache", "clear"]).exits(0);
        }
    });
}

#[test]
fn a_full_disk_is_not_blamed_on_the_network() {
    let world = with_pear();
    let ran = world.run_capped("trap '' XFSZ && ulimit -f 0", &BUILT_IN);
    let ran = ran.exits(2).says("the disk is full").says("cache-failed");
    assert!(!ran.stdout.contains("network"), "{}", ran.stdout);
}

/// Holds every request that `picked` chooses, until the returned guard is dropped.
fn silence(world: &World, picked: impl Fn(&Request) -> bool + Send + Sync + 'static) -> mpsc::Sender<()> {
    let (guard, released) = mpsc::channel();
    let released = Mutex::new(released);
    world.intercept(move |request| {
        if picked(request) {
            let _ = released.lock().unwrap().recv();
        }
        None
    });
    guard
}

/// A world in which pear has a new release.
fn with_moved_pear() -> World {
    let world = World::new();
    world.registered("pear").edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
    world
}

#[test]
fn a_silent_host_does_not_keep_another_hosts_row_off_the_screen() {
    let world = with_moved_pear();
    for number in 0..100 {
        let text = entry(&format!("a{number}"), &"1".repeat(40)).replace("forge.example", "silent.example");
        world.catalogue.write(&format!("plugins/a{number}.toml"), text);
    }
    world.catalogue.commit("feat: add many");
    let _silent = silence(&world, |request| request.path.starts_with("/silent.example/"));
    let mut tui = world.tui(&[]);
    tui.sees("1 new commit");
    assert!(!tui.screen().contains("silent.example"), "the silent host timed out first:\n{}", tui.screen());
}

#[test]
fn a_silent_forge_does_not_keep_origins_rows_off_the_screen() {
    let mut world = with_moved_pear();
    world.catalogue.git(&["clone", "-q", "--bare", ".", "../remote"]);
    world.catalogue.git(&["remote", "add", "origin", world.path("remote").to_str().unwrap()]);
    world.set_env([("GITHUB_REPOSITORY", "orchard/plugins"), ("GH_TOKEN", "secret")]);
    let silent = silence(&world, |request| request.path.starts_with("/api/"));
    let mut tui = world.tui(&[]);
    tui.sees("1 new commit");
    assert!(!tui.screen().contains("could not"), "the forge timed out first:\n{}", tui.screen());
    drop(silent);
    tui.sees("404").sees("1 new commit");
}

#[test]
fn few_open_files_are_enough_for_many_origins_and_the_pinned_judge() {
    let mut world = World::new();
    let pear = world.plugin("pear");
    // One repository, with a commit for each plugin, answers under 150 names.
    let mut stream = String::new();
    for number in 0..150 {
        let manifest = MANIFEST.replace("pear", &format!("pear{number}"));
        let recording = RECORDING.replace("pear", &format!("pear{number}"));
        stream += &format!("commit refs/heads/main\nmark :1\ncommitter A <a@forge.example> {number} +0000\ndata 0\n");
        if number == 0 {
            stream += "from refs/heads/main^0\n";
        }
        for (path, text) in [("plugin.toml", manifest), ("fixtures/up.json", recording)] {
            stream += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
        }
        stream += "\nget-mark :1\n";
    }
    for (number, commit) in pear.git_with_input(&["fast-import", "--quiet"], stream.as_bytes()).lines().enumerate() {
        world.catalogue.write(&format!("plugins/pear{number}.toml"), entry(&format!("pear{number}"), commit));
        std::os::unix::fs::symlink(&pear.0, pear.0.with_file_name(format!("plugin-pear{number}"))).unwrap();
    }
    let releases = release_server(&[StandIn::new("0.16.0").with_schema(r#"{"properties": {"plugin": {}}}"#)]);
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    let ran = world.run_capped("ulimit -n 256", &["--ci", "--format", "json"]).exits(0);
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((report["subjects"].as_array().unwrap().len(), &report["judge"]["kind"]), (150, &"pinned".into()));
}

#[test]
fn an_install_that_a_stopped_run_holds_is_reported_and_not_waited_for() {
    let world = with_pear();
    let tools = world.path("home/.local/share/lfreview/tools");
    std::fs::create_dir_all(&tools).unwrap();
    let held = std::fs::File::create(tools.join(".lemonfiber-0.16.0.installing")).unwrap();
    held.lock().unwrap();
    held.set_modified(std::time::UNIX_EPOCH).unwrap();
    world.run(&["--ci"]).exits(2).says("another lfreview was stopped");
}

#[test]
fn a_cold_run_takes_two_requests_an_origin_and_shares_connections() {
    let world = World::new();
    for number in 0..10 {
        world.registered(&format!("pear{number}")).branch("unmerged", |_| {});
    }
    // The server has a thread for each connection.
    let connections = Arc::new(Mutex::new(HashSet::new()));
    let seen = Arc::clone(&connections);
    world.intercept(move |_| {
        seen.lock().unwrap().insert(std::thread::current().id());
        None
    });
    world.ci(&["--jobs", "1"], 0);
    assert_eq!(take_requests(&world), ["GET", "POST"].repeat(10));
    // Now and then a request sets out just before the last one's connection is back in the pool.
    assert!(connections.lock().unwrap().len() <= 5, "{connections:?}");
}
