//! Fetching, against `git upload-pack` on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lfreview::catalogue::Origin;
use lfreview::finding::{Finding, Severity};
use lfreview::git::origins::{FetchOptions, Holding, Origins, clear_cache};
use lfreview::http::{Client, ClientOptions, Routes};
use tempfile::TempDir;

use crate::support::git::{Repo, smart_http};
use crate::support::http::{Request, Response, Server};

struct Scene {
    folder: TempDir,
    pear: Repo,
    requests: Arc<Mutex<Vec<Request>>>,
    server: Server,
}

fn pear() -> Origin {
    "https://forge.example/pear".parse().unwrap()
}

impl Scene {
    fn new() -> Self {
        Self::answering(|_| None)
    }

    /// `first` may answer in place of git.
    fn answering(first: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("origins");
        let pear = Repo::init(root.join("pear"));
        pear.write("plugin.toml", "a = 1\n").commit("first");
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let seen = Arc::clone(&requests);
        let server = Server::start(move |request| {
            seen.lock().unwrap().push(request.clone());
            first(request).unwrap_or_else(|| smart_http(&root, request))
        });
        Self { folder, pear, requests, server }
    }

    fn routes(&self) -> Routes {
        Routes::default().rewriting("https://forge.example", &self.server.url())
    }

    fn options(&self) -> FetchOptions {
        FetchOptions::new(self.folder.path().join("cache"), Client::new(self.routes()))
    }

    fn holding_with(&self, options: FetchOptions, commit: &str) -> Result<Holding, Finding> {
        Origins::new(options).visit(&pear(), |mirror| mirror.holding(commit.parse().unwrap()))
    }

    fn holding(&self, commit: &str) -> Holding {
        self.holding_with(self.options(), commit).unwrap()
    }

    fn failure(&self, options: FetchOptions) -> Finding {
        self.holding_with(options, &self.pear.rev("main")).unwrap_err()
    }

    fn take_requests(&self) -> usize {
        std::mem::take(&mut *self.requests.lock().unwrap()).len()
    }

    fn cached(&self) -> Repo {
        let stores = std::fs::read_dir(self.folder.path().join("cache/origins")).unwrap();
        Repo(stores.map(|store| store.unwrap().path()).find(|path| path.is_dir()).unwrap())
    }
}

#[test]
fn a_fetch_takes_two_requests_and_one_when_nothing_is_new() {
    let scene = Scene::new();
    let first = scene.pear.rev("main");
    assert_eq!((scene.holding(&first), scene.take_requests()), (Holding::DefaultBranch, 2));
    assert_eq!((scene.holding(&first), scene.take_requests()), (Holding::DefaultBranch, 1));
    let second = scene.pear.write("plugin.toml", "a = 2\n").commit("second");
    assert_eq!((scene.holding(&second), scene.take_requests()), (Holding::DefaultBranch, 2));
    assert_eq!(scene.holding(&first), Holding::DefaultBranch);
    assert_eq!(scene.cached().git(&["fsck", "--strict"]), "");
}

#[test]
fn only_a_branch_vouches_for_a_commit() {
    let scene = Scene::new();
    let [side, pulled, tagged] = ["side", "pulled", "tagged"].map(|name| scene.pear.branch(name, |_| {}));
    assert_eq!(scene.holding(&pulled), Holding::OtherBranch);

    scene.pear.git(&["update-ref", "refs/pull/1/head", &pulled]);
    scene.pear.git(&["tag", "v1", &tagged]);
    scene.pear.git(&["branch", "-D", "pulled", "tagged"]);
    assert_eq!(
        [&side, &pulled, &tagged].map(|commit| scene.holding(commit)),
        [Holding::OtherBranch, Holding::NoBranch, Holding::NoBranch]
    );
    assert_eq!(scene.holding(&scene.pear.rev("main^{tree}")), Holding::NoBranch);

    scene.pear.git(&["checkout", "-q", "--detach", &tagged]);
    assert_eq!(scene.holding(&tagged), Holding::NoBranch);
}

#[test]
fn a_branch_that_moves_back_needs_no_new_objects() {
    let scene = Scene::new();
    let (first, second) = (scene.pear.rev("main"), scene.pear.commit("second"));
    assert_eq!(scene.holding(&second), Holding::DefaultBranch);
    scene.pear.git(&["reset", "-q", "--hard", &first]);
    assert_eq!([scene.holding(&first), scene.holding(&second)], [Holding::DefaultBranch, Holding::NoBranch]);
}

