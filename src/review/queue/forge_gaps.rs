//! Why the pull requests that the queue shows may not be the catalogue's. It is never empty without a word.

use crate::error::{Error, Result};
use crate::forge::Forge;
use crate::git::Checkout;

/// Set to false for a catalogue that is on no forge.
const HAS_PULLS: &str = "lfreview.pullrequests";

/// Why there are no pull requests to list.
pub(super) enum NoForge {
    /// There is no remote, or the user has said that it has none.
    Expected,
    /// The remote is a folder, which has none of its own.
    Notice(Error),
    Gap(Error),
}

pub(super) fn without_forge(checkout: &Checkout) -> Result<NoForge> {
    let Some(remote) = checkout.repository()?.catalogue_remote() else { return Ok(NoForge::Expected) };
    if checkout.config().boolean(HAS_PULLS) == Some(false) {
        return Ok(NoForge::Expected);
    }
    let place = if remote.is_a_folder() { "is a folder" } else { "is on no known forge" };
    let why = Error::undecided(format!("pull requests are not listed: the remote `{}` {place}", remote.name)).hint(
        "Name the forge with GITHUB_REPOSITORY=OWNER/NAME, and GITHUB_API_URL unless it is github.com. \
         If there is none, run `git config lfreview.pullRequests false`.",
    );
    Ok(if remote.is_a_folder() { NoForge::Notice(why) } else { NoForge::Gap(why) })
}

/// An error if the remote that was taken for the catalogue's is only a fork of it.
pub(super) fn require_no_fork(checkout: &Checkout, forge: &Forge) -> Result<()> {
    let repository = checkout.repository()?;
    let Some(remote) = repository.catalogue_remote().filter(|remote| !remote.is_chosen) else { return Ok(()) };
    let Some(parent) = forge.parent()? else { return Ok(()) };
    let remedy = match repository.remote_holding(&parent.address.to_string()) {
        Some(other) => format!("git config remote.{}.gh-resolved base", other.name),
        None if remote.name == "upstream" => format!("git remote set-url upstream {}", parent.clone_url),
        None => format!("git remote add upstream {}", parent.clone_url),
    };
    let name = remote.name;
    Err(Error::undecided(format!("`{name}` is a fork of {}, whose pull requests are not listed", parent.address)).hint(
        format!(
            "Run `{remedy}`. If the fork is a catalogue of its own, run `git config remote.{name}.gh-resolved base`."
        ),
    ))
}
