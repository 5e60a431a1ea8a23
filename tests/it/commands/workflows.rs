//! The `lfreview` command lines in `.github/`, as bash runs them.

use std::path::Path;

use super::*;
use crate::support::folder;
use crate::support::judge::release_server;
use crate::support::keys::KeyPair;
use crate::support::world::LFREVIEW;

fn command_lines() -> Vec<String> {
    let files = folder::files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".github"), "");
    let lines = files.0.values().flat_map(|file| str::from_utf8(file.bytes().unwrap()).unwrap().lines());
    let commands = lines.filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("run: "));
    commands.filter(|command| command.starts_with("lfreview ")).map(str::to_owned).collect()
}

#[test]
fn every_command_line_does_its_job_on_the_demo() {
    let (mut world, keys, releases) = (World::demo(), KeyPair::generate(""), release_server(&[StandIn::new("0.16.0")]));
    world.catalogue.write("catalogue.pub", keys.public).commit("chore: publish the key");
    let hosted = world.host();
    let path = format!("{}:{}", Path::new(LFREVIEW).parent().unwrap().display(), world.env["PATH"]);
    world.set_env([("PATH", path), ("LFREVIEW_RELEASES_URL", releases.url()), ("CATALOGUE_SIGNING_KEY", keys.private)]);
    world.set_env([("GITHUB_ACTIONS", "true"), ("BASE", "HEAD")]);

    let lines = command_lines();
    let mut not_run = lines.clone();
    let mut step = |holding: &str, variables: &[(&str, &str)]| -> Ran {
        let line = lines.iter().find(|line| line.contains(holding)).expect(holding);
        not_run.retain(|other| other != line);
        world.program("bash").args(["-eu", "-c", line]).envs(variables.iter().copied()).output().unwrap().into()
    };
    step("tools enable", &[]).exits(0);
    for (branch, code) in [("chore/bump-plum", 0), ("chore/bump-sloe", 1)] {
        step("--head", &[("HEAD_SHA", &world.catalogue.rev(branch)), ("TRAIN", "")])
            .exits(code)
            .says("lemonfiber 0.16.0");
    }
    step("--shard", &[("SHARD", "1/4")]).exits(0).says("3 passed");

    let template = origin_of("plum");
    for own in ["", "yes"] {
        step(" check ", &[("TEMPLATE", &template), ("OWN", own)]).exits(0).says("lemonfiber 0.16.0");
    }

    let revision = Repo(world.catalogue.0.join(".git/demo-origins/plugin-press")).rev("main");
    step(" pin ", &[("ID", "press"), ("REVISION", &revision), ("ORIGIN", &(origin_of("press") + ".git"))]).exits(0);
    step(" pin ", &[("ID", "")]).exits(0).says("exists already");
    let pull = hosted.github.pull(1);
    assert_eq!(pull.title, "chore(bundle): pin press 0.16.0");
    for (train, code) in [("", 1), ("yes", 0)] {
        step("--head", &[("HEAD_SHA", &pull.head.to_string()), ("TRAIN", train)]).exits(code);
    }

    for (out, previous, serial) in [("../first one", "", 2), ("../second", "../first one/index.json", 3)] {
        for command in [" release ", " verify "] {
            step(command, &[("OUT", out), ("PREVIOUS", previous)]).exits(0).says(&format!("serial {serial}"));
        }
        world.catalogue.commit("chore: move on");
    }
    assert_eq!(not_run, [""; 0]);
}
