//! What differs between the files of two images, ranked, with the noise folded into counts.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::marks::Mark;
use super::{Changes, Group, Joined, Line, Page, Report, Section, Weight, patch};
use crate::diff::Effect;
use crate::image::files::{Category, FileDifference, PackageChange, PackageMove};
use crate::review::ImageFiles;
use crate::text::{counted, listed, size};

/// In one category, before the rest become a count. Privileges are always listed whole.
const MOST_LISTED: usize = 25;

/// Whether what is usually folded is listed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Folded,
    Whole,
}

/// The report of `diff --image-files`.
pub struct WithImageFiles<'a> {
    pub changes: Changes<'a>,
    pub images: &'a [ImageFiles],
}

impl Report for WithImageFiles<'_> {
    fn data(&self) -> impl Serialize {
        Joined { first: self.changes.data(), second: BTreeMap::from([("image_files", self.images)]) }
    }

    fn page(&self) -> Page {
        let mut page = self.changes.page();
        let detail = if self.changes.raw { Detail::Whole } else { Detail::Folded };
        for summary in ImageFilesSummary::of_each(self.images, detail) {
            page.sections.extend(summary.sections(detail));
        }
        if self.images.is_empty() {
            page.sections.push(Section::titled("No image changes, so no image's files are compared", []));
        }
        page
    }
}

/// One image's part of a report.
pub struct ImageFilesSummary<'a> {
    pub heading: Line,
    pub groups: Vec<Group>,
    image: &'a ImageFiles,
    listed_files: Vec<&'a FileDifference>,
}

impl<'a> ImageFilesSummary<'a> {
    pub fn of_each(images: &'a [ImageFiles], detail: Detail) -> Vec<Self> {
        let mut summaries = Vec::new();
        for (index, image) in images.iter().enumerate() {
            let told = images[..index].iter().find(|earlier| earlier.service == image.service);
            summaries.push(Self::of(image, if detail == Detail::Folded { told } else { None }, detail));
        }
        summaries
    }

    /// `told` is the same image on another platform, whose changes need not be read twice.
    fn of(image: &'a ImageFiles, told: Option<&ImageFiles>, detail: Detail) -> Self {
        let comparison = &image.comparison;
        let told_files: HashSet<_> = told.iter().flat_map(|told| &told.comparison.files).filter_map(likeness).collect();
        let (mut groups, mut listed_files, mut folded, mut repeats) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (category, files) in comparison.by_category() {
            if category.is_folded() && detail == Detail::Folded {
                folded.push(format!("{category}: {}", files.len()));
                continue;
            }
            let is_told = |file: &&FileDifference| likeness(file).is_some_and(|it| told_files.contains(&it));
            let (repeated, mut shown): (Vec<_>, Vec<_>) = files.iter().partition(is_told);
            repeats += repeated.len();
            let is_whole = detail == Detail::Whole || category == Category::Privilege;
            let rest = if is_whole { Vec::new() } else { shown.split_off(shown.len().min(MOST_LISTED)) };
            let mut lines: Vec<Line> = shown.iter().map(|file| file_line(image, file)).collect();
            if !rest.is_empty() {
                lines.push(rest_line(&rest));
            }
            groups.push(Group::new(category.to_string(), Weight::ToRead, lines));
            listed_files.extend(shown);
        }

        let packages =
            comparison.packages.iter().filter(|it| told.is_none_or(|told| !told.comparison.packages.contains(it)));
        let packages = package_lines(packages.collect(), detail);
        groups.push(Group::new("Packages, by the image's own database", Weight::ToRead, packages));
        if let Some(told) = told
            && repeats > 0
        {
            folded.push(format!("Paths that also change on {}: {repeats}", platforms(told)));
        }
        if comparison.only_timestamps > 0 {
            folded.push(format!("Only a timestamp differs: {}", comparison.only_timestamps));
        }
        groups.push(Group::new("Folded", Weight::ToRead, folded.into_iter().map(|text| Line::new(Mark::NOTE, text))));
        groups.retain(|group| !group.lines.is_empty());
        Self { heading: heading(image), groups, image, listed_files }
    }

