use serde_json::json;

use crate::checks::testing::{Row, assert_rows, edited, in_a_folder, judged, raised, service, with_files};
use crate::checks::{Context, PublishedSchema, Stack, judge};
use crate::finding::{Finding, Outcome, Stage};
use crate::testing::{PEAR_MANIFEST, codes, pear};

fn schema_findings(manifest: &str) -> Vec<Finding> {
    judged(&pear(manifest)).findings.into_iter().filter(|finding| finding.stage == Stage::Schema).collect()
}

/// Each row is appended to pear, so its first keys land in the service.
#[track_caller]
fn appended(rows: &[Row]) {
    assert_rows(rows, |text| schema_findings(&format!("{PEAR_MANIFEST}{text}")));
}

/// Each row takes the place of one piece of pear.
#[track_caller]
fn replacing(from: &str, rows: &[Row]) {
    assert_rows(rows, |text| schema_findings(&edited(PEAR_MANIFEST, from, text)));
}

fn list_of(count: usize) -> String {
    vec!["'a'"; count].join(",")
}

#[test]
fn pear_raises_nothing_however_it_is_laid_out() {
    assert_eq!(judged(&pear(PEAR_MANIFEST)).findings, []);
    assert_eq!(judged(&pear(&PEAR_MANIFEST.replace('\n', "\r\n\t"))).findings, []);
    assert_eq!(codes(&judged(&pear(&format!("\u{feff}{PEAR_MANIFEST}"))).findings), ["byte-order-mark"]);
}

#[test]
fn the_plugin_table() {
    replacing("schema_version = 1", &[("schema_version = $", &["1"], "schema-version", &["0", "2"])]);
    replacing("id = \"pear\"", &[("id = '$'", &["7-pear", "-"], "invalid-value", &["", "Pear", "pe_ar"])]);
    replacing("version = \"1.0.0\"", &[("version = '$'", &["1.0.0-rc.1+b"], "invalid-value", &["1.0", "v1.0.0"])]);
    replacing("[\"full\"]", &[("$", &["['any']"], "invalid-value", &["[]"])]);
    replacing("license = \"MIT\"", &[("$", &["license = ''"], "missing-key", &[""])]);
}

#[test]
fn a_wrong_type_is_explained_without_rust_words() {
    let found = schema_findings(&edited(PEAR_MANIFEST, "8100", "'8100'"));
    assert_eq!(found[0].message, "`service[0].port` must be a whole number from 0 to 65535, not the string \"8100\"");
    assert_eq!(found[0].line, Some(29));
    appended(&[
        ("health = $", &["{ kind = 'tcp' }"], "wrong-shape", &["'tcp'", "['tcp', '/', 5]", "{ kind = { tcp = {} } }"]),
        ("user_mode = $", &["'uid'", "{ uid_env = 'U', gid_env = 'G' }"], "wrong-shape", &["1000", "true"]),
        ("env.A = $", &["1", "true", "'x'"], "wrong-shape", &["1.5", "[1]"]),
    ]);
}

#[test]
fn every_missing_or_mistyped_key_is_reported_in_one_run_with_an_example() {
    let edits = [
        ("license = \"MIT\"", ""),
        ("[\"full\"]", "'full'"),
        ("method = \"GET\", ", ""),
        ("image =", "imgae ="),
        ("8100", "'8100'"),
        (
            "bind = \"loopback\"",
            "takes_data = 'yes'\n[[contribution]]\nat = 'doctor.remedy'\nid = 'pear:r'\nwhy = 'w'\nfor = 'c'",
        ),
    ];
    let manifest = edits.iter().fold(PEAR_MANIFEST.to_owned(), |text, (from, to)| edited(&text, from, to));
    let found = schema_findings(&manifest);
    let remedies: Vec<_> = found.iter().map(|finding| (finding.line.unwrap(), &*finding.remedy)).collect();
    let expected = [
        (3, "Write it as in `license = \"MIT\"`."),
        (11, "Write it as in `forms = [\"full\"]`."),
        (19, "Write it as in `method = \"GET\"`."),
        (22, "Write it as in `image = \"registry.example/orchard/pear\"`."),
        (29, "Write it as in `port = 8100`."),
        (29, "Add `bind = \"loopback\"`, or `\"lan\"` if other devices need it."),
        (30, "Write it as in `takes_data = true`."),
        (31, "Write it as in `action = \"Restart Pear\"`."),
        (25, "Did you mean `image`?"),
    ];
    assert_eq!(remedies, expected);
}

