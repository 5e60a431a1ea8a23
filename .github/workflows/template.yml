# Every author starts from the plugin template, so a change to the target or the checker must leave it passing.
# This runs a pull request's own code, so it gets no secret, and nothing trusts what it leaves.
name: Template

on:
  pull_request:
    branches: [main]
  merge_group:

permissions: {}

concurrency:
  group: template-${{ github.ref }}
  cancel-in-progress: true

jobs:
  template:
    name: Template
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read # to take the cached checker
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - uses: ./.github/actions/setup
        with:
          cached: true

      - uses: ./.github/actions/template
