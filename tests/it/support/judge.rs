//! A shell script that stands in for `lemonfiber`, and a release of it on loopback.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use lfreview::plugin::Digest;
use lfreview::tools::host_triple;

use super::http::{Response, Server};

/// What the stand-in does when asked for a plugin's claims.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Every proof, probe and check in the manifest passed.
    Pass,
    /// Every one of them failed.
    Fail,
    /// They passed, but there is this refusal.
    Refuse {
        location: &'static str,
        message: &'static str,
    },
    /// The refusal that comes without JSON.
    SchemaInvalid,
    Hang,
    Flood,
    Crash,
    /// Shell commands. `$folder` is the plugin, `$id` its id, and `report passed` prints a passing report.
    Script(String),
}

#[derive(Clone, Debug)]
pub struct StandIn {
    pub version: String,
    answer: Answer,
    by_plugin: Vec<(String, Answer)>,
    schema: String,
    conform: String,
    log: PathBuf,
}

/// Reads manifests that have one key to a line, as the tests write them.
const PRELUDE: &str = r#"
rows() {
    awk -F"[\"']" -v want="$1" -v verdict="$2" '
        function row(text) { printf "%s%s", comma, text; comma = "," }
        function close_table() {
            if (table == want && want == "[plugin]") printf "%s", id
            else if (table == want && want == "[[claim.probe]]")
                row("{\"name\":\"" capability "\",\"probes\":[{\"probe\":\"" id "\",\"verdict\":" verdict "}]}")
            else if (table == want && at != "doctor.remedy") row("{\"id\":\"" id "\",\"verdict\":" verdict "}")
        }
        { sub(/^[ \t]+/, "") }
        /^\[/ { close_table(); table = $0; sub(/[ \t\r#].*/, "", table); at = "" }
        /^id *=/ { id = $2 }
        /^at *=/ { at = $2 }
        /^capability *=/ { capability = $2 }
        END { close_table() }' "$folder/plugin.toml"
}
report() {
    verdict='{"outcome":"passed"}' installable=true
    [ "$1" = passed ] || verdict='{"outcome":"failed","faults":["the stand-in says no"]}' installable=false
    [ -z "$2" ] || installable=false
    printf '{"api_version":1,"kind":"plugin-claims","data":{"id":"%s","against":"recordings","refusals":[%s],' "$id" "$2"
    printf '"proofs":[%s],"capabilities":[%s],"checks":[%s],"installable":%s}}\n' "$(rows '[[proof]]' "$verdict")" \
        "$(rows '[[claim.probe]]' "$verdict")" "$(rows '[[contribution]]' "$verdict")" $installable
    $installable
}
"#;

impl StandIn {
    /// Passes every plugin, publishes a schema that accepts any table, and has no `plugin conform`.
    pub fn new(version: &str) -> Self {
        Self {
            version: version.to_owned(),
            answer: Answer::Pass,
            by_plugin: Vec::new(),
            schema: r#"{"type":"object"}"#.to_owned(),
            conform: "echo 'error: unrecognized subcommand' >&2; exit 2".to_owned(),
            log: "/dev/null".into(),
        }
    }

    pub fn answering(self, answer: Answer) -> Self {
        Self { answer, ..self }
    }

    pub fn answering_for(mut self, id: &str, answer: Answer) -> Self {
        self.by_plugin.push((id.to_owned(), answer));
        self
    }

    pub fn with_schema(self, schema: &str) -> Self {
        Self { schema: schema.to_owned(), ..self }
    }

    /// Shell commands for `plugin conform`.
    pub fn with_conform(self, script: &str) -> Self {
        Self { conform: script.to_owned(), ..self }
    }

    /// Appends the arguments of each call to a file.
    pub fn logging_to(self, log: &Path) -> Self {
        Self { log: log.to_owned(), ..self }
    }

    pub fn script(&self) -> String {
        let cases = self.by_plugin.iter().map(|(id, answer)| (id.as_str(), answer)).chain([("*", &self.answer)]);
        let cases: String = cases.map(|(id, answer)| format!("{id}) {}\n;;\n", answer.commands())).collect();
        let (version, conform) = (&self.version, &self.conform);
        let (log, schema) = (quoted(&self.log.to_string_lossy()), quoted(&self.schema));
        format!(
            r#"#!/bin/sh
{PRELUDE}
echo "$*" >> {log}
folder=$4
case "$1 $2 $3" in
'--version  ') echo 'lemonfiber {version}' ;;
'plugin schema ') printf '%s\n' {schema} ;;
'plugin conform --json') {conform}
;;
'plugin claims --json')
    [ -f "$folder/plugin.toml" ] || {{ echo "no plugin.toml at $folder" >&2; exit 1; }}
    id=$(rows '[plugin]')
    case $id in
{cases}    esac ;;
*) exit 2 ;;
esac
"#
        )
    }

    /// For `--reader`.
    pub fn write_into(&self, folder: &Path) -> PathBuf {
        let path = folder.join("lemonfiber");
        write_executable(&path, &self.script());
        path
    }

    pub fn archive(&self) -> Vec<u8> {
        archive(&[(&member(), tar::EntryType::Regular, &self.script())])
    }
}

impl Answer {
    fn commands(&self) -> String {
        match self {
            Self::Pass => "report passed".to_owned(),
            Self::Fail => "report failed".to_owned(),
            Self::Refuse { location, message } => {
                let refusal = serde_json::json!({"location": location, "message": message});
                format!("report passed {}", quoted(&refusal.to_string()))
            }
            Self::SchemaInvalid => {
                r#"echo "$folder/plugin.toml does not conform to the published schema" >&2; exit 1"#.to_owned()
            }
            Self::Hang => "sleep 600".to_owned(),
            Self::Flood => "cat /dev/zero".to_owned(),
            Self::Crash => "report passed; kill -KILL $$".to_owned(),
            Self::Script(commands) => commands.clone(),
        }
    }
}

/// Serves a release of each stand-in. Its `url()` is a value for `LFREVIEW_RELEASES_URL`.
pub fn release_server(releases: &[StandIn]) -> Server {
    serve_files(releases.iter().flat_map(|release| published(&release.version, release.archive())).collect())
}

/// An archive and its checksum file, each with its path on the server.
pub fn published(version: &str, archive: Vec<u8>) -> [(String, Vec<u8>); 2] {
    let name = format!("lemonfiber-{}.tar.xz", host_triple());
    let checksum = format!("{} *{name}\n", Digest::of(&archive).hex());
    [(format!("/v{version}/{name}"), archive), (format!("/v{version}/{name}.sha256"), checksum.into_bytes())]
}

pub fn serve_files(files: Vec<(String, Vec<u8>)>) -> Server {
    Server::start(move |request| match files.iter().find(|(path, _)| *path == request.path) {
        Some((_, content)) => Response::new(200, content.clone()),
        None => Response::new(404, "no such release"),
    })
}

/// Where a release keeps the executable.
pub fn member() -> String {
    format!("lemonfiber-{}/lemonfiber", host_triple())
}

/// A `.tar.xz` of these paths, kinds and contents.
pub fn archive(entries: &[(&str, tar::EntryType, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, kind, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(*kind);
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    let mut xz = liblzma::write::XzEncoder::new(Vec::new(), 0);
    xz.write_all(&tar.into_inner().unwrap()).unwrap();
    xz.finish().unwrap()
}

pub fn write_executable(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, script).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
