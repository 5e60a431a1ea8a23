//! A stand-in for public image registries, written from the OCI distribution and image specifications.
//!
//! It is reached through a rewrite of `https://`, so each path starts with a host. Like Docker Hub and ghcr.io it wants
//! a token for each repository from another host, hides a manifest whose type is not accepted, and redirects blobs
//! to a store that refuses a token.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::http::{Request, Response};

pub const OCI_INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const DOCKER_INDEX: &str = "application/vnd.docker.distribution.manifest.list.v2+json";
pub const DOCKER_MANIFEST: &str = "application/vnd.docker.distribution.manifest.v2+json";
pub const SIGSTORE_BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";

/// An image to push.
#[derive(Clone, Debug)]
pub struct ImageSpec {
    /// Each `os/architecture`, with the `config` member of its configuration.
    pub platforms: Vec<(&'static str, Value)>,
    /// Each as it is served: a tar archive, plain, gzip or zstd.
    pub layers: Vec<Vec<u8>>,
    pub created: &'static str,
    /// For an SBOM: each package's name and version.
    pub packages: Option<Vec<(&'static str, &'static str)>>,
    /// For provenance: the base image, as `name@tag`.
    pub base: Option<&'static str>,
    /// Docker's media types in place of OCI's.
    pub docker_types: bool,
}

impl Default for ImageSpec {
    fn default() -> Self {
        let labels = json!({"org.opencontainers.image.source": "https://forge.example/orchard/app"});
        let run = json!({"User": "1000", "Entrypoint": ["/app"], "Env": ["PATH=/bin"], "Labels": labels});
        Self {
            platforms: vec![("linux/amd64", run.clone()), ("linux/arm64", run)],
            layers: vec![vec![0; 1024]],
            created: "2026-01-05T12:00:00Z",
            packages: None,
            base: None,
            docker_types: false,
        }
    }
}

impl ImageSpec {
    /// Sets one member of `config`, such as `User`, on every platform.
    pub fn with(mut self, member: &str, value: Value) -> Self {
        for (_, run) in &mut self.platforms {
            run[member] = value.clone();
        }
        self
    }

    /// Sets `org.opencontainers.image.<name>` on every platform.
    pub fn labelled(mut self, name: &str, value: &str) -> Self {
        for (_, run) in &mut self.platforms {
            run["Labels"][format!("org.opencontainers.image.{name}")] = value.into();
        }
        self
    }
}

/// Its clones share one store.
#[derive(Clone, Default)]
pub struct Registry(Arc<Mutex<State>>);

/// A repository is named with its host, as in `registry.example/orchard/pear`.
#[derive(Default)]
pub struct State {
    /// By repository and tag or digest: the media type and the bytes.
    pub manifests: HashMap<(String, String), (String, Vec<u8>)>,
    /// By digest.
    pub blobs: HashMap<String, Vec<u8>>,
    referrers: HashMap<(String, String), Vec<Value>>,
    /// Without it, referrers are kept under a tag, as on ghcr.io.
    pub has_referrers_api: bool,
    /// Raising it makes every token so far expire.
    pub token_generation: u32,
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

impl Registry {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Pushes an index under a tag, and returns its digest.
    pub fn push(&self, repository: &str, tag: &str, image: &ImageSpec) -> String {
        let (index_type, manifest_type) =
            if image.docker_types { (DOCKER_INDEX, DOCKER_MANIFEST) } else { (OCI_INDEX, OCI_MANIFEST) };
        let (layers, diff_ids): (Vec<_>, Vec<_>) = image.layers.iter().map(|layer| self.put_layer(layer)).unzip();
        let mut entries = Vec::new();
        for (platform, run) in &image.platforms {
            let (os, architecture) = platform.split_once('/').unwrap();
            let config = json!({
                "os": os, "architecture": architecture, "created": image.created, "config": run,
                "rootfs": {"type": "layers", "diff_ids": diff_ids},
            });
            let config = self.put_blob("application/vnd.oci.image.config.v1+json", config.to_string().as_bytes());
            let manifest = json!({"schemaVersion": 2, "mediaType": manifest_type, "config": config, "layers": layers});
            let mut entry = self.put_manifest(repository, None, &manifest);
            entry["platform"] = json!({"os": os, "architecture": architecture});
            let attestations = self.put_attestations(repository, entry["digest"].as_str().unwrap(), image);
            entries.push(entry);
            entries.extend(attestations);
        }
        let index = json!({"schemaVersion": 2, "mediaType": index_type, "manifests": entries});
        self.put_manifest(repository, Some(tag), &index)["digest"].as_str().unwrap().to_owned()
    }

