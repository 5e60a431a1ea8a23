use super::Demo;

const ORIGIN: &str = ".git/demo-origins/plugin-fig";

fn tidied(manifest: &str) -> String {
    manifest.lines().map(|line| format!("  {line}  # tidied\n")).collect()
}

/// fig's next commit respaces and comments every line of its manifest, and quietly makes these edits.
fn fig_reformatted(edits: &[(&str, &str)]) -> Demo {
    let demo = Demo::new();
    let mut manifest = include_str!("../../../assets/demo/plugins/fig/4/plugin.toml").to_owned();
    for (old, new) in edits {
        assert!(manifest.contains(old));
        manifest = manifest.replace(old, new);
    }
    demo.commit_at_origin(ORIGIN, &[("plugin.toml", &tidied(&manifest))]);
    demo
}

#[test]
fn a_diff_opens_on_the_one_line_that_matters_with_its_effect_and_sentence() {
    let demo = fig_reformatted(&[("\"loopback\"", "\"lan\"")]);
    let mut tui = demo.open();
    let line = tui.sized(200, 30).at("fig").press("2").lacks("Queue").cursor_line();
    assert!(line.starts_with("┃▌▲") && line.contains("\"lan\"") && line.contains("listens on the LAN"), "{line}");
    let line = tui.sized(60, 30).sees("└ fig listens on the LAN").cursor_line();
    assert!(line.starts_with("┃▌▲"), "{line}");
}

#[test]
fn one_key_hides_layout_and_comments_and_says_how_much() {
    let demo = fig_reformatted(&[("\"loopback\"", "\"lan\"")]);
    let mut tui = demo.open();
    let screen =
        tui.at("fig").press("2 i").sees("lines differ only in layout or comments").sees("\"loopback\"").screen();
    assert!(screen.contains("\"lan\"  # tidied") && !screen.contains("criticality"), "{screen}");
    tui.press("g enter").sees("schema_version").press("i").lacks("differ only in");
    tui.press("esc").at("sieve").press("4 i").sees("layout and comments are shown: they may matter");
}

#[test]
fn a_change_of_layout_alone_never_shows_as_no_change() {
    let demo = Demo::new();
    let manifest = include_str!("../../../assets/demo/plugins/date/1/plugin.toml").replace("\n[", "\n# tidied\n[");
    demo.commit_at_origin(".git/demo-origins/plugin-date", &[("plugin.toml", &manifest)]);
    demo.open().at("date").press("2 i").lacks("# tidied").sees("lines differ only in layout or comments");
}

#[test]
fn next_change_visits_the_worst_first_and_previous_retraces_it() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let mut stops = vec![tui.at("pear").press("2").cursor_line()];
    while tui.press("n").state.pane.file_key().unwrap().path == "plugin.toml" {
        stops.push(tui.cursor_line());
    }
    let mut signs: Vec<char> = stops.iter().map(|line| line.chars().nth(2).unwrap()).collect();
    signs.dedup();
    assert_eq!(signs[..2], ['▲', '▼'], "{stops:#?}");
    assert!(!signs[2..].contains(&'▲') && stops.iter().any(|line| line.contains("+version")), "{stops:#?}");
    for stop in stops.iter().rev() {
        assert_eq!(&tui.press("N").cursor_line(), stop);
    }
}

#[test]
fn a_long_json_value_is_shown_once_and_laid_out() {
    let demo = Demo::new();
    let path = "recordings/fig/health.json";
    let mut recording: serde_json::Value =
        serde_json::from_str(include_str!("../../../assets/demo/plugins/fig/1/recordings/fig/health.json")).unwrap();
    recording["response"]["json"]["owner"] =
        serde_json::json!({"name": "somebody with a long name", "roles": ["admin"]});
    demo.commit_at_origin(ORIGIN, &[(path, &recording.to_string())]);
    let mut tui = demo.open();
    tui.sized(100, 40).at("fig").press("3");
    while tui.state.pane.file_key().unwrap().path != path {
        tui.press("]");
    }
    let screen = tui.sees("/owner is new:").sees(r#"+   "name": "somebody with a long name","#).screen();
    assert_eq!(screen.matches("somebody").count(), 1, "{screen}");
}
