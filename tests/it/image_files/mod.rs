//! The comparison of two images' files.

mod archives;
mod model;
mod ranking;
mod streams;

use std::collections::HashMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Mutex;

use lfreview::error::Result;
use lfreview::image::files::{Downloaded, FileComparison, LayerSource, Limits};
use lfreview::image::{Descriptor, RunConfig};
use lfreview::plugin::Digest;
use serde_json::json;

use crate::support::layer::Layer;

/// Two images, with their layers in memory.
#[derive(Default)]
struct Images {
    old: Vec<Descriptor>,
    new: Vec<Descriptor>,
    blobs: HashMap<Digest, Vec<u8>>,
    run: RunConfig,
    limits: Limits,
    /// Cancels once more than this has arrived.
    patience: Option<u64>,
    opened: Mutex<Vec<Digest>>,
}

impl Images {
    fn of(old: &[&[u8]], new: &[&[u8]]) -> Self {
        let descriptor =
            |blob: &&[u8]| serde_json::from_value(json!({"digest": Digest::of(blob), "size": blob.len()})).unwrap();
        Self {
            old: old.iter().map(descriptor).collect(),
            new: new.iter().map(descriptor).collect(),
            blobs: old.iter().chain(new).map(|blob| (Digest::of(blob), blob.to_vec())).collect(),
            ..Self::default()
        }
    }

    fn compare(&self) -> Result<FileComparison> {
        FileComparison::between(&self.old, &self.new, &self.run, self, self.limits)
    }

    fn times_opened(&self, blob: &[u8]) -> usize {
        self.opened.lock().unwrap().iter().filter(|digest| **digest == Digest::of(blob)).count()
    }
}

impl LayerSource for Images {
    fn open(&self, layer: &Descriptor) -> Result<Box<dyn Read + '_>> {
        self.opened.lock().unwrap().push(layer.digest);
        Ok(Box::new(&self.blobs[&layer.digest][..]))
    }

    fn progress(&self, downloaded: Downloaded) -> ControlFlow<()> {
        assert!(downloaded.done <= downloaded.total);
        match self.patience {
            Some(bytes) if downloaded.done > bytes => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}

/// Two images of one layer each.
fn compare(old: Layer, new: Layer) -> Result<FileComparison> {
    Images::of(&[&old.gzip()], &[&new.gzip()]).compare()
}

/// A line for each difference, in rank.
fn lines(comparison: &FileComparison) -> Vec<String> {
    comparison.files.iter().map(|file| format!("{:?} {} {}", file.category, file.path, file.summary())).collect()
}
