//! Does the work that an effect asks for. Each job blocks, so each runs off the event loop.

mod acceptance;
mod conversation;
mod preview;
mod refresh;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::message::{Answer, Decision, Effect, Proposing};
use super::rows;
use crate::actions::write::Extent;
use crate::actions::{decide, remark};
use crate::catalogue::Commit;
use crate::diff::Structure;
use crate::diff::text::TextDiff;
use crate::error::{Error, Result};
use crate::report::Tools;
use crate::review::queue::{Item, Pulls, Queue};
use crate::review::{
    CommitStatus, Document, Evidence, FilesRequest, ImageFiles, PinCandidate, Progress, Review, SinceRead, Snapshot,
    Workspace,
};
use crate::tools::{Cancel, Tool};
use crate::user::{self, Config, Marks};

/// A larger file has its first changes shown while the rest is worked out.
const SMALL_FILE: usize = 128 << 10;

pub struct Job<'a> {
    pub workspace: &'a Workspace,
    /// Ends an install.
    pub cancel: &'a Cancel,
    pub send: &'a (dyn Fn(Answer) + Sync),
}

/// Whether the effect may talk to the user, and so needs the terminal to itself.
pub fn needs_terminal(workspace: &Workspace, effect: &Effect) -> bool {
    match effect {
        Effect::Launch(..) | Effect::EditDraft { .. } => true,
        Effect::Act(Decision::Write(_, extent)) if *extent >= Extent::Push => true,
        // The forge makes the commit for a pull request.
        Effect::Act(Decision::Accept(requests)) if requests.iter().all(|it| it.item.source.pull().is_some()) => false,
        Effect::Act(Decision::Write(..) | Decision::Accept(_)) => {
            workspace.checkout.repository().is_ok_and(|repository| repository.signs_commits())
        }
        Effect::Act(Decision::Tag(_)) => {
            workspace.checkout.repository().is_ok_and(|repository| repository.signs_tags())
        }
        _ => false,
    }
}

