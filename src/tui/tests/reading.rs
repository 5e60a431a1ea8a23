use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::{Demo, Driver};
use crate::tui::message::{Answer, Effect};

fn branches(demo: &Demo) -> Vec<String> {
    demo.workspace.checkout.repository().unwrap().branches().unwrap().into_iter().map(|branch| branch.name).collect()
}

fn listed(demo: &Demo, id: &str) -> String {
    demo.workspace.work_tree().unwrap().entry(id).unwrap().revision.short()
}

#[test]
fn a_routine_contribution_is_accepted_in_three_keys() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let proposed = tui.at("plum").state.list.current().unwrap().item.subject.to().unwrap();
    tui.press("enter a")
        .sees("Nobody has read the image")
        .lacks("not routine")
        .press("y")
        .sees("Merged chore/bump-plum into main");
    assert_eq!(listed(&demo, "plum"), proposed.short());
    tui.lacks(" plum ");
}

#[test]
fn nothing_happens_without_a_confirmation_or_a_pass() {
    let demo = Demo::new();
    let before = (branches(&demo), listed(&demo, "pear"), listed(&demo, "medlar"));
    let mut tui = demo.open();
    tui.at("pear").press("a n").at("fig").press("b esc");
    tui.at("medlar").press("a").sees("Not done").sees("medlar is refused").press("y");
    tui.press("b").sees("cannot be written").press("y");
    tui.at("press").press("b").sees("only the release train");
    assert_eq!((branches(&demo), listed(&demo, "pear"), listed(&demo, "medlar")), before);
}

#[test]
fn marks_survive_a_restart_and_lift_the_warning() {
    let demo = Demo::new();
    demo.open()
        .at("pear")
        .press("a")
        .sees("not marked 5 changed files")
        .press("esc 2 space space")
        .sees("2 of 5 files read");
    let mut tui = demo.open();
    tui.at("pear").sees("2 of 5 files read").press("enter space space space space").sees("Every changed file is read");
    tui.press("a").lacks("not marked").press("esc 2 space").sees("4 of 5 files read");
}

#[test]
fn the_log_chooses_the_revision() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("fig").press("6 j j");
    let chosen = tui.state.pane.rows[2].line.text[..7].to_owned();
    tui.press("enter").sees(&format!("→ {chosen}")).press("ctrl-r").sees(&format!("→ {chosen}")).press("b y");
    assert!(branches(&demo).contains(&format!("chore/bump-fig-{chosen}")));
}

#[test]
fn a_revision_that_was_only_browsed_gives_the_row_back() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let revision = |tui: &mut Driver<'_>| tui.state.list.current().unwrap().item.subject.to();
    let head = revision(tui.at("fig"));
    assert_ne!(revision(tui.press("6 j enter 6 j enter")), head);
    assert_eq!(revision(tui.press("esc")), head);
}

#[test]
fn routine_items_are_bumped_in_one_branch() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear").press("space").sees("Only a routine row").press("*").sees("2 selected").press("b y").sees("Wrote");
    let written: Vec<_> = branches(&demo).into_iter().filter(|name| name.contains("2-plugins")).collect();
    assert_eq!(written.len(), 1);
    let repository = demo.workspace.checkout.repository().unwrap();
    let commit = repository.objects().commit(repository.local_tip(&written[0]).unwrap()).unwrap();
    assert!(commit.message.contains("\nSpec: F5-R1, REPO-R91\n"), "{}", commit.message);
    tui.at("fig").press("enter G").sees("comes with cellar");
}

#[test]
fn a_pin_takes_its_last_release_from_the_form() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(100, 50)
        .at("cellar")
        .press("b ctrl-u")
        .type_in("2026-02-03")
        .sees(r#"+ last_release = "2026-02-03""#)
        .press("y a y");
    assert_eq!(demo.workspace.work_tree().unwrap().pin("cellar").unwrap().last_release.to_string(), "2026-02-03");
}

#[test]
fn a_plugin_is_opened_removed_and_added_again() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.press("O").type_in("dates").sees("Did you mean `date`?").press("backspace enter").sees("outside the plugin");
    tui.press("D y").sees("Wrote chore/remove-date");
    tui.press("/").type_in("remove-date").press("a y esc");
    assert!(demo.workspace.work_tree().unwrap().entry("date").is_none());
    tui.press("A")
        .type_in("git@forge.example:orchard/plugin-date")
        .sees("Write it as https://forge.example/orchard/plugin-date");
    tui.press("ctrl-u")
        .type_in("https://forge.example/orchard/plugin-date")
        .sees("What it runs")
        .press("b y")
        .sees("Wrote feat/add-date");
}

#[test]
fn a_skipped_revision_stays_hidden() {
    let demo = Demo::new();
    demo.open().at("fig").press("s j").lacks(" fig ");
    demo.open().lacks(" fig ").sees("1 skipped").press("S").at("fig").sees("skipped").press("s S").sees(" fig ");
}

