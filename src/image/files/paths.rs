//! What a path says about a file. In these tables a pattern's one `*` stands for anything, slashes included.

use std::collections::HashSet;

use super::archive::clean;
use crate::image::RunConfig;

pub(super) const ACCOUNTS: &[&str] = &[
    "etc/passwd",
    "etc/group",
    "etc/shadow",
    "etc/gshadow",
    "etc/sudoers*",
    "etc/doas.*",
    "etc/pam.d/*",
    "*/authorized_keys",
];

pub(super) const AUTHORITIES: &[&str] = &[
    "etc/ssl/certs/*",
    "etc/ssl/cert.pem",
    "etc/pki/*",
    "etc/ca-certificates*",
    "usr/share/ca-certificates/*",
    "usr/local/share/ca-certificates/*",
    "*/cacert.pem",
    "*/cacerts",
    "etc/apk/keys/*",
    "etc/apt/trusted.gpg*",
    "etc/apt/keyrings/*",
];

/// What init systems, shells, the loader and interpreters run without being asked.
pub(super) const START_UP: &[&str] = &[
    "init",
    "*entrypoint.sh",
    "docker-entrypoint*",
    "custom-cont-init.d/*",
    "custom-services.d/*",
    "etc/s6-overlay/*",
    "etc/cont-init.d/*",
    "etc/services.d/*",
    "etc/service/*",
    "etc/supervisor*",
    "etc/init.d/*",
    "etc/inittab",
    "etc/rc.local",
    "etc/cron*",
    "etc/periodic/*",
    "var/spool/cron/*",
    "etc/profile*",
    "etc/bash.bashrc",
    "etc/environment",
    "*/.bashrc",
    "*/.profile",
    "etc/ld.so.preload",
    "etc/ld.so.conf*",
    "etc/ld-musl-*",
    "*/sitecustomize.py",
    "*/usercustomize.py",
    "*.pth",
];

const PACKAGE_RECORDS: &[&str] =
    &["var/lib/dpkg/status", "var/lib/dpkg/status.d/*", "var/lib/dpkg/info/*.list", "*lib/apk/db/installed"];

const CACHES: &[&str] = &[
    "var/cache/*",
    "var/log/*",
    "var/lib/apt/*",
    "var/lib/dpkg/*",
    "lib/apk/db/*",
    "usr/lib/apk/db/*",
    "root/.cache/*",
    "root/.npm/*",
    "etc/ld.so.cache",
    // The backups of the account files.
    "etc/*-",
];

/// Where a distribution or a language's package manager puts files by the thousand.
const BULK: &[&str] = &["usr/share/*", "usr/include/*", "usr/lib/*", "usr/local/lib/*", "usr/local/include/*", "var/*"];

/// How much a text is worth keeping before it is known to have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interest {
    /// Ranking reads it, or would rank it high.
    Needed,
    Likely,
    Unlikely,
}

pub(super) fn interest(path: &str) -> Interest {
    if path.starts_with("etc/") || [PACKAGE_RECORDS, ACCOUNTS, AUTHORITIES, START_UP].iter().any(|it| matches(it, path))
    {
        Interest::Needed
    } else if matches(BULK, path) || path.contains("/node_modules/") || path.contains("/site-packages/") {
        Interest::Unlikely
    } else {
        Interest::Likely
    }
}

pub(super) fn is_cache(path: &str) -> bool {
    matches(CACHES, path) || (path.ends_with(".pyc") && path.contains("/__pycache__/"))
}

/// Debian's libraries are code, though they have no executable bit.
pub(super) fn is_library(path: &str) -> bool {
    path.ends_with(".so") || path.contains(".so.") && !path.starts_with("etc/")
}

/// Every path that a word of the entrypoint, command or health check could mean.
pub(super) fn started_by(run: &RunConfig) -> HashSet<String> {
    let variables = run.variables();
    let search = variables.get("PATH").and_then(|values| values.last().copied());
    let search = search.unwrap_or("/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    let health_check = run.other.get("Healthcheck").and_then(|check| check["Test"].as_array());
    let health_check = health_check.into_iter().flatten().filter_map(|argument| argument.as_str());
    let arguments = run.entrypoint.iter().chain(&run.cmd).map(String::as_str).chain(health_check);

    // Both lists are a stranger's, and their product is what is stored.
    const MOST: usize = 256;
    let words = arguments.flat_map(|argument| argument.split([' ', '\n', ';', '&', '|', '"', '\'']));
    let mut paths = HashSet::new();
    for word in words.filter(|word| (1..=MOST).contains(&word.len())).take(MOST) {
        let folders = match word.find('/') {
            Some(0) => vec![""],
            Some(_) => vec![&*run.working_dir],
            None => search.split(':').take(MOST).chain([&*run.working_dir]).collect(),
        };
        let folders = folders.into_iter().filter(|folder| folder.len() <= MOST);
        paths.extend(folders.map(|folder| clean(format!("{folder}/{word}").as_bytes())));
    }
    paths
}

pub(super) fn matches(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => path.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => path == *pattern,
    })
}
