//! Questions about a target that only lemonfiber's own history can answer.

use super::{Listed, Snapshot, Workspace};
use crate::catalogue::target::CORE_ORIGIN;
use crate::catalogue::{Commit, PluginId, TARGETS_FILE, Target};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::git::origins::Mirror;

crate::rules! {
    TARGET_OFF_MAIN = Error in Catalogue, "target-off-main",
        why: "The target is built and run, so it must be code that lemonfiber's maintainers merged.",
        fix: "Name a release, or a commit on the core's `main`.";
}

impl Workspace {
    pub(super) fn vet_target(&self, target: &Target) -> Option<Finding> {
        let Target::Commit(commit) = target else { return None };
        let finding = match self.visit_core(|core| core.objects.reaches([core.resolve("main")?], *commit)) {
            Ok(true) => return None,
            Ok(false) => TARGET_OFF_MAIN.found(format!("lemonfiber's `main` does not hold {commit}")),
            Err(finding) => finding,
        };
        Some(finding.in_file(TARGETS_FILE))
    }

    /// The pins that were proved on a commit of the core which `target` does not hold.
    pub fn pins_ahead_of(&self, catalogue: &Snapshot, target: &Target) -> Result<Vec<(PluginId, Commit)>> {
        let pins: Vec<Listed> = Listed::all(catalogue).into_iter().filter(|listed| listed.pin().is_some()).collect();
        let proved_on = self.for_each("fetching", &pins, |pin| {
            let plugin = self.origins.visit(pin.origin(), |mirror| mirror.plugin(pin.revision()))?;
            Ok(match plugin.bytes(TARGETS_FILE).map(|bytes| Target::read(bytes)) {
                Some(Ok(Target::Commit(commit))) => Some((pin.id().clone(), commit)),
                _ => None,
            })
        });
        let proved_on: Vec<_> = proved_on.into_iter().filter_map(Result::transpose).collect::<Result<_, Finding>>()?;
        if proved_on.is_empty() {
            return Ok(Vec::new());
        }
        let ahead = self.visit_core(|core| {
            let tip = match target {
                Target::Commit(commit) => *commit,
                Target::Release(release) => core.resolve(&format!("v{release}"))?,
            };
            let held = core.objects.ancestry([tip]).collect::<Result<std::collections::HashSet<_>>>()?;
            Ok(proved_on.iter().filter(|(_, commit)| !held.contains(commit)).cloned().collect())
        });
        ahead.map_err(Error::from)
    }

    fn visit_core<T>(&self, read: impl Fn(&Mirror) -> Result<T>) -> Result<T, Finding> {
        let core = CORE_ORIGIN.parse().map_err(|why| TARGET_OFF_MAIN.found(format!("{CORE_ORIGIN} {why}")))?;
        self.origins.visit(&core, read)
    }
}
