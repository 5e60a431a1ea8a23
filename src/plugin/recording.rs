//! Recordings: what a plugin's container answered when it was asked.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// `<image>@<digest>`.
    pub recorded_from: String,
    pub note: String,
    pub exchange: Exchange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exchange {
    Http { request: Request, response: Response },
    Command { run: Run, result: RunResult },
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub accept: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Response {
    pub status: u16,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// `None` where the answer was not JSON.
    pub json: Option<serde_json::Value>,
    pub body_starts_with: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub args: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunResult {
    pub exit: i64,
    pub stdout_starts_with: String,
}

/// Why a file is not a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub why: String,
    pub line: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a recording: one JSON object")]
struct Written {
    recorded_from: String,
    note: String,
    request: Option<Request>,
    response: Option<Response>,
    run: Option<Run>,
    result: Option<RunResult>,
}

impl Recording {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let on_first_line = |why: &str| Unreadable { why: why.to_owned(), line: 1 };
        if bytes.starts_with("\u{feff}".as_bytes()) {
            return Err(on_first_line("it starts with a byte-order mark, which lemonfiber's JSON reader refuses"));
        }
        let text = str::from_utf8(bytes).map_err(|_| on_first_line("it is not UTF-8 text"))?;
        let written: Written = serde_json::from_str(text).map_err(|error| Unreadable {
            why: error.to_string(),
            line: u32::try_from(error.line()).unwrap_or(u32::MAX).max(1),
        })?;
        let exchange = match (written.request, written.response, written.run, written.result) {
            (Some(request), Some(response), None, None) => Exchange::Http { request, response },
            (None, None, Some(run), Some(result)) => Exchange::Command { run, result },
            _ => return Err(on_first_line("it must hold either `request` and `response`, or `run` and `result`")),
        };
        Ok(Self { recorded_from: written.recorded_from, note: written.note, exchange })
    }
}
