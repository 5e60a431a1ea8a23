//! Invented plugins, images and catalogues. They are seeded, so every run reads the same bytes.

mod catalogue;
mod history;
mod image;
mod plugin;

pub use self::catalogue::{bump_branch, catalogue, checkout_of, entry_file, register};
pub use self::history::{History, packet};
pub use self::image::{application_layer, base_layers};
pub use self::plugin::{LARGE_RECORDING, Plugin, REGISTRY, REVISED, Shape};
