//! Single questions to a registry, and what its statuses mean.

use url::Url;

use super::reader::Reader;
use super::tokens::Challenge;
use crate::http::{Client, HttpError, Method, Request, Response, StatusCode};
use crate::image::{Document, Unavailable};
use crate::limits;
use crate::plugin::Digest;

/// How registries without the referrers API answer it.
const NO_SUCH_API: [u16; 5] = [400, 404, 405, 406, 501];
const MOST_REFERRER_PAGES: usize = 8;

impl Reader<'_> {
    /// The address of a path under `/v2/<name>/`.
    pub(super) fn url(&self, path: &str) -> Url {
        let url = format!("https://{}/v2/{}/{path}", self.repository.registry(), self.repository.name());
        url.parse().expect("a repository's host is valid in a URL")
    }

    /// Sends a request with the repository's token, and once more if the registry asks for another.
    pub(super) fn authorized<B>(
        &self,
        request: &Request,
        send: impl Fn(&Client, &Request) -> Result<Response<B>, HttpError>,
    ) -> Result<Response<B>, Unavailable> {
        let Self { registries, repository, .. } = self;
        if registries.offline {
            return Err(Unavailable::NoAnswer("it is not in the cache, and --offline asks no registry".to_owned()));
        }
        let send_with = |token: Option<&str>| {
            let request = token.map_or_else(|| request.clone(), |token| request.clone().bearer(token));
            send(&registries.http, &request).map_err(|error| failed(repository.registry(), &error))
        };
        let first_token = self.expected_token();
        let response = send_with(first_token.as_deref())?;
        let challenge = match response.header("www-authenticate").and_then(Challenge::parse) {
            Some(challenge) if response.status == StatusCode::UNAUTHORIZED => challenge,
            _ => return Ok(response),
        };
        // An unread body holds one of the host's turns.
        drop(response);
        self.remember(&challenge);
        send_with(Some(&self.token(&challenge, first_token.as_deref())?))
    }

    /// The answer for a path, or `None` where there is no such thing.
    pub(super) fn ask(&self, method: Method, path: &str, most_bytes: u64) -> Result<Option<Response>, Unavailable> {
        let request = Request::new(method, self.url(path)).header("accept", Document::accepted_types());
        self.found(self.authorized(&request, |http, request| http.fetch(request, most_bytes))?)
    }

    pub(super) fn found<B>(&self, response: Response<B>) -> Result<Option<Response<B>>, Unavailable> {
        match response.status {
            StatusCode::OK => Ok(Some(response)),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(unexpected(self.repository.registry(), &response)),
        }
    }

    /// The digest that a tag names. Docker Hub does not count a `HEAD` as a pull.
    pub(super) fn resolve(&self, tag: &str) -> Result<Option<Digest>, Unavailable> {
        let path = format!("manifests/{tag}");
        let named = self.remembering(&path, || {
            let Some(head) = self.ask(Method::HEAD, &path, 0)? else { return Ok(Vec::new()) };
            match head.header("docker-content-digest").and_then(|digest| digest.parse().ok()) {
                Some(digest) => Ok(vec![digest]),
                None => self.download_tag(&path),
            }
        })?;
        Ok(named.first().copied())
    }

    /// Like [`resolve`](Self::resolve), for a tag whose manifest is wanted next: that is then in the cache.
    pub(super) fn resolve_to_read(&self, tag: &str) -> Result<Option<Digest>, Unavailable> {
        let path = format!("manifests/{tag}");
        Ok(self.remembering(&path, || self.download_tag(&path))?.first().copied())
    }

    fn download_tag(&self, path: &str) -> Result<Vec<Digest>, Unavailable> {
        let Some(response) = self.ask(Method::GET, path, limits::IMAGE_DOCUMENT)? else { return Ok(Vec::new()) };
        let digest = Digest::of(&response.body);
        self.registries.cache.keep_content(self.repository, digest, &response.body);
        Ok(vec![digest])
    }

    /// The manifests that the referrers API lists for `subject`. None, where the registry has no such API.
    pub(super) fn referrers(&self, subject: Digest) -> Result<Vec<Digest>, Unavailable> {
        let path = format!("referrers/{subject}");
        self.remembering(&path, || {
            let (mut url, mut listed) = (self.url(&path), Vec::new());
            for _ in 0..MOST_REFERRER_PAGES {
                let request = Request::get(url.clone());
                let response =
                    self.authorized(&request, |http, request| http.fetch(request, limits::IMAGE_DOCUMENT))?;
                if NO_SUCH_API.contains(&response.status.as_u16()) {
                    break;
                }
                let Some(page) = self.found(response)? else { break };
                let Ok(Document::Index(index)) = Document::parse(&page.body) else { break };
                listed.extend(index.entries.iter().map(|entry| entry.digest));
                // Only the query is taken, so the token goes nowhere else.
                let Some(query) = next_page_query(&page) else { break };
                url.set_query(Some(query));
            }
            Ok(listed)
        })
    }

    /// Asks something whose answer can change, and keeps the answer for `--offline` alone.
    fn remembering(
        &self,
        question: &str,
        ask: impl FnOnce() -> Result<Vec<Digest>, Unavailable>,
    ) -> Result<Vec<Digest>, Unavailable> {
        let Self { registries, repository, .. } = self;
        if registries.offline
            && let Some(answer) = registries.cache.answer(repository, question)
        {
            return Ok(answer);
        }
        let answer = ask()?;
        registries.cache.keep_answer(repository, question, &answer);
        Ok(answer)
    }
}

fn next_page_query(page: &Response) -> Option<&str> {
    let next = page.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(next.split_once('>')?.0.split_once('?')?.1)
}

pub(super) fn unexpected<B>(server: &str, response: &Response<B>) -> Unavailable {
    let status = response.status;
    let meaning = match (status.as_u16(), response.retry_after()) {
        (401 | 403, _) => ", as it does for an image that is private or was never published".to_owned(),
        (429, Some(pause)) => format!(": its rate limit is used up for {} min", pause.as_secs().div_ceil(60)),
        (429, None) => ": its rate limit is used up".to_owned(),
        _ => String::new(),
    };
    Unavailable::NoAnswer(format!("{server} answered {}{meaning}", status.as_u16()))
}

pub(super) fn failed(server: &str, error: &HttpError) -> Unavailable {
    match error {
        HttpError::Forbidden(why) => Unavailable::Forbidden(format!("{server} was not followed: {why}")),
        HttpError::TooLarge(_) => Unavailable::Unreadable(format!("{server} sent too much: {error}")),
        _ => Unavailable::NoAnswer(format!("{server} could not be asked: {error}")),
    }
}
