# The first reviewer of a contribution. The checker and the judge are the base's, and the pull request is only data.
#
# lfreview takes a successful run of this file, by its path, as the pinned judge's pass on that head.
# So keep its name, keep it to one job, and let nothing skip or excuse the last step.
name: Contributions

on:
  pull_request:
    branches: [main]
  merge_group:

permissions: {}

concurrency:
  group: contribution-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  judge:
    name: Judge
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read # to take the cached checker
      contents: read
      pull-requests: read # to see who opened a pull request in the merge queue
    env:
      HEAD_SHA: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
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

      # The release App must have both opened the rolling pull request and pushed this head. The merge queue does not
      # say who pushed, but a pull request enters it only after this job has passed that head.
      - name: See whether this is the release train's
        id: actor
        env:
          APP: ${{ vars.RELEASE_APP_LOGIN || 'lemonfiber-release-train[bot]' }}
          QUEUED_AS: ${{ github.event.merge_group.head_ref }}
          GH_TOKEN: ${{ github.token }}
        run: |
          if [[ $QUEUED_AS =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
            pull=$(gh api "repos/$GITHUB_REPOSITORY/pulls/${BASH_REMATCH[1]}")
          else
            pull=$(jq 'select(.sender.login == env.APP) | .pull_request' "$GITHUB_EVENT_PATH")
          fi
          jq --raw-output 'select(.user.login == env.APP and .head.repo.full_name == env.GITHUB_REPOSITORY
            and .head.ref == "release/bundle-pins") | "train=yes"' <<< "$pull" >> "$GITHUB_OUTPUT"

      - name: Judge it
        env:
          # In the merge queue, the base is main with the pull requests ahead of this one.
          BASE: ${{ github.event.merge_group.base_sha || 'HEAD' }}
          TRAIN: ${{ steps.actor.outputs.train }}
          GH_TOKEN: ${{ github.token }}
        run: lfreview --ci --base "$BASE" --head "$HEAD_SHA" ${TRAIN:+--train}
