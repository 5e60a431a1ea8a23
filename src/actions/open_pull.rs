//! Opens a pushed branch's pull request on the catalogue, wherever the branch was pushed.

use crate::error::{Error, Result};
use crate::forge::{Address, Credentials, Forge, Pull};
use crate::review::Workspace;

pub(super) fn open_pull(workspace: &Workspace, branch: &str, base: &str, title: &str, body: &str) -> Result<Pull> {
    let repository = workspace.checkout.repository()?;
    let (Some(forge), Some(catalogue), Some(pushed_to)) =
        (workspace.forge()?, repository.catalogue_remote(), repository.push_remote(branch))
    else {
        return Err(Error::undecided("the branch is pushed, but the remote is on no known forge")
            .hint("Set GITHUB_API_URL and GITHUB_REPOSITORY, and run the same command again."));
    };
    let owner = repository.push_urls_of(pushed_to).iter().find_map(|url| Address::owner_in(url));
    if owner.is_none() && pushed_to != catalogue.name {
        return Err(Error::undecided("the branch is pushed, but the URL that it went to names no owner of a fork")
            .hint("Open its pull request on the forge, or push to a remote whose URL ends in OWNER/NAME."));
    }
    let head = &owner.map_or_else(|| branch.to_owned(), |owner| format!("{owner}:{branch}"));
    // In a clone that knows only its fork, the catalogue is what that was forked from.
    let parent = if catalogue.is_chosen { None } else { forge.parent()? };
    match parent {
        Some(parent) => Forge::new(parent.address, Credentials::from_env(), &workspace.dirs.cache)
            .through(workspace.http.clone())
            .open_pull(head, base, title, body),
        None => forge.open_pull(head, base, title, body),
    }
}