#[test]
fn unknown_keys_are_found_inside_every_spelling() {
    for (more, path) in [
        ("env.A = { url_of = 's', colour = 1 }", "service[0].env.A.colour"),
        (
            "env.A = { setting = 's', default = 1, one_of = ['x', { values = [], needs = {}, colour = 1 }] }",
            "service[0].env.A.one_of[1].colour",
        ),
        ("user_mode = { uid_env = 'U', gid_env = 'G', colour = 1 }", "service[0].user_mode.colour"),
        ("[wiring]\ncolour = 1", "wiring.colour"),
        ("[[wiring]]\ncolour = 1", "wiring[0].colour"),
        ("[colour]", "colour"),
    ] {
        let manifest = format!("{PEAR_MANIFEST}{more}");
        let found = schema_findings(&manifest).into_iter().filter(|finding| finding.code == "unknown-key");
        let found: Vec<_> = found.map(|finding| (finding.message, finding.line)).collect();
        let last_line = u32::try_from(manifest.lines().count()).ok();
        assert_eq!(found, [(format!("`{path}` is not a key that this version knows"), last_line)]);
    }
    let many: String = (0..1000).map(|n| format!("k{n} = 1\n")).collect();
    assert_eq!(schema_findings(&format!("{PEAR_MANIFEST}{many}")).len(), 100);
}

#[test]
fn what_the_model_does_not_know_is_undecided_and_named() {
    for (more, code, named, remedy) in [
        ("takes_dta = true", "unknown-key", "service[0].takes_dta", "takes_data"),
        ("env.A = { url_of = 'x', fiels = 'y' }", "unknown-key", "service[0].env.A.fiels", "files"),
        ("[[wirings]]", "unknown-key", "wirings", "wiring"),
        ("posture = 'Confined'", "unknown-value", "Confined", "confined"),
        ("user_mode = 'puid_env'", "unknown-value", "puid_env", "puid-env"),
        ("provides = ['media.serv']", "unknown-capability", "media.serv", "media.serve"),
    ] {
        let found = schema_findings(&format!("{PEAR_MANIFEST}{more}"));
        assert_eq!((codes(&found), Outcome::of(&found), found[0].line), (vec![code], Outcome::Undecided, Some(31)));
        assert!(found[0].message.contains(named), "{}", found[0].message);
        assert_eq!(found[0].remedy, format!("Did you mean `{remedy}`?"));
    }
    assert!(!schema_findings(&format!("{PEAR_MANIFEST}colour = 1"))[0].remedy.contains("Did you mean"));
    appended(&[
        ("$ = []", &["tmpfs"], "refused-key", &["grants", "depends_on", "host_managed", "profile", "last_release"]),
        ("shape = '$'", &["render"], "unknown-value", &["unknown", "gpu"]),
        ("network.via = '$'", &["network.egress-guard"], "unknown-value", &["gluetun"]),
        ("[[secret]]\nid = 's'\nof = 'pear'\nwhy = 'w'\nminted = $", &["true", "'email'"], "unknown-value", &["'pin'"]),
    ]);
}

#[test]
fn an_image_is_pinned_by_digest_alone() {
    let images = ["pear:1", "a/pear@sha256:11", "", "a/"];
    replacing(
        "registry.example/orchard/pear",
        &[("$", &["registry.example:5000/pear", "pear"], "unpinned-image", &images)],
    );
    replacing("sha256:11", &[("$", &["sha256:af"], "unpinned-image", &["sha256:AF", "sha256:1", "sha512:11", "11"])]);
}

