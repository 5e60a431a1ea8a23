//! Which files differ between two images. Layers are read as streams, and nothing is written to disk.
//!
//! The layers that only one image has are read first. The base that both share is read once, and only if it could
//! hold the other side of a difference. Text is kept on a guess while it streams past, and a layer is read again
//! only for changed text that was not kept.

mod archive;
mod difference;
mod file;
mod packages;
mod paths;
mod stream;
mod texts;
mod tree;
mod wording;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;

use serde::Serialize;

use self::archive::Member;
pub use self::difference::{Category, FileDifference, Version};
pub use self::file::{File, Kind};
use self::packages::Packages;
pub use self::packages::{PackageChange, PackageMove};
use self::stream::{Selection, Streams};
use self::texts::Texts;
use self::tree::Tree;
use super::{Descriptor, RunConfig};
use crate::error::{Error, Result};
use crate::limits::MIB;
use crate::plugin::Digest;
use crate::text::size;

const GIB: u64 = 1024 * MIB;

/// Each is well above what real images need. Past one, the comparison is refused.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of one image. Docker runs no more than 127.
    pub layers: usize,
    /// Of one image, as its registry stores it.
    pub download: u64,
    /// In all the layers that are read.
    pub files: usize,
    /// Of those files' names, link targets and attributes.
    pub header_bytes: u64,
    /// Of all the layers that are read, once decompressed.
    pub expanded: u64,
    /// One layer may expand to `free_expansion`, and this many times its own size beyond that.
    pub expansion: u64,
    pub free_expansion: u64,
    /// How much text is kept to show. Past this a changed file is still listed, without its lines.
    pub text: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            layers: 256,
            download: 16 * GIB,
            files: 2_000_000,
            header_bytes: 256 * MIB,
            expanded: 64 * GIB,
            expansion: 200,
            free_expansion: GIB,
            text: 16 * MIB,
        }
    }
}

/// How many of the layers' bytes have arrived. `total` grows when further layers turn out to be needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Downloaded {
    pub done: u64,
    pub total: u64,
}

impl fmt::Display for Downloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", size(self.done), size(self.total))
    }
}

/// Where layers come from, and who is waiting for them.
pub trait LayerSource: Sync {
    /// The stream must fail at its end if its bytes are not the layer's digest. It is always read to its end.
    fn open(&self, layer: &Descriptor) -> Result<Box<dyn Read + '_>>;

    /// Called many times a second, from several threads. `Break` cancels the comparison.
    fn progress(&self, downloaded: Downloaded) -> ControlFlow<()>;
}

/// Everything that differs between the files of two images, for one platform.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FileComparison {
    /// By category, and then by path.
    pub files: Vec<FileDifference>,
    /// From the images' own package databases, so the publisher's word.
    pub packages: Vec<PackageChange>,
    /// How many files differ in nothing but their time.
    pub only_timestamps: usize,
    pub downloaded_bytes: u64,
}

impl FileComparison {
    /// Compares two stacks of layers, each from the bottom up. `run` says what the new image starts.
    pub fn between(
        old: &[Descriptor],
        new: &[Descriptor],
        run: &RunConfig,
        source: &dyn LayerSource,
        limits: Limits,
    ) -> Result<Self> {
        check_size(old, limits)?;
        check_size(new, limits)?;
        let streams = Streams::new(source, limits);
        let texts = Texts::new(limits.text);
        let (listings, unread) = list_needed_layers(old, new, &streams, &texts)?;
        let (old, new) = (&old[unread..], &new[unread..]);

        let old_tree = Tree::of(listings.of(old), limits.files)?;
        let new_tree = Tree::of(listings.of(new), limits.files)?;
        let packages = Packages::between(&old_tree, &new_tree, &texts);
        let (mut files, only_timestamps) = difference::between(&old_tree, &new_tree, &packages, run, &texts);
        let packages = packages.changes;
        drop((old_tree, new_tree));

        let missing = texts.keep_only(files.iter().flat_map(FileDifference::texts_to_show));
        let holders = listings.holding(&missing, old.iter().chain(new));
        drop(listings);
        streams.reread(&holders, &missing, &texts)?;
        for file in &mut files {
            file.attach_texts(&texts);
        }
        Ok(Self { files, packages, only_timestamps, downloaded_bytes: streams.downloaded().done })
    }

