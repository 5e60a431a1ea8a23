//! Opens a web page in the user's browser.

use std::process::Stdio;

use url::Url;

use super::{Trusted, command};
use crate::error::{Context, Error, Result};

/// The address of a web page. A stranger's link may name any scheme, and the desktop would run a program for it.
pub fn web_page(link: &str) -> Option<Url> {
    Url::parse(link).ok().filter(|url| matches!(url.scheme(), "https" | "http"))
}

/// With `$BROWSER`, or else the desktop's own opener.
pub fn browse(page: &Url) -> Result<()> {
    let desktop = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let browser = std::env::var("BROWSER").ok().filter(|browser| !browser.is_empty());
    let browser = browser.as_deref().unwrap_or(desktop);
    let mut shell = command("sh", Trusted::WithNothing);
    shell.args(["-c", &format!("{browser} \"$1\""), "sh", page.as_str()]);
    let status = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    if status.could_not("run the browser")?.success() {
        return Ok(());
    }
    Err(Error::undecided(format!("`{browser}` could not open the link")).hint("Copy the link instead, or set BROWSER."))
}
