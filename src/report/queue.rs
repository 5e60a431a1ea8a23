//! The report of `list`.

use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::marks::Mark;
use super::{Line, Page, Report, Section, Triage};
use crate::forge::{Pull, Turn};
use crate::review::queue::{Item, Queue, Source};
use crate::review::{JudgeName, SubjectKind};
use crate::text::{age, clip, counted};

pub struct Listing<'a> {
    pub queue: &'a Queue,
    /// One for each item, in the queue's order.
    pub verdicts: Vec<Triage>,
    pub judge: JudgeName,
}

/// A heading of the queue, in the order that they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum QueueGroup {
    #[strum(to_string = "Needs you")]
    NeedsYou,
    #[strum(to_string = "Updates that nobody has proposed")]
    Origins,
    #[strum(to_string = "Updates to bundled plugins")]
    Pins,
    #[strum(to_string = "Waiting on the author")]
    WaitingOnAuthor,
    #[strum(to_string = "Waiting on CI")]
    WaitingOnCi,
}

impl QueueGroup {
    pub fn of(item: &Item) -> Self {
        if item.source.is_origin() {
            return if item.subject.key.kind == SubjectKind::Pin { Self::Pins } else { Self::Origins };
        }
        match item.source.pull().map_or(Turn::Reviewer, |pull| pull.activity.turn) {
            Turn::Reviewer => Self::NeedsYou,
            Turn::Author => Self::WaitingOnAuthor,
            Turn::Ci => Self::WaitingOnCi,
        }
    }
}

impl Report for Listing<'_> {
    fn data(&self) -> impl Serialize {
        let items = self.queue.items.iter().zip(&self.verdicts).map(|(item, Triage { outcome, headline, .. })| {
            json!({
                "id": item.subject.key.id,
                "kind": item.subject.key.kind,
                "from": item.subject.from(),
                "to": item.subject.to(),
                "source": item.source.kind(),
                "change": item.subject.change,
                "outcome": outcome,
                "headline": headline,
                "head": item.source.head(),
                "branch": if let Source::Branch(branch) = &item.source { Some(branch.label()) } else { None },
                "pull": item.source.pull(),
                "turn": item.source.pull().map(|pull| pull.activity.turn),
                "read_only": item.is_the_trains(),
                "flags": self.queue.flags(item),
            })
        });
        let messages =
            |errors: &[crate::error::Error]| errors.iter().map(|error| error.message.clone()).collect::<Vec<_>>();
        json!({
            "complete": self.queue.gaps.is_empty(),
            "judge": self.judge,
            "items": items.collect::<Vec<_>>(),
            "folded": self.queue.folded,
            "missing": messages(&self.queue.gaps),
            "notices": messages(&self.queue.notices),
        })
    }

    fn page(&self) -> Page {
        let queue = self.queue;
        let id_width = widest(queue.items.iter().map(|item| item.subject.key.id.as_str()));
        let label_width = widest(self.verdicts.iter().map(|triage| triage.attention.label()));
        let mut rows = Vec::new();
        for (item, triage) in queue.items.iter().zip(&self.verdicts) {
            let text = format!(
                "{:id_width$}  {:6}  {:label_width$}  {:17}  {}",
                item.subject.key.id,
                item.verb(),
                triage.attention.label(),
                item.subject.movement(),
                item.source.label()
            );
            let mut asides = queue.flags(item);
            if let Source::Pull(pull) = &item.source {
                asides.extend(pull.activity.objections.iter().map(ToString::to_string));
                asides.extend(pull.activity.news.map(|news| news.to_string()));
                asides.push(describe(pull));
            }
            rows.push((QueueGroup::of(item), Line::new(triage.attention.mark(), text).aside(asides.join("; "))));
        }
        rows.sort_by_key(|(group, _)| *group);
        let groups = rows.chunk_by(|(a, _), (b, _)| a == b);
        let mut sections: Vec<Section> = groups
            .map(|rows| Section::titled(rows[0].0.to_string(), rows.iter().map(|(_, line)| line.clone())))
            .collect();
        if !queue.gaps.is_empty() || !queue.notices.is_empty() {
            sections.push(Section {
                urgent: true,
                ..Section::titled("Missing from the list", queue.gaps.iter().chain(&queue.notices).map(Line::from))
            });
        }
        let mut notes = vec![format!("judged by {}", self.judge)];
        if queue.folded > 0 {
            notes.push(format!("{} hidden: no change to the plugin", queue.folded));
        }
        if queue.unpushed > 0 {
            notes.push(format!("{} has {} to push", queue.base.name, counted(queue.unpushed, "commit")));
        }
        let conclusion = if queue.gaps.is_empty() {
            Line::new(Mark::PLAIN, format!("{} open", queue.items.len()))
        } else {
            Line::new(Mark::UNSURE, format!("{} open, and the list is incomplete", queue.items.len()))
        };
        Page::new(sections, conclusion.aside(notes.join("; ")))
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(UnicodeWidthStr::width).max().unwrap_or(0).min(24)
}

fn describe(pull: &Pull) -> String {
    let age = age(pull.created_at);
    format!("by {}, {age} ago: \"{}\"", pull.author, clip(&pull.title, 60))
}
