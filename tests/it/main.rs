//! Tests that use real repositories, servers and processes. One binary, so that it links once.

mod commands;
mod conversation;
mod corpus_bundle;
mod corpus_checks;
mod corpus_diff;
mod corpus_images;
mod cosign;
mod demo_data;
mod forge;
mod gitea;
mod hardening;
mod http;
mod image_files;
mod images;
mod manual;
mod networks;
mod origins;
mod registry;
mod released;
mod screenshot;
mod signatures;
mod support;
mod tools;
mod tui;
mod tui_pulls;
