//! The report of `release`: what changes, and what blocks it.

use serde::Serialize;
use serde_json::json;

use super::{Release, Tagging};
use crate::catalogue::index::{Difference, Listing};
use crate::report::marks::Mark;
use crate::report::{Joined, Line, Page, Report, Section};
use crate::text::counted;

impl Report for Release {
    fn data(&self) -> impl Serialize {
        let changes = self.differences.iter().map(|Difference { id, old, new }| {
            let [from, to] = [old, new].map(|listing| listing.as_ref().map(|listing| &listing.revision));
            json!({"id": id, "from": from, "to": to})
        });
        let mut audit = serde_json::to_value(self.audit.data()).unwrap_or_default();
        audit["outcome"] = json!(self.outcome());
        let release = json!({
            "serial": self.index.serial,
            "commit": self.commit,
            "since": self.since,
            "changes": changes.collect::<Vec<_>>(),
            "obstacles": self.obstacles,
            "tag_command": if let Tagging::Command(command) = &self.tagging { Some(command) } else { None },
            "out": self.written_to,
        });
        Joined { first: release, second: audit }
    }

    fn page(&self) -> Page {
        let short = |listing: &Listing| listing.revision.chars().take(7).collect::<String>();
        let changes = self.differences.iter().map(|Difference { id, old, new }| match (old, new) {
            (Some(old), Some(new)) if old.origin != new.origin => {
                Line::new(Mark::WARNING, format!("{id} comes from {} at {}", new.origin, short(new)))
            }
            (Some(old), Some(new)) => Line::new(Mark::PLAIN, format!("{id} moves {} → {}", short(old), short(new))),
            (None, Some(new)) => Line::new(Mark::PLAIN, format!("{id} is added at {}", short(new))),
            (_, None) => Line::new(Mark::PLAIN, format!("{id} is no longer listed")),
        });
        let audit = self.audit.page();
        let since = self.since.as_ref().map_or("in the first release".to_owned(), |since| format!("since {since}"));
        let what = format!("serial {} with {}", self.index.serial, counted(self.index.plugins.len(), "plugin"));
        let mut sections = Vec::new();
        let conclusion = match (&self.written_to, self.obstacles.is_empty()) {
            (Some(out), _) => Line::new(Mark::DONE, format!("Signed {what}, in {out}")),
            (None, true) => {
                Line { remedy: Some(self.next_step()), ..Line::new(Mark::DONE, format!("Ready to release {what}")) }
            }
            (None, false) => {
                let then = Line::new(Mark::NOTE, "Once that is mended").aside(self.next_step());
                sections.push(Section {
                    urgent: true,
                    ..Section::titled("What blocks it", self.obstacles.iter().map(Line::from).chain([then]))
                });
                Line::new(self.outcome(), format!("Not ready to release {what}"))
            }
        };
        sections.extend(audit.sections.into_iter().filter(|section| section.urgent));
        sections.push(Section::titled(format!("{} {since}", counted(self.differences.len(), "change")), changes));
        Page {
            annotations: audit.annotations,
            ..Page::new(sections, conclusion.aside(format!("judged by {}", self.audit.judged_by())))
        }
    }
}

impl Release {
    fn next_step(&self) -> String {
        match &self.tagging {
            Tagging::Command(command) => command.clone(),
            Tagging::Done => "This commit has its tag already; the next release needs a new commit.".to_owned(),
            Tagging::NotOn(branch) => format!("This commit is not on {branch}; merge it there before tagging."),
        }
    }
}
