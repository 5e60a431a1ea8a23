//! Every field, in both directions.

use super::{ORCHARD, changes, replaced, written};
use crate::diff::Change;
use crate::diff::Effect::{self, Code, Narrows, Neutral, Unknown, Weakens, Widens};

type Ways = (Effect, Effect);
const GRANTS: Ways = (Widens, Narrows);
const RESTRICTS: Ways = (Narrows, Widens);
const SWAPS: Ways = (Widens, Widens);
const DEMANDS: Ways = (Narrows, Weakens);
const EXCUSES: Ways = (Weakens, Narrows);
const ALTERS: Ways = (Weakens, Weakens);
const UNKNOWN: Ways = (Unknown, Unknown);
const INERT: Ways = (Neutral, Neutral);

/// The cases below that are routine, by the ending that each gives for its path. No other is.
#[rustfmt::skip]
const ROUTINE: &[(Effect, &[&str])] = &[
    (Code, &["service[pear].digest"]),
    (Narrows, &[
        "service[pear].port", "service[pear].bind", "bind", "publish[443]", "takes_data", "config_ro",
        "mount[/a].ro", "user_mode", "posture", "shape", "network.via", "network.fenced", "network.internal",
        "ask[pear,a.b]", "ask[pear,library.curate].each", "library.curate].native", "library.curate].media_types",
        "pair[pin,pear]", "secret", "health.kind", "proof[p]", "contribution[c]", "claim[fruit.serve].probe[p]",
        "serves].expect.status", "expect.exit", "expect.json.a", "json_has_keys", "json_types.a", "json_at_least.a",
        "json_array_min", "json_is_absent", "content_type", "body_starts_with", "stdout_starts_with", "varies.at",
        "expected[f]", "fires_on",
    ]),
    (Neutral, &[
        "plugin.name", "plugin.version", "plugin.description", "plugin.without_it", "service[pear].name",
        "service[pear].provides", "listens", "memory_mib", "dashboard_group", "dashboard_description", "dashboard_icon",
        "proof[pear.serves].title", "proof[pear.serves].why", "proof[pear.serves].fixture", "run.timeout_s", "reason",
        "category", "timeout_s",
    ]),
];

/// Routine one way only. Each has a test of its own.
const ONE_WAY: [&str; 3] = ["service[pear].tag", "built_on.release", "dashboard_hidden"];

/// The worst change each way has that effect, is routine only if listed, and is at a path with that ending.
fn check(old: &str, new: &str, path: &str, (forth, back): Ways) {
    for (old, new, effect) in [(old, new, forth), (new, old, back)] {
        let changes = changes(old, new);
        let worst = changes.first().unwrap_or_else(|| panic!("{path}: no change"));
        let there = changes.iter().find(|change| change.path.ends_with(path) && change.effect == effect);
        assert!(worst.effect == effect && there.is_some(), "{path} should be {effect}: {changes:#?}");
        let listed = ROUTINE.iter().any(|(its, paths)| *its == effect && paths.contains(&path));
        assert!(ONE_WAY.contains(&path) || changes.iter().all(Change::is_routine) == listed, "{path}: {changes:#?}");
        assert!(!worst.summary.ends_with('.') && !worst.summary.contains("{who}"), "{worst:?}");
    }
}

/// Each case writes its first text, then its second, at one place of the manifest.
fn check_at(place: &str, cases: &[(&str, &str, &str, Ways)]) {
    for (old, new, path, ways) in cases {
        check(&written(place, old), &written(place, new), path, *ways);
    }
}

