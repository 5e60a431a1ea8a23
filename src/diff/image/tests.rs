use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::image::signature::{Signature, Signer};
use crate::image::{Claims, Config, Package, Platform, Reference, Topic};
use crate::plugin::Digest;

fn image(tag: &str, content: &str) -> Image {
    let build = |architecture: &str| {
        let run = json!({"User": "app", "Entrypoint": ["/app"], "Env": ["PATH=/bin"], "Volumes": {"/config": {}}});
        let config = json!({"created": "2026-01-05T12:00:00Z", "config": run});
        Build {
            platform: Platform { os: "linux".into(), architecture: architecture.into(), variant: None },
            digest: Digest::of(architecture.as_bytes()),
            config: Config::parse(config.to_string().as_bytes()).unwrap(),
            layers: Vec::new(),
            claims: Claims { source: Some("https://forge.example/pear".into()), ..Claims::default() },
            attested: [Topic::Sbom].into(),
            packages: Some(packages(&[("musl", "1.2.5")])),
            signatures: Vec::new(),
        }
    };
    let reference =
        Reference { repository: "pear".parse().unwrap(), digest: Digest::of(content.as_bytes()), tag: tag.into() };
    Image { reference, builds: vec![build("amd64"), build("arm64")], signatures: Vec::new() }
}

fn packages(listed: &[(&str, &str)]) -> std::collections::BTreeSet<Package> {
    let package = |(name, version): &(&str, &str)| Package {
        ecosystem: "apk".into(),
        name: (*name).into(),
        version: (*version).into(),
    };
    listed.iter().map(package).collect()
}

fn pinned(reference: &Reference) -> PinnedImage {
    let (service, table) = ("pear".to_owned(), "service[pear]".to_owned());
    PinnedImage { service, reference: reference.clone(), built_on: None, file: "plugin.toml", table, line: 9 }
}

fn bump(from: &str, to: &str) -> ImagePair {
    let (old, new) = (image(from, "old"), image(to, "new"));
    let replaces = Some(old.reference.clone());
    ImagePair { pinned: pinned(&new.reference), new, tagged: Tagged::Same, replaces, old: Some(old) }
}

impl ImagePair {
    fn old_builds(mut self, edit: impl Fn(&mut Build)) -> Self {
        self.old.iter_mut().flat_map(|old| &mut old.builds).for_each(edit);
        self
    }

    fn new_builds(mut self, edit: impl Fn(&mut Build)) -> Self {
        self.new.builds.iter_mut().for_each(edit);
        self
    }

    fn compared(&self) -> Comparison {
        let mut comparison = Comparison::default();
        comparison.add(image_moved(&pinned(self.replaces.as_ref().unwrap()), &self.pinned));
        add_images(&mut comparison, std::slice::from_ref(self));
        comparison
    }

    /// The first change that needs a reader, less its first words.
    fn objection(&self) -> Option<String> {
        let comparison = self.compared();
        let objection = comparison.changes.iter().find(|change| !change.is_routine() && !change.new_image);
        assert_eq!(comparison.is_routine(), objection.is_none(), "{comparison:#?}");
        objection.map(|change| change.summary.replace("pear's image ", ""))
    }
}

fn signed_by(repository: &str, git_ref: &str, predicate: Option<&str>) -> Signature {
    let signer = Signer::Workflow {
        issuer: "https://forge.example".into(),
        repository: format!("https://forge.example/{repository}"),
        repository_id: None,
        workflow: format!("https://forge.example/{repository}/image.yml"),
        git_ref: Some(format!("refs/tags/{git_ref}")),
        commit: None,
    };
    Signature::Verified { signer, predicate: predicate.map(str::to_owned) }
}

