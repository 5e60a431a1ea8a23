//! The reviewer's decisions, each bound to the commit that was read.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Forge;
use super::pull::{Pull, PullState};
use super::thread::{Event, EventKind, Stance, WireReview};
use super::turn::standing_reviews;
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::http::{Method, StatusCode};

/// What an approval that could not be withdrawn whole has left on its pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leftover {
    Approval,
    /// The approval is gone, and so is the request for changes that it ended.
    NoObjection,
}

/// What came of approving a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    /// With the forge's id for the review.
    Approved(u64),
    /// Nobody can approve their own pull request. It may still be merged.
    OwnPull,
}

impl Forge {
    pub fn approve(&self, number: u64, head: Commit, body: &str) -> Result<Approval> {
        let review = self.review(number, head, self.dialect.approval_event, body)?;
        Ok(review.map_or(Approval::OwnPull, Approval::Approved))
    }

    /// The reviewer's standing request for changes, for [`Self::withdraw`]. An approval ends it for good, so ask first.
    pub fn objection_to_restore(&self, number: u64) -> Result<Option<Event>> {
        if !self.dialect.can_delete_reviews {
            return Ok(None);
        }
        let reviews = self.reviews(number)?;
        for (stance, review) in standing_reviews(reviews.iter().map(|review| &review.event)) {
            if stance == Stance::RequestChanges && self.viewer()? == Some(&review.author) {
                return Ok(Some(review.clone()));
            }
        }
        Ok(None)
    }

    /// Takes back an approval whose merge failed.
    ///
    /// The `objection` that it ended is made again, since only an administrator can revive one. Returns when.
    pub fn withdraw(&self, number: u64, review: u64, objection: Option<&Event>) -> Result<Option<Timestamp>, Leftover> {
        if !self.dialect.can_delete_reviews {
            return Err(Leftover::Approval);
        }
        let (reviews, action) = (format!("pulls/{number}/reviews"), "withdraw the approval");
        let mut objected_at = Ok(None);
        if let Some(Event { kind: EventKind::Review { commit, .. }, body, .. }) = objection {
            let body = if body.trim().is_empty() { "See my earlier review." } else { body };
            let again = json!({"commit_id": commit, "event": "REQUEST_CHANGES", "body": body});
            let sent = self.api.write(&Method::POST, &reviews, &again).and_then(|sent| sent.json::<WireReview>(action));
            objected_at = sent.map(|sent| sent.submitted_at);
        }
        let deleted = self.api.write(&Method::DELETE, &format!("{reviews}/{review}"), &json!({}));
        match (objected_at, deleted.and_then(|answer| answer.success(action))) {
            // A new objection has ended the approval, deleted or not.
            (Ok(at @ Some(_)), _) | (Ok(at), Ok(())) => Ok(at),
            (Err(_), Ok(())) => Err(Leftover::NoObjection),
            (_, Err(_)) => Err(Leftover::Approval),
        }
    }

    /// A review that is neither for nor against.
    pub fn send_notes(&self, number: u64, head: Commit, body: &str) -> Result<()> {
        require_words(body, "a review")?;
        self.review(number, head, "COMMENT", body).map(drop)
    }

    /// Ends the request for changes that `login` has standing. The forge decides who may, and records the reason.
    pub fn dismiss(&self, number: u64, login: &str, reason: &str) -> Result<()> {
        require_words(reason, "dismissing a review")?;
        let mut reviews = self.reviews(number)?;
        reviews.retain(|review| review.event.author == login);
        let standing = standing_reviews(reviews.iter().map(|review| &review.event));
        let review = reviews.iter().rfind(|review| standing.contains(&(Stance::RequestChanges, &review.event)));
        let review = review.ok_or_else(|| {
            Error::refused(format!("{login} no longer asks for changes on #{number}")).hint("Refresh the queue.")
        })?;
        let path = format!("pulls/{number}/reviews/{}/dismissals", review.id);
        let answer = self.api.write(&self.dialect.dismissal_method, &path, &json!({"message": reason}))?;
        answer.success(&format!("dismiss {login}'s review"))
    }

    /// On one's own pull request, where a review is not allowed, this leaves a comment.
    pub fn request_changes(&self, number: u64, head: Commit, body: &str) -> Result<()> {
        require_words(body, "a request for changes")?;
        if self.review(number, head, "REQUEST_CHANGES", body)?.is_some() { Ok(()) } else { self.comment(number, body) }
    }

    /// Merges only into the default branch: an author can change the base after the review, and the head stays.
    pub fn squash_merge(&self, number: u64, head: Commit, title: &str, message: &str) -> Result<()> {
        let wire = self.wire_pull(number)?;
        let default_branch = wire.default_branch().to_owned();
        let pull = Pull::from(wire);
        still_as_read(&pull, head)?;
        if pull.base_branch != default_branch {
            return Err(Error::refused(format!("#{number} would merge into {}", pull.base_branch))
                .hint(format!("Change its base to {default_branch}, and review it again.")));
        }
        self.require_no_objection(number)?;
        let answer = (self.dialect.squash)(&self.api, number, head, title, message)?;
        if answer.status == StatusCode::CONFLICT {
            still_as_read(&self.pull(number)?, head)?;
        }
        answer.success(&format!("merge #{number}"))
    }

    /// The reason is posted first, so that a failure never leaves a pull request closed without one.
    pub fn close(&self, number: u64, head: Commit, reason: &str) -> Result<()> {
        require_words(reason, "closing a pull request")?;
        still_as_read(&self.pull(number)?, head)?;
        self.comment(number, reason)?;
        let answer = self.api.write(&Method::PATCH, &format!("pulls/{number}"), &json!({"state": "closed"}))?;
        answer.success(&format!("close #{number}"))
    }

    /// The review's id, or `None` if the pull request is the reviewer's own.
    /// Asking is surer than comparing logins: an App has none.
    fn review(&self, number: u64, head: Commit, event: &str, body: &str) -> Result<Option<u64>> {
        still_as_read(&self.pull(number)?, head)?;
        let review = json!({"commit_id": head, "event": event, "body": body});
        let answer = self.api.write(&Method::POST, &format!("pulls/{number}/reviews"), &review)?;
        let own = answer.status == StatusCode::UNPROCESSABLE_ENTITY
            && answer.complaint.contains(self.dialect.own_pull_complaint);
        if own {
            return Ok(None);
        }
        let sent: Value = answer.json(&format!("review #{number}"))?;
        Ok(Some(sent["id"].as_u64().unwrap_or_default()))
    }

    pub fn comment(&self, number: u64, body: &str) -> Result<()> {
        require_words(body, "a comment")?;
        let answer = self.api.write(&Method::POST, &format!("issues/{number}/comments"), &json!({"body": body}))?;
        answer.success(&format!("comment on #{number}"))
    }
}

pub(super) fn still_as_read(pull: &Pull, read: Commit) -> Result<()> {
    let Pull { number, state, head, .. } = pull;
    if *state != PullState::Open {
        return Err(Error::refused(format!("#{number} is already {state}")).hint("Refresh the queue."));
    }
    if *head != read {
        return Err(Error::refused(format!("#{number} has moved to {head} since {} was read", read.short()))
            .hint("Read what is new, then decide again."));
    }
    Ok(())
}

fn require_words(text: &str, decision: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::refused(format!("{decision} needs a reason")).hint("Tell the contributor why."));
    }
    Ok(())
}
