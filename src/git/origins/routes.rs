//! The little that a fetch takes from git's configuration: URL rewrites and proxies.

use std::path::PathBuf;

use url::Url;

use crate::catalogue::Origin;

#[derive(Clone, Debug, Default)]
pub struct Routes {
    /// `url.<replacement>.insteadOf = <prefix>`, as (prefix, replacement).
    rewrites: Vec<(String, String)>,
    /// `http.<prefix>.proxy`, as (prefix, proxy). Plain `http.proxy` has an empty prefix.
    proxies: Vec<(String, String)>,
}

/// Where an origin is really fetched from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Http(Url),
    Local(PathBuf),
}

impl Routes {
    pub(in crate::git) fn from_config(config: &gix::config::File) -> Self {
        let pairs = |name: &str, key: &str| -> Vec<(String, String)> {
            let sections = config.sections_by_name(name).into_iter().flatten();
            sections
                // As in git, a checkout that another user owns configures nothing.
                .filter(|section| section.meta().trust == gix::sec::Trust::Full)
                .flat_map(|section| {
                    let subsection = section.header().subsection_name().map(ToString::to_string).unwrap_or_default();
                    section.values(key).into_iter().map(move |value| (subsection.clone(), value.to_string()))
                })
                .collect()
        };
        let rewrites =
            pairs("url", "insteadOf").into_iter().map(|(replacement, prefix)| (prefix, replacement)).collect();
        Self { rewrites, proxies: pairs("http", "proxy") }
    }

    /// As if `url.<replacement>.insteadOf` were set to `prefix`.
    #[must_use]
    pub fn rewriting(mut self, prefix: &str, replacement: &str) -> Self {
        self.rewrites.push((prefix.to_owned(), replacement.to_owned()));
        self
    }

    /// As keys and values of git's configuration.
    pub fn settings(&self) -> Vec<(String, String)> {
        let rewrites = self.rewrites.iter().map(|(prefix, to)| (format!("url.{to}.insteadOf"), prefix.clone()));
        let proxies = self.proxies.iter().map(|(prefix, proxy)| {
            (if prefix.is_empty() { "http.proxy".to_owned() } else { format!("http.{prefix}.proxy") }, proxy.clone())
        });
        rewrites.chain(proxies).collect()
    }

    /// The longest matching prefix wins, as in git. A rewrite to ssh is passed over, and a
    /// user name or password is dropped, since either would present the user's credentials.
    pub(super) fn route(&self, origin: &Origin) -> Route {
        let written = origin.as_str().trim_end_matches(['?', '#']);
        let rewritten = self.rewrites.iter().rev().filter_map(|(prefix, replacement)| {
            let route = Route::to(&format!("{replacement}{}", written.strip_prefix(prefix.as_str())?))?;
            Some((prefix.len(), route))
        });
        rewritten.max_by_key(|(length, _)| *length).map_or_else(|| Route::Http(origin.url()), |(_, route)| route)
    }

    pub(super) fn has_proxies(&self) -> bool {
        !self.proxies.is_empty()
    }

    pub(super) fn proxy_for(&self, url: &Url) -> Option<String> {
        let applies = |prefix: &str| {
            let rest = url.as_str().strip_prefix(prefix.trim_end_matches('/'));
            prefix.is_empty() || rest.is_some_and(|rest| rest.starts_with('/'))
        };
        let (_, proxy) =
            self.proxies.iter().filter(|(prefix, _)| applies(prefix)).max_by_key(|(prefix, _)| prefix.len())?;
        (!proxy.is_empty()).then(|| if proxy.contains("://") { proxy.clone() } else { format!("http://{proxy}") })
    }
}

impl Route {
    fn to(address: &str) -> Option<Self> {
        if address.starts_with('/') {
            return Some(Self::Local(address.into()));
        }
        let mut url = Url::parse(address).ok()?;
        match url.scheme() {
            "file" => url.to_file_path().ok().map(Self::Local),
            "http" | "https" => {
                url.set_username("").and(url.set_password(None)).ok()?;
                Some(Self::Http(url))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn routes(config: &str) -> Routes {
        Routes::from_config(&config.parse().unwrap())
    }

    fn route(config: &str) -> Route {
        routes(config).route(&"https://forge.example/orchard/pear".parse().unwrap())
    }

    fn http(url: &str) -> Route {
        Route::Http(url.parse().unwrap())
    }

    #[test]
    fn the_longest_prefix_wins() {
        let config = "[url \"/mirrors/\"]\ninsteadOf = https://forge.example/orchard/\n[url \"http://mirror.example/\"]\ninsteadOf = https://";
        assert_eq!(route(config), Route::Local("/mirrors/pear".into()));
    }

    #[test]
    fn a_rewrite_never_adds_credentials() {
        let to = |replacement: &str| route(&format!("[url \"{replacement}\"]\ninsteadOf = https://forge.example/"));
        for replacement in
            ["git@forge.example:", "ssh://git@forge.example/", "https://me:token@forge.example/", "ext::sh "]
        {
            assert_eq!(to(replacement), http("https://forge.example/orchard/pear"), "{replacement}");
        }
    }

    #[test]
    fn a_proxy_for_one_host_overrides_the_general_one() {
        let routes = routes("[http]\nproxy = proxy.example:3128\n[http \"https://forge.example\"]\nproxy =");
        let proxy = |url: &str| routes.proxy_for(&url.parse().unwrap());
        assert_eq!(proxy("https://forge.example/a"), None);
        assert_eq!(proxy("https://forge.example.org/a").as_deref(), Some("http://proxy.example:3128"));
    }
}
