//! The report of `tools`, which is also the workstation's Tools screen.

use serde::Serialize;
use serde_json::json;

use super::marks::Mark;
use super::{Line, Page, Report, Section};
use crate::tools::{Managed, Status, Tool, Toolbox};
use crate::user::Config;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tools(pub Vec<ToolFacts>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolFacts {
    pub tool: Tool,
    pub status: Status,
    root: String,
}

impl Tools {
    pub fn of(toolbox: &Toolbox, tools: Vec<Tool>, config: &Config) -> Self {
        let facts = tools.into_iter().map(|tool| ToolFacts {
            status: toolbox.status(&tool, config),
            root: toolbox.path(&tool).display().to_string(),
            tool,
        });
        Self(facts.collect())
    }

    /// `None` where the catalogue names no valid target.
    pub fn judge(&self) -> Option<(&Tool, &Managed)> {
        let facts = self.0.iter().find(|facts| matches!(facts.tool, Tool::Judge(_)))?;
        Some((&facts.tool, &facts.status.managed))
    }
}

impl ToolFacts {
    fn description(&self) -> &'static str {
        match self.tool {
            Tool::Companion(companion) => companion.description,
            Tool::Judge(_) => "The pinned judge: the lemonfiber that targets.toml names",
        }
    }
}

impl From<&ToolFacts> for Line {
    fn from(facts: &ToolFacts) -> Self {
        let (Status { managed, enabled, running }, key) = (&facts.status, facts.tool.key());
        let (mark, state, remedy) = match managed {
            Managed::Yes => (Mark::DONE, "installed", None),
            Managed::Absent => (Mark::NOTE, "not installed", None),
            Managed::Unmanaged(why) => {
                let remedy = format!("It cannot run, because {why}. Run `lfreview tools repair {key}`.");
                (Mark::REFUSED, "damaged", Some(remedy))
            }
        };
        let mut text = format!("{:19} {state}", facts.tool.to_string());
        // The judge cannot be disabled.
        if matches!(facts.tool, Tool::Companion(_)) {
            text += if *enabled { ", enabled" } else { ", disabled" };
        }
        if *running {
            text += ", running";
        }
        Self { remedy, ..Self::new(mark, text).aside(facts.description()) }
    }
}

impl Report for Tools {
    fn data(&self) -> impl Serialize {
        let tools = self.0.iter().map(|facts| {
            json!({
                "key": facts.tool.key(),
                "version": facts.tool.version(),
                "description": facts.description(),
                "managed": facts.status.managed == Managed::Yes,
                "enabled": facts.status.enabled,
                "running": facts.status.running,
                "problem": if let Managed::Unmanaged(why) = &facts.status.managed { Some(why) } else { None },
                "root": facts.root,
            })
        });
        json!({"tools": Vec::from_iter(tools)})
    }

    fn page(&self) -> Page {
        Page { sections: self.0.iter().map(|facts| Section::new(facts.into(), [])).collect(), ..Page::default() }
    }
}
