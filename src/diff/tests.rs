use proptest::prelude::*;

use super::*;
use crate::plugin::source::Files;
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING, codes};

const RECORDING: &str = "fixtures/up.json";
const STARTING: &str = "config/pear/pear.ini";
const CONFORMANCE: &str = "conformance/fruit.serve@1/refuses.json";

/// A file of every role.
fn tree() -> Vec<(String, Vec<u8>)> {
    let tree = [
        (MANIFEST_FILE, PEAR_MANIFEST),
        (RECORDING, &PEAR_RECORDING.replace(r#""UP""#, r#""UP", "version": "1.0.0""#)),
        (STARTING, "[auth]\nkey = none\n"),
        (CONFORMANCE, &PEAR_RECORDING.replace("200", "401")),
        ("targets.toml", "lemonfiber = \"0.16.0\"\n"),
        ("Dockerfile", "FROM scratch\n"),
    ];
    tree.map(|(path, text)| (path.to_owned(), text.into())).into()
}

fn read(tree: Vec<(String, Vec<u8>)>) -> Plugin {
    Plugin::read(&tree.into_iter().collect::<Files>()).unwrap()
}

/// The tree, with each text replaced in every path and every file.
fn edited(edits: &[(&str, &str)]) -> Plugin {
    let edit = |text: String| edits.iter().fold(text, |text, (from, to)| text.replace(from, to));
    read(tree().into_iter().map(|(path, bytes)| (edit(path), edit(String::from_utf8(bytes).unwrap()).into())).collect())
}

fn after(edits: &[(&str, &str)]) -> Comparison {
    compare(Some(&edited(&[])), Some(&edited(edits)))
}

fn said(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| format!("{}: {}", change.effect, change.summary)).collect()
}

const NEW_DIGEST: (&str, &str) = ("sha256:1111", "sha256:2222");

#[test]
fn a_new_digest_with_its_recordings_is_routine() {
    let comparison = after(&[NEW_DIGEST, ("1.0.0", "1.1.0")]);
    let expected = [
        "code: pear's image moves from 1.0.0 to 1.1.0",
        r#"code: Recording up.json: /version is "1.1.0" (was "1.0.0")"#,
        "neutral: The version is 1.1.0 (was 1.0.0)",
        "neutral: Conformance recording fruit.serve@1/refuses.json names another image, and holds the same answer",
    ];
    assert_eq!(said(&comparison.changes), expected);
    assert!(comparison.is_routine() && comparison.has_new_image() && comparison.warnings.is_empty());

    let same_answers = after(&[NEW_DIGEST]).folded();
    assert_eq!(said(&same_answers)[1..], ["neutral: 2 recordings name another image, and hold the same answers"]);
}

#[test]
fn other_files_are_never_routine_by_accident() {
    let cases = [
        (("key = none", "key = any"), "code: pear's starting file pear.ini changes"),
        (("key = none", "\0"), "code: pear's starting file pear.ini changes, and is not text"),
        (("pear.ini", "init.sh"), "code: pear's starting file init.sh is moved here from config/pear/pear.ini"),
        (("port = ", "config_path = '/bin'\nport = "), "code: pear's starting files land in /bin (was /config)"),
        (("none", "{{ secret:k }}"), "widens: pear gets the undeclared value k in its starting file pear.ini"),
        (("scratch", "other"), "code: The Dockerfile changes"),
        (("0.16.0", "../x"), "unknown: Names no valid target in targets.toml"),
        (("401", "200"), "weakens: Conformance recording fruit.serve@1/refuses.json: status is 200 (was 401)"),
        (("conformance/", "elsewhere/"), "weakens: Conformance recording fruit.serve@1/refuses.json is removed"),
        ((r#""version""#, r#""status""#), "unknown: Recording up.json may be read two ways"),
        ((r#""version":"#, ""), "code: Recording up.json cannot be read"),
        (
            ("fixture = \"fixtures", "fixture = \"gone"),
            "unknown: Not everything was read: the recording `gone/up.json`",
        ),
        (("[plugin]", "[plugin"), "unknown: The manifest cannot be read, so it could mean anything"),
    ];
    for (edit, start) in cases {
        let comparison = after(&[edit]);
        assert!(said(&comparison.changes)[0].starts_with(start), "{start}: {:?}", said(&comparison.changes));
        assert!(!comparison.is_routine() && !comparison.has_new_image(), "{start}");
    }
}

#[test]
fn a_recording_gets_a_few_lines_however_much_differs() {
    let filled = |n: u8, status| {
        let body = format!(r#""json": [{}0], "status": {status}"#, format!("{n},").repeat(12_000));
        edited(&[(r#""status": 401, "json": {"status": "UP"}"#, &body)])
    };
    let expected = [
        "weakens: Conformance recording fruit.serve@1/refuses.json: status is 200 (was 401)",
        "code: Conformance recording fruit.serve@1/refuses.json differs in 12000 more places",
    ];
    assert_eq!(said(&compare(Some(&filled(1, 401)), Some(&filled(2, 200))).changes), expected);
}

#[test]
fn renames_are_followed_by_assertion_by_content_and_by_question() {
    let moved = ("up.json", "health.json");
    let (other_answer, other_id) = (("A fresh", "One fresh"), ("pear.serves", "pear.up"));
    for edits in
        [&[moved, other_answer][..], &[moved, other_id, ("/health\" }", "/x\" }")], &[moved, other_answer, other_id]]
    {
        let files = files(Some(&edited(&[])), Some(&edited(edits)));
        let file = files.iter().find(|file| file.path == "fixtures/health.json").unwrap();
        assert_eq!((file.status, file.path_before(), files.len()), (FileStatus::Renamed, RECORDING, tree().len()));
    }
}

#[test]
fn old_assertions_are_run_on_the_new_recordings() {
    for edits in [&[("UP", "DOWN")][..], &[("UP", "DOWN"), ("up.json", "down.json")]] {
        let warnings = after(edits).warnings;
        assert_eq!(codes(&warnings), ["old-assertion-fails"]);
        assert!(warnings[0].message.contains("`pear.serves`") && warnings[0].message.contains("DOWN"));
    }
    let failing = (r#"status = "UP""#, r#"status = "RIPE""#);
    let still_failing = compare(Some(&edited(&[failing])), Some(&edited(&[failing, ("UP", "DOWN")])));
    assert_eq!(still_failing.warnings, []);
}

#[test]
fn a_recording_that_still_describes_the_old_image_is_questioned() {
    let new_tag = ("tag = \"1.0.0", "tag = \"1.1.0");
    let stale = |edits: &[_]| {
        let warnings = after(&[&[NEW_DIGEST, new_tag], edits].concat()).warnings;
        warnings.into_iter().map(|warning| (warning.location().unwrap(), warning.message)).collect::<Vec<_>>()
    };
    let message = "it is said to be recorded from 1.1.0, but its answer still names the old image's 1.0.0";
    assert_eq!(stale(&[]), [("fixtures/up.json:5".to_owned(), message.to_owned())]);
    assert_eq!(stale(&[(r#": "1.0.0""#, r#": "1.1.0""#), ("A fresh", "A 1.0.0")]).len(), 2);
    for innocent in [r#": "21.0.0""#, r#": "10.1.0.0""#, r#": "1.1.0, since 1.0.0""#] {
        assert_eq!(stale(&[(r#": "1.0.0""#, innocent)]), [], "{innocent}");
    }
}

#[test]
fn a_timestamp_that_did_not_move_shows_that_nothing_was_recorded() {
    let doubts = |old: &str, new: &str| {
        let answering = |member| (r#""version": "1.0.0""#, member);
        codes(&compare(Some(&edited(&[answering(old)])), Some(&edited(&[NEW_DIGEST, answering(new)]))).warnings)
    };
    let stamps =
        [r#""at": "2026-03-04T05:06:07Z""#, r#""date": "Wed, 04 Mar 2026 05:06:07 GMT""#, r#""time": 1772600767"#];
    for stamp in stamps {
        assert_eq!(doubts(stamp, stamp), ["stale-recording"], "{stamp}");
    }
    assert!(doubts(stamps[0], r#""at": "2026-04-04T05:06:07Z""#).is_empty());
    for fixed in [r#""buildTime": "2026-03-04T05:06:07Z""#, r#""at": "2026-03-04T00:00:00Z""#, r#""size": 1772600767"#]
    {
        assert!(doubts(fixed, fixed).is_empty(), "{fixed}");
    }
}

#[test]
fn a_hash_of_a_secret_is_told_from_the_secret() {
    let declared = ("[[service]]", "[[secret]]\nid = 'password'\nof = 'pear'\nwhy = 'w'\n[[service]]");
    let [without, hashed, plain] =
        ["x", "{{secret:password|bcrypt}}", "{{secret:password}}"].map(|text| edited(&[declared, ("none", text)]));
    let first = |old, new| said(&compare(Some(old), Some(new)).changes).remove(0);
    assert_eq!(
        first(&without, &hashed),
        "widens: pear gets a bcrypt hash of the secret password in its starting file pear.ini"
    );
    assert_eq!(first(&hashed, &plain), "widens: pear gets the secret password in its starting file pear.ini");
}

#[test]
fn a_git_lfs_pointer_is_refused_as_one() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    for path in [RECORDING, STARTING, CONFORMANCE, MANIFEST_FILE] {
        let mut tree = tree();
        tree.push((path.to_owned(), pointer.clone().into()));
        let faults = read(tree).faults;
        assert_eq!((codes(&faults), faults[0].path.as_deref()), (vec!["lfs-pointer"], Some(path)));
    }
}

#[test]
fn a_folder_in_another_case_is_refused_where_some_disks_would_use_it() {
    for (folder, other) in [("config/pear", "config/Pear"), ("config/", "CONFIG/"), ("conformance", "Conformance")] {
        assert_eq!(codes(&edited(&[(folder, other)]).faults), ["path-clash"], "{other}");
    }
    assert!(edited(&[("Dockerfile", "dockerfile")]).unread_dockerfile.is_some());
    assert_eq!(edited(&[("config/pear", "Config/plum")]).faults, []);
}

#[test]
fn flows_name_their_source_route_and_status() {
    let manifest = |more: &str| {
        let recipe = "[[secret]]\nid = 'tv'\nof = 'sonarr'\n[[recipe]]\nid = 'r'\ninput = [{ name = 'pin', origin = 'operator' }]";
        let step = "[[recipe.step]]\ncall = { to = 'pear', body = '{{pin}}' }\ncapture = [{ name = 'tok' }]";
        format!("{more}\n{recipe}\n{step}\n")
    };
    let old = edited(&[("bind = \"loopback\"", &manifest("env.KEY = { secret = 'tv' }"))]);
    let pair = "[[recipe.pair]]\nvalue = 'tok'\nto = 'a.example'\nrelease = 'Backups'";
    let new = edited(&[
        ("bind = \"loopback\"", &(manifest("upstream.key = { secret = 'tv' }") + pair)),
        ("none", "{{secret:tv}}"),
    ]);

    let flows = compare(Some(&old), Some(&new)).flows;
    let drawn: Vec<_> = flows
        .iter()
        .map(|it| format!("{} {} > {} by {}", it.status, it.source.describe(&it.value), it.to, it.route))
        .collect();
    let expected = [
        "new tok (from pear) > a.example by recipe r",
        "new sonarr's credential tv > pear by upstream key",
        "new sonarr's credential tv > pear by config/pear/pear.ini",
        "kept the operator's pin > pear by recipe r",
        "gone sonarr's credential tv > pear by env KEY",
    ];
    assert_eq!(drawn, expected);
    assert_eq!((flows[0].outside, flows[0].sent, flows[0].release.as_deref()), (true, false, Some("Backups")));
    assert_eq!((flows[2].outside, flows[2].line), (false, 2));
}

#[test]
fn a_guard_on_a_value_is_a_flow_and_is_named() {
    let with_step = |step: &str| {
        let recipe = "[[recipe]]\nid = 'r'\ntitle = 't'\nwhy = 'w'\ninput = [{ name = 'pin', origin = 'operator' }]";
        edited(&[("[[service]]", &format!("{recipe}\n{step}\n[[service]]"))])
    };
    let call = "[[recipe.step]]\nid = 's'\ncall = { method = 'GET', to = 'a.example', path = '/' }";
    let guarded = format!("{call}\nwhen = {{ value = 'pin', equals = '1234' }}");
    let cases = [
        ("", "widens: Step r.s calls a new host, a.example: GET /, which tells it about the operator's pin"),
        (call, "widens: Step r.s tells a.example about the operator's pin: it runs only when that is \"1234\""),
    ];
    for (old, expected) in cases {
        let comparison = compare(Some(&with_step(old)), Some(&with_step(&guarded)));
        assert_eq!(said(&comparison.changes), [expected]);
        let [flow] = &comparison.flows[..] else { panic!("{:?}", comparison.flows) };
        assert_eq!((&*flow.value, &*flow.to, flow.status), ("pin", "a.example", FlowStatus::New));
        assert!(flow.guard && flow.outside && flow.sent);
    }
    let carried = compare(Some(&with_step(&guarded)), Some(&with_step(&guarded.replace("'/'", "'/?p={{pin}}'"))));
    assert_eq!((carried.flows[0].status, carried.flows[0].guard), (FlowStatus::New, false));
}

#[test]
fn a_new_plugin_shows_what_it_may_do_and_a_removal_is_one_line() {
    let plugin = edited(&[]);
    let expected = [
        "widens: Adds the plugin pear 1.0.0",
        "widens: Adds the service pear, running registry.example/orchard/pear",
        "widens: pear is unconfined: six kernel capabilities and a route out",
        "widens: pear runs as the image's own user, which may be root",
        "widens: pear opens port 8100 on loopback",
        "widens: Is installed in the forms: full",
        "code: The Dockerfile is new",
        "code: pear has 1 starting file: pear.ini",
    ];
    assert_eq!(said(&compare(None, Some(&plugin)).changes)[..expected.len()], expected);

    let removal = compare(Some(&plugin), None);
    assert_eq!(
        (said(&removal.changes), removal.is_routine()),
        (vec!["narrows: Removes the plugin pear".into()], false)
    );
    assert_eq!(compare(Some(&plugin), Some(&plugin)).worst(), None);
}

#[test]
fn changes_from_elsewhere_take_their_rank_or_the_lead() {
    let mut comparison = after(&[NEW_DIGEST, ("\"loopback\"", "\"lan\"")]);
    comparison.add(Change::new("README.md", "", Effect::Weakens, "Added"));
    comparison.lead_with(Change::new("plugins/pear.toml", "revision", Effect::Unknown, "Leads"));
    let effects: Vec<_> = comparison.changes.iter().take(4).map(|change| change.effect).collect();
    assert_eq!(effects, [Effect::Unknown, Effect::Widens, Effect::Weakens, Effect::Code]);
    assert_eq!(comparison.worst(), Some(Effect::Widens));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4 * crate::testing::seeded().cases, ..crate::testing::seeded() })]

    #[test]
    fn any_byte_change_to_a_tree_is_a_change_to_that_file(
        file: prop::sample::Index,
        at: prop::sample::Index,
        cut in 0usize..3,
        written in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b" \n\r\t#01a\"\\"[..])], 0..3),
    ) {
        let mut changed = tree();
        let (path, bytes) = file.get_mut(&mut changed);
        let (path, start) = (path.clone(), at.index(bytes.len() + 1));
        bytes.splice(start..bytes.len().min(start + cut), written);
        let differs = changed != tree();

        let (old, new) = (read(tree()), read(changed));
        for (old, new) in [(&old, &new), (&new, &old)] {
            let changes = compare(Some(old), Some(new)).changes;
            prop_assert_eq!(changes.iter().any(|change| change.file == path), differs);
            prop_assert!(changes.is_sorted_by_key(|change| change.effect));
        }
    }
}
