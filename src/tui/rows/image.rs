//! The Image tab: what each new image changes, then every fact about it.

use indexmap::{IndexMap, IndexSet};

use super::{Row, section, unready};
use crate::diff::text::Side;
use crate::diff::{PackageChanges, command_line, package_changes, user_name};
use crate::finding::Stage;
use crate::image::signature::Signature;
use crate::image::{Build, Image, ImagePair, PinnedImage, Tagged};
use crate::report::Line;
use crate::report::marks::Mark;
use crate::review::{Lookup, Review};
use crate::text::{counted, size};
use crate::tui::state::QueueRow;

/// A label and a value.
type Fact = (&'static str, String);
/// The facts on one topic, about one platform's build of an image.
type Facts = fn(&Image, &Build) -> Vec<Fact>;

const TOPICS: [(&str, Facts); 4] =
    [("How it runs", how_it_runs), ("Signatures", signatures), ("The publisher's word", claims), ("Size", sizes)];

pub(super) fn rows(queue_row: &QueueRow) -> Vec<Row> {
    let Some(review) = &queue_row.review else { return vec![unready(queue_row)] };
    let images = &review.evidence.images;
    let mut rows = Vec::new();
    match images.lookup {
        Lookup::NoImages => rows.push(Row::said(Mark::NOTE, "This change has no image to show")),
        Lookup::LeftOut => {
            rows.push(Row::said(Mark::WARNING, "Images are left out. Start without --no-images to see them"))
        }
        Lookup::Waiting => rows.push(Row::said(Mark::NOTE, "Asking the registry…")),
        Lookup::Answered => {}
    }
    rows.extend(review.verdict.findings.iter().filter(|finding| finding.stage == Stage::Image).map(Row::new));
    for (image, _) in &images.changed {
        rows.push(Row::heading(title(image)));
        rows.extend(changes(review, image));
        if let Some(pair) = images.pairs.iter().find(|pair| pair.pinned == *image) {
            describe(&mut rows, pair);
        }
    }
    for image in &images.unchanged {
        let said = Line::new(Mark::NOTE, format!("Unchanged: {}", image.reference.digest));
        section(&mut rows, title(image), [Row::new(said.about(image.file, None, Some(image.line)))]);
    }
    rows
}

fn title(image: &PinnedImage) -> String {
    format!("{}: {}:{}", image.service, image.reference.repository, image.reference.tag)
}

/// The line about its digest, then the rest by rank.
fn changes(review: &Review, image: &PinnedImage) -> Vec<Row> {
    let part_of = |path: &str| path.strip_prefix(&image.table).map(str::to_owned).unwrap_or_default();
    let mut own: Vec<_> = review.comparison.changes.iter().map(|change| (part_of(&change.path), change)).collect();
    own.retain(|(part, _)| part == ".digest" || part.starts_with(".image"));
    own.sort_by_key(|(part, _)| part != ".digest");
    own.into_iter().map(|(_, change)| Row::new(change)).collect()
}

fn describe(rows: &mut Vec<Row>, pair: &ImagePair) {
    let pinned = |image: &Image| vec![("digest", image.reference.digest.to_string())];
    rows.extend(side_by_side(pair.old.as_ref().map(pinned), pinned(&pair.new)));
    let tagged = match pair.tagged {
        Tagged::Same => "names this digest at the registry".to_owned(),
        Tagged::Other(digest) => format!("names {digest} at the registry"),
        Tagged::Absent => "is not at the registry".to_owned(),
    };
    rows.push(unchanged(&("tag", tagged)));
    rows.extend(pair.comparison_link().map(|link| unchanged(&("compare", link))));

    for (title, facts) in TOPICS {
        grouped(rows, pair, title, |old, new| {
            side_by_side(pair.old.as_ref().zip(old).map(|(image, old)| facts(image, old)), facts(&pair.new, new))
        });
    }
    grouped(rows, pair, "Packages, by the publisher's SBOM", packages);
}

/// One section for all the platforms that have the same rows.
fn grouped(rows: &mut Vec<Row>, pair: &ImagePair, title: &str, body: impl Fn(Option<&Build>, &Build) -> Vec<Row>) {
    let mut groups: IndexMap<Vec<_>, (Vec<Row>, Vec<String>)> = IndexMap::new();
    for (old, new) in pair.builds() {
        let body = body(old, new);
        let shown = body.iter().map(|row| (row.line.mark.sign, row.text())).collect();
        groups.entry(shown).or_insert((body, Vec::new())).1.push(new.platform.to_string());
    }
    for (body, platforms) in groups.into_values() {
        section(rows, format!("{title} · {}", platforms.join(", ")), body);
    }
}

/// Every new fact, and each old one that no longer holds, label by label.
fn side_by_side(old: Option<Vec<Fact>>, new: Vec<Fact>) -> Vec<Row> {
    let new: IndexSet<Fact> = new.into_iter().collect();
    let old: IndexSet<Fact> = old.map_or_else(|| new.clone(), IndexSet::from_iter);
    let mut rows = Vec::new();
    for label in new.iter().chain(&old).map(|(label, _)| *label).collect::<IndexSet<_>>() {
        for fact in old.difference(&new).filter(|fact| fact.0 == label) {
            rows.push(Row::of_side(Side::Old, &text(fact)));
        }
        for fact in new.iter().filter(|fact| fact.0 == label) {
            rows.push(if old.contains(fact) { unchanged(fact) } else { Row::of_side(Side::New, &text(fact)) });
        }
    }
    rows
}

fn text((label, value): &Fact) -> String {
    format!("{label:<12}{value}")
}

fn unchanged(fact: &Fact) -> Row {
    Row::said(Mark::NOTE, text(fact))
}

fn how_it_runs(_: &Image, build: &Build) -> Vec<Fact> {
    let run = &build.config.run;
    let mut facts = vec![
        ("user", user_name(run)),
        ("entrypoint", command_line(&run.entrypoint)),
        ("command", command_line(&run.cmd)),
    ];
    if !run.working_dir.is_empty() {
        facts.push(("folder", run.working_dir.clone()));
    }
    facts.extend(run.exposed_ports.iter().map(|port| ("port", port.clone())));
    facts.extend(run.volumes.iter().map(|volume| ("volume", volume.clone())));
    facts.extend(run.env.iter().map(|variable| ("variable", variable.clone())));
    facts.extend(run.other.iter().map(|(name, value)| ("setting", format!("{name} {value}"))));
    facts
}

fn signatures(image: &Image, build: &Build) -> Vec<Fact> {
    let facts = image.signatures_of(build).map(|signature| match signature {
        Signature::Verified { signer, predicate: None } => ("verified", signer.to_string()),
        Signature::Verified { signer, predicate: Some(predicate) } => {
            ("verified", format!("{signer}, for {predicate}"))
        }
        Signature::Unverified { claimed: Some(signer), why } => ("unverified", format!("claims {signer}, but {why}")),
        Signature::Unverified { claimed: None, why } => ("unverified", why.clone()),
    });
    let facts: Vec<Fact> = facts.collect();
    if facts.is_empty() { vec![("signed by", "nobody".to_owned())] } else { facts }
}

fn claims(_: &Image, build: &Build) -> Vec<Fact> {
    let claims = &build.claims;
    let stated = [
        ("source", claims.source.clone()),
        ("commit", claims.revision.clone()),
        ("version", claims.version.clone()),
        ("built", build.built_on_date().map(|date| date.to_string())),
    ];
    let mut facts: Vec<Fact> = stated.into_iter().filter_map(|(label, value)| Some((label, value?))).collect();
    facts.extend(claims.bases.iter().map(|base| ("base", base.clone())));
    facts.extend(build.attested.iter().map(|topic| ("attached", topic.to_string())));
    facts
}

fn sizes(_: &Image, build: &Build) -> Vec<Fact> {
    vec![("download", size(build.size())), ("layers", build.layers.len().to_string())]
}

fn packages(old: Option<&Build>, new: &Build) -> Vec<Row> {
    let Some(new) = &new.packages else { return Vec::new() };
    let Some(old) = old.and_then(|old| old.packages.as_ref()) else {
        return new.iter().map(|it| Row::said(Mark::NOTE, format!("{} {}", it.name, it.version))).collect();
    };
    let PackageChanges { downgraded, added, removed, upgraded } = package_changes(old, new);
    let mut rows = Vec::new();
    rows.extend(downgraded.into_iter().map(|package| Row::said(Mark::WARNING, text(&("downgraded", package)))));
    rows.extend(added.into_iter().map(|package| Row::of_side(Side::New, &text(&("added", package)))));
    rows.extend(removed.into_iter().map(|package| Row::of_side(Side::Old, &text(&("removed", package)))));
    rows.extend(upgraded.into_iter().map(|package| unchanged(&("upgraded", package))));
    rows.push(unchanged(&("unchanged", counted(old.intersection(new).count(), "package"))));
    rows
}
