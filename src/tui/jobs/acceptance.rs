//! What the reviewer sees before accepting one contribution, or several.

use super::preview::to_read;
use crate::actions::decide::Acceptance;
use crate::actions::merge_pull::AcceptRequest;
use crate::error::Result;
use crate::forge::{CiState, Obstacle};
use crate::report::marks::Mark;
use crate::report::{Line, Page, Section};
use crate::review::Workspace;
use crate::text::counted;
use crate::tui::message::{Decision, Preview};

pub(super) fn of_one(workspace: &Workspace, mut request: AcceptRequest) -> Result<Preview> {
    let acceptance = Acceptance::prepare(workspace, &request)?;
    let item = request.item.clone();
    let mut cautions = cautions(&acceptance);
    if item.source.pull().is_some_and(|pull| pull.activity.has_unanswered_remark) {
        cautions.push(Line::new(Mark::WARNING, "Its conversation has a comment that you have not answered"));
    }
    if item.source.pull().is_some_and(|pull| pull.activity.own_objection_at.is_some()) {
        cautions.push(Line::new(Mark::WARNING, "You have asked for changes, and this approval ends that request"));
    }
    let mut sections = Vec::new();
    let omissions = acceptance.commit_status.omissions();
    if !omissions.is_empty() {
        sections.push(Section::titled("Its commits", omissions.iter().map(|it| Line::new(Mark::WARNING, it))));
    }
    let usual_approval = acceptance.usual_approval();
    if let Some(words) = request.approval.as_ref().filter(|words| **words != usual_approval) {
        sections.push(Section::titled("Your approval", words.lines().map(|line| Line::new(Mark::NONE, line))));
    }
    if let Some(obstacle) = &acceptance.obstacle {
        let remedy = match obstacle {
            Obstacle::Behind => "Confirm to update its branch, and to merge it when its checks pass.",
            Obstacle::ChecksRunning(_) => "Confirm to merge it when they pass.",
        };
        let line = Line::new(Mark::WARNING, format!("It cannot be merged yet: {obstacle}"));
        cautions.insert(0, line.remedy(format!("{remedy} Only the change that you read is approved.")));
    }
    request.when_checks_pass = acceptance.obstacle.is_some();
    request.may_update = acceptance.obstacle.is_some();

    let mut how = "Merge";
    if item.source.pull().is_some() {
        how = "Approve and squash-merge";
        request.title = Some(acceptance.title.subject.clone());
        request.approval = request.approval.or(Some(usual_approval));
    }
    let judge =
        if acceptance.vouched_by_ci { "the pinned judge in CI".to_owned() } else { acceptance.audit.judged_by() };
    Ok(Preview {
        title: format!(
            "{how} {} at {}",
            item.source.label(),
            item.source.head().map(|it| it.short()).unwrap_or_default()
        ),
        page: Page::new(sections, Line::new(Mark::DONE, acceptance.title.subject).aside(format!("judged by {judge}"))),
        to_read: to_read(workspace, &item.proposal, &acceptance.audit),
        reviews: acceptance.audit.reviews,
        cautions,
        decision: Some(Decision::Accept(vec![request])),
        has_remote: false,
    })
}

fn cautions(acceptance: &Acceptance) -> Vec<Line> {
    let Some(Ok(ci)) = &acceptance.commit_status.ci else { return Vec::new() };
    let mut cautions = Vec::new();
    if ci.overall == CiState::Failed {
        cautions.push(Line::new(Mark::WARNING, "CI has failed on this commit"));
        cautions.extend(ci.checks_that_are(CiState::Failed).map(|check| Line::new(Mark::REFUSED, check.to_string())));
    } else if ci.overall == CiState::Pending && acceptance.obstacle.is_none() {
        cautions.push(Line::new(Mark::WARNING, "CI is still running, though the forge would merge without it"));
    }
    cautions
}

/// One that could not be accepted now is left out, with the reason.
pub(super) fn of_several(workspace: &Workspace, selected: Vec<AcceptRequest>) -> Preview {
    let (mut preview, mut requests, mut lines) = (Preview::default(), Vec::new(), Vec::new());
    for request in selected {
        let label = request.item.source.label();
        match Acceptance::prepare(workspace, &request) {
            Ok(acceptance) => {
                let waits = match acceptance.obstacle {
                    Some(Obstacle::Behind) => "to be updated",
                    Some(Obstacle::ChecksRunning(_)) => "still being checked",
                    None => "",
                };
                lines.push(Line::new(Mark::DONE, format!("{label} {}", acceptance.title.subject)).aside(waits));
                preview.reviews.extend(acceptance.audit.reviews);
                requests.push(request);
            }
            Err(error) => preview.cautions.push(Line::from(&error.about(format_args!("{label} is left out")))),
        }
    }
    preview.cautions.extend(lines);
    preview.title = format!("Approve and squash-merge {}", counted(requests.len(), "pull request"));
    if !requests.is_empty() {
        let how =
            "One by one, each judged again after the last, updated if it must be, and merged when its checks pass";
        preview.page.conclusion = Some(Line::new(Mark::NOTE, how));
        preview.decision = Some(Decision::Accept(requests));
    }
    preview
}
