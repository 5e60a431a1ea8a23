//! A bump that moves an image: its summary, and the files inside, beside crane and syft.

use reqwest::blocking::Client;
use serde_json::Value;

use crate::bare;
use crate::inputs::{Plugin, REGISTRY, application_layer, base_layers, catalogue};
use crate::lab::Lab;
use crate::measure::{Timing, at_a_time, clock, race, scaled, timed};
use crate::report::{Report, Target};
use crate::support::git::Repo;
use crate::support::registry::ImageSpec;

/// A catalogue that is one release behind a plugin, whose origin is in the cache.
fn behind(lab: &Lab, id: &str, images: &[ImageSpec; 2]) -> (Plugin, Repo) {
    let plugin = Plugin::bumping_its_image(lab, id, images);
    lab.publish(std::slice::from_ref(&plugin));
    let catalogue = catalogue(lab, [&plugin], 1);
    timed(&mut lab.lfreview(&catalogue, &["diff", id, "--no-images"]), |diff| diff["id"] == id);
    (plugin, catalogue)
}

/// The peers are given the images' names, so lfreview is given the origin that names them.
pub fn summary(lab: &Lab, report: &mut Report) {
    let images = [ImageSpec::default(), ImageSpec::default().with("User", "0".into())];
    let (plugin, catalogue) = behind(lab, "damson", &images);
    let ours = || {
        let _ = std::fs::remove_dir_all(lab.world.path("home/.cache/lfreview/registries"));
        let requests_before = lab.requests_to("/store.example/");
        let timing = timed(&mut lab.lfreview(&catalogue, &["diff", &plugin.id]), |diff| {
            diff["changes"].to_string().contains("root")
        });
        assert!(lab.requests_to("/store.example/") >= requests_before + 4, "a configuration was cached");
        timing
    };

    let mut questions = Vec::new();
    for image in plugin.images.iter().map(|digest| lab.image_for_peers(&plugin, digest)) {
        for platform in ["linux/amd64", "linux/arm64"] {
            questions.extend(["manifest", "config"].map(|part| (part, platform, image.clone())));
        }
    }
    let ask = |(part, platform, image): &(&str, &str, String)| {
        assert!(lab.run_peer("crane", &[part, "--platform", platform, image]) > 0);
    };
    let crane = || clock(|| drop(at_a_time(questions.len(), &questions, ask)));

    let [ours, crane, floor] = race(7, [&ours, &crane, &|| one_configuration(lab, &plugin)]);
    let work = "Cold summary of one image bump";
    report.compare(work, ours, ("`crane manifest` and `crane config`, 8 side by side", crane), Target::Faster(2.0));
    report.compare(work, ours, ("the six requests in a row that lead to one configuration", floor), Target::None);
}

fn one_configuration(lab: &Lab, plugin: &Plugin) -> Timing {
    let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let digest = |descriptor: &Value| descriptor["digest"].as_str().unwrap().to_owned();
    clock(|| {
        let challenge = client.get(format!("{}/{REGISTRY}/v2/", lab.world.server.url())).send().unwrap();
        assert_eq!(challenge.status(), 401);
        let repository = bare::Repository::sign_in(lab, &client, plugin);
        let index = repository.manifest(&plugin.images[1]);
        let manifest = repository.manifest(&digest(&index["manifests"][0]));
        assert_eq!(repository.blob(&digest(&manifest["config"]))["os"], "linux");
    })
}

/// Two releases of an application, on these revisions of a base of so many layers. Each is for one platform, which
/// is as much as crane and syft read.
fn releases(base_revisions: [u64; 2], layers: usize, layer_mib: usize) -> [ImageSpec; 2] {
    [0, 1].map(|release| {
        let mut image = ImageSpec::default();
        image.platforms.truncate(1);
        image.layers = base_layers(layers, scaled(layer_mib), base_revisions[release]);
        image.layers.push(application_layer(scaled(40), release as u64));
        image
    })
}

fn compared_the_files(diff: &Value) -> bool {
    diff["image_files"][0]["files"]
        .as_array()
        .is_some_and(|files| files.iter().any(|it| it["path"] == "/app/release-1"))
}

pub fn files(lab: &Lab, report: &mut Report) {
    for (id, base_revisions, work, target) in [
        ("greengage", [0, 0], "`diff --image-files`, 280 MiB images with a shared base", Target::Faster(2.0)),
        ("mirabelle", [0, 1], "`diff --image-files`, 280 MiB images with no shared layer", Target::Faster(1.0)),
    ] {
        let (plugin, catalogue) = behind(lab, id, &releases(base_revisions, 3, 80));
        let images = plugin.images.each_ref().map(|digest| lab.image_for_peers(&plugin, digest));
        let ours = || timed(&mut lab.lfreview(&catalogue, &["diff", id, "--image-files"]), compared_the_files);
        let crane = || on_both(&images, |image| lab.run_peer("crane", &["export", image, "-"]));
        let [ours, crane] = race(3, [&ours, &crane]);
        report.compare(work, ours, ("`crane export` of both, side by side", crane), target);
        if base_revisions[0] != base_revisions[1] {
            report.compare(work, ours, ("syft on both, side by side, from disk, once", syft(lab, &images)), target);
        }
    }
}

/// Times a peer on two images side by side. `run` gives how much it printed.
fn on_both(images: &[String; 2], run: impl Fn(&str) -> u64 + Sync) -> Timing {
    clock(|| assert!(at_a_time(2, images, |image| run(image)).iter().all(|printed| *printed > 500)))
}

/// syft takes no token from a loopback address, so it reads copies on disk, and its time has no download in it.
fn syft(lab: &Lab, images: &[String; 2]) -> Timing {
    let scratch = lab.scratch();
    let copies = [0, 1].map(|side| {
        let folder = scratch.path().join(side.to_string()).display().to_string();
        lab.run_peer("crane", &["pull", "--format=oci", "--platform=linux/amd64", &images[side], &folder]);
        format!("oci-dir:{folder}")
    });
    on_both(&copies, |copy| lab.run_peer("syft", &["--quiet", "-o", "json", copy]))
}

pub fn memory(lab: &Lab, report: &mut Report) {
    let (plugin, catalogue) = behind(lab, "bullace", &releases([0, 1], 8, 256));
    let work = "`diff --image-files`, 2 GiB images with no shared layer";
    let peak = lab.peak_mib(&catalogue, &["diff", &plugin.id, "--image-files"], |command| {
        report.time("`diff --image-files`", "two images of 2 GiB and 65,000 files", timed(command, compared_the_files));
    });
    report.bound(work, format!("{peak} MiB at the peak"), "under 128 MiB", peak < 128);
}
