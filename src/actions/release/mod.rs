//! Makes the signed index of the committed register, and checks one as a client does.

mod history;
mod publish;
mod swap;
mod tag;
mod verify;

use self::history::{History, behind_the_remote};
pub use self::publish::publish;
pub use self::tag::Tag;
pub use self::verify::{read_index, verify};
use crate::catalogue::Commit;
use crate::catalogue::index::{About, Index, Listing};
use crate::catalogue::layout::Part;
use crate::error::{Error, RUN_ONLINE, Result};
use crate::finding::{Finding, Outcome};
use crate::report::Release;
use crate::review::{Audit, Released, SubjectKind, Workspace};

/// What releasing `commit`, or else the default branch, would publish, after asking the remote what is new there.
pub fn preview(workspace: &Workspace, commit: Option<Commit>, previous: Option<&Index>) -> Result<Release> {
    let repository = workspace.checkout.repository()?;
    let mut fetched = Ok(());
    if repository.catalogue_remote().is_some() && !workspace.origins.is_offline() {
        fetched = repository.default_branch().and_then(|base| repository.fetch_releases(&base.name));
    }
    let commit = match commit {
        Some(commit) => commit,
        None => repository.default_branch()?.tip,
    };
    let mut release = prepare(workspace, commit, previous)?;
    if let Err(error) = fetched {
        release.cautions.push(format!("The remote may have newer commits or tags: {error}"));
    }
    Ok(release)
}

/// What releasing a commit would publish. It needs no key.
pub fn prepare(workspace: &Workspace, commit: Commit, previous: Option<&Index>) -> Result<Release> {
    let repository = workspace.checkout.repository()?;
    let history = History::of(repository, commit)?;
    let serial = history.serial;

    let audit = audit_register(workspace, commit)?;
    let (listings, undescribed) = listings(workspace, &audit);
    let index = Index::new(serial, listings).published_at(repository.objects().commit(commit)?.time);
    let (since, differences) = match (previous, &history.last_tag) {
        (Some(previous), _) => (Some(format!("serial {}", previous.serial)), index.differences_from(previous)),
        (None, Some((tag, tagged))) => {
            (Some(tag.clone()), index.differences_from(&register_at(workspace, *tagged, &index)?))
        }
        (None, None) => (None, index.differences_from(&Index::default())),
    };

    let mut obstacles = Vec::new();
    if repository.is_shallow() {
        obstacles.push(
            Error::refused("this clone is shallow, so its commit count is no serial")
                .hint("Run `git fetch --unshallow`; in Actions, use `fetch-depth: 0`."),
        );
    }
    if let Some(previous) = previous
        && serial <= previous.serial
    {
        let message =
            format!("the serial would be {serial}, which is not above the previous release's {}", previous.serial);
        obstacles.push(Error::refused(message).hint("Release a later commit of the default branch."));
    }
    obstacles.extend(publish::committed_key(repository, commit).err());
    if workspace.origins.is_offline() {
        obstacles.push(Error::refused("an offline verdict cannot make a release").hint(RUN_ONLINE));
    }
    let failing = audit.reviews.iter().filter(|review| review.verdict.outcome != Outcome::Passed).count();
    obstacles
        .extend(audit.require_pass(&format!("{failing} of {} do not pass", audit.reviews.len())).err().or(undescribed));

    Ok(Release {
        commit,
        index,
        audit,
        since,
        changes: Released::all(workspace, &differences),
        obstacles,
        cautions: Vec::from_iter(behind_the_remote(repository, commit)),
        tagging: history.tagging(repository, commit)?,
        written_to: None,
    })
}

/// A listing for each entry that was read, and the first reason why one of them lacks its description.
fn listings(workspace: &Workspace, audit: &Audit) -> (Vec<Listing>, Option<Error>) {
    let entries: Vec<_> = audit
        .reviews
        .iter()
        .filter_map(|review| Some((review.subject.new.as_ref()?, review.verdict.manifest?)))
        .collect();
    let descriptions = workspace.for_each("listing", &entries, |(entry, _)| {
        let plugin = workspace.origins.visit(entry.origin(), |mirror| mirror.plugin(entry.revision()))?;
        About::of(&plugin).map_err(|error| error.about(entry.id()))
    });
    let undescribed = descriptions.iter().find_map(|about| about.clone().err());
    let listings = entries.iter().zip(descriptions).map(|((entry, manifest), about)| Listing {
        about: about.unwrap_or_default(),
        ..Listing::new(entry.id(), entry.origin(), entry.revision(), *manifest)
    });
    (listings.collect(), undescribed)
}

/// The index lists the register only, so the bundle's faults do not count.
fn audit_register(workspace: &Workspace, commit: Commit) -> Result<Audit> {
    let is_the_bundles = |finding: &Finding| {
        finding.path.as_deref().is_some_and(|path| matches!(Part::of(path), Part::Bundle | Part::Copy(_)))
    };
    let mut audit = Audit::of_all_but(workspace, &*workspace.snapshot_at(commit)?, SubjectKind::Pin);
    let verdicts = audit.reviews.iter_mut().map(|review| &mut review.verdict);
    for verdict in verdicts.filter(|verdict| verdict.key.kind == SubjectKind::Catalogue) {
        verdict.findings.retain(|finding| !is_the_bundles(finding));
        verdict.outcome = Outcome::of(&verdict.findings);
    }
    Ok(audit)
}

/// An earlier register, to compare with `now`. Its origins are not asked, so its digests are `now`'s.
fn register_at(workspace: &Workspace, commit: Commit, now: &Index) -> Result<Index> {
    let catalogue = workspace.snapshot_at(commit)?;
    let listings = catalogue.register().map(|entry| Listing {
        id: entry.id.to_string(),
        manifest: now.plugins.get(entry.id.as_str()).map(|listing| listing.manifest.clone()).unwrap_or_default(),
        origin: entry.origin.to_string(),
        revision: entry.revision.to_string(),
        about: About::default(),
    });
    Ok(Index::new(0, listings))
}
