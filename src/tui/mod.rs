//! The workstation.
//!
//! `update` turns a message and the state into a new state and a list of effects, and does no I/O.
//! `runtime` is the event loop. Its `workers` run the effects as `jobs`, which answer with messages. `view` only draws.

mod background;
mod jobs;
pub mod keys;
mod message;
mod rows;
mod runtime;
mod state;
mod terminal;
mod update;
mod view;
mod workers;

use std::io::IsTerminal;

use self::keys::Keymap;
use self::state::{Focus, State};
use crate::error::{Error, Result};
use crate::review::Workspace;
use crate::review::queue::{Item, Queue};
use crate::user::{Config, Drafts, Marks};

/// A review to start in.
pub struct Opening {
    pub item: Item,
    /// The user named its revision, so it does not follow the origin's head.
    pub chosen: bool,
    pub file: Option<String>,
}

/// Runs until the user quits. `queue` is what is known without the network, and fills the first frame.
pub fn run(workspace: Workspace, queue: Queue, opening: Option<Opening>) -> Result<()> {
    let config = Config::load(&workspace.dirs)?;
    let keymap = Keymap::with(&config.keys)
        .map_err(|error| Error { message: format!("{}:{error}", Config::path(&workspace.dirs).display()), ..error })?;
    if !std::io::stdout().is_terminal() || !std::io::stdin().is_terminal() {
        return Err(Error::undecided("the workstation needs a terminal")
            .hint("Without one, use `lfreview list`, `diff` or `--ci`."));
    }
    let name = workspace.checkout.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut state = State::new(name, queue, keymap, &config, Marks::load(&workspace.dirs));
    state.judge = workspace.judges.name(&state.queue.catalogue);
    state.drafts = Drafts::load(&workspace.dirs);
    state.is_demo = crate::actions::demo::is_in(&workspace.checkout.root);
    state.offline = workspace.origins.is_offline();
    if let Some(Opening { item, chosen, file }) = opening {
        state.list.show(item, chosen);
        (state.focus, state.pane.wanted_file) = (Focus::Review, file);
    }
    runtime::run(workspace, state, &config)
}

#[cfg(test)]
mod tests;
