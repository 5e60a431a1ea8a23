//! Origins that are unusual, but within git's protocol.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::support::git::smart_http;
use crate::support::http::Response;

#[test]
fn an_empty_origin_holds_no_revision() {
    let world = World::new();
    world.repository_at(&origin_of("pear"));
    // Older servers list no capabilities for an empty repository.
    for bare_flush in [false, true] {
        let advertisement = Response::new(200, "001e# service=git-upload-pack\n00000000")
            .header("Content-Type", "application/x-git-upload-pack-advertisement");
        world.intercept(move |_| bare_flush.then(|| advertisement.clone()));
        message_of(&world.judge_bump(&"a".repeat(40), 1), "pear", "revision-not-held");
        world.run(&["add", &origin_of("pear")]).exits(1).says("no default branch");
    }
}

#[test]
fn a_server_may_answer_in_version_0_or_2() {
    for version in [0, 2] {
        let (world, pear) = with_pear();
        let origins = world.path("origins");
        world.intercept(move |request| {
            let mut request = request.clone();
            request.headers.insert(0, ("Git-Protocol".into(), format!("version={version}")));
            Some(smart_http(&origins, &request))
        });
        world.ci(&[], 0);
        // A small edit, which a server would send as a delta against what the cache holds.
        let second = pear.edit("plugin.toml", "1.0.0", "1.0.1").commit("Second");
        assert!(codes(&world.judge_bump(&second, 0), "pear").is_empty());
    }
}

#[test]
fn a_charset_is_no_fault_and_a_redirect_of_the_second_request_is_a_move() {
    let (world, pear) = with_pear();
    let origins = world.path("origins");
    world.intercept(move |request| {
        let mut answer = smart_http(&origins, request);
        answer.headers[0].1 += "; charset=utf-8";
        Some(answer)
    });
    world.ci(&[], 0);
    pear.commit("Second");
    world.intercept(|request| {
        (request.method == "POST").then(|| Response::new(301, "").header("Location", "/plum/git-upload-pack"))
    });
    let message = message_of(&world.ci(&[], 1), "pear", "origin-moved");
    assert!(message.contains("/plum") && !message.contains("upload-pack"), "{message}");
}

#[test]
fn a_shallow_origin_is_undecided_and_says_why() {
    let (world, pear) = with_pear();
    pear.write(".git/shallow", pear.commit("Second") + "\n");
    assert_holds(&message_of(&world.ci(&[], 2), "pear", "origin-unreachable"), &["shallow"]);
}

#[test]
fn a_sha256_origin_is_refused_by_name() {
    let (world, pear) = with_pear();
    std::fs::remove_dir_all(pear.0.join(".git")).unwrap();
    pear.git(&["init", "-q", "-b", "main", "--object-format=sha256"]);
    pear.commit("First version");
    assert_holds(&message_of(&world.ci(&[], 1), "pear", "origin-refused"), &["SHA-256"]);
}

#[test]
fn a_branch_that_moves_between_the_two_requests_fails_nothing() {
    for change in [&["--allow-empty"][..], &["--allow-empty", "--amend"]] {
        let (world, pear) = with_pear();
        pear.commit("Second");
        let moved = AtomicBool::new(false);
        world.intercept(move |request| {
            if request.method == "POST" && !moved.swap(true, Ordering::SeqCst) {
                pear.git(&[&["commit", "-qm", "Third"], change].concat());
                pear.git(&["reflog", "expire", "--expire=now", "--all"]);
                pear.git(&["prune"]);
            }
            None
        });
        world.ci(&[], 0);
    }
}

#[test]
fn thousands_of_branches_are_fetched_and_fetched_again() {
    let (world, pear) = with_pear();
    let first = pear.rev("main");
    let commit = |n| {
        format!(
            "commit refs/heads/side\nmark :1\ncommitter A <a@forge.example> {n} +0000\ndata 0\nfrom {first}\n\nget-mark :1\n"
        )
    };
    let stream: String = (1..=3000).map(commit).collect();
    let tips = pear.git_with_input(&["fast-import", "--quiet"], stream.as_bytes());
    let refs: String = tips.lines().enumerate().map(|(n, tip)| format!("{tip} refs/heads/b{n}\n")).collect();
    pear.write(".git/packed-refs", refs);
    assert_eq!(codes(&world.judge_bump(tips.lines().nth(1500).unwrap(), 0), "pear"), ["off-default-branch"]);
    assert!(codes(&world.judge_bump(&pear.commit("Second"), 0), "pear").is_empty());
}
