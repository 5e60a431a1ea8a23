//! Sends a request: finds its route, waits for its turn, follows redirects, and tries again.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, HeaderValue};
use url::Url;

use super::address::{Resolver, is_loopback, system_resolver};
use super::connections::{Connections, Way};
use super::error::HttpError;
use super::folder;
use super::hosts::Hosts;
use super::request::Request;
use super::response::{Body, Clock, Response};
use super::routes::{Endpoint, Route, Routes};

const MOST_REDIRECTS: usize = 5;
const RETRIES: u32 = 2;
/// Before the first retry, where the server names no pause.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A host that asks for a longer pause is reported instead of waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Of an error's body, which is no part of what the caller's limit is for.
const LONGEST_COMPLAINT: u64 = 64 * 1024;

/// Gives the `Authorization` for git's requests to a URL, if that URL is on the forge's own host.
pub type GitLogin = Arc<dyn Fn(&Url) -> Option<String> + Send + Sync>;

/// What a [`Client`] is made with.
#[derive(Clone)]
pub struct ClientOptions {
    pub routes: Routes,
    /// How many requests one host is sent at a time.
    pub per_host: usize,
    /// How long a server may stay silent, before its answer or within it.
    pub patience: Duration,
    pub resolver: Resolver,
    pub git_login: GitLogin,
}

impl ClientOptions {
    pub const PER_HOST: usize = 32;

    pub fn new(routes: Routes) -> Self {
        Self {
            routes,
            per_host: Self::PER_HOST,
            patience: Duration::from_secs(20),
            resolver: system_resolver(),
            git_login: Arc::new(|_| None),
        }
    }
}

/// A blocking client. Its clones share connections, and what is known of each host. Making one costs nothing.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    options: ClientOptions,
    hosts: Hosts,
    connections: Connections,
}

impl Client {
    pub fn new(routes: Routes) -> Self {
        Self::with(ClientOptions::new(routes))
    }

    pub fn with(options: ClientOptions) -> Self {
        let connections = Connections::new(Arc::clone(&options.resolver), options.patience);
        Self(Arc::new(Shared { hosts: Hosts::new(options.per_host), connections, options }))
    }

    pub fn routes(&self) -> &Routes {
        &self.0.options.routes
    }

    /// The forge's token as an `Authorization` value, if the endpoint is the forge. No request carries it unasked.
    /// Send it only to a repository that has just answered an anonymous request.
    pub fn git_login(&self, endpoint: &Endpoint) -> Option<String> {
        (self.0.options.git_login)(&endpoint.url)
    }

    /// The response with its whole body, of at most `most_bytes`.
    pub fn fetch(&self, request: &Request, most_bytes: u64) -> Result<Response, HttpError> {
        self.retrying(request, most_bytes, Response::read_whole)
    }

    /// The response as soon as its headers have come. A connection that breaks after that is not retried.
    pub fn open(&self, request: &Request, most_bytes: u64) -> Result<Response<Body>, HttpError> {
        self.retrying(request, most_bytes, Ok)
    }

    /// Halves how many requests a host is sent at a time, when it has asked for that in its own way.
    pub fn slow_down(&self, endpoint: &Endpoint) {
        self.0.hosts.slow_down(&endpoint.host);
    }

    /// Hosts that were given up on or slowed down start afresh. For when the user asks to try again.
    pub fn forget_failures(&self) {
        self.0.hosts.forget_failures();
    }

