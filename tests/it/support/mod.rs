//! What the integration tests share.

pub mod corpus;
pub mod folder;
pub mod git;
pub mod gitea;
pub mod github;
pub mod http;
pub mod judge;
pub mod keys;
pub mod layer;
pub mod registry;
pub mod terminal;
pub mod world;