#[test]
#[rustfmt::skip]
fn fields_that_every_manifest_has() {
    let cases = [
        ("schema_version = 1", "schema_version = 2", "schema_version", UNKNOWN),
        ("id = \"pear\"", "id = \"plum\"", "plugin.id", UNKNOWN),
        ("\"Pear\"", "\"Pears\"", "plugin.name", INERT),
        ("\"1.0.0\"", "\"1.1.0\"", "plugin.version", (Neutral, Unknown)),
        ("Serves pears", "Serves fruit", "plugin.description", INERT),
        ("No pears", "No fruit", "plugin.without_it", INERT),
        ("forge.example", "other.example", "plugin.upstream", UNKNOWN),
        ("MIT", "ISC", "plugin.license", UNKNOWN),
        ("[\"full\"]", "[\"full\", \"tv\"]", "plugin.forms", GRANTS),
        ("[\"recipe.run\"]", "[\"recipe.run\", \"doctor.contribute\"]", "requires.capabilities", GRANTS),
        ("id = \"pear\"\nname = \"Pear s", "id = \"plum\"\nname = \"Pear s", "].id", SWAPS),
        ("Pear service", "Pear server", "service[pear].name", INERT),
        ("registry.example", "other.example", "service[pear].image", SWAPS),
        ("sha256:1111", "sha256:2222", "service[pear].digest", (Code, Code)),
        ("1.4.0", "1.5.0", "service[pear].tag", INERT),
        ("\"optional\"", "\"critical\"", "service[pear].criticality", GRANTS),
        ("\"optional\"", "\"important\"", "service[pear].criticality", INERT),
        ("8100", "8101", "service[pear].port", SWAPS),
        ("port = 8100\nbind = \"loopback\"", "", "service[pear].port", RESTRICTS),
        ("\"loopback\"", "\"lan\"", "service[pear].bind", GRANTS),
        ("\"loopback\"", "\"proxied\"", "service[pear].bind", GRANTS),
        ("\"loopback\"", "\"world\"", "service[pear].bind", UNKNOWN),
        ("[\"fruit.serve\"]", "[\"fruit.serve\", \"media.serve\"]", "service[pear].provides", GRANTS),
        ("[\"fruit.serve\"]", "[\"fruit.serve\", \"pear:juice\"]", "service[pear].provides", INERT),
        ("[[wiring]]\n", "", "wiring[pear]", RESTRICTS),
        ("of = \"pear\"", "of = \"sonarr\"", "secret[token].of", SWAPS),
        ("Signs in", "Logs in", "secret[token].why", INERT),
        ("Pear answers", "Pear replies", "proof[pear.serves].title", INERT),
        ("An open port", "A port", "proof[pear.serves].why", INERT),
        ("fixture = \"fixtures/up.json\"", "", "proof[pear.serves].fixture", (Weakens, Neutral)),
        ("\"/health\"", "\"/ping\"", "request.path", ALTERS),
        ("\"GET\"", "\"DELETE\"", "request.method", UNKNOWN),
        ("doctor.check", "doctor.remedy", "contribution[pear:ripe].at", UNKNOWN),
        ("Syncs", "Copies", "recipe[sync].title", INERT),
        ("Keeps step", "Keeps up", "recipe[sync].why", INERT),
        ("Your PIN?", "Your bank's PIN?", "input[pin].ask", UNKNOWN),
        ("\"operator\"", "\"credential-store\"", "input[pin].origin", SWAPS),
        ("\"POST\"", "\"GET\"", "call.method", RESTRICTS),
        ("\"POST\"", "\"DELETE\"", "call.method", SWAPS),
        ("api.example.org", "sync.example.org", "call.to", SWAPS),
        ("/v1/hello", "/v1/erase", "call.path", UNKNOWN),
        ("/v1/hello", "/v1/hello?p={{pin}}", "call.path", (Widens, Unknown)),
    ];
    for (from, to, path, ways) in cases {
        check(ORCHARD, &replaced(from, to), path, ways);
    }
    check(&replaced("\"loopback\"", "\"proxied\""), &replaced("\"loopback\"", "\"lan\""), "bind", GRANTS);
}

