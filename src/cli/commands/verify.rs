use std::path::PathBuf;

use serde_json::json;

use crate::actions::release::{read_index, verify};
use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::report::marks::Mark;
use crate::report::{Brief, Line, Page};
use crate::text::counted;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// An index.json, with index.json.sig beside it
    index: PathBuf,

    /// The catalogue's public key, as PEM
    #[arg(long, value_name = "PUBLIC_KEY")]
    key: PathBuf,

    /// An index seen before, whose serial this one may not be below
    #[arg(long, value_name = "INDEX")]
    previous: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let previous = self.previous.as_deref().map(read_index).transpose()?;
        let index = verify(&self.index, &self.key, previous.as_ref())?;
        let line = Line::new(
            Mark::DONE,
            format!("Verified serial {}, with {}", index.serial, counted(index.plugins.len(), "plugin")),
        );
        let data = json!({"outcome": Outcome::Passed, "serial": index.serial, "plugins": index.plugins.values().collect::<Vec<_>>()});
        session.print(&Brief(data, Page::new([], line)))?;
        Ok(Outcome::Passed)
    }
}