    /// The differences of each category that has any, the most telling first.
    pub fn by_category(&self) -> impl Iterator<Item = (Category, &[FileDifference])> {
        self.files.chunk_by(|a, b| a.category == b.category).map(|files| (files[0].category, files))
    }
}

/// Also gives how many of the lowest layers were left unread.
fn list_needed_layers(
    old: &[Descriptor],
    new: &[Descriptor],
    streams: &Streams<'_>,
    texts: &Texts,
) -> Result<(Listings, usize)> {
    let shared = old.iter().zip(new).take_while(|(old, new)| old.digest == new.digest).count();
    let (base, old, new) = (&old[..shared], &old[shared..], &new[shared..]);
    let mut listings = Listings::default();
    listings.0.extend(streams.list(&listings.lacking(old.iter().chain(new)), &Selection::Everything, texts)?);
    if shared == 0 {
        return Ok((listings, 0));
    }
    let selection = if listings.0.values().any(|layer| tree::links_downwards(layer)) {
        Selection::Everything
    } else if tree::covered(&listings.of(old)) == tree::covered(&listings.of(new)) {
        return Ok((listings, shared));
    } else {
        Selection::beneath(listings.0.values().flatten())
    };
    let base = streams.list(&listings.lacking(base), &selection, texts)?;
    listings.0.extend(base);
    Ok((listings, 0))
}

/// The members of each layer that has been read, by the layer's digest.
#[derive(Default)]
struct Listings(HashMap<Digest, Vec<Member>>);

impl Listings {
    fn of(&self, layers: &[Descriptor]) -> Vec<&[Member]> {
        layers.iter().map(|layer| &*self.0[&layer.digest]).collect()
    }

    /// The layers not yet read, each once.
    fn lacking<'a>(&self, layers: impl IntoIterator<Item = &'a Descriptor>) -> Vec<&'a Descriptor> {
        let mut seen = BTreeSet::from_iter(self.0.keys());
        layers.into_iter().filter(|layer| seen.insert(&layer.digest)).collect()
    }

    /// Layers that hold all of `contents` between them, preferring small ones.
    fn holding<'a>(
        &self,
        contents: &HashSet<Digest>,
        layers: impl Iterator<Item = &'a Descriptor>,
    ) -> Vec<&'a Descriptor> {
        let mut missing = contents.clone();
        let mut layers: Vec<_> = layers.collect();
        layers.sort_by_key(|layer| layer.size);
        layers.retain(|layer| {
            let before = missing.len();
            for member in &self.0[&layer.digest] {
                if let Some((_, Some(digest))) = member.content() {
                    missing.remove(&digest);
                }
            }
            missing.len() < before
        });
        layers
    }
}

fn check_size(layers: &[Descriptor], limits: Limits) -> Result<()> {
    if layers.len() > limits.layers {
        return Err(over_limit(format!("an image has {} layers, over the limit of {}", layers.len(), limits.layers)));
    }
    let bytes = layers.iter().fold(0_u64, |sum, layer| sum.saturating_add(layer.size));
    if bytes > limits.download {
        return Err(over_limit(format!("an image is {}, over the limit of {}", size(bytes), size(limits.download))));
    }
    Ok(())
}

fn too_many_files(limit: usize) -> Error {
    over_limit(format!("the images hold more than the limit of {limit} files"))
}

fn over_limit(message: String) -> Error {
    Error::refused(message).hint("No ordinary image comes near this. Ask its publisher why this one does.")
}
