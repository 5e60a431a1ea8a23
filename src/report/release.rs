//! The report of `release`: what changes and what blocks it, and the release's notes.

use serde::Serialize;
use serde_json::json;

use super::formats::markdown;
use super::marks::Mark;
use super::{Joined, Line, Page, Report, Section};
use crate::catalogue::Commit;
use crate::catalogue::index::{Index, Listing};
use crate::diff::Effect;
use crate::error::Error;
use crate::finding::Outcome;
use crate::review::{Audit, Released};
use crate::text::counted;

/// GitHub takes at most 125,000 characters of notes.
const NOTES_BYTES: usize = 120_000;

/// What releasing a commit would publish.
#[derive(Debug)]
pub struct Release {
    pub commit: Commit,
    pub index: Index,
    pub audit: Audit,
    /// What it is compared with: an index's serial or a tag. `None` for a first release.
    pub since: Option<String>,
    pub changes: Vec<Released>,
    pub obstacles: Vec<Error>,
    /// What does not block it, but may mean that this is not the release that was meant.
    pub cautions: Vec<String>,
    pub tagging: Tagging,
    /// Where the files are, once they are written.
    pub written_to: Option<String>,
}

/// How a commit comes to be released.
#[derive(Debug)]
pub enum Tagging {
    /// `push_first` names the default branch, where that has commits which the remote lacks.
    Ready {
        tag: String,
        remote: String,
        push_first: Option<String>,
    },
    Done,
    /// The release workflow takes only a tag on this branch, which lacks the commit.
    NotOn(String),
}

impl Release {
    pub fn outcome(&self) -> Outcome {
        self.obstacles.iter().map(|obstacle| obstacle.outcome).max().unwrap_or(Outcome::Passed)
    }

    /// The preview's changes, as Markdown.
    pub fn notes(&self) -> String {
        let summary = Line::new(Mark::PLAIN, self.count_of_changes()).aside(self.contents());
        markdown::render(&Page::new(self.changed_plugins(), summary), NOTES_BYTES)
    }

    fn contents(&self) -> String {
        format!("serial {} with {}", self.index.serial, counted(self.index.plugins.len(), "plugin"))
    }

    fn count_of_changes(&self) -> String {
        let since = self.since.as_ref().map_or("in the first release".to_owned(), |since| format!("since {since}"));
        format!("{} {since}", counted(self.changes.len(), "change"))
    }

    /// Those that an operator should look into come first.
    fn changed_plugins(&self) -> Vec<Section> {
        let mut sections: Vec<Section> = self.changes.iter().map(plugin_section).collect();
        sections.sort_by_key(|section| !section.urgent);
        sections
    }

    fn next_step(&self) -> String {
        match &self.tagging {
            Tagging::Ready { tag, remote, push_first } => {
                let first = push_first.as_ref().map(|it| format!("git push {remote} {it} && ")).unwrap_or_default();
                format!("{first}git tag -s {tag} -m {tag} {} && git push {remote} {tag}", self.commit.short())
            }
            Tagging::Done => "This commit has its tag already; the next release needs a new commit.".to_owned(),
            Tagging::NotOn(branch) => format!("This commit is not on {branch}; merge it there before tagging."),
        }
    }
}

impl Report for Release {
    fn data(&self) -> impl Serialize {
        let changes = self.changes.iter().map(|Released { id, old, new, notable }| {
            let [from, to] = [old, new].map(|side| side.as_ref().map(|listing| &listing.revision));
            let [from_version, to_version] = [old, new].map(|side| side.as_ref()?.about.version.as_ref());
            json!({"id": id, "from": from, "to": to, "from_version": from_version, "to_version": to_version, "notable": notable})
        });
        let mut audit = serde_json::to_value(self.audit.data()).unwrap_or_default();
        audit["outcome"] = json!(self.outcome());
        let release = json!({
            "serial": self.index.serial,
            "commit": self.commit,
            "since": self.since,
            "changes": changes.collect::<Vec<_>>(),
            "notes": self.notes(),
            "obstacles": self.obstacles,
            "cautions": self.cautions,
            "tag_command": if let Tagging::Ready { .. } = self.tagging { Some(self.next_step()) } else { None },
            "out": self.written_to,
        });
        Joined { first: release, second: audit }
    }

    fn page(&self) -> Page {
        let (audit, what) = (self.audit.page(), self.contents());
        let mut sections = Vec::new();
        let conclusion = match (&self.written_to, self.obstacles.is_empty()) {
            (Some(out), _) => Line::new(Mark::DONE, format!("Signed {what}, in {out}")),
            (None, true) => Line::new(Mark::DONE, format!("Ready to release {what}")).remedy(self.next_step()),
            (None, false) => {
                let then = Line::new(Mark::NOTE, "Once that is mended").aside(self.next_step());
                let obstacles = self.obstacles.iter().map(Line::from).chain([then]);
                sections.push(Section::titled("What blocks it", obstacles).urgent());
                Line::new(self.outcome(), format!("Not ready to release {what}"))
            }
        };
        for caution in &self.cautions {
            sections.push(Section::new(Line::new(Mark::WARNING, caution), []).urgent());
        }
        sections.extend(audit.sections.into_iter().filter(|section| section.urgent));
        sections.push(Section::titled(self.count_of_changes(), []));
        sections.extend(self.changed_plugins());
        let conclusion = conclusion.aside(format!("judged by {}", self.audit.judged_by()));
        Page { annotations: audit.annotations, ..Page::new(sections, conclusion) }
    }
}

fn plugin_section(Released { id, old, new, notable }: &Released) -> Section {
    let short = |listing: &Listing| listing.revision.chars().take(7).collect::<String>();
    let version = |listing: &Listing| listing.about.version.clone().unwrap_or_else(|| short(listing));
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => (old, new),
        (None, Some(new)) => {
            let heading = Line::new(Mark::PLAIN, format!("{id} {} is new", version(new))).aside(short(new));
            return Section::new(heading, new.about.description.iter().map(|text| Line::new(Mark::NOTE, text)));
        }
        (_, None) => return Section::titled(format!("{id} is no longer listed"), []),
    };

    let mut lines = Vec::new();
    if old.origin != new.origin {
        lines.push(Line::new(Mark::WARNING, format!("It now comes from {}", new.origin)));
    }
    if notable.is_none() {
        lines.push(Line::new(Mark::WARNING, "What widened is unknown, since a revision can no longer be read"));
    }
    let urgent = !lines.is_empty() || notable.iter().flatten().any(|change| change.effect < Effect::Code);
    lines.extend(notable.iter().flatten().map(Line::from));
    let title = if version(old) == version(new) {
        format!("{id} {} has a new revision", version(new))
    } else {
        format!("{id} {} → {}", version(old), version(new))
    };
    let heading = Line::new(Mark::PLAIN, title).aside(format!("{} → {}", short(old), short(new)));
    Section { urgent, ..Section::new(heading, lines) }
}