#[test]
#[rustfmt::skip]
fn a_service() {
    check_at("service", &[
        ("", "publish = [{ port = 443 }]", "publish[443]", GRANTS),
        ("publish = [{ port = 443 }]", "publish = [{ port = 443, listens = 22 }]", "publish[443].listens", SWAPS),
        ("", "listens = 22", "listens", SWAPS),
        ("", "listens = 8100", "listens", INERT),
        ("", "contract = 9000", "contract", RESTRICTS),
        ("publish = [{ port = 81 }]", "publish = [{ port = 81 }]\ncontract = 81", "contract", SWAPS),
        ("listens = 80\ncontract = 90", "listens = 80\ncontract = 80", "contract", GRANTS),
        ("", "takes_data = true", "takes_data", GRANTS),
        ("takes_data = false", "takes_data = true", "takes_data", GRANTS),
        ("", "config_path = '/etc/pear'", "config_path", INERT),
        ("", "config_path = '/data/x'", "config_path", (Unknown, Neutral)),
        ("", "config_ro = true", "config_ro", RESTRICTS),
        ("", "shares_config = '/up'", "shares_config", GRANTS),
        ("", "mount = [{ from = 'a', to = '/a' }]", "mount[/a]", GRANTS),
        ("mount = [{ from = 'a', to = '/a' }]", "mount = [{ from = 'b', to = '/a' }]", "mount[/a].from", SWAPS),
        ("mount = [{ from = 'a', to = '/a' }]", "mount = [{ from = 'a', to = '/a', ro = true }]", "mount[/a].ro", RESTRICTS),
        ("", "tmpfs = ['/tmp']", "tmpfs", GRANTS),
        ("", "rebuilt = ['cache']", "rebuilt", GRANTS),
        ("", "env.A = 'x'", "env.A", UNKNOWN),
        ("env.A = 1", "env.A = '1'", "env.A", UNKNOWN),
        ("", "env.A = { setting = 's', default = 'x' }", "env.A", UNKNOWN),
        ("env.A = { setting = 's', default = 'x' }", "env.A = { setting = 's', default = 'y' }", "env.A", UNKNOWN),
        ("env.A = { setting = 's' }", "env.A = { setting = 's', one_of = ['y'] }", "env.A", UNKNOWN),
        ("", "env.A = { secret = 'token' }", "env.A", GRANTS),
        ("env.A = 'x'", "env.A = { secret = 'token' }", "env.A", (Widens, Unknown)),
        ("env.A = { secret = 'other' }", "env.A = { secret = 'token' }", "env.A", SWAPS),
        ("", "env.A = { url_of = 'a.b' }", "env.A", GRANTS),
        ("env.A = { url_of = 'a.b' }", "env.A = { url_of = 'c.d' }", "env.A", SWAPS),
        ("env.A = { url_of = 'a.b' }", "env.A = { url_of = 'a.b', files = 'tv' }", "env.A", RESTRICTS),
        ("env.A = { url_of = 'a.b' }", "env.A = { url_of = 'a.b', native = 'n' }", "env.A", GRANTS),
        ("", "args = ['-v']", "args", UNKNOWN),
        ("args = ['a', 'b']", "args = ['b', 'a']", "args", UNKNOWN),
        ("", "user_mode = 'uid'", "user_mode", RESTRICTS),
        ("user_mode = 'uid'", "user_mode = 'puid-env'", "user_mode", GRANTS),
        ("user_mode = 'image'", "user_mode = { uid_env = 'U', gid_env = 'G' }", "pear].user_mode", RESTRICTS),
        ("user_mode = 'puid-env'", "user_mode = { uid_env = 'U', gid_env = 'G' }", "user_mode", UNKNOWN),
        ("posture = 'confined'", "posture = 'confined'\nuser_mode = 'image'", "user_mode", GRANTS),
        ("", "posture = 'confined'", "posture", RESTRICTS),
        ("", "shape = 'render'", "shape", GRANTS),
        ("", "shape = 'egress-guard'", "service[pear].shape", GRANTS),
        ("shape = 'render'", "shape = 'egress-guard'", "shape", SWAPS),
        ("", "network.via = 'network.egress-guard'", "network.via", RESTRICTS),
        ("", "network.fenced = true", "network.fenced", RESTRICTS),
        ("", "network.internal = true", "network.internal", RESTRICTS),
        ("network.via = 'network.egress-guard'", "network.fenced = true", "", SWAPS),
        ("", "network.egress_for = 'plum'", "network.egress_for", GRANTS),
        ("posture = 'confined'", "posture = 'confined'\nnetwork.via = 'a.b'", "network.via", (Unknown, Widens)),
        ("network.internal = true", "network.internal = true\nnetwork.via = 'a.b'", "network.via", (Unknown, Widens)),
        ("mem_limit_mib = 64", "mem_limit_mib = 0", "mem_limit_mib", UNKNOWN),
        ("", "mem_limit_mib = 64", "mem_limit_mib", RESTRICTS),
        ("mem_limit_mib = 64", "mem_limit_mib = 128", "mem_limit_mib", GRANTS),
        ("user_mode = 'uid'", "user_mode = 'uid'\nspeaks = ['a.b@1']", "speaks", GRANTS),
        ("", "fronts = 'plum'", "fronts", GRANTS),
        ("fronts = 'fig'", "fronts = 'plum'", "fronts", SWAPS),
        ("", "upstream.key = { secret = 'token' }", "upstream.key", GRANTS),
        ("", "native = 'pear'", "native", GRANTS),
        ("", "replaces = 'sonarr'", "replaces", GRANTS),
        ("", "api = { kind = 'k', key_source = 's' }", "api", GRANTS),
        ("reaches = ''", "reaches = 'a.example'", "reaches", GRANTS),
        ("reaches = 'a.example'", "reaches = 'a.example, b.example'", "reaches", GRANTS),
        ("reaches = 'a.example, b.example'", "reaches = 'b.example and a.example.'", "reaches", INERT),
        ("reaches = 'The LAN, never a.example'", "reaches = 'a.example'", "reaches", (Unknown, Widens)),
        ("reaches = 'a.example but not b.example'", "reaches = 'b.example but not a.example'", "reaches", UNKNOWN),
        ("asks_for = 'Covers.'", "asks_for = 'Covers, and your history.'", "asks_for", UNKNOWN),
        ("", "asks_for = 'Reports to b.example.'", "asks_for", GRANTS),
        ("", "outside = { 'a.b@1/c' = 'a.example' }", "outside.a.b@1/c", GRANTS),
        ("", "schedule = { setting = 's', default = 'daily' }", "schedule", UNKNOWN),
        ("", "built_on = { image = 'i', release = '1' }", "built_on.image", UNKNOWN),
        ("built_on = { image = 'i', release = '1' }", "built_on = { image = 'i', release = '2' }", "built_on.release", INERT),
        ("", "certificate = { key = 'k', certificate = 'c', names = ['n'] }", "certificate", GRANTS),
        ("", "health = { kind = 'http', path = '/', timeout_s = 9 }", "health.kind", DEMANDS),
        ("health = { kind = 'http' }", "health = { kind = 'tcp' }", "health.kind", ALTERS),
        ("health = { kind = 'http', path = '/a' }", "health = { kind = 'http', path = '/b' }", "health.path", ALTERS),
        ("health = { kind = 'tcp' }", "health = { kind = 'tcp', timeout_s = 9999 }", "health.timeout_s", INERT),
        ("", "media_types = ['tv']", "media_types", GRANTS),
        ("", "memory_mib = 64", "memory_mib", INERT),
        ("", "container_hostname = 'p'", "container_hostname", INERT),
    ]);
}