    /// Itself, and then the lines of each listed file that is worth reading.
    fn sections(self, detail: Detail) -> Vec<Section> {
        let mut sections = vec![Section { groups: self.groups, ..Section::new(self.heading, []).urgent() }];
        for file in self.listed_files {
            // A certificate's lines say nothing to a person, and its sentence has counted them.
            let is_readable = file.is_worth_reading() && file.category != Category::Authorities;
            if (is_readable || detail == Detail::Whole)
                && let Some((old, new)) = file.texts()
            {
                sections.push(Section { patch: patch(old, new), ..Section::titled(self.image.name_of(file), []) });
            }
        }
        sections
    }
}

/// What must agree for a change on one platform to stand for the same on another.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    path: &'a str,
    category: Category,
    mode_and_owner: Option<(u32, u64)>,
    text: Option<&'a [u8]>,
    link_target: Option<&'a str>,
}

/// No privilege stands for another.
fn likeness(file: &FileDifference) -> Option<Likeness<'_>> {
    if file.category == Category::Privilege {
        return None;
    }
    let new = file.new.as_deref();
    Some(Likeness {
        path: &file.path,
        category: file.category,
        mode_and_owner: new.map(|new| (new.file.mode, new.file.uid)),
        text: new.and_then(|new| new.text.as_deref()),
        link_target: new.and_then(|new| new.file.link_target()),
    })
}

fn heading(image: &ImageFiles) -> Line {
    let differences = match (image.from, image.comparison.files.len()) {
        (None, count) => format!("{}, with no old image to compare", counted(count, "path")),
        (_, 0) => "no file differs".to_owned(),
        (_, 1) => "1 path differs".to_owned(),
        (_, count) => format!("{count} paths differ"),
    };
    let text = format!("Inside {}'s image on {}: {differences}", image.service, platforms(image));
    Line::new(Mark::PLAIN, text).aside(format!("{} downloaded", size(image.comparison.downloaded_bytes)))
}

fn platforms(image: &ImageFiles) -> String {
    image.platforms.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ")
}

fn file_line(image: &ImageFiles, file: &FileDifference) -> Line {
    let mark = match file.category {
        Category::Privilege if file.new.is_some() => Effect::Widens,
        Category::Accounts | Category::Authorities => Effect::Unknown,
        Category::Privilege | Category::StartUp | Category::NewExecutable | Category::Program => Effect::Code,
        Category::Settings | Category::Other | Category::Packaged | Category::Cache | Category::Folder => {
            Effect::Neutral
        }
    };
    let line = Line::new(mark, format!("{} {}", file.path, file.summary()));
    let line = line.aside(file.package.as_ref().map(|name| format!("from {name}")).unwrap_or_default());
    if file.texts().is_some() { line.about(&image.name_of(file), None, None) } else { line }
}

/// Says where the files that are not listed are.
fn rest_line(rest: &[&FileDifference]) -> Line {
    let mut folders: Vec<_> = rest.iter().map(|file| Vec::from_iter(file.path.split('/').take(3)).join("/")).collect();
    folders.dedup();
    Line::new(Mark::NOTE, format!("and {} more: {}", rest.len(), listed(folders, 6)))
}

fn package_lines(packages: Vec<&PackageChange>, detail: Detail) -> Vec<Line> {
    let mut lines = Vec::new();
    for alike in packages.chunk_by(|a, b| a.change == b.change) {
        let (mark, verb, most) = match alike[0].change {
            PackageMove::Added => (Effect::Code, "added", MOST_LISTED),
            PackageMove::Downgraded => (Effect::Weakens, "downgraded", usize::MAX),
            PackageMove::Removed => (Effect::Neutral, "removed", MOST_LISTED),
            PackageMove::Upgraded => (Effect::Neutral, "upgraded", 1),
        };
        if alike.len() <= most || detail == Detail::Whole {
            lines.extend(alike.iter().map(|package| Line::new(mark, package.summary())));
        } else {
            let names = listed(alike.iter().map(|package| &package.name), 6);
            lines.push(Line::new(mark, format!("{} packages are {verb}: {names}", alike.len())));
        }
    }
    lines
}
