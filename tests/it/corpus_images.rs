//! What real builders wrote.

use std::collections::HashMap;
use std::io::Read;

use lfreview::image::{Claims, Config, Descriptor, Document, Index, Statement};
use lfreview::plugin::Digest;

use crate::support::corpus;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(corpus::path("images").join(name)).unwrap()
}

fn index(bytes: &[u8]) -> Index {
    let Ok(Document::Index(index)) = Document::parse(bytes) else { panic!("{:?}", Document::parse(bytes)) };
    index
}

#[test]
#[ignore = "needs the corpus"]
fn an_official_images_index() {
    let index = index(&[b"{\"manifests\":", &read("hello-world-descriptors.json")[..], b"}"].concat());
    assert_eq!((index.entries.len(), index.entries.iter().filter_map(Descriptor::attests).count()), (22, 10));
    assert_eq!((index.platforms().count(), index.runnable().count()), (12, 10));
    let supported: Vec<_> =
        index.platforms().filter(|platform| platform.is_supported()).map(ToString::to_string).collect();
    assert!(supported.len() == 2 && supported.contains(&"linux/arm64".to_owned()), "{supported:?}");
    for entry in index.runnable() {
        let source = Claims::gather(&[&entry.annotations], None).source;
        assert_eq!(source.as_deref(), Some("https://github.com/docker-library/hello-world"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn buildkits_sbom() {
    let subject = "sha256:77fa9a8d543e2474603e0fb766e4b757a9fe83b7b232eb8e2a754985c244af43".parse().unwrap();
    let Some(Statement::Sbom(packages)) = Statement::parse(&read("buildkit-sbom.json"), &subject) else { panic!() };
    let listed: Vec<_> = packages.iter().map(|package| (&*package.ecosystem, &*package.version)).collect();
    assert_eq!(listed, [("golang", "v0.19.0-30-g509402d"), ("golang", "v11.3.1")]);
}

#[test]
#[ignore = "needs the corpus"]
fn whole_images_lead_from_their_index_to_their_layer() {
    for (name, layer_type) in [("layout-gzip.tar", "+gzip"), ("layout-zstd.tar", "+zstd")] {
        let (mut by_digest, mut top) = (HashMap::new(), Vec::new());
        for file in tar::Archive::new(&read(name)[..]).entries().unwrap() {
            let (mut file, mut bytes) = (file.unwrap(), Vec::new());
            file.read_to_end(&mut bytes).unwrap();
            if file.path().unwrap().ends_with("index.json") {
                top = bytes.clone();
            }
            by_digest.insert(Digest::of(&bytes), bytes);
        }
        let Ok(Document::Manifest(manifest)) = Document::parse(&by_digest[&index(&top).entries[0].digest]) else {
            panic!("{name}")
        };
        let config = Config::parse(&by_digest[&manifest.config.digest]).unwrap();
        assert_eq!((config.platform.os.as_str(), config.diff_ids.len()), ("linux", 1));
        assert!(manifest.layers[0].media_type.ends_with(layer_type) && config.run.runs_as_root());
        assert_eq!(by_digest[&manifest.layers[0].digest].len() as u64, manifest.layers[0].size);
    }
}
