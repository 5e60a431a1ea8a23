use proptest::prelude::*;

use crate::checks::testing::{Row, assert_rows, edited, in_a_folder, model, raised, service};
use crate::checks::{Stack, judge};
use crate::finding::{Finding, Outcome, Stage};
use crate::testing::{PEAR_MANIFEST, codes, pear};

/// Pear publishes a port and `worker` does not. Secrets are declared for `tok` and `sub`.
fn manifest(recipes: &str) -> String {
    let secret = |id| format!("[[secret]]\nid = '{id}'\nof = 'pear'\nwhy = 'w'\n");
    let (worker, tok, sub) = (service("worker"), secret("tok"), secret("sub"));
    format!("{PEAR_MANIFEST}{worker}{tok}{sub}[requires]\ncapabilities = ['recipe.run']\n{recipes}")
}

fn reach_in(stack: &Stack, manifest: &str) -> Vec<Finding> {
    let plugin = pear(manifest);
    assert!(
        plugin.manifest().is_some(),
        "{manifest}\n{:?}{:?}",
        plugin.faults,
        plugin.parsed.map(|parsed| parsed.model)
    );
    judge(&plugin, &in_a_folder(stack)).findings.into_iter().filter(|finding| finding.stage == Stage::Reach).collect()
}

fn recipe(id: &str) -> String {
    format!("[[recipe]]\nid = '{id}'\ntitle = 't'\nwhy = 'w'\n")
}

fn input(name: &str, rest: &str) -> String {
    format!("[[recipe.input]]\nname = '{name}'\n{rest}\n")
}

fn step(id: &str, to: &str, rest: &str) -> String {
    format!("[[recipe.step]]\nid = '{id}'\ncall.method = 'GET'\ncall.to = '{to}'\ncall.path = '/'\n{rest}\n")
}

fn pair(value: &str, to: &str, rest: &str) -> String {
    format!("[[recipe.pair]]\nvalue = '{value}'\nto = '{to}'\n{rest}\n")
}

fn capture(name: &str, origin: &str) -> String {
    format!("capture = [{{ name = '{name}', from = 'x', origin = '{origin}' }}]\n")
}

fn sending(value: &str) -> String {
    format!("call.body = '{{{{{value}}}}}'\n")
}

fn guarded(value: &str) -> String {
    format!("when = {{ value = '{value}', equals = 'x' }}\n")
}

fn until(condition: &str) -> String {
    format!("retry = {{ times = 1, every = '1s', until = {{ {condition} }} }}\n")
}

const ASKED: &str = "origin = 'operator'\nask = 'PIN?'";
const STORED: &str = "origin = 'credential-store'\nof = 'sonarr'";
const RELEASED: &str = "release = 'It signs in with it'";
const IN_STACK: &str = "stack-service";

/// A recipe in which `pin` is asked, `key` is sonarr's credential and step `first` captured `tok` from pear.
fn started(more: &str) -> String {
    let start =
        [recipe("r"), input("pin", ASKED), input("key", STORED), step("first", "pear", &capture("tok", IN_STACK))];
    manifest(&(start.concat() + more))
}

#[track_caller]
fn continued(rows: &[Row]) {
    assert_rows(rows, |more| reach_in(&Stack::default(), &started(more)));
}

#[test]
fn recipes_are_required_and_plainly_named() {
    assert_eq!(raised(&reach_in(&Stack::default(), &edited(&started(""), "recipe.run", "x"))), "recipes-not-required");
    continued(&[
        (&recipe("$"), &["log_in", "R-2"], "invalid-name", &["log in", "", "r"]),
        (&step("$", "pear", ""), &["log_in"], "invalid-name", &["a.b", "first"]),
        (&input("$", ASKED), &["Pin"], "invalid-name", &["é", "pin", "tok"]),
        (&(recipe("other") + &input("$", ASKED) + &step("first", "pear", "")), &["pin"], "", &[]),
    ]);
}

