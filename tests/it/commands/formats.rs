//! What people and the Actions runner read.

use insta::assert_snapshot;

use super::*;

const CI: &str = "--ci --judge built-in";

/// The name of each command that a runner would obey, in either of the forms that it reads.
fn commands(ran: &Ran) -> Vec<&str> {
    let lines = ran.stdout.lines().chain(ran.stderr.lines());
    let harmless = |line: &&str| assert!(!line.contains("##[") && !line.contains(char::is_control), "{line:?}");
    let commands = lines.inspect(harmless).filter_map(|line| line.trim_start().strip_prefix("::"));
    commands.map(|command| command.split([' ', ':']).next().unwrap()).collect()
}

#[test]
fn the_demo_reads_well_in_each_format() {
    let world = World::demo();
    let printed = |line: &str, code| world.run(&args(line)).exits(code).stdout;
    let change = |branch, format, code| printed(&format!("{CI} --base main --head {branch} --format {format}"), code);
    assert_snapshot!("list", printed("list", 0));
    assert_snapshot!("diff", printed("diff plum", 0));
    assert_snapshot!("refused", change("chore/bump-sloe", "human", 1));
    assert_snapshot!("refused_in_actions", change("chore/bump-sloe", "github", 1));
    assert_snapshot!("widening_summary", change("chore/bump-pear", "markdown", 0));
    assert_snapshot!("whole_summary", printed(&format!("{CI} --format markdown"), 0));
}

#[test]
fn in_actions_the_log_is_annotated_and_the_summary_is_the_markdown() {
    let mut world = World::demo();
    world.set_env([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "../summary")]);
    let line = format!("{CI} --base main --head chore/bump-sloe");
    world.run(&args(&line)).exits(1).says("::error file=plugins/sloe.toml,line=6,");
    assert_eq!(world.catalogue.read("../summary"), world.run(&args(&format!("{line} --format markdown"))).stdout);
}

#[test]
fn a_run_that_stops_early_still_reports_in_each_format() {
    let mut world = World::new();
    let stopped = world.ci(&args("--base absent"), 2);
    assert_eq!((stopped.get("judge"), &stopped["subjects"]), (Some(&Value::Null), &json!([])));
    assert_eq!(world.json(&args("list -C absent"), 2)["complete"], false);

    world.set_env([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "../summary")]);
    world.run(&args("--ci --base absent")).exits(2).says("::error title=lfreview%3A stopped::`absent` is not a commit");
    assert!(world.catalogue.read("../summary").contains("is not a commit"));

    world.set_env([("GITHUB_STEP_SUMMARY", "../absent/summary")]);
    world.catalogue.write("plugins/notes.txt", "mine");
    world.run(&["--ci"]).exits(1).says("could not write to GITHUB_STEP_SUMMARY");
}

#[test]
fn an_escape_sequence_in_a_title_a_file_name_or_a_parse_error_is_shown_as_text() {
    let (mut world, hosted, _) = pulls::hosted();
    let (number, head) = hosted.open("odd", |clone| {
        clone.write("plugins/a\x1b[2J.toml", "").write("plugins/fig.toml", "\x1b]0;owned\x07 = 1");
    });
    hosted.github.state().pull(number).title = "Bump\x1b[2J\n::error::\u{202e}".into();
    // Otherwise escape sequences are stripped on their way into a pipe, which would hide one that got through.
    world.set_env([("CLICOLOR_FORCE", "1")]);
    for (line, code) in [("list".to_owned(), 0), (format!("{CI} --base main --head {head}"), 1)] {
        let ran = world.run(&args(&line)).exits(code).says(r"a\u{1b}[2J");
        assert!(!["\x1b[2J", "\x1b]", "\x07", "\u{202e}"].iter().any(|raw| ran.stdout.contains(raw)), "{ran:?}");
    }
    world.run(&["list"]).says(r"Bump\u{1b}[2J\n::error::\u{202e}");
    assert_eq!(world.json(&["list"], 0)["items"][0]["pull"]["title"], hosted.github.pull(number).title);
}

