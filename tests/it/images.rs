//! The image stage, end to end through the real binary.

mod files;
mod real_registry;

use lfreview::review::queue::{Pulls, Queue};
use lfreview::review::{Document, Options, Progress, Workspace};
use lfreview::user::Dirs;
use serde_json::{Value, json};

use crate::support::git::Repo;
use crate::support::http::Response;
use crate::support::registry::ImageSpec;
use crate::support::world::{World, codes, column, entry, origin_of, subject};

const PEAR: &str = "registry.example/orchard/pear";
const BUMP: [&str; 4] = ["--base", "main", "--head", "bump"];

/// A catalogue that lists `pear`, in a world that asks registries.
struct Orchard {
    world: World,
    origin: Repo,
}

impl Orchard {
    fn new() -> Self {
        let mut world = World::new();
        world.ask_registries();
        Self { origin: world.plugin("pear"), world }
    }

    /// Lists pear at 1.0.0 with this image.
    fn with(image: &ImageSpec) -> Self {
        let orchard = Self::new();
        orchard.register(&orchard.push("1.0.0", image));
        orchard
    }

    fn push(&self, tag: &str, image: &ImageSpec) -> String {
        self.world.registry.push(PEAR, tag, image)
    }

    /// Commits this tag and digest at the origin, and gives the entry for that commit.
    fn pin(&self, tag: &str, digest: &str) -> String {
        let manifest = self.origin.read("plugin.toml");
        let value = |key: &str| manifest.lines().find(|line| line.starts_with(key)).unwrap().split('"').nth(1).unwrap();
        let recording = self.origin.read("fixtures/up.json").replace(value("digest"), digest);
        let manifest = manifest
            .replace(value("digest"), digest)
            .replace(&format!("tag = \"{}\"", value("tag")), &format!("tag = \"{tag}\""));
        entry("pear", &self.origin.write("plugin.toml", manifest).write("fixtures/up.json", recording).commit(tag))
    }

    fn register(&self, digest: &str) {
        self.world.catalogue.write("plugins/pear.toml", self.pin("1.0.0", digest)).commit("feat: add pear");
    }

    /// Proposes it on the branch `bump`.
    fn propose(&self, tag: &str, digest: &str) {
        let entry = self.pin(tag, digest);
        self.world.catalogue.branch("bump", |catalogue| {
            catalogue.write("plugins/pear.toml", &entry);
        });
    }

    fn bump(&self, tag: &str, image: &ImageSpec) {
        self.propose(tag, &self.push(tag, image));
    }

    #[track_caller]
    fn judged(&self, options: &[&str], code: i32) -> Value {
        subject(&self.world.ci(&[&BUMP[..], options].concat(), code), "pear").clone()
    }

    /// The requests for images since the last call.
    fn asked(&self) -> Vec<String> {
        let requests = std::mem::take(&mut *self.world.requests.lock().unwrap());
        let for_images = requests.into_iter().filter(|request| request.path.contains("/v2/"));
        for_images.map(|request| format!("{} {}", request.method, request.path)).collect()
    }

    fn workspace(&self) -> Workspace {
        let mirror = format!("url.{}/.insteadOf", self.world.server.url());
        self.world.catalogue.git(&["config", &mirror, "https://"]);
        Workspace::open(&self.world.catalogue.0, Dirs::under(&self.world.path("home")), Options::default()).unwrap()
    }
}

fn rebuilt() -> ImageSpec {
    ImageSpec { created: "2026-01-12T12:00:00Z", ..ImageSpec::default() }
}

fn amd64_only() -> ImageSpec {
    ImageSpec { platforms: ImageSpec::default().platforms[..1].to_vec(), ..ImageSpec::default() }
}

#[track_caller]
fn says(subject: &Value, text: &str) {
    let summaries = column(&subject["changes"], "summary");
    assert!(summaries.iter().any(|summary| summary.contains(text)), "no {text:?} in {summaries:#?}");
}

