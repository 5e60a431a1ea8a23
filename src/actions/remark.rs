//! What a reviewer can say on a pull request, short of merging it.

use super::decide::{approval_text, proposal_as_read, pull_of, require_aimed_at};
use super::demo;
use crate::error::{Error, Result};
use crate::forge::Approval;
use crate::review::queue::Item;
use crate::review::{Audit, Workspace};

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
        Remark::Approve => {
            // Anyone may merge on the strength of an approval.
            let (base, catalogue) = workspace.base()?;
            require_aimed_at(&forge.pull(number)?, &base)?;
            let proposal = proposal_as_read(workspace, &base, &catalogue, item, head)?;
            workspace.forget_origins(&proposal.subjects);
            Audit::of_proposal(workspace, &proposal).require_pass("it was not approved")?;
            match forge.approve(number, head, &approval_text(text, &format!("Read at {head}.")))? {
                Approval::Approved(_) => Ok("Approved, and did not merge,"),
                Approval::OwnPull => Err(Error::refused(format!("#{number} is your own, so you cannot approve it"))),
            }
        }
    };
    Ok(format!("{} #{number}", done?))
}
