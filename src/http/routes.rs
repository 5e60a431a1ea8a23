//! What a request takes from git's configuration: URL rewrites, proxies and certificate authorities.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hyper_util::client::proxy::matcher::Matcher;
use url::{Position, Url};

use super::address::check_host;
use super::error::HttpError;

/// The keys of git's `http` section that are followed. Each can also be set for one URL.
const HTTP_KEYS: [&str; 3] = ["proxy", "sslCAInfo", "sslCAPath"];
const VARIABLES: [&str; 10] = [
    "https_proxy",
    "HTTPS_PROXY",
    "http_proxy",
    "all_proxy",
    "ALL_PROXY",
    "no_proxy",
    "NO_PROXY",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "HOME",
];

/// The user's settings for reaching the network. None of them is a credential for a server.
#[derive(Clone, Debug, Default)]
pub struct Routes {
    /// `url.<replacement>.insteadOf = <prefix>`, as (prefix, replacement).
    rewrites: Vec<(String, String)>,
    http: Vec<HttpSetting>,
    variables: BTreeMap<&'static str, String>,
}

/// `http.<scope>.<key> = <value>`. Plain `http.<key>` has an empty scope.
#[derive(Clone, Debug)]
struct HttpSetting {
    scope: String,
    key: &'static str,
    value: String,
}

/// Where a URL is really fetched from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Http(Endpoint),
    Local(PathBuf),
}

/// A URL that may be asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub(super) url: Url,
    /// The host as it was named before any rewrite, whose turns the request takes.
    pub(super) host: String,
    /// A stranger chose the host, so it must resolve to public addresses.
    pub(super) public_only: bool,
}

impl Endpoint {
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub(super) fn trusted(url: Url) -> Self {
        Self { host: host_of(&url), url, public_only: false }
    }

    /// Another URL, if it is on the same server.
    pub(super) fn at(&self, url: &Url) -> Option<Self> {
        if url.origin() == self.url.origin() { Some(Self { url: url.clone(), ..self.clone() }) } else { None }
    }
}

impl Routes {
    /// From keys and values as `git config --list` gives them, in that order. Other keys are passed over.
    pub fn from_settings(settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut routes = Self::default();
        for (name, value) in settings {
            let Some((section, rest)) = name.as_ref().split_once('.') else { continue };
            let (scope, key) = rest.rsplit_once('.').unwrap_or(("", rest));
            if section.eq_ignore_ascii_case("url") && key.eq_ignore_ascii_case("insteadOf") {
                routes = routes.rewriting(value.as_ref(), scope);
            } else if section.eq_ignore_ascii_case("http")
                && let Some(key) = HTTP_KEYS.into_iter().find(|known| known.eq_ignore_ascii_case(key))
            {
                routes.http.push(HttpSetting { scope: scope.to_owned(), key, value: value.as_ref().to_owned() });
            }
        }
        routes
    }

