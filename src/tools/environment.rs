//! What each kind of child may see of the environment. Anything not listed here stays behind.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::http::{Client, Routes};

// A closing `*` stands for any ending.
const BASIC: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_*"];
const TERMINAL: &[&str] = &[
    "TERM",
    "TERMINFO*",
    "COLORTERM",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "XDG_*",
    // For the clipboard.
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];
const NETWORK: &[&str] = &[
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_*",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "XDG_CONFIG_HOME",
];
const TOOLCHAIN: &[&str] =
    &["CARGO_*", "RUSTUP_*", "CC", "CXX", "AR", "PKG_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR", "MACOSX_*"];
/// Overrules the lists above, as for `CARGO_REGISTRY_TOKEN`.
const SECRET_WORDS: [&str; 5] = ["TOKEN", "SECRET", "PASSWORD", "CREDENTIAL", "KEY"];

/// lfreview's own variables, from which each child's are picked.
#[derive(Clone)]
pub struct Environment {
    variables: BTreeMap<String, OsString>,
    /// Downloads go through it, and git is given its rewrites, proxies and certificates.
    pub http: Client,
}

impl Environment {
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let named = variables.into_iter().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let variables: BTreeMap<String, OsString> = named.collect();
        let routes = Routes::default().with_variables(|name| variables.get(name)?.to_str().map(str::to_owned));
        Self { variables, http: Client::new(routes) }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.to_str().filter(|value| !value.is_empty())
    }

    pub fn judge(&self, executable: impl AsRef<OsStr>) -> Command {
        let mut judge = self.command(executable, &[BASIC]);
        judge.env("NO_COLOR", "1");
        judge
    }

    pub fn companion(&self, executable: impl AsRef<OsStr>) -> Command {
        self.command(executable, &[BASIC, TERMINAL])
    }

    /// A cargo whose intermediate files all land in `scratch`, whatever the user has configured.
    pub fn cargo(&self, scratch: impl AsRef<OsStr>) -> Command {
        let mut cargo = self.command("cargo", &[BASIC, NETWORK, TOOLCHAIN]);
        cargo.env("CARGO_TARGET_DIR", &scratch).env("CARGO_BUILD_BUILD_DIR", &scratch);
        cargo.env("CARGO_TERM_COLOR", "never").env("CARGO_TERM_PROGRESS_WHEN", "never");
        cargo
    }

    /// A git that follows URL rewrites and proxies, runs no hook, and never asks for or looks up credentials.
    /// The `last` settings overrule all others.
    pub fn git(&self, last: &[(String, String)]) -> Command {
        let mut git = self.command("git", &[BASIC, NETWORK]);
        let fixed = [
            ("credential.helper", ""),
            ("core.askPass", ""),
            ("http.extraHeader", ""),
            ("core.hooksPath", "/dev/null"),
        ];
        let routes = self.http.routes().settings();
        let routes = routes.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let last = last.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let settings: Vec<_> = routes.chain(self.git_routes()).chain(fixed).chain(last).collect();
        for (index, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.env("GIT_CONFIG_COUNT", settings.len().to_string()).env("GIT_TERMINAL_PROMPT", "0");
        git
    }

    /// Of the git settings given in the environment, those that say how to reach a repository.
    fn git_routes(&self) -> impl Iterator<Item = (&str, &str)> {
        let count = self.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0_usize);
        let setting = |index| {
            let value = self.get(&format!("GIT_CONFIG_VALUE_{index}")).unwrap_or_default();
            Some((self.get(&format!("GIT_CONFIG_KEY_{index}"))?, value))
        };
        (0..count).map_while(setting).filter(|(key, _)| {
            [".insteadof", ".proxy", ".allow"].iter().any(|ending| key.to_lowercase().ends_with(ending))
        })
    }

    /// It starts in `/`, because cargo and rustup take configuration from every folder above where they start.
    fn command(&self, program: impl AsRef<OsStr>, lists: &[&[&str]]) -> Command {
        let is_listed = |name: &str| {
            let mut patterns = lists.iter().copied().flatten();
            patterns.any(|pattern| pattern.strip_suffix('*').map_or(name == *pattern, |start| name.starts_with(start)))
        };
        let is_secret = |name: &str| name.split('_').any(|word| SECRET_WORDS.contains(&word));
        let mut command = Command::new(program);
        command.current_dir("/").env_clear();
        command.envs(self.variables.iter().filter(|(name, _)| is_listed(name) && !is_secret(name)));
        command
    }
}
