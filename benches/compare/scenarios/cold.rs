//! A whole catalogue with nothing cached, beside git merely fetching it.

use reqwest::blocking::Client;

use crate::inputs::{Plugin, catalogue, packet};
use crate::lab::{CI, Lab};
use crate::measure::{Timing, at_a_time, clock, cores, lists, race, timed};
use crate::report::{Report, Target};
use crate::support::git::Repo;

const ENTRIES: usize = 100;

pub fn whole_catalogue(lab: &Lab, report: &mut Report) {
    let plugins = Plugin::many(ENTRIES);
    at_a_time(cores(), &lab.publish(&plugins), |origin| origin.git(&["repack", "-adfq"]));
    let catalogue = catalogue(lab, &*plugins, 0);

    let lfreview = || {
        let cache = lab.scratch();
        timed(lab.lfreview(&catalogue, &CI).env("XDG_CACHE_HOME", cache.path()), lists("subjects", ENTRIES))
    };
    let [ours, in_turn, sixteen, floor] =
        race(3, [&lfreview, &|| git(lab, &plugins, 1), &|| git(lab, &plugins, 16), &|| bare_requests(lab, &plugins)]);
    let work = "Cold `--ci`, 100 entries";
    report.compare(work, ours, ("git, each in turn", in_turn), Target::Faster(15.0));
    report.compare(work, ours, ("git, 16 at a time", sixteen), Target::Faster(2.0));
    report.compare(work, ours, ("the bare requests, 32 at a time", floor), Target::None);
}

fn git(lab: &Lab, plugins: &[Plugin], workers: usize) -> Timing {
    let scratch = lab.scratch();
    let check_out = |plugin: &Plugin| {
        let folder = Repo(scratch.path().join(&plugin.id));
        std::fs::create_dir(&folder.0).unwrap();
        let fetch = ["fetch", "-q", "--depth", "1", &plugin.origin(), &plugin.head.to_string()];
        for args in [&["init", "-q"][..], &fetch, &["checkout", "-q", "FETCH_HEAD"]] {
            let output = lab.program("git", &folder, args).output().unwrap();
            assert!(output.status.success(), "git {args:?}: {output:?}");
        }
        assert!(folder.0.join("plugin.toml").is_file());
    };
    clock(|| drop(at_a_time(workers, plugins, check_out)))
}

/// The two requests that no client can do without, with nothing made of the answers.
fn bare_requests(lab: &Lab, plugins: &[Plugin]) -> Timing {
    let client = Client::builder().no_proxy().build().unwrap();
    let fetch = |plugin: &Plugin| {
        let url = plugin.origin().replace("https:/", &lab.world.server.url());
        let wants = [packet(format!("want {} ofs-delta\n", plugin.head)), b"0000".into(), packet("done\n")].concat();
        let requests = [
            (client.get(format!("{url}/info/refs?service=git-upload-pack")), "refs/heads/main"),
            (client.post(format!("{url}/git-upload-pack")).body(wants), "PACK"),
        ];
        for (request, expected) in requests {
            let answer = request.send().unwrap().bytes().unwrap();
            assert!(memchr::memmem::find(&answer, expected.as_bytes()).is_some());
        }
    };
    clock(|| drop(at_a_time(32, plugins, fetch)))
}
