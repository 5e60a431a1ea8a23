//! Asking the judge.

use std::thread;

use lfreview::checks::AssertionOutcome;
use lfreview::finding::{Outcome, Stage};
use lfreview::tools::{Claims, Conformance, Judge, Report};

use super::*;
use crate::support::judge::{Answer, StandIn};

const PEAR: &str = r#"
[plugin]
id = "pear"
[[contribution]]
at = "doctor.check"
id = "pear.disk"
[[contribution]]
at = "doctor.remedy"
id = "pear.free-space"
[[claim]]
capability = "fruit.serve"
[[claim.probe]]
id = "lists"
[[proof]]
id = "pear.serves"
fixture = "up.json"
[requires]
capabilities = ["service.add"]
"#;

fn judge(home: &Home, stand_in: &StandIn) -> Judge {
    Judge::at(&home.toolbox(), &stand_in.write_into(&home.path(""))).unwrap()
}

fn claims(answer: Answer) -> Result<Claims> {
    judge(&Home::new(), &StandIn::new("0.16.0").answering(answer)).claims(&plugin(PEAR))
}

fn report(claims: Result<Claims>) -> Report {
    match claims {
        Ok(Claims::Report(report)) => report,
        other => panic!("{other:?}"),
    }
}

fn script(commands: &str) -> Answer {
    Answer::Script(commands.to_owned())
}

#[test]
fn passes_failures_and_refusals_are_read() {
    let home = Home::new();
    let judge = judge(&home, &StandIn::new("0.16.0").answering_for("plum", Answer::Fail));
    for (id, verdict) in [("pear", AssertionOutcome::Passed), ("plum", AssertionOutcome::Failed)] {
        let assertions = report(judge.claims(&plugin(&PEAR.replacen("pear", id, 1)))).assertions;
        let outcomes: Vec<_> = assertions.iter().map(|row| (row.id.as_str(), row.outcome)).collect();
        assert_eq!(outcomes, ["pear.serves", "fruit.serve/lists", "pear.disk"].map(|id| (id, verdict)));
    }
    let not_offered = "service.add is not something this build offers a plugin";
    for (location, message, class) in
        [("requires.capabilities", not_offered, (Stage::Schema, true)), ("recipe r", "it's far", (Stage::Reach, false))]
    {
        let refusal = report(claims(Answer::Refuse { location, message })).refusals.remove(0);
        assert_eq!((refusal.message.as_str(), (refusal.stage, refusal.tolerated)), (message, class));
    }
}