#[test]
fn destinations_are_names_in_calls_and_in_pairs() {
    let label = "a".repeat(63);
    let longest = format!("{label}.{label}.{label}.{}", &label[..61]);
    let addresses = [
        "192.0.2.7",
        "192.7",
        "0300.0.2.7",
        "999.999",
        "0xc0.0.2.7",
        "3221225991",
        "0xc0000207",
        "192.0.2.7.",
        "192.0.2.7:80",
        "192.0.2.0/24",
        "2001:db8::1",
        "[2001:db8::1]",
        "[2001:db8::1]:80",
        "::ffff:192.0.2.7",
        "fe80::1%eth0",
        "１９２.０.２.７",
    ];
    let malformed = [
        "Api.example.org",
        "example.org.",
        "pear:80",
        "",
        "a..b",
        "-a.example",
        "a_b.example",
        "https://example.org",
        "example.7",
        "example.0x7",
        "xn--a.example",
        "{{pin}}",
        "{{pin}}.example.org",
        "ex\u{200b}ample.org",
        &format!("a{label}.example"),
        &format!("{longest}a"),
    ];
    let names = [
        "pear",
        "sonarr",
        "api.example.org",
        "7.example.org",
        "0xc0.example.org",
        "printer.local",
        "xn--bcher-kva.example",
        &longest,
    ];
    for template in [step("s", "$", ""), pair("pin", "$", "")] {
        continued(&[
            (&template, &names, "address-literal", &addresses),
            (&template, &[], "invalid-destination", &malformed),
            (&template, &[], "unreachable-service", &["localhost", "plum", "worker"]),
        ]);
    }
}

#[test]
fn calls_are_plain() {
    let call = |from: &str, to: &str| edited(&step("s", "pear", ""), from, to) + &pair("pin", "pear", "");
    let unplain = [
        "a", "", "//a", "/a/../b", "/./a", "/a/..?b", "/a@b", r"/a\b", "/a#b", "/a b", "/a?b=\t", "/a?b=%2f", "/%5C",
        "/%40", "/%23", "/%2e",
    ];
    continued(&[
        (&call("GET", "$"), &["POST", "PUT", "PATCH", "DELETE"], "invalid-method", &["put", "HEAD", ""]),
        (&call("'/'", "'$'"), &["/", "/v1/a?b=c", "/a//b", "/a..b/?c=/../", "/:/a%20b"], "unplain-path", &unplain),
        (
            &call("'/'", "'$'"),
            &["/a?p={{pin}}", "/a{{"],
            "misplaced-substitution",
            &["/a/{{pin}}", "/a?{{pin}}=1", "/a?b=1&{{pin}}"],
        ),
        (&call("'/'", "'/'\ncall.headers.$"), &["X = '{{ pin }}'"], "misplaced-substitution", &["'{{pin}}' = 'x'"]),
        (
            &step("s", "pear", &capture("sub", IN_STACK).replace("'x'", "'$'")),
            &["header.ETag", "/a/[b=c]", "a~2"],
            "invalid-capture",
            &["header.", "header.a b", "/a~2"],
        ),
    ]);
}

#[test]
fn every_flow_has_a_value_and_a_pair() {
    let to = |to: &str, rest: &str| step("s", to, rest);
    let elsewhere = recipe("other") + &input("pin", ASKED) + &pair("pin", "a.example", "");
    continued(&[
        (
            &(to("pear", &sending("$")) + &pair("tok", "pear", "")),
            &["tok", " tok "],
            "unknown-name",
            &["ghost", "", "Tok"],
        ),
        (
            "$",
            &[],
            "unknown-name",
            &[&(to("pear", &(sending("sub") + &capture("sub", IN_STACK))) + &pair("sub", "pear", ""))],
        ),
        (&pair("$", "pear", ""), &["pin"], "unknown-name", &["ghost"]),
        ("$", &[], "unknown-name", &[&(recipe("other") + &pair("pin", "pear", ""))]),
        (
            &(to("pear", &sending("tok")) + "$"),
            &[&pair("tok", "pear", "")],
            "undeclared-flow",
            &["", &pair("pin", "pear", "")],
        ),
        (
            &(to("a.example", &sending("pin")) + "$"),
            &[&pair("pin", "a.example", "")],
            "undeclared-flow",
            &[&pair("pin", "b.example", ""), &elsewhere],
        ),
        (
            &to("a.example", "$"),
            &[&guarded("pin"), "call.body = '{{pin'"],
            "undeclared-flow",
            &["call.headers.X = 'a {{pin}}'", &(sending("pin") + &guarded("pin"))],
        ),
        (&to("a.example", "").replace("'/'", "'/?a=1&b=$'"), &["pin"], "undeclared-flow", &["{{pin}}", "c={{pin}}"]),
    ]);
}

