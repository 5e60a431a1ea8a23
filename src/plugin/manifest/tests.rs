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
    let manifest = parsed.model.unwrap();
    let service = manifest.service(None).unwrap();
    assert_eq!((service.bind, service.posture, service.takes_data), (Some(Bind::Loopback), Posture::Standard, false));
    assert!(manifest.service(Some("plum")).is_none() && manifest.wirings.is_empty());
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