#[test]
#[rustfmt::skip]
fn asks_wiring_and_secrets() {
    check_at("ask", &[
        ("", "each = true", "ask[pear,library.curate].each", GRANTS),
        ("", "native = 'a'", "library.curate].native", GRANTS),
        ("native = 'a'", "native = ['a', 'b']", "library.curate].native", GRANTS),
        ("", "media_types = ['tv']", "library.curate].media_types", RESTRICTS),
        ("media_types = []", "media_types = ['tv']", "library.curate].media_types", RESTRICTS),
        ("media_types = ['tv']", "media_types = ['tv', 'music']", "library.curate].media_types", GRANTS),
    ]);
    check_at("wiring", &[
        ("", "hostname = 'fruit'", "wiring[pear].hostname", SWAPS),
        ("", "dashboard_group = 'g'", "dashboard_group", INERT),
        ("", "dashboard_description = 'd'", "dashboard_description", INERT),
        ("", "dashboard_icon = 'i'", "dashboard_icon", INERT),
        ("", "dashboard_hidden = true", "dashboard_hidden", INERT),
    ]);
    check_at("secret", &[
        ("", "carried_from = { file = 'f', format = 'ini', key = 'k' }", "carried_from", GRANTS),
        ("", "lapses_s = 60", "lapses_s", RESTRICTS),
        ("", "minted = true", "minted", UNKNOWN),
        ("", "for = 'x'", "for", UNKNOWN),
        ("", "was = 'x'", "was", UNKNOWN),
        ("", "recorded_with = 'x'", "recorded_with", UNKNOWN),
        ("", "needs = { a = ['b'] }", "needs", UNKNOWN),
    ]);
}

