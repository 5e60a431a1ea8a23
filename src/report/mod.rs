//! Renders what was found.
//!
//! A report says what there is to say, once as data and once as a [`Page`]. A format lays out any
//! page, and makes a stranger's text harmless for wherever that format is shown.

mod audit;
mod changes;
mod formats;
mod image_files;
pub mod marks;
pub mod message;
mod next_steps;
mod page;
mod queue;
mod release;
mod rules;
mod stopped;
pub mod summary;
mod target;
mod tools;
mod triage;
mod written;

use serde::Serialize;

pub use self::changes::{Changes, file_status, patch};
pub use self::formats::human::error_text;
use self::formats::markdown::STEP_SUMMARY_BYTES;
pub use self::image_files::{Detail, ImageFilesSummary, WithImageFiles};
pub use self::page::{Group, Line, Page, Place, Section, Weight};
pub use self::queue::{Listing, QueueGroup, hidden_origins};
pub use self::release::{Release, Tagging};
pub use self::rules::Rules;
pub use self::stopped::Stopped;
pub use self::tools::{ToolFacts, Tools};
pub use self::triage::{Attention, Triage};
pub use self::written::Written;
use crate::catalogue::layout::Part;

/// What a command prints, in any format.
pub trait Report {
    /// An object. `"schema": 1` is added to it.
    fn data(&self) -> impl Serialize;

    fn page(&self) -> Page;
}

/// The members of two objects, as one.
#[derive(Serialize)]
pub struct Joined<A, B> {
    #[serde(flatten)]
    pub first: A,
    #[serde(flatten)]
    pub second: B,
}

/// A report with little to say: its data and its page, made ahead.
pub struct Brief(pub serde_json::Value, pub Page);

impl Report for Brief {
    fn data(&self) -> impl Serialize {
        &self.0
    }

    fn page(&self) -> Page {
        self.1.clone()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Human,
    /// One JSON document
    Json,
    /// For a pull request or a step summary
    Markdown,
    /// A grouped log with annotations, for GitHub Actions
    Github,
}

impl Format {
    /// The human format holds colour codes, which the caller strips where they are unwanted.
    pub fn render(self, report: &impl Report) -> String {
        match self {
            Self::Human => formats::human::render(&report.page()),
            Self::Json => formats::json::render(&report.data()),
            Self::Markdown => formats::markdown::render(&report.page(), STEP_SUMMARY_BYTES),
            Self::Github => formats::github::render(&report.page()),
        }
    }
}

/// Whether a path is one of the catalogue's entries, its bundle or the bundle's copy of a plugin.
pub fn lists_plugins(path: &str) -> bool {
    matches!(Part::of(path), Part::Entry(_) | Part::Bundle | Part::Copy(_))
}

/// The Markdown format, within what is left of a step summary that holds `used` bytes already.
pub fn step_summary(report: &impl Report, used: usize) -> String {
    formats::markdown::render(&report.page(), STEP_SUMMARY_BYTES.saturating_sub(used))
}
