//! Where a plugin's repository is.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use url::{Host, Url};

use super::Commit;
use crate::error::Error;

/// Suffixes that name a machine on the reviewer's own network.
const LOCAL_SUFFIXES: [&str; 3] = [".localhost", ".local", ".internal"];

/// Whether a lower-case host name can only mean this machine or a neighbour of it.
pub fn is_local_name(host: &str) -> bool {
    let name = host.trim_end_matches('.');
    !name.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// An `https` URL with a dotted public host name and a path, and nothing else.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Origin {
    written: String,
    #[serde(skip)]
    url: Url,
    #[serde(skip)]
    identity: String,
}

impl Origin {
    /// Exactly as written, which is what the index publishes.
    pub fn as_str(&self) -> &str {
        &self.written
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub fn url(&self) -> Url {
        let mut url = self.url.clone();
        url.set_query(None);
        url.set_fragment(None);
        url
    }

    /// The web page of a file at one revision. Forges agree on this address, other than Gitea and its kin.
    pub fn link_to(&self, revision: Commit, path: &str, line: Option<u32>) -> Url {
        let mut url = self.page_at(revision, "blob", path);
        url.set_fragment(line.map(|line| format!("L{line}")).as_deref());
        url
    }

    /// The web page of the whole repository at one revision.
    pub fn link_to_tree(&self, revision: Commit) -> Url {
        self.page_at(revision, "tree", "")
    }

    fn page_at(&self, revision: Commit, view: &str, path: &str) -> Url {
        let mut url = self.url();
        let repository = url.path().trim_end_matches('/').trim_end_matches(".git").to_owned();
        url.set_path(&repository);
        let is_gitea =
            self.host() == "codeberg.org" || ["gitea.", "forgejo."].iter().any(|name| self.host().starts_with(name));
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(if is_gitea { vec!["src", "commit"] } else { vec![view] });
            segments.push(&revision.to_string()).extend(path.split_terminator('/'));
        }
        url
    }

    /// Equal for spellings of one repository: letter case, `.git` and closing slashes play no part.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Parses what a person typed. The error gives the form to type instead.
    pub fn typed(text: &str) -> Result<Self, Error> {
        let instead =
            || Self::meant_by(text).map_or("https://<host>/<owner>/<repository>".to_owned(), |origin| origin.written);
        Error::parsing("the origin", text).map_err(|error| error.hint(format!("Write it as {}", instead())))
    }

    /// The origin that a near miss, such as an ssh address, most likely means.
    pub fn meant_by(text: &str) -> Option<Self> {
        let text = text.trim();
        let address = text.split_once("://").map_or(text, |(_, address)| address);
        let address = address.rsplit_once('@').map_or(address, |(_, address)| address);
        let address = address.split(['?', '#']).next()?;
        let address = if text.contains("://") { address.to_owned() } else { address.replacen(':', "/", 1) };
        format!("https://{address}").parse().ok()
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scheme = text.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"));
        let (_, address) = scheme.ok_or("is not an https:// URL")?;
        // URL parsers repair such text in different ways, so what is read might not be what is fetched.
        if !address.bytes().all(|byte| byte.is_ascii_graphic() && !b"\\\"<>`{}".contains(&byte)) {
            return Err("holds a space, a quote, a bracket, a backslash or a character outside ASCII");
        }
        let authority = address.split(['/', '?', '#']).next().unwrap_or_default();
        if authority.contains('@') {
            return Err("holds a user name or password");
        }
        let url = match Url::parse(text) {
            Ok(url) if !authority.is_empty() => url,
            _ => return Err("has no valid host"),
        };
        let Some(Host::Domain(host)) = url.host() else {
            return Err("names an address rather than a host");
        };
        let name = host.trim_end_matches('.');
        if is_local_name(name) {
            return Err("names a local host rather than a public one");
        }
        if [url.query(), url.fragment()].into_iter().flatten().any(|part| !part.is_empty()) {
            return Err("has a query or a fragment");
        }
        let written_path = address[authority.len()..].trim_end_matches(['?', '#']);
        if written_path.trim_matches('/').is_empty() {
            return Err("has no path to a repository");
        }
        if authority.contains('%') || url.path() != written_path {
            return Err("has an encoded host or a `.` or `..` segment");
        }
        let path = written_path.trim_end_matches('/').to_ascii_lowercase();
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let identity = format!("{name}{port}{}", path.strip_suffix(".git").unwrap_or(&path));
        Ok(Self { written: text.to_owned(), url, identity })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anything_but_a_public_https_repository_is_refused() {
        #[rustfmt::skip]
        let refused = [
            "--version", "ext::x", "file:///x", "http://forge.example/x", "git@forge.example:a/b", "https:///x",
            "https:///forge.example/x", "https://127.0.0.1:8080/x", "https://0x7f.1/x", "https://2130706433/x",
            "https://[::1]/x", "https://localhost:8080/x", "https://LOCALHOST./x", "https://a.localhost/x",
            "https://nas.local/x", "https://a.internal./x", "https://forge/x", "https://me@forge.example/x",
            "https://forge.example", "https://forge.example//", "https://forge.example/x?a", "https://forge.example/x#a",
            "https://forge.example/a/../b", "https://forge.example/a/%2e%2e/b", "https://forge.example\\@a.example/x",
            "https://forge.example/a b", "https://fоrge.example/x", "https://forge%2eexample/x", "https://forge.example/x\n",
        ];
        for text in refused {
            assert!(text.parse::<Origin>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn spellings_of_one_repository_share_an_identity() {
        for text in [
            "HTTPS://Forge.Example/Orchard/Pear",
            "https://forge.example:443/orchard/pear.git/",
            "https://forge.example./orchard/pear?",
        ] {
            let origin: Origin = text.parse().unwrap();
            assert_eq!((origin.as_str(), origin.identity()), (text, "forge.example/orchard/pear"));
        }
    }

    #[test]
    fn a_near_miss_suggests_the_https_form() {
        for text in
            ["git@forge.example:a/b", "ssh://git@forge.example/a/b", "http://forge.example/a/b?x", " forge.example/a/b"]
        {
            assert_eq!(Origin::meant_by(text).unwrap().as_str(), "https://forge.example/a/b");
        }
        assert_eq!(Origin::meant_by("file:///x"), None);
    }
}