#[test]
#[rustfmt::skip]
fn whole_rows() {
    let proof = |asks: &str| format!("[[proof]]\nid = 'p'\ntitle = 't'\nwhy = 'w'\nexpect = {{}}\n{asks}");
    check_at("end", &[
        ("", "[[ask]]\ncapability = 'a.b'", "ask[pear,a.b]", GRANTS),
        ("", "[[secret]]\nid = 'k'\nof = 'sonarr'\nwhy = 'w'", "secret[k]", GRANTS),
        ("", "[[override]]\nid = 'sonarr.tags'\nwhy = 'w'", "override[sonarr.tags]", GRANTS),
        ("[[override]]\nid = 'a.b'\nwhy = 'v'", "[[override]]\nid = 'a.b'\nwhy = 'w'", "why", INERT),
        ("", "[[reach]]\nhost = 'a.example'\nstops = 's'", "reach[a.example]", GRANTS),
        ("[[reach]]\nhost = 'a.b'\nstops = 's'", "[[reach]]\nhost = 'a.b'\nstops = 't'", "stops", INERT),
        ("", "[[recipe]]\nid = 'r'\ntitle = 't'\nwhy = 'w'", "recipe[r]", GRANTS),
        ("", "[[recipe.input]]\nname = 'k'\norigin = 'credential-store'\nof = 'sonarr'", "input[k]", GRANTS),
        ("", "[[recipe.step]]\nid = 's'\ncall = { method = 'GET', to = 'pear', path = '/' }", "step[s]", GRANTS),
        ("", "[[recipe.pair]]\nvalue = 'pin'\nto = 'pear'", "pair[pin,pear]", GRANTS),
        ("", &proof("request = { method = 'GET', path = '/p' }"), "proof[p]", DEMANDS),
        ("", &proof("request = { method = 'POST', path = '/p' }"), "proof[p]", (Unknown, Weakens)),
        ("", &proof("request = { method = 'GET', path = '/p', headers.Target-URL = 'u' }"), "proof[p]", (Unknown, Weakens)),
        ("", &proof("run.args = ['sh']"), "proof[p]", (Widens, Weakens)),
        (&proof("run.args = ['ls']"), &proof("run.args = ['sh']"), "run.args", UNKNOWN),
        (&proof("run.args = ['ls']"), &proof("run = { args = ['ls'], timeout_s = 9 }"), "run.timeout_s", INERT),
        ("", "[[contribution]]\nat = 'doctor.check'\nid = 'c'\nrequest = { method = 'GET', path = '/c' }", "contribution[c]", DEMANDS),
        ("", "[[contribution]]\nat = 'doctor.remedy'\nid = 'c'\naction = 'a'", "contribution[c]", (Unknown, Neutral)),
        ("", "[[contribution]]\nat = 'boot.hook'\nid = 'c'", "contribution[c]", UNKNOWN),
    ]);
    let probe = "probe = [{ id = 'p', fixture = 'f', expect = {}, request = { method = 'GET', path = '/p' } }]";
    check_at("claim", &[("", probe, "claim[fruit.serve].probe[p]", DEMANDS)]);
}

