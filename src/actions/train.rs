//! The release train's one pull request, which gathers moves until it merges.
//!
//! Each run rebuilds it as one commit on the default branch: the moves that are waiting, then its own. So a branch
//! that is behind, or was merged and never deleted, is simply replaced.

use super::write::Plan;
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::{Forge, NewCommit, RollingBranch};
use crate::git::Branch;
use crate::report::{Written, message};
use crate::review::draft::{ChangeRequest, PinFields, Revision};
use crate::review::{Actor, Snapshot, Workspace};
use crate::text::listed;

/// The contributions workflow knows the train's pull request by this name.
const ROLLING_BRANCH: &str = "release/bundle-pins";
const ATTEMPTS: usize = 5;
/// How many times a person may have merged the default branch into the train's commit.
const MOST_UPDATES: usize = 20;

/// What a run of the train came to.
pub enum Dispatched {
    /// The default branch has every move.
    NothingToMove,
    /// The moves do not pass together, and nothing was written.
    Refused(Box<Plan>),
    Written(Box<Written>),
}

/// Whether these requests only move pins to other revisions, which is all that may merge unread.
pub fn only_moves_revisions(requests: &[ChangeRequest]) -> bool {
    requests.iter().all(|request| match request {
        ChangeRequest::Pin { fields, .. } => PinFields { origin: None, ..fields.clone() } == PinFields::default(),
        _ => false,
    })
}

/// With no request, it only rebuilds what is waiting.
///
/// Runs for different plugins go side by side. One that finds the branch moved by another starts again from there.
pub fn dispatch(workspace: &Workspace, forge: &Forge, requests: &[ChangeRequest]) -> Result<Dispatched> {
    let mut rolling = forge.rolling_branch(ROLLING_BRANCH)?;
    for _ in 0..ATTEMPTS {
        let result = attempt(workspace, forge, &rolling, requests);
        let expected_tip = match &result {
            Ok(Dispatched::Written(written)) => written.commit,
            _ => rolling.tip,
        };
        rolling = forge.rolling_branch(ROLLING_BRANCH)?;
        if rolling.tip == expected_tip {
            return result;
        }
    }
    Err(Error::undecided(format!("another run moved {ROLLING_BRANCH} during each of {ATTEMPTS} attempts"))
        .hint("Dispatch the train again."))
}

fn attempt(workspace: &Workspace, forge: &Forge, rolling: &RollingBranch, own: &[ChangeRequest]) -> Result<Dispatched> {
    let repository = workspace.checkout.repository()?;
    repository.fetch_default_branch()?;
    let (base, catalogue) = workspace.base()?;
    if repository.unpushed(&base) > 0 {
        return Err(Error::refused(format!("your {} has commits that the forge lacks", base.name))
            .hint("Push them first, or run the train in a fresh clone."));
    }
    let mut requests = Vec::new();
    if let Some(tip) = rolling.tip {
        repository.fetch_pulls(&rolling.name, &[])?;
        requests = moves_to_carry(workspace, forge, &base, &catalogue, tip)?;
        requests.retain(|waiting| !own.iter().any(|request| pin_id(request) == pin_id(waiting)));
    }
    for pin in requests.iter().filter_map(|request| catalogue.pin(pin_id(request))) {
        // An earlier attempt may have seen this origin before it had that revision.
        workspace.origins.forget(&pin.origin);
    }
    requests.extend_from_slice(own);

    let Some(mut plan) = Plan::new(workspace, &requests, Actor::ReleaseTrain)? else {
        return Ok(Dispatched::NothingToMove);
    };
    plan.title.branch.clone_from(&rolling.name);
    if plan.obstacle.is_some() {
        return Ok(Dispatched::Refused(Box::new(plan)));
    }
    let staging = format!("{}-{}-staging", rolling.name, own.first().map_or("all", pin_id));
    publish(workspace, forge, rolling, &staging, &plan).map(|written| Dispatched::Written(Box::new(written)))
}