#[test]
fn a_service_s_values() {
    let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
    appended(&[
        (&service("$"), &["7", &longest], "invalid-value", &["Plum", "a.b", "-a", "a_b", &too_long]),
        (
            &(service("plum") + "$"),
            &["port = 1\nbind = 'lan'", "listens = 1"],
            "missing-key",
            &["port = 1", "publish = [{ port = 1 }]"],
        ),
        (
            "config_path = '$'",
            &["/database", "/etc/data"],
            "unsafe-mount",
            &["/", "//", "/data", "/data/x", "/x/../data", "/..", "config"],
        ),
        ("mount = [{ from = '$', to = '/data' }]", &["data", "a/b"], "unsafe-mount", &["/etc", "../plum", "a/../.."]),
        ("env.$ = 'x'", &["TZDATA", "tz"], "invalid-value", &["TZ", "PUID", "PGID", "'A=B'", "''"]),
        (
            "env.A = { $ }",
            &["setting = 's', default = 1, was = 'w'", "url_of = 'u', files = 'tv'"],
            "wrong-shape",
            &[
                "",
                "setting = 's'",
                "default = 1",
                "url_of = 'u', default = 1",
                "setting = 's', default = 1, url_of = 'u'",
                "setting = 's', default = 1, files = 'f'",
            ],
        ),
        ("args = [$]", &["'a'", &list_of(16)], "invalid-value", &["", &list_of(17)]),
        ("speaks = ['$']", &["a.b@1"], "invalid-value", &["a.b", "a.b@v1", "@1"]),
        ("$", &["reaches = ''\nasks_for = 'x'"], "missing-key", &["reaches = 'x'", "asks_for = 'x'"]),
    ]);
    replacing(
        "\"optional\"",
        &[("'critical'\n$", &["shape = 'egress-guard'"], "invalid-value", &["", "shape = 'render'"])],
    );
}

#[test]
fn no_two_rows_share_an_identity() {
    let proof = "[[proof]]\nid = '$'\ntitle = 't'\nwhy = 'w'\nrun.args = ['x']\nexpect.exit = 0";
    let twice = |table: &str, rest: &str| format!("[[{table}]]\nid = 'a'\n{rest}\n[[{table}]]\nid = '$'\n{rest}");
    appended(&[
        (&service("$"), &["plum"], "duplicate-id", &["pear"]),
        (proof, &["other"], "duplicate-id", &["pear.serves"]),
        (&twice("secret", "of = 'pear'\nwhy = 'w'"), &["b"], "duplicate-id", &["a"]),
        (&twice("override", "why = 'w'"), &["b"], "duplicate-id", &["a"]),
        ("publish = [{ port = 1 }, { port = $ }]", &["2"], "duplicate-id", &["1"]),
        ("mount = [{ from = 'a', to = '/a' }, { from = 'a', to = '$' }]", &["/b"], "duplicate-id", &["/a"]),
        ("[[wiring]]\n$", &[""], "duplicate-id", &["[[wiring]]\nservice = 'pear'"]),
        ("[[ask]]\ncapability = 'a'\n[[ask]]\nservice = 'pear'\ncapability = '$'", &["b"], "duplicate-id", &["a"]),
    ]);
}

