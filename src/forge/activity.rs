//! Keeps every open pull request's [`Activity`] up to date, in as few requests as the forge allows.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Forge;
use super::ci::CiState;
use super::pull::{Pull, WireUser};
use super::thread::{Event, EventKind};
use super::token::GET_A_TOKEN;
use super::turn::{self, Activity, Turn};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::text::counted;

/// CI starts a little after a push and does not change `updated_at`, so a recent change is asked about again.
const SETTLING: SignedDuration = SignedDuration::from_mins(10);
/// Without a token GitHub allows 60 requests an hour. These are left for listing and reading.
const RESERVED_REQUESTS: u64 = 30;

/// Which pull requests to ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    /// Those that the listing shows to have changed, and those whose CI is running.
    Changed,
    /// Also those whose CI may have been run again: the hundred newest where that is one request, or else those that failed.
    Recent,
}

/// What the forge said of one pull request.
pub struct Observed {
    pub events: Vec<Event>,
    /// `Pending` only while a check is running, and not while one waits to be allowed.
    pub ci: CiState,
}

/// What the forge said of many pull requests at once, by number and head.
#[derive(Default)]
pub struct Survey {
    pub viewer: Option<String>,
    pub pulls: HashMap<(u64, Commit), Observed>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// Turns are worked out for one token's account.
    account: String,
    pulls: BTreeMap<u64, Known>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    head: Commit,
    updated_at: Option<Timestamp>,
    /// Whether it holds for as long as the two above do.
    settled: bool,
    /// When the head was seen to move, since the date of a commit may be long before its push.
    pushed_at: Option<Timestamp>,
    activity: Activity,
}

impl Stored {
    fn is_current(&self, pull: &Pull) -> bool {
        let known = self.pulls.get(&pull.number);
        known.is_some_and(|known| known.settled && known.head == pull.head && known.updated_at == pull.updated_at)
    }

    fn record(&mut self, pull: &Pull, mut observed: Observed, viewer: Option<&str>) {
        let pushed_at = match self.pulls.get(&pull.number) {
            Some(known) if known.head == pull.head => known.pushed_at,
            Some(_) => pull.updated_at,
            None => None,
        };
        if let Some(at) = pushed_at {
            let kind = EventKind::Push { commits: vec![pull.head], forced: false };
            let place = observed.events.iter().position(|event| event.at >= at).unwrap_or(observed.events.len());
            observed.events.insert(place, Event { author: pull.author.clone(), at, kind, body: String::new() });
        }
        let is_old = pull.updated_at.is_some_and(|at| Timestamp::now().duration_since(at) > SETTLING);
        let known = Known {
            head: pull.head,
            updated_at: pull.updated_at,
            settled: is_old && observed.ci != CiState::Pending,
            pushed_at,
            activity: Activity::of(pull, &observed.events, viewer, observed.ci),
        };
        self.pulls.insert(pull.number, known);
    }

    /// A turn that is out of date goes back to the reviewer. An objection stands until it is seen to end.
    fn apply(&self, pulls: &mut [Pull]) {
        for pull in pulls {
            let known = self.pulls.get(&pull.number);
            pull.activity = known.map(|known| known.activity.clone()).unwrap_or_default();
            if known.is_some_and(|known| (known.head, known.updated_at) != (pull.head, pull.updated_at)) {
                (pull.activity.turn, pull.activity.approved, pull.activity.ci) = (Turn::Reviewer, false, CiState::None);
            }
            if pull.draft {
                pull.activity.turn = Turn::Author;
            }
        }
    }
}

impl Forge {
    /// Fills in each pull request's activity. After an error, those that were not reached have what is remembered.
    pub fn refresh_activity(&self, pulls: &mut [Pull], ask: Ask) -> Result<()> {
        let account = self.api.account();
        let stored: Option<Stored> = self.api.store.load(&self.activity_key());
        let mut stored = stored.filter(|stored| stored.account == account).unwrap_or_default();
        stored.account = account;
        stored.pulls.retain(|number, _| pulls.iter().any(|pull| pull.number == *number));

        let outcome = self.observe(pulls, ask, &mut stored);
        self.api.store.save(&self.activity_key(), &stored);
        stored.apply(pulls);
        outcome
    }

    pub(super) fn recall_activity(&self, pulls: &mut [Pull]) {
        self.api.store.load::<Stored>(&self.activity_key()).unwrap_or_default().apply(pulls);
    }

    fn activity_key(&self) -> String {
        format!("activity {}", self.address().url("pulls", &[]))
    }

    fn observe(&self, pulls: &[Pull], ask: Ask, stored: &mut Stored) -> Result<()> {
        let mut changed: Vec<&Pull> = pulls.iter().filter(|pull| !stored.is_current(pull)).collect();
        if pulls.is_empty() || (changed.is_empty() && ask == Ask::Changed) {
            return Ok(());
        }
        if let Some(mut survey) = (self.dialect.survey)(&self.api, &changed)? {
            for pull in pulls {
                if let Some(observed) = survey.pulls.remove(&(pull.number, pull.head)) {
                    stored.record(pull, observed, survey.viewer.as_deref());
                }
            }
            return Ok(());
        }
        if ask == Ask::Recent && self.missing_token().is_none() {
            let has_failed =
                |pull: &&Pull| stored.is_current(pull) && stored.pulls[&pull.number].activity.ci == CiState::Failed;
            changed.extend(pulls.iter().filter(has_failed));
        }
        // Oldest first, as the queue shows them.
        for (done, pull) in changed.iter().rev().enumerate() {
            if self.api.requests_left().is_some_and(|left| left < RESERVED_REQUESTS) {
                let rest = counted(changed.len() - done, "pull request");
                return Err(Error::undecided(format!("the forge's rate limit leaves the turn of {rest} unknown"))
                    .hint(format!("The limit is far higher with a token. {GET_A_TOKEN}")));
            }
            let viewer = self.viewer()?;
            stored.record(pull, self.observe_one(pull, viewer)?, viewer);
        }
        Ok(())
    }

    fn observe_one(&self, pull: &Pull, viewer: Option<&str>) -> Result<Observed> {
        let mut events = Vec::new();
        if pull.has_remarks {
            let reviews = self.reviews(pull.number)?;
            // With no reviewer to speak of, only an objection can pass the turn.
            if viewer.is_some() || !turn::objections(reviews.iter().map(|review| &review.event), None).is_empty() {
                events = self.events(pull.number, reviews, Vec::new())?;
            }
        }
        let ci = self.ci(pull.head)?;
        let is_held = ci.overall == CiState::Pending && ci.checks_that_are(CiState::Pending).next().is_none();
        Ok(Observed { events, ci: if is_held { CiState::None } else { ci.overall } })
    }

    /// The login that the token acts as. An App's token has none, and a narrow one may not be told.
    pub fn viewer(&self) -> Result<Option<&str>> {
        if self.viewer.get().is_none() && self.missing_token().is_none() {
            let mut url = self.address().api().clone();
            url.set_path(&format!("{}/user", self.address().api().path().trim_end_matches('/')));
            let answer = self.api.get(url, None)?;
            let login = match answer.status.as_u16() {
                403 | 404 => None,
                _ => Some(answer.json::<WireUser>("ask whose token this is")?.login),
            };
            let _ = self.viewer.set(login);
        }
        Ok(self.viewer.get().and_then(Option::as_deref))
    }
}
