//! One tool's folder: whether it can be trusted, who is using it, and replacing it whole or not at all.
//!
//! Locks and work in progress sit beside the root, as `.<root>.<purpose>`, so that they outlive a repair.

use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;

use super::process::{Job, TICK};
use super::receipt::{CargoReceipt, JudgeReceipt};
use super::tool::Tool;
use crate::error::{Context, Error, Result};
use crate::limits::{MIB, SMALL_FILE};
use crate::parallel::lock;
use crate::plugin::Digest;
use crate::user::create_private_folder;
use crate::user::folder::{remove, unless_missing};

const WRITABLE_BY_OTHERS: u32 = 0o022;
/// How often an install shows that its process is running.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// Whether a tool is installed and can be trusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Managed {
    Yes,
    /// Never installed, or its install did not finish.
    Absent,
    /// Something is there that cannot run until it is repaired, for this reason.
    Unmanaged(String),
}

/// The folder that one version of one tool is installed in. It need not exist.
pub struct Root {
    pub tool: Tool,
    tools: PathBuf,
    /// The judge is launched for every plugin, so it is hashed again only once its file has changed.
    hashed: Mutex<Option<(Stamp, Digest)>>,
}

/// Device, inode, length, and the time of the last change, which no user can set.
type Stamp = (u64, u64, u64, i64, i64);

/// A file lock. It ends with its process, however that ends.
pub struct Lock(File);

