//! `check ORIGIN`.

use super::*;
use crate::support::http::Response;
use crate::support::judge::release_server;

#[test]
fn a_published_plugin_is_judged_at_its_head_or_a_revision_and_nothing_is_written() {
    let world = World::new();
    let (pear, check) = (world.plugin("pear"), format!("check {}", origin_of("pear")));
    let (good, bad) = (pear.rev("main"), break_proof(&pear));
    pear.git(&["tag", "v1", &good]);
    for (options, code, revision) in [("", 1, &bad), ("--to v1", 0, &good), (&format!("--to {good}"), 0, &good)] {
        let report = world.json(&args(&format!("{check} {options}")), code);
        assert_eq!(
            rows(&report["subjects"], "kind id origin revision"),
            [format!("plugin pear {} {revision}", origin_of("pear"))]
        );
    }
    world.run(&args(&format!("{check} --to v1 -C ../home"))).exits(0);
    assert_eq!(world.catalogue.git(&args("status --short --branch")), "## main");
    assert_eq!(world.catalogue.git(&["branch"]), "* main");

    pear.git(&args("update-ref refs/pull/1/head HEAD"));
    pear.git(&args("reset -q --hard v1"));
    world.run(&args(&format!("{check} --to {bad}"))).exits(1).says("no branch holds");
    world.intercept(|_| Some(Response::new(500, "")));
    world.run(&args(&check)).exits(2);
}

#[test]
fn a_mistaken_address_or_revision_is_explained() {
    let world = World::new();
    for address in ["git@forge.example:orchard/pear", "http://forge.example/orchard/pear"] {
        world.run(&["check", address]).exits(1).says("Write it as https://forge.example/orchard/pear");
    }
    world.run(&args("check . --to main")).exits(1).says("leave out --to");
}

#[test]
fn the_plugins_own_target_judges_only_when_asked_for() {
    let (mut world, releases) =
        (World::new(), release_server(&[StandIn::new("0.16.0").answering(Answer::Fail), StandIn::new("0.17.0")]));
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);
    world.plugin("pear").write("targets.toml", "lemonfiber = \"0.17.0\"\n").commit("Move on");
    let check = format!("check {} --judge pinned", origin_of("pear"));
    assert_eq!(world.json(&args(&check), 1)["judge"]["version"], "0.16.0");
    assert_eq!(world.json(&args(&format!("{check} --own-target")), 0)["judge"]["version"], "0.17.0");
}