#[test]
fn origins_say_where_values_come_from() {
    let stored = |rest: &str| format!("{STORED}\n{rest}");
    continued(&[
        (&step("s", "pear", &capture("sub", "$")), &[IN_STACK], "wrong-origin", &["external-response", "operator"]),
        (&step("s", "a.example", &capture("sub", "$")), &["external-response"], "wrong-origin", &[IN_STACK]),
        (&step("s", "pear", &capture("sub", "$")), &[], "unknown-origin", &["oracle"]),
        (
            &input("i", "origin = 'operator'\n$"),
            &["ask = 'a'\nsecret = true"],
            "invalid-input",
            &["", "ask = ''", "ask = 'a'\nof = 'sonarr'"],
        ),
        (&input("i", &stored("$")), &["secret = false"], "invalid-input", &["ask = 'a'", "secret = true"]),
        (
            &input("i", "origin = 'credential-store'\n$"),
            &["of = 'radarr'"],
            "invalid-input",
            &["", "of = 'pear'", "of = 'a.example'"],
        ),
        (&input("i", "origin = '$'"), &[], "invalid-input", &[IN_STACK, "external-response"]),
        (&input("i", "origin = '$'"), &[], "unknown-origin", &["oracle"]),
    ]);
}

#[test]
fn a_credential_and_all_that_it_obtains_stay_with_its_service() {
    let obtained =
        |how: &str| step("s", "sonarr", &(how.to_owned() + &capture("sub", IN_STACK))) + &pair("key", "sonarr", "");
    let twice = obtained(&sending("key")) + &step("t", "sonarr", &(guarded("sub") + &capture("end", IN_STACK)));
    let twice = twice + "[[secret]]\nid = 'end'\nof = 'pear'\nwhy = 'w'\n";
    let polled = until("value = 'key', equals = 'x'");
    continued(&[
        (&pair("key", "$", ""), &["sonarr"], "credential-escapes", &["pear", "radarr", "a.example"]),
        (&(step("s", "$", &sending("key")) + &pair("key", "sonarr", "")), &["sonarr"], "credential-escapes", &["pear"]),
        (&step("s", "$", &guarded("key")), &["sonarr"], "credential-escapes", &["pear"]),
        (&step("s", "$", &polled), &["sonarr"], "credential-escapes", &["a.example"]),
        (
            &(obtained("$") + &pair("sub", "pear", RELEASED)),
            &[""],
            "credential-escapes",
            &[&sending("key"), &guarded("key"), &polled],
        ),
        (&(twice + "$"), &[&pair("end", "sonarr", "")], "credential-escapes", &[&pair("end", "pear", RELEASED)]),
    ]);
}

#[test]
fn an_answer_leaves_its_service_only_when_released() {
    let outside = step("s", "a.example", &capture("sub", "external-response"));
    let polled = step("s", "sonarr", &until("value = 'tok', equals = 'x'"));
    continued(&[
        (&pair("tok", "sonarr", "$"), &[RELEASED], "unreleased-value", &["", "release = ' '"]),
        (
            &(step("s", "a.example", &sending("tok")) + &pair("tok", "a.example", "$")),
            &[RELEASED],
            "unreleased-value",
            &[""],
        ),
        (&(step("s", "sonarr", &guarded("tok")) + "$"), &[&pair("tok", "sonarr", RELEASED)], "unreleased-value", &[""]),
        ("$", &[&step("s", "pear", &guarded("tok"))], "unreleased-value", &[&polled]),
        (&pair("pin", "pear", "$"), &[""], "needless-release", &[RELEASED, "release = ''"]),
        (&pair("tok", "pear", "$"), &[""], "needless-release", &[RELEASED]),
        (&pair("key", "sonarr", "$"), &[""], "needless-release", &[RELEASED]),
        (&(outside + &pair("sub", "b.example", "$")), &[""], "needless-release", &[RELEASED]),
    ]);
}

