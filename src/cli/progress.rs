//! Shows long work on a terminal. In a log it shows nothing.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::review::Activity;

/// Made on first use, so that a command with nothing to show starts no thread for it.
#[derive(Clone, Default)]
pub struct Meter(Arc<OnceLock<Option<ProgressBar>>>);

impl Meter {
    pub fn show(&self, activity: Activity<'_>) {
        match activity {
            Activity::Counted { total: 0, .. } => {}
            Activity::Counted { doing, done, total } => {
                if let Some(bar) = self.bar() {
                    bar.set_message(format!("{doing} {done}/{total}"));
                }
            }
            Activity::Installing(target) => self.say(format!("installing lemonfiber {}", target.short())),
        }
    }

    pub fn say(&self, what: String) {
        if let Some(bar) = self.bar() {
            bar.set_message(what);
        }
    }

    pub fn clear(&self) {
        if let Some(Some(bar)) = self.0.get() {
            bar.finish_and_clear();
        }
    }

    fn bar(&self) -> Option<&ProgressBar> {
        let start = || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").ok()?;
            let bar = ProgressBar::new_spinner().with_style(style);
            bar.enable_steady_tick(Duration::from_millis(100));
            Some(bar)
        };
        self.0.get_or_init(|| if std::io::stderr().is_terminal() { start() } else { None }).as_ref()
    }
}
