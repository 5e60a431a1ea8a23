//! Approves and merges a pull request, updating its branch and waiting for its checks where the reviewer allows it.
//!
//! The forge's own auto-merge is never armed: it would also merge commits that are pushed afterwards.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::decide::{Acceptance, DECLINED, approval_text, pull_of};
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::{Activity, Approval, CiState, Forge, Leftover, Obstacle, Pull, PullState};
use crate::review::Workspace;
use crate::review::queue::{Item, Source};
use crate::tools::Cancel;

const LONGEST_WAIT: Duration = Duration::from_hours(1);
/// The forge updates a branch in the background.
const UPDATE_INTERVAL: Duration = Duration::from_millis(500);
const MOST_LOOKS_FOR_UPDATE: usize = 60;

/// A contribution that the reviewer has accepted, and on what terms.
#[derive(Clone, Debug)]
pub struct AcceptRequest {
    pub item: Item,
    /// In place of the usual subject of the merge.
    pub title: Option<String>,
    /// In place of the usual text of the approval.
    pub approval: Option<String>,
    /// The forge may merge the default branch into it, if it must be up to date.
    pub may_update: bool,
    /// It is merged only once every check has passed.
    pub when_checks_pass: bool,
    /// It was accepted unread, so it must still be routine when its turn comes.
    pub only_if_routine: bool,
    /// What the last attempt stopped at.
    pub waiting_for: Option<Obstacle>,
    /// Stops an attempt that is under way, up to its approval.
    pub call_off: Cancel,
    /// The head that the reviewer read, once the branch has been updated.
    read: Option<Commit>,
    /// The conversation, as far as the reviewer could have read it before accepting.
    known: Activity,
    /// Its branch was updated from a head that had checks, so the new head will have some too.
    expects_checks: bool,
    /// When the checks of its present head were first found to be running.
    checks_since: Option<Instant>,
}

pub(super) enum Attempt {
    /// With what to tell the reviewer.
    Merged(String),
    /// To be tried again later.
    Waiting(Box<AcceptRequest>),
    CalledOff,
}

impl AcceptRequest {
    pub fn new(item: Item) -> Self {
        Self {
            known: item.source.pull().map(|pull| pull.activity.clone()).unwrap_or_default(),
            item,
            title: None,
            approval: None,
            may_update: false,
            when_checks_pass: false,
            only_if_routine: false,
            waiting_for: None,
            call_off: Cancel::default(),
            read: None,
            expects_checks: false,
            checks_since: None,
        }
    }

    /// Whether it was updated and is being checked. Updating another now would be wasted: this merge leaves it behind.
    pub(super) fn is_updated_and_waiting(&self) -> bool {
        self.read.is_some() && matches!(self.waiting_for, Some(Obstacle::ChecksRunning(_)))
    }

    /// An error unless the reviewer agreed to wait for this.
    fn waiting(self, obstacle: Obstacle) -> Result<Attempt> {
        let hint = match obstacle {
            Obstacle::Behind if !self.may_update => {
                "Accept it again: the preview offers to update its branch and wait, and so does `accept --update --wait`."
            }
            Obstacle::ChecksRunning(_) if !self.when_checks_pass => {
                "Accept it again: the preview offers to merge it when they pass, and so does `accept --wait`."
            }
            Obstacle::ChecksRunning(_) if self.checks_since.is_some_and(|since| since.elapsed() > LONGEST_WAIT) => {
                "They have had an hour. See whether they are waiting for a maintainer to allow them."
            }
            _ => {
                let since = self.checks_since.unwrap_or_else(Instant::now);
                let checks_since = if obstacle == Obstacle::Behind { None } else { Some(since) };
                return Ok(Attempt::Waiting(Box::new(Self { waiting_for: Some(obstacle), checks_since, ..self })));
            }
        };
        let mut stopped = format!("{} was not approved or merged: {obstacle}", self.item.source.label());
        if let Some(head) = self.read.and(self.item.source.head()) {
            stopped += &format!("; its branch was updated to {head}");
        }
        Err(Error::refused(stopped).hint(hint))
    }
}

