use serde_json::{Value, json};

use super::*;

fn config(json: &str) -> Result<Config, String> {
    Config::parse(json.as_bytes())
}

fn descriptor(more: &Value) -> Value {
    let mut descriptor = json!({"digest": Digest::of(b""), "size": 0});
    descriptor.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    descriptor
}

#[test]
fn a_configuration_with_gos_nulls_reads_as_empty() {
    let written = r#"{"os":"linux","architecture":"arm64","variant":"v8","created":"0001-01-01T00:00:00Z",
        "config":{"Cmd":null,"Volumes":null,"Labels":null,"OnBuild":null,"Tty":false,"Image":"sha256:1"}}"#;
    let config = config(written).unwrap();
    assert_eq!((config.platform.to_string().as_str(), config.created), ("linux/arm64", None));
    assert_eq!(config.run, RunConfig::default());
}

#[test]
fn root_has_many_spellings() {
    let is_root = |user: &str| RunConfig { user: user.into(), ..RunConfig::default() }.runs_as_root();
    assert!(["", "root", "0", "00", "+0", "0:1000", "root:root", ":1000"].into_iter().all(is_root));
    assert!(!["1000", "1000:0", "rooted"].into_iter().any(is_root));
}

#[test]
fn json_that_a_runtime_would_read_otherwise_is_refused() {
    for run in [r#""User":"app","user":"root""#, r#""User":"app","User":"root""#, r#""User":"app","Uſer":"root""#] {
        assert!(config(&format!(r#"{{"config":{{{run}}}}}"#)).is_err(), "{run}");
    }
    assert!(config(r#"{"config":{"User":"app"},"Config":{"User":"root"}}"#).is_err());
    assert!(config(r#"{"config":{"Labels":{"user":"x","Architecture":"y"}}}"#).is_ok());

    let blob = descriptor(&json!({}));
    let manifest_type = "application/vnd.oci.image.manifest.v1+json";
    for both in [json!({"manifests": [], "config": blob}), json!({"manifests": [], "mediaType": manifest_type})] {
        assert!(Document::parse(both.to_string().as_bytes()).is_err(), "{both}");
    }
}

#[test]
fn an_entry_that_a_host_would_run_is_no_attestation() {
    let notes =
        json!({"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": Digest::of(b"")});
    let entry = |os: &str| descriptor(&json!({"annotations": notes, "platform": {"os": os, "architecture": "amd64"}}));
    let index = json!({"manifests": [entry("unknown"), entry("linux"), entry("windows"), descriptor(&json!({}))]});
    let Ok(Document::Index(index)) = Document::parse(index.to_string().as_bytes()) else { panic!("{index}") };
    assert_eq!(index.entries.iter().filter_map(Descriptor::attests).count(), 1);
    assert_eq!(Vec::from_iter(index.runnable()), [&index.entries[1], &index.entries[3]]);
}

#[test]
fn both_versions_of_provenance_give_bases_and_source() {
    let inputs = json!([
        {"uri": "pkg:docker/docker/buildkit-syft-scanner@stable-1"},
        {"uri": "pkg:docker/alpine@3.21?platform=linux%2Famd64"},
        {"uri": "https://forge.example/orchard/pear.git"},
    ]);
    let vcs = json!({"vcs": {"source": "git@forge.example:Orchard/pear.git", "revision": "abc"}});
    let older = json!({"materials": inputs, "metadata": {"https://mobyproject.org/buildkit@v1#metadata": vcs}});
    let newer = json!({"buildDefinition": {"resolvedDependencies": inputs}, "runDetails": {"metadata": {"buildkit_metadata": vcs}}});
    for (version, predicate) in [("v0.2", older), ("v1", newer)] {
        let manifest = Digest::of(b"manifest");
        let statement = json!({
            "predicateType": format!("https://slsa.dev/provenance/{version}"),
            "subject": [{"digest": {"sha256": manifest.hex()}}],
            "predicate": predicate,
        });
        let read = |about: Digest| Statement::parse(statement.to_string().as_bytes(), &about);
        assert_eq!(read(Digest::of(b"another")), None);
        let Some(Statement::Provenance(provenance)) = read(manifest) else { panic!("{version}") };
        let claims = Claims::gather(&[], Some(&provenance));
        assert_eq!(claims.source.as_deref(), Some("https://forge.example/orchard/pear"));
        assert_eq!((claims.revision.as_deref(), claims.bases), (Some("abc"), ["alpine:3.21".to_owned()].into()));
    }
}

#[test]
fn ubuntus_version_label_is_not_the_images() {
    let version = |stated: &str| {
        let labels = [("ref.name", "ubuntu"), ("version", stated)];
        let labels = labels.map(|(name, value)| (format!("org.opencontainers.image.{name}"), value.to_owned()));
        Claims::gather(&[&labels.into()], None).version
    };
    assert_eq!((version("24.04"), version("1.2.3")), (None, Some("1.2.3".to_owned())));
}
