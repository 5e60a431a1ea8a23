//! Downloads and decompresses layers side by side, within the limits.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use flate2::bufread::MultiGzDecoder;
use sha2::{Digest as _, Sha256};

use super::archive::{self, Action, Member};
use super::file::Kind;
use super::paths::{self, Interest};
use super::texts::Texts;
use super::{Downloaded, LayerSource, Limits, over_limit, too_many_files};
use crate::error::{Error, Result};
use crate::image::Descriptor;
use crate::parallel;
use crate::plugin::Digest;
use crate::text::size;

/// Enough to fill a network link and the cores. Each holds a decompressor's window.
const LAYERS_AT_ONCE: usize = 4;
const BUFFER: usize = 128 * 1024;

/// Which files of a layer are worth hashing.
pub(super) enum Selection<'a> {
    Everything,
    /// In a shared base, only those that an upper layer replaces, or that may have the same content as one of its.
    Beneath {
        paths: HashSet<&'a str>,
        sizes: HashSet<u64>,
    },
}

impl<'a> Selection<'a> {
    pub fn beneath(upper: impl Iterator<Item = &'a Member>) -> Self {
        let (mut paths, mut sizes) = (HashSet::new(), HashSet::new());
        for member in upper {
            paths.insert(&*member.path);
            sizes.extend(member.content().map(|(size, _)| size));
        }
        Self::Beneath { paths, sizes }
    }

    /// None if the file need not be read at all.
    fn interest(&self, path: &str, size: u64) -> Option<Interest> {
        match (self, paths::interest(path)) {
            (Self::Everything, interest) | (_, interest @ Interest::Needed) => Some(interest),
            (Self::Beneath { paths, .. }, _) if paths.contains(path) => Some(Interest::Likely),
            (Self::Beneath { sizes, .. }, _) => sizes.contains(&size).then_some(Interest::Unlikely),
        }
    }
}

/// The layer streams of one comparison, and what they have cost so far.
pub(super) struct Streams<'a> {
    source: &'a dyn LayerSource,
    limits: Limits,
    downloaded: AtomicU64,
    to_download: AtomicU64,
    expanded: AtomicU64,
    files: AtomicU64,
    header_bytes: AtomicU64,
    /// The first failure. Every other stream stops when it is set.
    failure: OnceLock<Error>,
}

impl<'a> Streams<'a> {
    pub fn new(source: &'a dyn LayerSource, limits: Limits) -> Self {
        let [downloaded, to_download, expanded, files, header_bytes] = Default::default();
        Self { source, limits, downloaded, to_download, expanded, files, header_bytes, failure: OnceLock::new() }
    }

    pub fn downloaded(&self) -> Downloaded {
        Downloaded { done: self.downloaded.load(Relaxed), total: self.to_download.load(Relaxed) }
    }

    /// Each layer's members. Text that may be worth showing goes to `texts`.
    pub fn list(
        &self,
        layers: &[&Descriptor],
        selection: &Selection<'_>,
        texts: &Texts,
    ) -> Result<Vec<(Digest, Vec<Member>)>> {
        self.each(layers, |layer, archive| {
            let (mut members, mut buffer) = (Vec::new(), Vec::new());
            archive::read(archive, |mut member, content| {
                self.count(layer, &member)?;
                if let Action::Write(file) = &mut member.action
                    && let Kind::Regular { size, digest } = &mut file.kind
                    && let Some(interest) = selection.interest(&member.path, *size)
                {
                    let hashed = hash(content, *size, &mut buffer)?;
                    *digest = Some(hashed);
                    file.is_text = is_text(&buffer, *size);
                    if file.is_text {
                        texts.offer(hashed, &buffer, interest);
                    }
                }
                members.push(member);
                Ok(())
            })?;
            members.shrink_to_fit();
            Ok((layer.digest, members))
        })
    }

    /// Reads layers again, for the texts that are `wanted`.
    pub fn reread(&self, layers: &[&Descriptor], wanted: &HashSet<Digest>, texts: &Texts) -> Result<()> {
        self.expanded.store(0, Relaxed);
        self.each(layers, |_, archive| {
            let mut buffer = Vec::new();
            archive::read(archive, |member, content| {
                if let Some((size @ ..=LARGEST_TEXT, _)) = member.content() {
                    let digest = hash(content, size, &mut buffer)?;
                    if wanted.contains(&digest) {
                        texts.keep(digest, &buffer);
                    }
                }
                Ok(())
            })
        })?;
        Ok(())
    }

    fn each<T: Send>(
        &self,
        layers: &[&Descriptor],
        read: impl Fn(&Descriptor, &mut dyn Read) -> io::Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.to_download.fetch_add(layers.iter().map(|layer| layer.size).sum(), Relaxed);
        // The largest first, so that no core is left alone with it at the end.
        let mut layers = layers.to_vec();
        layers.sort_by_key(|layer| Reverse(layer.size));
        let results = parallel::map(&layers, LAYERS_AT_ONCE, |layer| {
            self.stream(layer, |archive| read(layer, archive)).map_err(|cause| {
                let error = Error::refused(format!("the layer {} cannot be read: {cause}", layer.digest));
                self.fail(error.hint("Ask the image's publisher to build it again."))
            })
        });
        match self.failure.get() {
            Some(error) => Err(error.clone()),
            None => Ok(results.into_iter().flatten().collect()),
        }
    }

