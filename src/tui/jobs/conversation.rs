//! The jobs that read from the forge between refreshes.

use super::Job;
use crate::actions::demo;
use crate::error::{Error, Result};
use crate::review::queue::{Item, Pulls, Queue, Source};
use crate::tui::message::Answer;

impl Job<'_> {
    /// Sends the thread as it was last read, and then as it is.
    pub(super) fn read_thread(&self, source: &Source) -> Result<()> {
        let (workspace, send) = (self.workspace, self.send);
        let Some((pull, forge)) = source.pull().zip(workspace.forge()?) else {
            send(Answer::Thread(demo::conversation(&source.label())?));
            return Ok(());
        };
        if let Some(cached) = forge.cached_thread(pull.number) {
            send(Answer::Thread(cached));
        }
        if workspace.origins.is_offline() {
            return Err(Error::undecided("offline: only what was read earlier can be shown"));
        }
        send(Answer::Thread(forge.thread(pull.number)?));
        Ok(())
    }

    /// Answers only if something differs from `known`, so that nothing is drawn otherwise.
    pub(super) fn poll(&self, known: &Queue) -> Result<()> {
        let queue = Queue::of_contributions(self.workspace, Pulls::Polled)?;
        let is_same = |now: &Item, then: &Item| {
            now.source == then.source && now.subject == then.subject && now.proposal.files == then.proposal.files
        };
        let is_unchanged = (&queue.base, queue.unpushed, &queue.gaps) == (&known.base, known.unpushed, &known.gaps)
            && queue.items.len() == known.items.len()
            && queue.items.iter().zip(&known.items).all(|(now, then)| is_same(now, then));
        if !is_unchanged {
            let is_new = |item: &&Item| known.items.iter().all(|then| then.source.head() != item.source.head());
            self.workspace.forget_origins(queue.items.iter().filter(is_new).map(|item| &item.subject));
            (self.send)(Answer::Listed(queue));
        }
        Ok(())
    }
}
