use std::path::PathBuf;
use std::sync::Arc;

use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::{Outcome, Stage};
use crate::image::Platform;
use crate::report::{Changes, WithImageFiles};
use crate::review::draft::Revision;
use crate::review::queue::{Item, Pulls, Queue, pull_number};
use crate::review::{FilesRequest, ImageFiles, Listed, Review, Workspace, folders};
use crate::tools::Cancel;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A plugin's id, a pull request's number or a branch
    #[arg(value_name = "ID", required_unless_present = "dirs")]
    name: Option<String>,

    /// The old revision [default: the one listed]
    #[arg(long, value_name = "REV")]
    from: Option<String>,

    /// The new revision [default: the origin's head]
    #[arg(long, value_name = "REV")]
    to: Option<String>,

    /// Compare two folders instead
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set, conflicts_with_all = ["name", "from", "to"])]
    dirs: Vec<PathBuf>,

    /// Also compare the files inside the old and new images, which downloads layers
    #[arg(long)]
    image_files: bool,

    /// Compare the images' files for this platform only [default: both]
    #[arg(long, requires = "image_files", value_parser = Platform::SUPPORTED)]
    platform: Option<String>,

    /// Show recordings as text, not by structure, and fold none of an image's files
    #[arg(long)]
    raw: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        if let [old, new] = &self.dirs[..]
            && session.shared.asks_registries() != Some(true)
            && !self.image_files
        {
            session.print(&Changes { review: &folders::compare(old, new, None)?, raw: self.raw })?;
            return Ok(Outcome::Passed);
        }
        let workspace = session.workspace()?;
        let review = match &self.dirs[..] {
            [old, new] => folders::compare(old, new, Some(&workspace))?,
            _ => self.review(&workspace)?,
        };
        let changes = Changes { review: &review, raw: self.raw };
        if self.image_files {
            let on_progress = &|progress| session.working_on(progress);
            let request = FilesRequest { platform: self.platform.as_deref(), on_progress, cancel: Cancel::default() };
            let images = ImageFiles::of(&review, &workspace.registries, &request)?;
            session.print(&WithImageFiles { changes, images: &images })?;
        } else {
            session.print(&changes)?;
        }
        Ok(Outcome::Passed)
    }

    fn review(&self, workspace: &Workspace) -> Result<Review> {
        let review = self.item(workspace)?.review(workspace, None);
        let unread = review.verdict.findings.iter().find(|finding| finding.stage <= Stage::Fetch && finding.blocks());
        match unread {
            Some(finding) if review.evidence.new.is_none() => Err(finding.clone().into()),
            _ => Ok(review),
        }
    }

    fn item(&self, workspace: &Workspace) -> Result<Item> {
        let name = self.name.as_deref().unwrap_or_default();
        let (_, mut base) = workspace.base()?;
        let mut listed = match Listed::named(&base, name) {
            Ok(listed) => listed,
            Err(_) if pull_number(name).is_some() => return self.proposed(Queue::holding(workspace, name)?.1),
            Err(unknown) => {
                return self.proposed(
                    Queue::of_contributions(workspace, Pulls::Remembered)?.find(name).cloned().ok_or(unknown)?,
                );
            }
        };
        if let Some(from) = &self.from {
            let earlier = Item::moving(workspace, &base, &listed, Revision::typed(Some(from)))?;
            base = Arc::new(earlier.proposal.applied());
            listed = earlier.subject.new.unwrap_or(listed);
        }
        Item::moving(workspace, &base, &listed, Revision::typed(self.to.as_deref()))
    }

    fn proposed(&self, item: Item) -> Result<Item> {
        if self.from.is_some() || self.to.is_some() {
            return Err(Error::refused("a contribution names its own revisions").hint("Leave out --from and --to."));
        }
        Ok(item)
    }
}
