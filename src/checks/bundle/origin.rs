//! Holds a copy to its origin at the pinned revision.

use std::collections::HashMap;

use super::{Part, in_copy};
use crate::catalogue::bundle::Pin;
use crate::checks::case::quoted;
use crate::finding::Finding;
use crate::plugin::Plugin;
use crate::plugin::manifest::service::BUILT_IMAGES;
use crate::plugin::source::Files;
use crate::text::line_at;

crate::rules! {
    DIFFERS = Error in Bundle, "copy-differs",
        why: "The copy is what ships, and the origin's revision is what its authors published and proved.",
        fix: "Make the change at the origin, then run `lfreview pin` to write the copy from it.";
    BASE_IMAGE = Error in Bundle, "pin-base-image",
        why: "A plugin with a Dockerfile exists to run the image built from it, not the one that it starts from.",
        fix: "Point the service at the built image, `ghcr.io/lemonfiber/<id>`.";
}

/// `copy` is the pin's own folder, with paths relative to it; `origin` is read at the pinned revision.
pub fn against_origin(pin: &Pin, copy: &Files, origin: &Plugin) -> Vec<Finding> {
    let at = pin.revision.short();
    if let Some(fault) = origin.faults.first() {
        let message = format!("the origin's tree at {at} is not one that can be copied: {}", fault.message);
        return vec![in_copy(pin, DIFFERS.found(message).fix(fault.remedy.clone()))];
    }
    let mut findings = Vec::new();
    let mut differs = |path: &str, line, how: &str| {
        let finding = DIFFERS.found(format!("{} {how} at {at}", quoted(path))).in_file(path);
        findings.push(in_copy(pin, Finding { line, ..finding }));
    };
    for (path, bytes) in origin.tree() {
        match copy.0.get(path).map(|file| file.bytes()) {
            None => differs(path, None, "is missing from the copy, but is in the origin's tree"),
            Some(Some(copied)) if copied == bytes => {}
            Some(copied) => differs(path, copied.map(|it| first_difference(it, bytes)), "differs from the origin's"),
        }
    }
    for path in copy.0.keys().filter(|path| !origin.files.get(*path).is_some_and(|file| file.in_tree)) {
        differs(path, None, "is in the copy, but not in the origin's tree");
    }
    if let Some(fault) = &origin.unread_dockerfile {
        let message = format!("the image that `{}` starts from cannot be told at {at}: {}", pin.id, fault.message);
        let remedy = "Make `Dockerfile` one regular file of at most 1 MiB, or remove it.";
        findings.push(in_copy(pin, BASE_IMAGE.found(message).fix(remedy)));
    }
    findings.extend(Part::of(pin, origin).and_then(runs_its_base_image));
    findings
}

/// The line on which two texts part.
fn first_difference(ours: &[u8], theirs: &[u8]) -> u32 {
    line_at(ours, ours.iter().zip(theirs).take_while(|(a, b)| a == b).count())
}

fn runs_its_base_image(part: Part<'_>) -> Option<Finding> {
    let base = base_image(&String::from_utf8_lossy(part.plugin.bytes("Dockerfile")?))?;
    let (service, spot) = part.services().find(|(service, _)| service.id == part.pin.id.as_str())?;
    if base.strip_prefix(BUILT_IMAGES) == Some(&service.id) || repository(&service.image) != base {
        return None;
    }
    let message = format!("service `{}` runs {}, which its Dockerfile only starts from", service.id, quoted(&base));
    Some(part.mark(spot.key("image"), BASE_IMAGE.found(message)))
}

/// The repository that the last stage starts from, through any earlier stages that it names.
fn base_image(dockerfile: &str) -> Option<String> {
    let lines = dockerfile.trim_start_matches('\u{feff}').lines().map(str::trim);
    let text = lines.filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let mut stages = HashMap::new();
    let mut base = None;
    for line in text.lines() {
        let mut words = line.split_whitespace().filter(|word| !word.starts_with("--"));
        if !words.next().is_some_and(|word| word.eq_ignore_ascii_case("FROM")) {
            continue;
        }
        let Some(image) = words.next() else { continue };
        let image = stages.get(&image.to_ascii_lowercase()).copied().unwrap_or(image);
        stages.extend(words.nth(1).map(|stage| (stage.to_ascii_lowercase(), image)));
        base = Some(image);
    }
    base.map(|image| repository(image).to_owned())
}

/// An image without its tag, its digest, or the prefixes that Docker Hub's names may leave out.
fn repository(image: &str) -> &str {
    let image = image.split_once('@').map_or(image, |(image, _)| image);
    let image = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(image, _)| image);
    let image = image.strip_prefix("docker.io/").unwrap_or(image);
    image.strip_prefix("library/").unwrap_or(image)
}