#[test]
fn revisions_resolve_as_people_type_them() {
    let scene = Scene::new();
    let (first, second) = (scene.pear.rev("main"), scene.pear.commit("second"));
    scene.pear.git(&["tag", "-a", "-m", "one", "v1", &first]);
    scene.pear.git(&["branch", &first[..8], &second]);
    let origins = Origins::new(scene.options());
    let resolve = |text: &str| origins.visit(&pear(), |mirror| mirror.resolve(text)).map(|commit| commit.to_string());
    for (typed, meant) in
        [("v1", &first), (&first[..7], &first), (&first.to_uppercase(), &first), ("main", &second), ("HEAD", &second)]
    {
        assert_eq!(resolve(typed).as_ref(), Ok(meant), "{typed}");
    }
    assert!(resolve(&first[..8]).unwrap_err().message.contains("more than one"));
    assert_eq!(resolve("nowhere").unwrap_err().severity, Severity::Error);
}

#[test]
fn a_status_is_a_refusal_or_no_answer() {
    let expected = [
        (401, "origin-gone"),
        (404, "origin-gone"),
        (403, "origin-unreachable"),
        (429, "origin-unreachable"),
        (500, "origin-unreachable"),
        (200, "origin-unreachable"),
    ];
    for (status, code) in expected {
        let scene = Scene::answering(move |_| {
            Some(Response::new(status, "<html>").header("Retry-After", 60).header("WWW-Authenticate", "Basic"))
        });
        assert_eq!((scene.failure(scene.options()).code, scene.take_requests()), (code, 1), "{status}");
    }
}

#[test]
fn a_redirect_is_a_move_unless_it_only_adds_dot_git() {
    let redirect = |to: &'static str| {
        Scene::answering(move |request| {
            let rest = request.path.strip_prefix("/pear/")?;
            Some(Response::new(301, "").header("Location", format!("{to}/{rest}")))
        })
    };
    let moved = redirect("/orchard/pear");
    let finding = moved.failure(moved.options());
    assert_eq!(finding.message, format!("https://forge.example/pear has moved to {}/orchard/pear", moved.server.url()));
    assert_eq!((finding.severity, moved.take_requests()), (Severity::Error, 1));

    let respelled = redirect("/pear.git");
    assert_eq!(respelled.holding(&respelled.pear.rev("main")), Holding::DefaultBranch);
}

#[test]
fn an_origin_that_never_answers_times_out() {
    let scene = Scene::answering(|_| {
        std::thread::sleep(Duration::from_secs(30));
        None
    });
    let finding = scene.failure(FetchOptions { deadline: Duration::from_millis(200), ..scene.options() });
    assert_eq!((finding.severity, finding.message.contains("timed out")), (Severity::Undecided, true));
}

#[test]
fn an_origin_over_the_size_limit_is_refused() {
    let scene = Scene::new();
    let noise: Vec<u8> =
        (0..4000u32).flat_map(|n| lfreview::plugin::Digest::of(&n.to_le_bytes()).hex().into_bytes()).collect();
    scene.pear.write("noise", noise).commit("noise");
    let finding = scene.failure(FetchOptions { most_bytes: 50_000, ..scene.options() });
    assert_eq!((finding.code, finding.severity), ("too-large", Severity::Error));
    assert_eq!(scene.holding(&scene.pear.rev("main")), Holding::DefaultBranch);
}

#[test]
fn the_size_limit_is_the_same_whatever_the_cache_holds() {
    let scene = Scene::new();
    let bounded = || FetchOptions { most_bytes: 50_000, ..scene.options() };
    let grow = |seed| {
        let mut noise = [0; 30_000];
        fastrand::Rng::with_seed(seed).fill(&mut noise);
        scene.pear.write("noise", noise).commit("noise")
    };
    grow(1);
    assert!(Origins::new(bounded()).visit(&pear(), |_| Ok(())).is_ok());
    grow(2);
    assert_eq!(scene.failure(bounded()).code, "too-large");
}

