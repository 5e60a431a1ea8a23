//! The forge's API: pull requests, their conversations and CI, and the reviewer's decisions.
//!
//! Titles, names and messages are a stranger's raw text, here and inside errors.

mod activity;
mod address;
mod answer;
mod api;
mod ci;
mod decide;
mod dialect;
mod fork;
mod git_login;
mod gitea;
mod github;
mod graphql;
mod listing;
mod merging;
mod pause;
mod pull;
mod store;
mod thread;
mod token;
mod train;
mod turn;

use std::path::Path;
use std::sync::OnceLock;

pub use self::activity::Ask;
pub use self::address::Address;
use self::api::Api;
pub use self::ci::{Check, Ci, CiState, JUDGE_WORKFLOW};
pub use self::decide::{Approval, Leftover};
use self::dialect::Dialect;
pub use self::git_login::git_login;
pub use self::listing::Listing;
pub use self::merging::Obstacle;
pub use self::pull::{Pull, PullCommit, PullState};
pub use self::store::Store;
pub use self::thread::{Event, EventKind, Stance, Thread};
pub use self::token::{Credentials, Token};
pub use self::train::{NewCommit, RollingBranch};
pub use self::turn::{Activity, News, Objection, Turn};
use crate::error::{Error, Result};
use crate::http::Client;

/// One repository on a forge. Making one starts no connection and no process.
pub struct Forge {
    api: Api,
    dialect: &'static Dialect,
    parent: OnceLock<Option<fork::Parent>>,
    viewer: OnceLock<Option<String>>,
}

impl Forge {
    /// The forge that the environment or the checkout's remote names, if either does.
    pub fn discover(remote_url: Option<&str>, cache_dir: &Path) -> Result<Option<Self>> {
        let (api_url, repository) = (variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"));
        let address = Address::discover(api_url.as_deref(), repository.as_deref(), remote_url)?;
        Ok(address.map(|address| Self::new(address, Credentials::from_env(), cache_dir)))
    }

    pub fn new(address: Address, credentials: Credentials, cache_dir: &Path) -> Self {
        let dialect = if gitea::serves(&address) { &gitea::DIALECT } else { &github::DIALECT };
        let api = Api::new(address, credentials, Store::within(cache_dir));
        Self { api, dialect, parent: OnceLock::new(), viewer: OnceLock::new() }
    }

    /// Its requests then take this client's proxies, certificates and connections.
    #[must_use]
    pub fn through(mut self, client: Client) -> Self {
        self.api.client = client;
        self
    }

    pub fn address(&self) -> &Address {
        &self.api.address
    }

    /// What cannot be done for want of a token, if there is none. The first call may run `gh`.
    pub fn missing_token(&self) -> Option<Error> {
        self.api.missing_token()
    }
}

/// Actions sets a variable that has no value to the empty string.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
