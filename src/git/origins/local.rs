//! Fetching from a folder that the user's rewrite leads to.

use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::Arc;

use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::Transport;
use gix::protocol::transport::client::git::{ConnectMode, blocking_io::Connection};

use super::budget::Budget;
use super::failure::Failure;
use crate::git::program;

/// `git upload-pack` on a local mirror, ended on drop.
pub(super) struct UploadPack(Child);

impl UploadPack {
    pub fn serving(path: &Path) -> Result<Self, Failure> {
        let found = [path.to_owned(), path.with_added_extension("git")].into_iter().find(|path| path.is_dir());
        let path = found.ok_or_else(|| Failure::Missing(path.display().to_string()))?;
        let mut git = program::git();
        git.arg("upload-pack").arg(path).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        git.spawn().map(Self).map_err(|error| Failure::Broken(format!("git could not be run: {error}")))
    }

    pub fn connect(&mut self, budget: &Arc<Budget>) -> Result<impl Transport + use<>, Failure> {
        let pipes = self.0.stdout.take().zip(self.0.stdin.take());
        let (output, input) = pipes.ok_or_else(|| Failure::Broken("git upload-pack has no pipes".into()))?;
        let no_host = None::<(String, Option<u16>)>;
        Ok(Connection::new(budget.meter(output), input, Protocol::V1, "", no_host, ConnectMode::Process, false))
    }
}

impl Drop for UploadPack {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