    fn retrying<B>(
        &self,
        request: &Request,
        most_bytes: u64,
        finish: fn(Response<Body>) -> Result<Response<B>, HttpError>,
    ) -> Result<Response<B>, HttpError> {
        let (allowed, patience) = (request.deadline, self.0.options.patience);
        let mut clock = Clock { allowed, patience, started: Instant::now(), queued: Duration::ZERO };
        let mut retries = 0;
        loop {
            let result = self.follow(request, most_bytes, &mut clock).and_then(finish);
            let pause = match &result {
                Ok(response) if request.waits_when_told && says_slow_down(response) => {
                    response.retry_after().unwrap_or(FIRST_PAUSE * (retries + 1))
                }
                // The first is most often a kept connection that the server has since closed.
                Err(HttpError::Reset) => FIRST_PAUSE * retries,
                _ => return result,
            };
            if !request.repeatable || retries == RETRIES || pause > LONGEST_PAUSE.min(clock.left()) {
                return result;
            }
            drop(result);
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn follow(&self, request: &Request, most_bytes: u64, clock: &mut Clock) -> Result<Response<Body>, HttpError> {
        let mut route = self.route(request, &request.url, request.via.as_ref())?;
        let mut authorization = request.authorization.as_deref();
        for _ in 0..=MOST_REDIRECTS {
            let endpoint = match route {
                Route::Http(endpoint) => endpoint,
                Route::Local(path) => {
                    let (status, headers, source) = folder::answer(&request.method, &path)?;
                    let body = Body { source, turn: None, clock: *clock, received: 0, most_bytes };
                    return Ok(Response { status, headers, url: request.url.clone(), queued: clock.queued, body });
                }
            };
            let response = self.send(request, &endpoint, authorization, most_bytes, clock)?;
            let location = match response.location() {
                Some(location) if request.follows_redirects => location,
                _ => return Ok(response),
            };
            if ![&endpoint.url, &request.url].iter().any(|asked| asked.origin() == location.origin()) {
                authorization = None;
            }
            route = self.route(request, &location, Some(&endpoint))?;
        }
        Err(HttpError::Other(format!("it redirected more than {MOST_REDIRECTS} times")))
    }

    /// A URL on the server that was just reached stays there. Any other is rewritten and checked.
    fn route(&self, request: &Request, url: &Url, reached: Option<&Endpoint>) -> Result<Route, HttpError> {
        if let Some(endpoint) = reached.and_then(|reached| reached.at(url)) {
            return Ok(Route::Http(endpoint));
        }
        if !request.trusted {
            return self.routes().route(url.as_str());
        }
        if url.scheme() != "https" && reached.is_some_and(|reached| reached.url.scheme() == "https") {
            return Err(HttpError::Forbidden("it redirected to an address without https".into()));
        }
        Ok(Route::Http(Endpoint::trusted(url.clone())))
    }

    fn send(
        &self,
        request: &Request,
        endpoint: &Endpoint,
        authorization: Option<&str>,
        most_bytes: u64,
        clock: &mut Clock,
    ) -> Result<Response<Body>, HttpError> {
        let pool = self.0.connections.pool(self.way(request, endpoint)?)?;
        let mut builder = pool.request(request.method.clone(), endpoint.url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            let mut value = HeaderValue::from_str(authorization)
                .map_err(|_| HttpError::Other("the token holds a character that no header can carry".into()))?;
            value.set_sensitive(true);
            builder = builder.header(AUTHORIZATION, value);
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }

        let arrived = Instant::now();
        let turn = self.0.hosts.wait_for_turn(&endpoint.host)?;
        clock.queued += arrived.elapsed();
        if clock.left() < clock.patience {
            builder = builder.timeout(clock.left());
        }
        let asked = Instant::now();
        let sent = builder.send().map_err(|error| HttpError::from_cause(&error.without_url(), clock.limit_reached()));
        turn.record(asked, sent.as_ref().err());
        let mut answer = sent?;

        let (status, headers) = (answer.status(), std::mem::take(answer.headers_mut()));
        let (source, most_bytes): (Box<dyn Read + Send>, _) = if status.is_success() {
            (Box::new(answer), most_bytes)
        } else {
            (Box::new(answer.take(LONGEST_COMPLAINT)), LONGEST_COMPLAINT)
        };
        let body = Body { source, turn: None, clock: *clock, received: 0, most_bytes };
        let mut response = Response { status, headers, url: endpoint.url.clone(), queued: clock.queued, body };
        if says_slow_down(&response) {
            turn.slow_down();
        }
        response.body.turn = Some(turn);
        Ok(response)
    }

    fn way(&self, request: &Request, endpoint: &Endpoint) -> Result<Way, HttpError> {
        let (routes, url) = (self.routes(), &endpoint.url);
        // A forge on this machine speaks plain HTTP, so a proxy would read its token.
        let stays_here = is_loopback(url) && (request.trusted || request.authorization.is_some());
        let proxy = if stays_here { None } else { routes.proxy_for(url)? };
        let uses_tls = url.scheme() == "https" || proxy.is_some_and(|proxy| proxy.starts_with("https:"));
        Ok(Way {
            proxy: proxy.map(str::to_owned),
            // The user's proxy is usually at a private address, and decides for itself where it connects.
            public_only: endpoint.public_only && proxy.is_none(),
            authorities: if uses_tls { Some(routes.authorities_for(url)) } else { None },
        })
    }
}

fn says_slow_down<B>(response: &Response<B>) -> bool {
    matches!(response.status.as_u16(), 429 | 503)
}
