use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::review::draft::Revision;
use crate::review::queue::{Item, Pulls, Queue, pull_number};
use crate::review::{Listed, Workspace};
use crate::tui::{self, Opening};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A plugin's id, a pull request's number or a branch
    #[arg(value_name = "ID|PR")]
    name: String,

    /// Review the move to this revision [default: what is proposed, or else the origin's head]
    #[arg(long, value_name = "REV")]
    to: Option<String>,

    /// Start at this file of the plugin
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
}

pub fn workstation(session: &Session) -> Result<Outcome> {
    let workspace = session.open(&session.shared.catalogue)?;
    let queue = Queue::for_first_frame(&workspace)?;
    tui::run(workspace, queue, None).map(|()| Outcome::Passed)
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let workspace = session.open(&session.shared.catalogue)?;
        let (queue, item) = self.find(&workspace)?;
        tui::run(workspace, queue, Some(Opening { item, chosen: self.to.is_some(), file: self.file }))
            .map(|()| Outcome::Passed)
    }

    /// Local data first, so that the first frame waits for nobody when the cache is warm.
    fn find(&self, workspace: &Workspace) -> Result<(Queue, Item)> {
        let queue = Queue::of_contributions(workspace, Pulls::Remembered)?;
        let (base, to) = (&queue.catalogue, self.to.as_deref());
        let item = match (queue.find(&self.name), Listed::named(base, &self.name)) {
            (Some(item), _) if to.is_none() => item.clone(),
            (_, Ok(listed)) => {
                let to = Revision::typed(to);
                // The workstation follows the head by itself, but would stay at what a branch or tag once meant.
                let cached = match to {
                    Revision::Named(_) => None,
                    _ => Item::moving_cached(workspace, base, &listed, &to),
                };
                cached.map_or_else(|| Item::moving(workspace, base, &listed, to), Ok)?
            }
            _ if to.is_some() && (queue.find(&self.name).is_some() || pull_number(&self.name).is_some()) => {
                return Err(Error::refused("a contribution names its own revision")
                    .hint("Leave out --to, or name a listed plugin."));
            }
            _ if pull_number(&self.name).is_some() => return Queue::holding(workspace, &self.name),
            (_, Err(unknown)) => return Queue::holding(workspace, &self.name).map_err(|_| unknown),
        };
        Ok((queue, item))
    }
}
