//! How much of a stranger's data is read. Past a limit the answer is a refusal.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// An entry, a manifest or `targets.toml`.
pub const SMALL_FILE: u64 = MIB;
pub const BUNDLE_FILE: u64 = 8 * MIB;

pub const TREE_FILE: u64 = 32 * MIB;
/// JSON values and keys in one recording. Memory follows their number more than the file's size.
pub const RECORDING_VALUES: usize = 2_000_000;
pub const TREE_FILES: usize = 10_000;
pub const TREE_BYTES: u64 = 256 * MIB;

/// Above what forges accept for one file. A tiny pack can hold a far larger object.
pub const GIT_OBJECT: u64 = 128 * MIB;
/// One folder, as git stores it.
pub const GIT_FOLDER: u64 = 16 * MIB;

/// Under `config/<service>/`.
pub const STARTING_FILES: usize = 64;
pub const STARTING_BYTES: u64 = MIB;

/// An image's index, manifest or configuration.
pub const IMAGE_DOCUMENT: u64 = 4 * MIB;
/// An SBOM, provenance or a Sigstore bundle. BuildKit writes up to 40 MiB.
pub const IMAGE_STATEMENT: u64 = 64 * MIB;
/// All of those together, for one image.
pub const IMAGE_METADATA: u64 = 256 * MIB;
/// Each is a request to a host of the plugin's choosing.
pub const PLUGIN_IMAGES: usize = 64;
pub const IMAGE_PLATFORMS: usize = 32;
/// About one platform.
pub const IMAGE_STATEMENTS: usize = 16;
/// Of one digest. The rest count as one signature that is not verified.
pub const IMAGE_SIGNATURES: usize = 32;

pub const ORIGIN_BYTES: u64 = 512 * MIB;
pub const ORIGIN_TIME: Duration = Duration::from_secs(120);
