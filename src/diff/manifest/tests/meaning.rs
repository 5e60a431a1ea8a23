//! What folds away, what must not, and how it reads.

use super::{ORCHARD, changes, replaced, summaries, written};
use crate::diff::{Change, Effect};

const PLUM: &str =
    "[[service]]\nid = 'plum'\nname = 'Plum'\nimage = 'r/plum'\ndigest = 'd'\ntag = '1'\ncriticality = 'optional'\n";

fn step(id: &str, to: &str, body: &str) -> String {
    format!("[[recipe.step]]\nid = '{id}'\ncall = {{ method = 'POST', to = '{to}', path = '/in', body = '{body}' }}\n")
}

#[test]
fn order_layout_defaults_comments_and_older_spellings_are_one_neutral_line() {
    let (a, b) = ("[[override]]\nid = 'a.a'\nwhy = 'w'\n", "[[override]]\nid = 'b.b'\nwhy = 'w'\n");
    let defaults = "takes_data = false\nposture = 'standard'\nuser_mode = 'image'\nconfig_path = '/config'\nenv = {}";
    let expected = "expected = [{ fixture = 'f', verdict = 'fails', constraint = 'status', reason = 'r' }]";
    let probe = "probe = [{ id = 'p', fixture = 'f', expect = {}, request = { method = 'GET', path = '/' } }]";
    let speaking = written("service", "speaks = ['fruit.serve@1']");
    let cases = [
        (written("end", &format!("{a}{b}")), written("end", &format!("{b}{a}")), "layout"),
        (written("service", "tmpfs = ['a', 'b']"), written("service", "tmpfs = [\n\"b\",\n'a',\n]"), "layout"),
        (ORCHARD.into(), format!("\u{feff}{}", ORCHARD.replace('\n', "\r\n")), "layout"),
        (ORCHARD.into(), written("service", defaults), "layout"),
        (ORCHARD.into(), written("wiring", "service = 'pear'\nhostname = 'pear'"), "layout"),
        (written("ask", "native = 'a'"), written("ask", "native = ['a']"), "layout"),
        (ORCHARD.into(), written("end", "# A remark"), "comments"),
        (replaced("[[wiring]]", "[wiring]"), ORCHARD.into(), "older spellings"),
        (replaced("\"recipe.run\"", "'service.add', 'recipe.run'"), ORCHARD.into(), "older spellings"),
        (written("check", "fires_on = 'f'"), written("check", expected), "older spellings"),
        (speaking.replace("#<claim>", probe), speaking.replace("[[claim]]\ncapability = \"fruit.serve\"", ""), "older"),
    ];
    for (old, new, what) in cases {
        let said = summaries(&old, &new);
        assert!(matches!(&said[..], [only] if only.starts_with("neutral") && only.contains(what)), "{what}: {said:?}");
    }
}

#[test]
fn a_change_has_its_path_values_and_lines() {
    let changes = changes(ORCHARD, &format!("\n{}", replaced("\"loopback\"", "\"lan\"")));
    let expected = serde_json::json!([{
        "file": "plugin.toml", "path": "service[pear].bind", "old": "loopback", "new": "lan",
        "summary": "pear listens on the LAN (was loopback)", "effect": "widens",
        "line": 25, "old_line": 24, "routine": false, "new_image": false,
    }]);
    assert_eq!(serde_json::to_value(changes).unwrap(), expected);
}

#[test]
fn a_new_host_is_told_from_a_known_one() {
    let sending =
        |to: &str| written("end", &format!("{}[[recipe.pair]]\nvalue = 'pin'\nto = '{to}'", step("s", to, "{{pin}}")));
    let expected = [
        "widens: Sends the operator's pin to a new host, sync.example.org",
        "widens: Step sync.s calls a new host, sync.example.org: POST /in, with the operator's pin",
    ];
    assert_eq!(summaries(ORCHARD, &sending("sync.example.org")), expected);
    assert_eq!(
        summaries(ORCHARD, &sending("api.example.org"))[0],
        "widens: Sends the operator's pin to a known host, api.example.org"
    );
}

#[test]
fn using_a_pair_that_lay_unused_widens() {
    let paired = written("end", "[[recipe.pair]]\nvalue = 'pin'\nto = 'api.example.org'");
    let said = summaries(&paired, &paired.replace("#<call>", "body = '{{pin}}'\n#<call>"));
    assert_eq!(said, ["widens: Step sync.first sends the operator's pin to api.example.org in its body"]);
}

#[test]
fn the_order_of_steps_is_meaning() {
    let (a, b) = (step("a", "pear", ""), step("b", "pear", ""));
    let said = summaries(&written("end", &format!("{a}{b}")), &written("end", &format!("{b}{a}")));
    assert_eq!(said, ["unknown: Recipe sync runs its steps in a new order: first, b, a (was first, a, b)"]);
}

#[test]
fn a_repeated_identity_hides_nothing() {
    let twin = PLUM.replace("'plum'", "'pear'");
    let said = summaries(&written("end", &twin), &written("end", &format!("{twin}takes_data = true")));
    assert_eq!(
        said,
        ["widens: pear can read and write the whole data root", "unknown: `service[pear]` is declared 2 times"]
    );

    let mounts = |all: &str| written("service", &format!("mount = [{{ from = 'a', to = '/a' }}{all}]"));
    assert_eq!(changes(&mounts(", { from = 'a', to = '/a', ro = true }"), &mounts(""))[0].effect, Effect::Unknown);
}

