//! Asks image registries, anonymously, by the distribution protocol. Nothing is believed that its digest does not cover.

mod attached;
mod blob;
mod cache;
mod protocol;
mod reader;
mod tokens;

use std::path::Path;

use self::cache::Cache;
pub use self::cache::{MOST_CACHED_BYTES, cached_bytes};
use self::reader::Reader;
use self::tokens::Tokens;
use crate::http::Client;
use crate::image::{Document, Image, Reference, Tagged, Unavailable, is_tag};

/// Every registry, behind one cache. Many threads may ask at once.
pub struct Registries {
    http: Client,
    tokens: Tokens,
    cache: Cache,
    /// Answer from the cache alone.
    offline: bool,
}

impl Registries {
    pub fn new(http: Client, cache_folder: &Path, offline: bool) -> Self {
        Self { http, tokens: Tokens::default(), cache: Cache::new(cache_folder), offline }
    }

    /// The pinned index or manifest alone, which the registry must hold now. It takes one request.
    pub fn document(&self, reference: &Reference) -> Result<Document, Unavailable> {
        Reader::new(self, &reference.repository).pinned(reference.digest)
    }

    /// Everything about an image but its layers.
    pub fn image(&self, reference: &Reference) -> Result<Image, Unavailable> {
        Reader::new(self, &reference.repository).image(reference)
    }

    /// What the reference's tag names now. The catalogue writes a release without its `v`, so both are tried.
    pub fn tagged(&self, reference: &Reference) -> Result<Tagged, Unavailable> {
        let Reference { repository, digest, tag } = reference;
        let reader = Reader::new(self, repository);
        let mut spellings = vec![tag.clone()];
        if tag.starts_with(|first: char| first.is_ascii_digit()) {
            spellings.push(format!("v{tag}"));
        }
        for spelling in spellings.iter().filter(|spelling| is_tag(spelling)) {
            if let Some(named) = reader.resolve(spelling)? {
                return Ok(if named == *digest { Tagged::Same } else { Tagged::Other(named) });
            }
        }
        Ok(Tagged::Absent)
    }
}
