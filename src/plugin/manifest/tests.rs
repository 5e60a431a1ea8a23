use super::assertion::AssertionKind;
use super::service::{Bind, Posture};
use super::*;
use crate::testing::PEAR_MANIFEST;

fn pear_with(more: &str) -> Parsed {
    Parsed::read(format!("{PEAR_MANIFEST}{more}").as_bytes()).unwrap()
}

/// The line that the first appended line lands on.
fn next_line() -> u32 {
    u32::try_from(PEAR_MANIFEST.lines().count()).unwrap() + 1
}

#[test]
fn what_is_left_out_takes_its_default() {
    let parsed = pear_with("");
    assert!(parsed.unknown_keys.is_empty());
    let manifest = parsed.model.unwrap();
    let service = manifest.service(None).unwrap();
    assert_eq!((service.bind, service.posture, service.takes_data), (Some(Bind::Loopback), Posture::Standard, false));
    assert!(manifest.service(Some("plum")).is_none() && manifest.wirings.is_empty());
}

#[test]
fn unknown_keys_are_found_inside_every_spelling() {
    for (more, path) in [
        ("colour = 1", "service[0].colour"),
        ("env.A = { secret = 's', colour = 1 }", "service[0].env.A.colour"),
        ("env.A = { one_of = ['x', { values = [], needs = {}, colour = 1 }] }", "service[0].env.A.one_of[1].colour"),
        ("user_mode = { uid_env = 'U', gid_env = 'G', colour = 1 }", "service[0].user_mode.colour"),
        ("[wiring]\ncolour = 1", "wiring.colour"),
        ("[[wiring]]\n[[wiring]]\ncolour = 1", "wiring[1].colour"),
        ("[colour]", "colour"),
    ] {
        let parsed = pear_with(more);
        let last_line = next_line() + u32::try_from(more.lines().count()).unwrap() - 1;
        let unknown: Vec<_> = parsed.unknown_keys.iter().map(|key| (&*key.path, &*key.name, key.line)).collect();
        assert_eq!(unknown, [(path, "colour", last_line)]);
        assert!(parsed.model.is_ok(), "{more}");
    }
}

#[test]
fn only_the_first_unknown_keys_are_kept() {
    let many: String = (0..1000).map(|n| format!("k{n} = 1\n")).collect();
    assert_eq!(pear_with(&many).unknown_keys.len(), MOST_UNKNOWN_KEYS);
}

#[test]
fn a_mismatch_names_its_line() {
    for more in ["takes_data = 'yes'", "listens = 65536", "listens = 80.0", "env.A = 1.5", "env.A = [1]"] {
        assert_eq!(pear_with(more).model.unwrap_err().line, next_line(), "{more}");
    }
    assert_eq!(pear_with("[[wiring]]\n\nhostname = 1").model.unwrap_err().line, next_line() + 2);
    assert_eq!(pear_with("[service.env.A]\n\nsetting = 1").model.unwrap_err().line, next_line() + 2);
}

#[test]
fn an_unknown_word_does_not_stop_the_model() {
    assert_eq!(pear_with("posture = 'strict'").model.unwrap().services[0].posture, Posture::Unknown);
}

#[test]
fn assertions_are_proofs_then_probes_then_checks_each_with_its_service() {
    let parsed = pear_with(
        "provides = ['proxy.front']
         [[contribution]]\nat = 'doctor.remedy'\nid = 'pear:mend'
         [[contribution]]\nat = 'doctor.check'\nid = 'pear:ripe'\nservice = 'plum'
         [[claim]]\ncapability = 'proxy.front'\nprobe = [{ id = 'redirects', expect = {}, fixture = 'f' }]",
    );
    let manifest = parsed.model.unwrap();
    let assertions = manifest.assertions(&parsed.document);
    let seen: Vec<_> =
        assertions.iter().map(|row| (&*row.id, row.kind, row.service.is_some(), row.spot.line())).collect();
    let wanted = [
        ("pear.serves", AssertionKind::Proof, true, 13),
        ("proxy.front/redirects", AssertionKind::Probe, true, next_line() + 10),
        ("pear:ripe", AssertionKind::Check, false, next_line() + 4),
    ];
    assert_eq!(seen, wanted);
}