#[test]
fn an_unreadable_manifest_is_told_by_its_cause_sanitised_and_without_the_scratch_folder() {
    for (answer, cause) in [
        (Answer::SchemaInvalid, "the plugin manifest does not conform to the published schema: plugin: no id"),
        (script(r#"echo 'a log line' >&2; unreadable "no plugin.toml at $folder""#), "no plugin.toml at ."),
        (script(r"unreadable 'the plugin manifest has \u202e\u001b[2J'"), r"the plugin manifest has \u{202e}\u{1b}[2J"),
        // Older builds answer in prose.
        (
            script(r"printf 'the plugin\n  manifest could not be parsed: \033[2J' >&2; exit 1"),
            r"the plugin manifest could not be parsed: \u{1b}[2J",
        ),
    ] {
        assert_eq!(claims(answer), Ok(Claims::Unreadable(cause.to_owned())));
    }
}

#[test]
fn a_fault_of_the_build_or_the_machine_is_not_the_plugins() {
    let prose = script("echo 'the pinned stack description could not be read: it could not be parsed' >&2; exit 1");
    for (answer, ending) in [
        (Answer::BrokenBuild, ": the pinned stack description could not be read: it could not be parsed (PLUGIN-2)"),
        (script("unreadable 'plugin.toml could not be read: Input/output error'"), "Input/output error (PLUGIN-2)"),
        (prose, "it could not be parsed"),
    ] {
        let error = claims(answer).unwrap_err();
        assert!(error.outcome == Outcome::Undecided && error.message.ends_with(ending), "{error}");
    }
}

#[test]
fn anything_else_is_undecided() {
    for (answer, why) in [
        (Answer::Crash, "signal: 9"),
        (Answer::Flood, "it printed more than 64 MiB"),
        (script("true"), "exit status: 0"),
        (script("echo passed"), "malformed"),
        (script("report passed; report passed"), "trailing characters"),
        (script("report passed | head -c 80"), "malformed"),
        (script("report passed; exit 2"), "exit status: 2"),
        (script("echo out of memory >&2; exit 1"), "out of memory"),
        (script("echo cannot load libschema.so >&2; exit 1"), "libschema.so"),
        (script("echo the plugin manifest could not be parsed >&2; exit 101"), "exit status: 101"),
    ] {
        let error = claims(answer).unwrap_err();
        assert!(error.outcome == Outcome::Undecided && error.message.contains(why), "{why}: {error}");
    }
}

#[test]
fn a_judge_that_hangs_meets_its_deadline_or_is_stopped() {
    let home = Home::new();
    let mut hurried = home.toolbox();
    hurried.deadlines.answer = Duration::from_millis(100);
    let path = StandIn::new("0.16.0").answering(Answer::Hang).write_into(&home.path("hangs"));
    let error = Judge::at(&hurried, &path).unwrap().claims(&plugin(PEAR)).unwrap_err();
    assert!(error.message.ends_with("it took longer than 100ms"), "{error}");

    let judge = judge(&home, &StandIn::new("0.16.0").answering(script("echo $$ > ~/pid; sleep 600")));
    thread::scope(|scope| {
        let question = scope.spawn(|| judge.claims(&plugin(PEAR)));
        let pid = home.awaited("pid");
        judge.stop();
        assert!(question.join().unwrap().unwrap_err().message.ends_with("it was cancelled"));
        assert_ends(&pid);
    });
}

#[test]
fn it_sees_the_plugins_data_and_no_secret() {
    let home = Home::new();
    let look = script(r#"env > ~/env; echo "$folder" > ~/folder; ls -A "$folder" > ~/files; report passed"#);
    report(judge(&home, &StandIn::new("0.16.0").answering(look)).claims(&plugin(PEAR)));
    assert_eq!(home.read("files"), "plugin.toml\ntargets.toml\nup.json\n");
    home.assert_no_secret_in("env");
    assert!(!Path::new(&home.awaited("folder")).exists());
}

#[test]
fn plugins_are_judged_at_once_and_the_schema_is_asked_for_once() {
    let home = Home::new();
    let meet = script("touch ~/here-$id; while set -- ~/here-*; [ $# -lt 8 ]; do sleep 0.02; done; report passed");
    let judge = judge(&home, &StandIn::new("0.16.0").answering(meet).logging_to(&home.path("log")));
    thread::scope(|scope| {
        for number in 0..8 {
            let judge = &judge;
            scope.spawn(move || {
                assert_eq!(judge.schema().unwrap(), "{\"type\":\"object\"}\n");
                let report = report(judge.claims(&plugin(&PEAR.replace("pear", &format!("pear{number}")))));
                assert_eq!(report.assertions[0].id, format!("pear{number}.serves"));
            });
        }
    });
    assert_eq!(home.read("log").matches("plugin schema").count(), 1);
}

#[test]
fn a_schema_that_is_not_a_json_object_is_undecided() {
    for schema in ["", "usage: lemonfiber", "[1]"] {
        assert!(judge(&Home::new(), &StandIn::new("0.16.0").with_schema(schema)).schema().is_err(), "{schema}");
    }
}

#[test]
fn conformance_is_asked_only_of_a_build_and_a_plugin_that_have_it() {
    let speaker = plugin(&format!("{PEAR}[[service]]\nspeaks = ['fruit.serve@1']"));
    let case = r#"{"contract":"fruit.serve@1","case":"lists","recording":"a.json","verdict":{"outcome":"failed","faults":["no pears"]}}"#;
    let failing = format!(r#"echo '{{"id":"pear","refusals":[],"cases":[{case}],"conforms":false}}'; exit 1"#);
    let conform = |stand_in: StandIn, plugin| judge(&Home::new(), &stand_in).conform(plugin);
    let (older, newer) = (StandIn::new("0.16.0"), StandIn::new("0.18.0").with_conform(&failing));

    let silent = plugin(PEAR);
    assert_eq!(conform(newer.clone(), &silent), Ok(Conformance::NothingSpoken));
    assert_eq!(conform(older.clone(), &speaker), Ok(Conformance::Unsupported));
    assert!(conform(older.with_conform("exit 101"), &speaker).is_err());
    let Ok(Conformance::Report { cases, .. }) = conform(newer, &speaker) else { panic!("no report") };
    assert_eq!(
        (cases[0].case.as_str(), cases[0].outcome, cases[0].detail.as_str()),
        ("lists", AssertionOutcome::Failed, "no pears")
    );
}

#[test]
fn a_case_with_no_recording_names_the_file_and_the_other_cases_are_kept() {
    let mut speaker = plugin(&format!("{PEAR}[[service]]\nspeaks = ['fruit.serve@1']"));
    speaker.files.insert("conformance/fruit.serve@1/lists.json".to_owned(), speaker.files["up.json"].clone());
    let stand_in = StandIn::new("0.18.0").with_conform("conformance fruit.serve@1 counts lists");
    let Ok(Conformance::Report { cases, .. }) = judge(&Home::new(), &stand_in).conform(&speaker) else {
        panic!("no report")
    };
    let verdicts: Vec<_> = cases.iter().map(|case| (case.outcome, case.detail.as_str())).collect();
    let missing = "its recording `conformance/fruit.serve@1/counts.json` is missing";
    assert_eq!(verdicts, [(AssertionOutcome::Unproven, missing), (AssertionOutcome::Passed, "")]);
}

#[test]
fn a_reader_is_an_executable_file_and_is_not_looked_up() {
    let home = Home::new();
    StandIn::new("0.16.0").write_into(&home.path("bin"));
    for path in ["lemonfiber".into(), home.path("bin"), home.path("tool")] {
        assert!(Judge::at(&home.toolbox(), &path).is_err(), "{}", path.display());
    }
}
