//! Pools of connections, one for each way of reaching a server.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::blocking::Client;
use reqwest::{Certificate, Proxy, redirect};

use super::address::{Lookup, Resolver};
use super::error::HttpError;
use crate::parallel::lock;

/// How a server is reached. A connection is shared only by requests that agree on all of it, so
/// one that the user's rewrite opened to a private address never serves a stranger's URL.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Way {
    pub proxy: Option<String>,
    pub public_only: bool,
    /// The authorities to trust beside the system's. `None` where nothing speaks TLS.
    pub authorities: Option<Vec<PathBuf>>,
}

/// Each pool is built on first use, since loading the system's certificates takes longer than a warm run.
pub(super) struct Connections {
    resolver: Resolver,
    patience: Duration,
    pools: Mutex<HashMap<Way, Result<Client, HttpError>>>,
}

impl Connections {
    pub fn new(resolver: Resolver, patience: Duration) -> Self {
        Self { resolver, patience, pools: Mutex::default() }
    }

    pub fn pool(&self, way: Way) -> Result<Client, HttpError> {
        lock(&self.pools).entry(way).or_insert_with_key(|way| self.build(way)).clone()
    }

    fn build(&self, way: &Way) -> Result<Client, HttpError> {
        let failed = |error: reqwest::Error| HttpError::from_cause(&error.without_url(), self.patience);
        let mut builder = Client::builder()
            .user_agent(concat!("lfreview/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            // On the blocking client this bounds each wait, and not the whole request.
            .timeout(self.patience)
            .dns_resolver(Arc::new(Lookup { resolver: Arc::clone(&self.resolver), public_only: way.public_only }))
            .no_proxy();
        if let Some(proxy) = &way.proxy {
            let proxy = if proxy.contains("://") { proxy.clone() } else { format!("http://{proxy}") };
            builder = builder.proxy(Proxy::all(proxy).map_err(failed)?);
        }
        match &way.authorities {
            None => builder = builder.tls_certs_only([]),
            Some(paths) => {
                for path in paths {
                    builder = builder.tls_certs_merge(certificates(path)?);
                }
            }
        }
        builder.build().map_err(failed)
    }
}

/// From one PEM file, or from those in a folder.
fn certificates(path: &Path) -> Result<Vec<Certificate>, HttpError> {
    let read = |file: &Path| Certificate::from_pem_bundle(&fs::read(file).ok()?).ok();
    if let Ok(files) = fs::read_dir(path) {
        return Ok(files.flatten().filter_map(|file| read(&file.path())).flatten().collect());
    }
    read(path).filter(|found| !found.is_empty()).ok_or_else(|| {
        let path = path.display();
        HttpError::Other(format!("no certificate can be read from {path}; check http.sslCAInfo and GIT_SSL_CAINFO"))
    })
}
