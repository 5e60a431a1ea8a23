# List the recipes
default:
    @just --list --unsorted

# Open the workstation on a sample catalogue
demo:
    cargo run -- demo

# Run the tests that need only git
test:
    cargo test

# Check formatting and lints
lint:
    cargo fmt --check
    cargo clippy --all-targets -- -D warnings

# Run everything that CI does, the tests with outside programs and real plugins included
ci:
    .ci/run

# Judge this repository's own catalogue
check:
    cargo run -- --ci

# Time lfreview beside git, lazygit, delta, tig, crane and syft, which must be on PATH
bench *scenarios:
    cargo bench --bench compare -- {{ scenarios }}

# Rewrite the manual's references of commands, keys and findings
docs:
    LFREVIEW_WRITE_DOCS=1 cargo test --test it manual::

# Remake the README's picture from the running workstation
screenshot:
    LFREVIEW_WRITE_DOCS=1 cargo test --test it screenshot::

# Check what a program can of a companion's admission checklist
admit crate version:
    scripts/admit-companion {{ quote(crate) }} {{ quote(version) }}
