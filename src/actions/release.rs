//! Makes the signed index of the committed register, and checks one as a client does.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::signing::{PublicKey, SigningKey};
use crate::catalogue::index::{Difference, INDEX_FILE, Index, Listing, SIGNATURE_FILE};
use crate::catalogue::layout::{PUBLIC_KEY_FILE, Part};
use crate::catalogue::{Commit, Release as Version};
use crate::error::{Context, Error, Result};
use crate::finding::Outcome;
use crate::git::Repository;
use crate::limits;
use crate::report::marks::Mark;
use crate::report::{Joined, Line, Page, Report, Section};
use crate::review::{Audit, Desk, SubjectKind};
use crate::text::counted;

/// What releasing the checked-out commit would publish. It needs no key.
#[derive(Debug)]
pub struct Release {
    pub commit: Commit,
    pub index: Index,
    pub audit: Audit,
    /// What it is compared with: an index's serial, a tag, or nothing.
    pub since: String,
    pub differences: Vec<Difference>,
    pub obstacles: Vec<Error>,
    pub tag_command: String,
    /// Where the files are, once they are written.
    pub written_to: Option<String>,
}

impl Release {
    pub fn prepare(desk: &Desk, previous: Option<&Index>) -> Result<Self> {
        let repository = desk.checkout.repository()?;
        let commit = repository.resolve("HEAD")?;
        let history: Vec<Commit> = repository.objects().ancestry([commit]).flatten().collect();
        let serial = history.len() as u64;

        let mut audit = desk.audit_catalogue(desk.snapshot_at(commit)?, |key| key.kind != SubjectKind::Pin);
        for verdict in audit
            .reviews
            .iter_mut()
            .map(|review| &mut review.verdict)
            .filter(|verdict| verdict.key.kind == SubjectKind::Catalogue)
        {
            // The index lists the register only.
            verdict.findings.retain(|finding| {
                !finding.path.as_deref().is_some_and(|path| matches!(Part::of(path), Part::Bundle | Part::Copy(_)))
            });
            verdict.outcome = Outcome::of(&verdict.findings);
        }
        let listings = audit.reviews.iter().filter_map(|review| {
            let listed = review.subject.new.as_ref()?;
            Some(Listing::new(listed.id(), listed.origin(), listed.revision(), review.verdict.manifest?))
        });
        let index = Index::new(serial, listings);

        let last_tag = last_release_tag(repository, &history)?;
        let (since, differences) = match (previous, &last_tag) {
            (Some(previous), _) => (format!("serial {}", previous.serial), index.differences_from(previous)),
            (None, Some((tag, tagged))) => (tag.clone(), index.differences_from(&register_at(desk, *tagged, &index)?)),
            (None, None) => ("nothing".to_owned(), index.differences_from(&Index::default())),
        };
        let obstacles = [
            repository.is_shallow().then(|| {
                Error::refused("this clone is shallow, so its commit count is no serial")
                    .hint("Run `git fetch --unshallow`; in Actions, use `fetch-depth: 0`.")
            }),
            previous.filter(|previous| serial <= previous.serial).map(|previous| {
                Error::refused(format!(
                    "the serial would be {serial}, which is not above the previous release's {}",
                    previous.serial
                ))
                .hint("Release a later commit of the default branch.")
            }),
            desk.origins.is_offline().then(|| {
                Error::refused("an offline verdict cannot make a release").hint("Run again without --offline.")
            }),
            audit.require_pass("nothing can be released").err(),
        ];
        let (tag, remote) = (
            next_tag(last_tag.as_ref().map(|(tag, _)| tag.as_str()), serial),
            repository.remote_name().unwrap_or("origin".into()),
        );
        let tag_command = format!("git tag -s {tag} -m {tag} {} && git push {remote} {tag}", commit.short());
        Ok(Self {
            commit,
            index,
            audit,
            since,
            differences,
            obstacles: obstacles.into_iter().flatten().collect(),
            tag_command,
            written_to: None,
        })
    }

    pub fn outcome(&self) -> Outcome {
        self.obstacles.iter().map(|obstacle| obstacle.outcome).max().unwrap_or(Outcome::Passed)
    }