    fn stream<T>(&self, layer: &Descriptor, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        self.go_on()?;
        let blob = self.source.open(layer).map_err(|error| self.fail(error))?;
        let blob = Watched(blob, |read: io::Result<u64>| {
            self.downloaded.fetch_add(read.map_err(|cause| self.fail(failed_download(layer, &cause)))?, Relaxed);
            self.go_on()
        });
        let mut blob = BufReader::with_capacity(BUFFER, blob);

        let mut expanded = 0;
        let archive = Watched(decompressed(&mut blob)?, |read: io::Result<u64>| {
            let bytes = read?;
            expanded += bytes;
            self.check_expansion(layer, expanded, self.expanded.fetch_add(bytes, Relaxed) + bytes)?;
            self.go_on()
        });
        let result = read(&mut BufReader::with_capacity(BUFFER, archive))?;
        // Nothing that was read counts until the end of the blob has shown its digest to be right.
        io::copy(&mut blob, &mut io::sink())?;
        Ok(result)
    }

    /// Refuses on what a header announces, without waiting for the content.
    fn count(&self, layer: &Descriptor, member: &Member) -> io::Result<()> {
        if self.files.fetch_add(1, Relaxed) >= self.limits.files as u64 {
            return Err(self.fail(too_many_files(self.limits.files)));
        }
        let header_bytes = member.header_bytes();
        if self.header_bytes.fetch_add(header_bytes, Relaxed) + header_bytes > self.limits.header_bytes {
            let limit = size(self.limits.header_bytes);
            return Err(self.fail(over_limit(format!("the files' names and attributes are over the limit of {limit}"))));
        }
        if let Some((size, _)) = member.content() {
            self.check_expansion(layer, size, size)?;
        }
        Ok(())
    }

    fn check_expansion(&self, layer: &Descriptor, of_layer: u64, of_all: u64) -> io::Result<()> {
        let Limits { expansion, free_expansion, expanded, .. } = self.limits;
        let most = free_expansion + expansion * layer.size;
        if of_layer > most {
            let (stored, most) = (size(layer.size), size(most));
            return Err(self.fail(over_limit(format!("a layer of {stored} expands past its limit of {most}"))));
        }
        if of_all > expanded {
            return Err(self.fail(over_limit(format!("the layers expand past the limit of {}", size(expanded)))));
        }
        Ok(())
    }

    fn go_on(&self) -> io::Result<()> {
        if self.failure.get().is_some() || self.source.progress(self.downloaded()).is_break() {
            return Err(self.fail(Error::undecided("the comparison was cancelled")));
        }
        Ok(())
    }

    /// Records why, unless another failure came first. The result only unwinds the readers.
    fn fail(&self, error: Error) -> io::Error {
        self.failure.get_or_init(|| error);
        io::Error::other("stopped")
    }
}

fn failed_download(layer: &Descriptor, cause: &io::Error) -> Error {
    let message = format!("could not download the layer {}: {cause}", layer.digest);
    if cause.kind() == io::ErrorKind::InvalidData { Error::refused(message) } else { Error::undecided(message) }
}

/// Goes by the first bytes, as Docker does, since media types are often wrong.
fn decompressed<'a>(blob: &'a mut impl BufRead) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    blob.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = io::Cursor::new(magic.clone()).chain(blob);
    Ok(match magic[..] {
        [0x1f, 0x8b, 0x08, _] => Box::new(MultiGzDecoder::new(whole)),
        // A frame, or a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::with_buffer(whole)?),
        _ => Box::new(whole),
    })
}

/// A larger file is never shown as text. The largest package databases are about half of this.
const LARGEST_TEXT: u64 = 8 << 20;

/// Leaves in `buffer` the whole content if it may be text, and otherwise only its last piece.
fn hash(content: &mut dyn Read, size: u64, buffer: &mut Vec<u8>) -> io::Result<Digest> {
    let mut hasher = Sha256::new();
    let (mut left, mut may_be_text) = (size, size <= LARGEST_TEXT);
    buffer.clear();
    while left > 0 {
        let start = if may_be_text { buffer.len() } else { 0 };
        let length = left.min(BUFFER as u64);
        buffer.resize(start + length as usize, 0);
        content.read_exact(&mut buffer[start..])?;
        hasher.update(&buffer[start..]);
        may_be_text = may_be_text && memchr::memchr(0, &buffer[start..]).is_none();
        left -= length;
    }
    Ok(hasher.into())
}

fn is_text(buffer: &[u8], size: u64) -> bool {
    buffer.len() as u64 == size && memchr::memchr(0, buffer).is_none()
}

/// Tells a watcher how each read went. The watcher's error replaces the reader's.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(io::Result<u64>) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(bytes) => self.1(Ok(bytes as u64)).map(|()| bytes),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(error),
            Err(error) => self.1(Err(error)).map(|()| 0),
        }
    }
}