#[test]
fn the_queue_is_filtered_and_ordered() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let ids = |tui: &Driver<'_>| {
        tui.state
            .list
            .shown
            .iter()
            .map(|&index| tui.state.list.rows[index].key.subject.id.clone())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(ids(tui.press("o")), "pear quince yew sloe sieve medlar plum damson fig press cellar");
    assert_eq!(ids(tui.press("o /").type_in("BUMP refused")), "medlar sloe");
}

#[test]
fn a_finding_jumps_to_its_line() {
    let demo = Demo::new();
    let mut tui = demo.open();
    assert!(tui.at("sloe").press("enter j enter").cursor_line().contains("artwork.example.net"));
    assert!(tui.press("esc").at("sieve").press("enter j j enter").cursor_line().contains("collector.example.org"));
}

#[test]
fn next_change_reads_on_through_every_file() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("plum");
    let mut paths = Vec::new();
    while !tui.press("n").screen().contains("That was the last change") {
        paths.push(tui.state.pane.file_key().unwrap().path.rsplit('/').next().unwrap().to_owned());
    }
    paths.dedup();
    assert_eq!(paths, ["plugin.toml", "guarded.json", "health.json", "samples.json", "plum.toml"]);
}

#[test]
fn a_search_opens_hidden_lines_and_goes_round() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear").press("2").lacks("schema_version").press("/").type_in("SCHEMA_version");
    assert!(tui.cursor_line().contains("schema_version"));
    assert!(tui.press("/").type_in("loopback").cursor_line().contains("-bind"));
    let lines = ["/", "n", "n", "N"]
        .map(|key| if key == "/" { tui.press(key).type_in("sync.example") } else { tui.press(key) }.cursor_line());
    assert!(lines[0] != lines[1] && lines[0] == lines[2] && lines[1] == lines[3], "{lines:#?}");
    tui.press("/").type_in("absent").sees("Not found: absent");
}

#[test]
fn context_expands_and_a_line_is_copied() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear")
        .press("2 y g enter")
        .sees("schema_version")
        .sees("unchanged lines")
        .press("e")
        .lacks("unchanged lines");
    assert!(matches!(&tui.held[..], [(_, Effect::Copy(line))] if line == r#"bind          = "lan""#));
}

#[test]
fn the_mouse_chooses_items_tabs_and_files() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let mut click = |text: &str| {
        let screen = tui.sized(140, 30).screen();
        let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        let column = line[..line.find(text).unwrap()].chars().count() as u16;
        let mouse = MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column,
            row: row as u16,
            modifiers: KeyModifiers::NONE,
        };
        let message = tui.screen_map.message_for(mouse).unwrap();
        tui.send(message);
        tui.work();
    };
    ["plum", "3 Recordings", "samples.json"].into_iter().for_each(&mut click);
    assert_eq!(tui.state.pane.file_key().unwrap().path, "recordings/plum/samples.json");
}

#[test]
fn a_worker_that_panics_fails_only_its_own_review() {
    let demo = Demo::new();
    let mut tui = demo.starting();
    let job_id = tui.state.list.current().unwrap().job_id.unwrap();
    let answers = std::sync::Mutex::new(Vec::<Answer>::new());
    let send = |answer| answers.lock().unwrap().push(answer);
    super::Job { workspace: &demo.workspace, cancel: &Default::default(), send: &send }
        .guard(|| panic!("oh \x1b[2J no"));
    tui.answer(job_id, answers.into_inner().unwrap().remove(0));
    tui.sees(r"a worker panicked: oh \u{1b}[2J no").at("plum").sees("Routine");
}

#[test]
fn a_key_typed_hard_on_the_heels_of_escape_is_not_lost() {
    let demo = Demo::new();
    demo.open().at("pear").press("a alt-2").lacks("y confirm").sees("plugin.toml");
}

#[test]
fn every_file_is_reached_where_the_plugin_and_the_contribution_share_a_path() {
    let demo = Demo::new();
    let shared = ["config/sieve/sieve.ini", "plugin.toml", "zzz.txt"];
    demo.commit_on("chore/tune-sieve", &shared.map(|path| (path, "the catalogue's own\n")));
    let mut tui = demo.open();
    let count = tui.at("sieve").state.list.current().unwrap().documents.len();
    let mut visited = std::collections::HashSet::new();
    for _ in 0..count {
        let key = tui.press("]").state.pane.file_key().unwrap().clone();
        let is_the_contributions = key.in_catalogue && shared.contains(&key.path.as_str());
        assert_eq!(tui.screen().contains("+the catalogue's own"), is_the_contributions, "{key:?}");
        visited.insert(key);
    }
    assert_eq!(visited.len(), count);
    assert_eq!(visited.iter().filter(|key| key.path == shared[0]).count(), 2);
}