    /// Adds the proxy and certificate variables that git reads.
    #[must_use]
    pub fn with_variables(mut self, variable: impl Fn(&str) -> Option<String>) -> Self {
        self.variables = VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?))).collect();
        self
    }

    /// As if `url.<replacement>.insteadOf` were set to `prefix`.
    #[must_use]
    pub fn rewriting(mut self, prefix: &str, replacement: &str) -> Self {
        self.rewrites.push((prefix.to_owned(), replacement.to_owned()));
        self
    }

    /// As keys and values of git's configuration.
    pub fn settings(&self) -> Vec<(String, String)> {
        let mut settings = Vec::new();
        for (prefix, replacement) in &self.rewrites {
            settings.push((format!("url.{replacement}.insteadOf"), prefix.clone()));
        }
        for HttpSetting { scope, key, value } in &self.http {
            let name = if scope.is_empty() { format!("http.{key}") } else { format!("http.{scope}.{key}") };
            settings.push((name, value.clone()));
        }
        settings
    }

    /// Where a URL that a stranger wrote leads. The longest matching prefix wins, as in git. A rewrite to
    /// ssh is passed over, and a user name or password is dropped, since either would present credentials.
    pub fn route(&self, written: &str) -> Result<Route, HttpError> {
        let url = without_credentials(written).ok_or_else(|| HttpError::Forbidden("it is not an https URL".into()))?;
        let host = host_of(&url);
        let rewritten = self.rewrites.iter().rev().filter_map(|(prefix, replacement)| {
            Some((prefix.len(), rewrite(replacement, written.strip_prefix(prefix.as_str())?, &host)?))
        });
        let route = match rewritten.max_by_key(|(length, _)| *length) {
            Some((_, route)) => route,
            None if url.scheme() == "https" => Route::Http(Endpoint { url, host, public_only: true }),
            None => return Err(HttpError::Forbidden(format!("{host} would be asked without https"))),
        };
        if let Route::Http(Endpoint { url, public_only: true, .. }) = &route {
            check_host(url)?;
        }
        Ok(route)
    }

    /// As in git, the configuration comes before the variables, and `no_proxy` overrides both.
    pub(super) fn proxy_for(&self, url: &Url) -> Result<Option<&str>, HttpError> {
        let names: &[&str] = match url.scheme() {
            "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
        };
        let proxy = match self.setting("proxy", url).or_else(|| self.variable(names)) {
            None | Some("") => return Ok(None),
            Some(proxy) => proxy,
        };
        let exceptions = self.variable(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
        let matcher = Matcher::builder().all(proxy).no(exceptions).build_strict().map_err(|_| {
            HttpError::Other("the proxy in http.proxy or the environment is not an http, https or socks URL".into())
        })?;
        let server = url.origin().ascii_serialization().parse();
        let exempt = exceptions == "*" || server.is_ok_and(|server| matcher.intercept(&server).is_none());
        Ok(if exempt { None } else { Some(proxy) })
    }

    /// Files and folders of certificate authorities to trust beside the system's. Here a variable comes first.
    pub(super) fn authorities_for(&self, url: &Url) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (variable, key) in [("GIT_SSL_CAINFO", "sslCAInfo"), ("GIT_SSL_CAPATH", "sslCAPath")] {
            let Some(path) = self.variable(&[variable]).or_else(|| self.setting(key, url)) else { continue };
            match (path.strip_prefix("~/"), self.variable(&["HOME"])) {
                (Some(rest), Some(home)) => paths.push(PathBuf::from(home).join(rest)),
                _ if path.is_empty() => {}
                _ => paths.push(path.into()),
            }
        }
        paths
    }

    /// The value whose scope fits the URL most closely; of equals, the last.
    fn setting(&self, key: &str, url: &Url) -> Option<&str> {
        let candidates = self.http.iter().filter(|setting| setting.key == key);
        let fitting = candidates.filter_map(|setting| Some((closeness(&setting.scope, url)?, setting.value.as_str())));
        fitting.max_by_key(|(closeness, _)| *closeness).map(|(_, value)| value)
    }

    /// The first of these that is set and not empty.
    fn variable(&self, names: &[&str]) -> Option<&str> {
        names.iter().filter_map(|name| self.variables.get(*name)).map(String::as_str).find(|value| !value.is_empty())
    }
}

/// `rest` is the stranger's part. It may neither climb out of a folder nor pass for a host that the user chose.
fn rewrite(replacement: &str, rest: &str, host: &str) -> Option<Route> {
    if replacement.starts_with('/') || replacement.starts_with("file:") {
        let rest = rest.split(['?', '#']).next()?;
        let decoded = rest.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/");
        if decoded.split(['/', '\\']).any(|part| part == "..") {
            return None;
        }
        let address = format!("{replacement}{rest}");
        let path =
            if address.starts_with('/') { address.into() } else { Url::parse(&address).ok()?.to_file_path().ok()? };
        return Some(Route::Local(path));
    }
    let url = without_credentials(&format!("{replacement}{rest}"))?;
    let named_by_user = Url::parse(replacement).is_ok_and(|named| named.origin() == url.origin());
    Some(Route::Http(Endpoint { url, host: host.to_owned(), public_only: !named_by_user }))
}

fn without_credentials(address: &str) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(url)
}

fn host_of(url: &Url) -> String {
    url[Position::BeforeHost..Position::AfterPort].to_owned()
}

/// How much of a URL's host and path a scope spells out, if it applies. `*` stands for one label of the host.
fn closeness(scope: &str, url: &Url) -> Option<(usize, usize)> {
    if scope.is_empty() {
        return Some((0, 0));
    }
    let scope = Url::parse(scope).ok()?;
    let (pattern, host) = (scope.host_str()?, url.host_str()?);
    let same_host = pattern.split('.').count() == host.split('.').count()
        && pattern.split('.').zip(host.split('.')).all(|(wanted, label)| wanted == "*" || wanted == label);
    let path = scope.path().trim_end_matches('/');
    let rest = url.path().strip_prefix(path)?;
    let applies = same_host
        && (scope.scheme(), scope.port(), scope.username()) == (url.scheme(), url.port(), "")
        && (rest.is_empty() || rest.starts_with('/'));
    applies.then_some((pattern.len(), path.len()))
}

#[cfg(test)]
mod tests;
