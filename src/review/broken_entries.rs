//! What a change to the bundle does to entries that it leaves alone.

use std::cell::LazyCell;

use super::{Evidence, Listed, Snapshot, SubjectKey, SubjectKind, Workspace};
use crate::catalogue::PluginId;
use crate::checks::{self, Context, Stack};
use crate::finding::{Finding, Outcome, Severity};
use crate::plugin::Plugin;

crate::rules! {
    BREAKS_ENTRY = Error in Bundle, "breaks-entry",
        why: "Entries call bundled services and may not take their names. One that stops passing blocks every release.",
        fix: "Mend or remove that entry first, or in the same change.";
}

/// The refusals that a pin's new services bring on the register. Most moves change none, and ask no origin.
pub(super) fn find(workspace: &Workspace, pin: &SubjectKey, before: &Snapshot, after: &Snapshot) -> Vec<Finding> {
    let (SubjectKind::Pin, Ok(id)) = (pin.kind, pin.id.parse::<PluginId>()) else { return Vec::new() };
    let [was, is] = [before, after].map(|catalogue| Stack::with_bundled(catalogue.bundled_manifest(&id)));
    if was == is {
        return Vec::new();
    }
    let untouched = after.register().filter(|entry| before.entry(entry.id.as_str()) == Some(entry));
    let untouched: Vec<Listed> = untouched.cloned().map(Listed::Entry).collect();
    let broken = workspace.for_each_listed("checking", &untouched, |entry| {
        let evidence = Evidence::of_revision(&workspace.origins, entry);
        let (id, file) = (entry.id(), entry.key().file().unwrap_or_default());
        let finding = match (&evidence.new, Outcome::of(&evidence.findings)) {
            (Some(plugin), _) => {
                let fault = new_refusal(entry, plugin, before, after)?;
                BREAKS_ENTRY.found(format!("the entry `{id}` would be refused: {}", fault.message))
            }
            (None, Outcome::Undecided) => BREAKS_ENTRY
                .found(format!("the entry `{id}` could not be read, so this may break it"))
                .weighing(Severity::Undecided)
                .fix(format!("Try again; `lfreview --ci --only {id}` says what is wrong.")),
            // It is refused already, and the sweep says so.
            (None, _) => return None,
        };
        Some(finding.in_file(file))
    });
    broken.into_iter().flatten().collect()
}

fn new_refusal(entry: &Listed, plugin: &Plugin, before: &Snapshot, after: &Snapshot) -> Option<Finding> {
    let judged_in = |catalogue: &Snapshot| {
        let context = Context::new(entry.role(), catalogue.stack(), None);
        checks::judge(plugin, &context).findings
    };
    let old = LazyCell::new(|| judged_in(before));
    judged_in(after).into_iter().find(|finding| finding.severity == Severity::Error && !old.contains(finding))
}
