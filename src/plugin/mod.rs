//! A plugin as data: a manifest, recordings and starting files.

pub mod digest;
pub mod document;
pub mod flows;
pub mod json;
pub mod manifest;
pub mod place;
pub mod placeholders;
pub mod recording;
pub mod source;
mod tree;
pub mod walk;

use std::collections::BTreeMap;

use bytes::Bytes;

pub use self::digest::Digest;
use self::document::Document;
use self::manifest::Parsed;
use self::manifest::assertion::Assertion;
pub use self::manifest::{MANIFEST_FILE, Manifest};
pub use self::tree::{MISSING_RECORDING, recording_path};
use crate::finding::Finding;

/// Everything that is read of one revision or folder. Build one with [`Plugin::read`].
#[derive(Clone, Debug, Default)]
pub struct Plugin {
    /// Regular files only, in the byte order of their paths.
    pub files: BTreeMap<String, PluginFile>,
    /// `None` where `plugin.toml` is missing or is not TOML; `faults` says which.
    pub parsed: Option<Parsed>,
    /// What was refused while reading.
    pub faults: Vec<Finding>,
    /// Why `Dockerfile`, though there, was not read. It is outside the tree, so only a pin answers for that.
    pub unread_dockerfile: Option<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginFile {
    pub bytes: Bytes,
    pub role: Role,
    /// Whether it is part of the tree, which is what the digest covers and the bundle copies.
    pub in_tree: bool,
}

/// Why a file is part of a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Manifest,
    /// Under `config/<service>/`: copied into the service's configuration on install.
    Starting,
    /// Named by a `fixture`, or by the older `fires_on`.
    Recording,
    Conformance,
    Targets,
    Dockerfile,
}

impl Role {
    /// Whether such a file holds what a container answered.
    pub fn is_recording(self) -> bool {
        matches!(self, Self::Recording | Self::Conformance)
    }
}

impl Plugin {
    pub fn document(&self) -> Option<&Document> {
        self.parsed.as_ref().map(|parsed| &parsed.document)
    }

    /// The typed manifest, where it fits the model.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.parsed.as_ref()?.model.as_ref().ok()
    }

    /// A text of the manifest's `[plugin]` table, whether or not the rest fits the model.
    pub fn declared(&self, key: &str) -> Option<&str> {
        self.document()?.root.get("plugin")?.get(key)?.as_str()
    }

    pub fn assertions(&self) -> Vec<Assertion<'_>> {
        let Some(Parsed { document, model: Ok(manifest) }) = &self.parsed else { return Vec::new() };
        manifest.assertions(document)
    }

    pub fn bytes(&self, path: &str) -> Option<&Bytes> {
        self.files.get(path).map(|file| &file.bytes)
    }

    pub fn tree(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.files.iter().filter(|(_, file)| file.in_tree).map(|(path, file)| (path.as_str(), &file.bytes))
    }

    pub fn manifest_digest(&self) -> Option<Digest> {
        self.bytes(MANIFEST_FILE).map(|bytes| Digest::of(bytes))
    }

    /// `None` for a tree that could not be read whole.
    pub fn tree_digest(&self) -> Option<Digest> {
        let files = self.tree().map(|(path, bytes)| (path, bytes.as_ref()));
        if self.faults.is_empty() { Some(Digest::of_listing(files)) } else { None }
    }
}
