//! Against Debian's `docker-registry`, with images that `crane` pushed and `cosign` signed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use super::{Orchard, says};
use crate::support::layer::Layer;
use crate::support::world::{Ran, World, column};

/// On loopback, where the world's rewrite sends `registry.example`. Killed when dropped.
struct DockerRegistry<'a> {
    world: &'a World,
    server: Child,
    repository: String,
}

impl<'a> DockerRegistry<'a> {
    fn start(world: &'a World) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (config, storage) = (world.path("registry.yml"), world.path("registry"));
        let settings = format!(
            "version: 0.1\nhttp: {{addr: '{address}'}}\nstorage: {{delete: {{enabled: true}}, filesystem: {{rootdirectory: {storage:?}}}}}\n"
        );
        std::fs::write(&config, settings).unwrap();
        let mut serve = world.program("docker-registry");
        let server = serve.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let registry = Self { world, server, repository: format!("{address}/orchard/pear") };
        let is_up = (0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            TcpStream::connect(address).is_ok()
        });
        assert!(is_up, "docker-registry did not start");
        world.append_git_config(&format!("[url \"http://{address}/\"]\ninsteadOf = https://registry.example/\n"));
        registry
    }

    #[track_caller]
    fn run(&self, program: &str, args: &[&str]) -> String {
        let mut command = self.world.program(program);
        // cosign would otherwise fetch its trust root. Loopback is never sent through a proxy.
        command.env("TUF_MIRROR", self.world.server.url()).env("HTTPS_PROXY", self.world.server.url());
        let output = command.args(args).current_dir(self.world.path("")).env("COSIGN_PASSWORD", "").output().unwrap();
        Ran::from(output).exits(0).stdout.trim().to_owned()
    }

    /// Pushes an index for both platforms, in OCI's format or Docker's, and returns its digest.
    fn push(&self, tag: &str, is_oci: bool, user: &str) -> String {
        let layer = self.world.path("layer.tar");
        let mut archive = tar::Builder::new(std::fs::File::create(&layer).unwrap());
        archive.append_path_with_name(self.world.path("registry.yml"), format!("app/{tag}")).unwrap();
        archive.finish().unwrap();

        let name = |suffix: &str| format!("{}:{tag}{suffix}", self.repository);
        let (base, amd64, arm64) = (name("-base"), name("-amd64"), name("-arm64"));
        self.run(
            "crane",
            &["append", &format!("--oci-empty-base={is_oci}"), "-f", layer.to_str().unwrap(), "-t", &base],
        );
        for (image, platform) in [(&amd64, "linux/amd64"), (&arm64, "linux/arm64")] {
            let version = format!("org.opencontainers.image.version={tag}");
            let settings = ["--set-platform", platform, "--user", user, "--entrypoint", "/app", "--label", &version];
            self.run("crane", &[&["mutate", &base, "-t", image][..], &settings].concat());
        }
        let format = format!("--docker-empty-base={}", !is_oci);
        self.run("crane", &["index", "append", &format, "-m", &amd64, "-m", &arm64, "-t", &name("")]);
        self.run("crane", &["digest", &name("")])
    }
}

impl Drop for DockerRegistry<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn images_that_crane_pushed_are_judged_and_compared() {
    for is_oci in [true, false] {
        let orchard = Orchard::new();
        let registry = DockerRegistry::start(&orchard.world);
        let old = registry.push("1.0.0", is_oci, "app");
        orchard.register(&old);
        let propose = |tag: &str, digest: &str, code| {
            orchard.propose(tag, digest);
            let pear = orchard.judged(&[], code);
            orchard.world.catalogue.git(&["branch", "--delete", "--force", "bump"]);
            pear
        };

        let patch = propose("1.0.1", &registry.push("1.0.1", is_oci, "app"), 0);
        says(&patch, "moves from 1.0.0 to 1.0.1: a patch");
        assert_eq!(patch["routine"], true, "{patch:#}");

        let as_root = registry.push("1.0.2", is_oci, "root");
        says(&propose("1.0.2", &as_root, 0), "now runs as root (was app)");
        let mislabelled = propose("1.0.1", &as_root, 0);
        says(&mislabelled, "says it is version 1.0.2, which contradicts its tag 1.0.1");
        assert_eq!(column(&mislabelled["findings"], "code"), ["image-tag-moved"]);

        let one_platform = registry.run("crane", &["digest", &format!("{}:1.0.1-amd64", registry.repository)]);
        assert!(column(&propose("1.0.1", &one_platform, 0)["findings"], "code").contains(&"image-platform"));

        registry.run("crane", &["delete", &format!("{}@{as_root}", registry.repository)]);
        assert_eq!(column(&propose("1.0.2", &as_root, 1)["findings"], "code"), ["image-missing"]);
    }
}