#[test]
fn a_host_that_pushes_back_sees_fewer_fetches_and_all_still_succeed() {
    let busy = AtomicUsize::new(0);
    let scene = Scene::answering(move |request| {
        let crowded = busy.fetch_add(1, Ordering::SeqCst) >= 2;
        std::thread::sleep(Duration::from_millis(20));
        busy.fetch_sub(1, Ordering::SeqCst);
        Some(match crowded {
            true => Response::new(429, "").header("Retry-After", 0),
            false => Response::new(404, request.path.clone()),
        })
    });
    let client = Client::with(ClientOptions { per_host: 4, ..ClientOptions::new(scene.routes()) });
    let origins = &Origins::new(FetchOptions { client, ..scene.options() });
    let codes: Vec<_> = std::thread::scope(|scope| {
        let visit =
            |n| scope.spawn(move || origins.visit(&format!("https://forge.example/{n}").parse().unwrap(), |_| Ok(())));
        (0..12)
            .map(visit)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap().unwrap_err().code)
            .collect()
    });
    assert_eq!(codes, ["origin-gone"; 12]);
}

#[test]
fn offline_reads_only_the_cache() {
    let scene = Scene::new();
    let offline = || FetchOptions { offline: true, ..scene.options() };
    assert_eq!(scene.failure(offline()).code, "not-cached");
    let first = scene.pear.rev("main");
    scene.holding(&first);
    scene.take_requests();
    assert_eq!((scene.holding_with(offline(), &first), scene.take_requests()), (Ok(Holding::DefaultBranch), 0));
}

#[test]
fn a_damaged_cache_mends_itself() {
    let scene = Scene::new();
    let head = scene.pear.rev("main").parse().unwrap();
    let manifest =
        || Origins::new(scene.options()).visit(&pear(), |mirror| mirror.holding(head).and(mirror.plugin(head)));
    manifest().unwrap();
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    let damages: [Damage; 4] = [
        |_| None,
        |_| Some(Vec::new()),
        |bytes| Some(bytes[..bytes.len() / 2].to_vec()),
        |bytes| {
            Some(
                bytes.iter().enumerate().map(|(at, byte)| if at > 12 && at % 7 == 0 { !byte } else { *byte }).collect(),
            )
        },
    ];
    for (ending, damage) in
        ["pack", "idx", "packed-refs"].into_iter().flat_map(|ending| damages.map(|damage| (ending, damage)))
    {
        let store = scene.cached().0;
        let files = std::fs::read_dir(store.join("objects/pack")).unwrap().map(|file| file.unwrap().path());
        let path =
            files.chain([store.join("packed-refs")]).find(|path| path.to_str().unwrap().ends_with(ending)).unwrap();
        let damaged = damage(std::fs::read(&path).unwrap());
        std::fs::remove_file(&path).unwrap();
        damaged.inspect(|bytes| std::fs::write(&path, bytes).unwrap());
        assert_eq!(manifest().unwrap().bytes("plugin.toml").unwrap(), "a = 1\n", "{ending}");
    }
}

#[test]
fn a_local_mirror_is_fetched_like_any_origin() {
    let scene = Scene::new();
    let local = |folder: &str| {
        let routes = Routes::default()
            .rewriting("https://forge.example", &format!("file://{}/{folder}", scene.folder.path().display()));
        FetchOptions { client: Client::new(routes), ..scene.options() }
    };
    assert_eq!(scene.holding_with(local("origins"), &scene.pear.rev("main")), Ok(Holding::DefaultBranch));
    assert_eq!(scene.holding_with(local("origins"), &scene.pear.commit("second")), Ok(Holding::DefaultBranch));
    assert_eq!(scene.failure(local("elsewhere")).code, "origin-gone");
}

#[test]
fn an_origin_that_resolves_to_a_private_address_is_refused_unasked() {
    let (cache, inside) = (tempfile::tempdir().unwrap(), crate::http::Unvisited::new());
    let client = Client::with(crate::http::on_loopback(Routes::default()));
    let origin = format!("https://forge.example:{}/pear", inside.port()).parse().unwrap();
    let finding = Origins::new(FetchOptions::new(cache.path().into(), client)).visit(&origin, |_| Ok(())).unwrap_err();
    assert_eq!((finding.code, finding.severity), ("origin-private", Severity::Error));
    inside.check();
}

fn noise(seed: u64) -> Vec<u8> {
    let mut noise = vec![0; 100_000];
    fastrand::Rng::with_seed(seed).fill(&mut noise);
    noise
}

