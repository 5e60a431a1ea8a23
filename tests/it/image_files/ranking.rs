//! What a reviewer is shown first, and what is folded.

use std::cmp::Ordering;

use lfreview::image::files::{FileComparison, PackageChange};
use lfreview::image::{RunConfig, package_version};
use tar::EntryType;

use super::{Images, compare, lines};
use crate::support::layer::Layer;

fn packages(comparison: &FileComparison) -> Vec<String> {
    comparison.packages.iter().map(PackageChange::summary).collect()
}

fn categories(comparison: &FileComparison) -> Vec<String> {
    comparison.files.iter().map(|file| format!("{:?} {}", file.category, file.path)).collect()
}

#[test]
fn the_dangerous_comes_first_and_the_noise_is_folded() {
    let certificate = |body: &str| pem::encode(&pem::Pem::new("CERTIFICATE", body));
    let old = Layer::default()
        .file_with_mode("app/server", 0o755, "\0one")
        .file_with_mode("app/worker", 0o755, "\0one")
        .file("app/index.html", "one")
        .file("app/logo.png", "\0")
        .file("app/__pycache__/main.cpython-312.pyc", "\0one")
        .file_with_mode("bin/ping", 0o755, "\0")
        .file("etc/app.conf", "one")
        .file("etc/passwd", "root:x:0:0::/:/bin/sh\napp:x:1000:1000::/:/bin/false\n")
        .file("etc/shadow", "app:!:20001:0:::::\n")
        .file("etc/ssl/certs/ca-certificates.crt", certificate("known"))
        .file("var/cache/index", "one");
    // Permitted bits 1 and 3, which make a newline byte, and bit 13.
    let capabilities = [1, 0, 0, 2, 0x0a, 0x20, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let new = Layer::default()
        .dated(1)
        .file_with_mode("app/server", 0o755, "\0two")
        .file_with_mode("app/worker", 0o755, "\0two")
        .file("app/index.html", "two")
        .file("app/logo.png", "\0")
        .file("app/__pycache__/main.cpython-312.pyc", "\0two")
        .pax(&[("SCHILY.xattr.security.capability", &capabilities)])
        .file_with_mode("bin/ping", 0o755, "\0")
        .member(EntryType::Char, b"app/memory", 0o666, "", b"")
        .file("etc/app.conf", "two")
        .file("etc/ld.so.preload", "/x.so")
        .file("etc/passwd", "root:x:0:0::/:/bin/sh\napp:x:1000:1000::/:/bin/sh\nsync:x:0:0::/:/bin/sh\n")
        .file("etc/shadow", "app:!:20008:0:::::\n")
        .file("etc/ssl/certs/ca-certificates.crt", certificate("known") + &certificate("other"))
        .file("var/cache/index", "two")
        .file_with_mode("var/cache/miner", 0o755, "\0")
        .file_with_mode("var/cache/shell", 0o4755, "\0");
    let run = RunConfig { cmd: vec!["./server --serve".into()], working_dir: "/app".into(), ..RunConfig::default() };
    let comparison = Images { run, ..Images::of(&[&old.gzip()], &[&new.zstd()]) }.compare().unwrap();
    assert_eq!(
        lines(&comparison),
        [
            "Privilege /app/memory gains character device 1:1; is new: a device",
            "Privilege /bin/ping gains cap_dac_override, cap_fowner, cap_net_raw; its extended attributes change",
            "Privilege /var/cache/shell gains setuid root; is new: an executable of 1 B",
            "Accounts /etc/passwd changes, 71 B (was 52 B); adds sync (user id 0); alters app",
            "Authorities /etc/ssl/certs/ca-certificates.crt changes, 132 B (was 66 B); adds 1 certificate",
            "StartUp /app/server changes, 4 B",
            "StartUp /etc/ld.so.preload is new: a file of 5 B",
            "NewExecutable /var/cache/miner is new: an executable of 1 B",
            "Program /app/worker changes, 4 B",
            "Settings /etc/app.conf changes, 3 B",
            "Other /app/index.html changes, 3 B",
            "Cache /app/__pycache__/main.cpython-312.pyc changes, 4 B",
            "Cache /var/cache/index changes, 3 B",
        ]
    );
    assert_eq!(comparison.only_timestamps, 2, "the logo, and the day in the shadow file");
}

#[test]
fn a_new_password_is_not_taken_for_a_date() {
    let [old, new] = ["app:!:20001:\n", "app::20008:\n"].map(|line| Layer::default().file("etc/shadow", line));
    assert_eq!(lines(&compare(old, new).unwrap()), ["Accounts /etc/shadow changes, 12 B (was 13 B); alters app"]);
}

#[test]
fn an_upgrade_folds_its_own_files_and_no_others() {
    let debian = |version: &str, more: &str| {
        let status = format!("Package: tools\nStatus: install ok installed\nVersion: {version}\n\n{more}");
        Layer::default()
            .file("var/lib/dpkg/status", status)
            .file("var/lib/dpkg/info/tools:amd64.list", "/.\n/bin/ls\n/bin/su\n/bin/cat\n/bin/find\n")
            .file_with_mode("usr/bin/ls", 0o755, version)
            .file_with_mode("usr/bin/cat", 0o755, version)
            .file_with_mode("usr/bin/su", 0o4755, version)
    };
    let old = debian("1.9-1", "Package: ssl\nVersion: 3.1\n\nPackage: gone\nVersion: 1\n");
    let others = "Package: ssl\nVersion: 3.1~rc1\n\nPackage: gone\nStatus: deinstall ok config-files\nVersion: 1\n\n\
        Package: netcat\nVersion: 1.10\n";
    let new = debian("1.10-1", others)
        .file_with_mode("usr/bin/find", 0o4755, "")
        .file("var/lib/dpkg/info/netcat.list", "/usr/bin/nc\n")
        .file_with_mode("usr/bin/nc", 0o755, "");
    let afterwards = Layer::default().file_with_mode("usr/bin/cat", 0o755, "not the package's");
    let comparison = Images::of(&[&old.gzip()], &[&new.gzip(), &afterwards.gzip()]).compare().unwrap();
    assert_eq!(
        packages(&comparison),
        [
            "netcat 1.10 is added",
            "ssl falls back to 3.1~rc1 (was 3.1)",
            "gone 1 is removed",
            "tools moves from 1.9-1 to 1.10-1",
        ]
    );
    assert_eq!(
        categories(&comparison),
        [
            "Privilege /usr/bin/find",
            "NewExecutable /usr/bin/nc",
            "Program /usr/bin/cat",
            "Packaged /usr/bin/ls",
            "Packaged /usr/bin/su",
            "Packaged /var/lib/dpkg/info/netcat.list",
            "Cache /var/lib/dpkg/status",
        ]
    );
}

#[test]
fn alpine_and_distroless_records_are_read_too() {
    let [old, new] = ["1.2.5_rc1-r0", "1.2.5-r0"].map(|version| {
        let apk =
            format!("C:Q1\nP:musl\nV:{version}\nF:lib\nR:ld-musl.so.1\n\nP:busybox\nV:1.37-r0\nF:bin\nR:busybox\n");
        Layer::default()
            .file("lib/apk/db/installed", apk)
            .file_with_mode("lib/ld-musl.so.1", 0o755, version)
            .file_with_mode("bin/busybox", 0o755, version)
            .file("var/lib/dpkg/status.d/tzdata", format!("Package: tzdata\nVersion: {version}\n"))
            .file("var/lib/dpkg/status.d/tzdata.md5sums", "00ff  usr/share/zoneinfo/UTC\n")
            .file("usr/share/zoneinfo/UTC", version)
    });
    let comparison = compare(old, new).unwrap();
    let moves = ["musl moves from 1.2.5_rc1-r0 to 1.2.5-r0", "tzdata moves from 1.2.5_rc1-r0 to 1.2.5-r0"];
    assert_eq!(packages(&comparison), moves);
    let shown = ["Program /bin/busybox", "Packaged /lib/ld-musl.so.1", "Packaged /usr/share/zoneinfo/UTC"];
    assert_eq!(categories(&comparison)[..3], shown);
}

#[test]
fn package_versions_sort_as_their_managers_sort_them() {
    let rising =
        ["1.0~~", "1.0~rc1", "1.0", "1.0-1", "1.0-1+deb12u1", "1.0-2", "1.0a", "1.0+b1", "1.2", "1.10", "1:0.1"];
    for (place, earlier) in rising.iter().enumerate() {
        for (other_place, other) in rising.iter().enumerate() {
            assert_eq!(package_version::compare(earlier, other), place.cmp(&other_place), "{earlier} {other}");
        }
    }
    assert_eq!(package_version::compare("0:1.01", "1.1"), Ordering::Equal);
}