#[test]
fn guards_look_back_and_retries_end() {
    let own = capture("sub", IN_STACK);
    let retry = |id: &str, limits: &str| step(id, "pear", &format!("retry = {{ {limits}, until.status = 200 }}"));
    let when = [
        "",
        "status = 200",
        "step = 'first'",
        "value = 'pin'",
        "step = 'first', status = 200, value = 'pin', equals = 'x'",
        "step = 's', status = 200",
        "step = 'later', status = 200",
    ];
    let limits = [
        "times = 0, every = '1s'",
        "times = 11, every = '1s'",
        "times = 4294967295, every = '30s'",
        "times = 1, every = '0s'",
        "times = 1, every = '31s'",
        "times = 1, every = '+1s'",
        "times = 1, every = '1m'",
        "times = 1, every = '1'",
    ];
    continued(&[
        (
            &(step("s", "pear", "when = { $ }") + &step("later", "pear", "")),
            &["step = 'first', status = 200", "value = 'pin', equals = ''"],
            "invalid-guard",
            &when,
        ),
        (
            &step("s", "pear", &until("$")),
            &["status = 200"],
            "invalid-guard",
            &["", "step = 'first', status = 200", "equals = 'x'"],
        ),
        (
            &step("s", "pear", &(own + "$")),
            &[&until("value = 'sub', equals = 'x'")],
            "unknown-name",
            &[&guarded("sub"), &until("value = 'ghost', equals = 'x'")],
        ),
        (&retry("s", "$"), &["times = 10, every = '30s'"], "unbounded-retry", &limits),
        (
            &(retry("s", "times = 6, every = '30s'") + &retry("t", "times = $, every = '30s'")),
            &["4"],
            "unbounded-retry",
            &["5", "6"],
        ),
    ]);
}

#[test]
fn captures_changes_and_hosts_are_disclosed() {
    let post = |to: &str| step("s", to, "").replace("GET", "POST");
    let overriding = |id: &str| format!("[[override]]\nid = '{id}'\nwhy = 'w'");
    let host = |host: &str| format!("[[reach]]\nhost = '{host}'\nstops = 's'\n");
    let used = step("s", "a.example", "") + &pair("pin", "b.example", "") + "$";
    continued(&[
        (&step("s", "pear", &capture("$", IN_STACK)), &["sub"], "undeclared-capture", &["other"]),
        (&post("$"), &["pear", "a.example"], "undeclared-override", &["sonarr"]),
        (
            &(post("sonarr") + &overriding("$")),
            &["sonarr.tags"],
            "undeclared-override",
            &["radarr.sonarr", "sonarr2.tags"],
        ),
        (
            &used,
            &["", &host("a.example"), &host("b.example")],
            "unused-reach",
            &[&host("c.example"), &host("a.example").repeat(2)],
        ),
    ]);
}

#[test]
fn a_bundled_service_is_judged_by_the_catalogue_s_copy_and_otherwise_noted() {
    let copy = [
        service("sonarr") + "port = 1\napi = { kind = 'k', key_source = 's' }",
        service("radarr") + "port = 2\n[[secret]]\nid = 'k'\nof = 'radarr'\nwhy = 'w'",
        service("caddy") + &service("caddy-adapter") + "fronts = 'caddy'\nport = 3",
        service("homepage"),
    ];
    let stack = Stack::with_bundled([&model(&(PEAR_MANIFEST.to_owned() + &copy.concat()))]);
    let found = |more: &str| codes(&reach_in(&stack, &started(more)));
    let stored = |of: &str| input("i", &STORED.replace("sonarr", of));
    for judged in [step("s", "sonarr", ""), step("s", "caddy-adapter", ""), stored("radarr")] {
        assert_eq!(found(&judged), [""; 0], "{judged}");
    }
    assert_eq!(found(&step("s", "homepage", "")), ["unreachable-service"]);
    assert_eq!(found(&stored("homepage")), ["invalid-input"]);
    for unjudged in [step("s", "seerr", "") + &step("t", "seerr", ""), stored("seerr"), stored("caddy")] {
        assert_eq!(found(&unjudged), ["bundled-not-judged"], "{unjudged}");
    }
}

