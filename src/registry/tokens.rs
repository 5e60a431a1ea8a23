//! Anonymous tokens: one a repository, shared by every request for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use url::Url;

use super::protocol::{failed, unexpected};
use super::reader::Reader;
use crate::http::{Client, Request};
use crate::image::{Repository, Unavailable};
use crate::limits::MIB;
use crate::parallel::lock;

/// The protocol's default, and its least.
const SHORTEST_LIFE: u64 = 60;
const LONGEST_LIFE: u64 = 3600;
/// So that a token does not expire on its way.
const MARGIN: u64 = 10;

/// Where a registry's 401 says to get a token.
#[derive(Clone)]
pub(super) struct Challenge {
    realm: Url,
    service: Option<String>,
    scope: Option<String>,
}

impl Challenge {
    /// `None` where the header asks for a password, or makes no sense.
    pub(super) fn parse(header: &str) -> Option<Self> {
        let challenges = http_auth::parse_challenges(header).ok()?;
        let bearer = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
        let parameter = |name: &str| {
            bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_unescaped())
        };
        Some(Self {
            realm: parameter("realm")?.parse().ok()?,
            service: parameter("service"),
            scope: parameter("scope"),
        })
    }
}

struct Token {
    text: String,
    expires: Instant,
}

/// Locked while a token is fetched, so that requests made side by side wait for one.
type Slot = Arc<Mutex<Option<Token>>>;

/// What is known of how to get into each registry and repository.
#[derive(Default)]
pub(super) struct Tokens {
    /// By registry. Knowing it saves the next repository a refused request.
    challenges: Mutex<HashMap<String, Challenge>>,
    slots: Mutex<HashMap<Repository, Slot>>,
}

impl Reader<'_> {
    /// The token to try first, if this registry is known to want one.
    pub(super) fn expected_token(&self) -> Option<String> {
        let challenge = lock(&self.registries.tokens.challenges).get(self.repository.registry()).cloned()?;
        // If this guess fails, the registry's own challenge leads to the error that is reported.
        self.token(&challenge, None).ok()
    }

    /// Keeps a challenge for the registry's other repositories, which each have a scope of their own.
    pub(super) fn remember(&self, challenge: &Challenge) {
        let unscoped = Challenge { scope: None, ..challenge.clone() };
        lock(&self.registries.tokens.challenges).insert(self.repository.registry().to_owned(), unscoped);
    }

    /// A token that meets a challenge, other than the one that was just refused.
    pub(super) fn token(&self, challenge: &Challenge, refused: Option<&str>) -> Result<String, Unavailable> {
        let slot = Arc::clone(lock(&self.registries.tokens.slots).entry(self.repository.clone()).or_default());
        let mut held = lock(&slot);
        if let Some(token) = &*held
            && token.expires > Instant::now()
            && refused != Some(&token.text)
        {
            return Ok(token.text.clone());
        }
        Ok(held.insert(request_token(&self.registries.http, self.repository, challenge)?).text.clone())
    }
}

fn request_token(http: &Client, repository: &Repository, challenge: &Challenge) -> Result<Token, Unavailable> {
    #[derive(Default, Deserialize)]
    struct Granted {
        token: Option<String>,
        access_token: Option<String>,
        expires_in: Option<u64>,
    }

    let mut url = challenge.realm.clone();
    if let Some(service) = &challenge.service {
        url.query_pairs_mut().append_pair("service", service);
    }
    let scope = challenge.scope.clone().unwrap_or_else(|| format!("repository:{}:pull", repository.name()));
    url.query_pairs_mut().append_pair("scope", &scope);

    let server = format!("the token service of {}", repository.registry());
    let response = http.fetch(&Request::get(url), MIB).map_err(|error| failed(&server, &error))?;
    if !response.status.is_success() {
        return Err(unexpected(&server, &response));
    }
    let granted: Granted = serde_json::from_slice(&response.body).unwrap_or_default();
    let Some(text) = [granted.token, granted.access_token].into_iter().flatten().find(|text| !text.is_empty()) else {
        return Err(Unavailable::NoAnswer(format!("{server} gave no token")));
    };
    let life = granted.expires_in.unwrap_or(SHORTEST_LIFE).clamp(SHORTEST_LIFE, LONGEST_LIFE);
    Ok(Token { text, expires: Instant::now() + Duration::from_secs(life - MARGIN) })
}
