//! Reads one image: its index, then each platform's manifest, configuration and statements, side by side.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Registries;
use super::attached::Attached;
use crate::http::Method;
use crate::image::{
    Annotations, Build, Claims, Config, Descriptor, Document, Image, Index, Manifest, Reference, Repository,
    STATEMENT_TYPE, Statement, Unavailable,
};
use crate::limits::{self, MIB};
use crate::parallel;
use crate::plugin::Digest;

/// How many parts of one kind are asked for at a time.
pub(super) const AT_ONCE: usize = 8;

/// One reading of one image, which may take only so many bytes in all. Every request to a registry goes through one.
pub(super) struct Reader<'a> {
    pub(super) registries: &'a Registries,
    pub(super) repository: &'a Repository,
    bytes_read: AtomicU64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(registries: &'a Registries, repository: &'a Repository) -> Self {
        Self { registries, repository, bytes_read: AtomicU64::new(0) }
    }

    /// Being cached does not show that the registry still has it, so the registry is asked either way.
    pub(super) fn pinned(&self, digest: Digest) -> Result<Document, Unavailable> {
        let Self { registries, repository, .. } = self;
        if !registries.offline
            && registries.cache.content(repository, digest).is_some()
            && self.ask(Method::HEAD, &format!("manifests/{digest}"), 0)?.is_none()
        {
            registries.cache.forget_content(repository, digest);
            return Err(self.missing(digest));
        }
        self.document(digest)
    }

    pub(super) fn image(&self, reference: &Reference) -> Result<Image, Unavailable> {
        let digest = reference.digest;
        let (builds, attached) = parallel::both(|| self.builds(digest), || self.attached_to_image(digest));
        let (mut builds, Attached { signatures, topics }) = (builds?, attached?);
        for build in &mut builds {
            build.attested.extend(topics.iter().cloned());
        }
        Ok(Image { reference: reference.clone(), builds, signatures })
    }

    fn builds(&self, digest: Digest) -> Result<Vec<Build>, Unavailable> {
        let index = match self.pinned(digest)? {
            Document::Index(index) => index,
            Document::Manifest(manifest) => return Ok(vec![self.build(digest, manifest)?]),
        };
        let entries: Vec<_> = index.runnable().collect();
        at_most(limits::IMAGE_PLATFORMS, entries.len(), "platforms")?;
        parallel::map(&entries, AT_ONCE, |entry| self.build_in(&index, entry)).into_iter().collect()
    }

    /// A platform's image, with what the index and the registry add to it.
    fn build_in(&self, index: &Index, entry: &Descriptor) -> Result<Build, Unavailable> {
        let read_image = || {
            let manifest = self.listed_manifest(entry)?;
            let annotations = manifest.annotations.clone();
            Ok::<_, Unavailable>((self.build(entry.digest, manifest)?, annotations))
        };
        let read_attestations = || {
            // Statements can be large, and Docker Hub counts each manifest, so other platforms' are left unread.
            if !entry.platform.as_ref().is_some_and(|platform| platform.is_supported()) {
                return (Ok(Vec::new()), Ok(Attached::default()));
            }
            parallel::both(|| self.statements(index, entry.digest), || self.attached(entry.digest))
        };
        let (image, (statements, attached)) = parallel::both(read_image, read_attestations);
        let ((mut build, annotations), statements, attached) = (image?, statements?, attached?);

        (build.signatures, build.attested) = (attached.signatures, attached.topics);
        let mut provenance = None;
        for statement in statements {
            build.attested.insert(statement.topic());
            match statement {
                Statement::Provenance(stated) => provenance = Some(stated),
                Statement::Sbom(packages) => build.packages.get_or_insert_default().extend(packages),
                Statement::Other(_) => {}
            }
        }
        // Labels come last, because an image inherits its base's labels and not its annotations.
        let places: [&Annotations; 4] =
            [&annotations, &entry.annotations, &index.annotations, &build.config.run.labels];
        build.claims = Claims::gather(&places, provenance.as_ref());
        if let Some(platform) = &entry.platform {
            build.platform = platform.clone();
        }
        Ok(build)
    }

    /// As far as a manifest and its configuration tell.
    fn build(&self, digest: Digest, manifest: Manifest) -> Result<Build, Unavailable> {
        let config = Config::parse(&self.blob(&manifest.config, limits::IMAGE_DOCUMENT)?)
            .map_err(|why| Unavailable::Unreadable(format!("its configuration cannot be read: {why}")))?;
        Ok(Build {
            platform: config.platform.clone(),
            digest,
            claims: Claims::gather(&[&manifest.annotations, &config.run.labels], None),
            config,
            layers: manifest.layers,
            attested: [].into(),
            packages: None,
            signatures: Vec::new(),
        })
    }

    /// BuildKit's statements about one manifest of the index.
    fn statements(&self, index: &Index, subject: Digest) -> Result<Vec<Statement>, Unavailable> {
        let Some(entry) = index.entries.iter().find(|entry| entry.attests() == Some(subject)) else {
            return Ok(Vec::new());
        };
        let mut layers = self.listed_manifest(entry)?.layers;
        layers.retain(|layer| layer.media_type == STATEMENT_TYPE);
        at_most(limits::IMAGE_STATEMENTS, layers.len(), "statements about one platform")?;
        let read = |layer: &Descriptor| Ok(Statement::parse(&self.blob(layer, limits::IMAGE_STATEMENT)?, &subject));
        parallel::map(&layers, AT_ONCE, read).into_iter().filter_map(Result::transpose).collect()
    }

    pub(super) fn document(&self, digest: Digest) -> Result<Document, Unavailable> {
        let bytes = self.content("manifests", digest, limits::IMAGE_DOCUMENT)?;
        self.spend(bytes.len() as u64)?;
        Document::parse(&bytes)
            .map_err(|why| Unavailable::Unreadable(format!("{} cannot be read: {why}", short(digest))))
    }

    pub(super) fn manifest(&self, digest: Digest) -> Result<Manifest, Unavailable> {
        as_manifest(digest, self.document(digest)?)
    }

    /// Cleaning untagged manifests out of a registry can take these, and leave their index.
    fn listed_manifest(&self, entry: &Descriptor) -> Result<Manifest, Unavailable> {
        as_manifest(entry.digest, self.pinned(entry.digest)?)
    }

    pub(super) fn blob(&self, blob: &Descriptor, most_bytes: u64) -> Result<Vec<u8>, Unavailable> {
        if blob.size > most_bytes {
            let (name, limit) = (short(blob.digest), most_bytes / MIB);
            return Err(Unavailable::Unreadable(format!("{name} is over the limit of {limit} MiB")));
        }
        self.spend(blob.size)?;
        self.content("blobs", blob.digest, blob.size)
    }

    /// The bytes that have this digest, from the cache or else the registry.
    fn content(&self, kind: &str, digest: Digest, most_bytes: u64) -> Result<Vec<u8>, Unavailable> {
        let Self { registries, repository, .. } = self;
        if let Some(bytes) = registries.cache.content(repository, digest) {
            return Ok(bytes);
        }
        let response = self.ask(Method::GET, &format!("{kind}/{digest}"), most_bytes)?;
        let bytes = response.ok_or_else(|| self.missing(digest))?.body;
        if Digest::of(&bytes) != digest {
            return Err(wrong_bytes(repository, digest));
        }
        registries.cache.keep_content(repository, digest, &bytes);
        Ok(bytes)
    }

    fn spend(&self, bytes: u64) -> Result<(), Unavailable> {
        if self.bytes_read.fetch_add(bytes, Ordering::Relaxed) + bytes > limits::IMAGE_METADATA {
            let limit = limits::IMAGE_METADATA / MIB;
            let why = format!("its manifests and statements are over the limit of {limit} MiB");
            return Err(Unavailable::Unreadable(why));
        }
        Ok(())
    }

    pub(super) fn missing(&self, digest: Digest) -> Unavailable {
        Unavailable::Missing(format!("{} does not have {}", self.repository, short(digest)))
    }
}

fn as_manifest(digest: Digest, document: Document) -> Result<Manifest, Unavailable> {
    match document {
        Document::Manifest(manifest) => Ok(manifest),
        Document::Index(_) => Err(Unavailable::Unreadable(format!("{} is an index within an index", short(digest)))),
    }
}

pub(super) fn wrong_bytes(repository: &Repository, digest: Digest) -> Unavailable {
    Unavailable::WrongBytes(format!("what {} sent for {} has another digest", repository.registry(), short(digest)))
}

fn short(digest: Digest) -> String {
    format!("sha256:{:.12}", digest.hex())
}

fn at_most(limit: usize, count: usize, things: &str) -> Result<(), Unavailable> {
    if count > limit {
        return Err(Unavailable::Unreadable(format!("it has {count} {things}, and the limit is {limit}")));
    }
    Ok(())
}
