use std::path::PathBuf;

use crate::actions::release::{Release, read_index};
use crate::actions::signing::SigningKey;
use crate::cli::Session;
use crate::error::Result;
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

    /// Show what would change and what blocks it; needs no key
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let workspace = session.workspace_judging(JudgeChoice::PinnedInstalling, JudgeChoice::PinnedInstalling)?;
        let previous = self.previous.as_deref().map(read_index).transpose()?;
        // The key is opened first, so that a wrong password does not wait for every origin.
        let signing =
            self.out.filter(|_| !self.dry_run).map(|out| SigningKey::from_env().map(|key| (key, out))).transpose()?;
        let mut release =
            Release::prepare(&workspace, workspace.checkout.repository()?.resolve("HEAD")?, previous.as_ref())?;
        if let Some((key, out)) = signing.filter(|_| release.outcome() == Outcome::Passed) {
            release.publish(&key, &out)?;
        }
        session.print(&release)?;
        workspace.origins.tidy();
        Ok(release.outcome())
    }
}
