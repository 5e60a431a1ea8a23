//! What a reviewer can say on a pull request, short of merging it.

use super::decide::{Acceptance, approval_text, pull_of, require_aimed_at};
use super::demo;
use crate::error::{Error, Result};
use crate::forge::Approval;
use crate::review::Workspace;
use crate::review::queue::Item;

/// What a text is sent as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    Reply,
    /// A review that is neither for nor against.
    Notes,
    RequestChanges,
    /// Without merging. Only this needs no words.
    Approve,
    Close,
    /// Ends this person's request for changes.
    Dismiss(String),
}

/// Returns what to tell the reviewer. Whatever takes a side is bound to the commit that was read.
pub fn send(workspace: &Workspace, item: &Item, remark: &Remark, text: &str) -> Result<String> {
    if demo::is_in(&workspace.checkout.root) {
        return Err(Error::refused(demo::CANNOT_SEND).hint("Your text is kept as a draft."));
    }
    let (forge, pull) = pull_of(workspace, item)?;
    let (number, head) = (pull.number, pull.head);
    let done = match remark {
        Remark::Reply => forge.comment(number, text).map(|()| "Replied on"),
        Remark::Notes => forge.send_notes(number, head, text).map(|()| "Sent your notes on"),
        Remark::RequestChanges => forge.request_changes(number, head, text).map(|()| "Asked for changes on"),
        Remark::Close => forge.close(number, head, text).map(|()| "Closed"),
        Remark::Dismiss(login) => forge.dismiss(number, login, text).map(|()| "Dismissed the request for changes on"),
        Remark::Approve => approve(workspace, item, text).map(|()| "Approved, and did not merge,"),
    };
    Ok(format!("{} #{number}", done?))
}

/// Anyone may merge on the strength of an approval, so it takes the same pass as a merge.
fn approve(workspace: &Workspace, item: &Item, text: &str) -> Result<()> {
    let (forge, pull) = pull_of(workspace, item)?;
    let (number, head) = (pull.number, pull.head);
    let (repository, now) = (workspace.checkout.repository()?, forge.pull(number)?);
    repository.fetch_default_branch()?;
    require_aimed_at(&now, &repository.default_branch()?)?;
    workspace.forget_origins(&item.proposal.subjects);
    if let Some(running) = Acceptance::judge(workspace, item)?.require_ci(workspace, forge, None)? {
        return Err(Error::refused(format!("#{number} was not approved: {running}"))
            .hint("Approve it when CI has passed it, or install the pinned judge from the Tools screen."));
    }
    match forge.approve(number, head, &approval_text(text, &format!("Read at {head}.")))? {
        Approval::Approved(_) => Ok(()),
        Approval::OwnPull => Err(Error::refused(format!("#{number} is your own, so you cannot approve it"))),
    }
}
