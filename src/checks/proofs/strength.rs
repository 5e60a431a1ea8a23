//! Assertions that hold without the service.

use crate::checks::case::{Case, Findings, quoted};
use crate::checks::expect::Answer;
use crate::plugin::recording::Response;

crate::rules! {
    pub WEAK_ASSERTION = Warning in Proofs, "weak-assertion",
        why: "A published port answers through a proxy, so an empty 200 does not show that the service is there.",
        fix: "Also assert something in the body that only this service would say.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let empty = Response { status: 200, ..Response::default() };
    let mut port_proxy = Answer::to_request(&empty);
    for assertion in case.assertions.iter().filter(|assertion| assertion.request.is_some()) {
        if assertion.expect.is_some_and(|expect| port_proxy.faults(expect).is_empty()) {
            let (kind, id) = (assertion.kind, quoted(&assertion.id));
            let message = format!("{kind} {id} would also pass on an empty 200 from a port proxy");
            found.add(&WEAK_ASSERTION, assertion.spot.key("expect"), message);
        }
    }
}
