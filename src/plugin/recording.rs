//! Recordings: what a plugin's container answered when it was asked.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::json::Json;
use crate::text::{is_utf16, lookalike_in};

/// As deep as `serde_json` reads, counting the recording's own object.
const DEEPEST: usize = 127;

/// One question that was put to one image, and its answer.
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
    pub json: Option<Json>,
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
        if is_utf16(bytes) {
            return Err(on_first_line("it is UTF-16, not UTF-8"));
        }
        let text = str::from_utf8(bytes).map_err(|_| on_first_line("it is not UTF-8 text"))?;
        // serde would also fill the fields from an array, by position.
        if text.trim_start().starts_with('[') {
            return Err(on_first_line("it is a JSON array, not one object"));
        }
        let written: Written = serde_json::from_str(text).map_err(|error| {
            let line = error.line().max(1);
            let why = match text.lines().nth(line - 1).and_then(lookalike_in) {
                Some(found) if error.is_syntax() => format!("the line holds {found}; {error}"),
                _ if error.to_string().starts_with("recursion limit") => {
                    format!("it is nested past the recursion limit of {DEEPEST} levels")
                }
                _ => error.to_string(),
            };
            Unreadable { why, line: u32::try_from(line).unwrap_or(u32::MAX) }
        })?;
        let exchange = match (written.request, written.response, written.run, written.result) {
            (Some(request), Some(response), None, None) => Exchange::Http { request, response },
            (None, None, Some(run), Some(result)) => Exchange::Command { run, result },
            _ => return Err(on_first_line("it must hold either `request` and `response`, or `run` and `result`")),
        };
        Ok(Self { recorded_from: written.recorded_from, note: written.note, exchange })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: &str = r#""request": {"method": "GET", "path": "/"}"#;
    const ANSWERED: &str = r#""response": {"status": 200}"#;
    const RAN: &str = r#""run": {"args": ["x"]}, "result": {"exit": -1, "stdout_starts_with": ""}"#;

    fn parse(members: &str) -> Result<Recording, Unreadable> {
        Recording::parse(format!("{{\"recorded_from\": \"i@d\", \"note\": \"n\",\n{members}}}").as_bytes())
    }

    fn with_json(json: &str) -> Result<Option<Json>, Unreadable> {
        match parse(&format!(r#"{ASKED}, "response": {{"status": 200, "json": {json}}}"#))?.exchange {
            Exchange::Http { response, .. } => Ok(response.json),
            Exchange::Command { .. } => panic!("a request was read as a command"),
        }
    }

    #[test]
    fn a_file_holds_one_whole_exchange() {
        assert!(matches!(parse(&format!("{ASKED}, {ANSWERED}")).unwrap().exchange, Exchange::Http { .. }));
        assert!(matches!(parse(RAN).unwrap().exchange, Exchange::Command { result: RunResult { exit: -1, .. }, .. }));
        for members in [ASKED, ANSWERED, &format!("{ASKED}, {ANSWERED}, {RAN}"), &format!("{ASKED}, {RAN}")] {
            assert!(parse(members).unwrap_err().why.contains("either"), "{members}");
        }
    }

    #[test]
    fn an_unknown_repeated_or_mistyped_key_is_named_with_its_line() {
        for (members, cause) in [
            (format!(r#"{ASKED}, {ANSWERED}, "extra": 1"#), "extra"),
            (format!(r#""request": {{"method": "GET", "path": "/", "varies": {{}}}}, {ANSWERED}"#), "varies"),
            (format!(r#"{ASKED}, "response": {{"status": 200, "body": ""}}"#), "body"),
            (RAN.replace(r#"["x"]"#, r#"["x"], "timeout_s": 1"#), "timeout_s"),
            (RAN.replace("-1", r#"0, "stderr": """#), "stderr"),
            (format!("{ASKED}, {ANSWERED}, {ANSWERED}"), "duplicate"),
            (format!(r#"{ASKED}, "response": {{"status": 65536}}"#), "65536"),
        ] {
            let unreadable = parse(&members).unwrap_err();
            assert!(unreadable.why.contains(cause) && unreadable.line == 2, "{unreadable:?}");
        }
    }

    #[test]
    fn what_is_not_one_json_object_says_so() {
        let positional = br#"["i@d", "n", null, null, {"args": []}, {"exit": 0, "stdout_starts_with": ""}]"#;
        for (bytes, cause) in [
            (&positional[..], "array"),
            (b"\xef\xbb\xbf{}", "byte-order"),
            (b"\xff", "UTF-8"),
            (b"", "EOF"),
            (b"{}", "recorded_from"),
        ] {
            assert!(Recording::parse(bytes).unwrap_err().why.contains(cause), "{cause}");
        }
    }

    #[test]
    fn null_is_not_json_and_nesting_is_bounded() {
        assert_eq!(with_json("null"), Ok(None));
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(with_json(&nested(DEEPEST - 2)).unwrap().is_some());
        for depth in [DEEPEST - 1, 100_000] {
            assert!(with_json(&nested(depth)).unwrap_err().why.contains("limit of 127 levels"));
        }
    }
}
