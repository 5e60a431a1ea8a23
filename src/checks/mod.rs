//! The built-in judge: pure functions from data to findings, one file a rule family.

pub mod bundle;
mod case;
mod context;
pub mod contract;
mod credentials;
pub mod expect;
mod hidden;
pub mod images;
pub mod proofs;
mod reach;
mod role;
mod schema;
mod stack;
mod syntax;
mod targets;
#[cfg(test)]
mod testing;
mod unreadable;

use self::case::{Case, Findings};
pub use self::context::{Context, PluginRole};
pub use self::contract::conformance::CONFORMANCE_NOT_JUDGED;
pub use self::credentials::LIVE_CREDENTIAL;
pub use self::expect::Fault;
pub use self::proofs::strength::WEAK_ASSERTION;
pub use self::proofs::{AssertionOutcome, Judged};
pub use self::schema::older::OLDER_SPELLING;
pub use self::schema::published::PublishedSchema;
pub use self::stack::Stack;
pub use self::targets::OTHER_TARGET;
use crate::finding::Finding;
use crate::plugin::Plugin;
use crate::plugin::document::Document;

/// Rules that read files and the raw document, and so hold for a manifest that does not fit the model.
const ON_THE_FILES: &[fn(&Plugin, &Context, &mut Findings)] = &[
    role::check,
    targets::check,
    unreadable::check,
    hidden::check,
    credentials::check,
    schema::fit::check,
    schema::services::check_companions,
    schema::contributions::check_required,
];

/// Rules that read the typed manifest.
const ON_THE_MODEL: &[fn(&Case, &mut Findings)] = &[
    schema::identities::check,
    schema::services::check,
    schema::references::check,
    schema::placeholders::check,
    schema::claims::check,
    schema::contributions::check,
    schema::assertions::check,
    schema::older::check,
    proofs::strength::check,
    contract::conformance::check,
    reach::check,
];

/// What a judge makes of one plugin.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// Proofs, then probes, then checks.
    pub assertions: Vec<Judged>,
    /// By stage, then worst first, then by file and line.
    pub findings: Vec<Finding>,
}

pub fn judge(plugin: &Plugin, context: &Context) -> Judgement {
    let mut found = Findings::default();
    found.extend(plugin.faults.iter().cloned());
    found.extend(plugin.document().and_then(Document::portability));
    ON_THE_FILES.iter().for_each(|family| family(plugin, context, &mut found));

    let mut assertions = Vec::new();
    if let Some(case) = Case::of(plugin, context) {
        ON_THE_MODEL.iter().for_each(|family| family(&case, &mut found));
        assertions = proofs::check(&case, &mut found);
    }
    Judgement { assertions, findings: found.ranked() }
}

#[cfg(test)]
mod tests;