#[test]
fn a_rebuild_is_routine_only_on_its_registrys_evidence() {
    let orchard = Orchard::with(&ImageSpec::default());
    orchard.bump("1.0.0", &rebuilt());

    let unasked = orchard.world.ci(&[&BUMP[..], &["--no-images"]].concat(), 0);
    assert_eq!((&subject(&unasked, "pear")["routine"], &unasked["images_left_out"]), (&json!(false), &json!(true)));
    orchard.world.run(&["--ci", "--judge", "built-in", "--no-images"]).exits(0).says("images were left out");
    assert_eq!(column(&orchard.judged(&["--offline"], 2)["findings"], "code")[0], "image-unanswered");
    assert_eq!(orchard.asked(), [""; 0]);

    let pear = orchard.judged(&[], 0);
    assert_eq!(pear["routine"], true, "{pear:#}");
    says(&pear, "a rebuild, built 2026-01-12, 1.0 KiB");
    orchard.asked();
    assert_eq!(orchard.judged(&["--offline"], 0)["changes"], pear["changes"]);
    assert_eq!(orchard.asked(), [""; 0]);

    orchard.push("1.0.0", &ImageSpec::default());
    let pear = orchard.judged(&[], 0);
    assert_eq!((&pear["routine"], column(&pear["findings"], "code")), (&json!(false), vec!["image-tag-moved"]));
}

#[test]
fn the_checks_are_shown_first_and_nothing_is_routine_before_the_registry_answers() {
    for changes_image in [true, false] {
        let orchard = Orchard::with(&ImageSpec::default());
        orchard.origin.write("README.md", "Pear");
        orchard.bump("1.0.0", &if changes_image { rebuilt() } else { ImageSpec::default() });
        let workspace = orchard.workspace();
        let queue = Queue::of_contributions(&workspace, Pulls::Remembered).unwrap();
        let early = std::cell::RefCell::new(Vec::new());
        let last = queue.items[0].review(
            &workspace,
            Some(&|progress| {
                if let Progress::Provisional(review) = progress {
                    early.borrow_mut().push((review.verdict.assertions.len(), review.is_routine()));
                }
            }),
        );
        assert_eq!((early.into_inner(), last.why_not_routine()), (vec![(1, false)], vec![]));
    }
}

#[test]
fn the_images_of_a_manifest_that_is_newer_than_the_model_are_read_too() {
    let orchard = Orchard::new();
    orchard.origin.write("plugin.toml", orchard.origin.read("plugin.toml").replace("\nport = ", "\nport = 'any' # "));
    orchard.register(&orchard.push("1.0.0", &ImageSpec::default()));
    orchard.bump("1.0.1", &rebuilt().with("Cmd", json!(["--open"])));

    let unasked = orchard.judged(&["--no-images"], 1);
    let digest = unasked["changes"].as_array().unwrap().iter().find(|change| change["new_image"] == true).unwrap();
    assert_eq!(digest["routine"], false);
    says(&orchard.judged(&[], 1), "has another command: --open");
}

#[test]
fn a_conformance_answer_that_nothing_judged_is_not_routine() {
    let orchard = Orchard::new();
    let (digest, case) = (orchard.push("1.0.0", &ImageSpec::default()), "conformance/status.watch@1/answers.json");
    let recording = orchard.origin.read("fixtures/up.json");
    orchard.origin.write(case, &recording);
    orchard.register(&digest);

    orchard.origin.write("README.md", "Pear");
    orchard.propose("1.0.0", &digest);
    assert_eq!(orchard.judged(&[], 0)["routine"], true);

    let mut recording: Value = serde_json::from_str(&recording).unwrap();
    recording["response"]["json"] = json!("another shape");
    orchard.origin.write(case, recording.to_string());
    orchard.propose("1.0.0", &digest);
    let pear = orchard.judged(&[], 0);
    assert!(column(&pear["findings"], "code").contains(&"conformance-not-judged"), "{pear:#}");
    assert_eq!(pear["routine"], false);
}

#[test]
fn root_from_another_source_leads_the_summary() {
    let packages = |listed: &[_]| ImageSpec { packages: Some(listed.to_vec()), ..ImageSpec::default() };
    let orchard = Orchard::with(&packages(&[("musl", "1.2.4-r0"), ("zlib", "1.3-r0")]));
    let image = packages(&[("musl", "1.2.5-r0"), ("socat", "1.8-r0"), ("zlib", "1.3-r0")]);
    orchard.bump("1.0.1", &image.with("User", "0".into()).labelled("source", "https://forge.example/other/app"));
    let pear = orchard.judged(&[], 0);
    assert_eq!(column(&pear["changes"], "path")[..2], ["service[pear].image.user", "service[pear].image.source"]);
    assert_eq!((&pear["changes"][0]["effect"], &pear["routine"]), (&json!("widens"), &json!(false)));
    for said in ["another image altogether", "adds 1 package, by its SBOM: socat 1.8-r0", "upgrades 1 package"] {
        says(&pear, said);
    }
}

