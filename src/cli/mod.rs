//! The command line: arguments, and one file a command.

mod args;
mod commands;
mod progress;
mod session;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use serde_json::Value;

pub use self::args::Cli;
use self::session::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::{Format, Stopped, error_text};

/// The last panic's message and place. It is shown only once the terminal is restored, and only as text.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().and_then(Cli::checked).unwrap_or_else(|error| error.exit());
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string().replace('\n', " ");
        }
    }));
    let (session, fixed_members) = (Session::new(&cli), commands::members_after_an_error(&cli));
    let result = std::panic::catch_unwind(AssertUnwindSafe(|| commands::run(cli, &session))).unwrap_or_else(|_| {
        let panic = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(Error::undecided(format!("lfreview {panic}")).hint("This is a bug in lfreview; please report it."))
    });
    ExitCode::from(conclude(&session, result, fixed_members).exit_code())
}

fn conclude(session: &Session, result: Result<Outcome>, fixed_members: Value) -> Outcome {
    let error = match result {
        Ok(outcome) => return outcome,
        Err(error) => error,
    };
    // A program that reads stdout gets one document whatever happens.
    if session.format != Format::Human && !session.has_printed() {
        let _ = session.print(&Stopped { error: &error, fixed_members });
    }
    session.complain(&error_text(&error));
    error.outcome
}
