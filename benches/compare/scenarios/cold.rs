//! A whole catalogue with nothing cached, beside git and crane merely fetching it.

use reqwest::blocking::Client;

use crate::bare;
use crate::inputs::{Plugin, catalogue};
use crate::lab::{CI, Lab};
use crate::measure::{Timing, at_a_time, clock, cores, lists, race, scaled, timed};
use crate::report::{Report, Target};
use crate::support::git::Repo;

#[derive(Clone, Copy, PartialEq)]
enum Images {
    Asked,
    LeftOut,
}

pub fn whole_catalogue(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(lab, scaled(100));
    at_a_time(cores(), &lab.publish(&plugins), |origin| origin.git(&["repack", "-adfq"]));
    let catalogue = catalogue(lab, &*plugins, 0);

    for (images, option, work, peer, floor_target) in [
        (Images::Asked, "--images", "Cold `--ci`, 100 entries", "git and `crane digest`", Target::AtMost(1.25)),
        (Images::LeftOut, "--no-images", "Cold `--ci --no-images`, 100 entries", "git", Target::None),
    ] {
        let lfreview = || {
            let (cache, mut command) = (lab.scratch(), lab.lfreview(&catalogue, &CI));
            timed(command.arg(option).env("XDG_CACHE_HOME", cache.path()), lists("subjects", plugins.len()))
        };
        let [ours, theirs, floor] =
            race(3, [&lfreview, &|| peers(lab, &plugins, images), &|| bare_requests(lab, &plugins, images)]);
        report.compare(work, ours, (&format!("{peer}, 16 at a time"), theirs), Target::Faster(3.0));
        report.compare(work, ours, ("the bare requests, 32 at a time", floor), floor_target);
    }
}

fn peers(lab: &Lab, plugins: &[Plugin], images: Images) -> Timing {
    let scratch = lab.scratch();
    let fetch = |plugin: &Plugin| {
        let folder = Repo(scratch.path().join(&plugin.id));
        std::fs::create_dir(&folder.0).unwrap();
        let fetch = ["fetch", "-q", "--depth", "1", &plugin.origin(), &plugin.head.to_string()];
        for args in [&["init", "-q"][..], &fetch, &["checkout", "-q", "FETCH_HEAD"]] {
            let output = lab.program("git", &folder, args).output().unwrap();
            assert!(output.status.success(), "git {args:?}: {output:?}");
        }
        assert!(folder.0.join("plugin.toml").is_file());
        if images == Images::Asked {
            assert!(lab.run_peer("crane", &["digest", &lab.image_for_peers(plugin, &plugin.images[1])]) > 0);
        }
    };
    clock(|| drop(at_a_time(16, plugins, fetch)))
}

fn bare_requests(lab: &Lab, plugins: &[Plugin], images: Images) -> Timing {
    let client = Client::builder().no_proxy().build().unwrap();
    let fetch = |plugin: &Plugin| {
        bare::fetch(lab, &client, plugin);
        if images == Images::Asked {
            bare::Repository::sign_in(lab, &client, plugin).manifest(&plugin.images[1]);
        }
    };
    clock(|| drop(at_a_time(32, plugins, fetch)))
}
