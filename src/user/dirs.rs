//! Where lfreview keeps things.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};

use crate::error::{Context, Error, Result};

const APPLICATION: &str = "lfreview";

/// None of these exists until something is written there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dirs {
    pub config: PathBuf,
    pub data: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
}

impl Dirs {
    /// The XDG folders, on macOS too.
    pub fn from_env() -> Result<Self> {
        let homeless = || Error::undecided("could not find the home folder").hint("Set HOME.");
        let xdg = Xdg::new().map_err(|_| homeless())?;
        Ok(Self {
            config: xdg.config_dir().join(APPLICATION),
            data: xdg.data_dir().join(APPLICATION),
            state: xdg.state_dir().ok_or_else(homeless)?.join(APPLICATION),
            cache: xdg.cache_dir().join(APPLICATION),
        })
    }

    /// As if `XDG_CONFIG_HOME` were `root/config`, and likewise `data`, `state` and `cache`.
    pub fn under(root: &Path) -> Self {
        let folder = |kind| root.join(kind).join(APPLICATION);
        Self { config: folder("config"), data: folder("data"), state: folder("state"), cache: folder("cache") }
    }
}

/// Creates a folder and its missing parents, for this user alone whatever the umask.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).could_not(format_args!("create {}", folder.display()))
}
