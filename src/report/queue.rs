//! The report of `list`.

use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::marks::Mark;
use super::{Line, Page, Report, Section};
use crate::forge::Pull;
use crate::review::queue::{Item, Queue, Source};
use crate::review::{JudgeName, SubjectKind};
use crate::text::{age, clip, counted};

pub struct Listing<'a> {
    pub queue: &'a Queue,
    /// The outcome and the headline of each item's review, in the queue's order.
    pub verdicts: Vec<(crate::finding::Outcome, String)>,
    pub judge: JudgeName,
}

impl Item {
    /// The heading that it is listed under.
    pub fn group(&self) -> &'static str {
        match (self.source.is_origin(), self.subject.key.kind) {
            (false, _) => "Contributions",
            (true, SubjectKind::Pin) => "Bundle pins",
            (true, _) => "Origins that moved",
        }
    }
}

impl Report for Listing<'_> {
    fn data(&self) -> impl Serialize {
        let items = self.queue.items.iter().zip(&self.verdicts).map(|(item, (outcome, headline))| {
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
                "pull": if let Source::Pull(pull) = &item.source { Some(pull) } else { None },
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
        let width = queue.items.iter().map(|item| item.subject.key.id.width()).max().unwrap_or(0).min(24);
        let rows: Vec<(&Item, Line)> = queue
            .items
            .iter()
            .zip(&self.verdicts)
            .map(|(item, (outcome, headline))| {
                let subject = &item.subject;
                let text = format!(
                    "{:width$}  {:6}  {headline:9}  {:17}  {}",
                    subject.key.id,
                    subject.change,
                    subject.movement(),
                    item.source.label()
                );
                let pull = if let Source::Pull(pull) = &item.source { Some(describe(pull)) } else { None };
                let asides: Vec<String> = queue.flags(item).into_iter().chain(pull).collect();
                (item, Line::new(*outcome, text).aside(asides.join("; ")))
            })
            .collect();
        let groups = rows.chunk_by(|(a, _), (b, _)| a.group() == b.group());
        let mut sections: Vec<Section> =
            groups.map(|rows| Section::titled(rows[0].0.group(), rows.iter().map(|(_, line)| line.clone()))).collect();
        if !queue.gaps.is_empty() || !queue.notices.is_empty() {
            sections.push(Section {
                urgent: true,
                ..Section::titled("Missing", queue.gaps.iter().chain(&queue.notices).map(Line::from))
            });
        }
        let (mark, whole) =
            if queue.gaps.is_empty() { (Mark::DONE, "") } else { (Mark::UNSURE, ", and the list is incomplete") };
        let folded = (queue.folded > 0)
            .then(|| format!("; {} moved with the same plugin tree", counted(queue.folded, "origin")));
        let unpushed = (queue.unpushed > 0)
            .then(|| format!("; {} has {} to push", queue.base.name, counted(queue.unpushed, "commit")));
        let aside = format!("judged by {}{}{}", self.judge, folded.unwrap_or_default(), unpushed.unwrap_or_default());
        Page::new(sections, Line::new(mark, format!("{} open{whole}", queue.items.len())).aside(aside))
    }
}

fn describe(pull: &Pull) -> String {
    let age = age(pull.created_at);
    format!("by {}, {age} ago: \"{}\"", pull.author, clip(&pull.title, 60))
}
