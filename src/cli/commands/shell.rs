use std::path::PathBuf;

use clap::CommandFactory;

use crate::cli::{Cli, Session};
use crate::error::{Context, Result};
use crate::finding::Outcome;

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

#[derive(Debug, clap::Args)]
pub struct Man {
    /// Write one page for each command into this folder instead
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
}

impl Completions {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "lfreview", &mut script);
        session.write(&script).map(|()| Outcome::Passed)
    }
}

impl Man {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        if let Some(out) = &self.out {
            let written = std::fs::create_dir_all(out).and_then(|()| clap_mangen::generate_to(Cli::command(), out));
            return written.could_not(format_args!("write the pages to {}", out.display())).map(|()| Outcome::Passed);
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page).could_not("render the page")?;
        session.write(&page).map(|()| Outcome::Passed)
    }
}