#[test]
fn other_branches_are_fetched_only_for_a_question_about_them() {
    let scene = Scene::new();
    let side = scene.pear.branch("side", |it| _ = it.write("more", "text"));
    scene.pear.git(&["tag", "on-side", &side]);
    let offline = || FetchOptions { offline: true, ..scene.options() };
    assert_eq!((scene.holding(&scene.pear.rev("main")), scene.take_requests()), (Holding::DefaultBranch, 2));
    assert_eq!(scene.cached().git(&["fsck", "--strict"]), "");
    assert_eq!(scene.holding_with(offline(), &side).unwrap_err().code, "not-cached");

    for typed in ["side", "on-side", &side[..8]] {
        clear_cache(&scene.options().cache).unwrap();
        let resolved = Origins::new(scene.options()).visit(&pear(), |mirror| mirror.resolve(typed));
        assert_eq!(resolved.unwrap().to_string(), side, "{typed}");
    }
    scene.take_requests();
    assert_eq!((scene.holding(&side), scene.take_requests()), (Holding::OtherBranch, 1));
    assert_eq!(scene.holding_with(offline(), &side), Ok(Holding::OtherBranch));
}

#[test]
fn a_large_unrelated_branch_is_no_obstacle_and_is_not_downloaded_twice() {
    let scene = Scene::new();
    let large = scene.pear.branch("large", |it| _ = it.write("noise", noise(1)));
    let bounded = || FetchOptions { most_bytes: 50_000, ..scene.options() };
    assert_eq!(scene.holding_with(bounded(), &scene.pear.rev("main")), Ok(Holding::DefaultBranch));
    assert_eq!(scene.holding_with(bounded(), &large).unwrap_err().code, "too-large");

    let second = scene.pear.commit("second");
    assert_eq!(scene.holding_with(bounded(), &second), Ok(Holding::DefaultBranch));
    scene.take_requests();
    assert_eq!(scene.holding_with(bounded(), &large).unwrap_err().code, "too-large");
    let origins = Origins::new(bounded());
    assert_eq!(origins.visit(&pear(), |mirror| mirror.is_known_to_hold("1".repeat(40).parse().unwrap())), Ok(false));
    assert_eq!(origins.visit(&pear(), |mirror| mirror.resolve(&second[..8])).unwrap().to_string(), second);
    assert!(scene.requests.lock().unwrap().iter().all(|request| request.method == "GET"));

    let small = scene.pear.branch("large", |it| _ = it.write("noise", "little"));
    assert_eq!(scene.holding_with(bounded(), &small), Ok(Holding::OtherBranch));
}

#[test]
fn what_holds_a_commit_is_what_git_says_whatever_was_fetched_before() {
    let (scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(17));
    let mut commits = vec![scene.pear.rev("main")];
    for step in 0..25 {
        let branch = format!("refs/heads/{}", random.choice(["main", "a", "b"]).unwrap());
        let mut tip = random.choice(&commits).unwrap().clone();
        if random.bool() {
            tip = scene.pear.git(&["commit-tree", "-p", &tip, "-m", &step.to_string(), "main^{tree}"]);
            commits.push(tip.clone());
        }
        scene.pear.git(&["update-ref", &branch, &tip]);
        let asked = random.choice(&commits).unwrap();
        let expected = match scene.pear.git(&["branch", "--contains", asked]) {
            holders if holders.contains("main") => Holding::DefaultBranch,
            holders if holders.is_empty() => Holding::NoBranch,
            _ => Holding::OtherBranch,
        };
        assert_eq!(scene.holding(asked), expected, "step {step}");
    }
}

#[test]
#[should_panic(expected = "the caller's own bug")]
fn a_callers_panic_is_not_taken_for_a_damaged_cache() {
    let scene = Scene::new();
    let _ = Origins::new(scene.options()).visit::<()>(&pear(), |_| panic!("the caller's own bug"));
}

#[test]
fn a_cache_that_is_cleared_between_fetching_and_reading_changes_nothing() {
    let scene = Scene::new();
    let plugin = Origins::new(scene.options()).visit(&pear(), |mirror| {
        clear_cache(&scene.options().cache)?;
        mirror.plugin(mirror.head().unwrap())
    });
    assert_eq!(plugin.unwrap().bytes("plugin.toml").unwrap(), "a = 1\n");
}