fn publish(
    workspace: &Workspace,
    forge: &Forge,
    rolling: &RollingBranch,
    staging: &str,
    plan: &Plan,
) -> Result<Written> {
    let repository = workspace.checkout.repository()?;
    let (subject, trailers) = (&plan.title.subject, plan.title.trailers(&[repository.identity()?]));
    let mut written = plan.unwritten();
    let head = match rolling.tip {
        Some(tip)
            if repository.objects().commit(tip)?.parents == [plan.base.tip]
                && plan.is_held_by(workspace, tip)
                && forge.made_for_us(tip)? =>
        {
            written.existed = true;
            tip
        }
        _ => {
            let body = format!("{}\n{}", plan.body, trailers.trim_end());
            let commit = NewCommit { parent: plan.base.tip, subject, body: &body, edits: &plan.edits() };
            let head = forge.create_commit(rolling, staging, &commit)?;
            forge.move_rolling_branch(rolling, head)?;
            head
        }
    };
    written.commit = Some(head);
    written.pushed_to = repository.catalogue_remote().map(|remote| remote.name.to_owned());

    let body = message::pull_body(&plan.audit, &trailers);
    let armed = forge.open_pull(&rolling.name, &plan.base.name, subject, &body).and_then(|pull| {
        let number = written.pull.insert(pull).number;
        forge.arm(rolling, number, head, subject, &body)
    });
    match armed {
        Ok(pull) => written.pull = Some(pull),
        Err(error) => written.stopped = Some(error),
    }
    Ok(written)
}

/// The moves waiting at `tip`. Anyone who may push could have put one there, and carrying it would merge it unread
/// under the train's name. So they must all be in a commit that the train made.
fn moves_to_carry(
    workspace: &Workspace,
    forge: &Forge,
    base: &Branch,
    catalogue: &Snapshot,
    tip: Commit,
) -> Result<Vec<ChangeRequest>> {
    let waiting = waiting_moves(workspace, base, catalogue, tip)?;
    if waiting.is_empty() {
        return Ok(waiting);
    }
    let mut commit = tip;
    for _ in 0..MOST_UPDATES {
        if forge.made_for_us(commit)? {
            return Ok(waiting);
        }
        match workspace.checkout.repository()?.objects().commit(commit)?.parents.first() {
            Some(&parent) if waiting_moves(workspace, base, catalogue, parent)? == waiting => commit = parent,
            _ => break,
        }
    }
    let ids = listed(waiting.iter().map(pin_id), 5);
    Err(Error::refused(format!("{ROLLING_BRANCH} moves {ids} in {}, which the train did not make", commit.short()))
        .hint("Delete that branch, and dispatch the train again for each move that is wanted."))
}

/// The pins that `commit` moves, less those that the default branch has moved as far or further since they parted.
fn waiting_moves(
    workspace: &Workspace,
    base: &Branch,
    catalogue: &Snapshot,
    commit: Commit,
) -> Result<Vec<ChangeRequest>> {
    let Some(fork) = workspace.checkout.repository()?.merge_base(base.tip, commit)? else { return Ok(Vec::new()) };
    let (at_fork, rolled) = (workspace.snapshot_at(fork)?, workspace.snapshot_at(commit)?);
    let mut moves = Vec::new();
    for pin in rolled.bundle.pins() {
        let (Some(was), Some(now)) = (at_fork.bundle.pin(&pin.id), catalogue.bundle.pin(&pin.id)) else { continue };
        let is_overtaken = now.revision != was.revision && now.release >= pin.release;
        if pin.revision != was.revision && !is_overtaken && now.origin.identity() == pin.origin.identity() {
            let (id, to) = (pin.id.clone(), Revision::Commit(pin.revision));
            moves.push(ChangeRequest::Pin { id, to, fields: PinFields::default() });
        }
    }
    Ok(moves)
}

fn pin_id(request: &ChangeRequest) -> &str {
    match request {
        ChangeRequest::Pin { id, .. } => id.as_str(),
        _ => "",
    }
}
