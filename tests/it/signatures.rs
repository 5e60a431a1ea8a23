//! Signatures that Sigstore's public instance really made. They ship in the `sigstore-verify` crate.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use lfreview::image::signature::{Signature, Signer};
use lfreview::plugin::Digest;
use serde_json::{Value, json};

static TEST_DATA: LazyLock<PathBuf> = LazyLock::new(|| {
    let arguments = ["metadata", "--format-version=1", "--frozen", "--filter-platform=host-tuple"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages.iter().find(|package| package["name"] == "sigstore-verify").unwrap();
    PathBuf::from(package["manifest_path"].as_str().unwrap()).with_file_name("test_data")
});

fn read(path: &str) -> Vec<u8> {
    std::fs::read(TEST_DATA.join(path)).unwrap()
}

fn bundle(path: &str) -> Value {
    serde_json::from_slice(&read(path)).unwrap()
}

fn check(bundle: &Value, digest: &Digest) -> Signature {
    Signature::of_bundle(bundle.to_string().as_bytes(), digest)
}

/// A GitHub workflow's attestation, and the digest of its subject.
fn attestation() -> (Value, Digest) {
    let subject = read("bundles/signed-package-2.1.0-hb0f4dca_0.conda");
    (bundle("bundles/conda-attestation.sigstore.json"), Digest::of(&subject))
}

fn why(signature: Signature) -> String {
    match signature {
        Signature::Unverified { why, .. } => why,
        verified => panic!("{verified:?}"),
    }
}

#[test]
fn a_workflows_attestation_names_its_repository_and_commit() {
    let (bundle, digest) = attestation();
    let Signature::Verified { signer, predicate } = check(&bundle, &digest) else { panic!("not verified") };
    assert_eq!(predicate.unwrap(), "https://schemas.conda.org/attestations-publish-1.schema.json");
    assert_eq!(signer.to_string(), "the workflow action.yaml of github.com/prefix-dev/sigstore-example at main");
    let Signer::Workflow { issuer, commit, .. } = signer else { panic!("not a workflow") };
    assert_eq!(issuer, "https://token.actions.githubusercontent.com");
    assert_eq!(commit.unwrap(), "193b5bd7d3985809503963ae400594ea16df31cf");
}

#[test]
fn an_account_and_a_long_lived_key_verify() {
    let by_account = bundle("bundles/cosign-v3-blob.sigstore.json");
    let signature = check(&by_account, &Digest::of(&read("bundles/cosign-v3-blob.txt")));
    assert!(matches!(signature.signer(), Some(Signer::Account { .. })), "{signature:?}");

    let by_key = bundle("managed-key/bundle.sigstore.json");
    let signature = check(&by_key, &Digest::of(&read("managed-key/artifact.txt")));
    let fingerprint = Digest::of(pem::parse(read("managed-key/key.pub")).unwrap().contents()).to_string();
    assert_eq!(signature, Signature::Verified { signer: Signer::Key { fingerprint }, predicate: None });
}

#[test]
fn no_altered_bundle_verifies() {
    let (genuine, digest) = attestation();
    assert_eq!(why(check(&genuine, &Digest::of(b"another image"))), "it signs another digest");

    let entry = "/verificationMaterial/tlogEntries/0";
    let signed_parts = [
        "/dsseEnvelope/payload".to_owned(),
        "/dsseEnvelope/signatures/0/sig".to_owned(),
        "/verificationMaterial/certificate/rawBytes".to_owned(),
        format!("{entry}/canonicalizedBody"),
        format!("{entry}/inclusionPromise/signedEntryTimestamp"),
        format!("{entry}/inclusionProof/hashes/0"),
        format!("{entry}/logId/keyId"),
    ];
    let mut random = fastrand::Rng::with_seed(14);
    for part in &signed_parts {
        for _ in 0..8 {
            let mut altered = genuine.clone();
            let value = altered.pointer_mut(part).unwrap();
            let mut bytes = BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap();
            let place = random.usize(..bytes.len());
            bytes[place] ^= 1 << random.u8(..8);
            *value = BASE64_STANDARD.encode(bytes).into();
            assert_eq!(check(&altered, &digest).signer(), None, "byte {place} of {part}");
        }
    }

    let mut unlogged = genuine.clone();
    unlogged["verificationMaterial"]["tlogEntries"] = json!([]);
    assert_eq!(check(&unlogged, &digest).signer(), None);
    assert!(why(Signature::of_bundle(b"{}", &digest)).starts_with("it is not a Sigstore bundle"));
}

#[test]
fn a_bundle_from_another_sigstore_instance_is_only_a_claim() {
    let staging = bundle("upstream/sigstore-python/staging-rekor-v2.txt.sigstore.json");
    let signature = check(&staging, &Digest::of(&read("upstream/sigstore-python/staging-rekor-v2.txt")));
    assert!(matches!(signature, Signature::Unverified { claimed: Some(_), .. }), "{signature:?}");
}

#[test]
fn the_same_signer_survives_a_release_but_not_a_move() {
    let release = json!({
        "kind": "workflow", "issuer": "https://ci.example", "repository": "https://forge.example/pear/pear",
        "repository_id": "7", "workflow": "https://forge.example/pear/pear/release.yml",
        "git_ref": "refs/tags/v1", "commit": "aa",
    });
    let is_same_with = |member: &str, value: &str| {
        let mut next = release.clone();
        next[member] = value.into();
        let [old, new] = [release.clone(), next].map(|signer| serde_json::from_value::<Signer>(signer).unwrap());
        old.is_same_as(&new)
    };
    assert!(is_same_with("git_ref", "refs/tags/v2") && is_same_with("commit", "bb"));
    for member in ["issuer", "repository", "repository_id", "workflow", "git_ref"] {
        assert!(!is_same_with(member, "refs/heads/other"), "{member}");
    }
}

/// A real signature of a file, laid out as cosign's signature specification lays out a layer's annotations.
fn as_annotations(bundle: &Value) -> BTreeMap<String, String> {
    let (material, entry) = (&bundle["verificationMaterial"], &bundle["verificationMaterial"]["tlogEntries"][0]);
    let bytes = |value: &Value| BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap();
    let number = |value: &Value| value.as_str().unwrap().parse::<u64>().unwrap();
    let promise = json!({
        "SignedEntryTimestamp": entry["inclusionPromise"]["signedEntryTimestamp"],
        "Payload": {
            "body": entry["canonicalizedBody"],
            "integratedTime": number(&entry["integratedTime"]),
            "logIndex": number(&entry["logIndex"]),
            "logID": hex::encode(bytes(&entry["logId"]["keyId"])),
        },
    });
    let signature = bundle["messageSignature"]["signature"].as_str().unwrap();
    let mut annotations = BTreeMap::from([
        ("dev.cosignproject.cosign/signature".to_owned(), signature.to_owned()),
        ("dev.sigstore.cosign/bundle".to_owned(), promise.to_string()),
    ]);
    if let Some(der) = material.pointer("/certificate/rawBytes") {
        let certificate = pem::encode(&pem::Pem::new("CERTIFICATE", bytes(der)));
        annotations.insert("dev.sigstore.cosign/certificate".to_owned(), certificate);
    }
    annotations
}

#[test]
fn a_cosign_2_signature_must_verify_and_name_the_image() {
    let image = Digest::of(b"an image");
    let names_image = json!({ "critical": { "image": { "docker-manifest-digest": image } } }).to_string();
    for (signature, signed) in [
        ("bundles/cosign-v3-blob.sigstore.json", "bundles/cosign-v3-blob.txt"),
        ("managed-key/bundle.sigstore.json", "managed-key/artifact.txt"),
    ] {
        let mut annotations = as_annotations(&bundle(signature));
        // This reason is given only once the certificate, the log entry and the signature have all verified.
        let genuine = Signature::of_cosign_layer(&read(signed), &annotations, &image);
        assert_eq!(why(genuine), "what it signs does not name this image");

        assert_eq!(Signature::of_cosign_layer(names_image.as_bytes(), &annotations, &image).signer(), None);

        annotations.remove("dev.sigstore.cosign/bundle");
        let unlogged = Signature::of_cosign_layer(names_image.as_bytes(), &annotations, &image);
        assert_eq!(why(unlogged), "it has no entry in Sigstore's public log");
    }
}
