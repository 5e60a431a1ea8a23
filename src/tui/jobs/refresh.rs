//! Lists the queue again: the forge and the origins are asked side by side, so that neither waits for the other.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Job;
use crate::catalogue::Commit;
use crate::error::Result;
use crate::parallel::lock;
use crate::review::queue::{Pulls, Queue, Scan};
use crate::review::{Listed, Snapshot, SubjectKey};
use crate::tui::message::Answer;

/// A forge that answers within this spares the list rows that a pull request would then replace.
const FORGE_HEAD_START: Duration = Duration::from_millis(500);

/// The scans that were sent, and the commit of the catalogue that they hold for.
struct Sent {
    base: Commit,
    scans: Vec<(SubjectKey, Scan)>,
}

impl Job<'_> {
    /// Returns the catalogue as it is once the forge has answered.
    pub(super) fn list_and_scan(&self, known: &HashSet<Commit>) -> Result<Arc<Snapshot>> {
        let (workspace, send) = (self.workspace, self.send);
        let (branch, catalogue) = workspace.base()?;
        let sent = &Mutex::new(Sent { base: branch.tip, scans: Vec::new() });
        std::thread::scope(|scope| {
            let (asking_forge, forge_is_done) = mpsc::channel::<()>();
            scope.spawn(move || {
                if forge_is_done.recv_timeout(FORGE_HEAD_START) == Err(RecvTimeoutError::Timeout) {
                    send(Answer::Scanning(Listed::all(&catalogue).len()));
                }
                self.scan(branch.tip, &catalogue, sent);
            });

            let queue = Queue::of_contributions(workspace, Pulls::Asked)?;
            let arrived =
                queue.items.iter().filter(|item| item.source.head().is_some_and(|head| !known.contains(&head)));
            workspace.forget_origins(arrived.map(|item| &item.subject));
            let (base, catalogue) = (queue.base.tip, Arc::clone(&queue.catalogue));

            let mut so_far = lock(sent);
            let base_moved = so_far.base != base;
            so_far.base = base;
            send(Answer::Listed(queue));
            send(Answer::Scanning(Listed::all(&catalogue).len()));
            // The new list has replaced what the scans added to the old one.
            if !base_moved {
                so_far.scans.drain(..).for_each(|(key, scan)| send(Answer::Scanned(key, scan)));
            }
            drop((so_far, asking_forge));
            if base_moved {
                self.scan(base, &catalogue, sent);
            }
            Ok(catalogue)
        })
    }

    /// Sends what each origin has to say, for as long as `base` is the newest that is known.
    fn scan(&self, base: Commit, catalogue: &Arc<Snapshot>, sent: &Mutex<Sent>) {
        self.workspace.for_each_listed("fetching", &Listed::all(catalogue), |listed| {
            if lock(sent).base != base {
                return;
            }
            let scan = Scan::of(self.workspace, catalogue, listed);
            let mut sent = lock(sent);
            if sent.base == base {
                sent.scans.push((listed.key(), scan.clone()));
                (self.send)(Answer::Scanned(listed.key(), scan));
            }
        });
    }
}
