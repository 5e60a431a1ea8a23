use std::path::PathBuf;

use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::plugin::MANIFEST_FILE;
use crate::review::{Audit, folders};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder that holds plugin.toml
    #[arg(value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Outcome> {
        if self.folder.ends_with(MANIFEST_FILE) && self.folder.is_file() {
            self.folder.set_file_name(".");
        }
        let audit = Audit::from(folders::check(&*session.workspace()?, &self.folder)?);
        session.print(&audit)?;
        Ok(audit.outcome())
    }
}