#[test]
fn a_long_recipe_is_followed_to_its_end() {
    let link = |n: usize| {
        step(&format!("s{n}"), "sonarr", &(guarded(&format!("v{n}")) + &capture(&format!("v{}", n + 1), IN_STACK)))
    };
    let chain = input("v0", STORED) + &(0..3000).map(link).collect::<String>() + &pair("v3000", "pear", RELEASED);
    assert!(codes(&reach_in(&Stack::default(), &started(&chain))).contains(&"credential-escapes"));
}

/// A recipe by numbers. Values 0 and 1 are inputs, and step `n` captures value `n + 2`.
#[derive(Clone, Debug)]
struct Sketch {
    /// The destination, the value used, and whether it is sent rather than read by a guard.
    steps: Vec<(usize, usize, bool)>,
    /// The value, the destination, and whether it is released.
    pairs: Vec<(usize, usize, bool)>,
}

const DESTINATIONS: [&str; 3] = ["sonarr", "pear", "a.example"];

fn sketch() -> impl Strategy<Value = Sketch> {
    let steps =
        prop::collection::vec((0..3usize, 0..4usize, any::<bool>(), prop::bool::weighted(0.8), any::<bool>()), 0..4);
    steps.prop_map(|steps| Sketch {
        pairs: steps
            .iter()
            .filter(|step| step.3)
            .map(|&(to, value, _, _, released)| (value, to, released && value > 1))
            .collect(),
        steps: steps.iter().map(|&(to, value, sent, ..)| (to, value, sent)).collect(),
    })
}

/// Writes the recipes with these names for their values, in order or with all that has no order reversed.
fn written(sketches: &[Sketch], names: &[String], reversed: bool) -> String {
    let joined = |mut parts: Vec<String>| {
        if reversed {
            parts.reverse();
        }
        parts.concat()
    };
    let recipes = sketches.iter().zip(names).map(|(Sketch { steps, pairs }, id)| {
        let steps = steps.iter().enumerate().map(|(n, &(to, value, sent))| {
            let using = if sent { sending(&names[value]) } else { guarded(&names[value]) };
            let origin = if to == 2 { "external-response" } else { IN_STACK };
            step(&names[n], DESTINATIONS[to], &(using + &capture(&names[n + 2], origin)))
        });
        let pairs = pairs
            .iter()
            .map(|&(value, to, released)| pair(&names[value], DESTINATIONS[to], if released { RELEASED } else { "" }));
        recipe(id)
            + &joined(vec![input(&names[0], ASKED), input(&names[1], STORED)])
            + &steps.collect::<String>()
            + &joined(pairs.collect())
    });
    let secrets = names.iter().map(|id| format!("[[secret]]\nid = '{id}'\nof = 'pear'\nwhy = 'w'\n"));
    manifest(&(joined(recipes.collect()) + &secrets.collect::<String>()))
}

#[test]
fn the_verdict_is_stable_under_renaming_and_reordering() {
    let names = prop::collection::btree_set("[A-Za-z0-9_-]{1,6}", 5).prop_map(Vec::from_iter).prop_shuffle();
    let plain: Vec<_> = (0..5).map(|n| format!("v{n}")).collect();
    let outcomes = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let verdict = |manifest: String| {
        let found = reach_in(&Stack::default(), &manifest);
        outcomes.borrow_mut().insert((Outcome::of(&found), manifest.contains("[[recipe.pair]]")));
        let mut codes = codes(&found);
        codes.sort_unstable();
        codes
    };
    proptest!(crate::testing::seeded(), |(sketches in prop::collection::vec(sketch(), 1..3), names in names)| {
        let original = verdict(written(&sketches, &plain, false));
        prop_assert_eq!(&verdict(written(&sketches, &plain, true)), &original);
        let renamed = written(&sketches, &names, false).replace("a.example", "b.example.org");
        prop_assert_eq!(&verdict(renamed), &original);
    });
    // The cases are worth something only if recipes with flows fall on both sides.
    assert!([Outcome::Passed, Outcome::Refused].iter().all(|&outcome| outcomes.borrow().contains(&(outcome, true))));
}
