//! Streams a layer, and checks it against its digest on the way.

use std::io::{self, Read};
use std::time::Duration;

use sha2::{Digest as _, Sha256};

use super::Registries;
use super::reader::{Reader, wrong_bytes};
use crate::http::{Body, Request};
use crate::image::{Descriptor, Repository, Unavailable};
use crate::plugin::Digest;

/// Enough for a large layer on a slow line. A server that falls silent is given up on far sooner.
const LAYER_TIME: Duration = Duration::from_secs(3600);

impl Registries {
    /// A blob as it arrives, never cached. Nothing read from it is to be believed until a read has returned 0:
    /// that read fails if the bytes do not have the digest.
    pub fn open_blob(
        &self,
        repository: &Repository,
        blob: &Descriptor,
    ) -> Result<impl Read + Send + use<>, Unavailable> {
        if self.offline {
            return Err(Unavailable::NoAnswer("layers are never cached, and --offline asks no registry".to_owned()));
        }
        let reader = Reader::new(self, repository);
        let request = Request::get(reader.url(&format!("blobs/{}", blob.digest))).within(LAYER_TIME);
        let response = reader.authorized(&request, |http, request| http.open(request, blob.size))?;
        let body = reader.found(response)?.ok_or_else(|| reader.missing(blob.digest))?.body;
        Ok(Checked { body, hasher: Sha256::new(), expected: blob.digest, repository: repository.clone() })
    }
}

/// A body whose last read fails unless all of it had the expected digest.
struct Checked {
    body: Body,
    hasher: Sha256,
    expected: Digest,
    repository: Repository,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.body.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() && Digest::from(self.hasher.clone()) != self.expected {
            return Err(io::Error::new(io::ErrorKind::InvalidData, wrong_bytes(&self.repository, self.expected)));
        }
        Ok(count)
    }
}
