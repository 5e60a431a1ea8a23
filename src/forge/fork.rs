//! Forks: which repository one was made from, and opening a pull request from one.

use serde::Deserialize;
use serde_json::json;

use super::pull::{Pull, WirePull};
use super::{Address, Forge};
use crate::error::Result;
use crate::http::Method;

/// The repository that a fork was made from.
#[derive(Clone)]
pub struct Parent {
    pub address: Address,
    pub clone_url: String,
}

#[derive(Deserialize)]
struct WireFork {
    parent: Option<WireParent>,
}

#[derive(Deserialize)]
struct WireParent {
    full_name: String,
    clone_url: String,
}

impl Forge {
    /// `None` unless this is a fork. A repository that the environment names is taken as it is.
    pub fn parent(&self) -> Result<Option<Parent>> {
        if super::variable("GITHUB_REPOSITORY").is_some() {
            return Ok(None);
        }
        if let Some(known) = self.parent.get() {
            return Ok(known.clone());
        }
        let parent = match self.api.read::<WireFork>("", &[], &format!("read {}", self.address()))?.parent {
            Some(WireParent { full_name, clone_url }) => {
                Some(Parent { address: Address::new(self.address().api().as_str(), &full_name)?, clone_url })
            }
            None => None,
        };
        Ok(self.parent.get_or_init(|| parent).clone())
    }

    /// Opens a pull request, or finds the one that is already open. `head` is `branch`, or a fork's `owner:branch`.
    pub fn open_pull(&self, head: &str, base: &str, title: &str, body: &str) -> Result<Pull> {
        let (fork_owner, branch, named) = match head.split_once(':') {
            Some((owner, branch)) if owner.eq_ignore_ascii_case(self.address().owner()) => (None, branch, branch),
            Some((owner, branch)) => (Some(owner), branch, head),
            None => (None, head, head),
        };
        if let Some(open) = self.find_pull(fork_owner, branch, base)? {
            return Ok(open);
        }
        let request = json!({"head": named, "base": base, "title": title, "body": body});
        let answer = self.api.write(&Method::POST, "pulls", &request)?;
        match answer.json::<WirePull>(&format!("open a pull request for {named}")) {
            Ok(opened) => Ok(opened.into()),
            // Another run may have opened it in the meantime.
            Err(error) => self.find_pull(fork_owner, branch, base).ok().flatten().ok_or(error),
        }
    }

    fn find_pull(&self, owner: Option<&str>, branch: &str, base: &str) -> Result<Option<Pull>> {
        let head = format!("{}:{branch}", owner.unwrap_or(self.address().owner()));
        let url = self.address().url("pulls", &[("state", "open"), ("head", &head), self.dialect.full_page]);
        let pages = self.api.pages::<Vec<WirePull>>(url, &format!("list the pull requests for {branch}"))?;
        // The filter only shortens the list: a forge ignores one that it cannot apply.
        for wire in pages.into_iter().flatten() {
            let has_owner =
                owner.is_some_and(|owner| wire.head_owner().is_some_and(|its| its.eq_ignore_ascii_case(owner)));
            let pull = Pull::from(wire);
            let is_from_there = if pull.from_fork { has_owner } else { owner.is_none() };
            if is_from_there && pull.head_branch == branch && pull.base_branch == base {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }
}
