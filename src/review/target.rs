//! Whether a target may judge the catalogue, and what moving to one would break.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Audit, JudgeName, Listed, Proposal, Snapshot, SubjectKey, SubjectKind, Workspace};
use crate::catalogue::target::CORE_ORIGIN;
use crate::catalogue::{Commit, PluginId, TARGETS_FILE, Target};
use crate::error::{Error, RUN_ONLINE, Result};
use crate::finding::{Finding, Outcome};
use crate::git::origins::{Mirror, Origins};
use crate::tools::Judge;

crate::rules! {
    TARGET_OFF_MAIN = Error in Catalogue, "target-off-main",
        why: "The target is built and run, so it must be code that lemonfiber's maintainers merged.",
        fix: "Name a release, or a commit on the core's `main`.";
}

/// What moving the target would do to the plugins that are listed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Consequences {
    /// `None` for a commit, and where it could not be found out.
    pub release_exists: Option<bool>,
    pub flips: Vec<Flip>,
    /// Pins proved on a commit of the core that the new target lacks.
    pub pins_ahead: Vec<PinAhead>,
    /// What could not be found out.
    pub unknown: Vec<Error>,
}

/// A plugin whose verdict differs under the new target.
#[derive(Clone, Debug, Serialize)]
pub struct Flip {
    #[serde(flatten)]
    pub key: SubjectKey,
    pub from: Outcome,
    pub to: Outcome,
    pub why: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PinAhead {
    pub id: PluginId,
    pub commit: Commit,
}

impl Consequences {
    /// `audit` is that of `proposal`, which moves the catalogue to `target`.
    pub fn of(workspace: &Workspace, proposal: &Proposal, audit: &Audit, target: &Target) -> Self {
        let before = Audit::of_all_but(workspace, &proposal.before, SubjectKind::Catalogue);
        let was: HashMap<&SubjectKey, Outcome> =
            before.reviews.iter().map(|review| (&review.verdict.key, review.verdict.outcome)).collect();
        let mut consequences = Self::default();
        for verdict in audit.reviews.iter().map(|review| &review.verdict) {
            if let Some(&from) = was.get(&verdict.key)
                && from != verdict.outcome
            {
                let why = verdict.obstacle().map(|finding| finding.message.clone());
                consequences.flips.push(Flip { key: verdict.key.clone(), from, to: verdict.outcome, why });
            }
        }
        match release_exists(workspace, target) {
            Ok(exists) => consequences.release_exists = exists,
            Err(error) => consequences.unknown.push(error.about("whether the release exists is unknown")),
        }
        match pins_ahead_of(workspace, &proposal.before, target) {
            Ok(pins) => consequences.pins_ahead = pins,
            Err(error) => consequences.unknown.push(error.about("which pins are ahead of it is unknown")),
        }
        if audit.judge == JudgeName::BuiltIn && !was.is_empty() {
            let why = "the built-in judge runs neither lemonfiber, so other verdicts may change too";
            let hint = "Install the present target with `lfreview tools enable lemonfiber`; both are then compared.";
            consequences.unknown.push(Error::undecided(why).hint(hint));
        }
        consequences
    }
}

fn release_exists(workspace: &Workspace, target: &Target) -> Result<Option<bool>> {
    let Target::Release(release) = target else { return Ok(None) };
    if workspace.origins.is_offline() {
        return Err(Error::undecided("nobody is asked offline").hint(RUN_ONLINE));
    }
    Judge::is_published(&workspace.toolbox, release).map(Some)
}

/// Why the catalogue's target may not judge it.
pub(super) fn check(origins: &Origins, catalogue: &Snapshot) -> Option<Finding> {
    let Some(Target::Commit(commit)) = &catalogue.target else { return None };
    let finding = match visit_core(origins, |core| core.objects.reaches([core.resolve("main")?], *commit)) {
        Ok(true) => return None,
        Ok(false) => TARGET_OFF_MAIN.found(format!("lemonfiber's `main` does not hold {commit}")),
        Err(finding) => finding,
    };
    Some(finding.in_file(TARGETS_FILE))
}

/// The pins that were proved on a commit of the core which `target` does not hold.
fn pins_ahead_of(workspace: &Workspace, catalogue: &Snapshot, target: &Target) -> Result<Vec<PinAhead>> {
    let pins: Vec<Listed> = Listed::all(catalogue).into_iter().filter(|listed| listed.pin().is_some()).collect();
    let proved_on = workspace.for_each_listed("fetching", &pins, |pin| {
        let plugin = workspace.origins.visit(pin.origin(), |mirror| mirror.plugin(pin.revision()))?;
        Ok(match plugin.bytes(TARGETS_FILE).map(|bytes| Target::read(bytes)) {
            Some(Ok(Target::Commit(commit))) => Some(PinAhead { id: pin.id().clone(), commit }),
            _ => None,
        })
    });
    let proved_on: Vec<_> = proved_on.into_iter().filter_map(Result::transpose).collect::<Result<_, Finding>>()?;
    if proved_on.is_empty() {
        return Ok(Vec::new());
    }
    let ahead = visit_core(&workspace.origins, |core| {
        let tip = match target {
            Target::Commit(commit) => *commit,
            Target::Release(release) => core.resolve(&format!("v{release}"))?,
        };
        let held = core.objects.ancestry([tip]).collect::<Result<HashSet<_>>>()?;
        Ok(proved_on.iter().filter(|pin| !held.contains(&pin.commit)).cloned().collect())
    });
    ahead.map_err(Error::from)
}

fn visit_core<T>(origins: &Origins, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
    let core = CORE_ORIGIN.parse().map_err(|why| TARGET_OFF_MAIN.found(format!("{CORE_ORIGIN} {why}")))?;
    origins.visit(&core, read)
}
