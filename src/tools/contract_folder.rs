//! The core's `contract/` folder at one target, read a file at a time: no history is fetched, and nothing is built.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::catalogue::Target;
use crate::catalogue::target::SCHEMA_FILE;
use crate::error::{Context, Error, Result};
use crate::http::{Client, Request, StatusCode};
use crate::limits::MIB;
use crate::user;
use crate::user::folder::CONTRACT_FOLDER;

/// Far above the largest, which is the manifest's schema.
const LARGEST_FILE: u64 = 8 * MIB;

/// Where the contract's files are read from.
pub enum ContractFolder {
    /// Given with `--contract`.
    Local(PathBuf),
    Published {
        target: Target,
        cache: PathBuf,
        /// `None` offline.
        http: Option<Client>,
    },
}

impl ContractFolder {
    pub fn published(target: &Target, cache: &Path, http: Option<Client>) -> Self {
        Self::Published { target: target.clone(), cache: cache.join(CONTRACT_FOLDER).join(target.to_string()), http }
    }

    /// `None` where the folder has no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Local(folder) => read_file(&folder.join(path)),
            Self::Published { target, cache, http } => {
                // A target's files never change, so neither does their absence, which is kept as an empty file.
                let kept = cache.join(path);
                let bytes = match read_file(&kept) {
                    Ok(Some(bytes)) => bytes,
                    _ => download(http.as_ref(), target, path, &kept)?,
                };
                Ok(if bytes.is_empty() { None } else { Some(bytes) })
            }
        }
    }
}

fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        _ => user::file::read(path, LARGEST_FILE).map(Some),
    }
}

fn download(http: Option<&Client>, target: &Target, path: &str, kept: &Path) -> Result<Vec<u8>> {
    let what = format!("contract/{path} of lemonfiber {}", target.short());
    let http = http.ok_or_else(|| Error::undecided(format!("offline, and {what} is not in the cache")))?;
    let url = target.contract_url(path).parse().could_not(format_args!("fetch {what}"))?;
    let response = http.fetch(&Request::get(url), LARGEST_FILE).could_not(format_args!("fetch {what}"))?;
    match response.status {
        // A proxy's login page must not be kept as the file.
        StatusCode::OK if serde_json::from_slice::<serde::de::IgnoredAny>(&response.body).is_ok() => {
            // The cache only saves time, so failing to write it fails nothing.
            let _ = user::file::rewrite(kept, 0, |_| Ok(response.body.clone()));
            Ok(response.body)
        }
        StatusCode::OK => Err(Error::undecided(format!("{what} is not JSON"))),
        StatusCode::NOT_FOUND => {
            // Without its schema the target itself may be yet to come, so that absence is not kept.
            if kept.ancestors().any(|folder| folder.join(SCHEMA_FILE).is_file()) {
                let _ = user::file::rewrite(kept, 0, |_| Ok(Vec::new()));
            }
            Ok(Vec::new())
        }
        status => Err(Error::undecided(format!("could not fetch {what}: the server answered {status}"))),
    }
}
