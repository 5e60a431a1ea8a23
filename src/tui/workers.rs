//! Decides on which threads each job runs, and which jobs must end before others begin.

use std::io;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::{JoinHandle, spawn_blocking};

use super::jobs::Job;
use super::message::{Effect, JobId, Message};
use crate::review::Workspace;
use crate::tools::Cancel;

/// Runs effects off the event loop, and sends their answers back to it.
pub struct Workers {
    pub workspace: Arc<Workspace>,
    sender: UnboundedSender<Message>,
    install: Cancel,
    /// Runs what the reviewer is not waiting for. It is a pool of its own, since a thread that has lowered its
    /// priority cannot raise it again.
    pub low_priority: Runtime,
    /// The task's job, if it changes something and so is finished before the program ends.
    pub write: Option<JoinHandle<()>>,
    /// Saves of marks, drafts and settings, which run in the order that they were asked for.
    last_save: Option<JoinHandle<()>>,
}

impl Workers {
    pub fn new(workspace: Workspace, sender: UnboundedSender<Message>) -> io::Result<Self> {
        let low_priority = Builder::new_current_thread().on_thread_start(yield_to_the_screen).build()?;
        Ok(Self {
            workspace: workspace.into(),
            sender,
            install: Cancel::default(),
            low_priority,
            write: None,
            last_save: None,
        })
    }

    pub fn start(&mut self, job_id: JobId, effect: Effect) {
        match effect {
            Effect::CancelInstall => std::mem::take(&mut self.install).cancel(),
            Effect::SaveMark(_) | Effect::SaveDraft(..) | Effect::SetEnabled(..) => {
                let (earlier, save) = (OptionFuture::from(self.last_save.take()), self.job(job_id, effect));
                self.last_save = Some(tokio::spawn(earlier.then(|_| spawn_blocking(save)).map(drop)));
            }
            Effect::Act(_) => self.write = Some(spawn_blocking(self.job(job_id, effect))),
            Effect::Refresh { .. }
            | Effect::Poll(_)
            | Effect::Review { urgent: false, .. }
            | Effect::CompareImageFiles(..)
            | Effect::Install { .. } => drop(self.low_priority.spawn_blocking(self.job(job_id, effect))),
            effect => drop(spawn_blocking(self.job(job_id, effect))),
        }
    }

    /// Runs a job after the saves, since the editor must find a draft's file as it was last typed.
    pub async fn run_to_its_end(&mut self, job_id: JobId, effect: Effect) -> io::Result<()> {
        if let Some(save) = self.last_save.take() {
            save.await?;
        }
        Ok(spawn_blocking(self.job(job_id, effect)).await?)
    }

    /// Waits for whatever changes something, and for nothing else.
    pub async fn finish(&mut self) {
        self.install.cancel();
        for write in self.write.take().into_iter().chain(self.last_save.take()) {
            let _ = write.await;
        }
        self.workspace.close();
    }

    fn job(&self, job_id: JobId, effect: Effect) -> impl FnOnce() + Send + use<> {
        let (workspace, sender, cancel) = (Arc::clone(&self.workspace), self.sender.clone(), self.install.clone());
        move || {
            let send = |answer| drop(sender.send(Message::Answer(job_id, Box::new(answer))));
            Job { workspace: &workspace, cancel: &cancel, send: &send }.run(effect);
        }
    }
}

/// With every core checking plugins, a key should still be answered first.
fn yield_to_the_screen() {
    // Elsewhere than on Linux this would lower the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(19);
    }
}
