//! Which API, and which repository on it.

use std::fmt;

use url::Url;

use crate::error::{Error, Result};
use crate::http::is_loopback;

pub(super) const GITHUB_API: &str = "https://api.github.com";
const GITHUB_HOSTS: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];

/// A repository, and an API that a token can safely be sent to. Shown as `owner/name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    api: Url,
    owner: String,
    name: String,
}

impl Address {
    /// `repository` is `owner/name`.
    pub fn new(api_url: &str, repository: &str) -> Result<Self> {
        let (owner, name) = owner_and_name(repository).ok_or_else(|| {
            Error::undecided(format!("`{repository}` does not name a repository"))
                .hint("Set GITHUB_REPOSITORY to OWNER/NAME.")
        })?;
        Ok(Self { api: api(api_url)?, owner, name })
    }

    /// A remote never chooses the API: without `api_url`, only github.com is a forge.
    pub fn discover(api_url: Option<&str>, repository: Option<&str>, remote_url: Option<&str>) -> Result<Option<Self>> {
        let api_url = api_url.unwrap_or(GITHUB_API);
        if let Some(repository) = repository {
            return Self::new(api_url, repository).map(Some);
        }
        let Some((host, repository)) = remote_url.and_then(host_and_repository) else { return Ok(None) };
        if api_url.trim_end_matches('/') == GITHUB_API && !GITHUB_HOSTS.contains(&host.as_str()) {
            return Ok(None);
        }
        Self::new(api_url, &repository).map(Some)
    }

    /// Whose repository a remote's URL names.
    pub fn owner_in(remote_url: &str) -> Option<String> {
        let (_, repository) = host_and_repository(remote_url)?;
        owner_and_name(&repository).map(|(owner, _)| owner)
    }

    pub(super) fn api(&self) -> &Url {
        &self.api
    }

    pub(super) fn owner(&self) -> &str {
        &self.owner
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The name under which `gh` keeps its login for this API.
    pub(super) fn login_host(&self) -> &str {
        login_host(&self.api)
    }

    /// `path` is inside the repository's part of the API.
    pub(super) fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.api.clone();
        let full = format!("{}/repos/{self}/{path}", self.api.path().trim_end_matches('/'));
        url.set_path(full.trim_end_matches('/'));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// The site that an API belongs to.
pub(super) fn login_host(api: &Url) -> &str {
    let host = api.authority();
    host.strip_prefix("api.").filter(|site| *site == "github.com" || site.ends_with(".ghe.com")).unwrap_or(host)
}

/// The errors do not repeat `text`, which may hold a password.
pub(super) fn api(text: &str) -> Result<Url> {
    let bad = |why: &str| {
        Error::undecided(format!("the forge's API address {why}"))
            .hint(format!("Set GITHUB_API_URL to the API's root, such as {GITHUB_API}."))
    };
    let url = Url::parse(text).map_err(|_| bad("is not a URL"))?;
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
        return Err(bad("is neither https nor on this machine, so the token would travel in the clear"));
    }
    if url.authority().contains('@') || url.query().is_some() || url.fragment().is_some() {
        return Err(bad("holds a user name, a password, a query or a fragment"));
    }
    Ok(url)
}

fn owner_and_name(repository: &str) -> Option<(String, String)> {
    let (owner, name) = repository.split_once('/')?;
    if is_name(owner) && is_name(name) { Some((owner.to_owned(), name.to_owned())) } else { None }
}

fn is_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}

/// The host and `owner/name` of a remote in any of git's forms. A local path has neither.
fn host_and_repository(remote_url: &str) -> Option<(String, String)> {
    let remote = gix::Url::try_from(remote_url).ok().filter(|remote| remote.scheme != gix::url::Scheme::File)?;
    let path = remote.path.to_string();
    let path = path.trim_matches('/');
    // A forge may be served below a prefix, so only the last two segments count.
    let mut segments = path.strip_suffix(".git").unwrap_or(path).rsplit('/');
    let (name, owner) = segments.next().zip(segments.next())?;
    let repository = format!("{owner}/{name}");
    owner_and_name(&repository)?;
    Some((remote.host()?.to_ascii_lowercase(), repository))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(api_url: Option<&str>, repository: Option<&str>, remote: &str) -> Option<String> {
        Address::discover(api_url, repository, Some(remote)).unwrap().map(|address| address.url("", &[]).into())
    }

    #[test]
    fn every_form_of_a_github_remote_is_found() {
        for remote in [
            "https://github.com/orchard/plugins",
            "https://me:secret@GitHub.com/orchard/plugins.git/",
            "ssh://git@ssh.github.com:443/orchard/plugins.git",
            "git@github.com:orchard/plugins.git",
            "github.com:/orchard/plugins",
        ] {
            assert_eq!(found(None, None, remote).unwrap(), "https://api.github.com/repos/orchard/plugins", "{remote}");
        }
    }

    #[test]
    fn a_remote_elsewhere_is_no_forge() {
        for remote in [
            "https://forge.example/orchard/plugins",
            "https://github.com.forge.example/orchard/plugins",
            "https://github.com@forge.example/orchard/plugins",
            "git@forge.example:github.com/plugins",
            "https://github.com/orchard",
            "/srv/github.com/orchard/plugins",
            "file://github.com/orchard/plugins",
            "",
        ] {
            assert_eq!(found(None, None, remote), None, "{remote}");
            assert_eq!(found(Some(GITHUB_API), None, remote), None, "{remote}");
        }
        assert_eq!(Address::discover(Some("https://forge.example/api/v1"), None, None), Ok(None));
    }

    #[test]
    fn the_environment_outranks_the_remote() {
        let remote = "git@forge.example:git/orchard/plugins.git";
        let api_url = Some("https://forge.example/api/v3/");
        assert_eq!(found(api_url, None, remote).unwrap(), "https://forge.example/api/v3/repos/orchard/plugins");
        assert_eq!(found(None, Some("grove/list"), remote).unwrap(), "https://api.github.com/repos/grove/list");
    }

    #[test]
    fn bad_settings_are_named_without_their_secrets() {
        for api_url in ["forge.example", "http://forge.example", "https://me:secret@forge.example", "file:///secret"] {
            let error = Address::new(api_url, "orchard/plugins").unwrap_err();
            assert!(error.hint.unwrap().contains("GITHUB_API_URL") && !error.message.contains("secret"), "{api_url}");
        }
        for repository in ["plugins", "a/b/c", "../user", "a/b?c", "a/"] {
            assert!(Address::new(GITHUB_API, repository).unwrap_err().message.contains(repository));
        }
    }

    #[test]
    fn gh_is_asked_only_for_the_login_of_the_api_in_use() {
        for (api_url, host) in [
            (GITHUB_API, "github.com"),
            ("https://api.orchard.ghe.com", "orchard.ghe.com"),
            ("https://api.forge.example/api/v3", "api.forge.example"),
            ("http://127.0.0.1:3000/api/v1", "127.0.0.1:3000"),
        ] {
            assert_eq!(Address::new(api_url, "orchard/plugins").unwrap().login_host(), host);
        }
    }
}
