//! Asks an origin for commits, and keeps the pack that it sends.

use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use gix::odb::pack::Bundle;
use gix::progress::Discard;
use gix::protocol::Command;
use gix::protocol::fetch::{Arguments, Response};
use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::{ExtendedBufRead, Transport};
use gix::protocol::transport::packetline::read::ProgressAction;

use super::advertisement::RefAdvertisement;
use super::failure::Failure;
use crate::catalogue::Commit;
use crate::git::objects::{HASH, object_id};
use crate::limits;

/// Enough to find what is shared, and few enough to send in one round.
const MOST_HAVES: usize = 256;

pub(super) fn download(
    transport: &mut impl Transport,
    advertisement: &RefAdvertisement,
    wants: &BTreeSet<Commit>,
    haves: &BTreeSet<Commit>,
    folder: &Path,
    interrupt: &AtomicBool,
) -> Result<(), Failure> {
    let version = advertisement.version;
    let mut features = Command::Fetch.default_features(version, &advertisement.capabilities);
    // A pack that stands alone can be indexed without trusting the rest of the cache.
    features.retain(|(name, _)| *name != "thin-pack");
    Response::check_required_features(version, &features)?;
    let mut arguments = Arguments::new(version, features, false);
    wants.iter().for_each(|want| arguments.want(object_id(*want)));
    // In the second version gix always asks for a thin pack, which has no bases if nothing is said to be shared.
    let most_haves = if version == Protocol::V2 { 0 } else { MOST_HAVES };
    haves.iter().take(most_haves).for_each(|have| arguments.have(object_id(*have)));

    let mut reply = arguments.send(transport, true).map_err(|error| Failure::from_cause(&error))?;
    // Over HTTP, gix would take the server's complaint for the start of a pack.
    let first = reply.peek_data_line().transpose().map_err(|error| Failure::from_cause(&error))?;
    if let Some(said) = first.and_then(|line| line.ok()?.strip_prefix(b"ERR ")) {
        return Err(Failure::saying(String::from_utf8_lossy(said).into_owned()));
    }
    let response = Response::from_line_reader(version, &mut reply, true, false)?;
    if !response.shallow_updates().is_empty() {
        return Err(Failure::Shallow);
    }
    if !response.has_pack() {
        return Err(Failure::Broken("it sent no objects".into()));
    }
    let complaint = Arc::new(OnceLock::new());
    let heard = Arc::clone(&complaint);
    reply.set_progress_handler(Some(Box::new(move |is_error, said| {
        if is_error {
            let _ = heard.set(String::from_utf8_lossy(said).into_owned());
        }
        ProgressAction::Continue(())
    })));
    let indexed = index_pack(&mut reply, folder, interrupt);
    // The server's reason for ending a pack early says more than that it ended.
    indexed.map_err(|failure| complaint.get().cloned().map_or(failure, Failure::saying))?;
    // Reading to the end lets the connection serve the next origin.
    let _ = io::copy(&mut reply, &mut io::sink());
    Ok(())
}

fn index_pack(pack: &mut dyn BufRead, folder: &Path, interrupt: &AtomicBool) -> Result<(), Failure> {
    let options = gix::odb::pack::bundle::write::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: usize::try_from(limits::GIT_OBJECT).ok(),
        ..Default::default()
    };
    let no_bases = None::<gix::objs::find::Never>;
    let written = Bundle::write_to_directory(pack, Some(folder), &mut Discard, interrupt, no_bases, HASH, options);
    let written = written.map_err(|error| match error.downcast_any_ref::<io::Error>() {
        Some(cause) if is_the_disks(cause) => Failure::of_disk(folder, cause),
        _ if error.is_resource_exhausted() => Failure::HugeObject(limits::GIT_OBJECT),
        _ => error.into(),
    })?;
    if let Some(keep) = written.keep_path {
        let _ = std::fs::remove_file(keep);
    }
    Ok(())
}

/// gix reports a failed write of the pack in the same way as a failed read of it.
fn is_the_disks(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

    matches!(
        error.kind(),
        StorageFull | QuotaExceeded | FileTooLarge | NotFound | PermissionDenied | ReadOnlyFilesystem
    )
}