#[test]
fn what_a_registry_answers_decides_the_outcome() {
    for (answer, exit, code) in [
        (Response::new(404, ""), 1, "image-missing"),
        (Response::new(200, "{}"), 1, "image-wrong-bytes"),
        (Response::new(403, ""), 2, "image-unanswered"),
        (Response::new(429, "").header("Retry-After", 3600), 2, "image-unanswered"),
        (Response::new(500, ""), 2, "image-unanswered"),
    ] {
        let orchard = Orchard::with(&ImageSpec::default());
        orchard.bump("1.0.1", &rebuilt());
        orchard.world.intercept(move |request| request.path.contains("/manifests/sha256:").then(|| answer.clone()));
        for scope in [&[][..], &BUMP] {
            let report = orchard.world.ci(scope, exit);
            assert_eq!(codes(&report, "pear"), [code]);
            let finding = &subject(&report, "pear")["findings"][0];
            assert_eq!((&finding["stage"], &finding["line"]), (&json!("image"), &json!(26)));
        }
    }
}

#[test]
fn an_entry_without_arm64_gets_a_warning() {
    let orchard = Orchard::with(&amd64_only());
    assert_eq!(codes(&orchard.world.ci(&[], 0), "pear"), ["image-platform"]);
    orchard.bump("1.0.1", &ImageSpec { created: rebuilt().created, ..amd64_only() });
    assert_eq!(column(&orchard.judged(&[], 0)["findings"], "code"), ["image-platform"]);
}

#[test]
fn a_pin_without_arm64_is_refused() {
    let world = World::demo();
    let manifest = world.catalogue.read("bundle/plugins/sieve/plugin.toml");
    let digest = manifest.split('"').find(|text| text.starts_with("sha256:")).unwrap();
    let one_platform = world.registry.push("registry.example/orchard/sieve", "2.1.0", &amd64_only());
    let mirror = format!("url.{}/registry.example/v2/orchard/sieve/.insteadOf", world.server.url());
    world.catalogue.git(&["config", &mirror, "https://registry.example/v2/orchard/sieve/"]);
    let origin = Repo(world.path("sieve"));
    let published = world.catalogue.0.join(".git/demo-origins/plugin-sieve");
    world.catalogue.git(&["clone", "--quiet", published.to_str().unwrap(), origin.0.to_str().unwrap()]);
    for file in ["plugin.toml", "recordings/sieve/health.json", "recordings/sieve/rules.json"] {
        origin.edit(file, digest, &one_platform);
    }
    origin.commit("Drop arm64");
    Repo(published).git(&["fetch", "--quiet", "--update-head-ok", origin.0.to_str().unwrap(), "main:main"]);
    world.run(&["pin", "sieve"]).exits(1).says("sieve's image is not built for linux/arm64");
}

#[test]
fn when_the_old_image_is_gone_the_new_one_is_described_whole() {
    let orchard = Orchard::with(&ImageSpec::default());
    orchard.world.registry.state().manifests.clear();
    orchard.bump("1.0.1", &rebuilt());
    let pear = orchard.judged(&[], 0);
    assert_eq!(pear["routine"], false);
    for said in ["described whole", "runs as 1000", "starts /app", "forge.example/orchard/app", "is not signed"] {
        says(&pear, said);
    }
}

#[test]
fn a_plugin_can_leave_a_repository_that_has_closed() {
    let orchard = Orchard::with(&ImageSpec::default());
    let moved = "registry.example/grove/pear";
    orchard.origin.edit("plugin.toml", PEAR, moved).edit("fixtures/up.json", PEAR, moved);
    orchard.propose("1.0.1", &orchard.world.registry.push(moved, "1.0.1", &rebuilt()));
    orchard.world.intercept(|request| request.path.contains("/v2/orchard/").then(|| Response::new(403, "")));
    let pear = orchard.judged(&[], 0);
    says(&pear, "described whole");
    assert_eq!(pear["routine"], false);
}

#[test]
fn silence_about_the_old_image_is_undecided() {
    let orchard = Orchard::new();
    let old = orchard.push("1.0.0", &ImageSpec::default());
    orchard.register(&old);
    orchard.bump("1.0.1", &rebuilt());
    orchard.world.intercept(move |request| request.path.contains(&old).then(|| Response::new(500, "")));
    assert_eq!(column(&orchard.judged(&[], 2)["findings"], "code"), ["image-unanswered"]);
}

