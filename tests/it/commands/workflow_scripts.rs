//! The longer scripts in the workflows and in `action.yml`, run by bash with a stand-in for `gh`.

use std::fs;
use std::path::Path;

use lfreview::tools::host_triple;

use super::*;
use crate::support::world::LFREVIEW;

const APP: &str = "train[bot]";

fn source(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

/// Runs the `run: |` block of the step with this name, as Actions does.
fn step(world: &World, file: &str, name: &str) -> Ran {
    let text = source(file);
    let (_, from_step) = text.split_once(&format!("- name: {name}")).expect(name);
    let mut lines = from_step.lines().skip_while(|line| !line.trim_start().starts_with("run: |"));
    let deeper = " ".repeat(lines.next().unwrap().find("run").unwrap() + 1);
    let script: Vec<&str> = lines.take_while(|line| line.starts_with(&deeper)).collect();
    world.program("bash").args(["-eo", "pipefail", "-c", &script.join("\n")]).output().unwrap().into()
}

#[test]
#[ignore = "needs jq"]
fn only_the_apps_own_rolling_pull_request_is_the_trains() {
    let mut world = World::new();
    world.stand_in_for("gh", r#"[ "$2" = repos/o/r/pulls/7 ] && jq .pull_request "$GITHUB_EVENT_PATH""#);
    world.set_env([("APP", APP), ("GITHUB_REPOSITORY", "o/r")]);
    world.set_env([("GITHUB_EVENT_PATH", "../event"), ("GITHUB_OUTPUT", "../output")]);
    let (rolling, queued) = ("release/bundle-pins", "refs/heads/gh-readonly-queue/main/pr-7-1a2b");
    for (author, sender, repository, branch, queued_as, is_train) in [
        (APP, APP, "o/r", rolling, "", true),
        (APP, "person", "o/r", rolling, "", false),
        ("person", APP, "o/r", rolling, "", false),
        (APP, APP, "fork/r", rolling, "", false),
        (APP, APP, "o/r", "release/fence-image-pin", "", false),
        (APP, "queue", "o/r", rolling, queued, true),
        ("person", "queue", "o/r", rolling, queued, false),
    ] {
        let pull = json!({"user": {"login": author}, "head": {"ref": branch, "repo": {"full_name": repository}}});
        let event = json!({"sender": {"login": sender}, "pull_request": pull});
        world.catalogue.write("../event", event.to_string()).write("../output", "");
        world.set_env([("QUEUED_AS", queued_as)]);
        step(&world, ".github/workflows/contributions.yml", "See whether").exits(0);
        assert_eq!(world.catalogue.read("../output"), if is_train { "train=yes\n" } else { "" }, "{event}");
    }
}

#[test]
#[ignore = "needs jq"]
fn a_release_is_compared_with_the_catalogues_last_and_never_with_the_tools() {
    let mut world = World::new();
    let workflow = ".github/workflows/release.yml";
    let text = source(workflow);
    world.stand_in_for("gh", r#"if [ "$2" = list ]; then for last; do :; done; jq -r "$last" ../releases; fi"#);
    world.set_env([("NEWEST", text.lines().find_map(|line| line.strip_prefix("  NEWEST: ")).unwrap())]);
    world.set_env([("GITHUB_OUTPUT", "../output"), ("RUNNER_TEMP", "..")]);
    let release = |tag, day| json!({"tagName": tag, "publishedAt": format!("2026-12-{day}T00:00:00Z")});
    let tool = release("lfreview-v0.2.0", 30);
    for (releases, first_line) in
        [(json!([tool]), None), (json!([tool, release("v0.9.0", 10), release("v0.10.0", 20)]), Some("tag=v0.10.0"))]
    {
        world.catalogue.write("../releases", releases.to_string()).write("../output", "");
        step(&world, workflow, "Fetch the last release").exits(0);
        assert_eq!(world.catalogue.read("../output").lines().next(), first_line);
    }
}

#[test]
#[ignore = "needs shasum"]
fn the_action_and_binstall_find_what_the_workflow_packs_and_the_action_verifies_it() {
    let mut world = World::new();
    let (name, version) = (format!("lfreview-{}", host_triple()), env!("CARGO_PKG_VERSION"));
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        world.catalogue.write(file, source(file));
    }
    // A script that starts the real program packs much faster than the program.
    let launcher = format!("#!/bin/sh\nexec '{LFREVIEW}' \"$@\"\n");
    crate::support::judge::write_executable(&world.catalogue.0.join("target/release/lfreview"), &launcher);
    world.set_env([("NAME", &name)]);
    step(&world, ".github/workflows/binaries.yml", "Pack it").exits(0);

    let manifest: toml::Table = source("Cargo.toml").parse().unwrap();
    let binstall = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key].as_str().unwrap();
        template.replace("{ version }", version).replace("{ target }", &host_triple()).replace("{ bin }", "lfreview")
    };
    assert_eq!(binstall("pkg-url"), format!("{{ repo }}/releases/download/lfreview-v{version}/{name}.tar.gz"));
    assert!(world.catalogue.0.join(binstall("bin-dir")).is_file());

    let gh = format!(
        r#"case "$1 $3" in "release lfreview-v{version}") cp '{}'/$7 . ;; attestation*) exit $UNATTESTED ;; *) exit 1 ;; esac"#,
        world.catalogue.0.display()
    );
    world.stand_in_for("gh", &gh);
    world.set_env([("RUNNER_TEMP", world.path("").display()), ("GITHUB_PATH", world.path("path").display())]);
    world.set_env([
        ("RUNNER_OS", if cfg!(target_os = "macos") { "macOS" } else { "Linux" }),
        ("RUNNER_ARCH", if cfg!(target_arch = "aarch64") { "ARM64" } else { "X64" }),
        ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")),
        ("REPOSITORY", "o/r"),
    ]);
    let install = |world: &mut World, unattested: u8, code| {
        world.set_env([("UNATTESTED", unattested)]);
        world.catalogue.write("../path", "");
        step(world, "action.yml", "Download and verify").exits(code);
        world.catalogue.read("../path")
    };
    let installed = Path::new(install(&mut world, 0, 0).trim()).join("lfreview");
    Ran::from(world.program(installed).arg("--version").output().unwrap()).exits(0).says(version);
    assert_eq!(install(&mut world, 1, 1), "");
    world.catalogue.write(&format!("{name}.tar.gz"), "another archive");
    assert_eq!(install(&mut world, 0, 1), "");
}
