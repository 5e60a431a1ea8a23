//! Executables that lfreview installs and runs: the pinned judge and the companions.
//!
//! Each lives in a versioned root of its own, is verified before every launch, and is never found through `PATH`.

mod companion;
mod contract_folder;
mod environment;
mod judge;
mod obtain;
mod process;
mod receipt;
mod root;
mod scratch;
mod tool;
mod toolbox;

pub use self::companion::{COMPANIONS, Companion, Input, Takes};
pub use self::contract_folder::ContractFolder;
pub use self::judge::{Case, Claims, Conformance, Judge, Judged, Refusal, Report};
pub use self::process::{Cancel, Deadlines};
pub use self::root::Managed;
pub use self::tool::{Tool, host_triple};
pub use self::toolbox::{Status, Toolbox};
