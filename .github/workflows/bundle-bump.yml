# The release train moves the pin of a plugin whose images are released, in one rolling pull request.
# When main leaves that pull request behind, this rebuilds it: a head that a person pushed would not pass as the train's.
name: Bundle bump
run-name: ${{ inputs.id && format('Pin {0} at {1}', inputs.id, inputs.revision) || 'Keep the rolling pull request up to date' }}

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      id:
        description: The pinned plugin
        required: true
      revision:
        description: The commit to pin, all 40 digits
        required: true
      origin:
        description: The plugin's repository, as its pin names it
        required: true

permissions: {}

concurrency:
  group: bundle-bump-${{ inputs.id }}

jobs:
  look:
    name: See whether the rolling pull request is behind
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
      pull-requests: read # to find it
    outputs:
      state: ${{ steps.pull.outputs.state }}
    steps:
      # GitHub works the state out after a push, and says UNKNOWN until then.
      - name: Ask for its state
        id: pull
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for _ in 1 2 3 4 5 6; do
            sleep 5
            state=$(gh pr list --repo "$GITHUB_REPOSITORY" --head release/bundle-pins --json isCrossRepository,mergeStateStatus \
              --jq 'map(select(.isCrossRepository | not))[0].mergeStateStatus // "NONE"')
            [[ $state == UNKNOWN ]] || break
          done
          echo "state=$state" >> "$GITHUB_OUTPUT"

  pin:
    name: Move the pin
    # Decided before any code is built or the App's key is read. Which App it is is checked below.
    if: >-
      !cancelled() && github.ref == 'refs/heads/main'
      && ((github.event_name == 'workflow_dispatch' && github.event.sender.type == 'Bot')
      || needs.look.outputs.state == 'BEHIND' || needs.look.outputs.state == 'DIRTY')
    needs: look
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: train
    permissions:
      contents: read
    env:
      ID: ${{ inputs.id }}
      REVISION: ${{ inputs.revision }}
      ORIGIN: ${{ inputs.origin }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: refs/heads/main
          fetch-depth: 0
          persist-credentials: false

      - uses: ./.github/actions/setup

      # GitHub signs the commits that it makes for an App. A pull request opened with the workflow's own token
      # would start no checks.
      - name: Become the release App
        id: app
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ vars.RELEASE_CLIENT_ID }}
          private-key: ${{ secrets.RELEASE_APP_KEY }}
          permission-contents: write
          permission-pull-requests: write

      - name: Admit only the release App, with a commit that it merged
        if: github.event_name == 'workflow_dispatch'
        env:
          APP: ${{ steps.app.outputs.app-slug }}[bot]
          GH_TOKEN: ${{ github.token }}
        run: |
          refuse() { echo "::error::$1"; exit 1; }
          [[ $GITHUB_ACTOR == "$APP" && $GITHUB_TRIGGERING_ACTOR == "$APP" ]] || refuse "Only the release App may run this."
          [[ $ID =~ ^[a-z][a-z0-9-]*$ ]] || refuse "The id is not a plugin's id."
          [[ $REVISION =~ ^[0-9a-f]{40}$ ]] || refuse "The revision is not a full commit id."
          [[ $ORIGIN =~ ^https://github\.com/([A-Za-z0-9-]+/[A-Za-z0-9._-]+)/?$ ]] || refuse "The origin is not on github.com."
          merged=$(gh api "repos/${BASH_REMATCH[1]%.git}/commits/$REVISION/pulls" --jq 'any(
            .merged_at and .merge_commit_sha == env.REVISION and .user.login == env.APP
            and .base.ref == "main" and .head.repo.id == .base.repo.id
            and (.head.ref | IN("release/adapter-pin", "release/image-pin")))')
          [[ $merged == true ]] || refuse "The revision is not the merge of the release App's pull request."

      - name: Tell git who signs off, and how to fetch
        run: |
          git config user.name "lemonfiber release"
          git config user.email release@lemonfiber.app
          git config "credential.$GITHUB_SERVER_URL.helper" '!gh auth git-credential'

      - name: Rebuild the rolling branch, and arm its pull request
        env:
          GH_TOKEN: ${{ steps.app.outputs.token }}
        run: lfreview pin ${ID:+"$ID" --to "$REVISION" --origin "$ORIGIN"} --train --pr
