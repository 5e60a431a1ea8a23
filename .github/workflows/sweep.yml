# Judges the whole catalogue, to find origins that have vanished or been rewritten.
# It also builds the checker that contributions reuse, so it runs whenever that changes.
name: Sweep

on:
  schedule:
    - cron: "17 3 * * *"
  push:
    branches: [main]
    paths: [src/**, assets/**, Cargo.toml, Cargo.lock, targets.toml, .github/actions/**]
  workflow_dispatch:

permissions: {}

concurrency:
  group: sweep

jobs:
  build:
    name: Build the checker
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - id: setup
        uses: ./.github/actions/setup

      # This installs the template's judge too, so that no pull request has to build it.
      - uses: ./.github/actions/template
        continue-on-error: true

      - name: Pack it, keeping its permissions
        run: tar -cf "$RUNNER_TEMP/checker.tar" -C "$RUNNER_TEMP/checker" .

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ steps.setup.outputs.key }}
          path: ${{ runner.temp }}/checker.tar
          retention-days: 3
          overwrite: true

  shard:
    name: Shard ${{ matrix.shard }}
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      actions: read # to take the cached checker
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - uses: ./.github/actions/setup
        with:
          cached: true

      - name: Judge this share of the catalogue
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          GH_TOKEN: ${{ github.token }}
        run: lfreview --ci --shard "$SHARD"