#[test]
fn the_first_line_says_what_kind_of_change_it_is() {
    for (from, to, said, routine) in [
        ("1.2.3", "1.2.3", "digest changes while its tag stays 1.2.3: a rebuild", true),
        ("1.2.3-ls1", "1.2.3-ls2", "moves from 1.2.3-ls1 to 1.2.3-ls2: a later build of one release", true),
        ("1.2.3", "1.2.4", "moves from 1.2.3 to 1.2.4: a patch", true),
        ("1.2.3", "1.3.0", "moves from 1.2.3 to 1.3.0: a minor release", true),
    ] {
        let comparison = bump(from, to).compared();
        assert_eq!(comparison.changes[0].summary, format!("pear's image {said}, built 2026-01-05, 0 B"));
        assert_eq!((comparison.changes.len(), comparison.is_routine()), (1, routine));
    }
    assert!(!bump("1.2.3", "2.0.0").compared().is_routine());
}

#[test]
fn a_new_digest_is_not_routine_without_its_registrys_word() {
    let rebuild = bump("1.0", "1.0");
    let mut unasked = Comparison::default();
    unasked.add(image_moved(&pinned(rebuild.replaces.as_ref().unwrap()), &rebuild.pinned));
    add_images(&mut unasked, &[]);
    assert!(!unasked.is_routine());

    for tagged in [Tagged::Absent, Tagged::Other(Digest::of(b"later"))] {
        assert!(!ImagePair { tagged, ..rebuild.clone() }.compared().is_routine());
    }
    assert!(ImagePair { tagged: Tagged::Absent, ..bump("1.0", "1.1") }.compared().is_routine());
    assert!(ImagePair { old: None, ..rebuild }.objection().unwrap().starts_with("is described whole"));
}

