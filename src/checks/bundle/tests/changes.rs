use super::*;

fn changes(old: Option<Sample>, new: Option<Sample>) -> Vec<StackChange> {
    let [old, new] =
        [old, new].map(|side| side.map(|sample| (sample.plugin().manifest().unwrap().clone(), sample.pin)));
    let [old, new] = [&old, &new].map(|side| side.as_ref().map(|(manifest, pin)| (pin, manifest)));
    stack_changes(old, new, &bundle("", &[pear(), plum().placed(PinStage::Assembled, &["fruit.serve"])]))
}

fn said(old: Option<Sample>, new: Option<Sample>) -> Vec<String> {
    changes(old, new).iter().map(|change| format!("{:?}: {}", change.gives, change.summary)).collect()
}

#[test]
fn a_routine_move_changes_nothing_for_the_stack() {
    assert_eq!(changes(Some(pear()), Some(pear().edit("1.0.0", "1.1.0"))), []);
}

#[test]
fn each_change_is_said_in_both_directions() {
    let grown = pear().on_lan().with("publish = [{ port = 443 }]").edit("[\"full\"]", "['full', 'bare']");
    let grown = grown.with_service("pear-adapter", "1").placed(PinStage::Installed, &["fruit.serve", "fruit.count"]);
    let grown = grown.pinned(|pin| pin.profile = "hedge".to_owned());
    assert_eq!(
        said(Some(pear()), Some(grown.clone())),
        [
            "More: Takes host port 443 on the LAN",
            "More: Host port 8100 is on the LAN (was on loopback)",
            "More: Fills fruit.count by default",
            "More: Fills fruit.serve by default, as plum does",
            "More: Joins the form bare",
            "Other: Is installed by default, as a plugin (was assembled)",
            "Other: Runs in the profile hedge (was orchard)",
            "More: Builds a released image, so the pin becomes the train's to move",
        ]
    );
    assert_eq!(
        said(Some(grown), Some(pear())),
        [
            "Less: Frees host port 443",
            "Less: Host port 8100 is on loopback (was on the LAN)",
            "Less: No longer fills fruit.count; no other pin does",
            "Less: No longer fills fruit.serve; plum still does",
            "Less: Leaves the form bare",
            "Other: Is assembled into the stack (was installed)",
            "Other: Runs in the profile orchard (was hedge)",
            "Less: Builds no released image any more, so the pin moves by reviewed pull request",
        ]
    );
}

#[test]
fn joining_gives_more_and_leaving_gives_less() {
    let gives = |old, new| changes(old, new).iter().map(|change| change.gives).collect::<Vec<_>>();
    assert_eq!(gives(None, Some(pear())), [Gives::More; 4]);
    assert_eq!(gives(Some(pear()), None), [Gives::Less; 4]);
    assert_eq!(gives(Some(pear()), Some(pear().offered())), [Gives::Less]);

    let [change] = &changes(Some(pear().offered()), Some(pear()))[..] else { panic!("expected one change") };
    let values = (change.field, change.old.as_deref(), change.new.as_deref(), change.gives);
    assert_eq!(values, ("stage", Some("offered"), Some("assembled"), Gives::More));
}