#[test]
#[ignore = "needs docker-registry, crane and cosign"]
fn signatures_that_cosign_pushed_are_found() {
    for is_bundle in [true, false] {
        let orchard = Orchard::new();
        let registry = DockerRegistry::start(&orchard.world);
        let old = registry.push("1.0.0", true, "app");
        registry.run("cosign", &["generate-key-pair"]);
        // With no transparency log, so that nothing leaves this machine. Such a signature cannot be verified.
        let alone = ["--tlog-upload=false", "--use-signing-config=false", "--yes"];
        let (format, image) = (format!("--new-bundle-format={is_bundle}"), format!("{}@{old}", registry.repository));
        registry.run("cosign", &[&["sign", "--key", "cosign.key", &format, &image][..], &alone].concat());
        orchard.register(&old);
        orchard.propose("1.0.1", &registry.push("1.0.1", true, "app"));
        let pear = orchard.judged(&[], 0);
        says(&pear, "cannot be shown to have the old one's signer");
        assert_eq!(pear["routine"], false);
    }
}

/// What `crane export` says an image holds: each file or link, with its mode and content.
fn exported(registry: &DockerRegistry<'_>, image: &str) -> BTreeMap<String, (u32, Vec<u8>)> {
    registry.run("crane", &["export", image, "flat.tar"]);
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(std::fs::File::open(registry.world.path("flat.tar")).unwrap()).entries().unwrap() {
        let mut entry = entry.unwrap();
        let mut content = entry.link_name_bytes().unwrap_or_default().into_owned();
        entry.read_to_end(&mut content).unwrap();
        files.insert(format!("/{}", entry.path().unwrap().display()), (entry.header().mode().unwrap(), content));
    }
    files
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn the_files_that_differ_are_those_that_differ_in_cranes_exports() {
    let orchard = Orchard::new();
    let registry = DockerRegistry::start(&orchard.world);
    let append = |below: Option<&str>, tag: &str, layer: Vec<u8>| {
        std::fs::write(orchard.world.path("layer"), layer).unwrap();
        let name = format!("{}:{tag}", registry.repository);
        let below = below.map_or("--oci-empty-base".to_owned(), |below| format!("--base={below}"));
        registry.run("crane", &["append", &below, "-f", "layer", "-t", &name]);
        registry.run("crane", &["mutate", &name, "--set-platform", "linux/amd64", "-t", &name])
    };
    let base = Layer::default()
        .folder("doc", 0o755)
        .file("doc/guide", "words")
        .file("kept", "same")
        .file("settings", "old")
        .file_with_mode("find", 0o755, "program")
        .symlink("sh", "dash");
    let base = append(None, "base", base.plain());
    let old = append(Some(&base), "1.0.0", Layer::default().file("app", "one").file("kept", "same").gzip());
    let top = Layer::default()
        .file("app", "two")
        .file(".wh.doc", "")
        .file("settings", "new")
        .file_with_mode("find", 0o4755, "program")
        .symlink("sh", "bash");
    let new = append(Some(&base), "1.0.1", top.zstd());
    orchard.register(old.rsplit_once('@').unwrap().1);
    orchard.propose("1.0.1", new.rsplit_once('@').unwrap().1);

    let (old, new) = (exported(&registry, &old), exported(&registry, &new));
    let differing = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
    let differing: BTreeSet<_> = differing.map(String::as_str).collect();
    assert_eq!(differing.len(), 6, "{differing:?}");
    let diff = orchard.world.json(&["diff", "pear", "--image-files"], 0);
    let found = column(&diff["image_files"][0]["files"], "path");
    assert_eq!((found[0], BTreeSet::from_iter(found)), ("/find", differing));
}
