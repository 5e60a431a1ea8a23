//! What the forge answered, and what that means for the reviewer.

use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::token::{GET_A_TOKEN, Token};
use crate::error::{Context as _, Error, Result};
use crate::http::header::HeaderMap;
use crate::http::{Response, StatusCode};
use crate::text::clip;

/// A response of any status.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Why the forge said no, in its own words. Empty if it gave none.
    pub complaint: String,
    url: Url,
    body: Vec<u8>,
    anonymous: bool,
}

impl Answer {
    pub fn new(Response { status, headers, url, body, .. }: Response, token: Option<&Token>) -> Self {
        let complaint = if status.is_success() { String::new() } else { complaint(&body) };
        // Some servers quote the token that they reject.
        let complaint = token.map(|token| complaint.replace(token.expose(), "…")).unwrap_or(complaint);
        Self { status, headers, complaint: clip(&complaint, 300).into_owned(), url, body, anonymous: token.is_none() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn redirect(&self) -> Option<Url> {
        let is_redirect = matches!(self.status.as_u16(), 301 | 302 | 307 | 308);
        if is_redirect { self.url.join(self.header("location")?).ok() } else { None }
    }

    pub fn next_page(&self) -> Option<Url> {
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        let (target, _) = links.find(|(_, parameters)| parameters.contains(r#"rel="next""#))?;
        self.url.join(target).ok()
    }

    /// `action` completes "could not".
    pub fn json<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        self.success(action)?;
        serde_json::from_slice(&self.body).could_not(format_args!("{action}: the forge's answer is not understood"))
    }

    pub fn success(&self, action: &str) -> Result<()> {
        if self.status.is_success() {
            return Ok(());
        }
        let status = self.status.as_u16();
        let reason = if self.complaint.is_empty() { String::new() } else { format!(" ({})", self.complaint) };
        let message = format!("could not {action}: the forge answered {status}{reason}");
        Err(match status {
            401 | 403 | 404 if self.anonymous => {
                Error::undecided(message).hint(format!("A private repository needs a token. {GET_A_TOKEN}"))
            }
            401 => Error::undecided(message).hint(format!("The token is wrong or has expired. {GET_A_TOKEN}")),
            403 => Error::undecided(message).hint("Check the token's permissions on this repository."),
            404 => Error::refused(message).hint("Check that it exists, and that the token has access to it."),
            405 | 409 | 422 => Error::refused(message),
            _ => Error::undecided(message).hint("Try again later."),
        })
    }
}

/// An error's `message`, then its `errors`, which are strings or objects with a message of their own.
fn complaint(body: &[u8]) -> String {
    let error: Value = serde_json::from_slice(body).unwrap_or_default();
    let details = error["errors"].as_array().into_iter().flatten();
    let parts = std::iter::once(&error).chain(details).filter_map(|part| part.as_str().or(part["message"].as_str()));
    parts.collect::<Vec<_>>().join(": ")
}
