//! Why the judge gave no report, and whose fault that is.

use super::wire;
use crate::text::{clip, visible};
use crate::tools::process::Finished;

/// How lemonfiber words a fault of the plugin's own. The same code and remedy are given for a fault of the build
/// itself, such as a stack description that "could not be parsed", so only the cause tells the two apart.
const PLUGIN_FAULTS: [&str; 3] =
    ["no plugin.toml at", "the plugin manifest ", "plugin.toml could not be read: stream did not contain valid UTF-8"];

/// What the judge printed on stderr in place of a report. The text is on one line, and safe to show.
pub enum Problem {
    /// The manifest is missing, unparsable or against the schema.
    OfThePlugin(String),
    /// An error document about anything else.
    OfTheBuild(String),
}

impl Problem {
    /// `None` for a report, a crash, or prose that says nothing of the manifest.
    /// `folder` is where the plugin was put, which differs on each run and means nothing to the reader.
    pub fn in_answer(answer: &Finished, folder: &str) -> Option<Self> {
        if answer.status.code()? == 0 || !answer.stdout.trim_ascii().is_empty() {
            return None;
        }
        let document = wire::problem(&answer.stderr);
        let cause = match &document {
            Some(problem) => problem.detail.as_ref().unwrap_or(&problem.summary).clone(),
            None => String::from_utf8_lossy(&answer.stderr).into_owned(),
        };
        let cause = cause.replace(&format!("{folder}/"), "").replace(folder, ".");
        let cause = cause.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let shown = |text: &str| clip(&visible(text), 1000).into_owned();

        if answer.status.code() == Some(1) && PLUGIN_FAULTS.iter().any(|phrase| cause.contains(phrase)) {
            return Some(Self::OfThePlugin(shown(&cause)));
        }
        document.map(|problem| Self::OfTheBuild(shown(&format!("{cause} ({})", problem.code))))
    }
}
