//! Builds a small image for each one that the demo's plugins pin, in a folder laid out as a registry's URLs are.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::damaged;
use crate::error::{Context, Result};
use crate::image::{INDEX_TYPE, MANIFEST_TYPE, PinnedImage, Platform, Reference, STATEMENT_TYPE};
use crate::plugin::source::Files;
use crate::plugin::{Digest, Plugin};

/// In a revision's folder: how its new images differ from the usual one.
const RECIPE_FILE: &str = "IMAGE.toml";

const CONFIG_TYPE: &str = "application/vnd.oci.image.config.v1+json";
const LAYER_TYPE: &str = "application/vnd.oci.image.layer.v1.tar";

const BASE_PACKAGES: [(&str, &str); 4] =
    [("busybox", "1.37.0-r12"), ("libssl3", "3.3.3-r0"), ("musl", "1.2.5-r9"), ("tzdata", "2026a-r0")];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recipe {
    user: Option<String>,
    source: Option<String>,
    packages: BTreeMap<String, String>,
    #[serde(rename = "file")]
    files: Vec<ImageFile>,
}

#[derive(Clone, Deserialize)]
struct ImageFile {
    path: String,
    mode: u32,
    text: String,
}

impl ImageFile {
    fn new(path: &str, mode: u32, text: impl Into<String>) -> Self {
        Self { path: path.to_owned(), mode, text: text.into() }
    }
}

/// Builds the images of one plugin's revisions, the same to the byte every time.
pub(super) struct ImageBuilder<'a> {
    registries: &'a Path,
    built: BTreeSet<Digest>,
}

impl<'a> ImageBuilder<'a> {
    pub(super) fn new(registries: &'a Path) -> Self {
        Self { registries, built: BTreeSet::new() }
    }

    /// Builds the images that a revision is the first to pin, and takes their recipe out of its files.
    pub(super) fn build_for(&mut self, files: &mut BTreeMap<String, Bytes>) -> Result<()> {
        let recipe = files.remove(RECIPE_FILE).unwrap_or_default();
        let recipe: Recipe = toml::from_slice(&recipe).map_err(|_| damaged(RECIPE_FILE))?;
        for PinnedImage { reference, .. } in PinnedImage::all_in(&Plugin::read(&Files::from_iter(files.clone()))?) {
            if self.built.insert(reference.digest) {
                let digest = self.build(&reference, &recipe).could_not("write the demo's images")?;
                if digest != reference.digest {
                    return Err(damaged(&format!("it pins {reference}, and that image builds as {digest}")));
                }
            }
        }
        Ok(())
    }

    fn build(&self, reference: &Reference, recipe: &Recipe) -> io::Result<Digest> {
        let (name, tag) = (reference.repository.name(), &reference.tag);
        let folder = RepositoryFolder(self.registries.join(reference.repository.registry()).join("v2").join(name));
        let mut packages = BTreeMap::from(BASE_PACKAGES.map(|(name, version)| (name.to_owned(), version.to_owned())));
        packages.extend(recipe.packages.clone());

        let mut layers = Vec::new();
        for files in [base_files(&packages), app_files(reference), recipe.files.clone()] {
            if !files.is_empty() {
                layers.push(folder.put("blobs", LAYER_TYPE, &archive(&files)?)?);
            }
        }
        let run = json!({
            "User": recipe.user.as_deref().unwrap_or("app"),
            "Entrypoint": ["/usr/local/bin/start"],
            "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"],
            "Volumes": {"/config": {}},
            "Labels": {
                "org.opencontainers.image.source": recipe.source.clone().unwrap_or(format!("https://forge.example/{name}")),
                "org.opencontainers.image.revision": Digest::of(format!("{name} {tag}").as_bytes()).hex()[..40],
                "org.opencontainers.image.version": tag,
                "org.opencontainers.image.base.name": "alpine:3.21",
            },
        });
        let created = format!("2026-12-{:02}T04:00:00Z", 7 * self.built.len().min(4));
        let diff_ids: Vec<&Value> = layers.iter().map(|layer| &layer["digest"]).collect();

        let mut entries = Vec::new();
        for (os, architecture) in Platform::SUPPORTED.iter().filter_map(|platform| platform.split_once('/')) {
            let config = json!({
                "os": os, "architecture": architecture, "created": created, "config": run,
                "rootfs": {"type": "layers", "diff_ids": diff_ids},
            });
            let mut image = folder.put_manifest(&config, &layers)?;
            image["platform"] = json!({"os": os, "architecture": architecture});
            let sbom = folder.put_sbom(&image["digest"], &packages)?;
            entries.extend([image, sbom]);
        }
        let index = json!({"schemaVersion": 2, "mediaType": INDEX_TYPE, "manifests": entries}).to_string();
        folder.put("manifests", INDEX_TYPE, index.as_bytes())?;
        std::fs::write(folder.0.join("manifests").join(tag), &index)?;
        Ok(Digest::of(index.as_bytes()))
    }
}

/// Stands for `https://<registry>/v2/<name>/`. Each method returns the descriptor of what it wrote.
struct RepositoryFolder(PathBuf);

impl RepositoryFolder {
    fn put(&self, kind: &str, media_type: &str, bytes: &[u8]) -> io::Result<Value> {
        let (folder, digest) = (self.0.join(kind), Digest::of(bytes));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(digest.to_string()), bytes)?;
        Ok(json!({"mediaType": media_type, "digest": digest, "size": bytes.len()}))
    }

    fn put_manifest(&self, config: &Value, layers: &[Value]) -> io::Result<Value> {
        let config = self.put("blobs", CONFIG_TYPE, config.to_string().as_bytes())?;
        let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": layers});
        self.put("manifests", MANIFEST_TYPE, manifest.to_string().as_bytes())
    }

    fn put_sbom(&self, subject: &Value, packages: &BTreeMap<String, String>) -> io::Result<Value> {
        let listed = packages.iter().map(|(name, version)| json!({"name": name, "versionInfo": version}));
        let statement = json!({
            "predicateType": "https://spdx.dev/Document",
            "subject": [{"digest": {"sha256": subject.as_str().and_then(|digest| digest.strip_prefix("sha256:"))}}],
            "predicate": {"packages": listed.collect::<Vec<_>>()},
        });
        let statement = self.put("blobs", STATEMENT_TYPE, statement.to_string().as_bytes())?;
        let mut entry = self.put_manifest(&json!({}), &[statement])?;
        entry["platform"] = json!({"os": "unknown", "architecture": "unknown"});
        entry["annotations"] =
            json!({"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": subject});
        Ok(entry)
    }
}

fn base_files(packages: &BTreeMap<String, String>) -> Vec<ImageFile> {
    let database: String = packages.iter().map(|(name, version)| format!("P:{name}\nV:{version}\n\n")).collect();
    vec![
        ImageFile::new("etc/passwd", 0o644, "root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/config:/sbin/nologin\n"),
        ImageFile::new("lib/apk/db/installed", 0o644, database),
    ]
}

fn app_files(reference: &Reference) -> Vec<ImageFile> {
    vec![
        ImageFile::new("app/VERSION", 0o644, format!("{}\n", reference.tag)),
        ImageFile::new("usr/local/bin/start", 0o755, "#!/bin/sh\nexec /app/server\n"),
    ]
}

/// Not compressed, so that no library's version can change a digest.
fn archive(files: &[ImageFile]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for ImageFile { path, mode, text } in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(*mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    archive.into_inner()
}