    /// Writes the index and its signature, or neither.
    pub fn publish(&mut self, desk: &Desk, key: &SigningKey, out: &Path) -> Result<()> {
        if let Some(obstacle) = self.obstacles.iter().rev().max_by_key(|obstacle| obstacle.outcome) {
            return Err(obstacle.clone());
        }
        let index = self.index.render();
        let signature = key.sign(index.as_bytes())?;
        if let Some(committed) = committed_key(desk.checkout.repository()?, self.commit)? {
            committed.verify(index.as_bytes(), signature.as_bytes()).map_err(|_| {
                Error::refused(format!(
                    "the signing key is not the one in {PUBLIC_KEY_FILE}, so clients would refuse this release"
                ))
                .hint("Sign with the matching key.")
            })?;
        }
        write_both(out, [(SIGNATURE_FILE, &signature), (INDEX_FILE, &index)])
            .could_not(format_args!("write the release to {}", out.display()))?;
        self.written_to = Some(out.display().to_string());
        Ok(())
    }
}

pub fn read_index(path: &Path) -> Result<Index> {
    Index::parse(&read(path)?).map_err(|error| Error { message: format!("{}: {error}", path.display()), ..error })
}

/// The index, if a client that has seen `previous` would accept it.
pub fn verify(index: &Path, key: &Path, previous: Option<&Index>) -> Result<Index> {
    let key = PublicKey::parse(&read(key)?)?;
    let (content, signature) = (read(index)?, read(&index.with_added_extension("sig"))?);
    key.verify(&content, &signature)?;
    let index = Index::parse(&content)?;
    if let Some(previous) = previous.filter(|previous| index.serial < previous.serial) {
        return Err(Error::refused(format!(
            "this is a rollback: its serial is {}, and {} was seen before",
            index.serial, previous.serial
        ))
        .hint("Fetch the latest release."));
    }
    match index.faults().into_iter().next() {
        Some(fault) => Err(Error::refused(fault).hint("Make the release again with `lfreview release`.")),
        None => Ok(index),
    }
}

/// A client refuses a release that lacks either file, so a file that cannot be read is a refusal.
fn read(path: &Path) -> Result<Vec<u8>> {
    let read = fs::read(path).could_not(format_args!("read {}", path.display()));
    read.map_err(|error| {
        Error::refused(error.message)
            .hint("Check the path; a signature lies beside its index, named with `.sig` added.")
    })
}

/// Both are complete on disk before either gets its name. A new folder appears in one step.
fn write_both(out: &Path, files: [(&str, &str); 2]) -> std::io::Result<()> {
    let out = std::path::absolute(out)?;
    let home = if out.exists() { &out } else { out.parent().unwrap_or(&out) };
    fs::create_dir_all(home)?;
    let staging = tempfile::Builder::new().prefix(".release-").tempdir_in(home)?;
    let staged = staging.path().join("release");
    fs::create_dir(&staged)?;
    for (name, content) in files {
        let mut file = fs::File::create(staged.join(name))?;
        file.write_all(content.as_bytes()).and_then(|()| file.sync_all())?;
    }
    if home != out {
        return fs::rename(staged, out);
    }
    // Two releases at once must not leave one's index beside the other's signature.
    let turn = fs::File::open(&out)?;
    turn.lock()?;
    if files.iter().any(|(name, _)| out.join(name).is_dir()) {
        return Err(std::io::ErrorKind::IsADirectory.into());
    }
    files.iter().try_for_each(|(name, _)| fs::rename(staged.join(name), out.join(name)))
}

fn committed_key(repository: &Repository, commit: Commit) -> Result<Option<PublicKey>> {
    let objects = repository.objects();
    let blob = objects.listing(commit, |path| path == PUBLIC_KEY_FILE)?.pop().and_then(|file| file.new);
    let parse = |blob| PublicKey::parse(objects.file(blob, limits::SMALL_FILE)?.bytes().map_or(&[][..], |bytes| bytes));
    blob.map(parse).transpose().map_err(|error| Error { message: format!("{PUBLIC_KEY_FILE}: {error}"), ..error })
}