/// The branch is updated only if `is_its_turn`, and at most once.
pub(super) fn attempt(workspace: &Workspace, mut request: AcceptRequest, is_its_turn: bool) -> Result<Attempt> {
    if request.item.source.pull().is_some() && !workspace.origins.is_offline() {
        // Judging takes far longer than asking CI.
        if let Some(running @ Obstacle::ChecksRunning(_)) = request.waiting_for.clone()
            && is_still_running(workspace, &request)?
        {
            return request.waiting(running);
        }
        workspace.checkout.repository()?.fetch_default_branch()?;
    }
    let acceptance = Acceptance::prepare(workspace, &request)?;
    let (forge, pull) = pull_of(workspace, &request.item)?;

    let mut obstacle = acceptance.obstacle.clone();
    if request.when_checks_pass && obstacle != Some(Obstacle::Behind) {
        obstacle = obstacle.or(unfinished_checks(&acceptance, pull, request.expects_checks)?);
    }
    // A merge that had to wait, or that is one of several, happens while the reviewer is looking elsewhere.
    if obstacle.is_none() && request.when_checks_pass {
        require_nothing_new(forge, pull, &request.known)?;
    }
    // A forge binds a merge to the head alone, and judging may have taken minutes.
    if obstacle.is_none() {
        let repository = workspace.checkout.repository()?;
        repository.fetch_default_branch()?;
        if repository.default_branch()?.tip != acceptance.base.tip {
            return attempt(workspace, request, is_its_turn);
        }
    }
    if request.call_off.is_cancelled() {
        return Ok(Attempt::CalledOff);
    }
    let obstacle = match obstacle {
        Some(obstacle) => obstacle,
        None => match approve_and_merge(workspace, &mut request, &acceptance)? {
            Ok(done) => return Ok(Attempt::Merged(done)),
            Err(obstacle) => obstacle,
        },
    };
    if obstacle == Obstacle::Behind && request.may_update && is_its_turn {
        let (forge, pull) = pull_of(workspace, &request.item)?;
        let source = Source::Pull(Arc::new(update_branch(workspace, forge, pull)?));
        let read = request.read.or(Some(pull.head));
        let had_checks = matches!(&acceptance.commit_status.ci, Some(Ok(ci)) if ci.overall != CiState::None);
        let updated = AcceptRequest {
            item: Item { source, ..request.item },
            read,
            expects_checks: request.expects_checks || had_checks,
            waiting_for: None,
            checks_since: None,
            ..request
        };
        return attempt(workspace, updated, false);
    }
    request.waiting(obstacle)
}

fn is_still_running(workspace: &Workspace, request: &AcceptRequest) -> Result<bool> {
    let (forge, read) = pull_of(workspace, &request.item)?;
    let now = forge.pull(read.number)?;
    Ok((now.state, now.head) == (PullState::Open, read.head) && forge.ci(read.head)?.overall == CiState::Pending)
}

fn require_nothing_new(forge: &Forge, pull: &Pull, known: &Activity) -> Result<()> {
    let thread = forge.thread(pull.number)?;
    let news = match thread.remarks().find(|remark| Some(remark.at) > known.last_remark_at) {
        Some(remark) => format!("{} has commented since", remark.author),
        // The reviewer may have changed their mind in a browser, or in another lfreview.
        None if thread.own_objection_at() > known.own_objection_at => "you have asked for changes since".to_owned(),
        None => return Ok(()),
    };
    Err(Error::refused(format!("#{} was not merged: {news}", pull.number))
        .hint("Read the conversation, then accept it again."))
}

/// Every check counts here, and not only those that the forge requires.
fn unfinished_checks(acceptance: &Acceptance, pull: &Pull, expects_checks: bool) -> Result<Option<Obstacle>> {
    let Some(ci) = acceptance.commit_status.ci.clone().transpose()? else { return Ok(None) };
    if let Some(failed) = ci.checks_that_are(CiState::Failed).next() {
        return Err(Error::refused(format!("#{} was to be merged when its checks passed, but {failed}", pull.number))
            .hint("Read the failure, then ask for changes or accept it again."));
    }
    let running = ci.checks_that_are(CiState::Pending).map(|check| check.name.clone()).collect();
    let have_not_begun = expects_checks && ci.overall == CiState::None;
    Ok(if ci.overall == CiState::Pending || have_not_begun { Some(Obstacle::ChecksRunning(running)) } else { None })
}

