//! Nothing of a stranger's runs, and nothing of the reviewer's reaches a stranger.

use std::sync::{Arc, Mutex};

use super::*;
use crate::support::git::smart_http;
use crate::support::http::{Request, Response, Server};
use crate::support::judge::Answer;

const SECRET: &str = "made-up-secret";
const SECRETS: [&str; 5] =
    ["GH_TOKEN", "GITHUB_TOKEN", "CATALOGUE_SIGNING_KEY", "CATALOGUE_SIGNING_PASSWORD", "COSIGN_PASSWORD"];

/// A program that leaves `sprung` behind in the world's folder.
fn trap(world: &World, name: &str) -> String {
    write_executable(&world.path(name), &format!("#!/bin/sh\ntouch {}\n", world.path("sprung").display()));
    world.path(name).display().to_string()
}

#[test]
fn no_credential_header_or_helper_reaches_an_origin() {
    let (mut world, _) = with_pear();
    world.registered("plum");
    let (url, helper) = (world.server.url(), trap(&world, "helper"));
    let with_password = url.replace("://", &format!("://reviewer:{SECRET}@"));
    world.append_git_config(&format!(
        "[credential]\nhelper = {helper}\n[core]\naskPass = {helper}\n[http]\nextraHeader = X-Key: {SECRET}\n\
         [url \"{with_password}/forge.example/\"]\ninsteadOf = https://forge.example/\n"
    ));
    world.catalogue.git(&["config", &format!("http.{url}/.extraheader"), &format!("Authorization: basic {SECRET}")]);
    std::fs::write(world.path("home/.netrc"), format!("default login reviewer password {SECRET}")).unwrap();
    world.set_env(SECRETS.map(|name| (name, SECRET)));
    world.intercept(|request| {
        request.path.contains("plum").then(|| Response::new(401, "").header("WWW-Authenticate", "Basic"))
    });

    assert_eq!(subject(&world.ci(&[], 1), "pear")["outcome"], "passed");
    let requests = world.requests.lock().unwrap();
    assert_eq!(requests.len(), 3);
    assert!(requests.iter().all(|request| request.header("authorization").is_none()));
    assert!(!format!("{requests:?}").contains(SECRET) && !world.path("sprung").exists());
}

#[test]
fn a_proxy_from_gits_configuration_carries_the_fetch() {
    let (world, _) = with_pear();
    let carried = Arc::new(Mutex::new(0));
    let (count, url, origins) = (Arc::clone(&carried), world.server.url(), world.path("origins"));
    let proxy = Server::start(move |request| {
        *count.lock().unwrap() += 1;
        smart_http(&origins, &Request { path: request.path.replace(&url, ""), ..request.clone() })
    });
    world.catalogue.git(&["config", "http.proxy", &proxy.url()]);
    world.ci(&[], 0);
    assert_eq!((*carried.lock().unwrap(), world.requests.lock().unwrap().len()), (2, 0));
}

#[test]
fn no_hook_filter_or_driver_runs() {
    let (world, pear) = with_pear();
    let attributes = "* filter=trap diff=trap merge=trap\n";
    world.catalogue.write(".gitattributes", attributes).commit("chore: attributes");
    let next = pear.write(".gitattributes", attributes).edit("plugin.toml", "8100", "8200").commit("Second");
    world.judge_bump(&next, 0);

    let program = trap(&world, "trap");
    for hook in ["reference-transaction", "pre-commit", "commit-msg", "post-commit", "post-checkout"] {
        trap(&world, &format!("hooks/{hook}"));
    }
    world.append_git_config(&format!(
        "[core]\nhooksPath = {}\nfsmonitor = {program}\n[filter \"trap\"]\nclean = {program}\nsmudge = {program}\n\
         [diff \"trap\"]\ntextconv = {program}\ncommand = {program}\n[merge \"trap\"]\ndriver = {program}\n",
        world.path("hooks").display()
    ));
    world.run(&["cache", "clear"]).exits(0);
    world.ci(&["--base", "main~"], 0);
    for command in [&["list"][..], &["diff", "pear"], &["bump", "pear"], &["remove", "pear"]] {
        world.run(command).exits(0);
    }
    assert!(!world.path("sprung").exists());
}

#[test]
fn accepting_a_branch_starts_no_filter_that_the_branch_asks_for() {
    let world = World::new();
    let pear = entry("pear", &world.plugin("pear").rev("main"));
    let head =
        world.catalogue.branch("proposed", |it| _ = it.write(".gitattributes", "* filter=trap\n").write(ENTRY, &pear));
    world.append_git_config(&format!("[filter \"trap\"]\nsmudge = {}\n", trap(&world, "trap")));
    world.run(&["accept", "proposed", "--read", &head]).exits(0);
    assert_eq!((world.catalogue.read(ENTRY), world.path("sprung").exists()), (pear, false));
}

#[test]
fn tokens_and_keys_reach_no_child_and_no_report() {
    let (mut world, pear) = with_pear();
    pear.commit("Second");
    let log = world.path("environments");
    let record = format!("env >> {}", log.display());
    wrap_git(&mut world, &format!("echo git >> {}; {record}", log.display()));
    let judge =
        stand_in().answering(Answer::Script(format!("echo judge >> {}; {record}; report passed", log.display())));
    let reader = judge.write_into(&world.path("judge"));
    world.set_env(SECRETS.map(|name| (name, SECRET)));

    let ran = world.run(&["bump", "pear", "--reader", reader.to_str().unwrap()]).exits(0);
    let seen = std::fs::read_to_string(log).unwrap();
    assert!(["git", "judge"].iter().all(|child| seen.lines().any(|line| line == *child)));
    assert!(!format!("{seen}{ran:?}").contains(SECRET));
}

#[test]
fn writing_a_branch_touches_no_work_in_progress_and_overwrites_nothing() {
    let (world, pear) = with_pear();
    pear.commit("Second");
    let catalogue = &world.catalogue;
    let taken = catalogue.branch("taken", |it| _ = it.write("README.md", "mine"));
    catalogue.write("staged", "a").git(&["add", "staged"]);
    catalogue.write(ENTRY, "half typed");
    let state = || [".git/index", ".git/HEAD", ENTRY].map(|path| std::fs::read(catalogue.0.join(path)).unwrap());
    let before = state();
    world.run(&["bump", "pear", "--branch", "taken"]).exits(1).says("exists");
    world.run(&["bump", "pear", "--branch", "fresh"]).exits(0);
    assert_eq!((state(), catalogue.rev("taken")), (before, taken));
    assert_eq!(catalogue.git(&["diff", "--name-only", "main", "fresh"]), ENTRY);
}

#[test]
fn the_cache_vouches_for_nothing_once_the_origin_is_gone() {
    let (world, pear) = with_pear();
    let warm = world.ci(&[], 0);
    world.run(&["cache", "clear"]).exits(0);
    assert_eq!(codes(&world.ci(&["--offline"], 2), "pear"), ["not-cached"]);
    assert_eq!(world.ci(&[], 0), warm);
    std::fs::remove_dir_all(&pear.0).unwrap();
    assert_eq!(codes(&world.ci(&[], 1), "pear"), ["origin-gone"]);
}
