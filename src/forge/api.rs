//! Sends requests: one at a time, to one origin, within a deadline, and never while rate limited.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::address::Address;
use super::answer::Answer;
use super::pause::{self, Pause};
use super::store::{Store, checksum};
use super::token::{Credentials, GET_A_TOKEN, Token};
use crate::error::{Context as _, Error, Result};
use crate::http::{Client, Method, Request, Routes};
use crate::limits::MIB;
use crate::parallel::lock;

/// For one request, from connecting to the last byte. GitHub itself gives up after ten seconds.
const DEADLINE: Duration = Duration::from_secs(20);
/// Enough for a page of pull requests whose descriptions are all as long as they can be.
const LARGEST_BODY: u64 = 64 * MIB;
const MOST_REDIRECTS: usize = 3;
pub const MOST_PAGES: usize = 100;

/// One repository's API, as one account sees it.
pub struct Api {
    pub address: Address,
    pub store: Store,
    pub client: Client,
    credentials: Credentials,
    token: OnceLock<Option<Token>>,
    /// Held during each request, because concurrent requests trip GitHub's secondary limit.
    pause: Mutex<Pause>,
    requests_left: Mutex<Option<u64>>,
}

impl Api {
    pub fn new(address: Address, credentials: Credentials, store: Store) -> Self {
        let (client, token) = (Client::new(Routes::default()), OnceLock::new());
        Self { address, store, client, credentials, token, pause: Mutex::default(), requests_left: Mutex::default() }
    }

    pub fn missing_token(&self) -> Option<Error> {
        let message = "no token for the forge, so pull requests can be read but not opened, approved or merged";
        if self.token().is_some() { None } else { Some(Error::undecided(message).hint(GET_A_TOKEN)) }
    }

    /// A conditional request, if there is an `etag`.
    pub fn get(&self, url: Url, etag: Option<&str>) -> Result<Answer> {
        self.send(&Method::GET, url, |request| match etag {
            Some(etag) => request.header("if-none-match", etag),
            None => request,
        })
    }

