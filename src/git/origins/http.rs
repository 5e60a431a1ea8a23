//! HTTP for gix's smart protocol.
//!
//! gix's own backend builds a client for every connection, follows redirects and hides statuses.
//! This one shares a client and its connections, and reports exactly what the origin answered.

use std::any::Any;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::sync::{Arc, Mutex};

use gix::protocol::transport::client::blocking_io::http::{GetResponse, Http, PostBodyDataKind, PostResponse};
use url::Url;

use super::budget::{Budget, LARGEST_ADVERTISEMENT};
use super::failure::Failure;
use crate::http::{Body, Client, Endpoint, HttpError, Method, Request, Response};
use crate::parallel::lock;

const ADVERTISEMENT: &str = "/info/refs";

/// Carries one conversation of git's over the shared client.
pub(super) struct Backend {
    pub client: Client,
    pub endpoint: Endpoint,
    /// Sent with a `POST` only.
    pub authorization: Option<String>,
    pub budget: Arc<Budget>,
    /// Where the origin said the same repository is, such as with `.git` added.
    pub respelled: Option<String>,
}

impl Backend {
    fn request(&self, method: Method, url: &str, headers: &[String]) -> Result<Request, Failure> {
        let url = url.parse().map_err(|error| Failure::from_cause(&error))?;
        let mut request = Request::new(method, url).via(&self.endpoint).without_redirects().repeatable();
        for (name, value) in headers.iter().filter_map(|header| header.split_once(": ")) {
            request = request.header(name, value);
        }
        Ok(request.within(self.budget.time_left()))
    }

    fn advertisement(&mut self, url: &str, headers: &[String]) -> Result<Response, Failure> {
        let request = self.request(Method::GET, url, headers)?;
        let response = self.budget.request(|| self.client.fetch(&request, LARGEST_ADVERTISEMENT))?;
        if response.status == 403 {
            self.client.slow_down(&self.endpoint);
        }
        let Some(location) = response.location() else { return successful(response) };
        let (here, there) = (repository_of(&response.url), repository_of(&location));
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
        let content_type = response.header("content-type").unwrap_or_default();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        let headers = Cursor::new(format!("content-type: {media_type}"));
        Ok(GetResponse { headers, body: BufReader::new(Box::new(self.budget.meter(Cursor::new(response.body)))) })
    }

    fn post(
        &mut self,
        url: &str,
        _base: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
        _kind: PostBodyDataKind,
    ) -> gix::Result<PostResponse<Self::Headers, Self::ResponseBody, Self::PostBody>> {
        let outbox = Outbox::default();
        let mut headers = owned(headers);
        headers.extend(self.authorization.iter().map(|value| format!("authorization: {value}")));
        let request = self.request(Method::POST, url, &headers);
        let request = Some(request.map_err(|failure| gix::Error::from_error(self.budget.fail(failure)))?);
        let (client, budget) = (self.client.clone(), Arc::clone(&self.budget));
        let reply = Reply { client, request, outbox: outbox.clone(), response: None, budget };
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
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends its request when it is first read, by which time the body is whole.
struct Reply {
    client: Client,
    request: Option<Request>,
    outbox: Outbox,
    response: Option<Response<Body>>,
    budget: Arc<Budget>,
}

impl Reply {
    fn receive(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        if let Some(request) = self.request.take() {
            let request = request.body(std::mem::take(&mut *lock(&self.outbox.0)));
            // The budget bounds the size.
            let response = self.budget.request(|| self.client.open(&request, u64::MAX))?;
            // It has just listed its refs to anyone, so it is neither private nor gone.
            if matches!(response.status.as_u16(), 401 | 403) {
                return Err(Failure::Throttled);
            }
            self.response = Some(successful(response)?);
        }
        let Some(response) = &mut self.response else { return Ok(0) };
        response.body.read(buffer).map_err(|error| match HttpError::from(error) {
            HttpError::Reset => Failure::BrokeOff,
            other => other.into(),
        })
    }
}

impl Read for Reply {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.receive(buffer).map_err(|failure| self.budget.fail(failure))
    }
}

fn owned(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    headers.into_iter().map(|header| header.as_ref().to_owned()).collect()
}

fn successful<B>(response: Response<B>) -> Result<Response<B>, Failure> {
    if response.status.is_success() {
        return Ok(response);
    }
    if let Some(location) = response.location() {
        return Err(Failure::Moved(repository_of(&location)));
    }
    Err(Failure::Status { code: response.status.as_u16(), retry_after: response.retry_after() })
}

fn repository_of(service: &Url) -> String {
    service[..url::Position::AfterPath].trim_end_matches(ADVERTISEMENT).trim_end_matches("/git-upload-pack").to_owned()
}

fn bare(repository: &str) -> &str {
    let repository = repository.trim_end_matches('/');
    repository.strip_suffix(".git").unwrap_or(repository)
}
