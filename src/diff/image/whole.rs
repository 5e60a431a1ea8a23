//! Describes an image that has nothing to be compared with.

use serde_json::json;

use super::run::{command_line, user_name};
use super::side::{Side, change};
use super::signers;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::wording::BRIEF;
use crate::text::{clip, counted, listed};

pub(super) fn describe(side: Side<'_>) -> Vec<Change> {
    let (run, claims) = (&side.build.config.run, &side.build.claims);
    let brief = |text: &String| clip(text, 2 * BRIEF).into_owned();
    let mut changes = Vec::new();

    let effect = if run.runs_as_root() { Effect::Widens } else { Effect::Code };
    changes.push(change("user", effect, format!("runs as {}", brief(&user_name(run)))).between((), &*run.user));

    let mut started = vec![format!("starts {}", brief(&command_line(&[&run.entrypoint[..], &run.cmd].concat())))];
    let variables = run.variables().into_keys().map(str::to_owned).collect();
    for (verb, names) in [("exposes", &run.exposed_ports), ("has a volume at", &run.volumes), ("sets", &variables)] {
        if !names.is_empty() {
            started.push(format!("{verb} {}", listed(names.iter().map(brief), 4)));
        }
    }
    changes.push(change("config", Effect::Code, started.join("; ")).between((), json!(run)));

    let mut claimed = match &claims.source {
        Some(source) => format!("says it comes from {}", brief(source)),
        None => "names no source".to_owned(),
    };
    if let Some(commit) = claims.commit() {
        claimed += &format!(", commit {commit:.12}");
    }
    if !claims.bases.is_empty() {
        claimed += &format!(", on {}", listed(claims.bases.iter().map(brief), 3));
    }
    changes.push(change("source", Effect::Code, claimed).between((), json!(claims)));

    // Packages and signatures are read for no other platform.
    if side.build.platform.is_supported() {
        let signers = signers::signers(side);
        let mut vouched = match (signers.is_empty(), signers::unverified(side)) {
            (false, _) => format!("is signed by {}", listed(signers.iter().map(ToString::to_string), 3)),
            (true, Some(why)) => format!("has a signature that is not verified ({why})"),
            (true, None) => "is not signed".to_owned(),
        };
        match &side.build.packages {
            Some(packages) => vouched += &format!(", and its SBOM lists {}", counted(packages.len(), "package")),
            None => vouched += ", and has no SBOM",
        }
        changes.push(change("signer", Effect::Code, vouched).between((), json!(signers)).ranked(Rank::Low));
    }
    changes
}
