//! One file a command. The commands that write a branch share `branch`.

mod accept;
mod branch;
mod cache;
mod check;
pub mod ci;
mod demo;
mod diff;
mod entries;
mod explain;
mod list;
mod open;
mod pins;
mod release;
mod shell;
mod target;
mod tools;
mod verify;

use serde_json::{Value, json};

use super::{Cli, Session};
use crate::error::Result;
use crate::finding::Outcome;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open the workstation at one review
    Open(open::Args),
    /// Build a sample catalogue, and open it
    Demo(demo::Args),
    /// Judge a plugin, in a folder or where it is published
    Check(check::Args),
    /// List what waits for review
    List,
    /// Show what changes between two revisions, and what that means
    Diff(diff::Args),
    /// Write a branch that registers a plugin
    Add(entries::Add),
    /// Write a branch that moves entries to another revision
    Bump(entries::Bump),
    /// Write a branch that removes an entry
    Remove(entries::Remove),
    /// Write a branch that moves, edits or adds bundle pins
    Pin(pins::Pin),
    /// Write a branch that removes a bundle pin and its copy
    Unpin(pins::Unpin),
    /// Write a branch that moves targets.toml, and list what that breaks
    Target(target::Args),
    /// Approve and merge a contribution that you have read
    Accept(accept::Args),
    /// Judge the committed register, then write and sign its index
    Release(release::Args),
    /// Check a signed index as a client does
    Verify(verify::Args),
    /// Manage the pinned judge and the companion viewers
    #[command(subcommand)]
    Tools(tools::Action),
    /// Measure or clear the cache of origins
    #[command(subcommand)]
    Cache(cache::Action),
    /// Give the reason and remedy for a finding's code
    Explain(explain::Args),
    /// Print completions for a shell
    Completions(shell::Completions),
    /// Print the manual page
    Man(shell::Man),
}

/// The members that a command's JSON always has, as they are when it could not run.
pub fn members_after_an_error(cli: &Cli) -> Value {
    use Command::{Add, Bump, Check, Diff, List, Pin, Release, Remove, Target, Unpin};
    match cli.command {
        None | Some(Check(_) | Release(_)) => json!({"judge": null, "subjects": []}),
        Some(List) => json!({"complete": false, "items": []}),
        Some(Diff(_)) => json!({"changes": null}),
        Some(Add(_) | Bump(_) | Remove(_) | Pin(_) | Unpin(_) | Target(_)) => json!({"branch": null, "commit": null}),
        Some(_) => json!({}),
    }
}

pub fn run(cli: Cli, session: &Session) -> Result<Outcome> {
    match cli.command {
        None if cli.ci.ci => cli.ci.run(session),
        None => open::workstation(session),
        Some(Command::Open(args)) => args.run(session),
        Some(Command::Demo(args)) => args.run(session),
        Some(Command::Check(args)) => args.run(session),
        Some(Command::List) => list::run(session),
        Some(Command::Diff(args)) => args.run(session),
        Some(Command::Add(args)) => args.run(session),
        Some(Command::Bump(args)) => args.run(session),
        Some(Command::Remove(args)) => args.run(session),
        Some(Command::Pin(args)) => args.run(session),
        Some(Command::Unpin(args)) => args.run(session),
        Some(Command::Target(args)) => args.run(session),
        Some(Command::Accept(args)) => args.run(session),
        Some(Command::Release(args)) => args.run(session),
        Some(Command::Verify(args)) => args.run(session),
        Some(Command::Tools(action)) => action.run(session),
        Some(Command::Cache(action)) => action.run(session),
        Some(Command::Explain(args)) => args.run(session),
        Some(Command::Completions(args)) => args.run(session),
        Some(Command::Man(args)) => args.run(session),
    }
}
