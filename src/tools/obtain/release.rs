//! Takes the judge out of a published release.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use liblzma::read::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use url::Url;

use crate::catalogue::Release;
use crate::catalogue::target::CORE_RELEASES;
use crate::error::{Context, Error, Result};
use crate::http::{Client, Request, StatusCode};
use crate::limits::MIB;
use crate::plugin::Digest;
use crate::tools::environment::Environment;
use crate::tools::process::{Job, TICK};
use crate::tools::tool::{JUDGE, host_triple};

const MOST_ARCHIVE: u64 = 128 * MIB;
const MOST_CHECKSUM: u64 = MIB;
const MOST_UNPACKED: u64 = 512 * MIB;

/// The executable's bytes. Nothing of the archive reaches the disk.
pub fn download(release: &Release, environment: &Environment, job: &Job) -> Result<Vec<u8>> {
    let base = folder_of(release, environment);
    // A silent server holds up the thread that reads from it, so that is not the thread which hears a cancel.
    let (sender, result) = mpsc::channel();
    let (client, worker) = (environment.http.clone(), job.clone());
    std::thread::spawn(move || sender.send(fetch_and_unpack(&client, &base, &worker)));
    loop {
        match result.recv_timeout(TICK) {
            Ok(program) => return program,
            Err(RecvTimeoutError::Timeout) => job.proceed()?,
            Err(RecvTimeoutError::Disconnected) => return Err(job.error("the download stopped unexpectedly")),
        }
    }
}

/// Whether the release has a build for this platform.
pub fn is_published(release: &Release, environment: &Environment) -> Result<bool> {
    let action = format!("look for {JUDGE} {release}");
    let url = format!("{}/{JUDGE}-{}.tar.xz.sha256", folder_of(release, environment), host_triple());
    let request = Request::get(Url::parse(&url).could_not(&action)?).trusted();
    match environment.http.fetch(&request, MOST_CHECKSUM).could_not(&action)?.status {
        StatusCode::OK => Ok(true),
        StatusCode::NOT_FOUND => Ok(false),
        status => {
            Err(Error::undecided(format!("could not {action}: the server answered {status}")).hint("Try again later."))
        }
    }
}

fn folder_of(release: &Release, environment: &Environment) -> String {
    let base = environment.get("LFREVIEW_RELEASES_URL").unwrap_or(CORE_RELEASES).trim_end_matches('/');
    format!("{base}/v{release}")
}

fn fetch_and_unpack(client: &Client, base: &str, job: &Job) -> Result<Vec<u8>> {
    let folder = format!("{JUDGE}-{}", host_triple());
    let name = format!("{folder}.tar.xz");
    let checksum = fetch(client, base, &format!("{name}.sha256"), MOST_CHECKSUM, job)?;
    let archive = fetch(client, base, &name, MOST_ARCHIVE, job)?;
    if String::from_utf8_lossy(&checksum).split_whitespace().next() != Some(&Digest::of(&archive).hex()) {
        let mismatch = job.error(format_args!("{name} does not have its published SHA-256"));
        return Err(mismatch.hint("Try again. If it still differs, do not trust that server."));
    }
    let member = format!("{folder}/{JUDGE}");
    let program = unpack(&archive, &member).map_err(|error| job.error(format_args!("{name} is unusable: {error}")))?;
    program.ok_or_else(|| job.error(format_args!("{name} holds no regular file {member}")))
}

/// Errors name the file and not its address, which for a mirror may hold a password.
fn fetch(client: &Client, base: &str, name: &str, most: u64, job: &Job) -> Result<Vec<u8>> {
    let action = format!("download {name}");
    let check_the_address = |error: Error| error.hint("Check the network, and LFREVIEW_RELEASES_URL if it is set.");
    let url = Url::parse(&format!("{base}/{name}")).could_not(&action).map_err(check_the_address)?;
    // The job has the deadline.
    let request = Request::get(url).trusted().within(Duration::MAX);
    let mut response = client.open(&request, most).could_not(&action).map_err(check_the_address)?;
    let status = response.status;
    if status != StatusCode::OK {
        return Err(job.error(format_args!("the server answered {status} for {name}")).hint(match status {
            StatusCode::NOT_FOUND => "Check that the release exists for this platform, or name a build with --reader.",
            _ => "Try again later.",
        }));
    }
    let mut bytes = Vec::new();
    while response.body.by_ref().take(64 * 1024).read_to_end(&mut bytes).could_not(&action)? > 0 {
        job.proceed()?;
    }
    Ok(bytes)
}

fn unpack(archive: &[u8], member: &str) -> io::Result<Option<Vec<u8>>> {
    let decoder = XzDecoder::new_stream(archive, Stream::new_stream_decoder(MOST_UNPACKED, CONCATENATED)?);
    for entry in tar::Archive::new(decoder.take(MOST_UNPACKED)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() && entry.path_bytes() == member.as_bytes() {
            if entry.size() > MOST_UNPACKED {
                return Err(io::Error::other(format!("it unpacks to over {} MiB", MOST_UNPACKED / MIB)));
            }
            let mut program = Vec::new();
            let is_whole = entry.read_to_end(&mut program)? as u64 == entry.size();
            return if is_whole { Ok(Some(program)) } else { Err(io::ErrorKind::UnexpectedEof.into()) };
        }
    }
    Ok(None)
}
