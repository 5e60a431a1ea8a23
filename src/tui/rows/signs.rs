//! The signs that only the workstation uses, and what every sign on its screens means.

use strum::IntoEnumIterator;

use crate::diff::{Effect, FlowStatus};
use crate::forge::CiState;
use crate::report::marks::{Mark, Tone};
use crate::report::summary::effect_heading;

pub const SELECTED: Mark = Mark { sign: "■", tone: Tone::Notice };
pub const TAB_HAS_UNREAD: Mark = Mark { sign: "•", tone: Tone::Plain };
pub const UNREAD: Mark = Mark { sign: "○", tone: Tone::Notice };
pub const QUOTED: Mark = quiet("│");
pub const CURRENT_FILE: Mark = Mark { sign: "▸", tone: Tone::Notice };
pub const LISTED_COMMIT: Mark = Mark { sign: "○", tone: Tone::Good };
pub const REVIEWED_COMMIT: Mark = Mark { sign: "●", tone: Tone::Notice };

const fn quiet(sign: &'static str) -> Mark {
    Mark { sign, tone: Tone::Quiet }
}

/// Under each heading, the signs and their meanings.
pub fn legend() -> Vec<(&'static str, Vec<(Mark, &'static str)>)> {
    let queue = vec![
        (quiet("⠋"), "Still being fetched or checked"),
        (quiet("↑"), "There are more rows above; ↓, below"),
        (SELECTED, "Selected, to be accepted or bumped with others"),
        (CiState::Pending.into(), "After \"CI\": still running. ✓ there is a pass, and ✗ a failure"),
    ];
    let mut changes: Vec<_> = Effect::iter().map(|effect| (effect.into(), effect_heading(effect))).collect();
    changes.extend([
        (FlowStatus::New.into(), "A value goes somewhere new; the arrow ─▶ points there"),
        (FlowStatus::Kept.into(), "A value goes where it went before"),
        (FlowStatus::Gone.into(), "A value no longer goes there"),
    ]);
    let checks = vec![
        (Mark::DONE, "Passed"),
        (Mark::REFUSED, "Failed"),
        (Mark::UNSURE, "Could not be decided"),
        (Mark::WARNING, "A warning, which blocks nothing"),
        (Mark::NOTE, "A note, or a check that did not run"),
        (quiet("→"), "What to do about the line above. Between two commits: from the old to the new"),
    ];
    let files = vec![
        (TAB_HAS_UNREAD, "After a tab's name: it has changed files that you have not marked as read"),
        (CURRENT_FILE, "The file on screen"),
        (UNREAD, "A changed file that you have not marked as read"),
        (Mark::DONE, "A file that you have marked as read"),
        (quiet("⋯"), "Lines that are hidden"),
        (quiet("…"), "Text that is cut to fit"),
        (quiet("⇥"), "A tab character. Other invisible characters are shown like \\u{200b}"),
    ];
    let log =
        vec![(LISTED_COMMIT, "The commit that the catalogue lists now"), (REVIEWED_COMMIT, "The commit under review")];
    vec![
        ("Other signs in the queue", queue),
        ("Signs of changes", changes),
        ("Signs of checks", checks),
        ("Signs of files", files),
        ("Signs in the log", log),
        ("Signs in a conversation", vec![(UNREAD, "You have not seen this before"), (QUOTED, "Somebody's own words")]),
    ]
}
