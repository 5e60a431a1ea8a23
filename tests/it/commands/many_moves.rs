//! `list` judges each move against an excerpt of the catalogue, and must say what the whole catalogue would.

use lfreview::review::queue::{Item, Queue, Scan};
use lfreview::review::{Listed, Options, Workspace};
use lfreview::user::Dirs;

use super::bundle::{pin_on_main, pinnable};
use super::*;

/// Text of a manifest, what replaces it, and whether the other plugins can tell.
const MOVES: [(&str, &str, bool); 9] = [
    ("version = \"1.0.0\"", "version = \"1.1.0\"", false),
    ("tag = \"1.0.0\"", "tag = \"0.9.0\"", false),
    ("status = \"UP\"", "status = \"DOWN\"", false),
    ("forms = [\"full\"]", "forms = [\"other\"]", false),
    ("asks_for = \"Nothing\"", "asks_for = \"\"", false),
    ("port = 81", "port = 8101 # ", true),
    ("bind = \"loopback\"", "bind = \"lan\"", true),
    ("[[service]]\nid = \"", "[[service]]\nid = \"renamed-", true),
    ("schema_version = 1", "schema_version = [", true),
];

#[test]
fn an_excerpt_gives_the_verdict_that_the_whole_catalogue_gives() {
    let world = World::new();
    let catalogue = &world.catalogue;
    let ids = ["fig", "pear", "plum"];
    let mut origins = ids.map(|id| pinnable(&world, id)).to_vec();
    for (number, (id, origin)) in ids.iter().zip(&origins).enumerate() {
        origin.edit("plugin.toml", "8100", &format!("810{number}")).commit("Take a port");
        pin_on_main(&world, id);
    }
    let wiring = "[[wiring]]\nby = \"fig\"\nto = \"pear\"\nwhy = \"To ripen\"\n\n[[form]]";
    catalogue.edit("bundle/bundle.toml", "[[form]]", wiring).commit("feat: wire fig to pear");
    origins.push(world.plugin("sloe"));
    let manifest = origins[3].read("plugin.toml") + "asks_for = \"Nothing\"\n";
    let sloe = origins[3].write("plugin.toml", manifest).commit("Say what it asks for");
    catalogue.write("plugins/sloe.toml", entry("sloe", &sloe)).commit("feat: add sloe");
    let folder = format!("url.{}/.insteadOf", world.path("origins").display());
    catalogue.git(&["config", &folder, "https://"]);
    let listed_at: Vec<String> = origins.iter().map(|origin| origin.rev("main")).collect();

    for base_has_faults in [false, true] {
        if base_has_faults {
            // A collision for the entry, and a spoiled copy that stands against every pin.
            catalogue.write("plugins/twin.toml", entry("sloe", &sloe).replace("\"sloe\"", "\"twin\""));
            catalogue.edit("bundle/plugins/plum/plugin.toml", "Serves", "Sells").commit("chore: spoil");
        }
        for (old, new, others_can_tell) in MOVES {
            for (origin, listed_at) in origins.iter().zip(&listed_at) {
                origin.git(&["reset", "-q", "--hard", listed_at]);
                origin.edit("plugin.toml", old, new).commit("Move");
            }
            let workspace =
                Workspace::open(&catalogue.0, Dirs::under(&world.path("home")), Options::default()).unwrap();
            let verdict = |item: &Item| {
                let review = item.review(&workspace, None);
                let mut findings: Vec<_> =
                    review.verdict.findings.iter().map(|finding| finding.message.clone()).collect();
                findings.sort();
                (review.verdict.outcome, review.headline(), findings, review.comparison.changes.clone())
            };
            let queue = Queue::whole(&workspace).unwrap();
            assert!(queue.items.len() >= origins.len(), "{new}: {:?}", queue.gaps);
            for item in &queue.items {
                let listed = Listed::in_catalogue(&queue.catalogue, &item.subject.key).unwrap();
                let Scan::Moved(in_full) = Scan::of(&workspace, &queue.catalogue, &listed) else { panic!("{new}") };
                assert_eq!(verdict(item), verdict(&in_full), "{} with {new}", listed.id());
                if listed.id().as_str() == "fig" {
                    assert_eq!(item.proposal.before.ids().count() > 1, others_can_tell, "{new}");
                }
            }
        }
    }
}
