//! The report of `explain`: why a finding exists, and what to do about it.

use serde::Serialize;
use serde_json::json;

use super::marks::Mark;
use super::{Line, Page, Report, Section};
use crate::finding::Rule;

pub struct Rules(pub Vec<&'static Rule>);

impl Report for Rules {
    fn data(&self) -> impl Serialize {
        let rules = self.0.iter().map(|Rule { code, stage, severity, reason, remedy, .. }| {
            json!({"code": code, "stage": stage, "severity": severity, "reason": reason, "remedy": remedy})
        });
        json!({"rules": Vec::from_iter(rules)})
    }

    fn page(&self) -> Page {
        let mut page = Page::default();
        for rule in &self.0 {
            let heading = Line::new(rule.severity, rule.code).aside(format!("{}, {}", rule.stage, rule.severity));
            page.sections.push(Section::new(heading, [Line::new(Mark::NOTE, rule.reason).remedy(rule.remedy)]));
        }
        page
    }
}