#[test]
fn references_lead_somewhere() {
    let two = |more: &str| service("plum") + more;
    let secret = "\n[[secret]]\nid = 'key'\nof = 'sonarr'\nwhy = 'w'";
    appended(&[
        (&two("[[wiring]]\n$"), &["service = 'plum'"], "unsettled-service", &["", "service = 'fig'"]),
        (&two("[[ask]]\ncapability = 'a'\n$"), &["service = 'plum'"], "unsettled-service", &["", "service = 'fig'"]),
        (&two("fronts = '$'"), &["pear"], "unsettled-service", &["plum", "sonarr"]),
        (&two("network.egress_for = '$'"), &["pear"], "unsettled-service", &["plum", "fig"]),
        (&format!("env.A.secret = '$'{secret}"), &["key"], "undeclared-secret", &["Key"]),
        (&format!("upstream.a.secret = '$'{secret}"), &["key"], "undeclared-secret", &["other"]),
    ]);
    let unnamed = edited(PEAR_MANIFEST, "service = \"pear\"", "");
    assert_rows(&[("$", &[""], "unsettled-service", &[&service("plum")])], |more| {
        schema_findings(&(unnamed.clone() + more))
    });
}

#[test]
fn every_placeholder_that_lemonfiber_refuses_is_refused() {
    let manifest = format!("{PEAR_MANIFEST}[[secret]]\nid = 'key'\nof = 'pear'\nwhy = 'w'");
    let embedding = |text: &str| {
        judged(&with_files(&[("plugin.toml", manifest.as_bytes()), ("config/pear/a.ini", text.as_bytes())])).findings
    };
    assert_eq!(embedding("a = {{secret:key}} {{other}}"), []);
    assert_eq!(embedding("a = {{secret:key|bcrypt}} {{secret:key|pbkdf2}}"), []);
    let found = embedding("{{secret:key|bcrypt}}\n{{secret:kye}}\n{{secret:key|md5}}\n{{secret:key\n{{secret:lost}}");
    let places: Vec<_> = found.iter().map(|finding| (finding.code, finding.line.unwrap())).collect();
    let expected =
        [("undeclared-secret", 2), ("invalid-placeholder", 3), ("invalid-placeholder", 4), ("undeclared-secret", 5)];
    assert_eq!((places, Outcome::of(&found)), (expected.to_vec(), Outcome::Refused));
    assert_eq!(Outcome::of(&embedding("{{ secret:kye }}")), Outcome::Passed);

    let anothers = manifest.replace("of = 'pear'", "of = 'sonarr'");
    let files = [("plugin.toml", anothers.as_bytes()), ("config/pear/a.ini", b"{{secret:key}}")];
    assert_eq!(codes(&judged(&with_files(&files)).findings), ["invalid-placeholder"]);
}

fn claim(capability: &str, probes: &[(&str, &str)]) -> String {
    let probes =
        probes.iter().map(|(id, rest)| format!("[[claim.probe]]\nid = '{id}'\nfixture = 'fixtures/up.json'\n{rest}\n"));
    format!("\n[[claim]]\ncapability = '{capability}'\n{}", probes.collect::<String>())
}

