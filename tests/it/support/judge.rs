//! A shell script that stands in for `lemonfiber`, and a release of it on loopback.
//!
//! Its answers follow lemonfiber's own definitions: `Claimed` and `Unreadable` in `lemonfiber-core`, and `Verdict.json`
//! and `Problem.json` in `contract/web-api/defs/`. So they hold every member, and not only those that lfreview reads.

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
    /// The error for a manifest that is against the schema.
    SchemaInvalid,
    /// The error for a build that cannot read its own stack. It has the code and remedy of `SchemaInvalid`.
    BrokenBuild,
    Hang,
    Flood,
    Crash,
    /// Shell commands. `$folder` is the plugin, `$id` its id, `report passed` prints a passing report, and
    /// `unreadable DETAIL` the error in place of one.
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
const PRELUDE: &str = r##"
rows() {
    awk -F"[\"']" -v want="$1" -v verdict="$2" -v shown="$3" '
        function member(name, text) { return "\"" name "\":\"" text "\"" }
        function row(text) { printf "%s{%s}", comma, text; comma = "," }
        function assertion(kind) {
            row(member("kind", kind) "," member("id", key["id"]) "," member("says", key["title"]) "," \
                member("service", key["service"]) ",\"verdict\":" verdict)
        }
        function close_table() {
            if (table == "[plugin]" && (want == "id" || want == "name" || want == "version")) printf "%s", key[want]
            if (table == "[[proof]]" && want == "proofs") assertion("proof")
            if (table == "[[contribution]]" && want == "checks" && key["at"] != "doctor.remedy") assertion("check")
            if (table == "[[contribution]]" && want == "contributions")
                row(member("at", key["at"]) "," member("id", key["id"]) "," member("says", key["title"]) ",\"for\":null")
            if (table == "[[service]]" && service == "") service = key["id"]
            if (table == "[[claim]]") claims[++count] = key["capability"]
            if (table == "[[claim.probe]]")
                probes[count] = probes[count] (probes[count] ? "," : "") "{" member("probe", key["id"]) ",\"verdict\":" verdict "}"
            split("", key)
        }
        { sub(/^[ \t]+/, ""); gsub(/\\/, "") }
        /^\[/ { close_table(); table = $0; sub(/[ \t\r#].*/, "", table) }
        /^[a-z_]+ *=/ { name = $1; sub(/ *=.*/, "", name); key[name] = $2 }
        END {
            close_table()
            for (n = 1; want == "capabilities" && n <= count; n++)
                row(member("name", claims[n]) "," member("service", service) ",\"own\":false," \
                    member("shown", probes[n] ? shown : "unproven") ",\"probes\":[" probes[n] "],\"filling\":null")
        }' "$folder/plugin.toml"
}
report() {
    verdict='{"outcome":"passed"}' shown=demonstrated installable=true
    [ "$1" = passed ] || verdict='{"outcome":"failed","faults":["the stand-in says no"]}' shown=refuted
    proofs=$(rows proofs "$verdict") capabilities=$(rows capabilities "$verdict" $shown)
    # A check that fails does not stop an install.
    case $proofs$capabilities in *'"outcome":"failed"'*) installable=false ;; esac
    [ -z "$2" ] || installable=false
    printf '{"api_version":1,"kind":"plugin-claims","data":{"id":"%s","name":"%s","version":"%s",' \
        "$id" "$(rows name)" "$(rows version)"
    printf '"vocabulary_version":1,"extension_points_version":1,"against":"recordings","refusals":[%s],' "$2"
    printf '"capabilities":[%s],"proofs":[%s],"checks":[%s],"contributions":[%s],"installable":%s}}\n' \
        "$capabilities" "$proofs" "$(rows checks "$verdict")" "$(rows contributions)" $installable
    $installable
}
conformance() {
    contract=$1 cases= conforms=true
    shift
    for name; do
        recording=conformance/$contract/$name.json outcome=passed
        [ -f "$folder/$recording" ] || outcome=unrecorded conforms=false
        cases=$cases${cases:+,}$(printf '{"contract":"%s","case":"%s","recording":"%s","verdict":{"outcome":"%s"}}' \
            "$contract" "$name" "$recording" $outcome)
    done
    printf '{"api_version":1,"kind":"plugin-conformance","data":{"id":"%s","refusals":[],"cases":[%s],"conforms":%s}}\n' \
        "$(rows id)" "$cases" $conforms
    $conforms
}
unreadable() {
    printf '{"api_version":1,"kind":"error","data":{"code":"PLUGIN-2","severity":"error","state":"guided",'
    printf '"summary":"Not a readable plugin","meaning":"Nothing was done.",'
    printf '"remedies":[{"action":"Name the folder, or its plugin.toml","detail":null}],"detail":"%s","cause":null}}\n' "$1"
    exit 1
} >&2
"##;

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

    /// Shell commands for `plugin conform`. `conformance CONTRACT CASE…` passes each case that has a recording.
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
    [ -f "$folder/plugin.toml" ] || unreadable "no plugin.toml at $folder"
    id=$(rows id)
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
                r"unreadable 'the plugin manifest does not conform to the published schema:\n  plugin: no id'"
                    .to_owned()
            }
            Self::BrokenBuild => {
                "unreadable 'the pinned stack description could not be read: it could not be parsed'".to_owned()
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
