//! The report of `list`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::marks::Mark;
use super::{Line, Page, Report, Section, Triage};
use crate::forge::Turn;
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
        json!({
            "complete": self.queue.gaps.is_empty(),
            "judge": self.judge,
            "items": items.collect::<Vec<_>>(),
            "folded": self.queue.folded,
            "missing": Vec::from_iter(self.queue.gaps.iter().map(|gap| &gap.message)),
            "notices": Vec::from_iter(self.queue.notices.iter().map(|notice| &notice.message)),
        })
    }

    fn page(&self) -> Page {
        let queue = self.queue;
        let id_width = widest(queue.items.iter().map(|item| item.subject.key.id.as_str()));
        let label_width = widest(self.verdicts.iter().map(|triage| triage.attention.label()));
        let mut groups = BTreeMap::<QueueGroup, Vec<Line>>::new();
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
                asides.push(format!("by {}, {} ago: \"{}\"", pull.author, age(pull.created_at), clip(&pull.title, 60)));
            }
            let line = Line::new(triage.attention.mark(), text).aside(asides.join("; "));
            groups.entry(QueueGroup::of(item)).or_default().push(line);
        }
        let mut sections: Vec<_> =
            groups.into_iter().map(|(group, lines)| Section::titled(group.to_string(), lines)).collect();
        let missing: Vec<Line> = queue.gaps.iter().chain(&queue.notices).map(Line::from).collect();
        if !missing.is_empty() {
            sections.push(Section::titled("Missing from the list", missing).urgent());
        }
        let mut notes = vec![format!("judged by {}", self.judge)];
        notes.extend(hidden_origins(queue));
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

/// Says how many origins moved and are not listed, if any did.
pub fn hidden_origins(queue: &Queue) -> Option<String> {
    if queue.folded == 0 { None } else { Some(format!("{} hidden: no change to the plugin", queue.folded)) }
}
