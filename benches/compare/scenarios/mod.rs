//! Each scenario builds its inputs, checks that every timed run did the work, and adds rows to the report.

mod baseline;
mod checkouts;
mod cold;
mod commands;
mod images;
mod memory;
mod networks;
mod pulls;
mod scale;
mod screens;

use crate::lab::Lab;
use crate::report::Report;

type Scenario = fn(&Lab, &mut Report);

pub const ALL: &[(&str, Scenario)] = &[
    ("cold", cold::whole_catalogue),
    ("base", scale::one_change),
    ("image", images::summary),
    ("recording-memory", memory::recordings),
    ("first-row", screens::first_row),
    ("recordings-tab", screens::recordings_tab),
    ("queue", screens::queue),
    ("branches", checkouts::many_branches),
    ("moved-pins", checkouts::moved_pins),
    ("keys", screens::keys),
    ("idle", screens::idle),
    ("plugin", commands::on_one_plugin),
    ("catalogue", commands::on_a_catalogue),
    ("pin", commands::pin),
    ("pulls", pulls::long_queue),
    ("silent-host", networks::silent_host),
    ("baseline", baseline::earlier_build),
    // These leave this process large, which slows every program that it starts afterwards.
    ("unrelated-branch", networks::unrelated_branch),
    ("image-files", images::files),
    ("image-memory", images::memory),
    // Last, since the disk is busy with its cache for a while.
    ("offline", scale::offline),
];
