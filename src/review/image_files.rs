//! Compares the files inside each image that a review changes. It downloads layers, so it is done only on request.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Lookup, Review};
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::image::files::{Downloaded, FileComparison, FileDifference, LayerSource, Limits};
use crate::image::{Build, Descriptor, ImagePair, Platform, Unavailable};
use crate::plugin::Digest;
use crate::registry::Registries;
use crate::tools::Cancel;

/// How often progress is told.
const PROGRESS_STEP: Duration = Duration::from_millis(100);

/// How the files of one service's image change, on one platform or on several that have the same layers.
#[derive(Clone, Debug, Serialize)]
pub struct ImageFiles {
    pub service: String,
    pub platforms: Vec<Platform>,
    /// `None` where there is no old image for these platforms, so that every file is new.
    pub from: Option<Digest>,
    pub to: Digest,
    #[serde(flatten)]
    pub comparison: FileComparison,
}

/// What to compare, and who is waiting for it.
pub struct FilesRequest<'a> {
    /// Such as `linux/arm64`. `None` is every platform that lemonfiber runs on.
    pub platform: Option<&'a str>,
    /// Told what is being read, and how much of it has arrived.
    pub on_progress: &'a (dyn Fn(String) + Sync),
    pub cancel: Cancel,
}

impl ImageFiles {
    /// Empty if the review changes no image. It is an error if one that it changes could not be read.
    pub fn of(review: &Review, registries: &Registries, request: &FilesRequest<'_>) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for pair in pairs_of(review)? {
            for (old, new, platforms) in distinct_builds(pair, request.platform)? {
                let name = format!("{}'s image for {}", pair.pinned.service, new.platform);
                let source = RegistryLayers { registries, pair, name: &name, request, last_told: Mutex::default() };
                let comparison =
                    FileComparison::between(layers(old), &new.layers, &new.config.run, &source, Limits::default());
                all.push(Self {
                    service: pair.pinned.service.clone(),
                    platforms,
                    from: old.and(pair.replaces.as_ref()).map(|old| old.digest),
                    to: pair.new.reference.digest,
                    comparison: comparison.map_err(|error| error.about(&name))?,
                });
            }
        }
        Ok(all)
    }

    /// Names one of its files among all the files of a review: `pear (amd64):/etc/passwd`.
    pub fn name_of(&self, file: &FileDifference) -> String {
        let architectures: Vec<_> =
            self.platforms.iter().map(|platform| platform.to_string().replace("linux/", "")).collect();
        format!("{} ({}):{}", self.service, architectures.join(", "), file.path)
    }
}

fn pairs_of(review: &Review) -> Result<&[ImagePair]> {
    let images = &review.evidence.images;
    if images.lookup == Lookup::LeftOut && !images.changed.is_empty() {
        return Err(Error::undecided("the files of an image cannot be compared without asking its registry")
            .hint("Run lfreview with --images."));
    }
    let fault = review.verdict.findings.iter().find(|finding| finding.stage == Stage::Image && finding.blocks());
    let is_read = |pair: &ImagePair| pair.old.is_some() || pair.replaces.is_none();
    match fault {
        Some(fault) if images.pairs.iter().filter(|pair| is_read(pair)).count() < images.changed.len() => {
            Err(fault.clone().into())
        }
        _ => Ok(&images.pairs),
    }
}

/// An old and a new build, with the platforms that have just those layers and are started the same way.
type Builds<'a> = (Option<&'a Build>, &'a Build, Vec<Platform>);

fn distinct_builds<'a>(pair: &'a ImagePair, wanted: Option<&str>) -> Result<Vec<Builds<'a>>> {
    let mut distinct: Vec<Builds<'_>> = Vec::new();
    for (old, new) in pair.builds() {
        if !wanted.map_or(new.platform.is_supported(), |wanted| new.platform.is(wanted)) {
            continue;
        }
        let twin = distinct.iter_mut().find(|(other_old, other, _)| {
            layers(*other_old) == layers(old) && other.layers == new.layers && other.config.run == new.config.run
        });
        match twin {
            Some((.., platforms)) => platforms.push(new.platform.clone()),
            None => distinct.push((old, new, vec![new.platform.clone()])),
        }
    }
    if distinct.is_empty() {
        let wanted = wanted.map_or(Platform::SUPPORTED.join(" or "), str::to_owned);
        return Err(Error::refused(format!("{}'s image has no build for {wanted}", pair.pinned.service))
            .hint("Ask its publisher to build one."));
    }
    Ok(distinct)
}

fn layers(build: Option<&Build>) -> &[Descriptor] {
    build.map_or(&[], |build| &build.layers)
}

struct RegistryLayers<'a> {
    registries: &'a Registries,
    pair: &'a ImagePair,
    name: &'a str,
    request: &'a FilesRequest<'a>,
    last_told: Mutex<Option<Instant>>,
}

impl LayerSource for RegistryLayers<'_> {
    fn open(&self, layer: &Descriptor) -> Result<Box<dyn Read + '_>> {
        // The old image may be in another repository, which alone has its layers.
        let is_new = self.pair.new.builds.iter().flat_map(|build| &build.layers).any(|new| new.digest == layer.digest);
        let image = match &self.pair.old {
            Some(old) if !is_new => old,
            _ => &self.pair.new,
        };
        match self.registries.open_blob(&image.reference.repository, layer) {
            Ok(blob) => Ok(Box::new(blob)),
            Err(Unavailable::NoAnswer(why)) => {
                Err(Error::undecided(why).hint("Try again when the registry can be asked."))
            }
            Err(why) => Err(Error::refused(why.to_string()).hint("Ask the image's publisher to push it again.")),
        }
    }

    fn progress(&self, downloaded: Downloaded) -> ControlFlow<()> {
        if let Ok(mut last_told) = self.last_told.try_lock()
            && last_told.is_none_or(|then| then.elapsed() >= PROGRESS_STEP)
        {
            *last_told = Some(Instant::now());
            (self.request.on_progress)(format!("reading {}: {downloaded}", self.name));
        }
        if self.request.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