#[test]
#[rustfmt::skip]
fn an_assertion() {
    check_at("expect", &[
        ("", "status = 200", "serves].expect.status", DEMANDS),
        ("status = 401", "status = 200", "expect.status", ALTERS),
        ("", "exit = 0", "expect.exit", DEMANDS),
        ("", "json.a = 1", "expect.json.a", DEMANDS),
        ("json.a = true", "json.a = false", "expect.json.a", ALTERS),
        ("json_has_keys = ['a']", "json_has_keys = ['a', 'b']", "json_has_keys", DEMANDS),
        ("", "json_types.a = 'str'", "json_types.a", DEMANDS),
        ("json_at_least.a = 1", "json_at_least.a = 2", "json_at_least.a", DEMANDS),
        ("json_array_min = 1", "json_array_min = 2", "json_array_min", DEMANDS),
        ("json_is_absent = false", "json_is_absent = true", "json_is_absent", DEMANDS),
        ("content_type = 'json'", "content_type = 'application/json'", "content_type", DEMANDS),
        ("body_starts_with = 'a'", "body_starts_with = 'ab'", "body_starts_with", DEMANDS),
        ("body_starts_with = 'a'", "body_starts_with = 'ba'", "body_starts_with", ALTERS),
        ("", "stdout_starts_with = 'v'", "stdout_starts_with", DEMANDS),
    ]);
    check_at("request", &[
        ("", "accept = 'text/html'", "request.accept", ALTERS),
        ("", "headers.Target-URL = 'u'", "headers.Target-URL", UNKNOWN),
        ("", "varies.at = '.*'", "varies.at", EXCUSES),
    ]);
    let expected = |rest: &str| format!("expected = [{{ fixture = 'f', verdict = 'fails', {rest} }}]");
    let declared = expected("constraint = 'json', place = 'a', reason = 'r'");
    check_at("proof", &[
        ("", "service = 'plum'", "service", ALTERS),
        ("", &declared, "expected[f]", EXCUSES),
        (&declared, &expected("constraint = 'json_types', place = 'a', reason = 'r'"), "constraint", ALTERS),
        (&declared, &expected("constraint = 'json', place = 'b', reason = 'r'"), "place", ALTERS),
        (&declared, &expected("constraint = 'json', place = 'a', reason = 's'"), "reason", INERT),
    ]);
    check_at("check", &[
        ("", "fires_on = 'f'", "fires_on", ALTERS),
        ("fixture = 'f'", "fixture = 'f'\nfires_on = 'f'", "fires_on", EXCUSES),
        ("fixture = 'g'", &format!("fixture = 'g'\n{declared}"), "", ALTERS),
        ("fixture = 'f'", &format!("fixture = 'f'\n{declared}"), "expected[f]", EXCUSES),
        ("", "category = 'config'", "category", INERT),
        ("", "timeout_s = 5", "timeout_s", INERT),
        ("", "for = 'x'\naction = 'a'\ndetail = 'd'", "action", UNKNOWN),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_recipe() {
    check_at("recipe", &[("", "on = 'demand'", "recipe[sync].on", RESTRICTS)]);
    check_at("input", &[("", "secret = true", "secret", RESTRICTS), ("of = 'a'", "of = 'b'", "of", SWAPS)]);
    check_at("pair", &[("", "release = 'It must'", "release", GRANTS)]);
    let capture = |from: &str, origin: &str| format!("capture = [{{ name = 'c', from = '{from}', origin = '{origin}' }}]");
    check_at("step", &[
        ("", "when = { value = 'pin', equals = '1' }", "when", SWAPS),
        ("", "when = { step = 'a', status = 200 }", "when", (Unknown, Widens)),
        ("", "retry = { times = 2, every = '1s', until = { value = 'pin', equals = '1' } }", "retry", (Widens, Unknown)),
        ("when = { step = 'a', status = 200 }", "when = { step = 'a', status = 404 }", "when", UNKNOWN),
        ("", "retry = { times = 2, every = '1s', until = { status = 200 } }", "retry", UNKNOWN),
        ("", "expect.status = 200", "expect.status", DEMANDS),
        ("", &capture("a", "stack-service"), "capture[c]", GRANTS),
        (&capture("name", "stack-service"), &capture("password", "stack-service"), "from", SWAPS),
        (&capture("a", "stack-service"), &capture("a", "external-response"), "origin", UNKNOWN),
    ]);
    check_at("call", &[
        ("", "body = 'x'", "call.body", UNKNOWN),
        ("body = 'x'", "body = 'x{{ pin }}'", "call.body", (Widens, Unknown)),
        ("", "headers.A = 'x'", "call.headers.A", UNKNOWN),
        ("", "headers.A = '{{pin}}'", "call.headers.A", (Widens, Unknown)),
    ]);
}

#[test]
fn a_key_that_no_table_names_is_unknown_everywhere() {
    let places = ORCHARD.lines().filter_map(|line| line.strip_prefix("#<")?.strip_suffix('>'));
    for place in places {
        check_at(place, &[("", "privileged = true", ".privileged", UNKNOWN)]);
    }
    for inner in ["health = { kind = 'tcp'", "network = { fenced = true", "env.A = { url_of = 'a.b', files = 'tv'"] {
        let changes =
            changes(&written("service", &format!("{inner} }}")), &written("service", &format!("{inner}, host = 1 }}")));
        assert_eq!(changes[0].effect, Unknown, "{inner}");
    }
}
