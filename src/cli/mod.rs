//! The command line: arguments, and one file a command.

mod args;
mod commands;
mod progress;
mod session;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use serde_json::json;

pub use self::args::Cli;
use self::session::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::{Brief, Format, Line, Page, error_text};

/// The last panic's message and place. It is shown only once the terminal is restored, and only as text.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().and_then(Cli::checked).unwrap_or_else(|error| error.exit());
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string().replace('\n', " ");
        }
    }));
    let session = Session::new(&cli);
    let result = std::panic::catch_unwind(AssertUnwindSafe(|| commands::run(cli, &session))).unwrap_or_else(|_| {
        let panic = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(Error::undecided(format!("lfreview {panic}")).hint("This is a bug in lfreview; please report it."))
    });
    ExitCode::from(conclude(&session, result).exit_code())
}

fn conclude(session: &Session, result: Result<Outcome>) -> Outcome {
    let error = match result {
        Ok(outcome) => return outcome,
        Err(error) => error,
    };
    // A program that reads stdout gets one document whatever happens.
    if session.format != Format::Human && !session.has_printed() {
        let page = Page::new([], Line::from(&error));
        let _ = session.print(&Brief(json!({"outcome": error.outcome, "error": error}), page));
    }
    session.complain(&error_text(&error));
    error.outcome
}
