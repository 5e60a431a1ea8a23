use super::Demo;

#[test]
fn a_new_pins_form_starts_from_its_manifest_and_offers_only_what_the_rules_allow() {
    let demo = Demo::new();
    let catalogue = demo.workspace.work_tree().unwrap();
    let others = catalogue.bundle.pins().filter(|pin| pin.id.as_str() != "cellar");
    demo.commit_on("main", &[("bundle/bundle.toml", &catalogue.bundle.with_pins(others).unwrap())]);
    let mut tui = demo.open();
    tui.sized(100, 50).press("P").type_in("https://forge.example/orchard/plugin-cellar").sees("Pin cellar at");
    tui.sees("(•) assembled").lacks(") installed").sees("(•) media").lacks(") search").sees("[x] media.serve");
    tui.press("enter").sees("\"Last release\" needs a value").type_in("2026-02-03");
    tui.sees(r#"+ fills        = ["media.serve"]"#).press("y").sees("Wrote");
}

#[test]
fn a_form_comes_back_as_it_was_when_it_is_refused_or_its_preview_is_cancelled() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(100, 50).at("cellar").press("b backtab space tab ctrl-u").type_in("2999-01-01");
    tui.sees("bundle-future-release").sees("2999-01-01▏").sees("[ ] media.serve");
    tui.press("backtab space tab ctrl-u").type_in("2026-02-03").sees("y write the branch");
    tui.press("esc").sees("2026-02-03▏").lacks("bundle-future-release").press("esc").lacks("Pin cellar");

    for key in ["A", "P"] {
        tui.press(key).type_in("https://forge.example/orchard/plugin-absent").sees("plugin-absent▏").press("esc");
    }
}

#[test]
fn one_key_writes_the_branch_that_moves_the_target() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(100, 50).press("t").sees("from lemonfiber 0.16.0").type_in("latest").sees("latest▏");
    tui.press("ctrl-u").type_in("0.16.0").sees("0.16.0 already").press("ctrl-u").type_in("0.17.0");
    tui.sees(r#"+ lemonfiber = "0.17.0""#).sees("runs neither lemonfiber").press("y").sees("Wrote");
    assert!(tui.state.list.rows.iter().any(|row| row.item.proposal.files.contains_key("targets.toml")));
    tui.sees("new target");
}
