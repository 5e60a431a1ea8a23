//! Does the work that an effect asks for. Each job blocks, so each runs off the event loop.

mod preview;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::message::{Answer, Deed, Effect, Proposing};
use super::rows;
use super::state::LastRead;
use crate::actions::decide;
use crate::actions::write::Reach;
use crate::catalogue::Commit;
use crate::diff::text::TextDiff;
use crate::diff::{self, Structure};
use crate::error::{Error, Result};
use crate::report::Tools;
use crate::review::queue::{Item, Pulls};
use crate::review::{Desk, Document, Listed, Review, Snapshot};
use crate::tools::{Cancel, Tool};
use crate::user::{self, Config, Marks};

/// A larger file has its first changes shown while the rest is worked out.
const SMALL_FILE: usize = 128 << 10;

pub struct Job<'a> {
    pub desk: &'a Desk,
    /// Ends an install.
    pub cancel: &'a Cancel,
    pub send: &'a (dyn Fn(Answer) + Sync),
}

/// Whether the effect may talk to the user, and so needs the terminal to itself.
pub fn needs_terminal(desk: &Desk, effect: &Effect) -> bool {
    match effect {
        Effect::Launch(..) | Effect::EditComment(..) => true,
        Effect::Act(Deed::Write(_, reach)) if *reach >= Reach::Push => true,
        Effect::Act(Deed::Write(..) | Deed::Accept(_)) => {
            desk.checkout.repository().is_ok_and(|repository| repository.signs_commits())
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
        let (desk, send) = (self.desk, self.send);
        match effect {
            Effect::Refresh { again, known } => self.refresh(again, &known)?,
            Effect::Review { item, last_read, urgent } => self.review(&item, last_read.as_ref(), urgent),
            Effect::Submission { base, item } => send(Answer::Submission(desk.submission(base, &item.source)?)),
            Effect::Open(document) => self.open(&document),
            Effect::Propose(base, Proposing::Move(listed, to)) => {
                send(Answer::Proposed(desk.origin_item(&base, &listed, to)?))
            }
            Effect::Propose(base, Proposing::Add(origin, to)) => {
                send(Answer::Proposed(desk.new_item(&base, &origin, to)?))
            }
            Effect::Preview(intent) => send(Answer::Preview(Box::new(preview::of(desk, intent)?))),
            Effect::Act(deed) => send(Answer::Acted(self.act(deed)?)),
            Effect::EditComment(item, comment) => send(Answer::Comment(item, user::edit(&comment)?)),
            Effect::Launch(companion, input) => desk.toolbox.launch(companion, &Config::load(&desk.dirs)?, &input)?,
            Effect::LookAtTools(catalogue) => self.look_at_tools(&catalogue)?,
            Effect::Install { tool, afresh } => {
                desk.install(&tool, afresh, Some(self.cancel)).map(|()| send(Answer::Installed))?
            }
            Effect::SetEnabled(companion, enabled, catalogue) => {
                Config::set_enabled(&desk.dirs, companion.key, enabled)?;
                self.look_at_tools(&catalogue)?;
            }
            Effect::SaveMark(mark) => Marks::save(&desk.dirs, &[mark])?,
            // The runtime does these itself.
            Effect::CancelInstall | Effect::Copy(_) | Effect::Suspend | Effect::Quit => {}
        }
        Ok(())
    }

    fn refresh(&self, again: bool, known: &HashSet<Commit>) -> Result<()> {
        let (desk, send) = (self.desk, self.send);
        if again {
            desk.origins.forget_all();
            desk.forget_judges();
        }
        let queue = desk.contributions(Pulls::Asked)?;
        let arrived = queue.items.iter().filter(|item| item.source.head().is_some_and(|head| !known.contains(&head)));
        desk.forget_origins(arrived.map(|item| &item.subject));
        let base = Arc::clone(&queue.catalogue);
        send(Answer::Listed(queue));
        let listed = Listed::all(&base);
        send(Answer::Scanning(listed.len()));
        desk.for_each("fetching", &listed, |listed| send(Answer::Scanned(listed.key(), desk.scan(&base, listed))));
        desk.origins.tidy();
        self.look_at_tools(&base)?;
        send(Answer::Refreshed);
        Ok(())
    }

    /// Sends each part as soon as it is there: the files, the built-in verdict, then the pinned one.
    fn review(&self, item: &Item, last_read: Option<&LastRead>, urgent: bool) {
        let (desk, send) = (self.desk, self.send);
        let Item { subject, proposal, .. } = item;
        if let Some(cached) = urgent.then(|| desk.cached_revisions(subject)).flatten() {
            send(Answer::Documents(Document::of_plugin(&cached)));
        }
        let evidence = desk.evidence(subject);
        send(Answer::Fetched);
        let documents = desk.documents(proposal, subject, &evidence);
        let since_read = last_read
            .map(|read| diff::compare(read.plugin.as_deref(), evidence.new.as_deref()).folded())
            .unwrap_or_default();
        let paperwork = proposal.paperwork(item.mover());
        let unjudged = desk.compare(proposal, &paperwork, subject, evidence);
        let report = |review: Review, last| {
            let review = Box::new(desk.among_the_rest(review, proposal, &paperwork));
            send(Answer::Reviewed { review, documents: documents.clone(), since_read: since_read.clone(), last });
        };
        let pinned = desk.pinned_decides(paperwork.catalogue.target.as_ref());
        report(desk.decide(unjudged.clone(), &paperwork, false), !pinned);
        if pinned {
            report(desk.decide(unjudged, &paperwork, true), true);
        }
    }

    fn open(&self, document: &Document) {
        let send = self.send;
        let [old, new] = [&document.file.old, &document.file.new].map(|side| side.clone().unwrap_or_default());
        let structure = || (document.is_recording() && document.is_changed()).then(|| document.structure());
        let send_structure = |structure: Option<Structure>| {
            if let Some(structure) = structure {
                let rows = if let Structure::Places(places) = &structure {
                    rows::of_places(places, &document.file.path)
                } else {
                    Vec::new()
                };
                send(Answer::Structure(structure, rows));
            }
        };
        if old.len().max(new.len()) <= SMALL_FILE {
            send_structure(structure());
            return send(Answer::Text(Arc::new(TextDiff::new(old, new))));
        }
        let opening = Arc::new(TextDiff::opening(old.clone(), new.clone()));
        send(Answer::Text(Arc::clone(&opening)));
        if !opening.is_whole() {
            send(Answer::Text(Arc::new(TextDiff::new(old, new))));
        }
        send_structure(structure());
    }

    fn act(&self, deed: Deed) -> Result<String> {
        match deed {
            Deed::Write(plan, reach) => {
                let done = plan.judged_afresh(self.desk).carry_out(self.desk, reach)?;
                let summary = done.summary();
                done.stopped.map_or(Ok(summary.clone()), |error| {
                    Err(Error { message: format!("{summary}; but {error}"), ..error })
                })
            }
            Deed::Accept(item) => decide::accept(self.desk, &item),
            Deed::RequestChanges(item, comment) => decide::request_changes(self.desk, &item, &comment),
            Deed::Close(item, reason) => decide::close(self.desk, &item, &reason),
        }
    }

    fn look_at_tools(&self, catalogue: &Snapshot) -> Result<()> {
        let (desk, target) = (self.desk, catalogue.target.as_ref());
        (self.send)(Answer::Tools(
            Tools::of(&desk.toolbox, Tool::all(target), &Config::load(&desk.dirs)?),
            desk.judge_name(target),
        ));
        Ok(())
    }
}
