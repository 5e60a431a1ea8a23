# The tool's own tests. They run a pull request's code, so they get no secret, and nothing trusts what they leave.
name: Tool

on:
  push:
    branches: [main]
    paths-ignore: [plugins/**, bundle/**]
  pull_request:
    paths-ignore: [plugins/**, bundle/**]
  merge_group:

permissions: {}

concurrency:
  group: tool-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Format, lint and test on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Use the oldest Rust that the tool supports
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup override set "$version"

      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- --deny warnings
      - run: cargo test --locked

  dependencies:
    name: Dependencies
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - run: cargo install --locked cargo-deny@0.19.0
      - run: cargo deny --locked check licenses bans sources
      - run: cargo deny --locked check advisories
