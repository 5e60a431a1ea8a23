//! The arguments that every command shares.

use std::num::NonZero;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, ValueHint};

use super::commands::{Command, ci};
use crate::report::Format;

/// Review the lemonfiber plugin catalogue.
///
/// With no command, opens the workstation. Exits 0 when passed, 1 when refused, and 2 when a check
/// could not run.
#[derive(Debug, clap::Parser)]
#[command(name = "lfreview", version, max_term_width = 100, after_help = "Try it on a sample catalogue: lfreview demo")]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,

    #[command(flatten)]
    pub(super) ci: ci::Args,

    #[command(flatten)]
    pub(super) shared: Shared,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Shared {
    /// The catalogue's checkout
    #[arg(short = 'C', value_name = "DIR", global = true, default_value = ".", value_hint = ValueHint::DirPath)]
    pub catalogue: PathBuf,

    /// How to print [default: human; github for --ci in Actions]
    #[arg(long, global = true)]
    pub format: Option<Format>,

    /// Who decides schema and proofs [default: pinned for --ci and release, and elsewhere once installed]
    #[arg(long, global = true)]
    pub judge: Option<Judge>,

    /// Judge with this lemonfiber executable, in place of the one that targets.toml names
    #[arg(long, value_name = "PATH", global = true, value_hint = ValueHint::FilePath)]
    pub reader: Option<PathBuf>,

    /// A published JSON Schema for the built-in judge to hold manifests to
    #[arg(long, value_name = "FILE", global = true, value_hint = ValueHint::FilePath)]
    pub schema: Option<PathBuf>,

    /// A copy of the core's contract/ folder for the built-in judge, in place of the target's
    #[arg(long, value_name = "DIR", global = true, value_hint = ValueHint::DirPath)]
    pub contract: Option<PathBuf>,

    /// Use only the cache, and say how old it is
    #[arg(long, global = true)]
    pub offline: bool,

    /// Ask registries about images [default: wherever origins are asked]
    #[arg(long, global = true, overrides_with = "no_images")]
    pub images: bool,

    /// Ask no registry, so that no new image is routine [env: LFREVIEW_NO_IMAGES=1]
    #[arg(long, global = true, overrides_with = "images")]
    pub no_images: bool,

    /// Fetch at most N origins at once [default: 32 to a host, fewer once it pushes back]
    #[arg(long, value_name = "N", global = true)]
    pub jobs: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Judge {
    /// The lemonfiber build that targets.toml names
    Pinned,
    /// lfreview's own checks
    BuiltIn,
}

impl Shared {
    /// Whether to ask registries, if the user has said.
    pub fn asks_registries(&self) -> Option<bool> {
        let by_variable = std::env::var_os("LFREVIEW_NO_IMAGES").is_some_and(|value| value == "1");
        // Both are set when one comes before the command and one after.
        if self.no_images || (by_variable && !self.images) {
            return Some(false);
        }
        self.images.then_some(true)
    }
}

impl Cli {
    /// The conflicts that clap's attributes cannot express.
    pub(super) fn checked(self) -> Result<Self, clap::Error> {
        let conflict = if self.ci.ci && self.command.is_some() {
            "--ci is a command of its own; leave out the other"
        } else if self.shared.reader.is_some() && self.shared.judge == Some(Judge::BuiltIn) {
            "--reader names a pinned judge; leave out either it or `--judge built-in`"
        } else {
            return Ok(self);
        };
        Err(Self::command().error(ErrorKind::ArgumentConflict, conflict))
    }
}