#[test]
fn no_file_name_or_message_becomes_a_workflow_command() {
    let world = World::new();
    let hostile = "x\n::add-mask::a\r::stop-commands::b ##[add-mask]c%0A::add-mask::d,line=9";
    let recording = json!(hostile).to_string();
    let pear = world.plugin("pear").edit("fixtures/up.json", "\"UP\"", &recording).commit("Record again");
    world.catalogue.branch("odd", |catalogue| {
        catalogue.write("plugins/pear.toml", entry("pear", &pear));
        catalogue.write(&format!("plugins/{hostile}.toml"), "").write(hostile, "");
    });
    for format in ["github", "human", "markdown", "json"] {
        let ran = world.run(&args(&format!("{CI} --base main --head odd --format {format}"))).exits(1).says("add-mask");
        let ours: &[&str] = if format == "github" { &["group", "endgroup", "error", "warning", "notice"] } else { &[] };
        assert!(commands(&ran).iter().all(|command| ours.contains(command)), "{ran:#?}");
        let unknown = world.run(&["--ci", "--only", hostile, "--format", format]).exits(1);
        assert_eq!(commands(&unknown), Vec::from_iter((format == "github").then_some("error")));
    }
}

#[test]
fn thirty_errors_and_a_huge_summary_are_ranked_and_cut_and_say_so() {
    let mut world = World::new();
    world.set_env([("GITHUB_STEP_SUMMARY", "../summary")]);
    let keys: String = (0..60).map(|key| format!("{}{key} = 1\n", "k".repeat(5000))).collect();
    for id in (0..30).map(|number| format!("p{number}")) {
        world.catalogue.write(&format!("plugins/{id}.toml"), entry(&id, "short") + &keys);
    }
    // The runner's limit is on the whole file, and an earlier command has used most of it.
    world.catalogue.write("../summary", "a".repeat(1000 * 1000));
    let ran = world.run(&args(&format!("{CI} --format github"))).exits(1).says("more are not shown here");
    assert_eq!(commands(&ran).iter().filter(|command| **command == "error").count(), 10);
    assert!(ran.stdout.lines().all(|line| !line.starts_with("::") || line.len() < 4096));
    let summary = world.catalogue.read("../summary");
    assert!(summary.len() < 1 << 20 && summary.contains("30 refused") && summary.contains("Cut for size"));
}

#[test]
fn a_refusal_leads_with_what_to_fix_and_quotes_links_and_reproduces_it() {
    let world = World::demo();
    let line = format!("{CI} --base main --head chore/bump-medlar --format markdown");
    let report = world.run(&args(&line)).exits(1).stdout;
    assert_snapshot!("refused_summary", report);
    let (open, folded) = report.split_once("<details>").unwrap();
    assert!(open.contains("/plugin.toml#L") && open.contains("lfreview check https://"), "{open}");
    // The failing proof, the old proof and the recording's change have one cause.
    assert!(!report.contains("old-assertion-fails") && open.contains("The old recording had"), "{report}");
    assert!(folded.contains("no signature on"), "{folded}");
}

#[test]
fn a_minor_warning_from_before_the_change_folds_and_a_rollback_is_told_once() {
    let world = World::new();
    let origin = world.plugin("pear");
    let old_manifest = format!("#:schema https://forge.example/old.json\n{MANIFEST}");
    let first = origin.write("plugin.toml", &old_manifest).commit("Name a schema");
    let second = origin.write("plugin.toml", old_manifest.replace("1.0.0", "1.0.1")).commit("Release");
    world.catalogue.write("plugins/pear.toml", entry("pear", &first)).commit("feat: add pear");

    let bump = world.run(&args("diff pear")).exits(0).says("1 minor warning that it had already");
    assert!(!bump.stdout.contains("Write `#:schema"), "{}", bump.stdout);
    world.run(&args(CI)).exits(0).says("Write `#:schema");

    let rollback = world.run(&["diff", "pear", "--from", &second, "--to", &first]).exits(0).stdout;
    assert_eq!(rollback.to_lowercase().matches("rollback: ").count(), 1, "{rollback}");
}
