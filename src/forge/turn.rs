//! Whose turn a pull request is, and who objects to it, worked out from its conversation.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ci::CiState;
use super::pull::Pull;
use super::thread::{Event, EventKind, Stance};
use crate::catalogue::Commit;
use crate::text::clip;

/// Who must act next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    /// Also when nothing is known, so that no pull request is put aside by mistake.
    #[default]
    Reviewer,
    Author,
    Ci,
}

/// What happened since a reviewer last spoke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum News {
    Pushed,
    Replied,
    /// Before any reviewer has spoken.
    Commented,
}

/// A request for changes that still stands. A push does not end it: only its author's approval or a dismissal does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub by: String,
    pub at: Timestamp,
    /// The start of what they wrote, on one line.
    pub says: String,
}

/// What the queue needs to know of a pull request's conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub turn: Turn,
    pub news: Option<News>,
    /// Other people's, never the reviewer's own.
    pub objections: Vec<Objection>,
    /// When the reviewer made a request for changes that still stands.
    pub own_objection_at: Option<Timestamp>,
    /// Whether a person has written since a reviewer last did. A push does not change that.
    pub has_unanswered_remark: bool,
    /// The commit of the reviewer's latest review.
    pub reviewed: Option<Commit>,
    /// Whether the reviewer's last word is an approval of the present head.
    pub approved: bool,
    pub ci: CiState,
    /// When a person other than the reviewer last wrote.
    pub last_remark_at: Option<Timestamp>,
}

impl Activity {
    /// Why the reviewer must look at its conversation, however routine its change is.
    pub fn open_question(&self) -> Option<&'static str> {
        if self.has_unanswered_remark {
            Some("it has a comment that you have not answered")
        } else if self.own_objection_at.is_some() {
            Some("you have asked for changes")
        } else if self.turn == Turn::Author {
            Some("it waits on its author")
        } else {
            None
        }
    }

    /// `events` are oldest first. `viewer` is the reviewer's login, where the forge gives one.
    pub(super) fn of(pull: &Pull, events: &[Event], viewer: Option<&str>, ci: CiState) -> Self {
        let is_viewers = |event: &Event| !event.is_push() && viewer == Some(event.author.as_str());
        let objections = objections(events, viewer);
        let mut activity = Self::default();
        let mut waits_on_author = false;

        // On one's own pull request, one's comments are the author's.
        let last_word = events.iter().rposition(|event| {
            (is_viewers(event) && event.author != pull.author)
                || objections.iter().any(|objection| objection.by == event.author && objection.at == event.at)
        });
        if let Some((word, later)) = last_word.and_then(|place| events[place..].split_first()) {
            let (stance, commit, dismissed) = match word.kind {
                EventKind::Review { stance, commit, dismissed } => (stance, commit, dismissed),
                _ => (Stance::Comment, None, false),
            };
            // A review names its commit, which is surer than the dates that commits claim.
            let pushed = commit.map_or_else(|| later.iter().any(Event::is_push), |commit| commit != pull.head);
            activity.has_unanswered_remark =
                later.iter().any(|event| event.is_a_persons_remark() && event.author != word.author);
            if pushed {
                activity.news = Some(News::Pushed);
            } else if activity.has_unanswered_remark {
                activity.news = Some(News::Replied);
            }
            activity.approved = stance == Stance::Approve && !pushed && !dismissed;
            // An approved pull request still needs merging, unless somebody objects.
            let asks_nothing = dismissed || (stance == Stance::Approve && objections.is_empty());
            waits_on_author = activity.news.is_none() && !asks_nothing;
        } else if events.iter().any(|event| event.is_a_persons_remark() && !is_viewers(event) && !event.is_approval()) {
            (activity.news, activity.has_unanswered_remark) = (Some(News::Commented), true);
        }

        for event in events {
            match event.kind {
                EventKind::Review { commit: Some(commit), .. } if is_viewers(event) => activity.reviewed = Some(commit),
                _ if event.is_a_persons_remark() && !is_viewers(event) => activity.last_remark_at = Some(event.at),
                _ => {}
            }
        }
        if waits_on_author {
            activity.turn = Turn::Author;
        } else if ci == CiState::Pending {
            activity.turn = Turn::Ci;
        }
        Self { objections, own_objection_at: own_objection_at(events, viewer), ci, ..activity }
    }
}

impl std::fmt::Display for Objection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} asked for changes", self.by)?;
        if self.says.is_empty() { Ok(()) } else { write!(f, ": \"{}\"", self.says) }
    }
}

/// Each person's latest review for or against, unless it was dismissed. A later comment changes nothing.
pub(super) fn standing_reviews<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<(Stance, &'a Event)> {
    let mut latest = IndexMap::new();
    for event in events {
        match event.kind {
            EventKind::Review { dismissed: true, .. } => drop(latest.shift_remove(&event.author)),
            EventKind::Review { stance, .. } if stance != Stance::Comment => {
                latest.insert(&event.author, (stance, event));
            }
            _ => {}
        }
    }
    latest.into_values().collect()
}

pub(super) fn objections<'a>(events: impl IntoIterator<Item = &'a Event>, viewer: Option<&str>) -> Vec<Objection> {
    let mut objections = Vec::new();
    for (stance, event) in standing_reviews(events) {
        if stance == Stance::RequestChanges && viewer != Some(event.author.as_str()) {
            let one_line = event.body.split_whitespace().collect::<Vec<_>>().join(" ");
            objections.push(Objection { by: event.author.clone(), at: event.at, says: clip(&one_line, 200).into() });
        }
    }
    objections
}

pub(super) fn own_objection_at(events: &[Event], viewer: Option<&str>) -> Option<Timestamp> {
    let own = objections(events, None).into_iter().find(|objection| viewer == Some(objection.by.as_str()));
    own.map(|objection| objection.at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn event() -> impl Strategy<Value = Event> {
        let review = |stance, dismissed| EventKind::Review { stance, commit: None, dismissed };
        let kinds = vec![
            EventKind::Comment,
            EventKind::Push { commits: Vec::new(), forced: true },
            review(Stance::Comment, false),
            review(Stance::Approve, false),
            review(Stance::RequestChanges, false),
            review(Stance::RequestChanges, true),
        ];
        (prop::sample::select(vec!["owner", "author", "viewer"]), prop::sample::select(kinds)).prop_map(
            |(author, kind)| Event { author: author.to_owned(), at: Timestamp::UNIX_EPOCH, kind, body: String::new() },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn only_the_objectors_own_approval_or_a_dismissal_ends_an_objection(
            before in prop::collection::vec(event(), 0..8),
            objection in event(),
            mut after in prop::collection::vec(event(), 0..12),
        ) {
            let kind = EventKind::Review { stance: Stance::RequestChanges, commit: None, dismissed: false };
            let objection = Event { kind, ..objection };
            after.retain(|event| {
                let ends_it = event.is_approval() || matches!(event.kind, EventKind::Review { dismissed: true, .. });
                event.author != objection.author || !ends_it
            });
            let standing = objections(before.iter().chain([&objection]).chain(&after), Some("viewer"));
            prop_assert_eq!(standing.iter().any(|it| it.by == objection.author), objection.author != "viewer");
        }
    }
}
