//! How the queue grows with the bundle's pins, and with a checkout's branches and history.

use std::time::Duration;

use lfreview::catalogue::bundle::{BUNDLE_FILE, Bundle, Pin, PinStage, Placement};
use lfreview::plugin::source::Files;

use crate::inputs::{History, checkout_of, register};
use crate::lab::Lab;
use crate::measure::{at_a_time, cores, lists, race, scaled, timed};
use crate::report::{Report, Target};
use crate::support::git::Repo;
use crate::support::world::{MANIFEST, RECORDING, entry, origin_of};
use crate::terminal::launch_to;

const BUNDLE_HEAD: &str = r#"schema = 2

[[profile]]
id = "fruit"
name = "Fruit"
description = "Serving fruit"

[[form]]
id = "full"
name = "Full"
description = "Everything"
profiles = ["fruit"]
"#;

pub fn moved_pins(lab: &Lab, report: &mut Report) {
    let numbers: Vec<usize> = (0..scaled(1_000)).collect();
    let pins = at_a_time(cores(), &numbers, |number| publish_and_pin(lab, *number));
    let [few, many] = [scaled(100), pins.len()].map(|count| {
        let catalogue = bundle_of(lab, &pins[..count]);
        let all_pass = move |list: &serde_json::Value| {
            lists("items", count)(list) && (0..count).all(|at| list["items"][at]["outcome"] == "passed")
        };
        timed(&mut lab.lfreview(&catalogue, &["list", "--no-images"]), all_pass);
        move || timed(&mut lab.lfreview(&catalogue, &["list", "--no-images", "--offline"]), all_pass)
    });
    let [few, many] = race(5, [&few, &many]);
    report.compare("Warm `list --offline`, 1,000 moved pins", many, ("100 moved pins", few), Target::AtMost(11.0));
}

/// Publishes two releases of a plugin, and returns the pin and the files of the first.
fn publish_and_pin(lab: &Lab, number: usize) -> (Pin, Vec<(String, String)>) {
    let id = format!("pinned-{number:04}");
    let manifest = MANIFEST.replace("pear", &id).replace("8100", &(10_000 + number).to_string());
    let manifest = manifest + "reaches = \"\"\nasks_for = \"Nothing\"\n";
    let files = vec![
        ("plugin.toml".to_owned(), manifest.clone()),
        ("fixtures/up.json".to_owned(), RECORDING.replace("pear", &id)),
        ("targets.toml".to_owned(), "lemonfiber = \"0.16.0\"\n".to_owned()),
    ];
    let mut history = History::default();
    history.commit("Release 1.0.0", files.clone());
    history.commit("Release 1.1.0", vec![("plugin.toml".into(), manifest.replacen("1.0.0", "1.1.0", 1))]);
    history.write_to(lab.served_at(&origin_of(&id)));

    let plugin = lfreview::plugin::Plugin::read(&Files::from_iter(files)).unwrap();
    let pin = Pin {
        id: id.parse().unwrap(),
        origin: origin_of(&id).parse().unwrap(),
        release: None,
        revision: history.commits[0].to_string().parse().unwrap(),
        manifest: plugin.manifest_digest().unwrap(),
        tree: plugin.tree_digest().unwrap(),
        placement: Placement::Default { fills: Vec::new(), stage: PinStage::Assembled },
        profile: "fruit".to_owned(),
        last_release: "2024-03-09".parse().unwrap(),
    };
    let copy = plugin
        .tree()
        .map(|(path, bytes)| (format!("{}/{path}", pin.copy_folder()), String::from_utf8_lossy(bytes).into_owned()));
    let copy = copy.collect();
    (pin, copy)
}

fn bundle_of(lab: &Lab, pins: &[(Pin, Vec<(String, String)>)]) -> Repo {
    let (head, _) = Bundle::read(BUNDLE_HEAD.as_bytes(), jiff::civil::Date::MAX);
    let mut files: Vec<_> = pins.iter().flat_map(|(_, copy)| copy.clone()).collect();
    files.push((BUNDLE_FILE.to_owned(), head.with_pins(pins.iter().map(|(pin, _)| pin)).unwrap()));
    let mut history = register([], 0);
    history.commit("feat: bundle", files);
    checkout_of(lab, &history)
}

/// The branches leave the default branch at even steps along its history.
pub fn many_branches(lab: &Lab, report: &mut Report) {
    // Offline, no origin is asked, so none need exist.
    let ids: Vec<String> = (0..scaled(300)).map(|number| format!("pear-{number:03}")).collect();
    let entry_at = |id: &String, digit: &str| (format!("plugins/{id}.toml"), entry(id, &digit.repeat(40)));
    let mut history = register([], 0);
    history.commit("feat: register", ids.iter().map(|id| entry_at(id, "a")).collect());
    for id in &ids {
        history.propose(&format!("refs/heads/bump-{id}"), "chore: bump", vec![entry_at(id, "b")]);
        for note in 0..34 {
            history.commit("docs: reword", vec![("NOTES.md".into(), format!("{id} {note}\n"))]);
        }
    }
    let catalogue = checkout_of(lab, &history);
    let launch = |text: &str| launch_to(text, &lab.lfreview(&catalogue, &["--offline"]));
    let [first, filled] = race(5, [&|| launch("Queue"), &|| launch(&format!("{} open", ids.len()))]);
    let input = "300 branches over 10,000 commits";
    report.bound(
        &format!("Launch to the first frame, {input}"),
        first.to_string(),
        "under 50 ms",
        first.wall < Duration::from_millis(50),
    );
    report.time("Launch to the whole queue", input, filled);
}
