//! Which remote is the catalogue's, and which one a branch is pushed to. In a fork's clone they differ.

use std::process::Stdio;

use super::Repository;
use super::program::run;
use crate::error::Error;
use crate::user::{Trusted, command};

/// The remote that holds the catalogue itself: its default branch, its pull requests and its tags.
#[derive(Clone, Copy, Debug)]
pub struct Remote<'a> {
    pub name: &'a str,
    /// As configured, before any rewrite. It may hold a password.
    url: &'a str,
    /// The user said that this is the catalogue, so it counts as such even if it is a fork.
    pub is_chosen: bool,
}

impl Remote<'_> {
    /// Whether its URL ends in `owner/name`.
    fn holds(&self, repository: &str) -> bool {
        let url = self.url.trim_end_matches('/').to_lowercase();
        let before = url.trim_end_matches(".git").strip_suffix(&repository.to_lowercase());
        before.is_some_and(|before| before.ends_with(['/', ':']))
    }

    pub fn is_a_folder(&self) -> bool {
        gix::Url::try_from(self.url).is_ok_and(|url| url.scheme == gix::url::Scheme::File)
    }
}

impl Repository {
    /// A remote with several URLs is listed for each, and git fetches from the first.
    fn remotes(&self) -> Vec<Remote<'_>> {
        let urls = self.config.subsections("remote", "url").into_iter();
        urls.map(|(name, url)| Remote { name, url, is_chosen: false }).collect()
    }

    pub(super) fn remote_names(&self) -> Vec<&str> {
        self.remotes().iter().map(|remote| remote.name).collect()
    }

    /// The remote whose URL ends in `owner/name`.
    pub fn remote_holding(&self, repository: &str) -> Option<Remote<'_>> {
        self.remotes().into_iter().find(|remote| remote.holds(repository))
    }

    /// The one that `gh` would work on, except that a remote which the default branch follows is preferred to `origin`.
    pub fn catalogue_remote(&self) -> Option<Remote<'_>> {
        if let Some(chosen) = self.chosen_remote() {
            return Some(Remote { is_chosen: true, ..chosen });
        }
        let remotes = self.remotes();
        let followed =
            self.usual_default_names().filter_map(|branch| self.config.get(&format!("branch.{branch}.remote")));
        // These two are where a fork usually is, and the default branch of a fork's clone follows the fork.
        let followed =
            followed.filter(|name| *name != "origin" && Some(*name) != self.config.get("remote.pushdefault"));
        let mut preferred = ["upstream"].into_iter().chain(followed).chain(["github", "origin"]);
        let named = preferred.find_map(|name| remotes.iter().find(|remote| remote.name == name));
        named.or(remotes.first()).copied()
    }

    /// By the environment, or else by `gh repo set-default`.
    fn chosen_remote(&self) -> Option<Remote<'_>> {
        for variable in ["GITHUB_REPOSITORY", "GH_REPO"] {
            let named = std::env::var(variable).unwrap_or_default();
            // GH_REPO may start with a host.
            if let [.., owner, name] = named.split('/').collect::<Vec<_>>()[..]
                && let Some(remote) = self.remote_holding(&format!("{owner}/{name}"))
            {
                return Some(remote);
            }
        }
        match self.config.subsections("remote", "gh-resolved").first()? {
            (name, "base") => self.remotes().into_iter().find(|remote| remote.name == *name),
            (_, repository) => self.remote_holding(repository),
        }
    }

    /// Where `git push` would send this branch: a remote's name, or a URL.
    /// Where git would have to be told, it is the catalogue's remote.
    pub fn push_remote(&self, branch: &str) -> Option<&str> {
        let keys =
            [format!("branch.{branch}.pushremote"), "remote.pushdefault".into(), format!("branch.{branch}.remote")];
        // "." is this repository itself.
        let configured = keys.iter().filter_map(|key| self.config.get(key)).find(|name| *name != ".");
        let origin = self.remote_names().into_iter().find(|name| *name == "origin");
        configured.or(origin).or_else(|| Some(self.catalogue_remote()?.name))
    }

    /// The URLs that may say which forge a remote is on: as configured, as rewritten, and with an ssh alias looked up.
    /// Each is worked out only when it is asked for, since the later ones start a process.
    pub fn urls_of<'a>(&'a self, remote: Remote<'a>) -> impl Iterator<Item = String> + 'a {
        let rewritten = std::iter::once_with(move || self.rewritten_url(&[], remote.name)).flatten();
        let resolved = rewritten.flat_map(move |url| {
            std::iter::once(url.clone()).chain(std::iter::once_with(move || self.without_ssh_alias(&url)).flatten())
        });
        std::iter::once(remote.url.to_owned()).chain(resolved)
    }

    /// The URLs that may say whose repository a push goes to: as rewritten, and as configured.
    pub fn push_urls_of(&self, remote: &str) -> Vec<String> {
        let configured = ["pushurl", "url"].iter().find_map(|name| self.config.get(&format!("remote.{remote}.{name}")));
        self.rewritten_url(&["--push"], remote).into_iter().chain([configured.unwrap_or(remote).to_owned()]).collect()
    }

    fn rewritten_url(&self, options: &[&str], remote: &str) -> Option<String> {
        run(self.git().args(["remote", "get-url"]).args(options).args(["--", remote]), b"", "read a remote's URL").ok()
    }

    /// `ssh -G` prints the settings for a host without connecting to it.
    fn without_ssh_alias(&self, url: &str) -> Option<String> {
        let url = gix::Url::try_from(url).ok().filter(|url| url.scheme == gix::url::Scheme::Ssh)?;
        let alias = url.host().filter(|host| !host.starts_with('-'))?;
        let from_env = std::env::var("GIT_SSH_COMMAND").ok();
        let ssh = from_env.as_deref().or(self.config.get("core.sshcommand")).unwrap_or("ssh");
        let mut shell = command("sh", Trusted::WithNothing);
        let ended =
            shell.args(["-c", &format!("{ssh} \"$@\""), "ssh", "-G", alias]).stdin(Stdio::null()).output().ok()?;
        let settings = String::from_utf8(ended.stdout).ok()?;
        let host = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
        Some(format!("{host}:{}", url.path))
    }
}

pub(super) fn no_remote() -> Error {
    Error::undecided("this checkout has no remote").hint("Add one with `git remote add origin URL`.")
}

/// A push remote may be given as a URL, whose password must not be shown.
pub(super) fn shown(remote: &str) -> String {
    let Ok(mut url) = url::Url::parse(remote) else { return remote.to_owned() };
    let _ = url.set_username("").and(url.set_password(None));
    url.into()
}
