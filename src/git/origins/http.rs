//! HTTP for gix's smart protocol.
//!
//! gix's own backend builds a client for every connection, follows redirects and hides statuses.
//! This one shares a client and its connections, and reports exactly what the origin answered.

use std::any::Any;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use gix::protocol::transport::client::blocking_io::http::{GetResponse, Http, PostBodyDataKind, PostResponse};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use url::Url;

use super::failure::Failure;
use super::fetch::Budget;
use super::routes::Routes;

const ADVERTISEMENT: &str = "/info/refs";

/// Built on first use, since loading the system's certificates takes longer than a warm run.
#[derive(Clone)]
pub(super) struct SharedClient(Arc<(Routes, OnceLock<Result<Client, Failure>>)>);

impl SharedClient {
    pub fn new(routes: Routes) -> Self {
        Self(Arc::new((routes, OnceLock::new())))
    }

    pub fn get(&self) -> Result<Client, Failure> {
        let (routes, client) = &*self.0;
        let build = || {
            let mut builder =
                Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(Duration::from_secs(20));
            if routes.has_proxies() {
                let routes = routes.clone();
                let proxy = reqwest::Proxy::custom(move |url| routes.proxy_for(url));
                builder = builder.proxy(proxy.no_proxy(reqwest::NoProxy::from_env()));
            }
            builder.build().map_err(|error| Failure::from_cause(&error))
        };
        client.get_or_init(build).clone()
    }
}

pub(super) struct Backend {
    pub client: Client,
    pub budget: Arc<Budget>,
    /// Where the origin said the same repository is, such as with `.git` added.
    pub respelled: Option<String>,
}

impl Backend {
    fn request(&self, request: RequestBuilder, headers: &[String]) -> RequestBuilder {
        let headers = headers.iter().filter_map(|header| header.split_once(": "));
        headers.fold(request, |request, (name, value)| request.header(name, value)).timeout(self.budget.time_left())
    }

    fn advertisement(&mut self, url: &str, headers: &[String]) -> Result<Response, Failure> {
        let response = send(self.request(self.client.get(url), headers))?;
        let Some(location) = redirect_of(&response) else { return successful(response) };
        let (here, there) = (repository_of(response.url()), repository_of(&location));
        if self.respelled.is_some() || bare(&here) != bare(&there) {
            return Err(Failure::Moved(there));
        }
        let url = format!("{there}{ADVERTISEMENT}?service=git-upload-pack");
        self.respelled = Some(there);
        self.advertisement(&url, headers)
    }
}

impl Http for Backend {
    type Headers = Cursor<String>;
    type ResponseBody = BufReader<Box<dyn Read>>;
    type PostBody = Outbox;

    fn get(
        &mut self,
        url: &str,
        _base: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> gix::Result<GetResponse<Self::Headers, Self::ResponseBody>> {
        let response = self.advertisement(url, &owned(headers));
        let response = response.map_err(|failure| gix::Error::from_error(self.budget.fail(failure)))?;
        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        let headers = Cursor::new(format!("content-type: {media_type}"));
        Ok(GetResponse { headers, body: BufReader::new(Box::new(self.budget.meter(response))) })
    }

    fn post(
        &mut self,
        url: &str,
        _base: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
        _kind: PostBodyDataKind,
    ) -> gix::Result<PostResponse<Self::Headers, Self::ResponseBody, Self::PostBody>> {
        let outbox = Outbox::default();
        let request = Some(self.request(self.client.post(url), &owned(headers)));
        let reply = Reply { request, outbox: outbox.clone(), response: None, budget: Arc::clone(&self.budget) };
        // The advertisement has shown that this server speaks git; any other reply fails as a pack.
        let headers = Cursor::new("content-type: application/x-git-upload-pack-result".to_owned());
        Ok(PostResponse { post_body: outbox, headers, body: BufReader::new(Box::new(self.budget.meter(reply))) })
    }

    fn configure(&mut self, _options: &dyn Any) -> gix::Result<()> {
        Ok(())
    }

    fn redirected_base_url(&self) -> Option<String> {
        self.respelled.clone()
    }
}

/// The body of a request that gix is still writing.
#[derive(Clone, Default)]
pub(super) struct Outbox(Arc<Mutex<Vec<u8>>>);

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends its request when it is first read, by which time the body is whole.
struct Reply {
    request: Option<RequestBuilder>,
    outbox: Outbox,
    response: Option<Response>,
    budget: Arc<Budget>,
}

impl Read for Reply {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(request) = self.request.take() {
            let body = std::mem::take(&mut *self.outbox.0.lock().unwrap_or_else(PoisonError::into_inner));
            let response = send(request.body(body)).and_then(successful);
            self.response = Some(response.map_err(|failure| self.budget.fail(failure))?);
        }
        self.response.as_mut().map_or(Ok(0), |response| response.read(buffer))
    }
}

fn owned(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    headers.into_iter().map(|header| header.as_ref().to_owned()).collect()
}

fn send(request: RequestBuilder) -> Result<Response, Failure> {
    request.send().map_err(|error| Failure::from_cause(&error))
}

fn successful(response: Response) -> Result<Response, Failure> {
    if response.status().is_success() {
        return Ok(response);
    }
    if let Some(location) = redirect_of(&response) {
        return Err(Failure::Moved(repository_of(&location)));
    }
    let retry_after = response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    Err(Failure::Status { code: response.status().as_u16(), retry_after: retry_after.map(Duration::from_secs) })
}

fn redirect_of(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    response.url().join(location.to_str().ok()?).ok()
}

fn repository_of(service: &Url) -> String {
    service[..url::Position::AfterPath].trim_end_matches(ADVERTISEMENT).trim_end_matches("/git-upload-pack").to_owned()
}

fn bare(repository: &str) -> &str {
    let repository = repository.trim_end_matches('/');
    repository.strip_suffix(".git").unwrap_or(repository)
}
