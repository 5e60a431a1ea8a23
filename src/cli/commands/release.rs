use std::path::PathBuf;

use crate::actions::release::{prepare, preview, publish, read_index};
use crate::actions::signing::SigningKey;
use crate::cli::Session;
use crate::error::{Context, Result};
use crate::finding::Outcome;
use crate::review::JudgeChoice;

#[derive(Debug, clap::Args)]
#[command(after_help = "The key is a cosign key in CATALOGUE_SIGNING_KEY, with its password in COSIGN_PASSWORD.")]
pub struct Args {
    /// Where to write index.json and index.json.sig
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,

    /// The last release's index, whose serial this one must be above
    #[arg(long, value_name = "INDEX")]
    previous: Option<PathBuf>,

    /// Also write the release's notes to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,

    /// Show what would change and what blocks it; needs no key
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let workspace = session.workspace_installing(JudgeChoice::PinnedInstalling)?;
        let previous = self.previous.as_deref().map(read_index).transpose()?;
        // The key is opened first, so that a wrong password does not wait for every origin.
        let signing = match self.out {
            Some(out) if !self.dry_run => Some((SigningKey::from_env()?, out)),
            _ => None,
        };
        let repository = workspace.checkout.repository()?;
        let head = repository.resolve("HEAD")?;
        let mut release = match signing {
            Some(_) => prepare(&workspace, head, previous.as_ref())?,
            None => preview(&workspace, Some(head), previous.as_ref())?,
        };
        if release.outcome() == Outcome::Passed {
            if let Some((key, out)) = signing {
                publish(repository, &mut release, &key, &out)?;
            }
            if let Some(path) = self.notes {
                let written =
                    std::fs::write(&path, release.notes()).could_not(format_args!("write {}", path.display()));
                written.map_err(|error| error.hint("Give --notes a file in a folder that exists."))?;
            }
        }
        session.print(&release)?;
        workspace.origins.tidy();
        Ok(release.outcome())
    }
}