#[test]
fn a_new_service_shows_its_defaults_and_its_unknown_keys() {
    let service = format!(
        "{PLUM}grants = ['ALL']\nenv = {{ A = '1', B = {{ secret = 'token' }} }}\nasks_for = 'Tells x.example.'"
    );
    let said = summaries(ORCHARD, &written("end", &service));
    let expected = [
        "widens: Adds the service plum, running r/plum",
        "widens: plum is unconfined: six kernel capabilities and a route out",
        "widens: plum runs as the image's own user, which may be root",
        "widens: plum gets the secret token as B",
        "widens: plum says that its traffic involves x.example",
        "unknown: plum sets grants to [\"ALL\"], which lfreview does not know",
        "unknown: plum sets 1 variable: A",
    ];
    assert_eq!(said.iter().filter(|line| line.contains("plum")).collect::<Vec<_>>(), expected);
}

#[test]
fn a_default_that_follows_another_field_is_compared_too() {
    let said = summaries(&written("service", "speaks = ['a.b@1']"), ORCHARD);
    assert_eq!(said[0], "widens: pear runs as the image's own user, which may be root (was uid)");
}

#[test]
fn a_secret_that_outlives_its_service_widens() {
    let secret = "[[secret]]\nid = 'k'\nof = 'plum'\nwhy = 'w'\n";
    let said = summaries(&written("end", &format!("{secret}{PLUM}")), &written("end", secret));
    assert_eq!(said[0], "widens: Removes plum but keeps its secret, which now names a service outside the plugin");
}

#[test]
fn an_identical_assertion_elsewhere_is_a_move() {
    let asks = "request = { method = 'GET', path = '/p' }\nfixture = 'f'\nexpect = { status = 401, exit = 1 }";
    let probe = written("claim", &format!("[[claim.probe]]\nid = 'p'\n{asks}"));
    let proof = |more: &str| written("end", &format!("[[proof]]\nid = 'q'\ntitle = 't'\nwhy = 'w'\n{asks}\n{more}"));
    let check = written("end", &format!("[[contribution]]\nat = 'doctor.check'\nid = 'c'\n{asks}"));

    assert_eq!(summaries(&probe, &proof("")), ["neutral: Probe fruit.serve/p becomes proof q, which checks the same"]);
    assert_eq!(summaries(&proof(""), &check), ["weakens: Proof q becomes check c, whose failure blocks no install"]);
    let excused = proof("expected = [{ fixture = 'f', verdict = 'fails', constraint = 'status', reason = 'r' }]");
    assert_eq!(summaries(&probe, &excused)[0], "weakens: Proof q is allowed to fail on status in f");
    assert_eq!(changes(&probe, &proof("").replace(", exit = 1", ""))[0].effect, Effect::Weakens);
    assert_eq!(changes(&probe, &proof("as_root = true"))[0].effect, Effect::Unknown);
}

#[test]
fn an_assertion_left_with_only_its_failing_recording_weakens_under_any_name() {
    let old =
        written("proof", "expected = [{ fixture = 'down', verdict = 'fails', constraint = 'status', reason = 'r' }]");
    for id in ["pear.serves", "pear.renamed"] {
        let said = summaries(&old, &old.replace("fixtures/up.json", "down").replace("pear.serves", id));
        assert!(said[0].starts_with(&format!("weakens: Proof {id} holds on no recording")), "{said:?}");
    }
}

#[test]
fn digests_and_versions_are_shown_for_what_they_are() {
    let image = |tag: &str| replaced("sha256:1111", "sha256:2222").replace("1.4.0", tag);
    let cases = [
        ("1.5.0", "pear's image moves from 1.4.0 to 1.5.0", true),
        ("1.4.0", "pear's image digest changes while its tag stays 1.4.0", true),
        ("1.3.9", "pear's image falls back to 1.3.9 (was 1.4.0)", false),
    ];
    for (tag, summary, routine) in cases {
        let changes = changes(ORCHARD, &image(tag));
        let said: Vec<_> =
            changes.iter().map(|change| (&*change.summary, change.is_routine(), change.new_image)).collect();
        assert_eq!(said, [(summary, routine, true)]);
    }
    assert_eq!(summaries(ORCHARD, &replaced("1.0.0", "0.9.0")), ["unknown: The version falls to 0.9.0 (was 1.0.0)"]);
}

#[test]
fn an_expected_version_may_follow_a_new_image_and_nothing_else() {
    let old = written("expect", "json.version = 'v1.4.0'");
    let is_routine = |new: String| changes(&old, &new).iter().all(Change::is_routine);
    let rebuilt = old.replace("sha256:1111", "sha256:2222");
    assert!(is_routine(rebuilt.replace("1.4.0", "1.5.0")));
    assert!(!is_routine(old.replace("1.4.0", "1.5.0")));
    assert!(!is_routine(rebuilt.replace("v1.4.0", "v1.5.0")));
}

#[test]
fn a_manifest_that_does_not_fit_the_model_still_diffs() {
    let broken = written("service", "config_ro = 'yes'");
    assert!(changes(ORCHARD, &broken).iter().all(|change| change.effect == Effect::Unknown));
    assert_eq!(
        summaries(&broken, &broken.replace("\"loopback\"", "\"lan\"")),
        ["widens: pear listens on the LAN (was loopback)"]
    );
}

#[test]
fn a_strangers_braces_are_not_a_template() {
    let said = summaries(ORCHARD, &written("service", "env.'{who}' = '{.image}'"));
    assert_eq!(said, ["unknown: pear sets {who} to \"{.image}\""]);
}
