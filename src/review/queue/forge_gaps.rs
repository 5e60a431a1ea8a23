//! Why the pull requests that the queue shows may not be the catalogue's. It is never empty without a word.

use crate::error::{Error, Result};
use crate::forge::Forge;
use crate::git::Checkout;

/// Set to false for a catalogue that is on no forge.
const HAS_PULLS: &str = "lfreview.pullrequests";

/// An error where the remote should have pull requests, and a notice where it is a folder, which has none of its own.
pub(super) fn without_forge(checkout: &Checkout) -> Result<Option<Error>> {
    let Some(remote) = checkout.repository()?.catalogue_remote() else { return Ok(None) };
    if checkout.config().boolean(HAS_PULLS) == Some(false) {
        return Ok(None);
    }
    let place = if remote.is_a_folder() { "is a folder" } else { "is on no known forge" };
    let why = Error::undecided(format!("pull requests are not listed: the remote `{}` {place}", remote.name)).hint(
        "Name the forge with GITHUB_REPOSITORY=OWNER/NAME, and GITHUB_API_URL unless it is github.com. \
         If there is none, run `git config lfreview.pullRequests false`.",
    );
    if remote.is_a_folder() { Ok(Some(why)) } else { Err(why) }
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
