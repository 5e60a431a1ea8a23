//! What the reviewer sees before confirming.

use super::acceptance;
use crate::actions::release::{self, Tag};
use crate::actions::write::{Extent, Plan};
use crate::catalogue::layout::Part;
use crate::error::{Error, Result};
use crate::plugin::Digest;
use crate::plugin::source::File;
use crate::report::marks::Mark;
use crate::report::{Line, Page, Report, Section, patch};
use crate::review::{Actor, Audit, ChangeKind, Document, Proposal, Workspace};
use crate::text::counted;
use crate::tui::message::{Decision, Intent, Preview};

pub(super) fn of(workspace: &Workspace, intent: Intent) -> Result<Preview> {
    let has_remote = workspace.checkout.repository()?.catalogue_remote().is_some();
    let preview = match intent {
        Intent::Write(requests) => {
            let nothing =
                Error::refused("the default branch has that already").hint("Choose another commit in the log.");
            of_branch(workspace, Plan::new(workspace, &requests, Actor::Person)?.ok_or(nothing)?)
        }
        Intent::WriteReviewed(proposal) => of_branch(workspace, Plan::of_reviewed(workspace, &proposal)?),
        // The one line that changes is in the preview, so there is nothing more to read.
        Intent::MoveTarget(new) => {
            Preview { to_read: Vec::new(), ..of_branch(workspace, Plan::moving_target(workspace, &new)?) }
        }
        Intent::Accept(request) => acceptance::of_one(workspace, *request)?,
        Intent::AcceptAll(requests) => acceptance::of_several(workspace, requests),
        Intent::Release => of_release(workspace)?,
    };
    Ok(Preview { has_remote, ..preview })
}

fn of_release(workspace: &Workspace) -> Result<Preview> {
    let release = release::preview(workspace, None, None)?;
    let (mut page, tag) = (release.page(), Tag::of(&release));
    let mut title = "The next release".to_owned();
    if let (Some(tag), Some(conclusion)) = (&tag, &mut page.conclusion) {
        title = format!("Tag {} as {}", release.commit.short(), tag.name);
        conclusion.remedy = Some("The tag holds these notes. Nothing is released until you push it.".to_owned());
    }
    Ok(Preview { title, page, decision: tag.map(Decision::Tag), ..Preview::default() })
}

fn of_branch(workspace: &Workspace, plan: Plan) -> Preview {
    let mut sections = Vec::new();
    let content = |file: Option<&File>| file.and_then(File::bytes).cloned().unwrap_or_default();
    let (copied, written): (Vec<_>, Vec<_>) =
        plan.proposal.files.iter().partition(|(path, _)| matches!(Part::of(path), Part::Copy(_)));
    for (path, file) in written {
        let patch = patch(content(plan.proposal.before.files.0.get(path)), content(file.as_ref()));
        sections.push(Section { patch, ..Section::titled(path, []) });
    }
    if !copied.is_empty() {
        sections.push(Section::titled(format!("and {} of the bundle's copy", counted(copied.len(), "file")), []));
    }
    sections.extend(plan.consequences.iter().flat_map(|consequences| consequences.sections(&plan.audit)));

    let conclusion = match &plan.obstacle {
        Some(obstacle) => Line::new(obstacle.outcome, "This cannot be written, because it does not pass"),
        None => {
            let aside = format!("off {}, judged by {}", plan.base.label(), plan.audit.judged_by());
            Line::new(Mark::DONE, &plan.title.subject).aside(aside)
        }
    };
    Preview {
        title: format!("Write {}", plan.title.branch),
        page: Page::new(sections, conclusion),
        to_read: to_read(workspace, &plan.proposal, &plan.audit),
        reviews: plan.audit.reviews.clone(),
        decision: plan.obstacle.is_none().then(|| Decision::Write(Box::new(plan), Extent::Branch)),
        ..Preview::default()
    }
}

pub(super) fn to_read(workspace: &Workspace, proposal: &Proposal, audit: &Audit) -> Vec<Digest> {
    let mut marks = Vec::new();
    for review in &audit.reviews {
        if !review.is_routine() && review.subject.change != ChangeKind::Remove {
            let documents = Document::all(workspace, proposal, &review.subject, &review.evidence);
            marks.extend(documents.iter().filter_map(|document| document.mark));
        }
    }
    marks
}