type Edit = (fn(&mut Build), &'static str);

const NEVER_ROUTINE: [Edit; 16] = [
    (|build| build.config.run.user.clear(), "now runs as root (was app)"),
    (|build| build.config.run.user = "app:0".into(), "runs as app:0 (was app)"),
    (|build| build.config.run.entrypoint.push("a b".into()), "has another entrypoint: /app \"a b\" (was /app)"),
    (|build| build.config.run.cmd.push("-v".into()), "has another command: -v (was (none))"),
    (|build| build.config.run.working_dir = "/tmp".into(), "starts in /tmp (was /)"),
    (|build| build.config.run.exposed_ports = ["22/tcp".into()].into(), "now exposes 22/tcp"),
    (|build| build.config.run.volumes.clear(), "no longer has a volume at /config"),
    (|build| build.config.run.env.push("LD_PRELOAD=/x".into()), "now sets LD_PRELOAD to /x"),
    (|build| build.config.run.env.insert(0, "PATH=/x".into()), "sets PATH to /x, and then to /bin (was /bin)"),
    (|build| build.config.run.other = [("Healthcheck".into(), json!(1))].into(), "sets Healthcheck to 1 (was nothing)"),
    (|build| build.claims.source = None, "no longer names its source (was https://forge.example/pear)"),
    (
        |build| build.claims.source = Some("x".into()),
        "says it comes from another source, x (was https://forge.example/pear)",
    ),
    (|build| build.claims.version = Some("0.9".into()), "says it is version 0.9, which contradicts its tag 1.1"),
    (|build| build.attested.clear(), "has lost its SBOM"),
    (
        |build| build.packages = Some(packages(&[("musl", "1.2.4")])),
        "downgrades 1 package, by its SBOM: musl 1.2.5 → 1.2.4",
    ),
    (
        |build| build.signatures.push(Signature::Unverified { claimed: None, why: "it signs another digest".into() }),
        "has a signature that is not verified: it signs another digest",
    ),
];

#[test]
fn each_of_these_needs_a_reader_and_names_its_platform_unless_all_share_it() {
    for (edit, said) in NEVER_ROUTINE {
        assert_eq!(bump("1.0", "1.1").new_builds(edit).objection().as_deref(), Some(said));
        let mut on_one = bump("1.0", "1.1");
        edit(&mut on_one.new.builds[1]);
        assert_eq!(on_one.objection(), Some(format!("for linux/arm64 {said}")));
    }
}

#[test]
fn a_second_build_for_one_platform_is_compared_too() {
    let mut pair = bump("1.0", "1.1");
    pair.new.builds.insert(1, pair.new.builds[0].clone());
    assert_eq!(pair.objection().unwrap(), "has a new build, for linux/amd64");
    pair.new.builds[1].config.run.user = "0".into();
    assert_eq!(pair.objection().unwrap(), "for linux/amd64 now runs as root (was app)");
}

#[test]
fn only_a_variable_that_names_the_build_may_change() {
    for (name, old, new, routine) in [
        ("APP_VERSION", "1.0", "1.1", true),
        ("OPENSSL_VERSION", "3.3.3", "3.3.4", true),
        ("BUILD_DATE", "2026-01-01T00:00:00Z", "2026-01-08T00:00:00Z", true),
        ("PYTHON_SHA256", "0a1b2c3d", "9f8e7d6c", true),
        ("PEAR", "1.0", "1.1", true),
        ("APP_VERSION", "1.1", "1.0", false),
        ("APP_VERSION", "1.0", "1.1;$(id)", false),
        ("TLS_MIN_VERSION", "1.2", "1.3", false),
        ("ADMIN_PASSWORD_SHA256", "0a1b2c3d", "9f8e7d6c", false),
        ("ADMIN_PASS_MD5", "0a1b2c3d", "9f8e7d6c", false),
        ("NODE_VERSION", "20.1.0", "22.1.0", true),
        ("UMASK", "022", "000", false),
    ] {
        let pair = bump("1.0", "1.1")
            .old_builds(|build| build.config.run.env.push(format!("{name}={old}")))
            .new_builds(|build| build.config.run.env.push(format!("{name}={new}")));
        assert_eq!(pair.objection().is_none(), routine, "{name}={new}");
    }
}

#[test]
fn a_tag_is_held_to_what_the_image_says() {
    let commit = "22eef6b30f45aaaaaaaaaaaaaaaaaaaaaaaaaaaa";
    for (tag, version, agrees) in [
        ("1.6.2", "v1.6.2-ls310", true),
        ("1.6", "1.6.2", true),
        ("1.43.4-e5521bd8c", "1.43.4", true),
        ("nightly-20260105", "main", true),
        ("main-22eef6b30f45", "main-22eef6b30f45", true),
        ("1.6.2", "1.6.20", false),
        ("1.6.2", "1.6.2-rc1", false),
        ("1.6.2", "main-22eef6b30f45", false),
        ("main-7e36d4e7166c", "main", false),
    ] {
        let claims = Claims { version: Some(version.into()), revision: Some(commit.into()), ..Claims::default() };
        let pair = bump(tag, tag)
            .old_builds(|build| build.claims = claims.clone())
            .new_builds(|build| build.claims = claims.clone());
        assert_eq!(pair.objection().is_none(), agrees, "{tag} {version}");
    }
    let under_latest = bump("latest", "latest")
        .old_builds(|build| build.claims.version = Some("1.9".into()))
        .new_builds(|build| build.claims.version = Some("2.0".into()));
    assert_eq!(under_latest.objection().unwrap(), "says it is version 2.0 (was 1.9), a new major version");
}

#[test]
fn a_version_that_the_tag_hides_is_read() {
    for (tag, now, said) in [
        ("1.9.1", Some("nightly"), "says it is version nightly (was 1.9.0), which is no release"),
        ("latest", Some("edge-2.0.0"), "says it is version edge-2.0.0 (was 1.9.0), a new major version"),
        ("latest", Some("edge-1.0.0"), "says it is version edge-1.0.0 (was 1.9.0), an earlier one"),
        ("latest", None, "no longer names its version (was 1.9.0)"),
    ] {
        let pair = bump(&tag.replace(".1", ".0"), tag)
            .old_builds(|build| build.claims.version = Some("1.9.0".into()))
            .new_builds(|build| build.claims.version = now.map(str::to_owned));
        assert_eq!(pair.objection().as_deref(), Some(said));
    }
    let in_a_variable = bump("latest", "latest")
        .old_builds(|build| build.config.run.env.push("PEAR_VERSION=1.9".into()))
        .new_builds(|build| build.config.run.env.push("PEAR_VERSION=2.0".into()));
    assert_eq!(in_a_variable.objection().unwrap(), "sets PEAR_VERSION to 2.0 (was 1.9)");
}

#[test]
fn an_earlier_build_is_routine_only_under_a_higher_tag_that_the_registry_has() {
    let earlier =
        |from, to| bump(from, to).new_builds(|build| build.config.created = "2025-03-01T08:00:00Z".parse().ok());
    let said = "says it was built before the one that it replaces, at 2025-03-01T08:00:00Z (was 2026-01-05T12:00:00Z)";
    assert_eq!(earlier("latest", "latest").objection().unwrap(), said);
    assert_eq!(ImagePair { tagged: Tagged::Absent, ..earlier("1.2.9", "1.3.0") }.objection().unwrap(), said);
    assert_eq!(earlier("1.2.9", "1.3.0").objection(), None);
}

#[test]
fn it_must_be_signed_by_whoever_signed_the_old_one() {
    let provenance = Some("https://slsa.dev/provenance/v1");
    let unverified =
        Signature::Unverified { claimed: signed_by("pear", "v1", None).signer().cloned(), why: "no".into() };
    let (pear_1, pear_2) = (signed_by("pear", "v1", provenance), signed_by("pear", "v2", provenance));
    let fork = signed_by("fork", "v2", provenance);
    for (old, new, objection) in [
        (vec![], vec![pear_2.clone()], None),
        (vec![pear_1.clone()], vec![pear_2.clone()], None),
        (vec![pear_1.clone()], vec![], Some("is no longer signed by")),
        (vec![pear_1.clone()], vec![fork.clone()], Some("has another signer")),
        (vec![pear_1.clone()], vec![pear_2.clone(), fork], Some("has another signer")),
        (vec![pear_1.clone()], vec![signed_by("pear", "v2", None)], Some("has lost its signed provenance")),
        (vec![pear_1], vec![unverified.clone()], Some("has a signature that is not verified")),
        (vec![unverified], vec![], Some("cannot be shown to have the old one's signer")),
    ] {
        let mut pair = bump("1.0", "1.1");
        (pair.old.as_mut().unwrap().signatures, pair.new.signatures) = (old, new);
        match (pair.objection(), objection) {
            (Some(said), Some(expected)) => assert!(said.starts_with(expected), "{said}"),
            (said, expected) => assert_eq!(said.as_deref(), expected),
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_mix_of_such_edits_on_any_platforms_is_routine(
        edits in prop::collection::vec((0..NEVER_ROUTINE.len(), 0..2usize), 1..5),
    ) {
        let mut pair = bump("1.0", "1.1");
        for (edit, platform) in edits {
            NEVER_ROUTINE[edit].0(&mut pair.new.builds[platform]);
        }
        prop_assert!(pair.objection().is_some());
    }

    #[test]
    fn every_package_that_differs_is_told_once(
        sides in prop::array::uniform2(prop::collection::vec(("[ab]", "[0-3]\\.[0-1]"), 0..6)),
    ) {
        let [old, new] = sides.each_ref().map(|side| packages(&side.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>()));
        let (forth, back) = (package_changes(&old, &new), package_changes(&new, &old));
        let moved = forth.upgraded.len() + forth.downgraded.len();
        prop_assert_eq!(2 * moved + forth.added.len() + forth.removed.len(), (&old ^ &new).len());
        prop_assert_eq!((forth.added, forth.upgraded.len()), (back.removed, back.downgraded.len()));
    }
}
