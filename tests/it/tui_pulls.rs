//! Triage of pull requests in the workstation, against a stand-in for GitHub.

use lfreview::catalogue::Commit;

use crate::support::git::Repo;
use crate::support::github::{GitHub, Kind, Pull, error};
use crate::support::world::{World, entry};

struct Scene {
    world: World,
    github: GitHub,
    pear: Repo,
    remote: Repo,
}

impl Scene {
    fn new() -> Self {
        let mut world = World::new();
        let (pear, github, remote) = (world.registered("pear"), GitHub::start(), Repo(world.path("remote.git")));
        world.catalogue.git(&["clone", "-q", "--bare", ".", remote.0.to_str().unwrap()]);
        world.catalogue.git(&["remote", "add", "origin", remote.0.to_str().unwrap()]);
        github.state().git_dir = Some(remote.0.clone());
        world.set_env(github.env("reviewer"));
        Self { world, github, pear, remote }
    }

    fn with_a_routine_pull() -> Self {
        let scene = Self::new();
        scene.pear.edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
        scene.propose();
        scene
    }

    /// Puts the head of pull request 1 at a bump to pear's newest commit, with a pass from CI.
    fn propose(&self) -> Commit {
        self.propose_with(&[])
    }

    /// The same, with these other entries too.
    fn propose_with(&self, others: &[(&str, String)]) -> Commit {
        let fork = Repo(self.world.path("fork"));
        if !fork.0.exists() {
            self.remote.git(&["clone", "-q", ".", fork.0.to_str().unwrap()]);
        }
        for (id, revision) in others {
            fork.write(&format!("plugins/{id}.toml"), entry(id, revision));
        }
        let head = fork
            .write("plugins/pear.toml", entry("pear", &self.pear.rev("main")))
            .commit("chore: bump pear")
            .parse()
            .unwrap();
        fork.git(&["push", "-q", "origin", "HEAD:refs/pull/1/head"]);
        let pull = Pull {
            title: "Bump \x1b[2Jpear".into(),
            body: "<!-- Say why -->\n\nIt is ripe.".into(),
            fork: true,
            ..Pull::new("bump", head)
        };
        self.github.state().pulls.insert(1, pull);
        self.github.judge(head, "success");
        head
    }
}

#[test]
fn a_pull_requests_row_has_its_title_and_author_at_eighty_columns() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&[]);
    tui.sees("CI ✓").resize(80, 24).until("the row", |screen| {
        let has_all =
            |row: String| ["pear", "routine", "#1", "contributor", "Bump "].iter().all(|text| row.contains(text));
        screen.rows(0, 80).any(has_all) && screen.cell(3, 79).unwrap().contents() == "┃"
    });
}

#[test]
fn a_pull_request_is_read_approved_and_merged() {
    let scene = Scene::new();
    scene.pear.edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
    let head = scene.propose();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees(r"#1 Bump \u{1b}[2Jpear")
        .sees("by contributor")
        .sees("CI: ")
        .sees("no signature on")
        .sees("It is ripe.")
        .rests();
    tui.press("a").sees("the pinned judge in CI").press("y").sees("Approved and merged #1");

    let pull = scene.github.pull(1);
    assert_eq!(pull.reviews[0]["commit_id"], head.to_string());
    assert_eq!(pull.merge.unwrap()["sha"], head.to_string());
}

#[test]
fn a_commit_that_arrives_after_reading_withholds_the_approval_and_is_shown_by_itself() {
    let scene = Scene::new();
    scene.pear.edit("plugin.toml", "1.0.0", "1.0.1").write("config/pear/a.ini", "a = 1\n").commit("Release");
    let read = scene.propose();
    let mut tui = scene.world.tui(&["open", "#1"]);
    tui.sees("0 of 2 files read")
        .rests()
        .press("4")
        .sees("+a = 1")
        .press(" ")
        .sees("+version")
        .press(" ")
        .sees("2 of 2 files read");
    tui.press("a").sees("y confirm");

    scene.pear.edit("plugin.toml", "loopback", "lan").commit("Listen wider");
    scene.propose();
    tui.press("y")
        .sees("Not done")
        .press("n")
        .sees(&format!("New since you read {}", read.short()))
        .sees("1 of 2 files read");
    let screen = tui.rests().screen();
    let new_part = screen.split("New since").nth(1).unwrap().split("Widens").next().unwrap();
    assert!(new_part.contains("listens on the LAN") && !new_part.contains("a.ini"), "{screen}");
    let pull = scene.github.pull(1);
    assert!(pull.reviews.is_empty() && pull.merge.is_none());
}