#[test]
fn a_core_capability_is_claimed_as_the_vocabulary_says() {
    let asking = |expect: &str| format!("request = {{ method = 'GET', path = '/' }}\nexpect = {{ {expect} }}");
    let (guarded, listed) = (asking("status = 403"), asking("status = 200, json_array_min = 1"));
    let serving = |probes: &[(&str, &str)]| claim("media.serve", probes);
    let whole = serving(&[("guarded", &guarded), ("catalogue", &listed)]);
    let ran = "run.args = ['x']\nexpect = { exit = 0, stdout_starts_with = 'v' }";
    let syncing = |rest: &str| claim("quality.sync", &[("runs", rest)]);
    appended(&[
        ("provides = ['$']", &["pear:ripe"], "foreign-namespace", &["plum:ripe", "pear:", ":ripe"]),
        ("provides = ['media.serve']\n$", &[&whole, "speaks = ['media.serve@1']"], "unbacked-capability", &[""]),
        ("$", &[], "unbacked-capability", &[&whole]),
        (
            &format!("provides = ['media.serve']{}${whole}", service("plum")),
            &["provides = ['pear:ripe']"],
            "unbacked-capability",
            &["provides = ['media.serve']"],
        ),
        (
            "provides = ['media.serve']$",
            &[],
            "unfit-claim",
            &[
                &serving(&[("guarded", &guarded)]),
                &serving(&[("guarded", &guarded), ("catalogue", &listed), ("extra", &listed)]),
                &serving(&[("guarded", &listed), ("catalogue", &listed)]),
                &serving(&[("guarded", &asking("")), ("catalogue", &listed)]),
                &serving(&[("guarded", &guarded), ("catalogue", &asking("status = 200, content_type = 'json'"))]),
                &serving(&[("guarded", &guarded), ("catalogue", &asking("status = 200, json = {}"))]),
                &serving(&[("guarded", &guarded), ("catalogue", &asking("status = 200, json_has_keys = []"))]),
                &serving(&[("guarded", ran), ("catalogue", &listed)]),
            ],
        ),
        (
            "provides = ['media.serve']$",
            &[],
            "duplicate-id",
            &[&whole.repeat(2), &serving(&[("guarded", &guarded), ("guarded", &guarded), ("catalogue", &listed)])],
        ),
        (
            "provides = ['quality.sync']$",
            &[&syncing(ran)],
            "unfit-claim",
            &[&syncing(&listed), &syncing(&ran.replace('0', "1"))],
        ),
        (&format!("provides = ['media.serve']{whole}$"), &[], "refused-key", &["expected = []"]),
        (&format!("provides = ['media.serve']\n${whole}"), &[], "older-spelling", &["speaks = ['media.serve@1']"]),
    ]);
}

const DOCTOR: &str = "
[requires]
capabilities = ['doctor.contribute']
[[contribution]]
at = 'doctor.remedy'
id = 'pear:mend'
for = 'pear:ripe'
action = 'Wait'
why = 'Time'
[[contribution]]
at = 'doctor.check'
id = 'pear:ripe'
title = 'Ripe'
category = 'storage'
why = 'Taste'
fixture = 'fixtures/up.json'
expect = { status = 401 }
request = { method = 'GET', path = '/health' }
";

#[test]
fn checks_and_remedies_come_in_pairs_with_their_own_keys() {
    let doctor = |from: &str, to: &str| edited(DOCTOR, from, to);
    let without =
        ["title", "category", "why = 'Taste'", "fixture", "expect", "request", "action"].map(|key| doctor(key, "#"));
    appended(&[
        ("$", &[DOCTOR], "missing-key", &without.each_ref().map(String::as_str)),
        (&doctor("doctor.contribute", "$"), &[], "unrequired-capability", &["recipe.run"]),
        (&doctor("pear:mend", "$"), &[], "foreign-namespace", &["mend", "plum:mend"]),
        (&doctor("pear:mend", "$"), &[], "duplicate-id", &["pear:ripe"]),
        (&doctor("for = 'pear:ripe'", "for = '$'"), &[], "unmatched-remedy", &["pear:mend"]),
        (
            "$",
            &[],
            "unmatched-remedy",
            &[&doctor(
                "at = 'doctor.remedy'\nid = 'pear:mend'\nfor = 'pear:ripe'\naction = 'Wait'\nwhy = 'Time'\n[[contribution]]",
                "",
            )],
        ),
        (&doctor("storage", "$"), &["vpn"], "unknown-value", &["fruit"]),
        (&doctor("why = 'Time'", "why = 'Time'\n$"), &["detail = 'd'"], "wrong-shape", &["title = 't'"]),
        (&format!("{DOCTOR}timeout_s = $"), &["1", "30"], "invalid-value", &["0", "31"]),
        (&format!("{DOCTOR}$"), &[], "wrong-shape", &["action = 'a'"]),
        (&format!("{DOCTOR}$"), &[], "refused-key", &["run.args = ['x']"]),
        (&format!("{DOCTOR}$"), &[], "older-spelling", &["fires_on = 'fixtures/up.json'"]),
        (&doctor("'/health'", "'/health'$"), &[], "invalid-request", &[", headers.Target-URL = 'x'"]),
        ("[[contribution]]\nid = 'pear:x'\nat = '$'", &[], "unknown-value", &["dashboard.tile"]),
    ]);
}

