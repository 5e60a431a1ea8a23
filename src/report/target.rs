//! What moving the target would do.

use super::marks::Mark;
use super::{Line, Section};
use crate::catalogue::{PluginId, Target};
use crate::review::Audit;
use crate::review::target::Consequences;
use crate::text::counted;

impl Consequences {
    /// The lines that end the commit's message.
    pub fn for_commit(&self, target: &Target) -> String {
        let mut lines = String::new();
        if self.release_exists == Some(false) {
            lines += &format!("- lemonfiber {target} is not published yet\n");
        }
        for flip in self.flips.iter().filter(|flip| flip.key.id.parse::<PluginId>().is_ok()) {
            lines += &format!("- {} was {}, and is {}\n", flip.key.id, flip.from, flip.to);
        }
        for pin in &self.pins_ahead {
            lines += &format!("- {} was proved on {}, which this target lacks\n", pin.id, pin.commit.short());
        }
        lines
    }

    /// `audit` is that of the catalogue under the new target.
    pub fn sections(&self, audit: &Audit) -> Vec<Section> {
        let Consequences { release_exists, flips, pins_ahead, unknown } = self;
        let mut sections = Vec::new();
        if let Some(exists) = release_exists {
            let line = if *exists {
                Line::new(Mark::DONE, "It is published")
            } else {
                Line::new(Mark::WARNING, "It is not published, so CI can judge nothing with it yet")
            };
            sections.push(Section::titled("The release", [line]));
        }
        if !flips.is_empty() || unknown.is_empty() {
            let lines = flips.iter().map(|flip| {
                Line::new(flip.to, format!("{}: {} → {}", flip.key.id, flip.from, flip.to))
                    .aside(flip.why.clone().unwrap_or_default())
            });
            sections
                .push(Section::titled(format!("The new target changes {}", counted(flips.len(), "verdict")), lines));
        }
        if !pins_ahead.is_empty() {
            let title = format!("{} proved on a commit that the new target lacks", counted(pins_ahead.len(), "pin"));
            let proved = pins_ahead.iter().map(|pin| format!("{} was proved on {}", pin.id, pin.commit));
            sections.push(Section::titled(title, proved.map(|text| Line::new(Mark::WARNING, text))));
        }
        let verdicts = audit.reviews.iter().map(|review| &review.verdict);
        let failing: Vec<Line> = verdicts
            .filter_map(|verdict| Some(Line::new(verdict.outcome, &verdict.key.id).aside(&verdict.obstacle()?.message)))
            .collect();
        if !failing.is_empty() {
            sections.push(Section::titled("These keep it from being merged", failing));
        }
        if !unknown.is_empty() {
            sections.push(Section::titled("Not known", unknown.iter().map(Line::from)));
        }
        sections
    }
}
