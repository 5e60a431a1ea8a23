# Publishes lfreview itself. A lfreview-v* tag always means the tool, never the catalogue.
#
# action.yml and Cargo.toml's binstall table name this file and its archives, so change them together.
name: Binaries

on:
  push:
    tags: ["lfreview-v*"]

permissions: {}

concurrency:
  group: binaries-${{ github.ref }}

jobs:
  build:
    name: Build for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          # A binary needs a C library at least as new as its runner's, so these are the older runners.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Require a tag on main that Cargo.toml agrees with
        run: |
          refuse() { echo "::error::$1"; exit 1; }
          git merge-base --is-ancestor HEAD refs/remotes/origin/main || refuse "The tag is not on main."
          for line in "version = \"${GITHUB_REF_NAME#lfreview-v}\"" "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""; do
            grep -qxF "$line" Cargo.toml || refuse "Installers look for this release by Cargo.toml, which must say: $line"
          done

      - name: Build it with the Rust that it is tested with
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          cargo "+$version" build --locked --release

      - name: Require that it judges the demo
        run: |
          target/release/lfreview demo target/demo --no-open
          target/release/lfreview -C target/demo --ci --judge built-in

      - name: Pack it
        env:
          NAME: lfreview-${{ matrix.target }}
        run: |
          mkdir "$NAME"
          cp target/release/lfreview README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
          shasum -a 256 "$NAME.tar.gz" > "$NAME.tar.gz.sha256"

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: lfreview-*.tar.gz*
          if-no-files-found: error

  # Apart from the build, so that no dependency's build script runs where it could sign or publish.
  publish:
    name: Attest and publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      attestations: write # to store the attestation
      contents: write # to create the release
      id-token: write # to sign the attestation as this workflow
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true

      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: lfreview-*.tar.gz

      # Clients fetch the catalogue's index from the latest release, so this one must not become it.
      - name: Publish every file or none
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" ./lfreview-*.tar.gz* --repo "$GITHUB_REPOSITORY"
          --verify-tag --latest=false --title "$GITHUB_REF_NAME" --notes "CHANGELOG.md at this tag says what is new."
