//! Installing the judge from a release.

use std::sync::mpsc;

use lfreview::catalogue::Target;
use lfreview::finding::Outcome;
use lfreview::tools::Judge;
use tar::EntryType::{Regular, Symlink};

use super::*;
use crate::support::http::{Response, Server};
use crate::support::judge::{StandIn, archive, member, published, serve_files};

fn target() -> Target {
    "0.16.0".parse().unwrap()
}

fn home_using(server: &Server) -> Home {
    let mut home = Home::new();
    home.variables.insert("LFREVIEW_RELEASES_URL", format!("{}/", server.url()).into());
    home
}

#[test]
fn only_the_named_member_is_installed_and_it_is_downloaded_once() {
    let script = StandIn::new("0.16.0").script();
    let release = archive(&[("lemonfiber", Regular, "decoy"), (&member(), Regular, &script), ("bin/x", Regular, "")]);
    let server = serve_files(published("0.16.0", release).into());
    let home = home_using(&server);
    assert!(Judge::installed(&home.toolbox(), &target()).unwrap().is_none());

    Judge::install(&home.toolbox(), &target(), &Cancel::default()).unwrap();
    drop(server);
    Judge::install(&home.toolbox(), &target(), &Cancel::default()).unwrap();

    let files = home.shell("cd data/lfreview/tools/lemonfiber-0.16.0; find . -type f | sort");
    assert_eq!(files, "./bin/lemonfiber\n./receipt.json");
    assert_eq!(Judge::installed(&home.toolbox(), &target()).unwrap().unwrap().version().unwrap(), "0.16.0");
    assert_eq!(home.status(&Tool::Judge(target())), Status { managed: Managed::Yes, enabled: true, running: false });
}

#[test]
fn a_bad_release_installs_nothing() {
    let release = |archive| Vec::from(published("0.16.0", archive));
    let good = StandIn::new("0.16.0").archive();
    let with_checksum = |checksum: Vec<u8>| {
        let [archive, (path, _)] = published("0.16.0", good.clone());
        vec![archive, (path, checksum)]
    };
    for (files, why) in [
        (Vec::new(), "answered 404"),
        (with_checksum("0".repeat(64).into()), "does not have its published SHA-256"),
        (with_checksum(Vec::new()), "does not have its published SHA-256"),
        (with_checksum(vec![b' '; 2 << 20]), "is over the limit of 1 MiB"),
        (release(b"<html>".into()), "is unusable"),
        (release(good[..good.len() / 2].into()), "is unusable"),
        (release(archive(&[("lemonfiber", Regular, "")])), "holds no regular file"),
        (release(archive(&[(&member(), Symlink, "")])), "holds no regular file"),
        (release(StandIn::new("0.16.1").archive()), "its --version says `lemonfiber 0.16.1`"),
        (release(archive(&[(&member(), Regular, "#!/bin/sh\necho other 0.16.0")])), "says `other 0.16.0`"),
    ] {
        let server = serve_files(files);
        let home = home_using(&server);
        let error = home.install(&Tool::Judge(target())).unwrap_err();
        assert!(error.message.contains(why) && error.outcome == Outcome::Undecided, "{why}: {error}");
        assert!(!home.toolbox().path(&Tool::Judge(target())).exists());
    }
}

#[test]
fn a_silent_server_does_not_hold_up_a_cancel() {
    let cancel = Cancel::default();
    let (release_server, held) = mpsc::channel::<()>();
    let (held, canceller) = (std::sync::Mutex::new(held), cancel.clone());
    let server = Server::start(move |_| {
        canceller.cancel();
        let _ = held.lock().unwrap().recv();
        Response::new(503, "")
    });
    let error = home_using(&server).toolbox().install(&Tool::Judge(target()), &cancel).unwrap_err();
    assert!(error.message.ends_with("it was cancelled"), "{error}");
    drop(release_server);
}
