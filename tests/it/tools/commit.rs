//! Building the judge from a commit, with the real git and cargo.

use lfreview::catalogue::Target;
use lfreview::catalogue::target::CORE_ORIGIN;
use lfreview::finding::Outcome;
use lfreview::tools::Judge;

use super::*;

/// A core whose version number comes from a submodule's submodule, and its name from its own cargo configuration.
/// `main` has moved on from the tag `pinned`, and the branch `stray` was never merged.
const CORE: &str = r#"
git config --global user.name lfreview; git config --global user.email tests@forge.example
git config --global protocol.allow never; git config --global protocol.file.allow always
start() { git init -qb main ~/$1; cd ~/$1; }
save() { git add -A; git commit -qm "$1"; }

start inner; printf 0.3.0 > version; save inner
start outer; git submodule -q add ~/inner inner; save outer
start core; git submodule -q add ~/outer outer
mkdir src .cargo
printf '[package]\nname = "lemonfiber"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n' > Cargo.toml
printf '[profile.dist]\ninherits = "dev"\ndebug = false\n' >> Cargo.toml
printf 'version = 4\n\n[[package]]\nname = "lemonfiber"\nversion = "0.1.0"\n' > Cargo.lock
printf '[env]\nNAME = "lemonfiber"\n' > .cargo/config.toml
echo 'fn main() { println!("{} {}", env!("NAME"), include_str!("../outer/inner/version")) }' > src/main.rs
save pinned; git tag pinned
git switch -qc stray; touch stray; save stray; git tag -am annotated annotated pinned
git switch -q main; printf '[toolchain]\nchannel = "1.2.3"\n' > rust-toolchain.toml; echo broken > src/main.rs; save later
"#;

fn home_with_core() -> Home {
    let mut home = Home::new();
    home.shell(CORE);
    let rewrite = format!("url.{}.insteadOf", home.path("core").display());
    home.variables.extend([
        ("GIT_CONFIG_COUNT", "2".into()),
        ("GIT_CONFIG_KEY_0", "http.extraHeader".into()),
        ("GIT_CONFIG_VALUE_0", "Authorization: hunter2".into()),
        ("GIT_CONFIG_KEY_1", rewrite.into()),
        ("GIT_CONFIG_VALUE_1", CORE_ORIGIN.into()),
    ]);
    home
}

fn target(home: &Home, revision: &str) -> Target {
    home.shell(&format!("git -C core rev-parse {revision}")).parse().unwrap()
}

#[test]
fn a_commit_on_main_is_built_with_its_submodules_and_no_outside_configuration() {
    let mut home = home_with_core();
    home.use_real_cargo("");
    home.write("data/.cargo/config.toml", "[build]\nrustc = '/nonexistent'\n");

    let judge = Judge::install(&home.toolbox(), &target(&home, "pinned"), &Cancel::default()).unwrap();

    assert_eq!(judge.version().unwrap(), "0.3.0");
    assert_eq!(home.shell("find data/lfreview -name Cargo.toml"), "");
}

#[test]
fn the_build_is_on_the_commits_own_toolchain_and_no_step_sees_a_secret() {
    let mut home = home_with_core();
    home.variables.insert("RUSTUP_TOOLCHAIN", "the-catalogues".into());
    let git = home.shell("command -v git");
    write_executable(&home.path("bin/git"), &format!("#!/bin/sh\nenv > ~/git-env; exec {git} \"$@\""));
    home.cargo("env > ~/cargo-env; echo 'error: it does not compile' >&2; exit 101");

    let error = home.install(&Tool::Judge(target(&home, "main"))).unwrap_err();

    assert!(error.message.ends_with("error: it does not compile"), "{error}");
    assert!(home.read("cargo-env").contains("RUSTUP_TOOLCHAIN=1.2.3\n"));
    home.assert_no_secret_in("cargo-env");
    home.assert_no_secret_in("git-env");
}

#[test]
fn what_main_does_not_hold_is_refused_before_anything_is_built() {
    let home = home_with_core();
    home.cargo("touch ~/built");
    for revision in ["stray", "annotated", "main^{tree}", &"1".repeat(40)] {
        let error = home.install(&Tool::Judge(target(&home, revision))).unwrap_err();
        assert!(error.outcome == Outcome::Refused && error.message.contains("`main` does not hold"), "{error}");
    }
    assert!(!home.path("built").exists());
}

#[test]
fn a_core_that_cannot_be_reached_decides_nothing() {
    let home = home_with_core();
    let pinned = Tool::Judge(target(&home, "pinned"));
    home.shell("mv core gone");
    assert_eq!(home.install(&pinned).unwrap_err().outcome, Outcome::Undecided);
}