    /// What is at `path` in the repository's part of the API. `action` completes "could not".
    pub fn read<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)], action: &str) -> Result<T> {
        self.get(self.address.url(path, query), None)?.json(action)
    }

    /// Every page, from `first` on.
    pub fn pages<T: DeserializeOwned>(&self, first: Url, action: &str) -> Result<Vec<T>> {
        let mut pages = Vec::new();
        let mut next = Some(first);
        while let Some(url) = next {
            if pages.len() == MOST_PAGES {
                return Err(too_many_pages(action));
            }
            let answer = self.get(url, None)?;
            pages.push(answer.json(action)?);
            next = answer.next_page();
        }
        Ok(pages)
    }

    /// Every item of a list that may give its length and no link to the next page, as Gitea's reviews do.
    pub fn counted_items<T: DeserializeOwned>(&self, list: &Url, action: &str) -> Result<Vec<T>> {
        // The forge chooses the size of a page, and leaves out what this account may not see.
        let (mut items, mut longest_page) = (Vec::new(), 1);
        for number in 1..=MOST_PAGES {
            let mut url = list.clone();
            url.query_pairs_mut().append_pair("page", &number.to_string());
            let answer = self.get(url, None)?;
            let page = answer.json::<Option<Vec<T>>>(action)?.unwrap_or_default();
            longest_page = page.len().max(longest_page);
            items.extend(page);
            let total: usize = answer.header("x-total-count").and_then(|total| total.parse().ok()).unwrap_or(0);
            if answer.next_page().is_none() && number * longest_page >= total {
                return Ok(items);
            }
        }
        Err(too_many_pages(action))
    }

    /// What the last answer said is left of the rate limit.
    pub fn requests_left(&self) -> Option<u64> {
        *lock(&self.requests_left)
    }

    /// Tells one token from another, and gives neither away.
    pub fn account(&self) -> String {
        checksum(self.token().map_or("", Token::expose))
    }

    pub fn write(&self, method: &Method, path: &str, body: &Value) -> Result<Answer> {
        self.write_to(method, self.address.url(path, &[]), body)
    }

    pub fn write_to(&self, method: &Method, url: Url, body: &Value) -> Result<Answer> {
        if let Some(missing) = self.missing_token() {
            return Err(missing);
        }
        self.send(method, url, |request| request.json(body))
    }

    /// Follows redirects itself: an HTTP library would turn a redirected POST into a GET that succeeds.
    fn send(&self, method: &Method, mut url: Url, fill: impl Fn(Request) -> Request) -> Result<Answer> {
        for _ in 0..=MOST_REDIRECTS {
            if url.origin() != self.address.api().origin() {
                let elsewhere = url.origin().ascii_serialization();
                return Err(Error::undecided(format!("the forge pointed to {elsewhere}, which is not its API"))
                    .hint("If the forge has moved, set GITHUB_API_URL to its new address."));
            }
            let answer = self.send_in_turn(&fill(self.request(method, url)))?;
            match answer.redirect() {
                Some(location) => url = location,
                None => return Ok(answer),
            }
        }
        Err(Error::undecided(format!("the forge redirected a request more than {MOST_REDIRECTS} times")))
    }

    fn request(&self, method: &Method, url: Url) -> Request {
        let request = Request::new(method.clone(), url)
            .trusted()
            .without_redirects()
            .without_waiting()
            .within(DEADLINE)
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        match self.token() {
            Some(token) => request.bearer(token.expose()),
            None => request,
        }
    }

    fn send_in_turn(&self, request: &Request) -> Result<Answer> {
        let mut pause = lock(&self.pause);
        // A limit belongs to an account, and binds this program's other runs too. The store hashes its keys.
        let key = format!("pause {} {}", self.address.api(), self.token().map_or("", Token::expose));
        if let Some(stored) = self.store.load::<Pause>(&key).filter(|stored| stored.until > pause.until) {
            *pause = stored;
        }
        if Timestamp::now() < pause.until {
            return Err(self.rate_limited(pause.until));
        }
        let answer = self.receive(request)?;
        *lock(&self.requests_left) = answer.header("x-ratelimit-remaining").and_then(|left| left.parse().ok());
        let turned_away = pause::is_rate_limit(answer.status, &answer.headers, &answer.complaint);
        let next = pause.after(turned_away, &answer.headers, Timestamp::now());
        if next != *pause {
            *pause = next;
            self.store.save(&key, &next);
        }
        if turned_away { Err(self.rate_limited(next.until)) } else { Ok(answer) }
    }

    fn receive(&self, request: &Request) -> Result<Answer> {
        let host = self.address.api().authority();
        let response = self.client.fetch(request, LARGEST_BODY).could_not(format_args!("reach the forge at {host}"));
        let response = response
            .map_err(|error| error.hint("Check the network and GITHUB_API_URL, then run the same command again."))?;
        Ok(Answer::new(response, self.token()))
    }

    fn rate_limited(&self, until: Timestamp) -> Error {
        let minutes = (until.as_second() - Timestamp::now().as_second() + 59) / 60;
        let when = format!("{} UTC, in {minutes} min", until.strftime("%H:%M:%S"));
        let error = Error::undecided(format!("the forge's rate limit is reached; retry after {when}"));
        match self.token() {
            Some(_) => error,
            None => error.hint(format!("The limit is far higher with a token. {GET_A_TOKEN}")),
        }
    }

    fn token(&self) -> Option<&Token> {
        self.token.get_or_init(|| self.credentials.token_for(self.address.login_host())).as_ref()
    }
}

pub fn too_many_pages(action: &str) -> Error {
    Error::undecided(format!("could not {action}: the forge has more than {MOST_PAGES} pages of them"))
}