#[test]
fn a_plugin_with_too_many_images_is_refused_unasked() {
    let orchard = Orchard::new();
    let manifest = orchard.origin.read("plugin.toml");
    let service = &manifest[manifest.find("[[service]]").unwrap()..manifest.find("port =").unwrap()];
    let more: String = (0..64).map(|n| service.replace("id = \"pear\"", &format!("id = \"pear-{n}\""))).collect();
    orchard.origin.write("plugin.toml", manifest.clone() + &more);
    orchard.bump("1.0.0", &ImageSpec::default());
    assert!(column(&orchard.judged(&[], 1)["findings"], "code").contains(&"image-unreadable"));
    assert_eq!(orchard.asked(), [""; 0]);
}

#[test]
fn a_new_plugins_image_is_described_whole() {
    let orchard = Orchard::new();
    orchard.bump("1.0.0", &ImageSpec::default().with("User", "".into()));
    let pear = orchard.judged(&[], 0);
    says(&pear, "pear's image is 1.0.0, for linux/amd64, linux/arm64: built 2026-01-05, 1.0 KiB");
    says(&pear, "pear's image runs as root, by default");
}

#[test]
fn only_what_is_needed_is_asked() {
    let orchard = Orchard::with(&ImageSpec::default());
    let methods = |asked: Vec<String>| asked.iter().map(|request| request[..4].to_owned()).collect::<Vec<_>>();
    orchard.world.ci(&[], 0);
    assert_eq!(methods(orchard.asked()), ["GET ", "GET "], "a challenge, then the index");
    orchard.world.ci(&[], 0);
    assert_eq!(methods(orchard.asked()), ["HEAD", "HEAD"]);

    orchard.world.registered("fig");
    orchard.bump("1.0.1", &rebuilt());
    orchard.judged(&[], 0);
    assert!(orchard.asked().iter().all(|request| request.contains("/orchard/pear/")));
}

#[test]
fn folders_are_looked_up_only_on_request() {
    let orchard = Orchard::with(&ImageSpec::default());
    let old = orchard.world.path("old");
    orchard.origin.git(&["worktree", "add", "--quiet", "--detach", old.to_str().unwrap()]);
    orchard.pin("1.0.1", &orchard.push("1.0.1", &rebuilt().with("User", "root".into())));
    let (old, new) = (old.to_str().unwrap(), orchard.origin.0.to_str().unwrap());

    assert_eq!(orchard.world.json(&["check", new], 0)["images_left_out"], true);
    let unasked = orchard.world.json(&["diff", "--dirs", old, new], 0);
    assert_eq!((&unasked["images_left_out"], &unasked["changes"][0]["routine"]), (&json!(true), &json!(false)));
    assert_eq!(orchard.asked(), [""; 0]);

    says(&orchard.world.json(&["diff", "--dirs", old, new, "--images"], 0), "now runs as root");
    orchard.world.registry.state().manifests.clear();
    for asking in [&["check", new, "--images"][..], &["check", &origin_of("pear")]] {
        assert_eq!(codes(&orchard.world.json(asking, 1), "pear"), ["image-missing"]);
    }
}

#[test]
fn a_declared_base_is_held_to_the_provenance() {
    for (base, found) in [("caddy@2.10.0", vec![]), ("caddy@2.9.0", vec!["image-base"])] {
        let orchard = Orchard::new();
        let built_on = "built_on = { image = \"docker.io/library/caddy\", release = \"2.10.0\" }\n";
        orchard.origin.write("plugin.toml", orchard.origin.read("plugin.toml") + built_on);
        orchard.bump("1.0.0", &ImageSpec { base: Some(base), ..ImageSpec::default() });
        assert_eq!(column(&orchard.judged(&[], 0)["findings"], "code"), found);
    }
}

