//! The report of `explain`: why a finding exists, and what to do about it.

use serde::Serialize;
use serde_json::json;

use super::{Line, Page, Report, Section};
use crate::finding::Rule;

pub struct Rules(pub Vec<&'static Rule>);

impl Report for Rules {
    fn data(&self) -> impl Serialize {
        let describe = |rule: &&Rule| json!({"code": rule.code, "stage": rule.stage, "severity": rule.severity, "reason": rule.reason, "remedy": rule.remedy});
        json!({"rules": self.0.iter().map(describe).collect::<Vec<_>>()})
    }

    fn page(&self) -> Page {
        let section = |rule: &&Rule| {
            let reason =
                Line { remedy: Some(rule.remedy.to_owned()), ..Line::new(super::marks::Mark::NOTE, rule.reason) };
            Section::new(
                Line::new(rule.severity, rule.code).aside(format!("{}, {}", rule.stage, rule.severity)),
                [reason],
            )
        };
        Page { sections: self.0.iter().map(section).collect(), ..Page::default() }
    }
}