#[test]
fn changes_are_asked_for_with_a_drafted_comment_that_can_be_edited() {
    let mut scene = Scene::new();
    scene.pear.edit("fixtures/up.json", "UP", "DOWN").commit("Break");
    let head = scene.propose();
    scene.world.set_env([("GH_ENTERPRISE_TOKEN", "hush"), ("GITHUB_ENTERPRISE_TOKEN", "hush")]);
    scene.world.set_env([("EDITOR", "echo \"No hurry.$GH_TOKEN$GH_ENTERPRISE_TOKEN$GITHUB_ENTERPRISE_TOKEN\" >>")]);
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Refused")
        .rests()
        .press("c")
        .sees("Before this can be merged")
        .press("e")
        .sees("No hurry.")
        .press("y")
        .sees("Asked for changes on #1");

    let review = &scene.github.pull(1).reviews[0];
    let body = review["body"].as_str().unwrap();
    assert_eq!([&review["event"], &review["commit_id"]], ["REQUEST_CHANGES", &head.to_string()]);
    assert!(body.contains("pear.serves") && body.trim_end().ends_with("No hurry."), "{body}");
}

#[test]
fn the_approval_and_the_title_can_be_edited_and_an_approval_need_not_merge() {
    let mut scene = Scene::with_a_routine_pull();
    scene.world.set_env([("EDITOR", "echo Lovely. >")]);
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine")
        .rests()
        .press("VFine by me.\r")
        .sees("y send")
        .press("y")
        .sees("did not merge")
        .sees("approved ·");
    assert_eq!(scene.github.pull(1).merge, None);

    tui.rests()
        .press("a")
        .sees("y confirm")
        .press("t\x15chore: my own title\r")
        .sees("y confirm")
        .sees("✓ chore: my own title");
    tui.press("e").sees("Lovely.").press("y").sees("Approved and merged #1");
    let pull = scene.github.pull(1);
    let bodies: Vec<_> = pull.reviews.iter().map(|review| review["body"].as_str().unwrap()).collect();
    assert_eq!(bodies, ["Fine by me.", "Lovely."].map(|words| format!("{words}\n\nRead at {}.", pull.head)));
    assert_eq!(pull.merge.unwrap()["commit_title"], "chore: my own title (#1)");
}

#[test]
fn a_merge_waits_for_its_checks_unless_it_is_called_off() {
    let scene = Scene::with_a_routine_pull();
    let head = scene.github.pull(1).head;
    scene.github.state().statuses.push((head, "pending"));
    let mut tui = scene.world.tui(&[]);
    tui.sees("Waiting on CI").sees("Routine").rests().press("a").sees("still running").press("w").sees("merging ·");
    tui.rests().press("a").sees("will not be merged").press("a").sees("y confirm").press("w").sees("merging ·").rests();
    assert!(scene.github.pull(1).reviews.is_empty());
    scene.github.state().statuses[0].1 = "success";
    tui.press("\x1b[I").sees("Approved and merged #1");
}

#[test]
fn a_merge_that_is_called_off_while_it_is_being_tried_does_not_happen() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").sees("CI: ").rests().press("a").sees("y confirm");
    let (resume, paused) = std::sync::mpsc::channel();
    scene.github.before("/reviews", move |_| paused.recv().unwrap());
    tui.press("y").sees("ccepting").press("a").sees("will not be merged");
    resume.send(()).unwrap();
    // Quitting waits for the attempt to end.
    tui.press("q").exit_code();
    let pull = scene.github.pull(1);
    assert!(pull.reviews.is_empty() && pull.merge.is_none());
}

#[test]
fn a_comment_that_arrives_after_selecting_keeps_a_pull_request_out_of_the_batch() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&[]);
    tui.sees("Routine").sees("CI ✓").rests().press("*").sees("1 selected");
    scene.github.state().pull(1).add("orchard", Kind::Comment, "Please hold this.");
    tui.press("\x1b[I").sees("commented").rests().press("a").sees("#1 is left out: it has a comment");
    tui.press("y").rests();
    assert_eq!(scene.github.pull(1).merge, None);
}

#[test]
fn a_pull_request_that_is_aimed_at_another_branch_is_not_approved() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("VFine by me.\r").sees("y send");
    scene.github.state().pull(1).base = "stable".into();
    tui.press("y").sees("would merge into stable");
    assert!(scene.github.pull(1).reviews.is_empty());
}

#[test]
fn an_approval_without_a_merge_needs_the_pinned_judges_pass_too() {
    let scene = Scene::with_a_routine_pull();
    scene.github.state().workflow_runs[0]["conclusion"] = "failure".into();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("VFine by me.\r").sees("y send").press("y").sees("needs a pass from the pinned");
    assert!(scene.github.pull(1).reviews.is_empty());
}

#[test]
fn a_closed_pull_request_stays_out_of_the_queue_while_the_forge_is_asked_again() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&[]);
    tui.sees("Routine").rests().press("XNo thanks.\r").sees("y send");
    let ((asked, is_asked), (resume, paused)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    scene.github.before("pulls?", move |_| asked.send(()).map(|()| paused.recv().unwrap()).unwrap());
    tui.press("y").sees("Closed #1");
    is_asked.recv().unwrap();
    // A frame that was drawn after the refresh began.
    tui.press("?").sees("Keys").press("?").until("the queue", |screen| !screen.contents().contains("Keys"));
    assert!(!tui.screen().contains("#1 "), "{}", tui.screen());
    resume.send(()).unwrap();
}

