# The first reviewer of a contribution. The checker and the judge are the base's, and the pull request is only data.
#
# lfreview takes a successful run of this file, by its path, as the pinned judge's pass on that head.
# So keep its name, keep it to one job, and let nothing skip or excuse the last step.
name: Contributions

on:
  pull_request:
    branches: [main]

permissions: {}

concurrency:
  group: contribution-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  judge:
    name: Judge
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read # to take the cached checker
      contents: read
    env:
      HEAD_SHA: ${{ github.event.pull_request.head.sha }}
    steps:
      - name: Check out the base's tip
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: refs/heads/main
          fetch-depth: 0
          persist-credentials: false

      - uses: ./.github/actions/setup
        with:
          cached: true

      - name: Fetch the contribution, as objects only
        env:
          GH_TOKEN: ${{ github.token }}
        run: git -c credential.helper='!gh auth git-credential' fetch --no-tags --no-recurse-submodules origin "$HEAD_SHA"

      - name: Judge it
        env:
          # The release App must have both opened the pull request and pushed this head.
          TRAIN: >-
            ${{ github.event.pull_request.user.id == vars.RELEASE_APP_USER_ID
            && github.event.sender.id == vars.RELEASE_APP_USER_ID
            && github.event.pull_request.head.repo.id == github.repository_id
            && 'yes' || '' }}
        run: lfreview --ci --base HEAD --head "$HEAD_SHA" ${TRAIN:+--train}
