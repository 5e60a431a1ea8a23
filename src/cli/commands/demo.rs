use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;

use crate::actions::demo;
use crate::cli::Session;
use crate::error::{Context, Result};
use crate::finding::Outcome;
use crate::report::marks::Mark;
use crate::report::{Brief, Line, Page, Section};
use crate::review::queue::{Pulls, Queue};
use crate::tui;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to build it; a demo that is there already is opened as it is [default: a new temporary folder]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,

    /// Build it without opening the workstation
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let folder = match self.folder {
            Some(folder) => folder,
            None => {
                tempfile::Builder::new().prefix("lfreview-demo-").tempdir().could_not("make a temporary folder")?.keep()
            }
        };
        demo::build(&folder)?;
        if !self.no_open && std::io::stdout().is_terminal() && std::io::stdin().is_terminal() {
            let workspace = session.open(&folder)?;
            let queue = Queue::of_contributions(&workspace, Pulls::Remembered)?;
            tui::run(workspace, queue, None)?;
        }
        let folder = folder.display().to_string();
        let commands =
            ["", " list", " diff pear", " --ci --judge built-in --base main --head chore/bump-sloe", " pin cellar"];
        let next = Section::titled(
            "Try",
            commands.map(|command| Line::new(Mark::NOTE, format!("lfreview -C {folder}{command}"))),
        );
        session.print(&Brief(
            json!({"catalogue": folder}),
            Page::new([next], Line::new(Mark::DONE, format!("The demo is in {folder}"))),
        ))?;
        Ok(Outcome::Passed)
    }
}