#[test]
fn older_spellings_pass_with_a_warning() {
    let older = ["[wiring]", "api = { kind = 'k', key_source = 's' }", "[requires]\ncapabilities = ['service.add']"];
    appended(&[("$", &["[[wiring]]", "[requires]\ncapabilities = ['not.offered']"], "older-spelling", &older)]);
    assert_eq!(Outcome::of(&judged(&pear(&format!("{PEAR_MANIFEST}[wiring]"))).findings), Outcome::Passed);
}

#[test]
fn requests_runs_and_places_are_well_formed() {
    let proof = |rest: &str| format!("[[proof]]\nid = 'p'\ntitle = 't'\nwhy = 'w'\n{rest}");
    let asking = |rest: &str| proof(&format!("request.method = 'GET'\n{rest}"));
    let running = |rest: &str| proof(&format!("expect.exit = 0\n{rest}"));
    let (longest, too_long) = (format!("'{}'", "a".repeat(4096)), format!("'{}'", "a".repeat(4097)));
    let plain = |rest: &str| asking(&format!("request.path = '/'\n{rest}"));
    appended(&[
        (
            &asking("expect = {}\nrequest.path = \"$\""),
            &["/a?b=%2f", "//"],
            "invalid-request",
            &["a", "/a b", "/a@b", "/a#b", r"/a\\b", r"/\u0007"],
        ),
        (
            &plain("expect = {}\nrequest.accept = '$'"),
            &["application/opds+json", "text/html; q=1"],
            "invalid-request",
            &["*/*", "a/b, c/d", "json"],
        ),
        (&plain("expect = {}\nrequest.headers.$ = 'x'"), &["Target-URL"], "invalid-request", &["Authorization"]),
        (&running("$"), &[], "invalid-request", &["", "run.args = ['x']\nrequest = { method = 'GET', path = '/' }"]),
        (
            &running("run.args = [$]"),
            &[&list_of(64), &longest],
            "invalid-request",
            &["", &list_of(65), &too_long, r#""\u0000""#],
        ),
        (&running("run = { args = ['x'], timeout_s = $ }"), &["1", "120"], "invalid-request", &["0", "121"]),
        (
            &running("run.args = ['x']\nexpect.$"),
            &["stdout_starts_with = 'v'"],
            "misplaced-constraint",
            &["status = 200"],
        ),
        (&plain("expect.$"), &["status = 200"], "misplaced-constraint", &["exit = 0"]),
        (
            &plain("expect.$"),
            &["json.'a[0]' = 1"],
            "malformed-place",
            &["json.'/a[0]' = 1", "json_has_keys = ['/~']", "json_types.'/[a]' = 'int'", "json_at_least.'/]' = 1"],
        ),
        (
            "[[recipe]]\nid = 'r'\ntitle = 't'\nwhy = 'w'\n[[recipe.step]]\nid = 's'\ncall = { method = 'GET', to = 'pear', path = '/' }\nexpect.$",
            &["status = 200"],
            "malformed-place",
            &["json.'/~' = 1"],
        ),
    ]);
}

#[test]
fn a_declared_failure_names_one_constraint_of_its_own_expectation() {
    let entry = |rest: &str| format!("{{ fixture = 'fixtures/up.json', verdict = 'fails', reason = 'r', {rest} }}");
    let status = entry("constraint = 'status'");
    let refused = [
        entry("constraint = 'content_type'"),
        entry("constraint = 'json'"),
        entry("constraint = 'json', place = '/status'"),
        entry("constraint = 'status', place = 'status'"),
        status.replace("'r'", "' '"),
        status.replace("fixtures/up.json", ""),
    ];
    let accepted = [&*status, &entry("constraint = 'json', place = 'status'")];
    replacing(
        "[[service]]",
        &[
            ("expected = [$]\n[[service]]", &accepted, "invalid-expected", &refused.each_ref().map(String::as_str)),
            ("expected = [$]\n[[service]]", &[], "duplicate-id", &[&format!("{status}, {status}")]),
        ],
    );
}

fn by_schema(more: &str) -> Vec<Finding> {
    let word = |word: &str| json!({"type": "string", "const": word});
    let optional = |schema| json!({"anyOf": [schema, {"type": "null"}]});
    let mut keys = json!({
        "listens": {"type": ["integer", "string"]},
        "colour": {"type": "string"},
        "takes_data": {"type": "boolean"},
        "shape": optional(json!({"oneOf": [word("render"), word("gpu")]})),
        "health": optional(json!({"$ref": "#/$defs/health"})),
    });
    ["id", "name", "image", "digest", "tag", "criticality", "port", "bind"]
        .iter()
        .for_each(|key| keys[key] = json!(true));
    let schema = json!({
        "properties": {"service": {"items": {"properties": keys, "additionalProperties": false}}},
        "$defs": {"health": {"type": "object", "properties": {"kind": word("tcp")}, "required": ["kind"], "additionalProperties": false}},
    });
    let (schema, stack) = (PublishedSchema::parse(schema.to_string().as_bytes()).unwrap(), Stack::default());
    judge(&pear(&format!("{PEAR_MANIFEST}{more}")), &Context { schema: Some(&schema), ..in_a_folder(&stack) }).findings
}

#[test]
fn a_published_schema_decides_what_the_model_does_not_know() {
    let found = by_schema("colour = 'green'\nshape = 'gpu'");
    assert_eq!((codes(&found), Outcome::of(&found)), (vec!["newer-key"], Outcome::Passed));
    // Sound by the schema, but nothing else could be judged.
    assert_eq!(Outcome::of(&by_schema("listens = 'http'")), Outcome::Undecided);
}

#[test]
fn each_violation_points_at_its_line() {
    for (more, line, message) in [
        ("\nconfig_ro = true", 32, "the schema allows no key `config_ro` in `service[0]`"),
        (
            "shape = 'egress-guard'",
            31,
            r#"`service[0].shape` is "egress-guard", but the schema allows only "render", "gpu""#,
        ),
        ("[service.health]\nkind = 'tcp'\npath = '/'", 33, "the schema allows no key `path` in `service[0].health`"),
        ("\n[service.health]", 32, r#"`service[0].health` lacks the required key "kind""#),
        ("health = 1", 31, "`service[0].health` is 1, which is none of the shapes that the schema allows"),
        ("takes_data = 1.0", 31, r#"`service[0].takes_data`: 1.0 is not of type "boolean""#),
    ] {
        let found = by_schema(more);
        assert_eq!(message.contains("required"), found[0].remedy == "Write it as in `kind = \"http\"`.");
        assert_eq!(
            (raised(&found).as_str(), found[0].line, found[0].message.as_str()),
            ("schema-violation", Some(line), message)
        );
    }
    assert_eq!(raised(&by_schema("listens = 80.0")), "schema-violation");
}

#[test]
fn a_schema_that_is_unusable_or_refers_elsewhere_is_an_error_and_nothing_is_fetched() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("other.json");
    std::fs::write(&file, "{}").unwrap();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let elsewhere = [format!("file://{}", file.display()), format!("http://{}/s.json", server.local_addr().unwrap())];
    let schemas = elsewhere.map(|url| json!({"$ref": url}).to_string());
    for schema in ["", "{}", "true", r#"{"name": "x"}"#, r#"{"properties": 1}"#, &schemas[0], &schemas[1]] {
        assert_eq!(PublishedSchema::parse(schema.as_bytes()).unwrap_err().outcome, Outcome::Undecided, "{schema}");
    }
    assert!(server.accept().is_err());
}
