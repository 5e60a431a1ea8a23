//! The real plugins' old and new revisions read as a reviewer would put it.

use lfreview::diff::{self, Change, Comparison, Effect, FileStatus, FlowStatus, Structure};
use lfreview::plugin::Plugin;
use lfreview::plugin::source::Files;

use crate::support::corpus;

const PAIRS: [&str; 5] =
    ["bundled/caddy", "bundled/flaresolverr", "bundled/gluetun", "bundled/unpackerr", "registered/komga"];

/// Prints the summary too, for `--nocapture`.
fn compare(old: Option<&str>, new: &str) -> Comparison {
    let comparison = diff::compare(old.map(corpus::plugin).as_ref(), Some(&corpus::plugin(new)));
    let changes = comparison.folded().into_iter().map(|change| format!("  {:8}{}\n", change.effect, change.summary));
    let warnings = comparison.warnings.iter().map(|warning| format!("  warning {}\n", warning.message));
    println!("{} -> {new}\n{}", old.unwrap_or("nothing"), changes.chain(warnings).collect::<String>());
    comparison
}

fn pair(name: &str) -> Comparison {
    compare(Some(&format!("{name}/old")), &format!("{name}/new"))
}

fn effect(comparison: &Comparison, path: &str) -> Option<Effect> {
    comparison.changes.iter().find(|change| change.path == path).map(|change| change.effect)
}

#[test]
#[ignore = "needs the corpus"]
fn gluetun_leads_with_its_adapter_shared_configuration_and_secret() {
    let comparison = pair("bundled/gluetun");
    let first: Vec<_> = comparison.changes.iter().take(3).map(|change| (&*change.path, change.effect)).collect();
    let expected = ["service[gluetun-adapter]", "service[gluetun-adapter].shares_config", "secret[control-key]"];
    assert_eq!(first, expected.map(|path| (path, Effect::Widens)));
    assert_eq!(effect(&comparison, "service[gluetun].env.HEALTH_SERVER_ADDRESS"), Some(Effect::Unknown));

    let new = comparison.flows.iter().filter(|flow| flow.status == FlowStatus::New);
    let new: Vec<_> = new.map(|flow| (&*flow.value, &*flow.to)).collect();
    assert_eq!(new, [("control-key", "gluetun-adapter"), ("control-key", "gluetun")]);
}

#[test]
#[ignore = "needs the corpus"]
fn flaresolverr_widens_by_its_adapter_and_narrows_by_its_port_and_fence() {
    let comparison = pair("bundled/flaresolverr");
    assert_eq!(comparison.changes[0].path, "service[flaresolverr-adapter]");
    assert_eq!(comparison.worst(), Some(Effect::Widens));
    assert_eq!(effect(&comparison, "service[flaresolverr].port"), Some(Effect::Narrows));
    assert_eq!(effect(&comparison, "service[flaresolverr].network.fenced"), Some(Effect::Narrows));
    assert_eq!(effect(&comparison, "proof[flaresolverr.identifies]"), Some(Effect::Neutral), "a move");
    assert!(comparison.changes.iter().all(|change| change.effect != Effect::Weakens));
    assert_eq!(comparison.warnings, []);
}

#[test]
#[ignore = "needs the corpus"]
fn caddy_has_a_new_digest_and_its_proofs_are_untouched() {
    let comparison = pair("bundled/caddy");
    assert_eq!(effect(&comparison, "service[caddy].digest"), Some(Effect::Code));
    assert_eq!(effect(&comparison, "claim[proxy.front].probe[redirects]"), Some(Effect::Weakens));
    let in_proofs = |change: &&Change| change.path.starts_with("proof[");
    assert!(comparison.changes.iter().filter(in_proofs).all(|change| change.effect == Effect::Neutral));
    assert_eq!(comparison.warnings, []);
}

#[test]
#[ignore = "needs the corpus"]
fn unpackerr_gives_up_three_credentials() {
    let comparison = pair("bundled/unpackerr");
    let gone = comparison.flows.iter().filter(|flow| flow.status == FlowStatus::Gone);
    let gone: Vec<_> = gone.map(|flow| flow.source.to_string()).collect();
    assert_eq!(gone, ["sonarr's credential", "radarr's credential", "lidarr's credential"]);
    assert_eq!(effect(&comparison, "secret[tv-key]"), Some(Effect::Narrows));
}

#[test]
#[ignore = "needs the corpus"]
fn komga_proves_less_and_its_older_spellings_change_nothing() {
    let comparison = pair("registered/komga");
    assert_eq!(comparison.worst(), Some(Effect::Weakens));
    assert!(
        !comparison
            .changes
            .iter()
            .any(|change| change.path.starts_with("wiring") || change.path.starts_with("requires"))
    );
    let warnings: Vec<_> = comparison.warnings.iter().map(|warning| (warning.code, warning.path.as_deref())).collect();
    assert_eq!(warnings, [("old-assertion-fails", Some("fixtures/api-v1-claim-claimed.json"))]);
}

#[test]
#[ignore = "needs the corpus"]
fn every_real_key_is_known_and_every_changed_file_is_named() {
    for name in PAIRS {
        let (old, new) = (corpus::plugin(&format!("{name}/old")), corpus::plugin(&format!("{name}/new")));
        assert_eq!(diff::compare(Some(&new), Some(&new)).changes, []);
        for (old, new) in [(Some(&old), Some(&new)), (Some(&new), Some(&old))] {
            let changes = diff::compare(old, new).changes;
            assert!(!changes.iter().any(|change| change.summary.contains("does not know")), "{name}");
            for file in diff::files(old, new).iter().filter(|file| file.status != FileStatus::Unchanged) {
                assert!(changes.iter().any(|change| change.file == file.path), "{name}: {}", file.path);
                if let Structure::Places(places) = diff::structure(file, old, new) {
                    assert!(file.old == file.new || !places.differences.is_empty() || places.folded().is_some());
                }
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_new_plugin_fits_on_a_screen_or_so() {
    for name in PAIRS.into_iter().chain(["bundled/bazarr", "bundled/byparr", "registered/plex"]) {
        let changes = compare(None, &format!("{name}/new")).changes;
        assert!((5..=40).contains(&changes.len()), "{name}: {}", changes.len());
        assert!(!changes.iter().any(|change| change.summary.contains("does not know")), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn hiding_gluetuns_api_key_rule_is_not_routine() {
    let old = corpus::plugin("bundled/gluetun/new");
    let manifest = old.document().unwrap().text.replacen("[[service]]", "[[service]]\ntmpfs = ['/gluetun/auth']", 1);
    let files = old.files.iter().map(|(path, file)| (path.as_str(), file.bytes.clone()));
    let files: Files = files.chain([("plugin.toml", manifest.into())]).collect();
    let comparison = diff::compare(Some(&old), Some(&Plugin::read(&files).unwrap()));
    assert_eq!(effect(&comparison, "service[gluetun].tmpfs"), Some(Effect::Widens));
    assert!(!comparison.is_routine());
}
