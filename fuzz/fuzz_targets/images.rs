//! What a registry serves for an image, short of its layers. The first byte picks a reader.

#![no_main]

use std::collections::BTreeMap;

use lfreview::image::signature::Signature;
use lfreview::image::{Claims, Config, Document, Repository, Statement};
use lfreview::plugin::Digest;

const READERS: [fn(&[u8]); 6] = [repository, document, config, statement, bundle, cosign_layer];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((choice, rest)) = data.split_first() {
        READERS[usize::from(*choice) % READERS.len()](rest);
    }
});

/// Nobody has signed this digest, and a fuzzer can write it.
fn image() -> Digest {
    format!("sha256:{}", "0".repeat(64)).parse().unwrap()
}

fn repository(bytes: &[u8]) {
    if let Ok(repository) = String::from_utf8_lossy(bytes).parse::<Repository>() {
        assert!(repository.name().split('/').all(|segment| !matches!(segment, "" | "." | "..")));
        assert_eq!(repository.to_string().parse().ok(), Some(repository));
    }
}

fn document(bytes: &[u8]) {
    if let Ok(Document::Index(index)) = Document::parse(bytes) {
        assert!(index.runnable().all(|entry| entry.attests().is_none()));
        Claims::gather(&[&index.annotations], None);
    }
}

fn config(bytes: &[u8]) {
    if let Ok(Config { run, .. }) = Config::parse(bytes) {
        assert_eq!(run.variables().values().map(Vec::len).sum::<usize>(), run.env.len());
        Claims::gather(&[&run.labels], None);
    }
}

fn statement(bytes: &[u8]) {
    if let Some(Statement::Provenance(provenance)) = Statement::parse(bytes, &image()) {
        Claims::gather(&[], Some(&provenance));
    }
}

fn bundle(bytes: &[u8]) {
    assert_eq!(Signature::of_bundle(bytes, &image()).signer(), None);
}

/// NUL bytes part the input into the payload and three annotations.
fn cosign_layer(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.split('\0').map(str::to_owned);
    let payload = parts.next().unwrap_or_default();
    let names = ["dev.cosignproject.cosign/signature", "dev.sigstore.cosign/bundle", "dev.sigstore.cosign/certificate"];
    let annotations = BTreeMap::from_iter(names.map(str::to_owned).into_iter().zip(parts));
    assert_eq!(Signature::of_cosign_layer(payload.as_bytes(), &annotations, &image()).signer(), None);
}
