//! Each change to an installed tool that makes it unmanaged.

use lfreview::catalogue::Target;
use lfreview::tools::{Input, Judge};

use super::*;
use crate::support::judge::{StandIn, release_server};

/// Shell commands, and the reason that they give rise to.
const ANY_TOOL: [(&str, &str); 18] = [
    ("mv $root kept; ln -s ~/kept $root", "its folder is a symbolic link"),
    ("mv $root/bin kept; ln -s ~/kept $root/bin", "its `bin` folder is a symbolic link"),
    ("mv $program kept; ln -s ~/kept $program", "its executable is a symbolic link"),
    ("mv $receipt kept; ln -s ~/kept $receipt", "its receipt is a symbolic link"),
    ("chmod g+w $root", "its folder is writable by others"),
    ("chmod o+w $root/bin", "its `bin` folder is writable by others"),
    ("chmod g+w $program", "its executable is writable by others"),
    ("chmod o+w $receipt", "its receipt is writable by others"),
    ("ln $program kept", "its executable is hard-linked"),
    ("ln $receipt kept", "its receipt is hard-linked"),
    ("rm -r $root; touch $root", "its folder is not a folder"),
    ("rm $program", "its executable is missing"),
    ("rm $program; mkdir $program", "its executable is not a regular file"),
    ("chmod a-x $program", "its executable has no permission to run"),
    ("rm $receipt", "its receipt is missing"),
    ("rm $receipt; mkfifo $receipt", "its receipt is not a regular file"),
    ("printf %1048576s >> $receipt", "its receipt is over 1 MiB"),
    ("echo junk >> $receipt", "its receipt is malformed"),
];

/// Expects each tampering to stop `launch` and a plain install, and a repair to undo it.
fn each_is_caught(home: &Home, tool: &Tool, receipt: &str, own: &[(&str, &str)], launch: impl Fn() -> Result<()>) {
    let root = home.toolbox().path(tool);
    let names = format!(
        r#"umask 022; root={}; program=$root/bin/{}; receipt=$root/{receipt}
        edit() {{ edited=$(sed "$1" $receipt); echo "$edited" > $receipt; }}"#,
        root.display(),
        tool.key(),
    );
    for (tampering, why) in ANY_TOOL.iter().chain(own) {
        launch().unwrap();
        home.shell(&format!("{names}; rm -rf kept; {tampering}"));
        let kept = home.shell("find kept* || true");

        assert_eq!(home.managed(tool), Managed::Unmanaged((*why).to_owned()), "{tampering}");
        for error in [launch().unwrap_err(), home.install(tool).unwrap_err()] {
            assert!(error.message.ends_with(why) && error.hint.unwrap().contains("repair"), "{tampering}");
        }
        home.toolbox().repair(tool, &Cancel::default()).unwrap();
        assert_eq!(home.shell("find kept* || true"), kept, "a repair removes nothing behind a link");
    }
    launch().unwrap();
}

#[test]
fn a_companion_cannot_run_until_it_is_repaired() {
    let home = Home::new();
    home.install(&jnv()).unwrap();
    Config::set_enabled(&home.dirs, "jnv", true).unwrap();
    let another = "its receipt does not name jnv 0.7.1 from the registry";
    let own = [
        ("edit 's/jnv 0.7.1/fig 0.7.1/'", another),
        ("edit 's/jnv 0.7.1/jnv 0.7.10/'", another),
        ("edit 's|(.*)|(path+file:///src/jnv)|'", another),
        ("edit 's|(.*)|(registry+https://forge.example/index)|'", another),
        (r#"edit 's/"jnv"/"fig"/'"#, "its receipt does not name `jnv`"),
        (r#"edit 's/"installs":{/&"fig 1.0.0 (x)":{"bins":["jnv"]},/'"#, "its receipt has a second claimant for `jnv`"),
    ];
    let launch = || home.toolbox().launch(companion("jnv"), &home.config(), &Input::Json("{}".into()));
    each_is_caught(&home, &jnv(), ".crates2.json", &own, launch);
}

#[test]
fn a_judge_already_in_use_is_verified_before_each_question() {
    let server = release_server(&[StandIn::new("0.16.0")]);
    let mut home = Home::new();
    home.variables.insert("LFREVIEW_RELEASES_URL", server.url().into());
    let target: Target = "0.16.0".parse().unwrap();
    let judge = Judge::install(&home.toolbox(), &target, &Cancel::default()).unwrap();
    let own = [
        ("echo 'exit 0' >> $program", "its executable is not the one that was installed"),
        ("edit 's/0.16.0/0.17.0/'", "its receipt names another build"),
    ];
    let pear = plugin("[plugin]\nid = 'pear'");
    each_is_caught(&home, &Tool::Judge(target), "receipt.json", &own, || judge.claims(&pear).map(drop));
}