#[test]
fn the_fence_is_reviewed_like_any_image() {
    let world = World::demo();
    let fence = "ghcr.io/lemonfiber/fence";
    let mirror = format!("url.{}/ghcr.io/v2/lemonfiber/fence/.insteadOf", world.server.url());
    world.catalogue.git(&["config", &mirror, "https://ghcr.io/v2/lemonfiber/fence/"]);
    let bundle = world.catalogue.read("bundle/bundle.toml");
    let fenced = |tag: &str, image: &ImageSpec| {
        let digest = world.registry.push(fence, &format!("v{tag}"), image);
        let table = format!("[fence]\nimage = \"{fence}\"\ntag = \"{tag}\"\ndigest = \"{digest}\"\n\n[[plugin]]");
        bundle.replacen("[[plugin]]", &table, 1)
    };
    let judge = |branch: &str, text: String, code| {
        world.catalogue.branch(branch, |catalogue| {
            catalogue.write("bundle/bundle.toml", &text);
        });
        subject(&world.ci(&["--base", "main", "--head", branch], code), "catalogue").clone()
    };
    says(&judge("added", fenced("0.9.0", &ImageSpec::default()), 0), "fence's image is 0.9.0");
    world.catalogue.write("bundle/bundle.toml", fenced("1.0.0", &ImageSpec::default())).commit("Add the fence");

    let patch = judge("patch", fenced("1.0.1", &rebuilt()), 0);
    says(&patch, "fence's image moves from 1.0.0 to 1.0.1: a patch");
    assert_eq!(patch["routine"], true, "{patch:#}");
    let with_more = fenced("1.0.1", &rebuilt()).replacen("description = \"", "description = \"Now ", 1);
    assert_eq!(judge("more", with_more, 0)["routine"], false);
    says(&judge("root", fenced("1.0.2", &rebuilt().with("User", "0".into())), 0), "fence's image now runs as root");
    assert_eq!(column(&judge("one", fenced("1.0.3", &amd64_only()), 1)["findings"], "code"), ["image-platform"]);

    world.ci(&[], 0);
    world.registry.state().manifests.clear();
    assert_eq!(codes(&world.ci(&[], 1), "catalogue"), ["image-missing"]);
}

#[test]
fn the_source_between_two_built_commits_is_there_to_read() {
    let orchard = Orchard::new();
    let built_from =
        |commit: &str| ImageSpec::default().labelled("source", &origin_of("pear")).labelled("revision", commit);
    let first = orchard.origin.write("src/main.rs", "one\n").commit("Write the adapter");
    // The entry that is listed has moved past the commit that its image was built from.
    orchard.origin.write("src/main.rs", "two\n").commit("Change it");
    orchard.register(&orchard.push("1.0.0", &built_from(&first)));
    let second = orchard.origin.write("src/main.rs", "three\n").write("README.md", "Pear\n").commit("Change it again");
    orchard.bump("1.0.1", &built_from(&second));

    let pear = orchard.judged(&[], 0);
    says(&pear, &format!("is built from {} of this origin, 3 commits after {}", &second[..7], &first[..7]));
    assert_eq!(pear["routine"], false);

    let workspace = orchard.workspace();
    let item = &Queue::of_contributions(&workspace, Pulls::Remembered).unwrap().items[0];
    let documents = Document::all(&workspace, &item.proposal, &item.subject, &item.review(&workspace, None).evidence);
    let sides = |path: &str| -> Vec<_> {
        let at_path = documents.iter().filter(|document| document.file.path == path && document.mark.is_some());
        at_path
            .map(|document| (document.built.is_some(), document.file.old.clone(), document.file.new.clone().unwrap()))
            .collect()
    };
    assert_eq!(sides("README.md"), [(false, None, "Pear\n".into())]);
    assert_eq!(
        sides("src/main.rs"),
        [(false, Some("two\n".into()), "three\n".into()), (true, Some("one\n".into()), "three\n".into())]
    );

    let unheld = orchard.origin.git(&["commit-tree", "-m", "Unpublished", "main^{tree}"]);
    for revision in [unheld.trim(), "main"] {
        orchard.world.catalogue.git(&["branch", "--delete", "--force", "bump"]);
        orchard.bump("1.0.2", &built_from(revision));
        assert_eq!(column(&orchard.judged(&[], 0)["findings"], "code"), ["built-commit-not-held"]);
    }
}

#[test]
fn the_demo_tells_a_rebuild_from_a_takeover_with_no_network() {
    let world = World::demo();
    let review =
        |id: &str| subject(&world.ci(&["--base", "main", "--head", &format!("chore/bump-{id}")], 0), id).clone();
    let damson = review("damson");
    assert_eq!(damson["routine"], true, "{damson:#}");
    says(&damson, "a rebuild");
    let yew = review("yew");
    assert_eq!(column(&yew["changes"], "path")[..2], ["service[yew].image.user", "service[yew].image.source"]);
    assert!(world.requests.lock().unwrap().is_empty());
}
