use serde_json::json;

use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::git::origins::{clear_cache, measure_cache};
use crate::limits::MIB;
use crate::registry;
use crate::report::marks::Mark;
use crate::report::{Brief, Joined, Line, Page};
use crate::text::counted;
use crate::user::Dirs;

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and how large
    Show,
    /// Delete the cache; no verdict depends on it
    Clear,
}

impl Action {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let folder = Dirs::from_env()?.cache;
        let mut used = measure_cache(&folder);
        used.bytes += registry::cached_bytes(&folder);
        used.most_bytes += registry::MOST_CACHED_BYTES;
        let held = format!("{}, {:.1} MiB", counted(used.origins, "origin"), used.bytes as f64 / MIB as f64);
        let said = match self {
            Self::Show => format!("{held} of at most {} MiB", used.most_bytes / MIB),
            Self::Clear => clear_cache(&folder).map(|()| format!("Cleared {held}"))?,
        };
        let folder = folder.display().to_string();
        let data = json!(Joined { first: json!({"folder": folder}), second: used });
        session.print(&Brief(data, Page::new([], Line::new(Mark::DONE, said).aside(folder))))?;
        Ok(Outcome::Passed)
    }
}
