use std::path::PathBuf;

use crate::catalogue::Origin;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::plugin::MANIFEST_FILE;
use crate::review::draft::Revision;
use crate::review::{Audit, JudgeChoice, folders};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder that holds plugin.toml, or the https URL of its repository
    #[arg(value_name = "DIR|ORIGIN", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    place: PathBuf,

    /// A commit, branch or tag of the origin [default: its head]
    #[arg(long, value_name = "REV")]
    to: Option<String>,

    /// Judge with the lemonfiber that the plugin's own targets.toml names, not the catalogue's
    #[arg(long)]
    own_target: bool,
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Outcome> {
        let review = match self.origin()? {
            Some(origin) => {
                let workspace = session.workspace_installing(JudgeChoice::WhicheverIsThere)?;
                folders::check_origin(&workspace, &origin, &Revision::typed(self.to.as_deref()), self.own_target)?
            }
            None if self.to.is_some() => {
                return Err(Error::refused("--to chooses a revision of an origin, and a folder is read as it is")
                    .hint("Give the repository's https URL, or leave out --to."));
            }
            None => {
                if self.place.ends_with(MANIFEST_FILE) && self.place.is_file() {
                    self.place.set_file_name(".");
                }
                folders::check(&*session.workspace()?, &self.place, self.own_target)?
            }
        };
        let audit = Audit::from(review);
        session.print(&audit)?;
        Ok(audit.outcome())
    }

    /// Any address counts, so that an ssh or http one is told how to write an origin.
    fn origin(&self) -> Result<Option<Origin>> {
        match self.place.to_str() {
            Some(text) if (text.contains("://") || text.starts_with("git@")) && !self.place.exists() => {
                Origin::typed(text).map(Some)
            }
            _ => Ok(None),
        }
    }
}
