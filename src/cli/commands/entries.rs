use super::branch::{Options, one_id_for};
use crate::catalogue::Origin;
use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::review::Actor;
use crate::review::draft::{ChangeRequest, Revision};

#[derive(Debug, clap::Args)]
pub struct Add {
    /// The plugin's repository, as an https URL
    #[arg(value_hint = clap::ValueHint::Url)]
    origin: String,

    /// A commit, branch or tag of the origin [default: its head]
    #[arg(long, value_name = "REV")]
    to: Option<String>,

    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
pub struct Bump {
    /// The entries to move, all in one branch
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,

    /// A commit, branch or tag of the origin [default: its head]
    #[arg(long, value_name = "REV")]
    to: Option<String>,

    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
pub struct Remove {
    /// The entry to remove
    id: String,

    #[command(flatten)]
    options: Options,
}

impl Add {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        self.options.write(
            session,
            &[ChangeRequest::Add { origin: Origin::typed(&self.origin)?, to: Revision::typed(self.to.as_deref()) }],
            Actor::Person,
        )
    }
}

impl Bump {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        one_id_for("--to", self.to.is_some(), self.ids.len())?;
        let requests: Vec<ChangeRequest> = self
            .ids
            .into_iter()
            .map(|id| ChangeRequest::Bump { id, to: Revision::typed(self.to.as_deref()) })
            .collect();
        self.options.write(session, &requests, Actor::Person)
    }
}

impl Remove {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        self.options.write(session, &[ChangeRequest::Remove { id: self.id }], Actor::Person)
    }
}
