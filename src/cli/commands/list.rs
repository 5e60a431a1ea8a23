use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::report::{Listing, Triage};
use crate::review::queue::Queue;

/// It succeeds whatever the items' verdicts are, and is undecided when some could not be listed.
pub fn run(session: &Session) -> Result<Outcome> {
    let workspace = session.workspace()?;
    let queue = Queue::whole(&workspace)?;
    let verdicts =
        workspace.for_each("checking", &queue.items, |item| Triage::of(item, &item.review(&workspace, None)));
    session.print(&Listing { queue: &queue, verdicts, judge: workspace.judges.name(&queue.catalogue) })?;
    workspace.origins.tidy();
    Ok(if queue.gaps.is_empty() { Outcome::Passed } else { Outcome::Undecided })
}