#[test]
fn a_note_that_is_made_while_a_review_is_on_its_way_is_kept() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("mFirst thought.\r").sees("Noted").press("c").sees("y send");
    let (resume, paused) = std::sync::mpsc::channel();
    scene.github.before("POST /repos", move |_| paused.recv().unwrap());
    tui.press("y").sees("elling the forge").press("mSecond thought.\r").sees("Noted");
    resume.send(()).unwrap();
    tui.sees("Asked for changes on #1").rests().press("c").sees("Second thought.");
}

#[test]
fn regaining_focus_asks_conditionally_and_draws_only_news() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&[]);
    let drawn = tui.sees("Routine").sees("CI ✓").rests().output().len();
    scene.github.take_statuses();
    // The second look shows that the first has ended.
    for _ in 0..2 {
        let (asked, was_asked) = std::sync::mpsc::channel();
        scene.github.before("/pulls?", move |_| asked.send(()).unwrap());
        tui.press("\x1b[I");
        was_asked.recv().unwrap();
    }
    assert!(scene.github.take_statuses().iter().all(|status| *status == 304));
    assert_eq!(tui.output().len(), drawn);
    scene.github.state().pull(1).add_review("orchard", "CHANGES_REQUESTED", "Not yet.");
    tui.press("\x1b[I").sees("Waiting on the author").sees("orchard asked for changes");
}

#[test]
fn what_the_editor_saved_survives_a_crash() {
    let mut scene = Scene::with_a_routine_pull();
    scene.world.set_env([("EDITOR", "f() { echo Hard-won words. >> \"$1\"; kill -9 $PPID; }; f")]);
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("c").sees("y send").press("e").exit_code();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("unsent notes").rests().press("c").sees("Hard-won words.").press("C").sees("Sent your notes on #1");
    assert_eq!(scene.github.pull(1).reviews[0]["event"], "COMMENT");
}

#[test]
fn closing_takes_a_reason() {
    let scene = Scene::new();
    scene.pear.commit("Nothing");
    scene.propose();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.rests().press("X\r").sees("owed a reason").press("Superseded.\r").sees("y send").press("y").sees("Closed #1");
    let pull = scene.github.pull(1);
    assert_eq!((pull.open, pull.comments), (false, vec!["Superseded.".to_owned()]));
}

#[test]
fn a_bump_is_written_pushed_and_opened_from_its_preview() {
    let scene = Scene::new();
    scene.pear.edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
    let mut tui = scene.world.tui(&[]);
    tui.sees("Routine").rests().press("b").sees("push and open a PR").press("p").sees("its pull request is").sees("#1");
    assert_eq!(scene.remote.rev(&scene.github.pull(1).branch), scene.github.pull(1).head.to_string());
}

#[test]
fn a_plugin_that_joins_a_routine_bump_leads_its_summary_and_its_preview() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests();
    let head = scene.propose_with(&[("plum", scene.world.plugin("plum").rev("main"))]);
    scene.github.state().statuses.push((head, "failure"));
    tui.press("\x12").sees("It has new changes to plum").sees("Accepted together with").sees("Adds the plugin plum");
    let screen = tui.rests().press("a").sees("CI has failed").sees("y confirm").screen();
    let preview = screen.split("CI has failed").nth(1).unwrap();
    assert!(
        preview.find("Passes, but is not routine").unwrap() < preview.find("Routine: it passes").unwrap(),
        "{screen}"
    );
}

#[test]
fn an_edited_comment_outlives_a_failure_and_a_new_head_is_judged_afresh() {
    let mut scene = Scene::with_a_routine_pull();
    scene.world.set_env([("EDITOR", "echo No hurry. >>")]);
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("c").sees("y send").press("e").sees("No hurry.");
    scene.pear.edit("plugin.toml", "loopback", "lan").commit("Listen wider");
    scene.propose();
    tui.press("y").sees("Not done").press("n").sees("Passes, but is not routine").rests();
    tui.press("c").sees("No hurry.").press("y").sees("Asked for changes on #1");
}

#[test]
fn a_verdict_that_the_last_look_overturns_is_not_left_on_screen() {
    let scene = Scene::with_a_routine_pull();
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("a").sees("y confirm");
    scene.pear.git(&["commit", "-q", "--amend", "-m", "Rewritten"]);
    tui.press("y").sees("Not done").press("n").sees("1 refused");
    scene.github.state().pull(1).open = false;
    tui.rests().press("\x12").sees("#1 has left the queue");
}

#[test]
fn quitting_during_a_merge_waits_and_tells_how_it_ended() {
    let scene = Scene::with_a_routine_pull();
    let (resume, paused) = std::sync::mpsc::channel();
    scene.github.before("POST /repos", move |_| paused.recv().unwrap());
    scene.github.answer_once("PUT", error(405, "Pull Request is not mergeable"));
    let mut tui = scene.world.tui(&["open", "1"]);
    tui.sees("Routine").rests().press("a").sees("y confirm").press("y").sees("ccepting");
    tui.press("q").is_restored().sees("Still accepting");
    resume.send(()).unwrap();
    assert_ne!(tui.sees("not mergeable").exit_code(), 0);
}
