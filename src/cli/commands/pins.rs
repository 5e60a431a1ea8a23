use super::branch::{Options, one_id_for};
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::review::Actor;
use crate::review::draft::{ChangeRequest, Revision, TypedPinFields};

#[derive(Debug, clap::Args)]
pub struct Pin {
    /// The pins to move, all in one branch; with none, `--train --pr` rebuilds the train's pull request
    #[arg(value_name = "ID", required_unless_present = "train")]
    ids: Vec<String>,

    /// A commit, branch or tag of the origin [default: its head]
    #[arg(long, value_name = "REV", requires = "ids")]
    to: Option<String>,

    /// When the packaged software last had a release, as YYYY-MM-DD
    #[arg(long, value_name = "DATE")]
    last_release: Option<String>,

    /// assembled or installed
    #[arg(long, value_name = "S")]
    stage: Option<String>,

    /// The capabilities that it fills by default; "" for none
    #[arg(long, value_name = "C,…")]
    fills: Option<String>,

    /// The profile that its services sit in
    #[arg(long, value_name = "P")]
    profile: Option<String>,

    /// Its repository; a new pin needs this
    #[arg(long, value_name = "URL")]
    origin: Option<String>,

    /// Also set the bundle's fence, which a plugin with a fenced service needs
    #[arg(long, value_name = "TAG@DIGEST")]
    fence: Option<String>,

    /// Act as the release train, which moves the pins of plugins whose images are released
    #[arg(long)]
    train: bool,

    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
pub struct Unpin {
    /// The pin to remove
    id: String,

    #[command(flatten)]
    options: Options,
}

impl Pin {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let Self { ids, to, last_release, stage, fills, profile, origin, fence, train, options } = self;
        one_id_for("--to", to.is_some(), ids.len())?;
        one_id_for("--origin", origin.is_some(), ids.len())?;
        let fields = TypedPinFields { origin, last_release, stage, fills, profile, fence }.parse()?;
        let request = |id: &String| {
            let id =
                Error::parsing("the id", id).map_err(|error| error.hint("Use the `[plugin].id` of its manifest."))?;
            Ok(ChangeRequest::Pin { id, to: Revision::typed(to.as_deref()), fields: fields.clone() })
        };
        options.write(session, &ids.iter().map(request).collect::<Result<Vec<_>>>()?, Actor::by_train(train))
    }
}

impl Unpin {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        self.options.write(session, &[ChangeRequest::Unpin { id: self.id }], Actor::Person)
    }
}