/// The `v*` tag nearest to the tip of `history`.
fn last_release_tag(repository: &Repository, history: &[Commit]) -> Result<Option<(String, Commit)>> {
    let tags: std::collections::HashMap<Commit, String> = repository
        .tags()?
        .into_iter()
        .filter(|(name, _)| name.starts_with('v'))
        .map(|(name, commit)| (commit, name))
        .collect();
    Ok(history.iter().find_map(|commit| Some((tags.get(commit)?.clone(), *commit))))
}

/// An earlier register, to compare with `now`. Its origins are not asked, so its digests are `now`'s.
fn register_at(desk: &Desk, commit: Commit, now: &Index) -> Result<Index> {
    let catalogue = desk.snapshot_at(commit)?;
    let listings = catalogue.register().map(|entry| Listing {
        id: entry.id.to_string(),
        manifest: now.plugins.get(entry.id.as_str()).map(|listing| listing.manifest.clone()).unwrap_or_default(),
        origin: entry.origin.to_string(),
        revision: entry.revision.to_string(),
    });
    Ok(Index::new(0, listings))
}

fn next_tag(last: Option<&str>, serial: u64) -> String {
    match last.map(|tag| tag[1..].parse::<Version>()) {
        None => "v0.1.0".to_owned(),
        Some(Ok(version)) => format!("v{}", version.next_minor()),
        Some(Err(_)) => format!("v{serial}"),
    }
}

impl Report for Release {
    fn data(&self) -> impl Serialize {
        let changes = self.differences.iter().map(|difference| {
            json!({"id": difference.id, "from": difference.old.as_ref().map(|old| &old.revision), "to": difference.new.as_ref().map(|new| &new.revision)})
        });
        let mut audit = serde_json::to_value(self.audit.data()).unwrap_or_default();
        audit["outcome"] = json!(self.outcome());
        let release = json!({
            "serial": self.index.serial,
            "commit": self.commit,
            "since": self.since,
            "changes": changes.collect::<Vec<_>>(),
            "obstacles": self.obstacles,
            "tag_command": self.tag_command,
            "out": self.written_to,
        });
        Joined { first: release, second: audit }
    }

    fn page(&self) -> Page {
        let short = |listing: &Listing| listing.revision.chars().take(7).collect::<String>();
        let changes = self.differences.iter().map(|Difference { id, old, new }| match (old, new) {
            (Some(old), Some(new)) if old.origin != new.origin => {
                Line::new(Mark::WARNING, format!("{id} comes from {} at {}", new.origin, short(new)))
            }
            (Some(old), Some(new)) => Line::new(Mark::PLAIN, format!("{id} moves {} → {}", short(old), short(new))),
            (None, Some(new)) => Line::new(Mark::PLAIN, format!("{id} is added at {}", short(new))),
            (_, None) => Line::new(Mark::PLAIN, format!("{id} is no longer listed")),
        });
        let audit = self.audit.page();
        let mut sections = vec![Section::titled(
            format!("{} since {}", counted(self.differences.len(), "change"), self.since),
            changes,
        )];
        sections.extend(audit.sections.into_iter().filter(|section| section.urgent));
        let what = format!("serial {} with {}", self.index.serial, counted(self.index.plugins.len(), "plugin"));
        let conclusion = match (&self.written_to, self.obstacles.is_empty()) {
            (Some(out), _) => Line::new(Mark::DONE, format!("Signed {what}, in {out}")),
            (None, true) => Line {
                remedy: Some(self.tag_command.clone()),
                ..Line::new(Mark::DONE, format!("Ready to release {what}"))
            },
            (None, false) => {
                sections.push(Section {
                    urgent: true,
                    ..Section::titled("What blocks it", self.obstacles.iter().map(Line::from))
                });
                Line {
                    remedy: Some(format!("Then: {}", self.tag_command)),
                    ..Line::new(self.outcome(), format!("Not ready to release {what}"))
                }
            }
        };
        Page {
            annotations: audit.annotations,
            ..Page::new(sections, conclusion.aside(format!("judged by {}", self.audit.judge)))
        }
    }
}