/// The inner error is an obstacle that the forge showed only once it had the approval.
fn approve_and_merge(
    workspace: &Workspace,
    request: &mut AcceptRequest,
    acceptance: &Acceptance,
) -> Result<Result<String, Obstacle>> {
    let (forge, pull) = pull_of(workspace, &request.item)?;
    let (repository, number) = (workspace.checkout.repository()?, pull.number);
    let read = match request.read {
        Some(read) => {
            format!("Read at {read}. {} makes the same change, on the newer {}.", pull.head, pull.base_branch)
        }
        None => format!("Read at {}.", pull.head),
    };
    let words = request.approval.clone().unwrap_or_else(|| acceptance.usual_approval());
    let objection = forge.objection_to_restore(number)?;
    let approval = forge.approve(number, pull.head, &approval_text(&words, &read))?;

    let title = format!("{} (#{number})", acceptance.title.subject);
    if let Err(error) = forge.squash_merge(number, pull.head, &title, &acceptance.message(repository.identity().ok())) {
        let obstacle = acceptance.ask_the_forge(workspace, forge, pull);
        if let Approval::Approved(review) = approval {
            let restored_at = forge.withdraw(number, review, objection.as_ref()).map_err(|leftover| {
                error.clone().about(match leftover {
                    Leftover::Approval => {
                        format!("your approval of {} stands, but it is not merged", pull.head.short())
                    }
                    Leftover::NoObjection => "it is not merged, and your request for changes is lost".to_owned(),
                })
            })?;
            request.known.own_objection_at = request.known.own_objection_at.max(restored_at);
        }
        return match obstacle? {
            Some(obstacle) => Ok(Err(obstacle)),
            None => Err(error),
        };
    }
    let merged = match approval {
        Approval::Approved(_) => format!("Approved and merged #{number}"),
        Approval::OwnPull => format!("Merged #{number}, without an approval since it is your own"),
    };
    Ok(Ok(match repository.update_default_branch() {
        Ok(_) => merged,
        Err(error) => format!("{merged}; your {} is behind it: {error}", pull.base_branch),
    }))
}

/// The pull request at its new head, which is taken only if it makes the very change that was read.
fn update_branch(workspace: &Workspace, forge: &Forge, read: &Pull) -> Result<Pull> {
    forge.update_branch(read)?;
    let repository = workspace.checkout.repository()?;
    for _ in 0..MOST_LOOKS_FOR_UPDATE {
        let updated = forge.pull(read.number)?;
        if updated.head != read.head {
            repository.fetch_pulls(&read.base_branch, &[read.number])?;
            if repository.objects().is_commit(updated.head) {
                require_same_change(workspace, read, updated.head)?;
                return Ok(updated);
            }
        }
        thread::sleep(UPDATE_INTERVAL);
    }
    Err(Error::undecided(format!("the forge has not finished updating the branch of #{}", read.number))
        .hint("Refresh the queue in a moment, and accept it again."))
}

fn require_same_change(workspace: &Workspace, read: &Pull, head: Commit) -> Result<()> {
    let (base, catalogue) = workspace.base()?;
    let objects = workspace.checkout.repository()?.objects();
    let only_merges_the_base = match objects.commit(head)?.parents[..] {
        [ours, theirs] => ours == read.head && objects.reaches([base.tip], theirs)?,
        _ => false,
    };
    let before = workspace.proposal_of(&catalogue, base.tip, read.head)?;
    let after = workspace.proposal_of(&catalogue, base.tip, head)?;
    if only_merges_the_base && before.files == after.files && before.outside == after.outside {
        return Ok(());
    }
    Err(Error::refused(format!("{DECLINED}: #{} has moved to {head}, which is more than an update", read.number))
        .hint("Read what is new, then decide again."))
}
