//! An image in its place in the catalogue, and beside the one that it replaces.

use super::{Build, Image, Reference, Tagged};
use crate::plugin::document::Spot;
use crate::plugin::{MANIFEST_FILE, Plugin};

/// An image as a plugin's manifest or the bundle's `[fence]` pins it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PinnedImage {
    /// The id of the service that runs it, or `fence`.
    pub service: String,
    pub reference: Reference,
    /// The base that the manifest declares, as an image's name and a release.
    pub built_on: Option<(String, String)>,
    pub file: &'static str,
    /// Its table in that file, such as `service[pear]`.
    pub table: String,
    /// Of its digest.
    pub line: u32,
}

impl PinnedImage {
    /// The images of a plugin's services. One whose name or digest is malformed is left to the schema's checks.
    ///
    /// This reads the document, since the pinned judge may pass a manifest that is newer than the typed model.
    pub fn all_in(plugin: &Plugin) -> Vec<Self> {
        let Some(document) = plugin.document() else { return Vec::new() };
        document.top().key("service").items().filter_map(Self::of_service).collect()
    }

    fn of_service(service: Spot<'_>) -> Option<Self> {
        let text = |table: Spot<'_>, key: &str| Some(table.key(key).as_str()?.to_owned());
        let (id, base) = (text(service, "id")?, service.key("built_on"));
        let reference = Reference {
            repository: text(service, "image")?.parse().ok()?,
            digest: text(service, "digest")?.parse().ok()?,
            tag: text(service, "tag").unwrap_or_default(),
        };
        Some(Self {
            table: format!("service[{id}]"),
            service: id,
            reference,
            built_on: text(base, "image").zip(text(base, "release")),
            file: MANIFEST_FILE,
            line: service.key("digest").line(),
        })
    }
}

/// A new or changed image that its registry has given, and what it replaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImagePair {
    pub pinned: PinnedImage,
    pub new: Image,
    pub tagged: Tagged,
    /// `None` for a new service.
    pub replaces: Option<Reference>,
    /// `None` too where the image that it replaces could not be read.
    pub old: Option<Image>,
}

impl ImagePair {
    /// Each new build, with the old one for the same platform. Two for one platform are matched in order.
    pub fn builds(&self) -> Vec<(Option<&Build>, &Build)> {
        let mut unmatched: Vec<&Build> = self.old.iter().flat_map(|old| &old.builds).collect();
        let mut pairs = Vec::new();
        for new in &self.new.builds {
            let twin = unmatched.iter().position(|old| old.platform.to_string() == new.platform.to_string());
            pairs.push((twin.map(|index| unmatched.remove(index)), new));
        }
        pairs
    }

    /// The page that compares the two commits that the images say they were built from, if they name one repository.
    pub fn comparison_link(&self) -> Option<String> {
        let (old, new) = (&self.old.as_ref()?.main_build()?.claims, &self.new.main_build()?.claims);
        let (source, from, to) = (new.source.as_ref()?, old.commit()?, new.commit()?);
        let is_plain = source.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/._-~".contains(&byte));
        if old.source != new.source || from == to || !source.starts_with("https://") || !is_plain {
            return None;
        }
        let page = if source.starts_with("https://gitlab.") { "-/compare" } else { "compare" };
        Some(format!("{source}/{page}/{from}...{to}"))
    }
}