    /// Pushes an artifact that refers to `subject`.
    pub fn attach(&self, repository: &str, subject: &str, media_type: &str, content: &[u8]) {
        let descriptor = self.put_artifact(repository, None, &[self.put_blob(media_type, content)]);
        let mut state = self.state();
        let listed = state.referrers.entry((repository.into(), subject.into())).or_default();
        listed.push(descriptor);
        let index = json!({"schemaVersion": 2, "mediaType": OCI_INDEX, "manifests": listed});
        if !state.has_referrers_api {
            drop(state);
            self.put_manifest(repository, Some(&subject.replace(':', "-")), &index);
        }
    }

    /// Returns its descriptor.
    pub fn put_blob(&self, media_type: &str, bytes: &[u8]) -> Value {
        let digest = digest_of(bytes);
        self.state().blobs.insert(digest.clone(), bytes.to_vec());
        json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
    }

    /// Returns its descriptor.
    pub fn put_manifest(&self, repository: &str, tag: Option<&str>, manifest: &Value) -> Value {
        let (media_type, bytes) = (manifest["mediaType"].as_str().unwrap(), manifest.to_string().into_bytes());
        let digest = digest_of(&bytes);
        for name in tag.into_iter().chain([digest.as_str()]) {
            self.state().manifests.insert((repository.into(), name.into()), (media_type.into(), bytes.clone()));
        }
        json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
    }

    /// A manifest with an empty configuration. Returns its descriptor.
    pub fn put_artifact(&self, repository: &str, tag: Option<&str>, layers: &[Value]) -> Value {
        let config = self.put_blob("application/vnd.oci.empty.v1+json", b"{}");
        let manifest = json!({"schemaVersion": 2, "mediaType": OCI_MANIFEST, "config": config, "layers": layers});
        self.put_manifest(repository, tag, &manifest)
    }