impl Job<'_> {
    pub fn run(&self, effect: Effect) {
        self.guard(|| self.attempt(effect));
    }

    /// Work that panics fails like any other, and the workstation goes on.
    pub(super) fn guard(&self, work: impl FnOnce() -> Result<()>) {
        let result = std::panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Error::undecided(format!("a worker panicked: {}", said.unwrap_or("no reason given")))
                .hint("This is a bug in lfreview; please report it."))
        });
        if let Err(error) = result {
            (self.send)(Answer::Failed(error));
        }
    }

    fn attempt(&self, effect: Effect) -> Result<()> {
        let (workspace, send) = (self.workspace, self.send);
        match effect {
            Effect::Refresh { again, is_partial, known } => self.refresh(again, is_partial, &known)?,
            Effect::Review { item, last_read, urgent } => self.review(&item, last_read, urgent),
            Effect::CommitStatus { base, item } => {
                send(Answer::CommitStatus(CommitStatus::of(workspace, base, &item.source)?))
            }
            Effect::Open(document) => self.open(&document),
            Effect::CompareImageFiles(review, cancel) => {
                let on_progress = &|progress| send(Answer::ImageFilesProgress(progress));
                let request = FilesRequest { platform: None, on_progress, cancel };
                let images = ImageFiles::of(&review, &workspace.registries, &request)?;
                let documents = Document::of_images(&images);
                send(Answer::ImageFiles(images, documents))
            }
            Effect::Propose(base, Proposing::Move(listed, to)) => {
                send(Answer::Proposed(Item::moving(workspace, &base, &listed, to)?))
            }
            Effect::Propose(base, Proposing::Add(origin, to)) => {
                send(Answer::Proposed(Item::adding(workspace, &base, &origin, to)?))
            }
            Effect::ReadForPin(base, origin, to) => {
                send(Answer::PinCandidate(Box::new(PinCandidate::read(workspace, &base, origin, &to)?)))
            }
            Effect::Preview(intent) => send(Answer::Preview(Box::new(preview::of(workspace, intent)?))),
            Effect::Act(decision) => send(self.act(decision)?),
            Effect::Poll(known) => self.poll(&known)?,
            Effect::ReadThread(source) => self.read_thread(&source)?,
            Effect::SaveDraft(key, text) => key.save(&workspace.dirs, &text)?,
            Effect::EditDraft { key, text, absorbs, then } => {
                send(Answer::Edited(key.edit(&workspace.dirs, &text, absorbs.as_ref())?, then))
            }
            Effect::Browse(page) => user::browse(&page)?,
            Effect::Launch(companion, input) => {
                workspace.toolbox.launch(companion, &Config::load(&workspace.dirs)?, &input)?
            }
            Effect::LookAtTools(catalogue) => self.look_at_tools(&catalogue)?,
            Effect::Install { tool, afresh } => {
                workspace.judges.install(&tool, afresh, Some(self.cancel)).map(|()| send(Answer::Installed))?
            }
            Effect::SetEnabled(companion, enabled, catalogue) => {
                Config::set_enabled(&workspace.dirs, companion.key, enabled)?;
                self.look_at_tools(&catalogue)?;
            }
            Effect::SaveMark(mark) => Marks::save(&workspace.dirs, &[mark])?,
            // The runtime does these itself.
            Effect::CancelInstall | Effect::Copy(_) | Effect::Suspend | Effect::Quit => {}
        }
        Ok(())
    }

    fn refresh(&self, again: bool, is_partial: bool, known: &HashSet<Commit>) -> Result<()> {
        let (workspace, send) = (self.workspace, self.send);
        if again {
            workspace.origins.forget_all();
            workspace.judges.forget();
        } else if is_partial && matches!(workspace.forge(), Ok(Some(_))) {
            // What the first frame left out need not wait for the forge.
            send(Answer::Listed(Queue::of_contributions(workspace, Pulls::Remembered)?));
        }
        let base = self.list_and_scan(known)?;
        workspace.origins.tidy();
        self.look_at_tools(&base)?;
        send(Answer::Refreshed);
        Ok(())
    }

    /// Sends each part as soon as it is there: the files, the built-in verdict, then the pinned one.
    fn review(&self, item: &Item, last_read: Option<Commit>, urgent: bool) {
        let (workspace, send) = (self.workspace, self.send);
        if urgent && let Some(cached) = Evidence::cached(&workspace.origins, &item.subject) {
            send(Answer::Documents(Document::of_plugin(&cached)));
        }
        let send_review = |review: Box<Review>, last: bool| {
            let documents = Document::all(workspace, &item.proposal, &item.subject, &review.evidence);
            let since_read = last_read.map(|head| SinceRead::of(workspace, item, &review.evidence, head));
            send(Answer::Reviewed { review, documents, since_read, last });
        };
        let on_progress = |progress: Progress| match progress {
            Progress::Fetched => send(Answer::Fetched),
            Progress::Provisional(review) => send_review(review, false),
        };
        send_review(Box::new(item.review(workspace, Some(&on_progress))), true);
    }

    fn open(&self, document: &Document) {
        let send = self.send;
        let [old, new] = [&document.file.old, &document.file.new].map(|side| side.clone().unwrap_or_default());
        if old.len().max(new.len()) <= SMALL_FILE {
            self.send_structure(document);
            return send(Answer::Text(Arc::new(TextDiff::new(old, new))));
        }
        let opening = Arc::new(TextDiff::opening(old.clone(), new.clone()));
        send(Answer::Text(Arc::clone(&opening)));
        if !opening.is_whole() {
            send(Answer::Text(Arc::new(TextDiff::new(old, new))));
        }
        self.send_structure(document);
    }

    fn send_structure(&self, document: &Document) {
        if document.is_recording() && document.is_changed() {
            let structure = document.structure();
            let rows = match &structure {
                Structure::Places(places) => rows::of_places(places, &document.file.path),
                _ => Vec::new(),
            };
            (self.send)(Answer::Structure(structure, rows));
        }
    }

    fn act(&self, decision: Decision) -> Result<Answer> {
        let done = match decision {
            Decision::Write(plan, extent) => {
                let done = plan.judged_afresh(self.workspace).carry_out(self.workspace, extent)?;
                match done.stopped.clone() {
                    Some(error) => Err(Error { message: format!("{}; but {error}", done.summary()), ..error }),
                    None => Ok(done.summary()),
                }
            }
            Decision::Accept(requests) => return Ok(Answer::Merges(decide::accept_all(self.workspace, requests))),
            Decision::Tag(tag) => tag.create(self.workspace),
            Decision::Send(item, remark, text) => remark::send(self.workspace, &item, &remark, &text),
        };
        done.map(Answer::Acted)
    }

    fn look_at_tools(&self, catalogue: &Snapshot) -> Result<()> {
        let (workspace, target) = (self.workspace, catalogue.target.as_ref());
        (self.send)(Answer::Tools(
            Tools::of(&workspace.toolbox, Tool::all(target), &Config::load(&workspace.dirs)?),
            workspace.judges.name(catalogue),
        ));
        Ok(())
    }
}