impl Lock {
    /// Touches the file for as long as `work` runs, which a stopped process no longer does.
    fn showing_life<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_working, is_done) = mpsc::channel::<()>();
            scope.spawn(move || {
                let _ = self.0.set_modified(SystemTime::now());
                while is_done.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                    let _ = self.0.set_modified(SystemTime::now());
                }
            });
            work()
        })
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child that is being started shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Root {
    pub fn new(tools: &Path, tool: &Tool) -> Self {
        Self { tool: tool.clone(), tools: tools.to_owned(), hashed: Mutex::default() }
    }

    pub fn path(&self) -> PathBuf {
        self.tools.join(self.tool.folder_name())
    }

    pub fn executable(&self) -> PathBuf {
        self.path().join("bin").join(self.tool.executable())
    }

    pub fn receipt(&self) -> PathBuf {
        self.path().join(match self.tool {
            Tool::Companion(_) => CargoReceipt::FILE,
            Tool::Judge(_) => JudgeReceipt::FILE,
        })
    }

    fn beside(&self, purpose: &str) -> PathBuf {
        self.tools.join(format!(".{}.{purpose}", self.tool.folder_name()))
    }

    pub fn managed(&self) -> Managed {
        let is_missing = fs::symlink_metadata(self.path()).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if is_missing || self.beside("unfinished").exists() {
            return Managed::Absent;
        }
        self.verify().map_or_else(Managed::Unmanaged, |()| Managed::Yes)
    }

    /// Whether it is installed. An unmanaged root is an error.
    pub fn is_installed(&self) -> Result<bool> {
        match self.managed() {
            Managed::Yes => Ok(true),
            Managed::Absent => Ok(false),
            Managed::Unmanaged(why) => Err(Error::undecided(format!("{} is unmanaged: {why}", self.tool))
                .hint(format!("Run `lfreview tools repair {}`.", self.tool.key()))),
        }
    }

    /// Verifies the tool, which then counts as running for as long as the lock is kept.
    pub fn enter(&self) -> Result<Lock> {
        if !self.is_installed()? {
            let absent = Error::undecided(format!("{} is not installed", self.tool));
            return Err(absent.hint(format!("Run `lfreview tools enable {}`.", self.tool.key())));
        }
        let running = self.lock_file("running")?;
        running.0.lock_shared().could_not(format_args!("mark {} as running", self.tool))?;
        Ok(running)
    }

    pub fn is_running(&self) -> bool {
        // Those who ask take turns, or one would mistake another's attempt for a running tool.
        let _turn = File::open(&self.tools).and_then(|tools| tools.lock().map(|()| Lock(tools)));
        let running = File::open(self.beside("running")).map(Lock);
        running.is_ok_and(|running| matches!(running.0.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Waits until no other thread or process is installing this tool, unless that process has been stopped.
    pub fn reserve(&self, job: &Job) -> Result<Lock> {
        create_private_folder(&self.tools)?;
        let (installing, started) = (self.lock_file("installing")?, Instant::now());
        loop {
            match installing.0.try_lock() {
                Ok(()) => return Ok(installing),
                Err(TryLockError::WouldBlock) => job.proceed()?,
                Err(TryLockError::Error(error)) => return Err(job.error(error)),
            }
            let touched = installing.0.metadata().and_then(|file| file.modified()).map_err(|error| job.error(error))?;
            if started.elapsed() > 2 * HEARTBEAT && touched.elapsed().is_ok_and(|silence| silence > 20 * HEARTBEAT) {
                let stopped = job.error("another lfreview was stopped while installing it");
                return Err(stopped.hint("Resume that one with `fg`, or end it, and try again."));
            }
            std::thread::sleep(TICK);
        }
    }

    /// Has `fill` populate an empty root, given a scratch folder. On failure, what was there before comes back.
    ///
    /// A marker outlives a process that is killed half way, so that what it left is never trusted.
    pub fn replace(&self, reserved: &Lock, job: &Job, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.set_aside().map_err(|error| job.error(error))?;
        let filled = reserved.showing_life(|| self.fill(job, fill));
        let settled = self.settle(filled.is_ok()).map_err(|error| job.error(error));
        filled.and(settled)
    }

    fn set_aside(&self) -> io::Result<()> {
        if self.beside("unfinished").exists() {
            remove(&self.path())?;
        }
        self.tidy()?;
        File::create(self.beside("unfinished"))?;
        unless_missing(fs::rename(self.path(), self.beside("previous")))
    }

    fn settle(&self, is_filled: bool) -> io::Result<()> {
        if !is_filled {
            remove(&self.path())?;
            unless_missing(fs::rename(self.beside("previous"), self.path()))?;
        }
        fs::remove_file(self.beside("unfinished"))?;
        self.tidy()
    }

    fn tidy(&self) -> io::Result<()> {
        remove(&self.beside("previous"))?;
        remove(&self.beside("builds"))
    }

    fn fill(&self, job: &Job, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let builds = self.beside("builds");
        create_private_folder(&self.path().join("bin"))?;
        create_private_folder(&builds)?;
        // Its name is new each time, in case the build of a killed install is still writing to the last one.
        let scratch = tempfile::tempdir_in(builds).map_err(|error| job.error(error))?;
        fill(scratch.path())?;
        // Cargo may have moved the executable out of its build folder, where a hard link to it remains.
        drop(scratch);
        job.proceed()?;
        for file in [self.executable(), self.receipt()] {
            close_to_others(&file).map_err(|error| job.error(error))?;
        }
        self.verify().map_err(|why| job.error(why))
    }

    fn lock_file(&self, purpose: &str) -> Result<Lock> {
        let path = self.beside(purpose);
        let file = File::options().create(true).append(true).read(true).mode(0o600).open(&path);
        file.map(Lock).could_not(format_args!("open {}", path.display()))
    }

    fn verify(&self) -> Result<(), String> {
        own_folder("its folder", &self.path())?;
        own_folder("its `bin` folder", &self.path().join("bin"))?;
        let executable = own_file("its executable", &self.executable())?;
        if executable.mode() & 0o100 == 0 {
            return Err("its executable has no permission to run".to_owned());
        }
        if own_file("its receipt", &self.receipt())?.len() > SMALL_FILE {
            return Err(format!("its receipt is over {} MiB", SMALL_FILE / MIB));
        }
        match &self.tool {
            Tool::Companion(companion) => self.read_receipt::<CargoReceipt>()?.vouches_for(companion),
            Tool::Judge(target) => self.read_receipt::<JudgeReceipt>()?.vouches_for(target, self.digest(&executable)?),
        }
    }

    fn read_receipt<T: DeserializeOwned>(&self) -> Result<T, String> {
        let file = File::open(self.receipt()).map_err(|error| format!("its receipt cannot be read: {error}"))?;
        serde_json::from_reader(io::BufReader::new(file.take(SMALL_FILE)))
            .map_err(|_| "its receipt is malformed".into())
    }

    fn digest(&self, executable: &Metadata) -> Result<Digest, String> {
        let stamp = (executable.dev(), executable.ino(), executable.len(), executable.ctime(), executable.ctime_nsec());
        let mut hashed = lock(&self.hashed);
        if let Some((_, digest)) = hashed.filter(|(known, _)| *known == stamp) {
            return Ok(digest);
        }
        let bytes = fs::read(self.executable()).map_err(|error| format!("its executable cannot be read: {error}"))?;
        Ok(hashed.insert((stamp, Digest::of(&bytes))).1)
    }
}

fn own_folder(what: &str, path: &Path) -> Result<(), String> {
    if own(what, path, user())?.is_dir() { Ok(()) } else { Err(format!("{what} is not a folder")) }
}

fn own_file(what: &str, path: &Path) -> Result<Metadata, String> {
    match own(what, path, user())? {
        found if !found.is_file() => Err(format!("{what} is not a regular file")),
        found if found.nlink() > 1 => Err(format!("{what} is hard-linked")),
        found => Ok(found),
    }
}

/// Something real that only `user` can change.
fn own(what: &str, path: &Path, user: u32) -> Result<Metadata, String> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(format!("{what} is missing")),
        Err(error) => Err(format!("{what} cannot be examined: {error}")),
        Ok(found) if found.is_symlink() => Err(format!("{what} is a symbolic link")),
        Ok(found) if found.uid() != user => Err(format!("{what} belongs to another user")),
        Ok(found) if found.mode() & WRITABLE_BY_OTHERS != 0 => Err(format!("{what} is writable by others")),
        Ok(found) => Ok(found),
    }
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Undoes a generous umask. The root is private from the start, so nobody could have taken advantage of it.
fn close_to_others(file: &Path) -> io::Result<()> {
    match fs::symlink_metadata(file) {
        Ok(found) if found.is_file() => {
            fs::set_permissions(file, Permissions::from_mode(found.mode() & !WRITABLE_BY_OTHERS))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only root can give a file away, so this changes who is asking instead.
    #[test]
    fn what_another_user_owns_is_not_trusted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(own("it", file.path(), user()).is_ok());
        assert_eq!(own("it", file.path(), user() + 1).unwrap_err(), "it belongs to another user");
    }
}
