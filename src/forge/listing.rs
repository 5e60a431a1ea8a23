//! The open pull requests: a request for each page, and none for each pull request.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Forge;
use super::api::{MOST_PAGES, too_many_pages};
use super::pull::{Pull, WirePull};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::http::StatusCode;

const LIST: &str = "list the open pull requests";
const MOST_FORMER_HEADS: usize = 1000;

/// The open pull requests, as far as they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// Newest first.
    pub pulls: Vec<Pull>,
    /// The heads that were listed earlier, and have since been closed, merged or pushed over. Oldest first.
    pub former_heads: Vec<Commit>,
    /// Why some may be missing or out of date.
    pub incomplete: Option<Error>,
    /// When the forge gave this list. `None` if it never has.
    pub as_of: Option<Timestamp>,
}

/// The last listing, as it is kept on disk.
#[derive(Default, Serialize, Deserialize)]
struct Snapshot {
    as_of: Option<Timestamp>,
    pages: Vec<Page>,
    former_heads: Vec<Commit>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Page {
    url: String,
    etag: Option<String>,
    next: Option<String>,
    pulls: Vec<Pull>,
}

impl Forge {
    /// As many pages as the forge will give. If it gives none, the last listing, marked incomplete.
    pub fn pulls(&self) -> Listing {
        let known = self.snapshot();
        let mut fresh =
            Snapshot { as_of: Some(Timestamp::now()), pages: Vec::new(), former_heads: known.former_heads.clone() };
        let failure = self.read_pages(&known.pages, &mut fresh.pages).err();
        if fresh.pages.is_empty() {
            return self.listing(known, failure);
        }
        if failure.is_none() {
            fresh.remember_former_heads(&known);
        }
        self.api.store.save(self.first_page().as_str(), &fresh);
        self.listing(fresh, failure)
    }

    /// The last listing, with no connection and no process.
    pub fn cached_pulls(&self) -> Listing {
        let known = self.snapshot();
        let gap = match known.pages.last() {
            None => Some("the open pull requests are not cached"),
            Some(last) => last.next.as_ref().map(|_| "only some of the open pull requests are cached"),
        };
        self.listing(known, gap.map(|gap| Error::undecided(gap).hint("Run `lfreview list` while online.")))
    }

    /// Each pull request has the activity that is remembered of it.
    fn listing(&self, snapshot: Snapshot, incomplete: Option<Error>) -> Listing {
        // A pull request opened between two requests pushes another onto both pages.
        let mut seen = HashSet::new();
        let pulls = snapshot.pages.into_iter().flat_map(|page| page.pulls);
        let mut pulls: Vec<Pull> = pulls.filter(|pull| seen.insert(pull.number)).collect();
        self.recall_activity(&mut pulls);
        Listing { pulls, former_heads: snapshot.former_heads, incomplete, as_of: snapshot.as_of }
    }

    fn snapshot(&self) -> Snapshot {
        self.api.store.load(self.first_page().as_str()).unwrap_or_default()
    }

    fn first_page(&self) -> Url {
        self.address().url("pulls", &[("state", "open"), self.dialect.full_page])
    }

    fn read_pages(&self, known: &[Page], pages: &mut Vec<Page>) -> Result<()> {
        let mut next = Some(self.first_page());
        while let Some(url) = next {
            if pages.len() == MOST_PAGES {
                return Err(too_many_pages(LIST));
            }
            let known = known.iter().find(|page| page.url == url.as_str());
            let page = self.read_page(url, known)?;
            next = page.next.as_deref().and_then(|next| next.parse().ok());
            pages.push(page);
        }
        Ok(())
    }

    fn read_page(&self, url: Url, known: Option<&Page>) -> Result<Page> {
        let answer = self.api.get(url.clone(), known.and_then(|page| page.etag.as_deref()))?;
        if let (StatusCode::NOT_MODIFIED, Some(known)) = (answer.status, known) {
            return Ok(known.clone());
        }
        let pulls: Vec<Pull> = answer.json::<Vec<WirePull>>(LIST)?.into_iter().map(Pull::from).collect();
        let next = answer.next_page().map(String::from);
        // An ETag covers the body alone. A full last page can gain a successor and keep its tag.
        let may_grow = next.is_none() && self.dialect.full_page.1 == pulls.len().to_string();
        let etag = if may_grow { None } else { answer.header("etag").map(str::to_owned) };
        Ok(Page { url: url.into(), etag, next, pulls })
    }
}

impl Snapshot {
    fn heads(&self) -> impl Iterator<Item = Commit> {
        self.pages.iter().flat_map(|page| &page.pulls).map(|pull| pull.head)
    }

    fn remember_former_heads(&mut self, earlier: &Self) {
        let open: HashSet<Commit> = self.heads().collect();
        self.former_heads.extend(earlier.heads().filter(|head| !open.contains(head)));
        self.former_heads.drain(..self.former_heads.len().saturating_sub(MOST_FORMER_HEADS));
    }
}
