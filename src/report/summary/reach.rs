//! Each value once, with an arrow to each place that it goes.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use crate::diff::{Flow, FlowStatus};
use crate::report::Line;

/// A longer name pushes its own arrow out, and not everyone's.
const WIDEST_NAME: usize = 32;

pub(super) fn diagram(flows: &[Flow]) -> Vec<Line> {
    let mut by_value: IndexMap<String, Vec<&Flow>> = IndexMap::new();
    for flow in flows {
        by_value.entry(flow.describe()).or_default().push(flow);
    }
    let width = by_value.keys().map(|value| value.width()).max().unwrap_or(0).min(WIDEST_NAME);
    let mut lines = Vec::new();
    for (value, flows) in &by_value {
        for (index, flow) in flows.iter().enumerate() {
            let (from, arrow) = match (index, flows.len() - index) {
                (0, 1) => (value.as_str(), "───▶"),
                (0, _) => (value.as_str(), "─┬─▶"),
                (_, 1) => ("", " └─▶"),
                _ => ("", " ├─▶"),
            };
            let line = Line::new(flow.status, format!("{from:width$} {arrow} {}", flow.to)).aside(remarks(flow));
            lines.push(match flow.status {
                FlowStatus::Gone => line.about(&flow.file, Some(flow.line), None),
                _ => line.about(&flow.file, None, Some(flow.line)),
            });
        }
    }
    lines
}

fn remarks(flow: &Flow) -> String {
    let mut remarks = Vec::new();
    if flow.status != FlowStatus::Kept {
        remarks.push(flow.status.to_string());
    }
    if flow.outside {
        remarks.push("leaves the machine".to_owned());
    }
    if flow.guard {
        remarks.push("decides whether it is called".to_owned());
    }
    if !flow.sent {
        remarks.push("allowed, but not sent".to_owned());
    }
    remarks.push(flow.route.to_string());
    remarks.join(", ")
}
