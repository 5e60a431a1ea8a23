//! What to ask, and how hard to try.

use std::time::Duration;

use bytes::Bytes;
use reqwest::Method;
use url::Url;

use super::routes::Endpoint;

const DEFAULT_DEADLINE: Duration = Duration::from_secs(60);

/// One request, which can be sent any number of times. It has no `Debug`, since it may hold a token.
#[derive(Clone)]
pub struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: Vec<(String, String)>,
    pub(super) authorization: Option<String>,
    pub(super) body: Option<Bytes>,
    pub(super) deadline: Duration,
    pub(super) trusted: bool,
    pub(super) via: Option<Endpoint>,
    pub(super) follows_redirects: bool,
    pub(super) repeatable: bool,
    pub(super) waits_when_told: bool,
}

impl Request {
    /// A `GET` or `HEAD` follows redirects and is retried. Any other method is sent once, to one place.
    pub fn new(method: Method, url: Url) -> Self {
        let only_reads = method == Method::GET || method == Method::HEAD;
        Self {
            method,
            url,
            headers: Vec::new(),
            authorization: None,
            body: None,
            deadline: DEFAULT_DEADLINE,
            trusted: false,
            via: None,
            follows_redirects: only_reads,
            repeatable: only_reads,
            waits_when_told: true,
        }
    }

    pub fn get(url: Url) -> Self {
        Self::new(Method::GET, url)
    }

    /// An `Authorization` header is dropped at the first redirect to another host.
    #[must_use]
    pub fn header(mut self, name: impl AsRef<str>, value: impl Into<String>) -> Self {
        if name.as_ref().eq_ignore_ascii_case("authorization") {
            self.authorization = Some(value.into());
        } else {
            self.headers.push((name.as_ref().to_owned(), value.into()));
        }
        self
    }

    #[must_use]
    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", format!("Bearer {token}"))
    }

    #[must_use]
    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    #[must_use]
    pub fn json(self, body: &serde_json::Value) -> Self {
        self.header("content-type", "application/json").body(body.to_string())
    }

    /// The time allowed up to the body's last byte, in place of a minute. Waiting for a turn at the host is free.
    #[must_use]
    pub fn within(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// The user chose this URL, so it may be private and is not rewritten. `https` still never redirects to `http`.
    #[must_use]
    pub fn trusted(self) -> Self {
        Self { trusted: true, ..self }
    }

    /// The URL is on this endpoint's server, to which a rewrite has already been applied.
    #[must_use]
    pub fn via(self, endpoint: &Endpoint) -> Self {
        Self { via: Some(endpoint.clone()), ..self }
    }

    /// A redirect is returned as the response.
    #[must_use]
    pub fn without_redirects(self) -> Self {
        Self { follows_redirects: false, ..self }
    }

    /// It changes nothing on the server, whatever its method, so it may be sent again.
    #[must_use]
    pub fn repeatable(self) -> Self {
        Self { repeatable: true, ..self }
    }

    /// A 429 or 503 is returned at once, for a caller that keeps track of rate limits itself.
    #[must_use]
    pub fn without_waiting(self) -> Self {
        Self { waits_when_told: false, ..self }
    }
}