    /// Returns its descriptor, and its digest once decompressed.
    fn put_layer(&self, layer: &[u8]) -> (Value, String) {
        let (suffix, plain) = match layer {
            [0x1f, 0x8b, ..] => ("+gzip", streamed_digest(flate2::read::MultiGzDecoder::new(layer))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => ("+zstd", streamed_digest(zstd::Decoder::new(layer).unwrap())),
            _ => ("", digest_of(layer)),
        };
        (self.put_blob(&format!("application/vnd.oci.image.layer.v1.tar{suffix}"), layer), plain)
    }

    /// As BuildKit stores them. Returns the index's entry.
    fn put_attestations(&self, repository: &str, subject: &str, image: &ImageSpec) -> Option<Value> {
        let mut predicates = Vec::new();
        if let Some(packages) = &image.packages {
            let describe = |(name, version): &(&str, &str)| {
                let link =
                    json!({"referenceType": "purl", "referenceLocator": format!("pkg:apk/alpine/{name}@{version}")});
                json!({"name": name, "versionInfo": version, "externalRefs": [link]})
            };
            let packages: Vec<_> = packages.iter().map(describe).collect();
            predicates.push(("https://spdx.dev/Document", json!({"packages": packages})));
        }
        if let Some(base) = image.base {
            let inputs = json!({"resolvedDependencies": [{"uri": format!("pkg:docker/{base}")}]});
            predicates.push(("https://slsa.dev/provenance/v1", json!({"buildDefinition": inputs})));
        }
        if predicates.is_empty() {
            return None;
        }
        let mut layers = Vec::new();
        for (kind, predicate) in predicates {
            let subjects = json!([{"name": "_", "digest": {"sha256": subject.trim_start_matches("sha256:")}}]);
            let statement = json!({"predicateType": kind, "subject": subjects, "predicate": predicate});
            layers.push(self.put_blob("application/vnd.in-toto+json", statement.to_string().as_bytes()));
        }
        let mut entry = self.put_artifact(repository, None, &layers);
        entry["platform"] = json!({"os": "unknown", "architecture": "unknown"});
        entry["annotations"] =
            json!({"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": subject});
        Some(entry)
    }

    /// `None` for a request that is not meant for a registry.
    pub fn answer(&self, request: &Request) -> Option<Response> {
        let mut response = self.state().answer(request)?;
        if request.method == "HEAD" {
            response.body.clear();
        }
        Some(response)
    }
}

impl State {
    fn answer(&self, request: &Request) -> Option<Response> {
        let url = url::Url::parse(&format!("https:/{}", request.path)).ok()?;
        let (host, path) = (url.host_str()?, url.path());
        match host {
            "auth.example" => {
                let (_, scope) = url.query_pairs().find(|(name, _)| name == "scope")?;
                return Some(Response::new(200, json!({"token": self.token_for(&scope)}).to_string()));
            }
            "store.example" if request.header("authorization").is_some() => return Some(error(400, "UNSUPPORTED")),
            "store.example" => {
                let blob = self.blobs.get(&path[1..]);
                return Some(blob.map_or_else(|| error(404, "BLOB_UNKNOWN"), |blob| Response::new(200, blob.clone())));
            }
            _ => {}
        }
        let mut parts = path.strip_prefix("/v2/")?.rsplitn(3, '/');
        let (reference, kind, name) =
            (parts.next()?, parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let scope = format!("repository:{name}:pull");
        if request.header("authorization") != Some(&format!("Bearer {}", self.token_for(&scope))) {
            let challenge = format!(r#"Bearer realm="https://auth.example/token",service="{host}",scope="{scope}""#);
            return Some(error(401, "UNAUTHORIZED").header("WWW-Authenticate", challenge));
        }
        let key = (format!("{host}/{name}"), reference.to_owned());
        Some(match kind {
            "manifests" => match self.manifests.get(&key) {
                Some((media_type, bytes))
                    if request.header("accept").is_some_and(|types| types.contains(media_type)) =>
                {
                    Response::new(200, bytes.clone())
                        .header("Content-Type", media_type)
                        .header("Docker-Content-Digest", digest_of(bytes))
                }
                _ => error(404, "MANIFEST_UNKNOWN"),
            },
            "blobs" => Response::new(307, "").header("Location", format!("https://store.example/{reference}")),
            "referrers" if self.has_referrers_api => {
                // One to a page, so that every client has to follow the link.
                let listed = self.referrers.get(&key).map_or(&[][..], Vec::as_slice);
                let at = url.query().map_or(0, |query| query.trim_start_matches("page=").parse().unwrap());
                let index =
                    json!({"schemaVersion": 2, "mediaType": OCI_INDEX, "manifests": Vec::from_iter(listed.get(at))});
                let page = Response::new(200, index.to_string()).header("Content-Type", OCI_INDEX);
                if at + 1 < listed.len() {
                    page.header("Link", format!(r#"<{path}?page={}>; rel="next""#, at + 1))
                } else {
                    page
                }
            }
            _ => error(404, "UNSUPPORTED"),
        })
    }

    fn token_for(&self, scope: &str) -> String {
        hex::encode(format!("{} {scope}", self.token_generation))
    }
}

fn error(status: u16, code: &str) -> Response {
    Response::new(status, json!({"errors": [{"code": code, "message": code}]}).to_string())
}

fn streamed_digest(mut stream: impl std::io::Read) -> String {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        hasher.update(&buffer[..count]);
    }
    format!("sha256:{}", hex::encode(hasher.finalize()))
}
